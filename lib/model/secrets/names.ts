import { remember } from '../memo';

// What the name of a field, a variable or a flag says about its value.

export interface NameHint {
  /**
   * - `secret`: the value is the secret itself, as with `adminPassword`.
   * - `either`: charts use the name both for a secret and for the name of one, as with `secret` and `secretKey`.
   * - `related`: the name mentions a secret, as with `credentials` and `tokenUrl`.
   * - `reference`: the value says where a secret is, as with `existingSecret` and `passwordFile`.
   */
  readonly says: 'secret' | 'either' | 'related' | 'reference' | 'nothing';
  readonly isPlural: boolean;
}

/** Each may end a longer word, as in PGPASSWORD. */
const PASSWORD = '(password|passwd|passphrase|(?<!by|com|sur)pass|pwd|token)';
const KEY_USES =
  'api|app|application|auth|client|encryption|license|licence|master|private|routing|service|shared|signing|integration';
const SECRET_USES =
  'api|app|auth|client|consumer|cookie|csrf|hmac|jwt|(?<!(ssh|deploy|private|age|gpg|tls) )key|oauth|oidc|rpc|session|shared|signing|token|webhook|github|gitlab';

// These read a name as lower-case words with spaces between them.
const SECRET = new RegExp(`(${PASSWORD}|\\b(pw|psk)|secret access key|secret key base)s?( (value|base64|b64))?$`);
const EITHER = new RegExp(`(secret|(secret|access|account|${KEY_USES}) ?key)s?( value)?$`);
const SECRET_BY_USE = new RegExp(`(\\b(${SECRET_USES}) ?secret|(api|encryption|license|licence|master) ?key)$`);
const RELATED = new RegExp(
  `(${PASSWORD}|secret|credential|\\b(cred|pw|psk|pin|pat|salt|pepper|dsn|jwt|bearer|authorization|cookie)|` +
    `(access|account|ssh|tls|deploy|unseal|${KEY_USES}) ?key)s?\\b|\\b(string|encrypted) data$|docker ?c(onfig|fg)|` +
    'connection string|(webhook|slack( api)?) ur[li]|\\w key$',
);
const REFERENCE =
  /\b(existing|external secret|pull secret)|\b(name|namespace|ref|reference|file|filename|path|dir|from|mapping|selector|annotation|label|mount|volume)s?$|secret keys$|(password|token) (secret( key)?|key)$|\b(topology|label|public|host) key$/;
/** A setting about a secret, such as its length. */
const SETTING =
  /\b(enabled?|create|type|kind|mode|length|ttl|seconds|duration|interval|timeout|expiration|policy|version|image|repository|tag|provider|method|port|replicas|count|limits|requests|resources)$|\b(max|min|num|hourly|daily)\b.* tokens$/;

const hints = new Map<string, NameHint>();

function read(words: string): NameHint['says'] {
  if (REFERENCE.test(words) || SETTING.test(words)) return 'reference';
  if (SECRET.test(words) || SECRET_BY_USE.test(words)) return /\bproxy pass$/.test(words) ? 'nothing' : 'secret';
  if (EITHER.test(words)) return 'either';
  return RELATED.test(words) ? 'related' : 'nothing';
}

export function hintOf(name: string): NameHint {
  const known = hints.get(name);
  if (known) return known;
  const words = name
    .slice(-100)
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, '$1$3 $2$4')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, ' ')
    .replace(/(?<!base6|b6|base|\bb) ?\d+ ?$/, '')
    .trim();
  return remember(hints, name, { says: read(words), isPlural: /[^s]s$/.test(words) });
}
