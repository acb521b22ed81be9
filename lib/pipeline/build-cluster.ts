import {
  emptyUnit,
  type ClusterPlan,
  type EngineOutput,
  type OrderedCluster,
  type RemotePlan,
  type UnitPlan,
} from '../model/cluster/plan';
import { uniqueBy } from '../model/collections';
import { hasErrors, KeelsonError, type Finding, type Unchecked } from '../model/findings/finding';
import { readLock } from '../model/formats/lock';
import { bootstrapSecrets } from './emit/bootstrap';
import { applyMoves } from './guard/declared-moves';
import { prepareRemovals } from './guard/declared-removals';
import { unusedProtections } from './guard/protections';
import { orderCluster } from './order/order';
import { unreadSources } from './order/unread';
import { withFacts } from './resolve/apply';
import { checkConstructs, checkContent, withoutPlaceholders } from './rules/cluster';
import { checkCommittable } from './rules/committable';
import { checkFleet, outlineOf } from './rules/fleet';
import { checkOwners } from './rules/owners';
import { unsuppressed } from './rules/suppress';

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

export interface Review {
  readonly findings: readonly Finding[];
  readonly unchecked: readonly Unchecked[];
}

export interface BuiltFleet extends Review {
  readonly clusters: readonly BuiltCluster[];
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

function build(
  { plan, render, lockFile }: CompiledCluster,
  all: Finding[],
  unchecked: Unchecked[],
): BuiltCluster | undefined {
  const unwritable = checkCommittable(plan);
  all.push(...unwritable);
  // No rule can read values that are not plain data.
  if (unwritable.length > 0) return undefined;
  const lock = readLock(lockFile);
  const ordered = orderCluster(
    applyMoves({ ...plan, units: plan.units.map((unit) => withFacts(unit, lock, all)) }, all),
  );
  const cluster = prepareRemovals(ordered.cluster, all);
  const findings = [...ordered.findings, ...checkConstructs(cluster), ...unusedProtections(cluster)];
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
  return built;
}

/** Orders, checks and renders clusters one by one, and keeps of each only what the rules for the whole fleet read. */
export class FleetReview {
  readonly outlines: ClusterPlan[] = [];
  /** With an error, nothing will be written. */
  hasErrors = false;
  private readonly ofConstructs: Finding[] = [];
  private readonly ofPlans: Finding[] = [];
  private readonly unchecked = new Map<string, Unchecked>();

  /** With an error among the findings, the result means nothing. */
  add(compiled: CompiledCluster): BuiltCluster | undefined {
    const [findings, unchecked]: [Finding[], Unchecked[]] = [[], []];
    const built = build(compiled, findings, unchecked);
    this.addNeighbour(compiled.plan);
    const kept = (found: readonly Finding[]): Finding[] => unsuppressed(found, [compiled.plan]);
    const [ofConstructs, ofPlan] = [kept(compiled.findings), kept(findings)];
    this.ofConstructs.push(...ofConstructs);
    this.ofPlans.push(...ofPlan);
    this.hasErrors ||= hasErrors(ofConstructs) || hasErrors(ofPlan);
    for (const { what, why } of unchecked) if (!this.unchecked.has(what)) this.unchecked.set(what, { what, why });
    return built;
  }

  /** A cluster that is not built, but that those which are may collide with. */
  addNeighbour(plan: ClusterPlan): void {
    this.outlines.push(outlineOf(plan));
  }

  finish(ofFleet: readonly Finding[] = []): Review {
    // A fleet-wide construct says the same about many clusters.
    const declared = uniqueBy(
      [...unsuppressed(ofFleet, this.outlines), ...this.ofConstructs],
      ({ severity, path = '', message }) => `${severity} ${path} ${message}`,
    );
    return {
      findings: [...declared, ...this.ofPlans, ...unsuppressed(checkFleet(this.outlines), this.outlines)],
      unchecked: [...this.unchecked.values()],
    };
  }
}

/** Throws one error that lists every finding if any of them is an error. */
export function buildOne(compiled: CompiledCluster): BuiltCluster {
  const review = new FleetReview();
  const built = review.add(compiled);
  const { findings } = review.finish();
  if (!built || hasErrors(findings)) throw new KeelsonError(findings);
  return built;
}
