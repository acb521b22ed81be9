import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { JsonPatch } from 'cdk8s';
import { App, Testing } from 'cdktf';
import {
  ConfigSync,
  FluxBootstrap,
  GitCredentials,
  GitRepo,
  HelmRelease,
  Manifests,
  Ref,
  SecretValue,
  SopsSecret,
  Unit,
  type Cluster,
  type ClusterProps,
  type ConfigSyncProps,
  type FleetProps,
  type UnitProps,
} from 'keelson';
import { ClusterStack } from 'keelson/terraform';
import { fleetSource } from '../../lib/constructs/core/fleet-source';
import { refusalsIn } from '../../lib/engines/config-sync/refusals';
import { chartObjectsOf } from '../../lib/pipeline/charts/masks';
import { buildAll } from '../../lib/workflows/synth/build';
import { ENC, encrypted, RECIPIENT } from '../support/ciphertext';
import { dependenciesOf, expectConfigSyncRules } from '../support/config-sync-rules';
import { addEverything, PRIVATE_REGISTRY } from '../support/everything';
import { folderWith, scratch } from '../support/files';
import { bareCluster, bootstrapOf, chart, CLAIM, expectRefusal, object, parseDocuments, synth } from '../support/fleet';

const SYSTEM = 'config-management-system';
const OTHER = GitRepo.url('https://git.example.test/other');
const isKept = ({ metadata }: any) => metadata.annotations?.['client.lifecycle.config.k8s.io/deletion'] === 'detach';
const policyOf = ({ metadata }: any) => metadata.annotations['configsync.gke.io/deletion-propagation-policy'];
const chartSyncs = (objects: any[]) => objects.filter(({ spec }) => spec?.helm);
const settings = (unit: Unit, metadata = {}) => object(unit, 'v1', 'ConfigMap', 'settings', { metadata });

function setUp(props: ConfigSyncProps = {}, clusterProps: Partial<ClusterProps> = {}, fleetProps: FleetProps = {}) {
  const { fleet, cluster } = bareCluster(clusterProps, fleetProps);
  const engine = new ConfigSync(cluster, 'config-sync', props);
  const unit = (name = 'shop', more: UnitProps = {}) => new Unit(cluster, name, { namespace: 'shop', ...more });
  return { fleet, cluster, engine, unit };
}

test('every add-on synthesizes, each sync keeps the rules, and depends-on is the inferred order', () => {
  const { fleet, cluster, engine } = setUp();
  addEverything(engine);
  const { files, find, cluster: built, objects } = synth(fleet);
  expectConfigSyncRules(bootstrapOf(cluster).rootObjects[0], parseDocuments(files['manifests.yaml']));
  for (const { name, dependsOn } of built.units.filter((unit) => unit.name !== 'config-sync')) {
    const sync = find('RootSync', name);
    expectConfigSyncRules(sync, parseDocuments(files[`${name}/manifests.yaml`] ?? ''));
    expect(dependenciesOf(sync)).toEqual(
      dependsOn.map(({ unit }) => `configsync.gke.io/namespaces/${SYSTEM}/RootSync/${unit}`).sort(),
    );
  }
  expect(dependenciesOf(find('RootSync', 'lan')).join()).toContain('RootSync/metallb');
  expect(() => find('RootSync', 'config-sync')).toThrow();
  expect(find('PodMonitor', 'gitops-engine').spec.podMetricsEndpoints).toEqual([{ portNumber: 8675 }]);
  const moved = chartSyncs(objects).flatMap(({ spec }) => (spec.helm.deployNamespace ? spec.helm.values : []));
  expect(moved).toMatchObject([{ leaderElection: { enabled: false } }, { leaderElection: { enabled: false } }]);
});

const password = SecretValue.fromVariable('password');
const caCertificate = '-----BEGIN CERTIFICATE-----\nAA==\n-----END CERTIFICATE-----\n';
test.each([
  ['ssh', {}, { 'keelson-git': ['ssh', 'known_hosts'] }],
  ['none', { repo: OTHER }, {}],
  [
    'token',
    { repo: GitRepo.url('https://git.example.test/a', { credentials: GitCredentials.token(password), caCertificate }) },
    { 'keelson-git': ['username', 'token'], 'keelson-git-ca': ['cert'] },
  ],
])('the login "%s" has the keys that Config Sync reads', (auth, props, keys) => {
  const { secrets, rootObjects } = bootstrapOf(setUp({}, props).cluster);
  expect(Object.fromEntries(secrets.map(({ name, data }) => [name, Object.keys(data)]))).toEqual(keys);
  const { git } = (rootObjects[0] as any).spec;
  expect([git.auth, git.secretRef?.name, git.caCertSecretRef?.name].filter(Boolean)).toEqual([
    auth,
    ...Object.keys(keys),
  ]);
});

test.each([{ cpu: null }, { list: [null] }, { text: '$$' }, { text: '$(HOME)' }, { text: 'long '.repeat(20_000) }])(
  'values that would not survive inline go through an immutable ConfigMap (%#)',
  (values) => {
    const { fleet, unit } = setUp();
    new HelmRelease(unit(), 'web', { chart: chart(), values });
    const [file, sync] = parseDocuments(synth(fleet).files['shop/manifests.yaml']);
    expect(parseDocuments(file.data['values.yaml'])).toEqual([values]);
    expect(sync.spec.helm).not.toHaveProperty('values');
    expect(dependenciesOf(sync)).toEqual([`/namespaces/${SYSTEM}/ConfigMap/${sync.spec.helm.valuesFileRefs[0].name}`]);
  },
);

test('a unit with the scope of a namespace gets RepoSyncs, their rights and their logins there', () => {
  const { fleet, cluster, engine, unit } = setUp();
  const shop = unit();
  new HelmRelease(shop, 'web', { chart: { ...chart(), credentials: { username: 'ci', password } }, values: { a: 1 } });
  engine.configure(shop, { scope: 'namespace', clusterRole: 'tenant' });
  const { find, files } = synth(fleet);
  expect(find('RoleBinding', 'keelson-sync-shop')).toMatchObject({
    roleRef: { name: 'tenant' },
    subjects: [{ name: 'ns-reconciler-shop-shop-4', namespace: SYSTEM }],
  });
  expect(dependenciesOf(find('RepoSync', 'shop')).join()).toMatch(/RootSync\/namespaces,.*RoleBinding\/keelson-sync/);
  const inner = parseDocuments(files['shop/manifests.yaml']);
  expectConfigSyncRules(find('RepoSync', 'shop'), inner);
  expect(inner[1].spec.helm).toMatchObject({ releaseName: 'web', auth: 'token', values: { a: 1 }, includeCRDs: true });
  const inShop = bootstrapOf(cluster).secrets.filter(({ namespace }) => namespace === 'shop');
  expect(inShop.map(({ name }) => name)).toEqual(['keelson-git', inner[1].spec.helm.secretRef.name]);
});

test.each(['cluster', 'namespace'] as const)('long names stay distinct and within the limits of a %s', (scope) => {
  const { fleet, cluster, engine, unit } = setUp();
  const names = ['a', 'b'].map((last) => 'x'.repeat(52) + last);
  for (const name of names) {
    const long = unit(name, { namespace: 'n'.repeat(35) });
    new HelmRelease(long, name, { chart: chart() });
    engine.configure(long, { scope });
  }
  const { objects } = synth(fleet);
  expect(new Set(chartSyncs(objects).map(({ metadata }) => metadata.name)).size).toBe(2);
  expectConfigSyncRules(bootstrapOf(cluster).rootObjects[0], objects);
});

test('remote units, timing and patches', () => {
  const { fleet, engine, cluster } = setUp({ period: '1m' });
  const digest = `sha256:${'a'.repeat(64)}`;
  new Unit(cluster, 'image', { source: { image: 'oci://registry.example/app', digest } });
  engine.configure(new Unit(cluster, 'git', { source: { repo: OTHER, tag: 'v1', path: 'deploy' } }), {
    period: '5m',
    patches: [{ kind: 'RootSync', operations: [JsonPatch.add('/spec/override/enableShellInRendering', true)] }],
  });
  const { find } = synth(fleet);
  expect(find('RootSync', 'image').spec.oci).toMatchObject({ image: `registry.example/app@${digest}`, period: '1m' });
  expect(find('RootSync', 'git').spec).toMatchObject({
    git: { revision: 'v1', dir: 'deploy', period: '5m' },
    override: { enableShellInRendering: true, namespaceStrategy: 'explicit' },
  });
});

test("the secrets operator runs beside the key, in a namespace that Git doesn't declare", () => {
  const ageKey = { recipient: RECIPIENT, privateKey: SecretValue.fromFile('oak.agekey') };
  const { fleet, cluster, unit } = setUp({}, { ageKey });
  const file = join(scratch(), 'db.enc.yaml');
  const spec = `spec: { secretTemplates: [{ name: db, stringData: { password: "${ENC}" } }] }`;
  writeFileSync(
    file,
    encrypted(`apiVersion: isindir.github.com/v1alpha3\nkind: SopsSecret\nmetadata: { name: db }\n${spec}`),
  );
  new SopsSecret(unit(), 'db', { file });
  const { objects, find } = synth(fleet);
  expect(chartSyncs(objects)[0].spec.helm).toMatchObject({ chart: 'sops-secrets-operator', namespace: SYSTEM });
  expect(() => find('Namespace', SYSTEM)).toThrow();
  expect(dependenciesOf(find('RootSync', 'shop')).join()).toContain('RootSync/sops-secrets-operator');
  expect(bootstrapOf(cluster).secrets).toContainEqual(
    expect.objectContaining({ name: 'keelson-age', namespace: SYSTEM }),
  );
});

describe('deletion', () => {
  test.each([true, false])('with prune: %s', (prune) => {
    const { fleet, unit } = setUp();
    const shop = unit('shop', { prune });
    settings(shop);
    object(shop, 'v1', 'PersistentVolumeClaim', 'data', { spec: { ...CLAIM, storageClassName: '' } });
    new HelmRelease(shop, 'web', { chart: chart() });
    const { find, objects } = synth(fleet);
    const [release] = chartSyncs(objects);
    expect([find('ConfigMap', 'settings'), release].map(isKept)).toEqual([!prune, !prune]);
    expect(isKept(find('PersistentVolumeClaim', 'data'))).toBe(true);
    expect([find('RootSync', 'shop'), release].map(policyOf)).toEqual(['Orphan', 'Foreground']);
  });

  test('only a declared removal cascades', () => {
    const { fleet, cluster, unit } = setUp();
    settings(unit());
    cluster.allowRemoval(Ref.unit('shop'));
    expect(policyOf(synth(fleet).find('RootSync', 'shop'))).toBe('Foreground');
  });

  test('a move must be declared even out of a unit that does not prune, and is marked in both units', () => {
    jest.spyOn(console, 'warn').mockImplementation(() => {});
    const outdir = join(scratch(), 'gitops');
    const declare = (holder: 'old' | 'next', phase?: 'finish') => {
      const { fleet, cluster, unit } = setUp({}, {}, { outdir });
      const units = { old: unit('old', { prune: false }), next: unit('next') };
      const moving = [settings(units[holder]), new HelmRelease(units[holder], 'web', { chart: chart() })];
      if (phase) cluster.move(moving, { from: 'old', phase });
      return fleet;
    };
    declare('old').synth();
    expect(() => declare('next').synth()).toThrow(/unsafe-move[^]*unsafe-move/);
    declare('next', 'finish').synth();
    const [before, after] = [
      parseDocuments(synth(declare('old')).files['old/manifests.yaml']),
      parseDocuments(synth(declare('next', 'finish')).files['next/manifests.yaml']),
    ];
    expect(after.map(isKept)).toEqual([true, true]);
    expect(after).toEqual(before);
  });
});

type Site = ReturnType<typeof setUp>;
const tenant = ({ engine }: Site, unit: Unit) => (engine.configure(unit, { scope: 'namespace' }), unit);
const removed = (cluster: Cluster) => cluster.allowRemoval(Ref.unit('shop'));

test.each<[string, (site: Site) => unknown]>([
  ['range of tags', ({ unit }) => unit('shop', { source: { repo: OTHER, semver: '^1' } })],
  ['no switch for pruning', ({ unit }) => unit('shop', { source: { repo: OTHER }, prune: false })],
  ['would then delete nothing', ({ unit, cluster }) => (unit('shop', { prune: false }), removed(cluster))],
  [
    '"valuesFrom"',
    ({ unit }) => {
      const shop = unit();
      settings(shop);
      new HelmRelease(shop, 'web', { chart: chart(), valuesFrom: [{ kind: 'ConfigMap', name: 'settings' }] });
    },
  ],
  ['keeps the key', ({ unit }) => settings(unit(), { labels: { 'configsync.gke.io/team': 'a' } })],
  ['"metadata.uid"', ({ unit }) => settings(unit(), { uid: 'a' })],
  ['deletionGracePeriodSeconds', ({ unit }) => settings(unit(), { deletionGracePeriodSeconds: 0 })],
  [
    'can only be "disabled"',
    ({ unit }) => settings(unit(), { annotations: { 'configmanagement.gke.io/managed': 'enabled' } }),
  ],
  [
    'a namespace selector',
    ({ unit }) => settings(unit(), { annotations: { 'configmanagement.gke.io/namespace-selector': 'all' } }),
  ],
  [
    'not in "shop"',
    ({ unit }) => settings(unit(), { annotations: { 'config.kubernetes.io/depends-on': '/Namespace/shop' } }),
  ],
  ['only the namespace "shop"', (site) => settings(tenant(site, site.unit()), { namespace: 'default' })],
  ['needs a namespace', (site) => tenant(site, site.unit('shop', { namespace: undefined }))],
  ['RepoSyncs only', ({ engine, unit }) => engine.configure(unit(), { clusterRole: 'admin' })],
])('what Config Sync cannot express is refused: %s', (phrase, declare) => {
  const site = setUp();
  declare(site);
  expectRefusal(site.fleet, 'unsupported', phrase);
});

describe('a namespace on a cluster-scoped object', () => {
  const WIDGET = 'apiVersion: example.test/v1\nkind: Widget\nmetadata: { name: a }\n';

  function transformersOf(Engine: any, files: Record<string, string>) {
    const { fleet, cluster } = bareCluster();
    new Engine(cluster, 'engine');
    cluster.addExisting(Ref.kind('example.test', 'Widget', { clusterScoped: true }));
    const shop = new Unit(cluster, 'shop', { namespace: 'shop' });
    new Manifests(shop, 'site', { folder: folderWith(files) });
    if (!('widget.yaml' in files)) object(shop, 'example.test/v1', 'Widget', 'written');
    return parseDocuments(synth(fleet).files['shop/kustomization.yaml'])[0].transformers.flatMap(parseDocuments);
  }

  test.each<[string, Record<string, string>]>([
    ['a copied file', { 'widget.yaml': WIDGET }],
    ['an unlocked kustomization', { 'widget.yaml': WIDGET, 'kustomization.yaml': 'resources: [widget.yaml]' }],
    ['the code, beside a copied file', { 'map.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }' }],
  ])('is taken off again for an object of %s, but not on Flux', (_, files) => {
    const [first, ...corrections] = transformersOf(ConfigSync, files);
    expect(corrections).toMatchObject([{ target: { group: 'example\\.test', kind: 'Widget' } }]);
    expect(JSON.parse(corrections[0].patch).at(-1)).toEqual({ op: 'remove', path: '/metadata/namespace' });
    expect(transformersOf(FluxBootstrap, files)).toEqual([first]);
  });

  test.each([
    [undefined, ['unsupported']],
    [true, []],
    [false, []],
  ])('with clusterScoped: %s, a kind that sounds cluster-scoped gives %j', (clusterScoped, codes) => {
    const { fleet, cluster, unit } = setUp();
    cluster.addExisting(Ref.kind('example.test', 'ClusterPolicy', { clusterScoped }));
    object(unit(), 'example.test/v1', 'ClusterPolicy', 'a');
    expect(buildAll(fleetSource(fleet)).findings.map(({ code }) => code)).toEqual(codes);
  });

  test("is among what Config Sync refuses in a chart's objects", () => {
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' };
    const map = { apiVersion: 'v1', kind: 'ConfigMap' };
    const documents = [
      { ...role, metadata: { name: 'stray', namespace: 'shop' } },
      { ...role, metadata: { name: 'fine' } },
      { ...map, metadata: { name: 'twice', namespace: 'shop', creationTimestamp: null } },
      { ...map, metadata: { name: 'twice' } },
      { ...map, metadata: { name: 'labelled', labels: { 'configsync.gke.io/team': 'a' } } },
    ].map((document) => ({ template: 'templates/all.yaml', document, again: document }));
    const refusals = [...refusalsIn({ objects: chartObjectsOf(documents, 'shop') })];
    expect(refusals.map(([{ manifest }, refusal]) => `${manifest.metadata.name}: ${refusal}`)).toEqual([
      'stray: its template gives it a namespace, but its kind has none',
      'twice: the chart renders it twice',
      'labelled: it keeps the key "configsync.gke.io/team" for itself',
    ]);
  });
});

test("wrong props and the root's name are refused", () => {
  expectRefusal(() => setUp({ version: '1.21.0', manifest: { file: 'a.yaml' } }), 'invalid-prop', 'Keep one');
  expectRefusal(() => setUp({ manifest: { url: 'http://files.example.test/a' } }), 'invalid-prop', 'sha256');
  const login = expectRefusal(() => setUp({ manifest: { url: 'https://a:hunter2@example.test/a' } }), 'invalid-prop');
  expect(JSON.stringify(login)).not.toContain('hunter2');
  expectRefusal(() => setUp({}, {}, PRIVATE_REGISTRY), 'invalid-prop', 'imageRegistry');
  const { fleet, unit } = setUp();
  unit('root-sync');
  expectRefusal(fleet, 'duplicate-unit', 'root-sync');
});

test('Terraform fetches the pinned release, under addresses made of the cluster and the role', () => {
  const { data, resource } = JSON.parse(Testing.synth(new ClusterStack(new App(), setUp().cluster), true));
  expect(data.http.keelson_oak_manifest.url).toMatch(/^https:.*\/v1\.22\.0\/config-sync-manifest\.yaml$/);
  expect(Object.keys(resource.helm_release)).toEqual(
    ['cleanup', 'engine', 'identity_oak', `namespace_${SYSTEM}`, 'reclaim', 'root'].map(
      (role) => `keelson_oak_${role}`,
    ),
  );
});

describe('units in the root sync', () => {
  test('wait object by object for what they come after, and other syncs wait for them', () => {
    const { fleet, cluster, engine, unit } = setUp({ scope: 'root' });
    const [db, web, own] = [unit('db'), unit('web'), unit('own')];
    settings(db);
    new HelmRelease(db, 'cache', { chart: chart(), provides: [] });
    object(web, 'v1', 'ConfigMap', 'first');
    const annotations = { 'config.kubernetes.io/depends-on': '/namespaces/shop/ConfigMap/first' };
    object(web, 'v1', 'ConfigMap', 'second', { metadata: { annotations } });
    object(own, 'v1', 'ConfigMap', 'third');
    web.addDependency(db);
    own.addDependency(web);
    engine.configure(own, { scope: 'cluster' });
    const { files, find } = synth(fleet);
    const [{ resources }] = parseDocuments(files['kustomization.yaml']);
    expect(resources).toEqual(['manifests.yaml', 'db', 'namespaces', 'web']);
    const all = resources.flatMap((path: string) => parseDocuments(files[path] ?? files[`${path}/manifests.yaml`]));
    expectConfigSyncRules(bootstrapOf(cluster).rootObjects[0], all);
    const waits = (object: any) => dependenciesOf(object).map((name) => name.replace(/.*\/|-\w{8}$/g, ''));
    expect(waits(find('ConfigMap', 'settings'))).toEqual(['shop']);
    expect(waits(find('ConfigMap', 'second'))).toEqual(expect.arrayContaining(['first', 'settings', 'cache']));
    expect(waits(find('RootSync', 'own'))).toEqual(expect.arrayContaining(['first', 'second']));
    expect(waits(find('ConfigMap', 'third'))).toEqual([]);
  });

  test("cannot be remote, nor hold a chart's kinds", () => {
    const remote = setUp({ scope: 'root' });
    new Unit(remote.cluster, 'other', { source: { repo: OTHER } });
    expectRefusal(remote.fleet, 'unsupported', 'cannot read');
    const { fleet, unit } = setUp({ scope: 'root' });
    new HelmRelease(unit(), 'operator', { chart: chart(), provides: [Ref.kind('example.test', 'Widget')] });
    object(unit('widgets'), 'example.test/v1', 'Widget', 'w');
    expectRefusal(fleet, 'unsupported', 'the kind Widget');
  });

  test('trade objects freely, but cannot leave the root unawares', () => {
    jest.spyOn(console, 'warn').mockImplementation(() => {});
    const outdir = join(scratch(), 'gitops');
    const write = (name: string, scope: 'root' | 'cluster') => {
      const { fleet, engine, unit } = setUp({}, {}, { outdir });
      const holder = unit(name);
      settings(holder);
      engine.configure(holder, { scope });
      return fleet.synth().findings;
    };
    write('one', 'root');
    expect(write('two', 'root')).toEqual([]);
    expectRefusal(() => write('two', 'cluster'), 'unsafe-move', 'leaves the root sync');
  });
});
