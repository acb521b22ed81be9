// Settings that name something in the repository, and miss it.
import { hiderOf } from '../../lib/model/secrets/hide';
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
import { search } from '../support/repository';

const argo = (objects: object[], more: Fixture = {}, ...sources: object[]) =>
  search({ 'root.yaml': [application('shop', 0, [folder('shop'), ...sources])], 'shop/all.yaml': objects, ...more });
const service = (name: string, spec: object = {}) =>
  object('v1', 'Service', name, 'default', { spec: { ports: [{ port: 80 }], ...spec } });
const deployment = (name: string, pod: object = {}, container: object = {}) =>
  object('apps/v1', 'Deployment', name, 'default', {
    spec: {
      selector: { matchLabels: { app: 'web' } },
      template: {
        metadata: { labels: { app: 'web' } },
        spec: { containers: [{ name, image: 'a', ...container }], ...pod },
      },
    },
  });

describe('the address of a Service', () => {
  test.each([
    ['http://db.default.svc:5432/a', {}, ['warning missing-port']],
    ['db.default.svc.cluster.local:5432', {}, ['warning missing-port']],
    ['db.sales.svc.cluster.local', {}, ['warning missing-reference']],
    ['db.default.svc:80', {}, []],
    ['db.default.svc:5432', { clusterIP: 'None' }, []],
    ['db-0.db.sales.svc', {}, []],
    ['db.sales.svc.other.example', {}, []],
    ['cache.sales.svc', {}, []],
    ['a: b\n# db.default.svc:5432', {}, []],
  ])('%j beside %j gives %j', async (url, spec, codes) => {
    expect((await argo([service('db', spec), configMap('a', 'default', { url })])).codes).toEqual(codes);
  });

  test('counts in Helm values, unless a chart in that namespace may have it', async () => {
    const withValues = (valuesObject: object) => chartSource('blog', { valuesObject });
    const other = { ...service('db'), metadata: { name: 'db', namespace: 'sales' } };
    const codesOf = async (objects: object[], values: object) => (await argo(objects, {}, withValues(values))).codes;
    expect(await codesOf([service('db')], { db: { url: 'db.default.svc:1' } })).toEqual(['warning missing-port']);
    expect(await codesOf([service('db')], { db: { enabled: false, url: 'db.default.svc:1' } })).toEqual([]);
    expect(await codesOf([namespace('sales'), other], { url: 'db.default.svc' })).toEqual([]);
  });
});

test.each([
  [{ data: { host: 'shop.${DOMAIN}' } }, ['warning undefined-variable']],
  [{ data: { host: 'shop.${OTHER}' } }, []],
  [{ data: { 'run.sh': 'cd /\necho ${DOMAIN}' } }, []],
  [{ data: { host: 'shop.${DOMAIN}', DOMAIN: 'a' } }, []],
])('a Flux unit without postBuild that has %j gives %j', async (rest, expected) => {
  const { codes } = await search({
    'clusters/oak/all.yaml': [
      kustomization('blog', { postBuild: { substitute: { DOMAIN: 'example.com' } } }),
      kustomization('shop'),
    ],
    'blog/all.yaml': [configMap('blog', 'default', { host: 'blog.${DOMAIN}' })],
    'shop/all.yaml': [object('v1', 'ConfigMap', 'shop', 'default', rest)],
  });
  expect(codes).toEqual(expected);
});

test.each([
  ['HelmRelease', 'blog', 'default', false, []],
  ['HelmRelease', 'blog', 'blog', false, ['warning missing-reference']],
  ['HelmRelease', 'news', 'default', false, ['warning missing-reference']],
  ['HelmRelease', 'news', 'default', true, []],
  ['Deployment', 'blog-server', 'default', false, []],
])('a health check for %s %s in %s (wait: %s) gives %j', async (kind, name, ns, wait, expected) => {
  const { codes } = await search({
    'clusters/oak/all.yaml': [kustomization('blog', { wait, healthChecks: [{ kind, name, namespace: ns }] })],
    'blog/all.yaml': [...helmRelease('blog'), deployment('web')],
  });
  expect(codes).toEqual(expected);
});

describe('the values of a chart with a dependency', () => {
  const codesOf = async (values: string, more: Fixture = {}, helm?: object) => {
    const { findings } = await search({
      'root.yaml': [application('shop', 0, [folder('shop', { helm })])],
      'shop/Chart.yaml':
        'apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies:\n- {name: blog, alias: news, version: 1.0.0, repository: "https://charts.example.test", condition: on.news}\n',
      'shop/values.yaml': values,
      ...more,
    });
    return findings.map(({ code, file, line }) => `${code} ${file}:${line}`);
  };

  test('reach it only under its alias', async () => {
    expect(await codesOf('news: {a: 1}\nglobal: {a: 1}\n"on": {news: true}\n')).toEqual([]);
    expect(await codesOf('news: {a: 1}\nblog: {a: 1}\n')).toEqual([
      expect.stringMatching(/^unknown-value .*values.yaml:2$/),
    ]);
  });

  test.each<[string, string, Fixture, object?]>([
    ['a template reads it', 'size: 1\n', { 'shop/templates/_a.tpl': '{{ .Values.size }}' }],
    ['a library may read it', 'size: 1\n', { 'shop/templates/_a.tpl': '{{ include "common.all" . }}' }],
    ['a template takes all values', 'size: 1\n', { 'shop/templates/_a.tpl': '{{ toYaml .Values }}' }],
    ['a template reads a file with it', 'size: 1\n', { 'shop/files/a.conf': '{{ .Values.size }}' }],
    ['it is for a subchart in the folder', 'db: {a: 1}\n', { 'shop/charts/db/Chart.yaml': 'name: db' }],
    ['it holds an anchor', 'size: &size 1\nnews: {size: *size}\n', {}],
    ['other charts may share its file', '', { 'common.yaml': 'size: 1\n' }, { valueFiles: ['../common.yaml'] }],
  ])('may have another key if %s', async (_, values, more, helm = {}) => {
    expect(await codesOf(values, more, helm)).toEqual([]);
  });
});

test.each([
  ['token', []],
  ['api-token', ['warning missing-key']],
])('the values of an unread chart read the key %s: %j', async (key, expected) => {
  const valuesObject = { env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'dns', key } } }] };
  const { codes } = await argo([configMap('dns', 'default', { token: 'a' })], {}, chartSource('dns', { valuesObject }));
  expect(codes).toEqual(expected);
});

test.each([
  ['files', ['warning missing-key']],
  ['other', []],
])('a missing key of a volume, where the pod mounts %s, gives %j', async (name, expected) => {
  const volumes = [
    { name: 'files', configMap: { name: 'a', items: [{ key: 'gone', path: 'gone' }] } },
    { name: 'other', emptyDir: {} },
  ];
  const web = deployment('web', { volumes }, { volumeMounts: [{ name, mountPath: '/a' }] });
  expect((await argo([configMap('a', 'default', { b: 'c' }), web])).codes).toEqual(expected);
});

test.each([
  ['gone', ['warning missing-key']],
  ['b', []],
])('the key "%s" in a projected volume gives %j', async (key, expected) => {
  const volumes = [
    { name: 'files', projected: { sources: [{ configMap: { name: 'a', items: [{ key, path: key }] } }] } },
  ];
  const web = deployment('web', { volumes }, { volumeMounts: [{ name: 'files', mountPath: '/a' }] });
  expect((await argo([configMap('a', 'default', { b: 'c' }), web])).codes).toEqual(expected);
});

test.each([
  ['url', true],
  ['uri', false],
])("CloudNativePG's Secret lacks the key %s: %j", async (key, lacks) => {
  const database = object('postgresql.cnpg.io/v1', 'Cluster', 'db', 'default', { spec: { instances: 1 } });
  const web = deployment('web', {}, { env: [{ name: 'DB', valueFrom: { secretKeyRef: { name: 'db-app', key } } }] });
  expect((await argo([database, web])).codes.includes('warning missing-key')).toBe(lacks);
});

test.each([
  ['clusters/oak', []],
  ['clusters/elm', ['error missing-file']],
])('a FluxInstance with the path %s gives %j', async (path, expected) => {
  const sync = { kind: 'GitRepository', url: URL, ref: 'refs/heads/main', path };
  const { codes } = await search({
    '.git/config': `[remote "origin"]\n\turl = ${URL}\n`,
    'clusters/oak/flux.yaml': [
      object('fluxcd.controlplane.io/v1', 'FluxInstance', 'flux', 'flux-system', { spec: { sync } }),
    ],
    'clusters/oak/sync.yaml': [kustomization('shop')],
    'shop/all.yaml': [configMap('a', 'default')],
  });
  expect(codes.filter((code) => code.includes('missing-file'))).toEqual(expected);
});

test('a Service that is named like a workload must select its pods', async () => {
  const codesOf = async (app: string) =>
    (await argo([deployment('web-deployment'), service('web-svc', { selector: { app } })])).codes;
  expect([await codesOf('web'), await codesOf('wbe')]).toEqual([[], ['warning missing-reference']]);
});

test.each([
  ['root', false],
  ['other', true],
])('a virtual machine with a template for the claim %s lacks its disk: %s', async (name, lacks) => {
  const spec = {
    dataVolumeTemplates: [{ metadata: { name } }],
    template: { spec: { volumes: [{ name: 'a', persistentVolumeClaim: { claimName: 'root' } }] } },
  };
  const { findings } = await argo([object('kubevirt.io/v1', 'VirtualMachine', 'a', 'default', { spec })]);
  expect(findings.some(({ code }) => code === 'missing-reference')).toBe(lacks);
});

test.each([
  ['27.0.2', ['error missing-port']],
  ['<28.0.0', ['error missing-port']],
  ['28.0.0', ['error missing-port', 'warning missing-kind']],
])("Traefik's old API group with the chart %s gives %j", async (targetRevision, expected) => {
  const spec = { routes: [{ services: [{ name: 'web', port: 81 }] }] };
  const route = object('traefik.containo.us/v1alpha1', 'IngressRoute', 'web', 'default', { spec });
  const chart = { ...chartSource('traefik'), repoURL: 'https://traefik.example.test', targetRevision };
  const { codes } = await search({
    'root.yaml': [application('root', 0, [folder('apps')])],
    'apps/all.yaml': [application('traefik', 0, [chart]), application('shop', 1, [folder('shop')])],
    'shop/all.yaml': [service('web'), route],
  });
  expect(codes.filter((code) => code.includes('missing')).sort()).toEqual(expected);
});

test.each([
  ['default', []],
  ['team', ['warning reference-order']],
])('a child in the project %s that creates the project team gives %j', async (project, expected) => {
  const spec = { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }] };
  const { codes } = await search({
    'root.yaml': [application('root', 0, [folder('apps')])],
    'apps/all.yaml': [application('projects', 0, [folder('projects')], { project })],
    'projects/all.yaml': [object('argoproj.io/v1alpha1', 'AppProject', 'team', 'argocd', { spec })],
  });
  expect(codes).toEqual(expected);
});

test('a Service is not compared with a workload that has a Service of its own', async () => {
  const services = [service('web', { selector: { app: 'web' } }), service('web-svc', { selector: { app: 'blog' } })];
  expect((await argo([deployment('web'), ...services])).codes).toEqual([]);
});

test.each([
  [{}, []],
  [{ healthCheckExprs: [{ apiVersion: 'a/v1', kind: 'Gateway', current: 'true' }] }, ['reference-order']],
])('with %j, a Gateway whose issuer comes later gives %j', async (spec, expected) => {
  const gateway = object('gateway.networking.k8s.io/v1', 'Gateway', 'a', 'default', {
    metadata: { annotations: { 'cert-manager.io/cluster-issuer': 'public' } },
  });
  const { findings } = await search({
    'clusters/oak/all.yaml': [kustomization('edge', spec), kustomization('configs', after('edge'))],
    'edge/all.yaml': [gateway],
    'configs/all.yaml': [
      object('cert-manager.io/v1', 'ClusterIssuer', 'public', undefined, { spec: { selfSigned: {} } }),
    ],
  });
  expect(findings.map(({ code }) => code).filter((code) => code.endsWith('-order'))).toEqual(expected);
});

test.each([
  [{}, []],
  [{ healthCheckExprs: [{ apiVersion: 'a/v1', kind: 'HTTPRoute', current: 'true' }] }, ['reference-order']],
])('with %j, a route whose Service comes later gives %j', async (spec, expected) => {
  const route = object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'a', 'default', {
    spec: { rules: [{ backendRefs: [{ name: 'web', port: 80 }] }] },
  });
  const { findings } = await search({
    'clusters/oak/all.yaml': [kustomization('edge', spec), kustomization('shop', after('edge'))],
    'edge/all.yaml': [route],
    'shop/all.yaml': [service('web', {})],
  });
  expect(findings.map(({ code }) => code).filter((code) => code.endsWith('-order'))).toEqual(expected);
});

test.each([
  ['single', 'shop', 'https://kubernetes.default.svc', 'warning'],
  ['single', 'shop', 'https://other.example.test', 'error'],
  ['single', 'blog', 'https://kubernetes.default.svc', 'error'],
])(
  'beside a root that has "shop", a missing folder in %s of %s for %s is a %s',
  async (place, name, server, severity) => {
    const { codes } = await search({
      'root.yaml': [application('root', 0, [folder('apps')])],
      'apps/all.yaml': [application('shop', 0, [folder('shop')]), application('news', 0, [folder('news')])],
      'shop/all.yaml': [configMap('a', 'default')],
      'news/all.yaml': [configMap('b', 'default')],
      [`${place}/app.yaml`]: [
        application(name, 0, [folder('shop'), folder('news'), folder('gone')], {
          destination: { server, namespace: 'default' },
        }),
      ],
      ...Object.fromEntries(['a', 'b', 'c'].map((one) => [`tools/${one}.yaml`, [configMap(one, 'default')]])),
    });
    expect(codes.filter((code) => code.includes('missing-file'))).toEqual([`${severity} missing-file`]);
  },
);

test('a project beside the roots counts as applied with them', async () => {
  const { codes } = await search({
    'meta/shop.yaml': [application('shop', 0, [folder('shop')], { project: 'team' })],
    'meta/team.yaml': [object('argoproj.io/v1alpha1', 'AppProject', 'team', 'argocd')],
    'shop/all.yaml': [configMap('a', 'default')],
  });
  expect(codes).not.toContain('warning missing-reference');
});

test('of two units in a row that need one kind too early, only the first is reported', async () => {
  const issuer = (name: string) =>
    object('cert-manager.io/v1', 'Issuer', name, 'default', { spec: { selfSigned: {} } });
  const { findings } = await search({
    'clusters/oak/all.yaml': [
      kustomization('apps', after('configs')),
      kustomization('configs'),
      kustomization('operator'),
    ],
    'apps/all.yaml': [issuer('a')],
    'configs/all.yaml': [issuer('b')],
    'operator/all.yaml': helmRelease('cert-manager'),
  });
  expect(findings).toMatchObject([{ code: 'unordered', path: 'configs' }]);
  expect(findings[0]?.message).not.toContain('more unit');
});

test("another app's unread source does not excuse a namespace or an issuer", async () => {
  const destination = { server: 'https://kubernetes.default.svc', namespace: 'blog' };
  const syncPolicy = { syncOptions: ['CreateNamespace=true'] };
  const remote = folder('manifests', { repoURL: 'https://git.example.test/openlab/blog' });
  const spec = { secretName: 'a', dnsNames: ['a.example.com'], issuerRef: { kind: 'ClusterIssuer', name: 'public' } };
  const { findings } = await search({
    'root.yaml': [application('root', 0, [folder('apps')])],
    'apps/all.yaml': [
      application('blog', 0, [remote], { destination, syncPolicy }),
      application('shop', 0, [folder('shop')]),
    ],
    'shop/all.yaml': [
      configMap('a', 'sales-lab'),
      object('cert-manager.io/v1', 'Certificate', 'a', 'default', { spec }),
    ],
  });
  const said = JSON.stringify(findings);
  expect([said.includes('sales-lab'), said.includes('ClusterIssuer')]).toEqual([true, true]);
});

test('a password that is a word of a finding code does not garble that code', () => {
  const manifest = object('v1', 'Secret', 'a', 'default', { stringData: { token: 'password' } });
  expect(hiderOf([{ manifest, origin: { path: '' } }])('suppress "literal-password"')).toBe(
    'suppress "literal-password"',
  );
});

test('a path in the configuration file of a Secret is not hidden, but a password like it is', () => {
  const stringData = { 'app.yaml': 'path: /metrics\ncluster: k3s\npassword: /orbit\n' };
  const hide = hiderOf([{ manifest: object('v1', 'Secret', 'a', 'default', { stringData }), origin: { path: '' } }]);
  expect(hide('/metrics on k3s')).toBe('/metrics on k3s');
  expect(hide('at /orbit')).not.toContain('orbit');
});

test.each([
  [{ selector: { task: 'web' } }, [], ['warning missing-reference']],
  [{}, [], ['warning missing-reference']],
  [{ selector: { 'statefulset.kubernetes.io/pod-name': 'web-0' } }, [], []],
  [{ selector: { app: 'web', tier: 'front' } }, [], []],
  [{}, [object('v1', 'Endpoints', 'web', 'default')], []],
])('beside its workload, a Service with %j and %j gives %j', async (spec, more, expected) => {
  const { codes } = await argo([deployment('web'), service('web', spec), ...more]);
  expect(codes.filter((code) => code.includes('missing'))).toEqual(expected);
});

test.each([
  ['a.example.com', 'shared', false],
  ['*.example.com', 'shared', false],
  ['b.example.com', 'own', false],
  ['b.example.com', 'shared', true],
])('a second Ingress for %s with the Secret %s competes for a certificate: %s', async (host, secretName, competes) => {
  const ingress = (name: string, tls: object) =>
    object('networking.k8s.io/v1', 'Ingress', name, 'default', {
      metadata: { annotations: { 'cert-manager.io/cluster-issuer': 'public' } },
      spec: { tls: [tls], defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
    });
  const first = ingress('a', { hosts: ['a.example.com'], secretName: 'shared' });
  const { codes } = await argo([first, ingress('b', { hosts: [host], secretName })]);
  expect(codes.includes('warning two-owners')).toBe(competes);
});

test.each([
  ['a.yaml', 'routes:\n- host: a\n  service b\n- host: c\n', ['warning invalid-field']],
  ['a.yaml', 'routes:\n- host: a\n  service: b\n', []],
  ['a.yaml', 'routes:\n{{ range . }}\n- host: a\n  service b\n', []],
  ['a.yaml', 'a: !include b\nc: *elsewhere\n', []],
  ['a.conf', 'routes:\n- host: a\n  service b\n- host: c\n', []],
])('the file %s in a ConfigMap with %j gives %j', async (key, text, expected) => {
  expect((await argo([configMap('a', 'default', { [key]: text })])).codes).toEqual(expected);
});

test.each([
  ['CreateNamespace=true ServerSideApply=true', ['warning no-effect']],
  ['createNamespace=True', ['warning no-effect']],
  ['CreateNamespaces=true', ['warning no-effect']],
  ['CreateNamespace=false', []],
  ['Prune=false', []],
])('the sync option %s gives %j', async (option, expected) => {
  const { codes } = await search({
    'root.yaml': [application('shop', 0, [folder('shop')], { syncPolicy: { syncOptions: [option] } })],
    'shop/all.yaml': [configMap('a', 'default')],
  });
  expect(codes).toEqual(expected);
});

test.each([
  ['<password | base64encode>', false],
  ['%password%', false],
  ['no base64!', true],
])('in a Secret that a vault plug-in fills, %s is refused: %s', async (password, isRefused) => {
  const metadata = { annotations: { 'avp.kubernetes.io/path': 'kv/shop' } };
  const { codes } = await argo([object('v1', 'Secret', 'a', 'default', { metadata, data: { password } })]);
  expect(codes.some((code) => code.includes('invalid-field'))).toBe(isRefused);
});

test("a vault plug-in's path may stand in any object", async () => {
  const codesOf = async (externalName: string) =>
    (await argo([service('a', { type: 'ExternalName', externalName })])).codes;
  expect([await codesOf('a.<path:kv/shop#domain>'), await codesOf('a b')]).toEqual([[], ['error invalid-field']]);
});

test.each([
  ['coredns', [], true],
  ['web', ['error'], false],
])('a Deployment %s in kube-system without labels or an image gives %j', async (name, severities, isListed) => {
  const spec = { selector: { matchLabels: { app: name } }, template: { spec: { containers: [{ name }] } } };
  const { findings, unchecked } = await argo([object('apps/v1', 'Deployment', name, 'kube-system', { spec })]);
  expect([...new Set(findings.map((one) => one.severity))]).toEqual(severities);
  expect(unchecked.some(({ what }) => what.endsWith('is complete'))).toBe(isListed);
});

test.each([
  [Buffer.from('made for this test, and no key!!').toString('base64'), ['warning plaintext-secret']],
  ['fill-in', []],
])('a file that no cluster gets, with the key %s in a configuration file, gives %j', async (key, expected) => {
  const stringData = { 'wg0.conf': `[Interface]\nPrivateKey = ${key}\n` };
  const more = { 'parked/vpn.yaml': [object('v1', 'Secret', 'vpn', 'default', { stringData })] };
  expect((await argo([configMap('a', 'default')], more)).codes).toEqual(expected);
});

describe('a Service that was copied', () => {
  const labelled = (name: string, app: string, containerPort: number) => {
    const { spec, ...rest } = deployment(name, {}, { ports: [{ containerPort }] });
    const template = { ...spec.template, metadata: { labels: { app } } };
    return { ...rest, spec: { selector: { matchLabels: { app } }, template } };
  };
  const selecting = (name: string, app: string, port: number) =>
    service(name, { selector: { app }, ports: [{ port }] });
  const EDITOR = [labelled('editor', 'editor', 8080), selecting('editor', 'editor', 8080)];

  test.each<[string, object[], string[]]>([
    [
      'misses a workload with a longer name',
      [labelled('shop-db', 'shop-db', 5432), selecting('db', 'db', 5432)],
      ['warning missing-reference'],
    ],
    [
      'is not about a workload that has its own',
      [labelled('shop-db', 'shop-db', 5432), selecting('shop-db', 'shop-db', 5432), selecting('db', 'db', 5432)],
      [],
    ],
    [
      'selects the pods of its original',
      [...EDITOR, labelled('admin', 'admin', 8000), selecting('admin', 'editor', 8000)],
      ['warning missing-reference'],
    ],
    [
      'may be a second name for other pods',
      [...EDITOR, labelled('admin', 'admin', 8080), selecting('admin', 'editor', 8080)],
      [],
    ],
  ])('%s', async (_, objects, codes) => {
    expect((await argo(objects)).codes).toEqual(codes);
  });
});

describe('a setting that does not do what it seems to', () => {
  const role = (resources: string[], resourceNames: string[]) =>
    object('rbac.authorization.k8s.io/v1', 'Role', 'a', 'default', {
      rules: [{ apiGroups: [''], resources, resourceNames, verbs: ['get'] }],
    });
  const metadata = { annotations: { 'traefik.ingress.kubernetes.io/service.serversscheme': 'https' } };
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'web', 'default', {
    metadata,
    spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
  });

  test.each<[object[], string[]]>([
    [[role(['secrets'], ['*'])], ['warning no-effect']],
    [[role(['secrets'], ['db'])], []],
    [[role(['signers'], ['*'])], []],
    [[ingress, service('web')], ['warning no-effect']],
    [[object('v1', 'Service', 'web', 'default', { metadata, spec: { ports: [{ port: 80 }] } })], []],
  ])('%#', async (objects, codes) => {
    expect((await argo(objects)).codes).toEqual(codes);
  });
});

test.each([
  [{ name: 'shop' }, []],
  ['shop', ['error build-failed']],
])('the element %j of a list generator gives %j', async (element, codes) => {
  const template = { metadata: { name: '{{name}}' }, spec: application('a', 0, [folder('{{name}}')]).spec };
  const generators = [{ list: { elements: [{ name: 'blog' }, element] } }];
  const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'all', 'argocd', { spec: { generators, template } });
  const files = { 'root.yaml': [set], 'shop/a.yaml': [configMap('a')], 'blog/a.yaml': [configMap('b')] };
  expect((await search(files, 'root.yaml')).codes).toEqual(codes);
});

test('an Application that lies apart from all others of its entry is not watched', async () => {
  const names = ['a', 'b', 'c', 'd'];
  const codesWith = async (home: string) => {
    const [first, ...others] = names.map((name) => application(name, 0, [folder(name)]));
    const folders = Object.fromEntries(names.map((name) => [`${name}/all.yaml`, [configMap(name)]]));
    const root = [{ ...first, metadata: { ...first.metadata, namespace: home } }, ...others];
    return (await search({ 'root.yaml': root.toReversed(), ...folders }, 'root.yaml')).codes;
  };
  expect(await codesWith('default')).toEqual(['warning no-effect']);
  expect(await codesWith('argocd')).toEqual([]);
});
