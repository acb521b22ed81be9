import { KeelsonError, refuse } from '../../model/findings/finding';
import { encryptedName, formatOf, readCiphertext, type Ciphertext } from '../../model/secrets/ciphertext';
import { digest, Memory, type Link } from './memory';
import { readPlaintext, refuseExposure, SECRET_FIELDS, type Plaintext } from './plaintext';
import { RULES_FILE, type PathRule } from './rules';
import { decrypt, encrypt, tryDecrypt } from './sops';
import type { Workspace } from './workspace';

/**
 * - `encrypted`: there is no plaintext here.
 * - `new`, `leftover`: there is no ciphertext; in the second case there was one.
 * - `edited`, `outdated`, `conflict`: the plaintext, the ciphertext or both changed since they last agreed.
 */
export type PairState = 'encrypted' | 'new' | 'leftover' | 'in step' | 'edited' | 'outdated' | 'conflict';

export function requireCiphertext(file: string, bytes: Uint8Array): Ciphertext {
  const origin = { path: '', file };
  if (/^<{7} /m.test(Buffer.from(bytes).toString('latin1'))) {
    const message = 'This file has a merge conflict.';
    refuse('damaged-ciphertext', { origin }, message, 'Take one side whole, with "git checkout --ours" or "--theirs".');
  }
  const message = 'The name of this file says that it is encrypted, but it is not.';
  const fix = 'Take ".enc" out of its name, then run "keelson secrets encrypt".';
  return readCiphertext(bytes, origin) ?? refuse('not-encrypted', { origin }, message, fix);
}

/** A plaintext and its ciphertext, as they were when this was made. Either may be missing. */
export class Pair {
  readonly cipherPath: string;
  readonly plainBytes?: Buffer;
  readonly cipherBytes?: Buffer;
  readonly ciphertext?: Ciphertext;
  readonly memory: Memory;
  /** When the two last agreed. */
  link?: Link;
  private decryptedBytes?: Buffer;

  constructor(
    readonly workspace: Workspace,
    readonly plainPath: string,
    readonly rule: PathRule,
  ) {
    this.cipherPath = encryptedName(plainPath);
    this.plainBytes = workspace.read(plainPath);
    this.cipherBytes = workspace.read(this.cipherPath);
    this.ciphertext = this.cipherBytes && requireCiphertext(this.cipherPath, this.cipherBytes);
    this.memory = new Memory(workspace, plainPath);
    this.link = this.plainBytes && this.memory.recall(this.ciphertext && digest(this.ciphertext.text));
  }

  decrypted(): Buffer {
    return (this.decryptedBytes ??= decrypt(this.cipherPath, this.ciphertext?.text ?? ''));
  }

  /** Which keys to encrypt; undefined for all. A binary file is one value. */
  scopeFor({ secrets }: Plaintext): string | undefined {
    if (formatOf(this.plainPath) === 'binary') return undefined;
    return this.rule.encryptedRegex ?? (secrets.length > 0 ? SECRET_FIELDS : undefined);
  }

  /** Encrypts by the rule, in memory. */
  seal(plaintext: Plaintext, scope = this.scopeFor(plaintext)): Ciphertext {
    const { glob, recipients } = this.rule;
    if (recipients.length === 0) {
      const subject = { origin: { path: '', file: plaintext.file } };
      const message = `Its rule in ${RULES_FILE}, "${glob}", has no recipient.`;
      refuse('invalid-rules', subject, message, 'Add one with "keelson secrets add-recipient".');
    }
    const bytes = encrypt(plaintext.file, plaintext.content, recipients, scope);
    const ciphertext = requireCiphertext(this.cipherPath, bytes);
    refuseExposure(plaintext, ciphertext);
    return ciphertext;
  }

  /** sops changes the layout of what it parses, so only sops can say whether two files hold the same. */
  private holdsSameContent(plainBytes: Buffer): boolean {
    const content = this.decrypted();
    if (content.equals(plainBytes)) return true;
    try {
      return (
        tryDecrypt(this.cipherPath, this.seal(readPlaintext(this.plainPath, plainBytes)).text)?.equals(content) ?? false
      );
    } catch (thrown) {
      if (thrown instanceof KeelsonError) return false;
      throw thrown;
    }
  }

  private isInHistory(...filters: string[]): boolean {
    const { git } = this.workspace;
    return Boolean(
      git?.attempt(['--literal-pathspecs', 'log', '-1', '--format=%h', ...filters, '--', this.cipherPath]).output,
    );
  }

  /** Decrypts only if the ciphertext is not the one remembered. Updates `link`, but stores nothing. */
  state(): PairState {
    const { plainBytes, ciphertext, link } = this;
    if (!plainBytes) return 'encrypted';
    if (!ciphertext) return link || this.isInHistory() ? 'leftover' : 'new';
    const [plain, cipher] = [digest(plainBytes), digest(ciphertext.text)];
    const ownState = plain === link?.plain ? 'in step' : 'edited';
    if (cipher === link?.cipher) return ownState;
    const content = digest(this.decrypted());
    if (content === link?.content) {
      // Only its recipients or its data key changed.
      this.link = { ...link, cipher, blob: link.blob && this.blobOf(ciphertext) };
      return ownState;
    }
    if (link && ownState === 'in step') {
      // If no commit holds the ciphertext that was written from it, the plaintext is the last copy of that edit.
      const isLastCopy =
        link.blob !== undefined && !this.isInHistory('--all', '--reflog', '-m', `--find-object=${link.blob}`);
      return isLastCopy ? 'conflict' : 'outdated';
    }
    if (!this.holdsSameContent(plainBytes)) return 'conflict';
    this.link = { plain, cipher, content };
    return 'in step';
  }

  blobOf({ text }: Ciphertext): string {
    return this.workspace.git?.run(['hash-object', '--stdin'], text) ?? 'none';
  }
}
