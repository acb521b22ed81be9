import type { Cluster } from '../constructs/core/cluster';
import type { ExistingSyncOptions } from '../constructs/core/templates';
import type { Unit } from '../constructs/core/unit';
import type { ObjectTemplate } from '../model/cluster/engine-view';
import type { PlannedObject } from '../model/cluster/spec';
import type { Release, RepositoryUnit } from '../model/cluster/stages';
import type { Manifest, Values } from '../model/kubernetes/manifest';
import type { Handover } from './handover';

// What "keelson import", "diff --against" and "adopt" need to know about one engine.

/** The props of a HelmRelease construct. A chart with a `path` lies in the old repository. */
export interface ImportedRelease {
  readonly id: string;
  readonly props: Values & { readonly chart: Values; readonly namespace: string };
  /** The objects that the construct writes in their place. */
  readonly replaces: readonly PlannedObject[];
  /** Where its values are written, for their comments. */
  readonly valuesAt: readonly { readonly file: string; readonly object?: Manifest; readonly keys: readonly string[] }[];
}

/** Where the files of the old repository are from now on. */
export interface Move {
  /** Gives the new address for one of the old repository, and any other text as it is. */
  readonly relocate: (text: string, revision?: string) => string;
  readonly isOwn: (text: string, revision?: string) => boolean;
  readonly url: { readonly old: string; readonly fresh: string };
  /** The cluster's folder in the new repository. */
  readonly folder: string;
  /** The syncs that become units, each with the folder of its unit. */
  readonly units: ReadonlyMap<Manifest, string>;
}

/** Fields that an import changes on purpose. */
export interface Purpose {
  readonly what: string;
  /** Each is dotted, or a list of keys. */
  readonly paths: readonly (string | readonly string[])[];
}

export interface ExistingEngine extends Unit {
  configure(unit: Unit, options: ExistingSyncOptions): unknown;
}

export interface EngineImporter {
  /** Adds the engine's construct to a cluster. */
  declare(cluster: Cluster, id: string, props: Values): ExistingEngine;
  /** The annotations that stop the engine from deleting an object. */
  readonly keepAnnotations: Readonly<Record<string, string>>;
  /** The unit that can be the root. Without one, what the entry holds goes into a root of Keelson's. */
  rootOf(units: readonly RepositoryUnit[]): RepositoryUnit | undefined;
  /** Why the cluster cannot follow a Git repository of Keelson's. It continues "because". */
  whyUnfit?(units: readonly RepositoryUnit[]): string | undefined;
  /** How to configure the root, if no unit is one. */
  readonly madeUpRoot: {
    readonly name: string;
    readonly isInGit: boolean;
    template(namespace: string): ObjectTemplate;
  };
  /** The address and the branch from which the units read the repository. */
  originOf(units: readonly RepositoryUnit[], isOwnUrl: Move['isOwn']): { url: string; branch?: string } | undefined;
  /** Why the sync of a unit must stay as it is. It continues "because". */
  whyCarried(unit: RepositoryUnit): string | undefined;
  templateOf(sync: Manifest): {
    readonly template: ObjectTemplate;
    readonly prune: boolean;
    readonly namespace?: string;
  };
  /** The kustomization fields with which the sync changes its folder. Undefined if no kustomization can say that. */
  settingsOf(sync: Manifest, folder: string): Values | undefined;
  /** Undefined if no construct can stand for the release. `taken` are the objects that other releases write. */
  releaseOf(release: Release, unit: RepositoryUnit, taken: ReadonlySet<PlannedObject>): ImportedRelease | undefined;
  /** An object of the old repository, changed so that it works with the new one. */
  moved(manifest: Manifest, move: Move): Manifest;
  /** With the texts parsed in which `moved` changes a field. */
  comparable?(manifest: Manifest): Manifest;
  /** `isUnit` says that it is a sync whose content is compared by itself. */
  purposesOf(manifest: Manifest, isUnit: boolean): Purpose[];
  readonly handover: Handover;
}
