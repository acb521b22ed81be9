import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sync as spawnSync } from 'cross-spawn';
import { parse } from 'shell-quote';
import { isInstalled, refuseMissing } from '../io/programs/run';
import { auditCiphertext, auditIndex, auditStrays } from '../io/sops/audit';
import * as clusterKeys from '../io/sops/cluster-keys';
import { auditLeaks } from '../io/sops/leaks';
import * as membership from '../io/sops/membership';
import { parseRecipient } from '../io/sops/recipients';
import { RULES_FILE } from '../io/sops/rules';
import { Secrets } from '../io/sops/secrets';
import { decryptPair, encryptPair, obstacleOf, refuseUnlessIgnored, type Listener } from '../io/sops/transfer';
import { PRIVATE, Workspace } from '../io/sops/workspace';
import { clusterFolders } from '../io/tree/record';
import { aboutFile, isProblem, refuse, warning } from '../model/findings/finding';
import { UNIT_NAME } from '../model/text/names';
import { UsageError } from '../workflows/usage-error';
import { askIfMissing } from './ask';
import { listener, printer } from './report';

const workspace = (): Workspace => Workspace.around('.');

function openForChange(names: readonly string[], force = false): Secrets {
  if (force && names.length === 0) throw new UsageError('--force overwrites, so it needs the files by name.');
  const secrets = new Secrets(workspace(), listener);
  secrets.updateDerivedFiles();
  return secrets;
}

export function encrypt(names: readonly string[], { force = false }: { readonly force?: boolean }): void {
  const secrets = openForChange(names, force);
  secrets.each(secrets.select(names), (path) => {
    encryptPair(secrets.pair(path), force, listener);
    const pair = secrets.pair(path);
    for (const finding of auditCiphertext(pair)) listener.found(finding);
    if (pair.plainBytes) refuseUnlessIgnored(pair);
  });
  if (names.length === 0) auditStrays(secrets);
}

export function decrypt(names: readonly string[], { force = false }: { readonly force?: boolean }): void {
  const secrets = openForChange(names, force);
  secrets.each(secrets.select(names), (path) => decryptPair(secrets.pair(path), force, listener));
  if (names.length === 0) auditStrays(secrets);
}

function runEditor(file: string): void {
  const command = [process.env.SOPS_EDITOR, process.env.VISUAL, process.env.EDITOR].find(Boolean) ?? 'vi';
  const [program = '', ...args] = parse(command, process.env).filter((word) => typeof word === 'string');
  if (spawnSync(program, [...args, file], { stdio: 'inherit' }).status === 0) return;
  refuse(
    'editor-failed',
    aboutFile(file),
    `"${program}" failed. The plaintext stays, and nothing was encrypted.`,
    'Set EDITOR, or edit it and run "keelson secrets encrypt".',
  );
}

/** A plaintext that was not there before is removed again, once its content is safe in the ciphertext. */
export function edit(name: string): void {
  // Known now, and not after the secret has been typed.
  if (!isInstalled('sops')) refuseMissing('sops');
  const secrets = openForChange([name]);
  const path = secrets.pathOf(name);
  const file = join(secrets.workspace.root, path);
  const before = secrets.pair(path);
  refuseUnlessIgnored(before);
  decryptPair(before, false, { ...listener, done: () => undefined });
  if (!before.plainBytes && !before.ciphertext) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, '', { mode: PRIVATE, flag: 'wx' });
  }
  runEditor(file);
  const edited = secrets.pair(path);
  // An editor that was closed without saving a new file means no secret.
  if (edited.ciphertext ?? edited.plainBytes?.length)
    encryptPair(edited, !before.plainBytes && !edited.ciphertext, listener);
  const after = secrets.pair(path);
  const isSafe = after.ciphertext ? after.state() === 'in step' && after.link?.content : !after.plainBytes?.length;
  if (before.plainBytes || !isSafe) return;
  secrets.workspace.remove(path);
  after.memory.forget();
}

export function status({ check = false }: { readonly check?: boolean }): void {
  const [here, hearer] = [workspace(), check ? listener : printer];
  // A project without rules can have leaked too.
  for (const finding of auditLeaks(here, clusterFolders)) hearer.found(finding);
  const secrets = new Secrets(here, hearer);
  const report = (finding: Parameters<Listener['found']>[0] | undefined): void =>
    finding && secrets.listener.found(finding);
  secrets.each(secrets.select([]), (path) => {
    const pair = secrets.pair(path);
    auditCiphertext(pair).forEach(report);
    if (check || !(pair.plainBytes ?? pair.ciphertext)) return;
    const state = pair.state();
    // Whether the user can open it is part of its status.
    if (state === 'encrypted') pair.decrypted();
    console.log(`${state.padEnd(10)} ${path}`);
    report(obstacleOf(pair, state));
  });
  auditIndex(secrets);
  auditStrays(secrets);
  for (const [file] of secrets.staleDerivedFiles()) {
    report(
      warning(
        'stale-settings',
        aboutFile(file),
        `It is out of step with ${RULES_FILE}.`,
        'Run "keelson secrets encrypt".',
      ),
    );
  }
}

function requireName(name: string): string {
  if (/^[\p{L}\p{N}][-\p{L}\p{N}_.@+]{0,49}$/u.test(name)) return name;
  throw new UsageError('A name is up to 50 letters, digits and "-_.@+". The name comes first, then the key.');
}

export interface RecipientOptions {
  readonly group?: readonly string[];
  readonly operator?: boolean;
  readonly force?: boolean;
}

export async function addRecipient(
  givenName: string | undefined,
  givenKey: string | undefined,
  { group = [membership.PEOPLE], operator = false, force = false }: RecipientOptions,
): Promise<void> {
  const name = requireName(await askIfMissing(givenName, 'Name'));
  const recipient = parseRecipient(await askIfMissing(givenKey, 'Public key'));
  if (isProblem(recipient)) throw new UsageError(`The key: ${recipient.cause} ${recipient.fix}`);
  const groups = group.filter(Boolean).map(requireName);
  membership.addRecipient(workspace(), listener, { name, recipient, groups, operator, force });
  console.log(`To let "${name}" open existing files, someone who can must run "keelson secrets encrypt".`);
}

export async function removeRecipient(givenName: string | undefined): Promise<void> {
  const name = await askIfMissing(givenName, 'Name');
  membership.removeRecipient(workspace(), listener, name);
  console.log(
    `Synthesize again to update the tree's copies. "${name}" can still open old commits, so change the secrets themselves.`,
  );
}

export function addCluster(name: string, { operator = false }: { readonly operator?: boolean }): void {
  if (!UNIT_NAME.test(name)) throw new UsageError(`"${name}" is not the name of a cluster.`);
  const { recipient, keyFile } = clusterKeys.addCluster(workspace(), listener, name, operator);
  console.log(
    `Add to the cluster's props:\n  ageKey: { recipient: '${recipient}', privateKey: SecretValue.fromFile('${keyFile}') },`,
  );
}
