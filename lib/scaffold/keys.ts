// The keys of a new cluster, and the key of the person who can open them.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import type { Recipient } from '../model/ciphertext';
import { addCluster, addDeployKey, ageKeygen } from '../sops/cluster-keys';
import { addRecipient, PEOPLE } from '../sops/membership';
import { RULES_FILE } from '../sops/rules';
import type { Listener } from '../sops/transfer';
import { PRIVATE, Workspace } from '../sops/workspace';
import type { ClusterChoices } from './code';

/** Where sops looks for it. */
function personalKeyFile(): string {
  const settings = join(homedir(), process.platform === 'darwin' ? 'Library/Application Support' : '.config');
  const { SOPS_AGE_KEY_FILE: named, XDG_CONFIG_HOME, APPDATA } = process.env;
  return named ?? join(XDG_CONFIG_HOME ?? APPDATA ?? settings, 'sops/age/keys.txt');
}

function personalRecipient(listener: Listener): Recipient {
  const [file, inline] = [personalKeyFile(), process.env.SOPS_AGE_KEY];
  if (!inline && !existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, ageKeygen([]), { mode: PRIVATE, flag: 'wx' });
    listener.done('created', `${file}: your own key. Back it up, because only it opens the project's keys.`);
  }
  const [key = ''] = ageKeygen(['-y'], inline ? Buffer.from(inline) : readFileSync(file))
    .toString()
    .split('\n');
  return { type: 'age', key };
}

export interface KeyChoices {
  /** Who opens the keys, in a project that has no recipients yet. */
  readonly recipient?: Recipient;
  readonly withDeployKey: boolean;
}

export function makeKeys(
  root: string,
  { name, engine }: ClusterChoices,
  { recipient, withDeployKey }: KeyChoices,
  outer: Listener,
): Pick<ClusterChoices, 'ageKey' | 'deployKeyFile'> {
  // Each step changes the rules, and once is enough to say so.
  const told = new Set<string>();
  const listener: Listener = {
    ...outer,
    done(verb, file) {
      if (!told.has(file)) outer.done(verb, file);
      told.add(file);
    },
  };
  const workspace = new Workspace(root);
  if (!workspace.read(RULES_FILE)) {
    // A cluster's name has no "@", so this one is never taken.
    const person = `${userInfo().username.replace(/[^\w.-]/g, '-')}@local`;
    const newcomer = { name: person, groups: [PEOPLE], operator: false, force: false };
    addRecipient(workspace, listener, { ...newcomer, recipient: recipient ?? personalRecipient(listener) });
  }
  return {
    ageKey: addCluster(workspace, listener, name, engine !== 'flux'),
    deployKeyFile: withDeployKey ? addDeployKey(workspace, listener, name) : undefined,
  };
}
