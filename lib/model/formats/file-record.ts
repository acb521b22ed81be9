import * as v from 'valibot';
import { parseStored } from './stored';

const VERSION = 1;

const staysInside = (path: string): boolean =>
  path.split(/[/\\]/).every((part) => !['', '.', '..', '.git'].includes(part));
const Current = v.looseObject({
  version: v.literal(VERSION),
  directory: v.string(),
  files: v.array(v.pipe(v.string(), v.check(staysInside))),
});

export function formatRecord(directory: string, files: Iterable<string>): string {
  return `${JSON.stringify({ version: VERSION, directory, files: [...new Set(files)].sort() }, null, 2)}\n`;
}

export function hasConflict(bytes: Uint8Array): boolean {
  return /^<{7} /m.test(Buffer.from(bytes).toString());
}

/** Keelson wrote the files that either side of a conflict lists. It writes one to a line. */
function withBothSides(bytes: Uint8Array): Uint8Array {
  const text = Buffer.from(bytes).toString();
  const fields = text.match(/^ {2}"(version|directory)": .*,/gm) ?? [];
  const files = text.match(/(?<=^ {4})".*"/gm) ?? [];
  return Buffer.from(`{ ${fields.join('')} "files": [${files.join()}] }`);
}

export function parseRecord(bytes: Uint8Array, file: string): { directory: string; files: string[] } {
  const remedy = 'Restore it from Git, then synthesize again.';
  return parseStored(Current, hasConflict(bytes) ? withBothSides(bytes) : bytes, file, remedy);
}
