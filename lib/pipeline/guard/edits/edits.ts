import type { PlannedObject } from '../../../model/cluster/spec';
import type { ObjectMarks } from '../../../model/cluster/stages';
import type { ClusterPair } from '../guard-repository';
import { type Applied, appliedBy } from '../needed/supplies';
import { keyOf } from '../repository-units';

// The objects of two commits side by side, also those inside charts.

export interface Placed extends Applied {
  readonly object: PlannedObject;
}

export interface Edits {
  readonly pair: ClusterPair;
  /** By key. */
  readonly was: ReadonlyMap<string, Placed>;
  readonly now: ReadonlyMap<string, Placed>;
}

const byKey = (all: readonly Applied[]): Map<string, Placed> =>
  new Map(all.flatMap(({ object, ...rest }) => (object ? [[keyOf(object), { ...rest, object }]] : [])));

export const editsOf = (pair: ClusterPair): Edits => ({
  pair,
  was: byKey(appliedBy(pair.before)),
  now: byKey(appliedBy(pair.after)),
});

/** Undefined if Helm applies the object. */
export const marksOf = ({ unit, object, release }: Placed): ObjectMarks | undefined =>
  release?.installation ? undefined : (object.marks ?? unit.marksOf?.(object.manifest));

/** Those of a kind that only one side has. */
export const onlyIn = (some: Edits['was'], others: Edits['was'], kind: string): Placed[] =>
  [...some].flatMap(([key, one]) => (one.object.manifest.kind === kind && !others.has(key) ? one : []));
