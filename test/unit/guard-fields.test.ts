// Objects that stay in the code, and change.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { JsonPatch } from 'cdk8s';
import { ArgoAppOfApps, FluxBootstrap, GitRepo, Manifests, Ref, type Cluster } from 'keelson';
import { CLAIM } from '../support/fleet';
import { app, configMap, deployment, pods, pvc, resource, statefulSet, Workbench } from '../support/guard';

const existing = [Ref.storageClass('fast'), Ref.storageClass('slow'), Ref.apiGroup('example.test')];
const FORCE = { annotations: { 'kustomize.toolkit.fluxcd.io/force': 'enabled' } };
const REPLACE = { annotations: { 'argocd.argoproj.io/sync-options': 'Force=true,Replace=true' } };

const scaled = (replicas: number, whenScaled: string, start = 0) =>
  statefulSet('db', { replicas, ordinals: { start }, persistentVolumeClaimRetentionPolicy: { whenScaled } });
const templates = (storage: string) =>
  statefulSet('db', {
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { ...CLAIM, resources: { requests: { storage } } } }],
  });
const volume = (spec: object) =>
  resource('v1', 'PersistentVolume', 'v', {
    capacity: { storage: '1Gi' },
    accessModes: ['ReadWriteOnce'],
    nfs: { server: 'nas.example', path: '/a' },
    ...spec,
  });
const job = (image: string, metadata = {}, spec = {}) => {
  const { template } = pods('migrate', { restartPolicy: 'Never', containers: [{ name: 'main', image }] });
  return resource('batch/v1', 'Job', 'migrate', { template, ...spec }, metadata);
};
const text = { type: 'string' };
const fields = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
const crd = (spec: object, name = 'v1') =>
  resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'notes.notes.test', {
    group: 'notes.test',
    scope: 'Namespaced',
    names: { kind: 'Note', plural: 'notes' },
    versions: [{ name, served: true, storage: true, schema: { openAPIV3Schema: fields({ spec }) } }],
  });
const list = (properties: object) => fields({ list: { type: 'array', items: fields(properties) } });
const store = (storage?: object) => resource('example.test/v1', 'Store', 'x', { replicas: 1, storage });
const mounting = (source: object) => deployment('web', { volumes: [{ name: 'data', ...source }] });

test.each<[string, object, object, string[], any?]>([
  ['a scale-down that deletes PVCs', scaled(3, 'Delete'), scaled(2, 'Delete'), ['!data-loss']],
  ['one that starts to delete them', scaled(3, 'Retain'), scaled(0, 'Delete'), ['!data-loss']],
  ['a later first ordinal', scaled(3, 'Delete'), scaled(3, 'Delete', 1), ['!data-loss']],
  ['a scale-down that keeps PVCs', scaled(3, 'Retain'), scaled(1, 'Retain'), []],
  ['a scale-up', scaled(1, 'Delete'), scaled(3, 'Delete'), []],
  ['an equal quantity', templates('1Gi'), templates('1024Mi'), []],
  ['another quantity', templates('1Gi'), templates('1025Mi'), ['!immutable-field']],
  ['a field that leaves a CRD', crd(fields({ a: text, b: text })), crd(fields({ a: text })), ['!data-loss']],
  ['one inside a list', crd(list({ a: text, b: text })), crd(list({ a: text })), ['!data-loss']],
  [
    'a CRD that stops keeping unknown fields',
    crd(fields({}, { 'x-kubernetes-preserve-unknown-fields': true })),
    crd(fields({ a: text })),
    ['!data-loss'],
  ],
  [
    'one that starts to keep them',
    crd(fields({ a: text })),
    crd(fields({}, { 'x-kubernetes-preserve-unknown-fields': true })),
    [],
  ],
  ['a new field of a CRD', crd(fields({ a: text })), crd(fields({ a: text, b: text })), []],
  ['a dropped storage version', crd(fields({ a: text })), crd(fields({ a: text }), 'v2'), ['!immutable-field']],
  [
    'a volume that stops being retained',
    volume({}),
    volume({ persistentVolumeReclaimPolicy: 'Delete' }),
    ['!data-loss'],
  ],
  ['one that starts to be', volume({ persistentVolumeReclaimPolicy: 'Delete' }), volume({}), []],
  [
    'an emptyDir in place of a PVC',
    mounting({ persistentVolumeClaim: { claimName: 'other' } }),
    mounting({ emptyDir: {} }),
    ['data-loss'],
  ],
  ['a class where none was set', pvc('d'), pvc('d', { storageClassName: 'fast' }), ['immutable-field']],
  ['the same by force', pvc('d', {}, FORCE), pvc('d', { storageClassName: 'fast' }, FORCE), ['!data-loss']],
  ['a PVC that is replaced at every sync', pvc('d'), pvc('d', {}, REPLACE), ['!data-loss'], ArgoAppOfApps],
  [
    'a PVC that becomes a hook',
    pvc('d'),
    pvc('d', {}, { annotations: { 'argocd.argoproj.io/hook': 'PreSync' } }),
    ['!data-loss'],
    ArgoAppOfApps,
  ],
  ["a Job's new image", job('a'), job('b'), ['!immutable-field']],
  ['the same where Flux replaces it', job('a', FORCE), job('b', FORCE), []],
  ['or Argo CD', job('a', REPLACE), job('b', REPLACE), [], ArgoAppOfApps],
  ["but not by the other engine's annotation", job('a', FORCE), job('b', FORCE), ['!immutable-field'], ArgoAppOfApps],
  [
    'or where it is gone',
    job('a', {}, { ttlSecondsAfterFinished: 0 }),
    job('b', {}, { ttlSecondsAfterFinished: 0 }),
    [],
  ],
  ["an operator's volume that shrinks", store({ size: '2Gi' }), store({ size: '1Gi' }), ['!data-loss']],
  ['one that grows', store({ size: '2Gi' }), store({ size: '3Gi' }), []],
  ['one that is no longer asked for', store({ size: '2Gi' }), store(), ['!data-loss']],
  ['one with another class', store({ storageClass: 'fast' }), store({ storageClass: 'slow' }), ['data-loss']],
])('%s', (_, before, after, codes, Engine = FluxBootstrap) => {
  const bench = new Workbench({ Engine, cluster: { existing } });
  const shop = (object: object) => (cluster: Cluster) => app(cluster, 'shop', [pvc('other'), object]);
  expect(bench.synth(shop(before))).toEqual([]);
  expect(bench.synth(shop(after))).toEqual(codes);
});

test('Argo CD cannot replace a Job in a unit that needs a server-side diff', () => {
  const bench = new Workbench({ Engine: ArgoAppOfApps });
  const shop = (image: string) => (cluster: Cluster) => app(cluster, 'shop', [statefulSet('db'), job(image, REPLACE)]);
  bench.synth(shop('a'));
  expect([bench.synth(shop('b')), bench.said]).toEqual([['!immutable-field'], expect.stringContaining('dry run')]);
});

test('Argo CD cannot replace a bound PVC without force, which it reads from the PVC alone', () => {
  const codes = new Workbench({ Engine: ArgoAppOfApps }).synth((cluster, argo) =>
    argo.configure(app(cluster, 'shop', [pvc('data')]), { syncOptions: ['Force=true', 'Replace=true'] }),
  );
  expect(codes).toEqual(['!immutable-field']);
});

test('the declaration that a refusal gives lets the change through', () => {
  const bench = new Workbench();
  bench.synth((cluster) => app(cluster, 'shop', [scaled(3, 'Delete')]));
  bench.synth((cluster) => app(cluster, 'shop', [scaled(2, 'Delete')]));
  expect(bench.said).toContain("allowReplacement(Ref.object('apps', 'StatefulSet', 'shop', 'db'))");
  expect(
    bench.synth((cluster) => {
      app(cluster, 'shop', [scaled(2, 'Delete')]);
      cluster.allowReplacement(Ref.object('apps', 'StatefulSet', 'shop', 'db'));
    }),
  ).toEqual(['declared-change']);
});

test('a Kustomization that is patched to force replaces a Job, and endangers a PVC', () => {
  const bench = new Workbench({ cluster: { existing } });
  const forced = (image: string, storageClassName: string) => (cluster: Cluster, engine: FluxBootstrap) =>
    engine.configure(app(cluster, 'shop', [job(image), pvc('d', { storageClassName })]), {
      patches: [{ kind: 'Kustomization', operations: [JsonPatch.add('/spec/force', true)] }],
    });
  bench.synth(forced('a', 'fast'));
  expect(bench.synth(forced('b', 'fast'))).toEqual([]);
  expect(bench.synth(forced('b', 'slow'))).toEqual(['!data-loss']);
});

test('a variable cannot rename a PVC', () => {
  const bench = new Workbench();
  const named = (APP: string) => (cluster: Cluster, engine: FluxBootstrap) =>
    engine.configure(app(cluster, 'shop', [pvc('${APP}-data')]), { substitute: { APP } });
  bench.synth(named('a'));
  expect(bench.synth(named('b'))).toEqual(['!data-loss']);
  expect(bench.said).toContain('shop/a-data into PersistentVolumeClaim shop/b-data');
});

describe('content that Keelson cannot read', () => {
  test('gets a warning if its files change, but not if its folder is renamed', () => {
    const bench = new Workbench();
    const folder = join(bench.dir, 'base');
    mkdirSync(folder);
    writeFileSync(join(folder, 'c.yaml'), JSON.stringify(configMap('c')));
    const built = (id: string, more: string) => (cluster: Cluster) => {
      writeFileSync(join(folder, 'kustomization.yaml'), `resources: [c.yaml]\n${more}`);
      new Manifests(app(cluster, 'shop'), id, { folder });
    };
    bench.commit(built('old', ''));
    expect(bench.synth(built('new', ''))).toEqual([]);
    expect(bench.synth(built('old', 'namePrefix: a-'))).toEqual(['unjudged-change']);
  });

  test('gets a warning if its revision changes, but not if its address is spelt another way', () => {
    const bench = new Workbench();
    const remote = (url: string, tag: string) => (cluster: Cluster) =>
      app(cluster, 'shop', [], { source: { repo: GitRepo.url(url), path: 'db', tag } });
    bench.synth(remote('https://git.example.test/db.git', 'v1'));
    expect(bench.synth(remote('https://git.example.test/db', 'v1'))).toEqual([]);
    expect(bench.synth(remote('https://git.example.test/db', 'v2'))).toEqual(['unjudged-change']);
  });
});
