import { distance } from 'fastest-levenshtein';

const sorted = (text: string): string => text.split('').sort().join('');

/** One letter of a long name is wrong, or two are swapped. Numbers and short endings tell real objects apart. */
export function isMisspelt(name: string, other = ''): boolean {
  const stemOf = (text: string): string => text.replace(/\d+/g, '').replace(/-[a-z]{1,2}$/, '');
  const slips = stemOf(name) !== stemOf(other) ? distance(name, other) : 0;
  return (slips === 1 && name.length > 5) || (slips === 2 && sorted(name) === sorted(other));
}
