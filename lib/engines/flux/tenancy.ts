import { isKind, type Manifest } from '../../model/manifest';
import type { OrderedCluster, OrderedUnit } from '../../model/plan';
import type { FluxSettings, FluxUnitOptions } from './options';
import { placeOf } from './releases';

const RBAC = 'rbac.authorization.k8s.io';

export function serviceAccountOf(unit: OrderedUnit): string {
  return `keelson-${unit.name}`;
}

function needsClusterAdmin({ objects, releases, namespace, remote }: OrderedUnit): boolean {
  return (
    objects.some(({ manifest }) => manifest.metadata.namespace === undefined) ||
    releases.some(({ builtIn, beforeEngine }) => builtIn || beforeEngine) ||
    (remote !== undefined && namespace === undefined)
  );
}

/** The accounts under which Flux applies a unit and installs its releases, and their rights. */
export function accessObjects(unit: OrderedUnit, options: FluxUnitOptions, flux: FluxSettings): Manifest[] {
  const name = serviceAccountOf(unit);
  const homes = [...new Set([flux.namespace, ...unit.releases.map((release) => placeOf(release, flux).namespace)])];
  const binding = {
    apiVersion: `${RBAC}/v1`,
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: homes.map((namespace) => ({ kind: 'ServiceAccount', name, namespace })),
  };
  const used = [unit, ...unit.objects.map(({ manifest }) => manifest.metadata)].flatMap(
    ({ namespace }) => namespace ?? [],
  );
  const bindings =
    (options.clusterAdmin ?? needsClusterAdmin(unit))
      ? [{ ...binding, kind: 'ClusterRoleBinding', metadata: { name } }]
      : [...new Set(used)]
          .sort()
          .map((namespace) => ({ ...binding, kind: 'RoleBinding', metadata: { name, namespace } }));
  return [
    ...homes.map((namespace) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace } })),
    ...bindings,
  ];
}

/** The unit that creates each namespace. What goes into one must come with it, because the root is applied before. */
export function namespaceOwners(cluster: OrderedCluster, flux: FluxSettings): Map<string | undefined, string> {
  const owners = cluster.units.flatMap(({ name, objects }) =>
    objects
      .filter(({ manifest }) => isKind(manifest, '', 'Namespace'))
      .map(({ manifest }) => [manifest.metadata.name, name] as const),
  );
  return new Map(owners.filter(([namespace]) => namespace !== flux.namespace));
}
