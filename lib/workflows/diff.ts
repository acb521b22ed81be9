import { joinReviews, type ClusterOutput } from '../model/cluster/result';
import { groupBy, uniqueBy } from '../model/collections';
import { clusterOf } from '../model/findings/across-clusters';
import { describeRef } from '../model/kubernetes/ref';
import { changesBetween } from '../pipeline/diff/changes';
import type { ClusterDiff } from '../pipeline/diff/format';
import { guarded } from '../pipeline/guard/guard-tree';
import { ChartDiffer } from './chart-diff';
import { loadClusters, type AppTree } from './project/app';
import { loadTreesWithCharts } from './project/fresh-charts';
import { guardCheckout } from './publish/checkout';
import { branchChanges } from './publish/publish';
import { Source } from './publish/source';
import { byDestination, withBranchOf } from './status/watch';
import { judgeTree, type GuardedTree } from './synth/judge';

async function diffTree(
  clusters: readonly ClusterOutput[],
  { baselines, findings, staying }: GuardedTree,
  trees: readonly AppTree[],
): Promise<ClusterDiff[]> {
  const [differ, changed] = [new ChartDiffer(), [] as Omit<ClusterDiff, 'dangers'>[]];
  const warnings = groupBy(joinReviews(trees).findings, clusterOf);
  try {
    for (const cluster of clusters) {
      const { name, directory, files } = cluster;
      const folder = baselines[0]?.folders.get(directory);
      const { changes, ...inCharts } = await differ.changesOf(cluster, folder);
      changed.push({
        ...inCharts,
        cluster: name,
        changes: [...changesBetween(folder?.files() ?? new Map(), files), ...changes],
        staying: staying.get(directory)?.map(describeRef),
        warnings: warnings.get(name),
      });
    }
  } finally {
    differ.close();
  }
  const others = [...findings.map(clusterOf), ''].map((cluster) => ({
    cluster,
    changes: [],
    warnings: warnings.get(cluster),
  }));
  return uniqueBy([...changed, ...others], ({ cluster }) => cluster).map((one) => ({
    ...one,
    dangers: findings.filter((finding) => clusterOf(finding) === one.cluster),
  }));
}

/** Against the branches that the clusters follow. */
export async function diffPublished(names: readonly string[]): Promise<ClusterDiff[]> {
  const trees = await loadTreesWithCharts(names);
  const removedClusters = names.length > 0 ? [] : trees.flatMap((tree) => tree.removedClusters);
  const diffs: ClusterDiff[] = [];
  for (const group of byDestination(loadClusters(names, trees)))
    await withBranchOf(group, async (branch) => {
      for (const tree of guardCheckout(branch, group, { source: new Source(), removedClusters })) {
        const findings = [...branchChanges(branch, tree.clusters, trees), ...tree.findings];
        diffs.push(...(await diffTree(tree.clusters, { ...tree, findings }, trees)));
      }
    });
  return diffs;
}

/** Against a commit of the project's own repository. */
export async function diffCommitted(base: string | undefined, names: readonly string[]): Promise<ClusterDiff[]> {
  const diffs: ClusterDiff[] = [];
  for (const tree of await loadTreesWithCharts(names)) {
    const judged = judgeTree(tree, tree.clusters.map(guarded), {
      base,
      clusters: names.length > 0 ? names : undefined,
    });
    diffs.push(...(await diffTree(tree.clusters, judged, [tree])));
  }
  return diffs;
}
