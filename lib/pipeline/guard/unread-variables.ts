import type { PlannedObject } from '../../model/cluster/spec';
import { lowered } from '../../model/findings/finding';
import type { Facts } from '../../model/formats/plan-record';
import { at, isRecord, type Manifest } from '../../model/kubernetes/manifest';
import type { Change } from './change';
import { reviewFields } from './field-changes';
import type { Item } from './inventory';
import { factsOf } from './object-facts';

// A variable whose value is encrypted or outside Git stays in the object as `${NAME}`.

export const UNREAD_VARIABLE = 'a variable that Keelson cannot read may keep the value the same';

const variablesIn = (value: unknown): string =>
  typeof value === 'string' ? (value.match(/\$\{\w+\}/g) ?? []).join() : '';

function withOldValues(was: unknown, now: unknown): unknown {
  if (Array.isArray(now))
    return now.map((item, index) => withOldValues(Array.isArray(was) ? was[index] : undefined, item));
  if (isRecord(now))
    return Object.fromEntries(Object.entries(now).map(([key, child]) => [key, withOldValues(at(was, key), child)]));
  return was !== undefined && variablesIn(was) !== variablesIn(now) ? was : now;
}

/** The new object, with the old value wherever such a variable comes or goes. */
export const atBest = (was: PlannedObject, now: PlannedObject): Manifest =>
  (was.unsubstituted ?? now.unsubstituted) ? (withOldValues(was.manifest, now.manifest) as Manifest) : now.manifest;

/** As `reviewFields`, but a fact that differs only by such a variable gives a warning. */
export function reviewFieldsWithVariables(
  change: Change,
  [item, now]: readonly [Item, Item],
  [was, fresh]: readonly [PlannedObject, PlannedObject],
): void {
  const manifest = atBest(was, fresh);
  if (manifest === fresh.manifest) return reviewFields(change, item, now);
  const best = factsOf({ ...fresh, manifest }, false, undefined);
  const withOld = (part: 'fixed' | 'watched'): Facts => ({
    ...now[part],
    ...Object.fromEntries(Object.entries(item[part]).filter(([name, value]) => best[part][name] === value)),
  });
  const certain = { ...now, fixed: withOld('fixed'), watched: withOld('watched') };
  reviewFields(change, item, certain);
  const count = change.findings.length;
  reviewFields(change, certain, now);
  change.findings.push(...change.findings.splice(count).map((one) => lowered(one, UNREAD_VARIABLE)));
}
