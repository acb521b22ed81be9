import type { ChartHandling } from '../charts/handling';
import type { RenderedChart } from '../charts/render';
import type { LockedRelease } from '../formats/lock';
import type { Manifest } from '../kubernetes/manifest';
import type { Ref } from '../kubernetes/ref';
import type { Assumption } from './assumptions';
import type { Recreation } from './driver';
import type { OrderedUnit } from './engine-view';
import type { ClusterBase, ClusterSpec, ReleaseSpec, UnitSpec } from './spec';

// The later stages of a cluster: resolved against the lock, then either put in order or read with the order it declares.

/** How much the lock says about the objects inside a chart. An inventory is only their names. */
export type ChartContent =
  | { readonly state: 'summary'; readonly inventory: readonly Ref[] }
  | { readonly state: 'partial'; readonly inventory: readonly Ref[]; readonly why: string }
  | { readonly state: 'stale' | 'unread'; readonly inventory?: undefined; readonly why: string };

export interface Release extends ReleaseSpec {
  readonly content: ChartContent;
  readonly handling: ChartHandling;
  /** Its entry in the lock, which may be stale. */
  readonly entry?: LockedRelease;
  /** What the cache has. Only findings may depend on it. */
  readonly render?: RenderedChart;
  /** The CRD that it installs for a kind such as `cert-manager.io/Issuer`. */
  readonly crdOf?: (groupKind: string) => Manifest | undefined;
}

export interface ResolvedUnit extends UnitSpec {
  readonly releases: readonly Release[];
}

/** What the rules for any cluster read. */
export type AnyCluster = ClusterBase<ResolvedUnit>;
export type ResolvedCluster = ClusterSpec<ResolvedUnit>;

export interface PlacedUnit extends ResolvedUnit, Pick<OrderedUnit, 'dependsOn' | 'wave' | 'prune'> {}

/** It is the OrderedCluster that an engine gets, with all that only Keelson's own code may see. */
export interface PlacedCluster extends ClusterSpec<PlacedUnit> {
  /** The keys of what is about to be removed, and so does not get the do-not-delete annotation. */
  readonly unprotected: ReadonlySet<string>;
}

/** What the annotations of an object tell its engine. */
export interface ObjectMarks {
  /** Set if the engine applies the objects of one unit in waves, and this is no hook. */
  readonly wave?: number;
  /** If its kind is unknown, it fails alone. */
  readonly skipsDryRun: boolean;
  /** The engine merges it with what another owner writes. */
  readonly isShared: boolean;
  /** Set for a hook that runs before the other objects of its unit are applied. */
  readonly runsFirst?: boolean;
  /** The engine does not delete it when it leaves its unit. */
  readonly survivesPrune?: boolean;
  /** When it leaves its unit, the engine deletes it before it applies the rest. */
  readonly isPrunedFirst?: boolean;
  /** The engine does not delete it when its unit is removed. */
  readonly survivesCascade?: boolean;
  /** Only a setting of its unit keeps it from being pruned, so that ends with the setting. */
  readonly isKeptByUnit?: boolean;
  /** An operator makes the root from it, and takes over one that was there. */
  readonly makesRoot?: boolean;
  /** The engine creates it, and never updates it. */
  readonly isFrozen?: boolean;
  /** The engine applies it, but its controller does not act on it. */
  readonly isSuspended?: boolean;
  /** The engine drops the fields that it does not know from this object. */
  readonly losesUnknownFields?: boolean;
  readonly isAppliedServerSide?: boolean;
  readonly recreation?: Recreation;
  /** Set if the engine deletes it and creates it anew even when only another object of its unit changes. */
  readonly remadeAs?: 'hook' | 'forced';
  /** Whether it survives these only until somebody approves. */
  readonly needsApproval?: Readonly<Record<'prune' | 'cascade', boolean>>;
  /** Set if only the clusters with these names get it. */
  readonly clusters?: readonly string[];
}

export interface ReleaseInstallation {
  /** The kind and the name of the engine's object for the release. */
  readonly key: string;
  readonly dependsOn: readonly string[];
  readonly createsNamespace: boolean;
  /** Where Helm keeps the record of the release. */
  readonly storageNamespace?: string;
  /** Set if the engine picks up an edit of the chart's files only with a new version: how to make it pick up any. */
  readonly editAdvice?: string;
  /** Set if an upgrade leaves the CRDs of the chart's `crds` folder as they are: how to make it update them. */
  readonly crdAdvice?: string;
  /** The engine annotates each object so that Helm does not delete it. */
  readonly keepsObjects?: boolean;
}

/** When the engine applies a unit of an existing repository, and what holds the unit up. */
export interface DeclaredOrder {
  readonly dependsOn: readonly string[];
  /** Set if the engine orders the units of one parent by waves. */
  readonly wave?: number;
  /** It is ready only once its objects are healthy. */
  readonly waitsForHealth: boolean;
  /** It judges the health of Gateways and routes. A route is healthy only once its Gateway has accepted it. */
  readonly waitsForRoutes?: boolean;
  /** It waits at least for some objects that it names. */
  readonly checksHealth: boolean;
  /** The units among those. */
  readonly awaits?: readonly string[];
  /** The engine reads these before it applies any of its objects. */
  readonly inputs?: readonly Ref[];
  /** Without these, the engine applies none of its objects. */
  readonly blockedBy: readonly ('kinds' | 'namespaces')[];
  /** While a kind is missing, it does not even apply its CRDs and namespaces. */
  readonly startsWithDryRun?: boolean;
  /** The unit that applies what makes its source. */
  readonly sourceFrom?: string;
  /** The tool that starts the cluster applies its sync together with the root. */
  readonly isBootstrapped?: boolean;
  /** It only generates other units, and is ready before they are. */
  readonly isGenerator?: boolean;
  /** Its author has chosen retries in place of an order. */
  readonly retries?: boolean;
  /** The engine applies it only when somebody asks. */
  readonly isManual?: boolean;
  /** How to make it wait for another unit, if that is neither by a wave nor by a dependency. */
  readonly advice?: string;
}

/** In the engine's own terms. Each is an order, without a capital or a full stop. */
export interface EngineAdvice {
  /** How to make the engine leave a unit's objects when the unit is removed. */
  readonly keepUnit: string;
  /** How to make it leave one object that is no longer in its unit. */
  readonly keepObject: string;
  /** How to make it replace an object that cannot be updated. */
  readonly replace: string;
  /** An object that it has not pruned is no longer its own, so no later prune deletes it. */
  readonly forgetsUnpruned?: boolean;
}

export interface RepositoryUnit extends ResolvedUnit {
  readonly order: DeclaredOrder;
  /** The engine's object for it. Absent for an entry that no sync names. */
  readonly sync?: Manifest;
  /** For any object that it applies, also one inside a chart. */
  readonly marksOf?: (manifest: Manifest) => ObjectMarks | undefined;
  /** Where in the repository it was read from: its files, the folders that its sync names, and what a kustomization would list. */
  readonly paths?: {
    readonly files: readonly string[];
    readonly folders: readonly string[];
    readonly resources: readonly string[];
  };
  /** Set if only the clusters with these names get its sync. */
  readonly clusters?: readonly string[];
  /** The engine does not prune it by itself if it has no objects at all. */
  readonly refusesEmpty?: boolean;
  readonly assumed?: readonly Assumption[];
  /** It is an entry that somebody applies once, by hand. Units may then take its objects over. */
  readonly isByHand?: boolean;
  readonly advice?: EngineAdvice;
  /** The unit that holds the engine's object for this one. */
  readonly parent?: string;
  /** For namespaced objects that name none. */
  readonly defaultNamespace?: string;
  /** A mistake kept some of its objects from being read. */
  readonly isDamaged: boolean;
  /** Set if its objects may not be what the engine would apply: why not. */
  readonly doubt?: string;
}

export interface RepositoryCluster extends ClusterBase<RepositoryUnit> {
  readonly source: 'repository';
  /** Empty for the cluster that the engine runs in. */
  readonly destination: string;
  /** It stands for the clusters that Git does not describe, which may get much more than its units. */
  readonly isMadeUp?: boolean;
  /** For another cluster than the engine's own, the units of that one. */
  readonly engineUnits?: readonly RepositoryUnit[];
  /** The units of other entries, which may be on this cluster too. */
  readonly neighbours?: readonly RepositoryUnit[];
  /** The names of the units of other entries that are not known to be for another cluster. */
  readonly mayShare?: ReadonlySet<string>;
  /** A CRD from elsewhere than its units. `isGiven` says that the user has named it, and so vouches for its version. */
  readonly crdFor?: (manifest: Manifest) => { readonly crd: Manifest; readonly isGiven: boolean } | undefined;
  /** Whether the engine that the repository installs still serves an API version that Keelson's own schemas lack. */
  readonly isStillServed?: (manifest: Manifest) => boolean;
  /** A wave starts only once the units of the one before are healthy. */
  readonly wavesWait: boolean;
  /** What a script or a Terraform file of the repository seems to install before the engine starts. */
  readonly seemsPreinstalled: readonly {
    readonly ref: Ref;
    readonly file: string;
    readonly chart?: string;
    /** It comes from a tool whose steps are known, and is not guessed from a script. */
    readonly isKnown?: boolean;
  }[];
  /** What the rest of the repository says about something that this cluster lacks, or gets too late from `file`. */
  readonly traceOf?: (ref: Ref, file?: string) => Trace | undefined;
  /** Each definition of an object in the repository, also in files that no cluster gets. */
  readonly versionsOf?: (ref: Ref) => readonly Manifest[];
  /** The files of the repository whose text matches, also those that no cluster gets. */
  readonly filesWith?: (pattern: RegExp) => readonly string[];
}

export const isRepository = (cluster: AnyCluster): cluster is RepositoryCluster => cluster.source === 'repository';

export interface Trace {
  /** Why it may well be there. */
  readonly why?: string;
  /**
   * What the reason rests on, unless that is a step that makes the object:
   * - `file`: a step that applies the file which Git has for it.
   * - `mention`: a text that has its name, or that may be about a cluster that runs.
   * - `default`: the distribution, whose default people turn off if Git installs the same.
   */
  readonly basis?: 'file' | 'mention' | 'default';
  /** The object itself, if it is in a file that somebody seems to apply by hand. */
  readonly manifest?: Manifest;
  /** A sentence about why it is not. */
  readonly hint?: string;
  /** Its file, if the kustomization beside that does not list it. */
  readonly leftOutFile?: string;
  /** The folder that has it, and that no unit applies. */
  readonly unusedFolder?: string;
}
