import type * as Yaml from 'yaml';
import { KeelsonError, messageOf, type Origin, refuse } from '../findings/finding';
import { requireWithinLimits } from './yaml-limits';

// eslint-disable-next-line @typescript-eslint/no-require-imports -- It is slow to load, and many apps read no YAML.
export const parser = (): typeof Yaml => require('yaml') as typeof Yaml;

export const MAX_FILE_BYTES = 16 * 1024 * 1024;
const MAX_ALIAS_EXPANSIONS = 10_000;

// With the core schema, this gives what kustomize gives: `on` is text and 0755 is octal.
const LEGACY_OCTAL: Yaml.ScalarTag = {
  tag: 'tag:yaml.org,2002:int',
  default: true,
  test: /^[-+]?0[0-7]+$/,
  resolve: (text) => parseInt(text, 8),
};

export interface YamlDocument {
  readonly value: unknown;
  readonly line: number;
}

export function decodeText(bytes: Uint8Array, origin: Origin): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return refuse('unreadable-file', { origin }, 'The file is not UTF-8 text.', 'Save it as UTF-8.');
  }
}

/** The parser quotes the source after a colon, and any tag or escape sequence. Each may be part of a secret. */
function withoutQuote(message: string): string {
  return `${message.replace(/(: |\n| \\)[^]*/, '').replace(/ !\S+/g, '')}.`;
}

/** Also corrects the document. */
function offsetOfInexactNumber(document: Yaml.Document): number | undefined {
  const { isScalar, visit } = parser();
  let offset: number | undefined;
  visit(document, (_key, node) => {
    if (!isScalar(node) || typeof node.value !== 'number') return;
    // To Go, a number that overflows is text, such as the hash 12e45678, and sops writes it without quotes.
    if (!Number.isFinite(node.value) && /\de/i.test(node.source ?? '')) {
      node.value = node.source;
      return;
    }
    const isExact = /^[-+]?\d+$/.test(node.source ?? '')
      ? Number.isSafeInteger(node.value)
      : Number.isFinite(node.value);
    if (!isExact) offset ??= node.range?.[0];
  });
  return offset;
}

/** The documents of a YAML or JSON text, without the empty ones. In the schema `failsafe`, every scalar is text. */
export function readYaml(
  text: string,
  originAt: (line: number) => Origin,
  schema: 'core' | 'failsafe' = 'core',
): YamlDocument[] {
  const { LineCounter, parseAllDocuments } = parser();
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const fail = (offset: number, message: string, fix: string): never =>
    refuse('invalid-yaml', { origin: originAt(lineAt(offset)) }, message, fix);

  const documents = parseAllDocuments(text, {
    lineCounter,
    schema,
    merge: true,
    resolveKnownTags: false,
    customTags: (tags) => (schema === 'core' ? [LEGACY_OCTAL, ...tags] : tags),
    // Pretty errors quote the source, which may be a secret.
    prettyErrors: false,
    logLevel: 'silent',
  });
  return documents.flatMap((document) => {
    const start = document.contents?.range[0] ?? 0;
    const [mistake] = [...document.errors, ...document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
    if (mistake) {
      const fix = 'Correct the YAML. Text that starts with a symbol needs quotes.';
      fail(mistake.pos[0], withoutQuote(mistake.message), fix);
    }
    const inexact = offsetOfInexactNumber(document);
    if (inexact !== undefined) fail(inexact, 'This number cannot be kept exactly.', 'Put it in quotes.');
    try {
      const value: unknown = document.toJS({ maxAliasCount: MAX_ALIAS_EXPANSIONS });
      requireWithinLimits(value, originAt(lineAt(start)));
      // Makes aliases plain copies.
      return value === null ? [] : [{ value: JSON.parse(JSON.stringify(value)) as unknown, line: lineAt(start) }];
    } catch (thrown) {
      if (thrown instanceof KeelsonError) throw thrown;
      const fix = `An alias must follow its anchor, and expand at most ${MAX_ALIAS_EXPANSIONS} times.`;
      return fail(start, withoutQuote(messageOf(thrown)), fix);
    }
  });
}

/** Undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
