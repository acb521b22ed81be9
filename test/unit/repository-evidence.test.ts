// What the rest of a repository says about a finding, and what it does not say.
import { quotable } from '../../lib/model/secrets/hide';
import { checkRepository } from '../../lib/workflows/check';
import { application, chartSource, configMap, folder, type Fixture, object, URL } from '../lab/repository';
import { check, oneApp, write } from '../support/repository';

const ingressTo = (name: string) =>
  object('networking.k8s.io/v1', 'Ingress', 'web', 'default', {
    spec: { defaultBackend: { service: { name, port: { number: 443 } } } },
  });
const reader = object('v1', 'Pod', 'reader', 'default', {
  spec: { containers: [{ name: 'main', image: 'registry.example/a', envFrom: [{ secretRef: { name: 'login' } }] }] },
});
const codesOf = async (files: Fixture) => (await check(files)).codes;

test('the Service of the API server is always there', async () => {
  expect(await codesOf(oneApp([ingressTo('kubernetes')]))).toEqual([]);
});

test.each([
  ['kubectl create secret generic login\nThen open storefront.', ['warning missing-reference']],
  ['kubectl create service clusterip storefront', []],
])('a guide that says %j counts only for the kind that it creates', async (guide, codes) => {
  expect(await codesOf({ ...oneApp([ingressTo('storefront')]), 'README.md': guide })).toEqual(codes);
});

test.each([
  ['helm list | grep sealed-secrets', ['error crd-order']],
  ['helm template keys charts/sealed-secrets > out.yaml', ['error crd-order']],
  ['helm upgrade --install keys \\\n  charts/sealed-secrets', []],
  ['CHART=sealed-secrets\nhelm install keys "charts/$CHART"', []],
])('a script that says %j counts only if it installs the chart', async (script, codes) => {
  const sealed = object('bitnami.com/v1alpha1', 'SealedSecret', 'admin', 'default');
  const apps = [application('keys', 0, [chartSource('sealed-secrets')]), sealed];
  expect(await codesOf({ 'apps/all.yaml': apps, 'scripts/run.sh': script })).toEqual(codes);
});

test('a namesake in another namespace is pointed out', async () => {
  const { said } = await check(oneApp([reader, object('v1', 'Secret', 'login', 'kube-public')]));
  expect(said).toContain('The namespace "kube-public" has one of that name.');
});

test('a cluster-scoped kind of a known chart needs no namespace', async () => {
  const of = (kind: string) => codesOf(oneApp([object('cilium.io/v2', kind, 'a', 'nowhere')], chartSource('cilium')));
  expect([await of('CiliumCIDRGroup'), await of('CiliumNetworkPolicy')]).toEqual([[], ['warning missing-namespace']]);
});

test('a Secret may be in a file beside its reader whose names are encrypted', async () => {
  const sealed = 'ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]';
  const { codes, unchecked } = await check(oneApp([reader, object(sealed, sealed, sealed, sealed)]));
  expect(codes).toEqual([]);
  expect(unchecked).toContain('whether Secret default/login exists');
  expect(unchecked.join()).not.toContain('ENC[');
});

test('such a file may also lie in a folder for Secrets', async () => {
  const sealed = 'ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]';
  const apps = [application('shop', 0, [folder('shop', { directory: { recurse: true } })])];
  const files = { ...oneApp([reader]), 'apps/all.yaml': apps };
  expect(await codesOf({ ...files, 'shop/secrets/a.yaml': [object(sealed, sealed, sealed, sealed)] })).toEqual([]);
});

test("an old API version counts as served if the repository's own CRD serves it", async () => {
  const group = 'source.toolkit.fluxcd.io';
  const old = oneApp([object(`${group}/v1beta1`, 'HelmRepository', 'a', 'default')], chartSource('flux2'));
  const versions = [{ name: 'v1beta1', served: true, schema: { openAPIV3Schema: { type: 'object' } } }];
  const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `helmrepositories.${group}`, undefined, {
    metadata: { labels: { 'app.kubernetes.io/part-of': 'flux' } },
    spec: { group, names: { kind: 'HelmRepository' }, versions },
  });
  expect([await codesOf(old), await codesOf({ ...old, 'install/flux.yaml': [crd] })]).toEqual([
    ['warning unserved-version'],
    [],
  ]);
});

test('the health check for Applications may be among settings that are applied by hand', async () => {
  const apps = ['a', 'b'].map((name, wave) => application(name, wave, [chartSource(name)]));
  const text = 'resource.customizations.health.argoproj.io_Application: return {}';
  const withFile = (file: string) => codesOf({ 'apps/all.yaml': apps, [file]: text });
  expect([await withFile('install/values.yaml'), await withFile('README.md')]).toEqual([
    [],
    ['warning waves-do-not-wait'],
  ]);
});

test.each([
  ['example.com', 1],
  ['http://git.internal:3000/fleet.git', 1],
  ['https://git.other.test/ops/twin', 0],
])('a root at %s leads to %d units of this repository', async (repoURL, unitsRead) => {
  const root = write({
    '.git/config': `[remote "origin"]\n  url = ${URL}\n`,
    'root.yaml': [application('shop', 0, [folder('shop', { repoURL })])],
    'other.yaml': [application('other', 0, [folder('shop')])],
    'shop/all.yaml': [configMap('a', 'default')],
  });
  expect((await checkRepository(`${root}/root.yaml`, { root })).read).toMatchObject({ unitsRead });
});

test('a short secret is not hidden inside a name', async () => {
  const secret = object('v1', 'Secret', 'minio-login', 'default', { stringData: { password: 'minio' } });
  expect((await check(oneApp([secret]))).said).toContain('Secret default/minio-login would put');
});

test.each([
  [{ shared_secret: 'generate' }, []],
  [{ sealed: { encryptedData: { password: 'AgB3x9Qk7Lm2' } } }, []],
  [{ script: 'post({ refresh_token: login.refreshToken });' }, []],
  [{ apiKey: 'sk-0000' }, []],
  [{ vaultKeys: { clientSecret: 'LOGIN' } }, []],
  [{ customSecretLicenseKey: 'licenseKey' }, []],
  [{ licenseKey: 'f81d4fae7dec11d0a765' }, ['warning literal-password']],
])('the values %j give %j', async (valuesObject, codes) => {
  expect(await codesOf(oneApp([], chartSource('agent', { valuesObject })))).toEqual(codes);
});

test.each([
  [{}, []],
  [{ description: 'A widget.' }, ['warning unknown-field']],
])('a CRD that no unit applies is no judge if it is a stub: %j', async (more, codes) => {
  const openAPIV3Schema = { type: 'object', properties: { spec: { type: 'object', properties: {} } }, ...more };
  const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'widgets.example.test', undefined, {
    spec: {
      group: 'example.test',
      names: { kind: 'Widget' },
      versions: [{ name: 'v1', served: true, schema: { openAPIV3Schema } }],
    },
  });
  const widget = object('example.test/v1', 'Widget', 'a', 'default', { spec: { size: 1 } });
  expect(await codesOf({ ...oneApp([widget], chartSource('widgets')), 'stub/crd.yaml': [crd] })).toEqual(codes);
});

test.each([
  ['constraints.gatekeeper.sh', []],
  ['other.example.test', ['error project-forbids']],
])('an AppProject that lists %s as cluster-scoped gives %j for a constraint', async (group, codes) => {
  const spec = {
    sourceRepos: ['*'],
    destinations: [{ server: '*', namespace: '*' }],
    clusterResourceWhitelist: [{ group, kind: '*' }],
    namespaceResourceWhitelist: [{ group: '', kind: '*' }],
  };
  const project = object('argoproj.io/v1alpha1', 'AppProject', 'team', 'argocd', { spec });
  const files = {
    'apps/all.yaml': [
      project,
      application('shop', 0, [folder('shop'), chartSource('gatekeeper')], { project: 'team' }),
    ],
    'shop/all.yaml': [object('constraints.gatekeeper.sh/v1beta1', 'NeedsOwner', 'a')],
  };
  expect(await codesOf(files)).toEqual(codes);
});

test("a Service finds its port in a Rollout's pods", async () => {
  const workload = (apiVersion: string, kind: string, more: object) =>
    object(apiVersion, kind, 'web', 'default', {
      spec: {
        template: {
          metadata: { labels: { app: 'web' } },
          spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'registry.example/a', ...more }] },
        },
      },
    });
  const withPort = (name: string) =>
    codesOf(
      oneApp(
        [
          object('v1', 'Service', 'web', 'default', {
            spec: { selector: { app: 'web' }, ports: [{ port: 80, targetPort: 'http' }] },
          }),
          workload('batch/v1', 'Job', {}),
          workload('argoproj.io/v1alpha1', 'Rollout', { ports: [{ name, containerPort: 80 }] }),
        ],
        chartSource('argo-rollouts'),
      ),
    );
  expect([await withPort('http'), await withPort('web')]).toEqual([[], ['warning missing-port']]);
});

test('a kind of Argo Rollouts waits for that chart, and not for Argo CD', async () => {
  const charts = ['argo-cd', 'argo-rollouts'].map((name) => application(name, 0, [chartSource(name)]));
  const files = oneApp([object('argoproj.io/v1alpha1', 'AnalysisTemplate', 'a', 'default')]);
  expect((await check({ ...files, 'apps/charts.yaml': charts })).said).toContain('does not wait for "argo-rollouts"');
});

test('an encrypted name is listed as not checked', async () => {
  const { codes, unchecked } = await check(oneApp([ingressTo('ENC[AES256_GCM,data:AA==]')]));
  expect(codes).not.toContain('warning missing-reference');
  expect(unchecked).toContain('a reference of Ingress default/web');
});

test('one unit that needs many namespaces, or one Secret in each of them, gives one finding', async () => {
  const names = ['a', 'b', 'c'];
  const pods = names.map((name) => ({ ...reader, metadata: { name: `reader-${name}`, namespace: name } }));
  const owners = names.map((name) => application(name, 0, [folder(name)]));
  const folders = Object.fromEntries(names.map((name) => [`${name}/all.yaml`, [object('v1', 'Namespace', name)]]));
  expect(await codesOf({ ...oneApp(pods), ...folders, 'apps/owners.yaml': owners })).toEqual([
    'warning unordered',
    'warning missing-reference',
  ]);
});

test('a search takes no Application in a folder that people copy for a root', async () => {
  const root = write({
    'root.yaml': [application('shop', 0, [folder('shop')])],
    'shop/all.yaml': [configMap('a', 'default')],
    'services/_template/app.yaml': [application('name', 0, [folder('services/NAME')])],
  });
  expect((await checkRepository(root, { root })).findings).toEqual([]);
});

test.each([
  ['2.5.1', []],
  ['2.8.0', ['warning unserved-version']],
  ['2.x', ['warning unserved-version']],
])('a retired API version under the Flux %s that the repository installs gives %j', async (version, codes) => {
  const old = object('source.toolkit.fluxcd.io/v1beta2', 'HelmRepository', 'a', 'default');
  const values = `instance:\n  distribution:\n    version: "${version}"\n`;
  expect(await codesOf({ ...oneApp([old], chartSource('flux2')), 'flux/values.yaml': values })).toEqual(codes);
});

test.each([
  [[{ group: 'queue.example.test', kind: '*' }], []],
  [[{ group: '*', kind: '*' }], ['warning project-forbids']],
  [[{ group: '', kind: '*' }], ['error project-forbids']],
])('a kind that only its name makes cluster-scoped, in an AppProject that allows %j', async (allowed, codes) => {
  const spec = {
    sourceRepos: ['*'],
    destinations: [{ server: '*', namespace: '*' }],
    namespaceResourceWhitelist: allowed,
  };
  const files = {
    'apps/all.yaml': [
      object('argoproj.io/v1alpha1', 'AppProject', 'team', 'argocd', { spec }),
      application('shop', 0, [folder('shop'), chartSource('queue')], { project: 'team' }),
    ],
    'shop/all.yaml': [object('queue.example.test/v1', 'RestClass', 'a', 'default')],
  };
  expect(await codesOf(files)).toEqual(codes);
});

test('a route is admitted by the labels of either owner of its namespace', async () => {
  const api = 'gateway.networking.k8s.io/v1';
  const allowedRoutes = { namespaces: { from: 'Selector', selector: { matchLabels: { open: 'yes' } } } };
  const objects = [
    object(api, 'Gateway', 'front', 'default', {
      spec: { gatewayClassName: 'a', listeners: [{ name: 'http', port: 80, protocol: 'HTTP', allowedRoutes }] },
    }),
    object(api, 'HTTPRoute', 'web', 'web', { spec: { parentRefs: [{ name: 'front', namespace: 'default' }] } }),
    object('v1', 'Namespace', 'web'),
  ];
  const labelled = object('v1', 'Namespace', 'web', undefined, { metadata: { labels: { open: 'yes' } } });
  expect(await codesOf(oneApp(objects))).toContain('error route-rejected');
  expect(await codesOf({ ...oneApp(objects), 'apps/web.yaml': [labelled] })).not.toContain('error route-rejected');
});

test.each([
  ['sealed-secrets', 'bitnami.com', 'talos/README.md', []],
  ['sealed-secrets', 'bitnami.com', 'argocd/README.md', ['warning crd-order']],
  ['sealed-secrets', 'bitnami.com', 'notes/repair.md', ['error crd-order']],
  ['cilium', 'cilium.io', 'notes/README.md', []],
])('a kind of %s (%s) that comes too late, with a guide in %s, gives %j', async (chart, group, guide, codes) => {
  const apps = [application('late', 0, [chartSource(chart)]), object(`${group}/v1`, 'Thing', 'a', 'default')];
  expect(await codesOf({ 'apps/all.yaml': apps, [guide]: `helm install first charts/${chart} --wait` })).toEqual(codes);
});

test("Zalando's operator makes a Secret for each user", async () => {
  const database = object('acid.zalan.do/v1', 'postgresql', 'db', 'default', { spec: { users: { shop_owner: [] } } });
  const reading = (user: string) => {
    const text = JSON.stringify(reader).replace('login', `${user}.db.credentials.postgresql.acid.zalan.do`);
    return codesOf(oneApp([database, JSON.parse(text)]));
  };
  expect([await reading('shop-owner'), await reading('guest')]).toEqual([
    ['warning missing-kind'],
    ['warning missing-kind', 'warning missing-reference'],
  ]);
});

test.each([
  ['policy-controller', {}, 'warning'],
  ['other', { 'argocd.argoproj.io/sync-options': 'ServerSideApply=true' }, 'warning'],
  ['other', { 'argocd.argoproj.io/hook': 'PreSync' }, 'error'],
  ['other', {}, 'error'],
])('a Deployment %s with %j and no containers, beside a chart, gives a %s', async (name, annotations, severity) => {
  const labels = { app: 'a' };
  const partial = object('apps/v1', 'Deployment', name, 'default', {
    metadata: { annotations },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { hostname: 'a' } } },
  });
  const chart = { ...chartSource('policy'), helm: { releaseName: 'policy' } };
  const destination = { server: 'https://kubernetes.default.svc', namespace: 'default' };
  const apps = [application('shop', 0, [folder('shop')]), application('policy', 0, [chart], { destination })];
  expect(await codesOf({ 'apps/all.yaml': apps, 'shop/all.yaml': [partial] })).toEqual([`${severity} missing-field`]);
});

test('a version is not said to be unserved if the CRD of the cluster is not known', async () => {
  const old = object('source.toolkit.fluxcd.io/v1beta2', 'HelmRepository', 'a', 'default');
  expect((await check(oneApp([old], chartSource('flux2')))).said).toContain('the CRD that Keelson knows does not');
});

test.each([
  ['{ one: &one a }', [], []],
  ['{ one: &one a, two: b }', [], ['warning unknown-field']],
  ['{ one: &one a }', ['ServerSideApply=true'], ['error unknown-field']],
])('a key that holds %s, with the options %j, gives %j', async (held, syncOptions, codes) => {
  const syncPolicy = { syncOptions };
  const text = `x-shared: ${held}\napiVersion: v1\nkind: ConfigMap\nmetadata: { name: a, namespace: default }\ndata: { a: *one }\n`;
  const apps = [application('shop', 0, [folder('shop')], { syncPolicy })];
  expect(await codesOf({ 'apps/all.yaml': apps, 'shop/all.yaml': text })).toEqual(codes);
});

test.each([
  ['alerts.shop.svc.cluster.local:9094', []],
  ['k3J9x.q81Lm', ['warning literal-password']],
])('%s under the name of a secret gives %j', async (value, codes) => {
  const helm = { valuesObject: { env: [{ name: 'CLIENT_SECRET', value }] } };
  expect(await codesOf(oneApp([], { ...chartSource('shop'), helm }))).toEqual(codes);
});

test.each([
  [{ expiry: { idTokens: '24h', refresh_token: '1 hour and 30 minutes' } }, false],
  [{ login: { password: 'noauth' } }, false],
  [{ dev: { enabled: false, rootToken: 'root' } }, false],
  [{ store: { type: 'disk', disk: {}, swift: { password: 'password' } } }, false],
  [{ store: { type: 'swift', disk: {}, swift: { password: 'password' } } }, true],
  [{ dev: { enabled: true, rootToken: 'root' } }, true],
  [{ dev: { enabled: false, rootToken: 'k3J9xq81Lm' } }, true],
])('the values %j have a password: %s', async (valuesObject, isFound) => {
  const codes = await codesOf(oneApp([], { ...chartSource('shop'), helm: { valuesObject } }));
  expect(codes).toEqual(isFound ? ['warning literal-password'] : []);
});

test.each([
  [{ username: 'shop' }, false],
  [{ username: 'shop', passwordSecretKeyRef: { name: 'other', key: 'a' } }, true],
])("MariaDB's operator, given %j, leaves the usual Secret missing: %s", async (spec, isMissing) => {
  const database = object('k8s.mariadb.com/v1alpha1', 'MariaDB', 'db', 'default', { spec });
  const { said } = await check(oneApp([database, JSON.parse(JSON.stringify(reader).replace('login', 'db-password'))]));
  expect(said.includes('default/db-password')).toBe(isMissing);
});

test.each([
  ['# login\n#   kind: ConfigMap\na: b', ['warning missing-reference']],
  ['# kubectl create secret generic login\na: b', []],
])('the comments of the YAML file %j give %j', async (text, codes) => {
  expect(await codesOf({ ...oneApp([reader]), 'notes/values.yaml': text })).toEqual(codes);
});

test.each([
  ['authorized_keys', 'ssh-ed25519 AAAAC3Nz me@home\n', false],
  ['CACHE', '/usr/src/.cache', false],
  ['alerts.yaml', 'route:\n  receiver: Default\n', false],
  ['alerts.yaml', 'route:\n  password: tulip\n', true],
  ['alerts.yaml', 'route:\n  url: https://chat.example.com/hook/a\n', true],
  ['alerts.yaml', 'route:\n  id: k3J9xq81Lm77ab\n', true],
  ['users.yaml', 'a:\n  key: tulip\n', true],
  ['values.yaml', '# The token, see https://example.com/docs\ntoken: ""\nexistingSecret: db\n', false],
  ['values.yaml', 'a: b\n# ghp_abcdefghijklmnopqrstuvwxyz\n', true],
  ['key', 'value', false],
  ['password', '$DB_PASSWORD', false],
  ['run.sh', 'login "$PASSWORD"\n', false],
  ['run.sh', 'export PASSWORD=tulip\n', true],
])('the key %s of a Secret, with %j, is reported: %s', async (key, text, isReported) => {
  const secret = object('v1', 'Secret', 'a', 'default', { stringData: { [key]: text } });
  expect(await codesOf(oneApp([secret]))).toEqual(isReported ? ['warning plaintext-secret'] : []);
});

test('a token of one letter is a shortcut', async () => {
  const helm = { valuesObject: { search: [{ token: 's' }] } };
  expect(await codesOf(oneApp([], { ...chartSource('shop'), helm }))).toEqual([]);
});

test.each([
  ['', []],
  ['helmDefaults: { createNamespace: false }\n', ['warning missing-namespace']],
])('a Helmfile that starts with %j and has a release in the namespace gives %j', async (defaults, codes) => {
  const helmfile = `${defaults}releases:\n  - name: a\n    namespace: certs\n`;
  expect(await codesOf({ ...oneApp([configMap('a', 'certs')]), 'setup/helmfile.yaml': helmfile })).toEqual(codes);
});

test("Cilium's own installer brings its kinds", async () => {
  const files = oneApp([object('cilium.io/v2', 'CiliumNetworkPolicy', 'a', 'default')]);
  expect(await codesOf(files)).toEqual(['warning missing-kind']);
  expect(await codesOf({ ...files, 'README.md': 'cilium install --wait' })).toEqual([]);
});

test.each([
  ['false', true],
  ['true', false],
])('with the new file globbing set to %s, one star crosses folders: %s', async (setting, crosses) => {
  const { spec } = application('a', 0, [folder('{{path}}/missing')]);
  const generators = [{ git: { repoURL: URL, revision: 'HEAD', files: [{ path: 'teams/*/app.json' }] } }];
  const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'teams', 'argocd', {
    spec: { generators, template: { metadata: { name: '{{path.basename}}' }, spec } },
  });
  const { said } = await check({
    'apps/all.yaml': [set],
    'teams/a/app.json': '{}',
    'teams/a/missing/all.yaml': [configMap('a', 'default')],
    'teams/a/b/app.json': '{}',
    'argocd/values.yaml': `params:\n  applicationsetcontroller.enable.new.git.file.globbing: ${setting}\n`,
  });
  expect(said.includes('teams/a/b/missing')).toBe(crosses);
});

test("a password in the values of a chart's dependency is reported once", async () => {
  const files = {
    'apps/all.yaml': [application('shop', 0, [folder('shop')])],
    'shop/Chart.yaml':
      'apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies: [{ name: db, version: 1.0.0, repository: "https://charts.example.com" }]',
    'shop/values.yaml': 'db: { password: k3J9xq81Lm }',
  };
  expect((await codesOf(files)).filter((code) => code.endsWith('literal-password'))).toHaveLength(1);
});

test('the scheme of an address is not hidden because a Secret has it as a value', async () => {
  const secret = object('v1', 'Secret', 'a', 'default', { stringData: { PROTOCOL: 'https' } });
  const remote = { repoURL: 'https://github.com/other/config', path: 'a' };
  expect((await check(oneApp([secret], remote))).unchecked.join()).toContain('https://github.com/other/config');
});

test('a comment in an installer installs nothing', async () => {
  const sealed = object('bitnami.com/v1alpha1', 'SealedSecret', 'admin', 'default');
  const apps = [application('keys', 0, [chartSource('sealed-secrets')]), sealed];
  const withLine = (line: string) => codesOf({ 'apps/all.yaml': apps, 'ansible/main.yaml': `helm: true\n${line}` });
  expect([await withLine('# chart: sealed-secrets'), await withLine('chart: sealed-secrets')]).toEqual([
    ['error crd-order'],
    [],
  ]);
});

test('a name that a guide has only in a URL is not created by it', async () => {
  const guide = 'kubectl create secret generic other\nSee https://docs.example/login.';
  expect(await codesOf({ ...oneApp([reader]), 'README.md': guide })).toEqual(['warning missing-reference']);
});

describe('a kind that no CRD in Git defines', () => {
  const bucket = object('storage.example.test/v1', 'Bucket', 'a', 'default');
  const isMissing = async (more: object[], files = {}) =>
    (await check({ ...oneApp([bucket, ...more]), ...files })).said.includes('needs the kind Bucket');
  const defining = (kind: string) =>
    object('apiextensions.crossplane.io/v1', 'CompositeResourceDefinition', 'x', undefined, {
      spec: { claimNames: { kind } },
    });

  test('may come from a package, or from an object that defines it', async () => {
    const provider = object('pkg.crossplane.io/v1', 'Provider', 'p');
    expect([
      await isMissing([defining('Queue')]),
      await isMissing([defining('Bucket')]),
      await isMissing([provider]),
    ]).toEqual([true, false, false]);
  });

  test("may come with k3s, if it is Traefik's", async () => {
    const files = oneApp([object('traefik.io/v1alpha1', 'Middleware', 'a', 'default')]);
    const guide = { 'README.md': 'It runs on k3s.' };
    expect([await codesOf(files), await codesOf({ ...files, ...guide }), await isMissing([], guide)]).toEqual([
      ['warning missing-kind'],
      [],
      true,
    ]);
  });
});

test('an AppProject that is applied by hand still limits its Applications', async () => {
  const allowing = (namespace: string) =>
    codesOf({
      'apps/all.yaml': [application('shop', 0, [folder('shop')], { project: 'team' })],
      'shop/all.yaml': [configMap('a', 'default')],
      'projects/team.yaml': [
        object('argoproj.io/v1alpha1', 'AppProject', 'team', 'argocd', {
          spec: { sourceRepos: ['*'], destinations: [{ server: '*', namespace }] },
        }),
      ],
    });
  expect([await allowing('default'), await allowing('other')]).toEqual([[], ['warning project-forbids']]);
});

test('a mistake in the template of an ApplicationSet is reported once', async () => {
  const { spec } = application('a', 0, [folder('{{name}}')], { syncPolicy: { retry: { limit: '5' } } });
  const generators = [{ list: { elements: [{ name: 'a' }, { name: 'b' }] } }];
  const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'teams', 'argocd', {
    spec: { generators, template: { metadata: { name: '{{name}}' }, spec } },
  });
  const files = { 'a/all.yaml': [configMap('a', 'default')], 'b/all.yaml': [configMap('b', 'default')] };
  expect(await codesOf({ 'apps/all.yaml': [set], ...files })).toEqual(['error invalid-field']);
});

test('objects of one retired API version are one finding, which names the flag for an older cluster', async () => {
  const old = ['a', 'b'].map((name) => object('policy/v1beta1', 'PodDisruptionBudget', name, 'default'));
  expect(await check(oneApp(old))).toMatchObject({
    codes: ['error unserved-version'],
    said: expect.stringContaining('--kubernetes-version'),
  });
});

test.each([
  [{}, []],
  [{ sourceRepos: [] }, ['error project-forbids']],
])('the project "default" with the spec %j keeps what Argo CD has put into it', async (spec, codes) => {
  const project = object('argoproj.io/v1alpha1', 'AppProject', 'default', 'argocd', { spec });
  expect(await codesOf({ ...oneApp([configMap('a', 'default')]), 'apps/project.yaml': [project] })).toEqual(codes);
});

test('an operator that Keelson does not know may make the Secret that its object names', async () => {
  const naming = (kind: string, name: string) =>
    check(oneApp([reader, object('vault.example.test/v1', kind, 'a1', 'default', { spec: { output: { name } } })]));
  const lacksIt = async (kind: string, name: string) => (await naming(kind, name)).said.includes('needs Secret');
  expect([
    await lacksIt('VaultSecret', 'login'),
    await lacksIt('VaultSecret', 'other'),
    await lacksIt('Backup', 'login'),
  ]).toEqual([false, true, true]);
});

test.each([
  [`AgB${'p5I3Zi25'.repeat(60)}==`, []],
  ['AgBp5I3Zi25', ['warning literal-password']],
])('a password in Helm values is no finding if kubeseal has encrypted it', async (password, codes) => {
  const source = chartSource('db', { valuesObject: { admin: { password } } });
  expect(await codesOf({ 'apps/all.yaml': [application('db', 0, [source])] })).toEqual(codes);
});

test.each([
  ['kubectl create secret generic a\nIt needs storage.', ['warning missing-namespace']],
  ['kubectl create namespace storage', []],
])('a guide that says %j counts only if it names the namespace as one', async (guide, codes) => {
  expect(await codesOf({ ...oneApp([configMap('a', 'storage')]), 'README.md': guide })).toEqual(codes);
});

test('a reference in a guide creates nothing', async () => {
  const guide = 'backendRef:\n  kind: Service\n  name: storefront';
  expect(await codesOf({ ...oneApp([ingressTo('storefront')]), 'README.md': guide })).toEqual([
    'warning missing-reference',
  ]);
});

test('node ports outside the range are one finding', async () => {
  const at = (nodePort: number) =>
    object('v1', 'Service', `a${nodePort}`, 'default', { spec: { type: 'NodePort', ports: [{ port: 80, nodePort }] } });
  expect(await codesOf(oneApp([at(3000), at(8080)]))).toEqual(['warning node-port']);
});

test.each(['mode: repository\n', 'a: b\nprefix: default/\n'])(
  'the file %j in a Secret does not garble the messages',
  async (text) => {
    const settings = object('v1', 'Secret', 'settings', 'default', { stringData: { 'a.yaml': text } });
    expect((await check(oneApp([reader, settings]))).said).toContain('default/login, which is not in this repository');
  },
);

test("Helm's error keeps the name of the chart, even if that is a password", () => {
  expect(quotable('template: shop/templates/a.yaml: bad hunter', ['shop', 'hunter'])).toBe(
    'template: shop/templates/a.yaml: bad (hidden)',
  );
});

test('the name of a header is no token', async () => {
  const source = chartSource('shop', { valuesObject: { headers: { token: 'X-Forwarded-Access-Token' } } });
  expect(await codesOf({ 'apps/all.yaml': [application('shop', 0, [source])] })).toEqual([]);
});

test('a Git generator for another repository asks for the lock', async () => {
  const { spec } = application('a', 0, [folder('{{path}}')]);
  const git = { repoURL: 'https://git.example.test/team/shop', revision: 'HEAD', directories: [{ path: '*' }] };
  const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'all', 'argocd', {
    spec: { generators: [{ git }], template: { metadata: { name: '{{path}}' }, spec } },
  });
  expect((await check({ 'apps/all.yaml': [set] })).said).toContain('keelson lock');
});

test.each([
  [{ clientSecret: 'urn:k8s:secret:login:CLIENT' }, []],
  [{ db_password: 'DB_PASSWORD' }, []],
  [{ password: 'password' }, ['warning literal-password']],
])('the values %j give %j', async (valuesObject, codes) => {
  expect(await codesOf({ 'apps/all.yaml': [application('a', 0, [chartSource('a', { valuesObject })])] })).toEqual(
    codes,
  );
});

test('a password in an ApplicationSet for another cluster is one finding', async () => {
  const source = chartSource('a', { valuesObject: { password: 'tulip' } });
  const { spec } = application('a', 0, [source], { destination: { name: 'edge', namespace: 'default' } });
  const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'all', 'argocd', {
    spec: { generators: [{ list: { elements: [{ a: 'b' }] } }], template: { metadata: { name: 'a' }, spec } },
  });
  expect(await codesOf({ 'apps/all.yaml': [set] })).toEqual(['warning literal-password']);
});

test.each([
  ['rabbitmq/cluster-operator', []],
  ['flannel-io/flannel', ['warning missing-kind']],
])('a guide that applies an address of %s', async (project, codes) => {
  const queue = object('rabbitmq.com/v1beta1', 'RabbitmqCluster', 'a', 'default');
  const guide = `kubectl apply -f https://git.example.test/${project}/install.yaml`;
  expect(await codesOf({ ...oneApp([queue]), 'README.md': guide })).toEqual(codes);
});

test('cert-manager makes the Secret of an Ingress that asks for it', async () => {
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'web', 'default', {
    metadata: { annotations: { 'cert-manager.io/cluster-issuer': 'acme' } },
    spec: { ...ingressTo('kubernetes').spec, tls: [{ secretName: 'login' }] },
  });
  expect((await check(oneApp([reader, ingress]))).said).not.toContain('Secret default/login');
});

test.each([
  [{ automated: {} }, 'error'],
  [{}, 'warning'],
])('an object too large for client-side apply, with the sync policy %j', async (syncPolicy, severity) => {
  const files = {
    'apps/all.yaml': [application('shop', 0, [folder('shop')], { syncPolicy })],
    'shop/all.yaml': [configMap('a', 'default', { a: 'a '.repeat(150_000) })],
  };
  expect(await codesOf(files)).toEqual([`${severity} needs-server-side-apply`]);
});

test('a certificate that lacks the names of two routes is one finding', async () => {
  const api = 'gateway.networking.k8s.io/v1';
  const tls = { certificateRefs: [{ name: 'tls' }] };
  const gateway = object(api, 'Gateway', 'edge', 'default', {
    spec: { gatewayClassName: 'a', listeners: [{ name: 'a', port: 443, protocol: 'HTTPS', tls }] },
  });
  const certificate = object('cert-manager.io/v1', 'Certificate', 'tls', 'default', {
    spec: { secretName: 'tls', dnsNames: ['example.test'], issuerRef: { name: 'a' } },
  });
  const routes = ['a', 'b'].map((name) =>
    object(api, 'HTTPRoute', name, 'default', {
      spec: { parentRefs: [{ name: 'edge' }], hostnames: [`${name}.example.test`] },
    }),
  );
  const codes = await codesOf(oneApp([gateway, certificate, ...routes]));
  expect(codes.filter((code) => code.endsWith('certificate-names'))).toHaveLength(1);
});

test('one blank that a script fills in is one warning', async () => {
  expect(await codesOf(oneApp(['a', 'b'].map((name) => configMap(`${name}-__ENV__`, 'default'))))).toEqual([
    'warning invalid-field',
  ]);
});

test("a custom object's name is wrong with any version of its CRD", async () => {
  expect(await codesOf({ 'apps/all.yaml': [application('My_App', 0, [chartSource('a')])] })).toContain(
    'error invalid-field',
  );
});

test("the Flux that a cluster applies counts before another cluster's", async () => {
  const pin = (tag: string) =>
    object('source.toolkit.fluxcd.io/v1beta2', 'OCIRepository', 'flux', 'default', {
      spec: { interval: '1h', url: 'oci://registry.example/fluxcd/flux-manifests', ref: { tag } },
    });
  const files = { ...oneApp([pin('v2.3.0')], chartSource('flux2')), 'other/flux.yaml': [pin('v2.9.0')] };
  expect(await codesOf(files)).toEqual([]);
});

test.each([
  ['kubectl apply -f keys/all.yaml', []],
  ['kubectl get -f keys/all.yaml', ['error crd-order']],
])('a set-up guide that says %j may bring a kind first', async (guide, codes) => {
  const sealed = object('bitnami.com/v1alpha1', 'SealedSecret', 'admin', 'default');
  const files = {
    'apps/all.yaml': [application('keys', 0, [folder('keys')]), sealed],
    'keys/all.yaml': [application('sealing', 0, [chartSource('sealed-secrets')])],
    'README.md': guide,
  };
  expect(await codesOf(files)).toEqual(codes);
});

test('a playbook that applies the manifest of a project supplies its kinds', async () => {
  const address = 'https://raw.githubusercontent.com/bitnami-labs/sealed-secrets/v0.30.0/controller.yaml';
  const files = oneApp([object('bitnami.com/v1alpha1', 'SealedSecret', 'admin', 'default')]);
  expect(await codesOf(files)).toEqual(['warning missing-kind']);
  expect(await codesOf({ ...files, 'ansible/a.yaml': `- shell: kubectl --context a apply -f ${address}` })).toEqual([]);
});

test.each(['<path:vault/shop#login>', '{{hub fromSecret "a" "b" "c" hub}}'])('%s is no plaintext', async (login) => {
  const secret = object('v1', 'Secret', 'login', 'default', { data: { login } });
  expect(await codesOf(oneApp([secret]))).not.toContain('warning plaintext-secret');
});

test('a Helmfile for CRDs may take them from another chart than the cluster does', async () => {
  const monitor = object('monitoring.coreos.com/v1', 'Probe', 'web', 'default');
  const files = { 'apps/all.yaml': [application('crds', 0, [chartSource('prometheus-operator-crds')]), monitor] };
  const helmfile = 'releases:\n  - { name: stack, chart: community/kube-prometheus-stack }';
  expect(await codesOf(files)).toEqual(['error crd-order']);
  expect(await codesOf({ ...files, 'bootstrap/helmfile.d/00-crds.yaml': helmfile })).toEqual([]);
});

test.each([
  ['oci://ghcr.io/fluxcd/flux-manifests', [{ ...reader, metadata: { name: 'reader', namespace: 'flux-system' } }]],
  ['https://github.com/kubernetes-sigs/gateway-api', [configMap('a', 'sales')]],
])("the unread source %s has none of the user's objects", async (repoURL, objects) => {
  const apps = [application('shop', 0, [folder('shop')]), application('base', 0, [folder('config', { repoURL })])];
  const files = { 'apps/all.yaml': apps, 'shop/all.yaml': [object('v1', 'Namespace', 'flux-system'), ...objects] };
  expect(await codesOf(files)).toEqual([expect.stringMatching(/^warning missing-(reference|namespace)$/)]);
});

test('an empty "chart" beside an OCI address leaves the name to the address', async () => {
  const source = {
    repoURL: 'oci://registry.example/charts/till',
    chart: '',
    path: '.',
    targetRevision: '1.0.0',
    helm: { releaseName: 'a' },
  };
  expect((await check(oneApp([configMap('a', 'default')], source))).unchecked).toContain('chart till 1.0.0');
});
