import { CORE_SCHEMA, loadAll, type LoadOptions, Type, YAMLException } from 'js-yaml';
import { KeelsonError, type Origin, refuse } from '../findings/finding';
import { refuseTooMuch, requireWithinLimits } from './yaml-limits';

// A quick reader for bulk YAML, with the meanings that kubectl and Helm give to scalars.

const MERGE_TAG = /^( *(?:- +)*)!!merge +(?=<< *:)/gm;

/** To Go, one with more than 64 bits is text, such as the address of a wallet. */
export const OVERLONG_HEX = /^[-+]?0x0*[1-9a-f][\da-f]{16,}$/i;

export const scalar = (tag: string, pattern: RegExp, construct: (text: string) => unknown): Type =>
  new Type(tag, { kind: 'scalar', resolve: (text: string | null) => text !== null && pattern.test(text), construct });

/** Go reads what has any other tag as if it had none. */
export const OTHER_TAGS = (['scalar', 'sequence', 'mapping'] as const).flatMap((kind) =>
  ['!', 'tag:yaml.org,2002:'].map((prefix) => new Type(prefix, { kind, multi: true })),
);

const SCHEMA = CORE_SCHEMA.extend({
  implicit: [
    scalar(
      'tag:yaml.org,2002:bool',
      /^(true|True|TRUE|yes|Yes|YES|on|On|ON|false|False|FALSE|no|No|NO|off|Off|OFF)$/,
      (text) => /^(t|y|on)/i.test(text),
    ),
    scalar('tag:yaml.org,2002:int', /^[-+]?(\d+|0x[\da-f]+|0o[0-7]+)$/i, (text) =>
      OVERLONG_HEX.test(text) ? text : /^[-+]?0[0-7]+$/.test(text) ? parseInt(text, 8) : Number(text),
    ),
    scalar('tag:yaml.org,2002:merge', /^<<$/, (text) => text),
  ],
  explicit: OTHER_TAGS,
});

const MAX_ALIAS_KEYS = 100;

/** To Go, a colon ends the name of an alias. Only the parser can tell such a key from text in a block. */
function loadWithAliasKeys(text: string, options: LoadOptions, left = MAX_ALIAS_KEYS): unknown[] {
  try {
    return loadAll(text, null, options);
  } catch (thrown) {
    if (left === 0 || !(thrown instanceof YAMLException) || !/^unidentified alias ".+:"$/.test(thrown.reason))
      throw thrown;
    const { buffer, position } = thrown.mark;
    return loadWithAliasKeys(`${buffer.slice(0, position - 1)} ${buffer.slice(position - 1)}`, options, left - 1);
  }
}

export function loadDocuments(text: string, originAt: (line?: number) => Origin, options: LoadOptions): unknown[] {
  let documents: unknown[];
  try {
    // yq writes a tag that means nothing, and that the parser cannot take after an anchor.
    documents = loadWithAliasKeys(text.replace(MERGE_TAG, '$1'), options);
  } catch (thrown) {
    if (thrown instanceof KeelsonError) throw thrown;
    if (!(thrown instanceof YAMLException) || /max[A-Z]/.test(thrown.reason)) return refuseTooMuch(originAt());
    // The rest quotes the source, which may be a secret.
    const message = `${thrown.reason.replace(/( ["!]|: )[^]*/, '')}.`;
    const fix = 'Correct the YAML. Text that starts with a symbol needs quotes.';
    return refuse('invalid-yaml', { origin: originAt(thrown.mark.line + 1) }, message, fix);
  }
  if (text.includes('*')) requireWithinLimits(documents, originAt());
  return documents;
}

/** The documents that are not empty. A later key replaces an earlier one. */
export function readGoYaml(text: string, origin: Origin): unknown[] {
  const originAt = (line?: number): Origin =>
    line === undefined ? origin : { path: origin.path, file: origin.file, line };
  return loadDocuments(text, originAt, { schema: SCHEMA, json: true }).filter((document) => document != null);
}
