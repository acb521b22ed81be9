// The API server drops every field of a stored object that its CRD's schema does not have.

import { compareText } from '../../model/collections';
import { at, isRecord } from '../../model/kubernetes/manifest';

/** Stands for any name. A real name is percent-encoded, and never looks like it. */
const ANY = '?';
const ALWAYS_THERE = ['apiVersion', 'kind', 'metadata', 'status'];

function fieldsIn(schema: unknown, depth: number): string[] {
  const items = at(schema, 'items');
  if (items) return fieldsIn(items, depth);
  const [properties, others] = [at(schema, 'properties'), at(schema, 'additionalProperties')];
  const named = Object.entries(isRecord(properties) ? properties : {})
    .filter(([name]) => depth > 0 || !ALWAYS_THERE.includes(name))
    .sort(([a], [b]) => compareText(a, b))
    .map(([name, child]): [string, unknown] => [encodeURIComponent(name), child]);
  if (others || at(schema, 'x-kubernetes-preserve-unknown-fields') === true) named.push([ANY, others]);
  return named.flatMap(([name, child]) => ['>'.repeat(depth) + name, ...fieldsIn(child, depth + 1)]);
}

/** The fields of a schema on one line, such as `spec >size >tls >>key`. Large CRDs have thousands. */
export function fieldOutline(schema: unknown): string {
  return fieldsIn(schema, 0).join(' ');
}

type Fields = Map<string, Fields>;

function parseOutline(outline: string): Fields {
  const top: Fields = new Map();
  const parents = [top];
  for (const word of outline.split(' ').filter(Boolean)) {
    const [depth, children] = [word.lastIndexOf('>') + 1, new Map<string, Fields>()];
    parents[depth]?.set(word.slice(depth), children);
    parents[depth + 1] = children;
  }
  return top;
}

function missingFrom(now: Fields, old: Fields, parent: string): string[] {
  return [...old].flatMap(([name, children]) => {
    const path = parent + (name === ANY ? '*' : decodeURIComponent(name));
    const [same, any] = [now.get(name), now.get(ANY)];
    if (!same && any?.size === 0) return [];
    const next = same ?? any;
    return next ? missingFrom(next, children, `${path}.`) : path;
  });
}

/** The topmost fields that the first outline has and the second does not. */
export function droppedFields(was: string, now: string): string[] {
  return missingFrom(parseOutline(now), parseOutline(was), '');
}
