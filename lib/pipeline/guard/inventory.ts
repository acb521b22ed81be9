import type { Facts, PlanRecord, UnitRecord } from '../../model/formats/plan-record';
import { isDataKind } from '../../model/kubernetes/data-kinds';
import { Ref, refFromKey, refKey } from '../../model/kubernetes/ref';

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

/** Removing one of these must be declared, but the engine is not told to keep it. */
const STATEFUL_KINDS = ['StatefulSet', 'Release', 'HelmRelease'];

/** Going by the kind alone. A kind without a name stands for its CRD. */
export function isGuardedKind(ref: Ref): boolean {
  return ref.kind !== undefined && (ref.name === undefined || STATEFUL_KINDS.includes(ref.kind) || isDataKind(ref));
}

/** An object or a Helm release of a tree. */
export interface Item {
  readonly key: string;
  readonly ref: Ref;
  readonly unit: UnitRecord;
  /** For messages, if it is inside a chart. */
  readonly note?: string;
  /** It has the engine's do-not-delete annotation. */
  readonly isKept: boolean;
  /** Deleting it deletes data. */
  readonly holdsData: boolean;
  /** It may leave the code only with a declaration. */
  readonly isGuarded: boolean;
  readonly fixed: Readonly<Facts>;
  readonly watched: Readonly<Facts>;
}

export function releaseKeyOf({ namespace, name }: Record<'namespace' | 'name', string>): string {
  return refKey(Ref.release(namespace, name));
}

export function itemsOf({ units }: PlanRecord): Map<string, Item> {
  const items = new Map<string, Item>();
  for (const unit of units) {
    const [kept, data] = [new Set(unit.kept), new Set(unit.data)];
    const releases = unit.releases.map(releaseKeyOf);
    for (const key of [...unit.objects, ...releases]) {
      const [ref, fixed = {}, watched = {}] = [refFromKey(key), unit.fixed?.[key], unit.watched?.[key]];
      const holdsData = data.has(key) || isDataKind(ref) || watched.whenDeleted === 'Delete';
      const isGuarded = holdsData || isGuardedKind(ref);
      items.set(key, { key, ref, unit, isKept: kept.has(key), holdsData, isGuarded, fixed, watched });
    }
  }
  return items;
}

export type Fate = 'deleted' | 'stays' | 'either';

/** What the engine does to an item that leaves its unit. Its old and its new settings may each be in force at that moment. */
export function fateOf({ unit, isKept }: Item, successor: UnitRecord | undefined): Fate {
  if (isKept) return 'stays';
  if (!successor) return unit.cascades ? 'deleted' : 'stays';
  if (unit.prune !== successor.prune) return 'either';
  return unit.prune ? 'deleted' : 'stays';
}

export function unitItem(unit: UnitRecord): Item {
  const ref = Ref.unit(unit.name);
  return { key: refKey(ref), ref, unit, isKept: false, holdsData: false, isGuarded: false, fixed: {}, watched: {} };
}

/** The name that the code gives a unit, also for its second half. */
export function declaredName({ name, splitFrom }: Pick<UnitRecord, 'name' | 'splitFrom'>): string {
  return splitFrom ?? name;
}
