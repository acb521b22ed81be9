import type { Edge } from '../../model/cluster/engine-view';
import { NAMESPACES_UNIT } from '../../model/cluster/queries';
import type { PlacedCluster, PlacedUnit, ResolvedCluster, ResolvedUnit } from '../../model/cluster/stages';
import { compareText, extended, repeats } from '../../model/collections';
import { error, type Finding } from '../../model/findings/finding';
import { sendBeforeEngine, unitsBeforeEngine } from './before-engine';
import { inferEdges } from './edges';
import { addNamespaces } from './namespaces';
import { settleScopes } from './scope';
import { splitUnits } from './split';

function duplicateUnits(cluster: ResolvedCluster): Finding[] {
  return repeats(cluster.units, ({ name }) => name).map(([first, again]) => {
    const half = first.splitFrom ?? again.splitFrom;
    let other = first.origin.path;
    if (first.name === NAMESPACES_UNIT) other = 'the unit in which Keelson creates namespaces';
    else if (half !== undefined) other = `the second half of "${half}"`;
    return error('duplicate-unit', again, `The unit name "${again.name}" is taken by ${other}.`, 'Choose another id.');
  });
}

function cycleFinding(cycle: readonly Edge[], cluster: ResolvedCluster): Finding {
  const names = [cycle.at(-1)?.unit, ...cycle.map(({ unit }) => unit)];
  const steps = cycle.map(({ unit, reason }, index) => `  "${names[index] ?? ''}" waits for "${unit}": ${reason}`);
  const message = [`These units wait for each other: ${names.join(' -> ')}`, ...steps].join('\n');
  const fix = 'Move one of the needed things into a unit of its own, or drop an explicit dependency.';
  return error('cycle', cluster.units.find(({ name }) => name === names[0]) ?? cluster, message, fix);
}

/** Completes the units of a cluster and puts them in install order. With a cycle among the findings, waves mean nothing. */
export function orderCluster(plan: ResolvedCluster): { cluster: PlacedCluster; findings: Finding[] } {
  const findings: Finding[] = [];
  // Sorted, so that neither an edge nor its reason depends on the order of declarations.
  const sorted = { ...plan, units: plan.units.toSorted((a, b) => compareText(a.name, b.name)) };
  const complete = splitUnits(addNamespaces(settleScopes(sorted, findings), findings));
  findings.push(...duplicateUnits(complete));
  const graph = inferEdges(complete, findings);
  findings.push(...graph.cycles().map((cycle) => cycleFinding(cycle, complete)));
  const waves = graph.waves();
  const early = unitsBeforeEngine(complete.units, plan.engineUnit, (name) => graph.edgesOf(name));
  const placed = (unit: ResolvedUnit): PlacedUnit =>
    extended(unit, { prune: unit.policy.prunes, dependsOn: graph.edgesOf(unit.name), wave: waves.get(unit.name) ?? 0 });
  const units = complete.units
    .map((unit) => (early.has(unit.name) ? sendBeforeEngine(placed(unit)) : placed(unit)))
    .sort((a, b) => a.wave - b.wave || compareText(a.name, b.name));
  return { cluster: { ...complete, units, unprotected: new Set() }, findings };
}
