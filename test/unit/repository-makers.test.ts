// Who may make an object that Git lacks, and what says that nobody does.
import { toYamlDocuments } from '../../lib/model/text/yaml-text';
import { application, chartSource, configMap, folder, type Fixture, object } from '../lab/repository';
import { check, search } from '../support/repository';

const inShop = (objects: object[], more: Fixture = {}, ...others: object[]): Fixture => ({
  'root.yaml': [application('shop', 0, [folder('shop')]), ...others],
  'shop/all.yaml': objects,
  ...more,
});
const pod = (name: string, container: object, spec = {}) =>
  object('v1', 'Pod', name, 'default', { spec: { containers: [{ name: 'main', image: 'a', ...container }], ...spec } });
const reader = pod('web', { envFrom: [{ secretRef: { name: 'db-login' } }] });
const codesOf = async (files: Fixture) => (await search(files)).codes;
const MISSING = ['warning missing-reference'];

test.each([
  ['secrets', 'create', 'db-login', []],
  ['*', '*', 'db-login', []],
  ['secrets', 'create', 'other', MISSING],
  ['secrets', 'get', 'db-login', MISSING],
  ['configmaps', 'create', 'db-login', MISSING],
])('a role for %s with the verb %s, and a workload that is told "%s", give %j', async (resource, verb, told, codes) => {
  const rules = [{ apiGroups: [''], resources: [resource], verbs: [verb] }];
  const role = object('rbac.authorization.k8s.io/v1', 'Role', 'setup', 'default', { rules });
  expect(await codesOf(inShop([reader, role, pod('setup', { args: [`--name=${told}`] })]))).toEqual(codes);
});

test.each([
  ['vault read db-login | kubectl apply -f -', []],
  ['$K get secret db-login -o yaml \\\n  | $K apply -n default -f -', []],
  ['kubectl describe secret db-login', MISSING],
])('the script %j gives %j', async (text, codes) => {
  expect(await codesOf(inShop([reader], { 'up.sh': text }))).toEqual(codes);
});

test('a script that installs the CRDs counts also with a template in the address, or on two lines', async () => {
  const rule = object('monitoring.coreos.com/v1', 'Probe', 'a', 'default');
  const late = inShop([application('late', 0, [chartSource('kube-prometheus-stack')]), rule]);
  const address = 'https://raw.githubusercontent.com/prometheus-operator/prometheus-operator/{{ .TAG }}/crds.yaml';
  expect(await codesOf(late)).toEqual(['error crd-order']);
  expect(await codesOf({ ...late, 'Taskfile.yaml': `cmd: kubectl apply -f ${address}` })).toEqual([]);

  const off = application('certs', 0, [chartSource('cert-manager', { valuesObject: { installCRDs: false } })]);
  const issuer = object('cert-manager.io/v1', 'Issuer', 'a', 'default', { spec: { selfSigned: {} } });
  const files = inShop([issuer], {}, off, application('hook', 0, [chartSource('cert-manager-webhook')]));
  const { findings } = await search(files);
  expect(findings).toMatchObject([{ code: 'missing-kind', message: expect.stringContaining('leave its CRDs out') }]);
  const script = 'kubectl apply -f \\\n  https://example.test/cert-manager.crds.yaml';
  expect(await codesOf({ ...files, 'up.sh': script })).toEqual([]);
});

test('an unread chart does not explain an Issuer that has the name of a ClusterIssuer', async () => {
  const certificate = (kind: string) =>
    object('cert-manager.io/v1', 'Certificate', 'a', 'default', {
      spec: { secretName: 'a', dnsNames: ['a.example.test'], issuerRef: { name: 'ca', kind } },
    });
  const issuer = object('cert-manager.io/v1', 'ClusterIssuer', 'ca', undefined, { spec: { selfSigned: {} } });
  const chart = application('photos', 0, [chartSource('photos')]);
  const files = (kind: string) =>
    inShop([issuer, certificate(kind)], { 'up.sh': 'helm install a x/cert-manager ' }, chart);
  expect((await search(files('Issuer'))).findings).toMatchObject([
    { message: expect.stringContaining('There is a ClusterIssuer of that name.') },
  ]);
  expect(await codesOf(files('ClusterIssuer'))).toEqual([]);
});

test.each([
  ['photos-data', []],
  ['mail-data', MISSING],
])('an unread chart explains the PVC %s only by its name', async (claimName, codes) => {
  const user = pod('web', {}, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] });
  expect(await codesOf(inShop([user], {}, application('photos', 0, [chartSource('photos')])))).toEqual(codes);
});

test('a search names the files to which no entry leads', async () => {
  const { unchecked } = await search(
    inShop([configMap('a', 'default')], {
      'shop/b.yaml': [configMap('b', 'default')],
      'spare/deep/c.yaml': [configMap('c', 'default')],
    }),
  );
  expect(unchecked).toEqual([{ what: expect.stringMatching(/(^|\/)spare$/), why: 'no entry leads there' }]);
});

test.each([
  ['MYSQL_RANDOM_ROOT_PASSWORD', '1', false],
  ['API_KEY', 'NOT_NEEDED_WITH_OLLAMA', false],
  ['SIGNING_KEY', '0123456789ABCDEF0123456789ABCDEF01234567', false],
  ['API_KEY', '0123456789ABCDEF0123456789ABCDEF01234567', true],
  ['PASSWORD', '1234', true],
])('the variable %s=%s is a password: %s', async (name, value, isPassword) => {
  const codes = await codesOf(inShop([pod('web', { env: [{ name, value }] })]));
  expect(codes).toEqual(isPassword ? ['warning literal-password'] : []);
});

test.each([
  ['LAN_CIDR', '10.0.0.0/24, 10.1.0.0/24', false],
  ['identityId', '3f2b8c1e-7a4d-4e6f-9b0a-1c2d3e4f5a6b', false],
  ['token', '3f2b8c1e-7a4d-4e6f-9b0a-1c2d3e4f5a6b', true],
  ['secretId', '3f2b8c1e-7a4d-4e6f-9b0a-1c2d3e4f5a6b', true],
  ['url', 'postgresql://shop@db.shop.svc:5432/shop?sslmode=require', false],
  ['url', 'postgresql://shop:tulip@db.shop.svc:5432/shop', true],
  ['url', 'redis://Sup3rS3cret@redis:6379/0', true],
  ['url', 'postgresql://db.shop.svc/shop?password=tulip', true],
])('the key %s of a Secret, with %s, is reported: %s', async (key, text, isReported) => {
  const secret = object('v1', 'Secret', 'a', 'default', { stringData: { [key]: text } });
  expect(await codesOf(inShop([secret]))).toEqual(isReported ? ['warning plaintext-secret'] : []);
});

test.each([
  ['0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed', []],
  ['0x5aAeb6053F3E94C9', ['error invalid-field']],
])('the variable %s without quotes gives %j, because Go reads only 64 bits as a number', async (value, codes) => {
  const text = `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\ndata:\n  wallet: ${value}\n`;
  expect(await codesOf(inShop([], { 'shop/all.yaml': text }))).toEqual(codes);
});

test('a chart that is named after an API group is taken for the source of its kinds', async () => {
  const peer = object('tunnel.example/v1', 'Peer', 'a', 'default');
  expect(await codesOf(inShop([peer, application('late', 0, [chartSource('tunnel-operator')])]))).toEqual([
    'warning crd-order',
  ]);
  expect(await codesOf(inShop([peer, application('late', 0, [chartSource('photos')])]))).toEqual([]);
});

test('three Secrets that Git lacks have one cause', async () => {
  const envFrom = ['a', 'b', 'c'].map((name) => ({ secretRef: { name } }));
  const readers = envFrom.map((one) => pod(one.secretRef.name, { envFrom: [one] }));
  expect((await search(inShop(readers))).findings).toMatchObject([{ code: 'missing-reference', count: 3 }]);
  expect(await codesOf(inShop(readers.slice(1)))).toEqual([...MISSING, ...MISSING]);
});

describe('a global project', () => {
  const project = (name: string, spec: object, labels?: object) =>
    object('argoproj.io/v1alpha1', 'AppProject', name, 'argocd', { spec, metadata: { labels } });
  const globalProjects = '- { projectName: all, labelSelector: { matchLabels: { tier: team } } }';
  const withProjects = (tier: string, ...more: object[]): Fixture => ({
    'root.yaml': [
      application('shop', 0, [folder('shop')], { project: 'sales' }),
      project('sales', { sourceRepos: ['*'] }, { tier }),
      project('all', { destinations: [{ server: '*', namespace: '*' }] }),
      ...more,
    ],
    'shop/all.yaml': [configMap('a', 'default')],
  });

  test.each([
    ['team', []],
    ['other', ['error project-forbids']],
  ])('and a project of the tier %s give %j', async (tier, codes) => {
    expect(await codesOf(withProjects(tier, configMap('argocd-cm', 'argocd', { globalProjects })))).toEqual(codes);
  });

  test.each([
    ['- projectName: all\n  labelSelector: {}\n', 'warning'],
    ['globalProjects: ""', 'error'],
  ])('in the unread setting %j gives a %s', async (text, severity) => {
    expect(await codesOf({ ...withProjects('team'), 'argocd/globalProjects': text })).toEqual([
      `${severity} project-forbids`,
    ]);
  });
});

test('a password inside a block of values is shown at its own line', async () => {
  const values = 'replicas: 1\nadmin:\n  password: tulip\n';
  const text = toYamlDocuments([application('shop', 0, [chartSource('shop', { values })])]);
  const line = text.split('\n').findIndex((one) => one.includes('tulip')) + 1;
  expect((await search({ 'root.yaml': text })).findings).toMatchObject([{ code: 'literal-password', line }]);
});

test('a Service may come from a release that Helmfile installs', async () => {
  const spec = { defaultBackend: { service: { name: 'shop-web', port: { number: 80 } } } };
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'a', 'default', { spec });
  const helmfile = (name: string) => `releases:\n  - name: ${name}\n    namespace: default\n    chart: a/b\n`;
  expect(await codesOf(inShop([ingress], { 'helmfile.yaml': helmfile('shop') }))).toEqual([]);
  expect(await codesOf(inShop([ingress], { 'helmfile.yaml': helmfile('mail') }))).toEqual(MISSING);
});

test.each([
  ['db-logni', MISSING],
  ['db-logins', MISSING],
  ['db-login2', []],
])('beside the Secret db-login, an unread chart explains %s unless it is a slip', async (name, codes) => {
  const user = pod('web', { envFrom: [{ secretRef: { name } }] });
  const secret = object('v1', 'Secret', 'db-login', 'default');
  expect(await codesOf(inShop([user, secret], {}, application('db', 0, [chartSource('db')])))).toEqual(codes);
});

test.each([
  ['a', MISSING],
  ['b', []],
])('a pod that mounts the volume %s gives %j for the Secret of "a"', async (name, codes) => {
  const volumes = [
    { name: 'a', secret: { secretName: 'login' } },
    { name: 'b', emptyDir: {} },
  ];
  const user = pod('web', { volumeMounts: [{ name, mountPath: '/data' }] }, { volumes });
  expect(await codesOf(inShop([user]))).toEqual(codes);
});

test('a search finds an Application that lies in the folder of another, and that this does not apply', async () => {
  const { entries } = await search({
    'shop/app.yaml': [application('shop', 0, [folder('shop', { directory: { include: 'all.yaml' } })])],
    'shop/all.yaml': [configMap('a', 'default')],
    'shop/mail.yaml': [application('mail', 0, [folder('mail')])],
    'mail/all.yaml': [configMap('b', 'default')],
  });
  expect(entries.map((entry) => entry.split('/').at(-1))).toEqual(['app.yaml', 'mail.yaml']);
});

test.each([
  ['helm upgrade --install "$chart" # sealed-secrets\ninstall sealed-secrets', []],
  ['vault put sealed-secrets/helm-values.txt\nkubectl apply -f a.yaml', ['error crd-order']],
  ['helm install "$other"\nkubectl -n sealed-secrets get pods', ['error crd-order']],
])('the set-up script %j and a kind that comes too late give %j', async (script, codes) => {
  const late = [
    application('late', 0, [chartSource('sealed-secrets')]),
    object('bitnami.com/v1', 'Thing', 'a', 'default'),
  ];
  expect(await codesOf(inShop(late, { 'bootstrap.sh': script }))).toEqual(codes);
});

test('a search finds an Application that is written in JSON', async () => {
  const root = JSON.stringify(application('shop', 0, [folder('shop')]), undefined, 2);
  const faulty = object('v1', 'ConfigMap', 'a', 'default', { data: [] });
  expect(await search({ 'root.json': root, 'shop/all.yaml': [faulty] })).toMatchObject({
    entries: [expect.stringMatching(/root\.json$/)],
    codes: ['error invalid-field'],
  });
});

test('an Application whose objects all lie in subfolders that it does not read is reported once', async () => {
  const files = (directory?: object) => ({
    'root.yaml': [application('shop', 0, [folder('shop', { directory })])],
    'shop/web/all.yaml': [configMap('a', 'default')],
  });
  expect((await check(files())).codes).toEqual(['warning no-effect']);
  expect((await check(files({ recurse: true }))).codes).toEqual([]);
});

test.each([
  ['shop/login/sealed.yaml', true],
  ['by-hand/sealed.yaml', false],
])('a Secret in %s, which nothing applies, is missing: %s', async (file, isMissing) => {
  const sealed = object('bitnami.com/v1alpha1', 'SealedSecret', 'db-login', 'default');
  const { findings } = await search(inShop([reader], { [file]: [sealed] }));
  expect(findings.some(({ code }) => code === 'missing-reference')).toBe(isMissing);
});

test.each([
  [{ existingSecret: 'db-login' }, MISSING],
  [{ secret: { name: 'db-login' } }, []],
])('an unread chart with the values %j gives %j for that Secret', async (valuesObject, codes) => {
  const chart = application('photos', 0, [chartSource('photos', { valuesObject })]);
  expect(await codesOf(inShop([reader], {}, chart))).toEqual(codes);
});

test.each([
  ['default', false],
  ['other', true],
])('a DopplerSecret that writes into the namespace %s leaves the Secret missing: %s', async (namespace, isMissing) => {
  const spec = { managedSecret: { name: 'db-login', namespace } };
  const source = object('secrets.doppler.com/v1alpha1', 'DopplerSecret', 'a', 'kube-public', { spec });
  expect((await codesOf(inShop([reader, source]))).includes('warning missing-reference')).toBe(isMissing);
});
