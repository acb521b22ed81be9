// The real kustomize and Helm read the old repository; tsc and the project's own test judge the result.
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { useLab } from '../lab/lab';
import { claim, deployment, storageClass } from '../lab/old-cluster';
import { KEELSON, REPOSITORY } from '../lab/project';
import {
  after,
  application,
  configMap,
  type Fixture,
  folder,
  kustomization,
  namespace,
  object,
  URL,
  writeRepository,
} from '../lab/repository';
import { readTree } from '../support/files';
import { parseDocuments } from '../support/fleet';

const lab = useLab();
const NEW_URL = 'https://git.example.test/ops/new';
let count = 0;

async function imported(files: Fixture, ...args: string[]) {
  const [old, dir] = [writeRepository(lab, files), join(lab.dir, `project-${++count}`)];
  await lab.run('git', ['init', '--quiet'], { cwd: old });
  await lab.run('git', ['remote', 'add', 'origin', URL], { cwd: old });
  const before = readTree(old);
  const flags = ['--into', dir, '--no-install', '--no-terraform', '--install-from', REPOSITORY];
  const result = await lab.attempt(process.execPath, [KEELSON, 'import', ...args, ...flags], { cwd: old });
  expect(readTree(old)).toEqual(before);
  if (existsSync(dir)) {
    mkdirSync(join(dir, 'node_modules'));
    symlinkSync(REPOSITORY, join(dir, 'node_modules/keelson'));
  }
  const keelson = (...words: string[]) => lab.attempt(process.execPath, [KEELSON, ...words], { cwd: dir });
  return { ...result, old, dir, keelson, read: (path: string) => readFileSync(join(dir, path), 'utf8') };
}

beforeAll(() => symlinkSync(join(REPOSITORY, 'node_modules'), join(lab.dir, 'node_modules')));

const SECRET = `apiVersion: v1
kind: Secret
metadata:
    name: login   # as sops wrote it
stringData:
    password: ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]
sops:
    age:
        - recipient: age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p
          enc: x
    mac: ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]
    encrypted_regex: ^(data|stringData)$
    version: 3.9.0
`;
const MARKER = '# {"$imagepolicy": "flux-system:blog"}';
const RELEASE = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: { name: web, namespace: flux-system }
spec:
  interval: 1h
  targetNamespace: shop
  chart: { spec: { chart: web, version: 1.0.0, sourceRef: { kind: HelmRepository, name: charts } } }
  values:
    # One is enough at night.
    replicas: 1
    host: shop.\${DOMAIN}
    mirrorOf: ${URL}
    image: { repository: registry.example/web, tag: '1.10' }
`;

function fluxCluster(name: string, replicas: number): Fixture {
  const patch = {
    target: { kind: 'HelmRelease' },
    patch: JSON.stringify([{ op: 'replace', path: '/spec/values/replicas', value: replicas }]),
  };
  return {
    [`clusters/${name}/all.yaml`]: [
      object('source.toolkit.fluxcd.io/v1', 'GitRepository', 'flux-system', 'flux-system', {
        spec: { interval: '1m', url: URL, ref: { branch: 'main' } },
      }),
      kustomization('flux-system', { path: `./clusters/${name}`, wait: undefined }),
      kustomization('infra'),
      kustomization('web', {
        ...after('infra'),
        patches: [patch],
        postBuild: { substituteFrom: [{ kind: 'Secret', name: 'variables' }] },
      }),
      kustomization('shop', { ...after('infra', 'web'), targetNamespace: 'shop', decryption: { provider: 'sops' } }),
      kustomization('blog', { ...after('infra'), path: './blog/overlay' }),
    ],
  };
}

const FLUX: Fixture = {
  ...fluxCluster('staging', 1),
  ...fluxCluster('production', 3),
  'infra/all.yaml': [
    namespace('shop'),
    storageClass,
    object('source.toolkit.fluxcd.io/v1', 'HelmRepository', 'charts', 'flux-system', {
      spec: { url: 'https://charts.example.test' },
    }),
  ],
  'web/release.yaml': RELEASE,
  'shop/all.yaml': [deployment('shop'), claim('orders')],
  'shop/login.sops.yaml': SECRET,
  'blog/base/kustomization.yaml': 'resources: [pod.yaml]\nconfigMapGenerator: [{ name: posts, literals: [a=b] }]\n',
  'blog/base/pod.yaml': `apiVersion: v1\nkind: Pod\nmetadata: { name: blog }\nspec:\n  containers:\n    - name: main\n      image: registry.example/blog:1 ${MARKER}\n`,
  'blog/overlay/kustomization.yaml': 'namespace: shop\nresources: [../base]\n',
};

describe('two Flux clusters, into another repository', () => {
  let project: Awaited<ReturnType<typeof imported>>;
  const against = () => project.keelson('diff', '--against', join(project.old, 'clusters/production'));

  test('give a project that compiles, synthesizes and passes its test', async () => {
    project = await imported(FLUX, 'clusters/staging', 'clusters/production', '--repo', NEW_URL);
    expect(project).toMatchObject({
      status: 0,
      output: expect.stringMatching(/staging: 5 units, .* no real difference/),
    });
    await lab.run(join(REPOSITORY, 'node_modules/.bin/tsc'), [], { cwd: project.dir });
    expect(await project.keelson('synth')).toMatchObject({ status: 0 });
    await lab.run(process.execPath, ['--import', 'tsx', '--test', 'test/fleet.test.ts'], { cwd: project.dir });
    expect(await against()).toMatchObject({ status: 0, output: expect.stringContaining('No real differences') });
  });

  test('what they share is written once, with its comments, and only the order that is not inferred', () => {
    expect(project.read('apps/web.ts')).toContain('// One is enough at night.\n      replicas: settings.replicas,');
    expect(project.read('apps/shop.ts')).toContain('new k8s.KubeDeployment(');
    expect(project.read('clusters/production.ts')).toContain('addWeb(engine, { replicas: 3 })');
    expect(project.read('clusters/production.ts').match(/\w+\.addDependency.*/g)).toEqual([
      'shopUnit.addDependency(webUnit);',
    ]);
  });

  test('ciphertext, markers and variables reach the tree, and only a source gets the new address', () => {
    const tree = Object.values(readTree(join(project.dir, 'gitops/staging')));
    expect(tree).toContain(SECRET);
    expect(tree).toContain(FLUX['blog/base/pod.yaml']);
    const [release] = parseDocuments(project.read('gitops/staging/web/manifests.yaml'));
    expect(release.spec.values).toMatchObject({ host: 'shop.${DOMAIN}', mirrorOf: URL, image: { tag: '1.10' } });
    expect(project.read('gitops/staging/root/manifests.yaml')).toContain(`url: ${NEW_URL}`);
  });

  test("Renovate's patterns find the chart and the images", () => {
    const code = project.read('apps/web.ts') + project.read('apps/shop.ts');
    const found = JSON.parse(project.read('renovate.json'))
      .customManagers.filter(({ managerFilePatterns: [files] }: any) =>
        new RegExp(files.slice(1, -1)).test('apps/web.ts'),
      )
      .flatMap(({ matchStrings }: any) => matchStrings)
      .flatMap((pattern: string) => [...code.matchAll(new RegExp(pattern, 'g'))])
      .map(({ groups }: any) => `${groups.depName} ${groups.currentValue}`);
    expect(found.sort()).toEqual(['registry.example/shop 1', 'registry.example/web 1.10', 'web 1.0.0']);
  });

  test.each([
    ['a value', 'clusters/production.ts', 'replicas: 3', 'replicas: 4', 'replicas: 3 -> 4'],
    ['an address in the values', 'apps/web.ts', URL, NEW_URL, 'mirrorOf'],
    ['the pruning', 'apps/infra.ts', "'infra'", "'infra', { prune: false }", 'prunes: true -> false'],
    ['an object', 'apps/shop.ts', "name: 'orders'", "name: 'sales'", 'PersistentVolumeClaim shop/orders'],
  ])('a change to %s is a real difference', async (_, path, from, to, shown) => {
    const text = project.read(path);
    writeFileSync(join(project.dir, path), text.replace(from, to));
    const result = await against();
    writeFileSync(join(project.dir, path), text);
    expect(result).toMatchObject({ status: 1, output: expect.stringContaining(shown) });
  });
});

test('a root that the Flux Operator makes is moved in its values file, and a remote base stays', async () => {
  const values = `instance:\n  sync: { kind: GitRepository, url: "${URL}", ref: refs/heads/main, path: clusters/oak }\n`;
  const release = RELEASE.replace(/ {2}values:.*/s, '  valuesFrom: [{ kind: ConfigMap, name: instance }]\n');
  const remote = 'https://files.example.test/crds.yaml';
  const files = {
    'clusters/oak/kustomization.yaml': `resources: [syncs.yaml, "${remote}"]\n`,
    'clusters/oak/syncs.yaml': [kustomization('infra'), kustomization('flux', after('infra'))],
    'infra/all.yaml': FLUX['infra/all.yaml'],
    'flux/kustomization.yaml':
      'resources: [release.yaml]\nconfigMapGenerator: [{ name: instance, namespace: flux-system, files: [values.yaml] }]\n',
    'flux/release.yaml': release,
    'flux/values.yaml': values,
  };
  const { output, keelson, dir } = await imported(files, 'clusters/oak', '--repo', NEW_URL);
  expect(output).toMatch(/3 units, .* no real difference/);
  await keelson('synth');
  const tree = Object.values(readTree(join(dir, 'gitops/oak'))).join();
  for (const text of ['path: gitops/oak\n', NEW_URL, remote]) expect(tree).toContain(text);
  const fromArtifact = await imported(
    { ...files, 'flux/values.yaml': values.replace('GitRepository', 'OCIRepository') },
    'clusters/oak',
  );
  expect(fromArtifact).toMatchObject({ status: 1, output: expect.stringContaining('of the kind OCIRepository') });
});

test('a folder that only starts the cluster leads to the root that applies it', async () => {
  const { 'clusters/staging/all.yaml': all, ...rest } = FLUX;
  const [source, root, ...syncs] = all as object[];
  const files = { ...rest, 'clusters/staging/start/root.yaml': [source, root], 'clusters/staging/all.yaml': syncs };
  expect((await imported(files, 'clusters/staging/start')).output).toMatch(/5 units, .* no real difference/);
});

describe('Argo CD', () => {
  const watched = application('shop', 0, [folder('shop')]);
  watched.metadata.annotations['argocd.argoproj.io/manifest-generate-paths'] = '/shop';
  const { spec } = application('', 0, [folder('{{path}}')]);
  const generators = [{ git: { repoURL: URL, revision: 'main', directories: [{ path: 'teams/*' }] } }];
  const ARGO: Fixture = {
    'root.yaml': [application('root', 0, [folder('apps')])],
    'apps/all.yaml': [
      watched,
      application('twin', 0, [folder('twin')]),
      object('argoproj.io/v1alpha1', 'ApplicationSet', 'teams', 'argocd', {
        spec: { generators, template: { metadata: { name: '{{path.basename}}' }, spec } },
      }),
    ],
    'shop/all.yaml': [deployment('shop'), configMap('both')],
    'twin/all.yaml': [configMap('both')],
    'teams/red/all.yaml': [configMap('red')],
  };

  test('an ApplicationSet keeps its folders, and an object with two owners is reported', async () => {
    const { output, read, keelson, old } = await imported(ARGO, 'root.yaml', '--yaml', '--repo', NEW_URL);
    expect(output).toContain('"ApplicationSet teams" stays as it is');
    expect(output).toMatch(/suppressed two-owners .*ConfigMap default\/both/);
    expect(read('teams/red/all.yaml')).toBe(readFileSync(join(old, 'teams/red/all.yaml'), 'utf8'));
    expect(read('apps/shop.ts')).not.toContain('k8s.');
    expect(read('apps/shop.ts')).toContain("'argocd.argoproj.io/manifest-generate-paths': '.'");
    expect(await keelson('diff', '--against', join(old, 'root.yaml'))).toMatchObject({ status: 0 });
  });

  test('a source that is pinned, and Jsonnet, go on reading the old repository', async () => {
    const more = [
      application('pinned', 0, [folder('shop', { targetRevision: 'v1.0.0' })]),
      application('code', 0, [folder('code')]),
    ];
    const files = { ...ARGO, 'apps/more.yaml': more, 'code/main.jsonnet': 'import "../common/all.libsonnet"' };
    const { status, read, output } = await imported(files, 'root.yaml', '--repo', NEW_URL);
    expect(output).toContain('no real difference');
    expect([status, parseDocuments(read('yaml/apps/more.yaml')).map((one) => one.spec.sources[0].repoURL)]).toEqual([
      0,
      [URL, URL],
    ]);
  });

  test('what would not be the same is an error', async () => {
    const template = `kind: ConfigMap\napiVersion: v1\nmetadata: { name: twin }\ndata: { sum: "{{ .Values.repoURL | sha1sum }}" }\n`;
    const chart = {
      'teams/blue/Chart.yaml': 'apiVersion: v2\nname: blue\nversion: 1.0.0\n',
      'teams/blue/values.yaml': `repoURL: ${URL}\n`,
      'teams/blue/templates/a.yaml': template,
    };
    const { status, output } = await imported({ ...ARGO, ...chart }, 'root.yaml', '--repo', NEW_URL);
    expect([status, output]).toEqual([1, expect.stringMatching(/error import-differs .*\n.*ConfigMap default\/twin/)]);
  });

  test('a root that does not build stops the import, which then writes nothing', async () => {
    const { status, output, dir } = await imported(
      { ...ARGO, 'apps/broken.yaml': 'apiVersion: v1\nmetadata: {}\nkind: [' },
      'root.yaml',
    );
    expect([status, existsSync(dir)]).toEqual([1, false]);
    expect(output).toContain('it does not build');
  });
});
