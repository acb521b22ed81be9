// Compares what a cluster has with what it would get, and refuses what would lose something.

import { exceeds } from '../check/schema/quantity';
import { error, warning, type Finding, type Origin } from '../model/finding';
import type { PlanRecord } from '../model/plan-record';
import { describeRef, refAsCode } from '../model/ref';
import { Change, SHIP } from './change';
import { STORAGE } from './fixed-fields';
import { fateOf, isGuarded, itemsOf, type Item } from './inventory';
import { reviewChartContents, reviewRemoval, reviewUnit } from './removals';

function reviewMove(change: Change, item: Item, { unit: target, isKept }: Item): void {
  const { unit, ref } = item;
  if (unit.inRoot && target.inRoot) return;
  const successor = change.units.get(unit.name);
  const message = `${describeRef(ref)} moves from "${unit.name}" to "${target.name}"`;
  const staysMarked = isKept || !target.prune || change.after.moving?.includes(item.key);
  if (fateOf(item, successor) !== 'stays' || (successor?.prunesAdopted && !staysMarked)) {
    if (change.declares('replace', item.key)) return change.allow(item, `${message}, and may be deleted on the way.`);
    const fix = successor
      ? `First declare cluster.move([${refAsCode(ref)}], { from: '${unit.name}', phase: 'prepare' }). ${SHIP} Then set the phase to 'finish'.`
      : `First turn the cascade of "${unit.name}" off, under its old name. ${SHIP}`;
    return change.refuse('unsafe-move', item, `${message}. If "${unit.name}" reconciles first, it is deleted.`, fix);
  }
  const [oldName, whole] = [unit.splitFrom ?? unit.name, change.units.get(target.splitFrom ?? target.name)];
  if (successor || !isGuarded(ref) || whole?.name === oldName || whole?.movedFrom?.includes(oldName)) return;
  change.refuse(
    'unsafe-move',
    item,
    `${message}, and "${unit.name}" is gone.`,
    `If that is meant, set movedFrom: '${oldName}' on "${whole?.name ?? ''}".`,
  );
}

function reviewFixedFields(change: Change, item: Item, now: Item): void {
  for (const [field, was] of Object.entries(item.fixed)) {
    const value = now.fixed[field] ?? was;
    const isAllowed = field === STORAGE ? !exceeds(was, value) : value === was;
    if (isAllowed) continue;
    const what = `${describeRef(item.ref)}: ${field} changes${was.startsWith('#') || value.startsWith('#') ? '' : ` from ${was} to ${value}`}`;
    if (item.ref.kind?.endsWith('Release'))
      change.replacement('reinstall', item, `${what}, which installs the release anew.`);
    else
      change.replacement(
        'immutable-field',
        item,
        `${what}, which the API server refuses on a live object.`,
        'Delete the live object yourself once this has shipped. Until then its unit fails.',
      );
  }
}

/** A HelmRelease that was written by hand is the same release as the construct that takes its place, and the other way round. */
function successorOf({ items }: Change, { key, ref, fixed }: Item): Item | undefined {
  if (items.has(key) || !ref.kind?.endsWith('Release')) return items.get(key);
  const identity = (item: Pick<Item, 'ref' | 'fixed'>): string => {
    const [{ name = '', namespace = '' }, { place, releaseName, targetNamespace, storageNamespace }] = [
      item.ref,
      item.fixed,
    ];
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

export function guardCluster(
  before: PlanRecord,
  after: PlanRecord,
  originOf = (unit: string): Origin => ({ path: `${after.name}/${unit}` }),
): Finding[] {
  const change = new Change(before, after, originOf);
  for (const item of change.old.values()) {
    const now = successorOf(change, item);
    if (!now) reviewRemoval(change, item);
    else if (now.unit.name !== item.unit.name) reviewMove(change, item, now);
    if (now) reviewFixedFields(change, item, now);
  }
  for (const unit of before.units) {
    reviewChartContents(change, unit);
    reviewUnit(change, unit);
  }
  return change.findings;
}

/** The old folder declares nothing about what came later, so only what going back would really delete or break counts. */
export function guardRollback(now: PlanRecord, then: PlanRecord): Finding[] {
  const names = now.units.map(({ name }) => name);
  const staying = [...itemsOf(now).values()].filter(
    (item) =>
      fateOf(
        item,
        then.units.find(({ name }) => name === item.unit.name),
      ) === 'stays',
  );
  const lenient = {
    ...then,
    remove: [],
    replace: [],
    abandon: staying.map(({ key }) => key),
    units: then.units.map((unit) => ({ ...unit, movedFrom: names })),
  };
  return guardCluster(now, lenient).map((finding) =>
    finding.severity === 'error' ? { ...finding, fix: 'Mend it with a new rollout, or pass --force.' } : finding,
  );
}

/** For a cluster's folder that the fleet no longer writes. */
export function droppedCluster(
  { name }: PlanRecord,
  directory: string,
  removed: readonly string[],
  isInFleet: boolean,
): Finding {
  const subject = { origin: { path: name } };
  if (removed.includes(name)) {
    return warning(
      'declared-change',
      subject,
      `The folder ${directory} of "${name}" will be deleted. The cluster keeps running what it has.`,
      'Stop its engine with "cdktf destroy".',
    );
  }
  const message = `${isInFleet ? `"${name}" has a new directory` : `The cluster "${name}" has left the fleet`}, so ${directory} would be deleted while its engine follows it.`;
  return error(
    'dropped-cluster',
    subject,
    message,
    `Put it back; or destroy its stack, and add '${name}' to the fleet's "removedClusters".`,
  );
}
