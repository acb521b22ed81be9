// What has left the code and still runs. It is reported at every synth, until the code abandons it or has it again.

import { NAMESPACES_UNIT } from '../../model/cluster/queries';
import { compareText, groupBy, uniqueBy } from '../../model/collections';
import type { LeftBehind } from '../../model/formats/left-behind';
import { describeRef, Ref, refAsCode, refFromKey, refKey } from '../../model/kubernetes/ref';
import { PUSH_AND_WAIT, type Change } from './change';
import { declaredName, type Item } from './inventory';

export function leaveBehind(change: Change, { key, ref, unit }: Item): void {
  // Users never name the unit of the namespaces, so a namespace is reported with the unit that it was made for.
  const user = unit.name === NAMESPACES_UNIT && change.before.units.find(({ namespace }) => namespace === ref.name);
  change.leftBehind.push({ unit: declaredName(user || unit), what: key, watched: unit.watched?.[key] });
}

/** An engine that goes on tracking an abandoned object would delete it once its unit prunes again. */
export function trackAbandoned(change: Change, { key, unit, isKept, isGuarded }: Item): void {
  if (isGuarded && !isKept && change.units.get(unit.name)?.prunesLater)
    change.leftBehind.push({ unit: declaredName(unit), what: key, trackedBy: unit.name });
}

function isStillTracked(change: Change, { what, trackedBy = '' }: LeftBehind): boolean {
  const [ref, unit] = [refFromKey(what), change.units.get(trackedBy)];
  if (!unit || !(unit.prune || unit.cascades)) return unit !== undefined;
  const message = `${describeRef(ref)} was abandoned, but the engine still counts it as part of "${unit.name}", which may now delete it.`;
  if (change.declares('remove', what) || change.declares('remove', refKey(Ref.unit(declaredName(unit)))))
    change.allow({ ref, unit }, message);
  else {
    const keep = `To keep it, give the unit a new name, with movedFrom: '${unit.name}'.`;
    const remove = `If it may go, declare cluster.allowRemoval(${refAsCode(ref)}).`;
    change.refuse('unsafe-removal', { ref, unit }, message, `${keep}\n${remove}`);
  }
  return false;
}

function isOpen(change: Change, entry: LeftBehind): boolean {
  const { unit, what, isUnread, trackedBy } = entry;
  if (!isUnread && (change.items.has(what) || change.deletesNamespace(refFromKey(what).namespace))) return false;
  if (trackedBy !== undefined) return isStillTracked(change, entry);
  if (change.declares('abandon', what) || change.declares('abandon', refKey(Ref.unit(unit)))) return false;
  const { unread = [], lockedFolders = [] } = change.units.get(unit) ?? {};
  return !isUnread || ![...unread, ...lockedFolders].includes(what);
}

function report(change: Change, name: string, entries: readonly LeftBehind[]): void {
  const [ref, isGone] = [Ref.unit(name), !change.units.has(name)];
  const names = entries.map(({ what, isUnread }) =>
    isUnread ? `the content of ${what}` : describeRef(refFromKey(what)),
  );
  const refs = entries.map(({ what, isUnread }) => refAsCode(isGone || isUnread ? ref : refFromKey(what)));
  const targets = [...new Set(refs)].join(', ');
  const prune = change.units.get(name)?.prune === false ? ' Turn "prune" on.' : '';
  change.warn(
    'left-behind',
    { ref, unit: { name } },
    `${isGone ? `"${name}" is gone` : `These have left "${name}"`}, and nothing manages what still runs: ${names.join(', ')}.`,
    `To delete them, put them back and declare cluster.allowRemoval(${targets}).${prune} ${PUSH_AND_WAIT} Then take them out.\n` +
      `To leave them running, or if you have deleted them by hand, declare cluster.abandon(${targets}).`,
  );
}

/** Gives what the next synth must know. */
export function reviewLeftBehind(change: Change): LeftBehind[] {
  const all = uniqueBy([...change.leftBehind, ...(change.context.leftBehind ?? [])], keyOfEntry);
  const open = all.filter((entry) => isOpen(change, entry)).sort((a, b) => compareText(keyOfEntry(a), keyOfEntry(b)));
  const reported = open.filter(({ trackedBy }) => trackedBy === undefined);
  for (const [name, entries] of groupBy(reported, ({ unit }) => unit)) report(change, name, entries);
  return open;
}

export function keyOfEntry({ unit, what, isUnread }: LeftBehind): string {
  return isUnread ? `${unit} ${what}` : what;
}
