import { existsSync, readFileSync } from 'node:fs';
import type { Origin } from '../../model/findings/finding';
import type { CallSite } from './origin';

/** The statement that starts on a line. It ends before the next line that is indented no deeper. */
function statementAt(file: string, line: number): string {
  const lines = existsSync(file)
    ? readFileSync(file, 'utf8')
        .split('\n')
        .slice(line - 1)
    : [];
  const depth = (text = ''): number => text.search(/\S/);
  const end = lines.findIndex((text, index) => index > 0 && depth(text) >= 0 && depth(text) <= depth(lines[0]));
  return lines.slice(0, end < 0 ? undefined : end).join('\n');
}

/** Where the last of these keys stands, if the text has them all in this order. */
function offsetOf(text: string, keys: readonly string[]): number | undefined {
  let offset = 0;
  for (const key of keys) {
    const found = text.slice(offset).search(new RegExp(`(?<![\\w$])${key.replace(/\W/g, '\\$&')}['"]?\\s*:`));
    if (found < 0) return undefined;
    offset += found + 1;
  }
  return offset;
}

/** The line of a Helm value in the call of a construct, or of a function around it. Undefined if it is put together elsewhere. */
export function originOfValue({ path, frames }: CallSite, keys: readonly (string | number)[]): Origin | undefined {
  const names = keys.filter((key) => typeof key === 'string');
  for (const { file, line } of frames) {
    const text = statementAt(file, line);
    const offset = offsetOf(text, ['values', ...names]) ?? offsetOf(text, names);
    if (offset !== undefined) return { path, file, line: line + text.slice(0, offset).split('\n').length - 1 };
  }
  return undefined;
}
