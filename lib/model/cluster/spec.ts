import { type ChartHandling, HELM_HANDLING } from '../charts/handling';
import type { ChartFiles, ChartObject } from '../charts/render';
import type { Finding, Origin, Subject, Suppression, Unchecked } from '../findings/finding';
import type { Stage } from '../formats/plan-record';
import type { Manifest, Values } from '../kubernetes/manifest';
import type { Ref } from '../kubernetes/ref';
import type { BootstrapSecretPlan } from '../secrets/secret';
import type { EngineObject } from './driver';
import type { AgeKeyPlan, ClusterPlan, ObjectTemplate, ReleasePlan, RemotePlan, UnitPlan } from './engine-view';
import type { ObjectMarks, Release, ReleaseInstallation } from './stages';
import type { TenantPlan } from './tenant';

// The first stage: a cluster as its constructs, or the files of a repository, declare it.

export interface PlannedObject extends Subject {
  readonly manifest: Manifest;
  /** The copied file that holds it. Such an object is read, never rewritten. */
  readonly copiedFile?: string;
  /** Its own file gives it a namespace, be it one that its kind cannot have. */
  readonly namesNamespace?: boolean;
  /** Set for a Secret that kustomize makes of the whole copied file, under this key. */
  readonly generatedKey?: string;
  /** True: it must wait for a Helm release of its own unit. False: it stays beside the release, whatever it needs. */
  readonly afterReleases?: boolean;
  /** Set by the resolve step, if this is one of an engine's own kinds. */
  readonly engineObject?: EngineObject;
  /** Set in an existing repository. */
  readonly marks?: ObjectMarks;
  /** By the keys of a field, joined with dots: the advice to give if its type is wrong. */
  readonly typeAdvice?: ReadonlyMap<string, string>;
  /** Set in an existing repository, if the engine has put in variables: the object as it was before. */
  readonly unsubstituted?: Manifest;
  /** Set for an object inside a chart. */
  readonly source?: ChartSource;
}

/** Where in a release an object comes from. */
export interface ChartSource extends Pick<ChartObject, 'template' | 'isValid'> {
  readonly release: Release;
}

/** A file that reaches Git byte for byte. */
export interface CopiedFile {
  /** Relative to the unit's folder, with forward slashes. */
  readonly path: string;
  readonly content: Uint8Array;
}

/** Something that a chart provides or needs, and how Keelson knows that. */
export interface Fact {
  readonly ref: Ref;
  /** A guess, and what a stale lock says, set the install order but cannot cause an error. */
  readonly basis: 'declared' | 'object' | 'lock' | 'stale-lock' | 'guess';
}

export const factsFrom = (basis: Fact['basis'], refs: readonly Ref[] = []): Fact[] =>
  refs.map((ref) => ({ ref, basis }));
export const isCertain = ({ basis }: Fact): boolean => basis !== 'guess' && basis !== 'stale-lock';
export const certainRefs = (facts: readonly Fact[]): Ref[] => facts.filter(isCertain).map(({ ref }) => ref);

/** How an engine departs from a plain `helm template`. What is unset is left out, because this is part of the lock's keys. */
export interface RenderOptions {
  readonly skipsCrds?: true;
  readonly skipsSchema?: true;
  readonly skipsHooks?: true;
  /** Files inside the chart, which go below `values`. One that ends in "?" may be absent. */
  readonly valuesFiles?: readonly string[];
  /** They take the place of the chart's values.yaml. */
  readonly replacesDefaults?: true;
  /** Those of `values` that the engine passes with `--set`. */
  readonly integers?: readonly string[];
  /** Kustomizations with `patches` and `images`, which run one after another on what Helm prints. */
  readonly postRenderers?: readonly Values[];
  /** The name that the chart has as a dependency of another. */
  readonly alias?: string;
  readonly kubernetesVersion?: string;
  /** The APIs that the engine is told to report, in place of the cluster's. */
  readonly apis?: readonly string[];
}

/** What decides the objects of a release. */
export type ChartInput = Pick<ReleasePlan, 'name' | 'namespace' | 'chart' | 'values'> & {
  /** Some of its values are known only in the cluster. */
  readonly hasHiddenValues: boolean;
  readonly options?: RenderOptions;
};

/** What a chart learns from its cluster. */
export interface ChartTarget {
  readonly kubernetesVersion?: string;
  /** Those of the APIs that the chart asks about which are there. */
  readonly apis?: readonly string[];
}

/** A chart that lies in the project, or in the repository that is checked. */
export interface LocalChart {
  readonly files: ChartFiles;
  /** In an existing repository. */
  readonly folder?: string;
  /** Where one of its files is. */
  originOf?(file: string): Origin | undefined;
  /** The engine fetches some of its dependencies, so Helm may fail on it here. */
  readonly lacksDependencies?: boolean;
}

export interface ReleaseSpec extends ReleasePlan, ChartInput {
  readonly origin: Origin;
  readonly provides: readonly Fact[];
  /** It provides nothing besides the certain ones among `provides`. */
  readonly listsAll: boolean;
  readonly needs: readonly Fact[];
  readonly beforeEngine: boolean;
  /** Set for the chart of a built-in construct: the version that `provides` was recorded from. */
  readonly pinnedVersion?: string;
  /** Set if patches make the engine install something else than what is declared. */
  readonly patched?: ChartInput;
  /** Set in an existing repository, if the engine installs the release apart from the other objects of its unit. */
  readonly installation?: ReleaseInstallation;
  /** Set if the engine of its unit is not the one that installs it. */
  readonly handling?: ChartHandling;
  readonly local?: LocalChart;
  /** The engine's object for it, and for the source of its chart. */
  readonly templates?: { readonly release: ObjectTemplate; readonly source?: ObjectTemplate };
  /** The address of its chart is written in one piece, and is not put together from a repository and a name. */
  readonly hasWholeAddress?: boolean;
  /** It stands for a dependency that a chart in the repository lacks, and has the name of that chart's release. */
  readonly isDependency?: boolean;
  /** Set if one unit gets the chart through several overlays: the folders of those that lead to this copy. */
  readonly overlay?: string;
  /** Set once the other releases of the cluster are known. */
  readonly target?: ChartTarget;
  /** The files of an existing repository that its values come from, as findings name them. */
  readonly valuesFiles?: readonly string[];
  /** Where one of its values is written. */
  readonly originOfValue?: (keys: readonly (string | number)[]) => Origin | undefined;
  /** The objects that its patches name. Without a name, all of that kind. */
  readonly patchTargets?: readonly { readonly kind: string; readonly name?: string }[];
}

/** What an engine does with a unit, in no engine's words. */
export interface SyncPolicy {
  /** It deletes an object that has left the unit. */
  readonly prunes: boolean;
  /** It does so even after another unit has adopted the object, unless that unit keeps it too. */
  readonly prunesAdopted: boolean;
  /** Removing the unit deletes its objects. */
  readonly cascades: boolean;
  /** It replaces `${NAME}` in the unit's objects. */
  readonly substitutes: boolean;
  /** Whether it opens SOPS files. `off`: it could, but is not told to for this unit. */
  readonly decryption: 'on' | 'off' | 'unsupported';
  /** It can take Helm values from a Secret. */
  readonly readsValuesFrom: boolean;
  /** An unknown field fails the apply, and is not just dropped. */
  readonly rejectsUnknownFields: boolean;
  /** The namespaces that it creates for the unit. */
  readonly createsNamespaces: readonly string[];
  readonly charts: ChartHandling;
  /** The objects whose data it does not write again once they exist. Without a name, all of that kind. */
  readonly keepsDataOf: readonly Partial<Pick<Ref, 'kind' | 'name' | 'namespace'>>[];
}

export const USUAL_POLICY: SyncPolicy = {
  prunes: true,
  prunesAdopted: false,
  cascades: false,
  substitutes: false,
  decryption: 'unsupported',
  readsValuesFrom: false,
  rejectsUnknownFields: true,
  createsNamespaces: [],
  charts: HELM_HANDLING,
  keepsDataOf: [],
};

export interface UnitSpec extends Omit<UnitPlan, 'prune'> {
  readonly origin: Origin;
  readonly policy: SyncPolicy;
  readonly namespaceLabels: Readonly<Record<string, string>>;
  readonly namespaceAnnotations?: Readonly<Record<string, string>>;
  readonly tenant?: TenantPlan;
  /** What a tenant's repository held when it was locked. It is ordered by these and checked, and they are never written. */
  readonly remoteObjects?: readonly PlannedObject[];
  /** The engine does not apply it for now. */
  readonly isSuspended?: boolean;
  readonly objects: readonly PlannedObject[];
  readonly releases: readonly ReleaseSpec[];
  readonly copiedFiles: readonly CopiedFile[];
  /** Copied folders that have a kustomization file and are not read yet, relative to the unit's folder. */
  readonly kustomizeFolders: readonly string[];
  /** Other parts that could not be read. */
  readonly unread: readonly Unchecked[];
  readonly secrets: readonly BootstrapSecretPlan[];
  /** Set if the user has said all that its unread content provides. */
  readonly provides?: readonly Ref[];
  readonly needs: readonly Ref[];
  /** Explicit dependencies. `releasesOnly` leaves out the second half of a split unit. */
  readonly after: readonly { readonly unit: string; readonly releasesOnly: boolean }[];
  /** Terraform installs all of it before the engine, and then hands it over to Git. */
  readonly beforeEngine: boolean;
  /** Set where the engine was running before Keelson: the unit that applies this one's sync. The root has none. */
  readonly holder?: string;
  /** Its sync comes from a template. It is never split, and waits for another unit only where that closes no cycle. */
  readonly hasTemplate?: boolean;
  /** Its template names a key for SOPS files. */
  readonly hasOwnKey?: boolean;
  /** The units that it replaces. */
  readonly movedFrom: readonly string[];
  /** For the second half of a split unit, the name of the first. */
  readonly splitFrom?: string;
  readonly suppress: readonly Suppression[];
}

export interface NetworkPlan {
  readonly name?: string;
  readonly nodes: readonly string[];
  readonly reserved: readonly string[];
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

/** What every cluster has, whether it comes from constructs or from an existing repository. */
export interface ClusterBase<Unit = UnitSpec> {
  readonly source: 'code' | 'repository';
  readonly name: string;
  readonly origin: Origin;
  readonly units: readonly Unit[];
  /** What is installed outside Git. */
  readonly existing: readonly Ref[];
  /** `existing` is not known, so anything may be there. */
  readonly isOpenWorld: boolean;
  /** What is there before the engine starts, even where Git holds it too. */
  readonly preinstalled: readonly Ref[];
  readonly network: NetworkPlan;
  /** Such as `1.31.0`. */
  readonly kubernetesVersion?: string;
  readonly ageKey?: AgeKeyPlan;
  readonly suppress: readonly Suppression[];
}

/** A cluster that constructs declare. */
export interface ClusterSpec<Unit = UnitSpec> extends ClusterBase<Unit>, Omit<ClusterPlan, 'units'> {
  readonly source: 'code';
  /** The cluster's folder, relative to the tree. */
  readonly directory: string;
  readonly kubeContext?: string;
  readonly environment?: string;
  readonly stages: readonly Stage[];
  readonly intents: Intents;
  readonly moves: readonly MovePlan[];
  readonly lockFile: string;
  /** The packages of a Rollout whose folders the lock must list. */
  readonly globs: readonly RemotePlan[];
  /** What the constructs themselves object to. */
  readonly findings: readonly Finding[];
}

export function emptyUnit(name: string, origin: Origin): UnitSpec & { releases: readonly never[] } {
  const lists = {
    objects: [],
    releases: [],
    copiedFiles: [],
    kustomizeFolders: [],
    unread: [],
    secrets: [],
    needs: [],
  };
  return {
    name,
    origin,
    policy: USUAL_POLICY,
    namespaceLabels: {},
    beforeEngine: false,
    after: [],
    movedFrom: [],
    suppress: [],
    ...lists,
  };
}

/** A release of which nothing more is known. */
export function plainRelease(input: ChartInput, origin: Origin): ReleaseSpec {
  const lists = { valuesFrom: [], provides: [], needs: [], controlledFields: [] };
  return { ...input, origin, listsAll: false, beforeEngine: false, ...lists };
}
