import { CLUSTER_SCOPED } from '../../model/charts/known-charts';
import { appliedForTenant } from '../../model/cluster/queries';
import { isCertain, type PlannedObject } from '../../model/cluster/spec';
import type { Release, ResolvedUnit } from '../../model/cluster/stages';
import { extended, gather } from '../../model/collections';
import type { Subject } from '../../model/findings/finding';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { backendsOf, certificatesOf, isRoute, parentOf } from '../../model/kubernetes/gateway-api';
import { ingressBackends } from '../../model/kubernetes/ingress';
import { addressRequestOf } from '../../model/kubernetes/load-balancer';
import { at, groupOf, isKind, listAt, type Manifest, textAt, textsAt } from '../../model/kubernetes/manifest';
import {
  ANY_ADDRESS_POOL,
  CERT_MANAGER_API,
  DEFAULT_STORAGE_CLASS,
  describeObject,
  GATEWAY_API,
  kindOf,
  METALLB_API,
  Ref,
  refKey,
} from '../../model/kubernetes/ref';
import { objectsInChart } from '../charts/objects';
import { operatorProducts } from './operator-products';
import { claimNameOf, podNeeds, podSpecOf } from './pod-needs';
import { objectProvides } from './provides';
import { EXTERNAL_SECRETS_API, secretStoreOf } from './secret-sources';

export interface Need {
  readonly ref: Ref;
  /** Orders the unit after a provider if there is one, and is no mistake if there is none. */
  readonly optional?: boolean;
  readonly subject: Subject & Pick<PlannedObject, 'marks'>;
  /** It was required when the lock was written, and may no longer be. */
  readonly isStale?: boolean;
  /** Set if the subject is a release. */
  readonly release?: Release;
  /** Who needs it, for messages. */
  readonly by: string;
}

type Wanted = Pick<Need, 'ref' | 'optional' | 'isStale'>;

const required = (ref: Ref): Wanted => ({ ref });

function claimNeeds(spec: unknown): Wanted[] {
  const className = textAt(spec, 'storageClassName');
  const volume = textAt(spec, 'volumeName');
  if (volume) return [{ ref: Ref.object('', 'PersistentVolume', volume), optional: true }];
  // A claim bound by selector uses the class as a mere label, so no such StorageClass has to exist.
  if (className === '' || at(spec, 'selector')) return [];
  return [
    className === undefined ? { ref: DEFAULT_STORAGE_CLASS, optional: true } : { ref: Ref.storageClass(className) },
  ];
}

function storageNeeds(manifest: Manifest, pod: unknown): Wanted[] {
  if (!at(pod, 'volumes') && !['PersistentVolumeClaim', 'StatefulSet'].includes(manifest.kind)) return [];
  const claims = [
    ...(isKind(manifest, '', 'PersistentVolumeClaim') ? [manifest] : []),
    ...(isKind(manifest, 'apps', 'StatefulSet') ? listAt(manifest, 'spec', 'volumeClaimTemplates') : []),
    ...listAt(pod, 'volumes').flatMap((volume) => at(volume, 'ephemeral', 'volumeClaimTemplate') ?? []),
  ];
  const mounted = listAt(pod, 'volumes')
    .flatMap((volume) => claimNameOf(volume) ?? [])
    .map((name) => ({
      ref: Ref.object('', 'PersistentVolumeClaim', manifest.metadata.namespace, name),
      // A name that ends in a number may be one that a StatefulSet gives to its claims.
      optional: /-\d+$/.test(name),
    }));
  return [...mounted, ...claims.flatMap((claim) => claimNeeds(at(claim, 'spec')))];
}

function addressNeeds(manifest: Manifest): Wanted[] {
  const request = addressRequestOf(manifest);
  if (!request) return [];
  return [request.pool ? { ref: Ref.addressPool(request.pool) } : { ref: ANY_ADDRESS_POOL, optional: true }];
}

function parametersOf(reference: unknown, namespace: string | undefined): Ref[] {
  const [group = '', kind, name] = ['group', 'kind', 'name'].map((field) => textAt(reference, field));
  return kind && name ? [Ref.object(group, kind, textAt(reference, 'namespace') ?? namespace, name)] : [];
}

function annotatedIssuers({ metadata }: Manifest): Ref[] {
  const [annotations, namespace] = [metadata.annotations ?? {}, metadata.namespace];
  const [clusterIssuer, issuer, group] = ['cluster-issuer', 'issuer', 'issuer-group'].map((key) =>
    textAt(annotations, `cert-manager.io/${key}`),
  );
  return [
    ...(clusterIssuer ? [Ref.clusterIssuer(clusterIssuer)] : []),
    ...(issuer && !group ? [Ref.object(CERT_MANAGER_API, 'Issuer', namespace, issuer)] : []),
  ];
}

function ingressNeeds(manifest: Manifest): Ref[] {
  return [...ingressBackends(manifest).map(({ service }) => service), ...annotatedIssuers(manifest)];
}

function gatewayNeeds(manifest: Manifest): Ref[] {
  const { kind, spec, metadata } = manifest;
  if (isRoute(manifest)) {
    return [
      ...listAt(spec, 'parentRefs').map((parent) => parentOf(parent, manifest)),
      ...backendsOf(manifest).filter(isObject),
    ];
  }
  if (kind === 'GatewayClass') return parametersOf(at(spec, 'parametersRef'), undefined);
  if (kind !== 'Gateway') return [];
  const className = textAt(spec, 'gatewayClassName');
  const issuers = annotatedIssuers(manifest);
  return [
    ...(className ? [Ref.gatewayClass(className)] : []),
    ...parametersOf(at(spec, 'infrastructure', 'parametersRef'), metadata.namespace),
    ...issuers,
    // cert-manager passes over a certificate in another namespace.
    ...certificatesOf(manifest).filter(({ namespace }) => issuers.length === 0 || namespace !== metadata.namespace),
  ];
}

function metalLbNeeds({ spec, metadata: { namespace = '' } }: Manifest): Ref[] {
  const password = textAt(spec, 'passwordSecret', 'name');
  return [
    ...textsAt(spec, 'ipAddressPools').map(Ref.addressPool),
    ...textsAt(spec, 'peers').map((peer) => Ref.object(METALLB_API, 'BGPPeer', namespace, peer)),
    ...(password ? [Ref.secret(namespace, password)] : []),
  ];
}

function certManagerNeeds({ spec, metadata }: Manifest): Ref[] {
  const [name, kind = 'Issuer', group = CERT_MANAGER_API] = ['name', 'kind', 'group'].map((field) =>
    textAt(spec, 'issuerRef', field),
  );
  // The scope of another group's issuer is not known.
  if (!name || group !== CERT_MANAGER_API) return [];
  return [kind === 'ClusterIssuer' ? Ref.clusterIssuer(name) : Ref.object(group, kind, metadata.namespace, name)];
}

const NEEDS_BY_GROUP = new Map([
  [GATEWAY_API, gatewayNeeds],
  [METALLB_API, metalLbNeeds],
  [CERT_MANAGER_API, certManagerNeeds],
  [EXTERNAL_SECRETS_API, secretStoreOf],
  ['networking.k8s.io', ingressNeeds],
]);

/** Istio lets a route name a host as if it were an object. */
const isObject = ({ group, kind }: Ref): boolean => group !== 'networking.istio.io' || kind !== 'Hostname';

export function objectNeeds(object: PlannedObject): Need[] {
  const { manifest } = object;
  const { namespace } = manifest.metadata;
  const group = groupOf(manifest);
  const pod = podSpecOf(manifest);
  const by = describeObject(manifest);
  const needs: Need[] = [];
  const add = (ref: Ref, optional?: boolean): number => needs.push({ ref, optional, subject: object, by });
  if (!isBuiltinGroup(group)) add(kindOf(manifest));
  if (namespace !== undefined) add(Ref.namespace(namespace));
  if (pod) for (const ref of podNeeds(pod, namespace)) add(ref);
  for (const ref of NEEDS_BY_GROUP.get(group)?.(manifest) ?? object.engineObject?.needs ?? []) add(ref);
  for (const { ref, optional } of storageNeeds(manifest, pod)) add(ref, optional);
  for (const { ref, optional } of addressNeeds(manifest)) add(ref, optional);
  return needs;
}

/** An engine that only renders a chart stores no release, so it needs the namespace only for the objects in it. */
function needsOwnNamespace(release: Release): boolean {
  const { local, render, handling, namespace } = release;
  if (!local?.originOf || !render || handling.isRelease) return true;
  return objectsInChart(release).some(
    ({ manifest }) =>
      manifest.metadata.namespace === namespace && !CLUSTER_SCOPED[groupOf(manifest)]?.includes(manifest.kind),
  );
}

export function releaseNeeds(release: Release): Need[] {
  const wanted: Wanted[] = [
    ...(needsOwnNamespace(release) ? [required(Ref.namespace(release.namespace))] : []),
    ...release.needs.map((fact) => ({
      ref: fact.ref,
      optional: !isCertain(fact),
      isStale: fact.basis === 'stale-lock',
    })),
    ...release.valuesFrom.map(({ kind, name, optional }) => ({
      ref: Ref.object('', kind, release.namespace, name),
      optional,
    })),
  ];
  return wanted.map((need) => extended(need, { subject: release, release, by: `Helm release "${release.name}"` }));
}

export function declaredNeeds(unit: ResolvedUnit): Need[] {
  const refs = [...(unit.namespace === undefined ? [] : [Ref.namespace(unit.namespace)]), ...unit.needs];
  return refs.map((ref) => ({ ref, subject: unit, by: `Unit "${unit.name}"` }));
}

/** No other unit may count on a tenant's objects, so they are among no providers. */
function tenantNeeds(unit: ResolvedUnit): Need[] {
  const objects = appliedForTenant(unit);
  const own = new Set(
    gather(objects, ({ manifest }) => [...objectProvides(manifest), ...operatorProducts(manifest)]).map(refKey),
  );
  return gather(objects, objectNeeds).filter(({ ref }) => !own.has(refKey(ref)));
}

export function unitNeeds(unit: ResolvedUnit): Need[] {
  return [
    ...gather(unit.objects, objectNeeds),
    ...gather(unit.releases, releaseNeeds),
    ...declaredNeeds(unit),
    ...(unit.tenant ? tenantNeeds(unit) : []),
  ];
}
