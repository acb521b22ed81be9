// One cause gives one finding, and that finding hides none of the others.
import { blankIn } from '../../lib/model/findings/blanks';
import { aboutFile, error, formatFinding, linked, warning, withCause } from '../../lib/model/findings/finding';
import { folded } from '../../lib/model/findings/fold';
import { checkRepository } from '../../lib/workflows/check';
import { announced, application, chartSource, configMap, folder, type Fixture, object } from '../lab/repository';
import { write } from '../support/repository';

async function search(files: Fixture) {
  const root = write(files);
  const report = await checkRepository(root, { root });
  const codes = report.findings.map(({ severity, code, count }) => `${severity} ${code}${count ? ` x${count}` : ''}`);
  return { ...report, codes, reasons: report.unchecked.map(({ why }) => why).join('\n') };
}

const inApp = (objects: object[], more: Fixture = {}): Fixture => ({
  'root.yaml': [application('shop', 0, [folder('shop')])],
  'shop/all.yaml': objects,
  ...more,
});
const pod = (name: string, container: object = {}, spec: object = {}) =>
  object('v1', 'Pod', name, 'default', { spec: { containers: [{ name: 'main', image: 'a', ...container }], ...spec } });
const reading = (...names: string[]) => pod('web', { envFrom: names.map((name) => ({ secretRef: { name } })) });
const secret = (stringData: object, name = 'a') => object('v1', 'Secret', name, 'default', { stringData });
const set = (generator: object, name: string, path: string) =>
  object('argoproj.io/v1alpha1', 'ApplicationSet', 'all', 'argocd', {
    spec: { generators: [generator], template: { metadata: { name }, spec: application('', 0, [folder(path)]).spec } },
  });

describe('folding', () => {
  const at = (file: string) => aboutFile(file, 1);

  test('joins over any shared key, shows the error, and lists the rest', () => {
    const [only, ...rest] = folded([
      withCause(warning('missing-file', at('a.yaml'), 'A.', 'Fix.'), 'one'),
      linked(withCause(warning('missing-file', at('b.yaml'), 'B.', 'Fix.'), 'one'), 'two'),
      linked(error('cycle', at('c.yaml'), 'C.', 'Fix.'), 'two'),
    ]);
    expect([rest, only?.severity, only?.others?.map(({ file }) => file)]).toEqual([[], 'error', ['a.yaml', 'b.yaml']]);
    expect(only && formatFinding(only)).toContain('Also missing-file (a.yaml:1): A.');
  });

  test('keeps errors in different files apart, even if they say the same', () => {
    const same = (make: typeof error) => folded(['a', 'b'].map((file) => make('cycle', at(file), 'A.', 'Fix.')));
    expect([same(error).length, same(warning).map(formatFinding)]).toEqual([
      2,
      [expect.stringContaining('Also at b:1.')],
    ]);
  });
});

describe('one cause', () => {
  test('a folder that was moved, but not an unrelated one', async () => {
    const apps = ['old/a', 'old/b', 'other'].map((path, index) => application(`a${index}`, 0, [folder(path)]));
    const { codes } = await search(inApp(apps));
    expect(codes).toEqual(['error missing-file x2', 'error missing-file']);
  });

  test('a name that a generator repeats', async () => {
    const elements = ['a', 'a', 'b', 'b'].map((name) => ({ name }));
    const files = { 'set.yaml': [set({ list: { elements } }, '{{name}}', '{{name}}')] };
    const { codes } = await search({ ...files, 'a/c.yaml': [configMap('a')], 'b/c.yaml': [configMap('b')] });
    expect(codes).toEqual(['error duplicate-unit x2']);
  });

  test('two environments on one cluster', async () => {
    const apps = ['a-dev', 'a-prod', 'b-dev', 'b-prod'].map((name) => application(name, 0, [folder(name[0] ?? '')]));
    const { codes } = await search(inApp(apps, { 'a/c.yaml': [configMap('a')], 'b/c.yaml': [configMap('b')] }));
    expect(codes).toEqual(['warning two-owners x2']);
  });

  test('the Secrets of one workload, each by its name', async () => {
    const { findings } = await search(inApp([reading('one', 'two')]));
    expect(findings.map(formatFinding)).toEqual([expect.stringMatching(/default\/one[^]*Also: .*default\/two/)]);
  });

  test('an unknown kind, and the retired versions of one unit', async () => {
    const { codes } = await search(
      inApp([
        ...['a', 'b'].map((name) => object('v1', 'ServiceMonitor', name, 'default')),
        ...['Role', 'ClusterRole'].map((kind) => object('rbac.authorization.k8s.io/v1beta1', kind, 'a')),
      ]),
    );
    expect(codes).toEqual(['error unknown-kind x2', 'error unserved-version x2']);
  });

  test('a pool that two units apply does not overlap itself', async () => {
    const apps = ['a', 'b'].map((name) => application(name, 0, [folder('pools')]));
    const { codes } = await search(inApp(apps, { 'pools/all.yaml': announced }));
    expect(codes.filter((code) => code.startsWith('error'))).toEqual([]);
  });

  test('an object that lacks its kind and its namespace', async () => {
    const { codes } = await search(inApp([object('widgets.test/v1', 'Gadget', 'a', 'widgets')]));
    expect(codes).toEqual([expect.stringMatching(/^warning missing-\w+ x2$/)]);
  });

  test('the API groups of one project', async () => {
    const objects = ['a.widgets.test', 'b.widgets.test'].map((group) =>
      object(`${group}/v1`, 'Gadget', 'a', 'default'),
    );
    expect((await search(inApp(objects))).codes).toEqual(['warning missing-kind x2']);
  });
});

describe('blanks', () => {
  test.each(['a-__ENV__', 'shop.<domain>', 'REPLACE_ME', 'x/your-org/y', 'CHANGEME'])('%s has one', (text) =>
    expect(blankIn(text)).toBeDefined(),
  );
  test.each(['HTTP_PORT', 'apps/placeholder-page', 'todo', 'a%2Fb'])('%s has none', (text) =>
    expect(blankIn(text)).toBeUndefined(),
  );

  test.each([
    ['<name>', 'REPLACE_ME', 'error'],
    ['__NAME__', '__ENV__', 'warning'],
  ])('such as %s in a name and %s in a path give one %s', async (name, path, severity) => {
    const files = inApp([configMap(name), application('a', 0, [folder(`envs/${path}`)])]);
    expect((await search(files)).codes).toEqual([`${severity} missing-file x2`]);
  });

  test('that the Vault plug-in fills in give nothing', async () => {
    const metadata = { annotations: { 'avp.kubernetes.io/path': 'a' } };
    const filled = object('v1', 'Secret', 'a', 'default', { metadata, data: { login: '<login>' } });
    expect((await search(inApp([filled]))).codes).toEqual([]);
  });

  test('in an address are reported, and still lead to the folder', async () => {
    const root = application('shop', 0, [folder('shop', { repoURL: 'https://github.com/<you>/fleet' })]);
    const files = inApp([object('v1', 'ConfigMap', 'a', 'default', { data: [] })], { 'root.yaml': [root] });
    expect((await search(files)).codes).toEqual(['warning invalid-field', 'warning invalid-field']);
  });
});

describe('settings in a Secret', () => {
  test.each([
    { LOG_FORMAT: 'json', storageClass: 'fast' },
    { s3: '{ "region": "west" }' },
    { 'pool.ini': '[pool]\nsize = 20\n' },
    { 'a.asc': '-----BEGIN PGP PUBLIC KEY BLOCK-----\nabc\n-----END PGP PUBLIC KEY BLOCK-----\n' },
  ])('%j is listed as not checked', async (data) => {
    const { codes, reasons } = await search(inApp([secret(data)]));
    expect([codes, reasons]).toEqual([[], expect.stringContaining('only settings')]);
  });

  test.each([{ admin: 'sesame' }, { s3: '{ "password": "sesame" }' }, { 'pool.ini': 'password = sesame\n' }])(
    '%j is reported',
    async (data) => expect((await search(inApp([secret(data)]))).codes).toEqual(['warning plaintext-secret']),
  );

  test.each([
    [{ awsSecretsManagerKeys: { apiKey: 'shop' } }, []],
    [{ store: { enable: false, password: 'password' } }, []],
    [{ script: 'get(headers={"x-api-key": key, "a": 1})' }, []],
    [{ store: { password: 'password' } }, ['warning literal-password']],
  ])('the values %j give %j', async (valuesObject, expected) => {
    const app = application('a', 0, [chartSource('a', { valuesObject })]);
    expect((await search(inApp([app]))).codes).toEqual(expected);
  });
});

describe('what is made outside the units', () => {
  const client = (spec: object) => object('id.example.test/v1', 'OIDCClient', 'web', 'default', { spec });
  const service = object('v1', 'Service', 'web', 'default', {
    metadata: { annotations: { 'service.beta.openshift.io/serving-cert-secret-name': 'web-login' } },
    spec: { ports: [{ port: 80 }] },
  });

  test.each([
    ['a client that gets a login', client({}), false],
    ['a client that reads it', client({ from: 'web-login' }), true],
    ["OpenShift's serving certificate", service, false],
  ])('a Secret beside %s', async (_, maker, isReported) => {
    const { codes } = await search(inApp([reading('web-login'), maker]));
    expect(codes.includes('warning missing-reference')).toBe(isReported);
  });

  const issuer = object('cert-manager.io/v1', 'Issuer', 'a', 'default', { spec: { selfSigned: {} } });
  const late = (more: Fixture) => search(inApp([issuer, application('b', 0, [chartSource('cert-manager')])], more));

  test.each([
    [{}, ['error crd-order']],
    [{ 'up.sh': 'kubectl apply -f https://github.com/cert-manager/cert-manager/v1/crds.yaml\n' }, []],
    [{ 'bootstrap/templates/k8s/a/b.yaml.j2': 'chart: cert-manager\n', 'k8s/a/notes.md': '' }, ['error crd-order']],
  ])('a kind that comes too late, with %j', async (files, expected) =>
    expect((await late(files)).codes).toEqual(expected),
  );

  test.each([
    ['fast', []],
    ['other', ['warning missing-reference']],
  ])('a guide that shows the RuntimeClass %s', async (name, expected) => {
    const guide = { 'README.md': `kind: RuntimeClass\nmetadata:\n  name: ${name}\n\nIt is fast.\n` };
    expect((await search(inApp([pod('a', {}, { runtimeClassName: 'fast' })], guide))).codes).toEqual(expected);
  });

  test.each([
    ['It runs on k3s.', 'warning crd-order'],
    ['k3s server --disable=traefik', 'error crd-order'],
  ])("Traefik's kind comes too late, and a guide says %j", async (text, expected) => {
    const objects = [
      object('traefik.io/v1alpha1', 'Middleware', 'a', 'default'),
      application('b', 0, [chartSource('traefik')]),
    ];
    expect((await search(inApp(objects, { 'README.md': text }))).codes).toEqual([expected]);
  });

  test("a patch for Kubernetes' own Deployment is one warning", async () => {
    const patch = object('apps/v1', 'Deployment', 'metrics-server', 'kube-system', { spec: { replicas: 3 } });
    expect((await search(inApp([patch]))).codes).toEqual([expect.stringMatching(/^warning missing-field/)]);
  });
});

describe('entries', () => {
  const broken = [object('v1', 'ConfigMap', 'a', 'default', { data: [] })];

  test('a form is none', async () => {
    const form = 'apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: {{name}}\n';
    expect((await search({ 'apps/new.yaml': form, 'a/c.yaml': [configMap('a', 'default')] })).codes).toEqual([]);
  });

  test('a root that another root excludes is one', async () => {
    const { codes } = await search({
      'infra/argo/infra.yaml': [
        application('infra', 0, [folder('infra', { directory: { recurse: true, exclude: 'argo/*' } })]),
      ],
      'infra/all.yaml': [configMap('infra', 'default')],
      'infra/argo/root.yaml': [application('root', 0, [folder('apps')])],
      'apps/a.yaml': [application('a', 0, [folder('a')])],
      'a/c.yaml': broken,
    });
    expect(codes).toEqual(['error invalid-field']);
  });

  test('a subfolder is a copy of the repository that its syncs read', async () => {
    const names = ['a', 'b', 'c'];
    const { codes } = await search({
      'infra/root.yaml': names.map((name) => application(name, 0, [folder(`apps/${name}`)])),
      ...Object.fromEntries(names.map((name) => [`infra/apps/${name}/all.yaml`, [configMap(name, 'default')]])),
      'infra/apps/a/all.yaml': broken,
    });
    expect(codes).toEqual(['error invalid-field']);
  });

  const cluster = (name: string, namespace: string) =>
    object('v1', 'Secret', name, namespace, {
      metadata: { labels: { 'argocd.argoproj.io/secret-type': 'cluster' } },
      stringData: { name, server: `https://${name}.test` },
    });

  test.each([
    ['clusters.yaml', 'argocd', ['error duplicate-unit']],
    ['off/clusters.yaml', 'argocd', ['warning duplicate-unit']],
    ['clusters.yaml', 'other', []],
    ['cluster-template.yaml', 'argocd', []],
  ])('a generator beside unapplied cluster Secrets in %s of the namespace %s', async (file, namespace, expected) => {
    const { codes } = await search({
      'set.yaml': [set({ clusters: {} }, 'shop', 'shop')],
      ...Object.fromEntries(['a', 'b'].map((name) => [`shop/${name}.yaml`, [configMap(name, 'default')]])),
      'off/kustomization.yaml': 'resources: []',
      [file]: ['oak', 'elm'].map((name) => cluster(name, namespace)),
    });
    expect(codes).toEqual(expected);
  });
});

test('stock passwords are one finding, with nothing to rotate', async () => {
  const app = (name: string, password: string) =>
    application(name, 0, [chartSource(name, { valuesObject: { adminPassword: password } })]);
  const { findings } = await search({
    'root.yaml': [application('root', 0, [folder('apps')])],
    'apps/a.yaml': [app('shop', 'admin')],
    'apps/b.yaml': [app('news', 'password')],
    'apps/c.yaml': [app('blog', 'k7Qw2mZp9xRt')],
  });
  const passwords = findings.filter(({ code }) => code === 'literal-password');
  expect(passwords.map(({ count = 1, fix }) => [count, fix.includes('rotate')]).sort()).toEqual([
    [1, true],
    [2, false],
  ]);
});
