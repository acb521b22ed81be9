import { PINNED_CRDS } from '../../../imports/schemas';
import { at, listAt, textAt, type Manifest } from '../../model/kubernetes/manifest';
import { builtinType } from './builtin/types';
import { compactCrd } from './compact-crd';
import { ANYTHING, type JsonSchema } from './json-schema';
import { SchemaNode, type Dialect } from './node';

const TEXT: JsonSchema = { type: 'string' };

/** Every resource has these fields, named or not. What a CRD says about metadata adds to the rules of all kinds. */
function asResource(schema: JsonSchema): JsonSchema {
  const own = schema.properties?.metadata;
  const { name, generateName } = own?.properties ?? {};
  const limits = { properties: { ...(name && { name }), ...(generateName && { generateName }) } };
  return {
    ...schema,
    properties: { apiVersion: TEXT, kind: TEXT, ...schema.properties, metadata: { $ref: 'meta.v1.ObjectMeta' } },
    allOf: (name ?? generateName) ? [...(schema.allOf ?? []), { properties: { metadata: limits } }] : schema.allOf,
  };
}

function isOpen(schema: JsonSchema, parent?: SchemaNode): boolean {
  // Server-side apply lets unknown fields through below an open map, and where the schema names no field at all.
  return schema['x-kubernetes-preserve-unknown-fields'] === true || parent?.isOpen === true || isFieldless(schema);
}

function isFieldless({ type, properties, additionalProperties }: JsonSchema): boolean {
  return type !== 'array' && !properties && !additionalProperties;
}

const CUSTOM: Dialect = {
  isBuiltin: false,
  child(schema, parent) {
    if (schema.$ref) return builtinType(schema.$ref);
    if (!schema['x-kubernetes-embedded-resource']) return new SchemaNode(schema, CUSTOM, isOpen(schema, parent));
    const required = [...new Set(['apiVersion', 'kind', ...(schema.required ?? [])])];
    return new SchemaNode({ ...asResource(schema), required }, CUSTOM, isOpen(schema, parent));
  },
};

/** The served versions of a CRD. */
export type CustomKind = ReadonlyMap<string, SchemaNode>;

function compile(compact: unknown): CustomKind {
  const served = listAt(compact, 'spec', 'versions').filter((version) => at(version, 'served'));
  return new Map(
    served.map((version) => {
      const schema = (at(version, 'schema', 'openAPIV3Schema') ?? ANYTHING) as JsonSchema;
      return [textAt(version, 'name') ?? '', new SchemaNode(asResource(schema), CUSTOM, isOpen(schema))];
    }),
  );
}

let withoutCrd: SchemaNode | undefined;

/** All that is known of a kind without its CRD. */
export const anyCustomKind = (): SchemaNode => (withoutCrd ??= new SchemaNode(asResource(ANYTHING), CUSTOM, true));

const supplied = new WeakMap<Manifest, CustomKind>();
const pinned = new Map<string, CustomKind>();

export function suppliedKind(crd: Manifest): CustomKind {
  let kind = supplied.get(crd);
  if (!kind) supplied.set(crd, (kind = compile(compactCrd(crd))));
  return kind;
}

/** `key` is `group/Kind`. */
export function pinnedKind(key: string): CustomKind | undefined {
  const load = PINNED_CRDS.get(key);
  if (load && !pinned.has(key)) pinned.set(key, compile(load()));
  return pinned.get(key);
}
