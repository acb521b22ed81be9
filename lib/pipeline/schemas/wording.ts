import { closest, distance } from 'fastest-levenshtein';
import type { Keys } from './verdict';

export function shorten(text: string, length = 60): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

export function show(value: unknown): string {
  return typeof value === 'string' ? JSON.stringify(shorten(value, 40)) : shorten(JSON.stringify(value), 40);
}

export function pathText(keys: Keys): string {
  const steps = keys.map((key) =>
    typeof key === 'string' && /^[\w$-]{1,60}$/.test(key) ? `.${key}` : `[${show(key)}]`,
  );
  return steps.join('').replace(/^\./, '') || 'The object';
}

export function listText(items: readonly string[]): string {
  return items.slice(0, 12).join(', ') + (items.length > 12 ? ', …' : '');
}

export const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'text',
  integer: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map',
  quantity: 'a quantity such as 500m or 2Gi',
  'int-or-string': 'a whole number or text',
};

/** Names the type and never the value, which may be a secret. */
export function typeText(value: unknown): string {
  if (typeof value === 'boolean') return 'a boolean';
  if (typeof value === 'number') return Number.isInteger(value) ? 'a number' : 'a fraction';
  return TYPE_NAMES[Array.isArray(value) ? 'array' : typeof value] ?? typeof value;
}

/** The candidate that `word` is probably a misspelling of. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  if (candidates.length === 0) return undefined;
  const [wanted, lowered] = [word.toLowerCase(), candidates.map((candidate) => candidate.toLowerCase())];
  const best = closest(wanted, lowered);
  return distance(wanted, best) <= Math.max(2, word.length / 3) ? candidates[lowered.indexOf(best)] : undefined;
}
