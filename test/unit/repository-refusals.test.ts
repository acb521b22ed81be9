// What an engine refuses or passes over, although each object fits its schema.
import { WAVE } from '../../lib/engines/argo/annotations';
import { newestIn } from '../../lib/model/git/remote-source';
import { asCrdSchema } from '../../lib/pipeline/schemas/from-json-schema';
import { application, chartSource, configMap, type Fixture, folder, object } from '../lab/repository';
import { search } from '../support/repository';

const argo = (objects: object[], source: object = folder('shop'), spec = {}, more: Fixture = {}) =>
  search({ 'root.yaml': [application('shop', 0, [source], spec)], 'shop/all.yaml': objects, ...more });
const codesOf = async (...given: Parameters<typeof argo>) =>
  (await argo(...given)).codes.filter((code) => !code.includes('mostly-unread'));
const plain = configMap('a', 'default', { 'a.conf': '' });
const annotated = (manifest: any, annotations: object) => ({
  ...manifest,
  metadata: { ...manifest.metadata, annotations },
});
const deployment = (container: object = {}, pod: object = {}, spec: object = {}) =>
  object('apps/v1', 'Deployment', 'web', 'default', {
    spec: {
      selector: { matchLabels: { app: 'web' } },
      template: {
        metadata: { labels: { app: 'web' } },
        spec: { containers: [{ name: 'web', image: 'a', ...container }], ...pod },
      },
      ...spec,
    },
  });
const project = (spec: object) =>
  object('argoproj.io/v1alpha1', 'AppProject', 'team', 'argocd', {
    spec: { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }], ...spec },
  });

test.each<[object, string[]]>([
  [folder('/shop'), ['error invalid-field']],
  [folder('shop', { ref: 'my.values' }), ['error invalid-field']],
  [folder('shop', { ref: 'my-values' }), []],
  [chartSource('web', { values: 'a: 1\n  b: 2' }), ['error invalid-yaml']],
  [chartSource('web', { values: '# nothing' }), []],
  [chartSource('web', { values: 'a: 1', valuesObject: { b: 2 } }), ['warning no-effect']],
])('the source %j gives %j', async (source, codes) => {
  expect(await codesOf([plain], source)).toEqual(codes);
});

test.each([
  ['1d', ['error invalid-field']],
  ['1h30m', []],
])('a sync window of %s gives %j', async (duration, codes) => {
  expect(await codesOf([project({ syncWindows: [{ kind: 'deny', schedule: '0 0 * * *', duration }] })])).toEqual(codes);
});

test.each([
  ['presync', ['warning no-effect']],
  ['Skip', []],
  ['PreSync, PostSync', []],
])('the hook "%s" gives %j', async (hook, codes) => {
  expect(await codesOf([annotated(plain, { 'argocd.argoproj.io/hook': hook })])).toEqual(codes);
});

test.each([
  ['PostSync', ['warning reference-order']],
  ['PreSync', []],
])('a Deployment that needs a %s hook gives %j', async (hook, codes) => {
  const objects = [
    annotated(plain, { 'argocd.argoproj.io/hook': hook }),
    deployment({ envFrom: [{ configMapRef: { name: 'a' } }] }),
  ];
  expect(await codesOf(objects)).toEqual(codes);
});

const list = (...elements: object[]) => ({ list: { elements } });

test.each<[object, string[]]>([
  [{ matrix: { generators: [list({ name: 'a' }), list({ name: 'b' })] } }, ['error build-failed']],
  [{ matrix: { generators: [list({ name: 'a' }), list({ name: 'a', more: 'b' })] } }, []],
  [
    { merge: { mergeKeys: ['name'], generators: [list({ name: 'a' }), list({ name: 'a' }, { name: 'a' })] } },
    ['error build-failed'],
  ],
  [{ merge: { mergeKeys: ['name'], generators: [list({ name: 'a' }), list({ name: 'a' }, { name: 'b' })] } }, []],
])('the generator %j gives %j', async (generator, codes) => {
  const template = { metadata: { name: '{{name}}' }, spec: application('', 0, [folder('shop')]).spec };
  const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'apps', 'argocd', {
    spec: { generators: [generator], template },
  });
  expect(await codesOf([plain], undefined, {}, { 'root.yaml': [set] })).toEqual(codes);
});

test.each([
  ['a.conf', []],
  ['b.conf', ['warning missing-key']],
])('the subPath %s gives %j', async (subPath, codes) => {
  const pod = { volumes: [{ name: 'a', configMap: { name: 'a' } }] };
  expect(await codesOf([plain, deployment({ volumeMounts: [{ name: 'a', mountPath: '/a', subPath }] }, pod)])).toEqual(
    codes,
  );
});

test.each([
  ['web', []],
  ['other', ['warning two-writers']],
])('to ignore the replicas of "%s" gives %j', async (name, codes) => {
  const scaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', 'default', {
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 5 },
  });
  const ignoreDifferences = [{ group: 'apps', kind: 'Deployment', name, jsonPointers: ['/spec/replicas'] }];
  expect(await codesOf([scaler, deployment({}, {}, { replicas: 2 })], undefined, { ignoreDifferences })).toEqual(codes);
});

test.each([
  [{}, false],
  [{ secret: { name: 'login' } }, true],
])('with initdb %j, the Secret db-app is missing: %j', async (initdb, isMissing) => {
  const database = object('postgresql.cnpg.io/v1', 'Cluster', 'db', 'default', {
    spec: { instances: 1, bootstrap: { initdb } },
  });
  const { findings } = await argo([database, deployment({ envFrom: [{ secretRef: { name: 'db-app' } }] })]);
  expect(JSON.stringify(findings).includes('db-app')).toBe(isMissing);
});

test.each([
  ['secret.example.yaml', ['warning two-writers']],
  ['secret.yaml', []],
])('a Secret with placeholders in %s gives %j', async (file, codes) => {
  const form = object('v1', 'Secret', 'login', 'default', { stringData: { password: 'REPLACE_ME' } });
  expect(await codesOf([plain], undefined, {}, { [`shop/${file}`]: [form] })).toEqual(codes);
});

test('an AppProject that people apply forbids for certain only if no other version allows it', async () => {
  const root = [application('shop', 0, [folder('shop')], { project: 'team' }), project({ sourceRepos: ['other'] })];
  const codesWith = (more: Fixture) => codesOf([plain], undefined, {}, { 'root.yaml': root, ...more });
  expect(await codesWith({})).toEqual(['error project-forbids']);
  expect(await codesWith({ 'projects/team.yaml': [project({})] })).toEqual(['warning project-forbids']);
});

test('the advice for a source that an AppProject denies names the rule', async () => {
  const root = [
    application('shop', 0, [folder('shop')], { project: 'team' }),
    project({ sourceRepos: ['*', '!**/fleet'] }),
  ];
  const { findings } = await argo([plain], undefined, {}, { 'root.yaml': root });
  expect(findings.map(({ fix }) => fix)).toEqual([expect.stringContaining('Take "!**/fleet" off "sourceRepos"')]);
});

test.each<[Record<string, string>, string[]]>([
  [{ [WAVE]: '-1' }, []],
  [{ [WAVE]: '1' }, ['warning reference-order']],
  [{ 'helm.sh/hook-weight': '1' }, ['warning reference-order']],
  [{ [WAVE]: '1.5' }, ['warning no-effect']],
])('a ConfigMap with %j, which a Deployment needs, gives %j', async (annotations, codes) => {
  expect(
    await codesOf([annotated(plain, annotations), deployment({ envFrom: [{ configMapRef: { name: 'a' } }] })]),
  ).toEqual(codes);
});

test.each([
  ['patch', []],
  ['managed', ['warning two-owners']],
])('a Secret beside its SealedSecret, marked with %s, gives %j', async (mark, codes) => {
  const secret = annotated(object('v1', 'Secret', 'a', 'default'), { [`sealedsecrets.bitnami.com/${mark}`]: 'true' });
  const sealed = object('bitnami.com/v1alpha1', 'SealedSecret', 'a', 'default', {
    spec: { encryptedData: { a: 'b' } },
  });
  expect((await codesOf([secret, sealed])).filter((code) => code.includes('owners'))).toEqual(codes);
});

test('a folder whose own file is commented out is not told to read its subfolders', async () => {
  const below = { 'shop/old/all.yaml': [plain] };
  const codesWith = async (top: Fixture) =>
    (await search({ 'root.yaml': [application('shop', 0, [folder('shop')])], ...below, ...top })).codes;
  expect(await codesWith({})).toContain('warning no-effect');
  expect(await codesWith({ 'shop/all.yaml': '# kind: ConfigMap' })).not.toContain('warning no-effect');
});

test("an empty field of a generator's template stays if the set's template lacks it", async () => {
  const own = { metadata: {}, spec: { project: '', destination: {}, source: { repoURL: '' } } };
  const template = { metadata: { name: 'shop' }, spec: application('', 0, [folder('shop')]).spec };
  const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'shop', 'argocd', {
    spec: { generators: [{ list: { elements: [{ a: 'b' }], template: own } }], template },
  });
  expect((await search({ 'root.yaml': [set], 'shop/all.yaml': [plain] })).codes).toEqual([]);
});

test('a schema file may have references and lists of types', () => {
  const node = { type: ['object', 'null'], properties: { next: { $ref: '#/definitions/node' } } };
  const anything = { 'x-kubernetes-preserve-unknown-fields': true };
  const properties = { spec: { $ref: '#/definitions/node' }, port: { type: ['string', 'integer'] } };
  expect(asCrdSchema({ definitions: { node }, properties })).toMatchObject({
    properties: { spec: { type: 'object', nullable: true, properties: { next: anything } }, port: anything },
  });
});

test.each([
  ['>=0.0.0-0', '3.0.0-rc.1'],
  ['>=1.0.0', '2.0.0'],
  ['1.0.0 - 4.0.0', '2.0.0'],
  ['>=1.0.0, <2.0.0', '1.0.0'],
  ['>=1.0.0 != 2.0.0', '1.0.0'],
  ['!=2.x || 4.x', '1.0.0'],
  ['1', '1.0.0'],
  ['4.x', undefined],
])('the newest version in %s is %s', (range, version) => {
  expect(newestIn(range, ['1.0.0', '2.0.0', '3.0.0-rc.1'])).toBe(version);
});
