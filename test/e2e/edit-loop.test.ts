// The built library as people use it between two commits: again and again, with its caches.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { eventually, step, useLab } from '../lab/lab';
import { KEELSON, Project, REPOSITORY } from '../lab/project';
import { configMap, kustomization, namespace, object, writeRepository } from '../lab/repository';
import { parseDocuments } from '../support/fleet';
import { readTree } from '../support/files';
import { SEED } from '../support/strings';

const lab = useLab();
const INDEX = 'clusters/index.ts';
const FLEET = `import { ApiObject } from 'cdk8s';
import * as k from 'keelson';
export const fleet = new k.Fleet();
for (const name of ['oak', 'elm']) {
  const cluster = new k.Cluster(fleet, name, { repo: k.GitRepo.url('https://git.example.test/fleet') });
  new k.FluxBootstrap(cluster, 'flux');
  const data = { colour: name === 'oak' ? 'red' : 'grey' };
  new ApiObject(new k.Unit(cluster, 'shop', { namespace: 'shop' }), 'a', { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data });
}
`;

describe.each([
  ['the usual app', 'node --import tsx clusters/manifests.ts'],
  ['any other app', 'tsx clusters/manifests.ts'],
])('synth --watch with %s', (name, app) => {
  let project: Project;
  let watcher: ReturnType<typeof lab.start>;
  const runs = () => watcher.log().split('Press Ctrl-C to stop.').slice(0, -1);
  async function outputAfter(action: () => unknown) {
    const before = watcher ? runs().length : 0;
    action();
    await eventually('the next run', () => runs().length > before, 60);
    return runs()[before];
  }

  step('a save writes the tree, and shows what has changed', async () => {
    project = new Project(lab, name, { [INDEX]: FLEET, 'cdk8s.yaml': `app: ${app}\noutput: cdk8s.out\n` });
    const start = () =>
      (watcher = lab.start(name, process.execPath, [KEELSON, 'synth', '--watch'], { cwd: project.dir }));
    expect(await outputAfter(start)).toContain('0 errors');
    const output = await outputAfter(() => project.edit(INDEX, "'red'", "'blue'"));
    expect(output).toMatch(/oak[^]*data.colour: "red" -> "blue"/);
    expect(output).not.toContain('elm');
  });

  step('it outlives a finding and a syntax error', async () => {
    expect(await outputAfter(() => project.edit(INDEX, ', data }', ', dta: data }'))).toMatch(
      /unknown-field[^]*The tree stays/,
    );
    expect(await outputAfter(() => project.edit(INDEX, 'dta: data', 'dta:: data'))).toMatch(
      /clusters.index.ts[^]*1 error/,
    );
    expect(await outputAfter(() => project.edit(INDEX, 'dta:: data', 'data'))).toMatch(/No changes[^]*0 errors/);
  });

  step('what it wrote is what a synth without a cache writes', async () => {
    await watcher.stop('SIGINT');
    expect(runs()).toHaveLength(5);
    project.env.KEELSON_CACHE = 'off';
    expect(await project.keelson('synth', '--check')).toMatchObject({ status: 0 });
  });
});

test('two synths share one cache at the same time', async () => {
  const projects = ['one', 'two'].map((name) => new Project(lab, name, { [INDEX]: FLEET }));
  for (let round = 0; round < 2; round++)
    for (const { status } of await Promise.all(projects.map((project) => project.keelson('synth'))))
      expect(status).toBe(0);
  const [one, two] = projects.map(({ dir }) => readTree(join(dir, 'gitops')));
  expect(one).toEqual(two);
});

test('damaged compiled code is ignored, and an ES module sees every export', async () => {
  const copy = lab.folder('copy');
  for (const name of ['dist', 'package.json']) cpSync(join(REPOSITORY, name), join(copy, name), { recursive: true });
  const script = `import * as all from './dist/lib/index.js';
    console.log(Object.keys(all.default).filter((name) => !(name in all)).length, typeof all.Fleet);`;
  const options = { cwd: copy, env: { NODE_PATH: join(REPOSITORY, 'node_modules') } };
  const load = () => lab.run(process.execPath, ['--input-type=module', '--eval', script], options);
  expect(await load()).toBe('0 function\n');
  const file = join(copy, 'node_modules/.cache/keelson/app.v8');
  const damaged = readFileSync(file).fill(7, 5000, 50_000);
  writeFileSync(file, damaged);
  expect(await load()).toBe('0 function\n');
  expect(readFileSync(file).equals(damaged)).toBe(false);
});

describe('the builds of kustomize', () => {
  const containers = (...names: string[]) => ({ containers: names.map((name) => ({ name, image: name })) });
  const widget = (size: number) =>
    object('example.test/v1', 'Widget', 'a', 'shop', { spec: { size, parts: [{ name: 'a' }] } });
  const patch = (kind: string, spec: object) => ({
    target: { kind },
    patch: JSON.stringify({ apiVersion: 'v1', kind, metadata: { name: 'any' }, spec }),
  });
  const START = {
    'cluster/all.yaml': [
      namespace('shop'),
      kustomization('a', { patches: [patch('Widget', { parts: [{ name: 'b' }] })] }),
    ],
    'a/kustomization.yaml':
      'resources: [../base, all.yaml]\nconfigMapGenerator: [{ name: made, namespace: shop, envs: [a.env] }]',
    'a/a.env': 'A=1\n',
    'a/all.yaml': [object('v1', 'Pod', 'a', 'shop', { spec: containers('a') })],
    'base/kustomization.yaml': 'resources: [all.yaml]',
    'base/all.yaml': [widget(1)],
  };
  const MERGING = {
    'cluster/all.yaml': [namespace('shop'), kustomization('a', { patches: [patch('Pod', containers('b'))] })],
  };
  const EDITS = [
    START,
    MERGING,
    { 'a/a.env': 'A=2\n' },
    { 'base/all.yaml': [widget(2)] },
    { 'base/all.yaml': [widget(1), { ...configMap('b', 'shop'), dta: {} }] },
    { 'base/kustomization.yaml': 'resources: [all.yaml]\nnameSuffix: -x' },
    { 'a/all.yaml': 'a: [' },
  ];
  const run = (root: string, cache: string, verb: string) =>
    lab.attempt(process.execPath, [KEELSON, verb, ...(verb === 'build' ? ['--entry'] : []), 'cluster'], {
      cwd: root,
      env: { KEELSON_CACHE: cache },
    });

  test('are the same from the cache, after any edits', async () => {
    const cache = lab.folder('builds');
    for (const edit of [
      START,
      ...fc.sample(fc.shuffledSubarray(EDITS, { minLength: EDITS.length }), { seed: SEED, numRuns: 1 })[0],
    ]) {
      const root = writeRepository(lab, edit, undefined, lab.folder('edited'));
      for (const verb of ['build', 'check']) {
        const [kept, plain] = await Promise.all([run(root, cache, verb), run(root, 'off', verb)]);
        expect(kept).toEqual(plain);
        expect(kept.status).toBeLessThan(2);
      }
    }
    expect(readdirSync(join(cache, 'kustomize')).length).toBeGreaterThan(0);
  });

  test("merge the lists of Kubernetes' kinds by name, and replace those of other kinds", async () => {
    const specOf = async (kind: string, files: object) =>
      parseDocuments((await run(writeRepository(lab, { ...START, ...files }), 'off', 'build')).stdout).find(
        (one) => one?.kind === kind,
      ).spec;
    expect(await specOf('Pod', MERGING)).toEqual(containers('b', 'a'));
    expect(await specOf('Widget', {})).toEqual({ size: 1, parts: [{ name: 'b' }] });
  });

  test.each([
    ['a Secret', object('v1', 'Secret', 'a', 'shop', { stringData: { a: 'Zq81xk2' } })],
    ['a password', configMap('a', 'shop', { password: 'Zq81xk2' })],
  ])('are not kept if they have %s', async (name, secret) => {
    const cache = lab.folder(`cache of ${name}`);
    await run(writeRepository(lab, { ...START, 'a/all.yaml': [secret] }), cache, 'check');
    const kept = Object.values(readTree(cache, 'latin1')).map((text) =>
      gunzipSync(Buffer.from(text, 'latin1')).toString(),
    );
    expect([kept.length, kept.join().includes('Zq81xk2')]).toEqual([1, false]);
  });
});

describe('the usual app', () => {
  const synth = (name: string, files: Record<string, string>) =>
    new Project(lab, name, { 'cdk8s.yaml': 'app: node --import tsx main.ts\noutput: cdk8s.out\n', ...files }).keelson(
      'synth',
    );

  test('may import a TypeScript file as it runs, and a finding has its line there', async () => {
    const { stdout } = await synth('late import', {
      'main.ts': "void import('./later').then(({ fleet }) => fleet.synth());",
      'later.ts': FLEET.replace(', data }', ', dta: data }').replace('const data', 'const data: object'),
    });
    expect(stdout).toMatch(/unknown-field.*\(later.ts:[58]\)/);
  });

  test('has its custom resources judged anew once they change', async () => {
    const pool =
      "new ApiObject(new k.Unit(cluster, 'pool'), 'p', { apiVersion: 'source.toolkit.fluxcd.io/v1', kind: 'Bucket', metadata: { name: 'p', namespace: 'flux-system' }, spec: { bucketName: 'a', endpoint: 'b', interval: '1m' } });\n";
    const project = new Project(lab, 'passed', { [INDEX]: FLEET.replace('const data', `${pool}const data`) });
    expect(await project.keelson('synth')).toMatchObject({ status: 0 });
    project.edit(INDEX, "'1m'", "'soon'");
    expect(await project.keelson('synth')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('spec.interval'),
    });
  });
});
