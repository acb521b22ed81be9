import type { Finding } from '../findings/finding';
import type { RepoPlan } from '../git/repo';
import type { Manifest, Values } from '../kubernetes/manifest';
import type { SecretPlace, SecretReference } from '../secrets/secret';

// What an engine outside Keelson sees of a cluster, and gives back. These types are public, so they can never change.

/** The chart of a release, after the cluster's `chartMirror`. */
export interface ChartPlan {
  /** `https://…` or `oci://…`, without the chart's name and without a trailing slash. */
  readonly repository: string;
  readonly name: string;
  readonly version: string;
  /** @internal */
  readonly credentials?: Login;
  /**
   * The login is a Secret that Git delivers. There are then no `credentials`.
   * @internal
   */
  readonly loginSecret?: SecretPlace;
  /** @internal */
  readonly caCertificate?: string;
  /**
   * For a chart that lies beside the manifests, the digest of its files. Its `repository` is empty.
   * @internal
   */
  readonly content?: string;
  /**
   * For a chart in a Git repository. Its `name` is the path there, and its `version` the revision.
   * @internal
   */
  readonly git?: RemotePlan;
}

export interface Login {
  readonly username: string;
  readonly password: SecretReference;
}

/** Fields that a controller rewrites, which the engine must neither report nor revert. */
export interface ControlledFields {
  /** The API group; empty for the core group. */
  readonly group: string;
  readonly kind: string;
  readonly name: string;
  readonly jsonPointers: readonly string[];
}

/** A Helm release for the engine to install. */
export interface ReleasePlan {
  readonly name: string;
  readonly namespace: string;
  readonly chart: ChartPlan;
  readonly values: Values;
  /** More values, in objects of the release's namespace. `values` wins over these. */
  readonly valuesFrom: readonly {
    readonly kind: 'Secret' | 'ConfigMap';
    readonly name: string;
    readonly key: string;
    readonly optional: boolean;
  }[];
  readonly controlledFields: readonly ControlledFields[];
}

/** A unit's content in another Git repository or in an OCI artifact. */
export interface RemotePlan {
  /** Of the Git repository; or `oci://…`, with the artifact's name and without its tag. */
  readonly url: string;
  /** Absent for an OCI artifact. */
  readonly repo?: RepoPlan;
  readonly path: string;
  readonly revision: { readonly type: 'branch' | 'tag' | 'semver' | 'commit' | 'digest'; readonly value: string };
  /**
   * For an OCI artifact.
   * @internal
   */
  readonly credentials?: Login;
}

export interface UnitPlan {
  /** Also the name of its folder, inside the cluster's. */
  readonly name: string;
  readonly namespace?: string;
  readonly releases: readonly ReleasePlan[];
  /** Set if its content is there, and not in its folder. */
  readonly remote?: RemotePlan;
  /** Whether the engine deletes an object that has left the unit. */
  readonly prune: boolean;
}

export interface AgeKeyPlan {
  /** @internal */
  readonly recipient: string;
  /** In the engine's namespace. */
  readonly secret: { readonly name: string; readonly key: string };
  /**
   * Absent if the Secret exists already.
   * @internal
   */
  readonly privateKey?: SecretReference;
}

/** What an engine may read about a cluster, apart from its repository. */
export interface ClusterContent {
  readonly name: string;
  readonly units: readonly UnitPlan[];
  /** The cluster's key for SOPS files. */
  readonly ageKey?: AgeKeyPlan;
}

export interface ClusterPlan extends ClusterContent {
  readonly repo: RepoPlan;
  /** The cluster's folder, relative to the root of the repository. */
  readonly repoPath: string;
  /** The name of the engine's own unit. */
  readonly engineUnit: string;
}

/** Why one unit comes after another. */
export interface Edge {
  readonly unit: string;
  readonly reason: string;
  /**
   * The edge is only a precaution, for what Keelson cannot read.
   * @internal
   */
  readonly isCautious?: boolean;
}

/** A unit with its place in the install order. */
export interface OrderedUnit extends UnitPlan {
  /** The units that must be healthy before this one is applied. */
  readonly dependsOn: readonly Edge[];
  /** From 0. Every dependency is in a lower wave. */
  readonly wave: number;
}

/** A cluster whose units are complete and sorted by wave, then by name. */
export interface OrderedCluster extends ClusterPlan {
  readonly units: readonly OrderedUnit[];
}

/** A Secret that Terraform fills with the login to a Git or chart repository. */
export interface LoginSecret {
  readonly name: string;
  /** @default the engine's namespace */
  readonly namespace?: string;
  /** @default none */
  readonly labels?: Readonly<Record<string, string>>;
  /** A `repo` or a `chart` as the ordered cluster holds it. */
  readonly source: RepoPlan | ChartPlan;
  /** What each key of the Secret holds. A key is left out if the source has no such thing. */
  readonly keys: Readonly<Record<string, 'privateKey' | 'knownHosts' | 'username' | 'password' | 'caCertificate'>>;
}

/** What an engine makes of an ordered cluster. */
export interface RenderedCluster {
  /** The objects in the cluster's own folder, which the root applies. */
  readonly rootObjects: readonly Manifest[];
  /**
   * More objects for the folders of units, by unit name.
   * @default none
   */
  readonly unitObjects?: ReadonlyMap<string, readonly Manifest[]>;
  /** The annotations that stop this engine from deleting an object. */
  readonly keepAnnotations: Readonly<Record<string, string>>;
  /** What Terraform creates once the engine runs, and deletes before it stops the engine. None: no Git sync. */
  readonly bootstrapObjects: readonly Manifest[];
  /** @default none */
  readonly loginSecrets?: readonly LoginSecret[];
  /**
   * What the engine cannot do for this cluster. An error stops the synth.
   * @default none
   */
  readonly findings?: readonly Finding[];
}

/**
 * One of the engine's objects as a running cluster has it. It takes the place of all Keelson's defaults for that object:
 * Keelson adds only where the content comes from, and what must be ready first.
 */
export interface ObjectTemplate {
  /** @default the version that Keelson writes */
  readonly apiVersion?: string;
  /** @default the name and the namespace that Keelson would choose */
  readonly metadata?: Values;
  /** @default none */
  readonly spec?: Values;
}
