import { join } from 'node:path';
import { OWNER, startGitea, type Gitea } from '../lab/gitea';
import { step, useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { readTree } from '../support/files';
import { HOST_KEY } from '../support/fleet';

const lab = useLab();
let gitea: Gitea, oak: Project, elm: Project;

/** A project of one cluster, which fetches from an address that only the cluster could reach. */
function projectFor(name: string) {
  const project = new Project(lab, name, {
    'clusters/index.ts': `import { Cluster, Fleet, FluxBootstrap, GitRepo, Unit } from 'keelson';
export const fleet = new Fleet();
const cluster = new Cluster(fleet, '${name}', { repo: GitRepo.url('https://git.internal.example/fleet', { pushUrl: '${gitea.sshUrl('fleet')}' }) });
new FluxBootstrap(cluster, 'flux');
new Unit(cluster, 'first');
`,
  });
  Object.assign(project.env, gitea.asOwner);
  return project;
}

async function clone() {
  const dir = join(lab.dir, `clone-${Math.random()}`);
  const git = (...args: string[]) => lab.run('git', ['-C', dir, ...args], { env: gitea.asOwner });
  await lab.run('git', ['clone', '--quiet', gitea.sshUrl('fleet'), dir], { env: gitea.asOwner });
  return {
    dir,
    git,
    log: (await git('log', '--format=%s')).trim().split('\n'),
    files: readTree(dir, 'utf8', ['.git']),
  };
}

beforeAll(async () => {
  gitea = await startGitea(lab);
  await gitea.createRepo('fleet');
  [oak, elm] = ['oak', 'elm'].map(projectFor);
});

step('an empty repository gets the tree that synth writes, as one commit', async () => {
  expect(await oak.keelson('publish', '--message', '--$(first)')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('pushed'),
  });
  await oak.synth();
  const { dir, log } = await clone();
  expect([log, readTree(join(dir, 'gitops'))]).toEqual([['--$(first)'], readTree(join(oak.dir, 'gitops'))]);
});

step('with nothing changed there is no commit', async () => {
  expect(await oak.keelson('publish')).toMatchObject({ status: 0, stdout: expect.stringContaining('up to date') });
  expect((await clone()).log).toHaveLength(1);
});

step("other files stay, and the repository's ignore rules and attributes change nothing", async () => {
  const { dir, git } = await clone();
  const others = {
    'README.md': 'mine',
    'gitops/oak/first/notes.txt': 'mine',
    '.gitignore': '*.yaml\n',
    '.gitattributes': '*.yaml text eol=crlf\n',
  };
  for (const [path, text] of Object.entries(others)) lab.write(join(dir, path), text);
  await git('add', ...Object.keys(others));
  await git('commit', '--quiet', '--message', 'By hand');
  await git('push', '--quiet');

  oak.edit('clusters/index.ts', "'first'", "'second'");
  expect((await oak.keelson('publish')).status).toBe(0);
  const after = await clone();
  expect(after.files).toMatchObject(others);
  expect(await after.git('show', '--name-status', '--no-renames', '--format=')).toBe(
    [
      'M\tgitops/oak/.keelson-plan.json',
      'M\tgitops/oak/.keelson.json',
      'M\tgitops/oak/README.md',
      'D\tgitops/oak/first/kustomization.yaml',
      'M\tgitops/oak/manifests.yaml',
      'A\tgitops/oak/second/kustomization.yaml',
      '',
    ].join('\n'),
  );
});

step('of two publishers that race, the loser tries again and both arrive', async () => {
  // Each waits before its first push until the other is about to push too, so that one of them must lose.
  const pushes = lab.folder('pushes');
  const hook = `#!/bin/sh\ntouch ${pushes}/$$\nwhile [ $(ls ${pushes} | wc -l) -lt 2 ]; do sleep 0.1; done\n`;
  lab.write('hooks/pre-push', hook, 0o755);
  const env = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.hooksPath', GIT_CONFIG_VALUE_0: lab.folder('hooks') };
  for (const project of [oak, elm]) Object.assign(project.env, env);
  oak.edit('clusters/index.ts', "'second'", "'third'");

  expect(await Promise.all([oak.keelson('publish'), elm.keelson('publish')])).toMatchObject([
    { status: 0 },
    { status: 0 },
  ]);
  expect(Object.keys(readTree(pushes))).toHaveLength(3);
  const { log, files } = await clone();
  expect([log.length, log.slice(0, 2).sort()]).toEqual([5, ['Update elm', 'Update oak']]);
  expect(Object.keys(files)).toEqual(
    expect.arrayContaining(['gitops/oak/third/kustomization.yaml', 'gitops/elm/first/kustomization.yaml']),
  );
});

step("a refused push is reported in the server's words, and not retried", async () => {
  await gitea.call('POST', `/api/v1/repos/${OWNER}/fleet/branch_protections`, {
    rule_name: 'main',
    enable_push: false,
  });
  oak.edit('clusters/index.ts', "'third'", "'fourth'");
  expect(await oak.keelson('publish')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('protected branch'),
  });
  expect(Object.keys(readTree(lab.folder('pushes')))).toHaveLength(4);
});

test('clusters with a server each are not published through one address', async () => {
  const project = new Project(lab, 'sites', {
    'clusters/index.ts': `import { Cluster, Fleet, FluxBootstrap, GitRepo, SoftServe } from 'keelson';
export const fleet = new Fleet();
for (const name of ['north', 'south']) {
  const cluster = new Cluster(fleet, name, { repo: GitRepo.inCluster('fleet', { pushHost: '127.0.0.1:${gitea.sshPort}' }) });
  new FluxBootstrap(cluster, 'flux');
  new SoftServe(cluster, 'git', { adminPublicKeys: ['${HOST_KEY}'] });
}`,
  });
  expect(await project.keelson('publish')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('one cluster at a time'),
  });
});
