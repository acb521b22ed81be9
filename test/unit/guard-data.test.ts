// Which custom resources the guard takes for holders of data.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApiObject } from 'cdk8s';
import { ArgoAppOfApps, FluxBootstrap, Manifests, Ref, type Cluster } from 'keelson';
import { CLAIM } from '../support/fleet';
import { app, configMap, ENGINES, resource, Workbench } from '../support/guard';

const groupOf = (apiVersion: string) => apiVersion.split('/')[0];
const benchFor = (apiVersion: string, Engine: any = FluxBootstrap) =>
  new Workbench({ Engine, cluster: { existing: [Ref.apiGroup(groupOf(apiVersion))] } });
const shop =
  (...objects: object[]) =>
  (cluster: Cluster) =>
    app(cluster, 'shop', [configMap('other'), ...objects]);

const OWN = 'example.test/v1';
const DATABASE = resource('postgresql.cnpg.io/v1', 'Cluster', 'db', { instances: 3 });
const DATABASE_REF = Ref.object('postgresql.cnpg.io', 'Cluster', 'shop', 'db');

test.each<[string, string, object]>([
  ['kafka.strimzi.io/v1beta2', 'KafkaTopic', {}],
  ['sql.cnrm.cloud.google.com/v1beta1', 'SQLInstance', {}],
  ['rds.services.k8s.aws/v1alpha1', 'DBInstance', {}],
  ['s3.aws.upbound.io/v1beta1', 'Bucket', {}],
  ['snapshot.storage.k8s.io/v1', 'VolumeSnapshot', {}],
  [OWN, 'Store', { storage: { size: '10Gi' } }],
  [OWN, 'Store', { nodes: [{ persistence: { storageClassName: 'fast' } }] }],
  [OWN, 'Store', { data: { volumeClaimTemplate: { spec: CLAIM } } }],
  [OWN, 'Store', { forProvider: { diskSizeGb: 100 } }],
])('%s %s with %j is kept, and cannot leave the code', (apiVersion, kind, spec) => {
  const bench = benchFor(apiVersion);
  bench.synth(shop(resource(apiVersion, kind, 'x', spec)));
  expect(bench.isKept(kind, 'x')).toBe(true);
  expect(bench.synth(shop())).toEqual(['!unsafe-removal']);
});

test.each<[string, string, object, string[]]>([
  [OWN, 'Widget', { size: 3 }, ['unknown-removal']],
  [OWN, 'Widget', { resources: { limits: { 'ephemeral-storage': '1Gi' } } }, ['unknown-removal']],
  [OWN, 'Widget', { persistence: { enabled: false, size: '1Gi' } }, ['unknown-removal']],
  [OWN, 'BackupPolicy', { storageClassName: 'fast' }, []],
  ['traefik.io/v1alpha1', 'Middleware', {}, []],
  ['kafka.strimzi.io/v1beta2', 'KafkaUser', {}, []],
])('%s %s with %j is not kept, and its removal gives %j', (apiVersion, kind, spec, codes) => {
  const bench = benchFor(apiVersion);
  bench.synth(shop(resource(apiVersion, kind, 'x', spec)));
  expect(bench.isKept(kind, 'x')).toBe(false);
  expect(bench.synth(shop())).toEqual(codes);
});

describe.each(ENGINES)('on %p', (Engine) => {
  test('a database cannot be renamed, and is deleted in two commits', () => {
    const bench = benchFor(DATABASE.apiVersion, Engine);
    bench.synth(shop(DATABASE));
    expect(bench.isKept('Cluster', 'db')).toBe(true);
    expect(bench.synth(shop({ ...DATABASE, metadata: { name: 'main' } }))).toEqual(['!unsafe-removal']);
    expect(bench.said).toContain("allowRemoval(Ref.object('postgresql.cnpg.io', 'Cluster', 'shop', 'db'))");
    const declared =
      (...objects: object[]) =>
      (cluster: Cluster) => [shop(...objects)(cluster), cluster.allowRemoval(DATABASE_REF)];
    expect(bench.synth(declared())).toEqual(['!removal-phase']);
    expect([bench.synth(declared(DATABASE)), bench.isKept('Cluster', 'db')]).toEqual([['next-phase'], false]);
    expect(bench.synth(declared())).toEqual(['declared-change']);
  });

  test('a database is abandoned in one', () => {
    const bench = benchFor(DATABASE.apiVersion, Engine);
    bench.synth(shop(DATABASE));
    expect(bench.synth((cluster) => [shop()(cluster), cluster.abandon(DATABASE_REF)])).toEqual([]);
  });
});

describe('cluster.protect', () => {
  const widget = (cluster: Cluster) => new ApiObject(shop()(cluster), 'w', { apiVersion: OWN, kind: 'Widget' });

  test.each<[string, (construct: ApiObject) => any]>([
    ['a construct', (construct) => construct],
    ['an object', () => Ref.object('example.test', 'Widget', 'shop', 'w')],
    ['a kind', () => Ref.kind('example.test', 'Widget')],
    ['an API group', () => Ref.apiGroup('example.test')],
    ['a unit', () => Ref.unit('shop')],
  ])('takes %s, and still guards when the call is deleted with the object', (_, target) => {
    const bench = benchFor(OWN);
    expect(bench.synth((cluster) => cluster.protect(target(widget(cluster))))).toEqual([]);
    expect(bench.isKept('Widget', 'w')).toBe(true);
    expect(bench.synth(shop())).toEqual(['!unsafe-removal']);
  });

  test('works on a built-in kind, and on no other object', () => {
    const bench = new Workbench();
    bench.synth((cluster) => [shop(configMap('c'))(cluster), cluster.protect(Ref.configMap('shop', 'c'))]);
    expect([bench.isKept('ConfigMap', 'c'), bench.isKept('ConfigMap', 'other')]).toEqual([true, false]);
  });

  test('warns of a misspelt name', () => {
    const misspelt = Ref.object('example.test', 'Widget', 'shop', 'v');
    expect(benchFor(OWN).synth((cluster) => [widget(cluster), cluster.protect(misspelt)])).toEqual([
      'protects-nothing',
    ]);
  });
});

test('a database in a copied folder is kept too', () => {
  const bench = benchFor(DATABASE.apiVersion);
  const folder = join(bench.dir, 'db');
  mkdirSync(folder);
  writeFileSync(join(folder, 'db.yaml'), JSON.stringify(DATABASE));
  bench.synth((cluster) => new Manifests(shop()(cluster), 'db', { folder }));
  expect(bench.synth(shop())).toEqual(['!unsafe-removal']);
  expect(bench.said).toContain('Nothing would manage it');
});

describe("an engine's own object that was written by hand", () => {
  const kustomization = (spec: object) =>
    resource('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'team', {
      interval: '5m',
      path: './team',
      sourceRef: { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' },
      ...spec,
    });
  const application = (finalizers?: string[]) =>
    resource(
      'argoproj.io/v1alpha1',
      'Application',
      'team',
      {
        project: 'default',
        destination: { server: 'https://kubernetes.default.svc', namespace: 'shop' },
        source: { repoURL: 'https://git.example.test/team.git', path: 'db' },
      },
      { namespace: 'argocd', finalizers },
    );

  test.each<[any, object, boolean]>([
    [FluxBootstrap, kustomization({ prune: true }), true],
    [FluxBootstrap, kustomization({ prune: false, deletionPolicy: 'Delete' }), true],
    [FluxBootstrap, kustomization({ prune: true, deletionPolicy: 'Orphan' }), false],
    [FluxBootstrap, kustomization({ prune: false }), false],
    [ArgoAppOfApps, application(['resources-finalizer.argocd.argoproj.io']), true],
    [ArgoAppOfApps, application(), false],
  ])('is guarded if its deletion cascades (%#)', (Engine, object, cascades) => {
    const bench = new Workbench({ Engine });
    bench.synth(shop(object));
    expect(bench.synth(shop())).toEqual(cascades ? ['!unsafe-removal'] : []);
  });

  test('cannot be pointed at other content while it prunes', () => {
    const bench = new Workbench();
    bench.synth(shop(kustomization({ prune: true })));
    expect(bench.synth(shop(kustomization({ prune: true, path: 'team/', interval: '1m' })))).toEqual([]);
    expect(bench.synth(shop(kustomization({ prune: true, path: './other' })))).toEqual(['!data-loss']);
  });
});
