// Each kind of file, in both directions, with plain sops as the judge.
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { parse } from 'yaml';
import { Clone, createAgeKey } from '../lab/clone';
import { freePort, useLab } from '../lab/lab';
import { KEELSON } from '../lab/project';
import { leaks, readTree } from '../support/files';

const PLANTED = 'planted-ü-5d21b8e4-value';
const secret = (rest: string) => `apiVersion: v1\nkind: Secret\nmetadata:\n    name: db\n${rest}\n`;
const asWindows = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;

const lab = useLab();
let key: { file: string; recipient: string };
let projects = 0;

beforeAll(async () => {
  key = await createAgeKey(lab, 'me');
});

async function project(files: Record<string, string | Uint8Array>, moreRules = '') {
  const clone = new Clone(lab, `project ${++projects}`, { SOPS_AGE_KEY_FILE: key.file });
  await clone.git('init', '--quiet');
  const rules = `# Zoë\nrecipients:\n  zoë: ${key.recipient}\npaths:\n${moreRules}  - path_regex: "{secrets,geheime däteien}/**"\n    recipients: [[zoë]]\n`;
  for (const [path, content] of Object.entries({ 'sops.yaml': asWindows(rules), ...files })) clone.write(path, content);
  return clone;
}

/** Plaintext, ciphertext, and content in the layout that sops writes. */
const TEXT_FILES = [
  ['secrets/db.yaml', 'secrets/db.enc.yaml', secret(`stringData:\n    password: ${PLANTED}`)],
  ['secrets/v.yml', 'secrets/v.enc.yml', `# ${PLANTED}\nport_unencrypted: ${PLANTED}\n---\nsecond: document\n`],
  ['geheime däteien/a b.json', 'geheime däteien/a b.enc.json', `{\n\t"key": "${PLANTED}"\n}\n`],
  ['secrets/.env', 'secrets/.enc.env', `# ${PLANTED}\nKEY=${PLANTED}\n`],
  ['secrets/app.ini', 'secrets/app.enc.ini', `[main]\nkey = ${PLANTED}\n`],
];
const BINARY_FILES: [string, string, Buffer][] = [
  ['secrets/token', 'secrets/token.enc', Buffer.from(asWindows(`${PLANTED}\n`))],
  ['secrets/prod.tfvars', 'secrets/prod.enc.tfvars', Buffer.from(`key = "${PLANTED}"\r\n`)],
  ['secrets/deep/-store.p12', 'secrets/deep/-store.enc.p12', Buffer.from([0, 255, 254, 13, 10])],
];

test('plain sops decrypts all that we write, from files as Windows saves them', async () => {
  const clone = await project(
    Object.fromEntries([
      ...TEXT_FILES.map(([plain, , text]) => [plain, asWindows(text)]),
      ...BINARY_FILES.map(([plain, , bytes]) => [plain, bytes]),
    ]),
  );
  clone.env.SOPS_AGE_RECIPIENTS = (await createAgeKey(lab, 'stranger')).recipient;
  await clone.secrets('encrypt');
  for (const [, cipher, text] of TEXT_FILES) expect(await clone.run('sops', 'decrypt', cipher)).toBe(text);
  for (const [, cipher, bytes] of BINARY_FILES) {
    await clone.run('sops', 'decrypt', '--output', '../out', cipher);
    expect(readFileSync(clone.path('../out'))).toEqual(bytes);
  }
  expect(parse(clone.read('secrets/db.enc.yaml'))).toMatchObject({ kind: 'Secret', metadata: { name: 'db' } });
  await clone.commit();
  await clone.git('clean', '--quiet', '-xdf');
  const committed = readTree(clone.dir, 'utf8', ['.git']);
  expect(Object.keys(committed)).toHaveLength(TEXT_FILES.length + BINARY_FILES.length + 3);
  expect([...leaks(committed, PLANTED), ...leaks(committed, clone.env.SOPS_AGE_RECIPIENTS)]).toEqual([]);
  expect(await clone.secrets('encrypt')).toBe('');
});

test('we read what plain sops writes by our .sops.yaml, from a checkout with CRLF', async () => {
  const clone = await project({});
  await clone.secrets('encrypt');
  const files = [...TEXT_FILES, ...BINARY_FILES];
  for (const [plain, cipher, content] of files) {
    clone.write(cipher, content);
    clone.write(cipher, asWindows(await clone.run('sops', 'encrypt', cipher)));
    expect(clone.has(plain)).toBe(false);
  }
  await clone.secrets('decrypt');
  for (const [plain, , content] of files) expect(readFileSync(clone.path(plain))).toEqual(Buffer.from(content));
  // Plain sops cannot tell a Secret from any other file, and has hidden its name.
  expect(await clone.secrets('encrypt')).toBe('re-encrypted secrets/db.enc.yaml\n');
  expect(parse(clone.read('secrets/db.enc.yaml')).metadata.name).toBe('db');
});

test('a file that would stay readable, be changed by sops or fail in the cluster is refused, and holds up no other', async () => {
  const bad = {
    'secrets/a.yaml': secret(`stringdata:\n  password: ${PLANTED}`),
    'secrets/b.yaml': secret(`    annotations: { kubectl.kubernetes.io/last-applied-configuration: ${PLANTED} }`),
    'secrets/c.yaml': secret(`data:\n  password: ${PLANTED}`),
    'secrets/d.yaml': secret('stringData:\n  pin: 1234'),
    'secrets/e.yaml': secret(`stringData:\n  a: b\n# password: ${PLANTED}\ntype: Opaque`),
    'secrets/f.yaml': 'expires: 2031-01-02\n',
    'secrets/f1.yaml': 'enabled: no\n',
    'secrets/f2.yaml': 'pin: 012345\n',
    'secrets/f3.ini': 'password = abc#def\n',
    'secrets/f4.operator.yaml': 'a: b\n',
    'secrets/g.yaml': `- ${PLANTED}\n`,
    'secrets/narrow.yaml': `password: ${PLANTED}\n`,
    'secrets/x.yaml': `password: [${PLANTED}\n`,
    'secrets/y.env': `${PLANTED}\n`,
    'secrets/z.enc.yaml': `password: ${PLANTED}\n`,
  };
  const narrow = '  - { path_regex: secrets/narrow.yaml, recipients: zoë, encrypted_regex: ^data$ }\n';
  const clone = await project({ ...bad, 'secrets/zz.yaml': secret('stringData:\n  a: b\n---') }, narrow);
  const codes = [...Array(12).fill('invalid-plaintext'), 'invalid-yaml', 'sops-failed', 'not-encrypted'];
  expect(leaks({ printed: await clone.refused(codes, 'encrypt') }, PLANTED)).toEqual([]);
  expect(Object.keys(readTree(clone.path('secrets'))).filter((name) => name.includes('.enc'))).toEqual([
    'z.enc.yaml',
    'zz.enc.yaml',
  ]);
  for (const [path, content] of Object.entries(bad)) expect(clone.read(path)).toBe(content);
});

test('a change to a readable field fails the integrity check', async () => {
  const clone = await project({ 'secrets/db.yaml': TEXT_FILES[0][2] });
  await clone.secrets('encrypt');
  clone.write('secrets/db.enc.yaml', clone.read('secrets/db.enc.yaml').replace('name: db', 'name: other'));
  await clone.refused(['damaged-ciphertext'], 'decrypt');
});

test('edit leaves no plaintext behind, unless that is the only copy of the edit', async () => {
  const clone = await project({});
  clone.env.EDITOR = `"${lab.write('my editor', '#!/bin/sh\necho "$1" >> "$2"\n', 0o755)}" "a: b"`;
  await clone.secrets('edit', 'secrets/new.enc.yaml');
  expect([await clone.run('sops', 'decrypt', 'secrets/new.enc.yaml'), clone.has('secrets/new.yaml')]).toEqual([
    'a: b\n',
    false,
  ]);
  await clone.refused(['invalid-yaml'], 'edit', 'secrets/new.yaml');
  expect([await clone.run('sops', 'decrypt', 'secrets/new.enc.yaml'), clone.read('secrets/new.yaml')]).toEqual([
    'a: b\n',
    'a: b\na: b\n',
  ]);
  await clone.refused(['no-rule'], 'edit', 'elsewhere.yaml');
  clone.env.EDITOR = 'false';
  await clone.refused(['editor-failed'], 'edit', 'secrets/other.yaml');
});

test('status warns of settings that are out of date, of an ignored ciphertext, and of a folder outside Git', async () => {
  const clone = await project({ 'secrets/token': 'text' });
  const warnings = async () => (await clone.secrets('status')).match(/^warning \S+/gm) ?? [];
  await clone.secrets('encrypt');
  expect(await warnings()).toEqual([]);
  clone.remove('.sops.yaml');
  expect(await warnings()).toEqual(['warning stale-settings']);
  await clone.secrets('encrypt');
  clone.write('secrets/.gitignore', '*.enc\n');
  expect(await warnings()).toEqual(['warning ignored-ciphertext']);
  rmSync(clone.path('.git'), { recursive: true });
  expect(await warnings()).toEqual(['warning no-repository']);
});

test('a Terraform state is not replaced by a fresh, older, cut or busy one', async () => {
  const [plain, cipher] = ['secrets/oak.tfstate', 'secrets/oak.enc.tfstate'];
  const clone = await project({ 'main.tf': 'variable "n" {}\nresource "terraform_data" "a" { input = var.n }\n' });
  const apply = (n: number) =>
    clone.run('terraform', 'apply', '-auto-approve', `-state=${plain}`, '-backup=-', `-var=n=${n}`);
  await apply(1);
  const older = clone.read(plain);
  await apply(2);
  await clone.secrets('encrypt');
  await clone.commit();
  const saved = clone.read(plain);
  clone.remove(plain);
  await apply(3);
  expect(await clone.refused(['secret-conflict'], 'encrypt')).toContain('afresh');
  for (const content of [older, saved.slice(0, 99)]) {
    clone.write(plain, content);
    await clone.refused(['secret-conflict'], 'encrypt');
  }
  await clone.secrets('decrypt', '--force', plain);
  expect(clone.read(plain)).toBe(saved);
  await apply(4);
  clone.write('secrets/.oak.tfstate.lock.info', '{}');
  await clone.refused(['state-in-use'], 'encrypt');
  clone.remove('secrets/.oak.tfstate.lock.info');
  await clone.secrets('encrypt');
  expect(await clone.run('sops', 'decrypt', cipher)).toBe(clone.read(plain));
  await clone.commit();
  await clone.git('checkout', '--quiet', 'HEAD^');
  expect(await clone.refused(['secret-conflict'], 'decrypt')).toContain('no later version');
});

test("a key service is a recipient like any other, here a mock of Vault's transit engine", async () => {
  const port = await freePort();
  const vault = createServer(async (request, response) => {
    const { plaintext, ciphertext } = (await json(request)) as any;
    response.end(
      JSON.stringify({
        data: plaintext ? { ciphertext: `vault:v1:${plaintext}` } : { plaintext: ciphertext.slice(9) },
      }),
    );
  }).listen(port, '127.0.0.1');
  await once(vault, 'listening');
  lab.onStop(() => vault.close());
  const clone = await project({ 'secrets/a.env': 'A=b\n' });
  clone.write(
    'sops.yaml',
    '.groups:\n  human: &human\npaths:\n  - path_regex: secrets/*.env\n    recipients: *human\nrecipients:\n',
  );
  Object.assign(clone.env, { VAULT_TOKEN: 'lab', SOPS_AGE_KEY_FILE: undefined });
  await clone.secrets('add-recipient', 'vault', `http://127.0.0.1:${port}/v1/transit/keys/team`);
  await clone.secrets('encrypt');
  expect(await clone.secrets('encrypt')).toBe('');
  clone.write('secrets/b.enc.env', 'B=c\n');
  await clone.run('sops', 'encrypt', '--in-place', 'secrets/b.enc.env');
  await clone.secrets('decrypt');
  expect([await clone.run('sops', 'decrypt', 'secrets/a.enc.env'), clone.read('secrets/b.env')]).toEqual([
    'A=b\n',
    'B=c\n',
  ]);
});

test('add-recipient asks on a terminal and nowhere else, and never repeats a private key', async () => {
  const clone = await project({});
  expect((await clone.keelson('secrets', 'add-recipient', 'ann')).status).toBe(2);
  const privateKey = /AGE-SECRET-KEY-\w+/.exec(readFileSync(key.file, 'utf8'))![0];
  for (const args of [['ann', privateKey], [privateKey]])
    expect((await clone.keelson('secrets', 'add-recipient', ...args)).status).toBe(2);
  expect(clone.printed).not.toContain(privateKey);

  const command = [process.execPath, KEELSON, 'secrets', 'add-recipient', 'ann'].join(' ');
  await lab.run('/usr/bin/script', ['--quiet', '--return', '--command', command, '/dev/null'], {
    cwd: clone.dir,
    input: `${key.recipient}\n`,
  });
  expect(parse(clone.read('sops.yaml'))).toMatchObject({
    '.groups': { human: ['ann'] },
    recipients: { ann: { age: key.recipient } },
  });
});

test("a plaintext stays out of Git on a branch that lacks its rule, and another team's folder is left alone", async () => {
  const clone = await project({ 'secrets/team/sops.yaml': 'paths: []\n', 'secrets/team/theirs': 'a' });
  await clone.secrets('encrypt');
  expect(clone.has('secrets/team/theirs.enc')).toBe(false);
  await clone.commit();
  await clone.git('switch', '--quiet', '--create', 'feature');
  await clone.secrets('add-recipient', 'ann', key.recipient);
  await clone.secrets('add-cluster', 'oak');
  await clone.commit();
  await clone.git('switch', '--quiet', '-');
  clone.write('secrets/a.enc.yaml.dec', PLANTED);
  expect([clone.has('keys/oak.agekey'), await clone.git('status', '--porcelain')]).toEqual([true, '']);
});

test('status --check fails when Git does', async () => {
  const clone = await project({});
  clone.env.GIT_TEST_ASSUME_DIFFERENT_OWNER = '1';
  await clone.refused(['git-failed'], 'status', '--check');
});

test('a missing sops gets a message that says how to install it', async () => {
  const clone = await project({ 'secrets/a': 'a', 'secrets/b': 'b' });
  clone.env.PATH = lab.pathWithOnly('git');
  expect(await clone.refused(['missing-program'], 'encrypt')).toContain(
    'micromamba install --channel conda-forge go-sops',
  );
});
