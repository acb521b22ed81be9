import { distance } from 'fastest-levenshtein';
import type { Ref } from '../../model/kubernetes/ref';
import type { Providers } from '../order/providers';

// An object that Git has, and that a reference misses only narrowly. That outweighs any guess at who else may make it.

const stable = (group: string): string => group.replace('.x-k8s', '.k8s');
const sorted = (text: string): string => text.split('').sort().join('');

/** One letter of a long name is wrong, or two are swapped. Numbers and short endings tell real objects apart. */
function isMisspelt(name: string, other = ''): boolean {
  const stemOf = (text: string): string => text.replace(/\d+/g, '').replace(/-[a-z]{1,2}$/, '');
  const slips = stemOf(name) !== stemOf(other) ? distance(name, other) : 0;
  return (slips === 1 && name.length > 5) || (slips === 2 && sorted(name) === sorted(other));
}

/** A sentence about that object, if there is one. */
export function slipIn({ group, kind = '', name, namespace }: Ref, { all }: Providers): string | undefined {
  if (name === undefined) return undefined;
  for (const { ref: other } of all) {
    const isSibling = other.kind === kind && other.namespace === namespace;
    if (other.group === group && isSibling && isMisspelt(name, other.name))
      return `Did you mean "${other.name ?? ''}"?`;
    if (other.name !== name) continue;
    if (
      other.group === group &&
      [`Cluster${kind}`, kind.replace(/^Cluster/, '')].includes(other.kind ?? '') &&
      other.kind !== kind
    )
      return `There is a ${other.kind ?? ''} of that name.`;
    if (other.group !== group && isSibling && stable(other.group) === stable(group))
      return `There is a ${kind} of that name in the API group ${other.group}.`;
  }
  return undefined;
}
