import { LiveObjects } from '../io/kubernetes/live-objects';
import type { Content } from '../io/source/content';
import type { GitUse, Sources } from '../io/source/sources';
import type { Stage } from '../io/source/stage';
import type { Texts } from '../io/source/texts';
import type { EngineDriver } from '../model/cluster/driver';
import type { EngineHealth } from '../model/cluster/health';
import type { PlannedObject, ReleaseSpec } from '../model/cluster/spec';
import type { ObjectMarks, RepositoryCluster, RepositoryUnit } from '../model/cluster/stages';
import type { EngineInstallation } from '../model/cluster/takeover';
import type { Finding } from '../model/findings/finding';
import type { Manifest } from '../model/kubernetes/manifest';
import type { Ref } from '../model/kubernetes/ref';
import type { EngineImporter } from './importer';

export interface Strays {
  readonly strays: readonly { readonly release: Manifest; readonly live: Manifest }[];
  /** The kinds and APIs that could not be searched. */
  readonly unlisted: readonly string[];
}

/** All that Keelson knows about one of its own engines, besides the engine's construct. */
export interface EngineKit extends EngineDriver {
  readonly title: string;
  readonly installation: EngineInstallation;
  readonly health: EngineHealth;
  /** For "keelson init": the value of --engine, the construct's class, and its id. */
  readonly starter: {
    readonly name: string;
    readonly type: string;
    readonly unit: string;
    readonly namespace: string;
    readonly decryptsSops: boolean;
  };
  /** What a live object of the engine has applied, by its own records. Undefined for an object that keeps none. */
  inventoryOf(live: Manifest, objects: LiveObjects): Promise<Ref[] | undefined>;
  /** The objects that its releases have created and lost track of. */
  straysIn?(objects: LiveObjects): Promise<Strays>;
  /** What a live sync could not apply, where its own message does not say so. */
  failuresIn?(live: Manifest): { readonly ref: Ref; readonly message: string }[];
  /** The other objects of the engine that a live one waits for, such as its source. */
  awaitedBy?(live: Manifest): Ref[];
  /** It is loaded on demand, because synth does not need it. */
  reader(context: ReaderContext): RepositoryReader;
  /** Absent if its repositories cannot be imported. It is loaded on demand too. */
  importer?(): EngineImporter;
  /** Matches the text of a file that holds one of its syncs, or a template for one. */
  readonly syncText: RegExp;
  /** Matches a text that shows that a repository is for this engine. */
  readonly signText: RegExp;
  /** Set for an engine that starts at a folder: that folder, if the document installs or bootstraps the engine. */
  startOf?(document: unknown): string | undefined;
  /** Whether the version of the engine that a repository installs still serves the retired API version of an object. */
  stillServes?(manifest: Manifest, texts: Texts, applied: ReadonlySet<string>): boolean;
}

export interface ReaderContext {
  readonly stage: Stage;
  readonly sources: Sources;
  /** Keelson wrote the entry. */
  readonly isOwnTree: boolean;
  /** The folder or file where the walk starts. */
  readonly entry: string;
  /** The name of the unit for an engine's object. Only that of a generator has the `kind` in it. */
  readonly nameOf: (namespace: string | undefined, name: string, kind?: string) => string;
}

/** An object that tells the engine to apply something. */
export interface Sync {
  readonly manifest: Manifest;
  /** It generates other syncs, and may have the name of one of them. */
  readonly isGenerator?: boolean;
}

export interface FollowedSync extends Pick<
  RepositoryUnit,
  'policy' | 'order' | 'defaultNamespace' | 'isSuspended' | 'isByHand' | 'advice' | 'clusters' | 'refusesEmpty'
> {
  /** Absent for the cluster that the engine runs in. */
  readonly destination?: string;
  /** Its cluster stands for those that Git does not describe. */
  readonly isOnMadeUpCluster?: boolean;
  /** Why what it applies may be something else. */
  readonly doubt?: string;
  /** A program that was not run may make the files that are missing. */
  readonly mayLackFiles?: boolean;
}

/** Follows one engine's objects through an existing repository. */
export interface RepositoryReader {
  /** How the engine treats an entry, when Git does not hold the sync that applies it. */
  readonly entry: FollowedSync;

  /** The units that exist even if Git does not hold them. */
  readonly impliedUnits?: readonly string[];
  /** The syncs that an object stands for. Undefined for any other object. */
  syncsOf(manifest: Manifest): Sync[] | undefined;
  /** The syncs that a widely used chart makes of its values, for when the chart is not at hand. */
  syncsInValues?(release: ReleaseSpec): Manifest[];
  /** What is there wherever the engine runs in the namespace `home`. */
  preinstalled?(home: string): Ref[];
  /** Among the syncs of the entry: the one that applies the entry itself, and the engine's namespace. */
  start(syncs: readonly PlannedObject[]): { self?: PlannedObject; home: string };
  gitUsesOf(sync: Manifest): GitUse[];
  /** How many of the things that it reads have not been loaded yet. */
  missingInputs?(sync: Manifest): number;
  /** Adds to `content` what the engine would apply. */
  follow(sync: Manifest, content: Content): Promise<FollowedSync>;
  /** The same for a folder that no sync names. */
  readFolder?(folder: string, content: Content): Promise<unknown>;
  marksOf?(manifest: Manifest, sync: Manifest | undefined): ObjectMarks;
  /** The releases that the objects of any unit stand for. It is called once all units are read. */
  releasesIn?(content: Content, namespace: string | undefined): ReleaseSpec[];
  /** If the engine's waves do not wait on this cluster, the warnings about that. */
  idleWaves?(cluster: Pick<RepositoryCluster, 'units'>): Finding[] | undefined;
}
