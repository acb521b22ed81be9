// "keelson check PATH" on repositories that need no outside program. Each guess has a case in which it must not apply.
import { join } from 'node:path';
import { findRoot } from '../../lib/repository/root';
import { application, chartSource, configMap, folder, namespace, object, URL } from '../lab/repository';
import { check, oneApp, write } from '../support/repository';

const HEALTH_KEY = 'resource.customizations.health.argoproj.io_Application';
const healthCheck = (key = HEALTH_KEY) => configMap('argocd-cm', 'argocd', { [key]: 'return { status = "Healthy" }' });
const misspelt = object('v1', 'ConfigMap', 'a', 'default', { data: 'text' });
const reader = (secret: string, home = 'default') =>
  object('v1', 'Pod', 'reader', home, {
    spec: { containers: [{ name: 'main', image: 'registry.example/a', envFrom: [{ secretRef: { name: secret } }] }] },
  });

describe('the walk', () => {
  test('follows Applications into their folders, and reads no other', async () => {
    expect(await check(oneApp([misspelt]))).toMatchObject({ codes: ['error invalid-field'], objects: 3 });
    expect((await check({ ...oneApp([configMap('a')]), 'other/all.yaml': [misspelt] })).codes).toEqual([]);
  });

  test('enters subfolders only where the Application recurses', async () => {
    const files = (recurse: boolean) => ({
      'apps/all.yaml': [application('shop', 0, [folder('shop', { directory: { recurse } })])],
      'shop/a.yaml': [configMap('b')],
      'shop/inner/a.yaml': [misspelt],
    });
    expect([(await check(files(true))).codes, (await check(files(false))).codes]).toEqual([
      ['error invalid-field'],
      ['warning unlisted-file'],
    ]);
  });

  test('a folder that is not there is an error, unless it is in another repository', async () => {
    const files = (repoURL: string) => ({ 'apps/all.yaml': [application('shop', 0, [folder('absent', { repoURL })])] });
    expect((await check(files(URL))).codes).toEqual(['error missing-file']);
    expect(await check(files('https://git.example.test/other'))).toMatchObject({
      codes: ['error mostly-unread'],
      unchecked: [expect.stringContaining('absent')],
    });
  });

  test('an ApplicationSet stands for one Application for each folder that it matches', async () => {
    const template = { metadata: { name: '{{path.basename}}' }, spec: application('a', 0, [folder('{{path}}')]).spec };
    const generators = [{ git: { repoURL: URL, revision: 'main', directories: [{ path: 'teams/*' }] } }];
    const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'teams', 'argocd', { spec: { generators, template } });
    const { codes } = await check({
      'apps/all.yaml': [set],
      'teams/a/x.yaml': [misspelt],
      'other/b/x.yaml': [reader('x')],
    });
    expect(codes).toEqual(['error invalid-field']);
  });

  test('follows a RootSync', async () => {
    const spec = { sourceFormat: 'unstructured', git: { repo: URL, branch: 'main', dir: 'shop', auth: 'none' } };
    const root = object('configsync.gke.io/v1beta1', 'RootSync', 'root-sync', 'config-management-system', { spec });
    expect((await check({ 'root.yaml': [root], 'shop/inner/a.yaml': [misspelt] })).codes).toEqual([
      'error invalid-field',
    ]);
  });

  test('two units may not write one object, unless they are for two clusters', async () => {
    const files = (server: string) => ({
      'apps/all.yaml': [
        application('a', 0, [folder('a')]),
        application('b', 0, [folder('b')], { destination: { server, namespace: 'default' } }),
      ],
      'a/a.yaml': [configMap('same', 'default', { a: '1' })],
      'b/a.yaml': [configMap('same', 'default', { a: '2' })],
    });
    expect((await check(files('https://kubernetes.default.svc'))).codes).toEqual(['error two-owners']);
    expect((await check(files('https://other.example.test'))).codes).toEqual([]);
  });

  test('an entry without objects does not pass', async () => {
    expect((await check({ 'root.yaml': '# Nothing.\n' })).codes).toEqual(['error invalid-object']);
  });
});

describe('a Secret that the repository does not have', () => {
  test('is listed as not checked if an unread chart of its namespace may create it', async () => {
    expect(await check(oneApp([reader('db-login')], chartSource('db')))).toMatchObject({
      codes: [],
      unchecked: expect.arrayContaining(['whether Secret default/db-login exists']),
    });
  });

  test('is reported if nothing links its name to that chart', async () => {
    expect((await check(oneApp([reader('login')], chartSource('db')))).codes).toEqual(['warning missing-reference']);
  });

  test('is reported if that chart is in another namespace', async () => {
    const { codes } = await check(oneApp([namespace('other'), reader('login', 'other')], chartSource('db')));
    expect(codes).toEqual(['warning missing-reference']);
  });

  test('is reported even if it is named after a custom resource, with that as a hint', async () => {
    const database = object('example.test/v1', 'Database', 'web', 'default');
    const [alike, unlike] = [
      await check(oneApp([reader('web-pasword'), database])),
      await check(oneApp([reader('login'), database])),
    ];
    for (const { codes } of [alike, unlike]) expect(codes).toContain('warning missing-reference');
    expect([alike, unlike].map(({ said }) => said.includes('the operator of Database default/web'))).toEqual([
      true,
      false,
    ]);
  });
});

describe('sync waves', () => {
  const waves = (first: object[], second: object[] = [configMap('b')]) => ({
    'apps/all.yaml': [application('first', 0, [folder('first')]), application('second', 1, [folder('second')])],
    'first/all.yaml': first,
    'second/all.yaml': second,
  });

  test.each([
    [[], healthCheck()],
    [['warning waves-do-not-wait'], configMap('a')],
    [
      ['warning waves-do-not-wait'],
      healthCheck('resource.customizations.ignoreResourceUpdates.argoproj.io_Application'),
    ],
  ])('give %j beside %j', async (codes, settings) => {
    expect((await check(waves([settings]))).codes).toEqual(codes);
  });

  const deadlock = waves([healthCheck(), configMap('a', 'monitoring')], [namespace('monitoring')]);
  test.each([
    ['error', 'README.md', 'kubectl create namespace monitoring'],
    ['error', 'main.tf', 'resource "aws_instance" "a" { monitoring = true }'],
    ['error', 'bootstrap.sh', 'kubectl create namespace logging'],
    ['warning', 'bootstrap.sh', 'kubectl create namespace monitoring'],
    ['warning', 'main.tf', 'resource "kubernetes_namespace" "a" {\n metadata { name = "monitoring" } }'],
  ])('a namespace that comes too late is an %s beside %s with %j', async (severity, file, text) => {
    const { codes, said } = await check({ ...deadlock, [file]: text });
    expect(codes).toEqual([`${severity} namespace-order`]);
    expect(said.includes(`${file} seems to install it first`)).toBe(severity === 'warning');
  });
});

describe('.keelsonrc', () => {
  const withEntry = (entry: string) =>
    check({ ...oneApp([reader('login')]), '.keelsonrc': `suppress: [{ ${entry} }]` });

  test.each([
    ['code: missing-reference, reason: By hand.', []],
    ['code: missing-reference, name: other, reason: By hand.', ['warning missing-reference']],
    ['code: mising-reference, reason: By hand.', ['warning missing-reference', 'warning unknown-code']],
    ['code: missing-reference', ['error invalid-prop', 'warning missing-reference']],
  ])('with { %s } leaves %j', async (entry, codes) => {
    expect((await withEntry(entry)).codes).toEqual(codes);
  });
});

describe('the top of a repository', () => {
  const files = { 'repo/boot/root.yaml': [application('root', 0, [folder('apps')])], 'repo/apps/a.yaml': '' };

  test('is where the paths of the entry exist', () => {
    const root = write(files);
    expect(findRoot(join(root, 'repo/boot/root.yaml'))).toBe(join(root, 'repo'));
  });

  test('is the folder with .git, if they exist there too', () => {
    const root = write({ ...files, '.git/HEAD': '', 'apps/a.yaml': '' });
    expect(findRoot(join(root, 'repo/boot/root.yaml'))).toBe(root);
  });
});
