// Writes clusters into a checkout of their branch, under the change guard.

import { join, posix } from 'node:path';
import { ENGINES } from '../../engines';
import type { Branch } from '../../io/git/branch';
import { GitTree } from '../../io/git/git-tree';
import { baselinesOf } from '../../io/tree/baselines';
import { folderOnDisk, snapshotAt } from '../../io/tree/snapshot';
import { pendingChanges } from '../../io/tree/tree';
import { writeTree } from '../../io/tree/tree-writer';
import type { ClusterOutput } from '../../model/cluster/result';
import { groupBy, uniqueBy } from '../../model/collections';
import { collecting, hasErrors, KeelsonError, type Finding } from '../../model/findings/finding';
import { foldersAbove } from '../../model/text/paths';
import type { Step } from '../../pipeline/guard/baseline';
import { foldersOfOthers, guarded, guardTree } from '../../pipeline/guard/guard-tree';
import type { ProjectCluster } from '../project/app';
import { foldersWith, type GuardedTree } from '../synth/judge';
import type { Source } from './source';

export interface CheckoutChange {
  /** From the top of the repository. */
  readonly paths: readonly string[];
  readonly warnings: readonly Finding[];
}

export interface CheckoutOptions {
  readonly source: Source;
  readonly removedClusters?: readonly string[];
  readonly dryRun?: boolean;
}

export interface CheckoutTree extends GuardedTree {
  readonly treePath: string;
  readonly clusters: readonly ClusterOutput[];
}

function differs(outdir: string, { directory, files }: ClusterOutput): boolean {
  const published = collecting([], () => folderOnDisk(outdir, directory).files());
  return [...files].some(([path, content]) => !Buffer.from(content).equals(published?.get(path) ?? Buffer.of(0)));
}

/** Other clusters' folders stay unless they are declared as removed: the repository may be shared with another project. */
export function guardCheckout(
  branch: Branch,
  all: readonly ProjectCluster[],
  options: CheckoutOptions,
): CheckoutTree[] {
  const { source } = options;
  return [...groupBy(all, ({ treePath }) => treePath)].map(([treePath, clusters]) => {
    const [outdir, members] = [join(branch.folder, treePath), clusters.map(guarded)];
    const tree = new GitTree(branch.folder, posix.normalize(`${treePath}.`).replace(/\/$/, ''));
    const reverted = uniqueBy(
      clusters.flatMap((cluster) => source.revertedPublishes(branch, cluster)),
      ({ id }) => id,
    ).map(({ id }): Step => [snapshotAt(tree, `${id}^`), snapshotAt(tree, id)]);
    const baselines = baselinesOf(outdir, members).map((baseline) => ({ ...baseline, reverted }));
    const removedClusters = [
      ...(options.removedClusters ?? []),
      ...clusters.filter(({ startsAnew }) => startsAnew).map(({ name }) => name),
    ];
    const isUntouched = foldersOfOthers(baselines, members, removedClusters);
    const verdict = guardTree(baselines, members, { removedClusters, isUntouched, drivers: ENGINES });
    const stale = clusters.flatMap((cluster) => {
      const finding = source.staleness(branch, cluster);
      return finding && differs(outdir, cluster) ? finding : [];
    });
    // What the guard says about a stale clone would only lead astray.
    const findings = stale.length > 0 ? stale : verdict.findings;
    return { ...verdict, findings, baselines, isUntouched, folders: foldersWith(members, verdict), treePath, clusters };
  });
}

export function writeClusters(
  branch: Branch,
  clusters: readonly ClusterOutput[],
  options: CheckoutOptions,
): CheckoutChange {
  const trees = guardCheckout(branch, clusters, options);
  const warnings = trees.flatMap(({ findings }) => findings);
  if (hasErrors(warnings)) throw new KeelsonError(warnings);
  const paths = trees.flatMap(({ treePath, folders, isUntouched }) => {
    const write = options.dryRun ? pendingChanges : writeTree;
    const { written, deleted } = write(join(branch.folder, treePath), folders, isUntouched);
    return [...deleted, ...written].map((path) => posix.join(treePath, path));
  });
  return { paths, warnings };
}

/** The clusters in whose folders these paths are. */
export function clustersTouched(paths: readonly string[], clusters: readonly ClusterOutput[]): ClusterOutput[] {
  const folders = new Set(paths.flatMap(foldersAbove));
  return clusters.filter(({ treePath, directory }) => folders.has(treePath + directory));
}

export function commitMessage(verb: string, names: readonly string[]): string {
  return `${verb} ${names.length > 5 ? `${names.length} clusters` : names.join(', ')}`;
}
