import { remember } from '../memo';

/** A Kubernetes object as plain data. */
export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  readonly [field: string]: unknown;
}

/** Helm values. A `null` removes the chart's default for that key. */
export type Values = Readonly<Record<string, unknown>>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An object literal, as opposed to an instance of a class. */
export function isPlainMap(value: unknown): value is Record<string, unknown> {
  if (!isRecord(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

interface GroupNames {
  readonly group: string;
  readonly kinds: Map<string, string>;
}

/** By apiVersion. A string that is built anew for each lookup has to be hashed anew. */
const names = new Map<string, GroupNames>();

function namesOf(apiVersion: string): GroupNames {
  return (
    names.get(apiVersion) ??
    remember(names, apiVersion, { group: apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/'))), kinds: new Map() })
  );
}

export function groupOf({ apiVersion }: Pick<Manifest, 'apiVersion'>): string {
  return namesOf(apiVersion).group;
}

/** Such as `apps/Deployment`, or `/Service`. */
export function groupKindOf({ apiVersion, kind }: Pick<Manifest, 'apiVersion' | 'kind'>): string {
  const { group, kinds } = namesOf(apiVersion);
  return kinds.get(kind) ?? remember(kinds, kind, [group, kind].join('/'));
}

export function isKind(manifest: Manifest, group: string, kind: string): boolean {
  return manifest.kind === kind && groupOf(manifest) === group;
}

// Manifests come from users in any shape, so these readers treat a wrong type as absent.

export function at(value: unknown, ...path: string[]): unknown {
  let current = value;
  for (const key of path) {
    if (!isRecord(current)) return undefined;
    current = current[key];
  }
  return current;
}

/** Like `at`, but also through lists. */
export function valueAt(root: unknown, keys: readonly (string | number)[]): unknown {
  return keys.reduce(
    (value, key) => (Array.isArray(value) ? (value[Number(key)] as unknown) : at(value, String(key))),
    root,
  );
}

export function textAt(value: unknown, ...path: string[]): string | undefined {
  const found = at(value, ...path);
  return typeof found === 'string' ? found : undefined;
}

export function listAt(value: unknown, ...path: string[]): unknown[] {
  const found = at(value, ...path);
  return Array.isArray(found) ? found : [];
}

export function textsAt(value: unknown, ...path: string[]): string[] {
  return listAt(value, ...path).filter((item) => typeof item === 'string');
}

/** Adds annotations without replacing any that the object already has. */
export function withAnnotations(manifest: Manifest, defaults: Readonly<Record<string, string>>): Manifest {
  const annotations = { ...defaults, ...manifest.metadata.annotations };
  return { ...manifest, metadata: { ...manifest.metadata, annotations } };
}

/** Merges as Helm does: maps by key, anything else replaced by the later layer. */
export function mergeValues(...layers: (Values | undefined)[]): Values {
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer ?? {}))) {
    const earlier = merged.get(key);
    if (value !== undefined)
      merged.set(key, isPlainMap(earlier) && isPlainMap(value) ? mergeValues(earlier, value) : value);
  }
  return Object.fromEntries(merged);
}

/** A copy with each text mapped. */
export function mapTexts(value: unknown, map: (text: string) => string): unknown {
  if (typeof value === 'string') return map(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, map));
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).map(([key, child]) => [map(key), mapTexts(child, map)]))
    : value;
}

/** A copy without the fields at these dotted paths, and without the maps that this leaves empty. */
export function omit<Value>(value: Value, ...paths: (string | readonly string[])[]): Value {
  const drop = (holder: unknown, [key = '', ...rest]: readonly string[]): unknown => {
    if (!isRecord(holder) || !Object.hasOwn(holder, key)) return holder;
    const inner = rest.length > 0 ? drop(holder[key], rest) : undefined;
    const isGone = rest.length === 0 || (inner !== holder[key] && Object.keys(inner as object).length === 0);
    return isGone
      ? Object.fromEntries(Object.entries(holder).filter(([name]) => name !== key))
      : inner === holder[key]
        ? holder
        : { ...holder, [key]: inner };
  };
  return paths.reduce<unknown>(
    (rest, path) => drop(rest, typeof path === 'string' ? path.split('.') : path),
    value,
  ) as Value;
}
