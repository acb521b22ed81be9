import type { Edge, OrderedUnit, UnitPlan } from '../model/plan';
import { NAMESPACES_UNIT } from './namespaces';

/** What a unit that goes before the engine waits for must go before the engine too. */
export function unitsBeforeEngine(
  units: readonly UnitPlan[],
  engineUnit: string,
  edgesOf: (unit: string) => readonly Edge[],
): Set<string> {
  const early = new Set(units.filter(({ beforeEngine }) => beforeEngine).map(({ name }) => name));
  for (const name of early)
    for (const { unit } of edgesOf(name)) if (unit !== NAMESPACES_UNIT && unit !== engineUnit) early.add(unit);
  return early;
}

export function sendBeforeEngine(unit: OrderedUnit): OrderedUnit {
  return {
    ...unit,
    beforeEngine: true,
    releases: unit.releases.map((release) => ({ ...release, beforeEngine: true })),
  };
}
