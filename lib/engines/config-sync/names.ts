import type { ReleaseSpec, UnitSpec } from '../../model/cluster/spec';
import type { Manifest } from '../../model/kubernetes/manifest';
import { shortHash, toDnsLabel } from '../../model/text/names';

export const DELETION_POLICY = 'configsync.gke.io/deletion-propagation-policy';
export const MANAGED = 'configmanagement.gke.io/managed';
export const NAMESPACE_SELECTOR = 'configmanagement.gke.io/namespace-selector';
export const CLUSTER_SELECTOR = 'configmanagement.gke.io/cluster-selector';
export const CLUSTER_NAMES = 'configsync.gke.io/cluster-name-selector';

export function isConfigSync({ apiVersion, kind }: Pick<Manifest, 'apiVersion' | 'kind'>): boolean {
  return apiVersion.startsWith('configsync.gke.io/') && (kind === 'RootSync' || kind === 'RepoSync');
}

export const SYNC_GROUP = 'configsync.gke.io';
export const SYSTEM_NAMESPACE = 'config-management-system';
export const MONITORING_NAMESPACE = 'config-management-monitoring';
/** The release manifest creates these, and no sync may declare them. */
export const OWN_NAMESPACES = [SYSTEM_NAMESPACE, MONITORING_NAMESPACE, 'resource-group-system'];

const MAX_ROOT_SYNC_NAME = 38;
const MAX_REPO_SYNC_NAME_AND_NAMESPACE = 45;
const HASH_SUFFIX = 9;
/** Leaves room for one letter and a hash. */
export const MAX_REPO_SYNC_NAMESPACE = MAX_REPO_SYNC_NAME_AND_NAMESPACE - HASH_SUFFIX - 1;

/** Where a unit's syncs are, which also says what they may touch. */
export interface Home {
  readonly kind: 'RootSync' | 'RepoSync';
  readonly namespace: string;
}

export interface SyncId extends Home {
  readonly name: string;
}

export const CLUSTER_HOME: Home = { kind: 'RootSync', namespace: SYSTEM_NAMESPACE };
export const ROOT: SyncId = { kind: 'RootSync', namespace: SYSTEM_NAMESPACE, name: 'root-sync' };

function maxNameIn({ kind, namespace }: Home): number {
  return kind === 'RootSync' ? MAX_ROOT_SYNC_NAME : MAX_REPO_SYNC_NAME_AND_NAMESPACE - namespace.length;
}

export function unitSyncId({ name }: UnitSpec, home: Home): SyncId {
  return { ...home, name: name.length <= maxNameIn(home) ? name : toDnsLabel(name, maxNameIn(home)) };
}

/** It does not depend on the unit, so a release that moves keeps its sync. */
export function releaseSyncId({ name, namespace }: ReleaseSpec, home: Home): SyncId {
  const stem = toDnsLabel(name).slice(0, maxNameIn(home) - HASH_SUFFIX);
  return { ...home, name: `${stem.replace(/-$/, '')}-${shortHash(`${namespace}/${name}`)}` };
}

/** What Config Sync calls the Deployment and the service account that run a sync. */
export function reconcilerOf({ kind, namespace, name }: SyncId): string {
  if (kind === 'RootSync') return name === ROOT.name ? 'root-reconciler' : `root-reconciler-${name}`;
  return name === 'repo-sync' ? `ns-reconciler-${namespace}` : `ns-reconciler-${namespace}-${name}-${name.length}`;
}

export function idOf({ kind, metadata: { name, namespace = SYSTEM_NAMESPACE } }: Manifest): SyncId {
  return { kind: kind === 'RootSync' ? kind : 'RepoSync', namespace, name };
}
