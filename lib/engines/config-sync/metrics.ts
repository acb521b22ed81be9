import type { EngineMetrics } from '../../constructs/core/handles';
import { MONITORING_NAMESPACE } from './names';

const bySync = (title: string, metric: string): EngineMetrics['panels'][number] => ({
  title,
  query: `sum by (configsync_sync_name) (${metric})`,
  legend: '{{configsync_sync_name}}',
});

/** Every reconciler reports to one collector. */
export const METRICS: EngineMetrics = {
  namespace: MONITORING_NAMESPACE,
  podSelector: { matchLabels: { app: 'opentelemetry', component: 'otel-collector' } },
  portNumber: 8675,
  panels: [
    bySync('Errors', 'config_sync_reconciler_errors'),
    bySync('Declared objects', 'config_sync_declared_resources'),
    bySync('Applies in the last 15 minutes', 'increase(config_sync_apply_operations_total[15m])'),
  ],
};
