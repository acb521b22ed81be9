import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { RECORD_FILE } from '../../model/formats/file-names';
import { PLAN_FILE } from '../../model/formats/plan-record';
import { parseStored } from '../../model/formats/stored';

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

/** Every folder under `outdir` that Keelson has written a cluster to. */
export function clusterFolders(outdir: string, directory = ''): string[] {
  const folder = join(outdir, directory);
  if (!existsSync(folder)) return [];
  if (directory && [RECORD_FILE, PLAN_FILE].some((name) => existsSync(join(folder, name)))) return [directory];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.') && entry.name !== 'node_modules')
    .flatMap(({ name }) => clusterFolders(outdir, directory ? `${directory}/${name}` : name));
}

/** The wanted ones of those folders, each with the files that its record lists. */
export function readRecords(
  outdir: string,
  isWanted: (directory: string) => boolean = () => true,
): [directory: string, files: string[]][] {
  return clusterFolders(outdir)
    .filter(isWanted)
    .flatMap((directory): [string, string[]][] => {
      const record = join(outdir, directory, RECORD_FILE);
      const found = existsSync(record) ? parseRecord(readFileSync(record), record) : undefined;
      // A record found elsewhere is in somebody's copy.
      return found?.directory === directory ? [[directory, found.files]] : [];
    });
}
