import type { PlanRecord, UnitRecord } from '../../model/formats/plan-record';
import { itemsOf, releaseKeyOf, unitItem } from './inventory';

function keysOf(record: PlanRecord): string[] {
  return [
    ...itemsOf(record).keys(),
    ...record.units.flatMap((unit) => [
      unitItem(unit).key,
      ...(unit.unread ?? []).map((part) => `${unitItem(unit).key} ${part}`),
      ...unit.releases.flatMap(({ holds = [] }) => holds),
    ]),
  ];
}

/** What may have been there before, in a folder or a chart that was not locked. */
function cameIntoView(before: PlanRecord, { name, objects, lockedFolders, releases }: UnitRecord): string[] {
  const unlocked = before.units.flatMap((unit) => unit.releases.filter(({ holds }) => !holds).map(releaseKeyOf));
  const wasUnread = lockedFolders && before.units.some((unit) => unit.name === name && unit.unread);
  return [
    ...(wasUnread ? objects : []),
    ...releases.filter((release) => unlocked.includes(releaseKeyOf(release))).flatMap(({ holds = [] }) => holds),
  ];
}

/** The keys of the objects, releases, units and unread parts that a change has added for certain. */
export function additionsOf(before: PlanRecord, after: PlanRecord): string[] {
  const old = new Set([...keysOf(before), ...after.units.flatMap((unit) => cameIntoView(before, unit))]);
  return keysOf(after).filter((key) => !old.has(key));
}
