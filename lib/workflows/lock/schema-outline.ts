// One level of a JSON Schema, with its references followed and its branches merged.

import { uniqueBy } from '../../model/collections';
import { isRecord, listAt, textAt } from '../../model/kubernetes/manifest';

export interface Outline {
  /** Names of JSON types, and single values as JSON. Undefined where the schema does not say. */
  readonly members?: readonly string[];
  readonly properties: ReadonlyMap<string, unknown>;
  /** The schema of other keys: false forbids them, and undefined does not say. */
  readonly others?: unknown;
  readonly items?: unknown;
}

const SILENT: Outline = { properties: new Map() };
const UNREADABLE: Outline = { ...SILENT, others: true };
const TYPES = ['string', 'number', 'boolean', 'object', 'array', 'null'];

function typeOf(member: string): string {
  return TYPES.includes(member) ? member : typeof JSON.parse(member);
}

function memberOf(value: unknown): string {
  if (Array.isArray(value)) return 'array';
  return isRecord(value) ? 'object' : JSON.stringify(value);
}

function combined(keyword: 'allOf' | 'anyOf', schemas: readonly unknown[]): unknown {
  const parts = uniqueBy(
    schemas.filter((schema) => schema !== undefined),
    (schema) => JSON.stringify(schema),
  );
  return parts.length > 1 ? { [keyword]: parts } : parts[0];
}

function mergedProperties(a: Outline, b: Outline, merge: (key: string) => unknown): Map<string, unknown> {
  return new Map([...a.properties.keys(), ...b.properties.keys()].map((key) => [key, merge(key)]));
}

function allows({ members }: Outline, member: string): boolean {
  return !members || members.includes(member) || members.includes(typeOf(member));
}

function both(a: Outline, b: Outline): Outline {
  const members = (a.members ?? b.members) && [...(a.members ?? []), ...(b.members ?? [])];
  return {
    members: members?.filter((member) => allows(a, member) && allows(b, member)),
    properties: mergedProperties(a, b, (key) => combined('allOf', [a.properties.get(key), b.properties.get(key)])),
    others: a.others === false || b.others === false ? false : combined('allOf', [a.others, b.others]),
    items: combined('allOf', [a.items, b.items]),
  };
}

function either(a: Outline, b: Outline): Outline {
  const [maps = [], lists = []] = ['object', 'array'].map((type) => [a, b].filter((one) => allows(one, type)));
  const others = maps.map((map) => map.others).filter((schema) => schema !== false);
  return {
    members: a.members && b.members && [...a.members, ...b.members],
    properties: mergedProperties(a, b, (key) => {
      const schemas = maps.map((map) => map.properties.get(key) ?? map.others ?? true);
      return combined('anyOf', schemas);
    }),
    others: maps.length > 0 && others.length === 0 ? false : combined('anyOf', others),
    items: combined(
      'anyOf',
      lists.map(({ items }) => items ?? true),
    ),
  };
}

function target(reference: string, root: unknown): unknown {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  return new URLSearchParams(`p=${reference.replace(/[+&]/g, encodeURIComponent)}`)
    .get('p') // Unlike decodeURIComponent, it takes a stray "%".
    ?.split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce<unknown>(
      (node, key) => (typeof node === 'object' && node ? Object.getOwnPropertyDescriptor(node, key)?.value : undefined),
      root,
    );
}

function ownOutline(schema: Record<string, unknown>): Outline {
  const { type, properties, patternProperties, additionalProperties, items, prefixItems } = schema;
  const types = [type].flat().flatMap((name) => TYPES.filter((one) => one === (name === 'integer' ? 'number' : name)));
  const values = 'const' in schema ? [schema.const] : listAt(schema, 'enum');
  const patterns = isRecord(patternProperties) ? Object.values(patternProperties) : [];
  return both(
    { ...SILENT, members: values.length > 0 ? values.map(memberOf) : undefined },
    {
      members: types.length > 0 ? types : undefined,
      properties: new Map(isRecord(properties) ? Object.entries(properties) : []),
      others:
        patterns.length > 0 ? combined('anyOf', [...patterns, additionalProperties ?? true]) : additionalProperties,
      items: Array.isArray(items) || prefixItems !== undefined ? undefined : items,
    },
  );
}

/** It errs on the side of allowing: Helm has the last word. */
export function outlineOf(schema: unknown, root: unknown, followed: readonly unknown[] = []): Outline {
  if (schema === false) return { ...SILENT, members: [] };
  if (!isRecord(schema) || followed.includes(schema)) return SILENT;
  const inner = (part: unknown): Outline => outlineOf(part, root, [...followed, schema]);
  const parts = [ownOutline(schema), ...listAt(schema, 'allOf').map(inner)];
  if (typeof schema.$ref === 'string') {
    const found = target(schema.$ref, root);
    parts.push(found === undefined ? UNREADABLE : inner(found));
  }
  const conditional = 'if' in schema ? [schema.then, schema.else] : [];
  for (const branches of [listAt(schema, 'anyOf'), listAt(schema, 'oneOf'), conditional])
    if (branches.length > 0) parts.push(branches.map(inner).reduce(either));
  return parts.reduce(both);
}

export function descriptionOf(schema: unknown, root: unknown): string | undefined {
  return textAt(schema, 'description') ?? textAt(target(textAt(schema, '$ref') ?? '', root), 'description');
}
