import { at, isRecord, listAt, textAt, type Manifest } from '../../model/kubernetes/manifest';
import { ANYTHING, type JsonSchema } from './json-schema';

const COPIED = new Set<string>([
  ...['type', 'format', 'nullable', 'default', 'enum', 'pattern', 'minLength', 'maxLength'],
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  ...['minItems', 'maxItems', 'required', 'minProperties', 'maxProperties'],
  ...['x-kubernetes-int-or-string', 'x-kubernetes-preserve-unknown-fields', 'x-kubernetes-embedded-resource'],
  ...['x-kubernetes-list-type', 'x-kubernetes-list-map-keys'],
]);

/** A rule that compares with the stored object does not run when an object is created. */
function compactRules(rules: unknown[]): unknown[] {
  return rules.flatMap((entry) => {
    const [rule, message] = [textAt(entry, 'rule'), textAt(entry, 'message')];
    const optionalOldSelf = at(entry, 'optionalOldSelf') === true;
    if (rule === undefined || (/\boldSelf\b/.test(rule) && !optionalOldSelf)) return [];
    return { rule, ...(message && { message }), ...(optionalOldSelf && { optionalOldSelf }) };
  });
}

function compactKeyword(keyword: string, value: unknown): unknown {
  switch (keyword) {
    case 'properties':
      return isRecord(value)
        ? Object.fromEntries(Object.entries(value).map(([name, field]) => [name, compactSchema(field)]))
        : undefined;
    case 'additionalProperties':
      return typeof value === 'boolean' ? value : compactSchema(value);
    case 'items':
    case 'not':
      return compactSchema(value);
    case 'allOf':
    case 'anyOf':
    case 'oneOf':
      return listAt(value).map(compactSchema);
    case 'x-kubernetes-validations': {
      const rules = compactRules(listAt(value));
      return rules.length > 0 ? rules : undefined;
    }
    case 'required':
    case 'enum':
    case 'x-kubernetes-list-map-keys':
      return listAt(value);
    default:
      return COPIED.has(keyword) ? value : undefined;
  }
}

function compactSchema(schema: unknown): JsonSchema {
  if (!isRecord(schema)) return ANYTHING;
  const compact: Record<string, unknown> = {};
  for (const [keyword, value] of Object.entries(schema)) {
    const kept = value == null ? undefined : compactKeyword(keyword, value);
    if (kept !== undefined) compact[keyword] = kept;
  }
  return compact;
}

function compactVersion(version: unknown): unknown {
  const [name, served] = [at(version, 'name'), at(version, 'served') === true];
  const source = at(version, 'schema', 'openAPIV3Schema');
  if (!served || !isRecord(source)) return { name, served };
  const schema = compactSchema(source);
  if (!at(version, 'subresources', 'status')) return { name, served, schema: { openAPIV3Schema: schema } };
  // The server discards a status that is a subresource, and fills in its default for the rules to see.
  const fallback = schema.properties?.status?.default;
  const status = { ...ANYTHING, nullable: true, ...(fallback !== undefined && { default: fallback }) };
  const openAPIV3Schema = { ...schema, properties: { ...schema.properties, status } };
  return { name, served, subresources: { status: {} }, schema: { openAPIV3Schema } };
}

/** The same CRD with only what validation needs. Compacting it again changes nothing. */
export function compactCrd(crd: Manifest): Manifest {
  const { apiVersion, kind, metadata, spec } = crd;
  return {
    apiVersion,
    kind,
    metadata: { name: metadata.name },
    spec: {
      group: at(spec, 'group'),
      scope: at(spec, 'scope'),
      names: { kind: at(spec, 'names', 'kind'), plural: at(spec, 'names', 'plural') },
      versions: listAt(spec, 'versions').map(compactVersion),
    },
  };
}
