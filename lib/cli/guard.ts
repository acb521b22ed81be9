// The change guard for what an app has handed to the command.

import { baselineAt, baselinesOf, type Baseline } from '../io/tree/baselines';
import { ignoredFiles } from '../io/tree/ignored-files';
import { PLAN_FILE } from '../model/formats/plan-record';
import type { Files } from '../pipeline/emit/files';
import {
  foldersOfOthers,
  guardTree,
  untouchedBy,
  withLeftBehind,
  type GuardedCluster,
  type TreeVerdict,
} from '../pipeline/guard/guard-tree';
import { decodeFiles, type ExportedCluster, type ExportedTree } from '../workflows/synth/export';

export interface GuardedTree extends TreeVerdict {
  readonly baselines: readonly Baseline[];
  readonly isUntouched: (directory: string) => boolean;
  /** What would be written, by folder. */
  readonly folders: ReadonlyMap<string, Files>;
}

export function guarded({ name, directory, files, url, pushUrl, branch }: ExportedCluster): GuardedCluster {
  const plan = Buffer.from(files.find(([path]) => path === PLAN_FILE)?.[1] ?? '', 'base64');
  return { name, directory, plan, repo: { url, pushUrl, branch } };
}

export function foldersOf(clusters: readonly ExportedCluster[], verdict: TreeVerdict): Map<string, Files> {
  return new Map(
    clusters.map(({ directory, files }) => [directory, withLeftBehind(decodeFiles(files), directory, verdict)]),
  );
}

/** For a tree without errors. With `isNamed`, the folders of all other clusters stay, even of those that have left the code. */
export function guardExported(tree: ExportedTree, revision?: string, isNamed = false): GuardedTree {
  const { outdir, removedClusters, others } = tree;
  const clusters = tree.clusters.map(guarded);
  const baselines = revision === undefined ? baselinesOf(outdir, clusters) : [baselineAt(outdir, revision, clusters)];
  const isUntouched = isNamed ? foldersOfOthers(baselines, clusters) : untouchedBy(tree);
  const verdict = guardTree(baselines, clusters, { removedClusters, others, isUntouched });
  const folders = foldersOf(tree.clusters, verdict);
  return {
    ...verdict,
    findings: [...verdict.findings, ...ignoredFiles(outdir, folders)],
    baselines,
    isUntouched,
    folders,
  };
}
