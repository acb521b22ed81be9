// A change that takes an object away from one that stays.
import { useLab } from '../lab/lab';
import {
  after,
  application,
  asText,
  checkChange,
  configMap,
  type Fixture,
  folder,
  helmRelease,
  kustomization,
  object,
  onFlux,
} from '../lab/repository';

const lab = useLab();
const [ERROR, WARNING] = ['error still-needed', 'warning still-needed'];
const codesOf = async (before: Fixture, change: Fixture) =>
  (await checkChange(lab, before, change))
    .filter(({ code }) => code === 'still-needed')
    .map(({ severity, code }) => `${severity} ${code}`);

const deployment = (container: object, pod = {}, spec = {}) =>
  object('apps/v1', 'Deployment', 'web', 'default', {
    spec: {
      selector: { matchLabels: { app: 'web' } },
      template: {
        metadata: { labels: { app: 'web' } },
        spec: { containers: [{ name: 'web', image: 'web:1', ...container }], ...pod },
      },
      ...spec,
    },
  });
const readsSettings = { envFrom: [{ configMapRef: { name: 'web-settings' } }] };
const [web, settings] = [deployment(readsSettings), configMap('web-settings', 'default')];
const login = object('bitnami.com/v1alpha1', 'SealedSecret', 'web-login', 'default', { spec: { encryptedData: {} } });

test('is one error, although a guide and an unread chart seem to supply the object', async () => {
  const guide = { 'README.md': '```sh\nkubectl create configmap web-settings\n```\n' };
  const before = { ...guide, ...onFlux([web, settings, ...helmRelease('web')]) };
  expect(await checkChange(lab, before, onFlux([web, ...helmRelease('web')]))).toMatchObject([
    {
      severity: 'error',
      code: 'still-needed',
      message:
        'Deployment default/web needs ConfigMap default/web-settings. This change removes it from shop/all.yaml.',
    },
  ]);
  expect(await checkChange(lab, onFlux([web, settings]), onFlux([web]))).toMatchObject([
    { code: 'still-needed', others: [{ code: 'missing-reference' }] },
  ]);
});

test('goes away with each piece of its advice', async () => {
  const annotations = { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' };
  const kept = { ...settings, metadata: { ...settings.metadata, annotations } };
  const suppress = 'suppress: [{ code: still-needed, kind: ConfigMap, name: web-settings, reason: It is meant. }]';
  expect(await codesOf(onFlux([web, settings]), onFlux([deployment({})]))).toEqual([]);
  expect(await codesOf(onFlux([web, kept]), onFlux([web]))).toEqual([]);
  expect(await codesOf(onFlux([web, settings]), { ...onFlux([web]), '.keelsonrc': suppress })).toEqual([]);
});

test.each([
  ['a Secret that an operator makes', deployment({ envFrom: [{ secretRef: { name: 'web-login' } }] }), login],
  [
    'a middleware under the name that Traefik gives it',
    object('networking.k8s.io/v1', 'Ingress', 'web', 'default', {
      metadata: { annotations: { 'traefik.ingress.kubernetes.io/router.middlewares': 'default-a-b@kubernetescrd' } },
      spec: { rules: [{ host: 'a.test' }] },
    }),
    object('traefik.containo.us/v1alpha1', 'Middleware', 'a.b', 'default'),
  ],
  ['the source of a chart', helmRelease('web')[1], helmRelease('web')[0]],
  [
    'what a custom resource in no namespace reads',
    object('cert-manager.io/v1', 'ClusterIssuer', 'own', undefined, { spec: { ca: { secretName: 'web-login' } } }),
    login,
  ],
])('covers %s', async (_, staying, leaving) => {
  expect(await codesOf(onFlux([staying, leaving]), onFlux([staying]))).toEqual([ERROR]);
});

test('covers an object that leaves a chart, and an AppProject', async () => {
  const project = object('argoproj.io/v1alpha1', 'AppProject', 'team', 'argocd', {
    spec: { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }] },
  });
  const pruning = { syncPolicy: { automated: { prune: true } } };
  const shop = application('shop', 0, [folder('shop')], { ...pruning, project: 'team' });
  const before = {
    'root.yaml': [application('root', 0, [folder('apps')], pruning)],
    'apps/all.yaml': [project, shop],
    'shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
    'shop/templates/all.yaml': asText(web, settings),
  };
  expect(await codesOf(before, { 'shop/templates/all.yaml': asText(web) })).toEqual([ERROR]);
  expect(await codesOf(before, { 'apps/all.yaml': [shop] })).toEqual([ERROR]);
});

test.each([
  ['a new chart may bring it', helmRelease('web')],
  ['a new custom resource names it', [object('a.test/v1', 'Feed', 'x', 'default', { spec: { to: 'web-settings' } })]],
])('is a warning if %s', async (_, added) => {
  expect(await codesOf(onFlux([web, settings]), onFlux([web, ...added]))).toEqual([WARNING]);
});

test('is a warning if no pod is sure to fail now', async () => {
  const unpruned = { prune: false };
  expect(await codesOf(onFlux([web, settings], unpruned), onFlux([web], unpruned))).toEqual([WARNING]);
  const idle = deployment(readsSettings, {}, { replicas: 0 });
  expect(await codesOf(onFlux([idle, settings]), onFlux([idle]))).toEqual([WARNING]);
  const pulling = deployment({}, { imagePullSecrets: [{ name: 'web-login' }] });
  expect(await codesOf(onFlux([pulling, login]), onFlux([pulling]))).toEqual([WARNING]);
});

test('is no finding if the object moves to another unit', async () => {
  const moved = {
    ...onFlux([web]),
    'clusters/oak/base.yaml': [kustomization('base')],
    'base/all.yaml': [settings],
  };
  expect(await codesOf(onFlux([web, settings]), moved)).toEqual([]);
});

test('names the cluster that loses the object', async () => {
  const overlay = (name: string, ...objects: object[]): Fixture => ({
    [`clusters/${name}/sync.yaml`]: [kustomization('shop', { path: `./shop/${name}` })],
    [`shop/${name}/all.yaml`]: objects,
  });
  const before = { ...overlay('oak', web, settings), ...overlay('elm', web, settings) };
  const [{ fix }] = await checkChange(lab, before, overlay('elm', web));
  expect(fix).toMatch(/This concerns \S*clusters\/elm\.$/);
});

const readsLogin = deployment({ envFrom: [{ secretRef: { name: 'web-login' } }] });
const external = (target: object) =>
  object('external-secrets.io/v1', 'ExternalSecret', 'web-login', 'default', { spec: { target } });

test('stays an error beside edits that cannot bring the object back', async () => {
  const others = (version: string) => [
    object('a.test/v1', 'Feed', 'x', 'default', { spec: { from: 'web-settings', version } }),
    object('v1', 'Service', 'web-settings', 'default', { spec: { ports: [{ port: 80, name: `v${version}` }] } }),
  ];
  expect(await codesOf(onFlux([web, settings, ...others('1')]), onFlux([web, ...others('2')]))).toEqual([ERROR]);
});

test('finds references by the usual names of their fields', async () => {
  const source = object('source.toolkit.fluxcd.io/v1', 'GitRepository', 'app', 'default', {
    spec: { interval: '1m', url: 'https://git.example.com/app', secretRef: { name: 'web-login' } },
  });
  const feed = (more = {}) =>
    object('a.test/v1', 'Feed', 'x', 'default', { spec: { auth: { tokenSecretName: 'web-login', ...more } } });
  expect(await codesOf(onFlux([source, login]), onFlux([source]))).toEqual([ERROR]);
  expect(await codesOf(onFlux([feed(), login]), onFlux([feed()]))).toEqual([WARNING]);
  const off = feed({ enabled: false });
  expect(await codesOf(onFlux([off, login]), onFlux([off]))).toEqual([]);
});

test('follows what an operator makes, whatever the engine prunes', async () => {
  const [before, change] = [{}, { name: 'other' }].map((target) =>
    onFlux([readsLogin, external(target)], { prune: false }),
  );
  expect(await checkChange(lab, before, change)).toContainEqual(
    expect.objectContaining({
      severity: 'error',
      message: expect.stringContaining('ExternalSecret default/web-login no longer makes it.'),
      fix: expect.stringContaining('update the reference if Secret default/other takes its place'),
    }),
  );
  const orphan = external({ creationPolicy: 'Orphan' });
  expect(await codesOf(onFlux([readsLogin, orphan]), onFlux([readsLogin]))).toEqual([WARNING]);
});

test('is a warning if a controller that was there already may copy the object', async () => {
  const annotations = { 'reflector.v1.k8s.emberstack.com/reflection-auto-enabled': 'true' };
  const original = configMap('web-settings', 'kube-public');
  const copied = { ...original, metadata: { ...original.metadata, annotations } };
  expect(await codesOf(onFlux([web, settings, copied]), onFlux([web, copied]))).toEqual([WARNING]);
});

test('minds what stays on the cluster although Git has changed', async () => {
  const units = (shop: object[], base: object[], shopSpec = {}, baseSpec = {}): Fixture => ({
    ...onFlux([configMap('a', 'default'), ...shop], shopSpec),
    'clusters/oak/base.yaml': [kustomization('base', baseSpec)],
    'base/all.yaml': [configMap('b', 'default'), ...base],
  });
  const [suspended, unpruned] = [{ suspend: true }, { prune: false }];
  expect(await codesOf(units([web], [settings]), units([], []))).toEqual([]);
  expect(await codesOf(units([web], [settings], unpruned), units([], [], unpruned))).toEqual([WARNING]);
  expect(await codesOf(units([web], [settings], suspended), units([deployment({})], [], suspended))).toEqual([WARNING]);
  const moved = units([web], [settings], {}, suspended);
  expect(await codesOf(units([web, settings], [], {}, suspended), moved)).toEqual([WARNING]);
});

test('outlasts a suppression of the loss of data', async () => {
  const claim = object('v1', 'PersistentVolumeClaim', 'data', 'default', {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  const mounting = deployment({}, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] });
  const [before, change] = [onFlux([mounting, claim]), onFlux([mounting])];
  expect(await checkChange(lab, before, change)).toMatchObject([{ code: 'unsafe-removal', count: 3 }]);
  const suppress = 'suppress: [{ code: unsafe-removal, name: data, reason: It is meant. }]';
  expect(await codesOf(before, { ...change, '.keelsonrc': suppress })).toEqual([ERROR]);
});

test('says how to keep an object that goes with its Application', async () => {
  const pruning = { syncPolicy: { automated: { prune: true } } };
  const [shop, base] = ['shop', 'base'].map((name) => application(name, 0, [folder(name)], pruning));
  const cascading = { ...base, metadata: { ...base.metadata, finalizers: ['resources-finalizer.argocd.argoproj.io'] } };
  const before = (app: object): Fixture => ({
    'root.yaml': [application('root', 0, [folder('apps')], pruning)],
    'apps/all.yaml': [shop, app],
    'shop/all.yaml': [web],
    'base/all.yaml': [settings],
  });
  const change = { 'apps/all.yaml': [shop], 'base/all.yaml': undefined };
  expect(await checkChange(lab, before(cascading), change)).toMatchObject([
    { code: 'still-needed', fix: expect.stringContaining('take the resources-finalizer off') },
  ]);
  expect(await codesOf(before(base), change)).toEqual([]);
});

test('covers a unit that another depends on, and a Secret that the values of an unread chart name', async () => {
  const units = { ...onFlux([web, settings], after('base')), 'base/all.yaml': [configMap('b', 'default')] };
  const before = { ...units, 'clusters/oak/base.yaml': [kustomization('base')] };
  expect(await checkChange(lab, before, { 'clusters/oak/base.yaml': undefined })).toMatchObject([
    { severity: 'error', code: 'still-needed', others: [{ code: 'dangling-dependency' }] },
  ]);
  const release = helmRelease('redis', { values: { auth: { existingSecret: 'web-login' } } });
  expect(await codesOf(onFlux([...release, login]), onFlux(release))).toEqual([ERROR]);
});

// Flux's real controllers went on without the account, and stopped without the binding.
describe('the account of a Kustomization', () => {
  const rbac = 'rbac.authorization.k8s.io';
  const account = object('v1', 'ServiceAccount', 'deployer', 'flux-system');
  const binding = (name: string) =>
    object(`${rbac}/v1`, 'RoleBinding', name, 'default', {
      roleRef: { apiGroup: rbac, kind: 'ClusterRole', name: 'admin' },
      subjects: [{ kind: 'ServiceAccount', name: 'deployer', namespace: 'flux-system' }],
    });
  const fleet = (...rights: object[]): Fixture => ({
    'clusters/oak/sync.yaml': [kustomization('rights'), kustomization('shop', { serviceAccountName: 'deployer' })],
    'rights/all.yaml': rights,
    'shop/all.yaml': [settings],
  });

  test.each([
    ['may go, although its binding names it', [binding('a')], [WARNING]],
    ['needs its binding', [account], [ERROR]],
    ['needs its place in the binding', [account, { ...binding('a'), subjects: [] }], [ERROR]],
    ['may get another binding', [account, binding('b')], []],
  ])('%s', async (_, rights, codes) => {
    expect(await codesOf(fleet(account, binding('a')), fleet(...rights))).toEqual(codes);
  });
});

test('a middleware is needed by a chain', async () => {
  const middleware = (name: string, spec: object) =>
    object('traefik.io/v1alpha1', 'Middleware', name, 'default', { spec });
  const chain = middleware('all', { chain: { middlewares: [{ name: 'zip' }] } });
  expect(await codesOf(onFlux([chain, middleware('zip', { compress: {} })]), onFlux([chain]))).toEqual([ERROR]);
});

test('a unit that was not read does not bring its own source', async () => {
  const artifact = object('source.toolkit.fluxcd.io/v1', 'OCIRepository', 'blog', 'flux-system', {
    spec: { interval: '1h', url: 'oci://registry.example.test/blog' },
  });
  const blog = kustomization('blog', { sourceRef: { kind: 'OCIRepository', name: 'blog' } });
  const before = { ...onFlux([artifact, settings]), 'clusters/oak/blog.yaml': [blog] };
  expect(await codesOf(before, onFlux([settings]))).toEqual([ERROR]);
});
