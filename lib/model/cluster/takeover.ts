// What a first deploy looks for on a cluster. The chart "identity" and "keelson doctor" both work from this data.

import type { ManifestInstall } from './bootstrap';
import type { ReleasePlan } from './engine-view';

export const IDENTITY_RECORD = { name: 'keelson-cluster', namespace: 'kube-system' };

/** The label of the Secrets that Terraform creates. */
export const MANAGED_BY = { key: 'app.kubernetes.io/managed-by', value: 'keelson' };

/** The Terraform variable that lists what a deploy or a destroy may do although it would refuse by default. */
export const ALLOW_VARIABLE = 'keelson_allow';
export const ALLOWANCES = ['lost-state', 'downgrade', 'other-roots', 'other-cluster'] as const;
export type Allowance = (typeof ALLOWANCES)[number];

/** Names the file to which the app of cdktf reports where each cluster's state is. It then writes no stack. */
export const STATES_VARIABLE = 'KEELSON_EXPORT_STATES';

export interface StatePlace {
  readonly cluster: string;
  /** Absent for a remote backend. */
  readonly file?: string;
}

/** A program that an engine runs. */
export interface EngineProgram {
  readonly engine: string;
  /** The label by which its Deployments and StatefulSets are found. */
  readonly label: { readonly key: string; readonly value: string };
  /** The names of its main images. */
  readonly images: RegExp;
}

/** In Go's syntax too. They find an image's last path segment and its version, with or without a digest. */
export const IMAGE_NAME = '([^/:@]+)(:[^/@]*)?(@.*)?$';
export const IMAGE_VERSION = ':v?([0-9]+\\.[0-9]+\\.[0-9]+)[^/@]*(@.*)?$';

/** An image of the engine, as a deploy would install it. */
export interface EngineImage extends Omit<EngineProgram, 'images'> {
  readonly name: string;
  /** The lowest version that it can have. Absent if that is not known. */
  readonly version?: string;
  /** Set if the chart decides the version, and Keelson does not know this release of the chart. */
  readonly unknownChart?: { readonly name: string; readonly version: string };
  /** How to install a newer one. */
  readonly fix: string;
}

export interface SyncKind {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
}

export interface Named {
  readonly namespace: string;
  readonly name: string;
}

export interface Takeover {
  readonly identity: string;
  /** A live root is Keelson's if it has one of these labels, or belongs to this Helm release. */
  readonly root?: Named & {
    readonly apiVersion: string;
    readonly kind: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly release: string;
  };
  /** The kinds with which someone else may be managing the cluster. */
  readonly syncKinds: readonly SyncKind[];
  /** Those that Terraform holds in its state. */
  readonly secrets: readonly Named[];
  readonly engineNamespace: string;
  readonly images: readonly EngineImage[];
}

/** A container of an engine. */
export interface RunningImage {
  readonly engine: string;
  readonly namespace: string;
  readonly image: string;
  readonly name: string;
  readonly version?: string;
  readonly labels: unknown;
}

/** How to find an engine on a cluster, and what a deploy would put in its place. */
export interface EngineInstallation {
  readonly programs: readonly EngineProgram[];
  readonly rootKind: SyncKind;
  /** None if these releases, or this manifest, install another engine. */
  plannedImages(releases: readonly ReleasePlan[], install: ManifestInstall | undefined): EngineImage[];
  /** The kinds of an operator that would undo what these releases install. */
  rivalKinds?(releases: readonly ReleasePlan[]): SyncKind[];
  /** The name of the sync that applied a live object, if it is one of this engine's. */
  applierOf(metadata: unknown): string | undefined;
  /** For a program whose version is not that of its images. */
  versionOf?(images: readonly RunningImage[]): string | undefined;
}

export const howToAllow = (what: Allowance): string => `set TF_VAR_${ALLOW_VARIABLE}=${what}`;
