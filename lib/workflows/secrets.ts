import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sync as spawnSync } from 'cross-spawn';
import { parse } from 'shell-quote';
import { isInstalled, refuseMissing } from '../io/programs/run';
import { auditCiphertext, auditIndex, auditStrays } from '../io/sops/audit';
import { auditLeaks } from '../io/sops/leaks';
import { RULES_FILE } from '../io/sops/rules';
import { Secrets } from '../io/sops/secrets';
import { decryptPair, encryptPair, obstacleOf, refuseUnlessIgnored } from '../io/sops/transfer';
import { PRIVATE, Workspace } from '../io/sops/workspace';
import { clusterFolders } from '../io/tree/record';
import { aboutFile, refuse, warning, type Finding } from '../model/findings/finding';
import type { Listener } from '../model/findings/listener';
import { UsageError } from './usage-error';

type Forced = Readonly<Partial<Record<'force', boolean>>>;

function openForChange(names: readonly string[], force: boolean, listener: Listener): Secrets {
  if (force && names.length === 0) throw new UsageError('--force overwrites, so it needs the files by name.');
  const secrets = new Secrets(Workspace.around('.'), listener);
  secrets.updateDerivedFiles();
  return secrets;
}

export function encryptFiles(names: readonly string[], { force = false }: Forced, listener: Listener): void {
  const secrets = openForChange(names, force, listener);
  secrets.each(secrets.select(names), (path) => {
    encryptPair(secrets.pair(path), force, listener);
    const pair = secrets.pair(path);
    for (const finding of auditCiphertext(pair)) listener.found(finding);
    if (pair.plainBytes) refuseUnlessIgnored(pair);
  });
  if (names.length === 0) auditStrays(secrets);
}

export function decryptFiles(names: readonly string[], { force = false }: Forced, listener: Listener): void {
  const secrets = openForChange(names, force, listener);
  secrets.each(secrets.select(names), (path) => decryptPair(secrets.pair(path), force, listener));
  if (names.length === 0) auditStrays(secrets);
}

function runEditor(file: string): void {
  const command = [process.env.SOPS_EDITOR, process.env.VISUAL, process.env.EDITOR].find(Boolean) ?? 'vi';
  const [program = '', ...args] = parse(command, process.env).filter((word) => typeof word === 'string');
  if (spawnSync(program, [...args, file], { stdio: 'inherit' }).status === 0) return;
  const message = `"${program}" failed. The plaintext stays, and nothing was encrypted.`;
  refuse('editor-failed', aboutFile(file), message, 'Set EDITOR, or edit it and run "keelson secrets encrypt".');
}

/** A plaintext that was not there before is removed again, once its content is safe in the ciphertext. */
export function editFile(name: string, _options: unknown, listener: Listener): void {
  // Known now, and not after the secret has been typed.
  if (!isInstalled('sops')) refuseMissing('sops');
  const secrets = openForChange([name], false, listener);
  const path = secrets.pathOf(name);
  const file = join(secrets.workspace.root, path);
  const before = secrets.pair(path);
  refuseUnlessIgnored(before);
  decryptPair(before, false, { ...listener, say: () => undefined });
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

export function auditFiles(check: boolean, listener: Listener): void {
  const here = Workspace.around('.');
  // A project without rules can have leaked too.
  for (const finding of auditLeaks(here, clusterFolders)) listener.found(finding);
  const secrets = new Secrets(here, listener);
  const report = (finding: Finding | undefined): void => finding && secrets.listener.found(finding);
  secrets.each(secrets.select([]), (path) => {
    const pair = secrets.pair(path);
    auditCiphertext(pair).forEach(report);
    if (check || !(pair.plainBytes ?? pair.ciphertext)) return;
    const state = pair.state();
    // Whether the user can open it is part of its status.
    if (state === 'encrypted') pair.decrypted();
    listener.say(`${state.padEnd(10)} ${path}`);
    report(obstacleOf(pair, state));
  });
  auditIndex(secrets);
  auditStrays(secrets);
  for (const [file] of secrets.staleDerivedFiles()) {
    const message = `This file does not match ${RULES_FILE}.`;
    report(warning('stale-settings', aboutFile(file), message, 'Run "keelson secrets encrypt".'));
  }
}
