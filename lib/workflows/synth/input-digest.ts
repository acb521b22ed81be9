import { createHash } from 'node:crypto';
import { CallSite } from '../../constructs/core/origin';

/** They only find the line of a finding. */
const ORIGIN_FUNCTIONS = ['originOf', 'originOfValue', 'lineOf'];

/**
 * A digest of data, in which the order of keys counts and the lines of the user's code do not. Undefined if it holds
 * something whose content cannot be seen, such as a function.
 */
export function inputDigest(root: unknown): string | undefined {
  let text = '';
  const addAll = (items: Iterable<unknown>): boolean => {
    for (const item of items) if (!add(item)) return false;
    text += ']';
    return true;
  };
  const addFields = (fields: Record<string, unknown>): boolean => {
    for (const key in fields) {
      const value = fields[key];
      if (typeof value === 'function' && ORIGIN_FUNCTIONS.includes(key)) continue;
      text += `${key.length}:${key}`;
      if (!add(value)) return false;
    }
    text += '}';
    return true;
  };
  const add = (value: unknown): boolean => {
    if (typeof value === 'string') text += `"${value.length}:${value}`;
    else if (typeof value === 'function' || typeof value === 'symbol') return false;
    else if (typeof value !== 'object' || value === null)
      text += Object.is(value, -0) ? '=-0;' : `=${value as string};`;
    else if (value instanceof CallSite) text += `@${value.path.length}:${value.path}`;
    else if (value instanceof Uint8Array) text += `#${createHash('sha256').update(value).digest('hex')}`;
    else if (Array.isArray(value) || value instanceof Map || value instanceof Set) {
      text += '[';
      return addAll(value);
    } else {
      text += '{';
      return (
        [Object.prototype, null].includes(Object.getPrototypeOf(value) as object | null) &&
        addFields(value as Record<string, unknown>)
      );
    }
    return true;
  };
  return add(root) ? createHash('sha256').update(text).digest('hex') : undefined;
}
