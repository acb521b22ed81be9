import { AppProject } from '../../../imports/argoproj.io/appproject';
import type { PlacedCluster, PlacedUnit, Release } from '../../model/cluster/stages';
import { TENANT_CORE_KINDS, type TenantPlan } from '../../model/cluster/tenant';
import { uniqueBy } from '../../model/collections';
import { refFromText } from '../../model/formats/stored';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import type { Manifest } from '../../model/kubernetes/manifest';
import { CRD_API, Ref, refOf, STORAGE_API } from '../../model/kubernetes/ref';
import { WAVE } from './annotations';
import { sourcesOf } from './applications';
import { IN_CLUSTER } from './applying';
import type { ArgoProjectOptions } from './options';

/** What the lock says that a chart applies. Among what it also provides, only its hooks are objects of Kubernetes' own kinds. */
function refsInChart({ entry }: Release): Ref[] {
  const hooks =
    entry?.alsoProvides.map(refFromText).filter(({ group }) => isBuiltinGroup(group) && group !== STORAGE_API) ?? [];
  const own = entry?.provides.map(refFromText) ?? [];
  return [...own, ...hooks].map((ref) =>
    ref.name === undefined ? Ref.kind(CRD_API, 'CustomResourceDefinition') : ref,
  );
}

/** By default a project allows exactly what its units use. */
export function appProject(
  metadata: { name: string; namespace: string },
  options: ArgoProjectOptions,
  units: readonly PlacedUnit[],
  cluster: PlacedCluster,
): Manifest {
  const distinct = (texts: (string | undefined)[]): string[] =>
    [...new Set(texts.filter((text) => text !== undefined))].sort();
  const refs = units.flatMap(({ objects, releases }) => [
    ...objects.map(({ manifest }) => refOf(manifest)),
    ...releases.flatMap(refsInChart),
  ]);
  const clusterKinds = refs
    .filter(({ namespace }) => namespace === undefined)
    .map(({ group, kind = '' }) => ({ group, kind }));
  const {
    sourceRepos = distinct(units.flatMap((unit) => sourcesOf(unit, cluster).map(({ repoUrl }) => repoUrl))),
    namespaces = distinct([...units, ...refs].map(({ namespace }) => namespace)),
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

export const projectOf = ({ name }: PlacedUnit): string => `tenant-${name}`;

/** It allows no cluster-scoped kind. */
export function tenantProject(unit: PlacedUnit, { namespaces, apiGroups }: TenantPlan, namespace: string): Manifest {
  return AppProject.manifest({
    metadata: { name: projectOf(unit), namespace, annotations: { [WAVE]: '-1' } },
    spec: {
      sourceRepos: [unit.remote?.url ?? ''],
      destinations: namespaces.map((one) => ({ server: IN_CLUSTER, namespace: one })),
      namespaceResourceWhitelist: [
        ...Object.values(TENANT_CORE_KINDS).map((kind) => ({ group: '', kind })),
        ...apiGroups.map((group) => ({ group, kind: '*' })),
      ],
    },
  }) as Manifest;
}
