import type { ClusterPlan, EngineOutput, OrderedCluster, UnitPlan } from '../model/plan';
import type { EngineMetrics } from './handles';
import { Unit } from './unit';

/**
 * What reconciles a cluster with Git. Each cluster has exactly one.
 * Terraform installs the Helm releases of this unit, once; from then on the engine upgrades itself like any other unit.
 */
export abstract class Engine extends Unit {
  /** For monitoring, if the engine has any. */
  readonly metrics?: EngineMetrics;

  /** Adds to the engine's own unit what depends on the other units, before any of them is ordered. */
  complete?(own: UnitPlan, cluster: ClusterPlan): UnitPlan;

  /** Turns the ordered units into the engine's own objects. It must be pure: same input, same output. */
  abstract render(cluster: OrderedCluster): EngineOutput;
}
