import { celEnv, isCelError, parse, plan, type CelInput } from '@bufbuild/cel';
import { isRecord } from '../../../model/kubernetes/manifest';
import type { SchemaNode } from '../node';

const RESERVED = new Set(
  'true false null in as break const continue else for function if import let loop package namespace return var void while'.split(
    ' ',
  ),
);
const ESCAPES: Readonly<Record<string, string>> = { __: 'underscores', '.': 'dot', '-': 'dash', '/': 'slash' };

const converter = (expression: string): ((bindings: { text: string }) => unknown) => plan(celEnv(), parse(expression));
const CONVERTERS = new Map([
  ['duration', converter('duration(text)')],
  ['date-time', converter('timestamp(text)')],
  ['date', converter('timestamp(text + "T00:00:00Z")')],
]);

function textToCel(format: string | undefined, text: string): CelInput {
  if (format === 'byte') return Buffer.from(text, 'base64');
  const converted = CONVERTERS.get(format ?? '')?.({ text });
  return converted === undefined || isCelError(converted) ? text : (converted as CelInput);
}

function mapToCel(node: SchemaNode | undefined, value: Record<string, unknown>): CelInput {
  const map = new Map<string, CelInput>();
  const hasNamedFields = node?.schema.properties !== undefined;
  for (const [name, child] of Object.entries(value)) {
    if (child === undefined || (child === null && hasNamedFields)) continue;
    const converted = toCel(node?.field(name)?.node, child);
    map.set(hasNamedFields ? name.replace(/__|[./-]/g, (found) => `__${ESCAPES[found] ?? ''}__`) : name, converted);
    if (hasNamedFields && RESERVED.has(name)) map.set(`__${name}__`, converted);
  }
  return map;
}

/** A value as Kubernetes shows it to a rule: typed by its schema, with field names escaped into identifiers. */
export function toCel(node: SchemaNode | undefined, value: unknown): CelInput {
  if (typeof value === 'string') return textToCel(node?.schema.format, value);
  if (typeof value === 'number') return node?.type !== 'number' && Number.isInteger(value) ? BigInt(value) : value;
  if (isRecord(value)) return mapToCel(node, value);
  if (!Array.isArray(value)) return typeof value === 'boolean' ? value : null;
  return value.map((item) => toCel(node?.items, item));
}
