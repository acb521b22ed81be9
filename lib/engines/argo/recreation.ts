import type { Recreation } from '../../model/cluster/driver';
import type { UnitSpec } from '../../model/cluster/spec';
import type { Manifest } from '../../model/kubernetes/manifest';
import { ARGO_HOOK, ownOptionsOf, syncOptionsOf } from './annotations';

// Objects that Argo CD deletes and creates anew, in place of an update.

export const COMPARE_OPTIONS = 'argocd.argoproj.io/compare-options';
export const SERVER_SIDE_DIFF = 'ServerSideDiff=true';

/** Argo CD compares these kinds rightly without asking the API server. */
const PLAIN_KINDS =
  /^(v1|(batch|apps|rbac\.authorization\.k8s\.io)\/v1) (ConfigMap|Service(Account)?|PersistentVolumeClaim|(Cron)?Job|Deployment|(Cluster)?Role(Binding)?)$/;

/** Argo CD reads `Replace` from the object or its Application, but `Force` from the object alone. */
function isForced(manifest: Manifest, application?: Manifest): boolean {
  const [{ kind }, own] = [manifest, ownOptionsOf(manifest)];
  const replaces = [...own, ...(application ? syncOptionsOf(application) : [])].includes('Replace=true');
  return replaces && own.includes('Force=true') && kind !== 'Namespace' && kind !== 'CustomResourceDefinition';
}

/**
 * A server-side diff fails on a Job whose template has changed, so the sync that would replace the Job never starts.
 * Other kinds need that diff: without it their defaults look like drift, and each correction would run the Job again.
 */
export function needsLocalDiff({ objects, releases, kustomizeFolders }: UnitSpec): boolean {
  const forced = objects.filter(({ manifest }) => isForced(manifest));
  return (
    forced.length > 0 &&
    forced.every(({ manifest }) => manifest.kind === 'Job') &&
    releases.length + kustomizeFolders.length === 0 &&
    objects.every(({ manifest }) => PLAIN_KINDS.test(`${manifest.apiVersion} ${manifest.kind}`))
  );
}

export function recreationOf(manifest: Manifest, application: Manifest | undefined): Recreation | undefined {
  const annotations = manifest.metadata.annotations ?? {};
  const hook = annotations[ARGO_HOOK] ?? annotations['helm.sh/hook'] ?? 'Skip';
  if (hook !== 'Skip' && hook !== 'crd-install') return 'always';
  if (!isForced(manifest, application)) return undefined;
  return application?.metadata.annotations?.[COMPARE_OPTIONS]?.includes(SERVER_SIDE_DIFF) ? 'if-accepted' : 'always';
}
