// The clusters' folders as they are on disk or in a commit.

import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { RECORD_FILE } from '../../model/formats/file-names';
import { LEFT_BEHIND_FILE } from '../../model/formats/left-behind';
import { PLAN_FILE } from '../../model/formats/plan-record';
import { Folder, type Snapshot } from '../../pipeline/guard/baseline';
import type { GitTree } from '../git/git-tree';
import { clusterFolders } from './record';

const OWN_FILES = [PLAN_FILE, RECORD_FILE, LEFT_BEHIND_FILE];
/** A cluster's folder is known by this file even if its records are gone. */
const rootOf = (directory: string): string => `${directory}/manifests.yaml`;

export function folderOnDisk(outdir: string, directory: string): Folder {
  const pathOf = (path: string): string => join(outdir, directory, path);
  return new Folder(directory, (path) => (existsSync(pathOf(path)) ? readFileSync(pathOf(path)) : undefined));
}

export function snapshotOnDisk(outdir: string, expected: readonly string[] = []): Snapshot {
  const directories = [...clusterFolders(outdir), ...expected.filter((one) => existsSync(join(outdir, rootOf(one))))];
  return new Map([...new Set(directories)].map((directory) => [directory, folderOnDisk(outdir, directory)]));
}

export function snapshotAt(tree: GitTree, commit: string, expected: readonly string[] = []): Snapshot {
  const ids = tree.list(commit);
  const own = tree.read([...ids].filter(([path]) => OWN_FILES.includes(posix.basename(path))));
  const directories = new Set([
    ...[...own.keys()].map((path) => posix.dirname(path)),
    ...expected.filter((directory) => ids.has(rootOf(directory))),
  ]);
  directories.delete('.');
  let all: Map<string, Buffer> | undefined;
  const isInCluster = (path: string): boolean =>
    path !== '.' && (directories.has(path) || isInCluster(posix.dirname(path)));
  const read = (path: string): Buffer | undefined =>
    OWN_FILES.includes(posix.basename(path))
      ? own.get(path)
      : (all ??= tree.read([...ids].filter(([other]) => isInCluster(other)))).get(path);
  return new Map(
    [...directories].map((directory) => [directory, new Folder(directory, (path) => read(`${directory}/${path}`))]),
  );
}
