import type { Edge } from '../../model/cluster/engine-view';
import { compareText, reachable } from '../../model/collections';

/** Which unit waits for which, and why. */
export class Graph {
  private readonly reasons = new Map<string, Map<string, Edge>>();
  private readonly dependents = new Map<string, Set<string>>();
  private readonly closures = new Map<string, Set<string>>();

  constructor(units: readonly string[]) {
    for (const unit of units.toSorted()) {
      this.reasons.set(unit, new Map());
      this.dependents.set(unit, new Set());
    }
  }

  /** The first reason given for an edge is the one that stays. */
  add(unit: string, dependency: string, reason: string, isCautious?: boolean): void {
    const reasons = this.reasons.get(unit);
    if (unit === dependency || !reasons || reasons.has(dependency)) return;
    reasons.set(dependency, { unit: dependency, reason, ...(isCautious && { isCautious }) });
    if (this.closures.size > 0) this.closures.clear();
    this.dependents.get(dependency)?.add(unit);
  }

  /** The unit itself, and all that wait for it, however indirectly. */
  waitingFor(unit: string): ReadonlySet<string> {
    const waiting = this.closures.get(unit) ?? reachable([unit], (other) => this.dependents.get(other) ?? []);
    this.closures.set(unit, waiting);
    return waiting;
  }

  /** For edges that are only a precaution: those that would close a cycle are left out. */
  addWherePossible(unit: string, edges: readonly Edge[]): void {
    if (edges.length === 0) return;
    const waitingForUnit = this.waitingFor(unit);
    for (const edge of edges)
      if (!waitingForUnit.has(edge.unit)) this.add(unit, edge.unit, edge.reason, edge.isCautious);
  }

  edgesOf(unit: string): Edge[] {
    return [...(this.reasons.get(unit)?.values() ?? [])].sort((a, b) => compareText(a.unit, b.unit));
  }

  /** Each unit's earliest wave. A unit on or behind a cycle has none. */
  private earliestWaves(): Map<string, number> {
    const unmet = new Map([...this.reasons].map(([unit, reasons]) => [unit, reasons.size]));
    const waves = new Map([...unmet].filter(([, count]) => count === 0));
    // Units are visited in the order of their waves, so the dependency that completes a unit is its latest.
    for (const [unit, wave] of waves) {
      for (const dependent of this.dependents.get(unit) ?? []) {
        const left = (unmet.get(dependent) ?? 0) - 1;
        unmet.set(dependent, left);
        if (left === 0) waves.set(dependent, wave + 1);
      }
    }
    return waves;
  }

  /** A unit that nothing waits for goes into the last wave, where its failure holds nothing else up. */
  waves(): Map<string, number> {
    const waves = this.earliestWaves();
    const last = [...waves.values()].at(-1) ?? 0;
    return new Map([...waves].map(([unit, wave]) => [unit, this.dependents.get(unit)?.size ? wave : last]));
  }

  /** Disjoint cycles, each as the edges that lead from its last unit back to that unit. */
  cycles(): Edge[][] {
    const placed = this.earliestWaves();
    const visited = new Set<string>();
    const cycles: Edge[][] = [];
    for (const start of this.reasons.keys()) {
      const path: Edge[] = [];
      let edge: Edge | undefined = placed.has(start) ? undefined : { unit: start, reason: '' };
      for (; edge && !visited.has(edge.unit); edge = this.edgesOf(edge.unit).find(({ unit }) => !placed.has(unit))) {
        visited.add(edge.unit);
        path.push(edge);
      }
      const entry = path.findIndex(({ unit }) => unit === edge?.unit);
      if (edge && entry >= 0) cycles.push([...path.slice(entry + 1), edge]);
    }
    return cycles;
  }
}

export const DECLARED = 'declared with addDependency';
