// Objects, releases and units that leave the code.

import { NAMESPACES_UNIT } from '../../model/cluster/queries';
import type { UnitRecord } from '../../model/formats/plan-record';
import { isHarmlessKind } from '../../model/kubernetes/data-kinds';
import { describeRef, Ref, refAsCode, refFromKey } from '../../model/kubernetes/ref';
import { PUSH_AND_WAIT, type Change } from './change';
import { isProtected } from './holds-data';
import { declaredName, unitItem, type Item } from './inventory';
import { leaveBehind, trackAbandoned } from './left-behind';

const unitAsCode = (unit: UnitRecord): string => refAsCode(Ref.unit(declaredName(unit)));

function describeWithData({ ref, watched }: Item): string {
  if (watched.whenDeleted === 'Delete') return `${describeRef(ref)} with its PVCs`;
  return describeRef(ref) + (ref.kind === 'Namespace' ? ' with everything in it' : '');
}

/** Why the engine would not delete an item, and what to do besides declaring that. */
function obstacleTo({ isKept, unit }: Item, successor: UnitRecord | undefined): [cause: string, first: string] {
  if (isKept)
    return [
      'it still has the do-not-delete annotation in the cluster',
      ' If you wrote such an annotation yourself, remove it.',
    ];
  if (successor) return [`"${unit.name}" does not prune`, ' Turn "prune" on.'];
  return ['the engine leaves the objects of a removed unit', ` Add ${unitAsCode(unit)} to allowRemoval.`];
}

function refuseEarlyRemoval(change: Change, item: Item): void {
  const [cause, first] = obstacleTo(item, change.units.get(item.unit.name));
  change.refuse(
    'removal-phase',
    item,
    `${describeRef(item.ref)} would not be deleted, because ${cause}.`,
    `Put it back for one commit, and keep the declaration.${first} ${PUSH_AND_WAIT} Then take it out.\n` +
      `To leave it running, declare cluster.abandon(${refAsCode(item.ref)}).`,
  );
}

function reviewAbandonment(change: Change, item: Item): void {
  const { ref, unit } = item;
  if (change.fateOf(item) === 'stays') return trackAbandoned(change, item);
  const isWithNamespace = change.deletesNamespace(ref.namespace);
  // The objects inside a chart cannot be given an annotation.
  const first = ref.kind === 'Release' ? ` Give "${unit.name}" prune: false, and turn off cascadeDelete.` : '';
  change.refuse(
    'removal-phase',
    item,
    `${describeRef(ref)} would be deleted${isWithNamespace ? ' with its namespace' : ', not abandoned'}.`,
    isWithNamespace
      ? `Put it back for one commit, and abandon ${refAsCode(Ref.namespace(ref.namespace ?? ''))} too.`
      : `Put it back for one commit, and keep the declaration.${first} ${PUSH_AND_WAIT} Then take it out.`,
  );
}

function refuseUndeclared(change: Change, item: Item): void {
  const { ref, unit } = item;
  const [what, code, successor] = [describeRef(ref), refAsCode(ref), change.units.get(unit.name)];
  const twin =
    ref.kind === 'Release' &&
    [...change.items.values()].find(
      (other) => other.ref.kind === ref.kind && other.ref.name === ref.name && !change.old.has(other.key),
    );
  if (twin) {
    const message = `Moving the release "${ref.name ?? ''}" from ${ref.namespace ?? ''} to ${twin.ref.namespace ?? ''} installs it anew, without its data.`;
    return change.replacement('reinstall', item, message);
  }
  const stays = change.fateOf(item) === 'stays';
  const cause = successor ? `${what} is no longer in "${unit.name}"` : `"${unit.name}" is gone, and contained ${what}`;
  const [target, all] = successor ? [code, 'it'] : [unitAsCode(unit), 'the unit with all its objects'];
  const fixes = [
    ...(successor?.unread?.some((part) => unit.lockedFolders?.includes(part))
      ? ['If it is in a folder that changed, run "keelson lock".']
      : []),
    stays
      ? `To delete ${all}, put it back and declare cluster.allowRemoval(${target}). ${PUSH_AND_WAIT} Then take it out.`
      : `To delete ${all}, declare cluster.allowRemoval(${target}).`,
    `To leave it running, declare cluster.abandon(${target}).`,
  ];
  const outcome = stays ? 'Nothing would manage it any more.' : 'The engine would delete it.';
  change.refuse('unsafe-removal', item, `${cause}. ${outcome}`, fixes.join('\n'));
}

function reviewUndeclared(change: Change, item: Item): void {
  const { key, ref, unit } = item;
  // The code may start to protect a kind in the very change that removes one of its objects.
  const isGuarded = item.isGuarded || isProtected(ref, change.after.protect?.map(refFromKey) ?? []);
  const stays = change.fateOf(item) === 'stays';
  // A namespace that Keelson made for a unit holds nothing that is not judged on its own.
  if (stays && (!isGuarded || unit.name === NAMESPACES_UNIT || change.isTakenBack(key))) leaveBehind(change, item);
  else if (isGuarded && change.isTakenBack(key)) {
    const message = `${describeWithData(item)} will be deleted, because the commit that added it is reverted.`;
    change.allow(item, message, 'If it has gained data that you need, save that first.');
  } else if (isGuarded) refuseUndeclared(change, item);
  // One of the engine's own objects is guarded if its deletion cascades, and harmless otherwise.
  else if (ref.kind !== undefined && !isHarmlessKind(ref) && item.watched.content === undefined) {
    const message = `${describeRef(ref)} will be deleted. Keelson does not know whether its operator then deletes data.`;
    const fix = `If it does, put it back and declare cluster.protect(${refAsCode({ group: ref.group, kind: ref.kind })}).`;
    change.warn('unknown-removal', item, message, fix);
  }
}

export function reviewRemoval(change: Change, item: Item): void {
  const { key, unit } = item;
  const isDeleted = change.fateOf(item) === 'deleted';
  if (change.declares('abandon', key)) return reviewAbandonment(change, item);
  if (change.declares('remove', key))
    return isDeleted
      ? change.allow(item, `${describeWithData(item)} will be deleted.`)
      : refuseEarlyRemoval(change, item);
  // Where a whole unit is not ready for what is declared, `reviewUnitRemoval` says so once.
  if (change.declaresUnit('abandon', unit))
    return !unit.cascades && isDeleted ? reviewAbandonment(change, item) : undefined;
  if (!change.declaresUnit('remove', unit)) return reviewUndeclared(change, item);
  if (unit.cascades && !isDeleted) return item.isGuarded ? refuseEarlyRemoval(change, item) : leaveBehind(change, item);
}

/** For a unit that is gone. Gives whether a declaration speaks of it. */
export function reviewUnitRemoval(change: Change, unit: UnitRecord): boolean {
  const item = unitItem(unit);
  const steps = `Put it back for one commit, and keep the declaration. ${PUSH_AND_WAIT} Then take it out.`;
  if (change.declaresUnit('abandon', unit)) {
    const isDeleted = (one: Item): boolean => one.unit === unit && !one.isKept && !change.items.has(one.key);
    if (unit.cascades && (unit.unread !== undefined || [...change.old.values()].some(isDeleted)))
      change.refuse('removal-phase', item, `"${unit.name}" would be deleted, not abandoned.`, steps);
    return true;
  }
  if (!change.declaresUnit('remove', unit)) return false;
  if (!unit.cascades) {
    const message = `The objects of "${unit.name}" would not be deleted, because its cascading deletion is not on yet.`;
    change.refuse('removal-phase', item, message, steps);
    return true;
  }
  const lost = [
    ...[...change.old.values()]
      .filter((one) => one.unit === unit && one.isGuarded && !one.isKept && !change.items.has(one.key))
      .map(describeWithData),
    ...unit.releases.flatMap(({ holds = [] }) => holds.map((key) => describeRef(refFromKey(key)))),
    ...(unit.unread ?? []),
  ];
  change.allow(item, `"${unit.name}" will be deleted${lost.length > 0 ? `, and with it ${lost.join(', ')}` : ''}.`);
  return true;
}
