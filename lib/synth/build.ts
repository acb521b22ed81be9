import { checkCluster } from '../check/cluster';
import { checkCommittable } from '../check/committable';
import { checkFleet } from '../check/fleet';
import { checkOwners } from '../check/owners';
import { unsuppressed } from '../check/suppress';
import { uniqueBy } from '../model/collections';
import { hasErrors, KeelsonError, type Finding, type Unchecked } from '../model/finding';
import { emptyUnit, type ClusterPlan, type EngineOutput, type OrderedCluster, type UnitPlan } from '../model/plan';
import { orderCluster } from '../order/order';
import { unreadSources } from '../order/unread';
import { bootstrapSecrets } from './bootstrap';

/** A cluster as its constructs describe it. */
export interface CompiledCluster {
  readonly plan: ClusterPlan;
  /** Absent when the cluster has no engine, which is among the findings. */
  readonly render?: (cluster: OrderedCluster) => EngineOutput;
  readonly findings: readonly Finding[];
}

export interface BuiltCluster {
  readonly cluster: OrderedCluster;
  readonly output: EngineOutput;
}

export interface BuiltFleet {
  readonly clusters: readonly BuiltCluster[];
  /** Warnings only. */
  readonly findings: readonly Finding[];
  readonly unchecked: readonly Unchecked[];
}

/** The engine's own objects as a unit, so that rules can read them like any others. */
function engineObjects({ cluster, output }: BuiltCluster): UnitPlan {
  const { origin } = cluster.units.find(({ name }) => name === cluster.engineUnit) ?? cluster;
  const manifests = [...output.rootObjects, ...[...(output.unitObjects?.values() ?? [])].flat()];
  return { ...emptyUnit('', origin), objects: manifests.map((manifest) => ({ manifest, origin })) };
}

function build({ plan, render }: CompiledCluster, findings: Finding[]): BuiltCluster[] {
  const { cluster, findings: orderFindings } = orderCluster(plan);
  const own = [...orderFindings, ...checkCluster(cluster)];
  findings.push(...own);
  // An engine cannot render values that are not plain data, nor two units of one name.
  if (!render || own.some(({ code }) => ['invalid-value', 'secret-in-git', 'duplicate-unit'].includes(code))) return [];
  const built = { cluster, output: render(cluster) };
  const engine = engineObjects(built);
  findings.push(
    ...built.output.findings,
    // A faulty value of a unit would be reported a second time, inside the engine's object.
    ...(own.some(({ code }) => code === 'terraform-token') ? [] : checkCommittable({ ...cluster, units: [engine] })),
    ...checkOwners({ ...cluster, units: [engine, ...cluster.units] }, bootstrapSecrets(cluster, built.output)),
  );
  return [built];
}

/** Orders, checks and renders. Throws one error that lists every finding if any of them is an error. */
export function buildFleet(compiled: readonly CompiledCluster[]): BuiltFleet {
  const plans = compiled.map(({ plan }) => plan);
  const all = compiled.flatMap((cluster) => cluster.findings);
  const clusters = compiled.flatMap((cluster) => build(cluster, all));
  const findings = unsuppressed([...all, ...checkFleet(plans)], plans);
  if (hasErrors(findings)) throw new KeelsonError(findings);
  const unread = clusters.flatMap(({ cluster }) => cluster.units.flatMap(unreadSources));
  return {
    clusters,
    findings,
    unchecked: uniqueBy(unread, ({ what }) => what).map(({ what, why }) => ({ what, why })),
  };
}

export function buildOne(compiled: CompiledCluster): BuiltCluster {
  const [built] = buildFleet([compiled]).clusters;
  if (!built) throw new KeelsonError(compiled.findings);
  return built;
}
