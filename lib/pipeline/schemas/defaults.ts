import { extended } from '../../model/collections';
import { isRecord } from '../../model/kubernetes/manifest';
import type { SchemaNode } from './node';

/** A custom object as the server validates it: with the CRD's defaults for what is absent or null. */
export function withDefaults(node: SchemaNode, value: unknown): unknown {
  if (typeof value !== 'object' || node.dialect.isBuiltin) return value;
  if (value === null)
    return node.isNullable || node.schema.default == null ? null : withDefaults(node, node.schema.default);
  if (!isRecord(value)) return (value as unknown[]).map((item) => withDefaults(node.items, item));
  let copy = value;
  const set = (name: string, child: unknown): void => {
    if (copy === value) copy = extended(value, {});
    copy[name] = child;
  };
  for (const [name, fallback] of node.defaults) if (value[name] === undefined) set(name, fallback);
  for (const name in copy) {
    const child = copy[name];
    const field = typeof child === 'object' && node.field(name);
    const completed = field ? withDefaults(field.node, child) : child;
    if (completed !== child) set(name, completed);
  }
  return copy;
}
