// Mistakes in an existing repository that need no outside program, each beside its correction.
import { checkRepository } from '../../lib/workflows/check';
import { application, chartSource, configMap, folder, namespace, object, URL } from '../lab/repository';
import { check, oneApp, write } from '../support/repository';

const pod = (name: string, spec: object = {}, metadata = {}) =>
  object('v1', 'Pod', name, 'default', {
    metadata,
    spec: { containers: [{ name: 'main', image: 'registry.example/a' }], ...spec },
  });
const reading = (name: string, key: string) =>
  pod('reader', {
    containers: [
      { name: 'main', image: 'registry.example/a', env: [{ name: 'A', valueFrom: { secretKeyRef: { name, key } } }] },
    ],
  });
const annotated = (key: string, value: string) => ({ annotations: { [`argocd.argoproj.io/${key}`]: value } });
const codesOf = async (objects: object[], ...sources: object[]) =>
  (await check(oneApp(objects, ...sources))).codes.filter((code) => code !== 'warning missing-kind');
const database = object('postgresql.cnpg.io/v1', 'Cluster', 'db', 'default');
const external = (spec: object) => object('external-secrets.io/v1', 'ExternalSecret', 'login', 'default', { spec });

describe('references', () => {
  test.each([
    [['warning missing-key'], { data: [{ secretKey: 'user' }] }],
    [[], { data: [{ secretKey: 'password' }] }],
    [[], { dataFrom: [{ extract: { key: 'all' } }] }],
    [['warning missing-key'], { dataFrom: [{}], target: { template: { data: { user: '{{ .user }}' } } } }],
  ])('to a key give %j if the Secret is made from %j', async (codes, spec) => {
    expect(await codesOf([reading('login', 'password'), external(spec)])).toEqual(codes);
  });

  test('to what an operator creates are met, but only under the names that it uses', async () => {
    expect(await codesOf([database, reading('db-app', 'uri')])).toEqual([]);
    expect(await codesOf([database, reading('db-superuser', 'uri')])).toEqual(['warning missing-reference']);
  });

  test('of a custom resource are followed', async () => {
    const backup = (name: string) =>
      object('postgresql.cnpg.io/v1', 'ScheduledBackup', 'nightly', 'default', { spec: { cluster: { name } } });
    expect([await codesOf([database, backup('db')]), await codesOf([database, backup('old')])]).toEqual([
      [],
      ['warning missing-reference'],
    ]);
  });

  test('to a Secret that a guide creates are listed as not checked', async () => {
    const found = await check({
      ...oneApp([reading('login', 'a')]),
      'README.md': 'kubectl create secret generic login',
    });
    expect(found).toMatchObject({ codes: [], unchecked: ['whether Secret default/login exists'] });
  });

  test('to an API group that nearly matches are reported beside an unread chart', async () => {
    const withGroup = (group: string) =>
      check(oneApp([object(`${group}/v1`, 'Cluster', 'db', 'default')], chartSource('some-crds')));
    expect((await withGroup('postgresql.cpng.io')).said).toContain('Did you mean the API group postgresql.cnpg.io?');
    expect((await withGroup('postgresql.cnpg.io')).codes).toEqual([]);
  });
});

describe('an AppProject', () => {
  const inProject = async (limits: object, objects: object[] = [configMap('a')], more: object[] = []) => {
    const spec = { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }], ...limits };
    const project = object('argoproj.io/v1alpha1', 'AppProject', 'team', 'argocd', { spec });
    const files = {
      'apps/all.yaml': [project, application('shop', 0, [folder('shop')], { project: 'team' }), ...more],
      'shop/all.yaml': objects,
    };
    return (await check(files)).codes;
  };
  const ALL = { group: '*', kind: '*' };

  test.each<[object, object, object[]?]>([
    [{ sourceRepos: ['https://git.example.test/*'] }, { sourceRepos: ['https://git.example.test/ops/*'] }],
    [{ sourceRepos: ['*', `!${URL}.git`] }, { sourceRepos: [`${URL.toUpperCase()}.git`] }],
    [
      { destinations: [{ server: '*', namespace: 'team-*' }] },
      { destinations: [{ name: 'in-cluster', namespace: 'def*' }] },
    ],
    [
      { destinations: [{ server: 'https://other.example.test', namespace: '*' }] },
      { destinations: [{ server: 'https://*', namespace: '!kube-system' }] },
    ],
    [{}, { clusterResourceWhitelist: [ALL] }, [namespace('shop')]],
    [{ namespaceResourceBlacklist: [{ group: '', kind: 'Config*' }] }, { namespaceResourceWhitelist: [ALL] }],
  ])('with %j forbids what it allows with %j', async (strict, lenient, objects = undefined) => {
    expect([await inProject(strict, objects), await inProject(lenient, objects)]).toEqual([
      ['error project-forbids'],
      [],
    ]);
  });

  test('allows a repository that a Secret adds to it', async () => {
    const metadata = { labels: { 'argocd.argoproj.io/secret-type': 'repository' } };
    const scoped = object('v1', 'Secret', 'fleet', 'argocd', { metadata, stringData: { url: URL, project: 'team' } });
    expect(await inProject({ sourceRepos: [] }, undefined, [scoped])).toEqual([]);
  });
});

test.each([
  [{ repoURL: URL }, 'needs "repoURL", and "path" or "chart"'],
  [folder('shop', { helm: { releaseName: 'a' }, kustomize: { namePrefix: 'a' } }), 'takes only one'],
  [chartSource('web', { valueFiles: ['$values/a.yaml'] }), 'no source has that "ref"'],
])('Argo CD refuses the source %j', async (source, phrase) => {
  expect(
    (await check({ 'apps/all.yaml': [application('shop', 0, [source])], 'shop/a.yaml': [configMap('a')] })).said,
  ).toContain(phrase);
});

describe('inside one unit', () => {
  test('a PVC that binds late must not be in an earlier wave than its pod', async () => {
    const late = object('storage.k8s.io/v1', 'StorageClass', 'late', undefined, {
      provisioner: 'example.test/disk',
      volumeBindingMode: 'WaitForFirstConsumer',
    });
    const spec = {
      storageClassName: 'late',
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '1Gi' } },
    };
    const inWave = (wave: string) => [
      late,
      object('v1', 'PersistentVolumeClaim', 'data', 'default', { spec }),
      pod(
        'user',
        { volumes: [{ name: 'a', persistentVolumeClaim: { claimName: 'data' } }] },
        annotated('sync-wave', wave),
      ),
    ];
    expect([await codesOf(inWave('1')), await codesOf(inWave('0'))]).toEqual([['warning claim-deadlock'], []]);
  });

  test('a hook must not need what comes after it', async () => {
    const inPhase = (phase: string) => [
      configMap('site'),
      pod('migrate', { volumes: [{ name: 'a', configMap: { name: 'site' } }] }, annotated('hook', phase)),
    ];
    expect([await codesOf(inPhase('PreSync')), await codesOf(inPhase('PostSync'))]).toEqual([
      ['warning hook-order'],
      [],
    ]);
  });
});

test('replicas that an autoscaler also writes are reported, unless the engine is told to leave them', async () => {
  const labels = { app: 'web' };
  const web = (replicas?: number) =>
    object('apps/v1', 'Deployment', 'web', 'default', {
      spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod('').spec } },
    });
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const scaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', 'default', {
    spec: { scaleTargetRef, maxReplicas: 5 },
  });
  expect([await codesOf([web(2), scaler]), await codesOf([web(), scaler])]).toEqual([['warning two-writers'], []]);
  const ignoreDifferences = [{ group: 'apps', kind: 'Deployment', jsonPointers: ['/spec/replicas'] }];
  const ignoring = { 'apps/all.yaml': [application('shop', 0, [folder('shop')], { ignoreDifferences })] };
  expect((await check({ ...oneApp([web(2), scaler]), ...ignoring })).codes).toEqual([]);
});

test.each([
  [['warning address-outside-pool'], '10.9.1.5'],
  [[], '10.9.0.5'],
])('the values of an unread chart give %j for the address %s', async (codes, address) => {
  const pool = object('cilium.io/v2', 'CiliumLoadBalancerIPPool', 'lan', undefined, {
    spec: { blocks: [{ start: '10.9.0.1', stop: '10.9.0.9' }] },
  });
  const valuesObject = { service: { annotations: { 'lbipam.cilium.io/ips': address } } };
  expect(await codesOf([pool], chartSource('web', { valuesObject }))).toEqual(codes);
});

test("a Secret in Argo CD's settings needs its label", async () => {
  const settings = configMap('argocd-cm', 'argocd', { 'oidc.config': 'clientSecret: $login:key' });
  const sealed = (labels: object) =>
    object('bitnami.com/v1alpha1', 'SealedSecret', 'login', 'argocd', { spec: { template: { metadata: { labels } } } });
  expect(await codesOf([settings, sealed({})])).toEqual(['warning missing-reference']);
  expect(await codesOf([settings, sealed({ 'app.kubernetes.io/part-of': 'argocd' })])).toEqual([]);
});

test('a SOPS file must be encrypted to each recipient of its rule', async () => {
  const [ann, bob] = ['a', 'b'].map((letter) => `age1${letter.repeat(58)}`);
  const sops = { mac: 'ENC[AES256_GCM,data:a]', age: [{ recipient: ann }] };
  const files = oneApp([object('v1', 'Secret', 'a', 'default', { stringData: { a: 'ENC[AES256_GCM,data:a]' }, sops })]);
  const withRule = async (age: string, pattern = '^shop/') =>
    (await check({ ...files, '.sops.yaml': `creation_rules: [{ path_regex: ${pattern}, age: "${age}" }]` })).codes;
  expect(await withRule(`${ann},${bob}`)).toContain('warning wrong-recipients');
  expect(await withRule(`${ann},${bob}`, '(?i)^SHOP/')).toContain('warning wrong-recipients');
  expect(await withRule(ann)).not.toContain('warning wrong-recipients');
});

describe('the schema of a custom kind', () => {
  const schema = {
    type: 'object',
    properties: { spec: { type: 'object', properties: { size: { type: 'integer' } } } },
  };
  const widget = oneApp([object('example.test/v1', 'Widget', 'a', 'default', { spec: { size: 'large' } })]);

  test("comes from a folder in kubeconform's layout", async () => {
    const files = { ...widget, 'schemas/example.test/widget_v1.json': JSON.stringify(schema) };
    expect((await check({ ...files, '.keelsonrc': 'schemas: [schemas]' })).codes).toContain('error invalid-field');
    expect((await check(files)).codes).not.toContain('error invalid-field');
  });

  test('comes from a CRD anywhere in the repository', async () => {
    const spec = {
      group: 'example.test',
      names: { kind: 'Widget' },
      versions: [{ name: 'v1', served: true, schema: { openAPIV3Schema: schema } }],
    };
    const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'widgets.example.test', undefined, {
      spec,
    });
    expect((await check({ ...widget, 'crds/widget.yaml': [crd] })).codes).toContain('error invalid-field');
  });
});

test('.keelsonrc opens no folder outside the repository but a clone', async () => {
  const { codes, said } = await check({
    ...oneApp([configMap('a')]),
    '.keelsonrc': 'sources: { https://git.example.test/other: ../.. }',
  });
  expect([codes, said]).toEqual([['error missing-file'], expect.stringContaining('is no Git clone')]);
});

describe('what only looks like a secret', () => {
  const secret = (stringData: object) => object('v1', 'Secret', 'a', 'default', { stringData });

  test.each([
    [[], { AWS_REGION: 'eu-west-1', 'ca.crt': '-----BEGIN CERTIFICATE-----' }],
    [[], { TOKEN: '<token>', PASSWORD: 'changeme' }],
    [[], { TOKEN: 'ENC[AES256_GCM,data:a]', sops_version: '3.9.0', sops_age__list_0__map_recipient: 'age1a' }],
    [['plaintext-secret'], { KOPIA_REPOSITORY: 'sftp://ann:hunter2@backup.example.test' }],
    [['plaintext-secret'], { AWS_REGION: 'eu-west-1', TOKEN: 'hunter2' }],
  ])('gives %j for the data %j', async (codes, data) => {
    expect((await codesOf([secret(data)])).map((code) => code.split(' ')[1])).toEqual(codes);
  });

  test('the Vault plug-in fills in a Secret with its annotation', async () => {
    const plain = secret({ config: '{ "bearerToken": "<token>" }' });
    const metadata = { ...plain.metadata, annotations: { 'avp.kubernetes.io/path': 'a' } };
    expect([await codesOf([plain]), await codesOf([{ ...plain, metadata }])]).toEqual([
      ['warning plaintext-secret'],
      [],
    ]);
  });

  test.each([
    [[], 'not-needed'],
    [[], '$grafanaApiKey'],
    [['warning literal-password'], 'k3Jx9pQ2vB7n'],
  ])('gives %j for the API key %s', async (codes, apiKey) => {
    expect(await codesOf([], chartSource('web', { valuesObject: { apiKey } }))).toEqual(codes);
  });
});

test('a host that an Istio route names, and a namespace of OpenShift, need not be in the repository', async () => {
  const route = (kind: string) =>
    object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'out', 'default', {
      spec: { rules: [{ backendRefs: [{ group: 'networking.istio.io', kind, name: 'api.example.test', port: 443 }] }] },
    });
  expect([await codesOf([route('Hostname')]), await codesOf([route('Other')])]).toEqual([
    [],
    ['warning missing-reference'],
  ]);
  expect([await codesOf([configMap('a', 'openshift-config')]), await codesOf([configMap('a', 'config')])]).toEqual([
    [],
    ['warning missing-namespace'],
  ]);
});

test('annotations and labels that are left empty count as none', async () => {
  const metadata = { annotations: null, labels: null };
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'a', 'default', {
    metadata,
    spec: { rules: [{ host: 'a.example.test' }] },
  });
  expect(await codesOf([pod('a', {}, metadata), ingress])).toEqual([]);
});

test('one file that several units include gives one finding', async () => {
  const apps = ['a', 'b', 'c'].map((name) => application(name, 0, [folder('shared')]));
  expect((await check({ 'apps/all.yaml': apps, 'shared/all.yaml': [configMap('a')] })).codes).toEqual([
    'warning two-owners',
  ]);
});

test('a destination with an empty server goes by its name', async () => {
  const on = (name: string) => application(name, 0, [folder('shop')], { destination: { server: '', name } });
  const { codes } = await check({
    'apps/all.yaml': [on('in-cluster'), on('dev')],
    'shop/all.yaml': [configMap('a', 'default')],
  });
  expect(codes).toEqual([]);
});

test('a search takes no form for an entry, and only warns of a broken file that nothing names', async () => {
  const start = 'apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n';
  const root = write({
    'root.yaml': [application('shop', 0, [folder('shop')])],
    'shop/all.yaml': [configMap('a', 'default')],
    'form.yaml': `{{- if .Values.on }}\n${start}  name: {{ .Values.((name)) }}\n{{- end }}`,
    'draft.yaml': `${start}  name: [`,
  });
  expect((await checkRepository(root, { root })).findings).toMatchObject([
    { severity: 'warning', code: 'invalid-yaml', file: expect.stringContaining('draft.yaml') },
  ]);
});

describe('a Service and its pods', () => {
  const pods = (container: object, labels = { app: 'web' }) =>
    object('apps/v1', 'Deployment', 'web', 'default', {
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web', ...container }] } },
      },
    });
  const service = (selector: object, ...ports: object[]) =>
    object('v1', 'Service', 'web', 'default', { spec: { selector, ports } });
  const ports = [{ containerPort: 8080 }];

  test.each([
    [{ ports }, { port: 80 }, ['warning missing-port']],
    [{ ports }, { port: 8080, targetPort: 3050 }, ['warning missing-port']],
    [{ ports }, { port: 80, targetPort: 8080 }, []],
    [{ ports, args: ['--listen=:3050'] }, { port: 3050 }, []],
    [{ ports, envFrom: [{ configMapRef: { name: 'settings' } }] }, { port: 9090 }, []],
    [{ ports }, { port: 8080, targetPort: 0 }, []],
    [{}, { port: 80 }, []],
  ])('the container %j and the port %j give %j', async (container, port, codes) => {
    const settings = object('v1', 'ConfigMap', 'settings', 'default', { data: { PORT: '9090' } });
    expect((await check(oneApp([pods(container), service({ app: 'web' }, port), settings]))).codes).toEqual(codes);
  });

  test('a second Service may be for a port that is not declared', async () => {
    const second = { ...service({ app: 'web' }, { port: 514 }), metadata: { name: 'logs', namespace: 'default' } };
    expect((await check(oneApp([pods({ ports }), service({ app: 'web' }, { port: 8080 }), second]))).codes).toEqual([]);
  });

  test.each([
    [{ app: 'shop' }, ['warning missing-reference']],
    [{ app: 'web', role: 'leader' }, []],
    [{ app: 'web-primary' }, []],
  ])('the selector %j gives %j', async (selector, codes) => {
    expect((await check(oneApp([pods({ ports }), service(selector, { port: 8080 })]))).codes).toEqual(codes);
  });
});

test.each([
  [object('example.test/v1', 'Widget', 'Web_1', 'default'), ['warning invalid-field']],
  [
    object('example.test/v1', 'Widget', 'a', 'default', { metadata: { labels: { on: true } } }),
    ['error invalid-field'],
  ],
  [object('example.test/v1', 'Widget', 'a', 'default', { annotations: { a: 'b' } }), ['warning unknown-field']],
  [object('example.test/v1', 'Widget', 'a', 'default', { anything: { a: 'b' } }), []],
  [object('user.openshift.io/v1', 'Group', 'Site Admins'), []],
  [object('helm.toolkit.fluxcd.io/v2', 'HelmRepository', 'a', 'default'), ['error unknown-kind']],
])('without its CRD, %j gives %j', async (custom, codes) => {
  expect((await check(oneApp([custom], chartSource('operator')))).codes).toEqual(codes);
});

test.each([
  ['', ['warning no-effect']],
  ['application.namespaces: sales', []],
])('an Application outside the namespace of Argo CD, with the setting %j', async (setting, codes) => {
  const shop = application('shop', 0, [folder('shop')]);
  const apps = [object('v1', 'Namespace', 'sales'), { ...shop, metadata: { name: 'shop', namespace: 'sales' } }];
  const files = { ...oneApp([configMap('a', 'default')]), 'apps/all.yaml': apps, 'install/values.yaml': setting };
  expect((await check(files)).codes).toEqual(codes);
});

test.each([
  ['shop-logn', ['warning missing-reference']],
  ['payments', ['warning missing-reference']],
  ['till-postgresql', []],
])('the values of an unread chart name the Secret %s', async (existingSecret, codes) => {
  const chart = chartSource('till', { valuesObject: { existingSecret } });
  expect((await check(oneApp([object('v1', 'Secret', 'shop-login', 'default')], chart))).codes).toEqual(codes);
});

test("Kubernetes puts none of Flux's sources into kube-system", async () => {
  const reader = object('image.toolkit.fluxcd.io/v1', 'ImagePolicy', 'web', 'kube-system', {
    spec: { imageRepositoryRef: { name: 'web' }, policy: { semver: { range: '1.x' } } },
  });
  expect((await check(oneApp([reader], chartSource('flux2')))).codes).toEqual(['warning missing-reference']);
});

describe('an object in Git with a name much like the missing one', () => {
  const claim = (name: string, spec: object) =>
    object('v1', 'PersistentVolumeClaim', name, 'default', {
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec },
    });
  const storageClass = object('storage.k8s.io/v1', 'StorageClass', 'nfs-medias', undefined, { provisioner: 'nfs' });
  const volume = object('v1', 'PersistentVolume', 'db-backup', undefined, {
    spec: { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, hostPath: { path: '/a' } },
  });
  const films = claim('films', { storageClassName: 'nfs-media-storage' });

  test.each([
    ['an unused class', [storageClass, films], ['warning missing-reference']],
    ['a class in use', [storageClass, films, claim('music', { storageClassName: 'nfs-medias' })], []],
    ['an unused volume', [volume, claim('db', { volumeName: 'db-backup-data' })], ['warning missing-reference']],
    ['an unrelated volume', [volume, claim('db', { volumeName: 'pvc-4711' })], []],
  ])('%s, beside an unread chart', async (_, objects, codes) => {
    expect((await check(oneApp(objects, chartSource('csi-driver')))).codes).toEqual(codes);
  });
});

test.each([
  [9120, ['error missing-port']],
  [9210, []],
])('an IngressRoute to port %i', async (port, codes) => {
  const routes = [{ kind: 'Rule', match: 'Host(`a.example`)', services: [{ name: 'web', port }] }];
  const objects = [
    object('traefik.io/v1alpha1', 'IngressRoute', 'web', 'default', { spec: { routes } }),
    object('v1', 'Service', 'web', 'default', { spec: { ports: [{ port: 9210 }] } }),
  ];
  expect((await check(oneApp(objects, chartSource('traefik')))).codes).toEqual(codes);
});

test('a chart from a Helm repository cannot read a values file above it', async () => {
  const { said } = await check(oneApp([configMap('a', 'default')], chartSource('till', { valueFiles: ['../a.yaml'] })));
  expect(said).toContain('A values file lies outside the chart');
});
