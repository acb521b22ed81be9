import { FluxBootstrap, Monitoring, Ref } from 'keelson';
import { argoCluster, bareCluster, expectRefusal, synth } from '../support/fleet';

test('the PodMonitor waits for the chart that brings its kind, and the dashboards ask about the engine', () => {
  const { fleet, cluster, argo } = argoCluster();
  new Monitoring(cluster, 'monitoring', { engine: argo, retention: '30d' });
  const result = synth(fleet);
  expect(result.unit('monitoring-config').objects.map((manifest) => manifest.kind)).toEqual(['PodMonitor']);
  expect(result.valuesOf('monitoring').prometheus.prometheusSpec.retention).toBe('30d');
  const dashboards = Object.values<string>(result.find('ConfigMap', 'gitops-dashboards').data).map((text) =>
    JSON.parse(text),
  );
  expect(new Set(dashboards.map(({ uid }) => uid)).size).toBe(2);
  for (const { targets } of dashboards.flatMap(({ panels }) => panels))
    expect(targets[0].expr).toContain('namespace="argocd"');
});

test.each([true, false])(
  "monitors only: no chart, and a network policy only beside the engine's own (%s)",
  (networkPolicies) => {
    const { fleet, cluster } = bareCluster({ existing: [Ref.namespace('observe')] });
    const engine = new FluxBootstrap(cluster, 'flux', { networkPolicies });
    new Monitoring(cluster, 'monitors', {
      engine,
      monitorsOnly: true,
      namespace: 'observe',
      labels: { release: 'theirs' },
    });
    expectRefusal(fleet, 'missing-kind', 'PodMonitor');
    cluster.addExisting(Ref.apiGroup('monitoring.coreos.com'));
    const result = synth(fleet);
    expect([result.unit('monitors').releases, result.find('PodMonitor', 'gitops-engine').metadata.labels]).toEqual([
      [],
      { release: 'theirs' },
    ]);
    const from = [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'observe' } } }];
    const policy = {
      metadata: { namespace: 'flux-system' },
      spec: { ingress: [{ from, ports: [{ port: 'http-prom' }] }] },
    };
    expect(result.objects.filter(({ kind }) => kind === 'NetworkPolicy')).toMatchObject(
      networkPolicies ? [policy] : [],
    );
  },
);
