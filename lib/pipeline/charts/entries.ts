// Finds a release in the lock.

import type { ChartPlan } from '../../model/cluster/engine-view';
import type { ChartInput } from '../../model/cluster/spec';
import { groupBy } from '../../model/collections';
import { releaseIn, releaseKey, type Lock, type LockedRelease } from '../../model/formats/lock';
import type { Values } from '../../model/kubernetes/manifest';
import { memoized } from '../../model/memo';

const entriesByRelease = memoized(({ releases }: Lock) => groupBy(Object.entries(releases), ([key]) => releaseIn(key)));

const keysByValues = memoized<Values, WeakMap<ChartPlan, [input: ChartInput, key: string]>>(() => new WeakMap());

/** `releaseKey`, which hashes all the values, and is asked for many times for each release. */
export function keyOf(input: ChartInput): string {
  const known = keysByValues(input.values);
  const [other, key] = known.get(input.chart) ?? [];
  if (key && other?.name === input.name && other.namespace === input.namespace && other.options === input.options)
    return key;
  const fresh = releaseKey(input);
  known.set(input.chart, [input, fresh]);
  return fresh;
}

/** The key of the entry that the release has on this cluster, or had before its values or its chart changed. */
export function nearestKey(lock: Lock, input: ChartInput, cluster: string): string | undefined {
  const ofName = entriesByRelease(lock).get(`${input.namespace}/${input.name}`) ?? [];
  const all = ofName.filter(([, { chart }]) => chart.startsWith(`${input.chart.name} `));
  const same = all.length > 1 ? all.filter(([key]) => key.startsWith(keyOf(input))) : [];
  const candidates = same.length > 0 ? same : all;
  const own = candidates.find(([, { clusters }]) => clusters?.includes(cluster));
  return (own ?? candidates.find(([, { clusters }]) => !clusters) ?? candidates[0])?.[0];
}

export function nearestEntry(lock: Lock, input: ChartInput, cluster: string): LockedRelease | undefined {
  return lock.releases[nearestKey(lock, input, cluster) ?? ''];
}
