import { argoHealth } from '../../lib/engines/argo/status';
import { fluxHealth } from '../../lib/engines/flux/status';
import { mergeValues } from '../../lib/model/kubernetes/manifest';
import { blockerOf, healthOf } from '../../lib/workflows/status/health';

const isCurrent = (commit: string) => commit === 'new';

describe('on Flux', () => {
  const ready = (status: string, reason = 'Any', observedGeneration = 2) => [
    { type: 'Ready', status, reason, observedGeneration, message: reason },
  ];
  const at = (applied: string, attempted = applied) => ({
    lastAppliedRevision: `main@sha1:${applied}`,
    lastAttemptedRevision: `main@sha1:${attempted}`,
  });
  const kustomization = (status: object) => ({
    metadata: { generation: 2 },
    status: { observedGeneration: 2, conditions: ready('True'), ...at('new'), ...status },
  });

  test.each([
    ['ready at the new commit', {}, 'healthy'],
    ['ready at an old one', at('old'), 'waiting'],
    ['ready at an old one, with the new one attempted', at('old', 'new'), 'waiting'],
    ['ready for an earlier spec', { observedGeneration: 1, conditions: ready('True', 'Any', 1) }, 'waiting'],
    ['failed at the new one', { ...at('old', 'new'), conditions: ready('False') }, 'failed'],
    ['failed at an old one', { ...at('old'), conditions: ready('False') }, 'waiting'],
    ['waiting for a dependency', { ...at('old', 'new'), conditions: ready('False', 'DependencyNotReady') }, 'waiting'],
    [
      'behind its dependency, and unhealthy',
      { conditions: [...ready('False', 'DependencyNotReady'), { type: 'Healthy', status: 'False' }] },
      'rechecking',
    ],
    ['done, and only behind its dependency', { conditions: ready('False', 'DependencyNotReady') }, 'healthy'],
    [
      'behind its dependency after a failure',
      {
        conditions: [...ready('False', 'DependencyNotReady'), { type: 'Reconciling', reason: 'ProgressingWithRetry' }],
      },
      'waiting',
    ],
    ['looking again', { conditions: ready('Unknown') }, 'rechecking'],
    [
      'trying again',
      { conditions: [...ready('Unknown'), { type: 'Reconciling', reason: 'ProgressingWithRetry' }] },
      'waiting',
    ],
  ])('a Kustomization that is %s', (_, status, state) => {
    expect(fluxHealth(kustomization(status), {}, isCurrent).state).toBe(state);
  });

  test("one from another repository must have what its source has fetched for the source's present spec", () => {
    const source = (generation: number, commit: string) => ({
      metadata: { generation },
      status: { observedGeneration: 1, artifact: { revision: `main@sha1:${commit}` } },
    });
    expect(
      [source(1, 'new'), source(1, 'newer'), source(2, 'new')].map((one) => fluxHealth(kustomization({}), one).state),
    ).toEqual(['healthy', 'waiting', 'waiting']);
  });
});

describe('on Argo CD', () => {
  const sources = [{ chart: 'web', targetRevision: '2.0.0' }, { path: 'shop' }];
  const application = (status: object) => ({
    spec: { sources },
    status: mergeValues(
      {
        health: { status: 'Healthy' },
        sync: { status: 'Synced', revisions: ['2.0.0', 'new'], comparedTo: { sources } },
      },
      status as any,
    ),
  });
  const failed = (commit: string) => ({
    sync: { status: 'OutOfSync' },
    operationState: { phase: 'Failed', syncResult: { sources, revisions: ['2.0.0', commit] } },
  });
  const old = { sync: { revisions: ['2.0.0', 'old'] } };

  test.each([
    ['synced at the new commit', {}, 'healthy'],
    ['synced at an old one', old, 'waiting'],
    [
      'synced with an earlier chart',
      { sync: { comparedTo: { sources: [{ chart: 'web', targetRevision: '1.0.0' }, sources[1]] } } },
      'waiting',
    ],
    ['compared with the new commit, but not synced', { sync: { status: 'OutOfSync' } }, 'waiting'],
    ['running a hook', { operationState: { phase: 'Running' } }, 'waiting'],
    ['degraded at the new one', { health: { status: 'Degraded' } }, 'failed'],
    ['degraded at an old one', { ...old, health: { status: 'Degraded' } }, 'waiting'],
    ['left by a failed sync of the new one', failed('new'), 'failed'],
    ['synced, but for a failed hook', { operationState: failed('new').operationState }, 'failed'],
    [
      'synced with other parameters',
      { sync: { comparedTo: { sources: [{ ...sources[0], helm: { parameters: [{ name: 'a' }] } }, sources[1]] } } },
      'waiting',
    ],
    ['left by a failed sync of an old one', failed('old'), 'waiting'],
    [
      'only keeping what left it',
      { sync: { status: 'OutOfSync' }, resources: [{ status: 'OutOfSync', requiresPruning: true }] },
      'healthy',
    ],
  ])('an Application that is %s', (_, status, state) => {
    expect(argoHealth(application(status), (source: any) => 'path' in source, isCurrent).state).toBe(state);
  });
});

test.each([
  ['follows its folder', {}, undefined],
  ['was pinned to an old commit', { targetRevision: 'old' }, 'waiting'],
  ['is another one', { path: 'gitops/elm' }, 'failed'],
])('a healthy cluster that %s', async (_, change, state) => {
  const source = { repoURL: 'https://git.example.test/fleet', path: 'gitops/oak', targetRevision: 'main' };
  const root = {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name: 'root' },
    spec: { source },
  };
  const spec = { source: { ...source, ...change } };
  const revision = spec.source.targetRevision === 'old' ? 'old' : 'new';
  const status = { health: { status: 'Healthy' }, sync: { status: 'Synced', revision, comparedTo: spec } };
  const kube: any = { list: async () => [{ ...root, spec, status }] };
  const expectation = { folder: source.path, branch: 'main', objects: [root], units: [] };
  expect(blockerOf(await healthOf(kube, expectation, isCurrent))?.state).toBe(state);
});
