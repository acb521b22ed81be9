import { isIP } from 'node:net';
import { collecting } from '../findings/finding';
import { type Manifest, textAt } from '../kubernetes/manifest';
import { readGoYaml } from '../text/yaml-go';
import { isStockWord } from './dummies';
import { hintOf } from './names';
import { isLiteral, isPlaceholderText, mayHoldSecret, secretsInText } from './text';
import { clearSecrets, type Context, mapScalars, TOP } from './values';

// The data of a Secret that is no secret.

const RANDOM = /[a-z\d+]{32}|(?=[a-z]*\d[a-z]+\d)[a-z\d]{12}/i;
/** A webhook has its secret in the path, unless it is inside the cluster. */
const URL_WITH_PATH = /:\/\/(?![-\w.]+\.svc\b)[^\s/]+\/[^\s"']/;
const PUBLIC_NAME =
  /(href|icon|image|logo|repo(sitory)?|digest|tag|issuer|redirect_?ur[il]s?|(tenant|subscription|client)[-_]?id|^uid)$/i;

/** Less than a password in a chart's values is enough here, because somebody chose a Secret for the file. */
function isSuspect(text: string, { name, says, isPointer }: Context, keys: readonly string[]): boolean {
  if (!isLiteral(text) || PUBLIC_NAME.test(name)) return false;
  const path = keys.join('.');
  const isKey = /(^|[-_.])keys?(\.\[\d+\])?$/i.test(path) && !/tolerations|match|selector/i.test(path) && !isPointer;
  return isKey || (says === 'related' && /\d/.test(text)) || RANDOM.test(text) || URL_WITH_PATH.test(text);
}

/** A YAML or JSON file in which no value hints at a secret. */
function isPlainConfiguration(key: string, text: string): boolean {
  // Argo CD keeps the login for a cluster in "config".
  const isFile = /\.(ya?ml|json)$/.test(key) || (key !== 'config' && /^\{\s*"/.test(text));
  if (!isFile || /secret|credential|key|auth|token|pass|docker|user/i.test(key)) return false;
  const documents = collecting([], () => readGoYaml(text, { path: '' }));
  if (!documents?.every((one) => typeof one === 'object')) return false;
  const suspects: boolean[] = [];
  mapScalars(documents, TOP, (value, context, keys) => suspects.push(isSuspect(String(value), context, keys)));
  return !suspects.includes(true) && clearSecrets(documents).length + secretsInText(text).length === 0;
}

const isPlainScript = (key: string, text: string): boolean =>
  /\.(py|sh)$/.test(key) && !RANDOM.test(text) && secretsInText(text).length === 0;

const HINTS_AT_SECRET =
  /secret|cred|key|auth|token|pass|login|user|acl|code|seed|hash|otp|licen[cs]e|hook|cert|phrase|mnemonic|community/i;

/** A configuration file of another format, in which no word hints at a secret. */
const isPlainFile = (key: string, text: string): boolean =>
  /\.(conf|cfg|ini|toml|properties|xml|hcl|tm?pl|alloy|lua|js|html)$/.test(key) &&
  !HINTS_AT_SECRET.test(key) &&
  ![RANDOM, URL_WITH_PATH, /secret|key|token|pass|pwd/i].some((pattern) => pattern.test(text)) &&
  !mayHoldSecret(text);

const snakeCase = (key: string): string => key.replace(/(?<=[a-z])[A-Z]/g, '_$&');

/** Such as `LOG_FORMAT: json`. */
function isPlainWord(key: string, text: string): boolean {
  const isPlainValue = /^([A-Za-z][a-z]*([-_./, ]+[A-Za-z][a-z]*)*|[A-Z_]+|\d{1,5}[a-zA-Z]{0,2})$/.test(text);
  const isNamedAsSetting =
    /(^|[-_.])(mode|type|format|env(ironment)?|platform|provider|driver|engine|backend|cipher|algorithm|timezone|tz|locale|lang(uage)?|domain|server|namespace|prefix|timeout|interval|size|version|method|scheme|issuer|audience|realm|org(anization)?|db|schema|dir|enabled?|debug|ssl|tls|sslmode)$/i.test(
      snakeCase(key),
    );
  const isAddress =
    /(e?mail|from|sender|author|mail_?to|recipient)$/i.test(key) && /^([\w ]+ <)?[-\w.+]+@[-\w.]+>?$/.test(text);
  return isAddress || (isPlainValue && isNamedAsSetting && text.length < 64 && hintOf(key).says !== 'secret');
}

/** Bank-Vaults fills in such a reference as the Secret is applied, and the text around it is a setting. */
const takesFromVault = (_key: string, text: string): boolean =>
  /(^|\$\{)vault:\S+#/.test(text) && clearSecrets([text]).length === 0;

/** Such as where a login returns to. A webhook or a database has its secret in the address. */
const isPublicUrl = (key: string, text: string): boolean =>
  /(redirect|callback|issuer|base|discovery|public)[-_]?ur[li]$/i.test(key) &&
  /^https?:\/\/[-\w.:/]+$/.test(text) &&
  !RANDOM.test(text);

/** Addresses, networks, IDs under a name that says so, and the URL of a database without its password. */
const isAddressOrId = (key: string, text: string): boolean =>
  hintOf(key).says === 'nothing' &&
  (text.split(/[-,\s]+/).every((one) => isIP(one.replace(/\/\d+$/, '')) > 0) ||
    (/(^|[-_])id$/i.test(snakeCase(key)) && /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text)) ||
    (/^(postgres(ql)?|mysql|mariadb):\/\/([-\w]+@)?[-\w.:${}]+(\/[-\w./?=&${}]*)?$/.test(text) &&
      !RANDOM.test(text) &&
      !mayHoldSecret(text)));

/** A file such as AWS's `credentials`, in which each value is a placeholder. */
function isBlankForm(_key: string, text: string): boolean {
  const lines = text.split('\n').filter((line) => !/^\s*(#.*|\[[-\w ]+\]\s*)?$/.test(line));
  const values = lines.flatMap((line) => /^\s*\w+ *= *([^\s=]{3,})\s*$/.exec(line)?.[1] ?? []);
  return values.length > 0 && values.length === lines.length && values.every(isPlaceholderText) && !RANDOM.test(text);
}

/** Whoever takes the passwords of a Secret from variables has left its other values in the clear on purpose. */
function isBesideVariables({ stringData }: Manifest, key: string, text: string): boolean {
  const takesVariables = Object.entries(stringData ?? {}).some(
    ([other, value]) => /^\$\{[^{}]+\}$/.test(String(value)) && /^(secret|either)$/.test(hintOf(other).says),
  );
  const isPlainText =
    /^[-\w ,./]{1,80}$/.test(text) && !/[a-z]\d|\d[a-z]|[a-z]{16}/i.test(text) && !/[a-z][A-Z]/.test(text);
  const isPlain = isPlainText || /^redis:\/\/[-\w.:]+\/\d+$/.test(text);
  // A word such as "OAUTH" in the middle only says what the setting is for.
  const telling = key.replace(/(auth|user|keyvalue)(?=.*[-_.].)/gi, '');
  return takesVariables && isPlain && hintOf(key).says === 'nothing' && !HINTS_AT_SECRET.test(telling);
}

const textOf = (manifest: Manifest, key: string): string =>
  textAt(manifest, 'stringData', key) ?? Buffer.from(textAt(manifest, 'data', key) ?? '', 'base64').toString();

export const hasStockWord = (manifest: Manifest, key: string): boolean => isStockWord(textOf(manifest, key).trim());

/** Some programs read their plain settings from a Secret too. What is in a repository already need not be rewritten for those. */
export function isSetting(manifest: Manifest, key: string): boolean {
  const text = textOf(manifest, key);
  // Something replaces such a template before the Secret is applied.
  if (/^\{\{[^]*\}\}\s*$/.test(textAt(manifest, 'data', key) ?? text)) return true;
  if (/^((ssh|ecdsa)-\S+ AAAA\S+( .*)?\n*)+$/.test(text)) return true;
  if (/^(-----BEGIN (CERTIFICATE|(PGP )?PUBLIC KEY( BLOCK)?)-----((?!-----)[^])+-----END [A-Z ]+-----\s*)+$/.test(text))
    return true;
  const isHarmless =
    /(^|[._-])(crt|region|bucket|repository|endpoint|host(name)?|port|protocol|database|image|authorized_keys|(user|fs|db)?name|(user|cluster|client|tenant|subscription|project|account|zone)[-_]?id|user|scopes|class|path|level|extension|handle)$/i.test(
      snakeCase(key),
    ) ||
    /^(true|false|\d{1,3}|\$[A-Z]+(_[A-Z]+)+|\$\{\w+\})$|^\w+:\/\/[-\w.:]+\/?$/.test(text) ||
    /^(\/[-a-z\d_.]+){2,}\/?$/.test(text) ||
    /^https?:\/\/[-\w.]+\.svc(\.cluster\.local)?(:\d+)?(\/[a-z]+\d?)*\/?$/.test(text) ||
    isPlaceholderText(text) ||
    isBesideVariables(manifest, key, text) ||
    (key === 'key' && text === 'value');
  return (
    (isHarmless && !/@|PRIVATE KEY/.test(text)) ||
    [
      isPlainWord,
      isPlainConfiguration,
      isPlainScript,
      isPlainFile,
      isBlankForm,
      takesFromVault,
      isPublicUrl,
      isAddressOrId,
    ].some((isPlain) => isPlain(key, text))
  );
}
