// The real sops program. Content passes through pipes only, never through arguments or files.

import { devNull } from 'node:os';
import { aboutFile, refuse } from '../../model/findings/finding';
import { formatOf, type Recipient } from '../../model/secrets/ciphertext';
import { quotable } from '../../model/secrets/hide';
import { valuesByLine } from '../../model/secrets/values';
import { refuseMissing, run, without, type Outcome } from '../programs/run';
import { keysByType } from './recipients';

const FLAGS: Record<Recipient['type'], string> = {
  age: '--age',
  pgp: '--pgp',
  kms: '--kms',
  gcp_kms: '--gcp-kms',
  azure_kv: '--azure-kv',
  hc_vault: '--hc-vault-transit',
};

// Each of these would add a recipient that the rules do not name.
const ENV = without([
  'SOPS_AGE_RECIPIENTS',
  'SOPS_PGP_FP',
  'SOPS_KMS_ARN',
  'SOPS_GCP_KMS_IDS',
  'SOPS_AZURE_KEYVAULT_URLS',
  'SOPS_VAULT_URIS',
  'SOPS_HUAWEICLOUD_KMS_IDS',
]);

/** Matches no key. By default sops leaves readable whatever is under a key that ends in "_unencrypted". */
export const NO_KEY = '[^\\s\\S]';

const [UNPARSABLE, NO_DATA_KEY] = [2, 128];

function sops(verb: string, file: string, args: readonly string[], input: string | Uint8Array): Outcome {
  const format = formatOf(file);
  const typed = ['--filename-override', 'stdin', '--input-type', format, '--output-type', format];
  const outcome = run('sops', ['--config', devNull, verb, ...typed, ...args], { env: ENV, input });
  if (outcome.status !== 0 && /no file specified|flag provided but not defined/i.test(outcome.stderr)) {
    refuseMissing('sops', 'This sops cannot read from a pipe. Keelson needs version 3.10 or later.');
  }
  return outcome;
}

/** Under a new data key. Without `encryptedRegex`, every value and comment is encrypted. */
export function encrypt(
  file: string,
  plain: string | Uint8Array,
  recipients: readonly Recipient[],
  encryptedRegex?: string,
): Buffer {
  const keys = keysByType(recipients).map(([type, joined]) => `${FLAGS[type]}=${joined}`);
  const scope = encryptedRegex === undefined ? `--unencrypted-regex=${NO_KEY}` : `--encrypted-regex=${encryptedRegex}`;
  const { status, stdout, stderr } = sops('encrypt', file, [...keys, scope], plain);
  if (status === 0) return stdout;
  // The messages of its parsers quote the file.
  const [message, fix] =
    status === UNPARSABLE
      ? [`sops cannot read it as ${formatOf(file)}.`, 'Correct it, or give it an extension that sops does not parse.']
      : [
          `sops failed:\n${quotable(stderr, valuesByLine(Buffer.from(plain).toString()))}`,
          'Check the recipients of its rule, and your access to their key services.',
        ];
  return refuse('sops-failed', { origin: { path: '', file } }, message, fix);
}

/** Undefined if the user has none of its keys. The MAC is always checked. */
export function tryDecrypt(file: string, ciphertext: string | Uint8Array): Buffer | undefined {
  const { status, stdout } = sops('decrypt', file, [], ciphertext);
  if (status === 0) return stdout;
  if (status === NO_DATA_KEY) return undefined;
  const message =
    'It fails its integrity check. It was changed without sops, perhaps by a merge or in a readable field.';
  const fix = 'Restore it from Git, and make the change with "keelson secrets edit".';
  return refuse('damaged-ciphertext', { origin: { path: '', file } }, message, fix);
}

export function decrypt(file: string, ciphertext: string | Uint8Array): Buffer {
  const message = 'None of your keys opens this file. "sops decrypt" on it tells what it tried.';
  const fix = 'Set SOPS_AGE_KEY_FILE, or have one of its recipients add you and run "keelson secrets encrypt".';
  return tryDecrypt(file, ciphertext) ?? refuse('cannot-decrypt', aboutFile(file), message, fix);
}
