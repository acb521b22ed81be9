import type { ClusterOutput } from '../model/cluster/result';
import { uniqueBy } from '../model/collections';
import type { Finding } from '../model/findings/finding';
import { describeRef } from '../model/kubernetes/ref';
import { changesBetween } from '../pipeline/diff/changes';
import type { ClusterDiff } from '../pipeline/diff/format';
import { guarded } from '../pipeline/guard/guard-tree';
import { loadClusters, loadTrees } from './project/app';
import { guardCheckout } from './publish/checkout';
import { branchChanges } from './publish/publish';
import { Source } from './publish/source';
import { byDestination, withBranchOf } from './status/watch';
import { judgeTree, type GuardedTree } from './synth/judge';

const clusterOf = ({ path = '' }: Finding): string => path.split('/')[0] ?? '';

function diffTree(clusters: readonly ClusterOutput[], { baselines, findings, staying }: GuardedTree): ClusterDiff[] {
  const changed = clusters.map(({ name, directory, files }) => ({
    cluster: name,
    changes: changesBetween(baselines[0]?.folders.get(directory)?.files() ?? new Map(), files),
    staying: staying.get(directory)?.map(describeRef),
  }));
  const others = findings.map((finding) => ({ cluster: clusterOf(finding), changes: [] }));
  return uniqueBy([...changed, ...others], ({ cluster }) => cluster).map((one) => ({
    ...one,
    dangers: findings.filter((finding) => clusterOf(finding) === one.cluster),
  }));
}

/** Against the branches that the clusters follow. */
export async function diffPublished(): Promise<ClusterDiff[]> {
  const trees = loadTrees();
  const options = { source: new Source(), removedClusters: trees.flatMap((tree) => tree.removedClusters) };
  const diffs: ClusterDiff[] = [];
  for (const group of byDestination(loadClusters([], trees)))
    await withBranchOf(group, (branch) => {
      for (const tree of guardCheckout(branch, group, options)) {
        const findings = [...branchChanges(branch, tree.clusters, trees), ...tree.findings];
        diffs.push(...diffTree(tree.clusters, { ...tree, findings }));
      }
      return Promise.resolve();
    });
  return diffs;
}

/** Against a commit of the project's own repository. */
export function diffCommitted(base: string | undefined): ClusterDiff[] {
  return loadTrees().flatMap((tree) => diffTree(tree.clusters, judgeTree(tree, tree.clusters.map(guarded), { base })));
}
