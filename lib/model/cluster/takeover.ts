// What a first deploy looks for on a cluster. The chart "identity" and "keelson doctor" both work from this data.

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

/** The label by which each engine's Deployments and StatefulSets are found. */
export const ENGINE_LABELS = {
  Flux: { key: 'app.kubernetes.io/part-of', value: 'flux' },
  'Flux Operator': { key: 'app.kubernetes.io/name', value: 'flux-operator' },
  'Argo CD': { key: 'app.kubernetes.io/part-of', value: 'argocd' },
  'Config Sync': { key: 'app', value: 'reconciler-manager' },
} as const;
export type EngineTitle = keyof typeof ENGINE_LABELS;

/** In Go's syntax too. They find an image's last path segment and its version, with or without a digest. */
export const IMAGE_NAME = '([^/:@]+)(:[^/@]*)?(@.*)?$';
export const IMAGE_VERSION = ':v?([0-9]+\\.[0-9]+\\.[0-9]+)[^/@]*(@.*)?$';

/** An image of the engine, as a deploy would install it. */
export interface EngineImage {
  readonly engine: EngineTitle;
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
