import { Construct } from 'constructs';
import type { RemotePlan } from '../../model/cluster/engine-view';
import type { Finding } from '../../model/findings/finding';
import type { Stage } from '../../model/formats/plan-record';
import type { Cluster } from './cluster';

/** What a part of the fleet has to say about one cluster. */
export interface FleetContribution {
  readonly stages: readonly Stage[];
  /** Sources whose path is a glob, which the lock resolves. */
  readonly globs: readonly RemotePlan[];
  readonly findings: readonly Finding[];
}

const parts = new WeakMap<Construct, FleetPart[]>();

export function fleetPartsOf({ node }: Construct): readonly FleetPart[] {
  return parts.get(node.root) ?? [];
}

/** Acts on many clusters, whether they are declared before it or after. */
export abstract class FleetPart extends Construct {
  /** @internal */
  protected constructor(scope: Construct, id: string) {
    super(scope, id);
    parts.set(this.node.root, [...fleetPartsOf(this), this]);
  }

  /**
   * Called before each synth of the cluster. It may add units.
   * @internal
   */
  abstract _contributeTo(cluster: Cluster): FleetContribution;

  /** @internal */
  abstract review(clusters: readonly Cluster[]): Finding[];
}
