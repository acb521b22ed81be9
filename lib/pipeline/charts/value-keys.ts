import { closest, distance } from 'fastest-levenshtein';
import { at, isPlainMap, isRecord, textAt, textsAt } from '../../model/kubernetes/manifest';

// Which keys of its values a chart knows: those of its defaults, its schema and its templates.

/** A map of the keys below. One that is empty, or has OPEN, takes any key. It is stored as it is. */
export interface KeyTree {
  [key: string]: KeyTree;
}

const OPEN = '*';
const STARS = /^\*+$/;

/** A chart may have a key "*" too, so a key of only stars is stored with one more. */
function stored(key: string): string {
  return STARS.test(key) ? key + OPEN : key;
}

export function below(tree: KeyTree | undefined, key: string): KeyTree | undefined {
  return tree && Object.hasOwn(tree, stored(key)) ? tree[stored(key)] : undefined;
}

/** By the chart's own names for them. */
export function childrenOf<Child>(tree: Readonly<Record<string, Child>>): [key: string, child: Child][] {
  return Object.entries(tree)
    .filter(([name]) => name !== OPEN)
    .map(([name, inner]) => [STARS.test(name) ? name.slice(1) : name, inner]);
}

export function hasOpenMark(tree: object): boolean {
  return OPEN in tree;
}

export function markOpen(tree: KeyTree): void {
  tree[OPEN] = {};
}

function child(tree: KeyTree, key: string): KeyTree {
  if (!below(tree, key)) Object.defineProperty(tree, stored(key), { value: {}, enumerable: true });
  return below(tree, key) ?? {};
}

export function addDefaults(tree: KeyTree, values: unknown): void {
  if (!isRecord(values)) return;
  if (Object.keys(values).length === 0) markOpen(tree);
  for (const [key, value] of Object.entries(values)) addDefaults(child(tree, key), value);
}

export function addSchema(tree: KeyTree, schema: unknown, root = schema, depth = 0): void {
  const reference = at(schema, '$ref');
  if (depth > 12) return;
  if (typeof reference === 'string' && reference.startsWith('#/'))
    addSchema(tree, at(root, ...reference.slice(2).split('/')), root, depth + 1);
  if (at(schema, 'additionalProperties') ?? at(schema, 'patternProperties')) markOpen(tree);
  for (const [key, inner] of Object.entries(at(schema, 'properties') ?? {}))
    addSchema(child(tree, key), inner, root, depth + 1);
}

/** A map that a template takes whole, and does more with than test, may hold anything. */
export function addTemplate(tree: KeyTree, template: string): void {
  for (const [, test, path = ''] of template.matchAll(/(\bif )?\$?\w*\.Values((?:\.\w+)*)/g)) {
    const node = path.split('.').slice(1).reduce(child, tree);
    if (!test) markOpen(node);
  }
}

/** Helm itself reads the keys that switch a subchart on and off. */
export function addSwitches(tree: KeyTree, dependency: unknown): void {
  for (const condition of textAt(dependency, 'condition')?.split(',') ?? [])
    condition.trim().split('.').filter(Boolean).reduce(child, tree);
  for (const tag of textsAt(dependency, 'tags')) child(child(tree, 'tags'), tag);
}

export function subchartKeys(tree: KeyTree, name: string): KeyTree {
  markOpen(child(tree, 'global'));
  const keys = child(tree, name);
  for (const key of ['enabled', 'global']) child(keys, key);
  return keys;
}

/** Where the chart has this key further down, if it has it only once. */
function placeBelow(tree: Readonly<Record<string, unknown>>, key: string): string | undefined {
  const places = childrenOf(tree).flatMap(([name, inner]) => {
    const isResource = name === 'resources' && (key === 'limits' || key === 'requests');
    return isResource || (isRecord(inner) && Object.hasOwn(inner, stored(key))) ? `${name}.${key}` : [];
  });
  return places.length === 1 ? places[0] : undefined;
}

export function unknownKeys(
  tree: unknown,
  values: unknown,
  path: readonly string[] = [],
  isInOpenMap = false,
): { keys: string[]; guess?: string }[] {
  if (!isRecord(tree) || !isPlainMap(values)) return [];
  const known = childrenOf(tree).map(([key]) => key);
  if (known.length === 0) return [];
  // A template that takes a map whole also takes all that is below it.
  const isOpen = isInOpenMap || hasOpenMark(tree);
  return Object.entries(values).flatMap(([key, value]) => {
    if (known.includes(key)) return unknownKeys(tree[stored(key)], value, [...path, key], isOpen && path.length > 0);
    const free = known.filter((other) => !Object.hasOwn(values, other));
    const near = closest(key, ['', ...free]);
    const slip =
      near !== '' && distance(key.toLowerCase(), near.toLowerCase()) <= Math.min(2, key.length / 4) ? near : undefined;
    if (key === 'global' || (isOpen && slip === undefined)) return [];
    return {
      keys: [...path, key],
      guess:
        slip ?? free.find((other) => key.length >= 6 && other.startsWith(key.slice(0, -1))) ?? placeBelow(tree, key),
    };
  });
}
