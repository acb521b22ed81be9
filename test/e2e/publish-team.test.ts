// Two clones of one project that publish to a branch of another repository.
import { startGitea, type Gitea } from '../lab/gitea';
import { step, useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { pvc } from '../support/guard';

const INDEX = 'clusters/index.ts';
const lab = useLab();
let gitea: Gitea, alice: Project, bob: Project;

const says = (status: number, phrase: string) => ({ status, output: expect.stringContaining(phrase) });

async function commit(project: Project, line: string) {
  project.write(INDEX, `${project.read(INDEX)}${line}\n`);
  await project.git('add', '--all');
  await project.git('commit', '--quiet', '--message', 'Update');
  return (await project.git('rev-parse', 'HEAD')).trim();
}

async function published() {
  const git = (...args: string[]) => lab.run('git', ['-C', lab.folder('published'), ...args], { env: gitea.asOwner });
  await git('init', '--quiet');
  await git('fetch', '--quiet', gitea.sshUrl('fleet'), 'main');
  const units = await git('ls-tree', '-d', '--name-only', 'FETCH_HEAD:gitops/oak');
  return { units: units.trim().split('\n'), message: await git('log', '-1', '--format=%B', 'FETCH_HEAD') };
}

beforeAll(async () => {
  gitea = await startGitea(lab);
  await gitea.createRepo('fleet');
  alice = new Project(lab, 'alice', {
    [INDEX]: `import * as k from 'keelson';
export const fleet = new k.Fleet();
const cluster = new k.Cluster(fleet, 'oak', { repo: k.GitRepo.url('https://git.example.test/fleet', { pushUrl: '${gitea.sshUrl('fleet')}' }) });
new k.FluxBootstrap(cluster, 'flux');
`,
  });
  bob = new Project(lab, 'bob', {});
  for (const project of [alice, bob]) {
    Object.assign(project.env, gitea.asOwner);
    await project.git('init', '--quiet', '--initial-branch=main');
  }
  await commit(alice, '');
  await bob.git('fetch', '--quiet', alice.dir, 'main');
  await bob.git('reset', '--quiet', '--hard', 'FETCH_HEAD');
});

step("a stale clone cannot undo a colleague's publish, and sees what it would do", async () => {
  const source = await commit(alice, "new k.Unit(cluster, 'blog');");
  expect(await alice.keelson('publish')).toMatchObject({ status: 0 });
  expect((await published()).message).toContain(`Keelson-Source: ${source}`);

  bob.write('notes.txt', 'mine');
  await commit(bob, '');
  expect(await bob.keelson('publish')).toMatchObject(says(1, 'stale-clone'));
  expect(await bob.keelson('diff', '--publish')).toMatchObject(says(1, '- Kustomization flux-system/blog'));
  expect((await published()).units).toContain('blog');

  await bob.git('pull', '--quiet', '--no-rebase', '--no-edit', '--strategy-option=theirs', alice.dir, 'main');
  await commit(bob, "new k.Unit(cluster, 'wiki');");
  expect(await bob.keelson('publish')).toMatchObject({ status: 0 });
  expect((await published()).units).toEqual(expect.arrayContaining(['blog', 'wiki']));
});

step('after a rewritten history, the advised flag lets the publish through', async () => {
  await bob.git('commit', '--quiet', '--amend', '--message', 'Reworded');
  await commit(bob, "const shop = new k.Unit(cluster, 'shop', { namespace: 'shop' });");
  const refusal = await bob.keelson('publish');
  expect(refusal).toMatchObject(says(1, 'stale-clone'));
  expect(await bob.keelson('publish', ...refusal.output.match(/(--supersede) (\w+)/)!.slice(1))).toMatchObject({
    status: 0,
  });
});

step('a revert takes back the PVC that the last publish added', async () => {
  await commit(bob, `new k.Manifests(shop, 'data', { yaml: '${JSON.stringify(pvc('data'))}' });`);
  expect(await bob.keelson('publish')).toMatchObject({ status: 0 });
  await bob.git('revert', '--no-commit', 'HEAD');
  await bob.git('commit', '--quiet', '--message', 'An ordinary removal');
  expect(await bob.keelson('publish')).toMatchObject(says(1, 'unsafe-removal'));
  await bob.git('reset', '--quiet', '--hard', 'HEAD^');
  await bob.git('revert', '--no-edit', 'HEAD');
  expect(await bob.keelson('publish')).toMatchObject(says(0, 'pushed'));
});
