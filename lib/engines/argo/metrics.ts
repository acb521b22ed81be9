import type { EngineMetrics } from '../../constructs/core/handles';

export function argoMetrics(namespace: string, hasNetworkPolicies: boolean): EngineMetrics {
  const values = ['application-controller', 'repo-server', 'server'];
  const podSelector = {
    matchLabels: { 'app.kubernetes.io/part-of': 'argocd' },
    matchExpressions: [{ key: 'app.kubernetes.io/component', operator: 'In', values }],
  };
  const own = `namespace="${namespace}"`;
  return {
    namespace,
    podSelector,
    portName: 'metrics',
    isolatedPods: hasNetworkPolicies ? podSelector : undefined,
    panels: [
      {
        title: 'Applications by state',
        query: `sum by (sync_status, health_status) (argocd_app_info{${own}})`,
        legend: '{{sync_status}} {{health_status}}',
      },
      {
        title: 'Not healthy',
        query: `sum by (name, health_status) (argocd_app_info{${own},health_status!="Healthy"})`,
        legend: '{{name}} {{health_status}}',
      },
      {
        title: 'Out of sync',
        query: `sum by (name) (argocd_app_info{${own},sync_status!="Synced"})`,
        legend: '{{name}}',
      },
      {
        title: 'Syncs in the last 15 minutes',
        query: `sum by (phase) (increase(argocd_app_sync_total{${own}}[15m]))`,
        legend: '{{phase}}',
      },
    ],
  };
}
