import { isDeepStrictEqual } from 'node:util';
import type { PlannedObject } from '../../model/cluster/spec';
import { at, isRecord, type Manifest } from '../../model/kubernetes/manifest';
import { factsOf, type ObjectFacts } from './object-facts';

// A variable whose value is encrypted or outside Git stays in the object as `${NAME}`.

export const UNREAD_VARIABLE = 'a variable that Keelson cannot read may keep the value the same';

const variablesIn = (value: unknown): string =>
  typeof value === 'string' ? (value.match(/\$\{\w+\}/g) ?? []).join() : '';

/** `now`, with the old value wherever a variable comes or goes. */
function atBest(was: unknown, now: unknown): unknown {
  if (Array.isArray(now)) return now.map((item, index) => atBest(Array.isArray(was) ? was[index] : undefined, item));
  if (isRecord(now))
    return Object.fromEntries(Object.entries(now).map(([key, child]) => [key, atBest(at(was, key), child)]));
  return was !== undefined && variablesIn(was) !== variablesIn(now) ? was : now;
}

/** Whether all that the guard compares is unchanged, if those variables have the right values. */
export function differsOnlyByVariables(was: PlannedObject, now: PlannedObject): boolean {
  if (!was.unsubstituted && !now.unsubstituted) return false;
  const facts = (manifest: Manifest): ObjectFacts => factsOf({ manifest }, false, undefined);
  const best = facts(atBest(was.manifest, now.manifest) as Manifest);
  return isDeepStrictEqual(best, facts(was.manifest)) && !isDeepStrictEqual(best, facts(now.manifest));
}
