import type { ChartHandling } from '../charts/handling';
import type { ChartFiles } from '../charts/render';
import { gather, groupBy, uniqueBy } from '../collections';
import type { Finding, Origin, Suppression, Unchecked } from '../findings/finding';
import type { Lock } from '../formats/lock';
import type { Stage } from '../formats/plan-record';
import type { RepoPlan } from '../git/repo';
import type { Manifest } from '../kubernetes/manifest';
import type { BootstrapSpec, Prerequisites } from './bootstrap';
import type { Edge, RemotePlan } from './engine-view';
import type { ChartInput } from './spec';

// The last stage: all that a cluster will get. It is plain data, so it can be sent to the command line.

/** Path, with forward slashes, to content. */
export type Files = Map<string, string | Uint8Array>;

export interface ClusterPlace {
  readonly name: string;
  /** The cluster's folder, relative to the tree. */
  readonly directory: string;
}

export interface OrderStep {
  readonly name: string;
  readonly wave: number;
  readonly dependsOn: readonly Edge[];
}

export interface UnitOutput extends OrderStep {
  readonly origin: Origin;
  readonly splitFrom?: string;
  readonly isTenant?: boolean;
  /** All that its folder holds: its own objects, the engine's, and those of its copied files. */
  readonly objects: readonly Manifest[];
  /** As the engine will install them. */
  readonly releases: readonly ChartInput[];
}

export interface ClusterOutput extends ClusterPlace, Pick<RepoPlan, 'url' | 'branch'> {
  readonly pushUrl: string;
  readonly origin: Origin;
  /** The title of its driver. */
  readonly engine?: string;
  readonly kubeContext?: string;
  /** Its label of that name. */
  readonly environment?: string;
  readonly stages: readonly Stage[];
  /** The repository is on a server of this cluster's own. */
  readonly inCluster: boolean;
  /** The tree's folder in the repository. */
  readonly treePath: string;
  /** The cluster's folder. */
  readonly files: Files;
  readonly lockFile: string;
  readonly rootObjects: readonly Manifest[];
  /** Set if the engine was running before Keelson: the sync of each unit. */
  readonly syncs?: readonly { readonly unit: string; readonly object: Manifest }[];
  /** In install order. */
  readonly units: readonly UnitOutput[];
  /** Where the code declares each object and each release, by `originKey`. */
  readonly origins: readonly (readonly [key: string, origin: Origin])[];
  /** What Terraform does. */
  readonly bootstrap: BootstrapSpec;
  readonly prerequisites: Prerequisites;
}

/** A release has no kind. */
export const originKey = ({ kind, namespace = '', name }: { kind: string; namespace?: string; name: string }): string =>
  `${kind} ${namespace}/${name}`;

export interface LockableRelease extends ChartInput {
  readonly origin: Origin;
  readonly seesApis: ChartHandling['apis'];
  /** The APIs that it is known or likely to install while it is not locked. */
  readonly likelyApis: readonly string[];
  readonly suppress: readonly Suppression[];
}

/** The charts of one cluster. */
export interface ClusterCharts {
  readonly cluster: string;
  readonly kubernetesVersion?: string;
  /** The custom APIs that come from elsewhere than these releases. */
  readonly apis: readonly string[];
  readonly releases: readonly LockableRelease[];
  /** The charts that need no pull. */
  readonly packages: readonly { readonly files: ChartFiles }[];
}

/** What "keelson lock" records. */
export interface LockInputs extends ClusterCharts {
  readonly lockFile: string;
  readonly folders: readonly { readonly folder: string; readonly files: Files }[];
  readonly globs: readonly RemotePlan[];
  readonly tenants?: readonly { readonly remote: RemotePlan; readonly origin: Origin }[];
  /** What has been fetched for an existing repository. */
  readonly sources?: Lock['sources'];
}

export interface Review {
  readonly findings: readonly Finding[];
  readonly unchecked: readonly Unchecked[];
  /** How many objects were checked. */
  readonly objects: number;
}

/** As much of an output as it takes to guard and to write its folder. */
export interface ClusterFolder extends Pick<
  ClusterOutput,
  'name' | 'directory' | 'origin' | 'files' | 'url' | 'pushUrl' | 'branch'
> {
  readonly units: readonly (OrderStep & { readonly origin: Origin })[];
}

export interface ClusterResult extends Review {
  readonly lockInputs: LockInputs;
  /** Helm or kustomize could read more: the cache has a chart but not its render, or a folder is not locked. */
  readonly lacksRenders: boolean;
  /** Absent if any finding is an error. */
  readonly output?: ClusterOutput;
  /** In place of `output`, if an earlier synth has checked the same inputs. */
  readonly reused?: ClusterFolder;
}

export function joinReviews(reviews: readonly Review[]): Review {
  const keyOf = ({ severity, code, path, file, line, message }: Finding): string =>
    JSON.stringify([severity, code, path, file, line, message]);
  const findings = gather(reviews, (review) => review.findings);
  const unchecked = gather(reviews, (review) => review.unchecked);
  const objects = reviews.reduce((sum, review) => sum + review.objects, 0);
  return { findings: uniqueBy(findings, keyOf), unchecked: uniqueBy(unchecked, ({ what }) => what), objects };
}

/** The names of the units, in one list for each wave. */
export function wavesOfUnits(units: readonly OrderStep[]): string[][] {
  return [...groupBy(units, ({ wave }) => String(wave)).values()].map((members) => members.map(({ name }) => name));
}
