import { phasesOf } from '../../model/charts/handling';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository, type ResolvedUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { error, type Finding, lowered } from '../../model/findings/finding';
import { describeObject, describeRef } from '../../model/kubernetes/ref';
import { type Provider, Providers } from '../order/providers';
import { comesAfter, startNeeds, type Step, stepOf } from './steps';
import { lateBinding, mounts } from './storage';

// The order inside one unit, where its engine applies it in waves and waits for each to be healthy.

function lateForPod(
  object: PlannedObject,
  step: Step,
  unit: ResolvedUnit,
  providers: Providers,
  cluster: AnyCluster,
): Finding[] {
  const { charts } = unit.policy;
  const isHook = phasesOf(object.manifest.metadata, charts) !== undefined;
  if (object.manifest.kind === 'CronJob') return [];
  // In a repository, the waves of two ordinary objects are judged with the rest of its order.
  const isJudged = ({ manifest }: PlannedObject): boolean =>
    isHook || !isRepository(cluster) || phasesOf(manifest.metadata, charts) !== undefined;
  return startNeeds(object.manifest).flatMap((ref) => {
    const found = providers.of(ref);
    const isLater = (by: Provider): boolean =>
      by.unit === unit &&
      by.object !== undefined &&
      isJudged(by.object) &&
      comesAfter(stepOf(by.object.manifest, charts) ?? step, step);
    if (found.length === 0 || !found.every(isLater) || providers.isOutsideGit(ref)) return [];
    const message = `${describeObject(object.manifest)} needs ${describeRef(ref)}, which "${unit.name}" applies only after it. A first sync never ends.`;
    const fix = isHook
      ? `Make ${describeRef(ref)} a hook of the same phase with an earlier wave, or move it into an earlier unit.`
      : `Give ${describeRef(ref)} an earlier wave or phase.`;
    const finding = error(isHook ? 'hook-order' : 'reference-order', object, message, fix);
    return cluster.isOpenWorld ? lowered(finding, 'it may be there from an earlier sync') : finding;
  });
}

function claimsBeforePods(
  unit: ResolvedUnit,
  steps: ReadonlyMap<PlannedObject, Step>,
  bindsLate: (claim: PlannedObject) => boolean,
): Finding[] {
  return [...steps].flatMap(([claim, step]) => {
    const users = bindsLate(claim) ? [...steps].filter(([object]) => mounts(object, claim)) : [];
    if (!users[0] || !users.every(([, later]) => comesAfter(later, step))) return [];
    const user = describeObject(users[0][0].manifest);
    const message = `${describeObject(claim.manifest)} binds only once a pod uses it, but "${unit.name}" waits for it to bind before it applies ${user}.`;
    return error('claim-deadlock', claim, message, `Give the PVC the same sync wave as ${user}.`);
  });
}

export function checkWaves(cluster: AnyCluster): Finding[] {
  let providers: Providers | undefined;
  return gather(cluster.units, (unit) => {
    const { charts } = unit.policy;
    if (charts.isRelease || Object.keys(charts.hooks).length === 0) return [];
    const steps = new Map(
      unit.objects.flatMap((object) =>
        [stepOf(object.manifest, charts)].flatMap((step) => (step ? [[object, step] as const] : [])),
      ),
    );
    if (new Set([...steps.values()].map(String)).size < 2) return [];
    const known = (providers ??= new Providers(cluster));
    return [
      ...[...steps].flatMap(([object, step]) => lateForPod(object, step, unit, known, cluster)),
      ...claimsBeforePods(unit, steps, lateBinding(cluster)),
    ];
  });
}
