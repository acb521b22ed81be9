// The lock in everyday work: synth, diff and build with a cache, without one, and without Helm.
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { LAB_PREFIX } from '../../scripts/lab-programs';
import { startChartServer, type ChartServer } from '../lab/chart-server';
import { step, useLab } from '../lab/lab';
import { Project, REPOSITORY } from '../lab/project';
import { WEB, widgetCrd } from '../support/charts';
import { readTree } from '../support/files';
import { parseDocuments } from '../support/fleet';

const lab = useLab();
let server: ChartServer, project: Project;

const APP = 'app.js';
const newProject = (name: string, code: string, files = {}) =>
  new Project(lab, name, {
    'cdk8s.yaml': `app: node ${APP}`,
    [APP]: `const k = require('${REPOSITORY}');
const fleet = new k.Fleet({ chartMirror: { repository: '${server.url}/private' } });
const repo = k.GitRepo.url('https://git.example.test/fleet');
const chart = (name, version = '1.0.0') => ({ repository: 'https://charts.example.test', name, version });
${code}
fleet.synth();`,
    ...files,
  });

const CLUSTERS = `for (const [name, tag] of [['oak', '1'], ['elm', '1'], ['ash', '0']]) {
  const cluster = new k.Cluster(fleet, name, { repo });
  new k.ConfigSync(cluster, 'engine');
  const unit = (id) => new k.Unit(cluster, id, { namespace: id });
  new k.HelmRelease(unit('operator'), 'operator', { chart: chart('operator') });
  new k.HelmRelease(unit('shop'), 'shop', { chart: chart('web'), values: { image: { tag }, persistence: { enabled: true } } });
}`;

const tree = () => readTree(join(project.dir, 'gitops'));
const changedYaml = (before: Record<string, string>) =>
  Object.keys(tree()).filter((path) => path.endsWith('.yaml') && tree()[path] !== before[path]);
const emptyCache = () => rmSync(join(project.dir, '.keelson'), { recursive: true });
const commit = async () => {
  await project.git('init', '--quiet');
  await project.git('add', '--all');
  await project.git('commit', '--quiet', '--message', 'Update');
};

/** Runs the command, and also gives how often Helm rendered and what the server was asked. */
async function counted(...args: string[]) {
  const log = lab.write('helm.log', '');
  const wrapper = lab.write('counting/helm', `#!/bin/sh\necho "$1" >> '${log}'\nexec '${LAB_PREFIX}/bin/helm' "$@"\n`);
  chmodSync(wrapper, 0o755);
  project.env.PATH = `${dirname(wrapper)}:${lab.env.PATH}`;
  server.state.requests = [];
  const result = await project.keelson(...args);
  project.env.PATH = lab.env.PATH;
  const verbs = readFileSync(log, 'utf8').split('\n').filter(Boolean);
  return {
    ...result,
    starts: verbs.length,
    renders: verbs.filter((verb) => verb === 'template').length,
    requests: server.state.requests,
  };
}

beforeAll(async () => {
  server = await startChartServer(lab);
  await server.publish('web', WEB);
  await server.publish('operator', { 'crds/widgets.yaml': widgetCrd() });
  project = newProject('project', CLUSTERS);
});

step("lock takes Helm's own login, retries, and renders equal releases once", async () => {
  expect(await project.keelson('lock')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/401[^]*set "chartMirror"/),
  });
  await project.run('helm', 'repo', 'add', 'ours', `${server.url}/private`, '--username=ann', '--password=secret');
  server.state.refusals = 1;
  expect(await counted('lock')).toMatchObject({
    status: 0,
    stdout: 'keelson.lock: 3 releases, 0 folders\n',
    stderr: expect.stringContaining('pulled web 1.0.0'),
    renders: 6,
  });
  expect(project.read('keelson.lock')).toContain(
    createHash('sha256')
      .update(readFileSync(server.packageOf('web')))
      .digest('hex'),
  );
  expect(await counted('synth')).toMatchObject({
    status: 0,
    starts: 0,
    stdout: expect.stringMatching(/0 errors, 0 warnings in \d+ objects\.\n/),
  });
  await commit();
  expect(await project.git('ls-files')).not.toContain('.keelson/');
});

step('under a plain synth, a stale entry keeps its order, and cannot lose a PVC', async () => {
  const before = tree();
  project.edit(APP, "['oak', '1']", "['oak', '2']");
  expect(await lab.attempt(process.execPath, [APP], { cwd: project.dir })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('warning stale-lock'),
  });
  expect(changedYaml(before)).toEqual(['oak/shop/manifests.yaml']);
  expect(await project.keelson('synth', '--check')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('error stale-lock'),
  });
  project.edit(APP, 'enabled: true', 'enabled: false');
  expect(await lab.attempt(process.execPath, [APP], { cwd: project.dir })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('does not say whether it still does'),
  });
  await project.git('checkout', '--', '.');
});

step('a refused synth leaves the lock as it was', async () => {
  project.edit(APP, 'enabled: true', 'enabled: false');
  expect(await project.keelson('synth')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('error unsafe-removal'),
  });
  expect(await project.git('status', '--short')).toBe(` M ${APP}\n`);
  await project.git('checkout', '--', '.');
});

step('a new value needs no network, and changes one file', async () => {
  const before = tree();
  project.edit(APP, "['oak', '1']", "['oak', '4']");
  expect(await counted('synth')).toMatchObject({
    status: 0,
    requests: [],
    renders: 2,
    stdout: expect.stringContaining('keelson.lock: updated'),
  });
  expect(changedYaml(before)).toEqual(['oak/shop/manifests.yaml']);
  expect(await counted('synth', '--check')).toMatchObject({ status: 0, starts: 0 });
  expect((await project.keelson('lock')).stdout).toContain('unchanged');
  await commit();
});

step('a fault of the machine is not kept as the result of a chart, and lost files are made again', async () => {
  rmSync(join(project.dir, '.keelson/charts/renders'), { recursive: true });
  const broken = lab.write('broken/helm', '#!/bin/sh\necho "Error: input/output error" >&2\nexit 1\n');
  chmodSync(broken, 0o755);
  project.env.PATH = `${dirname(broken)}:${lab.env.PATH}`;
  expect(await project.keelson('synth')).toMatchObject({ status: 1 });
  project.env.PATH = lab.env.PATH;
  expect(await project.keelson('lock')).toMatchObject({ status: 0 });

  const packages = join(project.dir, '.keelson/charts/packages');
  for (const name of readdirSync(packages)) if (name.endsWith('.json')) rmSync(join(packages, name));
  project.edit(APP, 'persistence:', 'replcas: 2, persistence:');
  expect((await project.keelson('check')).stdout).toContain('warning unknown-value');
  await project.git('checkout', '--', '.');
});

step('with an empty cache and no Helm the same tree is written, and the charts are listed as not checked', async () => {
  const before = tree();
  emptyCache();
  rmSync(join(project.dir, 'gitops'), { recursive: true });
  project.env.PATH = `${lab.pathWithOnly()}:${dirname(process.execPath)}`;
  const { status, stdout } = await project.keelson('synth');
  project.env.PATH = lab.env.PATH;
  expect([status, tree()]).toEqual([0, before]);
  expect(stdout).toMatch(
    /not checked \(not in the cache.*"keelson lock".*\n.*chart operator 1\.0\.0\n.*chart web 1\.0\.0/,
  );
});

step('diff shows what changes inside a chart, also in a new clone, and build prints it', async () => {
  const service = WEB['templates/service.yaml'].replace('port: 8080', 'port: 9090');
  const added = {
    'templates/more.yaml':
      '{ apiVersion: v1, kind: Secret, metadata: { name: more }, stringData: { key: "{{ randAlpha 9 }}" } }',
  };
  await server.publish('web', { ...WEB, ...added, 'templates/service.yaml': service }, '1.1.0');
  project.edit(APP, "chart('web')", "chart('web', '1.1.0')");
  project.edit(APP, "['ash', '0']", "['ash', '3']");
  await project.keelson('lock');
  emptyCache();
  expect(await project.keelson('lock', '--frozen')).toMatchObject({ status: 0 });

  const { status, stdout } = await project.keelson('diff');
  expect(status).toBe(0);
  expect(stdout).toMatch(/^Images on ash\n {2}shop: registry.example\/web:0 -> registry.example\/web:3\n/);
  expect(stdout).toContain('~ Service shop/shop-web  (shop, release shop)\n  ~    spec.ports[0].port: 8080 -> 9090');
  expect(stdout).toMatch(/\+ Secret shop\/more[^]*WARNING random-secret/);
  expect(stdout).not.toMatch(/helm\.sh\/chart|checksum/);
  const { stdout: one } = await project.keelson('diff', '--cluster', 'elm', '--format', 'markdown');
  expect([one.includes('9090'), /ash|oak/.test(one)]).toEqual([true, false]);

  const built = parseDocuments((await project.keelson('build', 'ash', '--rendered', '--unit', 'shop')).stdout);
  expect(built.map(({ kind }) => kind).sort()).toEqual([
    'Deployment',
    'PersistentVolumeClaim',
    'RootSync',
    'Secret',
    'Service',
  ]);
});

step('other files under a pinned version are refused, and the other charts are locked all the same', async () => {
  await server.publish('operator', { 'crds/widgets.yaml': widgetCrd() });
  await server.publish('web', { ...WEB, 'templates/NOTES.txt': 'changed' }, '1.1.0');
  emptyCache();
  const before = project.read('keelson.lock');
  const { status, stderr } = await project.keelson('lock');
  expect([status, stderr.match(/^error \S+/gm), project.read('keelson.lock')]).toEqual([
    1,
    ['error chart-changed'],
    before,
  ]);
  expect((await project.keelson('build', 'oak', '--rendered', '--unit', 'operator')).stdout).toContain(
    'widgets.example.test',
  );
  expect(await project.keelson('lock', '--refresh')).toMatchObject({ status: 0 });
  expect(project.read('keelson.lock')).not.toBe(before);
});

step('--types gives classes for the CRDs, and descriptions for the values', async () => {
  expect(await project.keelson('lock', '--types')).toMatchObject({ status: 0 });
  expect(project.read('chart-values.ts')).toMatch(/\/\*\* How many pods run\. \*\/\s+replicas\?/);
  project.write(
    'use.ts',
    `import { Testing } from 'cdk8s';
import { Widget } from './chart-kinds/example.test';
console.log(JSON.stringify(new Widget(Testing.chart(), 'a', { metadata: { name: 'a' }, spec: { size: 1 } }).toJson()));`,
  );
  expect(JSON.parse(await project.run(process.execPath, '--import', 'tsx', 'use.ts'))).toEqual({
    apiVersion: 'example.test/v1',
    kind: 'Widget',
    metadata: { name: 'a' },
    spec: { size: 1 },
  });
});

step('a lock of version 1 gets its digests, and keeps what cannot be pulled', async () => {
  const old = JSON.parse(readFileSync(join(REPOSITORY, 'test/formats/v1/keelson.lock'), 'utf8'));
  project = newProject(
    'old',
    `const cluster = new k.Cluster(fleet, 'oak', { repo });
new k.ConfigSync(cluster, 'engine');
new k.HelmRelease(new k.Unit(cluster, 'shop', { namespace: 'shop' }), 'widgets', { chart: chart('widgets'), values: { replicas: 2 } });`,
    {
      'keelson.lock': JSON.stringify(old).replaceAll(
        'charts.example.test',
        `${server.url.slice('http://'.length)}/private`,
      ),
    },
  );
  expect(await project.keelson('lock')).toMatchObject({ status: 1, stderr: expect.stringContaining('helm-failed') });
  expect(JSON.parse(project.read('keelson.lock'))).toMatchObject({ version: 2, crds: old.crds });
  await server.publish('widgets', { ...WEB, 'crds/widgets.yaml': widgetCrd() });
  expect(await project.keelson('lock')).toMatchObject({ status: 0 });
  expect(project.read('keelson.lock')).toMatch(/"digest":"sha256:/);
  expect(JSON.parse(project.read('keelson.lock')).crds).toBeUndefined();
});

step('a chart in the project needs no lock command, and one in Git is pinned to its commit', async () => {
  const files = Object.fromEntries(
    Object.entries({ ...WEB, 'Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0' }).map(([path, text]) => [
      `charts/web/${path}`,
      text,
    ]),
  );
  const source = new Project(lab, 'source', files);
  await source.git('init', '--quiet', '--bare', '../source.git');
  const pushed = await source.push(join(lab.dir, 'source.git'));
  await lab.run('git', ['config', '--global', `url.${lab.dir}/.insteadOf`, 'https://git.example.test/']);
  project = newProject(
    'folders',
    `const cluster = new k.Cluster(fleet, 'oak', { repo });
new k.ArgoAppOfApps(cluster, 'engine', { chart: chart('operator') });
const unit = (id) => new k.Unit(cluster, id, { namespace: id });
new k.HelmRelease(unit('own'), 'own', { chart: { path: 'charts/web' }, values: { replicas: 'many' } });
new k.HelmRelease(unit('far'), 'far', { chart: { repo: k.GitRepo.url('https://git.example.test/source.git'), path: 'charts/web' } });`,
    files,
  );
  expect(await project.keelson('synth')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('The cause is values.replicas'),
  });
  expect(existsSync(join(project.dir, 'keelson.lock'))).toBe(false);
  project.edit(APP, "'many'", '2');
  expect(await project.keelson('synth')).toMatchObject({ status: 0 });
  expect(project.read('gitops/oak/own/_charts/own/values.yaml')).toBe(WEB['values.yaml']);
  expect(await project.keelson('lock')).toMatchObject({ status: 0 });
  expect(project.read('keelson.lock')).toContain(pushed);
  expect((await project.keelson('build', 'oak', '--rendered', '--unit', 'far')).stdout).toContain('far-web');
});

step("on Flux, a project's chart cannot use its version as an image's tag", async () => {
  project.edit(APP, 'ArgoAppOfApps', 'FluxBootstrap');
  project.edit('charts/web/templates/deployment.yaml', '.Values.image.tag', '.Chart.Version');
  expect((await project.keelson('check')).stdout).toMatch(/error unsupported[^]*Use ".Chart.AppVersion"/);
});

test('the advice about the lock works, also after a change is undone', async () => {
  const files = { 'templates/a.yaml': '{ apiVersion: v1, kind: ConfigMap, metadata: { name: a, namespace: shop } }' };
  for (const version of ['1.0.0', '2.0.0']) await server.publish('plain', files, version);
  project = newProject(
    'advice',
    `const cluster = new k.Cluster(fleet, 'oak', { repo });
new k.ConfigSync(cluster, 'engine');
new k.HelmRelease(new k.Unit(cluster, 'shop', { namespace: 'shop' }), 'shop', { chart: chart('plain', '1.0.0') });`,
  );
  const move = (from: string, to: string) => project.edit(APP, `'plain', '${from}'`, `'plain', '${to}'`);
  const synth = async () => (await project.keelson('synth')).stdout;
  await synth();
  await commit();
  move('1.0.0', '2.0.0');
  expect(await synth()).toMatch(/unjudged-change[^]*Or undo it, run "keelson lock" and "keelson synth", and commit/);
  move('2.0.0', '1.0.0');
  expect(await project.keelson('lock')).toMatchObject({ status: 0 });
  expect(await synth()).toContain('0 errors, 0 warnings');
  await commit();

  move('1.0.0', '2.0.0');
  expect(await synth()).toMatch(/stale-lock[^]*but the code has plain 2[^]*unjudged-change[^]*then this command again/);
  await project.keelson('lock');
  expect(await synth()).toContain('0 errors, 0 warnings');

  move('2.0.0', '1.0.0');
  expect(await synth()).toMatch(/stale-lock[^]*after you undo a change/);
  expect((await project.keelson('lock')).stderr).toContain('dropped plain 2.0.0');
  await synth();
  expect(await project.git('status', '--short')).toBe('');

  const lock = JSON.parse(project.read('keelson.lock'));
  lock.releases['shop/gone 1'] = Object.values(lock.releases)[0];
  project.write('keelson.lock', JSON.stringify(lock));
  expect(await project.keelson('synth', '--check', '--strict')).toMatchObject({ status: 0 });
});
