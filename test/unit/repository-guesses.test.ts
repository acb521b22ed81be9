// What check puts down to content that it has not read, and what it must not.
import { application, chartSource, folder, type Fixture, kustomization, object, URL } from '../lab/repository';
import { search } from '../support/repository';

const besideChart = (chart: string, objects: object[], helm?: object): Fixture => ({
  'root.yaml': [application('first', 0, [chartSource(chart, helm)]), application('shop', 1, [folder('shop')])],
  'shop/all.yaml': objects,
});
const missing = ({ codes }: { codes: string[] }) => codes.filter((code) => code.includes('missing'));

describe('an unread chart', () => {
  const store = object('traefik.io/v1alpha1', 'TLSStore', 'a', 'default');

  test.each([
    ['photos', undefined, ['warning missing-kind']],
    ['my-traefik', undefined, []],
    ['photos', { valuesObject: { traefik: { enabled: true } } }, []],
    ['all-crds', undefined, []],
  ])('named %s with %j may bring a well-known kind only if something points to it', async (chart, helm, codes) => {
    expect(missing(await search(besideChart(chart, [store], helm)))).toEqual(codes);
  });

  test.each([
    ['photos', false],
    ['gateway', true],
  ])('explains the ServiceAccount %s only by its name', async (serviceAccountName, isReported) => {
    const spec = { serviceAccountName, containers: [{ name: 'main', image: 'a' }] };
    const found = await search(besideChart('photos', [object('v1', 'Pod', 'a', 'default', { spec })]));
    expect(missing(found)).toEqual(isReported ? ['warning missing-reference'] : []);
  });

  test('may bring a kind that Keelson has never heard of', async () => {
    const widget = object('widgets.example.test/v1', 'Widget', 'a', 'default');
    expect(missing(await search(besideChart('photos', [widget])))).toEqual([]);
  });

  test.each([
    ['photos-ca', false],
    ['home-ca', true],
  ])('explains the Secret %s of a ClusterIssuer only by its name', async (secretName, isReported) => {
    const issuer = object('cert-manager.io/v1', 'ClusterIssuer', 'a', undefined, { spec: { ca: { secretName } } });
    const { findings } = await search(besideChart('photos', [issuer]));
    expect(findings.some(({ message }) => message.includes(`Secret "${secretName}"`))).toBe(isReported);
  });
});

test.each([
  [{ metadata: { annotations: { a: 'b' } } }, 'warning'],
  [{ metadata: { annotations: { a: 'b' } }, reclaimPolicy: 'Retain' }, 'error'],
])('a StorageClass with only %j lacks its provisioner, which is a %s', async (rest, severity) => {
  const files = besideChart('photos', [object('storage.k8s.io/v1', 'StorageClass', 'gp3', undefined, rest)]);
  expect((await search(files)).codes).toEqual([`${severity} missing-field`]);
});

test('a description, an empty PEM block and a slot are no passwords, but a passphrase is', async () => {
  const codesFor = async (password: string) =>
    (await search(besideChart('photos', [], { valuesObject: { password } }))).codes.includes(
      'warning literal-password',
    );
  const texts = [
    'Can create and modify tokens',
    '-----BEGIN RSA PRIVATE KEY-----\n-----END RSA PRIVATE KEY-----',
    '%p',
    '{CAMERA_PASSWORD}',
    'REPLACED_BY_VALUES_FROM',
    'Plum kettle orbit fence',
  ];
  expect(await Promise.all(texts.map(codesFor))).toEqual([false, false, false, false, false, true]);
});

test('a finding that holds for only one of the clusters says which', async () => {
  const sync = (substitute: object) => [kustomization('shop', { postBuild: { substitute } })];
  const { findings } = await search({
    'clusters/oak/sync.yaml': sync({ SITE: 'oak' }),
    'clusters/elm/sync.yaml': sync({ OTHER: 'a' }),
    'shop/all.yaml': [object('v1', 'ConfigMap', 'a', 'default', { data: { a: 'at ${SITE}' } })],
  });
  expect(findings).toMatchObject([
    { code: 'undefined-variable', fix: expect.stringMatching(/concerns clusters\/elm\.$/) },
  ]);
});

test.each([
  ['v0.31.4', false],
  ['v2.9.0', true],
])('a cluster that installs Flux %s from its Git repository', async (tag, isRetired) => {
  const spec = { interval: '1h', url: 'https://github.com/fluxcd/flux2', ref: { tag } };
  const source = object('source.toolkit.fluxcd.io/v1beta1', 'GitRepository', 'flux', 'flux-system', { spec });
  const { codes } = await search({ 'clusters/oak/flux.yaml': [source] });
  expect(codes.includes('warning unserved-version')).toBe(isRetired);
});

const podWith = (name: string, namespace = 'default') =>
  object('v1', 'Pod', 'a', namespace, {
    spec: { containers: [{ name: 'main', image: 'a', envFrom: [{ secretRef: { name } }] }] },
  });
const inShop = (objects: object[], more: Fixture = {}): Fixture => ({
  'root.yaml': [application('shop', 0, [folder('shop')])],
  'shop/all.yaml': objects,
  ...more,
});

describe('a Secret that is not in Git', () => {
  test.each([
    ['Provision `db-login` by hand first.', false],
    ['kubectl create secret generic db-login', false],
    ['for one in db-login; do kubectl create secret generic "$one"; done', false],
    ['The app reads `db-login`.', false],
    ['kubectl create secret generic db-login-old', true],
  ])('with the guide %j is reported: %s', async (text, isReported) => {
    const found = await search(inShop([podWith('db-login')], { 'README.md': text }));
    expect(missing(found)).toEqual(isReported ? ['warning missing-reference'] : []);
  });

  test.each([
    ['runner-keys', false],
    ['db-login', true],
  ])('and named %s is reported beside a workload that may create Secrets: %s', async (name, isReported) => {
    const rules = [{ apiGroups: [''], resources: ['secrets'], verbs: ['create'] }];
    const role = object('rbac.authorization.k8s.io/v1', 'Role', 'runner', 'default', { rules });
    expect(missing(await search(inShop([podWith(name), role])))).toEqual(
      isReported ? ['warning missing-reference'] : [],
    );
  });
});

test.each([
  ['blog', true],
  ['platform', false],
  ['till-two', false],
])('beside the unread Application %s, the namespace "till" is reported: %s', async (name, isReported) => {
  const { spec, ...rest } = application(name, 0, [{ repoURL: 'https://git.example.test/oak/other', path: 'deploy' }]);
  const other = { ...rest, spec: { ...spec, destination: { ...spec.destination, namespace: name } } };
  const { findings } = await search({
    'root.yaml': [application('shop', 0, [folder('shop')]), other],
    'shop/all.yaml': [object('v1', 'ConfigMap', 'a', 'till')],
  });
  expect(findings.some(({ message }) => message.includes('Namespace "till"'))).toBe(isReported);
});

test.each([
  ['spare/token.yaml', 'k3Qv81xZp0Lm27RtY5wB9nHc', true],
  ['spare/token.yaml', 'open-sesame', false],
  ['spare/token.example.yaml', 'k3Qv81xZp0Lm27RtY5wB9nHc', false],
])('a Secret in %s with the value %s is reported although no cluster gets it: %s', async (file, token, isReported) => {
  const secret = object('v1', 'Secret', 'hook', 'default', { stringData: { token } });
  const { codes } = await search(inShop([object('v1', 'ConfigMap', 'a', 'default')], { [file]: [secret] }));
  expect(codes).toEqual(isReported ? ['warning plaintext-secret'] : []);
});

test.each([
  ['login: ${vault:shop/db#login}\nport: 1\n', false],
  ['login: ${vault:shop/db#login}\npassword: k3Qv81xZ\n', true],
])('a Secret with %j is plaintext: %s', async (values, isReported) => {
  const { codes } = await search(inShop([object('v1', 'Secret', 'a', 'default', { stringData: { values } })]));
  expect(codes).toEqual(isReported ? ['warning plaintext-secret'] : []);
});

test('variables that stand under envFrom are one mistake', async () => {
  const envFrom = [
    { name: 'A', value: 'a' },
    { name: 'B', valueFrom: {} },
  ];
  const pod = object('v1', 'Pod', 'a', 'default', { spec: { containers: [{ name: 'main', image: 'a', envFrom }] } });
  expect((await search(inShop([pod]))).findings).toMatchObject([{ severity: 'error', count: 6 }]);
});

describe('a branch that is checked out', () => {
  const at = (name: string, targetRevision: string, path: string) =>
    application(name, 0, [{ ...folder(path), targetRevision }]);
  const onDev = (defaultBranch: string, ...applications: object[]) =>
    search({
      '.git/config': `[remote "origin"]\n  url = ${URL}\n`,
      '.git/HEAD': 'ref: refs/heads/dev\n',
      '.git/refs/remotes/origin/HEAD': `ref: refs/remotes/origin/${defaultBranch}\n`,
      'root.yaml': [at('one', 'main', 'shop'), at('two', 'main', 'till'), ...applications],
      'shop/all.yaml': [object('v1', 'ConfigMap', 'a', 'default')],
      'till/all.yaml': [object('v1', 'ConfigMap', 'b', 'default')],
      'new/all.yaml': [object('v1', 'ConfigMap', 'c', 'default')],
    });

  test('is read where a sync names it', async () => {
    expect((await onDev('main', at('new', 'dev', 'gone'))).codes).toEqual(['error missing-file']);
  });

  test('may lack the files of another environment only if it is an environment itself', async () => {
    const [ofDev, ofMain] = [at('new', 'dev', 'new'), at('old', 'main', 'gone')];
    expect((await onDev('dev', ofDev, ofMain)).codes).toEqual(['warning missing-file']);
    expect((await onDev('dev', ofMain)).codes).toEqual(['error missing-file']);
    expect((await onDev('main', ofDev, ofMain)).codes).toEqual(['error missing-file']);
  });
});

test.each([
  ['', ['warning invalid-object']],
  ['---\n', []],
])('two objects with %j between them give %j', async (between, codes) => {
  const text = ['a', 'b'].map((name) => `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name} }\n`).join(between);
  expect((await search(inShop([], { 'shop/all.yaml': text }))).codes).toEqual(codes);
});

test('a field that belongs one level down is told where, and its copies are one finding', async () => {
  const spec = { nodeAffinity: {}, containers: [{ name: 'main', image: 'a' }] };
  const { findings } = await search(inShop(['a', 'b'].map((name) => object('v1', 'Pod', name, 'default', { spec }))));
  expect(findings).toMatchObject([{ code: 'unknown-field', fix: 'Move it under affinity.', count: 2 }]);
});

test("a kind of Flux is missing if Flux's CRDs are in Git without it", async () => {
  const crd = (plural: string, kind: string, group: string) =>
    object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.${group}`, undefined, {
      spec: {
        group,
        scope: 'Namespaced',
        names: { plural, kind },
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
  const images = object('image.toolkit.fluxcd.io/v1', 'ImageRepository', 'shop', 'flux-system', {
    spec: { image: 'shop', interval: '1h' },
  });
  const codesWith = async (...crds: object[]) =>
    missing(await search({ 'clusters/oak/all.yaml': [kustomization('shop'), ...crds], 'shop/all.yaml': [images] }));
  const own = crd('kustomizations', 'Kustomization', 'kustomize.toolkit.fluxcd.io');
  expect(await codesWith()).toEqual([]);
  expect(await codesWith(own)).toEqual(['warning missing-kind']);
  expect(await codesWith(own, crd('imagerepositories', 'ImageRepository', 'image.toolkit.fluxcd.io'))).toEqual([]);
});

test.each([
  ['DB_PASSWORD', 'k3Qv81xZ', true],
  ['DB_PASSWORD', '$(FROM_OTHER)', false],
  ['DB_PASSWORD', 'GENERATE_STRONG_SECRET', false],
  ['DB_PASSWORD_FILE', '/run/login', false],
  ['WINDOW_N_TOKENS', '4096', false],
])('the variable %s=%s is a password: %s', async (name, value, isReported) => {
  const pod = object('v1', 'Pod', 'a', 'default', {
    spec: { containers: [{ name: 'main', image: 'a', env: [{ name, value }] }] },
  });
  const { findings } = await search(
    inShop([pod, object('v1', 'ConfigMap', 'a', 'default', { data: { [name]: value } })]),
  );
  expect(findings).toMatchObject(isReported ? [{ code: 'literal-password', count: 2 }] : []);
  expect(JSON.stringify(findings)).not.toContain(value);
});

test('a sync beside the folder at which Flux starts is checked, and gives warnings', async () => {
  const { findings } = await search({
    'clusters/oak/flux-system/gotk-sync.yaml': [kustomization('flux-system', { path: './clusters/oak/flux-system' })],
    'clusters/oak/apps.yaml': [kustomization('shop'), kustomization('gone')],
    'shop/all.yaml': [object('v1', 'ConfigMap', 'a', 'default')],
  });
  expect(findings).toMatchObject([
    { severity: 'warning', code: 'missing-file', message: expect.stringContaining('does not lead here') },
  ]);
});
