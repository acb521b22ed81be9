import { checkConstructs, checkContent, withoutPlaceholders } from '../check/cluster';
import { checkCommittable } from '../check/committable';
import { checkFleet } from '../check/fleet';
import { checkOwners } from '../check/owners';
import { unsuppressed } from '../check/suppress';
import { applyMoves, prepareRemovals } from '../guard/intents';
import { withFacts } from '../lock/apply';
import { readLock } from '../lock/lock-file';
import { uniqueBy } from '../model/collections';
import { hasErrors, KeelsonError, type Finding, type Unchecked } from '../model/finding';
import {
  emptyUnit,
  type ClusterPlan,
  type EngineOutput,
  type OrderedCluster,
  type RemotePlan,
  type UnitPlan,
} from '../model/plan';
import { orderCluster } from '../order/order';
import { unreadSources } from '../order/unread';
import { bootstrapSecrets } from './bootstrap';

/** A cluster as its constructs describe it. */
export interface CompiledCluster {
  readonly plan: ClusterPlan;
  readonly lockFile: string;
  readonly globs: readonly RemotePlan[];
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
  readonly findings: readonly Finding[];
  readonly unchecked: readonly Unchecked[];
}

/** The engine's own objects as a unit, so that rules can read them like any others. */
function engineObjects({ cluster, output }: BuiltCluster): UnitPlan {
  const originOf = (name: string): UnitPlan['origin'] =>
    (cluster.units.find((unit) => unit.name === name) ?? cluster).origin;
  const origin = originOf(cluster.engineUnit);
  const objects = [
    ...output.rootObjects.map((manifest) => ({ manifest, origin })),
    ...[...(output.unitObjects ?? [])].flatMap(([unit, manifests]) =>
      manifests.map((manifest) => ({ manifest, origin: originOf(unit) })),
    ),
  ];
  return { ...emptyUnit('', origin), objects };
}

function build({ plan, render, lockFile }: CompiledCluster, all: Finding[], unchecked: Unchecked[]): BuiltCluster[] {
  const unwritable = checkCommittable(plan);
  all.push(...unwritable);
  // No rule can read values that are not plain data.
  if (unwritable.length > 0) return [];
  const lock = readLock(lockFile);
  const ordered = orderCluster(
    applyMoves({ ...plan, units: plan.units.map((unit) => withFacts(unit, lock, all)) }, all),
  );
  const cluster = prepareRemovals(ordered.cluster, all);
  const findings = [...ordered.findings, ...checkConstructs(cluster)];
  const built =
    render && !findings.some(({ code }) => code === 'duplicate-unit')
      ? { cluster, output: render(cluster) }
      : undefined;
  const engine = built ? [engineObjects(built)] : [];
  const whole = { ...cluster, units: [...engine, ...cluster.units] };
  const patchedIn = checkCommittable({ ...cluster, units: engine });
  findings.push(
    ...(built?.output.findings ?? []),
    ...(patchedIn.length > 0 ? patchedIn : checkContent(whole, unchecked)),
    ...(built ? checkOwners(whole, bootstrapSecrets(cluster, built.output)) : []),
  );
  all.push(...withoutPlaceholders(findings, cluster));
  unchecked.push(...cluster.units.flatMap(unreadSources));
  return built ? [built] : [];
}

/** Orders, checks and renders, and gives all findings. With an error among them, the clusters mean nothing. */
export function reviewFleet(compiled: readonly CompiledCluster[], ofFleet: readonly Finding[] = []): BuiltFleet {
  const plans = compiled.map(({ plan }) => plan);
  // A fleet-wide construct says the same about many clusters.
  const all = uniqueBy(
    [...ofFleet, ...compiled.flatMap((cluster) => cluster.findings)],
    ({ path = '', message }) => `${path} ${message}`,
  );
  const unchecked: Unchecked[] = [];
  const clusters = compiled.flatMap((cluster) => build(cluster, all, unchecked));
  return {
    clusters,
    findings: unsuppressed([...all, ...checkFleet(plans)], plans),
    unchecked: uniqueBy(unchecked, ({ what }) => what).map(({ what, why }) => ({ what, why })),
  };
}

/** Throws one error that lists every finding if any of them is an error. */
export function buildFleet(compiled: readonly CompiledCluster[], ofFleet: readonly Finding[] = []): BuiltFleet {
  const built = reviewFleet(compiled, ofFleet);
  if (hasErrors(built.findings)) throw new KeelsonError(built.findings);
  return built;
}

export function buildOne(compiled: CompiledCluster): BuiltCluster {
  const [built] = buildFleet([compiled]).clusters;
  if (!built) throw new KeelsonError(compiled.findings);
  return built;
}
