import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readTree, scratch } from '../support/files';
import { parseDocuments } from '../support/fleet';

const REPOSITORY = resolve(__dirname, '../..');
const project = scratch();
const tree = () => readTree(join(project, 'gitops'));

function node(...args: string[]) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: project, encoding: 'utf8' });
  return { status, stdout, output: stdout + stderr };
}

const cdk8sSynth = () => node('node_modules/cdk8s-cli/bin/cdk8s', 'synth', '--no-check-upgrade');
const keelson = (...args: string[]) => node('--import', 'tsx', 'lib/cli/main.ts', ...args);

beforeAll(() => {
  for (const name of ['clusters', 'lib', 'imports', 'scripts', 'cdk8s.yaml', 'tsconfig.json']) {
    cpSync(join(REPOSITORY, name), join(project, name), { recursive: true });
  }
  symlinkSync(join(REPOSITORY, 'node_modules'), join(project, 'node_modules'), 'junction');
});

test('cdk8s synth writes the committed tree, and says what it did not check', () => {
  const { status, output } = cdk8sSynth();
  expect([status, output]).toEqual([0, expect.stringContaining('not checked: chart valkey 1.2.3')]);
  expect(tree()).toEqual(readTree(join(REPOSITORY, 'gitops')));
});

test('the start script changes no byte, keeps a foreign file, and prints the order and the next steps', () => {
  writeFileSync(join(project, 'gitops/homelab/notes.md'), 'mine');
  const before = tree();
  const { status, output } = node('--import', 'tsx', 'scripts/start.ts');
  expect([status, output]).toEqual([0, expect.stringContaining('0 files written')]);
  expect(output).toMatch(
    /metallb[\s\S]*lan[\s\S]*edge-argocd[\s\S]*deploy repo-example-fleet[\s\S]*TF_VAR_argocd_password_hash[\s\S]*deploy homelab/,
  );
  expect(tree()).toEqual(before);
});

test('the manifest side loads nothing of cdktf', () => {
  const loaded = "require('./clusters').fleet.synth(); console.log(Object.keys(require.cache).join('\\n'))";
  const { output } = node('--import', 'tsx', '--eval', loaded);
  expect(output).toMatch(/node_modules.cdk8s./);
  expect(output).not.toMatch(/node_modules.@?cdktf/);
});

test('keelson build prints only manifests, of a cluster, a unit or a namespace', () => {
  const names = (...args: string[]) =>
    parseDocuments(keelson('build', 'staging', ...args).stdout).map(({ kind, metadata }) => `${kind}/${metadata.name}`);
  expect(names('--unit', 'shop')).toEqual(['Service/web-service', 'Deployment/web']);
  expect(names('--namespace', 'shop')).toEqual([
    'Namespace/shop',
    'Service/web-service',
    'Deployment/web',
    'HTTPRoute/edge-shop',
  ]);
});

test.each([
  [['build', 'stagign'], 'Choose from homelab, production, staging'],
  [['build'], 'missing required argument'],
  [['publish', '--force'], 'unknown option'],
])('keelson %j is wrong usage', (args, phrase) => {
  expect(keelson(...args)).toMatchObject({ status: 2, output: expect.stringContaining(phrase) });
});

test('a cdk8s synth that throws leaves the tree as it was', () => {
  const before = tree();
  appendFileSync(
    join(project, 'clusters/homelab.ts'),
    "new MetalLbPool(homelab, 'dmz', { addresses: ['192.168.1.24/29'] });\n",
  );
  const { status, output } = cdk8sSynth();
  expect([status, output]).toEqual([
    1,
    expect.stringMatching(/error pool-overlap {2}homelab\/dmz\/Pool {2}\(clusters.homelab.ts:\d+\)/),
  ]);
  expect(output).not.toMatch(/KeelsonError|synth\.ts/);
  expect(tree()).toEqual(before);
});

test('keelson build reports a failed synth', () => {
  expect(keelson('build', 'homelab')).toMatchObject({
    status: 1,
    stdout: '',
    output: expect.stringContaining('pool-overlap'),
  });
});
