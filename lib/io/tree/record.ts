import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { RECORD_FILE } from '../../model/formats/file-names';
import { parseRecord } from '../../model/formats/file-record';
import { PLAN_FILE } from '../../model/formats/plan-record';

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
