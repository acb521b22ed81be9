import { existsSync, readFileSync } from 'node:fs';
import type { Origin } from '../../model/findings/finding';

/** A literal that is further from its construct is more likely somebody else's. */
const MAX_LINES = 200;

/** The line of a key in the `values` literal of a construct. Undefined if the values are put together elsewhere. */
export function originOfValue(origin: Origin, keys: readonly (string | number)[]): Origin | undefined {
  const { path, file, line } = origin;
  if (file === undefined || line === undefined || !existsSync(file)) return undefined;
  const lines = readFileSync(file, 'utf8')
    .split('\n')
    .slice(line - 1, line + MAX_LINES);
  // The call ends at the first line that is indented no deeper than its start.
  const depth = (text = ''): number => text.search(/\S/);
  const end = lines.findIndex((text, index) => index > 0 && depth(text) >= 0 && depth(text) <= depth(lines[0]));
  const text = lines.slice(0, end < 0 ? undefined : end).join('\n');
  let offset = 0;
  for (const key of ['values', ...keys].filter((one) => typeof one === 'string')) {
    const found = text.slice(offset).search(new RegExp(`(?<![\\w$])${key.replace(/\W/g, '\\$&')}['"]?\\s*:`));
    if (found < 0) return undefined;
    offset += found + 1;
  }
  return { path, file, line: line + text.slice(0, offset).split('\n').length - 1 };
}
