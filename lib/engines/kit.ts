import type { Content } from '../io/source/content';
import type { GitUse, Sources } from '../io/source/sources';
import type { Stage } from '../io/source/stage';
import type { EngineDriver } from '../model/cluster/driver';
import type { EngineHealth } from '../model/cluster/health';
import type { PlannedObject, ReleaseSpec } from '../model/cluster/spec';
import type { ObjectMarks, RepositoryCluster, RepositoryUnit } from '../model/cluster/stages';
import type { EngineInstallation } from '../model/cluster/takeover';
import type { Finding } from '../model/findings/finding';
import type { Manifest } from '../model/kubernetes/manifest';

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
    readonly decryptsSops: boolean;
  };
  /** It is loaded on demand, because synth does not need it. */
  reader(context: ReaderContext): RepositoryReader;
}

export interface ReaderContext {
  readonly stage: Stage;
  readonly sources: Sources;
  /** Keelson wrote the entry. */
  readonly isOwnTree: boolean;
  /** The name of the unit for an engine's object. */
  readonly nameOf: (namespace: string | undefined, name: string) => string;
}

/** An object that tells the engine to apply something. */
export interface Sync {
  readonly manifest: Manifest;
  /** It was generated from a template that could not be read in full. */
  readonly isApproximate?: boolean;
}

export interface FollowedSync extends Pick<RepositoryUnit, 'policy' | 'order' | 'defaultNamespace'> {
  /** Absent for the cluster that the engine runs in. */
  readonly destination?: string;
  /** Nothing of it is applied, so nothing in it can fail. */
  readonly isSuspended?: boolean;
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
  syncsOf(manifest: Manifest, content: Content): Sync[] | undefined;
  /** Among the syncs of the entry: the one that applies the entry itself, and the engine's namespace. */
  start(syncs: readonly PlannedObject[], entry: string): { self?: PlannedObject; home: string };
  gitUsesOf(sync: Manifest): GitUse[];
  /** How many of the things that it reads have not been loaded yet. */
  missingInputs?(sync: Manifest): number;
  /** Adds to `content` what the engine would apply. */
  follow(sync: Manifest, content: Content): Promise<FollowedSync>;
  /** The same for a folder that no sync names. */
  readFolder?(folder: string, content: Content): Promise<unknown>;
  marksOf?(manifest: Manifest): ObjectMarks;
  /** The releases that the objects of any unit stand for. It is called once all units are read. */
  releasesIn?(content: Content, namespace: string | undefined): ReleaseSpec[];
  /** If the engine's waves do not wait on this cluster, the warnings about that. */
  idleWaves?(cluster: Pick<RepositoryCluster, 'units'>): Finding[] | undefined;
}
