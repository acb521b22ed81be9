import type { Manifest } from '../kubernetes/manifest';

export const WAVE = 'argocd.argoproj.io/sync-wave';
export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

export function waveOf({ metadata }: Pick<Manifest, 'metadata'>): number {
  return Number(metadata.annotations?.[WAVE]) || 0;
}

export const FLUX_SOURCE_API = 'source.toolkit.fluxcd.io';
export const FLUX_SOURCE_API_VERSION = `${FLUX_SOURCE_API}/v1`;

/** An engine that reads a repository has these kinds, wherever it got them. */
export function isEngineKind(group: string, kind = ''): boolean {
  return group === 'argoproj.io'
    ? /^App(lication|licationSet|Project)$/.test(kind)
    : /\.(toolkit|extensions)\.fluxcd\.io$/.test(group);
}

export const DEPENDS_ON = 'config.kubernetes.io/depends-on';
export const DELETION_POLICY = 'configsync.gke.io/deletion-propagation-policy';
export const CONFIG_SYNC_ROOT = { kind: 'RootSync', namespace: 'config-management-system', name: 'root-sync' } as const;

export function isConfigSync({ apiVersion, kind }: Pick<Manifest, 'apiVersion' | 'kind'>): boolean {
  return apiVersion.startsWith('configsync.gke.io/') && (kind === 'RootSync' || kind === 'RepoSync');
}
