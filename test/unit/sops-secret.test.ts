import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  ArgoAppOfApps,
  Cluster,
  FluxBootstrap,
  HelmRelease,
  Manifests,
  Ref,
  SecretValue,
  SopsSecret,
  SopsSecretsOperator,
  Unit,
} from 'keelson';
import { shortHash } from '../../lib/model/text/names';
import { ENC, encrypted, encryptedSecret, RECIPIENT } from '../support/ciphertext';
import { scratch } from '../support/files';
import { argoCluster, bareCluster, bootstrapOf, chart, expectRefusal, object, REPO, synth } from '../support/fleet';

const ageKey = { recipient: RECIPIENT, privateKey: SecretValue.fromFile('keys/oak.agekey') };
const operatorForm = (mac: string) =>
  encrypted(`apiVersion: isindir.github.com/v1alpha3
kind: SopsSecret
metadata: { name: db, annotations: { keelson/made-from: "${shortHash(mac)}" } }
spec: { secretTemplates: [{ name: db, stringData: { password: "${ENC}" } }] }`);

function setUp(
  Engine: typeof FluxBootstrap | typeof ArgoAppOfApps,
  files: Record<string, string>,
  props: object = { ageKey },
) {
  const { fleet, cluster } = bareCluster(props);
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const shop = new Unit(cluster, 'shop', { namespace: 'shop' });
  const add = () => new SopsSecret(shop, 'db', { file: join(folder, Object.keys(files)[0]) });
  // Declared last, because nothing may depend on the order of declarations.
  const finish = () => (new Engine(cluster, 'engine'), fleet);
  return { fleet, cluster, shop, folder, add, finish };
}

const consumer = (cluster: Cluster) => new Unit(cluster, 'web', { needs: [Ref.secret('shop', 'db')] });

test('on Flux the file is copied byte for byte, provides its Secret, and only its unit decrypts', () => {
  const content = `\ufeff${encryptedSecret().replaceAll('\n', '\r\n')}`;
  const { cluster, add, finish } = setUp(FluxBootstrap, { 'my db.enc.yaml': content });
  add();
  consumer(cluster);
  const { files, dependenciesOf, objects, cluster: built } = synth(finish());
  expect(files['shop/db.enc.yaml']).toBe(content);
  expect(dependenciesOf('web')).toEqual(['shop']);
  expect(
    objects.filter(({ spec }) => spec?.decryption).map(({ metadata, spec }) => [metadata.name, spec.decryption]),
  ).toEqual([['shop', { provider: 'sops', secretRef: { name: 'keelson-age' } }]]);
  expect(built.units.map(({ name }) => name)).not.toContain('sops-secrets-operator');
  expect(bootstrapOf(cluster).secrets).toContainEqual(
    expect.objectContaining({ name: 'keelson-age', namespace: 'flux-system' }),
  );
});

test('on Argo CD the operator comes along when it is needed, goes first, and can be configured', () => {
  const { fleet, cluster, add, finish } = setUp(ArgoAppOfApps, {
    'db.enc.yaml': encryptedSecret(),
    'db.operator.enc.yaml': operatorForm(ENC),
  });
  expect(() => synth(finish()).unit('sops-secrets-operator')).toThrow('No unit');
  add();
  consumer(cluster);
  const { files, dependenciesOf } = synth(fleet);
  expect(files['shop/db.enc.yaml']).toBe(operatorForm(ENC));
  expect([dependenciesOf('shop'), dependenciesOf('web')]).toEqual([['namespaces', 'sops-secrets-operator'], ['shop']]);
  new SopsSecretsOperator(cluster, 'sops', { values: { extraEnv: [{ name: 'A', value: 'b' }] } });
  expect(
    synth(fleet)
      .valuesOf('sops')
      .extraEnv.map(({ name }: any) => name),
  ).toEqual(['A', 'SOPS_AGE_KEY_FILE']);
});

test('encrypted Helm values become a Secret that the release reads', () => {
  const { shop, add, finish } = setUp(FluxBootstrap, { 'values.enc.yaml': encrypted(`password: ${ENC}`) });
  new HelmRelease(shop, 'cache', { chart: chart(), valuesFrom: [add().valuesReference], provides: [] });
  const { find, codes } = synth(finish());
  expect(find('HelmRelease', 'cache').spec.valuesFrom).toMatchObject([
    { kind: 'Secret', name: 'db', valuesKey: 'values.yaml' },
  ]);
  expect(codes).toEqual([]);
});

const OTHER = `age1${'z'.repeat(58)}`;

test.each([
  ['a plaintext', FluxBootstrap, { 'db.enc.yaml': 'apiVersion: v1\nkind: Secret\n' }, 'not-encrypted'],
  [
    'a plaintext after a ciphertext',
    FluxBootstrap,
    { 'db.enc.yaml': `${encryptedSecret()}---\na: b\n` },
    'not-encrypted',
  ],
  [
    'a readable value',
    FluxBootstrap,
    { 'db.enc.yaml': encryptedSecret().replace(ENC, 'readable') },
    'plaintext-secret',
  ],
  ['another recipient', FluxBootstrap, { 'db.enc.yaml': encryptedSecret('name: db', OTHER) }, 'wrong-recipients'],
  ['values for another recipient', FluxBootstrap, { 'v.enc.yaml': encrypted(`a: ${ENC}`, OTHER) }, 'wrong-recipients'],
  [
    'dotenv for another recipient',
    FluxBootstrap,
    { 'v.enc.env': `sops_age__list_0__map_recipient=${OTHER}\nsops_mac=${ENC}` },
    'wrong-recipients',
  ],
  [
    'another namespace',
    FluxBootstrap,
    { 'db.enc.yaml': encryptedSecret('name: db, namespace: bar') },
    'wrong-namespace',
  ],
  [
    'a hidden name',
    FluxBootstrap,
    { 'db.enc.yaml': encrypted(`apiVersion: ${ENC}\nkind: ${ENC}\ndata: {}`) },
    'invalid-object',
  ],
  ['no form for the operator', ArgoAppOfApps, { 'db.enc.yaml': encryptedSecret() }, 'stale-operator-form'],
  [
    'an old form',
    ArgoAppOfApps,
    { 'db.enc.yaml': encryptedSecret(), 'db.operator.enc.yaml': operatorForm('old') },
    'stale-operator-form',
  ],
  ['values on Argo CD', ArgoAppOfApps, { 'values.enc.yaml': encrypted(`a: ${ENC}`) }, 'unsupported'],
])('%s is refused', (_, Engine, files, code) => {
  const { add, finish } = setUp(Engine, files);
  expectRefusal(() => (add(), synth(finish())), code);
});

test.each([FluxBootstrap, ArgoAppOfApps])('a cluster without a key is refused', (Engine) => {
  const { add, finish } = setUp(Engine, { 'db.enc.yaml': encryptedSecret() }, {});
  add();
  expectRefusal(finish(), 'no-decryption', 'add-cluster oak');
});

test('ciphertext in Manifests is decrypted if it is copied on Flux, and refused otherwise', () => {
  const fleetWith = (Engine: any, prop: string, path: string) => {
    const { shop, folder, finish } = setUp(Engine, { 'db.enc.yaml': encryptedSecret() });
    new Manifests(shop, 'old', { [prop]: join(folder, path) });
    return finish();
  };
  expect(synth(fleetWith(FluxBootstrap, 'folder', '')).find('Kustomization', 'shop').spec.decryption).toBeDefined();
  expectRefusal(fleetWith(FluxBootstrap, 'file', 'db.enc.yaml'), 'no-decryption', 'integrity');
  expectRefusal(fleetWith(ArgoAppOfApps, 'folder', ''), 'no-decryption', 'without decrypting');
});

test('an existing key must be an entry that Flux reads, and no two clusters share a key', () => {
  const withEntry = (key: string) =>
    bareCluster({ ageKey: { recipient: RECIPIENT, existingSecret: { name: 'keys', key } } });
  expectRefusal(() => withEntry('cluster.key'), 'invalid-prop', '.agekey');
  const { fleet, cluster } = withEntry('age.agekey');
  new FluxBootstrap(cluster, 'flux');
  expect(bootstrapOf(cluster).secrets.map(({ name }) => name)).toEqual(['keelson-git']);
  new FluxBootstrap(new Cluster(fleet, 'elm', { repo: REPO, ageKey }), 'flux');
  expectRefusal(fleet, 'shared-key', 'same age key');
});

test.each([
  ['external-secrets.io/v1', 'ExternalSecret', 'source', { target: { name: 'db' } }],
  ['external-secrets.io/v1', 'ExternalSecret', 'db', {}],
  ['bitnami.com/v1alpha1', 'SealedSecret', 'db', {}],
  [
    'cert-manager.io/v1',
    'Certificate',
    'source',
    { secretName: 'db', dnsNames: ['a.example'], issuerRef: { name: 'ca', group: 'other.example' } },
  ],
])('%s %s "%s" provides its Secret', (apiVersion, kind, name, spec) => {
  const { cluster, shop, finish } = setUp(FluxBootstrap, {}, { existing: [Ref.apiGroup(apiVersion.split('/')[0])] });
  object(shop, apiVersion, kind, name, { spec });
  consumer(cluster);
  expect(synth(finish()).dependenciesOf('web')).toEqual(['shop']);
});

test('a plain Secret with data is refused without its value, unless that very one is allowed with a reason', () => {
  const { cluster, finish } = setUp(FluxBootstrap, {});
  const suppress = [{ code: 'plaintext-secret', name: 'ca', reason: 'A public certificate.' }];
  const unit = new Unit(cluster, 'app', { namespace: 'app', suppress });
  object(unit, 'v1', 'Secret', 'ca', { stringData: { 'ca.crt': 'public' } });
  object(unit, 'v1', 'Secret', 'empty');
  const fleet = finish();
  expect(synth(fleet).codes).toEqual([]);
  object(new Unit(cluster, 'app-2', { namespace: 'other' }), 'v1', 'Secret', 'ca', {
    stringData: { password: 'planted' },
  });
  expect(JSON.stringify(expectRefusal(fleet, 'plaintext-secret', '"password"'))).not.toContain('planted');
  expectRefusal(
    () => new Unit(cluster, 'third', { suppress: [{ code: 'plaintext-secret', reason: '' }] }),
    'invalid-prop',
    'reason',
  );
});

test("Keelson's own health check for a SopsSecret is not taken for a password", () => {
  expect(synth(argoCluster({ ageKey }).fleet).codes).toEqual([]);
});
