import type { Construct } from 'constructs';
import { DEFAULT_DRIVER, type EngineDriver, type EngineOutput } from '../../model/cluster/driver';
import type { OrderedCluster, RenderedCluster } from '../../model/cluster/engine-view';
import type { ClusterSpec, ReleaseSpec, SyncPolicy, UnitSpec } from '../../model/cluster/spec';
import type { PlacedCluster } from '../../model/cluster/stages';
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

  /** @internal */
  readonly _driver: EngineDriver = DEFAULT_DRIVER;

  constructor(scope: Construct, id: string, props: UnitProps) {
    super(scope, id, props);
    this.cluster._engine ??= this;
  }

  /**
   * Set if the engine is installed already. This unit is then the root, and Terraform installs nothing of it.
   * @internal
   */
  _isExisting?: boolean;

  /**
   * What the engine's settings say about the shape of a unit.
   * @internal
   */
  _shapeOf?(unit: UnitSpec): Pick<UnitSpec, 'holder' | 'hasTemplate' | 'hasOwnKey'>;

  /**
   * How the engine's settings change its policy for a unit.
   * @internal
   */
  _policyOf?(unit: UnitSpec): Partial<SyncPolicy>;

  /**
   * Adds to the engine's own unit what depends on the other units, before any of them is ordered.
   * @internal
   */
  _complete?(own: UnitSpec, cluster: ClusterSpec): UnitSpec;

  /**
   * Adapts a release of any unit to the engine, before it is locked and checked.
   * @internal
   */
  _adapt?(release: ReleaseSpec): ReleaseSpec;

  /**
   * Where it reads the login of a unit's source, or of one of its releases. By default that is its own namespace.
   * @internal
   */
  _loginNamespace?(unit: Pick<UnitSpec, 'name' | 'namespace' | 'tenant'>, release?: ReleaseSpec): string | undefined;

  /**
   * Absent if it cannot keep a tenant within its namespaces.
   * @internal
   */
  _tenancy?: {
    /** It applies a tenant's objects with the rights of a ClusterRole. */
    readonly usesRole: boolean;
    /** Those of its own API groups that it keeps within the tenant's rights too. */
    readonly apiGroups?: readonly string[];
    readonly maxNamespaces?: number;
    /** By API group, why that one would give a tenant the engine's own rights, and what to do. */
    readonly forbidden?: Readonly<Record<string, string>>;
    /** With several namespaces, it has no default among them. */
    readonly needsNamespaces?: boolean;
  };

  /** Turns the ordered units into the engine's own objects. It must be pure: same input, same output. */
  abstract render(cluster: OrderedCluster): RenderedCluster;

  /** @internal */
  _output(cluster: PlacedCluster): EngineOutput {
    const rendered: RenderedCluster & Partial<EngineOutput> = this.render(cluster);
    const { secrets = [], loginSecrets = [], findings = [] } = rendered;
    const logins = loginSecrets.map((login) => planLoginSecret(login, this.namespace ?? 'default', this._origin));
    return { ...rendered, secrets: [...secrets, ...logins], findings };
  }
}
