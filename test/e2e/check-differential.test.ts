// Generated repositories, read by Keelson and by the engine: both must refuse, or both must give the same objects.
import { join } from 'node:path';
import fc from 'fast-check';
import { loadRepository } from '../../lib/repository/load';
import { Argo, lightArgoChart } from '../lab/argo';
import { fluxBuild } from '../lab/flux';
import { startKube, type Kube } from '../lab/kube';
import { eventually, useLab } from '../lab/lab';
import { application, configMap, kustomization, object, writeRepository, type Fixture } from '../lab/repository';
import { SEED } from '../support/strings';

const lab = useLab();
const ROUNDS = Number(process.env.KEELSON_LAB_ROUNDS ?? 1);
const REFUSED = 'refused';
const sample = <Value>(arbitrary: fc.Arbitrary<Value>, count: number) =>
  fc.sample(arbitrary, { numRuns: count * ROUNDS, seed: SEED });
const below = (folder: string, files: Fixture): Fixture =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
const filesFrom = (parts: Fixture[], most: number) =>
  fc.subarray(parts, { maxLength: most }).map((chosen): Fixture => Object.assign({}, ...chosen));
const sorted = (items: unknown[]) => items.map((item) => JSON.stringify(item)).sort();

/** What Keelson says that the engine gives to one unit. */
async function ours(root: string, entry: string, name: string, describe: (manifest: any) => unknown) {
  process.env.PATH = lab.env.PATH;
  const { clusters, findings } = await loadRepository(join(root, entry), { root });
  const unit = clusters.flatMap(({ units }) => units).find((one) => one.name === name)!;
  if (
    findings.some(
      ({ severity, code }) =>
        (severity === 'error' && !['mostly-unread', 'no-namespace'].includes(code)) || code === 'unsupported',
    )
  )
    return REFUSED;
  return sorted(
    [...unit.objects, ...unit.releases.flatMap(({ render }) => render?.objects ?? [])].map(({ manifest }) =>
      describe(manifest),
    ),
  );
}

function expectAgreement(results: { input: unknown; ours: unknown; theirs: unknown }[]) {
  expect(
    results.filter((one) => JSON.stringify(one.ours) !== JSON.stringify(one.theirs)).map((one) => JSON.stringify(one)),
  ).toEqual([]);
  // Neither verdict may be so rare that the comparison says nothing about it.
  const refused = results.filter(({ theirs }) => theirs === REFUSED).length / results.length;
  expect([refused > 0.1, refused < 0.9]).toEqual([true, true]);
}

const KUSTOMIZE: Fixture[] = [
  { 'kustomization.yaml': 'resources: [a.yaml]\nnamePrefix: p-' },
  { 'kustomization.yml': 'resources: [a.yaml, ../shared.yaml]' },
  { 'kustomization.yaml': 'resources: [a.yaml, absent.yaml]' },
  { 'kustomization.yaml': 'resources: [a.yaml]\nhelmCharts: [{ name: web, repo: "http://127.0.0.1:1" }]' },
  { 'kustomization.yaml': 'resources: [a.yaml]\nconfigMapGenerator: [{ name: made, literals: [a=b] }]' },
];
const STRAYS: Fixture[] = [
  { 'b.yml': [configMap('b')] },
  { 'c.json': JSON.stringify(configMap('c')) },
  { 'inner/d.yaml': [configMap('d')] },
  { 'inner/deeper/e.yaml': [configMap('e')] },
  { '.hidden/f.yaml': [configMap('f')] },
  { 'README.md': 'kind: Nothing' },
  { 'empty.yaml': '# Nothing yet.\n---\n' },
  { 'values.yaml': 'replicas: 2' },
  { 'board.json': '{ "title": "A dashboard", "metadata": {} }' },
  { 'mixed.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: mixed }\n---\nreplicas: 2' },
  { 'broken.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: [' },
  { 'list.yaml': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [configMap('listed')] }) },
  { 'skipped.yaml': '# +argocd:skip-file-rendering\napiVersion: v1\nkind: ConfigMap\nmetadata: { name: skipped }' },
];
const contents = fc
  .tuple(fc.option(fc.constantFrom(...KUSTOMIZE), { freq: 2, nil: {} }), filesFrom(STRAYS, 3))
  .map(([build, strays]): Fixture => ({ 'a.yaml': [configMap('a')], ...strays, ...build }));

describe('Argo CD', () => {
  let [kube, argo] = [] as unknown as [Kube, Argo];
  beforeAll(async () => {
    kube = await startKube(lab, 'oak');
    await kube.kubectl(['create', 'namespace', 'argocd']);
    const objects = await lab.run('helm', [
      'template',
      'argocd',
      lightArgoChart(lab),
      '--namespace=argocd',
      '--set=configs.params.server\\.insecure=true',
    ]);
    await kube.kubectl(['apply', '--server-side', '--namespace=argocd', '--filename=-'], objects);

    await kube.crdsEstablished();
    argo = new Argo(lab, kube, { each() {} } as any, { ARGOCD_SERVER_DISABLE_AUTH: 'true' });
    await argo.start(false);
  });

  /** `filesOf` gets the address of the repository. */
  async function committed(filesOf: (url: string) => Fixture) {
    const root = writeRepository(lab, {});
    const url = `file://${encodeURI(root)}`;
    writeRepository(lab, filesOf(url), undefined, root);
    for (const args of [
      ['init', '-qb', 'main'],
      ['remote', 'add', 'origin', url],
      ['add', '-A'],
      ['commit', '-qm', 'All'],
    ])
      await lab.run('git', args, { cwd: root });
    return root;
  }

  test('builds the same of an Application', async () => {
    const chart: Fixture = {
      'Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0',
      'values.yaml': 'word: default',
      'prod.yaml': 'base: &base { word: merged }\n!!merge <<: *base',
      'templates/a.yaml':
        'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: "{{ .Release.Name }}-{{ .Values.word }}" }',
    };
    const overrides: Fixture[] = [
      {},
      {},
      { '.argocd-source.yaml': 'helm: { parameters: [{ name: word, value: overridden }] }' },
    ];
    const plain = [
      {},
      {},
      { directory: { recurse: true } },
      { kustomize: { nameSuffix: '-s' } },
      { helm: { valueFiles: ['prod.yaml'] } },
    ];
    const globs = ['*.yaml', '{a,b}.y*ml', 'inner/*', '**/d.yaml'].flatMap((glob) =>
      ['include', 'exclude'].map((field) => ({ directory: { recurse: true, [field]: glob } })),
    );
    const helm = [
      {},
      { valueFiles: ['prod.yaml'] },
      { valueFiles: ['absent.yaml'] },
      { valueFiles: ['absent.yaml'], ignoreMissingValueFiles: true },
      { releaseName: 'named', values: 'word: inline' },
    ];
    const cases = sample(
      fc.oneof(
        { weight: 4, arbitrary: fc.tuple(contents, fc.oneof(fc.constantFrom(...plain), fc.constantFrom(...globs))) },
        fc.tuple(
          fc.constantFrom(...overrides).map((more) => ({ ...chart, ...more })),
          fc.constantFrom(...helm).map((settings) => ({ helm: settings })),
        ),
      ),
      60,
    );
    let applications: any[] = [];
    const root = await committed((repoURL) => {
      applications = cases.map(([, settings], index) =>
        application(`app-${index}`, 0, [{ repoURL, targetRevision: 'main', path: `${index}/app`, ...settings }]),
      );
      const all = cases.map(([files], index) =>
        below(`${index}`, {
          ...below('app', files),
          'shared.yaml': [configMap('shared')],
          'root.yaml': [applications[index]],
        }),
      );
      return Object.assign({}, ...all);
    });
    await kube.apply(applications);
    await eventually(
      'the last Application',
      async () => ((await (await argo.request('/api/v1/applications')).json()) as any).items?.length === cases.length,
    );
    const results = [];
    for (const [index, input] of cases.entries()) {
      const response = await argo.request(`/api/v1/applications/app-${index}/manifests`);
      const objects = ((await response.json()) as any).manifests?.map(JSON.parse) ?? [];
      const idOf = ({ kind, metadata }: any) => `${kind} ${metadata.name}`;
      results.push({
        input,
        theirs: response.ok ? sorted(objects.map(idOf)) : REFUSED,
        ours: await ours(root, `${index}/root.yaml`, `app-${index}`, idOf),
      });
    }
    expectAgreement(results);
  });

  test('generates the same of an ApplicationSet', async () => {
    const generatorsOf = (repoURL: string): Record<string, object> => {
      const git = (settings: object) => ({ git: { repoURL, revision: 'main', ...settings } });
      const list = {
        list: {
          elements: [
            { name: 'one', stage: 'dev' },
            { name: 'Two_2', stage: 'prod' },
          ],
        },
      };
      const [folders, files] = [
        git({ directories: [{ path: 'apps/*' }] }),
        git({ files: [{ path: 'apps/*/config.yaml' }] }),
      ];
      return {
        list,
        folders,
        files,
        excluded: git({ directories: [{ path: 'apps/*' }, { path: 'apps/one', exclude: true }] }),
        deep: git({ directories: [{ path: 'apps/**' }], values: { stage: 'fixed' } }),
        json: git({ files: [{ path: '**/*.json' }] }),
        selected: { ...files, selector: { matchLabels: { stage: 'dev' } } },
        matrix: { matrix: { generators: [folders, { list: { elements: [{ stage: 'dev' }, { stage: 'prod' }] } }] } },
        merge: {
          merge: {
            mergeKeys: ['name'],
            generators: [list, { list: { elements: [{ name: 'one', stage: 'merged' }] } }],
          },
        },
      };
    };
    const texts = [
      ...[
        '{{name}}',
        '{{ path.basename }}',
        '{{path[1]}}',
        '{{path.basenameNormalized}}',
        '{{stage}}',
        '{{values.stage}}',
        '{{nested.key}}',
        '{{path.filename}}',
      ],
      ...[
        '{{.name}}',
        '{{ .path.basename }}',
        '{{ index .path.segments 1 }}',
        '{{ .path.path | normalize }}',
        '{{ .stage | default "none" }}',
        '{{ .nested.key }}',
      ],
      ...[
        '{{ if eq (dig "stage" "" .) "dev" }}yes{{ else }}no{{ end }}',
        '{{ .absent }}',
        '{{ nonsense }}',
        '{{ .name | upper | trunc 2 }}',
      ],
    ];
    const oldNames: Record<string, string> = {
      folders: '{{path.basenameNormalized}}',
      excluded: 'same',
      deep: '{{path.basenameNormalized}}',
      matrix: '{{path.basenameNormalized}}-{{stage}}',
    };
    const modes = [{}, { goTemplate: true }, { goTemplate: true, goTemplateOptions: ['missingkey=error'] }];
    const cases = sample(
      fc.tuple(fc.constantFrom(...Object.keys(generatorsOf(''))), fc.constantFrom(...texts), fc.constantFrom(...modes)),
      60,
    );
    let sets: any[] = [];
    const root = await committed((repoURL) => {
      sets = cases.map(([generator, text, mode]) => {
        const name = 'goTemplate' in mode ? 'a{{ toJson . | sha1sum | trunc 9 }}' : (oldNames[generator] ?? '{{name}}');
        const { spec } = application('', 0, [
          { repoURL: 'https://charts.example.test', chart: 'web', targetRevision: '1.0.0' },
        ]);
        const template = { metadata: { name, annotations: { text } }, spec };
        return object('argoproj.io/v1alpha1', 'ApplicationSet', 'set', 'argocd', {
          spec: { ...mode, generators: [generatorsOf(repoURL)[generator]], template },
        });
      });
      return {
        ...Object.fromEntries(sets.map((set, index) => [`sets/${index}.yaml`, [set]])),
        'apps/one/config.yaml': 'name: one\nstage: dev\nnested: { key: 1 }',
        'apps/Two_2/config.yaml': '- { name: two, stage: prod }\n- { name: three, stage: dev }',
        'apps/one/inner/config.yaml': 'name: inner\nstage: dev',
        'apps/.hidden/settings.json': '{ "name": "hidden", "stage": "dev" }',
      };
    });
    const results = [];
    for (const [index, input] of cases.entries()) {
      const body = JSON.stringify({ applicationSet: sets[index] });
      const response = await argo.request('/api/v1/applicationsets/generate', {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body,
      });
      const { applications = [] } = (await response.json()) as any;
      const isSound =
        response.ok && new Set(applications.map(({ metadata }: any) => metadata.name)).size === applications.length;
      const textOf = ({ metadata }: any) => metadata.annotations.text;
      results.push({
        input,
        theirs: isSound ? sorted(applications.map(textOf)) : REFUSED,
        ours: await ours(root, `sets/${index}.yaml`, 'ApplicationSet set', textOf),
      });
    }
    expectAgreement(results);
  });
});

describe('Flux', () => {
  async function compare(input: unknown, files: Fixture, spec: object, describe: (manifest: any) => unknown) {
    const sync = kustomization('app', spec);
    const root = writeRepository(lab, { ...files, 'cluster/sync.yaml': [sync] });
    const theirs = await fluxBuild(lab, root, sync).then(
      (objects) => sorted(objects.map(describe)),
      () => REFUSED,
    );
    return { input, theirs, ours: await ours(root, 'cluster', 'app', describe) };
  }

  test('builds the same of a folder', async () => {
    const settings = fc.constantFrom({}, { targetNamespace: 'moved' }, { namePrefix: 'f-' });
    const results = [];
    for (const [files, spec] of sample(fc.tuple(contents, settings), 40)) {
      const idOf = ({ kind, metadata }: any) => [kind, metadata.namespace, metadata.name];
      results.push(
        await compare([files, spec], { ...below('app', files), 'shared.yaml': [configMap('shared')] }, spec, idOf),
      );
    }
    expectAgreement(results);
  });

  test('sets the same common metadata', async () => {
    const [own, common] = [{ team: 'own', tier: 'web' }, { team: 'common' }];
    const pod = { metadata: { labels: own }, spec: { containers: [{ name: 'a', image: 'a' }] } };
    const web = object('apps/v1', 'Deployment', 'web', 'default', {
      metadata: { labels: own, annotations: own },
      spec: { template: pod },
    });
    const marksOf = ({ metadata, spec }: any) =>
      [metadata.labels, metadata.annotations, spec.template.metadata.labels].map(({ team, tier }) => `${team} ${tier}`);
    const spec = { commonMetadata: { labels: common, annotations: common } };
    const result = await compare('', { 'app/a.yaml': [web] }, spec, marksOf);
    expect(result.theirs).toEqual(['["common web","common web","own web"]']);
    expect(result.ours).toEqual(result.theirs);
  });

  test('substitutes the same, down to the type', async () => {
    const pieces = [
      ...[
        '${WORD}',
        '${PORT}',
        '${FLAG}',
        '${EMPTY}',
        '$WORD',
        '$${WORD}',
        '$$',
        'text',
        '${QUOTE:="}${PORT}${QUOTE:="}',
      ],
      ...[
        '${ABSENT:=a}',
        '${EMPTY:-b}',
        '${ABSENT=c}',
        '${WORD:1:2}',
        '${WORD^^}',
        '${WORD,}',
        '${#WORD}',
        '${WORD/o/0}',
        '${WORD//o/0}',
        '${WORD#f*}',
        '${WORD%d}',
        '${ABSENT:=${WORD}}',
      ],
      ...['${QUOTE:="}', '${a.b}', '${WORD-a}', '${WORD', '${}', '${.a}'],
    ];
    const postBuild = { substitute: { WORD: 'food', PORT: '8080', FLAG: 'true', EMPTY: '' } };
    const texts = [
      ...pieces,
      ...sample(fc.array(fc.constantFrom(...pieces), { minLength: 2, maxLength: 3 }), 15).map((parts) =>
        parts.join('-'),
      ),
    ];
    const results = [];
    for (const text of texts) {
      const files = { 'app/a.yaml': [object('example.test/v1', 'Widget', 'a', 'default', { spec: { text } })] };
      results.push(await compare(text, files, { postBuild }, ({ spec }) => spec));
    }
    expectAgreement(results);
    // This is the advice for a number that must stay text.
    expect(results.find(({ input }) => input === '${QUOTE:="}${PORT}${QUOTE:="}')!.theirs).toEqual(['{"text":"8080"}']);
  });
});
