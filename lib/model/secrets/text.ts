import { hintOf, type NameHint } from './names';

// What a text says by itself about holding a secret.

export const HIDDEN = '(hidden)';

/** Over HTTP a user name alone may be a token. */
const URL_LOGIN =
  /(?<=:\/\/[^\s/:@"']*:)(?!\d+\/)[^\s"]+(?=@[\w[$({-])|(?<=\bhttps?:\/\/)[^\s/:@"']+(?=(:[^\s/]*)?@)/gi;
/** As Go's MySQL driver takes it. */
const DSN_LOGIN = /(?<=\w:)[^\s/:@]+(?=@(tcp|unix)\()/g;
/** Secrets that their issuers have made easy to recognize. */
const KNOWN_FORMS = new RegExp(
  [
    /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(\s|\\n)*[\w+/:-]{9}[^]*?(-----END [A-Z ]*-----|$)/,
    /AGE-SECRET-KEY-1[A-Z\d]{50,}/,
    /\b(gh[pousr]_|github_pat_|glpat-|gldt-|glrt-|xox[abpr]-|hvs\.|[sr]k_live_|tskey-)[\w-]{20,}/,
    /\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}/,
    /(?<=hooks\.slack\.com\/services\/|discord(app)?\.com\/api\/webhooks\/)[\w/-]{20,}/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
/** `name=value`, `name: value`, `"name": "value"` and `--name value`. */
const ASSIGNMENT =
  /(?<![\w.-])(?:([\w.-]+)\\?["']?[ \t]*(?:=|:(?=[\s"'\\]))|(--[\w.-]+)(?= +[^\s-]))[ \t]*(?=("[^"\n]*"|'[^'\n]*'|[^\s&;,"']{1,500}))/g;

/** Something else fills it in: Flux, the kubelet, a template, a secret manager or the application. */
const FILLED_IN =
  /\$\{|\$\(|\{\{|%\{|%\(|^\$[A-Z_][A-Z\d_]*$|^\$[-a-z\d.]+[:.][-\w.:]+$|^\$[a-z]+(-[a-z]+|[A-Z][a-z]+)+$|^\$([a-z]+_)+(token|password|secret|key)$|^%[a-z]$|^\{([A-Z][A-Z\d_]+|[a-z_.]+)\}$|^\{[a-z_]+(\.[a-z_]+)+\(|^\$__\w+\{|^<.*>$|^\[.*\]$|^__\w+__$|^%\w+%$|^@\w+@$|^@@[A-Z][A-Z\d_]+@@$|^![\w.]+ |^~\w+:\S+~$|ENC\[|^(ref\+\w+|secretref\+\w+|vault|op|env|envRef|file|secret|sm|gsm|awssm|arn|urn):|^os\.environ\/|^process\.env\b|^\.{0,2}\/[-\w.]+\/[-\w./]*$/;
const NO_VALUE =
  /^(|[-_.*x#?\s]+|true|false|yes|no|on|off|none|null|nil|auto|generated?|disabled?|enabled?|required|optional|unused|unset|empty|todo|tbd|n\/a|(sk-)?(dummy|bogus|optional|unused)([-_ ].*)?|external[-_ ]?secrets?|ignored|local|does[-_ ]?not[-_ ]?matter|(\d+ (second|minute|hour|day|week|month|year)s?( and |,? )?)+|(\d{1,4}(ms|[smhd])){1,3}|no[-_ ]?(auth|key|pass(word)?|token)|stub|fake|foo(bar)?|0{16,}|sk-[01x]+|not[-_ ]?(needed|used|required|set)|example|redacted|non-?existent|.*place-?holder.*|(please[-_ ]?)?(change|replace|fill|set|override)[-_ ]?(me|it|this|in|by|with|via)\b.*|(change|replaced?)_.*|your[-_ ].*|.*[-_ ]here)$/i;
/** Such as `GENERATE_STRONG_SECRET`. */
const INSTRUCTION =
  /^(?=NOT?_|.*(SECRET|PASSWORD|TOKEN|GENERATE|INSERT|_FROM_))[A-Z]+(_[A-Z]+)+(_?(32|64))?$|^https:[-\w./]+\/YOUR[/_][A-Z/_]*$/;
/** Code that reads a secret from an object or a variable, such as `login.refreshToken`. */
const MEMBER = /^([a-z]\w*\.)+\w*(token|password|secret)$|^(api_?)?key$/i;
/** The address of a server, such as `db.shop.svc`, `db.example.com:5432` or `10.0.0.8`. */
const ADDRESS =
  /^([-a-z\d]+\.)+svc(\.cluster\.local)?(:\d+)?$|^([-a-z\d]+\.){2,}[a-z]+:\d{2,5}$|^(\d{1,3}\.){3}\d{1,3}$/;
/** The name of the HTTP header that carries a token. */
const HEADER = /^(X(-[A-Z][a-z]+)+|Authorization)$/;
const EMPTY_PEM = /^-----BEGIN [A-Z ]+-----[\s.]*-----END [A-Z ]+-----$/;
/** A description. A passphrase has no small words between its own. */
const SENTENCE = /^[A-Z][a-z]+(?=.* (and|any|for|of|the|to) )( [a-z]+,?){3,}\.?$/;
const PASSWORD_HASH = /^(\S+:)?(\$(2[abxy]?|[156]|apr1|argon2\w*|pbkdf2[-\w]*|scrypt)\$|\{S?SHA\d*\})/;

/** What kubeseal writes: the length of an RSA key's ciphertext, that ciphertext, and the data. */
const SEALED = /^A[gQ][A-D][\w+/]{340,}=*$/;

/** Such as `<password>` or `changeme`: it only keeps the place of a secret. */
export const isPlaceholderText = (text: string): boolean =>
  /^<[^<>]*>$/.test(text.trim()) || NO_VALUE.test(text.trim()) || INSTRUCTION.test(text.trim());

/** It is a value of its own, and no variable, placeholder or hash. */
export function isLiteral(text: string): boolean {
  return ![FILLED_IN, NO_VALUE, INSTRUCTION, PASSWORD_HASH, SEALED].some((pattern) => pattern.test(text));
}

/** Words such as `db-login` or `API_KEY`, as people name a Secret or one of its keys. */
function isName(text: string): boolean {
  return (
    /^\.?[a-z][a-z\d]*([-_./][a-z\d]+)*$|^[A-Z][A-Z\d]*(_[A-Z\d]+)*$|^[A-Za-z][a-z]+([A-Z][a-z]+|ID)*$/.test(text) &&
    !/\d[a-z]+\d+[a-z]+\d|^[\da-f-]{20,}$/i.test(text)
  );
}

/** Several lines of words, such as a health check for a kind whose name ends in "Secret". */
const isScript = (text: string): boolean => !text.startsWith('-----') && /\S \S.*\n.*\S \S/.test(text);

/** Whether `text` is clearly a secret, under a name with this hint. */
export function isSecretUnder(says: NameHint['says'], text: string): boolean {
  if (says !== 'secret' && says !== 'either') return false;
  if (!isLiteral(text) || /^https?:\/\/|^-----BEGIN (CERT|PUBLIC)|^(ssh|ecdsa)-\S+ /.test(text)) return false;
  if (EMPTY_PEM.test(text) || SENTENCE.test(text)) return false;
  // A letter or two are a shortcut or a unit, and a small number is a count or a switch.
  if (ADDRESS.test(text) || HEADER.test(text) || /^([a-z]{1,2}|\d{1,2})$/i.test(text)) return false;
  // A value such as `admin-password` is the key of a Secret.
  const namesOne =
    isName(text) &&
    !/^(super|very|strong|secure)/i.test(text) &&
    /.[-_.](password|secret|token|key|credentials?)$|^(password|token|license|api)[-_]?key$/i.test(text);
  return says === 'secret' ? !namesOne : !isName(text) && !isScript(text);
}

function assignmentsIn(text: string): [name: string, value: string][] {
  return [...text.matchAll(ASSIGNMENT)].map(([, name, flag, value = '']) => [
    name ?? flag ?? '',
    value.replace(/^(["'])(.*)\1$/, '$2'),
  ]);
}

function loginsIn(text: string): string[] {
  return text.includes('@') ? [...(text.match(URL_LOGIN) ?? []), ...(text.match(DSN_LOGIN) ?? [])] : [];
}

/** The parts of a URL, a command line or an embedded file that are clearly secrets. */
export function secretsInText(text: string): string[] {
  // Most values are one word, in which no login or assignment fits.
  if (!/[\s:=]/.test(text)) return text.match(KNOWN_FORMS) ?? [];
  return [
    ...(text.match(KNOWN_FORMS) ?? []),
    ...loginsIn(text).filter((login) => text.includes(`:${login}@`) && isLiteral(login)),
    ...assignmentsIn(text.replace(/^\s*(#|;|\/\/).*/gm, '')).flatMap(([name, value]) =>
      // In a script or a template, the rest is code.
      hintOf(name).says === 'secret' &&
      !/[$`(){}[\]|<>\\]/.test(value) &&
      !MEMBER.test(value) &&
      isSecretUnder('secret', value)
        ? value
        : [],
    ),
  ];
}

export const mentionsSecret = (name: string): boolean => !['nothing', 'reference'].includes(hintOf(name).says);

/** The parts of a text that may be secrets. */
export function suspectsInText(text: string): string[] {
  return [
    ...(text.match(KNOWN_FORMS) ?? []),
    ...loginsIn(text),
    ...assignmentsIn(text).flatMap(([name, value]) => (mentionsSecret(name) ? value : [])),
  ];
}

/** Errs on the side of yes, for what is about to be shown. */
export function mayHoldSecret(text: string): boolean {
  if (suspectsInText(text).length > 0 || PASSWORD_HASH.test(text) || /ENC\[|PRIVATE KEY/.test(text)) return true;
  if (/^[\w+/-]{16,}=*$/.test(text)) {
    const isRandom = text.length >= 20 && (text.match(/[a-z][A-Z\d]|\d[A-Z]/g)?.length ?? 0) >= 5 && /[A-Z]/.test(text);
    const decoded = Buffer.from(text, 'base64').toString('latin1');
    if (isRandom || (/^[\s -~]+$/.test(decoded) && mayHoldSecret(decoded))) return true;
  }
  // An image such as `org/external-secrets:v1` only has the word in its name.
  if (/^[-\w.:/]+:(v?\d+\.|latest)[-\w.]*$|^[-\w.:/]+@sha256:\w+$|^[-\w.:]+\/[-\w./]+:[-\w.]+$/.test(text))
    return false;
  // Scripts and configuration files have more ways to give a password than can be listed.
  const words = text.replace(/\b\w+:\/\/\S*/g, '').match(/(?<![\w.-])[\w.-]+(?=[\s:=>"',(])/g) ?? [];
  return (
    words.some(mentionsSecret) ||
    /\bidentified by\b|\bBasic [\w+/]{8}|"auth"\s*:|\s(-u|--user)[ =]?\S+:\S|\s-[pa] ?[^\s\d/$"-]|[?&](key|sig|signature|auth|code)=/i.test(
      text,
    )
  );
}

/** For any text that is printed. It hides only what is a secret in every context. */
export function withoutLogins(text: string): string {
  const rest = text.replace(KNOWN_FORMS, HIDDEN);
  return rest.includes('@') ? rest.replace(URL_LOGIN, HIDDEN).replace(DSN_LOGIN, HIDDEN) : rest;
}
