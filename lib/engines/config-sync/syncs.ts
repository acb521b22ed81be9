import type { Manifest } from '../../model/kubernetes/manifest';
import { RBAC_API } from '../../model/kubernetes/ref';
import { dependingOn } from './annotations';
import { DELETION_POLICY, reconcilerOf, SYNC_GROUP, SYSTEM_NAMESPACE, type SyncId } from './names';
import type { ConfigSyncUnitOptions } from './options';
import type { Source } from './sources';

/** A sync, and the objects that it needs beside it in the same folder. */
export interface SyncObjects {
  readonly sync: Manifest;
  readonly support: readonly Manifest[];
}

function roleBinding(id: SyncId, clusterRole: string): Manifest {
  return {
    apiVersion: `${RBAC_API}/v1`,
    kind: 'RoleBinding',
    metadata: { name: `keelson-sync-${id.name}`, namespace: id.namespace },
    roleRef: { apiGroup: RBAC_API, kind: 'ClusterRole', name: clusterRole },
    subjects: [{ kind: 'ServiceAccount', name: reconcilerOf(id), namespace: SYSTEM_NAMESPACE }],
  };
}

/** `onDelete` is what becomes of its content when the sync itself is deleted. */
export function syncObjects(
  id: SyncId,
  { spec, objects = [] }: Source,
  onDelete: 'Foreground' | 'Orphan',
  { reconcileTimeout, clusterRole = 'cluster-admin' }: ConfigSyncUnitOptions,
): SyncObjects {
  const { kind, name, namespace } = id;
  // By default a RootSync takes over any missing namespace that it uses, and then fights the unit that declares it.
  const override =
    kind === 'RootSync'
      ? { namespaceStrategy: 'explicit', reconcileTimeout }
      : reconcileTimeout && { reconcileTimeout };
  const sync = {
    apiVersion: `${SYNC_GROUP}/v1beta1`,
    kind,
    metadata: { name, namespace, annotations: { [DELETION_POLICY]: onDelete } },
    spec: { sourceFormat: 'unstructured', ...spec, override },
  };
  return { sync, support: kind === 'RepoSync' ? [...objects, roleBinding(id, clusterRole)] : objects };
}

/** Deletion runs the other way round, so a RepoSync still has its rights while it cleans up. */
export function inApplyOrder({ sync, support }: SyncObjects, after: readonly Manifest[] = []): Manifest[] {
  return [...support.map((manifest) => dependingOn(manifest, after)), dependingOn(sync, [...after, ...support])];
}
