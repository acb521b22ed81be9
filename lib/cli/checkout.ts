// Writes clusters into a checkout of their branch, under the change guard.

import { join, posix } from 'node:path';
import { groupBy } from '../model/collections';
import { hasErrors, KeelsonError, type Finding } from '../model/finding';
import { decodeFiles, type ExportedCluster } from '../synth/export';
import { baselineOnDisk, foldersOfOthers, guardTree } from '../synth/guarded';
import { pendingChanges } from '../synth/tree';
import { writeTree } from '../synth/tree-writer';
import { guarded } from './app';

export interface CheckoutChange {
  /** From the top of the repository. */
  readonly paths: readonly string[];
  readonly warnings: readonly Finding[];
}

/** Other clusters' folders stay unless they are declared as removed: the repository may be shared with another project. */
export function writeClusters(
  checkout: string,
  clusters: readonly ExportedCluster[],
  { removedClusters = [] as readonly string[], dryRun = false } = {},
): CheckoutChange {
  const changes = [...groupBy(clusters, ({ treePath }) => treePath)].map(([treePath, members]) => {
    const outdir = join(checkout, treePath);
    const baseline = baselineOnDisk(outdir);
    const isUntouched = foldersOfOthers(baseline, members, removedClusters);
    const warnings = guardTree(baseline, members.map(guarded), { removedClusters, isUntouched });
    if (hasErrors(warnings)) throw new KeelsonError(warnings);
    const folders = new Map(members.map(({ directory, files }) => [directory, decodeFiles(files)]));
    const { written, deleted } = (dryRun ? pendingChanges : writeTree)(outdir, folders, isUntouched);
    return { paths: [...deleted, ...written].map((path) => posix.join(treePath, path)), warnings };
  });
  return { paths: changes.flatMap(({ paths }) => paths), warnings: changes.flatMap(({ warnings }) => warnings) };
}

/** The clusters in whose folders these paths are. */
export function clustersTouched(paths: readonly string[], clusters: readonly ExportedCluster[]): ExportedCluster[] {
  const folders = new Set(
    paths.flatMap((path) => path.split('/').map((_, depth, parts) => parts.slice(0, depth).join('/'))),
  );
  return clusters.filter(({ treePath, directory }) => folders.has(treePath + directory));
}

export function commitMessage(verb: string, names: readonly string[]): string {
  return `${verb} ${names.length > 5 ? `${names.length} clusters` : names.join(', ')}`;
}
