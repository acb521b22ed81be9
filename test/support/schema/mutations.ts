// Changes that know nothing of any schema or rule.
import fc from 'fast-check';

type Path = (string | number)[];
type Change = (parent: any, key: any, pick: <T>(options: T[]) => T) => void;

const isText = (value: unknown) => typeof value === 'string';
const isAny = () => true;
const isField = (_: unknown, key: unknown) => typeof key === 'string';
const replace =
  (options: (old: any) => unknown[]): Change =>
  (parent, key, pick) =>
    (parent[key] = pick(options(parent[key])));

const CHANGES: Record<string, [applies: (value: unknown, key: unknown) => boolean, change: Change]> = {
  drop: [isAny, (parent, key) => (Array.isArray(parent) ? parent.splice(key, 1) : delete parent[key])],
  rename: [
    isField,
    (parent, key, pick) => {
      const value = parent[key];
      delete parent[key];
      parent[pick([`${key}s`, key.slice(1), key.toUpperCase(), `${key} x`])] = value;
    },
  ],
  type: [isAny, replace((old) => ['text', 7, 1.5, true, [old], { key: old }])],
  empty: [
    isAny,
    replace((old) => [
      null,
      Array.isArray(old) ? [] : ({ string: '', number: 0, boolean: !old }[typeof old as string] ?? {}),
    ]),
  ],
  word: [isText, replace((old) => ['Other', 'other', old.toUpperCase(), old.toLowerCase(), `${old}x`])],
  text: [isText, replace((old) => ['a'.repeat(64), 'a'.repeat(300), `${old} !`, `-${old}`, `${old}/..`, 'ü_ü', '12'])],
  number: [(value) => typeof value === 'number', replace((old) => [-1, 0, old + 1, old * 100, 70_000, 2 ** 31])],
  repeat: [(_, key) => typeof key === 'number', (parent, key) => parent.push(structuredClone(parent[key]))],
};

function pathsOf(value: unknown, path: Path = []): [Path, unknown][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, child]): [Path, unknown][] => {
    const next = [...path, Array.isArray(value) ? Number(key) : key];
    return [[next, child], ...pathsOf(child, next)];
  });
}

/** These decide where an object is sent. Without them it is no manifest, and the namespace is not the schema's concern. */
const ADDRESS = /^(apiVersion|kind|metadata|metadata\.namespace)$/;

function changeAddress(object: any, pick: <T>(options: T[]) => T) {
  const group = object.apiVersion.replace(/[^/]*$/, '');
  const short = group.replace(/\..*/, '/') || 'core/';
  const versions = ['v1', 'v2', 'v1beta1', 'v1alpha1'].map((version) => group + version);
  const apiVersion = pick([...versions, 'v1', 'apps/v1', 'extensions/v1beta1', `${short}v1`]);
  return { ...object, ...pick([{ apiVersion }, { apiVersion }, { kind: `${object.kind}s` }]) };
}

export interface Mutant {
  what: string;
  original: any;
  object: any;
}

/** Up to `count` distinct objects, each one change away from one of `originals`. */
export function mutants(originals: any[], count: number, seed: number): Mutant[] {
  const dice = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: count * 6 });
  const pick = <T>(options: T[]) => options[dice.pop()! % options.length];
  const places = originals.flatMap((original) =>
    pathsOf(original)
      .filter(([path]) => !ADDRESS.test(path.join('.')))
      .map(([path, value]) => ({ original, path, value })),
  );
  const found = new Map<string, Mutant>();
  for (let index = 0; index < count; index++) {
    let mutant: Mutant;
    if (index % 25 === 0) {
      const original = pick(originals);
      const object = changeAddress(original, pick);
      mutant = { what: `${original.kind} as ${object.apiVersion} ${object.kind}`, original, object };
    } else {
      const { original, path, value } = pick(places);
      const key = path.at(-1)!;
      const [name, [, change]] = pick(Object.entries(CHANGES).filter(([, [applies]]) => applies(value, key)));
      const object = JSON.parse(JSON.stringify(original));
      const parent = path.slice(0, -1).reduce((current, step) => current[step], object);
      change(parent, key, pick);
      mutant = {
        what: `${original.kind} ${path.join('.')} ${name} ${JSON.stringify(parent[key])?.slice(0, 30)}`,
        original,
        object,
      };
    }
    found.set(JSON.stringify(mutant.object), mutant);
  }
  return [...found.values()];
}
