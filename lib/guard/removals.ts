import type { UnitRecord } from '../model/plan-record';
import { describeRef, Ref, refAsCode, refFromKey, refKey } from '../model/ref';
import { SHIP, type Change } from './change';
import { fateOf, isGuarded, unitItem, type Item } from './inventory';

const goesWithNamespace = (change: Change, { namespace = '' }: Ref): boolean =>
  change.declares('remove', refKey(Ref.namespace(namespace)));

/** Why the engine would not delete an item, and what to do besides declaring that. */
function obstacleTo({ isKept, unit }: Item, successor: UnitRecord | undefined): [cause: string, first: string] {
  if (isKept)
    return ['the cluster still has it marked to be kept', ' If it has such an annotation of its own, remove that.'];
  if (successor) return [`"${unit.name}" does not prune`, ' Turn "prune" on.'];
  return ['the engine leaves the objects of a removed unit', ` Add ${refAsCode(Ref.unit(unit.name))} to allowRemoval.`];
}

function declaredRemoval(change: Change, item: Item): void {
  const [what, successor] = [describeRef(item.ref), change.units.get(item.unit.name)];
  if (fateOf(item, successor) === 'deleted') return change.allow(item, `${what} will be deleted.`);
  const [cause, first] = obstacleTo(item, successor);
  const fix = `Put it back for one commit, and keep the declaration.${first} ${SHIP} Then take it out.`;
  change.refuse('removal-phase', item, `${what} would not be deleted, because ${cause}.`, fix);
}

export function reviewRemoval(change: Change, item: Item): void {
  const { key, ref, unit } = item;
  const [what, code, successor] = [describeRef(ref), refAsCode(ref), change.units.get(unit.name)];
  if (change.declares('remove', key)) return declaredRemoval(change, item);
  const stays = fateOf(item, successor) === 'stays';
  if (change.declares('abandon', key)) {
    const fix = `Put it back, and give "${unit.name}" prune: false and no cascade. ${SHIP} Then take it out.`;
    if (goesWithNamespace(change, ref))
      change.refuse(
        'removal-phase',
        item,
        `${what} would be deleted with its namespace.`,
        'Abandon the namespace too.',
      );
    else if (!stays) change.refuse('removal-phase', item, `${what} would be deleted, not abandoned.`, fix);
    return;
  }
  if (!isGuarded(ref)) return;
  const twin =
    ref.kind === 'Release' &&
    [...change.items.values()].find(
      (other) => other.ref.kind === ref.kind && other.ref.name === ref.name && !change.old.has(other.key),
    );
  if (twin) {
    return change.replacement(
      'reinstall',
      item,
      `Moving the release "${ref.name ?? ''}" from ${ref.namespace ?? ''} to ${twin.ref.namespace ?? ''} installs it anew, without its data.`,
    );
  }
  const cause = successor ? `${what} is no longer in "${unit.name}"` : `"${unit.name}" is gone, and held ${what}`;
  const withUnit = successor ? '' : `, ${refAsCode(Ref.unit(unit.name))}`;
  const fixes = [
    ...(successor?.unread?.some((part) => unit.lockedFolders?.includes(part))
      ? ['If it is in a folder that changed, run "keelson lock".']
      : []),
    stays
      ? `To delete it, put it back and declare cluster.allowRemoval(${code}${withUnit}). ${SHIP} Then take it out.`
      : `To delete it, declare cluster.allowRemoval(${code}).`,
    `To leave it running, declare cluster.abandon(${code}).`,
  ];
  change.refuse(
    'unsafe-removal',
    item,
    `${cause}. ${stays ? 'Nothing would manage it any more.' : 'The engine would delete it.'}`,
    fixes.join('\n'),
  );
}

/** What a chart no longer renders is deleted like anything else, and so is all that a removed release holds. */
export function reviewChartContents(change: Change, unit: UnitRecord): void {
  const now = change.after.units.flatMap(({ releases }) => releases);
  for (const { name, namespace, holds = [] } of unit.releases) {
    const [release, next] = [
      Ref.release(namespace, name),
      now.find((other) => other.name === name && other.namespace === namespace),
    ];
    if (next && !next.holds && holds[0] !== undefined && !change.declares('replace', refKey(release))) {
      const message = `The chart of "${name}" held ${describeRef(refFromKey(holds[0]))}, and the lock does not say whether it still does.`;
      change.refuse(
        'stale-lock',
        { ref: release, unit },
        message,
        `Run "keelson lock". To do without, declare cluster.allowReplacement(${refAsCode(release)}).`,
      );
    }
    const isUninstalled = !next && change.declares('remove', refKey(release));
    const lost = holds.filter((held) =>
      isUninstalled ? refFromKey(held).kind !== 'StatefulSet' : next?.holds?.includes(held) === false,
    );
    const undeclared = lost.filter((key) => !change.declares('remove', key)).map(refFromKey);
    const all = (undeclared.length > 0 ? undeclared : lost.map(refFromKey)).map(describeRef).join(', ');
    const [place, message] = [
      { ref: undeclared[0] ?? release, unit },
      `The release "${name}" no longer holds ${all}, which the engine may delete.`,
    ];
    if (undeclared.length > 0)
      change.refuse(
        'unsafe-removal',
        place,
        message,
        `Undo the change, or declare cluster.allowRemoval(${undeclared.map(refAsCode).join(', ')}).`,
      );
    else if (lost.length > 0) change.allow(place, message);
  }
}

/** Content that cannot be read may hold anything. */
function reviewUnread(change: Change, item: Item, successor: UnitRecord): void {
  const { unit } = item;
  const parts = [...(successor.unread ?? []), ...(successor.lockedFolders ?? [])];
  const [gone] = (unit.unread ?? []).filter((part) => !parts.includes(part) || unit.namespace !== successor.namespace);
  if (fateOf(item, successor) === 'stays') return;
  if (unit.inRoot && !successor.inRoot)
    change.replacement('unsafe-move', item, `"${unit.name}" leaves the root sync, which deletes its objects.`);
  else if (gone !== undefined)
    change.replacement(
      'unsafe-removal',
      item,
      `"${unit.name}" loses ${gone}, or its namespace. The engine would delete content that Keelson cannot read.`,
    );
  else if (unit.placement !== successor.placement)
    change.replacement(
      'unsafe-removal',
      item,
      `"${unit.name}" gets ${successor.placement ?? 'its own names back'}, which replaces all its objects.`,
    );
}

export function reviewUnit(change: Change, unit: UnitRecord): void {
  const [item, successor] = [unitItem(unit), change.units.get(unit.name)];
  const declaration = `cluster.allowRemoval(${refAsCode(item.ref)})`;
  if (successor) reviewUnread(change, item, successor);
  else if (change.declares('remove', item.key)) return declaredRemoval(change, item);
  else if (unit.cascades && unit.unread?.length) {
    return change.refuse(
      'unsafe-removal',
      item,
      `Removing "${unit.name}" deletes content that Keelson cannot read.`,
      `Declare ${declaration}.`,
    );
  }
  if (fateOf(item, successor) !== 'stays' || change.declares('abandon', item.key)) return;
  const isRenamed = change.after.units.some(({ movedFrom }) => movedFrom?.includes(unit.splitFrom ?? unit.name));
  const objects = unit.objects
    .filter((key) => !change.items.has(key) && !change.declares('abandon', key))
    .map(refFromKey);
  const left = [
    ...objects.filter((ref) => !isGuarded(ref) && !goesWithNamespace(change, ref)).map(describeRef),
    ...(isRenamed || successor ? [] : (unit.unread ?? [])),
  ];
  if (left.length === 0) return;
  const fix = successor
    ? 'Delete them by hand.'
    : `To delete them, put the unit back for one commit with ${declaration}, or delete them by hand.`;
  change.warn(
    'left-behind',
    item,
    `"${unit.name}" ${successor ? 'does not prune' : 'is gone'}, and these stay in the cluster: ${left.join(', ')}.`,
    fix,
  );
}
