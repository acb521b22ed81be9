// Runs the change guard for a tree on disk.

import { ENGINES } from '../../engines';
import { baselineAt, baselinesOf } from '../../io/tree/baselines';
import { ignoredFiles } from '../../io/tree/ignored-files';
import type { Files } from '../../model/cluster/result';
import type { Baseline } from '../../pipeline/guard/baseline';
import {
  foldersOfOthers,
  guardTree,
  untouchedBy,
  withLeftBehind,
  type GuardedCluster,
  type TreeVerdict,
} from '../../pipeline/guard/guard-tree';
import type { AppRequest, TreePlace } from '../project/hand-over';

export interface GuardedTree extends TreeVerdict {
  readonly baselines: readonly Baseline[];
  readonly isUntouched: (directory: string) => boolean;
  /** What would be written, by folder. */
  readonly folders: ReadonlyMap<string, Files>;
}

export function foldersWith(clusters: readonly GuardedCluster[], verdict: TreeVerdict): Map<string, Files> {
  return new Map(clusters.map(({ directory, files }) => [directory, withLeftBehind(files, directory, verdict)]));
}

/** If the request names clusters, the folders of all others stay, even of those that have left the code. */
export function judgeTree(
  { outdir, removedClusters, others }: TreePlace,
  clusters: readonly GuardedCluster[],
  { base, clusters: names }: Pick<AppRequest, 'base' | 'clusters'> = {},
): GuardedTree {
  const baselines = base === undefined ? baselinesOf(outdir, clusters) : [baselineAt(outdir, base, clusters)];
  const isUntouched = names ? foldersOfOthers(baselines, clusters) : untouchedBy({ clusters, others });
  const verdict = guardTree(baselines, clusters, { removedClusters, others, isUntouched, drivers: ENGINES });
  const folders = foldersWith(clusters, verdict);
  return {
    ...verdict,
    findings: [...verdict.findings, ...ignoredFiles(outdir, folders)],
    baselines,
    isUntouched,
    folders,
  };
}
