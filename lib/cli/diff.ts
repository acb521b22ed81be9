import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { changesBetween } from '../diff/changes';
import { formatDiff, type ClusterDiff } from '../diff/format';
import { committedFiles } from '../guard/baseline';
import { RECORD_FILE } from '../model/file-names';
import { hasErrors } from '../model/finding';
import { parsePlanRecord, PLAN_FILE } from '../model/plan-record';
import { decodeFiles, type ExportedTree } from '../synth/export';
import { baselineAt } from '../synth/guarded';
import { parseRecord, readRecords } from '../synth/record';
import { guardExported, loadTrees } from './app';

type Folders = Map<string, Map<string, Uint8Array>>;

/** What Keelson wrote, by cluster folder: at a commit, or else on disk if Git has none of it. */
function foldersAt({ outdir }: ExportedTree, revision: string | undefined): Folders {
  const committed = committedFiles(outdir, revision, () => true) ?? new Map<string, Buffer>();
  const records = [...committed]
    .filter(([path]) => posix.basename(path) === RECORD_FILE)
    .map(([path, bytes]) => [posix.dirname(path), parseRecord(bytes, path).files] as const);
  const isOnDisk = revision === undefined && records.length === 0;
  const read = (path: string): Uint8Array | undefined =>
    isOnDisk && existsSync(join(outdir, path)) ? readFileSync(join(outdir, path)) : committed.get(path);
  return new Map(
    (isOnDisk ? readRecords(outdir) : records).map(([directory, files]) => [
      directory,
      new Map(
        files.flatMap((file) => [read(`${directory}/${file}`) ?? []].flat().map((bytes) => [file, bytes] as const)),
      ),
    ]),
  );
}

function diffTree(tree: ExportedTree, revision: string | undefined): ClusterDiff[] {
  // It refuses a revision that does not exist.
  if (revision !== undefined) baselineAt(tree.outdir, revision);
  const folders = foldersAt(tree, revision);
  const plans = [...folders].flatMap(([directory, files]) =>
    [files.get(PLAN_FILE) ?? []].flat().map((bytes) => [directory, bytes] as const),
  );
  const findings = guardExported(tree, new Map(plans));
  const dangersOf = (name: string): ClusterDiff['dangers'] =>
    findings.filter(({ path = '' }) => path.split('/')[0] === name);
  const gone = plans
    .map(([directory, bytes]) => parsePlanRecord(bytes, directory).name)
    .filter((name) => !tree.clusters.some((cluster) => cluster.name === name));
  return [
    ...tree.clusters.map(({ name, directory, files }) => ({
      cluster: name,
      dangers: dangersOf(name),
      changes: changesBetween(folders.get(directory) ?? new Map(), decodeFiles(files)),
    })),
    ...gone.map((name) => ({ cluster: name, dangers: dangersOf(name), changes: [] })),
  ];
}

export function diff(revision: string | undefined, { format }: { readonly format: 'text' | 'markdown' }): void {
  const diffs = loadTrees().flatMap((tree) => diffTree(tree, revision));
  console.log(formatDiff(diffs, format));
  if (diffs.some(({ dangers }) => hasErrors(dangers))) process.exitCode = 1;
}
