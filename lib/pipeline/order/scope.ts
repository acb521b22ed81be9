import { CLUSTER_SCOPED } from '../../model/charts/known-charts';
import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { ClusterBase, PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster, ResolvedUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { error, type Finding, withCause } from '../../model/findings/finding';
import { isBuiltinClusterScoped, seemsClusterScoped } from '../../model/kubernetes/builtin-kinds';
import { groupOf, type Manifest } from '../../model/kubernetes/manifest';
import { CERT_MANAGER_API, describeObject, GATEWAY_API, Ref, refKey } from '../../model/kubernetes/ref';
import { definedKind } from './provides';
import { EXTERNAL_SECRETS_API } from './secret-sources';

/** The order looks these up by name, so their scope must be known even when their CRDs are not. */
const WELL_KNOWN = [
  Ref.kind(GATEWAY_API, 'GatewayClass', { clusterScoped: true }),
  Ref.kind(CERT_MANAGER_API, 'ClusterIssuer', { clusterScoped: true }),
  Ref.kind(EXTERNAL_SECRETS_API, 'ClusterSecretStore', { clusterScoped: true }),
];

const OF_KNOWN_CHARTS = Object.entries(CLUSTER_SCOPED).flatMap(([group, kinds]) =>
  kinds.map((kind) => Ref.kind(group, kind, { clusterScoped: true })),
);

/** Crossplane's namespaced cloud resources are in groups with ".m.". */
const WITHOUT_NAMESPACES = /^(?!.*\.m\.).*\b(aws|azure|gcp)\.(upbound|crossplane)\.io$|^config\.openshift\.io$/;

/** Tells whether a kind is cluster-scoped, where that is known. */
export function scopesOf(cluster: AnyCluster): (type: Pick<Manifest, 'apiVersion' | 'kind'>) => boolean | undefined {
  const refs = [
    // A project has a lock to say this, and its tree must not change with that table.
    ...(cluster.isOpenWorld ? OF_KNOWN_CHARTS : []),
    ...cluster.existing,
    ...gather(cluster.units, (unit) => unit.provides ?? []),
    ...gather(releasesOf(cluster), ({ provides }) =>
      provides.filter(({ ref }) => ref.clusterScoped !== undefined).map(({ ref }) => ref),
    ),
    ...objectsOf(cluster)
      .map(({ manifest }) => definedKind(manifest))
      .filter((kind) => kind !== undefined),
    ...WELL_KNOWN,
  ];
  const custom = new Map(refs.map((ref) => [refKey(ref), ref.clusterScoped]));
  // The built-in table lacks PodSecurityPolicy. To add it there would change the tree of a project that has one.
  return (type) =>
    (cluster.isOpenWorld && type.kind === 'PodSecurityPolicy' ? true : undefined) ??
    isBuiltinClusterScoped(groupOf(type), type.kind) ??
    custom.get(refKey(Ref.kind(groupOf(type), type.kind))) ??
    (cluster.isOpenWorld && WITHOUT_NAMESPACES.test(groupOf(type)) ? true : undefined);
}

/** A cdk8s Chart puts its namespace on every object. This takes it off the cluster-scoped ones. */
export function settleScopes<Cluster extends ClusterBase<ResolvedUnit & { defaultNamespace?: string }>>(
  cluster: Cluster,
  findings: Finding[],
): Cluster {
  const scopeOf = scopesOf(cluster);
  const settle = (object: PlannedObject, namespace: string | undefined): PlannedObject => {
    const { manifest } = object;
    const clusterScoped = scopeOf(manifest);
    if (clusterScoped) {
      if (!('namespace' in manifest.metadata)) return object;
      const { namespace: given, ...metadata } = manifest.metadata;
      return { ...object, manifest: { ...manifest, metadata } };
    }
    if (
      namespace !== undefined &&
      manifest.metadata.namespace === undefined &&
      !(clusterScoped === undefined && seemsClusterScoped(manifest.kind))
    ) {
      return { ...object, manifest: { ...manifest, metadata: { ...manifest.metadata, namespace } } };
    }
    if (clusterScoped === false && manifest.metadata.namespace === undefined) {
      const message = `${describeObject(manifest)} has no namespace. An engine would refuse it, or choose one itself.`;
      const finding = error('no-namespace', object, message, 'Set "namespace" on its unit, or on the object.');
      findings.push(cluster.isOpenWorld ? withCause(finding, object.origin.path) : finding);
    }
    return object;
  };
  return {
    ...cluster,
    units: cluster.units.map((unit) => ({
      ...unit,
      objects: unit.objects.map((object) => settle(object, unit.defaultNamespace)),
    })),
  };
}
