import type { PlanRecord, UnitRecord } from '../model/plan-record';
import { Ref, refFromKey, refKey } from '../model/ref';

/** Deleting one of these deletes data. Keelson has the engine keep them. */
export const KEPT_KINDS = ['Namespace', 'PersistentVolume', 'PersistentVolumeClaim', 'CustomResourceDefinition'];
const GUARDED_KINDS = [...KEPT_KINDS, 'StatefulSet', 'Release', 'HelmRelease'];

/** A kind stands for its CRD. */
export function isGuarded({ kind, name }: Ref): boolean {
  return kind !== undefined && (name === undefined || GUARDED_KINDS.includes(kind));
}

/** An object or a Helm release of a tree. */
export interface Item {
  readonly key: string;
  readonly ref: Ref;
  readonly unit: UnitRecord;
  readonly isKept: boolean;
  readonly fixed: Readonly<Record<string, string>>;
}

export function itemsOf({ units }: PlanRecord): Map<string, Item> {
  const items = new Map<string, Item>();
  for (const unit of units) {
    const kept = new Set(unit.kept);
    for (const key of [
      ...unit.objects,
      ...unit.releases.map(({ namespace, name }) => refKey(Ref.release(namespace, name))),
    ]) {
      items.set(key, { key, ref: refFromKey(key), unit, isKept: kept.has(key), fixed: unit.fixed?.[key] ?? {} });
    }
  }
  return items;
}

/** What the engine does to an item that leaves its unit. Its old and its new settings may each be in force at that moment. */
export function fateOf({ unit, isKept }: Item, successor: UnitRecord | undefined): 'deleted' | 'stays' | 'either' {
  if (isKept) return 'stays';
  if (!successor) return unit.cascades ? 'deleted' : 'stays';
  if (unit.prune !== successor.prune) return 'either';
  return unit.prune ? 'deleted' : 'stays';
}

export function unitItem(unit: UnitRecord): Item {
  const ref = Ref.unit(unit.name);
  return { key: refKey(ref), ref, unit, isKept: false, fixed: {} };
}
