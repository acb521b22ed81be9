// Config Sync applies what "helm template" prints, and hooks like any other objects.

import { CHART_PINS } from '../../model/charts/chart-pins';
import type { ChartHandling } from '../../model/charts/handling';
import type { ReleaseSpec } from '../../model/cluster/spec';
import { mergeValues, type Values } from '../../model/kubernetes/manifest';
import { KEEP } from './annotations';

const CREATE_ONLY = { 'client.lifecycle.config.k8s.io/mutation': 'ignore' };

export const CHART_HANDLING: ChartHandling = {
  isRelease: false,
  apis: 'helm',
  hooks: {},
  weights: [],
  keptBy: KEEP,
  frozenBy: CREATE_ONLY,
  mayLackKind: {},
  alwaysRunsDeleteHooks: false,
  features: ['caCertificate'],
};

/** A Job that has expired is created again, from the chart as it is then. So it follows an upgrade within this time. */
const HOURLY = { annotations: CREATE_ONLY, ttlSecondsAfterFinished: 3600 };

/** By chart, the values under which no hook stands in the way of an upgrade. */
const WITHOUT_HOOKS = new Map<string, Values>([
  [CHART_PINS.certManager.name, { startupapicheck: { enabled: false } }],
  [CHART_PINS.envoyGateway.name, { certgen: { job: HOURLY } }],
  [
    CHART_PINS.monitoring.name,
    {
      prometheusOperator: { admissionWebhooks: { annotations: CREATE_ONLY, patch: HOURLY } },
      grafana: { testFramework: { enabled: false } },
    },
  ],
]);

export function withoutHooks(release: ReleaseSpec): ReleaseSpec {
  const values = release.pinnedVersion === undefined ? undefined : WITHOUT_HOOKS.get(release.chart.name);
  return values ? { ...release, values: mergeValues(values, release.values) } : release;
}
