import { HOOK_WEIGHT, listedIn } from '../../model/charts/handling';
import { type Manifest, textsAt } from '../../model/kubernetes/manifest';

export const WAVE = 'argocd.argoproj.io/sync-wave';
export const TRACKING_ID = 'argocd.argoproj.io/tracking-id';
export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

/** Those of an Application, which hold for all its objects. */
export const syncOptionsOf = ({ spec }: Manifest): string[] => textsAt(spec, 'syncPolicy', 'syncOptions');

export const ownOptionsOf = ({ metadata }: Manifest): string[] => listedIn(metadata, SYNC_OPTIONS);

export const isWholeNumber = (text: string | undefined): boolean => /^[-+]?\d+$/.test(text ?? '');

/** Helm's weight counts also for an object that is no hook. */
export function waveOf({ metadata: { annotations } }: Pick<Manifest, 'metadata'>): number {
  return Number([annotations?.[WAVE], annotations?.[HOOK_WEIGHT]].find(isWholeNumber) ?? 0);
}

// An object that is kept would otherwise leave its Application OutOfSync for ever.
export const KEEP = {
  [SYNC_OPTIONS]: 'Prune=false,Delete=false',
  'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
};

export const ARGO_HOOK = 'argocd.argoproj.io/hook';
