import { at, isRecord, textAt } from '../../model/kubernetes/manifest';

// A schema file may use more of JSON Schema than a CRD can.

const ANYTHING = { 'x-kubernetes-preserve-unknown-fields': true };

/** With references put in place and lists of types resolved. What refers to itself or to another file may be anything. */
export function asCrdSchema(root: unknown): unknown {
  const resolved = new Map<string, unknown>();
  const target = (reference: string): unknown => {
    if (!resolved.has(reference)) {
      const keys = reference.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
      resolved.set(reference, ANYTHING);
      resolved.set(reference, convert((keys[0] === '#' && keys[1] && at(root, ...keys.slice(1))) || ANYTHING));
    }
    return resolved.get(reference);
  };
  const convert = (schema: unknown): unknown => {
    if (!isRecord(schema)) return schema;
    const reference = textAt(schema, '$ref');
    if (reference !== undefined) return target(reference);
    const { type, properties, items, additionalProperties } = schema;
    const types = [type ?? []].flat();
    const [first, second] = types.filter((one) => one !== 'null');
    if (second !== undefined) return ANYTHING;
    return {
      ...schema,
      type: first,
      ...(types.includes('null') && { nullable: true }),
      ...(isRecord(properties) && {
        properties: Object.fromEntries(Object.entries(properties).map(([name, inner]) => [name, convert(inner)])),
      }),
      ...(items !== undefined && { items: convert(items) }),
      ...(additionalProperties !== undefined && { additionalProperties: convert(additionalProperties) }),
    };
  };
  return convert(root);
}
