import type { Edge } from '../../model/cluster/engine-view';
import { goesBeforeEngine } from '../../model/cluster/queries';
import type { ResolvedCluster, ResolvedUnit } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import { error, type Finding } from '../../model/findings/finding';
import { describeRef, type Ref } from '../../model/kubernetes/ref';
import { unitsBeforeEngine } from './before-engine';
import { DECLARED, Graph } from './graph';
import { type Need, unitNeeds } from './needs';
import { Nesting } from './nested';
import { Providers } from './providers';
import { unmetNeeds } from './unmet';
import { mayNeedAnything } from './unread';

/** What charts commonly use without saying so. A chart that starts before these may never become healthy. */
const PLATFORM_KINDS = new Set([
  'StorageClass',
  'IPAddressPool',
  'GatewayClass',
  'Gateway',
  'ClusterIssuer',
  'IngressClass',
]);

const isPlatform = ({ kind = '', name }: Ref): boolean => name === undefined || PLATFORM_KINDS.has(kind);
const reasonFor = ({ by, ref }: Need): string => `${by} needs ${describeRef(ref)}`;

function addExplicitEdges(graph: Graph, units: readonly ResolvedUnit[]): void {
  const secondHalves = new Map(units.map((unit) => [unit.splitFrom, unit.name]));
  for (const { name, splitFrom, after } of units) {
    if (splitFrom !== undefined) graph.add(name, splitFrom, 'its objects wait for the chart');
    for (const { unit, releasesOnly } of after) {
      const halves = releasesOnly ? [unit] : [unit, secondHalves.get(unit) ?? unit];
      for (const half of halves) graph.add(name, half, DECLARED);
    }
  }
}

function twoChartsInOneUnit(need: Need, unit: ResolvedUnit): Finding {
  const message = `${reasonFor(need)}, which another release of "${unit.name}" provides. One unit's releases start together.`;
  return error('release-order', need.subject, message, 'Give each release a unit of its own.');
}

/** Joins every need to its provider, and reports the needs that have none. */
export function inferEdges(cluster: ResolvedCluster, findings: Finding[]): Graph {
  const graph = new Graph(cluster.units.map(({ name }) => name));
  const providers = new Providers(cluster);
  const opaque = cluster.units.filter((unit) => !unit.hasTemplate && mayNeedAnything(unit));
  const [stale, precautions]: [[unit: string, edges: Edge[]][], [unit: string, edges: Edge[]][]] = [[], []];

  addExplicitEdges(graph, cluster.units);
  const ofTemplates: [unit: string, edges: Edge[]][] = [];
  const unprovided = new Map(cluster.units.map((unit): [ResolvedUnit, Need[]] => [unit, []]));
  for (const unit of cluster.units) {
    for (const need of unitNeeds(unit)) {
      const found = providers.of(need.ref);
      const isMetWithin = (!need.optional || need.isStale === true) && found.some((provider) => provider.unit === unit);
      const edges = isMetWithin ? [] : found.map(({ unit: { name } }) => ({ unit: name, reason: reasonFor(need) }));
      if (unit.hasTemplate) ofTemplates.push([unit.name, need.optional ? [] : edges]);
      else if (need.optional) (need.isStale ? stale : precautions).push([unit.name, edges]);
      else for (const edge of edges) graph.add(unit.name, edge.unit, edge.reason);
      if (found.length === 0) unprovided.get(unit)?.push(need);

      const fromSibling = found.some((by) => by.unit === unit && by.release?.listsAll && by.release !== need.subject);
      // Terraform installs the engine's releases one after the other.
      if (
        fromSibling &&
        !unit.hasTemplate &&
        !need.optional &&
        need.ref.name === undefined &&
        unit.name !== cluster.engineUnit
      )
        findings.push(twoChartsInOneUnit(need, unit));
    }
  }
  for (const { need, unit, candidates, finding } of unmetNeeds(
    cluster,
    providers,
    (unit) => unprovided.get(unit) ?? [],
  )) {
    if (finding) findings.push(finding);
    const reason = `${reasonFor(need)}, which may come from there`;
    if (!unit.hasTemplate)
      precautions.push([unit.name, candidates.map(({ name }) => ({ unit: name, reason, isCautious: true }))]);
  }

  if (ofTemplates.length > 0 || cluster.units.some(({ holder }) => holder !== undefined)) {
    const nesting = new Nesting(graph, cluster.units);
    for (const [unit, edges] of ofTemplates) nesting.addWherePossible(unit, edges);
  }
  const basics = providers.all.filter(({ ref }) => isPlatform(ref));
  const platform = uniqueBy(basics, ({ unit }) => unit.name).map(({ unit, ref }) => ({
    unit: unit.name,
    reason: `its unread content may need ${describeRef(ref)}`,
    isCautious: true,
  }));
  for (const [unit, edges] of [...stale, ...precautions]) graph.addWherePossible(unit, edges);
  // What runs before the engine cannot depend on anything that the engine delivers.
  const early = unitsBeforeEngine(cluster.units, cluster.engineUnit, (name) => graph.edgesOf(name));
  for (const unit of opaque) {
    if (!early.has(unit.name) && !goesBeforeEngine(unit)) graph.addWherePossible(unit.name, platform);
  }
  return graph;
}
