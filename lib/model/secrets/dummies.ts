import { at, isRecord, textAt } from '../kubernetes/manifest';
import type { ClearSecret } from './values';

// Values that stand where a secret could, and protect nothing.

const STOCK_WORD = /^(my|super)?(secret)?(pass(word)?|secret|token|root|admin|test|changeit|postgres|Harbor12345)$/i;
/** A service makes these up. People may choose a password, a token, and a key that signs or encrypts. */
const ISSUED = /(api|routing|licen[cs]e)[-_ ]?key\W*$/i;

/** The alphabet, or words such as `no-key-required`. */
const SAYS_UNUSED = /abcdefghij|\bnot?[-_]([a-z]+[-_])?(required|needed|used)$/i;
/** Such as `oidc-secret:clientSecret`. */
const KEY_OF_SECRET = /^[-a-z\d]+-secrets?:[-.a-zA-Z]+$/;

/** PostHog and Stripe mark the keys that every browser gets. */
const PUBLIC_KEY = /^(phc|pk_live|pk_test)_/;

export const isStockWord = (text: string): boolean => STOCK_WORD.test(text);

/** Such as `lm-studio` or `sonarPass`. Random letters have too few vowels or too many capitals, and a passphrase has more words. */
function isWordOrTwo(text: string): boolean {
  const words = text.split(/[-_.@ ]|(?<=[a-z]{2})(?=[A-Z][a-z]{2})/).filter(Boolean);
  const vowels = text.match(/[aeiouy]/gi)?.length ?? 0;
  return (
    words.length <= 2 && words.every((word) => /^[A-Z]?[a-z]{1,15}$/.test(word)) && vowels * 4 >= words.join('').length
  );
}

const namesExistingSecret = (values: unknown): boolean =>
  isRecord(values) &&
  Object.entries(values).some(
    ([name, value]) =>
      name.startsWith('existingSecret') && !name.endsWith('Key') && Boolean(value) && at(value, 'enabled') !== false,
  );

/** Whether `enabled: false`, an existing Secret, or a `type` that picks another block, turns off the place that `keys` lead to. */
export function isTurnedOff(values: unknown, [key, ...rest]: readonly string[]): boolean {
  if (key === undefined) return false;
  const [type, inner] = [textAt(values, 'type'), at(values, key)];
  const picksOther = type !== undefined && type !== key && isRecord(at(values, type)) && isRecord(inner);
  // The Secret for "adminPassword" may be named in the block "admin".
  const blocks = rest.length === 0 ? [values, at(values, key.replace(/Password$/, ''))] : [];
  return (
    blocks.some(namesExistingSecret) ||
    (at(values, 'enabled') ?? at(values, 'enable')) === false ||
    picksOther ||
    isTurnedOff(inner, rest)
  );
}

/** A copy of a chart's values has plain words in its unused parts. A real password is exposed even there. */
export function isDummy({ keys, name, secret }: ClearSecret, values: unknown): boolean {
  if ([SAYS_UNUSED, KEY_OF_SECRET, PUBLIC_KEY].some((pattern) => pattern.test(secret))) return true;
  // A volume may be named after the tokens on it.
  if (
    /^(persistence|volumes)$/.test(keys[0] ?? '') &&
    keys.length === 3 &&
    /^(size|storageClass(Name)?|accessMode)$/.test(name)
  )
    return true;
  // That is the format of a token.
  if (/^(jwt|opaque)$/i.test(secret)) return true;
  // A map such as "passwords" also has settings.
  if (/^\d+$/.test(secret) && /(iterations|rounds|length)$/i.test(name)) return true;
  if (isStockWord(secret)) return isTurnedOff(values, keys) || keys.some((key) => /(^|[-_])example$/.test(key));
  return isWordOrTwo(secret) && (isTurnedOff(values, keys) || (ISSUED.test(name) && !/secret/i.test(secret)));
}
