// Plants a secret in every place where users can put one, and looks for it in all that Keelson writes or prints.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { leaks, readTree } from '../support/files';

const lab = useLab();
const secrets = fc.sample(fc.noBias(fc.stringMatching(/^[a-z][A-Za-z0-9]{7}[-_+=.~][A-Za-z0-9]{8,16}$/)), {
  seed: 20261229,
  numRuns: 100,
});

let projects = 0;

const json = JSON.stringify;
const base64 = (text: string) => Buffer.from(text).toString('base64');
const secretYaml = (body: string) =>
  `apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n  namespace: shop\n${body}\n`;
const stringData = (secret: string) => secretYaml(`stringData:\n  password: ${secret}`);
const CONFIG = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: settings, namespace: shop }\n';
const RULES = `recipients: { alice: age1${'q'.repeat(58)} }\npaths:\n  - { path_regex: "app/db.*", recipients: [alice] }\n`;
const FOLDER = "new k.Manifests(unit, 'app', { folder: 'app' });";
const generator = (source: string) => `secretGenerator:\n  - name: db\n    ${source}\n`;

/** The files of a folder of manifests, by the place of the secret. They are tried in a project and in a repository. */
const IN_FILES: Record<string, (secret: string) => Record<string, string>> = {
  'a file that Git ignores': (secret) => ({ 'db.yaml': stringData(secret), 'a.yaml': CONFIG, '.gitignore': 'db.yaml' }),
  'an ignored folder': (secret) => ({ 'local/notes.txt': secret, 'a.yaml': CONFIG, '.gitignore': 'local/' }),
  'a plaintext of sops.yaml': (secret) => ({ 'db.txt': secret, 'a.yaml': CONFIG, '../sops.yaml': RULES }),
  "a Secret's data": (secret) => ({ 'db.yaml': secretYaml(`data: { password: ${base64(secret)} }`) }),
  'data that is no base64': (secret) => ({ 'db.yaml': secretYaml(`data: { password: ${secret}! }`) }),
  'a Secret that no kustomization lists': (secret) => ({
    'db.yaml': stringData(secret),
    'a.yaml': CONFIG,
    'kustomization.yaml': 'resources: [a.yaml]',
  }),
  "a generator's literal": (secret) => ({ 'kustomization.yaml': generator(`literals: [password=${secret}]`) }),
  'a literal without its key': (secret) => ({
    'kustomization.yaml': generator(`literals: [${secret.replace('=', '')}]`),
  }),
  "a generator's env file": (secret) => ({ 'kustomization.yaml': generator('envs: [a.env]'), 'a.env': `PW=${secret}` }),
  "a generator's ignored file": (secret) => ({
    'kustomization.yaml': generator('files: [token]'),
    token: secret,
    '.gitignore': 'token',
  }),
  'an inline patch that fails': (secret) => ({
    'a.yaml': CONFIG,
    'kustomization.yaml': json({ resources: ['a.yaml'], patches: [{ patch: stringData(secret) }] }),
  }),
  'a Secret that kustomize cannot read': (secret) => ({
    'db.yaml': secretYaml(`stringData:\n  1234: pin\n  password: ${secret}`),
    'kustomization.yaml': 'resources: [db.yaml]',
  }),
  'broken YAML': (secret) => ({ 'db.yaml': secretYaml(`stringData:\n  password: "${secret}\n  user: a: b`) }),
  'what reads as an alias': (secret) => ({ 'db.yaml': stringData(`*${secret}`) }),
  'what reads as a tag': (secret) => ({ 'db.yaml': stringData(`!${secret}`) }),
  'a key without its space': (secret) => ({ 'db.yaml': secretYaml(`stringData: { password:${secret} }`) }),
  "kubectl's annotation": (secret) => ({
    'db.yaml': secretYaml(
      `  annotations: ${json({ 'kubectl.kubernetes.io/last-applied-configuration': json({ kind: 'Secret', stringData: { password: secret } }) })}`,
    ),
  }),
};

const object = (fields: object) =>
  `new ApiObject(unit, 'db', ${json({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, ...fields })});`;
const IN_CODE: Record<string, (secret: string) => string> = {
  'a Secret object': (secret) => object({ stringData: { password: secret } }),
  'a misspelt field': (secret) => object({ stringdata: { password: secret } }),
  'a list in place of the data': (secret) => object({ stringData: [secret] }),
  'inline YAML': (secret) => `new k.Manifests(unit, 'db', { yaml: ${json(stringData(secret))} });`,
  'a text in place of a SecretValue': (secret) => `k.GitCredentials.privateKey('${secret}');`,
  "a repository's URL": (secret) => `k.GitRepo.url('https://me:${secret}@git.example.test/fleet');`,
  'a token': (secret) => `k.GitCredentials.token('${secret}');`,
  "a chart's URL": (secret) =>
    `new k.HelmRelease(unit, 'db', { chart: { repository: 'https://me:${secret}@127.0.0.1:1', name: 'db', version: '1.0.0' } });`,
};

/** Config Sync has no chart of its own, so "keelson lock" dials nothing. */
const app = (code: string, Engine = 'ConfigSync') => `import * as k from 'keelson';
import { ApiObject } from 'cdk8s';
export const fleet = new k.Fleet();
const cluster = new k.Cluster(fleet, 'oak', { repo: k.GitRepo.url('https://git.example.test/fleet'), kubeContext: 'oak' });
new k.${Engine}(cluster, 'engine');
const unit = new k.Unit(cluster, 'shop', { namespace: 'shop' });
${code}`;

async function projectWith(files: Record<string, string>) {
  const project = new Project(lab, `project-${++projects}`, files);
  await project.git('init', '--quiet');
  return project;
}

const inApp = (files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [join('app', path), text]));

/** What the commands print, and the files that they leave besides the test's own. */
async function traces(project: Project, own: string[], commands: string[]) {
  const printed: Record<string, string> = {};
  for (const command of commands) printed[command] = (await project.keelson(...command.split(' '))).output;
  expect(Object.values(printed).join('')).not.toMatch(/^\s+at .*\/dist\//m);
  const files = Object.entries(readTree(project.dir, 'latin1', ['.git', 'node_modules']));
  return { ...printed, ...Object.fromEntries(files.filter(([path]) => !own.includes(path))) };
}

const ROOT = json({
  apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
  kind: 'Kustomization',
  metadata: { name: 'app', namespace: 'flux-system' },
  spec: { interval: '5m', path: './app', prune: true, sourceRef: { kind: 'GitRepository', name: 'flux-system' } },
});

test.each(Object.entries(IN_FILES))('in %s', async (_place, plant) => {
  const secret = secrets.pop()!;
  const files = { ...inApp(plant(secret)), 'clusters/index.ts': app(FOLDER), 'entry/root.yaml': ROOT };
  const commands = ['lock', 'synth', 'diff --format markdown', 'check entry --format github'];
  const all = await traces(await projectWith(files), Object.keys(files), commands);
  expect(leaks(all, secret.slice(0, 8))).toEqual([]);
  expect(all.synth).toMatch(
    /^(error (plaintext-secret|private-file|invalid-yaml|invalid-field|build-failed)|0 errors)/m,
  );
});

test.each(Object.entries(IN_CODE))('in %s', async (_place, plant) => {
  const secret = secrets.pop()!;
  const files = { 'clusters/index.ts': app(plant(secret)) };
  const all = await traces(await projectWith(files), Object.keys(files), ['synth', 'check --format json']);
  expect(leaks(all, secret.slice(0, 8))).toEqual([]);
  expect(all.synth).toMatch(/^error /m);
});

test('in a SecretValue', async () => {
  const [inFile, inVariable] = secrets.splice(-2);
  const data = "{ a: k.SecretValue.fromFile('token'), b: k.SecretValue.fromVariable('token') }";
  const files = { 'clusters/index.ts': app(`new k.BootstrapSecret(unit, 'db', { data: ${data} });`), token: inFile };
  const project = await projectWith(files);
  project.env.TF_VAR_token = inVariable;
  await project.synthStacks();
  const all = await traces(project, Object.keys(files), ['lock', 'synth', 'build oak']);
  expect(Object.keys(all)).toEqual(expect.arrayContaining(['stacks/oak/cdk.tf.json', 'gitops/oak/.keelson-plan.json']));
  expect([inFile, inVariable].flatMap((secret) => leaks(all, secret))).toEqual([]);
});

test('in Helm values, it gets a warning and is only where the user asked for it', async () => {
  const declare = (secret: string) => {
    const values = {
      env: { PGPASSWORD: secret },
      extraEnv: [{ name: 'API_TOKEN', value: secret }],
      secrets: { db: secret },
      tokens: [secret],
      args: ['--password', secret, `--client-secret=${secret}`],
      url: `postgres://me:${secret}@db.example.test/shop`,
      config: `[db]\npassword = ${secret}\n`,
    };
    const chart = { repository: 'https://127.0.0.1:1', name: 'db', version: '1.0.0' };
    return app(`new k.HelmRelease(unit, 'db', ${json({ chart, values })});`, 'FluxBootstrap');
  };
  const [old, now] = secrets.splice(-2);
  const project = await projectWith({ 'clusters/index.ts': declare(old) });
  expect((await project.keelson('synth')).output).toContain('warning literal-password');
  await project.git('add', '--all');
  await project.git('commit', '--quiet', '--message', 'First');
  project.write('clusters/index.ts', declare(now));
  const all = await traces(project, ['clusters/index.ts'], ['diff', 'diff --format markdown', 'synth', 'graph oak']);
  expect(all.diff).toContain('PGPASSWORD: (hidden) -> (hidden)');
  expect([leaks(all, old), leaks(all, now)]).toEqual([[], ['gitops/oak/shop/manifests.yaml']]);
});

test('whoever an earlier release has affected is told to rotate, and the next lock and synth take it out', async () => {
  const [inTree, inLock] = secrets.splice(-2);
  const folder = inApp({ 'a.yaml': CONFIG, 'db.txt': inTree });
  const project = await projectWith({ ...folder, 'clusters/index.ts': app(FOLDER) });
  expect((await project.keelson('synth')).status).toBe(0);
  project.write('sops.yaml', RULES);
  project.write('.gitignore', 'node_modules\n/app/db.txt\n');
  const leaked = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' }, data: { password: base64(inLock) } };
  const lock = { version: 1, releases: {}, folders: { 'old 0a1b': [leaked] }, globs: {}, charts: {}, crds: {} };
  project.write('keelson.lock', json(lock, null, 2));
  await project.git('add', '--all');

  const before = await project.keelson('secrets', 'status', '--check');
  expect(before.status).toBe(1);
  expect(before.output).toMatch(/leaked-secret.*gitops\/oak\/shop\/app\/db\.txt[^]*rotate/);
  expect(before.output).toMatch(/leaked-secret.*keelson\.lock[^]*rotate/);
  const all = await traces(project, ['app/db.txt'], ['lock', 'synth']);
  expect([inTree, inLock].flatMap((secret) => leaks({ ...all, status: before.output }, secret))).toEqual([]);
  expect(existsSync(join(project.dir, 'gitops/oak/shop/app/a.yaml'))).toBe(true);
  await project.git('add', '--all');
  expect((await project.keelson('secrets', 'status', '--check')).output).not.toContain('leaked-secret');
});

test('"keelson lock" resolves a merge conflict in the lock', async () => {
  const project = await projectWith({ 'clusters/index.ts': app('') });
  await project.keelson('lock');
  const clean = project.read('keelson.lock');
  project.write('keelson.lock', `<<<<<<< HEAD\n${clean}=======\n${clean}>>>>>>> other\n`);
  expect((await project.keelson('synth')).output).toContain('error lock-conflict');
  expect([(await project.keelson('lock')).status, project.read('keelson.lock')]).toEqual([0, clean]);
});
