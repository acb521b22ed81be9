// A fleet large enough for the writing thread, which needs the compiled library.
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { step, useLab } from '../lab/lab';
import { Project, REPOSITORY } from '../lab/project';
import { readTree } from '../support/files';

const INDEX = 'clusters/index.ts';
const lab = useLab();
let project: Project;

const tree = () => readTree(join(project.dir, 'gitops'));
const app = () => lab.attempt(process.execPath, ['--import', 'tsx', 'clusters/manifests.ts'], { cwd: project.dir });

beforeAll(() => {
  project = new Project(lab, 'project', {
    [INDEX]: `import * as k from 'keelson';
export const fleet = new k.Fleet({});
for (let index = 0; index < 50; index++) {
  const cluster = new k.Cluster(fleet, 'c' + index, { repo: k.GitRepo.url('https://git.example.test/fleet'), network: { name: 'lan' } });
  new k.FluxBootstrap(cluster, 'flux', { interval: '5m' });
  new k.MetalLbPool(cluster, 'lan', { addresses: ['10.0.0.' + (index + 1) + '/32'] });
  if (index === 49) new k.Unit(cluster, 'last', { needs: [k.Ref.namespace('missing')] });
}
`,
  });
});

step('the thread stages folders while the main one does nothing', async () => {
  const script = `
    const writer = new (require('./lib/io/tree/tree-writer').TreeWriter)(process.argv[1]);
    for (let index = 0; index < 16; index++) writer.add('c' + index, new Map([['a', 'text']]));
    const staged = () => fs.readdirSync(process.argv[1], { recursive: true }).filter((path) => path.endsWith('.json'));
    const timer = setInterval(() => {
      if (staged().length < 16) return;
      clearInterval(timer);
      console.log(writer.commit(() => false).written.length);
      writer.close();
    }, 20);
    setTimeout(() => process.exit(1), 60_000).unref();`;
  const outdir = lab.folder('staged');
  expect(
    await lab.run(process.execPath, ['--require', 'tsx/cjs', '--eval', script, outdir], { cwd: REPOSITORY }),
  ).toMatch(/^32$/m);
  expect(readdirSync(outdir)).toHaveLength(16);
});

step('a mistake in the last cluster leaves nothing of those before it', async () => {
  expect(await app()).toMatchObject({ status: 1, output: expect.stringContaining('missing-namespace') });
  expect(existsSync(join(project.dir, 'gitops'))).toBe(false);
});

step('a named cluster is written alone, whatever is wrong with another', async () => {
  expect(await project.keelson('synth', 'c3')).toMatchObject({ status: 0 });
  expect(readdirSync(join(project.dir, 'gitops'))).toEqual(['c3']);
});

step('the whole tree is what a check of each file expects, and is then left alone', async () => {
  project.edit(INDEX, "k.Ref.namespace('missing')", '');
  expect(await app()).toMatchObject({ status: 0 });
  expect(await project.keelson('synth', '--check')).toMatchObject({ status: 0 });
  expect(readdirSync(join(project.dir, 'gitops'))).toHaveLength(50);
  const stamps = () => ['', ...Object.keys(tree())].map((path) => statSync(join(project.dir, 'gitops', path)).mtimeMs);
  const before = stamps();
  expect(await app()).toMatchObject({ status: 0 });
  expect(stamps()).toEqual(before);
});

step('naming a cluster changes and deletes no other folder, not even of one that left the code', async () => {
  project.edit(INDEX, "'5m'", "'6m'");
  project.edit(INDEX, 'index < 50', 'index < 40');
  const before = tree();
  expect(await project.keelson('synth', 'c3')).toMatchObject({ status: 0 });
  const after = tree();
  expect(Object.keys(after)).toEqual(Object.keys(before));
  expect(
    new Set(
      Object.keys(after)
        .filter((path) => after[path] !== before[path])
        .map((path) => path.split('/')[0]),
    ),
  ).toEqual(new Set(['c3']));
});

step('a named cluster is still held against the others', async () => {
  rmSync(join(project.dir, 'gitops'), { recursive: true });
  project.edit(INDEX, '(index + 1)', '(index === 3 ? 9 : index + 1)');
  expect(await project.keelson('synth', 'c3')).toMatchObject({
    status: 1,
    output: expect.stringContaining('pool-overlap'),
  });
});
