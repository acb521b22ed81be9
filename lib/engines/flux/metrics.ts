import type { EngineMetrics } from '../../constructs/core/handles';

export function fluxMetrics(
  namespace: string,
  components: readonly string[],
  hasNetworkPolicies: boolean,
): EngineMetrics {
  const podSelector = { matchExpressions: [{ key: 'app', operator: 'In', values: components }] };
  const own = `namespace="${namespace}"`;
  const seconds = (suffix: string): string =>
    `sum by (kind, name) (rate(gotk_reconcile_duration_seconds_${suffix}{${own}}[15m]))`;
  return {
    namespace,
    podSelector,
    portName: 'http-prom',
    isolatedPods: hasNetworkPolicies ? podSelector : undefined,
    panels: [
      {
        title: 'Reconciliations per minute',
        query: `60 * sum by (controller, result) (rate(controller_runtime_reconcile_total{${own}}[5m]))`,
        legend: '{{controller}} {{result}}',
      },
      {
        title: 'Errors in the last 15 minutes',
        query: `sum by (controller) (increase(controller_runtime_reconcile_errors_total{${own}}[15m]))`,
        legend: '{{controller}}',
      },
      {
        title: 'Slowest objects',
        query: `topk(10, ${seconds('sum')} / ${seconds('count')})`,
        legend: '{{kind}} {{name}}',
        unit: 's',
      },
      {
        title: 'Busy workers',
        query: `sum by (controller) (controller_runtime_active_workers{${own}})`,
        legend: '{{controller}}',
      },
    ],
  };
}
