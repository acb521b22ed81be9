// The guard where it meets Git, and the commands that show a change.
import { startGitea, type Gitea } from '../lab/gitea';
import { step, useLab } from '../lab/lab';
import { Project } from '../lab/project';

const INDEX = 'clusters/index.ts';
const lab = useLab();
let gitea: Gitea, project: Project;

const expectRun = async (status: number, phrase: string, ...args: string[]) =>
  expect(await project.keelson(...args)).toMatchObject({ status, output: expect.stringContaining(phrase) });

beforeAll(async () => {
  gitea = await startGitea(lab);
  for (const name of ['fleet', 'source']) await gitea.createRepo(name);
  project = new Project(lab, 'project', {
    [INDEX]: `import * as k from 'keelson';
export const fleet = new k.Fleet({});
for (const name of ['oak', 'elm']) {
  const cluster = new k.Cluster(fleet, name, { repo: k.GitRepo.url('https://git.example.test/fleet', { pushUrl: '${gitea.sshUrl('fleet')}' }) });
  new k.FluxBootstrap(cluster, 'flux');
  const [shop, store] = ['shop', 'store'].map((id) => new k.Unit(cluster, id, { namespace: 'shop' }));
  const settings = new k.Manifests(shop, 'c', { yaml: '{ apiVersion: v1, kind: ConfigMap, metadata: { name: c }, data: { level: one } }' });
  // move
}
`,
  });
  Object.assign(project.env, gitea.asOwner);
});

step('synth --check writes nothing, and fails until the tree is written', async () => {
  await expectRun(1, 'stale-tree', 'synth', '--check');
  await expectRun(0, 'written', 'synth');
  await expectRun(0, '0 errors', 'synth', '--check');
  await expectRun(0, 'pushed', 'publish');
  await project.push(gitea.sshUrl('source'));
});

step('diff folds what the clusters share, and graph draws the order', async () => {
  project.edit(INDEX, 'level: one', 'level: two');
  expect((await project.keelson('diff')).stdout).toBe(
    'oak, elm\n  ~ ConfigMap shop/c  (shop)\n  ~    data.level: "one" -> "two"\n',
  );
  await expectRun(1, 'no commit "absent"', 'diff', 'absent');
  const { stdout } = await project.keelson('graph', 'oak', '--format', 'svg');
  expect([...stdout.matchAll(/class="unit">.*?>([\w-]+)<\/text>/g)].map(([, name]) => name)).toEqual([
    'namespaces',
    'flux',
    'shop',
    'store',
  ]);
  expect(stdout.match(/<polyline points="[\d, ]+"/g)).toHaveLength(3);
});

step('neither two synths nor two commits can skip a phase', async () => {
  project.edit(INDEX, 'Manifests(shop', 'Manifests(store');
  await expectRun(1, '- **REFUSED** on oak, elm', 'diff', '--format', 'markdown');
  await expectRun(1, 'unsafe-move', 'check');
  project.edit(INDEX, '// move', "cluster.move([settings], { from: 'shop', phase: 'prepare' });");
  await expectRun(0, "set the phase to 'finish'", 'synth');
  project.edit(INDEX, 'prepare', 'finish');
  await expectRun(1, 'unsafe-move', 'synth');
  project.edit(INDEX, 'finish', 'prepare');
  await project.git('commit', '--quiet', '--all', '--message', 'Prepare');
  project.edit(INDEX, 'prepare', 'finish');
  await expectRun(0, 'take the move out', 'synth');
  await expectRun(0, '0 errors', 'synth', '--check');
  await expectRun(1, 'unsafe-move', 'synth', '--check', '--base', 'HEAD^');
  await expectRun(1, 'unsafe-move', 'publish');

  project.edit(INDEX, 'finish', 'prepare');
  await expectRun(0, 'pushed', 'publish');
  project.edit(INDEX, 'prepare', 'finish');
  await expectRun(0, 'pushed', 'publish');
});

step("publish deletes a cluster's folder only once it is declared as removed", async () => {
  const folders = async () =>
    (await gitea.call('GET', '/api/v1/repos/example/fleet/contents/gitops')).map(({ name }: any) => name);
  project.edit(INDEX, ", 'elm'", '');
  await expectRun(0, 'up to date', 'publish');
  expect(await folders()).toEqual(['elm', 'oak']);
  project.edit(INDEX, 'Fleet({})', "Fleet({ removedClusters: ['elm'] })");
  await expectRun(0, 'pushed', 'publish');
  expect(await folders()).toEqual(['oak']);
});

step('what a construct refuses reaches check as a finding with its line', async () => {
  project.edit(INDEX, "namespace: 'shop'", "namespce: 'shop'");
  const { status, stdout } = await project.keelson('check', '--format', 'json');
  expect([status, JSON.parse(stdout).findings]).toMatchObject([1, [{ code: 'invalid-prop', file: INDEX, line: 6 }]]);
});
