// What status and rollouts make of a cluster's answers. The lab has the real ones.
import { FluxBootstrap, GitRepo, Tenant, Unit } from 'keelson';
import { Observer } from '../../lib/workflows/rollout/world';
import { statusOf } from '../../lib/workflows/status/status';
import { Watcher } from '../../lib/workflows/status/watch';
import { bareCluster, object, synth } from '../support/fleet';

jest.mock('node:timers/promises', () => ({ setTimeout: async (ms: number) => jest.advanceTimersByTime(ms) }));

beforeEach(() => jest.useFakeTimers());
afterEach(() => (jest.useRealTimers(), jest.restoreAllMocks()));

function built() {
  const { fleet, cluster } = bareCluster();
  new FluxBootstrap(cluster, 'flux');
  object(new Unit(cluster, 'shop', { namespace: 'shop' }), 'v1', 'ConfigMap', 'a');
  new Tenant(cluster, 'payments', { repo: GitRepo.github('acme/payments'), path: 'deploy' });
  return synth(fleet).cluster;
}

function unhealthy(name: string, state: 'waiting' | 'failed') {
  jest.spyOn(Watcher.prototype, 'health').mockResolvedValue(
    ['flux-system', 'shop', 'payments'].map((unit) => ({
      unit,
      state: unit === name ? state : 'healthy',
      message: 'busy',
    })),
  );
}

test.each([
  ['payments', undefined],
  ['shop', 'shop'],
])('when %s fails, a rollout waits for %s', async (unit, blocker) => {
  unhealthy(unit, 'failed');
  expect((await new Observer({} as any, [built()]).blockerOf('oak'))?.unit).toBe(blocker);
});

test('while status waits, it names the object that knows why', async () => {
  const resources = (kind: string) => ({ resources: [{ kind, name: `${kind.toLowerCase()}s`, namespaced: true }] });
  const flux = '/apis/kustomize.toolkit.fluxcd.io';
  const answers: Record<string, unknown> = {
    [flux]: { versions: [{ groupVersion: 'kustomize.toolkit.fluxcd.io/v1' }] },
    [`${flux}/v1`]: resources('Kustomization'),
    [`${flux}/v1/namespaces/flux-system/kustomizations/shop`]: {
      apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
      kind: 'Kustomization',
      metadata: { name: 'shop', namespace: 'flux-system' },
      status: { inventory: { entries: [{ id: 'shop_web__Pod' }] } },
    },
    '/api/v1': resources('Pod'),
    '/api/v1/namespaces/shop/pods/web': {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'web', namespace: 'shop' },
      status: { containerStatuses: [{ name: 'main', state: { waiting: { reason: 'ImagePullBackOff' } } }] },
    },
  };
  jest.spyOn(Watcher.prototype, 'connect').mockResolvedValue({
    call: async (_: string, path: string) => answers[path],
    attempt: async () => ({ status: 404 }),
    list: async () => [],
  } as any);
  unhealthy('shop', 'waiting');
  const note = jest.fn();
  await statusOf(built(), undefined, { wait: true, timeout: 60 }, { note } as any);
  expect(note.mock.calls.flat()).toEqual([
    'waiting for shop: busy',
    'waiting for shop: busy (Pod shop/web: container "main": ImagePullBackOff)',
  ]);
});
