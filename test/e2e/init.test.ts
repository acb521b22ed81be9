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
const BASE = ['--no-install', '--package', 'file:../keelson.tgz'];
// New projects find their packages, and this checkout, in the folder above them.
const { dir: parent } = new Project(lab, 'projects', {});
lab.env.TSX_TSCONFIG_PATH = join(parent, 'tsconfig.json');

const keelson = (cwd: string, ...args: string[]) => lab.attempt(process.execPath, [KEELSON, ...args], { cwd });
const init = (name: string, ...args: string[]) => keelson(parent, 'init', name, ...BASE, ...args);
const files = (cwd: string) => readTree(cwd, 'latin1', ['.git', '.keelson']);
const succeeds = (phrase = '') => ({ status: 0, output: expect.stringContaining(phrase) });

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
    expect(await start()).toMatchObject(succeeds('which CI and other clones will not have'));
    expect(files(cwd)).toEqual(before);
  });

  step('its workflow fails on a stale tree, and comments with the change', async () => {
    expect(await keelson(cwd, 'synth')).toMatchObject(succeeds());
    await git('add', '--all');
    await git('commit', '--message', 'Start');
    expect(await keelson(cwd, 'cluster', 'add', 'elm')).toMatchObject(succeeds('Give keys/elm.sshkey.pub'));
    await lab.run('actionlint', [], { cwd });
    const bin = lab.folder('runner');
    lab.write(join(bin, 'npx'), `#!/bin/sh\nshift\nexec node "${KEELSON}" "$@"\n`, 0o755);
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

  step('a cluster is not added twice', async () => {
    const before = files(cwd);
    expect(await keelson(cwd, 'cluster', 'add', 'elm')).toMatchObject({ status: 2 });
    expect(files(cwd)).toEqual(before);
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

test('on a terminal it asks for what is missing', async () => {
  const answers = { Engine: 'argo', Name: 'ash', context: '', Clone: 'git@github.com:example/fleet.git' };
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
  const args = ['init', 'bare', '--package', 'x', '--engine', 'flux', '--repo', 'git@github.com:example/fleet'];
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
});

test.each([
  [['--repo', SSH_URL], '--engine is missing'],
  [['--engine', 'fluxx'], 'Choose from flux, argo'],
  [['--engine', 'flux', '--cluster', '../x'], 'cannot name a cluster'],
  [['--engine', 'flux', '--repo', 'https://github.com/example/fleet/tree/main'], 'not a repository'],
  [['--engine', 'flux', '--repo', 'https://me:secret@git.example.test/fleet'], 'holds a password'],
])('init %j is wrong usage, and writes nothing', async (args, phrase) => {
  expect(await init('wrong', ...args)).toMatchObject({ status: 2, output: expect.stringContaining(phrase) });
  expect(existsSync(join(parent, 'wrong'))).toBe(false);
});
