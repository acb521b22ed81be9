import { uniqueBy } from '../model/collections';
import { hasErrors, type Finding } from '../model/findings/finding';
import { describeRef } from '../model/kubernetes/ref';
import { changesBetween } from '../pipeline/diff/changes';
import { formatDiff, type ClusterDiff } from '../pipeline/diff/format';
import { loadClusters, loadTrees } from '../workflows/project/app';
import { guardCheckout } from '../workflows/publish/checkout';
import { Source } from '../workflows/publish/source';
import { byDestination, withBranchOf } from '../workflows/status/watch';
import { decodeFiles, type ExportedCluster, type ExportedTree } from '../workflows/synth/export';
import { UsageError } from '../workflows/usage-error';
import { guardExported, type GuardedTree } from './guard';
import { branchChanges } from './publish';

export interface DiffOptions {
  readonly format: 'text' | 'markdown';
  readonly publish?: boolean;
}

const clusterOf = ({ path = '' }: Finding): string => path.split('/')[0] ?? '';

function diffTree(clusters: readonly ExportedCluster[], { baselines, findings, staying }: GuardedTree): ClusterDiff[] {
  const changed = clusters.map(({ name, directory, files }) => ({
    cluster: name,
    changes: changesBetween(baselines[0]?.folders.get(directory)?.files() ?? new Map(), decodeFiles(files)),
    staying: staying.get(directory)?.map(describeRef),
  }));
  const others = findings.map((finding) => ({ cluster: clusterOf(finding), changes: [] }));
  return uniqueBy([...changed, ...others], ({ cluster }) => cluster).map((one) => ({
    ...one,
    dangers: findings.filter((finding) => clusterOf(finding) === one.cluster),
  }));
}

/** Against the branches that the clusters follow. */
async function diffPublish(trees: readonly ExportedTree[]): Promise<ClusterDiff[]> {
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

export async function diff(revision: string | undefined, { format, publish }: DiffOptions): Promise<void> {
  if (publish && revision !== undefined) throw new UsageError('Give a revision or --publish, not both.');
  const trees = loadTrees();
  const diffs = publish
    ? await diffPublish(trees)
    : trees.flatMap((tree) => diffTree(tree.clusters, guardExported(tree, revision)));
  console.log(formatDiff(diffs, format));
  if (diffs.some(({ dangers }) => hasErrors(dangers))) process.exitCode = 1;
}
