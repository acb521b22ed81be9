import { ChartStore } from '../io/charts/cache';
import { LOCK_IT } from '../model/charts/not-locked';
import type { ClusterOutput } from '../model/cluster/result';
import { NOT_CACHED } from '../model/formats/lock';
import type { ReleaseRecord } from '../model/formats/plan-record';
import type { Manifest } from '../model/kubernetes/manifest';
import { describeObject } from '../model/kubernetes/ref';
import { quoted } from '../model/secrets/secret-data';
import { hasStandIns } from '../model/secrets/stand-ins';
import { toYamlDocuments } from '../model/text/yaml-text';
import type { ReadOptions } from '../repository/settings';
import { planOf, renderedObjects } from '../workflows/chart-diff';
import { entryOrProject } from '../workflows/check';
import { buildEntry } from '../workflows/entry-objects';
import { named } from '../workflows/named';
import { loadCluster, loadClusters } from '../workflows/project/app';
import { loadTreesWithCharts } from '../workflows/project/fresh-charts';
import { UsageError } from '../workflows/usage-error';
import { listener } from './report';

export interface BuildOptions extends ReadOptions {
  readonly entry?: string;
  readonly unit?: string;
  readonly namespace?: string;
  readonly rendered?: boolean;
}

/** The objects inside the charts of each unit, by its name. */
function inCharts(cluster: ClusterOutput, unit: string | undefined): Map<string, Manifest[]> {
  const store = new ChartStore(cluster.lockFile);
  const objectsOfRelease = (release: ReleaseRecord): Manifest[] => {
    const objects = renderedObjects(release, store);
    if (!objects)
      console.error(
        `The objects of the Helm release "${release.name}" are left out: ${release.rendered ? NOT_CACHED : LOCK_IT}.`,
      );
    return objects ?? [];
  };
  const units = planOf(cluster).units.filter(({ name }) => name === (unit ?? name));
  return new Map(units.map(({ name, releases }) => [name, releases.flatMap(objectsOfRelease)]));
}

function inNamespace(all: readonly Manifest[], namespace: string | undefined): Manifest[] {
  const chosen = all.filter(
    ({ kind, metadata }) =>
      namespace === undefined || (kind === 'Namespace' ? metadata.name : metadata.namespace) === namespace,
  );
  if (namespace !== undefined && chosen.length === 0)
    throw new UsageError(`There is no object in the namespace "${namespace}".`);
  return chosen;
}

async function printEntry(
  path: string,
  clusterName: string | undefined,
  { unit, namespace, ...options }: BuildOptions,
): Promise<void> {
  const { clusters, errors, leftOut } = await buildEntry(path, options);
  const units = (clusterName === undefined ? clusters : [named('cluster', clusters, clusterName)]).flatMap(
    (cluster) => cluster.units,
  );
  if (clusterName === undefined && clusters.length > 1)
    console.error(
      `These are the objects of several clusters. Name one of ${quoted([...new Set(clusters.map(({ name }) => name))])} to get only its objects.`,
    );
  for (const { what, why } of leftOut) console.error(`Left out: ${what} (${why}).`);
  for (const finding of errors) listener.found(finding);
  const objects = (unit === undefined ? units : [named('unit', units, unit)]).flatMap((one) => one.objects);
  process.stdout.write(toYamlDocuments(inNamespace(objects, namespace)));
}

export async function build(clusterName: string | undefined, options: BuildOptions): Promise<void> {
  const { unit, namespace, rendered } = options;
  const entry = entryOrProject(options.entry, options);
  if (entry !== undefined) return printEntry(entry, clusterName, options);
  if (clusterName === undefined)
    throw new UsageError("error: missing required argument 'cluster'. For an existing repository, pass --entry.");
  const cluster = rendered
    ? named('cluster', loadClusters([clusterName], await loadTreesWithCharts([clusterName])), clusterName)
    : loadCluster(clusterName);
  const units = unit === undefined ? cluster.units : [named('unit', cluster.units, unit)];
  const charts = rendered ? inCharts(cluster, unit) : undefined;
  const all = [
    ...(unit === undefined ? cluster.rootObjects : []),
    ...units.flatMap(({ name, objects }) => [...objects, ...(charts?.get(name) ?? [])]),
  ];
  const chosen = inNamespace(all, namespace);
  // Applied to a cluster, the stand-ins would replace the real data.
  for (const manifest of chosen.filter(hasStandIns))
    console.error(`${describeObject(manifest)} is left out, because the lock does not contain its secret values.`);
  process.stdout.write(toYamlDocuments(chosen.filter((manifest) => !hasStandIns(manifest))));
}
