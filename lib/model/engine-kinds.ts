import type { Manifest } from './manifest';

export const WAVE = 'argocd.argoproj.io/sync-wave';
export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

export function waveOf({ metadata }: Pick<Manifest, 'metadata'>): number {
  return Number(metadata.annotations?.[WAVE]) || 0;
}

/** An engine that reads a repository has these kinds, wherever it got them. */
export function isEngineKind(group: string, kind = ''): boolean {
  return group === 'argoproj.io'
    ? /^App(lication|licationSet|Project)$/.test(kind)
    : /\.(toolkit|extensions)\.fluxcd\.io$/.test(group);
}
