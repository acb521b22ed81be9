// A change that takes an object away from one that stays.
import { useLab } from '../lab/lab';
import {
  application,
  asText,
  checkChange,
  configMap,
  type Fixture,
  folder,
  helmRelease,
  kustomization,
  object,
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
const onFlux = (objects: object[], spec = {}): Fixture => ({
  'clusters/oak/sync.yaml': [kustomization('shop', spec)],
  'shop/all.yaml': objects,
});

test('is one error, although a guide and an unread chart seem to supply the object', async () => {
  const guide = { 'README.md': '```sh\nkubectl create configmap web-settings\n```\n' };
  const before = { ...guide, ...onFlux([web, settings, ...helmRelease('web')]) };
  expect(await checkChange(lab, before, onFlux([web, ...helmRelease('web')]))).toMatchObject([
    {
      severity: 'error',
      code: 'still-needed',
      message: 'Deployment default/web needs ConfigMap default/web-settings. This change removes it.',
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
