// What a change to an existing repository deletes or leaves without effect, and what only seems to.
import { checkRepository } from '../../lib/workflows/check';
import { Clone } from '../lab/clone';
import { useLab } from '../lab/lab';
import {
  application,
  asText,
  chartSource,
  checkChange,
  configMap,
  type Fixture,
  folder,
  helmRelease,
  kustomization,
  namespace,
  object,
  onFlux,
  URL,
  writeRepository,
} from '../lab/repository';
import { widgetCrd } from '../support/charts';
import { CLAIM } from '../support/fleet';

const lab = useLab();
const codesOf = async (before: Fixture, change: Fixture, entry = '') =>
  (await checkChange(lab, before, change, entry)).map(({ severity, code }) => `${severity} ${code}`);

const [REMOVAL, OPERATOR, CONTROLLER] = [
  'error unsafe-removal',
  'fluxcd.controlplane.io',
  'kustomize.toolkit.fluxcd.io',
];
const claim = (annotations?: object) =>
  object('v1', 'PersistentVolumeClaim', 'data', 'default', { metadata: { annotations }, spec: CLAIM });
const other = configMap('other', 'default');
const kept = (prefix: string) => ({ [`${prefix}/prune`]: 'disabled' });
const chart = (path: string, template: string, name = 'web', version = '1.0.0'): Fixture => ({
  [`${path}/Chart.yaml`]: `apiVersion: v2\nname: ${name}\nversion: ${version}\n`,
  [`${path}/templates/all.yaml`]: template,
});
const release = (path: string, spec = {}) =>
  helmRelease('web', {
    chart: {
      spec: {
        chart: path,
        reconcileStrategy: 'Revision',
        sourceRef: { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' },
      },
    },
    ...spec,
  })[1];
const instance = (path: string) =>
  object(`${OPERATOR}/v1`, 'FluxInstance', 'flux', 'flux-system', {
    spec: { sync: { kind: 'GitRepository', url: URL, ref: 'refs/heads/main', path } },
  });
const pruning = (name: string, path = name) => {
  const plain = application(name, 0, [folder(path)], { syncPolicy: { automated: { prune: true } } });
  return { ...plain, metadata: { ...plain.metadata, finalizers: ['resources-finalizer.argocd.argoproj.io'] } };
};

describe('an annotation that keeps a PVC', () => {
  const inSet = (resources: object[], spec = {}) =>
    onFlux([object(`${OPERATOR}/v1`, 'ResourceSet', 'shop', 'default', { spec: { resources, ...spec } })]);

  test.each([
    ['a Kustomization', onFlux, CONTROLLER, OPERATOR],
    ['a ResourceSet', inSet, OPERATOR, CONTROLLER],
  ])('counts in %s only if it is that of its own controller', async (_, holding, own, foreign) => {
    expect(await codesOf(holding([claim(kept(own)), other]), holding([other]))).toEqual([]);
    expect(await codesOf(holding([claim(kept(foreign)), other]), holding([other]))).toEqual([REMOVAL]);
    const common = { commonMetadata: { annotations: kept(own) } };
    expect(await codesOf(holding([claim(), other], common), holding([other], common))).toEqual([]);
  });

  test.each([
    ['keep', []],
    ['keep-forever', [REMOVAL]],
  ])("counts only with Helm's own word: %s", async (policy, codes) => {
    const template = asText(claim({ 'helm.sh/resource-policy': policy }), other);
    const before = { ...onFlux([release('./web')]), ...chart('web', template) };
    expect(await codesOf(before, chart('web', asText(other)))).toEqual(codes);
  });

  test("counts in a HelmRelease's commonMetadata", async () => {
    const common = { commonMetadata: { annotations: { 'helm.sh/resource-policy': 'keep' } } };
    const before = { ...onFlux([release('./web', common)]), ...chart('web', asText(claim(), other)) };
    expect(await codesOf(before, chart('web', asText(other)))).toEqual([]);
  });
});

describe('a chart in Git under Flux', () => {
  const before = { ...onFlux([release('./web')]), ...chart('web', asText(claim())) };

  test('is installed anew for another name in Chart.yaml, and not for another folder', async () => {
    expect(await codesOf(before, chart('web', asText(claim()), 'site'))).toEqual(['error reinstall']);
    const moved = { web: undefined, ...onFlux([release('./charts/site')]), ...chart('charts/site', asText(claim())) };
    expect(await codesOf(before, moved)).toEqual([]);
  });

  test('may lose a PVC that only a first install renders', async () => {
    const change = chart('web', `{{ if .Release.IsInstall }}\n${asText(claim())}\n{{ end }}`);
    expect(await codesOf(before, change)).toEqual(['warning unjudged-change']);
  });

  test.each([
    [{}, ['warning no-effect']],
    [{ upgrade: { crds: 'CreateReplace' } }, []],
  ])('with %j, a change to its crds folder gives %j', async (spec, codes) => {
    const crds = (...versions: string[]) => ({ 'web/crds/a.yaml': [widgetCrd('a.example.test', versions)] });
    const old = { ...before, ...onFlux([release('./web', spec)]), ...crds('v1') };
    expect(await codesOf(old, crds('v2', 'v1'))).toEqual(codes);
  });
});

describe('a sync that leaves a chart is judged by what it holds', () => {
  const APPS = { 'with-data/all.yaml': [claim()], 'without/all.yaml': [other] };

  test.each<[string, (name: string) => object, Fixture]>([
    ['Argo CD', pruning, { 'root.yaml': [pruning('root', 'web')] }],
    // Helm deletes it although the unit does not prune.
    ['Flux', kustomization, onFlux([release('./web')], { prune: false })],
  ])('under %s', async (engine, sync, root) => {
    const listing = (...names: string[]) => chart('web', asText(...names.map((name) => sync(name))));
    const [before, entry] = [
      { ...root, ...APPS, ...listing('with-data', 'without') },
      engine === 'Flux' ? 'clusters/oak' : 'root.yaml',
    ];
    expect(await codesOf(before, listing('with-data'), entry)).toEqual([]);
    expect(await codesOf(before, listing('without'), entry)).toEqual([REMOVAL]);
  });
});

test('a Kustomization that moves out of a chart may be deleted on the way', async () => {
  const before = {
    ...onFlux([release('./web')]),
    ...chart('web', asText(kustomization('blog'), other)),
    'blog/all.yaml': [claim()],
  };
  const change = { ...onFlux([release('./web'), kustomization('blog')]), ...chart('web', asText(other)) };
  expect(await codesOf(before, change, 'clusters/oak')).toEqual(['error unsafe-move']);
});

test.each(['a', 'b'])('"%s" may delete the Namespace that it has shared', async (name) => {
  const objectsOf = (one: string) => [configMap(one, 'default')];
  const before = {
    'root.yaml': [pruning('a'), pruning('b')],
    'a/all.yaml': [namespace('shop'), ...objectsOf('a')],
    'b/all.yaml': [namespace('shop'), ...objectsOf('b')],
  };
  expect(await codesOf(before, { [`${name}/all.yaml`]: objectsOf(name) })).toEqual(['error unsafe-move']);
});

test('a FluxInstance that starts at another folder deletes what that folder lacks', async () => {
  const before = { ...onFlux([claim()]), 'clusters/oak/flux.yaml': [instance('clusters/oak')] };
  const moved = (...objects: object[]) => ({
    'clusters/oak/flux.yaml': [instance('next')],
    'next/all.yaml': [instance('next'), ...objects],
  });
  expect(await codesOf(before, moved(), 'clusters/oak')).toEqual([REMOVAL]);
  expect(await codesOf(before, moved(kustomization('shop')), 'clusters/oak')).toEqual([]);
});

test('"ensure: absent" drops a database', async () => {
  const database = (ensure?: string) =>
    onFlux([object('postgresql.cnpg.io/v1', 'Database', 'shop', 'default', { spec: { name: 'shop', ensure } })]);
  expect(await codesOf(database(), database('absent'))).toContain('error data-loss');
  expect(await codesOf(database('absent'), database('absent'))).not.toContain('error data-loss');
});

test.each<[object, string[]]>([
  [{ namePrefix: 'new-' }, [REMOVAL]],
  [
    { patches: [{ patch: asText({ ...claim(), spec: { accessModes: ['ReadWriteMany'] } }) }] },
    ['error immutable-field'],
  ],
  [{ commonAnnotations: { team: 'shop' } }, []],
])('a kustomization that sets %j for its helmCharts gives %j', async (settings, codes) => {
  const listing = (more = {}) => ({
    'shop/kustomization.yaml': JSON.stringify({ helmCharts: [{ name: 'web', releaseName: 'web' }], ...more }),
  });
  const before = {
    'root.yaml': [pruning('shop'), configMap('argocd-cm', 'argocd', { 'kustomize.buildOptions': '--enable-helm' })],
    ...chart('shop/charts/web', asText(claim())),
    ...listing(),
  };
  expect(await codesOf(before, listing(settings))).toEqual(codes);
});

describe('a source', () => {
  const sourced = (spec: object, name = 'other') => {
    const source = object('source.toolkit.fluxcd.io/v1', 'GitRepository', name, 'flux-system', {
      spec: { interval: '1h', url: URL, ref: { branch: 'main' }, ...spec },
    });
    return {
      'clusters/oak/sync.yaml': [source, kustomization('shop', { sourceRef: { kind: 'GitRepository', name } })],
    };
  };
  const FILES = { 'shop/data/all.yaml': [claim()], 'shop/more/all.yaml': [other] };
  const including = (fromPath: string) => ({
    include: [{ repository: { name: 'flux-system' }, fromPath, toPath: 'shop/in' }],
  });

  test.each<[object, object, string[]]>([
    [{}, { sparseCheckout: ['shop/more'] }, [REMOVAL]],
    [{}, { sparseCheckout: ['shop'] }, []],
    [{}, { ref: { branch: 'next' } }, ['warning unjudged-change']],
    [{}, { url: 'ssh://git@git.example.test/ops/fleet.git' }, []],
  ])('that changes from %j to %j gives %j', async (was, now, codes) => {
    expect(await codesOf({ ...FILES, ...sourced(was) }, sourced(now), 'clusters/oak')).toEqual(codes);
  });

  test('that includes another folder no longer has the old one', async () => {
    const before = { 'shop/all.yaml': [other], 'a/all.yaml': [claim()], 'b/all.yaml': [configMap('b', 'default')] };
    const change = sourced(including('b'));
    expect(await codesOf({ ...before, ...sourced(including('a')) }, change, 'clusters/oak')).toEqual([REMOVAL]);
  });

  test('that was not fetched may lose anything with a new version', async () => {
    const listing = (version: string) => ({
      'shop/kustomization.yaml': `resources: [all.yaml, "https://git.example.test/ops/base//db?ref=${version}"]`,
    });
    expect(await codesOf({ ...onFlux([other]), ...listing('v1') }, listing('v2'))).toEqual(['warning unjudged-change']);
  });
});

test('Flux prunes what it was told only to create', async () => {
  const before = onFlux([claim({ [`${CONTROLLER}/ssa`]: 'IfNotPresent' }), other]);
  expect(await codesOf(before, onFlux([other]))).toEqual([REMOVAL]);
});

test('a root that leaves its own folder deletes itself', async () => {
  const root = (metadata = {}) => {
    const plain = kustomization('flux-system', { path: './clusters/oak' });
    return { 'clusters/oak/flux-system/gotk-sync.yaml': [{ ...plain, metadata: { ...plain.metadata, ...metadata } }] };
  };
  const change = { 'clusters/oak/flux-system': undefined };
  expect(await codesOf({ ...onFlux([claim()]), ...root() }, change)).toEqual([REMOVAL]);
  expect(await codesOf({ ...onFlux([claim()]), ...root({ annotations: kept(CONTROLLER) }) }, change)).toEqual([]);
  const operated = { 'clusters/oak/flux.yaml': [instance('clusters/oak')] };
  expect(await codesOf({ ...onFlux([claim()]), ...root(), ...operated }, change)).toEqual([]);
});

describe("Argo CD's sync options", () => {
  const OPTIONS = 'argocd.argoproj.io/sync-options';
  const shop = (objects: object[], ...syncOptions: string[]): Fixture => ({
    'root.yaml': [
      application('shop', 0, [folder('shop')], { syncPolicy: { automated: { prune: true }, syncOptions } }),
    ],
    'shop/all.yaml': objects,
  });

  test.each<[string, Fixture, Fixture, string[]]>([
    ['keep a PVC', shop([claim(), other], 'Prune=false'), shop([other], 'Prune=false'), []],
    ['end with the same commit', shop([claim(), other], 'Prune=false'), shop([other]), [REMOVAL]],
    [
      "give way to the PVC's",
      shop([claim({ [OPTIONS]: 'Prune=true' }), other], 'Prune=false'),
      shop([other], 'Prune=false'),
      [REMOVAL],
    ],
    ['may have spaces', shop([claim({ [OPTIONS]: 'Delete=false, Prune=false' }), other]), shop([other]), []],
    ['need their commas', shop([claim({ [OPTIONS]: 'Delete=false Prune=false' }), other]), shop([other]), [REMOVAL]],
    [
      'replace a PVC for any edit',
      shop([claim({ [OPTIONS]: 'Force=true,Replace=true' })]),
      shop([claim({ [OPTIONS]: 'Force=true,Replace=true', note: 'new' })]),
      ['error data-loss'],
    ],
  ])('%s', async (_, before, change, codes) => {
    expect(await codesOf(before, change)).toEqual(codes);
  });
});

test.each([
  [['prod', 'stage', 'test'], 'warning'],
  [['prod'], 'error'],
])('a selector of made-up clusters that now takes %j gives the %s', async (values, severity) => {
  const picking = (envs: string[]) => {
    const selector = { matchExpressions: [{ key: 'env', operator: 'In', values: envs }] };
    const spec = { ...pruning('shop').spec, destination: { server: '{{server}}', namespace: 'default' } };
    const template = { metadata: { name: 'shop-{{name}}' }, spec };
    const generators = [{ clusters: { selector } }];
    return {
      'root.yaml': [
        object('argoproj.io/v1alpha1', 'ApplicationSet', 'shop', 'argocd', { spec: { generators, template } }),
      ],
    };
  };
  const before = { ...picking(['prod', 'stage']), 'shop/all.yaml': [claim()] };
  expect(await codesOf(before, picking(values))).toEqual([`${severity} unsafe-removal`]);
  expect(await codesOf(before, { ...picking(values), 'shop/all.yaml': [other] })).toEqual([REMOVAL]);
});

test('a commit from before .keelsonrc is read with the same entries', async () => {
  const template = `{{ range .Values.apps }}\n---\n${asText(pruning('{{ . }}'))}\n{{ end }}`;
  const before = {
    ...chart('root', template),
    'prod.yaml': 'apps: [a, b]',
    'a/all.yaml': [claim()],
    'b/all.yaml': [other],
  };
  const change = { '.keelsonrc': 'entries: [{ path: root, values: [prod.yaml] }]', 'prod.yaml': 'apps: [b]' };
  expect(await codesOf(before, change)).toEqual([REMOVAL]);
});

test('an Argo CD root that moves out of its folder deletes itself', async () => {
  const root = [pruning('root', 'argocd')];
  const before = { 'argocd/root.yaml': root, 'argocd/shop.yaml': [pruning('shop')], 'shop/all.yaml': [claim()] };
  expect(await codesOf(before, { 'argocd/root.yaml': undefined, 'start/root.yaml': root })).toEqual([REMOVAL]);
});

test('an entry that is renamed as .keelsonrc is added is still guarded', async () => {
  const before = { ...onFlux([claim(), other]), 'clusters/elm/all.yaml': [configMap('elm', 'default')] };
  const change = {
    '.keelsonrc': 'entries: [clusters/ash, clusters/elm]',
    'clusters/oak': undefined,
    'clusters/ash/sync.yaml': [kustomization('shop')],
    'shop/all.yaml': [other],
  };
  expect(await codesOf(before, change)).toEqual([REMOVAL]);
});

test('a root whose folder is gone fails, and so prunes nothing', async () => {
  const root = [kustomization('flux-system', { path: './clusters/oak' })];
  const before = { ...onFlux([claim()]), 'clusters/oak/flux-system/gotk-sync.yaml': root };
  const change = { 'clusters/oak': undefined, 'clusters/elm/sync.yaml': [kustomization('shop')] };
  expect(await codesOf(before, change)).toEqual([]);
});

test('a chart that is not locked may bring the CRD that a file had', async () => {
  const before = onFlux([widgetCrd('a.example.test'), other]);
  expect(await codesOf(before, onFlux([other]))).toEqual([REMOVAL]);
  expect(await codesOf(before, onFlux([...helmRelease('web'), other]))).toEqual(['warning unjudged-change']);
});

test('a clone that lacks the content of a file is not compared', async () => {
  const clone = new Clone(lab, 'damaged');
  writeRepository(lab, { ...onFlux([claim()]), 'a.txt': 'a' }, undefined, clone.dir);
  await clone.git('init', '--quiet');
  await clone.commit();
  const id = (await clone.git('rev-parse', 'HEAD:a.txt')).trim();
  clone.remove(`.git/objects/${id.slice(0, 2)}/${id.slice(2)}`);
  await expect(checkRepository(clone.dir, { base: 'HEAD' })).rejects.toThrow('lacks the content of a.txt');
});

describe('a change to what Keelson cannot read', () => {
  const UNJUDGED = ['warning unjudged-change'];
  const cipher = (data: string) => `ENC[AES256_GCM,data:${data},iv:aQ==,tag:dA==,type:str]`;
  const sops = { mac: cipher('bQ=='), age: [{ recipient: 'age1a', enc: 'a' }] };
  const encrypted = (home: string, entries: Record<string, string>) =>
    object('v1', 'Secret', 'settings', home, { stringData: entries, sops });
  const sealed = (home: string, encryptedData: Record<string, string>) =>
    object('bitnami.com/v1alpha1', 'SealedSecret', 'settings', home, { spec: { encryptedData } });
  const KEYS = {
    CLASS: cipher('YQ=='),
    HOST: cipher('YQ=='),
    DB_PASSWORD: cipher('YQ=='),
    'values.yaml': cipher('YQ=='),
  };
  const unjudged = async (before: Fixture, change: Fixture) =>
    (await codesOf(before, change)).filter((code) => /unjudged|^error/.test(code));

  test.each([
    ['CLASS', encrypted, UNJUDGED],
    ['CLASS', sealed, UNJUDGED],
    ['HOST', encrypted, []],
    ['DB_PASSWORD', encrypted, []],
  ])('the variable %s', async (name, holder, codes) => {
    const variables = { CLASS: KEYS.CLASS, HOST: KEYS.HOST, DB_PASSWORD: KEYS.DB_PASSWORD };
    const postBuild = { substituteFrom: [{ kind: 'Secret', name: 'settings' }] };
    const before = {
      ...onFlux(
        [
          { ...claim(), spec: { ...CLAIM, storageClassName: '${CLASS}' } },
          configMap('web', 'default', { host: '${HOST}' }),
          ...helmRelease('web', { values: { password: '${DB_PASSWORD}' } }),
        ],
        { postBuild },
      ),
      'clusters/oak/settings.yaml': [holder('flux-system', variables)],
    };
    const change = { 'clusters/oak/settings.yaml': [holder('flux-system', { ...variables, [name]: cipher('Yg==') })] };
    expect(await unjudged(before, change)).toEqual(codes);
  });

  test.each<[object, string, string[]]>([
    [{}, 'values.yaml', UNJUDGED],
    [{}, 'HOST', []],
    [{ valuesKey: 'CLASS', targetPath: 'persistence.class' }, 'CLASS', UNJUDGED],
    [{ valuesKey: 'DB_PASSWORD', targetPath: 'auth.password' }, 'DB_PASSWORD', []],
  ])('"valuesFrom" with %j, and the key %s', async (entry, key, codes) => {
    const withKeys = (keys: Record<string, string>) =>
      onFlux(
        [
          ...helmRelease('web', { valuesFrom: [{ kind: 'Secret', name: 'settings', ...entry }] }),
          encrypted('default', keys),
        ],
        { prune: false, decryption: { provider: 'sops' } },
      );
    expect(await unjudged(withKeys(KEYS), withKeys({ ...KEYS, [key]: cipher('Yg==') }))).toEqual(codes);
  });

  const withValues = (file: string, holder = {}): Fixture => {
    const sources = [chartSource('web', { valueFiles: [file] }), { repoURL: URL, ref: 'values', ...holder }];
    return {
      'root.yaml': [application('shop', 0, sources, { syncPolicy: { automated: { prune: true } } }), pruning('blog')],
      'blog/all.yaml': [other],
    };
  };

  test('the revision of a repository that only has values for Argo CD', async () => {
    const at = (targetRevision: string) =>
      withValues('$values/web.yaml', { repoURL: 'https://git.example.test/ops/values', targetRevision });
    expect(await unjudged(at('v1'), at('v2'))).toEqual(UNJUDGED);
    expect(await unjudged(at('v1'), { 'notes.txt': 'a' })).toEqual([]);
  });

  test.each([
    ['persistence', UNJUDGED],
    ['password', []],
  ])('the value %s in an encrypted file for Argo CD', async (key, codes) => {
    const values = { persistence: cipher('YQ=='), password: cipher('YQ=='), sops };
    const before = { ...withValues('$values/values/web.yaml'), 'values/web.yaml': [values] };
    const edited = { ...values, [key]: cipher('Yg=='), sops: { ...sops, mac: cipher('Yg==') } };
    expect(await unjudged(before, { 'values/web.yaml': [edited] })).toEqual(codes);
  });
});

// Flux's and Argo CD's real controllers have deleted a PVC in each of these ways.
describe('a commit that the engine applies in several steps', () => {
  const [DATA, LEFT] = [{ 'shop/all.yaml': [claim(), other] }, { 'shop/all.yaml': [other] }];
  const blog = { 'blog/all.yaml': [configMap('blog', 'default')] };
  const listing = (...syncs: object[]) => ({ 'clusters/oak/sync.yaml': [kustomization('blog'), ...syncs], ...blog });
  const shop = kustomization('shop');
  const guarded = { ...shop, metadata: { ...shop.metadata, annotations: kept(CONTROLLER) } };
  const orphaning = (spec = {}) => kustomization('shop', { deletionPolicy: 'Orphan', ...spec });
  const moved = { ...listing(kustomization('shop', { path: './next' })), 'next/all.yaml': [claim(), other] };

  test.each<[string, object, Fixture, string[]]>([
    ['a Kustomization that stays on the cluster still prunes', guarded, { ...listing(), ...LEFT }, [REMOVAL]],
    ['it prunes nothing once its folder is gone', guarded, { ...listing(), shop: undefined }, []],
    ['a Kustomization may prune just before it goes', orphaning(), { ...listing(), ...LEFT }, [REMOVAL]],
    ['the advice for that works', orphaning({ prune: false }), { ...listing(), ...LEFT }, []],
    ['the old path may be read once more', shop, { ...moved, ...LEFT }, [REMOVAL]],
    ['an old path that is gone fails', shop, { ...moved, shop: undefined }, []],
    ['an old path that keeps the PVC is safe', shop, moved, []],
  ])('%s', async (_, sync, change, codes) => {
    expect(await codesOf({ ...listing(sync), ...DATA }, change, 'clusters/oak')).toEqual(codes);
  });

  const switched = (condition: string, values: object) => ({
    ...onFlux([release('./web', { values })]),
    ...chart('web', `{{ if ${condition} }}\n${asText(claim())}\n{{ end }}\n---\n${asText(other)}`),
  });

  test.each<[string, object, string[]]>([
    ['.Values.storage', { storage: true }, [REMOVAL]],
    ['.Values.storage', { storage: true, persist: true }, [REMOVAL]],
    ['or .Values.storage .Values.persist', { storage: true }, [REMOVAL]],
    ['or .Values.storage .Values.persist', { storage: true, persist: true }, []],
  ])('a chart that now asks for %s, with the values %j', async (condition, values, codes) => {
    expect(await codesOf(switched('.Values.persist', { persist: true }), switched(condition, values))).toEqual(codes);
  });

  const [OPTIONS, HOOK] = ['argocd.argoproj.io/sync-options', 'argocd.argoproj.io/hook'];
  const onArgo = (objects: object[], syncPolicy = {}): Fixture => ({
    'root.yaml': [
      application('shop', 0, [folder('shop')], { syncPolicy: { automated: { prune: true }, ...syncPolicy } }),
    ],
    'shop/all.yaml': objects,
  });

  test.each<[object, string[], string[]]>([
    [{ [OPTIONS]: 'Force=true,Replace=true' }, [], ['error data-loss']],
    [{ [OPTIONS]: 'Force=true,Replace=true' }, ['ApplyOutOfSyncOnly=true'], []],
    [{ [HOOK]: 'PreSync' }, [], ['warning data-loss']],
    [{ [HOOK]: 'PreSync', [`${HOOK}-delete-policy`]: 'HookSucceeded' }, [], []],
  ])('a PVC with %j under %j, beside an edit', async (annotations, syncOptions, codes) => {
    const beside = (one: object) => onArgo([claim(annotations), one], { syncOptions });
    expect(await codesOf(beside(other), beside(configMap('new', 'default')))).toEqual(codes);
  });

  test('an approval is not needed once the same commit takes its option off', async () => {
    const before = onArgo([claim(), other], { syncOptions: ['Prune=confirm'] });
    expect(await codesOf(before, onArgo([other]))).toEqual([REMOVAL]);
  });

  test.each([
    [true, [REMOVAL]],
    [false, []],
  ])('an old path that is empty, with allowEmpty: %s', async (allowEmpty, codes) => {
    const syncPolicy = { automated: { prune: true, allowEmpty } };
    const change = {
      'root.yaml': [application('shop', 0, [folder('shop/prod')], { syncPolicy })],
      'shop/all.yaml': undefined,
      'shop/prod/all.yaml': [claim()],
    };
    expect(await codesOf(onArgo([claim()], syncPolicy), change)).toEqual(codes);
  });

  test('an ApplicationSet may look for its old folders once more', async () => {
    const generating = (top: string) => {
      const generators = [{ git: { repoURL: URL, revision: 'main', directories: [{ path: `${top}/*` }] } }];
      const template = { metadata: { name: '{{path.basename}}' }, spec: pruning('shop', '{{path}}').spec };
      return {
        'root.yaml': [
          object('argoproj.io/v1alpha1', 'ApplicationSet', 'all', 'argocd', { spec: { generators, template } }),
        ],
        [`${top}/shop/all.yaml`]: [claim()],
      };
    };
    expect(await codesOf(generating('apps'), { apps: undefined, ...generating('workloads') })).toEqual([REMOVAL]);
  });

  test('files that the old settings cannot apply are safe', async () => {
    const unplaced = object('v1', 'PersistentVolumeClaim', 'data', undefined, { spec: CLAIM });
    expect(await codesOf(onFlux([claim()]), onFlux([unplaced], { targetNamespace: 'default' }))).toEqual([]);
  });

  test('a prune that waits for approval is a warning', async () => {
    const before = onArgo([claim({ [OPTIONS]: 'Prune=confirm' }), other]);
    expect(await codesOf(before, onArgo([other]))).toEqual(['warning unsafe-removal']);
  });

  test.each([
    [{ 'argocd.argoproj.io/tracking-id': 'shop:/Namespace:/default' }, [REMOVAL]],
    [{ team: 'shop' }, []],
  ])('a Namespace that an Application no longer manages with %j', async (annotations, codes) => {
    const syncOptions = ['CreateNamespace=true'];
    const before = onArgo([other], { syncOptions, managedNamespaceMetadata: { annotations } });
    expect(await codesOf(before, onArgo([other], { syncOptions }))).toEqual(codes);
  });
});

describe('a ResourceSet with inputs from a provider', () => {
  const provider = (type: string, team = 'shop') =>
    object(`${OPERATOR}/v1`, 'ResourceSetInputProvider', 'teams', 'default', {
      metadata: { labels: { team } },
      spec: { type, defaultValues: { name: 'data' }, ...(type !== 'Static' && { url: 'https://github.com/a/b' }) },
    });
  const set = (resources: object[], from: object = { name: 'teams' }) =>
    object(`${OPERATOR}/v1`, 'ResourceSet', 'shop', 'default', {
      spec: { inputsFrom: [{ kind: 'ResourceSetInputProvider', ...from }], resources },
    });
  const templated = { ...claim(), metadata: { name: '<< inputs.name >>', namespace: 'default' } };
  const guarded = async (before: object[], now: object[]) =>
    (await codesOf(onFlux(before), onFlux(now))).filter((code) => /unsafe|unjudged|missing/.test(code));

  test.each([
    [claim(), [REMOVAL]],
    [templated, ['warning unjudged-change']],
  ])('that only the cluster knows loses %j', async (lost, codes) => {
    const dynamic = provider('GitHubBranch');
    expect(await guarded([dynamic, set([lost, other])], [dynamic, set([other])])).toEqual(codes);
  });

  test('deletes its objects once its selector picks nothing', async () => {
    const picking = set([templated], { selector: { matchLabels: { team: 'shop' } } });
    expect((await guarded([provider('Static'), picking], [provider('Static', 'blog'), picking])).sort()).toEqual([
      REMOVAL,
      'warning missing-reference',
    ]);
  });
});

describe('an ApplicationSet whose Applications only the cluster knows', () => {
  const set = (generator: object, source: object) => ({
    'root.yaml': [
      object('argoproj.io/v1alpha1', 'ApplicationSet', 'shop', 'argocd', {
        spec: {
          generators: [generator],
          template: { metadata: { name: 'shop-{{name}}' }, spec: { ...pruning('shop').spec, sources: [source] } },
        },
      }),
      pruning('blog'),
    ],
    'blog/all.yaml': [other],
  });
  const REQUESTS = { pullRequest: { github: { owner: 'a', repo: 'b' } } };
  const guarded = async (before: Fixture, change: Fixture) =>
    (await codesOf(before, change)).filter((code) => /unsafe|unjudged/.test(code));

  test('may apply any file, or the same file under another name', async () => {
    const before = { ...set(REQUESTS, folder('teams/{{name}}')), 'teams/a/data.yaml': [claim()] };
    expect(await guarded(before, { 'teams/a/data.yaml': undefined })).toEqual(['warning unjudged-change']);
    expect(await guarded(before, { 'teams/a/data.yaml': undefined, 'teams/a/pvc.yaml': [claim()] })).toEqual([]);
    expect(await guarded(before, set(REQUESTS, folder('groups/{{name}}')))).toEqual(['warning unjudged-change']);
  });

  test('reads the values files of the real clusters', async () => {
    const before = {
      ...set({ clusters: {} }, folder('web', { helm: { valueFiles: ['values-{{name}}.yaml'] } })),
      ...chart('web', `{{ if .Values.keeps }}\n${asText(claim())}\n{{ end }}`),
      'web/values-oak.yaml': 'keeps: true',
    };
    expect(await guarded(before, { 'web/values-oak.yaml': 'keeps: false' })).toEqual(['warning unjudged-change']);
  });
});

test('a suppression for one namespace lets no PVC of another go', async () => {
  const elsewhere = { ...claim(), metadata: { name: 'data', namespace: 'kube-public' } };
  const settings = 'suppress: [{ code: unsafe-removal, namespace: default, name: data, reason: Unused. }]';
  const before = onFlux([claim(), elsewhere, other]);
  expect(await codesOf(before, { ...onFlux([elsewhere, other]), '.keelsonrc': settings })).toEqual([]);
  expect(await codesOf(before, { ...onFlux([other]), '.keelsonrc': settings })).toEqual([REMOVAL]);
});

test('a PVC may be in the dependency that has not been fetched', async () => {
  const root = application('shop', 0, [folder('web')], { syncPolicy: { automated: { prune: true } } });
  const needs = (version: string) => ({
    'web/Chart.yaml': `apiVersion: v2\nname: web\nversion: 1.0.0\ndependencies: [{ name: db, version: ${version}, repository: "https://charts.example.test" }]`,
  });
  const before = {
    'root.yaml': [root],
    ...chart('web', asText(other)),
    ...needs('1.0.0'),
    ...chart('web/charts/db', asText(claim()), 'db'),
  };
  const gone = { 'web/charts': undefined };
  expect(await codesOf(before, { ...gone, ...needs('1.1.0') }, 'root.yaml')).toEqual(['warning unjudged-change']);
  const own = { 'root.yaml': [root], ...chart('web', asText(other, claim())) };
  expect(await codesOf(own, { ...chart('web', asText(other)), ...needs('1.1.0') }, 'root.yaml')).toEqual([REMOVAL]);
});

test('a folder that .gitmodules still names is guarded', async () => {
  const files = {
    ...onFlux([other]),
    '.gitmodules': '[submodule "db"]\npath = shop/db',
    'shop/db/all.yaml': [claim()],
  };
  expect(await codesOf(files, { 'shop/db': undefined })).toEqual([REMOVAL]);
});

test('a set whose providers are all outside Git may have made anything', async () => {
  const set = (...resources: object[]) =>
    object(`${OPERATOR}/v1`, 'ResourceSet', 'shops', 'default', {
      spec: { inputsFrom: [{ selector: { matchLabels: { a: 'b' } } }], resources },
    });
  const each = { ...claim(), metadata: { name: '<< inputs.id >>', namespace: 'default' } };
  expect(await codesOf(onFlux([set(each, other)]), onFlux([set(other)]))).toContain('warning unjudged-change');
});
