import type { EngineMetrics } from '../../core/handles';

interface Panel {
  readonly title: string;
  readonly query: string;
  readonly legend: string;
  readonly unit?: string;
}

function dashboard(uid: string, title: string, panels: readonly Panel[]): string {
  const datasource = { type: 'prometheus', uid: '${datasource}' };
  return JSON.stringify({
    uid,
    title,
    tags: ['gitops'],
    schemaVersion: 39,
    time: { from: 'now-6h', to: 'now' },
    templating: { list: [{ name: 'datasource', type: 'datasource', query: 'prometheus' }] },
    panels: panels.map(({ title: panelTitle, query, legend, unit = 'short' }, index) => ({
      id: index + 1,
      type: 'timeseries',
      title: panelTitle,
      datasource,
      gridPos: { x: (index % 2) * 12, y: Math.floor(index / 2) * 9, w: 12, h: 9 },
      fieldConfig: { defaults: { unit }, overrides: [] },
      targets: [{ refId: 'A', datasource, expr: query, legendFormat: legend }],
    })),
  });
}

/** By file name. The first uses only what every Go controller reports about itself. */
export function dashboards({ namespace, panels }: EngineMetrics): Record<string, string> {
  const byPod = (title: string, query: string, unit?: string): Panel => ({
    title,
    query: `sum by (pod) (${query})`,
    legend: '{{pod}}',
    unit,
  });
  const own = `{namespace="${namespace}"}`;
  return {
    'controller-resources.json': dashboard('keelson-controllers', 'GitOps: controller resources', [
      byPod('CPU cores', `rate(process_cpu_seconds_total${own}[5m])`),
      byPod('Memory', `process_resident_memory_bytes${own}`, 'bytes'),
      byPod('Restarts in the last hour', `changes(process_start_time_seconds${own}[1h])`),
      byPod('Waiting work', `workqueue_depth${own}`),
    ]),
    'reconciliation.json': dashboard('keelson-reconciliation', 'GitOps: reconciliation', panels),
  };
}
