// Repositories for Config Sync that Keelson did not write. The verdicts follow the validators in its source.
import { execFileSync } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { checkRepository } from '../../lib/workflows/check';
import { configMap, type Fixture, object, URL } from '../lab/repository';
import { CLAIM } from '../support/fleet';
import { search, write } from '../support/repository';

const [MANAGEMENT, NAMES] = ['configmanagement.gke.io', 'configsync.gke.io/cluster-name-selector'];
const [REFUSED, REMOVAL] = [['error unsupported'], ['error unsafe-removal']];

const sync = (dir: string, spec: object = {}, kind = 'RootSync', metadata = {}) =>
  object('configsync.gke.io/v1beta1', kind, dir, kind === 'RootSync' ? 'config-management-system' : 'default', {
    metadata,
    spec: { sourceFormat: 'unstructured', git: { repo: URL, branch: 'main', dir, auth: 'none' }, ...spec },
  });
const source = (...objects: object[]): Fixture => ({ 'root.yaml': [sync('config')], 'config/all.yaml': objects });
const annotated = (one: any, annotations: object) => ({ ...one, metadata: { ...one.metadata, annotations } });
const space = (name: string, labels = {}) => object('v1', 'Namespace', name, undefined, { metadata: { labels } });
const claim = (home?: string) => object('v1', 'PersistentVolumeClaim', 'data', home, { spec: CLAIM });
const selector = (kind: string) =>
  object(`${MANAGEMENT}/v1`, kind, 'prod', undefined, { spec: { selector: { matchLabels: { env: 'prod' } } } });
const settings = configMap('settings', 'default');
const REPO = {
  'config/system/repo.yaml': [object(`${MANAGEMENT}/v1`, 'Repo', 'repo', undefined, { spec: { version: '1.0.0' } })],
};

test.each<[string, Fixture, string[]]>([
  ['plain objects', source(settings), []],
  ['a values file', { ...source(settings), 'config/values.yaml': 'replicas: 1' }, ['error invalid-object']],
  ['a workflow', { ...source(settings), 'config/.github/ci.yaml': 'name: CI' }, []],
  ['a status', source({ ...space('shop'), status: { phase: 'Active' } }), REFUSED],
  ['an exported object', source(object('v1', 'ConfigMap', 'a', 'default', { metadata: { uid: 'a' } })), REFUSED],
  ['a Namespace in a namespace', source(object('v1', 'Namespace', 'a', 'default')), REFUSED],
  ['an object twice', source(settings, configMap('settings')), REFUSED],
  ['a sync in its own folder', source(settings, sync('config')), [...REFUSED, 'warning two-owners']],
  [
    'a dependency',
    source(
      settings,
      annotated(configMap('a'), { 'config.kubernetes.io/depends-on': '/namespaces/default/ConfigMap/settings' }),
    ),
    [],
  ],
  [
    'a dependency that it lacks',
    source(annotated(configMap('a'), { 'config.kubernetes.io/depends-on': '/namespaces/default/ConfigMap/settings' })),
    REFUSED,
  ],
  ['no format', { ...source(settings), 'root.yaml': [sync('config', { sourceFormat: undefined })] }, REFUSED],
  [
    'a RepoSync that leaves its namespace',
    { ...source(configMap('a', 'kube-system')), 'root.yaml': [sync('config', {}, 'RepoSync')] },
    REFUSED,
  ],
  ['a namespace that it does not declare', source(configMap('a', 'shop')), []],
  [
    'an object for tools only',
    source(settings, annotated(object('kpt.dev/v1', 'Kptfile', 'a'), { 'config.kubernetes.io/local-config': 'true' })),
    [],
  ],
  [
    'variants for two clusters',
    source(annotated(settings, { [NAMES]: 'oak' }), annotated(settings, { [NAMES]: 'elm' })),
    [],
  ],
  [
    'variants for one cluster',
    source(annotated(settings, { [NAMES]: 'oak' }), annotated(settings, { [NAMES]: 'elm, Oak' })),
    ['warning two-owners'],
  ],
  [
    'a selector that it lacks',
    source(annotated(settings, { [`${MANAGEMENT}/cluster-selector`]: 'prod' })),
    ['error missing-reference'],
  ],
])('a source with %s', async (_, files, codes) => {
  expect((await search(files, 'root.yaml')).codes).toEqual(codes);
});

describe('the guard', () => {
  async function codesOf(before: Fixture, after: Fixture) {
    const root = write(before);
    const identity = ['-c', 'user.name=a', '-c', 'user.email=a@example.test', '-c', 'commit.gpgsign=false'];
    for (const command of ['init --quiet', 'add --all', 'commit --quiet --message a'])
      execFileSync('git', [...identity, ...command.split(' ')], { cwd: root });
    rmSync(join(root, 'config'), { recursive: true });
    cpSync(write(after), root, { recursive: true });
    const { findings } = await checkRepository(root, { base: 'HEAD' });
    return findings.map(({ severity, code }) => `${severity} ${code}`);
  }
  const on = (names: string) => source(annotated(claim(), { [NAMES]: names }));
  const DETACH = { 'client.lifecycle.config.k8s.io/deletion': 'detach' };
  const inKept = (names: string) => source(annotated(space('shop'), { ...DETACH, [NAMES]: names }), claim('shop'));
  const onOak = annotated(configMap('a', 'shop'), { [NAMES]: 'oak' });
  const selected = annotated(claim(), { [`${MANAGEMENT}/namespace-selector`]: 'prod' });
  const dynamic = { ...selector('NamespaceSelector'), spec: { ...selector('').spec, mode: 'dynamic' } };
  const inFleet = (env: string) =>
    source(
      selector('ClusterSelector'),
      object('clusterregistry.k8s.io/v1alpha1', 'Cluster', 'oak', undefined, { metadata: { labels: { env } } }),
      annotated(claim(), { [`${MANAGEMENT}/cluster-selector`]: 'prod' }),
    );
  const inNamespaces = (env: string) => source(selector('NamespaceSelector'), space('shop', { env }), selected);
  const hierarchy = (home: string) => ({
    ...REPO,
    'config/namespaces/shop/namespace.yaml': [space('shop')],
    'config/namespaces/blog/namespace.yaml': [space('blog')],
    [`config/namespaces/${home}/claim.yaml`]: [claim()],
  });
  const syncedOn = (names: string, policy: string) => ({
    ...source(
      sync('shop', {}, 'RootSync', {
        annotations: { [NAMES]: names, 'configsync.gke.io/deletion-propagation-policy': policy },
      }),
    ),
    'shop/all.yaml': [claim()],
  });

  test.each<[string, Fixture, Fixture, string[]]>([
    ['a PVC for fewer clusters', on('oak,elm'), on('oak'), REMOVAL],
    ['a PVC for more clusters', on('oak'), on('oak,elm'), []],
    ['a Namespace that is kept, for fewer clusters', inKept('oak,elm'), inKept('oak'), REMOVAL],
    ['a Namespace whose objects stay on one cluster', source(space('shop'), onOak), source(onOak), REMOVAL],
    ['a PVC for namespaces outside Git', source(dynamic, selected), source(dynamic, settings), REMOVAL],
    [
      'the first sign of the engine',
      { 'config/a.yaml': [claim()] },
      { 'config/a.yaml': [annotated(claim(), DETACH)] },
      [],
    ],
    [
      'the annotation of Config Sync in a repository for Flux',
      {
        'config/a.yaml': [annotated(claim(), DETACH), annotated(settings, DETACH)],
        'main.tf': 'resource "flux_bootstrap_git" "a" {}',
      },
      { 'config/a.yaml': [annotated(settings, DETACH)] },
      REMOVAL,
    ],
    [
      'a PVC whose annotation is misspelt',
      source(settings, annotated(claim(), { 'client.lifecycle.config.k8s.io/deletion': 'detached' })),
      source(settings),
      REMOVAL,
    ],
    ['a PVC that gains a selector', source(claim()), on('oak'), REMOVAL],
    ['a cluster with another label', inFleet('prod'), inFleet('dev'), REMOVAL],
    ['a namespace with another label', inNamespaces('prod'), inNamespaces('dev'), REMOVAL],
    ['a PVC in another folder of a hierarchy', hierarchy('shop'), hierarchy('blog'), REMOVAL],
    ['a PVC that all namespaces inherit now', hierarchy('shop'), hierarchy('.'), []],
    ['a sync for fewer clusters that leaves its objects', syncedOn('oak,elm', 'Orphan'), syncedOn('oak', 'Orphan'), []],
    [
      'a sync for fewer clusters that deletes them',
      syncedOn('oak,elm', 'Foreground'),
      syncedOn('oak', 'Foreground'),
      REMOVAL,
    ],
    [
      'a PVC that is no longer managed',
      source(settings, annotated(claim(), { [`${MANAGEMENT}/managed`]: 'disabled' })),
      source(settings),
      [],
    ],
    ['a Namespace whose objects stay', source(space('shop'), claim('shop')), source(claim('shop')), []],
    ['a Namespace with its objects', source(settings, space('shop')), source(settings), REMOVAL],
  ])('%s', async (_, before, after, codes) => {
    expect(await codesOf(before, after)).toEqual(codes);
  });
});
