import type { Edge } from '../../model/cluster/engine-view';
import type { PlacedCluster, PlacedUnit, ResolvedUnit } from '../../model/cluster/stages';
import { groupBy, reachable } from '../../model/collections';
import { DECLARED, Graph } from './graph';

// Units whose syncs other units apply, as on a cluster that was running before Keelson.

export const APPLIED_BY = 'that unit applies its sync';

/** A unit may wait for the syncs that it applies. So to wait for it is also to wait for them. */
export class Nesting {
  private readonly holders: ReadonlyMap<string, string | undefined>;
  private readonly held: ReadonlyMap<string, readonly ResolvedUnit[]>;
  /** With the waits that follow from that. */
  private readonly implied: Graph;

  constructor(
    private readonly graph: Graph,
    units: readonly ResolvedUnit[],
  ) {
    this.holders = new Map(units.map(({ name, holder }) => [name, holder]));
    this.held = groupBy(units, ({ holder }) => holder ?? '');
    this.implied = new Graph(units.map(({ name }) => name));
    for (const { name, holder } of units) if (holder !== undefined) graph.add(name, holder, APPLIED_BY);
    for (const { name } of units)
      for (const { unit } of graph.edgesOf(name))
        for (const other of this.awaited(name, unit)) this.implied.add(name, other, '');
  }

  private awaited(name: string, other: string): string[] {
    const isAbove = reachable([name], (one) => [this.holders.get(one) ?? []].flat()).has(other);
    return isAbove ? [other] : [...reachable([other], (one) => this.held.get(one)?.map((unit) => unit.name) ?? [])];
  }

  addWherePossible(name: string, edges: readonly Edge[]): void {
    for (const edge of edges) {
      const awaited = this.awaited(name, edge.unit);
      if (awaited.some((other) => this.implied.waitingFor(name).has(other))) continue;
      for (const other of awaited) this.implied.add(name, other, '');
      this.graph.addWherePossible(name, [edge]);
    }
  }
}

/** Those of a unit's edges that its sync must name. A unit above it has applied it already, and may be waiting for it. */
export function namedDependencies(unit: PlacedUnit, { units }: PlacedCluster): PlacedUnit[] {
  const byName = (name: string | undefined): PlacedUnit[] => units.filter((other) => other.name === name);
  const above = reachable(byName(unit.holder), ({ holder }) => byName(holder));
  const isRoot = (other: PlacedUnit): boolean => other.hasTemplate === true && other.holder === undefined;
  return unit.dependsOn.flatMap(({ unit: name, reason }) =>
    byName(name).filter((other) => reason === DECLARED || !(above.has(other) || isRoot(other))),
  );
}
