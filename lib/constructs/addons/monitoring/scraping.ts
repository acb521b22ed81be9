import { ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import type { EngineMetrics } from '../../core/handles';

export const MONITORING_API = 'monitoring.coreos.com';

/** A PodMonitor for the engine's controllers, and a way through the engine's network policies. */
export function addScraping(scope: Construct, metrics: EngineMetrics, prometheusNamespace: string): void {
  const { namespace, podSelector, portName, portNumber, isolatedPods } = metrics;
  new ApiObject(scope, 'PodMonitor', {
    apiVersion: `${MONITORING_API}/v1`,
    kind: 'PodMonitor',
    metadata: { name: 'gitops-engine' },
    spec: {
      namespaceSelector: { matchNames: [namespace] },
      selector: podSelector,
      podMetricsEndpoints: [{ port: portName, portNumber }],
    },
  });
  // For a pod that no other policy covers, this one would shut out all else.
  if (!isolatedPods) return;
  const from = [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': prometheusNamespace } } }];
  new ApiObject(scope, 'NetworkPolicy', {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: 'allow-prometheus', namespace },
    spec: {
      podSelector: isolatedPods,
      policyTypes: ['Ingress'],
      ingress: [{ from, ports: [{ protocol: 'TCP', port: portName ?? portNumber }] }],
    },
  });
}
