// Settings that have no effect, with the real programs as the judges.
import { join } from 'node:path';
import { buildEntry } from '../../lib/workflows/entry-objects';
import { checkRepository } from '../../lib/workflows/check';
import { Clone } from '../lab/clone';
import { fluxBuild } from '../lab/flux';
import { useLab } from '../lab/lab';
import {
  application,
  check,
  configMap,
  type Fixture,
  folder,
  kustomization,
  object,
  URL,
  writeRepository,
} from '../lab/repository';

const lab = useLab();

test.each([
  ['1.0.0', []],
  ['1.x', []],
  ['2.0.0', ['warning no-effect shop/Chart.yaml:5']],
])('Helm renders the copy in "charts" if Chart.yaml asks for %s', async (version, summary) => {
  const root = writeRepository(lab, {
    'root.yaml': [application('shop', 0, [folder('shop')])],
    'shop/Chart.yaml': `apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies:\n  - { name: db, version: ${version}, repository: "https://charts.example.test" }`,
    'shop/charts/db/Chart.yaml': 'apiVersion: v2\nname: db\nversion: 1.0.0',
    'shop/charts/db/templates/a.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: "db-{{ .Chart.Version }}" }',
  });
  expect(await lab.run('helm', ['template', join(root, 'shop')])).toContain('db-1.0.0');
  expect((await check(lab, root, 'root.yaml')).summary).toEqual(summary);
});

test('Flux passes over a kustomization that is listed as a file', async () => {
  const sync = kustomization('shop');
  const root = writeRepository(lab, {
    'clusters/oak/sync.yaml': [sync],
    'shop/kustomization.yaml': 'resources: [a.yaml, more.yaml]',
    'shop/a.yaml': [configMap('a', 'default')],
    'shop/more.yaml': [
      object('kustomize.config.k8s.io/v1beta1', 'Kustomization', 'more', undefined, { resources: [] }),
    ],
  });
  expect((await fluxBuild(lab, root, sync)).map(({ kind }: any) => kind)).toEqual(['ConfigMap']);
  expect((await check(lab, root, 'clusters/oak')).summary).toEqual(['warning no-effect shop/more.yaml:1']);
});

test.each([
  ['teams/*', []],
  ['team/*', ['warning no-effect root.yaml:1']],
])('a Git generator for %s, which matches nothing', async (path, summary) => {
  const { spec } = application('', 0, [folder('{{path}}')]);
  const generators = [{ git: { repoURL: URL, revision: 'main', directories: [{ path }] } }];
  const root = writeRepository(lab, {
    'root.yaml': [
      object('argoproj.io/v1alpha1', 'ApplicationSet', 'teams', 'argocd', {
        spec: { generators, template: { metadata: { name: '{{path.basename}}' }, spec } },
      }),
      application('shop', 0, [folder('shop')]),
    ],
    'shop/a.yaml': [configMap('a', 'default')],
    'teams/README.md': 'One folder for each team.',
  });
  expect((await check(lab, root, 'root.yaml')).summary).toEqual(summary);
});

test.each([
  ['my_name', []],
  ['my-name', ['error undefined-variable clusters/oak/sync.yaml:1']],
])('Flux judges the variable %s even if nothing uses it', async (name, summary) => {
  const sync = kustomization('shop', { postBuild: { substitute: { [name]: 'a' } } });
  const root = writeRepository(lab, { 'clusters/oak/sync.yaml': [sync], 'shop/a.yaml': [configMap('a', 'default')] });
  const isBuilt = await fluxBuild(lab, root, sync).then(Boolean, () => false);
  expect([isBuilt, (await check(lab, root, 'clusters/oak')).summary]).toEqual([summary.length === 0, summary]);
});

test("the image of a Flux Kustomization replaces the entry in its folder's file", async () => {
  const sync = kustomization('shop', { images: [{ name: 'web', newTag: '2' }] });
  const root = writeRepository(lab, {
    'clusters/oak/sync.yaml': [sync],
    'shop/kustomization.yaml': 'resources: [a.yaml]\nimages: [{ name: web, newName: other/web, newTag: "1" }]',
    'shop/a.yaml': [object('v1', 'Pod', 'a', 'default', { spec: { containers: [{ name: 'a', image: 'web' }] } })],
  });
  process.env.PATH = lab.env.PATH;
  const { clusters } = await buildEntry(join(root, 'clusters/oak'), {});
  const [own] = clusters[0]!.units.find(({ name }) => name === 'shop')!.objects;
  expect([own!.spec]).toEqual((await fluxBuild(lab, root, sync)).map(({ spec }: any) => spec));
});

test("Argo CD's slugify turns an underscore into a dash", async () => {
  const template = { metadata: { name: '{{ slugify .name }}' }, spec: application('', 0, [folder('shop')]).spec };
  const spec = { goTemplate: true, generators: [{ list: { elements: [{ name: 'my_shop' }] } }], template };
  const root = writeRepository(lab, {
    'root.yaml': [object('argoproj.io/v1alpha1', 'ApplicationSet', 'apps', 'argocd', { spec })],
    'shop/a.yaml': [configMap('a', 'default', { a: 1 })],
  });
  expect((await check(lab, root, 'root.yaml')).findings).toMatchObject([{ code: 'invalid-field', path: 'my-shop' }]);
});

describe('a file that its kustomization does not list', () => {
  const listing = (...names: string[]) => ({
    'shop/kustomization.yaml': `resources:\n${names.map((name) => `  - ./${name}.yaml\n`).join('')}`,
  });
  const prices = { 'shop/prices.yaml': [configMap('prices', 'default')] };
  const [listed, dropped] = [{ ...prices, ...listing('a', 'prices') }, listing('a')];
  const longAfter = Array.from({ length: 50 }, (_, index) => ({ 'README.md': `${index}` }));

  test.each<[string, Fixture[], Fixture, boolean]>([
    ['was never listed', [{ ...prices, ...dropped }], {}, true],
    ['has lain there for long', [{ ...prices, ...dropped }, ...longAfter], {}, false],
    [
      'has changed after a long time',
      [{ ...prices, ...dropped }, ...longAfter, { 'shop/prices.yaml': [configMap('new', 'default')] }],
      {},
      true,
    ],
    ['is older than its kustomization', [prices, ...longAfter, dropped], {}, true],
    ['is taken out, but not committed', [listed], dropped, true],
    ['was taken out in a commit', [listed, dropped, { 'README.md': 'Later.' }], {}, false],
    ['was taken out, listed again, and is now dropped', [listed, dropped, listed], dropped, true],
    [
      'was deleted with its line, and is new',
      [listed, { ...dropped, 'shop/prices.yaml': undefined }, prices],
      {},
      true,
    ],
  ])('and that %s', async (name, commits, uncommitted, warns) => {
    const clone = new Clone(lab, name);
    const start = {
      'clusters/oak/sync.yaml': [kustomization('shop')],
      'shop/a.yaml': [configMap('a', 'default'), configMap('c', 'default')],
    };
    writeRepository(lab, start, undefined, clone.dir);
    await clone.git('init', '--quiet');
    for (const files of commits) {
      if ('shop/prices.yaml' in files && !files['shop/prices.yaml']) clone.remove('shop/prices.yaml');
      writeRepository(lab, files, undefined, clone.dir);
      await clone.commit();
    }
    writeRepository(lab, uncommitted, undefined, clone.dir);
    process.env.PATH = lab.env.PATH;
    const { findings, unchecked } = await checkRepository(clone.path('clusters/oak'));
    expect(findings.map(({ code }) => code)).toEqual(warns ? ['unlisted-file'] : []);
    expect(unchecked.some(({ what }) => what.endsWith('shop/prices.yaml'))).toBe(!warns);
  });
});

test('a file that is listed twice fails, although a remote base was not read', async () => {
  const root = writeRepository(lab, {
    'clusters/oak/sync.yaml': [kustomization('shop')],
    'shop/a.yaml': [configMap('a', 'default')],
    'shop/kustomization.yaml': 'resources: [a.yaml, "https://git.example.test/ops/base//app", a.yaml]',
  });
  expect((await check(lab, root, 'clusters/oak')).findings).toMatchObject([{ code: 'build-failed' }]);
});
