import type { ChartStore } from '../../io/charts/cache';
import type { Scratch } from '../../io/scratch';
import { baselineAt } from '../../io/tree/baselines';
import type { ClusterOutput } from '../../model/cluster/result';
import type { RepositoryCluster, RepositoryUnit } from '../../model/cluster/stages';
import { groupBy } from '../../model/collections';
import type { Finding } from '../../model/findings/finding';
import { omit } from '../../model/kubernetes/manifest';
import type { ChartFinding } from '../../pipeline/rehearsal/refusal';
import { suppresses, unsuppressed } from '../../pipeline/rules/suppress';
import { compareWith, exportCommit } from '../../repository/compare';
import { loadRepository } from '../../repository/load';
import type { ReadOptions } from '../../repository/settings';
import { ChartDiffer } from '../chart-diff';
import { requireEntry } from '../check';
import { storeOf } from '../entry-objects';
import { loadClusters } from '../project/app';
import { inCode, projectTop, readAsEngine } from '../project/as-engine';
import { loadTreesWithCharts } from '../project/fresh-charts';

// What is to be rehearsed: the clusters of a project, or those of an existing repository.

/** What one API server gets. */
export interface Subject {
  readonly name: string;
  readonly units: readonly RepositoryUnit[];
  /** Those of the base commit. */
  readonly before?: readonly RepositoryUnit[];
  readonly store: ChartStore;
  readonly kubernetesVersion?: string;
  /** What went wrong in reading it. */
  readonly findings: readonly Finding[];
  /** Leaves out what is suppressed, and points the rest to the user's own files. */
  told(findings: readonly ChartFinding[]): Finding[];
}

const errorsIn = (findings: readonly Finding[]): Finding[] => findings.filter(({ severity }) => severity === 'error');
const ownUnits = (clusters: readonly RepositoryCluster[]): RepositoryUnit[] =>
  clusters.flatMap(({ destination, units }) => (destination ? [] : units));

async function unitsAtBase(
  cluster: ClusterOutput,
  outdir: string,
  base: string,
  scratch: Scratch,
): Promise<RepositoryUnit[]> {
  const folder = baselineAt(outdir, base, []).folders.get(cluster.directory);
  if (!folder) return [];
  const [checkout, differ] = [scratch.newFolder(), new ChartDiffer()];
  exportCommit(projectTop(), base, checkout);
  await differ.fillCache(cluster, folder).finally(() => differ.close());
  return ownUnits((await readAsEngine(cluster, folder.files(), checkout, scratch.newFolder())).clusters);
}

export async function* clustersOfProject(
  names: readonly string[],
  base: string | undefined,
  scratch: Scratch,
): AsyncGenerator<Subject> {
  const trees = await loadTreesWithCharts(names);
  for (const cluster of loadClusters(names, trees)) {
    const { outdir = '' } = trees.find((tree) => tree.names.includes(cluster.name)) ?? {};
    const before = base === undefined ? undefined : await unitsAtBase(cluster, outdir, base, scratch);
    const loaded = await readAsEngine(cluster, cluster.files, projectTop(), scratch.newFolder());
    yield {
      name: cluster.name,
      units: ownUnits(loaded.clusters),
      before,
      store: storeOf(loaded),
      kubernetesVersion: loaded.clusters[0]?.kubernetesVersion,
      findings: errorsIn(loaded.findings),
      told: (findings) => unsuppressed(findings, loaded.clusters).map((finding) => inCode(finding, cluster)),
    };
  }
}

export async function* clustersOfRepository(path: string, options: ReadOptions): AsyncGenerator<Subject> {
  requireEntry(path, options);
  const loaded = await loadRepository(path, options);
  const { suppress, base, kubernetesVersion } = loaded.opened.settings;
  const pairs = base === undefined ? undefined : (await compareWith(base, loaded, path, options)).pairs;
  const inUse = loaded.entries
    .filter(({ entry }) => entry.doubt === undefined)
    .flatMap(({ entry, clusters }) => clusters.map((cluster) => ({ entry, cluster })));
  // Syncs that somebody applies one by one go to the same cluster.
  const groups = groupBy(inUse, ({ entry, cluster }) => `${entry.isPartial ? '' : entry.path} ${cluster.destination}`);
  const told = (findings: readonly ChartFinding[]): Finding[] =>
    unsuppressed(findings, loaded.clusters)
      .filter((finding) => !suppress.some((one) => suppresses(one, finding)))
      .map((finding) => omit(finding, 'release'));
  const shared = { store: storeOf(loaded), findings: errorsIn(loaded.findings), told };
  if (groups.size === 0) yield { ...shared, name: path, units: [] };
  for (const members of groups.values()) {
    const [[{ cluster }], units] = [members, members.flatMap((member) => member.cluster.units)];
    const before = pairs?.flatMap((pair) => (pair.after.some((unit) => units.includes(unit)) ? pair.before : []));
    yield {
      ...shared,
      name: cluster.name,
      units,
      before,
      kubernetesVersion: cluster.kubernetesVersion ?? kubernetesVersion,
    };
  }
}
