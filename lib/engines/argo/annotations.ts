import type { Manifest } from '../../model/kubernetes/manifest';

export const WAVE = 'argocd.argoproj.io/sync-wave';
export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

export function waveOf({ metadata }: Pick<Manifest, 'metadata'>): number {
  return Number(metadata.annotations?.[WAVE]) || 0;
}

// An object that is kept would otherwise leave its Application OutOfSync for ever.
export const KEEP = {
  [SYNC_OPTIONS]: 'Prune=false,Delete=false',
  'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
};
