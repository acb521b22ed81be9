// Members without the internal tag are what an engine outside Keelson sees, and can never change.

import { gather, uniqueBy } from '../collections';
import type { Finding, Origin, Suppression, Unchecked } from '../findings/finding';
import type { Stage } from '../formats/plan-record';
import { repoKey, repoLabel, type RepoPlan } from '../git/repo';
import type { Manifest, Values } from '../kubernetes/manifest';
import type { Ref } from '../kubernetes/ref';
import type { BootstrapSecretPlan, SecretReference } from '../secrets/secret';
import { shortHash, toDnsLabel } from '../text/names';

export interface PlannedObject {
  readonly manifest: Manifest;
  readonly origin: Origin;
  /** The copied file that holds it. Such an object is read, never rewritten. */
  readonly copiedFile?: string;
  /** Set for a Secret that kustomize makes of the whole copied file, under this key. */
  readonly generatedKey?: string;
  /** True: it must wait for a Helm release of its own unit. False: it stays beside the release, whatever it needs. */
  readonly afterReleases?: boolean;
}

/** A file that reaches Git byte for byte. */
export interface CopiedFile {
  /** Relative to the unit's folder, with forward slashes. */
  readonly path: string;
  readonly content: Uint8Array;
}

/** The chart of a release, after the cluster's `chartMirror`. */
export interface ChartPlan {
  /** `https://…` or `oci://…`, without the chart's name and without a trailing slash. */
  readonly repository: string;
  readonly name: string;
  readonly version: string;
  /** @internal */
  readonly credentials?: { readonly username: string; readonly password: SecretReference };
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
  /**
   * Undefined: nothing is known about the chart.
   * @internal
   */
  readonly provides?: readonly Ref[];
  /** @internal */
  readonly needs: readonly Ref[];
  /**
   * What it probably provides, going by its name or by a stale lock. Enough for the order, but for no error.
   * @internal
   */
  readonly likelyProvides?: readonly Ref[];
  /**
   * What it comes after if anything provides it.
   * @internal
   */
  readonly optionalNeeds?: readonly Ref[];
  /**
   * The CRDs that it brings, for their schemas.
   * @internal
   */
  readonly crds?: readonly Manifest[];
  /**
   * What it held when it was last locked.
   * @internal
   */
  readonly contents?: readonly Ref[];
  /**
   * For a HelmRelease of an existing repository: its key, and the keys of those that it waits for.
   * @internal
   */
  readonly declared?: {
    readonly key: string;
    readonly dependsOn: readonly string[];
    readonly createsNamespace: boolean;
    readonly skipsCrds: boolean;
  };
  /**
   * Some of its values are known only in the cluster.
   * @internal
   */
  readonly hasHiddenValues?: boolean;
  /**
   * The version that `provides` was recorded from, when it is not the one in use.
   * @internal
   */
  readonly factsFromVersion?: string;
  readonly controlledFields: readonly ControlledFields[];
  /** @internal */
  readonly beforeEngine: boolean;
  /**
   * It belongs to a construct of Keelson's own.
   * @internal
   */
  readonly builtIn: boolean;
  /** @internal */
  readonly origin: Origin;
}

/** A unit's content in another Git repository or in an OCI artifact. */
export interface RemotePlan {
  /** Of the Git repository; or `oci://…`, with the artifact's name and without its tag. */
  readonly url: string;
  /** Absent for an OCI artifact. */
  readonly repo?: RepoPlan;
  readonly path: string;
  readonly revision: { readonly type: 'branch' | 'tag' | 'semver' | 'commit' | 'digest'; readonly value: string };
}

/** How the engine treats a unit of an existing repository. */
export interface DeclaredSync {
  readonly engine: 'flux' | 'argo';
  /** The unit that holds its Kustomization or Application. */
  readonly parent?: string;
  readonly dependsOn: readonly string[];
  readonly wave: number;
  /** It is ready only once its objects are healthy. */
  readonly waitsForHealth: boolean;
  /** It waits at least for some objects that it names. */
  readonly checksHealth?: boolean;
  /** Undefined: not known. */
  readonly decrypts?: boolean;
  /** An unknown field fails the apply, where it would otherwise be dropped. */
  readonly strictFields: boolean;
  /** An unknown kind fails that object alone. */
  readonly skipsDryRun?: boolean;
  /** Namespaces that the engine creates for it. */
  readonly createsNamespaces?: readonly string[];
  /** Its objects may not be what the engine would build. */
  readonly isApproximate?: boolean;
  /** A mistake kept some of its objects from being read. */
  readonly isDamaged?: boolean;
  /** For namespaced objects that name none. */
  readonly defaultNamespace?: string;
}

export interface UnitPlan {
  /** Also the name of its folder, inside the cluster's. */
  readonly name: string;
  /**
   * For the second half of a split unit, the name of the first.
   * @internal
   */
  readonly splitFrom?: string;
  readonly namespace?: string;
  /** @internal */
  readonly namespaceLabels: Readonly<Record<string, string>>;
  /** @internal */
  readonly objects: readonly PlannedObject[];
  /** @internal */
  readonly copiedFiles: readonly CopiedFile[];
  /**
   * Copied folders that have a kustomization file, relative to the unit's folder.
   * @internal
   */
  readonly kustomizeFolders: readonly string[];
  readonly releases: readonly ReleasePlan[];
  /** Set if its content is there, and not in its folder. */
  readonly remote?: RemotePlan;
  /** @internal */
  readonly secrets: readonly BootstrapSecretPlan[];
  /**
   * Declared by the user, for content that Keelson cannot read.
   * @internal
   */
  readonly provides?: readonly Ref[];
  /** @internal */
  readonly needs: readonly Ref[];
  /**
   * Explicit dependencies. `releasesOnly` leaves out the second half of a split unit.
   * @internal
   */
  readonly after: readonly { readonly unit: string; readonly releasesOnly: boolean }[];
  /** Whether the engine deletes an object that has left the unit. */
  readonly prune: boolean;
  /**
   * Terraform installs all of it before the engine, and then hands it over to Git.
   * @internal
   */
  readonly beforeEngine?: boolean;
  /**
   * The engine replaces `${NAME}` in its objects.
   * @internal
   */
  readonly substitutes?: boolean;
  /**
   * Removing the unit deletes its objects.
   * @internal
   */
  readonly cascades?: boolean;
  /**
   * It prunes an object that has left it even after another unit has adopted it, unless that one keeps it too.
   * @internal
   */
  readonly prunesAdopted?: boolean;
  /**
   * Units that it replaces.
   * @internal
   */
  readonly movedFrom?: readonly string[];
  /** @internal */
  readonly sync?: DeclaredSync;
  /**
   * Parts of a unit of an existing repository that could not be read.
   * @internal
   */
  readonly unread?: readonly Unchecked[];
  /** @internal */
  readonly suppress?: readonly Suppression[];
  /** @internal */
  readonly origin: Origin;
}

export interface NetworkPlan {
  readonly name?: string;
  readonly nodes: readonly string[];
  readonly reserved: readonly string[];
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

export interface MovePlan {
  readonly what: readonly Ref[];
  readonly from: string;
  readonly phase: 'prepare' | 'finish';
  readonly origin: Origin;
}

/** The changes that the code says are meant. */
export interface Intents {
  readonly remove: readonly Ref[];
  readonly abandon: readonly Ref[];
  readonly replace: readonly Ref[];
  readonly protect: readonly (Ref & { readonly origin: Origin })[];
}

/** What the rules read, whether it comes from constructs or from an existing repository. */
export interface ClusterContent {
  readonly name: string;
  readonly units: readonly UnitPlan[];
  /** @internal */
  readonly existing: readonly Ref[];
  /**
   * There before the engine starts, even where Git holds it too.
   * @internal
   */
  readonly preinstalled?: readonly Ref[];
  /**
   * `existing` is not known, so anything may be there.
   * @internal
   */
  readonly isOpenWorld?: boolean;
  /** @internal */
  readonly intents?: Intents;
  /**
   * The keys of what is about to be removed, and so does not get the do-not-delete annotation.
   * @internal
   */
  readonly unprotected?: ReadonlySet<string>;
  /** @internal */
  readonly moves?: readonly MovePlan[];
  /** @internal */
  readonly network: NetworkPlan;
  /** The cluster's key for SOPS files. */
  readonly ageKey?: AgeKeyPlan;
  /**
   * The engine opens SOPS files itself.
   * @internal
   */
  readonly decryptsSops?: boolean;
  /** @internal */
  readonly suppress?: readonly Suppression[];
  /** @internal */
  readonly origin: Origin;
}

export interface ClusterPlan extends ClusterContent {
  readonly repo: RepoPlan;
  /**
   * The cluster's folder, relative to the tree.
   * @internal
   */
  readonly directory: string;
  /** The cluster's folder, relative to the root of the repository. */
  readonly repoPath: string;
  /** The name of the engine's own unit. */
  readonly engineUnit: string;
  /** @internal */
  readonly kubeContext?: string;
  /** @internal */
  readonly stages?: readonly Stage[];
}

/** Why one unit comes after another. */
export interface Edge {
  readonly unit: string;
  readonly reason: string;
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

/** A file of objects that Terraform reads when it plans. */
export interface InstallManifest {
  readonly from: 'url' | 'file';
  readonly location: string;
  readonly sha256?: string;
}

/** For an engine that has no chart. Terraform goes on owning it and its `bootstrapObjects`. */
export interface ManifestInstall {
  readonly manifest: InstallManifest;
  /** Valid, idle namesakes of objects that the engine creates and that a destroy must delete. */
  readonly leftovers: readonly Manifest[];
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

/**
 * `always`: at every sync. `if-accepted`: the same, but a sync starts only if the API server would accept an update.
 * `if-refused`: only when the API server refuses an update.
 */
export type Recreation = 'always' | 'if-accepted' | 'if-refused';

/** What an engine makes of an ordered cluster. */
export interface RenderedCluster {
  /** The objects in the cluster's own folder, which the root applies. */
  readonly rootObjects: readonly Manifest[];
  /**
   * The folders of units that the root applies too.
   * @internal
   */
  readonly rootFolders?: readonly string[];
  /**
   * More objects for the folders of units, by unit name.
   * @default none
   */
  readonly unitObjects?: ReadonlyMap<string, readonly Manifest[]>;
  /**
   * Annotations for single objects of units. The key is the very manifest that the plan holds.
   * @internal
   */
  readonly objectAnnotations?: ReadonlyMap<Manifest, Readonly<Record<string, string>>>;
  /**
   * Where the engine keeps a release, if a change of that place reinstalls it.
   * @internal
   */
  readonly placeOf?: (release: ReleasePlan) => string;
  /**
   * The values that the engine's objects give a release after the user's patches: maps or YAML, of which the later wins.
   * @internal
   */
  readonly valueLayersOf?: (release: ReleasePlan, unit: UnitPlan) => readonly unknown[];
  /**
   * How the engine's object for a unit reads after the user's patches.
   * @internal
   */
  readonly effectiveOf?: (unit: UnitPlan) => {
    readonly prune: boolean;
    readonly cascades?: boolean;
    readonly placement?: string;
    readonly inRoot?: boolean;
    readonly prunesLater?: boolean;
  };
  /**
   * When the engine deletes a live object of a unit to create it anew.
   * @internal
   */
  readonly recreationOf?: (manifest: Manifest, unit: UnitPlan) => Recreation | undefined;
  /**
   * The known values of the variables that the engine replaces in a unit. Undefined if it replaces none.
   * @internal
   */
  readonly variablesOf?: (unit: UnitPlan) => ReadonlyMap<string, string> | undefined;
  /**
   * The name of an engine of Keelson's own.
   * @internal
   */
  readonly engine?: string;
  /** The annotations that stop this engine from deleting an object. */
  readonly keepAnnotations: Readonly<Record<string, string>>;
  /** @internal */
  readonly install?: ManifestInstall;
  /** What Terraform creates once the engine runs, and deletes before it stops the engine. None: no Git sync. */
  readonly bootstrapObjects: readonly Manifest[];
  /** @default none */
  readonly loginSecrets?: readonly LoginSecret[];
  /** @internal */
  readonly secrets?: readonly BootstrapSecretPlan[];
  /**
   * What the engine cannot do for this cluster. An error stops the synth.
   * @default none
   */
  readonly findings?: readonly Finding[];
}

/** A rendered cluster whose logins are among its `secrets`. */
export interface EngineOutput extends RenderedCluster {
  readonly secrets: readonly BootstrapSecretPlan[];
  readonly findings: readonly Finding[];
}

/** The unit that holds the namespaces which Keelson creates. */
export const NAMESPACES_UNIT = 'namespaces';

export function emptyUnit(name: string, origin: Origin): UnitPlan {
  return {
    name,
    namespaceLabels: {},
    objects: [],
    copiedFiles: [],
    kustomizeFolders: [],
    releases: [],
    secrets: [],
    needs: [],
    after: [],
    prune: true,
    origin,
  };
}

/**
 * A release of which nothing more is known.
 * @internal
 */
export function plainRelease(
  fields: Pick<ReleasePlan, 'name' | 'namespace' | 'chart' | 'values' | 'origin'>,
): ReleasePlan {
  return { ...fields, valuesFrom: [], needs: [], controlledFields: [], beforeEngine: false, builtIn: false };
}

export function objectsOf(cluster: ClusterContent): PlannedObject[] {
  return gather(cluster.units, (unit) => unit.objects);
}

export function releasesOf(cluster: ClusterContent): ReleasePlan[] {
  return gather(cluster.units, (unit) => unit.releases);
}

export function isOci({ repository }: Pick<ChartPlan, 'repository'>): boolean {
  return repository.startsWith('oci://');
}

/** Every Git repository that a cluster reads, its own first. */
export function reposOf(cluster: ClusterPlan): RepoPlan[] {
  return uniqueBy([cluster.repo, ...cluster.units.flatMap(({ remote }) => remote?.repo ?? [])], repoKey);
}

/**
 * Whether the unit needs a folder in Git for content of its own. An empty unit has one, so that it can be pruned.
 * @internal
 */
export function hasOwnFolder({ objects, kustomizeFolders, releases, remote }: UnitPlan): boolean {
  return objects.length + kustomizeFolders.length > 0 || (releases.length === 0 && !remote);
}

/** The Secret that holds the login to a chart repository. */
export function chartSecretName({ repository }: ChartPlan): string {
  return `keelson-charts-${toDnsLabel(new URL(repository).hostname, 30)}-${shortHash(repository)}`;
}

/** The Secret that holds the login to a Git repository. */
export function gitSecretName(repo: RepoPlan, cluster: ClusterPlan): string {
  return repoKey(repo) === repoKey(cluster.repo) ? 'keelson-git' : `keelson-git-${repoLabel(repo)}`;
}

export function secondHalfOf(unit: string): string {
  return `${unit}-config`;
}

/**
 * Terraform installs the unit, or one of its releases, before the engine.
 * @internal
 */
export function goesBeforeEngine({ beforeEngine, releases }: UnitPlan): boolean {
  return beforeEngine === true || releases.some((release) => release.beforeEngine);
}

/** The names of the objects of one kind that are installed outside Git. */
export function existingNames(cluster: ClusterContent, wanted: string): string[] {
  return cluster.existing.flatMap(({ kind, name }) => (kind === wanted && name) || []);
}
