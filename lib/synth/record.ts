import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { refuse } from '../model/finding';
import { decodeText, parseJson } from '../model/yaml-reader';

/** In each cluster's folder: the files that Keelson wrote there, and may therefore replace or delete. */
export const RECORD_FILE = '.keelson.json';
const VERSION = 1;

const staysInside = (path: string): boolean =>
  path.split(/[/\\]/).every((part) => !['', '.', '..', '.git'].includes(part));
const Versioned = v.looseObject({ version: v.number() });
const Current = v.looseObject({
  version: v.literal(VERSION),
  directory: v.string(),
  files: v.array(v.pipe(v.string(), v.check(staysInside))),
});

export function formatRecord(directory: string, files: Iterable<string>): string {
  return `${JSON.stringify({ version: VERSION, directory, files: [...new Set(files)].sort() }, null, 2)}\n`;
}

export function parseRecord(bytes: Uint8Array, file: string): { directory: string; files: string[] } {
  const origin = { path: '', file };
  const record = parseJson(decodeText(bytes, origin));
  if (v.is(Current, record)) return record;
  if (v.is(Versioned, record) && record.version > VERSION) {
    return refuse(
      'invalid-record',
      { origin },
      `A newer Keelson wrote this record (format ${record.version}).`,
      'Upgrade Keelson.',
    );
  }
  return refuse(
    'invalid-record',
    { origin },
    'The record of generated files is damaged, perhaps by a merge.',
    'Restore either side of it from Git, then synthesize again.',
  );
}

/** Every cluster folder under `outdir`, with the files that its record lists. */
export function readRecords(outdir: string, directory = ''): [directory: string, files: string[]][] {
  const folder = join(outdir, directory);
  if (!existsSync(folder)) return [];
  const record = join(folder, RECORD_FILE);
  if (directory && existsSync(record)) {
    const { directory: writtenTo, files } = parseRecord(readFileSync(record), record);
    // A record found elsewhere is in somebody's copy.
    return writtenTo === directory ? [[directory, files]] : [];
  }
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.') && entry.name !== 'node_modules')
    .flatMap(({ name }) => readRecords(outdir, directory ? `${directory}/${name}` : name));
}
