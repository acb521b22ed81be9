// The commands on an existing repository: finding its entries, comparing two commits, and fetching its sources.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

import { atRevision } from '../../lib/io/git/fetch-revision';
import type { Revision } from '../../lib/model/git/remote-source';
import { startChartServer } from '../lab/chart-server';
import { OWNER, PASSWORD, startGitea } from '../lab/gitea';
import { useLab } from '../lab/lab';
import {
  application,
  committed,
  configMap,
  folder,
  helmRelease,
  kustomization,
  namespace,
  object,
  URL,
  type Fixture,
} from '../lab/repository';
import { parseDocuments } from '../support/fleet';

const lab = useLab();

async function repository(files: Fixture, env = {}) {
  const clone = await committed(lab, files, env);
  async function check(...args: string[]) {
    const { stdout, status } = await clone.keelson('check', ...args, '--format=json');
    const report = JSON.parse(stdout);
    const said = report.findings.map(({ message, fix }: any) => `${message} ${fix}`).join('\n');
    return { ...report, status, said, codes: report.findings.map(({ severity, code }: any) => `${severity} ${code}`) };
  }
  return Object.assign(clone, { check });
}

const faulty = [configMap('c', 'default', { a: 1 })];
const claim = (metadata = {}) =>
  object('v1', 'PersistentVolumeClaim', 'data', 'default', {
    metadata,
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
const chartFiles = (path: string, template: string, more = ''): Fixture => ({
  [`${path}/Chart.yaml`]: `apiVersion: v2\nname: web\nversion: 1.0.0\n${more}`,
  [`${path}/templates/all.yaml`]: template,
});
const setOf = (generator: object, name: string, path: string, more = {}) =>
  object('argoproj.io/v1alpha1', 'ApplicationSet', 'apps', 'argocd', {
    spec: {
      generators: [generator],
      template: { metadata: { name }, spec: application('', 0, [folder(path)]).spec },
      ...more,
    },
  });
const FOLDERS = { git: { repoURL: URL, revision: 'main', directories: [{ path: 'apps/*' }] } };

describe('with no path', () => {
  test("it checks each Flux cluster, reports a shared file once, and passes over other tools' files", async () => {
    const clone = await repository({
      'clusters/oak/sync.yaml': [kustomization('apps')],
      'clusters/elm/sync.yaml': [kustomization('apps')],
      'apps/all.yaml': faulty,
      'mkdocs.yml': 'site_name: Fleet',
      'archive/old/sync.yaml': [kustomization('absent')],
    });
    expect(await clone.check()).toMatchObject({
      entries: ['clusters/elm', 'clusters/oak'],
      codes: ['error invalid-field'],
      read: { files: 3, filesRead: 3 },
    });
    expect((await clone.keelson('check', '.')).stdout).toMatch(/^Checked these 2 entries:[^]*Read 3 of 3 files/);
    clone.edit({ '.keelsonrc': 'entries: [clusters/oak]' });
    expect((await clone.check()).entries).toEqual(['clusters/oak']);
  });

  test('it starts at the root Application, not at those that it leads to', async () => {
    const clone = await repository({
      'start/root.yaml': [application('root', 0, [folder('argocd')])],
      'argocd/set.yaml': [setOf(FOLDERS, '{{path.basename}}', '{{path}}')],
      'apps/shop/all.yaml': faulty,
    });
    expect(await clone.check()).toMatchObject({ entries: ['start/root.yaml'], codes: ['error invalid-field'] });
  });

  test('a chart is an entry, and --values chooses what it makes', async () => {
    const template = JSON.stringify(application('shop', 0, [folder('{{ .Values.path }}')]));
    const clone = await repository({
      ...chartFiles('root', template),
      'root/values.yaml': 'path: dev',
      'prod.yaml': 'path: prod',
      'dev/all.yaml': [configMap('c')],
      'prod/all.yaml': faulty,
    });
    expect(await clone.check()).toMatchObject({ entries: ['root'], codes: [] });
    expect((await clone.check('root', '--values', 'prod.yaml')).codes).toEqual(['error invalid-field']);
    expect((await clone.keelson('check', 'dev', '--values', 'prod.yaml')).status).toBe(2);
  });
});

test('a cluster generator takes the Secrets in Git, or else a made-up cluster', async () => {
  const clone = await repository({
    'root.yaml': [
      setOf(
        { clusters: { selector: { matchLabels: { tier: 'edge' } } } },
        'shop-{{name}}',
        'apps/{{metadata.labels.stage}}',
      ),
    ],
    'apps/dev/all.yaml': [configMap('c')],
    'apps/prod/all.yaml': faulty,
  });
  expect(await clone.check('root.yaml')).toMatchObject({
    codes: ['warning invalid-field'],
    said: expect.stringContaining('made up'),
  });
  const secret = (stage: string) =>
    object('v1', 'Secret', 'oak', 'argocd', {
      metadata: { labels: { 'argocd.argoproj.io/secret-type': 'cluster', tier: 'edge', stage } },
      stringData: { name: 'oak', server: 'https://oak.example.test' },
    });
  for (const [stage, codes] of [
    ['dev', []],
    ['prod', ['error invalid-field']],
  ] as const) {
    clone.edit({ 'oak.yaml': [secret(stage)] });
    expect((await clone.check('root.yaml')).codes).toEqual(codes);
  }
});

test('a ResourceSet is expanded, and one cause gives one finding with a count', async () => {
  const resources = [configMap('<< inputs.name >>', 'default', { a: 1 })];
  const set = object('fluxcd.controlplane.io/v1', 'ResourceSet', 'apps', 'flux-system', {
    spec: { inputs: ['one', 'two', 'six'].map((name) => ({ name })), resources },
  });
  const { findings } = await (await repository({ 'clusters/oak/set.yaml': [set] })).check();
  expect(findings).toEqual([expect.objectContaining({ code: 'invalid-field', count: 3 })]);
  expect(findings[0]).not.toHaveProperty('cause');
});

test('a patch that matches nothing, an unlisted folder and a renamed Namespace are reported', async () => {
  const patch = (name: string) =>
    `patches: [{ target: { kind: ConfigMap, name: ${name} }, patch: '[{ "op": "add", "path": "/data/a", "value": "b" }]' }]`;
  const app = (name: string): Fixture => ({
    [`apps/${name}/kustomization.yaml`]: 'resources: [all.yaml]',
    [`apps/${name}/all.yaml`]: [configMap(name, 'default')],
  });
  const clone = await repository({
    'clusters/oak/sync.yaml': [kustomization('apps'), kustomization('team', { targetNamespace: 'shop' })],
    'apps/kustomization.yaml': `resources: [one, two]\n${patch('ten')}`,
    ...app('one'),
    ...app('two'),
    ...app('six'),
    'team/all.yaml': [namespace('billing')],
  });
  expect((await clone.check()).codes.sort()).toEqual([
    'warning no-effect',
    'warning renamed-namespace',
    'warning unlisted-file',
  ]);
  clone.edit({
    'apps/kustomization.yaml': `resources: [one, two, six]\n${patch('one')}`,
    'team/all.yaml': [namespace('shop')],
  });
  expect((await clone.check()).codes).toEqual([]);
});

describe('against an earlier commit', () => {
  const FLUX = {
    'clusters/oak/sync.yaml': [kustomization('a'), kustomization('b')],
    'a/all.yaml': [claim(), configMap('a', 'default')],
    'b/all.yaml': [configMap('b', 'default')],
  };
  const KEPT = { annotations: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } };
  const ARGO = {
    'root.yaml': [setOf(FOLDERS, '{{path.basename}}', '{{path}}')],
    'apps/journal/all.yaml': [claim()],
    'apps/other/all.yaml': [configMap('a')],
  };
  const PRESERVING = {
    'root.yaml': [
      setOf(FOLDERS, '{{path.basename}}', '{{path}}', { syncPolicy: { preserveResourcesOnDeletion: true } }),
    ],
  };
  const job = (image: string, metadata = {}) =>
    object('batch/v1', 'Job', 'migrate', 'default', {
      metadata,
      spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image }] } } },
    });
  const FORCED = { annotations: { 'kustomize.toolkit.fluxcd.io/force': 'enabled' } };

  test.each<[string, Fixture, Fixture, string, string, Fixture]>([
    [
      'a PVC leaves its unit',
      FLUX,
      { 'a/all.yaml': [configMap('a', 'default')] },
      'unsafe-removal',
      'prune: disabled',
      { 'a/all.yaml': [claim(KEPT), configMap('a', 'default')] },
    ],
    [
      'its unit goes',
      FLUX,
      { 'clusters/oak/sync.yaml': [kustomization('b')] },
      'unsafe-removal',
      '"prune: false"',
      { 'clusters/oak/sync.yaml': [kustomization('a', { prune: false }), kustomization('b')] },
    ],
    [
      'it moves',
      FLUX,
      { 'a/all.yaml': [configMap('a', 'default')], 'b/all.yaml': [claim()] },
      'unsafe-move',
      'prune: disabled',
      { 'a/all.yaml': [claim(KEPT), configMap('a', 'default')] },
    ],
    [
      'its unit gets another parent',
      { ...FLUX, 'clusters/oak/sync.yaml': [kustomization('b')], 'b/all.yaml': [kustomization('a')] },
      { 'clusters/oak/sync.yaml': [kustomization('a'), kustomization('b')], 'b/all.yaml': [configMap('b', 'default')] },
      'unsafe-move',
      '"prune: false"',
      { 'b/all.yaml': [kustomization('a', { prune: false })] },
    ],
    [
      'its cluster gets another folder in the same change',
      FLUX,
      {
        'clusters/oak': undefined,
        'clusters/elm/sync.yaml': FLUX['clusters/oak/sync.yaml'],
        'a/all.yaml': [configMap('a', 'default')],
      },
      'unsafe-removal',
      'prune: disabled',
      { 'a/all.yaml': [claim(KEPT), configMap('a', 'default')] },
    ],
    [
      'a generated Application goes',
      ARGO,
      { 'apps/journal': undefined },
      'unsafe-removal',
      'preserveResourcesOnDeletion',
      PRESERVING,
    ],
  ])('it is refused when %s, unless the advice was followed first', async (_, before, change, code, advice, step) => {
    const clone = await repository(before);
    clone.edit(change);
    expect(await clone.check('--base', 'HEAD')).toMatchObject({
      status: 1,
      codes: [`error ${code}`],
      said: expect.stringContaining(advice),
    });
    const [entry] = /\{ code: .* \}/.exec((await clone.check('--base', 'HEAD')).said)!;
    clone.edit({ '.keelsonrc': `suppress: [${entry.replace('\u2026', 'It is empty.')}]` });
    expect((await clone.check('--base', 'HEAD')).codes).toEqual([]);
    const prepared = await repository({ ...before, ...step });
    prepared.edit(change);
    expect((await prepared.check('--base', 'HEAD')).codes).toEqual([]);
  });

  test('a field that cannot change is refused, unless the engine replaces the object', async () => {
    const clone = await repository({ ...FLUX, 'b/all.yaml': [job('web:1')] });
    clone.edit({ 'b/all.yaml': [job('web:2')] });
    expect((await clone.check('--base', 'HEAD')).codes).toEqual(['error immutable-field']);
    clone.edit({ 'b/all.yaml': [job('web:2', FORCED)] });
    expect((await clone.check('--base', 'HEAD')).codes).toEqual([]);
  });

  test('a unit that no longer builds deletes nothing, and an unknown revision is an error', async () => {
    const clone = await repository(FLUX);
    clone.edit({ 'a/all.yaml': 'a: [' });
    expect((await clone.check('--base', 'HEAD')).codes).toEqual(['error invalid-yaml']);
    expect(await clone.keelson('check', '--base', 'absent')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('does not know the revision'),
    });
  });

  test('the guard, diff and build see inside a chart', async () => {
    const template = (image: string, more: object[] = []) =>
      [job(image, { annotations: { 'helm.sh/hook': 'post-install' } }), ...more]
        .map((one) => JSON.stringify(one))
        .join('\n---\n');
    const [, release] = helmRelease('web', {
      chart: {
        spec: { chart: './web', sourceRef: { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' } },
      },
    });
    const clone = await repository({
      'clusters/oak/all.yaml': [kustomization('a')],
      'a/all.yaml': [release],
      ...chartFiles('web', template('web:1', [claim()])),
    });
    clone.edit({ ...chartFiles('web', template('web:2')), 'notes/unused.yaml': [configMap('unused')] });
    const { codes, said } = await clone.check('--base', 'HEAD');
    expect(codes).toEqual(['error unsafe-removal', 'warning no-effect', 'warning no-effect']);
    expect(said).toMatch(/reconcileStrategy[^]*notes\/unused.yaml changes, but no cluster applies it/);
    const diff = await clone.keelson('diff', '--entry', 'clusters/oak');
    expect([diff.status, diff.stdout]).toEqual([
      1,
      expect.stringMatching(/REFUSED unsafe-removal[^]*web: web:1 -> web:2[^]*- PersistentVolumeClaim default\/data/),
    ]);
    const built = parseDocuments((await clone.keelson('build', '--entry', 'clusters/oak')).stdout);
    expect(built.map(({ kind }: any) => kind)).toEqual(['Kustomization', 'HelmRelease', 'Job']);
    expect(await clone.git('status', '--porcelain', '--ignored')).toBe(' M web/templates/all.yaml\n?? notes/\n');
  });

  test('a release that gets another owner, or gives a PVC to a file, is refused', async () => {
    const spec = {
      releaseName: 'web',
      chart: {
        spec: { chart: './web', sourceRef: { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' } },
      },
    };
    const release = (name: string) => helmRelease(name, spec)[1];
    const clone = await repository({
      'clusters/oak/all.yaml': [kustomization('a')],
      'a/all.yaml': [release('web')],
      ...chartFiles('web', JSON.stringify(claim())),
    });
    for (const objects of [[release('site')], [claim()]]) {
      clone.edit({ 'a/all.yaml': objects });
      expect(await clone.check('--base', 'HEAD')).toMatchObject({
        codes: ['error unsafe-move'],
        said: expect.stringContaining('helm.sh/resource-policy: keep'),
      });
    }
  });

  test('what the base branch has gained since is no removal', async () => {
    const clone = await repository({ ...FLUX, 'a/all.yaml': [configMap('a', 'default')] });
    clone.edit(FLUX);
    await clone.commit();
    await clone.git('checkout', '--quiet', '-b', 'behind', 'HEAD~');
    expect((await clone.check('--base', 'main')).codes).toEqual([]);
  });

  test('diff shows no secret, even where Flux puts it into another object', async () => {
    const files = (word: string): Fixture => ({
      'clusters/oak/sync.yaml': [
        object('v1', 'Secret', 'site', 'flux-system', { stringData: { WORD: word } }),
        kustomization('a', { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'site' }] } }),
      ],
      'a/all.yaml': [configMap('a', 'default', { greeting: 'say ${WORD}' })],
    });
    const clone = await repository(files('swordfish'));
    clone.edit(files('haddock'));
    const { stdout } = await clone.keelson('diff');
    expect([/data\.greeting/.test(stdout), /swordfish|haddock/.test(stdout)]).toEqual([true, false]);
  });
});

test('other sources are read from a folder or from the cache, which lock fills', async () => {
  const [gitea, charts] = await Promise.all([startGitea(lab), startChartServer(lab)]);
  const env = { ...gitea.asOwner, SSL_CERT_FILE: gitea.tls.certFile, NODE_EXTRA_CA_CERTS: gitea.tls.certFile };
  const named = (name: string) => [configMap(name, 'default', { a: 1 })];
  const other = await repository(
    {
      'app/all.yaml': named('in-git'),
      'base/kustomization.yaml': 'resources: [all.yaml]',
      'base/all.yaml': named('in-base'),
      'image/all.yaml': named('in-image'),
    },
    env,
  );
  const [url, image] = [gitea.sshUrl('other'), `oci://${gitea.host}/${OWNER}/bundle`];
  await gitea.createRepo('other');
  await other.git('push', '--quiet', url, 'main');
  const flags = ['--source=lab', '--revision=1', `--creds=${OWNER}:${PASSWORD}`];
  await other.run('flux', 'push', 'artifact', `${image}:1.0.0`, '--path=image', ...flags);
  await other.run('flux', 'push', 'artifact', `${image}:1.1.0`, '--path=app', ...flags);
  await charts.publish('inner', { 'templates/all.yaml': named('in-chart')[0] });
  const source = (kind: string, spec: object) =>
    object('source.toolkit.fluxcd.io/v1', kind, 'other', 'flux-system', { spec: { interval: '1h', ...spec } });
  const [, umbrella] = helmRelease('web', {
    chart: {
      spec: { chart: './web', sourceRef: { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' } },
    },
  });
  const clone = await repository(
    {
      'clusters/oak/sync.yaml': [
        source('GitRepository', { url, ref: { branch: 'main' } }),
        source('OCIRepository', { url: image, ref: { semver: '^1', semverFilter: '^1\\.0' } }),
        kustomization('app', { sourceRef: { kind: 'GitRepository', name: 'other' } }),
        kustomization('image', { path: '.', sourceRef: { kind: 'OCIRepository', name: 'other' } }),
        kustomization('overlay'),
        umbrella,
      ],
      'overlay/kustomization.yaml': `resources: ["${url}//base?ref=main"]`,
      ...chartFiles('web', '', `dependencies: [{ name: inner, version: 1.0.0, repository: "${charts.url}" }]`),
    },
    env,
  );
  const seen = async (...args: string[]) =>
    (await clone.check(...args)).findings.map(({ code, object: about }: any) => about?.name ?? code).sort();
  expect(await seen()).toEqual(['mostly-unread']);
  expect(await seen('--source', `${url}=${other.dir}`, '--source', `${image}=${other.path('image')}`)).toEqual([
    'in-base',
    'in-git',
    'in-image',
  ]);
  expect(await clone.keelson('lock')).toMatchObject({ status: 0, stderr: expect.not.stringContaining('warning') });
  const all = ['in-base', 'in-chart', 'in-git', 'in-image'];
  expect([await seen(), await clone.git('status', '--porcelain')]).toEqual([all, '?? keelson.lock\n']);

  // A lock may lack the filter.
  clone.write('keelson.lock', clone.read('keelson.lock').replace(/ \^1\\+\.0/, ''));
  expect(clone.read('keelson.lock')).toContain('bundle ^1"');

  // A new clone gets what the lock pins, although the branch has moved.
  other.edit({ 'app/all.yaml': [...named('later'), claim()] });
  await other.commit();
  await other.git('push', '--quiet', url, 'main');
  rmSync(clone.path('.keelson'), { recursive: true });
  expect([(await clone.keelson('lock', '--frozen')).status, await seen()]).toEqual([0, all]);
  await clone.commit();
  await clone.keelson('lock');
  expect(await seen()).toContain('later');

  // The earlier commit is read with its own pin.
  expect((await clone.keelson('diff')).stdout).toMatch(/- ConfigMap default\/in-git/);
  // The cluster may also have what the branch has gained since.
  clone.edit({ 'clusters/oak/sync.yaml': clone.read('clusters/oak/sync.yaml').replace('path: ./app', 'path: ./base') });
  expect((await clone.check('--base', 'HEAD')).codes).toContain('error unsafe-removal');

  clone.edit({ 'clusters/oak/sync.yaml': [umbrella] });
  const { findings } = await clone.check('--base', 'HEAD');
  expect(findings.filter(({ file }: any) => !clone.has(file))).toEqual([]);
  expect(findings).toContainEqual(expect.objectContaining({ file: expect.stringMatching(/^\.keelson\/sources\//) }));

  const layered = source('OCIRepository', { url: image, ref: { tag: '1.0.0' }, layerSelector: { mediaType: 'a/b' } });
  clone.edit({
    'clusters/oak/sync.yaml': [
      layered,
      kustomization('image', { sourceRef: { kind: 'OCIRepository', name: 'other' } }),
    ],
  });
  expect((await clone.keelson('lock')).output).toContain('it has no layer of the type a/b');
});

test('a revision is fetched as the engine means it', async () => {
  const other = await repository({ name: 'first' });
  const short = (await other.git('rev-parse', '--short=7', 'HEAD')).trim();
  for (const [verb, name] of [
    ['tag', 'prod'],
    ['branch', 'prod'],
    ['tag', 'v2.0.0'],
    ['branch', '2.x'],
    ['branch', '3.x'],
  ]) {
    other.edit({ name: `${verb} ${name}` });
    await other.commit();
    await other.git(verb, name);
  }
  const fetched = (value: string, type?: Revision['type']) =>
    atRevision(other.dir, { type, value }, (git) => git.run(['show', 'FETCH_HEAD:name']));
  expect([fetched('prod', 'branch'), fetched('prod', 'tag')]).toEqual(['branch prod', 'tag prod']);
  expect([fetched('2.x', 'branch'), fetched('2.x'), fetched('3.x')]).toEqual([
    'branch 2.x',
    'tag v2.0.0',
    'branch 3.x',
  ]);
  expect([fetched('2', 'semver'), fetched(short)]).toEqual(['tag v2.0.0', 'first']);
  expect(() => fetched('3.x', 'semver')).toThrow('No tag is in the range');
});

test('a change for another branch of this repository is guarded, also in a detached checkout', async () => {
  const sync = (name: string, targetRevision: string) =>
    application(name, 0, [folder(name, { targetRevision })], { syncPolicy: { automated: { prune: true } } });
  const clone = await repository({
    'root.yaml': [sync('apps', 'main')],
    'apps/shop.yaml': [sync('shop', 'staging')],
    'shop/all.yaml': [claim(), configMap('c')],
  });
  const base = (await clone.git('rev-parse', 'HEAD')).trim();
  await clone.git('update-ref', 'refs/remotes/origin/staging', base);
  await clone.git('checkout', '--quiet', '--detach');
  clone.edit({ 'shop/all.yaml': [configMap('c')] });
  await clone.commit();
  for (const name of ['origin/staging', base])
    expect((await clone.check('root.yaml', '--base', name)).codes).toEqual(['error unsafe-removal']);
  expect((await clone.keelson('diff', 'origin/staging')).stdout).toContain('PersistentVolumeClaim');
  expect((await clone.check('root.yaml', '--base', 'main')).codes).not.toContain('error unsafe-removal');

  await clone.git('checkout', '--quiet', '--orphan', 'alone');
  await clone.commit();
  expect((await clone.check('root.yaml', '--base', 'main')).unchecked).toContainEqual(
    expect.objectContaining({ what: 'where this branch left main' }),
  );
});

test('a submodule is guarded if it is checked out, and listed as not checked otherwise', async () => {
  const inner = await repository({ 'all.yaml': [claim(), configMap('c', 'default')] });
  const syncs = (recurseSubmodules: boolean) => ({
    'clusters/oak/sync.yaml': [
      object('source.toolkit.fluxcd.io/v1', 'GitRepository', 'flux-system', 'flux-system', {
        spec: { url: URL, interval: '1h', recurseSubmodules },
      }),
      kustomization('app'),
    ],
  });
  const clone = await repository({ ...syncs(true), 'app/kustomization.yaml': 'resources: [shared/all.yaml]' });
  await clone.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', inner.dir, 'app/shared');
  await clone.commit();
  clone.edit({ 'app/shared/all.yaml': [configMap('c', 'default')] });
  expect((await clone.check('--base', 'HEAD')).codes).toEqual(['error unsafe-removal']);
  await clone.git('-C', 'app/shared', 'commit', '--quiet', '--all', '--message=Update');
  await clone.commit();
  await clone.git('-C', 'app/shared', 'checkout', '--quiet', 'HEAD~1');
  expect((await clone.check('--base', 'HEAD~1')).codes).toEqual(['warning unjudged-change']);
  clone.edit(syncs(false));
  expect((await clone.check()).said).toContain('recurseSubmodules');

  await clone.git('remote', 'add', 'origin', URL);
  await clone.git('submodule', 'deinit', '--quiet', '--force', '--all');
  const absent = { what: 'the Git submodule app/shared' };
  clone.edit({ ...syncs(true), 'argo/root.yaml': [application('root', 0, [folder('app/shared/deploy')])] });
  for (const entry of ['clusters/oak', 'argo/root.yaml'])
    expect(await clone.check(entry)).toMatchObject({ codes: ['error mostly-unread'], unchecked: [absent] });
});

test('lock fetches no address that leads to this machine', async () => {
  const secret = await repository({ 'app/all.yaml': faulty });
  const clone = await repository({
    'root.yaml': [application('root', 0, [folder('app', { repoURL: `file://${secret.dir}` })])],
  });
  expect((await clone.keelson('lock')).stderr).toContain('only HTTP, SSH and OCI addresses are fetched');
  expect(clone.has('.keelson/sources')).toBe(false);
});

test('the workflow in the manual passes actionlint', async () => {
  const [, workflow] = /```yaml\n(name: Keelson[^]*?)```/.exec(
    readFileSync(join(__dirname, '../../docs/pull-requests.md'), 'utf8'),
  )!;
  expect(await lab.attempt('actionlint', ['-'], { input: workflow })).toMatchObject({ status: 0, output: '' });
});

test('what a kustomization has commented out does not count as unread', async () => {
  const unused = [1, 2, 3, 4, 5, 6].map((index) => [`off/${index}.yaml`, [configMap(`a${index}`, 'default')]]);
  const clone = await repository({
    'clusters/oak/kustomization.yaml': 'resources:\n  - sync.yaml\n  # - off.yaml\n',
    'clusters/oak/sync.yaml': [kustomization('shop')],
    'clusters/oak/off.yaml': [kustomization('off')],
    'shop/all.yaml': [configMap('a', 'default')],
    ...Object.fromEntries(unused),
  });
  expect((await clone.check()).codes).toEqual([]);
  clone.edit({ 'clusters/oak/kustomization.yaml': 'resources:\n  - sync.yaml\n' });
  expect((await clone.check()).codes).toContain('error mostly-unread');
});

test('a project counts if the bootstrap includes it, and is missing if its kustomization leaves it out', async () => {
  const project = object('argoproj.io/v1alpha1', 'AppProject', 'team', 'argocd', {
    spec: { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }] },
  });
  const clone = await repository({
    'root.yaml': [application('root', 0, [folder('apps')], { project: 'team' })],
    'apps/all.yaml': [application('argocd', 0, [folder('argocd')])],
    'argocd/kustomization.yaml': 'resources: [project.yaml]\n',
    'argocd/project.yaml': [project],
  });
  expect((await clone.check('root.yaml')).codes).toEqual(['warning reference-order']);
  clone.edit({ 'bootstrap/kustomization.yaml': 'resources: [../argocd]\n' });
  expect((await clone.check('root.yaml')).codes).toEqual([]);
  clone.edit({ 'argocd/kustomization.yaml': 'resources: [https://git.example.test/ops/base//argocd?ref=main]\n' });
  expect((await clone.check('root.yaml')).said).toContain('is in the project "team", which this cluster does not get');
});

test("a unit that is named after a project's CRDs does not have them in another project's file", async () => {
  const file = 'https://github.com/kubernetes-sigs/gateway-api/releases/download/v1.2.0/standard-install.yaml';
  const clone = await repository({
    'clusters/oak/sync.yaml': [
      kustomization('traefik-crds'),
      kustomization('apps', { dependsOn: [{ name: 'traefik-crds' }] }),
    ],
    'traefik-crds/kustomization.yaml': `resources: [${file}]\n`,
    'apps/all.yaml': [...helmRelease('traefik'), object('traefik.io/v1alpha1', 'Middleware', 'a', 'default')],
  });
  expect((await clone.check('clusters/oak')).codes).toEqual(['error crd-order']);
});
