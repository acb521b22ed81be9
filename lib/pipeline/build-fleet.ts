import type { BoundEngine } from '../model/cluster/driver';
import { joinReviews, type ClusterPlace, type ClusterResult, type Review } from '../model/cluster/result';
import type { ClusterSpec } from '../model/cluster/spec';
import type { Finding } from '../model/findings/finding';
import { buildCluster, type Reuse } from './build-cluster';
import type { Known } from './resolve/resolve';
import { checkFleet, isReadByFleet, outlineOf } from './rules/fleet';
import { unsuppressed } from './rules/suppress';

/** A cluster as its constructs describe it. */
export interface CompiledCluster {
  readonly spec: ClusterSpec;
  /** Absent if the cluster has no engine, which is among the findings. */
  readonly engine?: BoundEngine;
}

export interface FleetSource {
  /** Each is read when its turn comes. Those that are not chosen are only compared with the others. */
  readonly clusters: readonly {
    readonly isChosen: boolean;
    /** It may leave out the objects of a kind that is not wanted. */
    readonly compile: (isWanted?: (kind: string) => boolean) => CompiledCluster;
  }[];
  /** The clusters that still exist, but are not chosen. */
  readonly others: readonly ClusterPlace[];
  /** What the constructs that span clusters object to. */
  readonly findings: readonly Finding[];
}

export interface FleetReview extends Review {
  /** Of every cluster, what the rules for the whole fleet read. */
  readonly outlines: readonly ClusterSpec[];
}

/** Hands over one result at a time and keeps none, so that a large fleet need not fit in memory. */
export function buildFleet(
  source: FleetSource,
  knownFor: (spec: ClusterSpec) => Known,
  take: (result: ClusterResult) => void,
  reuse?: Reuse,
): FleetReview {
  const [outlines, reviews]: [ClusterSpec[], Review[]] = [[], []];
  const last = source.clusters.findLastIndex(({ isChosen }) => isChosen);
  for (const [index, { isChosen, compile }] of source.clusters.entries()) {
    // A lazy value may depend on those before it, and a cluster must come out the same whichever others are chosen.
    const { spec, engine } = compile(index > last ? isReadByFleet : undefined);
    outlines.push(outlineOf(spec));
    if (!isChosen) continue;
    const result = buildCluster(spec, engine, knownFor(spec), reuse);
    reviews.push(joinReviews([result]));
    take(result);
  }
  const findings = unsuppressed([...source.findings, ...checkFleet(outlines)], outlines);
  return { ...joinReviews([...reviews, { findings, unchecked: [], objects: 0 }]), outlines };
}
