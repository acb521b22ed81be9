// Finds the tree to compare with, and runs the change guard against it.

import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { committedFiles } from '../guard/baseline';
import { droppedCluster, guardCluster } from '../guard/guard';
import { aboutFile, error, refuse, type Finding, type Origin } from '../model/finding';
import { isWithin } from '../model/paths';
import { parsePlanRecord, PLAN_FILE } from '../model/plan-record';
import { clusterFolders } from './record';

/** The plan file of each cluster, by its folder. */
export type Baseline = ReadonlyMap<string, Uint8Array>;

type FolderFilter = (directory: string) => boolean;

export function baselineOnDisk(outdir: string, isWanted: FolderFilter = () => true): Map<string, Uint8Array> {
  const files = clusterFolders(outdir)
    .filter(isWanted)
    .map((directory) => [directory, join(outdir, directory, PLAN_FILE)] as const);
  return new Map(
    files.filter(([, file]) => existsSync(file)).map(([directory, file]) => [directory, readFileSync(file)]),
  );
}

export function baselineAt(outdir: string, revision?: string, isWanted: FolderFilter = () => true): Baseline {
  const files = committedFiles(
    outdir,
    revision,
    (path) => posix.basename(path) === PLAN_FILE && isWanted(posix.dirname(path)),
  );
  if (!files && revision !== undefined)
    refuse(
      'git-failed',
      aboutFile(outdir),
      `The tree is in no Git repository, so there is no "${revision}".`,
      'Run this in a clone.',
    );
  return new Map([...(files ?? [])].map(([path, bytes]) => [posix.dirname(path), bytes]));
}

/** The tree last written; for a folder that is gone, the one in Git. */
export function lastWritten(outdir: string, untouched: ReadonlySet<string>): Baseline {
  const onDisk = baselineOnDisk(outdir, (directory) => !untouched.has(directory));
  const inGit = baselineAt(outdir, undefined, (directory) => !untouched.has(directory) && !onDisk.has(directory));
  return new Map([...inGit, ...onDisk]);
}

export interface ClusterPlace {
  readonly name: string;
  readonly directory: string;
}

/** The folders of the clusters that are not part of a synth. One of them may have the same folder in another tree. */
export function untouchedBy({ clusters, others }: Record<'clusters' | 'others', readonly ClusterPlace[]>): Set<string> {
  const untouched = new Set(others.map(({ directory }) => directory));
  for (const { directory } of clusters) untouched.delete(directory);
  return untouched;
}

export interface GuardedCluster extends ClusterPlace {
  readonly plan: string | Uint8Array;
  readonly originOf?: (unit: string) => Origin;
}

/** Picks the folders that neither are the clusters' nor were, nor were those of `removedClusters`. */
export function foldersOfOthers(
  baseline: Baseline,
  clusters: readonly ClusterPlace[],
  removedClusters: readonly string[] = [],
): FolderFilter {
  const directories = new Set(clusters.map(({ directory }) => directory));
  const names = new Set([...removedClusters, ...clusters.map(({ name }) => name)]);
  return (directory) => {
    const plan = baseline.get(directory);
    return !directories.has(directory) && !(plan && names.has(parsePlanRecord(plan, directory).name));
  };
}

export interface GuardScope {
  readonly removedClusters: readonly string[];
  /** Whether a folder that none of the clusters has is somebody else's concern. */
  readonly isUntouched: FolderFilter;
  /** The clusters that still exist, but are not written now. */
  readonly others?: readonly ClusterPlace[];
}

function takenFolder({ name, directory }: ClusterPlace, holder: ClusterPlace): Finding {
  const message = `"${name}" would write to ${directory}, but ${holder.directory} still holds "${holder.name}".`;
  return error(
    'shared-path',
    aboutFile(holder.directory),
    message,
    'Synthesize the whole fleet, or choose another folder.',
  );
}

export function guardTree(
  baseline: Baseline,
  clusters: readonly GuardedCluster[],
  { removedClusters, isUntouched, others = [] }: GuardScope,
): Finding[] {
  const byDirectory = new Map(clusters.map((cluster) => [cluster.directory, cluster]));
  return [...baseline].flatMap(([directory, bytes]) => {
    const cluster = byDirectory.get(directory);
    const plan = cluster && Buffer.from(cluster.plan);
    if (plan?.equals(bytes)) return [];
    const file = posix.join(directory, PLAN_FILE);
    const before = parsePlanRecord(bytes, file);
    const isStillThere = cluster?.name !== before.name && others.some(({ name }) => name === before.name);
    if (cluster && isStillThere) return takenFolder(cluster, before);
    if (cluster && plan) return guardCluster(before, parsePlanRecord(plan, file), cluster.originOf);
    // A plan that names another folder is in somebody's copy.
    if (before.directory !== directory) return [];
    if (isUntouched(directory))
      return clusters
        .filter((other) => isWithin(directory, other.directory) || isWithin(other.directory, directory))
        .map((other) => takenFolder(other, before));
    return droppedCluster(
      before,
      directory,
      removedClusters,
      clusters.some(({ name }) => name === before.name),
    );
  });
}
