import { isRecord } from '../../model/manifest';
import type { SchemaNode } from './node';

/** A copy of a custom object as the server validates it: with the CRD's defaults for what is absent or null. */
export function withDefaults(node: SchemaNode, value: unknown): unknown {
  if (typeof value !== 'object' || node.dialect.isBuiltin) return value;
  if (value === null)
    return node.isNullable || node.schema.default == null ? null : withDefaults(node, node.schema.default);
  if (!isRecord(value)) return (value as unknown[]).map((item) => withDefaults(node.items, item));
  const copy = { ...value };
  for (const [name, fallback] of node.defaults) if (copy[name] === undefined) copy[name] = fallback;
  for (const name in copy) {
    const field = typeof copy[name] === 'object' && node.field(name);
    if (field) copy[name] = withDefaults(field.node, copy[name]);
  }
  return copy;
}
