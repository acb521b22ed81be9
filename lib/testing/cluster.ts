import { AssertionError } from 'node:assert';
import * as v from 'valibot';
import { rule } from '../constructs/core/props';
import { listOf, matching, optional, text } from '../constructs/core/rules';
import { releasesOf } from '../model/cluster/queries';
import { wavesOfUnits, type ClusterOutput, type UnitOutput } from '../model/cluster/result';
import { reachable } from '../model/collections';
import type { Manifest } from '../model/kubernetes/manifest';
import { describeObject } from '../model/kubernetes/ref';
import { checkArguments, fields } from './arguments';

/** A Kubernetes object, typed loosely so that a test can reach into it. */
export interface SynthesizedObject extends Manifest {
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- As with parsed YAML.
  readonly [field: string]: any;
}

/** Picks the objects that fit every field that is set. */
export interface ObjectQuery {
  /** @default any */
  readonly kind?: string;
  /** @default any */
  readonly name?: string;
  /** @default any */
  readonly namespace?: string;
  /**
   * The unit whose folder holds the object. A unit that is split includes its second half. Throws if there is no such unit.
   * @default any, and the cluster's own folder
   */
  readonly unit?: string;
}

/** What a synth makes of one cluster. */
export interface SynthesizedCluster {
  readonly name: string;
  /** The names of its units in install order: one list per wave. */
  readonly waves: readonly (readonly string[])[];
  /** The text of each file, by its path in the cluster's folder. */
  readonly files: Readonly<Record<string, string>>;
  /** The engine's own objects too. A chart appears as the engine's object for it, and is not rendered. */
  findAll(query?: ObjectQuery): SynthesizedObject[];
  /** Throws unless exactly one object fits. */
  find(query: ObjectQuery): SynthesizedObject;
  /**
   * The values that are written for a Helm release, after the engine's `patches`; with an engine of your own, as they
   * were declared. Throws unless exactly one release has that name.
   */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- As with parsed YAML.
  valuesOf(release: string, namespace?: string): Record<string, any>;
  /** Throws unless each unit waits, directly or through others, for the one named before it. The halves of a split unit count as two. */
  assertOrder(...units: [first: string, second: string, ...more: string[]]): void;
}

const QUERY = fields<ObjectQuery>({
  kind: optional(matching(/^[A-Z]/, 'No object has such a kind.', 'Write it as in a manifest, such as "Secret".')),
  name: optional(text),
  namespace: optional(text),
  unit: optional(text),
});
const UNITS = v.pipe(
  rule(
    (units) => Array.isArray(units) && units.length >= 2,
    'An order takes two or more units.',
    'Pass each name as an argument of its own.',
  ),
  listOf(text),
);

export function fail(message: string): never {
  throw new AssertionError({ message, stackStartFn: fail });
}

export function onlyOne<Item>(found: readonly Item[], what: string, choices: readonly string[]): Item {
  const [item, another] = found;
  if (item !== undefined && another === undefined) return item;
  return fail(`Expected one ${what}, but found ${found.length}. There are: ${choices.join(', ') || 'none'}.`);
}

const copyOf = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value)) as Value;

export function synthesizedCluster(cluster: ClusterOutput): SynthesizedCluster {
  const objects = [
    ...cluster.rootObjects.map((manifest) => ({ manifest, unit: undefined })),
    ...cluster.units.flatMap((unit) => unit.objects.map((manifest) => ({ manifest, unit }))),
  ];
  const unitNamed = (name: string): UnitOutput => {
    const found = cluster.units.filter((unit) => unit.name === name);
    const choices = cluster.units.map((unit) => unit.name);
    return onlyOne(found, `unit "${name}"`, choices);
  };
  const select = ({ kind, name, namespace, unit }: ObjectQuery = {}): Manifest[] => {
    if (unit !== undefined) unitNamed(unit);
    const fits = (wanted: string | undefined, actual: string | undefined): boolean =>
      wanted === undefined || wanted === actual;
    return objects
      .filter((object) => fits(unit, object.unit?.name) || fits(unit, object.unit?.splitFrom))
      .map(({ manifest }) => manifest)
      .filter(
        ({ kind: actual, metadata }) =>
          fits(kind, actual) && fits(name, metadata.name) && fits(namespace, metadata.namespace),
      );
  };
  const dependenciesOf = (name: string): string[] => unitNamed(name).dependsOn.map(({ unit }) => unit);
  const releases = releasesOf(cluster);
  return {
    name: cluster.name,
    waves: wavesOfUnits(cluster.units),
    files: Object.fromEntries([...cluster.files].map(([path, content]) => [path, Buffer.from(content).toString()])),
    findAll(...given) {
      checkArguments('findAll', { query: optional(QUERY) }, given);
      return select(...given).map(copyOf);
    },
    find(...given) {
      checkArguments('find', { query: QUERY }, given);
      const [query] = given;
      const sameKind = select({ kind: query.kind });
      const choices = (sameKind.length > 0 ? sameKind : select()).map(describeObject);
      return copyOf(onlyOne(select(query), `object ${JSON.stringify(query)}`, choices));
    },
    valuesOf(...given) {
      checkArguments('valuesOf', { release: text, namespace: optional(text) }, given);
      const [name, namespace] = given;
      const found = releases.filter((one) => one.name === name && (namespace ?? one.namespace) === one.namespace);
      const names = releases.map((one) => `${one.namespace}/${one.name}`);
      return copyOf(onlyOne(found, `release "${name}"`, names).values);
    },
    assertOrder(...units) {
      checkArguments('assertOrder', { units: UNITS }, [units]);
      units.reduce((earlier, later) => {
        const awaited = reachable(dependenciesOf(later), dependenciesOf);
        if (awaited.has(unitNamed(earlier).name)) return later;
        const message = `On "${cluster.name}", "${later}" does not wait for "${earlier}". It waits for: ${[...awaited].join(', ') || 'nothing'}.`;
        return fail(message);
      });
    },
  };
}
