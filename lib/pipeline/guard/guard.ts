// Compares what a cluster has with what it would get, and refuses what would lose something.

import type { Finding } from '../../model/findings/finding';
import type { LeftBehind } from '../../model/formats/left-behind';
import type { PlanRecord } from '../../model/formats/plan-record';
import type { Ref } from '../../model/kubernetes/ref';
import { reviewAddOns } from './add-ons';
import { reviewAddresses } from './addresses';
import { Change, type ChangeContext } from './change';
import { reviewChartContents } from './chart-contents';
import { reviewFields } from './field-changes';
import { fateOf, itemsOf, type Item } from './inventory';
import { reviewLeftBehind } from './left-behind';
import { reviewMove } from './moves';
import { reviewRemoval, reviewUnitRemoval } from './removals';
import { reviewUnread } from './unread-content';

export interface Verdict {
  readonly findings: readonly Finding[];
  /** All that runs outside the code after the change, and is not settled. */
  readonly leftBehind: readonly LeftBehind[];
  /** What leaves the code with this change, and is not deleted. */
  readonly staying: readonly Ref[];
}

/** A HelmRelease that was written by hand is the same release as the construct that takes its place, and the other way round. */
function successorOf({ items }: Change, { key, ref, fixed }: Item): Item | undefined {
  if (items.has(key) || !ref.kind?.endsWith('Release')) return items.get(key);
  const identity = (item: Pick<Item, 'ref' | 'fixed'>): string => {
    const { name = '', namespace = '' } = item.ref;
    const { place, releaseName, targetNamespace, storageNamespace } = item.fixed;
    return (
      place
        ? [place, name, namespace, namespace]
        : [`${namespace}/${name}`, releaseName, targetNamespace, storageNamespace]
    ).join(' ');
  };
  return [...items.values()].find(
    (other) => other.ref.kind?.endsWith('Release') && identity(other) === identity({ ref, fixed }),
  );
}

export function guardCluster(before: PlanRecord, after: PlanRecord, context: ChangeContext = {}): Verdict {
  const change = new Change(before, after, context);
  const staying: Ref[] = [];
  for (const item of change.old.values()) {
    const now = successorOf(change, item);
    if (!now) reviewRemoval(change, item);
    else if (now.unit.name !== item.unit.name) reviewMove(change, item, now);
    if (now) reviewFields(change, item, now);
    else if (change.fateOf(item) === 'stays') staying.push(item.ref);
  }
  for (const unit of before.units) {
    reviewChartContents(change, unit);
    if (change.units.has(unit.name) || !reviewUnitRemoval(change, unit)) reviewUnread(change, unit);
  }
  reviewAddresses(change);
  reviewAddOns(change);
  const leftBehind = reviewLeftBehind(change);
  return { findings: change.findings, leftBehind, staying };
}

/** The old folder declares nothing about what came later, so only what going back would really delete or break counts. */
export function guardRollback(now: PlanRecord, then: PlanRecord): Finding[] {
  const names = now.units.map(({ name }) => name);
  const earlier = new Map(then.units.map((unit) => [unit.name, unit]));
  const staying = [...itemsOf(now).values()].filter((item) => fateOf(item, earlier.get(item.unit.name)) === 'stays');
  const lenient = {
    ...then,
    remove: [],
    replace: [],
    abandon: staying.map(({ key }) => key),
    units: then.units.map((unit) => ({ ...unit, movedFrom: names })),
  };
  return guardCluster({ ...now, remove: [] }, lenient).findings.map((finding) =>
    finding.severity === 'error' ? { ...finding, fix: 'Correct it with a new rollout, or pass --force.' } : finding,
  );
}
