import { compareText, uniqueBy } from '../collections';
import { groupOf, type Manifest, textAt } from './manifest';

/** Something that a unit can provide or need: an API group, a kind, or one object. Make one with the functions of `Ref`. */
export interface Ref {
  /** The API group; empty for the core group. */
  readonly group: string;
  /** Absent for a whole API group. */
  readonly kind?: string;
  /** Absent for a kind or an API group. */
  readonly name?: string;
  readonly namespace?: string;
  /** For a kind: its objects have no namespace. */
  readonly clusterScoped?: boolean;
}

export const GATEWAY_API = 'gateway.networking.k8s.io';
export const ENVOY_GATEWAY_API = 'gateway.envoyproxy.io';
export const METALLB_API = 'metallb.io';
export const CERT_MANAGER_API = 'cert-manager.io';
export const STORAGE_API = 'storage.k8s.io';
export const RBAC_API = 'rbac.authorization.k8s.io';
export const CRD_API = 'apiextensions.k8s.io';
export const DEFAULT_CLASS_ANNOTATION = 'storageclass.kubernetes.io/is-default-class';

/** Of the things that are Keelson's and no Kubernetes objects. */
const KEELSON = 'keelson';

/** Makes the Refs for `needs`, `provides`, `existing` and the change guard. */
export const Ref = {
  /** Every kind of an API group, such as `cilium.io`. */
  apiGroup: (group: string): Ref => ({ group }),
  /** One custom kind. */
  kind: (group: string, kind: string, options: { readonly clusterScoped?: boolean } = {}): Ref => ({
    group,
    kind,
    ...options,
  }),
  /** Any one object: its namespace and name, or only the name for a cluster-scoped kind. */
  object: (group: string, kind: string, ...id: [name: string] | [namespace: string | undefined, name: string]): Ref =>
    id.length === 1
      ? { group, kind, name: id[0], namespace: undefined }
      : { group, kind, name: id[1], namespace: id[0] },
  namespace: (name: string): Ref => Ref.object('', 'Namespace', name),
  secret: (namespace: string, name: string): Ref => Ref.object('', 'Secret', namespace, name),
  configMap: (namespace: string, name: string): Ref => Ref.object('', 'ConfigMap', namespace, name),
  service: (namespace: string, name: string): Ref => Ref.object('', 'Service', namespace, name),
  /** A PersistentVolumeClaim. */
  claim: (namespace: string, name: string): Ref => Ref.object('', 'PersistentVolumeClaim', namespace, name),
  storageClass: (name: string): Ref => Ref.object(STORAGE_API, 'StorageClass', name),
  gatewayClass: (name: string): Ref => Ref.object(GATEWAY_API, 'GatewayClass', name),
  gateway: (namespace: string, name: string): Ref => Ref.object(GATEWAY_API, 'Gateway', namespace, name),
  /** A MetalLB pool. Services name a pool without its namespace, so this has none. */
  addressPool: (name: string): Ref => Ref.object(METALLB_API, 'IPAddressPool', name),
  clusterIssuer: (name: string): Ref => Ref.object(CERT_MANAGER_API, 'ClusterIssuer', name),
  /** A Helm release, for the change guard. */
  release: (namespace: string, name: string): Ref => Ref.object(KEELSON, 'Release', namespace, name),
  /** A unit, for the change guard. */
  unit: (name: string): Ref => Ref.object(KEELSON, 'Unit', name),
};

// Brackets cannot occur in an object's name, so these never collide with a real one.
export const DEFAULT_STORAGE_CLASS = Ref.storageClass('(default)');
export const ANY_ADDRESS_POOL = Ref.addressPool('(any)');

export function refOf(manifest: Manifest): Ref {
  return Ref.object(groupOf(manifest), manifest.kind, manifest.metadata.namespace, manifest.metadata.name);
}

export function kindOf(manifest: Manifest): Ref {
  return { group: groupOf(manifest), kind: manifest.kind };
}

export function refKey({ group, kind = '', namespace = '', name = '' }: Ref): string {
  return `${group}/${kind}/${namespace}/${name}`;
}

export function refFromKey(key: string): Ref {
  const [group = '', kind, namespace, ...rest] = key.split('/').map((part) => part || undefined);
  return { group, kind, namespace, name: rest.join('/') || undefined };
}

export function describeRef({ group, kind, namespace, name }: Ref): string {
  if (kind === undefined) return `the API group ${group}`;
  if (name === undefined) return `the kind ${kind} (${group})`;
  if (name === DEFAULT_STORAGE_CLASS.name) return 'the default StorageClass';
  if (name === ANY_ADDRESS_POOL.name) return 'an address pool';
  return namespace === undefined ? `${kind} "${name}"` : `${kind} ${namespace}/${name}`;
}

export function describeObject(manifest: Manifest): string {
  return describeRef(refOf(manifest));
}

const SHORT_FORMS = new Map<string, keyof typeof Ref>([
  ['Namespace', 'namespace'],
  ['Secret', 'secret'],
  ['ConfigMap', 'configMap'],
  ['Service', 'service'],
  ['StorageClass', 'storageClass'],
  ['GatewayClass', 'gatewayClass'],
  ['Gateway', 'gateway'],
  ['IPAddressPool', 'addressPool'],
  ['ClusterIssuer', 'clusterIssuer'],
  ['PersistentVolumeClaim', 'claim'],
  ['Release', 'release'],
  ['Unit', 'unit'],
]);

/** The code that makes this Ref, ready to paste. */
export function refAsCode({ group, kind, name, namespace }: Ref): string {
  const call = (factory: string, ...parts: (string | undefined)[]): string =>
    `Ref.${factory}(${parts.flatMap((part) => (part === undefined ? [] : `'${part}'`)).join(', ')})`;
  if (kind === undefined) return call('apiGroup', group);
  if (name === undefined) return call('kind', group, kind);
  const shortForm = SHORT_FORMS.get(kind);
  const fits =
    shortForm &&
    refKey(Reflect.apply(Ref[shortForm], Ref, [namespace ?? name, name]) as Ref) ===
      refKey({ group, kind, name, namespace });
  return fits ? call(shortForm, namespace, name) : call('object', group, kind, namespace, name);
}

export function sortedRefs(refs: readonly Ref[]): Ref[] {
  return uniqueBy(refs, refKey).sort((a, b) => compareText(refKey(a), refKey(b)));
}

/** From an entry with the fields group, kind, namespace and name, as engines list what they have applied. */
export function refFromFields(entry: unknown): Ref {
  const [group = '', kind = '', namespace = '', name = ''] = ['group', 'kind', 'namespace', 'name'].map((field) =>
    textAt(entry, field),
  );
  return Ref.object(group, kind, namespace || undefined, name);
}
