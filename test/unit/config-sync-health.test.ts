import { configSyncHealth } from '../../lib/engines/config-sync/status';
import { healthOf } from '../../lib/workflows/status/health';

const [NEW, OLD] = ['a'.repeat(40), 'b'.repeat(40)];
const WEB = { group: 'apps', kind: 'Deployment', namespace: 'shop', name: 'web' };
const errors = (errorMessage: string) => [{ code: '2009', errorMessage }];
const raise = (type: string) => [{ type, status: 'True', message: `${type} says so` }];

function healthy(commit = NEW): any {
  const object = { ...WEB, status: 'Current', sourceHash: commit.slice(0, 7), actuation: 'Succeeded' };
  const status = {
    observedGeneration: 2,
    conditions: [{ type: 'Syncing', status: 'False', message: 'Sync Completed' }],
    ...{ source: { commit }, rendering: { commit }, sync: { commit } },
  };
  const group = {
    metadata: { generation: 5 },
    spec: { resources: [WEB] },
    status: { observedGeneration: 5, resourceStatuses: [object] },
  };
  return { live: { metadata: { generation: 2 }, spec: { sourceType: 'git' }, status }, status, group, object };
}

const judge = ({ live, group }: any) => configSyncHealth(live, group, (commit) => NEW.startsWith(commit));

test('a sync is healthy at a current commit, and at no other', () => {
  expect(judge(healthy())).toEqual({ state: 'healthy', revision: NEW, message: 'Sync Completed' });
  expect(judge(healthy(OLD))).toMatchObject({ state: 'waiting', revision: OLD });
  expect(judge({})).toMatchObject({ state: 'waiting' });
});

test.each<[string, string, (objects: any) => unknown]>([
  ['waiting', 'generation', ({ live }) => (live.metadata.generation = 3)],
  ['waiting', 'status.rendering', ({ status }) => (status.rendering.commit = OLD)],
  ['waiting', 'Syncing says so', ({ status }) => (status.conditions = raise('Syncing'))],
  ['waiting', 'Reconciling says so', ({ status }) => (status.conditions = raise('Reconciling'))],
  ['failed', 'Stalled says so', ({ status }) => (status.conditions = raise('Stalled'))],
  ['failed', 'is invalid', ({ status }) => (status.sync.errors = errors('web is invalid'))],
  ['failed', '3 errors', ({ status }) => (status.sync.errorSummary = { totalCount: 3 })],
  ['waiting', 'was invalid', ({ status }) => (status.sync = { commit: OLD, errors: errors('web was invalid') })],
  ['waiting', 'cannot fetch', ({ status }) => (status.source = { errors: errors('cannot fetch') })],
  ['waiting', 'KNV1021', ({ status }) => (status.source.errors = errors('KNV1021: no such kind'))],
  ['waiting', 'KNV2016', ({ status }) => (status.rendering.errors = errors('KNV2016: hydration-controller is off'))],
  ['waiting', 'ResourceGroup', (objects) => (objects.group = undefined)],
  ['waiting', 'ResourceGroup', ({ group }) => (group.metadata.generation = 6)],
  ['waiting', 'shop/web is Unknown', ({ group }) => (group.status.resourceStatuses = [])],
  ['waiting', 'is InProgress', ({ object }) => (object.status = 'InProgress')],
  ['waiting', 'not reconciled', ({ object }) => (object.reconcile = 'Pending')],
  ['waiting', 'is at bbbbbbb', ({ object }) => (object.sourceHash = 'bbbbbbb')],
  ['waiting', 'is at bbbbbbb', ({ object }) => Object.assign(object, { status: 'Failed', sourceHash: 'bbbbbbb' })],
  ['failed', 'Stalled says', ({ object }) => Object.assign(object, { status: 'Failed', conditions: raise('Stalled') })],
])('%s: %s (%#)', (state, message, change) => {
  const objects = healthy();
  change(objects);
  expect(judge(objects)).toMatchObject({ state, message: expect.stringContaining(message) });
});

describe('a sync that repeats content which it has already applied', () => {
  const forget = ({ object }: any) => Object.assign(object, { status: 'Unknown', sourceHash: undefined });

  test.each<[string, string, (objects: any) => unknown]>([
    ['rechecking', 'is syncing', ({ status }) => (status.conditions = raise('Syncing'))],
    ['rechecking', 'has forgotten the statuses', forget],
    ['rechecking', 'has objects to apply', ({ object }) => (object.actuation = 'Pending')],
    ['rechecking', 'has rewritten its group', ({ group }) => (group.metadata.generation = 6)],
    ['waiting', 'finds an object unready', ({ object }) => (object.status = 'InProgress')],
    ['waiting', 'finds an object missing', (objects) => (forget(objects).status = 'NotFound')],
    [
      'waiting',
      'is syncing and finds an object unready',
      ({ status, object }) => ((status.conditions = raise('Syncing')), (object.status = 'InProgress')),
    ],
    ['waiting', 'had other content', (objects) => (forget(objects), (objects.status.lastSyncedCommit = OLD))],
  ])('is %s if it %s', (state, _, change) => {
    const objects = healthy();
    objects.status.lastSyncedCommit = NEW;
    change(objects);
    expect(judge(objects).state).toBe(state);
  });
});

test.each([
  [OLD, 'waiting'],
  [NEW, 'failed'],
])("with its unit's sync at %s, a release's error counts as %s", async (commit, state) => {
  const sync = (name: string, { live }: any, spec: object = {}) => ({
    ...live,
    apiVersion: 'configsync.gke.io/v1beta1',
    kind: 'RootSync',
    metadata: { ...live.metadata, name, namespace: 'config-management-system' },
    spec,
  });
  const broken = healthy('1.0.0');
  broken.status.sync.errors = errors('cache is invalid');
  const [root, shop, cache] = [
    sync('root-sync', healthy(), { git: { branch: 'main', dir: 'oak' } }),
    sync('shop', healthy(commit), { git: { branch: 'main', dir: 'oak/shop' } }),
    sync('cache', broken, { sourceType: 'helm' }),
  ];
  const kube: any = { list: async (path: string) => (path.endsWith('rootsyncs') ? [root, shop, cache] : []) };
  const units = [{ name: 'shop', objects: [cache] }];
  const expected = { engine: 'Config Sync', folder: 'oak', branch: 'main', objects: [shop], units };
  const verdicts = await healthOf(kube, expected, (one) => NEW.startsWith(one));
  expect(verdicts.at(-1)).toMatchObject({ unit: 'shop/cache', state });
});

test.each([
  ['helm', 'version', '1.0.0', '1.1.0'],
  ['oci', 'image', 'registry.example/app:1', 'registry.example/app:2'],
])('a %s sync is judged by its spec, without asking about commits', (type, field, applied, next) => {
  const { live, group, status } = healthy(OLD);
  for (const stage of ['source', 'rendering', 'sync']) status[stage][`${type}Status`] = { [field]: applied };
  const isCurrent = jest.fn();
  const stateFor = (wanted: string) =>
    configSyncHealth({ ...live, spec: { sourceType: type, [type]: { [field]: wanted } } }, group, isCurrent).state;
  expect([stateFor(applied), stateFor(next)]).toEqual(['healthy', 'waiting']);
  expect(isCurrent).not.toHaveBeenCalled();
});
