// What sort of value each key of a chart holds. The cache has one letter for each key, so that no key is stored twice.

import { compareText } from '../../model/collections';
import { isRecord } from '../../model/kubernetes/manifest';
import { below, childrenOf, hasOpenMark, markOpen, type KeyTree } from './value-keys';

export const Kind = {
  /** Only a template or a schema names the key. */
  noDefault: '-',
  anything: '?',
  boolean: 'b',
  number: 'n',
  string: 's',
  list: 'l',
  map: 'm',
  /** A map that takes keys beyond the known ones. */
  openMap: 'o',
  /** A map or list that a template prints as it is, so that the same goes for all below it. */
  printed: 'p',
} as const;
export type Kind = (typeof Kind)[keyof typeof Kind];

export type Kinds = Map<KeyTree, Kind>;

/** A key, as the cache knows it. */
export interface KnownKey {
  readonly kind: Kind;
  /** A template uses it as a whole, not just key by key. */
  readonly isTakenWhole: boolean;
  readonly children: ReadonlyMap<string, KnownKey>;
}

const PATH = String.raw`\$?\w*\.Values((?:\.\w+)+)`;
const INDENT = String.raw`[^{}]*\| *n?indent`;
const PRINTS = [
  `toYaml ${PATH}${INDENT}`,
  String.raw`${PATH} *\| *toYaml${INDENT}`,
  String.raw`with ${PATH} *-?\}\}[^{]*\{\{[^{}]*toYaml \.[ )]${INDENT}`,
].map((pattern) => new RegExp(pattern, 'g'));

function kindOf(value: unknown): Kind {
  if (Array.isArray(value)) return Kind.list;
  if (isRecord(value)) return Object.keys(value).length > 0 ? Kind.map : Kind.openMap;
  const type = typeof value;
  return type === 'boolean' || type === 'number' || type === 'string' ? Kind[type] : Kind.anything;
}

/** A chart and its subchart may both have a default for one key. */
function either(a: Kind, b: Kind): Kind {
  if (a === b || a === Kind.printed) return a;
  return [a, b].every((kind) => kind === Kind.map || kind === Kind.openMap) ? Kind.openMap : Kind.anything;
}

export function noteDefaults(kinds: Kinds, tree: KeyTree, values: unknown): void {
  for (const [key, value] of isRecord(values) ? Object.entries(values) : []) {
    const node = below(tree, key);
    if (!node) continue;
    kinds.set(node, either(kinds.get(node) ?? kindOf(value), kindOf(value)));
    noteDefaults(kinds, node, value);
  }
}

/** For the keys of a subchart's schema, which is not itself kept. */
export function noteOpenMaps(kinds: Kinds, tree: KeyTree | undefined, schemaKeys: KeyTree): void {
  if (!tree) return;
  if (hasOpenMark(schemaKeys)) kinds.set(tree, either(kinds.get(tree) ?? Kind.openMap, Kind.openMap));
  for (const [key, inner] of childrenOf(schemaKeys)) noteOpenMaps(kinds, below(tree, key), inner);
}

export function noteTemplate(kinds: Kinds, tree: KeyTree, template: string): void {
  for (const [, path = ''] of PRINTS.flatMap((pattern) => [...template.matchAll(pattern)])) {
    const node = path.split('.').slice(1).reduce(below, tree);
    if (node) kinds.set(node, Kind.printed);
  }
}

/** The keys of a map that is ranged over are the user's to choose. What has no known keys takes any already. */
export function noteRange(kinds: Kinds, node: KeyTree): void {
  if (childrenOf(node).length === 0) return;
  markOpen(node);
  const kind = kinds.get(node) ?? Kind.map;
  if (kind === Kind.map || kind === Kind.anything) kinds.set(node, Kind.openMap);
}

function sortedChildren<Child>(tree: Readonly<Record<string, Child>>): [string, Child][] {
  return childrenOf(tree).sort(([a], [b]) => compareText(a, b));
}

/** Depth first, by sorted keys. */
export function kindsToText(tree: KeyTree, kinds: Kinds): string {
  const rest = sortedChildren(tree).map(([, child]) => kindsToText(child, kinds));
  return (kinds.get(tree) ?? Kind.noDefault) + rest.join('');
}

/** Letters that do not fit the keys count as none. */
export function knownKeys(keys: unknown, letters = ''): KnownKey {
  let position = 0;
  const read = (node: unknown): KnownKey => {
    const tree = isRecord(node) ? node : {};
    const letter = letters[position++];
    return {
      kind: Object.values(Kind).find((kind) => kind === letter) ?? Kind.noDefault,
      isTakenWhole: hasOpenMark(tree),
      children: new Map(sortedChildren(tree).map(([key, child]) => [key, read(child)])),
    };
  };
  const root = read(keys);
  return letters === '' || position === letters.length ? root : knownKeys(keys);
}
