// The charts of an existing repository, with kustomize and Helm as the judges.
import { join } from 'node:path';
import { buildEntry } from '../../lib/workflows/entry-objects';
import { useLab } from '../lab/lab';
import {
  application,
  asText,
  check,
  configMap,
  type Fixture,
  folder,
  helmRelease,
  kustomization,
  object,
  writeRepository,
} from '../lab/repository';
import { parseDocuments } from '../support/fleet';

const lab = useLab();

const chart = (path: string, template: string, more = ''): Fixture => ({
  [`${path}/Chart.yaml`]: `apiVersion: v2\nname: web\nversion: 1.0.0\n${more}`,
  [`${path}/values.yaml`]: '{}',
  [`${path}/templates/all.yaml`]: template,
});
const onArgo = (source = folder('shop')): Fixture => ({
  'root.yaml': [
    application('shop', 0, [source]),
    configMap('argocd-cm', 'argocd', { 'kustomize.buildOptions': '--enable-helm' }),
  ],
});
const deployment = (container = {}) =>
  object('apps/v1', 'Deployment', 'web', 'default', {
    spec: {
      selector: { matchLabels: { app: 'web' } },
      template: {
        metadata: { labels: { app: 'web' } },
        spec: { containers: [{ name: 'web', image: 'web:1', ...container }] },
      },
    },
  });
const codesOf = async (files: Fixture, entry = 'root.yaml') =>
  (await check(lab, writeRepository(lab, files), entry)).findings.map(({ severity, code }) => `${severity} ${code}`);

async function built(root: string) {
  process.env.PATH = lab.env.PATH;
  const { clusters } = await buildEntry(join(root, 'root.yaml'), {});
  const all = clusters.flatMap(({ units }) => units).flatMap(({ objects }) => objects);
  return all.filter(({ metadata }) => metadata.namespace !== 'argocd');
}
const byName = (objects: readonly any[]) =>
  Object.fromEntries(objects.map((one) => [`${one.kind} ${one.metadata.name}`, one]));

describe('helmCharts', () => {
  const CHARTS = { helmCharts: [{ name: 'web', releaseName: 'web' }] };
  const WITHOUT_LABEL = {
    target: { kind: 'Deployment', name: 'web' },
    patch: JSON.stringify([{ op: 'remove', path: '/spec/selector/matchLabels/team' }]),
  };
  const patch = asText({ ...deployment(), spec: { paused: true } });

  test.each<[object, object]>([
    [{ namePrefix: 'a-', commonLabels: { team: 'shop' } }, { nameSuffix: '-b' }],
    [{ patches: [{ path: 'patch.yaml' }] }, { images: [{ name: 'web', newTag: '2' }] }],
    [{}, { components: ['../part'], replicas: [{ name: 'web', count: 3 }], commonAnnotations: { a: 'outer' } }],
    [{}, { patches: [{ target: { kind: 'ConfigMap' }, patch: asText({ ...configMap('any'), $patch: 'delete' }) }] }],
    [{ namePrefix: 'a-' }, { patches: [{ target: { name: 'web', kind: 'Deployment' }, patch }] }],
    [{}, { patches: [{ target: { namespace: 'other', kind: 'Deployment' }, patch }] }],
    [{ commonLabels: { team: 'shop' }, patchesJson6902: [WITHOUT_LABEL] }, {}],
    [{}, { resources: ['../one', '../two'] }],
  ])('get %j and then %j, as in kustomize', async (inner, outer) => {
    const root = writeRepository(lab, {
      ...onArgo(),
      ...chart('base/charts/web', asText(deployment(), configMap('web', 'default', { a: 'b' }))),
      'base/kustomization.yaml': asText({ ...CHARTS, ...inner }),
      'base/patch.yaml': patch,
      'one/kustomization.yaml': asText({ resources: ['../base'], namePrefix: 'one-' }),
      'two/kustomization.yaml': asText({ resources: ['../base'], namePrefix: 'two-' }),
      'part/kustomization.yaml': asText({
        apiVersion: 'kustomize.config.k8s.io/v1alpha1',
        kind: 'Component',
        commonAnnotations: { a: 'part', b: 'part' },
      }),
      'shop/kustomization.yaml': asText({ resources: ['../base'], ...outer }),
    });
    const real = parseDocuments(await lab.run('kustomize', ['build', '--enable-helm', join(root, 'shop')]));
    expect(byName(await built(root))).toEqual(byName(real));
  });

  test.each([undefined, 'inner'])(
    'go into the nearest namespace if their own kustomization has %s',
    async (namespace) => {
      const root = writeRepository(lab, {
        ...onArgo(),
        ...chart('base/charts/web', asText(configMap('web', '{{ .Release.Namespace }}', { a: 'b' }))),
        'base/kustomization.yaml': asText({ ...CHARTS, namespace }),
        'shop/kustomization.yaml': asText({ resources: ['../base'], namespace: 'outer' }),
      });
      expect(await built(root)).toEqual(
        parseDocuments(await lab.run('kustomize', ['build', '--enable-helm', join(root, 'shop')])),
      );
    },
  );

  test('may use a ConfigMap that the kustomization generates', async () => {
    const files = (name: string) => ({
      ...onArgo(),
      ...chart('shop/charts/web', asText(deployment({ envFrom: [{ configMapRef: { name: 'settings' } }] }))),
      'shop/kustomization.yaml': asText({ ...CHARTS, configMapGenerator: [{ name, literals: ['a=b'] }] }),
    });
    expect(await codesOf(files('settings'))).toEqual([]);
    expect(await codesOf(files('other'))).toEqual(['warning missing-reference']);
  });

  test.each([
    ['1.0.0', ['error invalid-field']],
    ['2.0.0', []],
  ])('a copy of version 1.0.0 counts for %s only if they agree', async (version, codes) => {
    const helmCharts = [{ name: 'web', version, repo: 'https://charts.example.test' }];
    expect(
      await codesOf({
        ...onArgo(),
        ...chart('shop/charts/web', asText(configMap('a', 'default', { a: 1 }))),
        'shop/kustomization.yaml': asText({ helmCharts, resources: ['own.yaml'] }),
        'shop/own.yaml': [configMap('own')],
      }),
    ).toEqual(codes);
  });
});

test('objects that a template prints in a random order keep their names', async () => {
  const names = [...'abcdefgh'].map((letter) => `web-${letter}`);
  const one = asText(configMap('{{ . }}', 'default', { name: '{{ . }}' }));
  const template = `{{ range splitList "" (shuffle "abcdefgh") }}{{ with print "web-" . }}\n---\n${one}\n{{ end }}{{ end }}`;
  const objects = await built(writeRepository(lab, { ...onArgo(), ...chart('shop', template) }));
  expect(byName(objects)).toEqual(byName(names.map((name) => configMap(name, 'default', { name }))));
});

test('a template that asks for an API with printf learns of it', async () => {
  const asks = '.Capabilities.APIVersions.Has (printf "a.example.test/v1/%s" (default "Widget" .Values.kind))';
  const root = writeRepository(lab, {
    'root.yaml': [application('shop', 0, [folder('shop'), folder('more')])],
    'more/all.yaml': [object('a.example.test/v1', 'Widget', 'a', 'default')],
    ...chart('shop', `{{ if ${asks} }}${asText(configMap('found', 'default'))}{{ end }}`),
  });
  expect(byName(await built(root))).toHaveProperty(['ConfigMap found']);
});

test.each([
  ['1.x', undefined, []],
  ['2.0.0', undefined, ['error build-failed']],
  ['1.x', '0.9.0', ['warning build-failed']],
])('a dependency on %s with %s in Chart.lock gives %j', async (range, locked, codes) => {
  const needs = (version: string) => `dependencies: [{ name: web, version: ${version}, repository: "file://../web" }]`;
  const root = writeRepository(lab, {
    ...onArgo(),
    ...chart('web', asText(configMap('a', 'default'))),
    'shop/Chart.yaml': `apiVersion: v2\nname: shop\nversion: 1.0.0\n${needs(range)}`,
    'shop/Chart.lock': locked && `${needs(locked)}\ndigest: sha256:0`,
  });
  expect((await check(lab, root, 'root.yaml')).summary.map((one) => one.replace(/ \S+$/, ''))).toEqual(codes);
  const { status } = await lab.attempt('helm', ['dependency', 'build', '--skip-refresh', join(root, 'shop')]);
  expect(status).toBe(codes.length);
});

test('an alias may be a key of the values, with no space before its colon', async () => {
  const root = writeRepository(lab, {
    ...onArgo(),
    ...chart('shop', asText(configMap('{{ .Values.two.web }}', 'default', { text: '{{ .Values.text }}' }))),
    'shop/values.yaml': 'one:\n  &name web: 1\ntext: |-\n  *name: a\ntwo:\n  *name: found\n',
  });
  expect((await check(lab, root, 'root.yaml')).summary).toEqual([]);
  expect(byName(await built(root))).toHaveProperty(['ConfigMap found', 'data', 'text'], '*name: a');
});

describe('the chart of a HelmRelease', () => {
  const sourceRef = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };
  const onFlux = (template: string, spec = {}, ...more: object[]): Fixture => ({
    'clusters/oak/sync.yaml': [kustomization('shop')],
    'shop/all.yaml': [helmRelease('web', { chart: { spec: { chart: './web', sourceRef } }, ...spec })[1]!, ...more],
    ...chart('web', template),
  });

  test('is followed to the Kustomizations that it renders', async () => {
    const files = { ...onFlux(asText(kustomization('blog'))), 'blog/all.yaml': [configMap('a', 'default', { a: 1 })] };
    expect(await codesOf(files, 'clusters/oak')).toEqual(['error invalid-field']);
  });

  test('is not followed if some of its values are hidden', async () => {
    const valuesFrom = [{ kind: 'Secret', name: 'settings', optional: true }];
    const files = onFlux(asText(kustomization('blog', { path: './{{ .Values.folder }}/absent' })), { valuesFrom });
    expect(await codesOf(files, 'clusters/oak')).toEqual([]);
  });
});

describe('what selects nothing is reported, as kustomize shows', () => {
  const listing = (more: object) => JSON.stringify({ resources: ['../base'], ...more });
  const pinned = (name: string) => ({ images: [{ name, newTag: '2' }] });
  const RENAMES = { images: [{ name: 'web', newName: 'registry.test:5000/web' }] };
  const NEW_IMAGE = {
    patches: [
      {
        target: { kind: 'Deployment' },
        patch: '- op: replace\n  path: /spec/template/spec/containers/0/image\n  value: >-\n    site:1',
      },
    ],
  };

  test.each<[object, object, boolean]>([
    [{}, pinned('web'), true],
    [{}, pinned('example/web'), false],
    [RENAMES, pinned('web'), false],
    [RENAMES, pinned('registry.test:5000/web'), true],
    [{}, { ...NEW_IMAGE, ...pinned('site') }, true],
    [{}, { components: ['../pin'] }, true],
  ])('a base with %j under an overlay with %j', async (base, overlay, isPinned) => {
    const root = writeRepository(lab, {
      ...onArgo(),
      'base/kustomization.yaml': JSON.stringify({ resources: ['web.yaml'], ...base }),
      'base/web.yaml': [deployment()],
      'pin/kustomization.yaml': JSON.stringify({ kind: 'Component', ...pinned('web') }),
      'shop/kustomization.yaml': listing(overlay),
    });
    expect(/image: \S+:2\n/.test(await lab.run('kustomize', ['build', join(root, 'shop')]))).toBe(isPinned);
    const { findings } = await check(lab, root, 'root.yaml');
    expect(findings.map(({ code }) => code)).toEqual(isPinned ? [] : ['no-effect']);
  });

  test.each<[object, boolean]>([
    [{ name: 'web' }, true],
    [{ name: 'w.*' }, true],
    [{ name: 'site' }, false],
    [{ name: 'web', kind: 'Secret' }, false],
    [{ name: 'web', namespace: 'shop' }, false],
  ])('a post-renderer with the target %j', async (target, isPatched) => {
    const patches = [{ target, patch: '[{ "op": "add", "path": "/data/patched", "value": "a" }]' }];
    const sourceRef = { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' };
    const [, release] = helmRelease('web', {
      chart: { spec: { chart: './web', sourceRef } },
      targetNamespace: 'shop',
      install: { createNamespace: true },
      postRenderers: [{ kustomize: { patches } }],
    });
    const root = writeRepository(lab, {
      'clusters/oak/sync.yaml': [kustomization('shop')],
      'shop/all.yaml': [release],
      ...chart('web', asText(configMap('web'))),
      'web/kustomization.yaml': JSON.stringify({ resources: ['templates/all.yaml'], patches }),
    });
    expect((await lab.run('kustomize', ['build', join(root, 'web')])).includes('patched')).toBe(isPatched);
    const { findings } = await check(lab, root, 'clusters/oak');
    expect(findings.map(({ code }) => code)).toEqual(isPatched ? [] : ['no-effect']);
  });
});

test.each([
  [[], ['warning plaintext-secret']],
  [['secrets://hidden.yaml'], []],
])('a Secret from a value, with the files %j, gives %j', async (valueFiles, codes) => {
  const secret = object('v1', 'Secret', 'a', 'default', { stringData: { token: '{{ .Values.login }}' } });
  const files = { 'shop/values.yaml': 'login: <yours>', 'shop/hidden.yaml': 'login: ENC[a]' };
  expect(
    await codesOf({ ...onArgo(folder('shop', { helm: { valueFiles } })), ...chart('shop', asText(secret)), ...files }),
  ).toEqual(codes);
});

test('charts with a password under the same default give one finding', async () => {
  const names = ['shop', 'blog'];
  const charts = names.map((name) => ({
    ...chart(name, asText(configMap(name, 'default'))),
    [`${name}/values.yaml`]: `password: ${name}-9f3Kx2`,
  }));
  const root = { 'root.yaml': names.map((name) => application(name, 0, [folder(name)])) };
  expect(await codesOf(Object.assign(root, ...charts))).toEqual(['warning literal-password']);
});

test.each([
  [[object('v1', 'Namespace', 'shop')], []],
  [[], ['warning missing-namespace']],
])('Argo CD applies a chart with the Namespaces %j', async (namespaces, codes) => {
  const destination = { server: 'https://kubernetes.default.svc', namespace: 'shop' };
  const files = {
    'root.yaml': [application('shop', 0, [folder('shop')], { destination })],
    ...chart('shop', asText(...namespaces, configMap('a', 'shop'))),
  };
  expect(await codesOf(files)).toEqual(codes);
});

test.each([
  [undefined, ['warning no-effect']],
  [{ valueFiles: ['values.yml'] }, []],
])('a values.yml, with the Helm settings %j, gives %j', async (helm, codes) => {
  const files = {
    ...onArgo(folder('shop', { helm })),
    ...chart('shop', asText(configMap('a', 'default', { size: '{{ .Values.size }}' }))),
    'shop/values.yaml': undefined,
    'shop/values.yml': 'size: large',
  };
  expect(await codesOf(files)).toEqual(codes);
});

test('an image may get its registry from a dependency that was not fetched', async () => {
  const template = asText(deployment({ image: '{{ .Values.db.registry }}/web:1' }));
  const dependencies = 'dependencies: [{ name: db, version: 1.0.0, repository: "https://charts.example.test" }]';
  const codesWith = (more: string) =>
    codesOf({ ...onArgo(), ...chart('shop', template, more), 'shop/values.yaml': 'db: {}' });
  expect(await codesWith(dependencies)).toEqual([]);
  expect(await codesWith('')).toEqual(['warning invalid-field']);
});
