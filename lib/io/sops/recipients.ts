import type { Problem } from '../../model/findings/finding';
import { RECIPIENT_TYPES, type Recipient } from '../../model/secrets/ciphertext';

const SHAPES: Record<Recipient['type'], RegExp> = {
  age: /^(age1[a-z0-9]{58,}|ssh-(ed25519|rsa) [\w+/]+=*)$/,
  pgp: /^[0-9A-F]{16,64}!?$/,
  kms: /^arn:aws[-\w]*:kms:[^\s,]+$/,
  gcp_kms: /^projects\/[^\s,]+\/cryptoKeys\/[^\s,]+$/,
  azure_kv: /^https:\/\/[^/\s,]+\/keys\/[^\s,]+$/,
  hc_vault: /^https?:\/\/[^/\s,]+\/v1\/[^\s,]+\/keys\/[^\s,]+$/,
};

/** Without what does not belong to the key: the comment of an SSH key, the spaces in a fingerprint. */
function tidy({ type, key }: Recipient): string {
  if (type === 'pgp') return key.replace(/\s/g, '').toUpperCase();
  return key.trim().split(/\s+/).slice(0, 2).join(' ').replace(/\/$/, '');
}

/** Never shows the text, which may be a private key given by mistake. */
export function parseRecipient(key: string, type?: Recipient['type']): Recipient | Problem {
  const found = (type ? [type] : RECIPIENT_TYPES)
    .map((candidate) => ({ type: candidate, key: tidy({ type: candidate, key }) }))
    .find((candidate) => SHAPES[candidate.type].test(candidate.key));
  if (found) return found;
  return /AGE-SECRET-KEY|PRIVATE KEY/.test(key)
    ? { cause: 'It is a private key.', fix: 'Give the public one, which "age-keygen -y FILE" prints.' }
    : {
        cause: `It is not a key of ${type ?? RECIPIENT_TYPES.join(', ')}.`,
        fix: 'Give an age key (age1…), a PGP fingerprint, or the full address of a key in a key service.',
      };
}

/** sops adds the version to an Azure key that is named without one. */
function isSame(wanted: Recipient, present: Recipient): boolean {
  const key = tidy(present);
  return (
    wanted.type === present.type &&
    (key === wanted.key || (wanted.type === 'azure_kv' && key.startsWith(`${wanted.key}/`)))
  );
}

export function compareRecipients(
  wanted: readonly Recipient[],
  present: readonly Recipient[],
): { missing: Recipient[]; extra: Recipient[] } {
  return {
    missing: wanted.filter((one) => !present.some((other) => isSame(one, other))),
    extra: present.filter((other) => !wanted.some((one) => isSame(one, other))),
  };
}

/** The keys of each type, as sops takes them: joined by commas. */
export function keysByType(recipients: readonly Recipient[]): [Recipient['type'], string][] {
  return RECIPIENT_TYPES.flatMap((type) => {
    const keys = new Set(recipients.filter((recipient) => recipient.type === type).map(({ key }) => key));
    return keys.size > 0 ? [[type, [...keys].join(',')] as [Recipient['type'], string]] : [];
  });
}
