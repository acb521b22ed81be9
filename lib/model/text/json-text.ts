import { isRecord } from '../kubernetes/manifest';

/** JSON for people to review: indented, but with whatever `isOneLine` picks on one line. */
export function toJsonText(
  value: unknown,
  isOneLine: (keys: readonly string[]) => boolean,
  keys: string[] = [],
): string {
  const indent = `\n${'  '.repeat(keys.length)}`;
  if (isOneLine(keys)) return JSON.stringify(value);
  const entries = isRecord(value) ? Object.entries(value).filter(([, child]) => child !== undefined) : [];
  if (entries.length === 0) return JSON.stringify(value, null, 2).replaceAll('\n', indent);
  const rows = entries.map(
    ([key, child]) => `${indent}  ${JSON.stringify(key)}: ${toJsonText(child, isOneLine, [...keys, key])}`,
  );
  return `{${rows.join(',')}${indent}}`;
}
