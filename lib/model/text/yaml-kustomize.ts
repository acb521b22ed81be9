import { FAILSAFE_SCHEMA, type State, Type } from 'js-yaml';
import { type Origin, refuse } from '../findings/finding';
import { isPlainMap } from '../kubernetes/manifest';
import { loadDocuments, OTHER_TAGS, OVERLONG_HEX, scalar } from './yaml-go';
import type { YamlDocument } from './yaml-reader';

// Reads manifests as kustomize does: `on` is text, 0755 is octal, and brackets need no indentation.

const WHOLE = /^[-+]?(\d[\d_]*|0x[\da-f_]+|0o[0-7_]+|0b[01_]+)$/i;
const FRACTION = /^[-+]?((\.\d[\d_]*|\d[\d_]*(\.[\d_]*)?)(e[-+]?\d+)?|\.inf)$|^\.nan$/i;

/** A scalar that is not text. The parser turns it into text only to use it as a key. */
class Typed {
  readonly [Symbol.toStringTag] = 'Typed';

  constructor(
    readonly value: unknown,
    private readonly asKey: () => string,
  ) {}

  toString(): string {
    return this.asKey();
  }
}

function numberOf(text: string): number {
  const digits = text.replace(/^[-+]|_/g, '');
  return (text.startsWith('-') ? -1 : 1) * Number(/^0[0-7]+$/.test(digits) ? `0o${digits}` : digits);
}

/** Also makes each alias a copy. */
function untyped(value: unknown): unknown {
  if (value instanceof Typed) return value.value;
  if (Array.isArray(value)) return value.map(untyped);
  return isPlainMap(value)
    ? Object.fromEntries(Object.entries(value).map(([key, child]) => [key, untyped(child)]))
    : value;
}

/**
 * The documents of a YAML or JSON text, without the empty ones. Keelson writes them out again, unless the text `isCopied`
 * and so reaches kustomize as it is.
 */
export function readManifestYaml(text: string, originAt: (line: number) => Origin, isCopied = false): YamlDocument[] {
  const starts: number[] = [];
  let [depth, line] = [0, 1];
  const listener = (event: 'open' | 'close', state: State): void => {
    line = state.line + 1;
    if (event === 'close') depth--;
    else if (depth++ === 0) starts.push(line);
  };
  const fail = (message: string): never =>
    refuse('invalid-yaml', { origin: originAt(line) }, message, 'Put it in quotes.');
  const typed = (tag: string, pattern: RegExp, valueOf: (source: string) => unknown): Type =>
    scalar(`tag:yaml.org,2002:${tag}`, pattern, (source) => {
      const asKey = (): string => (isCopied ? fail('kustomize refuses this key, because it is not text.') : source);
      return new Typed(valueOf(source), asKey);
    });
  const exact = (source: string): unknown => {
    const value = numberOf(source);
    // To Go, a number that overflows is text, such as the hash 12e45678.
    if ((!Number.isFinite(value) && /\de/i.test(source)) || OVERLONG_HEX.test(source)) return source;
    const isExact = WHOLE.test(source) && !isCopied ? Number.isSafeInteger(value) : Number.isFinite(value);
    return isExact ? value : fail('This number cannot be kept exactly.');
  };
  const schema = FAILSAFE_SCHEMA.extend({
    implicit: [
      typed('null', /^(~|null|Null|NULL)$/, () => null),
      typed('bool', /^(true|True|TRUE|false|False|FALSE)$/, (source) => /^t/i.test(source)),
      typed('int', WHOLE, exact),
      typed('float', FRACTION, exact),
      scalar('tag:yaml.org,2002:merge', /^<<$/, (source) => source),
    ],
    explicit: [
      scalar('tag:yaml.org,2002:binary', /^/, (source) => Buffer.from(source, 'base64').toString()),
      ...OTHER_TAGS,
    ],
  });
  return loadDocuments(text, (at = 1) => originAt(at), { schema, listener }).flatMap((document, index) => {
    const value = untyped(document);
    return value == null ? [] : { value, line: starts[index] ?? 1 };
  });
}
