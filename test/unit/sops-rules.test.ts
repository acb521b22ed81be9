import { parse } from 'yaml';
import { sopsConfig, withIgnoreBlock } from '../../lib/io/sops/derived-files';
import { compareRecipients, parseRecipient } from '../../lib/io/sops/recipients';
import { parseRules, ruleFor } from '../../lib/io/sops/rules';
import { RulesEditor } from '../../lib/io/sops/rules-editor';
import { encryptedName, plainName } from '../../lib/model/secrets/ciphertext';
import { expectRefusal } from '../support/fleet';

const age = (letter: string) => `age1${letter.repeat(58)}`;
const TEAM = `# Who may read what.
.groups:
  human: &human
    - ann # on call
    - ben
  all: &all [*human, oak]
recipients:
  ann: {age: ${age('a')}}
  ben: ${age('c')}
  oak:
    kms: arn:aws:kms:eu-west-1:111122223333:key/1
    pgp: 85d7 7543 b3d6 24b6 3cea 9e6d bc17 301b 491b 3f21
paths:
  # The cluster's own.
  - path_regex: "{apps,infra}/oak/**/{secret,values}*.{*}"
    recipients: [*all]
    encrypted_regex: ^data$
  - path_regex: "**/*.{tf{vars,state},env}"
    recipients: *human
`;

const namesFor = (text: string, path: string) => ruleFor(parseRules(text), path)?.recipients.map(({ name }) => name);

test.each([
  ['apps/oak/secret.yaml', ['ann', 'ben', 'oak', 'oak']],
  ['infra/oak/a b/.c/values-eu.env', ['ann', 'ben', 'oak', 'oak']],
  ['apps/elm/values.env', ['ann', 'ben']],
  ['.env', ['ann', 'ben']],
  ['stacks/oak.tfstate', ['ann', 'ben']],
  ['stacks/oak.tfstate.backup', undefined],
  ['apps/oak/secrets/other.yaml', undefined],
  ['my-apps/oak/secret.yaml', undefined],
])('the first glob that fits %s wins, and .sops.yaml picks the same rule for its ciphertext', (path, names) => {
  expect(namesFor(TEAM, path)).toEqual(names);
  const rules = parseRules(TEAM);
  const chosen = parse(sopsConfig(rules)).creation_rules.findIndex(({ path_regex }: any) =>
    RegExp(path_regex).test(encryptedName(path)),
  );
  expect(chosen).toBe(rules.paths.indexOf(ruleFor(rules, path)!));
  expect(plainName(encryptedName(path))).toBe(path);
});

test('a template with empty groups and recipients is valid, and takes a first recipient', () => {
  const editor = new RulesEditor(
    '.groups:\n  human: &human\npaths:\n- path_regex: "*.tfvars"\n  recipients: *human\nrecipients:\n',
  );
  expect(namesFor(editor.toString(), 'a.tfvars')).toEqual([]);
  editor.setRecipient('ann', { type: 'age', key: age('a') }, false);
  editor.addToGroup('ann', 'human');
  expect(namesFor(editor.toString(), 'a.tfvars')).toEqual(['ann']);
  expect(editor.toString()).toContain('paths:\n- path_regex');
});

test.each(['\n', '\r\n'])('adding and removing a recipient gives back the very text, with the line end %j', (end) => {
  const original = TEAM.replaceAll('\n', end);
  const adding = new RulesEditor(original);
  adding.setRecipient('on', { type: 'age', key: age('d') }, false);
  adding.addToGroup('on', 'human');
  expect(namesFor(adding.toString(), 'a.env')).toEqual(['ann', 'ben', 'on']);
  const removing = new RulesEditor(adding.toString());
  removing.removeRecipient('on');
  expect(removing.toString()).toBe(original);
});

test('a recipient is removed from nested lists, single names and aliases', () => {
  const editor = new RulesEditor(
    `recipients: { ann: ${age('a')}, ben: ${age('c')} }\npaths:\n  - { path_regex: a, recipients: [[&x ben], ann] }\n  - { path_regex: ben, recipients: *x }\n`,
  );
  editor.removeRecipient('ben');
  expect([namesFor(editor.toString(), 'a'), namesFor(editor.toString(), 'ben')]).toEqual([['ann'], []]);
});

test.each([
  ['paths: [{ path_regex: a, recipients: [nobody] }]', 'unknown recipient "nobody"'],
  ['paths: [{ path_regex: a, encrypted_regexp: b }]', 'unknown key "encrypted_regexp"'],
  ["paths: [{ path_regex: '.*\\.yaml$' }]", 'is a glob'],
  ['paths: [{ path_regex: ../a }]', 'leads out'],
  ['creation_rules: []', 'belongs to .sops.yaml'],
  ['recipients: { ann: AGE-SECRET-KEY-1PLANTED }', 'private key'],
  ['recipients: { ann: { gpg: a } }', 'unknown type'],
])('%s is refused', (text, phrase) => {
  expect(expectRefusal(() => parseRules(text), 'invalid-rules', phrase).message).not.toContain('PLANTED');
});

test('keys compare as sops records them', () => {
  const wanted = ['https://team.vault.example/keys/sops', 'ssh-ed25519 AAAA ann@laptop, old'].map(
    (key) => parseRecipient(key) as any,
  );
  const present = [
    { type: 'azure_kv', key: 'https://team.vault.example/keys/sops/0123' },
    { type: 'age', key: 'ssh-ed25519 AAAA' },
    { type: 'azure_kv', key: 'https://team.vault.example/keys/sops-2/0123' },
  ] as const;
  expect(compareRecipients(wanted, present)).toEqual({ missing: [], extra: [present[2]] });
});

test("the block in .gitignore is replaced in place, and the user's lines stay", () => {
  const first = `${withIgnoreBlock('dist\r\n', parseRules(TEAM), [])}later\r\n`;
  const second = withIgnoreBlock(first, parseRules(TEAM.replace('env}', 'key}')), []);
  expect(second).toBe(first.replace('*.env', '*.key'));
  expect(second).toMatch(/^dist\r\n#.*\r\n\/apps\/oak\/\*\*\/secret\*\.\*\r\n/);
});
