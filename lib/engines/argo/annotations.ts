import type { Manifest } from '../../model/kubernetes/manifest';

export const WAVE = 'argocd.argoproj.io/sync-wave';
export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

export function waveOf({ metadata }: Pick<Manifest, 'metadata'>): number {
  return Number(metadata.annotations?.[WAVE]) || 0;
}
