// Layouts from real repositories that look like a mistake, each beside the mistake itself.
import {
  after,
  application,
  chartSource,
  configMap,
  type Fixture,
  folder,
  helmRelease,
  kustomization,
  namespace,
  object,
  URL,
} from '../lab/repository';
import { check, oneApp, search } from '../support/repository';

const codesOf = async (files: Fixture) => (await search(files)).codes;
const SYNC = 'clusters/oak/sync.yaml';
const source = (name: string, url: string) =>
  object('source.toolkit.fluxcd.io/v1', 'GitRepository', name, 'flux-system', { spec: { interval: '1h', url } });

test.each([
  ['https://git.example.test/ops/game', ['clusters/oak']],
  [URL, ['clusters/oak', 'deploy']],
])('a sync that reads %s, with the path of its own folder, gives the entries %j', async (url, paths) => {
  const { entries } = await search({
    'clusters/oak/flux-system/gotk-sync.yaml': [
      source('flux-system', URL),
      kustomization('flux-system', { path: './clusters/oak' }),
    ],
    [SYNC]: [kustomization('deploy')],
    'deploy/game.yaml': [
      source('game', url),
      kustomization('game', { path: './deploy', sourceRef: { kind: 'GitRepository', name: 'game' } }),
    ],
  });
  expect(entries).toEqual(paths);
});

test('an empty project is "default"', async () => {
  const inProject = (project: string) => ({
    ...oneApp([configMap('a', 'default')]),
    'apps/all.yaml': [application('shop', 0, [folder('shop')], { project })],
  });
  expect((await check(inProject(''))).codes).toEqual([]);
  expect((await check(inProject('team'))).codes).toEqual(['warning missing-reference']);
});

test("a project counts if it goes to the engine's own cluster by a name", async () => {
  const on = (name: string) => ({ destination: { name, namespace: 'default' } });
  const project = object('argoproj.io/v1alpha1', 'AppProject', 'team', 'argocd', {
    spec: { sourceRepos: ['*'], destinations: [{ name: '*', namespace: '*' }] },
  });
  const fleet = (home: string) => ({
    'apps/all.yaml': [
      application('projects', 0, [folder('projects')], on(home)),
      application('more', 0, [folder('more')], on('hub')),
    ],
    'projects/all.yaml': [project],
    'more/all.yaml': [application('shop', 0, [folder('shop')], { ...on('edge'), project: 'team' })],
    'shop/all.yaml': [configMap('a', 'default')],
  });
  expect((await check(fleet('hub'))).codes).toEqual([]);
  expect((await check(fleet('other'))).codes).toEqual(['warning missing-reference']);
});

describe('what ClusterTool installs first', () => {
  const fleet = (name: string): Fixture => {
    const [repository, release] = helmRelease(name, { install: { createNamespace: true } });
    const inOwnNamespace = [repository, release].map((one) => ({ ...one, metadata: { name, namespace: name } }));
    return {
      [SYNC]: [kustomization(name, { path: `./system/${name}/app` })],
      [`system/${name}/app/all.yaml`]: inOwnNamespace,
    };
  };
  const settings = { 'clusters/oak/clusterenv.yaml': '# VIP: 192.0.2.1\n' };

  test('is there in time', async () => {
    expect(await codesOf({ ...fleet('cert-manager'), ...settings })).toEqual([]);
    expect(await codesOf(fleet('cert-manager'))).toEqual(['error namespace-order']);
  });

  test('does not include every release', async () => {
    expect(await codesOf({ ...fleet('shop'), ...settings })).toEqual(['error namespace-order']);
  });
});

test.each([
  ['longhorn-crd', []],
  ['other-crd', ['warning crd-order']],
])('a kind beside its chart, after the chart %s, gives %j', async (chart, codes) => {
  const files = {
    [SYNC]: [kustomization('crds'), kustomization('core', after('crds'))],
    'crds/all.yaml': helmRelease(chart),
    'core/all.yaml': [...helmRelease('longhorn'), object('longhorn.io/v1beta1', 'Setting', 'a', 'default')],
  };
  expect(await codesOf(files)).toEqual(codes);
});

test.each([
  [helmRelease('gate'), []],
  [[configMap('b', 'default')], ['warning unordered']],
])('a Namespace comes in time only for a unit that waits for a release', async (gate, codes) => {
  const files = {
    [SYNC]: [kustomization('shop', after('gate')), kustomization('spaces'), kustomization('gate')],
    'shop/all.yaml': [configMap('a', 'shop')],
    'spaces/all.yaml': [namespace('shop')],
    'gate/all.yaml': gate,
  };
  expect(await codesOf(files)).toEqual(codes);
});

test.each([
  [{ DB_PASSWORD: '${DB_PASSWORD}', OIDC_SCOPE: 'openid email' }, []],
  [{ DB_PASSWORD: '${DB_PASSWORD}', LICENSE: 'amber lamp' }, ['warning plaintext-secret']],
  [{ DB_PASSWORD: '${DB_PASSWORD}', SESSION: 'x7Kq9mZ2' }, ['warning plaintext-secret']],
  [{ DB_PASSWORD: '${DB_PASSWORD}', NEO4J_AUTH: 'admin/swordfish' }, ['warning plaintext-secret']],
  [{ DB_PASSWORD: '${DB_PASSWORD}', ENCRYPTION: 'kQzXvBnMwErT' }, ['warning plaintext-secret']],
  [{ OIDC_SCOPE: 'openid email' }, ['warning plaintext-secret']],
])('a Secret with %j gives %j', async (stringData, codes) => {
  const variables = { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'site', optional: true }] } };
  const files = {
    [SYNC]: [kustomization('shop', variables)],
    'shop/all.yaml': [object('v1', 'Secret', 'shop', 'default', { stringData })],
  };
  expect((await codesOf(files)).filter((code) => code.endsWith('plaintext-secret'))).toEqual(codes);
});

test.each([
  [{ persistence: { tokens: { storageClass: 'longhorn', size: '100Mi' } } }, []],
  [{ env: { STRATEGIES_ACCESS_TOKEN: 'jwt' } }, []],
  [{ env: { STRATEGIES_ACCESS_TOKEN: 'x7Kq9mZ2pL' } }, ['warning literal-password']],
])('the values %j give %j', async (valuesObject, codes) => {
  expect((await check(oneApp([configMap('a', 'default')], chartSource('web', { valuesObject })))).codes).toEqual(codes);
});

test('an unread chart does not excuse an issuer that Git has and nothing applies', async () => {
  const certificate = object('cert-manager.io/v1', 'Certificate', 'web', 'default', {
    spec: { secretName: 'web', dnsNames: ['a.test'], issuerRef: { kind: 'ClusterIssuer', name: 'own' } },
  });
  const files = oneApp(
    [certificate],
    chartSource('cert-manager', { valuesObject: { crds: { enabled: true }, issuerRef: { name: 'own' } } }),
  );
  const issuer = object('cert-manager.io/v1', 'ClusterIssuer', 'own', undefined, { spec: { selfSigned: {} } });
  expect((await check(files)).codes).toEqual([]);
  expect((await check({ ...files, 'shop/issuers/own.yaml': [issuer] })).said).toContain('needs ClusterIssuer "own"');
});

test.each([
  [null, []],
  ['x', ['warning unknown-field']],
])('an unknown field with the value %j, which the engine drops, gives %j', async (leftover, codes) => {
  expect((await check(oneApp([{ ...configMap('a', 'default'), leftover }]))).codes).toEqual(codes);
});

test.each([
  ['Service', []],
  ['Gateway', ['needs Gateway kube-system/internal']],
])('a missing %s in kube-system', async (kind, said) => {
  const target = { name: 'internal', namespace: 'kube-system' };
  const spec = kind === 'Gateway' ? { parentRefs: [target] } : { rules: [{ backendRefs: [{ ...target, port: 80 }] }] };
  const route = object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'web', 'kube-system', { spec });
  expect((await check(oneApp([route]))).said.match(/needs \w+ kube-system\/internal/g) ?? []).toEqual(said);
});

test.each([
  ['kubectl annotate secret login sync=now', ['warning missing-reference']],
  ['kubectl create secret generic login', []],
])('a script with "%s" gives %j', async (line, codes) => {
  const pod = object('v1', 'Pod', 'web', 'default', {
    spec: { containers: [{ name: 'web', image: 'a', envFrom: [{ secretRef: { name: 'login' } }] }] },
  });
  const script = `kubectl create secret generic other\n${line}\n`;
  expect((await check({ ...oneApp([pod]), 'tasks.sh': script })).codes).toEqual(codes);
});

const publicKey = (letter: string) => `age1${letter.repeat(58)}`;

test.each([
  ['the key of a file', `# public key: ${publicKey('q')}\r\n`, '', 1],
  ['no comment', '', '', 1],
  ['another key', `# public key: ${publicKey('p')}\n`, '', 0],
  ['git-crypt', '', '/ filter=git-crypt\n*.pem filter=git-crypt diff=git-crypt\n', 0],
])('a private age key in Git, with %s', async (_, comment, attributes, count) => {
  const { findings } = await search({
    [SYNC]: [kustomization('shop')],
    'shop/all.yaml': [configMap('a', 'default')],
    'talos/secrets.yaml': `sops:\n  age:\n    - recipient: ${publicKey('q')}\n`,
    'sops/age.pem': `${comment}AGE-SECRET-KEY-1${'ACDEFGHJKLMNPQRSTUVWXYZ023456'.repeat(2)}\n`,
    '.gitattributes': attributes,
  });
  expect(findings.map(({ code }) => code)).toEqual(Array(count).fill('plaintext-secret'));
  expect(JSON.stringify(findings)).not.toContain('AGE-SECRET-KEY');
});

test.each([
  ['kube-prometheus-stack-crds', []],
  ['other-crds', ['warning crd-order']],
])('a kind beside its chart, after the unread unit %s, gives %j', async (name, codes) => {
  const monitor = object('monitoring.coreos.com/v1', 'PodMonitor', 'a', 'default', { spec: { selector: {} } });
  const files = {
    [SYNC]: [
      source('flux-system', URL),
      source('charts', 'https://git.example.test/others/charts'),
      kustomization('apps', after(name)),
      kustomization(name, { path: '.', sourceRef: { kind: 'GitRepository', name: 'charts' } }),
    ],
    'apps/all.yaml': [...helmRelease('kube-prometheus-stack'), monitor],
  };
  expect(await codesOf(files)).toEqual(codes);
});

test('a PodSecurityPolicy needs no namespace, and one class from two units is one default', async () => {
  const storageClass = object('storage.k8s.io/v1', 'StorageClass', 'zfs', undefined, {
    metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
    provisioner: 'zfs',
  });
  const files = {
    [SYNC]: [kustomization('a'), kustomization('b')],
    'a/all.yaml': [storageClass, object('policy/v1beta1', 'PodSecurityPolicy', 'strict')],
    'b/all.yaml': [storageClass],
  };
  expect(await codesOf(files)).toEqual(['error unserved-version', 'warning two-owners']);
});

test.each([
  ['service-node-port-range: 80-32767', []],
  ['# service-node-port-range: 80-32767', ['warning node-port']],
])('a low node port, with %j in the settings of the nodes, gives %j', async (line, codes) => {
  const service = object('v1', 'Service', 'web', 'default', {
    spec: { type: 'NodePort', ports: [{ port: 80, nodePort: 80 }] },
  });
  expect((await check({ ...oneApp([service]), 'talos/patch.yaml': line })).codes).toEqual(codes);
});

test.each([
  [443, []],
  [8443, ['warning no-effect']],
])('the scheme https on an Ingress for the port %j gives %j', async (number, codes) => {
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'web', 'default', {
    metadata: { annotations: { 'traefik.ingress.kubernetes.io/service.serversscheme': 'https' } },
    spec: { defaultBackend: { service: { name: 'web', port: { number } } } },
  });
  const service = object('v1', 'Service', 'web', 'default', { spec: { ports: [{ port: number }] } });
  expect((await check(oneApp([ingress, service]))).codes).toEqual(codes);
});

test('a source that is asked for in the wrong namespace is missing, although Git lacks that namespace', async () => {
  const sourceRef = { kind: 'HelmRepository', name: 'web', namespace: 'web' };
  const release = helmRelease('web', { chart: { spec: { chart: 'web', sourceRef } } });
  expect(await codesOf({ [SYNC]: [kustomization('shop')], 'shop/all.yaml': release })).toEqual([
    'warning missing-reference',
  ]);
});

test.each([
  [{ reconciledAt: '2024-03-01T00:00:00Z' }, []],
  [undefined, ['error missing-file']],
])('Applications with the status %j, whose folders are gone, give %j', async (status, codes) => {
  const files = {
    '.git/config': `[remote "origin"]\n  url = ${URL}\n`,
    'root.yaml': [application('root', 0, [folder('apps')])],
    'apps/all.yaml': ['shop', 'blog'].map((name) => application(name, 0, [folder(name)])),
    'shop/all.yaml': [configMap('a', 'default')],
    'blog/all.yaml': [configMap('b', 'default')],
    'saved.yaml': ['one', 'two', 'three'].map((name) => ({ ...application(name, 0, [folder('earlier')]), status })),
  };
  expect(await codesOf(files)).toEqual(codes);
});
