import { ChartStore } from '../io/charts/cache';
import type { ClusterOutput } from '../model/cluster/result';
import { NOT_CACHED, LOCK_IT } from '../model/formats/lock';
import type { ReleaseRecord } from '../model/formats/plan-record';
import type { Manifest } from '../model/kubernetes/manifest';
import { describeObject } from '../model/kubernetes/ref';
import { hasStandIns } from '../model/secrets/stand-ins';
import { toYamlDocuments } from '../model/text/yaml-text';
import { planOf, renderedObjects } from '../workflows/chart-diff';
import { named } from '../workflows/named';
import { loadCluster, loadClusters } from '../workflows/project/app';
import { loadTreesWithCharts } from '../workflows/project/fresh-charts';
import { UsageError } from '../workflows/usage-error';

export interface BuildOptions {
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

export async function build(clusterName: string, { unit, namespace, rendered }: BuildOptions): Promise<void> {
  const cluster = rendered
    ? named('cluster', loadClusters([clusterName], await loadTreesWithCharts([clusterName])), clusterName)
    : loadCluster(clusterName);
  const units = unit === undefined ? cluster.units : [named('unit', cluster.units, unit)];
  const charts = rendered ? inCharts(cluster, unit) : undefined;
  const all = [
    ...(unit === undefined ? cluster.rootObjects : []),
    ...units.flatMap(({ name, objects }) => [...objects, ...(charts?.get(name) ?? [])]),
  ];
  const chosen = all.filter(
    ({ kind, metadata }) =>
      namespace === undefined || (kind === 'Namespace' ? metadata.name : metadata.namespace) === namespace,
  );
  if (namespace !== undefined && chosen.length === 0)
    throw new UsageError(`There is no object in the namespace "${namespace}".`);
  // Applied to a cluster, the stand-ins would replace the real data.
  for (const manifest of chosen.filter(hasStandIns))
    console.error(`${describeObject(manifest)} is left out, because the lock does not contain its secret values.`);
  process.stdout.write(toYamlDocuments(chosen.filter((manifest) => !hasStandIns(manifest))));
}
