// What counts as supplying a need in a repository, and what only looks as if it did.
import {
  application,
  chartSource,
  configMap,
  folder,
  type Fixture,
  helmRelease,
  kustomization,
  object,
} from '../lab/repository';
import { check, oneApp, search as searchFiles } from '../support/repository';

const search = (objects: object[], more: Fixture = {}, ...sources: object[]) =>
  searchFiles({
    'root.yaml': [application('shop', 0, [folder('shop'), ...sources])],
    'shop/all.yaml': objects,
    ...more,
  });

const workload = (kind: string, name: string, spec: object = {}, container: object = {}) =>
  object('apps/v1', kind, name, 'default', {
    spec: {
      selector: { matchLabels: { name } },
      template: { metadata: { labels: { name } }, spec: { containers: [{ name, image: 'a', ...container }] } },
      ...spec,
    },
  });
const readsLogin = { envFrom: [{ secretRef: { name: 'shop-login' } }] };

test.each([
  ['README.md', 'kubectl create namespace sales', true],
  ['README.MD', 'helm install shop charts/shop \\\n  -n sales --create-namespace', true],
  ['docs/install.rst', 'for ns in sales hr; do kubectl create ns $ns; done', true],
  ['setup.sh', 'NS=sales\nkubectl create namespace "$NS"', true],
  ['main.tf', 'resource "kubernetes_namespace" "a" { metadata { name = "sales" } }', true],
  ['setup.sh', 'kubectl create secret generic a --namespace sales', false],
  ['setup.sh', 'kubectl create namespace hr\nkubectl get pods -n sales', false],
  ['README.md', 'kubectl create namespace hr\nkubectl get pods -n sales', false],
])('%s with %j creates the namespace: %s', async (file, text, creates) => {
  const { codes } = await search([configMap('a', 'sales')], { [file]: text });
  expect(codes).toEqual(creates ? [] : ['warning missing-namespace']);
});

test.each([
  ['data-db-0', true],
  ['data-db', false],
  ['logs-db-0', false],
])('a StatefulSet makes the claim %s: %s', async (sourcePVC, makes) => {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const { findings } = await search([
    workload('StatefulSet', 'db', { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec }] }),
    object('volsync.backube/v1alpha1', 'ReplicationSource', 'backup', 'default', { spec: { sourcePVC } }),
  ]);
  expect(findings.some(({ message }) => message.includes(sourcePVC))).toBe(!makes);
});

test('what only a workload with no replicas needs is listed as not checked', async () => {
  const idle = workload('Deployment', 'idle', { replicas: 0 }, readsLogin);
  expect(await search([idle])).toMatchObject({
    codes: [],
    unchecked: [{ why: expect.stringContaining('no replicas') }],
  });
  expect((await search([idle, workload('Deployment', 'web', {}, readsLogin)])).codes).toEqual([
    'warning missing-reference',
  ]);
});

test.each([
  ['photos', ['warning missing-reference']],
  ['democratic-csi', []],
  ['fast', []],
])('the unread chart %s explains a StorageClass only if it may be about storage', async (chart, codes) => {
  const claim = object('v1', 'PersistentVolumeClaim', 'a', 'default', {
    spec: { storageClassName: 'fast', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  expect((await search([claim], {}, chartSource(chart))).codes).toEqual(codes);
});

describe("Traefik's kinds", () => {
  const store = object('traefik.io/v1alpha1', 'TLSStore', 'a', 'default');
  const isMissing = async (...args: Parameters<typeof search>) =>
    (await search(...args)).findings.some(({ message }) => message.includes('the kind TLSStore'));

  test.each([
    ['k3s server --disable=traefik', true],
    ['# NO --disable=traefik\nk3s server', false],
  ])('are missing after %j: %s', async (text, expected) => {
    expect(await isMissing([store], { 'setup.sh': text })).toBe(expected);
  });

  test("come neither from another project's operator nor from a package of Crossplane", async () => {
    const provider = object('pkg.crossplane.io/v1', 'Provider', 'grafana');
    expect(await isMissing([store, provider], {}, chartSource('minio-operator'))).toBe(true);
  });
});

describe('an EndpointSlice under Argo CD', () => {
  const slice = (address = '10.0.0.9') =>
    object('discovery.k8s.io/v1', 'EndpointSlice', 'nas', 'default', {
      addressType: 'IPv4',
      endpoints: [{ addresses: [address] }],
    });
  const settings = (list: string) => configMap('argocd-cm', 'default', { 'resource.exclusions': list });

  test.each([
    ['by default', [], {}, true],
    ['if the settings list it', [settings('- kinds: [EndpointSlice]')], {}, true],
    ['if they list other kinds', [settings('- kinds: [Endpoints]')], {}, false],
    ['if Terraform may set them', [], { 'argocd.tf': '"resource.exclusions" = ""' }, false],
  ])('is left out %s: %j %j %s', async (_when, objects, files, isLeftOut) => {
    expect((await search([slice(), ...objects], files)).codes).toEqual(isLeftOut ? ['warning no-effect'] : []);
  });

  test('is applied by a version before 3', async () => {
    expect((await search([slice()], {}, chartSource('argo-cd'))).codes).toEqual([]);
  });

  test('may have a variable of a plug-in that picks its own folders', async () => {
    const objects = [slice('${SECRET:NAS}'), settings('')];
    expect((await search(objects)).codes).toEqual(['error invalid-field']);
    const plugin = 'discover:\n  # Any folder.\n  find:\n    glob: "*"\n';
    expect((await search(objects, { 'setup/plugin.yml': plugin })).codes).toEqual([]);
  });
});

test('the key beside the name of a Secret is no password', async () => {
  const valuesObject = { secretEnv: { DB_PASSWORDS: { secretName: 'db', key: 'PASSWORD' } } };
  expect((await search([], {}, chartSource('photos', { valuesObject }))).codes).toEqual([]);
});

test.each([
  ['argocd.argoproj.io/resources-finalizer', ['warning invalid-field']],
  ['resources-finalizer.argocd.argoproj.io/background', []],
  ['example.test/keep', []],
])('the finalizer %s on an Application gives %j', async (finalizer, codes) => {
  const root = application('shop', 0, [folder('shop')]);
  const files = { 'root.yaml': [{ ...root, metadata: { ...root.metadata, finalizers: [finalizer] } }] };
  expect((await search([configMap('a', 'default')], files)).codes).toEqual(codes);
});

test.each([
  ['The objects in shop/more are deployed too.', ['warning unlisted-file']],
  ['kubectl apply -f shop/more', []],
])('a subfolder that Argo CD skips, and of which a guide says %j, gives %j', async (text, codes) => {
  const files = { 'shop/more/b.yaml': [configMap('b', 'default')], 'README.md': text };
  expect((await search([configMap('a', 'default'), configMap('c', 'default')], files)).codes).toEqual(codes);
});

test.each([
  ['children/projects.yaml', {}, ['warning reference-order']],
  ['children/projects.yaml', { 'README.md': 'kubectl apply -f projects/' }, []],
  ['root.yaml', {}, []],
])('a root whose project comes from an Application in %s, beside %j, gives %j', async (file, more, codes) => {
  const any = { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }] };
  const root = application('root', 0, [folder('children')], { project: 'ops' });
  const projects = application('projects', 0, [folder('projects')]);
  const files = {
    'root.yaml': file === 'root.yaml' ? [root, projects] : [root],
    'children/projects.yaml': [application('shop', 0, [folder('shop')]), ...(file === 'root.yaml' ? [] : [projects])],
    'projects/ops.yaml': [object('argoproj.io/v1alpha1', 'AppProject', 'ops', 'argocd', { spec: any })],
  };
  expect((await search([configMap('a', 'default')], { ...files, ...more })).codes).toEqual(codes);
});

test.each([
  ['internal', []],
  ['other', ['error missing-port']],
])("ingress-nginx with the class %s takes the target port of the Ingress's Service: %j", async (name, codes) => {
  const defaultBackend = { service: { name: 'web', port: { number: 8123 } } };
  const objects = [
    object('v1', 'Service', 'web', 'default', { spec: { ports: [{ port: 80, targetPort: 8123 }] } }),
    object('networking.k8s.io/v1', 'Ingress', 'web', 'default', {
      spec: { ingressClassName: 'internal', defaultBackend },
    }),
  ];
  const valuesObject = { controller: { ingressClassResource: { name } } };
  expect((await search(objects, {}, chartSource('ingress-nginx', { valuesObject }))).codes).toEqual(codes);
});

test.each([
  ['ENC[AES256_GCM,data:+3wusL8TXLuftPw=,iv:kaah5KOf5Xmb,type:str]', []],
  ['postgres://app:{password}@db/app', []],
  ['postgres://app:k3Qv81xZ@db/app', ['warning literal-password']],
])('the value %s gives %j', async (address, codes) => {
  expect((await search([], {}, chartSource('photos', { valuesObject: { address } }))).codes).toEqual(codes);
});

test('an Application whose folder has only Helm values applies nothing', async () => {
  const { codes } = await search([], { 'shop/all.yaml': undefined, 'shop/values.yaml': 'replicas: 2\n' });
  expect(codes).toEqual(['warning no-effect']);
});

test('an Alert needs its Provider', async () => {
  const alert = object('notification.toolkit.fluxcd.io/v1beta3', 'Alert', 'a', 'default', {
    spec: { providerRef: { name: 'chat' }, eventSources: [{ kind: 'Kustomization', name: '*' }] },
  });
  const provider = object(alert.apiVersion, 'Provider', 'chat', 'default', { spec: { type: 'generic' } });
  expect((await search([alert])).codes).toEqual(['warning missing-reference']);
  expect((await search([alert, provider])).codes).toEqual([]);
});

test("the name of one of the cluster's Secrets is no password", async () => {
  const chart = chartSource('photos', { valuesObject: { appSecret: 'shop-db-app' } });
  const sealed = object('bitnami.com/v1alpha1', 'SealedSecret', 'shop-db-app', 'default');
  expect((await search([], {}, chart)).codes).toContain('warning literal-password');
  expect((await search([sealed], {}, chart)).codes).not.toContain('warning literal-password');
});

test.each(['{Xk9(q2!vLp7#Zr4', '$ecret_pass', 'ADMIN_PASSWORD123'])('%s is a password', async (password) => {
  const { codes } = await search([], {}, chartSource('photos', { valuesObject: { password } }));
  expect(codes).toEqual(['warning literal-password']);
});

test('one placeholder in a file does not excuse its real password', async () => {
  const file = 'smtp_auth_password: k3Qv81xZp0Lm7Tq2\nslack_api_url: https://hooks.example.test/YOUR/SLACK/HOOK\n';
  const secret = object('v1', 'Secret', 'alerts', 'default', { stringData: { 'alertmanager.yaml': file } });
  expect((await search([secret])).codes).toEqual(['warning plaintext-secret']);
});

test('a workload that an autoscaler starts needs its Secret', async () => {
  const scaler = object('keda.sh/v1alpha1', 'ScaledObject', 'idle', 'default', {
    spec: { scaleTargetRef: { name: 'idle' } },
  });
  const { codes } = await search([workload('Deployment', 'idle', { replicas: 0 }, readsLogin), scaler]);
  expect(codes).toContain('warning missing-reference');
});

test.each([
  ['setup/cluster.just', 'flate build hr --only-crds \\\n  | kubectl apply -f -', []],
  ['bootstrap/start.nu', 'helm-release cert-manager', []],
  ['.github/scripts/install.sh', 'helm upgrade --install certs jetstack/cert-manager', []],
  ['scripts/verify-certs.sh', 'helm upgrade --install certs jetstack/cert-manager', ['error crd-order']],
])('a kind that comes too late, beside %s with %j, gives %j', async (file, text, codes) => {
  const issuer = object('cert-manager.io/v1', 'Issuer', 'a', 'default', { spec: { selfSigned: {} } });
  const late = application('late', 0, [chartSource('cert-manager')]);
  expect((await search([late, issuer], { [file]: text })).codes).toEqual(codes);
});

test.each([
  [['http', 'gone'], 'warning'],
  [['gone'], 'error'],
])('a route to the listeners %j, of which the last is gone, gives a %s', async (names, severity) => {
  const listeners = [{ name: 'http', port: 80, protocol: 'HTTP' }];
  const parentRefs = names.map((sectionName) => ({ name: 'edge', sectionName }));
  const { codes } = await search([
    object('gateway.networking.k8s.io/v1', 'Gateway', 'edge', 'default', {
      spec: { gatewayClassName: 'a', listeners },
    }),
    object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'web', 'default', { spec: { parentRefs } }),
  ]);
  expect(codes).toContain(`${severity} route-rejected`);
});

test("a root with the path of another cluster's folder is reported", async () => {
  const root = (path: string) => [kustomization('flux-system', { path })];
  const codesFor = async (path: string) =>
    (
      await search([], {
        'root.yaml': undefined,
        'clusters/oak/flux-system/gotk-sync.yaml': root('./clusters/oak'),
        'clusters/elm/flux-system/gotk-sync.yaml': root(path),
      })
    ).findings.filter(({ message }) => message.includes('has the path of'));
  expect(await codesFor('./clusters/oak')).toMatchObject([{ file: expect.stringContaining('elm') }]);
  expect(await codesFor('./clusters/elm')).toEqual([]);
});

test('a release cannot make the ConfigMap that it takes its values from', async () => {
  const release = helmRelease('photos', { valuesFrom: [{ kind: 'ConfigMap', name: 'photos-values' }] });
  const { findings } = await search(release, { 'root.yaml': [kustomization('shop')] });
  expect(findings.map(({ message }) => message).join()).toContain('needs ConfigMap default/photos-values');
});

describe('custom resources', () => {
  const crd = (kind: string) =>
    object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${kind.toLowerCase()}s.example.test`, undefined, {
      spec: {
        group: 'example.test',
        scope: 'Namespaced',
        names: { kind, plural: `${kind.toLowerCase()}s` },
        versions: [
          {
            name: 'v1',
            served: true,
            storage: true,
            schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
          },
        ],
      },
    });
  const custom = (kind: string, spec: object = {}) => object('example.test/v1', kind, 'web', 'default', { spec });
  const fromKey = (secretKeyRef: object) => ({ env: [{ name: 'A', valueFrom: { secretKeyRef } }] });
  const inPod = (container: object) => ({ template: { spec: { containers: [container] } } });

  test.each([
    [inPod({ envFrom: [{ secretRef: { name: 'login' } }] }), ['warning missing-reference']],
    [{ volumes: [{ name: 'a', persistentVolumeClaim: { claimName: 'files' } }] }, ['warning missing-reference']],
    [{ env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'settings', key: 'b' } } }] }, ['warning missing-key']],
    [{ env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'settings', key: 'a' } } }] }, []],
    [fromKey({ name: 'login', key: 'a', optional: true }), []],
    [fromKey({ name: '{{inputs.login}}', key: 'a' }), []],
    [{ valueFrom: { configMapKeyRef: { name: 'absent', key: 'a' }, default: '1' } }, []],
    [{ volumes: [{ name: 'a', configMap: { name: 'kube-root-ca.crt' } }] }, []],
    [{ values: fromKey({ name: 'login', key: 'a' }) }, []],
    [{ resource: object('v1', 'Pod', 'a', 'other', { spec: fromKey({ name: 'login', key: 'a' }) }) }, []],
  ])('%j gives %j', async (spec, codes) => {
    const settings = object('v1', 'ConfigMap', 'settings', 'default', { data: { a: '1' } });
    expect((await check(oneApp([crd('Canary'), custom('Canary', spec), settings]))).codes).toEqual(codes);
  });

  test.each([{}, { retry: { limit: 9 } }])("two Applications with %j need each other's CRDs", async (more) => {
    const syncPolicy = { automated: {}, ...more };
    const { codes, said } = await check({
      'apps/all.yaml': ['one', 'two'].map((name) => application(name, 0, [folder(name)], { syncPolicy })),
      'one/all.yaml': [crd('Canary'), custom('Parrot')],
      'two/all.yaml': [crd('Parrot'), custom('Canary')],
    });
    expect(codes).toEqual(['error crd-order']);
    expect(said).toContain('"one" applies nothing until "two" has installed the kind Parrot');
  });
});

test('a Secret that was made from an encrypted env file needs decryption', async () => {
  const sealed = 'ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]';
  const stringData = { A: sealed, sops_mac: sealed, sops_version: '3.9.0' };
  const { codes } = await check(oneApp([object('v1', 'Secret', 'login', 'default', { stringData })]));
  expect(codes).toEqual(['warning no-decryption']);
});

test.each([
  [{}, ['error missing-file', 'warning missing-namespace']],
  [{ 'basis/sales.yaml': [object('v1', 'Namespace', 'sales')] }, ['error missing-file']],
])('a unit whose folder is missing supplies only what lies elsewhere: %j', async (files, codes) => {
  const apps = ['shop', 'base'].map((name) => application(name, 0, [folder(name)]));
  const found = await check({ ...oneApp([configMap('a', 'sales')]), 'apps/all.yaml': apps, ...files });
  expect(found.codes).toEqual(codes);
});
