import { ENGINES } from '../../engines';
import { ChartStore } from '../../io/charts/cache';
import { readLock } from '../../io/lock-file';
import type { ClusterOutput, ClusterResult, Review } from '../../model/cluster/result';
import type { ClusterSpec } from '../../model/cluster/spec';
import { hasErrors, KeelsonError } from '../../model/findings/finding';
import { remember } from '../../model/memo';
import type { Reuse } from '../../pipeline/build-cluster';
import { buildFleet, type FleetReview, type FleetSource } from '../../pipeline/build-fleet';
import type { Known } from '../../pipeline/resolve/resolve';
import type { AppRequest } from '../project/hand-over';

/** Every entry point builds its clusters through this. */
export function buildSource(
  source: FleetSource,
  take: (result: ClusterResult) => void,
  locks: AppRequest['locks'] = {},
  reuse?: Reuse,
): FleetReview {
  const caches = new Map<string, ChartStore>();
  const knownFor = ({ lockFile }: ClusterSpec): Known => ({
    lock: readLock(locks[lockFile] ?? lockFile),
    cache: caches.get(lockFile) ?? remember(caches, lockFile, new ChartStore(lockFile, true)),
    drivers: ENGINES,
  });
  return buildFleet(source, knownFor, take, reuse);
}

/** The same, with every cluster in memory. */
export function buildAll(source: FleetSource): Review & { readonly outputs: readonly ClusterOutput[] } {
  const outputs: ClusterOutput[] = [];
  return { ...buildSource(source, ({ output }) => output && outputs.push(output)), outputs };
}

/** Throws one error that lists every finding, if any of them is an error. */
export function buildOrThrow(source: FleetSource): readonly ClusterOutput[] {
  const { findings, outputs } = buildAll(source);
  if (hasErrors(findings)) throw new KeelsonError(findings);
  return outputs;
}
