// The keys of a new cluster, and the key of the person who can open them.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { addCluster, addDeployKey, ageKeyFileOf, newAgeKey, recipientsOf } from '../../io/sops/cluster-keys';
import { addRecipient, changeRules, PEOPLE } from '../../io/sops/membership';
import { parseRules, refuseRules, RULES_FILE } from '../../io/sops/rules';
import { PRIVATE, Workspace } from '../../io/sops/workspace';
import { formatFinding } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import type { KeyAlgorithm } from '../../model/git/repo';
import { encryptedName, type Recipient } from '../../model/secrets/ciphertext';
import type { ClusterChoices } from './code';

/** Where sops looks for it. */
function personalKeyFile(): string {
  const settings = join(homedir(), process.platform === 'darwin' ? 'Library/Application Support' : '.config');
  const { SOPS_AGE_KEY_FILE: named, XDG_CONFIG_HOME, APPDATA } = process.env;
  const base = [XDG_CONFIG_HOME, APPDATA].find(Boolean) ?? settings;
  return [named].find(Boolean) ?? join(base, 'sops/age/keys.txt');
}

function personalRecipient(listener: Listener): Recipient {
  const [file, inline] = [personalKeyFile(), process.env.SOPS_AGE_KEY];
  if (!inline && !existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, newAgeKey(), { mode: PRIVATE, flag: 'wx' });
    listener.say(`created ${file}: your own key. Back it up, because only it opens the project's keys.`);
  }
  const [key = ''] = inline
    ? recipientsOf(Buffer.from(inline), 'SOPS_AGE_KEY')
    : recipientsOf(readFileSync(file), file);
  return { type: 'age', key };
}

export interface KeyChoices {
  /** Who opens the keys, in a project that has no recipients yet. */
  readonly recipient?: Recipient;
  readonly withDeployKey: boolean;
  readonly keyAlgorithm?: KeyAlgorithm;
}

/** Each step changes the rules, and once is enough to say so. */
function withoutRepeats(outer: Listener): Listener {
  const told = new Set<string>();
  const isNew = (subject: string): boolean => told.size < told.add(subject).size;
  return {
    ...outer,
    say(line) {
      // The first word says what was done to the file.
      if (isNew(line.replace(/^\w+ /, ''))) outer.say(line);
    },
    found(finding) {
      if (isNew(formatFinding(finding))) outer.found(finding);
    },
  };
}

/** Such a recipient may be a person, whose key must not become a cluster's. */
function refuseOthersName(workspace: Workspace, name: string): void {
  const { recipients } = parseRules(workspace.readText(RULES_FILE) ?? '');
  const file = ageKeyFileOf(name);
  if (!recipients.some((other) => other.name === name) || (workspace.read(file) ?? workspace.read(encryptedName(file))))
    return;
  const fix = `Choose another name. If that recipient is this cluster, pass --no-keys and set "ageKey" yourself.`;
  refuseRules(`There is a recipient "${name}" already, and no ${file}.`, fix);
}

export function makeKeys(
  root: string,
  { name, engine }: ClusterChoices,
  { recipient, withDeployKey, keyAlgorithm }: KeyChoices,
  outer: Listener,
): Pick<ClusterChoices, 'ageKey' | 'deployKeyFile'> {
  const listener = withoutRepeats(outer);
  const workspace = new Workspace(root);
  refuseOthersName(workspace, name);
  if (!workspace.read(RULES_FILE)) {
    // A cluster's name has no "@", so this one is never taken.
    const person = `${userInfo().username.replace(/[^\w.-]/g, '-')}@local`;
    const newcomer = { name: person, groups: [PEOPLE], operator: false, force: false };
    addRecipient(workspace, listener, { ...newcomer, recipient: recipient ?? personalRecipient(listener) });
    // Git ignores a state, so without this rule no other clone could deploy.
    if (workspace.read('cdktf.json'))
      changeRules(workspace, listener, (editor) => editor.addRule('stacks/*.tfstate', PEOPLE));
  }
  return {
    ageKey: addCluster(workspace, listener, name, !engine.decryptsSops),
    deployKeyFile: withDeployKey ? addDeployKey(workspace, listener, name, keyAlgorithm).file : undefined,
  };
}
