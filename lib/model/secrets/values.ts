import { collecting } from '../findings/finding';
import { at, groupOf, isRecord, listAt, type Manifest, textAt } from '../kubernetes/manifest';
import { readGoYaml } from '../text/yaml-go';
import { isEncryptedValue } from './ciphertext';
import { hintOf, type NameHint } from './names';
import { HIDDEN, isLiteral, isSecretUnder, mayHoldSecret, secretsInText, suspectsInText } from './text';

// The one notion of "looks like a secret" for a value inside an object or inside Helm values. It has two grades: what is
// `likely` a secret is never shown, and what is `clear`ly one is worth a warning.

/** The parts of an object that give values to Helm, whichever engine reads it. */
export function helmValuesOf(manifest: Manifest): unknown[] {
  const { kind, spec } = manifest;
  if (kind === 'HelmRelease') return [at(spec, 'values')];
  if (kind === 'HelmChart' || kind === 'HelmChartConfig') return [at(spec, 'valuesContent'), at(spec, 'set')];
  if (kind === 'RootSync' || kind === 'RepoSync') return [at(spec, 'helm', 'values')];
  if (groupOf(manifest) !== 'argoproj.io') return [];
  const application = kind === 'ApplicationSet' ? at(spec, 'template', 'spec') : spec;
  return [at(application, 'source'), ...listAt(application, 'sources')].flatMap((source) =>
    ['values', 'valuesObject', 'parameters'].map((field) => at(source, 'helm', field)),
  );
}

type Says = NameHint['says'];

/** What the way to a value says about it. */
export interface Context {
  /** The nearest name. */
  readonly name: string;
  readonly says: Says;
  /** It is below a name such as `secrets`, where any key may hold one. */
  readonly isInside: boolean;
  /** It is below a name such as `secretKeyRef`, where even `password` names a key. */
  readonly isPointer: boolean;
  /** It is in the data of a Secret, where no name makes it harmless. */
  readonly isData: boolean;
  /** It is an entry of a map such as `passwords`. */
  readonly ofEntries?: Says;
}

export const TOP: Context = { name: '', says: 'nothing', isInside: false, isPointer: false, isData: false };

const POINTER =
  /^existing|(Refs?|RefKeys?|From|FromSecrets?|[aA]nnotations|[mM]apping|([sS]ecret|[vV]ault|[rR]emote|Manager)Keys|Selector)$|^(keys|encryptedData)$/;
const PUBLIC_FIELDS = ['apiVersion', 'kind', 'type', 'immutable', 'metadata', 'sops'];
/** The operator's templates for Secrets, and the settings of kustomize's generator. */
const DATA_BELOW = new Map([
  ['secretTemplates', 'data'],
  ['secretGenerator', 'literals'],
]);

/** Lists of variables, of parameters, of patches and of arguments have the name beside the value. */
function nameOf(parent: object, key: string): string {
  if (Array.isArray(parent)) {
    const before: unknown = parent[Number(key) - 1];
    const isFlag =
      typeof before === 'string' && /^--?[\w.-]+$/.test(before) && !String(parent[Number(key)]).startsWith('-');
    return isFlag ? before : '';
  }
  if (!/^(value|values|content)$/.test(key)) return key;
  return textAt(parent, 'name') ?? textAt(parent, 'key') ?? textAt(parent, 'path') ?? '';
}

/** The context of `parent[key]`. */
export function contextOf(outer: Context, parent: object, key: string): Context {
  const name = nameOf(parent, key);
  const { says, isPlural } = hintOf(name);
  // With a misspelt field too, such as "stringdata". A reference to a Secret has a kind, but no metadata.
  const isInSecret =
    at(parent, 'kind') === 'Secret' && at(parent, 'metadata') !== undefined && !PUBLIC_FIELDS.includes(key);
  const isData = outer.isData || isInSecret || key === 'stringData' || DATA_BELOW.get(outer.name) === key;
  // In a list such as `tokens`, each field of an item has a name of its own.
  if (name === '') return { ...outer, isData, ofEntries: Array.isArray(parent) ? undefined : outer.ofEntries };
  const isShortFlag = /^-[pawu]$/.test(name) && !/^[\d:]+$/.test(String((parent as unknown[])[Number(key)]));
  const isPointer = outer.isPointer || POINTER.test(name);
  const isReference =
    says === 'reference' ||
    (key === 'key' && (isPointer || ['path', 'secretName'].some((field) => at(parent, field) !== undefined))) ||
    (key === 'secretKey' && at(parent, 'remoteRef') !== undefined);
  const isBelow = outer.isInside || (outer.says !== 'nothing' && outer.says !== 'reference');
  return {
    name,
    says: isReference ? 'reference' : says !== 'nothing' ? says : (outer.ofEntries ?? (isShortFlag ? 'related' : says)),
    isInside: isBelow && !isReference,
    isPointer,
    isData,
    ofEntries: isPlural && says === 'secret' ? says : undefined,
  };
}

function isSecretByPlace({ says, isInside, isData }: Context): boolean {
  return isData || isInside || (says !== 'nothing' && says !== 'reference');
}

export function isLikelySecret(value: unknown, context: Context): boolean {
  if (typeof value !== 'string' && typeof value !== 'number') return false;
  return isSecretByPlace(context) || (typeof value === 'string' && mayHoldSecret(value));
}

/** `{ password:x }` and `{ password=x }` are maps whose one key holds the value. */
export function isMistypedKey(key: string, { isData }: Context): boolean {
  return isData
    ? !/^[-\w.]*$|^\S*\$\{/.test(key)
    : /[:=]/.test(key) && suspectsInText(key.replace(':', '=')).length > 0;
}

/** The context at the end of `keys`, where the values on the way are not at hand. */
export function contextAt(keys: readonly (string | number)[]): Context {
  return keys.reduce<Context>((outer, key) => (typeof key === 'string' ? contextOf(outer, {}, key) : outer), TOP);
}

/** What a text holds, if it is a YAML or JSON file. */
function opened(text: string): unknown[] | undefined {
  if (!/^\s*[[{]|^[ -]*[\w"'.-]+:\s[^]*\n/m.test(text)) return undefined;
  const documents = collecting([], () => readGoYaml(text, { path: '' }));
  return documents?.every((document) => typeof document === 'object') ? documents : undefined;
}

type Scalar = string | number;
/** `keys` lead to the scalar, with the place in a list in brackets. */
type Mapper = (value: Scalar, context: Context, keys: readonly string[]) => unknown;

/** A copy in which `map` has replaced each text and number. A mistyped key counts as a value. */
export function mapScalars(value: unknown, context: Context, map: Mapper, keys: readonly string[] = []): unknown {
  if (typeof value === 'string' || typeof value === 'number') return map(value, context, keys);
  if (Array.isArray(value))
    return value.map((item, index) =>
      mapScalars(item, contextOf(context, value, `${index}`), map, [...keys, `[${index}]`]),
    );
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([given, child]) => {
      const isMistyped = isMistypedKey(given, context);
      const key = isMistyped ? map(given, context, keys) : given;
      return [key, mapScalars(child, contextOf(context, value, given), map, [...keys, isMistyped ? HIDDEN : given])];
    }),
  );
}

/** The literal passwords, tokens and keys in a scalar, also inside a URL, a command line or an embedded file. */
export function clearSecretsIn(value: Scalar, context: Context): string[] {
  const says = context.isPointer ? 'reference' : context.says;
  // A small number is a count or a switch.
  if (typeof value === 'number') return says === 'secret' && !context.ofEntries && value > 999 ? [String(value)] : [];
  // Base64 may happen to end in "Pw=".
  if (isEncryptedValue(value)) return [];
  // A tag such as `!Env NAME` says where the value comes from.
  const inner = opened(value.replace(/: !\w+ [A-Z][A-Z\d_]+$/gm, ':'));
  if (inner) return clearSecrets(inner, { ...TOP, isPointer: context.isPointer }).map(({ secret }) => secret);
  const text = value.trim();
  // A form repeats the name in place of the value.
  if (text.includes('_') && context.name.toLowerCase().includes(text.toLowerCase())) return [];
  // Git and GnuPG name a key by its fingerprint.
  if (/signing.?key$|gpg/i.test(context.name) && /^([\dA-F]{16}|[\dA-F]{40})$/.test(text)) return [];
  // The data of a Secret is no reference, whatever its key.
  const isClear = context.isData && ['either', 'related'].includes(says) ? isLiteral(text) : isSecretUnder(says, text);
  return isClear ? [text] : secretsInText(value);
}

export interface ClearSecret {
  readonly keys: readonly string[];
  /** That of its field, or the text before it in a URL, a command line or an embedded file. */
  readonly name: string;
  readonly secret: string;
}

/** A list under a name such as `id_token` or `namepass` says what goes into the token, or through a filter. */
const isInListOfNames = ({ name, isData }: Context, keys: readonly string[]): boolean =>
  !isData && keys.at(-1)?.startsWith('[') === true && /^((id|access)_?token|(name|tag|field)pass)$/i.test(name);

export function clearSecrets(root: unknown, outer = TOP): ClearSecret[] {
  const found: ClearSecret[] = [];
  mapScalars(root, outer, (value, context, keys) =>
    found.push(
      ...clearSecretsIn(value, isInListOfNames(context, keys) ? TOP : context).map((secret) => {
        const before = String(value).slice(0, Math.max(0, String(value).indexOf(secret)));
        return { keys, name: before.trim().slice(-100) || context.name, secret };
      }),
    ),
  );
  return found;
}

/** The text that base64 stands for, if it is base64. */
function decoded(text: string): string | undefined {
  const plain = Buffer.from(text, 'base64').toString();
  return Buffer.from(plain).toString('base64') === text.replace(/\s/g, '') ? plain : undefined;
}

/** For a file that is secret as a whole, in any format. */
export function valuesByLine(text: string): string[] {
  return text
    .split(/[\r\n]+/)
    .flatMap((line) => [line.replace(/^[\s-]*/, ''), line.replace(/^.*?(=|:\s)/, '')])
    .map((value) => value.trim().replace(/^["']|["'],?$/g, ''))
    .filter((value) => !value.endsWith(':'));
}

/** All that may be secret in a value, so that it can be hidden where it turns up again. */
export function likelySecrets(root: unknown, outer = TOP): string[] {
  const found: string[][] = [];
  mapScalars(root, outer, (value, context) => {
    const text = String(value);
    const forms = isSecretByPlace(context) ? [text, decoded(text) ?? []].flat() : [];
    found.push(forms, ...(context.isData ? forms.map(valuesByLine) : []));
    for (const form of new Set([text, ...forms]))
      found.push(suspectsInText(form), likelySecrets(opened(form), context));
  });
  return found.flat();
}

/** The same for the text of a file, which may not parse. */
export function likelySecretsInYaml(text: string): string[] {
  const documents = collecting([], () => readGoYaml(text, { path: '' }));
  return documents ? likelySecrets(documents) : suspectsInText(text);
}
