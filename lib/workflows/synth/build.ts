import { ENGINES } from '../../engines';
import { readLock } from '../../io/lock-file';
import type { ClusterOutput, ClusterResult, Review } from '../../model/cluster/result';
import type { ClusterSpec } from '../../model/cluster/spec';
import { hasErrors, KeelsonError } from '../../model/findings/finding';
import { buildFleet, type FleetReview, type FleetSource } from '../../pipeline/build-fleet';
import type { Known } from '../../pipeline/resolve/resolve';

const knownFor = ({ lockFile }: ClusterSpec): Known => ({ lock: readLock(lockFile), drivers: ENGINES });

/** Every entry point builds its clusters through this. */
export function buildSource(source: FleetSource, take: (result: ClusterResult) => void): FleetReview {
  return buildFleet(source, knownFor, take);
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
