import type { Edge } from '../../model/cluster/engine-view';
import { NAMESPACES_UNIT } from '../../model/cluster/queries';
import type { PlacedUnit, ResolvedUnit } from '../../model/cluster/stages';
import { reachable } from '../../model/collections';

/** What a unit that goes before the engine waits for must go before the engine too. */
export function unitsBeforeEngine(
  units: readonly ResolvedUnit[],
  engineUnit: string,
  edgesOf: (unit: string) => readonly Edge[],
): Set<string> {
  const start = units.filter(({ beforeEngine }) => beforeEngine).map(({ name }) => name);
  return reachable(start, (name) =>
    edgesOf(name)
      .map(({ unit }) => unit)
      .filter((unit) => unit !== NAMESPACES_UNIT && unit !== engineUnit),
  );
}

export function sendBeforeEngine(unit: PlacedUnit): PlacedUnit {
  return {
    ...unit,
    beforeEngine: true,
    releases: unit.releases.map((release) => ({ ...release, beforeEngine: true })),
  };
}
