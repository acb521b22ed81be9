// Starting a project, with the real sops, age and ssh-keygen. install.test.ts covers the way in through npm.
import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { parse } from 'yaml';
import { step, useLab } from '../lab/lab';
import { KEELSON, Project } from '../lab/project';
import { readTree } from '../support/files';
import { HOST_KEY } from '../support/fleet';

const lab = useLab();
const SSH_URL = 'ssh://git@git.example.test:2222/ops/fleet.git';
const HTTPS_URL = 'https://git.example.test/ops/other.git';
const BASE = ['--no-install', '--install-from', 'file:../keelson.tgz'];
// New projects find their packages, and this checkout, in the folder above them.
const { dir: parent } = new Project(lab, 'projects', {});
lab.env.TSX_TSCONFIG_PATH = join(parent, 'tsconfig.json');

const keelson = (cwd: string, ...args: string[]) => lab.attempt(process.execPath, [KEELSON, ...args], { cwd });
const init = (name: string, ...args: string[]) => keelson(parent, 'init', name, ...BASE, ...args);
const files = (cwd: string) => readTree(cwd, 'latin1', ['.git', '.keelson']);
const succeeds = (phrase = '') => ({ status: 0, output: expect.stringContaining(phrase) });
const refuses = (phrase: string, status = 2) => ({ status, output: expect.stringContaining(phrase) });

describe('a project on an SSH server', () => {
  const cwd = join(parent, 'ssh');
  const context = `it's "\${x}" \\ é`;
  const start = () => init('ssh', '--engine', 'flux', '--repo', SSH_URL, '--cluster', 'oak', '--context', context);
  const git = (...args: string[]) => lab.run('git', args, { cwd });

  step('nothing is written until the host key is known', async () => {
    expect(await start()).toMatchObject({
      status: 2,
      output: expect.stringContaining('ssh-keyscan -p 2222 git.example.test'),
    });
    expect(existsSync(cwd)).toBe(false);
  });

  step('it gets keys that your own key opens, and keeps what you typed', async () => {
    lab.write(
      'home/.ssh/known_hosts',
      `\ufeffbroken line\r\n[git.example.test]:2222 ${HOST_KEY}\r\nother ${HOST_KEY}\r\n`,
    );
    expect(await start()).toMatchObject(succeeds('Back it up'));
    const made = files(cwd);
    for (const key of ['oak.agekey', 'oak.sshkey']) rmSync(join(cwd, 'keys', key));
    expect(await keelson(cwd, 'secrets', 'decrypt')).toMatchObject(succeeds());
    expect(files(cwd)).toEqual(made);
    expect(statSync(join(cwd, 'keys/oak.sshkey')).mode & 0o77).toBe(0);
    expect(await lab.run('ssh-keygen', ['-y', '-f', 'keys/oak.sshkey'], { cwd })).toBe(made['keys/oak.sshkey.pub']);
    expect(made['clusters/oak.ts']).toContain((await lab.run('age-keygen', ['-y', 'keys/oak.agekey'], { cwd })).trim());
    const script = "console.log(require('./clusters/oak').cluster.kubeContext)";
    expect(await lab.run(process.execPath, ['--import', 'tsx', '--eval', script], { cwd })).toBe(`${context}\n`);
  });

  step('a second run changes nothing', async () => {
    const before = files(cwd);
    expect(await start()).toMatchObject(succeeds('file:../../keelson.tgz, which CI and other clones will not have'));
    expect(await init('ssh', '--engine', 'flux', '--repo', HTTPS_URL, '--cluster', 'ash')).toMatchObject(
      refuses(`fleet.ts exists, and does not name ${HTTPS_URL}`),
    );
    expect(files(cwd)).toEqual(before);
  });

  step('its workflow fails on a stale tree, and comments with the change', async () => {
    expect(await keelson(cwd, 'synth')).toMatchObject(succeeds());
    await git('add', '--all');
    await git('commit', '--message', 'Start');
    lab.write(join(cwd, 'fleet.ts'), `// credentials: see the wiki\n${files(cwd)['fleet.ts']}`);
    expect(await keelson(cwd, 'cluster', 'add', 'elm')).toMatchObject(succeeds('npx keelson bootstrap elm'));
    await lab.run('actionlint', [], { cwd });
    const bin = lab.folder('runner');
    lab.write(
      join(bin, 'npx'),
      `#!/bin/sh\n[ "$1 $2 $3" = '--no -- keelson' ] || exit 9\nshift 3\nexec node "${KEELSON}" "$@"\n`,
      0o755,
    );
    lab.write(join(bin, 'gh'), '#!/bin/sh\nfor last; do :; done\ncat "$last"\n', 0o755);
    const env = {
      PATH: bin + delimiter + lab.env.PATH,
      BASE: (await git('rev-parse', 'HEAD')).trim(),
      RUNNER_TEMP: bin,
      NUMBER: '1',
    };
    const { steps } = parse(readFileSync(join(cwd, '.github/workflows/keelson.yml'), 'utf8')).jobs.check;
    const run = (word: string) =>
      lab.attempt('/bin/sh', ['-ec', steps.find((one: any) => one.run?.includes(word)).run], { cwd, env });
    expect(await run('secrets')).toMatchObject(succeeds());
    expect(await run('synth')).toMatchObject({ status: 1, output: expect.stringContaining('stale-tree') });
    expect(await run('keelson diff')).toMatchObject(succeeds());
    expect(await run('gh pr')).toMatchObject(succeeds('### elm'));
    await keelson(cwd, 'synth');
    expect(await run('synth')).toMatchObject(succeeds('0 errors, 0 warnings'));
  });

  step('without the "#" of one line, its workflow rehearses the change', async () => {
    const file = join(cwd, '.github/workflows/keelson.yml');
    lab.write(file, readFileSync(file, 'utf8').replace('# - run:', '- run:'));
    await lab.run('actionlint', [], { cwd });
    const { run } = parse(readFileSync(file, 'utf8')).jobs.check.steps.find((one: any) =>
      one.run?.includes('rehearse'),
    );
    const env = { PATH: join(lab.dir, 'runner') + delimiter + lab.env.PATH, BASE: 'HEAD' };
    expect(await lab.attempt('/bin/sh', ['-ec', run], { cwd, env })).toMatchObject(succeeds('oak: upgrading'));
  });

  step('a cluster is not added twice', async () => {
    const before = files(cwd);
    expect(await keelson(cwd, 'cluster', 'add', 'elm')).toMatchObject({ status: 2 });
    expect(files(cwd)).toEqual(before);
  });

  step("a person's key does not become a cluster's", async () => {
    const key = (await lab.run('age-keygen', ['-y'], { input: await lab.run('age-keygen', []) })).trim();
    await keelson(cwd, 'secrets', 'add-recipient', 'ann', key);
    const before = files(cwd);
    expect(await keelson(cwd, 'cluster', 'add', 'ann')).toMatchObject(refuses('a recipient "ann" already', 1));
    expect(files(cwd)).toEqual(before);
  });
});

describe('inside a repository', () => {
  async function repository(name: string, own: Record<string, string> = {}) {
    const cwd = lab.folder('projects', name);
    const git = (...args: string[]) => lab.run('git', args, { cwd });
    for (const [file, text] of Object.entries(own)) lab.write(join(cwd, file), text);
    await git('init', '--initial-branch=master');
    await git('add', '--all');
    await git('commit', '--allow-empty', '--message', 'First');
    return { cwd, git };
  }
  const FLUX = ['--engine', 'flux', '--repo', HTTPS_URL];

  test('clusters follow its branch and the way to the project, and the workflow goes to the top', async () => {
    const { cwd, git } = await repository('mono', { '.github/renovate.json5': '{}' });
    expect(await init('mono/my infra/k8s', ...FLUX, '--no-keys')).toMatchObject(
      succeeds('kept your ../../.github/renovate.json5'),
    );
    const project = join(cwd, 'my infra/k8s');
    expect(await keelson(project, 'cluster', 'add', 'elm')).toMatchObject(succeeds());
    expect(await keelson(project, 'synth')).toMatchObject(succeeds());
    // It follows each Kustomization's path from the top of the repository.
    expect(await keelson(cwd, 'check', 'my infra/k8s/gitops/elm')).toMatchObject(succeeds('0 errors'));
    const made = files(cwd);
    expect(made['my infra/k8s/gitops/elm/manifests.yaml']).toMatch(
      /branch: master[^]*path: .\/my infra\/k8s\/gitops\/elm/,
    );
    expect(Object.keys(made).filter((file) => /renovate\.json$|keys\/|sops/.test(file))).toEqual([]);
    await lab.run('actionlint', [], { cwd });
    expect(parse(made['.github/workflows/keelson.yml']).jobs.check.defaults.run['working-directory']).toBe(
      'my infra/k8s/',
    );
    expect(await git('remote', 'get-url', 'origin')).toBe(`${HTTPS_URL}\n`);
  });

  test("on a branch for this change, clusters follow the remote's default", async () => {
    const { cwd, git } = await repository('cloned');
    await git('remote', 'add', 'upstream', 'git@git.example.test:ops/other');
    await git('symbolic-ref', 'refs/remotes/upstream/HEAD', 'refs/remotes/upstream/trunk');
    expect(await init('cloned', ...FLUX, '--no-keys')).toMatchObject(succeeds('--set-upstream upstream HEAD'));
    expect(files(cwd)['fleet.ts']).toContain("branch: 'trunk'");
  });

  test("a repository without a clone's HEAD is followed on its main branch, through an SSH alias too", async () => {
    const { cwd, git } = await repository('pushed');
    await git('remote', 'add', 'origin', 'git@work:ops/other.git');
    await git('switch', '--create', 'add-keelson');
    expect(await init('pushed/infra', ...FLUX, '--no-keys')).toMatchObject(
      succeeds('git add . ../renovate.json ../.github/workflows/keelson.yml'),
    );
    expect(files(cwd)['infra/fleet.ts']).toContain("branch: 'master'");
  });

  test('that ignores the folder, or is the home folder, the project gets one of its own', async () => {
    const { cwd: outer } = await repository('outer', { '.gitignore': 'scratch/' });
    const { cwd: home } = await repository('dotfiles');
    const start = (folder: string) =>
      lab.attempt(process.execPath, [KEELSON, 'init', folder, ...BASE, ...FLUX, '--no-keys'], { env: { HOME: home } });
    expect(await start(home)).toMatchObject(refuses('Your home folder'));
    for (const [around, folder] of [
      [outer, 'scratch/fleet'],
      [home, 'fleet'],
    ]) {
      expect(await start(join(around, folder))).toMatchObject(succeeds());
      expect(readdirSync(join(around, folder))).toEqual(expect.arrayContaining(['.git', '.github']));
      expect(await lab.run('git', ['remote'], { cwd: around })).toBe('');
    }
  });

  test('of another address, the tree is published, and the pipeline is for the host of the project', async () => {
    const { cwd, git } = await repository('apart');
    await git('remote', 'add', 'origin', 'git@gitlab.example.test:ops/other.git');
    expect(await init("apart/it's", ...FLUX, '--no-keys')).toMatchObject(succeeds('npx keelson publish'));
    const made = files(cwd);
    expect(made["it's/fleet.ts"]).not.toMatch(/branch:|path:/);
    expect(JSON.parse(made['renovate.json']).ignorePaths).toContain("it's/gitops/**");
    const { script, after_script } = parse(made['.gitlab-ci.yml']).keelson;
    for (const [enter] of [script, after_script])
      expect(await lab.run('/bin/sh', ['-ec', `${enter}; ls fleet.ts`], { cwd })).toBe('fleet.ts\n');
  });

  test('a folder secrets/ that Git has is not taken over', async () => {
    const { cwd } = await repository('sealed', { 'secrets/db.yaml': 'kind: SealedSecret' });
    expect(await init('sealed', ...FLUX)).toMatchObject(refuses('Git has secrets/db.yaml'));
    expect(Object.keys(files(cwd))).toEqual(['secrets/db.yaml']);
  });
});

test('in a folder that has files, it only adds', async () => {
  const cwd = lab.folder('projects/used');
  const own = { 'tsconfig.json': '{}', 'renovate.json': '\xff mine', '.gitlab-ci.yml': 'mine' };
  for (const [file, text] of Object.entries(own)) lab.write(join(cwd, file), Buffer.from(text, 'latin1'));
  lab.write(join(cwd, '.gitignore'), 'a\r\nmine');
  lab.write(
    join(cwd, 'package.json'),
    '\ufeff{\r\n\t"scripts": { "test": "vitest" },\r\n\t"dependencies": { "cdk8s": "2.70.1" }\r\n}',
  );
  const args = ['--engine', 'config-sync', '--repo', 'https://git.example.test/ops/fleet', '--no-terraform'];
  expect(await init('used', ...args)).toMatchObject(succeeds('kept your renovate.json'));
  expect(files(cwd)).toMatchObject({
    ...own,
    '.gitignore': expect.stringMatching(/^a\r\nmine\r\n\/node_modules\/\r\n/),
  });
  const { scripts, dependencies, devDependencies } = JSON.parse(files(cwd)['package.json']);
  expect([scripts.test, dependencies, Object.keys(devDependencies).filter((name) => /cdk(8s$|tf)/.test(name))]).toEqual(
    ['vitest', { cdk8s: '2.70.1' }, []],
  );
  expect(await keelson(cwd, 'cluster', 'add', 'elm')).toMatchObject(succeeds());
  expect(readdirSync(join(cwd, 'keys')).filter((name) => name.includes('ssh'))).toEqual([]);
  expect(await keelson(cwd, 'check')).toMatchObject(succeeds('0 errors'));
});

test('on a terminal it asks for what is missing, and again after a typing mistake', async () => {
  const answers = {
    Engine: 'agro',
    'Engine (': 'argo',
    Name: 'ash',
    context: '',
    Clone: 'git@github.com:example/fleet.git',
  };
  const script = `
    const child = require('@cdktf/node-pty-prebuilt-multiarch').spawn(process.execPath, process.argv.slice(1), {});
    const left = Object.entries(${JSON.stringify(answers)});
    child.onData((text) => left[0] && text.includes(left[0][0]) && child.write(left.shift()[1] + '\\r'));
    child.onExit(({ exitCode }) => process.exit(exitCode));`;
  await lab.run(process.execPath, ['--eval', script, KEELSON, 'init', 'asked', '--no-keys', ...BASE], { cwd: parent });
  expect(files(join(parent, 'asked'))['clusters/ash.ts']).toMatch(/kubeContext: 'ash'[^]*new ArgoAppOfApps/);
});

test('programs that are missing are installed from the pinned list, and then used', async () => {
  const bin = lab.pathWithOnly('git', 'ssh-keygen');
  const others = lab.pathWithOnly('sops', 'age-keygen');
  for (const tool of ['/bin/mkdir', '/bin/ln']) symlinkSync(tool, join(bin, tool.slice(5)));
  // Stand-ins, because both would dial out.
  lab.write(
    join(bin, 'micromamba'),
    `#!/bin/sh\nmkdir .programs && ln -s "${others}" .programs/bin && echo "$@" > asked\n`,
    0o755,
  );
  lab.write(join(bin, 'npm'), '#!/bin/sh\n', 0o755);
  const args = ['init', 'bare', '--install-from', 'x', '--engine', 'flux', '--repo', 'git@github.com:example/fleet'];
  const start = (...more: string[]) =>
    lab.attempt(process.execPath, [KEELSON, ...args, ...more], { cwd: parent, env: { PATH: bin } });
  expect(await start('--no-install')).toMatchObject({ status: 1, output: expect.stringContaining('--no-keys') });
  const edit = [KEELSON, 'secrets', 'edit', 'secrets/a'];
  expect(await lab.attempt(process.execPath, edit, { cwd: join(parent, 'bare'), env: { PATH: bin } })).toMatchObject({
    status: 1,
    output: expect.stringContaining('npx keelson programs'),
  });
  expect(await start()).toMatchObject(succeeds('encrypted keys/staging.enc.sshkey'));
  expect(readFileSync(join(parent, 'bare/asked'), 'utf8')).toMatch(/^create .*bare\/\.programs --file programs\.yml/);
  lab.write(join(bin, 'npm'), '#!/bin/sh\nexit 1\n', 0o755);
  expect(await start()).toMatchObject({ status: 1, output: expect.stringContaining('error install-failed') });
});

test.each([
  [['--repo', SSH_URL], '--engine is missing'],
  [['--engine', 'fluxx'], 'Choose from flux, argo'],
  [['--engine', 'flux', '--cluster', '../x'], 'cannot name a cluster'],
  [['--engine', 'flux', '--repo', 'https://github.com/example/fleet/tree/main'], 'not a repository'],
  [['--engine', 'flux', '--repo', 'https://gitlab.com/example/fleet/tree/main'], 'not a repository'],
  [['--engine', 'flux', '--repo', 'ssh://git@github.com:2222/example/fleet'], 'not a repository'],
  [['--engine', 'flux', '--repo', 'git@github.com:example/fleet', '--create', '--no-terraform'], 'needs Terraform'],
  [['--engine', 'flux', '--repo', SSH_URL, '--known-hosts', '.'], '. has no key of'],
  [['--engine', 'flux', '--repo', 'https://me:secret@git.example.test/fleet'], 'contains a password'],
])('init %j is wrong usage, and writes nothing', async (args, phrase) => {
  expect(await init('wrong', ...args)).toMatchObject({ status: 2, output: expect.stringContaining(phrase) });
  expect(existsSync(join(parent, 'wrong'))).toBe(false);
});

test('--version prints that of the package', async () => {
  const { version } = JSON.parse(readFileSync(join(__dirname, '../../package.json'), 'utf8'));
  expect(await keelson(parent, '--version')).toMatchObject({ status: 0, output: `${version}\n` });
});
