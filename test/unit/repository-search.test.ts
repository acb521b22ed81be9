// Which entries a search finds, and how far it trusts them.
import { checkRepository } from '../../lib/workflows/check';
import { application, configMap, folder, type Fixture, object, URL } from '../lab/repository';
import { write } from '../support/repository';

async function search(files: Fixture, path = '') {
  const root = write(files);
  const { findings, objects } = await checkRepository(`${root}/${path}`, { root });
  return { objects, codes: findings.map(({ severity, code }) => `${severity} ${code}`) };
}

const shop = { 'shop/all.yaml': [configMap('a', 'default')] };

test('an Application for the same path in another repository does not stand for the entry', async () => {
  const tenant = application('tenant', 0, [folder('apps', { repoURL: 'https://git.example.test/team/other' })]);
  const own = ['a', 'b'].map((name) => application(name, 0, [folder(name)]));
  const faulty = object('v1', 'ConfigMap', 'b', 'default', { data: [] });
  const files = {
    'apps/all.yaml': [tenant, ...own],
    'a/all.yaml': [configMap('a', 'default')],
    'b/all.yaml': [faulty],
  };
  const root = write(files);
  const { findings } = await checkRepository(`${root}/apps/all.yaml`, { root });
  expect(findings.map(({ code }) => code)).toEqual(['invalid-field']);
});

test.each([
  ['resources: [apps/shop.yaml]', 'warning missing-file'],
  [undefined, 'error missing-file'],
])('beside the kustomization %j, a broken Application that is not listed gives %s', async (list, code) => {
  const files = {
    'apps/draft.yaml': [application('draft', 0, [folder('shopp')])],
    'apps/shop.yaml': [application('shop', 0, [folder('shop')])],
  };
  expect(
    (await search({ ...shop, ...files, ...(list && { 'site/kustomization.yaml': list.replace('apps', '../apps') }) }))
      .codes,
  ).toEqual([code]);
});

test.each([
  ['00_archive/draft.yaml', [application('draft', 0, [folder('shopp')])]],
  ['site/patches/draft.yaml', [application('draft', 0, [folder('shopp')])]],
  ['left/draft.yaml', 'apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: {{ .Values.name }}\n'],
])('%s is no entry', async (file, content) => {
  const root = write({
    ...shop,
    'root.yaml': [application('shop', 0, [folder('shop')])],
    'site/kustomization.yaml': 'patches: [{ path: patches/draft.yaml }]',
    [file]: content,
  });
  expect((await checkRepository(root, { root })).entries.map((entry) => entry.split('/').at(-1))).toEqual([
    'root.yaml',
  ]);
});

test('a form that leads nowhere does not hide the real root', async () => {
  const { spec } = application('a', 0, [folder('{{path}}')]);
  const git = { repoURL: URL, revision: 'main', directories: [{ path: 'clusters/${NAME}/*' }] };
  const form = object('argoproj.io/v1alpha1', 'ApplicationSet', 'all', 'argocd', {
    spec: { generators: [{ git }], template: { metadata: { name: '{{path.basename}}' }, spec } },
  });
  const { codes } = await search({
    'tools/set.yaml': [form],
    'clusters/dev/app.yaml': [application('shop', 0, [folder('shop')])],
    'shop/all.yaml': [object('v1', 'ConfigMap', 'b', 'default', { data: [] })],
  });
  expect(codes).toEqual(['error invalid-field']);
});
