import type { Finding, Problem, Unchecked } from '../findings/finding';
import type { UnitRecord } from '../formats/plan-record';
import { type Manifest, textAt } from '../kubernetes/manifest';
import type { Ref } from '../kubernetes/ref';
import type { Reference } from '../kubernetes/references';
import type { BootstrapSecretPlan } from '../secrets/secret';
import type { ManifestInstall } from './bootstrap';
import type { RenderedCluster } from './engine-view';
import type { ChartInput } from './spec';
import type { AnyCluster, PlacedCluster, PlacedUnit } from './stages';
import type { EngineInstallation } from './takeover';

// What the pipeline asks of an engine. Each answer comes from the engine's own objects, after the user's patches.

/** One of an engine's own objects that stands for more content. */
export interface NestedSync {
  /** It deletes what leaves its source. */
  readonly prunes: boolean;
  /** Deleting it deletes its content. */
  readonly cascades: boolean;
  /** Where its content comes from and goes to, without the revision. */
  readonly content: readonly string[];
}

export interface EngineObject {
  /** The objects that it refers to. */
  readonly needs?: readonly Ref[];
  /** The keys that it reads in them. */
  readonly references?: readonly Reference[];
  /** Other objects that it needs. They add no order, and another rule says if one is missing. */
  readonly alsoNeeds?: readonly Ref[];
  /** The ServiceAccount that the engine impersonates for it. */
  readonly actsAs?: Ref;
  readonly sync?: NestedSync;
  /** Why the engine refuses it, although it fits its schema. */
  readonly problems?: readonly Problem[];
  /** Set if it stands for a Helm release: the fields whose change installs the release anew. */
  readonly identity?: Readonly<Record<string, string | undefined>>;
}

/**
 * `always`: at every sync. `if-accepted`: the same, but a sync starts only if the API server would accept an update.
 * `if-refused`: only when the API server refuses an update.
 */
export type Recreation = 'always' | 'if-accepted' | 'if-refused';

export interface AppliedRelease extends ChartInput {
  /** Where the engine keeps the release, if a change of that place reinstalls it. */
  readonly place?: string;
}

/** A unit as its engine will treat it. */
export interface AppliedUnit {
  readonly record: Pick<UnitRecord, 'prune' | 'cascades' | 'placement' | 'inRoot' | 'prunesLater'>;
  /** In the order of the unit's own. */
  readonly releases: readonly AppliedRelease[];
  /** Set if the engine replaces variables in the unit: those whose values are known. */
  readonly variables?: ReadonlyMap<string, string>;
  recreationOf(manifest: Manifest): Recreation | undefined;
}

/** A rendered cluster, with what only Keelson's own engines say. Its logins are among its `secrets`. */
export interface EngineOutput extends RenderedCluster {
  readonly secrets: readonly BootstrapSecretPlan[];
  readonly findings: readonly Finding[];
  /** Set if the engine was installed already: the sync of each unit, by the unit's name. The root's may be in no folder. */
  readonly syncs?: ReadonlyMap<string, Manifest>;
  /** The folders of units that the root applies too. */
  readonly rootFolders?: readonly string[];
  /** Annotations for single objects of units. The key is the very manifest that the unit holds. */
  readonly objectAnnotations?: ReadonlyMap<Manifest, Readonly<Record<string, string>>>;
  /** The engine refuses a namespace on a cluster-scoped object, where the API server would drop it. */
  readonly refusesStrayNamespaces?: boolean;
  /** The names of the units whose releases the user's patches may have changed. */
  readonly patchedUnits?: readonly string[];
  readonly install?: ManifestInstall;
  /** The engine cannot upgrade its own releases, so each deploy does. */
  readonly isUpgradedByDeploy?: boolean;
  /** More files for the tree, by their paths in the cluster's folder. */
  readonly files?: ReadonlyMap<string, string>;
}

/** What an engine looks for in the Secret with a login. */
export interface LoginFormat {
  /** For each key, what it holds. */
  readonly ssh: Readonly<Record<string, 'privateKey' | 'knownHosts' | 'url'>>;
  readonly https: readonly string[];
  readonly chart: readonly string[];
  readonly labels?: Readonly<Record<string, string>>;
}

export interface EngineDriver {
  /** Absent for an engine outside Keelson. */
  readonly title?: string;
  /** Undefined for an object that is not of the engine's own kinds. */
  readObject(manifest: Manifest): EngineObject | undefined;
  readUnit(unit: PlacedUnit, output: EngineOutput, cluster: PlacedCluster): AppliedUnit;
  /** The releases that the engine's own objects in a cluster's folder stand for. */
  releasesIn?(objects: readonly Manifest[]): ChartInput[];
  readonly installation?: EngineInstallation;
  /** Absent if it takes no login from a Secret of the user's. */
  readonly loginFormat?: LoginFormat;
  /** What the engine refuses among the objects and the units of a cluster. */
  review?(cluster: AnyCluster, unchecked: Unchecked[]): Finding[];
}

/** An engine with the settings that the code gave it. */
export interface BoundEngine {
  readonly driver: EngineDriver;
  render(cluster: PlacedCluster): EngineOutput;
}

/** For an engine outside Keelson. It is taken to do as the units say, and to honour the usual annotations of a Job. */
export const DEFAULT_DRIVER: EngineDriver = {
  readObject: () => undefined,
  readUnit: ({ policy, releases }) => ({
    record: { prune: policy.prunes, cascades: policy.cascades || undefined },
    releases,
    recreationOf: ({ kind, metadata: { annotations } }) =>
      kind === 'Job' && Object.keys(annotations ?? {}).some((key) => /\/(hook|force)$/.test(key))
        ? 'always'
        : undefined,
  }),
};

export function withEngineObject<Given extends { readonly manifest: Manifest }>(
  object: Given,
  drivers: readonly EngineDriver[],
): Given & { readonly engineObject?: EngineObject } {
  for (const driver of drivers) {
    const engineObject = driver.readObject(object.manifest);
    if (engineObject) return { ...object, engineObject };
  }
  return object;
}

/** For `NestedSync.content`: each of these fields that is set, with its value. */
export function describeFields(value: unknown, ...paths: string[]): string[] {
  return paths.flatMap((path) => {
    const text = textAt(value, ...path.split('.'));
    return text ? `${path} ${text.replace(/^\.\/|\/$/g, '')}` : [];
  });
}
