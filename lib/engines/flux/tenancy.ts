import { Engine } from '../../constructs/core/engine';
import { existingNames } from '../../model/cluster/queries';
import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { error, type Finding } from '../../model/findings/finding';
import { BUILTIN_NAMESPACES } from '../../model/kubernetes/builtin-kinds';
import { isKind, withAnnotations, type Manifest } from '../../model/kubernetes/manifest';
import { RBAC_API } from '../../model/kubernetes/ref';
import type { FluxSettings, FluxUnitOptions } from './options';

export const KEEP = { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' };

const toolkit = (...names: string[]): string[] => names.map((name) => `${name}.toolkit.fluxcd.io`);

export function tenancyOf(multiTenant: boolean): NonNullable<Engine['_tenancy']> {
  const usual = toolkit('helm', 'kustomize', 'source');
  const advice =
    'Flux would act on such objects with its own rights. Set "multiTenant" on FluxBootstrap, which prevents that.';
  const unlimited = multiTenant ? [] : [...usual, ...toolkit('image', 'notification')];
  return {
    usesRole: true,
    needsNamespaces: true,
    apiGroups: multiTenant ? usual : [],
    forbidden: Object.fromEntries(unlimited.map((group) => [group, advice])),
  };
}

export function serviceAccountOf(unit: PlacedUnit): string {
  return `keelson-${unit.name}`;
}

function needsClusterAdmin({ objects, releases, namespace, remote }: PlacedUnit): boolean {
  return (
    objects.some(({ manifest }) => manifest.metadata.namespace === undefined) ||
    releases.some(({ pinnedVersion, beforeEngine }) => pinnedVersion !== undefined || beforeEngine) ||
    (remote !== undefined && namespace === undefined)
  );
}

/** Whether Flux applies the unit under an account of its own. */
export const hasOwnAccount = ({ tenant }: PlacedUnit, flux: FluxSettings): boolean =>
  flux.multiTenant || tenant !== undefined;

/** The accounts under which Flux applies a unit and installs its releases, and their rights. */
export function accessObjects(unit: PlacedUnit, options: FluxUnitOptions, flux: FluxSettings): Manifest[] {
  const [name, { tenant }] = [serviceAccountOf(unit), unit];
  const forReleases = flux.multiTenant ? (tenant?.namespaces ?? [unit.namespace ?? flux.namespace]) : [];
  const homes = [...new Set([flux.namespace, ...forReleases])];
  const binding = {
    apiVersion: `${RBAC_API}/v1`,
    roleRef: { apiGroup: RBAC_API, kind: 'ClusterRole', name: tenant?.role ?? 'cluster-admin' },
    subjects: homes.map((namespace) => ({ kind: 'ServiceAccount', name, namespace })),
  };
  const used =
    tenant?.namespaces ??
    [unit, ...unit.objects.map(({ manifest }) => manifest.metadata)].flatMap(({ namespace }) => namespace ?? []);
  const bindings =
    !tenant && (options.clusterAdmin ?? needsClusterAdmin(unit))
      ? [{ ...binding, kind: 'ClusterRoleBinding', metadata: { name } }]
      : [...new Set(used)]
          .sort()
          .map((namespace) => ({ ...binding, kind: 'RoleBinding', metadata: { name, namespace } }));
  const accounts = homes.map((namespace) => ({
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name, namespace },
  }));
  // Flux needs them to prune and to uninstall after the unit has changed or gone. Rights to the whole cluster do not stay,
  // nor do those of a tenant.
  return [...accounts, ...bindings].map((manifest) =>
    tenant || manifest.kind === 'ClusterRoleBinding' ? manifest : withAnnotations(manifest, KEEP),
  );
}

/** The unit that creates each namespace. What goes into one must come with it, because the root is applied before. */
export function namespaceOwners(cluster: PlacedCluster, flux: FluxSettings): Map<string | undefined, string> {
  const owners = gather(cluster.units, ({ name, objects }) =>
    objects
      .filter(({ manifest }) => isKind(manifest, '', 'Namespace'))
      .map(({ manifest }) => [manifest.metadata.name, name] as const),
  );
  return new Map(owners.filter(([namespace]) => namespace !== flux.namespace));
}

/** For an access object that the root applies, before any unit could create its namespace. */
export function checkRootAccess(
  { metadata: { namespace } }: Manifest,
  unit: PlacedUnit,
  cluster: PlacedCluster,
  flux: FluxSettings,
): Finding[] {
  const existing = existingNames(cluster, 'Namespace');
  if (namespace === undefined || [flux.namespace, ...BUILTIN_NAMESPACES, ...existing].includes(namespace)) return [];
  const message = `The account of "${unit.name}" needs the namespace "${namespace}" before the unread content that creates it is installed.`;
  return [error('unsupported', unit, message, 'With "multiTenant", let Keelson or a Namespace object create it.')];
}
