// What check puts down to content that it has not read, and what it must not.
import { checkRepository } from '../../lib/workflows/check';
import { application, chartSource, folder, type Fixture, kustomization, object } from '../lab/repository';
import { write } from '../support/repository';

async function search(files: Fixture) {
  const root = write(files);
  const { findings } = await checkRepository(root, { root });
  return { findings, codes: findings.map(({ severity, code }) => `${severity} ${code}`) };
}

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
