// The health check for Applications, run by Argo CD's own Lua engine.
import { toYaml } from '../../lib/model/text/yaml-text';
import { useLab } from '../lab/lab';
import { argoCluster, synth } from '../support/fleet';

const lab = useLab();
const minutesAgo = (minutes: number) => new Date(Date.now() - minutes * 60_000).toISOString().replace(/\.\d+/, '');
const SOURCE = {
  repoURL: 'https://charts.example.test',
  chart: 'web',
  targetRevision: '1.0.0',
  helm: { values: 'a: 1' },
};

function application({
  sync = 'Synced',
  health = 'Healthy',
  since = 1,
  compared = SOURCE as object,
  automated = true,
  status = {},
  rest = {},
}) {
  return {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name: 'web' },
    spec: { source: SOURCE, syncPolicy: automated ? { automated: { selfHeal: true } } : {} },
    status: {
      sync: { status: sync, comparedTo: { source: compared } },
      health: { status: health, lastTransitionTime: minutesAgo(since) },
      ...status,
    },
    ...rest,
  };
}

const synced = { operationState: { phase: 'Succeeded', finishedAt: minutesAgo(60) } };

test.each([
  ['Healthy', 'synced and healthy', {}],
  ['Progressing', 'new', { rest: { status: undefined } }],
  ['Progressing', 'healthy, but half applied', { sync: 'OutOfSync' }],
  ['Progressing', 'healthy with an earlier version', { compared: { ...SOURCE, targetRevision: '0.9.0' } }],
  ['Progressing', 'healthy with earlier values', { compared: { ...SOURCE, helm: { values: 'a: 0' } } }],
  ['Progressing', 'running its hooks', { status: { operationState: { phase: 'Running', startedAt: minutesAgo(1) } } }],
  ['Progressing', 'starting', { health: 'Progressing', since: 8 }],
  ['Progressing', 'long healthy, and just changed', { sync: 'OutOfSync', since: 60, status: synced }],
  ['Progressing', 'degraded for a moment', { health: 'Degraded' }],
  ['Degraded', 'degraded for long', { health: 'Degraded', since: 12 }],
  ['Degraded', 'stuck', { health: 'Progressing', since: 12 }],
  [
    'Degraded',
    'unable to render',
    { sync: 'Unknown', status: { conditions: [{ type: 'ComparisonError', message: 'no such chart' }] } },
  ],
  ['Healthy', 'synced by hand, with a change waiting', { automated: false, sync: 'OutOfSync', status: synced }],
  ['Progressing', 'never synced by hand', { automated: false, sync: 'OutOfSync', health: 'Missing' }],
  [
    'Healthy',
    'left with an object that it may not prune',
    { sync: 'OutOfSync', status: { resources: [{ status: 'OutOfSync', requiresPruning: true }] } },
  ],
  [
    'Healthy',
    'the root itself',
    { sync: 'OutOfSync', rest: { metadata: { name: 'root', labels: { 'keelson/root': 'true' } } } },
  ],
])('%s: an Application that is %s', async (expected, _, state) => {
  const data = synth(argoCluster().fleet).valuesOf('argocd').configs.cm;
  const settings = lab.write(
    'argocd-cm.yaml',
    toYaml({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'argocd-cm' }, data }),
  );
  const file = lab.write('application.yaml', toYaml(JSON.parse(JSON.stringify(application(state)))));
  const args = ['admin', 'settings', 'resource-overrides', 'health', file, '--argocd-cm-path', settings];
  // Far from UTC, so that a slip in the time arithmetic shows.
  expect(await lab.run('argocd', args, { env: { TZ: 'Asia/Tokyo' } })).toContain(`STATUS: ${expected}\n`);
});
