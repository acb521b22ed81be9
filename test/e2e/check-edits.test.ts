// Edits that are right for a new cluster, and wrong for one that runs the earlier commit.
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
  namespace,
  object,
  onFlux,
} from '../lab/repository';
import { widgetCrd } from '../support/charts';

const lab = useLab();
const codesOf = async (before: Fixture, change: Fixture) =>
  (await checkChange(lab, before, change))
    .map(({ severity, code }) => `${severity} ${code}`)
    .filter((code) => !code.endsWith('missing-kind'));

const shopApp = (syncOptions: string[] = [], source = {}) =>
  application('shop', 0, [folder('shop', source)], {
    destination: { server: 'https://kubernetes.default.svc', namespace: 'shop' },
    syncPolicy: { automated: { prune: true }, syncOptions },
  });
const onArgo = (objects: object[], syncOptions?: string[]): Fixture => ({
  'root.yaml': [shopApp(syncOptions)],
  'shop/all.yaml': objects,
});
const deployment = (spec = {}, pod = {}, name = 'web') =>
  object('apps/v1', 'Deployment', name, 'default', {
    spec: {
      selector: { matchLabels: { app: 'web' } },
      template: { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'a', image: 'a' }], ...pod } },
      ...spec,
    },
  });
const service = (name: string) =>
  object('v1', 'Service', name, 'default', { spec: { type: 'NodePort', ports: [{ port: 80, nodePort: 30080 }] } });
const binding = (name: string) =>
  object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'a', 'default', {
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
  });
const [FIXED, SERVER_SIDE] = ['error immutable-field', 'ServerSideApply=true'];

test.each([
  ['Recreate', [], [], deployment(), deployment({ strategy: { type: 'Recreate' } })],
  ['Recreate', [SERVER_SIDE], [FIXED], deployment(), deployment({ strategy: { type: 'Recreate' } })],
  ['another role', [], [], binding('view'), binding('edit')],
  ['another role', [SERVER_SIDE], [FIXED], binding('view'), binding('edit')],
  ['a new name for a node port', [], [], service('a'), service('b')],
  ['a new name for a node port', ['PruneLast=true'], ['error node-port'], service('a'), service('b')],
])('on Argo CD, %s with the options %j gives %j', async (_, options, codes, was, now) => {
  expect(await codesOf(onArgo([was], options), onArgo([now], options))).toEqual(codes);
});

const sealed = (name: string, text: string, annotations = {}) =>
  object('bitnami.com/v1alpha1', 'SealedSecret', name, 'default', {
    metadata: { annotations },
    spec: { encryptedData: { a: text } },
  });
const exposed = (loadBalancerClass?: string) =>
  object('v1', 'Service', 'a', 'default', { spec: { type: 'LoadBalancer', ports: [{ port: 80 }], loadBalancerClass } });
const WIDE = { 'sealedsecrets.bitnami.com/namespace-wide': 'true' };
const postgres = (tag: string) =>
  object('postgresql.cnpg.io/v1', 'Cluster', 'db', 'default', {
    spec: { instances: 1, imageName: `registry.test:5000/postgresql:${tag}`, storage: { size: '1Gi' } },
  });
const mounting = (volumeMounts: object[]) => [
  object('v1', 'PersistentVolumeClaim', 'data', 'default', {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  }),
  deployment(
    {},
    {
      containers: [{ name: 'a', image: 'a', volumeMounts }],
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
    },
  ),
];
const at = (mountPath: string) => mounting([{ name: 'data', mountPath }]);

test.each([
  ['another load balancer of AWS', [FIXED], [exposed('service.k8s.aws/nlb')], [exposed('eks.amazonaws.com/nlb')]],
  ['the class that AWS fills in', [], [exposed()], [exposed('service.k8s.aws/nlb')]],
  ['a renamed SealedSecret', ['warning no-decryption'], [sealed('a', 'x')], [sealed('b', 'x')]],
  ['one that is sealed anew', [], [sealed('a', 'x')], [sealed('b', 'y')]],
  ['one for its whole namespace', [], [sealed('a', 'x', WIDE)], [sealed('b', 'x', WIDE)]],
  ['an older PostgreSQL', ['warning immutable-field'], [postgres('16.4-1')], [postgres('15.8')]],
  ['a newer PostgreSQL', [], [postgres('15.8')], [postgres('16.4-1')]],
  ['a PVC that is no longer mounted', ['warning data-loss'], at('/a'), mounting([])],
  ['a PVC that is mounted elsewhere', [], at('/a'), at('/b')],
])('%s gives %j', async (_, codes, was, now) => {
  expect(await codesOf(onFlux(was), onFlux(now))).toEqual(codes);
});

test.each([
  [false, ['error still-needed']],
  [true, []],
])('a health check for a renamed Deployment, with wait: %s, gives %j', async (wait, codes) => {
  const healthChecks = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', namespace: 'default' }];
  const before = onFlux([deployment()], { wait, healthChecks });
  expect(await codesOf(before, { 'shop/all.yaml': [deployment({}, {}, 'frontend')] })).toEqual(codes);
});

test.each([
  ['${NAS}', 'warning'],
  ['10.9.0.6', 'error'],
])('a volume whose server becomes %s gives a finding of the severity %s', async (server, severity) => {
  const volume = (address: string) =>
    object('v1', 'PersistentVolume', 'a', undefined, {
      spec: { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteMany'], nfs: { server: address, path: '/a' } },
    });
  const before = onFlux([volume('10.9.0.5')], { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'hosts' }] } });
  expect(await codesOf(before, { 'shop/all.yaml': [volume(server)] })).toContain(`${severity} immutable-field`);
});

test("a chart's own Namespace is guarded like any other", async () => {
  const [both, onlySettings] = [[namespace('shop'), configMap('a', 'shop')], [configMap('a', 'shop')]];
  const asChart = (objects: object[]): Fixture => ({
    'root.yaml': [shopApp(['CreateNamespace=true'])],
    'shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0',
    'shop/templates/all.yaml': asText(...objects),
  });
  expect(await codesOf(onArgo(both), { ...asChart(both), 'shop/all.yaml': undefined })).toEqual([]);
  expect(await codesOf(asChart(both), asChart(onlySettings))).toEqual(['error unsafe-removal']);
});

test.each([
  ['goes', undefined, ['warning no-effect']],
  ['stays for now', [kustomization('flux-system', { path: './clusters/elm', prune: false })], []],
])('a root that gets a new folder, while the old one %s', async (_, old, codes) => {
  const rootAt = (name: string): Fixture => ({
    [`clusters/${name}/flux-system/gotk-sync.yaml`]: [
      kustomization('flux-system', { path: `./clusters/${name}`, prune: false }),
    ],
  });
  const change = { ...rootAt('elm'), 'clusters/oak/flux-system/gotk-sync.yaml': old };
  expect((await codesOf(rootAt('oak'), change)).filter((code) => code.endsWith('no-effect'))).toEqual(codes);
});

test.each([
  ['master', ['warning unjudged-change']],
  ['HEAD', []],
])('a revision that goes from main to %s gives %j', async (targetRevision, codes) => {
  const before = onArgo([configMap('a', 'default')]);
  expect(await codesOf(before, { 'root.yaml': [shopApp([], { targetRevision })] })).toEqual(codes);
});

test('an unused file that only moves is no finding', async () => {
  const [before, spare] = [onFlux([configMap('a', 'default'), configMap('b', 'default')]), [configMap('c', 'default')]];
  const moved = { 'spare/b.yaml': spare };
  expect(await codesOf({ ...before, 'spare/a.yaml': spare }, { ...moved, 'spare/a.yaml': undefined })).toEqual([]);
  expect(await codesOf(before, moved)).toEqual(['warning no-effect']);
});

test('a variable does not excuse another change beside it', async () => {
  const job = (image: string, value: string) =>
    object('batch/v1', 'Job', 'a', 'default', {
      spec: {
        template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image, env: [{ name: 'A', value }] }] } },
      },
    });
  const before = onFlux([job('a:1', 'a')], { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'hosts' }] } });
  expect(await codesOf(before, { 'shop/all.yaml': [job('a:2', '${A}')] })).toContain(FIXED);
  expect(await codesOf(before, { 'shop/all.yaml': [job('a:1', '${A}')] })).not.toContain(FIXED);
});

test.each([
  ['is the default in Git', undefined, { provisioner: 'a' }, ['warning immutable-field']],
  ['Git only annotates', 'a', {}, []],
])('a larger PVC whose class %s', async (_, storageClassName, fields, codes) => {
  const annotations = { 'storageclass.kubernetes.io/is-default-class': 'true' };
  const sized = (storage: string) =>
    onFlux([
      object('storage.k8s.io/v1', 'StorageClass', 'a', undefined, { metadata: { annotations }, ...fields }),
      object('v1', 'PersistentVolumeClaim', 'data', 'default', {
        spec: { accessModes: ['ReadWriteOnce'], storageClassName, resources: { requests: { storage } } },
      }),
    ]);
  expect((await codesOf(sized('1Gi'), sized('2Gi'))).filter((code) => code.endsWith('immutable-field'))).toEqual(codes);
});

test('an encrypted patch for a plain Secret is no damaged ciphertext', async () => {
  const hidden = 'ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]';
  const secret = (fields: object) => object('v1', 'Secret', 'login', 'default', fields);
  const files = {
    ...onFlux([secret({ stringData: { host: 'db' } })], { decryption: { provider: 'sops' } }),
    'shop/kustomization.yaml': 'resources: [all.yaml]\npatches: [{ path: login.yaml }]',
    'shop/login.yaml': [
      secret({ stringData: { password: hidden }, sops: { mac: hidden, encrypted_regex: '^stringData$' } }),
    ],
  };
  expect(await codesOf(files, {})).toEqual([]);
});

// Argo CD may read the new files with the old list of sources.
test('a PVC that moves to a source which the same commit adds may be pruned', async () => {
  const [claim = {}] = mounting([]);
  const app = (...paths: string[]) => [
    { ...shopApp(), spec: { ...shopApp().spec, sources: paths.map((one) => folder(one)) } },
  ];
  const root = { 'root.yaml': [application('root', 0, [folder('apps')], { syncPolicy: { automated: {} } })] };
  const before = { ...root, 'apps/shop.yaml': app('shop'), 'shop/all.yaml': [claim, configMap('a', 'default')] };
  const added = { 'apps/shop.yaml': app('shop', 'data'), 'data/all.yaml': [claim] };
  expect(await codesOf(before, { ...added, 'shop/all.yaml': [configMap('a', 'default')] })).toEqual([
    'error unsafe-removal',
  ]);
  expect(await codesOf(before, { ...added, 'data/all.yaml': [configMap('b', 'default')] })).toEqual([]);
});

test.each([
  [undefined, []],
  ['delete', ['error unsafe-removal']],
])('removing a Database with the policy %s gives %j', async (databaseReclaimPolicy, codes) => {
  const database = object('postgresql.cnpg.io/v1', 'Database', 'a', 'default', {
    spec: { name: 'a', owner: 'a', cluster: { name: 'db' }, databaseReclaimPolicy },
  });
  expect(await codesOf(onFlux([postgres('16'), database]), onFlux([postgres('16')]))).toEqual(codes);
});

describe('a chart in Git that Flux installs', () => {
  const sourceRef = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };
  const [, release] = helmRelease('web', {
    chart: { spec: { chart: 'web', reconcileStrategy: 'Revision', sourceRef } },
    upgrade: { crds: 'CreateReplace' },
  });
  const withFiles = (files: Fixture): Fixture => ({
    ...onFlux([release]),
    'web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'web/templates/settings.yaml': [configMap('a', 'default')],
    ...files,
  });

  test.each([
    [{}, ['error unsafe-removal']],
    [{ 'helm.sh/resource-policy': 'keep' }, []],
  ])('moves a CRD with the annotations %j into its crds folder', async (annotations, codes) => {
    const crd = [{ ...widgetCrd(), metadata: { ...widgetCrd().metadata, annotations } }];
    const moved = { 'web/templates/crd.yaml': undefined, 'web/crds/crd.yaml': crd };
    expect(await codesOf(withFiles({ 'web/templates/crd.yaml': crd }), moved)).toEqual(codes);
  });

  test.each([
    ['{{ .Release.Revision }}', []],
    ['{{ .Release.Name }}', [FIXED]],
    ['a{{ if .Values.anew }}{{ .Release.Revision }}{{ end }}', [FIXED]],
  ])('gives a new image to the Job migrate-%s', async (suffix, codes) => {
    const job = (image: string) => {
      const spec = { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image }] } } };
      const head = `apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: migrate-${suffix}\n`;
      return { 'web/templates/job.yaml': `${head}spec: ${JSON.stringify(spec)}` };
    };
    expect(await codesOf(withFiles(job('a:1')), job('a:2'))).toEqual(codes);
  });

  test('starts to ask through a helper whether its CRD exists', async () => {
    const helpers =
      '{{ define "other" }}{{ end }}{{ define "exists" }}{{ lookup "v1" "Namespace" "" "a" | keys | join "" }}{{ end }}';
    const before = withFiles({ 'web/templates/crd.yaml': [widgetCrd()], 'web/templates/_helpers.tpl': helpers });
    const unless = (name: string) => ({
      'web/templates/crd.yaml': `{{ if not (include "${name}" .) }}\n${asText(widgetCrd())}\n{{ end }}`,
    });
    expect(await codesOf(before, unless('exists'))).toEqual(['warning unjudged-change']);
    expect(await codesOf(before, unless('other'))).toEqual([]);
  });

  test('has a dependency in a folder that does not exist', async () => {
    const dependencies = 'dependencies: [{ name: db, version: 1.0.0, repository: "file://../db" }]';
    const files = withFiles({ 'web/Chart.yaml': `apiVersion: v2\nname: web\nversion: 1.0.0\n${dependencies}` });
    expect(await codesOf(files, {})).toEqual(['error build-failed']);
  });
});
