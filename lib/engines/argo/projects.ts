import { AppProject } from '../../../imports/argoproj.io/appproject';
import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import { groupOf, type Manifest } from '../../model/kubernetes/manifest';
import { WAVE } from './annotations';
import { IN_CLUSTER, sourcesOf } from './applications';
import type { ArgoProjectOptions } from './options';

/** By default a project allows exactly what its units use. */
export function appProject(
  metadata: { name: string; namespace: string },
  options: ArgoProjectOptions,
  units: readonly PlacedUnit[],
  cluster: PlacedCluster,
): Manifest {
  const distinct = (texts: (string | undefined)[]): string[] =>
    [...new Set(texts.filter((text) => text !== undefined))].sort();
  const manifests = units.flatMap(({ objects }) => objects.map(({ manifest }) => manifest));
  const clusterKinds = manifests
    .filter((manifest) => manifest.metadata.namespace === undefined)
    .map((manifest) => ({ group: groupOf(manifest), kind: manifest.kind }));
  const {
    sourceRepos = distinct(units.flatMap((unit) => sourcesOf(unit, cluster).map(({ repoUrl }) => repoUrl))),
    namespaces = distinct(
      [...units, ...manifests.map((manifest) => manifest.metadata)].map(({ namespace }) => namespace),
    ),
    clusterResourceWhitelist = uniqueBy(clusterKinds, ({ group, kind }) => `${group}/${kind}`),
  } = options;
  // Argo CD also matches an Application's own destination, which has no namespace if its unit has none.
  const bare = units.some(({ namespace }) => namespace === undefined) ? [undefined] : [];
  return AppProject.manifest({
    metadata: { ...metadata, annotations: { [WAVE]: '-1' } },
    spec: {
      description: options.description,
      sourceRepos: [...sourceRepos],
      destinations: [...namespaces, ...bare].map((namespace) => ({ server: IN_CLUSTER, namespace })),
      clusterResourceWhitelist: clusterResourceWhitelist.length > 0 ? [...clusterResourceWhitelist] : undefined,
    },
  }) as Manifest;
}
