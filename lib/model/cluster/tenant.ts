import { isBuiltinClusterScoped, seemsClusterScoped } from '../kubernetes/builtin-kinds';
import { groupOf, type Manifest } from '../kubernetes/manifest';

/** What a team may do with its unit. */
export interface TenantPlan {
  /** The first is that of the objects which name none. */
  readonly namespaces: readonly string[];
  /** It may use their namespaced kinds, and TENANT_CORE_KINDS. */
  readonly apiGroups: readonly string[];
  /** By API group, why it may never have that one, and what to do. */
  readonly forbidden: Readonly<Record<string, string>>;
  /** The engine gives no namespace to an object that names none. */
  readonly mustNameNamespace: boolean;
  /** The Secret with its Git login is in its own namespace. */
  readonly readsLogin: boolean;
  /** The ClusterRole with those rights, on an engine that uses one. */
  readonly role: string;
  /** Its own key for SOPS files, in the engine's namespace. */
  readonly ageKey?: { readonly secretName: string; readonly recipient?: string };
}

/** By resource. Quotas, LimitRanges and the Namespace itself are the platform's. */
export const TENANT_CORE_KINDS = {
  configmaps: 'ConfigMap',
  persistentvolumeclaims: 'PersistentVolumeClaim',
  pods: 'Pod',
  secrets: 'Secret',
  serviceaccounts: 'ServiceAccount',
  services: 'Service',
};

/** On the Secret with a tenant's keys. */
export const RECIPIENT_ANNOTATION = 'keelson/age-recipient';

export const isClusterWide = (manifest: Manifest): boolean =>
  isBuiltinClusterScoped(groupOf(manifest), manifest.kind) ?? seemsClusterScoped(manifest.kind);

export function mayUseKind({ apiGroups }: TenantPlan, manifest: Manifest): boolean {
  const [group, { kind }] = [groupOf(manifest), manifest];
  return group === ''
    ? Object.values(TENANT_CORE_KINDS).includes(kind)
    : apiGroups.includes(group) && !isClusterWide(manifest);
}

export function isWithinRights(tenant: TenantPlan, manifest: Manifest): boolean {
  return mayUseKind(tenant, manifest) && tenant.namespaces.includes(manifest.metadata.namespace ?? '');
}
