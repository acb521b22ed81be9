import { listedIn } from '../../model/charts/handling';
import { type Manifest, textsAt } from '../../model/kubernetes/manifest';

export const WAVE = 'argocd.argoproj.io/sync-wave';
export const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

/** Those of an Application, which hold for all its objects. */
export const syncOptionsOf = ({ spec }: Manifest): string[] => textsAt(spec, 'syncPolicy', 'syncOptions');

export const ownOptionsOf = ({ metadata }: Manifest): string[] => listedIn(metadata, SYNC_OPTIONS);

export function waveOf({ metadata }: Pick<Manifest, 'metadata'>): number {
  return Number(metadata.annotations?.[WAVE]) || 0;
}

// An object that is kept would otherwise leave its Application OutOfSync for ever.
export const KEEP = {
  [SYNC_OPTIONS]: 'Prune=false,Delete=false',
  'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
};

export const ARGO_HOOK = 'argocd.argoproj.io/hook';
