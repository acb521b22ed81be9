// The TypeScript type of one chart's values.

import type { ChartInfo } from '../../model/charts/render';
import { compareText } from '../../model/collections';
import { Kind, knownKeys, type KnownKey } from '../../pipeline/charts/value-kinds';
import { descriptionOf, outlineOf, type Outline } from './schema-outline';
import { braced, docComment, escaped, propertyName } from './type-text';
import type { Descriptions } from './value-comments';

/** The endings of keys whose content is for Kubernetes or the application to judge. Defaults show only a part of it. */
const FREE_FORM =
  /(resources|securityContext|probe|labels|annotations|selector|affinity|tolerations|strategy|lifecycle|constraints|volumes|mounts|containers|env|envVars|args|config|configuration|settings|params|parameters|featureGates|\.\w+)$/i;
/** As in `kubernetes.io/os` or `server.insecure`: data, not a field. */
const DATA_KEY = /[./]/;

const UNKNOWN = 'unknown';
const NOT_KNOWN: KnownKey = { kind: Kind.noDefault, isTakenWhole: false, children: new Map() };
/** Branches that refer to each other can combine without end. */
const MAX_PARTS = 500;

const DEFAULT_MEMBERS: Partial<Record<Kind, readonly string[]>> = {
  [Kind.boolean]: ['boolean'],
  [Kind.number]: ['number', 'string'],
  [Kind.string]: ['string', 'number', 'boolean'],
  [Kind.list]: ['array'],
};

interface Place {
  readonly known: KnownKey;
  /** A template takes it whole, or something around it. */
  readonly isTaken: boolean;
  /** It is free-form, or inside something that is. */
  readonly isFree: boolean;
  /** The keys that lead here, each with a dot after it. Absent inside a list or a map of any keys. */
  readonly path?: string;
}

export interface TypedChart extends ChartInfo {
  readonly resolved: string;
  readonly descriptions?: Descriptions;
}

function optional(type: string): string {
  return type === UNKNOWN ? type : `Value<${type}>`;
}

function placeOf(key: string, parent: Place): Place {
  const known = parent.known.children.get(key) ?? NOT_KNOWN;
  const isTaken = parent.isTaken || known.isTakenWhole;
  return {
    known,
    isTaken,
    path: parent.path === undefined || known === NOT_KNOWN ? undefined : `${parent.path}${key}.`,
    isFree: parent.isFree || known.kind === Kind.printed || (isTaken && FREE_FORM.test(key)),
  };
}

function membersOf({ members, properties, others, items }: Outline, { kind, children }: KnownKey): readonly string[] {
  if (members) return members;
  const byDefault = DEFAULT_MEMBERS[kind];
  // Whether a schema that cannot be read is that of a map is not known.
  if (properties.size > 0 || (others !== undefined && others !== true)) return ['object', ...(byDefault ?? [])];
  if (byDefault) return byDefault;
  if (kind !== Kind.anything && children.size > 0) return ['object'];
  return items === undefined || items === true ? [UNKNOWN] : ['array'];
}

function isOpen({ properties }: Outline, { known, isTaken, isFree }: Place): boolean {
  const keys = [...properties.keys(), ...known.children.keys()];
  if (isFree || keys.length === 0 || known.kind === Kind.openMap) return true;
  // Without a default or a schema, the keys that templates name need not be all.
  if (known.isTakenWhole && known.kind !== Kind.map && properties.size === 0) return true;
  return isTaken && keys.filter((key) => DATA_KEY.test(key)).length * 3 >= keys.length;
}

class TypeWriter {
  /** The declarations of what the schema refers to, which may be recursive. */
  readonly parts: string[] = [];
  private readonly names = new Map<string, string>();

  constructor(
    private readonly name: string,
    private readonly root: unknown,
    private readonly descriptions: Descriptions | undefined,
  ) {}

  map(outline: Outline, place: Place, isOpenMap: boolean): string {
    const { properties, others } = outline;
    const keys = new Set([...properties.keys(), ...(others === false ? [] : place.known.children.keys())]);
    const otherType =
      others === undefined || others === false
        ? UNKNOWN
        : this.type(others, { ...place, known: NOT_KNOWN, path: undefined });
    if (properties.size === 0 && otherType !== UNKNOWN) return `{ [key: string]: ${optional(otherType)} }`;
    const rows = [...keys].sort(compareText).map((key) => {
      // Every object has a "constructor", which would have to fit the chart's type.
      const type = key in Object.prototype ? UNKNOWN : this.type(properties.get(key) ?? others, placeOf(key, place));
      const comment = place.path === undefined ? undefined : this.descriptions?.get(place.path + key);
      return `${docComment(comment ?? descriptionOf(properties.get(key), this.root))}${propertyName(key)}?: ${optional(type)};`;
    });
    if (others === undefined ? isOpenMap : others !== false) rows.push('[key: string]: unknown;');
    // "{}" would take anything.
    if (rows.length === 0) return '{ [key: string]: never }';
    return braced(rows);
  }

  private type(schema: unknown, place: Place): string {
    const outline = outlineOf(schema, this.root);
    const members = membersOf(outline, place.known);
    const isNested =
      outline.properties.size > 0 || [outline.others, outline.items].some((one) => one instanceof Object);
    const text = isNested && place.known.children.size === 0 ? JSON.stringify(schema) : '';
    if (!text.includes('"$ref"')) return this.union(members, outline, place);
    const key = JSON.stringify([text, { ...place, path: undefined }]);
    const existing = this.names.get(key);
    if (existing !== undefined) return existing;
    if (this.names.size >= MAX_PARTS || text.length > 100_000) return UNKNOWN;
    const name = `${this.name}Part${this.names.size + 1}`;
    this.names.set(key, name);
    this.parts.push(`type ${name} = ${this.union(members, outline, place)};`);
    return name;
  }

  private union(members: readonly string[], outline: Outline, place: Place): string {
    const types = [...new Set(members)].map((member) => {
      if (member === 'object') return this.map(outline, place, isOpen(outline, place));
      if (member !== 'array') return escaped(member);
      const item = this.type(outline.items, { ...place, known: NOT_KNOWN, path: undefined });
      return item === UNKNOWN ? 'readonly unknown[]' : `readonly (${item} | Untyped)[]`;
    });
    return types.join(' | ') || 'never';
  }
}

/** Declares the type `name`, and those that it needs. `Value` and `Untyped` must be in scope. */
export function declareValues(name: string, { keys, kinds, schema, descriptions }: TypedChart): string {
  const own = knownKeys(keys, kinds);
  const outline = outlineOf(schema, schema);
  // Helm hands "global" to every chart, and on to subcharts that may know more keys.
  const global = own.children.get('global') ?? NOT_KNOWN;
  const shared = global.isTakenWhole && global.kind === Kind.map ? { ...global, kind: Kind.openMap } : global;
  const known = { ...own, children: new Map([...own.children, ['global', shared]]) };
  const writer = new TypeWriter(name, schema, descriptions);
  const isEmpty = own.children.size + outline.properties.size === 0;
  const place = { known, isTaken: own.isTakenWhole, isFree: false, path: '' };
  const root = writer.map(outline, place, isEmpty || own.kind === Kind.openMap);
  return [`export type ${name} = ${root};`, ...writer.parts].join('\n\n');
}
