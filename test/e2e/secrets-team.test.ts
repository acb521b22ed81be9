// Two people, two clones and the real sops.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { LAB_PREFIX } from '../../scripts/lab-programs';
import { Clone, createAgeKey } from '../lab/clone';
import { step, useLab } from '../lab/lab';
import { KEELSON } from '../lab/project';
import { leaks, readTree } from '../support/files';

const PLANTED = 'planted-7f3a9c1e-value';
const [VALUES, VALUES_ENC] = ['secrets/values.yaml', 'secrets/values.enc.yaml'];
const values = (version: string) => `password: ${PLANTED}\nversion: ${version}\n`;

const lab = useLab();
let alice: Clone, bob: Clone, bobsKey: string;

beforeAll(async () => {
  // Every sops and git that Keelson starts writes its arguments down first.
  for (const name of ['sops', 'git']) {
    const script = `#!/bin/sh\necho ${name} "$@" >> ${lab.dir}/arguments\nexec ${join(LAB_PREFIX, 'bin', name)} "$@"\n`;
    lab.write(`spies/${name}`, script, 0o755);
  }
  const PATH = `${lab.folder('spies')}:${lab.env.PATH}`;
  const keys = [await createAgeKey(lab, 'alice'), await createAgeKey(lab, 'bob')];
  [alice, bob] = keys.map(({ file }, index) => new Clone(lab, `clone ${index}`, { PATH, SOPS_AGE_KEY_FILE: file }));
  bobsKey = keys[1].recipient;
  await lab.run('git', ['init', '--quiet', '--bare', '--initial-branch=main', 'origin.git']);
  await alice.git('clone', '--quiet', join(lab.dir, 'origin.git'), '.');
  await alice.secrets('add-recipient', 'alice', keys[0].recipient);
});

step('a plaintext is ignored before any command has seen it, and a second encrypt changes nothing', async () => {
  alice.write(VALUES, values('first'));
  expect(await alice.git('status', '--porcelain', '--untracked-files=all')).not.toContain('values');
  expect(await alice.secrets('encrypt')).toBe(`encrypted ${VALUES_ENC}\n`);
  expect(statSync(alice.path(VALUES)).mode & 0o777).toBe(0o600);
  await alice.push();
  expect(await alice.secrets('encrypt')).toBe('');
  alice.write(VALUES, `\ufeff${values('"first"').replaceAll('\n', '\r\n')}`);
  expect(await alice.secrets('encrypt')).toBe('');
  expect(await alice.git('status', '--porcelain')).toBe('');
  expect(await alice.run('sops', 'decrypt', VALUES_ENC)).toBe(values('first'));
});

step('a newcomer is told of each file that they cannot open, until a recipient has re-encrypted it', async () => {
  await bob.git('clone', '--quiet', join(lab.dir, 'origin.git'), '.');
  expect(await bob.refused(['cannot-decrypt'], 'decrypt')).toContain(VALUES_ENC);
  await bob.secrets('add-recipient', 'bob', bobsKey);
  await bob.refused(['cannot-decrypt'], 'encrypt');
  expect(await bob.secrets('status', '--check')).toContain('not yet encrypted to bob');
  await bob.push();
  await alice.pull();
  expect(await alice.secrets('encrypt')).toBe(`re-encrypted ${VALUES_ENC}\n`);
  await alice.push();
  await bob.pull();
  await bob.secrets('decrypt');
  expect([bob.read(VALUES), statSync(bob.path(VALUES)).mode & 0o777]).toEqual([values('first'), 0o600]);
});

step('decrypt does not overwrite unsaved work', async () => {
  bob.write(VALUES, values('unsaved'));
  expect(await bob.secrets('decrypt')).toContain('unencrypted-edit');
  alice.write(VALUES, values('second'));
  await alice.secrets('encrypt');
  await alice.push();
  await bob.pull();
  await bob.refused(['secret-conflict'], 'decrypt');
  await bob.refused(['secret-conflict'], 'encrypt');
  expect([bob.read(VALUES), await bob.run('sops', 'decrypt', VALUES_ENC)]).toEqual([
    values('unsaved'),
    values('second'),
  ]);

  expect((await bob.keelson('secrets', 'encrypt', '--force')).status).toBe(2);
  bob.write(VALUES, values('merged'));
  await bob.secrets('encrypt', '--force', VALUES);
  await bob.push();
});

step("encrypt after a pull does not overwrite a colleague's change, with or without the clone's memory", async () => {
  await alice.pull();
  expect(await alice.secrets('encrypt')).toContain('outdated-plaintext');
  await alice.secrets('decrypt');
  expect(alice.read(VALUES)).toBe(values('merged'));

  alice.remove('.keelson');
  alice.write(VALUES, values('second'));
  await alice.refused(['secret-conflict'], 'encrypt');
  expect(await alice.git('status', '--porcelain')).toBe('');
  alice.write(VALUES, values("'merged'"));
  expect(await alice.secrets('status')).toBe(`in step    ${VALUES}\n`);
});

step('an edit survives a change of data key that came with a pull', async () => {
  await alice.secrets('decrypt');
  alice.write(VALUES, values('third'));
  await bob.run('sops', 'rotate', '--in-place', VALUES_ENC);
  await bob.push();
  await alice.pull();
  await alice.secrets('encrypt');
  expect(await alice.run('sops', 'decrypt', VALUES_ENC)).toBe(values('third'));
});

step('decrypt keeps a plaintext whose ciphertext was thrown away before it was committed', async () => {
  await alice.git('add', '--all');
  await alice.git('reset', '--quiet', '--hard');
  await alice.refused(['secret-conflict'], 'decrypt');
  expect(alice.read(VALUES)).toBe(values('third'));
  await alice.secrets('decrypt', '--force', VALUES_ENC);
  expect(alice.read(VALUES)).toBe(values('merged'));
});

step('a leftover plaintext does not bring a deleted secret back, and is not deleted', async () => {
  alice.write('secrets/old token', PLANTED);
  await alice.secrets('encrypt');
  await alice.push();
  await bob.pull();
  await bob.secrets('decrypt');
  alice.remove('secrets/old token');
  alice.remove('secrets/old token.enc');
  await alice.push();
  await bob.pull();
  await bob.refused(['leftover-plaintext'], 'encrypt');
  bob.remove('.keelson');
  await bob.refused(['leftover-plaintext'], 'encrypt');
  await bob.refused(['leftover-plaintext'], 'decrypt');
  expect([bob.has('secrets/old token.enc'), bob.read('secrets/old token')]).toEqual([false, PLANTED]);
  bob.remove('secrets/old token');
});

step('a kill before any single write of encrypt loses nothing, even if the edit goes on', async () => {
  const killer = lab.write(
    'killer.cjs',
    `const fs = require('fs'), rename = fs.renameSync;
let left = Number(process.env.KILL_AT);
fs.renameSync = (from, to) => (from.includes('.keelson') && --left === 0 ? process.kill(process.pid, 'SIGKILL') : rename(from, to));`,
  );
  let kills = 0;
  for (let before = 'merged'; ; before = `after ${kills}`) {
    alice.write(VALUES, values(`killed ${kills}`));
    Object.assign(alice.env, { NODE_OPTIONS: `--require ${killer}`, KILL_AT: `${kills + 1}` });
    const { status } = await alice.keelson('secrets', 'encrypt');
    alice.env.NODE_OPTIONS = undefined;
    if (status === 0) break;
    expect(status).toBeNull();
    expect(alice.read(VALUES)).toBe(values(`killed ${kills}`));
    expect([values(before), alice.read(VALUES)]).toContain(await alice.run('sops', 'decrypt', VALUES_ENC));
    expect(await alice.git('status', '--porcelain')).toMatch(/^( M secrets\/values.enc.yaml\n)?$/);
    alice.write(VALUES, values(`after ${++kills}`));
    await alice.secrets('encrypt');
    expect(await alice.run('sops', 'decrypt', VALUES_ENC)).toBe(values(`after ${kills}`));
  }
  expect(kills).toBe(3);
  expect(readTree(alice.path('.keelson/staging'))).toEqual({});
  await alice.push();
});

step('status --check, as a hook with no key and no sops, stops a plaintext on its way into a commit', async () => {
  const hook = `#!/bin/sh\nPATH=${lab.pathWithOnly('git')} exec ${process.execPath} ${KEELSON} secrets status --check\n`;
  lab.write(alice.path('.git/hooks/pre-commit'), hook, 0o755);
  const commit = () => alice.attempt('git', 'commit', '--quiet', '--allow-empty', '--message', 'Update');
  expect((await commit()).status).toBe(0);
  await alice.git('add', '--force', VALUES);
  expect(await commit()).toMatchObject({ status: 1, output: expect.stringContaining('tracked-plaintext') });
  await alice.git('reset', '--quiet');

  const ciphertext = alice.read(VALUES_ENC);
  alice.write(VALUES_ENC, `added: by hand\n${ciphertext}`);
  await alice.git('add', VALUES_ENC);
  alice.write(VALUES_ENC, ciphertext);
  expect(await commit()).toMatchObject({ status: 1, output: expect.stringContaining('not-encrypted') });
  await alice.git('reset', '--quiet');
});

step('a removed recipient opens nothing, not even with the old data key', async () => {
  const old = alice.read(VALUES_ENC);
  const content = await alice.run('sops', 'decrypt', VALUES_ENC);
  alice.write(VALUES, values('unsaved'));
  await alice.secrets('remove-recipient', 'bob');
  await alice.git('add', 'sops.yaml');
  await alice.refused(['wrong-recipients'], 'status', '--check');
  expect([await alice.run('sops', 'decrypt', VALUES_ENC), alice.read(VALUES)]).toEqual([content, values('unsaved')]);
  await alice.push();
  await bob.pull();
  expect((await bob.attempt('sops', 'decrypt', VALUES_ENC)).status).toBe(128);
  await bob.refused(['cannot-decrypt'], 'decrypt');
  const [body] = bob.read(VALUES_ENC).split('\nsops:');
  bob.write('spliced.yaml', `${body}\nsops:${old.split('\nsops:')[1]}`);
  expect((await bob.attempt('sops', 'decrypt', '--ignore-mac', 'spliced.yaml')).output).toContain('Could not decrypt');

  expect(await alice.refused(['invalid-rules'], 'remove-recipient', 'alice')).toContain('the only recipient');
  await alice.secrets('encrypt');
  expect(await alice.run('sops', 'decrypt', VALUES_ENC)).toBe(values('unsaved'));
});

step('the planted value is in no commit, output, argument or record', async () => {
  const texts = {
    history: await lab.run('git', ['-C', 'origin.git', 'log', '--patch', '--text']),
    printed: alice.printed + bob.printed,
    arguments: readTree(lab.dir, 'latin1', ['clone 0', 'clone 1', 'origin.git', 'tmp']).arguments,
    ...readTree(alice.path('.keelson')),
  };
  expect(texts.arguments).toContain('sops --config /dev/null encrypt');
  expect(texts.history).toContain('password: ENC[');
  expect(leaks(texts, PLANTED)).toEqual([]);
});
