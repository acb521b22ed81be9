// Existing repositories: one fixture for each kind of mistake, each beside its correction.
import { once } from 'node:events';
import { existsSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { toYamlDocuments } from '../../lib/model/text/yaml-text';
import { loadRepository } from '../../lib/repository/load';
import { checkRepository } from '../../lib/workflows/check';
import { Clone } from '../lab/clone';
import { fluxBuild } from '../lab/flux';
import { freePort, useLab } from '../lab/lab';
import {
  after,
  announced,
  application,
  chartSource,
  check,
  configMap,
  folder,
  helmRelease,
  kustomization,
  namespace,
  object,
  pool,
  URL,
  writeRepository,
  type Fixture,
} from '../lab/repository';
import { encryptedSecret } from '../support/ciphertext';

const lab = useLab();
const FLUX = 'clusters/oak';
const SYNC = `${FLUX}/sync.yaml`;
const ROOT = { 'root.yaml': [application('root', 0, [folder('apps')])] };
const WAITING = {
  'apps/cm.yaml': [
    configMap('argocd-cm', 'argocd', { 'resource.customizations.health.argoproj.io_Application': 'return {}' }),
  ],
};

const summaryOf = async (files: Fixture, save?: (text: string) => string) =>
  (await check(lab, writeRepository(lab, files, save), files['root.yaml'] ? 'root.yaml' : FLUX)).summary;
const inA = (...objects: object[]): Fixture => ({ [SYNC]: [kustomization('a')], 'a/all.yaml': objects });
const service = (port: number, more = {}) =>
  object('v1', 'Service', 'web', 'default', { spec: { ports: [{ port }], ...more } });
const ingress = object('networking.k8s.io/v1', 'Ingress', 'web', 'default', {
  spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
});
const sealed = object('bitnami.com/v1alpha1', 'SealedSecret', 'admin', 'default');
const sealing = { 'apps/sealing.yaml': [application('sealing', -1, [chartSource('sealed-secrets')])] };
const WIDGETS = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'widgets.example.test', undefined, {
  spec: {
    group: 'example.test',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: { size: { type: 'integer', 'x-kubernetes-validations': [{ rule: 'self % 2 == 0' }] } },
          },
        },
      },
    ],
  },
});
const widget = (size: number, apiVersion = 'example.test/v1') => object(apiVersion, 'Widget', 'w', 'default', { size });

const FROM_SITE = { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'site' }] } };

const MISTAKES: [what: string, faulty: Fixture, correction: Fixture, ...findings: string[]][] = [
  [
    'a pool beside the chart that brings its CRD',
    {
      [SYNC]: [kustomization('a'), kustomization('b', after('a'))],
      'a/chart.yaml': helmRelease('metallb'),
      'a/pool.yaml': [pool],
      'b/all.yaml': [announced[1]],
    },
    { 'a/pool.yaml': undefined, 'b/all.yaml': announced },
    'error crd-order a/pool.yaml:1',
  ],
  [
    'a namespace that a later layer creates',
    {
      [SYNC]: [kustomization('a'), kustomization('b', after('a'))],
      'a/all.yaml': [configMap('c', 'shop')],
      'b/all.yaml': [namespace('shop')],
    },
    { [SYNC]: [kustomization('a', after('b')), kustomization('b')] },
    'error namespace-order a/all.yaml:1',
  ],
  [
    'a namespace for which only a health check waits',
    {
      [SYNC]: [kustomization('a', after('gate')), kustomization('b'), kustomization('gate', { wait: false })],
      'a/all.yaml': [configMap('c', 'shop')],
      'b/all.yaml': [namespace('shop')],
      'gate/all.yaml': [namespace('n')],
    },
    {
      [SYNC]: [
        kustomization('a', after('gate')),
        kustomization('b'),
        kustomization('gate', { wait: false, healthChecks: [{ kind: 'Kustomization', name: 'b' }] }),
      ],
    },
    'warning unordered a/all.yaml:1',
  ],
  [
    'a Kustomization that alone applies the source of its variables',
    {
      [SYNC]: [kustomization('a', FROM_SITE)],
      'a/all.yaml': [configMap('site', 'flux-system', { ZONE: 'a' })],
    },
    { 'up.sh': 'kubectl apply -f a/all.yaml\n' },
    `warning reference-order ${SYNC}:1`,
  ],
  [
    'a Kustomization whose variables come from one that waits for it',
    {
      [SYNC]: [kustomization('a', FROM_SITE), kustomization('b', after('a'))],
      'a/all.yaml': [namespace('n')],
      'b/all.yaml': [configMap('site', 'flux-system', { ZONE: 'a' })],
    },
    { [SYNC]: [kustomization('a', { ...FROM_SITE, ...after('b') }), kustomization('b')] },
    `warning reference-order ${SYNC}:1`,
  ],
  [
    'an object of two units, unless the parent of one puts it on another cluster',
    {
      [SYNC]: [kustomization('a'), kustomization('b')],
      'a/all.yaml': [configMap('c', 'default', { size: '1' })],
      'b/all.yaml': [kustomization('c')],
      'c/all.yaml': [configMap('c', 'default', { size: '2' })],
    },
    {
      [SYNC]: [kustomization('a'), kustomization('b', { kubeConfig: { secretRef: { name: 'edge' } } })],
      'up.sh': 'kubectl -n flux-system create secret generic edge\n',
    },
    'error two-owners c/all.yaml:1',
  ],
  [
    'a Kustomization that depends on itself',
    { ...inA(namespace('n')), [SYNC]: [kustomization('a', after('a'))] },
    inA(namespace('n')),
    `error cycle ${SYNC}:1`,
  ],
  [
    'a dependency that is not there',
    { ...inA(namespace('n')), [SYNC]: [kustomization('a', after('b'))] },
    inA(namespace('n')),
    `error dangling-dependency ${SYNC}:1`,
  ],
  [
    'a release that depends on one that is not there',
    inA(...helmRelease('web', after('db'))),
    { 'a/db.yaml': helmRelease('db') },
    'error dangling-dependency a/all.yaml:9',
  ],
  [
    'a child that depends on the parent that waits for it',
    { ...inA(kustomization('b', after('a'))), 'b/all.yaml': [namespace('n')] },
    { [SYNC]: [kustomization('a', { wait: false })] },
    'error cycle a/all.yaml:1',
  ],
  [
    'a dependency that does not wait for its release',
    {
      [SYNC]: [kustomization('a', { wait: false }), kustomization('b', after('a'))],
      'a/all.yaml': helmRelease('metallb'),
      'b/all.yaml': announced,
    },
    { [SYNC]: [kustomization('a'), kustomization('b', after('a'))] },
    'warning unordered b/all.yaml:1',
  ],
  [
    'ciphertext without decryption',
    { [SYNC]: [kustomization('a')], 'a/db.yaml': encryptedSecret('name: db, namespace: default') },
    { [SYNC]: [kustomization('a', { decryption: { provider: 'sops' } })] },
    'error no-decryption a/db.yaml:1',
  ],
  [
    'a version that the CRD in the repository does not serve',
    inA(widget(2, 'example.test/v1beta1'), WIDGETS),
    inA(widget(2), WIDGETS),
    'error unserved-version a/all.yaml:1',
  ],
  ['a CEL rule of that CRD', inA(widget(3), WIDGETS), inA(widget(2), WIDGETS), 'error invalid-field a/all.yaml:3'],
  [
    'a misspelt file',
    { ...inA(namespace('n')), 'a/kustomization.yaml': 'resources:\n  - lal.yaml\n' },
    { 'a/kustomization.yaml': 'resources: [all.yaml]' },
    'error missing-file a/kustomization.yaml:2',
    'warning unlisted-file a/all.yaml:1',
  ],
  [
    'a path that is not there',
    { ...inA(kustomization('b')) },
    { 'b/all.yaml': [namespace('n')] },
    'error missing-file a/all.yaml:1',
  ],
  [
    'a port that the Service lacks',
    inA(ingress, service(8080)),
    inA(ingress, service(80)),
    'error missing-port a/all.yaml:1',
  ],
  [
    'a source that is not there',
    inA(helmRelease('web')[1]),
    inA(...helmRelease('web')),
    'warning missing-reference a/all.yaml:1',
  ],
  [
    'two owners of one object',
    {
      ...inA(configMap('c', 'default', { a: '1' })),
      [SYNC]: [kustomization('a'), kustomization('b')],
      'b/all.yaml': [configMap('c', 'default', { a: '2' })],
    },
    { 'b/all.yaml': [configMap('d', 'default')] },
    'error two-owners b/all.yaml:1',
  ],
  [
    'a variable that nothing defines',
    {
      [SYNC]: [kustomization('a', { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'v' }] } })],
      'a/all.yaml': [service('${PORT}' as any)],
      [`${FLUX}/v.yaml`]: [configMap('v', 'flux-system', { PROT: '80' })],
    },
    { [`${FLUX}/v.yaml`]: [configMap('v', 'flux-system', { PORT: '80' })] },
    'warning undefined-variable a/all.yaml:1',
  ],
  [
    'a variable that gives two objects one name',
    {
      [SYNC]: [kustomization('a', { postBuild: { substitute: { NAME: 'a' } } })],
      'a/all.yaml': [configMap('${NAME}', 'default'), configMap('a', 'default')],
    },
    { [SYNC]: [kustomization('a', { postBuild: { substitute: { NAME: 'b' } } })] },
    'error two-owners a/all.yaml:8',
  ],
  [
    'a plaintext Secret, until it is suppressed',
    inA(object('v1', 'Secret', 'ca', 'default', { stringData: { a: 'b' } })),
    { '.keelsonrc': 'suppress: [{ code: plaintext-secret, name: ca, reason: Public. }]' },
    'warning plaintext-secret a/all.yaml:1',
  ],
  [
    'a SealedSecret on disk that is not listed',
    {
      ...ROOT,
      ...sealing,
      ...WAITING,
      'apps/web.yaml': [application('web', 0, [folder('web')])],
      'web/kustomization.yaml': 'resources: []',
      'web/sealed.yaml': [sealed],
    },
    { 'web/kustomization.yaml': 'resources: [sealed.yaml]' },
    'warning unlisted-file web/sealed.yaml:1',
  ],
  [
    'a Secret that Helm values name, and that comes waves later',
    {
      ...ROOT,
      ...sealing,
      ...WAITING,
      'apps/web.yaml': [
        application('web', 1, [
          chartSource('web', { valueFiles: ['$values/values.yaml'] }),
          { repoURL: `${URL}.git`, ref: 'values' },
        ]),
      ],
      'values.yaml': 'admin: { existingSecret: admin }',
      'apps/config.yaml': [application('config', 9, [folder('config')])],
      'config/sealed.yaml': [sealed],
    },
    { 'apps/config.yaml': [application('config', 0, [folder('config')])] },
    'warning reference-order apps/web.yaml:1',
  ],
  [
    'a CRD in a later wave, where beside its objects it is fine for Argo CD',
    {
      ...ROOT,
      ...WAITING,
      'apps/all.yaml': [application('lan', 0, [folder('lan')]), application('lb', 1, [chartSource('metallb')])],
      'lan/all.yaml': announced,
    },
    { 'apps/all.yaml': [application('lan', 0, [chartSource('metallb'), folder('lan')])] },
    'error crd-order lan/all.yaml:1',
  ],
  [
    'waves that do not wait',
    { ...ROOT, ...sealing, 'apps/web.yaml': [application('web', 1, [chartSource('web')])] },
    WAITING,
    'warning waves-do-not-wait apps/web.yaml:1',
  ],
];

test.each(MISTAKES)('%s', async (_, faulty, correction, ...findings) => {
  expect(await summaryOf(faulty)).toEqual(findings);
  expect(await summaryOf({ ...faulty, ...correction })).toEqual([]);
});

test("what a remote source or the repository's own installer may supply is no error", async () => {
  const [[, faulty]] = MISTAKES;
  const remote = {
    [SYNC]: [...(faulty[SYNC] as object[]), kustomization('c')],
    'c/kustomization.yaml': 'resources: [https://crds.example.test/all.yaml]',
  };
  expect(await summaryOf({ ...faulty, ...remote })).toEqual(['warning crd-order a/pool.yaml:1']);
  for (const [file, text] of [
    ['bootstrap/helmfile.yaml', 'releases: [{ chart: charts/metallb }]'],
    ['scripts/set-up.sh', 'helm install metallb charts/metallb'],
  ]) {
    const { summary, unchecked } = await check(lab, writeRepository(lab, { ...faulty, [file]: text }), FLUX);
    expect([summary, unchecked]).toEqual([
      [],
      expect.arrayContaining([
        { what: expect.stringContaining('is there in time'), why: `${file} seems to install it first` },
      ]),
    ]);
  }
});

const ON_SPOKE = { kubeConfig: { secretRef: { name: 'spoke' } } };
test.each<[string, Fixture]>([
  [
    "a hub that waits for a spoke's unit, and installs a chart there",
    {
      [SYNC]: [kustomization('a', ON_SPOKE), kustomization('b', after('a'))],
      'a/all.yaml': [namespace('n')],
      'b/all.yaml': [namespace('n'), ...helmRelease('web', { ...ON_SPOKE, targetNamespace: 'there' })],
    },
  ],
  [
    'namespaced objects of a kind named Cluster',
    inA(...['one', 'two'].flatMap((name) => [namespace(name), object('postgresql.cnpg.io/v1', 'Cluster', 'db', name)])),
  ],
  [
    'another repository that happens to share a path',
    {
      ...ROOT,
      'apps/all.yaml': [
        application('a', 0, [folder('lan', { repoURL: 'https://git.example.test/other/charts' })]),
        application('b', 0, [folder('deploy', { repoURL: 'https://git.example.test/other/charts' })]),
        application('c', 0, [folder('lan')]),
        application('d', 0, [chartSource('web')]),
      ],
      'lan/all.yaml': [namespace('n')],
    },
  ],
])('no error for %s', async (_, files) => {
  expect((await summaryOf(files)).filter((line) => line.startsWith('error'))).toEqual([]);
});

test('a gotk-sync.yaml that was written by hand is followed whole', async () => {
  const files = {
    [`${FLUX}/gotk-sync.yaml`]: [kustomization('a'), kustomization('b', after('gone'))],
    'a/all.yaml': [namespace('a')],
    'b/all.yaml': [namespace('b')],
  };
  expect(await summaryOf(files)).toEqual([expect.stringContaining('error dangling-dependency')]);
});

test('a ConfigMap without an apiVersion is reported', async () => {
  const summary = await summaryOf({ ...inA(), 'a/all.yaml': 'kind: ConfigMap\nmetadata: { name: c }\n' });
  expect(summary).toEqual([expect.stringMatching(/^error .* a\/all.yaml/)]);
});

test('YAML as people save it gives the same findings as clean YAML', async () => {
  const padded = (text: string) => `---\n# A comment.\n---\n${text}\n---\n`;
  for (const [, faulty, , ...findings] of [MISTAKES[0], MISTAKES[9], MISTAKES[18], MISTAKES[19]]) {
    expect(await summaryOf(faulty, (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`)).toEqual(findings);
    const renamed = Object.entries(faulty).map(([path, content]) => [
      path.replace(/(all|pool|chart)\.yaml/, '$1.yml'),
      content,
    ]);
    const more = { 'a/empty.yaml': '', 'apps/notes.yaml': '# Nothing yet.\n', 'a/notes.yml': '# Nothing yet.\n' };
    const withoutPlaces = (summary: string[]) => summary.map((line) => line.replace(/\.ya?ml:\d+/, ''));
    expect(withoutPlaces(await summaryOf({ ...Object.fromEntries(renamed), ...more }, padded))).toEqual(
      withoutPlaces(findings),
    );
  }
  const anchors =
    'apiVersion: v1\nkind: Service\nmetadata: { name: &x web, namespace: default, labels: { a: *x } }\nspec: { ports: [{ port: &x 80, targetPort: *x }] }\n';
  expect(await summaryOf({ ...inA(ingress), 'a/web.yaml': anchors })).toEqual([]);
  expect(await summaryOf({ ...ROOT, 'apps/ingress.yaml': [ingress], 'apps/web.yaml': anchors })).toEqual([]);
});

test('one broken file, patch or kustomization does not stop the rest from being checked', async () => {
  const bomb = [...Array(40).keys()]
    .map((level) => `k${level}: &k${level} [${level ? `*k${level - 1}, *k${level - 1}` : 1}]`)
    .join('\n');
  const patch = "patches: [{ target: { kind: Service }, patch: '- { op: replace, path: /no/such, value: 1 }' }]";
  expect(
    await summaryOf({
      ...inA(ingress),
      'a/broken.yaml': 'kind: ConfigMap\ndata: [\n',
      'a/bomb.yaml': bomb,
      'a/huge.yaml': `# ${'x'.repeat(17 * 2 ** 20)}`,
      'a/lint.yaml': 'rules: {}\n',
      'a/web/kustomization.yaml': `resources: [web.yaml]\n${patch}`,
      'a/web/web.yaml': [service(8080)],
    }),
  ).toEqual([
    'error build-failed a/web/kustomization.yaml:1',
    'error past-limit a/bomb.yaml:undefined',
    'error past-limit a/huge.yaml:undefined',
    'error invalid-yaml a/broken.yaml:3',
    'error invalid-object a/lint.yaml:1',
    'warning missing-port a/all.yaml:1',
  ]);
});

test('it builds what the Flux CLI builds', async () => {
  const spec = {
    targetNamespace: 'default',
    namePrefix: 'x-',
    components: ['../part'],
    images: [{ name: 'web', newTag: 'v2' }],
    patches: [{ target: { kind: 'ConfigMap' }, patch: '- { op: add, path: /data/patched, value: "a${A}" }' }],
    postBuild: { substitute: { A: 'b', PORT: '80' } },
  };
  const root = writeRepository(lab, {
    [SYNC]: [kustomization('a', spec)],
    'a/kustomization.yaml':
      'resources: [../base]\nconfigMapGenerator: [{ name: g, files: [run.sh, other=run.sh], envs: [vars.env] }]',
    'a/run.sh': 'echo $HOME $${KEPT} ${UNSET:=${A}} ${A:-c}',
    'a/vars.env': 'K=v\n',
    'base/kustomization.yaml':
      'resources: [all.yaml]\ntransformers: [labels.yaml]\npatchesStrategicMerge: ["apiVersion: v1\\nkind: Pod\\nmetadata: { name: p, labels: { c: d } }"]',
    'base/labels.yaml': [
      object('builtin', 'LabelTransformer', 'l', undefined, {
        labels: { a: 'b' },
        fieldSpecs: [{ path: 'metadata/labels', create: true }],
      }),
    ],
    'base/all.yaml': [
      service('${PORT}' as any),
      object('v1', 'Pod', 'p', undefined, { spec: { containers: [{ name: 'a', image: 'web' }] } }),
    ],
    'part/kustomization.yaml': 'apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [c.yaml]',
    'part/c.yaml': [configMap('c', undefined, { a: 'b' })],
  });
  process.env.PATH = lab.env.PATH;
  const { clusters, findings } = await loadRepository(join(root, FLUX));
  const judged = await fluxBuild(lab, root, kustomization('a', spec));
  for (const { metadata } of judged) {
    for (const owner of ['name', 'namespace']) delete metadata.labels[`kustomize.toolkit.fluxcd.io/${owner}`];
    if (Object.keys(metadata.labels).length === 0) delete metadata.labels;
  }
  const ours = clusters[0].units[1].objects.map(({ manifest }) => manifest);
  expect([findings, ours.length]).toEqual([[], 4]);
  expect(ours).toEqual(expect.arrayContaining(judged));
});

test('it follows artifacts, ApplicationSets, directories and local charts', async () => {
  const faulty = [configMap('c', 'default', { a: 1 })];
  const generator = object('source.extensions.fluxcd.io/v1beta1', 'ArtifactGenerator', 'g', 'flux-system', {
    spec: {
      sources: [{ alias: 'repo', kind: 'GitRepository', name: 'flux-system' }],
      artifacts: [{ name: 'apps', copy: [{ from: '@repo/apps/**', to: '@artifact/in/' }] }],
    },
  });
  const fromArtifact = kustomization('a', { path: './in/web', sourceRef: { kind: 'ExternalArtifact', name: 'apps' } });
  expect(await summaryOf({ [SYNC]: [generator, fromArtifact], 'apps/web/c.yaml': faulty })).toEqual([
    'error invalid-field apps/web/c.yaml:4',
  ]);

  const set = (name: string, generators: object[], appName: string, path: string) =>
    object('argoproj.io/v1alpha1', 'ApplicationSet', name, 'argocd', {
      spec: { generators, template: { metadata: { name: appName }, spec: application('', 0, [folder(path)]).spec } },
    });
  const named = (name: string) => [configMap(name, undefined, { a: 1 })];
  expect(
    await summaryOf({
      ...ROOT,
      'apps/sets.yaml': [
        set('list', [{ list: { elements: [{ app: 'one' }] } }], '{{app}}', 'listed/{{app}}'),
        set(
          'git',
          [
            {
              git: {
                repoURL: URL,
                revision: 'HEAD',
                directories: [{ path: 'teams/*' }, { path: 'teams/old', exclude: true }],
              },
            },
          ],
          '{{path.basename}}',
          '{{path}}',
        ),
        application('deep', 0, [folder('deep', { directory: { recurse: true, exclude: '*skip*' } })]),
        application('chart', 0, [folder('chart', { helm: { parameters: [{ name: 'a', value: '1' }] } })]),
      ],
      'listed/one/c.yaml': named('one'),
      'teams/new/c.yaml': named('new'),
      'teams/old/c.yaml': named('old'),
      'deep/er/c.yaml': named('deep'),
      'deep/er/skip.yaml': named('skipped'),
      'chart/Chart.yaml':
        'apiVersion: v2\nname: chart\nversion: 1.0.0\ndependencies: [{ name: db, version: 1.0.0, repository: "https://charts.example.test" }]',
      'chart/templates/c.yaml': toYamlDocuments(named('chart')).replace('a: 1', 'a: {{ .Values.a }}'),
    }),
  ).toEqual(
    // The chart's finding points at the Application, whose parameter causes it.
    ['deep/er/c.yaml:4', 'apps/sets.yaml:71', 'listed/one/c.yaml:4', 'teams/new/c.yaml:4'].map(
      (place) => `error invalid-field ${place}`,
    ),
  );
});

test("a stranger's repository runs nothing, reads nothing outside itself and dials nothing", async () => {
  const port = await freePort();
  let connections = 0;
  const server = createServer((socket) => (connections++, socket.destroy())).listen(port, '127.0.0.1');
  await once(server, 'listening');
  lab.onStop(() => server.close());
  const url = `http://127.0.0.1:${port}/a.yaml`;
  const outside = lab.write('outside/a.yaml', toYamlDocuments([configMap('planted', 'default')]));
  const marker = join(lab.dir, 'ran');
  const program = lab.write('plugin', `#!/bin/sh\ntouch ${marker}\n`, 0o755);
  const exec = object('example.test/v1', 'Generator', 'g', undefined, {
    metadata: { annotations: { 'config.kubernetes.io/function': `exec: { path: ${program} }` } },
  });
  const root = writeRepository(lab, {
    [SYNC]: [kustomization('a'), application('chart', 0, [folder('chart')])],
    'a/kustomization.yaml': [
      {
        Resources: [
          url,
          `http://127.0.0.1:${port}/ops/repo//dir?ref=main`,
          outside,
          '../../outside/a.yaml',
          'link.yaml',
          'own.yaml',
        ],
        configMapGenerator: [{ name: 'g', Files: [`a=${outside}`, url] }],
        patches: [{ Path: url }],
        openapi: { path: url },
        generators: ['exec.yaml'],
        transformers: [toYamlDocuments([object('builtin', 'PatchTransformer', 'p', undefined, { path: url })])],
        helmCharts: [{ name: 'web', repo: url }],
      },
    ],
    'a/exec.yaml': [exec],
    'a/own.yaml': [configMap('own', 'default')],
    'chart/Chart.yaml': 'apiVersion: v2\nname: chart\nversion: 1.0.0',
    'chart/values.schema.json': JSON.stringify({ $ref: url }),
  });
  for (const link of ['a/link.yaml', 'chart/templates'])
    symlinkSync(link.endsWith('.yaml') ? outside : join(lab.dir, 'outside'), join(root, link));
  const { clusters } = await loadRepository(join(root, FLUX));
  expect(
    clusters[0].units
      .slice(1)
      .flatMap(({ objects }) => objects.map(({ manifest }) => [manifest.metadata.name.split('-')[0], manifest.data])),
  ).toEqual([
    ['own', {}],
    ['g', undefined],
  ]);
  const { summary, unchecked } = await check(lab, root, FLUX);
  expect([summary.filter((line) => line.includes('outside-folder')).length, connections, existsSync(marker)]).toEqual([
    4,
    0,
    false,
  ]);
  expect(unchecked.map(({ what }) => what).join()).toMatch(/a\.yaml.*ref=main.*plug-in Generator.*chart web/);
});

test('the command prints JSON and annotations, exits as documented, and makes do with kubectl', async () => {
  const root = writeRepository(lab, MISTAKES[0][1]);
  const clone = new Clone(lab, root.slice(lab.dir.length), { PATH: lab.pathWithOnly('kubectl') });
  const { status, stdout } = await clone.keelson('check', FLUX, '--format', 'json');
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    {
      findings: [
        {
          severity: 'error',
          code: 'crd-order',
          file: 'a/pool.yaml',
          line: 1,
          object: { kind: 'IPAddressPool', name: 'lan', namespace: 'default' },
        },
      ],
      unchecked: [{ what: 'chart metallb 1.0.0', why: 'not in the lock file' }],
      objects: 6,
    },
  ]);
  expect((await clone.keelson('check', FLUX, '--format', 'github')).stdout).toMatch(
    /^::error title=crd-order,file=a\/pool.yaml,line=1::[^\n]+%0AMove IPAddressPool/,
  );
  expect((await clone.keelson('check', 'absent')).status).toBe(2);
  clone.env.PATH = lab.pathWithOnly();
  expect(await clone.keelson('check', FLUX)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('missing-program'),
  });
});

describe('what is made outside the units', () => {
  const route = object('v1', 'Service', 'web', 'default', { spec: { type: 'ExternalName', externalName: '${HOST}' } });

  test('a webhook may give a Kustomization its variables', async () => {
    expect(await summaryOf(inA(route))).toEqual([expect.stringContaining('error invalid-field')]);
    expect(await summaryOf(inA(route, ...helmRelease('kustomize-mutating-webhook')))).toEqual([]);
  });

  test('the Flux Operator makes the source that its values name', async () => {
    const files = {
      ...inA(namespace('a')),
      [SYNC]: [kustomization('a', { sourceRef: { kind: 'GitRepository', name: 'home' } })],
    };
    expect(await summaryOf(files)).toEqual([expect.stringContaining('missing-reference')]);
    expect(await summaryOf({ ...files, 'flux/values.yaml': 'instance:\n  sync:\n    name: home\n' })).toEqual([]);
  });

  test('sources in a folder that no unit applies are one finding', async () => {
    const [[first, one], [second, two]] = [helmRelease('one'), helmRelease('two')];
    const root = writeRepository(lab, {
      ...inA(one, two),
      'sources/all.yaml': [first, second],
      'sources/kustomization.yaml': 'resources: [all.yaml]',
    });
    expect((await check(lab, root, FLUX)).findings).toMatchObject([
      { count: 2, message: expect.stringContaining('sources/all.yaml has it, but no unit of this cluster applies') },
    ]);
  });

  test('one file that was copied into many units is one finding', async () => {
    const units = ['a', 'b', 'c', 'd'];
    const root = writeRepository(lab, {
      [SYNC]: units.map((name) => kustomization(name)),
      ...Object.fromEntries(units.map((name) => [`${name}/same.yaml`, [configMap('same', 'default')]])),
    });
    expect((await check(lab, root, FLUX)).findings).toMatchObject([{ code: 'two-owners', count: 3 }]);
  });
});

describe('what the engine accepts', () => {
  const secret = (stringData: object) => object('v1', 'Secret', 'settings', 'default', { stringData });

  test('Flux drops an unknown field of a built-in kind, but a misspelt one is still an error', async () => {
    expect(await summaryOf(inA(service(80, { $patch: 'replace' })))).toEqual([
      expect.stringMatching(/^warning unknown-field/),
    ]);
    expect(await summaryOf(inA(service(80, { selectors: {} })))).toEqual([
      expect.stringMatching(/^error unknown-field/),
    ]);
  });

  test('the SopsSecret of any operator needs no decryption by the engine', async () => {
    const { sops } = encryptedSecret('any', 'default') as any;
    const own = object('addons.projectcapsule.dev/v1alpha1', 'SopsSecret', 'own', 'default', { sops, spec: {} });
    expect((await summaryOf(inA(own))).filter((line) => line.startsWith('error'))).toEqual([]);
  });

  test('settings in a Secret are no secret', async () => {
    expect(await summaryOf(inA(secret({ ENABLED: 'true', url: 'redis://cache:6379', userID: 'admin' })))).toEqual([]);
    expect(await summaryOf(inA(secret({ url: 'https://hooks.example.test/T0K3N' })))).toEqual([
      expect.stringContaining('plaintext-secret'),
    ]);
  });

  test('a guide may install the chart that has a kind', async () => {
    const files = inA(object('postgresql.cnpg.io/v1', 'Backup', 'nightly', 'default'));
    expect(await summaryOf(files)).toEqual([expect.stringContaining('missing-kind')]);
    expect(await summaryOf({ ...files, 'docs/setup.md': 'helm install pg cnpg/cloudnative-pg -n pg' })).toEqual([]);
  });

  test('a private twin with the same folders is not taken for this repository', async () => {
    const twin = object('source.toolkit.fluxcd.io/v1', 'GitRepository', 'twin', 'flux-system', {
      spec: { interval: '1h', url: `${URL}-private` },
    });
    const summary = await summaryOf({
      ...inA(configMap('one', 'default')),
      [SYNC]: [
        twin,
        kustomization('twin', { path: './a', sourceRef: { kind: 'GitRepository', name: 'twin' } }),
        kustomization('a'),
      ],
      'flux/values.yaml': `instance:\n  sync:\n    url: ${URL}\n    path: ${FLUX}\n`,
    });
    expect(summary).toEqual([]);
  });

  test('a root with many objects counts as read, although its one child is not', async () => {
    const other = object('source.toolkit.fluxcd.io/v1', 'OCIRepository', 'other', 'flux-system', {
      spec: { interval: '1h', url: 'oci://registry.example.test/other' },
    });
    const files = inA(other, kustomization('b', { sourceRef: { kind: 'OCIRepository', name: 'other' } }));
    const many = Array.from({ length: 30 }, (_, index) => [`a/${index}.yaml`, [configMap(`c${index}`, 'default')]]);
    expect((await summaryOf(files)).join()).toContain('mostly-unread');
    expect(await summaryOf({ ...files, ...Object.fromEntries(many) })).toEqual([]);
  });
});

describe('less usual repositories', () => {
  const renaming = object('builtin', 'NamespaceTransformer', 'rename', '.invalid', {
    fieldSpecs: [{ path: 'metadata/namespace', create: true }],
  });
  const withFolder = (settings: object): Fixture => ({
    ...inA(configMap('one')),
    'a/kustomization.yaml': 'resources: [all.yaml]\ntransformers: [./more]',
    'a/more/kustomization.yaml': 'namespace: default\nresources: [settings.yaml]',
    'a/more/settings.yaml': [settings],
  });

  test('a folder of transformers is built, unless one of them names a file', async () => {
    expect(await summaryOf(withFolder(renaming))).toEqual([]);
    const reading = object('builtin', 'PatchTransformer', 'p', undefined, { path: '/etc/hostname' });
    const { unchecked } = await check(lab, writeRepository(lab, withFolder(reading)), FLUX);
    expect(unchecked).toContainEqual({ what: expect.stringContaining('./more'), why: 'check runs no plug-in' });
  });

  test('a fetched Secret replaces the default of a variable', async () => {
    const substituteFrom = [
      { kind: 'ConfigMap', name: 'defaults' },
      { kind: 'Secret', name: 'real' },
    ];
    const files = {
      [SYNC]: [
        kustomization('a', { postBuild: { substituteFrom } }),
        configMap('defaults', 'flux-system', { HOST: 'NO HOST' }),
      ],
      'a/all.yaml': [
        object('v1', 'Service', 'web', 'default', { spec: { type: 'ExternalName', externalName: '${HOST}' } }),
      ],
    };
    const fetched = object('external-secrets.io/v1', 'ExternalSecret', 'real', 'flux-system', {
      spec: { data: [{ secretKey: 'HOST' }] },
    });
    expect((await summaryOf(files)).join()).toContain('error invalid-field');
    expect((await summaryOf({ ...files, 'b/real.yaml': [fetched] })).join()).not.toContain('error');
  });

  test('ingress-nginx finds a port by its target', async () => {
    const withClass = (ingressClassName: string) =>
      inA(object('v1', 'Service', 'web', 'default', { spec: { ports: [{ port: 8, targetPort: 80 }] } }), {
        ...ingress,
        spec: { ...ingress.spec, ingressClassName },
      });
    expect((await summaryOf(withClass('traefik'))).join()).toContain('error missing-port');
    expect((await summaryOf(withClass('nginx'))).join()).not.toContain('missing-port');
  });

  test('objects in flow style count as objects', async () => {
    const flow = '{\n  apiVersion: "v1",\n  kind: "Namespace",\n  metadata: {name: "a"},\n}\n';
    const report = await check(lab, writeRepository(lab, { [SYNC]: [kustomization('a')], 'a/one.yaml': flow }), FLUX);
    expect(JSON.stringify(report)).toContain('"filesRead":2');
  });
});

describe('a search for Flux entries', () => {
  const entriesOf = async (files: Fixture) => {
    const root = writeRepository(lab, files);
    return (await check(lab, root, '.')).entries.map((entry) => entry.split('/').slice(-2).join('/'));
  };

  test('passes over the folder that installs the Flux Operator and so names the start', async () => {
    const values = { instance: { sync: { url: URL, path: 'cluster/start' } } };
    expect(
      await entriesOf({
        'cluster/start/sync.yaml': [kustomization('infra', { path: './cluster/infra' })],
        'cluster/infra/kustomization.yaml': 'resources: [sync.yaml, flux.yaml]',
        'cluster/infra/sync.yaml': [kustomization('a')],
        'cluster/infra/flux.yaml': helmRelease('flux-instance', { values }),
        'a/all.yaml': [configMap('a', 'default')],
      }),
    ).toEqual(['cluster/start']);
  });

  test('passes over a root that the clusters share, and patch', async () => {
    const cluster = (name: string): Fixture => ({
      [`clusters/${name}/kustomization.yaml`]: `resources: [../base]\npatches:\n- target: {name: flux-system}\n  patch: '[{"op": "add", "path": "/spec/path", "value": "clusters/${name}"}]'`,
    });
    const entries = await entriesOf({
      'clusters/base/kustomization.yaml': 'resources: [flux-system/gotk-sync.yaml]',
      'clusters/base/flux-system/gotk-sync.yaml': [kustomization('flux-system', { path: undefined })],
      ...cluster('elm'),
      ...cluster('oak'),
    });
    expect(entries).toEqual(['clusters/elm', 'clusters/oak']);
  });

  test('is not misled by the patch that gives a FluxInstance its start', async () => {
    const entries = await entriesOf({
      'clusters/oak/sync.yaml': [kustomization('a', { sourceRef: { kind: 'ExternalArtifact', name: 'a' } })],
      'flux/kustomization.yaml':
        'resources: [sync.yaml]\npatches:\n- patch: |\n    - op: replace\n      path: /spec/sync/path\n      value: clusters/oak\n  target: {kind: FluxInstance}\n',
      'flux/sync.yaml': [kustomization('b')],
    });
    expect(entries[0]).toBe('clusters/oak');
  });

  test('finds the start that an overlay patches into the FluxInstance of another cluster', async () => {
    const entries = await entriesOf({
      'flux/base.yaml': helmRelease('flux-instance', {
        values: { instance: { sync: { url: URL, path: 'envs/dev' } } },
      }),
      'flux/prod.yaml': '- { op: replace, value: envs/prod, path: /spec/values/instance/sync/path }\n',
      'envs/dev/sync.yaml': [kustomization('a')],
      'envs/prod/sync.yaml': [kustomization('a')],
      'a/all.yaml': [configMap('a', 'default')],
    });
    expect(entries).toEqual(['envs/dev', 'envs/prod']);
  });

  test("finds Argo CD's root in a cluster's folder, unless Flux applies it", async () => {
    const withList = (list: string): Fixture => ({
      'clusters/oak/kustomization.yaml': `resources: [${list}]`,
      'clusters/oak/flux-system/gotk-sync.yaml': [kustomization('flux-system', { path: './clusters/oak' })],
      'clusters/oak/argo/root.yaml': [application('root', 0, [folder('apps')])],
      'apps/all.yaml': [application('shop', 0, [folder('a')])],
      'a/all.yaml': [configMap('a', 'default')],
    });
    const own = 'flux-system/gotk-sync.yaml';
    expect(await entriesOf(withList(own))).toEqual(['clusters/oak', 'argo/root.yaml']);
    expect(await entriesOf(withList(`${own}, argo/root.yaml`))).toEqual(['clusters/oak']);
  });

  test('finds a root that was bootstrapped under another name', async () => {
    const at = (site: string, name: string): Fixture => ({
      [`${site}/flux/gotk-sync.yaml`]: [kustomization(name, { path: `./${site}/flux` })],
    });
    const files = { ...at('east', 'flux-system'), ...at('west', 'deploy') };
    expect(await entriesOf(files)).toEqual(['east/flux', 'west/flux']);
  });
});

test('a search finds a kustomization whose chart makes the Applications, and says how to read them', async () => {
  const startAt = (path: string): Fixture => ({
    [`${path}/kustomization.yaml`]:
      'helmCharts: [{ name: apps, version: 1.0.0, repo: "https://charts.example.test", valuesFile: values.yaml }]',
    [`${path}/values.yaml`]: `repoURL: ${URL}\napps:\n  - path: parts/shop\n`,
  });
  const root = writeRepository(lab, {
    ...startAt('east'),
    ...startAt('west'),
    'trial.yaml': [application('trial', 0, [folder('parts/shop')])],
    'parts/shop/all.yaml': [configMap('a', 'default')],
  });
  expect((await check(lab, root, '.')).findings).toMatchObject([
    { code: 'mostly-unread', fix: expect.stringContaining('keelson lock') },
  ]);
});

test('a chart that kustomize has pulled into the repository is rendered', async () => {
  const chart = 'shop/charts/web-1.0.0/web';
  const summary = await summaryOf({
    ...ROOT,
    'apps/all.yaml': [application('shop', 0, [folder('shop')])],
    'shop/kustomization.yaml': 'helmCharts: [{ name: web, version: 1.0.0, repo: "https://charts.example.test" }]',
    [`${chart}/Chart.yaml`]: 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    [`${chart}/templates/all.yaml`]: [ingress],
  });
  expect(summary.join()).toContain('missing-reference');
});

test('an unread Flux unit may supply what its target namespace lacks', async () => {
  const source = object('source.toolkit.fluxcd.io/v1', 'OCIRepository', 'far', 'flux-system', {
    spec: { interval: '1h', url: 'oci://registry.example.test/far' },
  });
  const into = (targetNamespace: string) =>
    summaryOf({
      ...inA(ingress),
      [`${FLUX}/far.yaml`]: [
        source,
        kustomization('far', { targetNamespace, sourceRef: { kind: 'OCIRepository', name: 'far' } }),
      ],
    });
  expect([await into('default'), await into('kube-public')]).toEqual([
    [],
    [expect.stringContaining('missing-reference')],
  ]);
});

test('a namespace that only another cluster gets does not count as made by hand', async () => {
  const root = writeRepository(lab, {
    'clusters/oak/sync.yaml': [kustomization('spaces'), kustomization('shop', after('spaces'))],
    'clusters/elm/sync.yaml': [kustomization('shop')],
    'spaces/shop.yaml': [namespace('shop')],
    'shop/all.yaml': [configMap('a', 'shop')],
  });
  expect((await check(lab, root, '.')).findings).toMatchObject([{ code: 'missing-namespace' }]);
});

describe('a root chart whose values are not in Git', () => {
  const template = toYamlDocuments([application('shop', 0, [folder('shop', { repoURL: 'ADDRESS' })])]).replace(
    'ADDRESS',
    '{{ .Values.git.url }}',
  );
  const root = () =>
    writeRepository(lab, {
      'start/Chart.yaml': 'apiVersion: v2\nname: start\nversion: 1.0.0\n',
      'start/values.yaml': 'git: { url: "" }',
      'start/templates/shop.yaml': template,
      'shop/all.yaml': [ingress],
    });

  test('is followed with stand-ins in a search, which says so', async () => {
    const { findings, unchecked } = await check(lab, root(), '.');
    expect(findings.map(({ code }) => code)).toEqual(['missing-reference']);
    expect(unchecked).toContainEqual({
      what: expect.stringContaining('start renders'),
      why: expect.stringContaining('--values'),
    });
  });

  test('is taken as it is when the user names it', async () => {
    const at = root();
    process.env.PATH = lab.env.PATH;
    expect((await checkRepository(join(at, 'start'), { root: at })).findings).toContainEqual(
      expect.objectContaining({ severity: 'error', code: 'invalid-field' }),
    );
  });
});

test("the hidden name in a chart's cluster Secret is not taken for the cluster's name", async () => {
  const { spec } = application('a', 0, [folder('shop')]);
  const set = object('argoproj.io/v1alpha1', 'ApplicationSet', 'all', 'argocd', {
    spec: {
      generators: [{ clusters: { selector: { matchLabels: { tier: 'edge' } } } }],
      template: { metadata: { name: 'shop-{{name}}' }, spec },
    },
  });
  const secret = object('v1', 'Secret', 'oak', 'argocd', {
    metadata: { labels: { 'argocd.argoproj.io/secret-type': 'cluster', tier: 'edge' } },
    data: { name: 'b2Fr' },
  });
  const root = writeRepository(lab, {
    ...ROOT,
    'apps/all.yaml': [application('clusters', 0, [folder('clusters')]), set],
    'clusters/Chart.yaml': 'apiVersion: v2\nname: clusters\nversion: 1.0.0\n',
    'clusters/templates/oak.yaml': [secret],
    'shop/all.yaml': [ingress],
  });
  expect((await check(lab, root, 'root.yaml')).findings).toMatchObject([
    { code: 'missing-reference', path: 'shop-oak' },
  ]);
});

describe('two Flux units in a row', () => {
  const inTurn = async (first: object[], second: object[]) =>
    (
      await summaryOf({
        [SYNC]: [kustomization('a'), kustomization('b', after('a'))],
        'a/all.yaml': first,
        'b/all.yaml': second,
      })
    ).map((line) => line.split(' ')[1]);

  test('that both make one HelmRelease have two owners, but no cycle', async () => {
    expect(new Set(await inTurn(helmRelease('web'), helmRelease('web')))).toEqual(new Set(['two-owners']));
  });

  test('wait for each other over the Secret of a Pod, but not over that of a CronJob', async () => {
    const spec = {
      restartPolicy: 'Never',
      containers: [{ name: 'main', image: 'registry.example/a', envFrom: [{ secretRef: { name: 'login' } }] }],
    };
    const nightly = { schedule: '0 3 * * *', jobTemplate: { spec: { template: { spec } } } };
    const secret = [object('v1', 'Secret', 'login', 'default')];
    expect([
      await inTurn([object('v1', 'Pod', 'a', 'default', { spec })], secret),
      await inTurn([object('batch/v1', 'CronJob', 'a', 'default', { spec: nightly })], secret),
    ]).toEqual([['reference-order'], []]);
  });
});

test('one undefined variable in many files is one finding', async () => {
  const root = writeRepository(lab, {
    [SYNC]: [kustomization('a', { postBuild: { substitute: { other: 'x' } } })],
    'a/one.yaml': [configMap('one', 'default', { a: 'at ${zone}' })],
    'a/two.yaml': [configMap('two', 'default', { a: 'at ${zone}' })],
  });
  expect((await check(lab, root, FLUX)).findings).toMatchObject([{ code: 'undefined-variable', count: 2 }]);
});

test('Flux takes a path that leaves its source from the top of the source', async () => {
  const sync = [kustomization('a', { path: '../../a' })];
  expect(await summaryOf({ [SYNC]: sync, 'a/all.yaml': [ingress] })).toEqual([
    expect.stringContaining('missing-reference'),
  ]);
});

test('two folders without a root of their own may be on one cluster', async () => {
  const root = writeRepository(lab, {
    'clusters/pre/sync.yaml': [kustomization('shop', after('db'))],
    'clusters/prod/sync.yaml': [kustomization('db')],
    'db/all.yaml': [configMap('db', 'default')],
    'shop/all.yaml': [configMap('shop', 'default')],
  });
  expect((await check(lab, root, '.')).findings).toMatchObject([{ severity: 'warning', code: 'dangling-dependency' }]);
});

test.each(['.', 'clusters/pre'])('a dependency in the wrong namespace is an error without a root: %s', async (path) => {
  const root = writeRepository(lab, {
    'clusters/pre/sync.yaml': [
      kustomization('shop', { dependsOn: [{ name: 'db', namespace: 'data' }] }),
      kustomization('db'),
    ],
    'clusters/prod/sync.yaml': [kustomization('db')],
    'db/all.yaml': [configMap('db', 'default')],
    'shop/all.yaml': [configMap('shop', 'default')],
  });
  expect((await check(lab, root, path)).findings).toMatchObject([{ severity: 'error', code: 'dangling-dependency' }]);
});

test("Flux drops an unknown field of an entry's kustomization, also without its sync in Git", async () => {
  const root = writeRepository(lab, {
    'clusters/oak/kustomization.yaml': 'resources: [sync.yaml]\ninterval: 1h',
    'clusters/oak/sync.yaml': [kustomization('db')],
    'db/all.yaml': [configMap('db', 'default')],
  });
  expect((await check(lab, root, '.')).findings).toMatchObject([{ severity: 'warning', code: 'unknown-field' }]);
});

test('a root chart that leaves most charts switched off without its values is mostly unread', async () => {
  const templates = (name: string, count: number) =>
    Array.from({ length: count }, (_, index) => [
      `${name}/templates/${index}.yaml`,
      [configMap(`${name}-${index}`, 'default')],
    ]);
  const chart = (name: string, count = 1) =>
    Object.fromEntries([
      [`${name}/Chart.yaml`, `apiVersion: v2\nname: ${name}\nversion: 1.0.0`],
      ...templates(name, count),
    ]);
  const sync = (name: string) => `${JSON.stringify(application(name, 0, [folder(name)]))}\n`;
  const optional = ['b', 'c', 'd', 'e'];
  const root = writeRepository(lab, {
    ...Object.assign({}, chart('root', 0), chart('a', 8), ...optional.map((name) => chart(name))),
    'root/values.yaml': 'all: false',
    'root/values-prod.yaml': 'all: true',
    'root/templates/a.yaml': sync('a'),
    'root/templates/rest.yaml': `{{- if .Values.all }}\n${optional.map(sync).join('---\n')}{{- end }}`,
  });
  expect((await check(lab, root, '.')).findings).toMatchObject([
    { code: 'mostly-unread', fix: expect.stringContaining('--values') },
  ]);
});

test('a Kustomization for the top of another repository does not stand for the entry', async () => {
  const source = object('source.toolkit.fluxcd.io/v1', 'GitRepository', 'team', 'flux-system', {
    spec: { interval: '1h', url: 'https://git.example.test/team/shop' },
  });
  const sync = kustomization('team', {
    path: './',
    targetNamespace: 'shop',
    sourceRef: { kind: 'GitRepository', name: 'team' },
  });
  const root = writeRepository(lab, {
    '.git/config': `[remote "origin"]\n  url = ${URL}\n`,
    'kustomization.yaml': 'resources: [all.yaml]',
    'all.yaml': [source, sync, namespace('shop'), namespace('other')],
  });
  expect((await check(lab, root, '.')).findings.map(({ code }) => code)).toEqual(['mostly-unread']);
});

test.each([
  ['spec: {}', 'warning'],
  ['resouces: []', 'error'],
])('Flux drops the field in %j from the kustomization at its path', async (field, severity) => {
  const files = { ...inA(configMap('a', 'default')), 'a/kustomization.yaml': `resources: [all.yaml]\n${field}` };
  expect(await summaryOf(files)).toEqual([`${severity} unknown-field a/kustomization.yaml:2`]);
});

test.each([
  ['flux-system/first.yaml', []],
  ['first.yaml', ['cycle']],
])('a root may depend on a unit that is applied with it: %s', async (file, codes) => {
  const root = writeRepository(lab, {
    [`${FLUX}/flux-system/root.yaml`]: [kustomization('flux-system', { path: FLUX, wait: false, ...after('a') })],
    [`${FLUX}/${file}`]: [kustomization('a')],
    'a/all.yaml': [configMap('a', 'default')],
  });
  expect((await check(lab, root, FLUX)).findings.map(({ code }) => code)).toEqual(codes);
});

test('a path that is a placeholder gives only a warning', async () => {
  expect(await summaryOf({ [SYNC]: [kustomization('a', { path: 'clusters/changeme' })] })).toEqual([
    expect.stringContaining('warning missing-file'),
  ]);
});

test('only a template that uses a value from an unread file is left unchecked', async () => {
  const service = (name: string) => `apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: ${name}\n`;
  const sources = [
    folder('shop', { helm: { valueFiles: ['$private/values.yaml'] } }),
    { repoURL: 'https://git.example.test/ops/private', ref: 'private' },
  ];
  const root = writeRepository(lab, {
    'root.yaml': [application('shop', 0, sources)],
    'shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
    'shop/templates/open.yaml': service('a.{{ .Values.zone }}'),
    'shop/templates/wrong.yaml': service('B_'),
  });
  const { findings, unchecked } = await check(lab, root, 'root.yaml');
  expect(findings.map(({ file }) => file)).toEqual([expect.stringContaining('wrong.yaml')]);
  expect(unchecked.map(({ what }) => what).join()).toContain('open.yaml');
});

test.each([
  ['kubectl -n shop get pods', 'error'],
  ['kubectl apply -f engine/namespace.yaml', 'error'],
  ['kubectl apply -f shop/namespace.yaml', 'warning'],
  ['kubectl create namespace shop', 'warning'],
])('a script that says %j counts only if it creates the namespace', async (script, severity) => {
  const files = {
    [SYNC]: [kustomization('a'), kustomization('b', after('a'))],
    'a/all.yaml': [configMap('a', 'shop')],
    'b/all.yaml': [namespace('shop')],
    'run.sh': script,
  };
  expect(await summaryOf(files)).toEqual([expect.stringContaining(`${severity} namespace-order`)]);
});

test.each([
  [after('a'), [expect.stringContaining('claim-deadlock')]],
  [{}, []],
])('a PVC in another unit than its pod blocks only a unit that waits: %j', async (order, summary) => {
  const late = object('storage.k8s.io/v1', 'StorageClass', 'late', undefined, {
    provisioner: 'example.test/disk',
    volumeBindingMode: 'WaitForFirstConsumer',
  });
  const claim = object('v1', 'PersistentVolumeClaim', 'data', 'default', {
    spec: { storageClassName: 'late', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  const pod = object('v1', 'Pod', 'db', 'default', {
    spec: {
      containers: [{ name: 'main', image: 'registry.example/a' }],
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
    },
  });
  const sync = [kustomization('a'), kustomization('b', order)];
  expect(await summaryOf({ [SYNC]: sync, 'a/all.yaml': [late, claim], 'b/all.yaml': [pod] })).toEqual(summary);
});

test('a plug-in may fill in variables', async () => {
  const secret = object('v1', 'Secret', 'a', 'default', { stringData: { password: '${ARGOCD_ENV_PASSWORD}' } });
  expect(
    await summaryOf({
      'root.yaml': [application('shop', 0, [folder('shop', { plugin: { name: 'envsubst' } })])],
      'shop/kustomization.yaml': 'resources: [all.yaml]',
      'shop/all.yaml': [secret],
    }),
  ).toEqual([]);
});

test('bases that no sync applies may get their namespaces from elsewhere', async () => {
  const [source, release] = helmRelease('db', { targetNamespace: 'db', install: { createNamespace: true } });
  const root = writeRepository(lab, {
    'db/kustomization.yaml': 'resources: [all.yaml]',
    'db/all.yaml': [{ ...source, metadata: { name: 'db' } }, release, configMap('a', 'db')],
    'web/kustomization.yaml': 'resources: [all.yaml]',
    'web/all.yaml': [...helmRelease('web'), namespace('db')],
  });
  expect((await check(lab, root, '.')).summary).toEqual([expect.stringContaining('warning namespace-order')]);
});

test.each([
  ['v0.28.5', 'warning'],
  ['v2.3.0', 'error'],
])('a file name in "patches" under Flux %s', async (version, severity) => {
  const controller = object('apps/v1', 'Deployment', 'kustomize-controller', 'flux-system', {
    metadata: { labels: { 'app.kubernetes.io/version': version } },
  });
  const summary = await summaryOf({
    [SYNC]: [kustomization('a'), controller],
    'a/kustomization.yaml': 'resources: [all.yaml]\npatches: [all.yaml]',
    'a/all.yaml': [configMap('a', 'default')],
  });
  expect(summary).toContain(`${severity} build-failed a/kustomization.yaml:1`);
});

test("Flux's controllers mark the folder of a cluster whose sync is not in Git", async () => {
  const root = writeRepository(lab, {
    [`${FLUX}/flux-system/gotk-components.yaml`]: [namespace('flux-system')],
    [`${FLUX}/shop/sync.yaml`]: [kustomization('a')],
    'a/all.yaml': [configMap('a', 'default')],
  });
  expect((await check(lab, root, '.')).entries).toEqual([expect.stringMatching(/oak$/)]);
});

test('a chart that fails alike in two Applications is one finding', async () => {
  const root = writeRepository(lab, {
    'root.yaml': ['a', 'b'].map((name) => application(name, 0, [folder('shop')])),
    'shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
    'shop/templates/all.yaml': 'a: {{ .Values.service.type }}',
  });
  expect((await check(lab, root, 'root.yaml')).findings).toMatchObject([{ code: 'invalid-values', count: 2 }]);
});

test('a root chart may be installed in any namespace', async () => {
  const { metadata, ...rest } = application('shop', 0, [folder('shop')]);
  const root = writeRepository(lab, {
    'start/Chart.yaml': 'apiVersion: v2\nname: start\nversion: 1.0.0\n',
    'start/templates/shop.yaml': [{ ...rest, metadata: { ...metadata, namespace: 'engine' } }],
    'shop/all.yaml': [configMap('a', 'default')],
  });
  expect((await check(lab, root, '.')).summary).toEqual([]);
});

test('a root with releases of its own counts as read beside one unit from elsewhere', async () => {
  const source = object('source.toolkit.fluxcd.io/v1', 'GitRepository', 'team', 'flux-system', {
    spec: { interval: '1h', url: 'https://git.example.test/team/shop' },
  });
  const team = kustomization('team', { sourceRef: { kind: 'GitRepository', name: 'team' } });
  expect(await summaryOf({ [SYNC]: [source, team, ...helmRelease('db')] })).toEqual([]);
  const nested = { [SYNC]: [kustomization('a')], 'a/all.yaml': [source, team, ...helmRelease('db')] };
  expect(await summaryOf(nested)).toEqual([expect.stringContaining('mostly-unread')]);
});

test("an error of kustomize names the user's folders", async () => {
  const root = writeRepository(lab, {
    [SYNC]: [kustomization('a')],
    'a/kustomization.yaml': 'resources: [one, two]',
    ...Object.fromEntries(
      ['one', 'two'].flatMap((name) => [
        [`a/${name}/kustomization.yaml`, 'resources: [all.yaml]'],
        [`a/${name}/all.yaml`, [configMap('same', 'default')]],
      ]),
    ),
  });
  const [{ message }] = (await check(lab, root, FLUX)).findings;
  expect([message.includes('a/two'), /\bk[\da-f]+-\d/.test(message)]).toEqual([true, false]);
});

describe('folders that only look like a Flux cluster', () => {
  const source = (name: string, url = URL) =>
    object('source.toolkit.fluxcd.io/v1', 'GitRepository', name, 'flux-system', { spec: { interval: '1h', url } });
  const root = (path: string, url?: string) => [source('flux-system', url), kustomization('flux-system', { path })];
  const BOOTSTRAPPED = {
    [`${FLUX}/flux-system/gotk-sync.yaml`]: root(FLUX),
    [SYNC]: [kustomization('a')],
    'a/all.yaml': [configMap('a', 'default')],
  };
  const search = (files: Fixture) =>
    check(lab, writeRepository(lab, { '.git/config': `url = ${URL}\n`, ...files }), '.');
  const codesOf = async (files: Fixture) =>
    (await search(files)).findings.map(({ severity, code }) => `${severity} ${code}`);

  test('one that was never bootstrapped gives warnings', async () => {
    const elm = { 'clusters/elm/sync.yaml': [kustomization('gone')] };
    expect(await codesOf({ ...BOOTSTRAPPED, ...elm })).toEqual(['warning missing-file']);
    expect(await codesOf({ ...BOOTSTRAPPED, [`${FLUX}/flux-system/gotk-sync.yaml`]: undefined, ...elm })).toEqual([
      'error missing-file',
    ]);
  });

  test("Flux's own namespace may have another name", async () => {
    const sync = { ...kustomization('a'), metadata: { name: 'a', namespace: 'flux-oak' } };
    expect(await codesOf({ ...inA(configMap('a', 'default')), [SYNC]: [sync] })).not.toContain(
      'warning missing-namespace',
    );
  });

  test('what bootstrap writes may be missing', async () => {
    const list = { [`${FLUX}/kustomization.yaml`]: 'resources: [flux-system, sync.yaml]' };
    expect(await codesOf({ ...inA(configMap('a', 'default')), ...list })).toEqual(['warning missing-file']);
  });

  test("the root's path may start in a subfolder, but only in a copy of another repository", async () => {
    const copy = (url: string) => ({ [`fleet/${FLUX}/flux-system/gotk-sync.yaml`]: root(FLUX, url) });
    expect([await codesOf(copy(`${URL}-real`)), await codesOf(copy(URL))]).toEqual([[], ['error missing-file']]);
  });

  test('a subfolder that the root applies is no second entry', async () => {
    const { entries } = await search({
      'flux/config/root.yaml': root('flux'),
      'flux/cluster/sync.yaml': [source('more'), kustomization('self', { path: 'flux/cluster' })],
    });
    expect(entries).toHaveLength(1);
  });

  test("a tenant's folder is not the repository that it registers", async () => {
    const sync = kustomization('shop', { sourceRef: { kind: 'GitRepository', name: 'shop' } });
    const { findings, unchecked } = await search({
      'kustomization.yaml': 'resources: [shop]',
      'shop/kustomization.yaml': 'resources: [source.yaml, all.yaml]',
      'shop/source.yaml': [source('shop', `${URL}-shop`)],
      'shop/all.yaml': [sync, namespace('shop')],
    });
    expect(findings.map(({ code }) => code)).not.toContain('two-owners');
    expect(unchecked.map(({ what }) => what)).toContain(`shop of ${URL}-shop`);
  });

  test('a GitOpsSet is listed as not checked', async () => {
    const { unchecked } = await search(inA(object('templates.weave.works/v1alpha1', 'GitOpsSet', 'all', 'default')));
    expect(unchecked.map(({ what }) => what)).toContain('what GitOpsSet default/all makes');
  });
});

test('a file that a plug-in renders is not missing', async () => {
  const files = {
    ...ROOT,
    'apps/a.yaml': [application('a', 0, [folder('a', { plugin: { name: 'both' } })])],
    'a/kustomization.yaml': 'resources: [all.yaml]',
  };
  const plugin = { 'plugin.sh': 'helm template . > all.yaml && kustomize build\n' };
  expect([(await summaryOf(files)).join(), (await summaryOf({ ...files, ...plugin })).join()]).toEqual([
    expect.stringContaining('missing-file'),
    expect.not.stringContaining('missing-file'),
  ]);
});

test('a Secret in an unlisted file gives one finding, about the workload', async () => {
  const container = { name: 'a', image: 'a', envFrom: [{ secretRef: { name: 'login' } }] };
  expect(
    await summaryOf({
      ...inA(object('v1', 'Pod', 'a', 'default', { spec: { containers: [container] } })),
      'a/kustomization.yaml': 'resources: [all.yaml]',
      'a/login.yaml': [object('v1', 'Secret', 'login', 'default')],
    }),
  ).toEqual(['warning missing-reference a/all.yaml:1']);
});

describe('a file that kustomize would fetch', () => {
  const [CRDS, INSTALL, DASHBOARD, OWN] = [
    'https://github.com/cert-manager/cert-manager/releases/download/v1.19.0/cert-manager.crds.yaml',
    'https://raw.githubusercontent.com/metallb/metallb/v0.15.2/config/manifests/metallb-native.yaml',
    'https://grafana.com/api/dashboards/1860/revisions/37/download',
    'https://github.com/oak/private//shop',
  ];
  const pod = (name: string) =>
    object('v1', 'Pod', 'a', 'default', {
      spec: { containers: [{ name: 'main', image: 'a', envFrom: [{ configMapRef: { name } }] }] },
    });
  const beside = (address: string, objects: object[]) =>
    summaryOf({
      [SYNC]: [kustomization('shop')],
      'shop/kustomization.yaml': [{ resources: [address, 'all.yaml'] }],
      'shop/all.yaml': objects,
    });

  test.each([
    [CRDS, 'prices', true],
    [DASHBOARD, 'prices', true],
    [INSTALL, 'prices', true],
    [INSTALL, 'metallb-excludel2', false],
    [OWN, 'prices', false],
  ])('%s leaves the ConfigMap %s missing: %s', async (address, name, isReported) => {
    expect(await beside(address, [pod(name)])).toEqual(
      isReported ? [expect.stringContaining('missing-reference')] : [],
    );
  });

  test('with the Gateway API comes in time if the unit waits for it', async () => {
    const address = 'https://github.com/kubernetes-sigs/gateway-api/releases/download/v1.2.0/standard-install.yaml';
    const route = object('gateway.networking.k8s.io/v1', 'HTTPRoute', 'web', 'default', { spec: {} });
    const orderOf = async (ofCrds: object, spec: object) =>
      (
        await summaryOf({
          [SYNC]: [kustomization('crds', ofCrds), kustomization('shop', spec)],
          'crds/kustomization.yaml': [{ resources: [address] }],
          'shop/all.yaml': [...helmRelease('gateway-helm'), route],
        })
      ).filter((one) => one.includes('crd-order'));
    expect(await orderOf({}, after('crds'))).toEqual([]);
    expect(await orderOf(after('shop'), {})).toEqual([expect.stringContaining('error')]);
  });

  test("has no Secret for another unit's namespace, although that is named after its project", async () => {
    const container = { name: 'main', image: 'a', envFrom: [{ secretRef: { name: 'metallb-login' } }] };
    const found = await summaryOf({
      [SYNC]: [kustomization('shop'), kustomization('net')],
      'net/kustomization.yaml': [{ resources: [INSTALL] }],
      'shop/all.yaml': [object('v1', 'Pod', 'a', 'default', { spec: { containers: [container] } })],
    });
    expect(found).toEqual(['warning missing-reference shop/all.yaml:1']);
  });

  test.each([
    [CRDS, 'cert-manager.io/v1', 'Issuer', false],
    [CRDS, 'traefik.io/v1alpha1', 'TLSStore', true],
    [CRDS, 'widgets.example.test/v1', 'Widget', false],
    [OWN, 'traefik.io/v1alpha1', 'TLSStore', false],
  ])('%s leaves the kind %s %s missing: %s', async (address, apiVersion, kind, isReported) => {
    const found = await beside(address, [object(apiVersion, kind, 'a', 'default')]);
    expect(found.join().includes('missing-kind')).toBe(isReported);
  });

  test.each([
    [CRDS, 'error'],
    [OWN, 'warning'],
  ])('with %s, a dependency that is nowhere is a %s', async (address, severity) => {
    const found = await beside(address, [kustomization('till', { path: './shop', dependsOn: [{ name: 'bank' }] })]);
    expect(found.join()).toContain(`${severity} dangling-dependency`);
  });
});

test.each([
  ['', ['literal-password']],
  ['home: https://shop.example.test\n', []],
])('a token in the defaults of a chart with %j in its Chart.yaml gives %j', async (more, codes) => {
  const root = writeRepository(lab, {
    'root.yaml': [application('shop', 0, [folder('shop')])],
    'shop/Chart.yaml': `apiVersion: v2\nname: shop\nversion: 1.0.0\n${more}`,
    'shop/values.yaml': 'config:\n  password: admin\n  apiToken: k3Qv81xZp0Lm27Rt\n',
    'shop/templates/all.yaml': [configMap('a', 'default')],
  });
  expect((await check(lab, root, 'root.yaml')).findings).toMatchObject(
    codes.map((code) => ({
      code,
      file: 'shop/values.yaml',
      message: expect.stringContaining('in values.config.apiToken.'),
    })),
  );
});

test('a chart that nothing applies may make the projects', async () => {
  const { spec, ...rest } = application('shop', 0, [folder('shop')]);
  const files = {
    'root.yaml': [{ ...rest, spec: { ...spec, project: 'sales' } }],
    'shop/all.yaml': [configMap('a', 'default')],
  };
  expect(await summaryOf(files)).toEqual([expect.stringContaining('missing-reference')]);
  const projects = 'apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata:\n  name: {{ .Values.team }}\n';
  const root = writeRepository(lab, { ...files, 'projects/templates/all.yaml': projects });
  expect(await check(lab, root, 'root.yaml')).toMatchObject({
    findings: [],
    unchecked: [{ what: 'whether the AppProject "sales" exists' }],
  });
});

test.each([
  ['get', 'secrets', true],
  ['create', 'pods', true],
  ['create', 'secrets', false],
])("a role that may %s %s leaves the Secret of the user's chart missing: %s", async (verb, resource, isMissing) => {
  const containers = [{ name: 'main', image: 'a', envFrom: [{ secretRef: { name: 'login' } }] }];
  const rules = [{ apiGroups: [''], resources: [resource], verbs: [verb] }];
  const summary = await summaryOf({
    'root.yaml': [application('shop', 0, [folder('shop')])],
    'shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
    'shop/templates/all.yaml': [
      object('v1', 'Pod', 'web', 'default', { spec: { containers } }),
      object('rbac.authorization.k8s.io/v1', 'Role', 'web', 'default', { rules }),
    ],
  });
  expect(summary).toEqual(isMissing ? [expect.stringContaining('missing-reference')] : []);
});

test("a cluster's kustomization that leaves out Flux's own folder is reported, and a spare copy of an object is not", async () => {
  const root = writeRepository(lab, {
    'clusters/oak/flux-system/gotk-sync.yaml': [kustomization('flux-system', { path: './clusters/oak' })],
    'clusters/oak/kustomization.yaml': 'resources: [a.yaml]\n',
    'clusters/oak/a.yaml': [configMap('a', 'default')],
    'clusters/oak/spare.yaml': [configMap('a', 'default')],
    'clusters/oak/b.yaml': [configMap('a', 'kube-public')],
  });
  const { findings } = await check(lab, root, '.');
  expect(findings.flatMap((one) => [one, ...(one.others ?? [])]).map(({ file }) => file)).toEqual([
    'clusters/oak/b.yaml',
    'clusters/oak/flux-system/gotk-sync.yaml',
  ]);
});

test('Argo CD applies the Namespace of a chart, and an encrypted value does not hide its other templates', async () => {
  const helm = { valueFiles: ['secrets://private.yaml'] };
  const destination = { server: 'https://kubernetes.default.svc', namespace: 'shop' };
  const login =
    'apiVersion: v1\nkind: Secret\nmetadata: { name: a }\ndata:\n  token: {{ .Values.db.token | b64enc }}\n';
  expect(
    await summaryOf({
      'root.yaml': [application('shop', 0, [folder('shop', { helm })], { destination })],
      'shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
      'shop/private.yaml': 'db: { token: "ENC[AES256_GCM,data:a]" }\n',
      'shop/templates/login.yaml': login,
      'shop/templates/all.yaml': [namespace('shop'), object('v1', 'ConfigMap', 'a', 'shop', { data: [] })],
    }),
  ).toEqual([expect.stringContaining('warning invalid-field shop/templates/all.yaml')]);
});

test('a patch whose target is encrypted is listed as not checked', async () => {
  const root = writeRepository(lab, {
    [SYNC]: [kustomization('a', { decryption: { provider: 'sops' } })],
    'a/kustomization.yaml': 'resources: [all.yaml]\npatches: [{ path: patch.yaml }]\n',
    'a/all.yaml': [configMap('a', 'default')],
    'a/patch.yaml': 'apiVersion: ENC[a]\nkind: ENC[b]\nmetadata:\n  name: ENC[c]\n',
  });
  expect(await check(lab, root, FLUX)).toMatchObject({
    findings: [],
    unchecked: [{ what: expect.stringContaining('a/patch.yaml'), why: 'even its target is encrypted' }],
  });
  writeRepository(lab, { [SYNC]: [kustomization('a')] }, undefined, root);
  expect((await check(lab, root, FLUX)).findings).toMatchObject([{ code: 'no-decryption' }]);
});

test('an unlisted file is reported unless nothing needs its objects, or it is run once', async () => {
  const claim = (name: string) => [object('v1', 'PersistentVolumeClaim', name, 'default')];
  const root = writeRepository(lab, {
    [SYNC]: [kustomization('a')],
    'a/kustomization.yaml': 'resources: [all.yaml]\n',
    'a/all.yaml': helmRelease('web', { values: { persistence: { claim: 'photos' } } }),
    'a/first.yaml': claim('photos'),
    'a/second.yaml': claim('mail'),
    'a/third.yaml': [object('batch/v1', 'Job', 'migrate', 'default')],
  });
  const { findings } = await check(lab, root, FLUX);
  expect(findings).toMatchObject([{ code: 'unlisted-file', file: 'a/first.yaml' }]);
  expect(findings[0]?.others).toBeUndefined();
});

test("a root in Flux's own folder applies that folder, and not the one above", async () => {
  const root = writeRepository(lab, {
    'cluster/flux-system/root.yaml': [kustomization('home', { path: 'cluster/flux-system' })],
    'cluster/values.yaml': 'replicas: 1\n',
  });
  expect(await check(lab, root, '.')).toMatchObject({ entries: ['cluster/flux-system'], findings: [] });
});

test.each([
  ['v1beta1', 'ConfigMap', ['no-effect']],
  ['v1', 'ConfigMap', []],
  ['v1beta1', 'Service', []],
])('beside a ConfigMap, a patch for every %s %s gives %j', async (version, kind, codes) => {
  const patches = [{ target: { version, kind }, patch: '[{ "op": "add", "path": "/data", "value": {} }]' }];
  const root = writeRepository(lab, { ...inA(configMap('a', 'default')), [SYNC]: [kustomization('a', { patches })] });
  expect((await check(lab, root, FLUX)).findings.map(({ code }) => code)).toEqual(codes);
});

test('each Application that lies beside the templates of its chart is an entry', async () => {
  const root = writeRepository(lab, {
    'shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
    'shop/templates/all.yaml': [configMap('a')],
    'shop/argocd/dev.yaml': [application('dev', 0, [folder('shop')])],
    'shop/argocd/prod.yaml': [application('prod', 0, [folder('shop')])],
  });
  expect((await check(lab, root, '.')).entries).toEqual(['shop/argocd/dev.yaml', 'shop/argocd/prod.yaml']);
});

test.each([
  ['data:\n  a: b\nc\n', ['warning invalid-values']],
  ['data: { a: {{ .Values.till.host }} }\n', ['warning invalid-values']],
  ['data: { a: {{ .Values.db.host }} }\n', []],
  ['data: { a: {{ include "db.name" . }} }\n', []],
  ['data:\n  a: {{ (.Values.db).host }}:{{ (.Values.db).port }}\n', []],
])('a chart without its dependency, whose template ends in %j', async (rest, codes) => {
  const found = await summaryOf({
    'root.yaml': [application('shop', 0, [folder('shop')])],
    'shop/Chart.yaml':
      'apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies: [{ name: db, version: 1.0.0, repository: "https://charts.example.test" }]',
    'shop/templates/a.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n${rest}`,
  });
  expect(found).toEqual(codes.map((code) => expect.stringContaining(code)));
});

test.each([
  ['github.com/acme/disk-provisioner/deploy?ref=v1.2.3', ['warning missing-namespace a/all.yaml:1']],
  ['github.com/acme/disk-provisioner/deploy?ref=main', []],
  ['github.com/acme/cluster-bases/deploy?ref=v1.2.3', []],
])('the unread base %s, with a patch, and a namespace that is missing elsewhere', async (base, summary) => {
  const patch = JSON.stringify(configMap('disks', 'default'));
  expect(
    await summaryOf({
      [SYNC]: [kustomization('a'), kustomization('b')],
      'a/all.yaml': [configMap('a', 'sales')],
      'b/kustomization.yaml': JSON.stringify({ resources: [base], patches: [{ patch }] }),
    }),
  ).toEqual(summary);
});

test('Flux drops labels that are one text, and a stray field beside the one that it resembles', async () => {
  const container = { name: 'a', image: 'a', securityContext: {}, podSecurityContext: {} };
  const pod = object('v1', 'Pod', 'a', 'default', { metadata: { labels: 'a = b' }, spec: { containers: [container] } });
  expect((await summaryOf(inA(pod))).map((line) => line.replace(/ a\/.*/, '')).sort()).toEqual([
    'warning invalid-field',
    'warning unknown-field',
  ]);
});

test("a parent's health checks may wait for the release of its child", async () => {
  const healthChecks = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'sealed-secrets', namespace: 'default' }];
  const files = (more: object) => ({
    [SYNC]: [kustomization('a', { wait: false, ...more }), kustomization('c', after('a'))],
    'a/all.yaml': [kustomization('b', { wait: false })],
    'b/all.yaml': helmRelease('sealed-secrets'),
    'c/all.yaml': [sealed],
  });
  expect(await summaryOf(files({ healthChecks }))).toEqual([]);
  expect(await summaryOf(files({}))).toEqual(['warning unordered c/all.yaml:1']);
});

test.each([
  [undefined, [`warning missing-reference ${SYNC}:1`]],
  ['flux-system', []],
])("a unit in another namespace, with the root's source in %s", async (namespace, summary) => {
  const unit = kustomization('a', { sourceRef: { kind: 'GitRepository', name: 'flux-system', namespace } });
  const files = { [SYNC]: [{ ...unit, metadata: { name: 'a', namespace: 'default' } }] };
  expect(await summaryOf({ ...files, 'a/all.yaml': [configMap('a', 'default')] })).toEqual(summary);
});

test.each([
  ['# all\n', true],
  ['kind: Kustomization\nresources:\n# - all.yaml\n', true],
  ['resources: []\n', false],
])("the kustomization %j fails a build, as in kustomize, except at a Flux unit's path: %s", async (text, fails) => {
  const root = writeRepository(lab, {
    'inner/kustomization.yaml': text,
    'outer/kustomization.yaml': 'resources: [../inner]',
    'flux-inner.yaml': [kustomization('inner')],
    'flux-outer.yaml': [kustomization('outer')],
    'argo.yaml': [application('inner', 0, [folder('inner')])],
  });
  const isRefused = async (entry: string) =>
    (await check(lab, root, entry)).summary.join().includes('error build-failed');
  const built = lab.run('kustomize', ['build', join(root, 'outer')]);
  expect(
    await built.then(
      () => false,
      () => true,
    ),
  ).toBe(fails);
  expect([
    await isRefused('flux-outer.yaml'),
    await isRefused('argo.yaml'),
    await isRefused('flux-inner.yaml'),
  ]).toEqual([fails, fails, false]);
});
