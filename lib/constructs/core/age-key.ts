import type { AgeKeyPlan } from '../../model/cluster/engine-view';
import type { Origin } from '../../model/findings/finding';
import { textEntry, type BootstrapSecretPlan } from '../../model/secrets/secret';
import { refuseProps, secretRule, shape, type Rule } from './props';
import { dnsName, matching, optional } from './rules';
import { secretValue, type SecretValue } from './secret-value';

/** The key with which a cluster opens its SOPS files. Give one of `privateKey` and `existingSecret`. */
export interface AgeKey {
  /** The public key: `age1…`. */
  readonly recipient: string;
  /**
   * What `age-keygen` wrote. Terraform installs it, and keeps no copy.
   * @default none
   */
  readonly privateKey?: SecretValue;
  /**
   * A Secret in the engine's namespace that holds the key already.
   * @default none
   */
  readonly existingSecret?: { readonly name: string; readonly key: string };
}

export const ageKey: Rule = shape<AgeKey>({
  recipient: secretRule(
    (value) => typeof value === 'string' && /^age1[a-z0-9]{58,}$/.test(value),
    'It is not a public age key.',
    '"keelson secrets add-cluster" makes one, and "age-keygen -y FILE" prints it.',
  ),
  privateKey: optional(secretValue),
  existingSecret: optional(
    shape<AgeKey['existingSecret'] & object>({
      name: dnsName,
      key: matching(
        /^[-\w.]*\.agekey$/,
        'Flux reads only entries that end in ".agekey".',
        "Rename the entry, and keep the Secret in the engine's namespace.",
      ),
    }),
  ),
});

export function planAgeKey(
  { recipient, privateKey, existingSecret }: AgeKey,
  origin: Origin,
  name = 'keelson-age',
): AgeKeyPlan {
  if (!privateKey === !existingSecret) {
    refuseProps(origin, '"ageKey" takes exactly one of "privateKey" and "existingSecret".', 'Set one of them.');
  }
  return {
    recipient,
    secret: existingSecret ?? { name, key: 'identity.agekey' },
    privateKey: privateKey?.reference,
  };
}

/** @internal */
export function ageKeySecret(
  { recipient, secret, privateKey }: AgeKeyPlan,
  namespace: string,
  origin: Origin,
): BootstrapSecretPlan[] {
  if (!privateKey) return [];
  const mustMatch = {
    // Only the comment that age-keygen writes tells which recipient a key belongs to.
    // A key without that comment gets the benefit of the doubt.
    pattern: `(?s)${recipient}.*AGE-SECRET-KEY-|(^|AGE-SECRET-KEY-[-A-Z0-9]+\\s)\\s*AGE-SECRET-KEY-`,
    message: `The age key is not the private half of ${recipient}. If it is kept in Git, run "keelson secrets decrypt".`,
  };
  // A rotation adds an identity to the file before the recipient changes.
  const identities = { ...privateKey, form: 'pem', mustMatch, followsFile: privateKey.from === 'file' } as const;
  const data = { [secret.key]: identities, recipient: textEntry(recipient) };
  return [{ name: secret.name, namespace, data, origin }];
}
