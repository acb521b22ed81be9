// Carries content from one half of a pair to the other, and only where nothing is lost by it.

import { aboutFile, error, KeelsonError, refuse, warning, type Finding } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { at } from '../../model/kubernetes/manifest';
import {
  formatOf,
  isEncryptedValue,
  operatorName,
  readCiphertext,
  type Ciphertext,
} from '../../model/secrets/ciphertext';
import { digest, type Link } from './memory';
import { updateOperatorForm } from './operator-form';
import type { Pair, PairState } from './pair';
import { exposureOf, readPlaintext, type Plaintext } from './plaintext';
import { compareRecipients } from './recipients';
import { tryDecrypt } from './sops';
import { breakInHistory, isTerraformState, refuseWhileLocked } from './terraform-state';
import { PRIVATE } from './workspace';

function conflict({ plainPath, cipherPath }: Pair, cause: string): Finding {
  const fix = `See the other version with "sops decrypt" on ${cipherPath}, and merge it into this file.\nThen name the file to "keelson secrets encrypt --force"; or drop your version with "decrypt --force".`;
  return error('secret-conflict', aboutFile(plainPath), `${cause} Both are as they were.`, fix);
}

/** What stands in the way of any transfer. */
export function obstacleOf(pair: Pair, state: PairState): Finding | undefined {
  if (state === 'conflict') {
    return conflict(
      pair,
      pair.link
        ? `It and ${pair.cipherPath} have both changed.`
        : `It differs from ${pair.cipherPath}, and was not decrypted here.`,
    );
  }
  if (state !== 'leftover') return undefined;
  const message = `${pair.cipherPath} was deleted, and encrypting this file would bring it back.`;
  const fix = 'Delete it too; or, if the secret should exist, name the file to "keelson secrets encrypt --force".';
  return error('leftover-plaintext', aboutFile(pair.plainPath), message, fix);
}

/** Its recipients, or the choice of what is readable, are not those of its rule. */
function breaksRule(pair: Pair, ciphertext: Ciphertext): boolean {
  const { missing, extra } = compareRecipients(pair.rule.recipients, ciphertext.recipients);
  const { encryptedRegex } = pair.rule;
  const otherScope =
    encryptedRegex !== undefined &&
    formatOf(pair.plainPath) !== 'binary' &&
    encryptedRegex !== ciphertext.encryptedRegex;
  return missing.length + extra.length > 0 || otherScope || exposureOf(ciphertext) !== undefined;
}

/** Plain sops encrypts a Secret whole, and no engine can apply that. */
function hidesSecretMetadata(pair: Pair, { documents: [first] }: Ciphertext): boolean {
  const mayBeOne =
    ['apiVersion', 'kind'].every((key) => isEncryptedValue(at(first, key))) &&
    (at(first, 'data') ?? at(first, 'stringData'));
  return (
    Boolean(mayBeOne) &&
    pair.rule.encryptedRegex === undefined &&
    readPlaintext(pair.plainPath, pair.decrypted()).secrets.length > 0
  );
}

function refuseLoss(pair: Pair, plainBytes: Buffer): void {
  if (!pair.ciphertext) return;
  const cause = isTerraformState(pair.plainPath)
    ? breakInHistory(pair.decrypted(), plainBytes)
    : plainBytes.length === 0 && `It is empty, and would replace ${pair.cipherPath}.`;
  if (cause) throw new KeelsonError([conflict(pair, cause)]);
}

function writeCiphertext(pair: Pair, ciphertext: Ciphertext, next: Link | undefined): void {
  if (pair.ciphertext?.isShared) {
    const message = 'It needs several groups of keys to open, which the rules cannot express.';
    refuse('unsupported', aboutFile(pair.cipherPath), message, 'Change it with plain sops.');
  }
  if (next) pair.memory.remember(pair.link, next);
  pair.workspace.replace(pair.cipherPath, pair.cipherBytes, ciphertext.text);
  if (next) pair.memory.remember(next);
}

function finish(pair: Pair, listener: Listener, ciphertext = pair.ciphertext, plaintext?: Plaintext): void {
  const verb = updateOperatorForm(pair, ciphertext, plaintext);
  if (verb) listener.say(`${verb} ${operatorName(pair.plainPath)}`);
}

/** Brings the ciphertext in line with its rule, under a new data key. Its content stays, whatever the plaintext holds. */
export function rekey(pair: Pair, listener: Listener): void {
  const { ciphertext: old, link } = pair;
  if (!old || !(breaksRule(pair, old) || hidesSecretMetadata(pair, old))) return finish(pair, listener);
  const content = pair.decrypted();
  const plaintext = { ...readPlaintext(pair.plainPath, content), content };
  const ciphertext = pair.seal(plaintext);
  const isLinked = link?.cipher === digest(old.text);
  const next = isLinked
    ? { ...link, cipher: digest(ciphertext.text), blob: link.blob && pair.blobOf(ciphertext) }
    : undefined;
  writeCiphertext(pair, ciphertext, next);
  listener.say(`re-encrypted ${pair.cipherPath}`);
  finish(pair, listener, ciphertext, plaintext);
}

function encryptContent(pair: Pair, plainBytes: Buffer, listener: Listener): void {
  if (formatOf(pair.plainPath) !== 'binary' && readCiphertext(plainBytes, { path: '', file: pair.plainPath })) {
    const message = 'It is encrypted already.';
    refuse('invalid-plaintext', aboutFile(pair.plainPath), message, `Rename it to ${pair.cipherPath}.`);
  }
  const plaintext = readPlaintext(pair.plainPath, plainBytes);
  const ciphertext = pair.seal(plaintext);
  const readBack = tryDecrypt(pair.cipherPath, ciphertext.text);
  const [plain, content] = [digest(plainBytes), readBack && digest(readBack)];
  if (
    content &&
    content === pair.link?.content &&
    pair.ciphertext &&
    digest(pair.ciphertext.text) === pair.link.cipher
  ) {
    // Only the layout changed.
    pair.link = { ...pair.link, plain };
    pair.memory.remember(pair.link);
    return rekey(pair, listener);
  }
  writeCiphertext(pair, ciphertext, { plain, content, cipher: digest(ciphertext.text), blob: pair.blobOf(ciphertext) });
  listener.say(`encrypted ${pair.cipherPath}`);
  if (!readBack) {
    const fix = 'Keep the plaintext, or add your key to its rule.';
    listener.found(
      warning('cannot-decrypt', aboutFile(pair.cipherPath), 'None of your keys opens what you have encrypted.', fix),
    );
  }
  finish(pair, listener, ciphertext, plaintext);
}

function settledState(pair: Pair): PairState {
  const remembered = pair.link;
  const state = pair.state();
  if (!pair.plainBytes) pair.memory.forget();
  else if (pair.link !== remembered) pair.memory.remember(pair.link);
  const obstacle = obstacleOf(pair, state);
  if (obstacle) throw new KeelsonError([obstacle]);
  return state;
}

export function encryptPair(pair: Pair, force: boolean, listener: Listener): void {
  const { plainBytes, plainPath, workspace } = pair;
  if (plainBytes) {
    refuseWhileLocked(workspace.root, plainPath);
    workspace.makePrivate(plainPath);
    if (force) return encryptContent(pair, plainBytes, listener);
  }
  const state = settledState(pair);
  if (state === 'outdated') {
    const message = `${pair.cipherPath} is newer, and stays as it is.`;
    listener.found(
      warning('outdated-plaintext', aboutFile(plainPath), message, 'Run "keelson secrets decrypt" before you edit.'),
    );
  }
  if (!plainBytes || (state !== 'new' && state !== 'edited')) return rekey(pair, listener);
  refuseLoss(pair, plainBytes);
  encryptContent(pair, plainBytes, listener);
}

/** A plaintext may be written only where Git would not pick it up. */
export function refuseUnlessIgnored({ workspace: { git }, plainPath }: Pair): void {
  if (!git || git.attempt(['check-ignore', '--quiet', '--', `./${plainPath}`]).ok) return;
  const fix = 'Take it out of Git with "git rm --cached", and remove any "!" line for it from .gitignore files.';
  const message = 'Git does not ignore this plaintext, so it could be committed.';
  refuse('tracked-plaintext', aboutFile(plainPath), message, fix);
}

export function decryptPair(pair: Pair, force: boolean, listener: Listener): void {
  const { plainBytes, plainPath, workspace, ciphertext } = pair;
  refuseWhileLocked(workspace.root, plainPath);
  if (plainBytes) workspace.makePrivate(plainPath);
  const state = force && ciphertext ? 'outdated' : settledState(pair);
  if (state === 'edited' || state === 'new') {
    const message = 'It has changes that are not encrypted, and stays as it is.';
    listener.found(warning('unencrypted-edit', aboutFile(plainPath), message, 'Run "keelson secrets encrypt".'));
  }
  if (!ciphertext || (state !== 'encrypted' && state !== 'outdated')) return;
  refuseUnlessIgnored(pair);
  const content = pair.decrypted();
  if (!force && plainBytes && isTerraformState(plainPath) && breakInHistory(plainBytes, content)) {
    throw new KeelsonError([conflict(pair, `${pair.cipherPath} is no later version of this state.`)]);
  }
  workspace.replace(plainPath, plainBytes, content, PRIVATE);
  pair.memory.remember({ plain: digest(content), content: digest(content), cipher: digest(ciphertext.text) });
  listener.say(`decrypted ${plainPath}`);
}
