import { CORE_SCHEMA, loadAll, Type, YAMLException } from 'js-yaml';
import { type Origin, refuse } from '../findings/finding';

// A quick reader for bulk YAML, with the meanings that kubectl and Helm give to scalars.

const MAX_DEPTH = 100;
const MAX_EXPANDED_VALUES = 2_000_000;
const MERGE_TAG = /!!merge +(?=<< *:)/;

const scalar = (tag: string, pattern: RegExp, construct: (text: string) => unknown): Type =>
  new Type(tag, { kind: 'scalar', resolve: (text: string | null) => text !== null && pattern.test(text), construct });

const SCHEMA = CORE_SCHEMA.extend({
  implicit: [
    scalar(
      'tag:yaml.org,2002:bool',
      /^(true|True|TRUE|yes|Yes|YES|on|On|ON|false|False|FALSE|no|No|NO|off|Off|OFF)$/,
      (text) => /^(t|y|on)/i.test(text),
    ),
    scalar('tag:yaml.org,2002:int', /^[-+]?(\d+|0x[\da-f]+|0o[0-7]+)$/i, (text) =>
      /^[-+]?0[0-7]+$/.test(text) ? parseInt(text, 8) : Number(text),
    ),
    scalar('tag:yaml.org,2002:merge', /^<<$/, (text) => text),
  ],
  // Go reads what has any other tag as if it had none.
  explicit: (['scalar', 'sequence', 'mapping'] as const).flatMap((kind) =>
    ['!', 'tag:yaml.org,2002:'].map((prefix) => new Type(prefix, { kind, multi: true })),
  ),
});

/** Aliases are shared until something walks them, so this walk has a budget. */
function isWithinLimits(documents: unknown): boolean {
  let left = MAX_EXPANDED_VALUES;
  const fits = (value: unknown, depth: number): boolean =>
    --left > 0 &&
    (typeof value !== 'object' ||
      value === null ||
      (depth <= MAX_DEPTH && Object.values(value).every((child) => fits(child, depth + 1))));
  return fits(documents, 0);
}

/** The documents that are not empty. A later key replaces an earlier one. */
export function readGoYaml(text: string, origin: Origin): unknown[] {
  const tooMuch = (): never => {
    const message = `It nests deeper than ${MAX_DEPTH} levels, or its aliases expand to more than ${MAX_EXPANDED_VALUES} values.`;
    return refuse('past-limit', { origin }, message, 'Make it flatter.');
  };
  let documents: unknown[];
  try {
    documents = loadAll(text, null, { schema: SCHEMA, json: true });
  } catch (thrown) {
    if (!(thrown instanceof YAMLException) || /max[A-Z]/.test(thrown.reason)) return tooMuch();
    // yq writes this tag, which means nothing, and which the parser cannot take after an anchor.
    if (MERGE_TAG.test(text)) return readGoYaml(text.replace(new RegExp(MERGE_TAG, 'g'), ''), origin);
    const { path, file } = origin;
    return refuse(
      'invalid-yaml',
      { origin: { path, file, line: thrown.mark.line + 1 } },
      // The rest quotes the source, which may be a secret.
      `${thrown.reason.replace(/( ["!]|: )[^]*/, '')}.`,
      'Correct the YAML.',
    );
  }
  return !text.includes('*') || isWithinLimits(documents)
    ? documents.filter((document) => document != null)
    : tooMuch();
}
