import type { PlannedObject } from '../cluster/spec';
import { CODES } from '../findings/codes';
import type { Finding } from '../findings/finding';
import { at, type Manifest } from '../kubernetes/manifest';
import { isRepositorySecret, isSecretObject, REPOSITORY_SETTING, SOPS_SETTING } from './secret-data';
import { HIDDEN, suspectsInText, withoutLogins } from './text';
import { likelySecrets, mapScalars, TOP } from './values';

// Takes secrets out of text that is about to be printed.

/** A program may cut a value short, so this much of its start is enough to find it. */
const START = 7;

/** Hidden in a sentence, such a word would give itself away. */
const WORDS_OF_MESSAGES = ['password', 'secret', 'token', 'encrypted', 'http', 'https', ...Object.keys(CODES)];

function formsOf(secret: string): string[] {
  const lines = secret.split(/\r?\n/).map((line) => line.trim());
  return [...lines, ...lines.map((line) => JSON.stringify(line).slice(1, -1)), Buffer.from(secret).toString('base64')];
}

function withoutForm(text: string, form: string, names: ReadonlySet<string>): string {
  const start = form.slice(0, START);
  let [result, done] = ['', 0];
  for (let from = text.indexOf(start); from >= 0; from = text.indexOf(start, Math.max(from + 1, done))) {
    let end = from + start.length;
    while (end - from < form.length && text[end] === form[end - from]) end++;
    const isWhole = end - from === form.length;
    const isInWord = /^[A-Z]?[a-z]+$|^.{0,4}$/.test(form) && /\w/.test((text[from - 1] ?? '') + (text[end] ?? ''));
    // To hide "admin" in the name "grafana-admin" would only tell the reader what the secret is.
    const around = `${/[-\w]*$/.exec(text.slice(Math.max(from - 253, 0), from))?.[0] ?? ''}${/^[-\w]*/.exec(text.slice(from))?.[0] ?? ''}`;
    const isInName = /^[a-z]{1,12}$/.test(form) && names.has(around);
    // A name such as "ManagedCluster" may end as a secret starts.
    const isCut =
      /^(…|\.\.\.)/.test(text.slice(end, end + 3)) || (end === text.length && !/[a-z]/.test(text[from - 1] ?? ''));
    if (isWhole ? isInWord || isInName : !isCut) continue;
    result += text.slice(done, from) + HIDDEN;
    done = end;
  }
  return result + text.slice(done);
}

/** Also finds a secret that is escaped, in base64, or cut short. */
function hiding(secrets: Iterable<string>, names: ReadonlySet<string> = new Set()): (text: string) => string {
  const forms = [...new Set([...secrets].flatMap(formsOf))].filter(
    (form) => form.length > 2 && !HIDDEN.includes(form) && !form.includes('${'),
  );
  forms.sort((a, b) => b.length - a.length);
  return (text) => withoutLogins(forms.reduce((rest, form) => withoutForm(rest, form, names), text));
}

/** Where Go programs print their input. Each pattern matches the input alone. */
const DUMPS = [
  /(?<=\[patch: )"(\\.|[^"\\])*"/g,
  /(?<=^patch: )(.*)(\n( .*)?$)*/gm,
  // A map or an object, in Go's notation or as JSON.
  /(map\[(?!\])|\{\\*")[^\n]*[\]}]/g,
  /(?<=!!\w+ `)[^`]*|(?<=repeats the key `)[^`]*[^-\w.`][^`]*/g,
  /(?<=anchor ')[^'\n]*|(?<=invalid map key: |utf8 bytes: |out of bounds for value ).*/g,
  /(?<=literal sources \[)[^]*(?=\]: )|(?<=invalid literal source ).*(?=, expected)/g,
  /(?<=node contents:\s)[^]*/g,
];

/** The name of a chart, and a word of the program's own. Either may also be a password. */
const PUBLIC_WORDS = /(?<![-\w])[-\w]+(?=\/(templates|charts)\/)|(?<=traversal on )path/g;

/** The error of another program, fit to be quoted. `secrets` are those among what the program was given. */
export function quotable(message: string, secrets: Iterable<string>): string {
  const rest = DUMPS.reduce((text, dump) => text.replace(dump, HIDDEN), message);
  return hiding(secrets, new Set(rest.match(PUBLIC_WORDS)))(rest);
}

/** A configuration file is full of words such as "warning" or "github.com". Hidden, they would garble every message. */
function withoutWordsOfFile(parts: string[]): string[] {
  const files = parts.filter((part) => part.trim().includes('\n') || /^[-\w.]+: .+\n$/.test(part));
  const named = new Set(files.flatMap(suspectsInText));
  return files.length > 0
    ? parts.filter((part) => named.has(part) || !/^(\/?[a-z]{1,10}([-./][a-z]{1,10})*\/?|k[38]s)$/.test(part))
    : parts;
}

/** The data of the Secrets among some objects, but for what is also a name or a key there, and so is no secret. */
export function secretDataOf(manifests: readonly Manifest[]): string[] {
  const [data, names] = [[] as string[][], new Set<string | undefined>()];
  for (const manifest of manifests) {
    names.add(manifest.metadata.name).add(manifest.metadata.namespace).add(manifest.kind);
    if (!isSecretObject(manifest)) continue;
    mapScalars(manifest, TOP, (value, context, keys) => {
      for (const one of keys) names.add(one);
      const key = keys.at(-1) ?? '';
      const isSetting = SOPS_SETTING.test(key) || (isRepositorySecret(manifest) && REPOSITORY_SETTING.test(key));
      if (context.isData && !isSetting && !String(value).startsWith('ENC['))
        data.push(withoutWordsOfFile(likelySecrets(value, context)));
    });
  }
  return [...new Set(data.flat())].filter((text) => !names.has(text) && !/^(true|false|\d{0,5}),?$/.test(text));
}

/** Hides the data of these Secrets in any text. */
export function hiderOf(objects: readonly PlannedObject[]): (text: string) => string {
  const manifests = objects.map(({ manifest }) => manifest);
  const keysOf = (secret: Manifest): string[] =>
    ['data', 'stringData'].flatMap((field) => Object.keys(at(secret, field) ?? {}));
  const names = manifests.flatMap(({ metadata: { name, namespace = '' } }) => [name, namespace]);
  return hiding(
    secretDataOf(manifests),
    new Set([...WORDS_OF_MESSAGES, ...names, ...manifests.filter(isSecretObject).flatMap(keysOf)]),
  );
}

export function reworded(finding: Finding, reword: (text: string) => string): Finding {
  return { ...finding, message: reword(finding.message), fix: reword(finding.fix) };
}
