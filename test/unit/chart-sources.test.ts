// Where charts come from, on each engine; and what is known about them without a lock.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { JsonPatch } from 'cdk8s';
import {
  ArgoAppOfApps,
  CertManager,
  ConfigSync,
  FluxBootstrap,
  GitCredentials,
  GitRepo,
  HelmRelease,
  NfsProvisioner,
  SecretValue,
  Unit,
  type Cluster,
} from 'keelson';
import { emptyLock, formatLock, parseLock } from '../../lib/model/formats/lock';
import { traceValue } from '../../lib/pipeline/charts/trace';
import { scratch } from '../support/files';
import { bareCluster, chart, expectRefusal, synth } from '../support/fleet';
import { Tugboat } from '../support/third-party-engine';
import { app, deployment, resource, Workbench } from '../support/guard';

const CA = '-----BEGIN CERTIFICATE-----\nQUJD\n-----END CERTIFICATE-----\n';
const credentials = { username: 'ann', password: SecretValue.fromVariable('charts') };

function folder(files: Record<string, string>) {
  const top = scratch();
  for (const [path, text] of Object.entries({
    'Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    ...files,
  })) {
    mkdirSync(dirname(join(top, path)), { recursive: true });
    writeFileSync(join(top, path), text);
  }
  return top;
}

function fleetWith(Engine: any, props: any, fleetProps = {}, engineProps = {}) {
  const { fleet, cluster } = bareCluster({}, fleetProps);
  new Engine(cluster, 'engine', engineProps);
  new HelmRelease(app(cluster, 'shop'), 'web', props);
  return fleet;
}

const secretsOf = (built: ReturnType<typeof synth>) =>
  built.cluster.bootstrap.secrets.map(({ namespace, name }) => `${namespace}/${name}`);

describe('a folder of the project', () => {
  const files = { 'templates/a.yaml': 'a', 'templates/a.bak': 'old', '.helmignore': '  *.bak\r\n' };

  test('is copied without what Helm ignores, and Argo CD reads the copy', () => {
    const built = synth(fleetWith(ArgoAppOfApps, { chart: { path: folder(files) } }));
    expect(Object.keys(built.files).filter((path) => path.startsWith('shop/'))).toEqual([
      'shop/_charts/web/Chart.yaml',
      'shop/_charts/web/templates/a.yaml',
    ]);
    expect(built.find('Application', 'shop').spec.source).toMatchObject({
      path: 'gitops/oak/shop/_charts/web',
      helm: { releaseName: 'web' },
    });
  });

  test('gets a version on Flux that changes with its files, and only with them', () => {
    const versionOf = (text: string) =>
      synth(fleetWith(FluxBootstrap, { chart: { path: folder({ 'templates/a.yaml': text }) } })).files[
        'shop/_charts/web/Chart.yaml'
      ].match(/version: (.*)/)?.[1];
    expect(versionOf('a\n')).toMatch(/^"?1\.0\.0-h[0-9a-f]{8}"?$/);
    expect([versionOf('a\r\n') === versionOf('a\n'), versionOf('b\n') === versionOf('a\n')]).toEqual([true, false]);
  });

  test('with a .helmignore that Helm would take for one line is refused', () => {
    const path = folder({ ...files, '.helmignore': '# old\r*.bak\r' });
    expectRefusal(fleetWith(ArgoAppOfApps, { chart: { path } }), 'unreadable-file', 'carriage return');
  });

  test('must be a whole chart', () => {
    expectRefusal(
      fleetWith(FluxBootstrap, { chart: { path: folder({ 'Chart.yaml': 'name: web' }) } }),
      'invalid-prop',
      'a name and a version',
    );
    const path = folder({ 'Chart.yaml': 'name: web\nversion: 1.0.0\ndependencies: [{ name: db }]' });
    expectRefusal(fleetWith(FluxBootstrap, { chart: { path } }), 'missing-file', 'helm dependency build');
  });
});

test('a chart in Git gets a source and a login beside its release', () => {
  const repo = GitRepo.url('https://git.example.test/charts', {
    credentials: GitCredentials.token(SecretValue.fromVariable('token')),
  });
  const props = { chart: { repo, path: 'web', tag: 'v1' } };
  const flux = synth(fleetWith(FluxBootstrap, props));
  const { spec } = flux.find('GitRepository', 'web-chart');
  expect(spec).toMatchObject({ url: 'https://git.example.test/charts', ref: { tag: 'v1' } });
  expect(flux.find('HelmRelease', 'web').spec.chart.spec).toMatchObject({
    chart: './web',
    sourceRef: { name: 'web-chart' },
  });
  expect(secretsOf(flux)).toContain(`shop/${spec.secretRef.name}`);
  const argo = synth(fleetWith(ArgoAppOfApps, props));
  expect(argo.find('Application', 'shop').spec.source).toMatchObject({ path: 'web', targetRevision: 'v1' });
  expect(secretsOf(argo)).toContain(`argocd/${spec.secretRef.name}`);
});

test('a private CA reaches each engine', () => {
  const props = { chart: { ...chart(), caCertificate: CA } };
  const [flux, argo, configSync] = [FluxBootstrap, ArgoAppOfApps, ConfigSync].map((Engine) =>
    synth(fleetWith(Engine, props)),
  );
  expect(secretsOf(flux)).toContain(`shop/${flux.find('HelmRepository', 'web').spec.certSecretRef.name}`);
  expect(argo.valuesOf('engine').configs.tls.certificates).toEqual({ 'charts.example.test': CA });
  const { helm } = configSync.objects.find(({ spec }) => spec?.helm).spec;
  expect(secretsOf(configSync)).toContain(`config-management-system/${helm.caCertSecretRef.name}`);
});

test('a chart can leave the mirror', () => {
  const mirror = { chartMirror: { repository: 'https://mirror.example.test' } };
  const urlOf = (more: object) =>
    synth(fleetWith(FluxBootstrap, { chart: { ...chart(), ...more } }, mirror)).find('HelmRepository', 'web').spec.url;
  expect([urlOf({}), urlOf({ mirror: false })]).toEqual(['https://mirror.example.test', 'https://charts.example.test']);
});

test('an OCI source has a login, except on Config Sync', () => {
  const withSource = (Engine: any) => {
    const { fleet, cluster } = bareCluster();
    new Engine(cluster, 'engine');
    new Unit(cluster, 'shop', { source: { image: 'oci://registry.example/shop', tag: 'v1', credentials } });
    return fleet;
  };
  const flux = synth(withSource(FluxBootstrap));
  const { name } = flux.find('OCIRepository', 'shop').spec.secretRef;
  expect(flux.cluster.bootstrap.secrets.find((one) => one.name === name)).toMatchObject({
    namespace: 'flux-system',
    type: 'kubernetes.io/dockerconfigjson',
  });
  expect(secretsOf(synth(withSource(ArgoAppOfApps)))).toContain(`argocd/${name}`);
  expectRefusal(withSource(ConfigSync), 'unsupported', 'with a password');
});

const patches = [{ kind: 'Deployment', operations: [JsonPatch.add('/spec/paused', true)] }];
test.each([
  [ArgoAppOfApps, () => ({ chart: chart(), patches }), {}, 'unsupported'],
  [ConfigSync, () => ({ chart: chart(), patches }), {}, 'unsupported'],
  [ConfigSync, () => ({ chart: { path: folder({}) } }), {}, 'unsupported'],
  [
    ConfigSync,
    () => ({ chart: { repo: GitRepo.url('https://git.example.test/charts'), path: 'web' } }),
    {},
    'unsupported',
  ],
  [Tugboat, () => ({ chart: { path: folder({}) } }), {}, 'unsupported'],
  [FluxBootstrap, () => ({ chart: { path: folder({}) } }), { multiTenant: true }, 'unsupported'],
  [FluxBootstrap, () => ({ chart: chart(), patches, beforeEngine: true }), {}, 'bootstrap-need'],
])('what an engine cannot do is refused: %#', (Engine, props, engineProps, code) => {
  expectRefusal(fleetWith(Engine, props(), {}, engineProps), code, 'cannot');
});

test("on Config Sync, cert-manager's check is off unless the values turn it on", () => {
  const enabled = (Engine: any, values = {}) => {
    const { fleet, cluster } = bareCluster();
    new Engine(cluster, 'engine');
    new CertManager(cluster, 'certs', { values });
    return synth(fleet).valuesOf('certs').startupapicheck?.enabled;
  };
  expect([
    enabled(ConfigSync),
    enabled(ConfigSync, { startupapicheck: { enabled: true } }),
    enabled(FluxBootstrap),
  ]).toEqual([false, true, undefined]);
});

describe('without a lock', () => {
  test('a change of values is a warning', () => {
    const bench = new Workbench();
    const withValues = (values: object) => (cluster: Cluster) =>
      new HelmRelease(app(cluster, 'shop'), 'db', { chart: chart(), values: { ...values } });
    bench.commit(withValues({ a: 1, b: true }));
    expect(bench.synth(withValues({ b: true, a: 1 }))).toEqual([]);
    expect(bench.synth(withValues({ a: 1, b: false }))).toEqual(['unjudged-change']);
  });

  test("the NFS provisioner's volume cannot get another server", () => {
    const bench = new Workbench();
    const nas = (server: string) => (cluster: Cluster) =>
      new NfsProvisioner(cluster, 'nas', { server, path: '/a', mountOptions: ['nfsvers=4.1'] });
    bench.commit(nas('a.example'));
    expect(bench.synth(nas('b.example'))).toEqual(['unjudged-change', '!immutable-field']);
  });
});

describe('kubernetesVersion', () => {
  const sidecar = deployment('web', { initContainers: [{ name: 'a', image: 'a', restartPolicy: 'Always' }] });
  const budget = resource('policy/v1beta1', 'PodDisruptionBudget', 'web', { maxUnavailable: 1 });
  const attributes = {
    ...resource('storage.k8s.io/v1', 'VolumeAttributesClass', 'fast'),
    driverName: 'a.test',
    parameters: { a: 'b' },
  };
  test.each([
    ['1.27', sidecar, ['!unknown-field']],
    ['v1.28.3-gke.1', sidecar, []],
    ['1.24', budget, []],
    ['1.25', budget, ['!unserved-version']],
    ['1.33', attributes, ['!unserved-version']],
    [undefined, deployment('web', { workloadRef: {} }), []],
    ['1.34', deployment('web', { workloadRef: {} }), ['!unknown-field']],
  ])('%s decides the kinds and fields: %#', (kubernetesVersion, object, codes) => {
    expect(
      new Workbench({ Engine: ConfigSync, cluster: { kubernetesVersion } }).synth((cluster) =>
        app(cluster, 'shop', [object]),
      ),
    ).toEqual(codes);
  });

  test('must suit the built-in charts, and be a version', () => {
    expect(new Workbench({ cluster: { kubernetesVersion: '1.30' } }).synth(() => {})).toEqual(['!kubernetes-version']);
    expectRefusal(() => bareCluster({ kubernetesVersion: 'latest' }), 'invalid-prop', '"1.31"');
  });
});

test('a node port is in the usual range, and has one Service', () => {
  const service = (name: string, nodePort: number) =>
    resource('v1', 'Service', name, {
      type: 'NodePort',
      ports: ['TCP', 'UDP'].map((protocol) => ({ name: protocol.toLowerCase(), port: 53, protocol, nodePort })),
    });
  const codesOf = (...objects: object[]) => new Workbench().synth((cluster) => app(cluster, 'shop', objects));
  expect([
    codesOf(service('a', 30053)),
    codesOf(service('a', 53)),
    codesOf(service('a', 30053), service('b', 30053)),
  ]).toEqual([[], ['node-port'], ['!node-port']]);
});

test('a value is named as the cause only if it fits best', () => {
  const manifest: any = { spec: { replicas: 2, host: 'a.example', paused: true } };
  expect(traceValue({ web: { replicas: 2 }, workers: 2 }, manifest, ['spec', 'replicas'])).toEqual(['web', 'replicas']);
  expect(traceValue({ names: ['a.example'] }, manifest, ['spec', 'host'])).toEqual(['names', 0]);
  expect(traceValue({ a: { replicas: 2 }, b: { replicas: 2 } }, manifest, ['spec', 'replicas'])).toBeUndefined();
  expect(traceValue({ enabled: true }, manifest, ['spec', 'paused'])).toBeUndefined();
});

test('the lock has equal facts once, and reads them back', () => {
  const entry = {
    chart: 'web 1.0.0 a',
    provides: ['/Service/shop/web'],
    alsoProvides: [],
    needs: [],
    optionalNeeds: [],
    objects: {},
  };
  const lock = { ...emptyLock(), releases: { 'shop/web 1': entry, 'shop/web 2': { ...entry, clusters: ['elm'] } } };
  const text = formatLock(lock);
  expect(text.match(/Service/g)).toHaveLength(1);
  expect(parseLock(Buffer.from(text), 'keelson.lock')).toEqual(lock);
});
