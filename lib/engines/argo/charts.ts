// Argo CD renders a chart with "helm template", and runs its hooks as its own.

import { HOOK, HOOK_WEIGHT, type ChartHandling } from '../../model/charts/handling';
import type { SyncPolicy } from '../../model/cluster/spec';
import { textAt, textsAt } from '../../model/kubernetes/manifest';
import { ARGO_HOOK, SYNC_OPTIONS, WAVE } from './annotations';

export const CHART_HANDLING: ChartHandling = {
  isRelease: false,
  apis: 'both',
  hooks: {
    [ARGO_HOOK]: {
      PreSync: 'before',
      Sync: 'during',
      PostSync: 'after',
      SyncFail: 'later',
      PreDelete: 'delete',
      PostDelete: 'delete',
    },
    // It cannot tell an install from an upgrade.
    [HOOK]: {
      'pre-install': 'before',
      'pre-upgrade': 'before',
      'post-install': 'after',
      'post-upgrade': 'after',
      'pre-delete': 'delete',
      'post-delete': 'delete',
      'crd-install': 'during',
    },
  },
  weights: [WAVE, HOOK_WEIGHT],
  keptBy: { [SYNC_OPTIONS]: 'Prune=false' },
  frozenBy: {},
  mayLackKind: { [SYNC_OPTIONS]: 'SkipDryRunOnMissingResource=true' },
  alwaysRunsDeleteHooks: true,
  features: ['folder', 'git', 'caCertificate'],
};

/** It holds only with RespectIgnoreDifferences. Without that, an ignored field is still written at each sync. */
export function keptData(ignoreDifferences: readonly unknown[]): SyncPolicy['keepsDataOf'] {
  return ignoreDifferences
    .filter((entry) =>
      ['jsonPointers', 'jqPathExpressions'].some((field) =>
        textsAt(entry, field).some((path) => /^[/.](string)?data/i.test(path)),
      ),
    )
    .map((entry) => ({
      kind: textAt(entry, 'kind'),
      name: textAt(entry, 'name'),
      namespace: textAt(entry, 'namespace'),
    }));
}
