// Finds a cluster's folder after "outdir" or the repository's path has changed, so that the guard still has its past.

import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join, posix, resolve } from 'node:path';
import { collecting } from '../../model/findings/finding';
import { APP_CONFIG } from '../../model/formats/file-names';
import { PLAN_FILE } from '../../model/formats/plan-record';
import { repositoryLocation } from '../../model/git/git-url';
import { isWithin } from '../../model/text/paths';
import type { Folder } from '../../pipeline/guard/baseline';
import type { GuardedCluster } from '../../pipeline/guard/guard-tree';
import { GitTree } from '../git/git-tree';
import { folderOnDisk, snapshotAt } from './snapshot';

/** Other projects and test data may have a cluster of the same name. Only the folder that it follows counts. */
function isFollowedBy({ name, repo }: GuardedCluster, folder: Folder | undefined, path: string): folder is Folder {
  const { follows, ...record } = collecting([], () => folder?.record) ?? {};
  return (
    'name' in record &&
    record.name === name &&
    follows?.path === path &&
    follows.repository === repositoryLocation(repo.url)
  );
}

function isInOtherProject(tree: GitTree, folder: string): boolean {
  if (isWithin(folder, tree.path)) return false;
  return existsSync(join(tree.top, folder, APP_CONFIG)) || isInOtherProject(tree, posix.dirname(folder));
}

/** Anywhere else in the commit. */
export function movedInGit(tree: GitTree, commit: string, clusters: readonly GuardedCluster[]): Folder[] {
  if (clusters.length === 0) return [];
  const plans = [...new GitTree(tree.top, '.').list(commit).keys()].filter(
    (path) => posix.basename(path) === PLAN_FILE,
  );
  const snapshots = new Map<string, ReadonlyMap<string, Folder>>();
  return clusters.flatMap((cluster) =>
    plans
      .map((path) => posix.dirname(path))
      .filter((path) => `/${path}`.endsWith(`/${cluster.directory}`) && !isInOtherProject(tree, path))
      .flatMap((path) => {
        const top = path.slice(0, -cluster.directory.length - 1) || '.';
        snapshots.set(top, snapshots.get(top) ?? snapshotAt(new GitTree(tree.top, top), commit));
        const folder = snapshots.get(top)?.get(cluster.directory);
        return isFollowedBy(cluster, folder, path) ? folder : [];
      }),
  );
}

/** Where Git has no tree, in the folders beside `outdir`. */
export function movedOnDisk(outdir: string, clusters: readonly GuardedCluster[]): Folder[] {
  const [parent, [first]] = [dirname(resolve(outdir)), clusters];
  if (!first || !existsSync(parent)) return [];
  return readdirSync(parent)
    .filter((name) => name !== basename(resolve(outdir)) && existsSync(join(parent, name, first.directory, PLAN_FILE)))
    .flatMap((name) =>
      clusters.flatMap((cluster) => {
        const folder = folderOnDisk(join(parent, name), cluster.directory);
        return isFollowedBy(cluster, folder, `${name}/${cluster.directory}`) ? folder : [];
      }),
    );
}
