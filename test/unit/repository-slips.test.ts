// Typing errors that an unread part of the cluster must not excuse, each beside the right spelling.
import {
  after,
  application,
  chartSource,
  configMap,
  type Fixture,
  folder,
  helmRelease,
  kustomization,
  object,
  URL,
} from '../lab/repository';
import { check, oneApp, search } from '../support/repository';

const codesOf = async (...objects: object[]) =>
  (await check(oneApp(objects))).codes.filter((code) => !code.endsWith('missing-kind'));
const deployment = (container = {}) =>
  object('apps/v1', 'Deployment', 'frontend', 'default', {
    spec: {
      selector: { matchLabels: { app: 'frontend' } },
      template: {
        metadata: { labels: { app: 'frontend' } },
        spec: { containers: [{ name: 'web', image: 'a', ports: [{ name: 'http', containerPort: 80 }], ...container }] },
      },
    },
  });

test.each([
  ['helm.toolkit.fluxcd.io/v2', 'Helmrelease', ['error unknown-kind']],
  ['argoproj.io/v1alpha1', 'Aplication', ['error unknown-kind']],
  ['argoproj.io/v1alpha1', 'Workflow', []],
  ['traefik.io/v1alpa1', 'IngressRoute', ['error invalid-field']],
  ['traefik.io/v1alpha2', 'IngressRoute', []],
  ['a.azure.test/v1api20200601', 'Group', []],
])('%s %s gives %j', async (apiVersion, kind, codes) => {
  expect(await codesOf(object(apiVersion, kind, 'a', 'default'))).toEqual(codes);
});

test.each([
  ['fronted', ['warning missing-reference']],
  ['frontend', []],
  ['frontend2', []],
])('a Service that selects %s gives %j', async (app, codes) => {
  const service = object('v1', 'Service', 'shop', 'default', { spec: { selector: { app }, ports: [{ port: 80 }] } });
  expect(await codesOf(deployment(), service)).toEqual(codes);
});

test.each([
  ['web', ['warning missing-port']],
  ['http', []],
  [9000, []],
])('a probe for the port %j gives %j', async (port, codes) => {
  expect(await codesOf(deployment({ readinessProbe: { httpGet: { port } } }))).toEqual(codes);
});

test.each([
  ['reader', 'worker', []],
  ['raeder', 'worker', ['warning missing-reference']],
  ['reader', 'workre', ['warning missing-reference']],
  ['other', 'stranger', []],
])('a binding of the Role %s to %s gives %j', async (role, account, codes) => {
  const rbac = 'rbac.authorization.k8s.io';
  const binding = object(`${rbac}/v1`, 'RoleBinding', 'a', 'default', {
    roleRef: { apiGroup: rbac, kind: 'Role', name: role },
    subjects: [{ kind: 'ServiceAccount', name: account }],
  });
  const given = [
    object(`${rbac}/v1`, 'Role', 'reader', 'default'),
    object('v1', 'ServiceAccount', 'worker', 'default'),
  ];
  expect(await codesOf(...given, binding)).toEqual(codes);
});

test.each([
  ['kube-public-basic-auth@kubernetescrd, other@file', []],
  ['default-basic-auth@kubernetescrd', ['warning missing-reference']],
  ['kube-pubilc-basic-auth@kubernetescrd', ['warning missing-reference']],
  ['default-ak-outpost-proxy@kubernetescrd', []],
  ['unknown-basic-auth@kubernetescrd', []],
  ['kube-public-basic-auth', ['warning missing-reference']],
  ['${MIDDLEWARES}', []],
])('an Ingress with the middlewares %s gives %j', async (list, codes) => {
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'shop', 'default', {
    metadata: { annotations: { 'traefik.ingress.kubernetes.io/router.middlewares': list } },
    spec: { rules: [{ host: 'a.test' }] },
  });
  expect(await codesOf(ingress, object('traefik.io/v1alpha1', 'Middleware', 'basic.auth', 'kube-public'))).toEqual(
    codes,
  );
});

const binding = (subject: object) =>
  object('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', 'a', undefined, {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'admin' },
    subjects: [subject],
  });

test.each([
  ['is not in Git', ['warning missing-reference'], []],
  ['has no binding', ['warning missing-reference'], [object('v1', 'ServiceAccount', 'deployer', 'flux-system')]],
  ['is in another namespace', ['warning missing-reference'], [object('v1', 'ServiceAccount', 'deployer', 'default')]],
  ['has only a binding', [], [binding({ kind: 'ServiceAccount', name: 'deployer', namespace: 'flux-system' })]],
  ['is in a bound group', [], [binding({ kind: 'Group', name: 'system:serviceaccounts:flux-system' })]],
])('a Flux unit whose account %s gives %j', async (_, codes, more) => {
  const files = {
    'clusters/oak/sync.yaml': [kustomization('shop', { serviceAccountName: 'deployer' }), ...more],
    'shop/all.yaml': [configMap('a', 'default')],
  };
  expect((await search(files)).codes).toEqual(codes);
});

describe('beside a source that was not read', () => {
  const fleet = (url: string, spec: object, objects: object[]): Fixture => ({
    'clusters/oak/sync.yaml': [
      object('source.toolkit.fluxcd.io/v1', 'GitRepository', 'blog', 'flux-system', { spec: { interval: '1h', url } }),
      kustomization('blog', { sourceRef: { kind: 'GitRepository', name: 'blog' }, targetNamespace: 'kube-public' }),
      kustomization('storage'),
      kustomization('shop', spec),
    ],
    'storage/all.yaml': [configMap('a', 'default')],
    'shop/all.yaml': objects,
  });

  test.each([
    ['storge', /^Did you mean "storage"/],
    ['comments', /^Correct the name/],
  ])('a dependency on %s is a warning', async (name, fix) => {
    const files = fleet('https://git.example.test/me/blog', after(name), [configMap('b', 'default')]);
    expect((await search(files)).findings).toMatchObject([{ severity: 'warning', fix: expect.stringMatching(fix) }]);
  });

  test.each([
    ['blog', ['warning missing-reference']],
    ['secrets', []],
  ])('the private repository %s, for another namespace, gives %j for a Secret', async (name, codes) => {
    const reader = deployment({ envFrom: [{ secretRef: { name: 'login' } }] });
    expect((await search(fleet(`ssh://git@git.example.test/me/${name}`, {}, [reader]))).codes).toEqual(codes);
  });
});

test.each([
  [URL.replace('fleet', 'flete'), ['warning missing-reference']],
  [`${URL}2`, []],
  [URL.replace('/ops/', '/ops-b/'), []],
  [`${URL}.git`, []],
])('a source at %s gives %j', async (repoURL, codes) => {
  const files = {
    '.git/config': `[remote "origin"]\n  url = ${URL}\n`,
    'apps/all.yaml': [application('shop', 0, [folder('shop')]), application('blog', 0, [folder('blog', { repoURL })])],
    'shop/all.yaml': [configMap('a', 'default')],
    'blog/all.yaml': [configMap('b', 'default')],
  };
  expect((await check(files)).codes).toEqual(codes);
});

test.each([
  ['kube-public', []],
  [undefined, ['warning missing-reference']],
])("a middleware in a chart's values, with the namespace %s, gives %j", async (place, codes) => {
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'shop', 'kube-public', {
    metadata: { annotations: { 'traefik.ingress.kubernetes.io/router.middlewares': 'kube-public-auth@kubernetescrd' } },
    spec: { rules: [{ host: 'a.test' }] },
  });
  const valuesObject = { extraObjects: [object('traefik.io/v1alpha1', 'Middleware', 'auth', place)] };
  expect((await check(oneApp([ingress], chartSource('traefik', { valuesObject })))).codes).toEqual(codes);
});

test.each([
  ['pod-raeder', ['warning missing-reference']],
  ['admin', []],
])('a RoleBinding to the ClusterRole %s gives %j', async (name, codes) => {
  const rbac = 'rbac.authorization.k8s.io';
  const roleRef = { apiGroup: rbac, kind: 'ClusterRole', name };
  const roles = [object(`${rbac}/v1`, 'ClusterRole', 'pod-reader'), object(`${rbac}/v1`, 'Role', 'admin', 'default')];
  expect(await codesOf(...roles, object(`${rbac}/v1`, 'RoleBinding', 'a', 'default', { roleRef }))).toEqual(codes);
});

test.each([2048, true, ['shop']])('the namespace %j is refused with advice', async (namespace) => {
  const { codes, said } = await check(oneApp([{ ...configMap('a'), metadata: { name: 'a', namespace } }]));
  expect([codes, said]).toEqual([['error invalid-object'], expect.stringContaining('in quotes')]);
});

test.each([
  ['web:2:1', ['error invalid-field']],
  ['ghcr.example.test/Owner/web:1', ['error invalid-field']],
  ['https://ghcr.example.test/web', ['error invalid-field']],
  [':1.27', ['warning invalid-field']],
  ['/web:1', ['warning invalid-field']],
  ['web:', ['warning invalid-field']],
  [`Registry.test:5000/a_b/web:V1.2-rc@sha256:${'a'.repeat(64)}`, []],
  ['localhost/web', []],
  ['IMAGE_NAME:1', []],
  ['<registry>/web', []],
  ['$(IMAGE)', []],
])('the image %s gives %j', async (image, codes) => {
  expect(await codesOf(deployment({ image }))).toEqual(codes);
});

test.each([
  ['300m', ['error invalid-field']],
  [512, ['error invalid-field']],
  ['300M', []],
  ['1288490188800m', []],
  [0, []],
])('the memory limit %j gives %j', async (memory, codes) => {
  expect(await codesOf(deployment({ resources: { limits: { memory } } }))).toEqual(codes);
});

test.each([
  ['latest', ['error invalid-field']],
  ['*', []],
])('the chart version %s gives %j in both engines', async (version, codes) => {
  const source = { ...chartSource('web'), targetRevision: version };
  expect((await check(oneApp([configMap('a', 'default')], source))).codes).toEqual(codes);
  const chart = { spec: { chart: 'web', version, sourceRef: { kind: 'HelmRepository', name: 'web' } } };
  const files = { 'clusters/oak/sync.yaml': [kustomization('shop')], 'shop/all.yaml': helmRelease('web', { chart }) };
  expect((await search(files)).codes).toEqual(codes);
});

test.each([
  [{ server: 'https://kubernetes.defaut.svc' }, ['warning missing-reference']],
  [{ name: 'incluster' }, ['warning missing-reference']],
  [{ server: 'https://kubernetes.default.svc/' }, []],
  [{ name: 'in-cluster2' }, []],
])('the destination %j gives %j', async (cluster, codes) => {
  const shop = application('shop', 0, [folder('shop')], { destination: { ...cluster, namespace: 'default' } });
  expect((await check({ ...oneApp([configMap('a', 'default')]), 'apps/all.yaml': [shop] })).codes).toEqual(codes);
});

test.each([
  ['^(data|stringData)$', 'debug', ['error damaged-ciphertext']],
  ['^(data|stringData)$', '', []],
  ['^password$', 'debug', []],
])('a Secret that is encrypted for %s, with the plain value %j, gives %j', async (regex, level, codes) => {
  const hidden = 'ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]';
  const secret = object('v1', 'Secret', 'login', 'default', {
    stringData: { password: hidden, LOG_LEVEL: level },
    sops: { mac: hidden, encrypted_regex: regex },
  });
  const sync = kustomization('shop', { decryption: { provider: 'sops' } });
  expect((await search({ 'clusters/oak/sync.yaml': [sync], 'shop/all.yaml': [secret] })).codes).toEqual(codes);
});
