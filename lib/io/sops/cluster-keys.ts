// A cluster's private keys, which are kept in Git encrypted to the people. Each function is safe to repeat.

import { aboutFile, refuse } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import type { KeyAlgorithm } from '../../model/git/repo';
import { run } from '../programs/run';
import { newSshKey } from '../programs/ssh-keys';
import { changeRules, PEOPLE } from './membership';
import { parseRules, refuseRules, ruleFor, RULES_FILE } from './rules';
import { encryptPair, refuseUnlessIgnored } from './transfer';
import { PRIVATE, type Workspace } from './workspace';

export const ageKeyFileOf = (cluster: string): string => `keys/${cluster}.agekey`;
const deployKeyFileOf = (cluster: string): string => `keys/${cluster}.sshkey`;

export function newAgeKey(): Buffer {
  const { status, stdout, stderr } = run('age-keygen', []);
  return status === 0 ? stdout : refuse('sops-failed', aboutFile(), `age-keygen failed:\n${stderr}`, 'Try it by hand.');
}

/** The public half of each key. age-keygen's own message is left out, because it may quote the key. */
export function recipientsOf(keys: Buffer, source: string): string[] {
  const { status, stdout } = run('age-keygen', ['-y'], { input: keys });
  return status === 0
    ? stdout.toString().trim().split('\n')
    : refuse('sops-failed', aboutFile(source), 'This file has no age key that age-keygen can read.', 'Correct it.');
}

/** `generate` runs only if there is no such key yet. Gives a way to read the key. */
function keepKey(workspace: Workspace, listener: Listener, file: string, generate?: () => Buffer): () => Buffer {
  const secrets = changeRules(
    workspace,
    listener,
    (editor, before) => !ruleFor(before, file) && editor.addRule(file.replace(/[^/.]+(?=\.)/, '*'), PEOPLE),
    (after) =>
      !ruleFor(after, file)?.recipients.length &&
      refuseRules("Nobody could open the cluster's key.", 'Add yourself first, with "keelson secrets add-recipient".'),
  );
  const pair = secrets.pair(file);
  if (generate && !pair.plainBytes && !pair.ciphertext) {
    refuseUnlessIgnored(pair);
    workspace.replace(file, undefined, generate(), PRIVATE);
  }
  encryptPair(secrets.pair(file), false, listener);
  return () => workspace.read(file) ?? pair.decrypted();
}

/** Makes a cluster's age key, and gives the cluster a folder of secrets. */
export function addCluster(
  workspace: Workspace,
  listener: Listener,
  name: string,
  operator: boolean,
): { recipient: string; keyFile: string } {
  const keyFile = ageKeyFileOf(name);
  const present = parseRules(workspace.readText(RULES_FILE) ?? '').recipients.find((other) => other.name === name);
  const readKey = keepKey(workspace, listener, keyFile, present ? undefined : newAgeKey);
  const recipient = present?.key ?? recipientsOf(readKey(), keyFile)[0] ?? '';
  changeRules(workspace, listener, (editor, before) => {
    if (!present || (operator && !present.operator))
      editor.setRecipient(name, { type: 'age', key: recipient }, operator);
    if (!before.paths.some((rule) => rule.recipients.some((other) => other.name === name)))
      editor.addRule(`secrets/${name}/**`, PEOPLE, name);
  });
  return { recipient, keyFile };
}

/** Makes an age key that is no recipient of the project's own files. Gives a way to read it. */
export function addAgeKey(workspace: Workspace, listener: Listener, name: string): () => Buffer {
  return keepKey(workspace, listener, ageKeyFileOf(name), newAgeKey);
}

/** Makes the SSH key with which a repository is read, with the public half beside it. */
export function addDeployKey(
  workspace: Workspace,
  listener: Listener,
  name: string,
  algorithm: KeyAlgorithm = 'ed25519',
): { file: string; read: () => Buffer } {
  const file = deployKeyFileOf(name);
  const read = keepKey(workspace, listener, file, () => {
    const { privateKey, publicKey } = newSshKey(algorithm, name);
    workspace.replace(`${file}.pub`, undefined, Buffer.from(publicKey));
    return Buffer.from(privateKey);
  });
  return { file, read };
}
