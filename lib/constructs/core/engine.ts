import type { Construct } from 'constructs';
import type { ClusterPlan, EngineOutput, OrderedCluster, RenderedCluster, UnitPlan } from '../../model/cluster/plan';
import type { EngineMetrics } from './handles';
import { planLoginSecret } from './login-secret';
import { Unit, type UnitProps } from './unit';

/**
 * What reconciles a cluster with Git. Each cluster has exactly one.
 * Terraform installs the Helm releases of this unit, once; from then on the engine upgrades itself like any other unit.
 */
export abstract class Engine extends Unit {
  /** For monitoring, if the engine has any. */
  readonly metrics?: EngineMetrics;

  /** Whether it opens SOPS files itself, with the cluster's `ageKey`. If not, an operator does. */
  readonly decryptsSops: boolean = false;

  constructor(scope: Construct, id: string, props: UnitProps) {
    super(scope, id, props);
    this.cluster.engine ??= this;
  }

  /**
   * What the checks and the change guard must know about the engine's settings for a unit.
   * @internal
   */
  _treatmentOf?(unit: UnitPlan): Pick<UnitPlan, 'substitutes' | 'cascades' | 'prunesAdopted'>;

  /**
   * Adds to the engine's own unit what depends on the other units, before any of them is ordered.
   * @internal
   */
  _complete?(own: UnitPlan, cluster: ClusterPlan): UnitPlan;

  /** Turns the ordered units into the engine's own objects. It must be pure: same input, same output. */
  abstract render(cluster: OrderedCluster): RenderedCluster;

  /** @internal */
  _output(cluster: OrderedCluster): EngineOutput {
    const rendered = this.render(cluster);
    const { secrets = [], loginSecrets = [], findings = [] } = rendered;
    const logins = loginSecrets.map((login) => planLoginSecret(login, this.namespace ?? 'default', this._origin));
    return { ...rendered, secrets: [...secrets, ...logins], findings };
  }
}
