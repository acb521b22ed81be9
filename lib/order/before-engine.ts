import type { OrderedUnit } from '../model/plan';
import { NAMESPACES_UNIT } from './namespaces';

/** What a unit that goes before the engine waits for must go before the engine too. `units` are in install order. */
export function spreadBeforeEngine(units: readonly OrderedUnit[], engineUnit: string): OrderedUnit[] {
  const early = new Set<string>();
  for (const { name, beforeEngine, dependsOn } of units.toReversed()) {
    if (!beforeEngine && !early.has(name)) continue;
    early.add(name);
    for (const { unit } of dependsOn) if (unit !== NAMESPACES_UNIT && unit !== engineUnit) early.add(unit);
  }
  return units.map((unit) =>
    early.has(unit.name)
      ? { ...unit, beforeEngine: true, releases: unit.releases.map((release) => ({ ...release, beforeEngine: true })) }
      : unit,
  );
}
