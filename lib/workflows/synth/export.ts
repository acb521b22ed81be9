// What an app hands to the keelson command. It passes between two processes of one installation, and is never stored.

import { appendFileSync } from 'node:fs';
import { objectsOf, releasesOf, type RemotePlan } from '../../model/cluster/plan';
import { uniqueBy } from '../../model/collections';
import { hasErrors, type Finding, type Unchecked } from '../../model/findings/finding';
import { globKey, LOCK_FILE, readLock, type Lock } from '../../model/formats/lock';
import type { Stage } from '../../model/formats/plan-record';
import type { Manifest } from '../../model/kubernetes/manifest';
import type { BuiltCluster, BuiltFleet, CompiledCluster } from '../../pipeline/build-cluster';
import { bootstrapSpec } from '../../pipeline/emit/bootstrap';
import { clusterFiles, unitManifests } from '../../pipeline/emit/files';
import type { OrderStep } from '../../pipeline/emit/order-page';
import type { ClusterPlace } from '../../pipeline/guard/guard-tree';
import { filesOfFolder } from '../../pipeline/resolve/apply';
import { prerequisitesOf, type Prerequisites } from '../doctor/prerequisites';
import type { LockableRelease } from '../lock/update';

/** Names the file to which an app hands its clusters when the keelson command runs it. The tree is then not written. */
export const EXPORT_VARIABLE = 'KEELSON_EXPORT';

/** The clusters that the command is about, as a JSON list. The app builds no others. */
export const CLUSTERS_VARIABLE = 'KEELSON_EXPORT_CLUSTERS';

export function requestedClusters(): string[] | undefined {
  const names = process.env[CLUSTERS_VARIABLE];
  return names === undefined ? undefined : (JSON.parse(names) as string[]);
}

export type EncodedFiles = readonly (readonly [path: string, base64: string])[];

export interface ExportedCluster {
  readonly name: string;
  readonly kubeContext?: string;
  readonly stages: readonly Stage[];
  readonly prerequisites: Prerequisites;
  readonly url: string;
  readonly pushUrl: string;
  readonly branch: string;
  /** The repository is on a server of this cluster's own. */
  readonly inCluster: boolean;
  /** The tree's folder in the repository. */
  readonly treePath: string;
  readonly directory: string;
  /** It is among the fleet's `removedClusters`, so it may start anew with another engine or folder. */
  readonly startsAnew: boolean;
  readonly files: EncodedFiles;
  readonly rootObjects: readonly Manifest[];
  /** In install order. */
  readonly units: readonly (OrderStep & { readonly objects: readonly Manifest[] })[];
}

/** One call of `synth`. With an error among its findings it has no clusters. */
export interface ExportedTree {
  readonly outdir: string;
  /** The clusters that are not part of it. */
  readonly others: readonly ClusterPlace[];
  readonly removedClusters: readonly string[];
  readonly findings: readonly Finding[];
  readonly unchecked: readonly Unchecked[];
  readonly objects: number;
  readonly clusters: readonly ExportedCluster[];
  readonly lockFile: string;
  readonly globs: readonly RemotePlan[];
  readonly releases: readonly LockableRelease[];
  readonly folders: readonly { readonly folder: string; readonly files: EncodedFiles }[];
}

/** What a construct refused, before any synth. */
export interface ExportedRefusal {
  readonly refused: readonly Finding[];
}

const encode = (path: string, content: string | Uint8Array): [string, string] => [
  path,
  Buffer.from(content).toString('base64'),
];

export function decodeFiles(files: EncodedFiles): Map<string, Buffer> {
  return new Map(files.map(([path, base64]) => [path, Buffer.from(base64, 'base64')]));
}

function exportCluster(
  { cluster, output }: BuiltCluster,
  lock: Lock | undefined,
  removed: readonly string[],
): ExportedCluster {
  return {
    name: cluster.name,
    kubeContext: cluster.kubeContext,
    stages: cluster.stages ?? [],
    prerequisites: prerequisitesOf(cluster, bootstrapSpec(cluster, output), lock),
    url: cluster.repo.url,
    pushUrl: cluster.repo.pushUrl,
    branch: cluster.repo.branch,
    inCluster: cluster.repo.inCluster !== undefined,
    treePath: cluster.repoPath.slice(0, -cluster.directory.length),
    directory: cluster.directory,
    startsAnew: removed.includes(cluster.name),
    files: [...clusterFiles(cluster, output)].map(([path, content]) => encode(path, content)),
    rootObjects: output.rootObjects,
    units: cluster.units.map((unit) => ({
      name: unit.name,
      wave: unit.wave,
      dependsOn: unit.dependsOn,
      objects: unitManifests(unit, cluster, output),
    })),
  };
}

export function exportTree(
  compiled: readonly CompiledCluster[],
  built: BuiltFleet,
  place: Pick<ExportedTree, 'outdir' | 'others' | 'removedClusters'>,
): ExportedTree {
  const plans = compiled.map(({ plan }) => plan);
  const lockFile = compiled[0]?.lockFile ?? LOCK_FILE;
  const isPlainData = !built.findings.some(({ code }) => ['invalid-value', 'secret-in-git'].includes(code));
  return {
    ...place,
    findings: built.findings,
    unchecked: built.unchecked,
    objects: built.clusters.reduce(
      (sum, { cluster, output }) =>
        sum +
        objectsOf(cluster).length +
        output.rootObjects.length +
        [...(output.unitObjects?.values() ?? [])].flat().length,
      0,
    ),
    clusters: hasErrors(built.findings)
      ? []
      : built.clusters.map((cluster) => exportCluster(cluster, readLock(lockFile), place.removedClusters)),
    lockFile,
    globs: uniqueBy(
      compiled.flatMap(({ globs }) => globs),
      globKey,
    ),
    releases: (isPlainData ? plans.flatMap(releasesOf) : []).map(
      ({ name, namespace, chart, values, hasHiddenValues, origin: { path, file, line } }) => ({
        name,
        namespace,
        chart,
        values,
        hasHiddenValues,
        origin: { path, file, line },
      }),
    ),
    folders: plans
      .flatMap(({ units }) => units)
      .flatMap((unit) =>
        unit.kustomizeFolders.map((folder) => ({
          folder,
          files: filesOfFolder(unit, folder).map(({ path, content }) => encode(path, content)),
        })),
      ),
  };
}

export function handOver(file: string, message: ExportedTree | ExportedRefusal): void {
  appendFileSync(file, `${JSON.stringify(message)}\n`);
}
