import { textAt, type Manifest } from '../../model/kubernetes/manifest';
import { RBAC_API } from '../../model/kubernetes/ref';
import { idOf, reconcilerOf, SYNC_GROUP, SYSTEM_NAMESPACE } from './names';

/** Makes every RootSync an admin. Without it, even one that Terraform has not heard of can do nothing. */
const SHARED_BINDING = {
  apiVersion: `${RBAC_API}/v1`,
  kind: 'ClusterRoleBinding',
  metadata: { name: `${SYNC_GROUP}:root-reconciler` },
  roleRef: { apiGroup: RBAC_API, kind: 'ClusterRole', name: 'view' },
};

function idleDeployment(name: string): Manifest {
  const labels = { app: 'keelson-stopped' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'none', image: 'none' }] } };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace: SYSTEM_NAMESPACE },
    spec: { replicas: 0, selector: { matchLabels: labels }, template },
  };
}

/** Config Sync copies the login of a RepoSync to where its reconciler runs. */
function loginCopies(sync: Manifest): Manifest[] {
  const login = textAt(sync, 'spec', textAt(sync, 'spec', 'sourceType') ?? 'git', 'secretRef', 'name');
  if (sync.kind !== 'RepoSync' || login === undefined) return [];
  const metadata = { name: `${reconcilerOf(idOf(sync))}-${login}`, namespace: SYSTEM_NAMESPACE };
  return [{ apiVersion: 'v1', kind: 'Secret', metadata }];
}

/** What Config Sync makes for these syncs, and what would go on working after its own manifest is uninstalled. */
export function leftoversOf(syncs: readonly Manifest[]): Manifest[] {
  return [SHARED_BINDING, ...syncs.flatMap((sync) => [idleDeployment(reconcilerOf(idOf(sync))), ...loginCopies(sync)])];
}
