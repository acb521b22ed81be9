import { posix } from 'node:path';
import { ENGINES } from '../engines/index';
import { sourcePath } from '../io/source/sources';
import { objectsOf } from '../model/cluster/queries';
import type { RepositoryCluster, RepositoryUnit } from '../model/cluster/stages';
import { uniqueBy } from '../model/collections';
import { refKey, refOf } from '../model/kubernetes/ref';
import type { ClusterPair } from '../pipeline/guard/guard-repository';
import { Fates } from '../pipeline/guard/repository-fates';
import { syncKeysOf } from '../pipeline/guard/repository-units';
import type { OpenRepository } from './open';
import { readEntry, type ReadEntry, unitsOfEntry } from './read-entry';
import { ENTRY } from './reconcile';

// Finds each entry and cluster of an earlier commit in today's.

export const unitsOf = (entries: readonly ReadEntry[]): RepositoryUnit[] => entries.flatMap(unitsOfEntry);

/** How much two entries look like one that was renamed: by the files, the objects and the units that they share. */
function likeness(was: ReadEntry, now: ReadEntry): number {
  const marksOf = (entry: ReadEntry): string[] => [
    ...entry.files,
    ...unitsOf([entry]).flatMap(({ name, objects }) => [
      ...(name === ENTRY ? [] : [name]),
      ...objects.map(({ manifest }) => refKey(refOf(manifest))),
    ]),
  ];
  const fresh = new Set(marksOf(now));
  return marksOf(was).filter((mark) => fresh.has(mark)).length;
}

/** For each entry of today, what it was. A new root may stand above several earlier entries. */
export function predecessors(old: readonly ReadEntry[], fresh: readonly ReadEntry[]): Map<ReadEntry, ReadEntry[]> {
  const [found, taken] = [new Map(fresh.map((now) => [now, [] as ReadEntry[]])), new Set<ReadEntry>()];
  const pair = (was: ReadEntry, now: ReadEntry | undefined, isShared = false): void => {
    if (!now || taken.has(was) || (!isShared && found.get(now)?.length !== 0)) return;
    found.get(now)?.push(was);
    taken.add(was);
  };
  const isSame = (was: ReadEntry, now: ReadEntry): boolean => was.entry.path === now.entry.path;
  for (const was of old)
    pair(
      was,
      fresh.find((now) => isSame(was, now) && now.entry.values?.join() === was.entry.values?.join()),
    );
  for (const was of old)
    pair(
      was,
      fresh.find((now) => isSame(was, now) || now.files.has(was.entry.path)),
      true,
    );
  const [gone, added] = [old.filter((was) => !taken.has(was)), fresh.filter((now) => found.get(now)?.length === 0)];
  const scored = gone.flatMap((was) => added.map((now) => ({ was, now, score: likeness(was, now) })));
  for (const { was, now } of scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score)) pair(was, now);
  return found;
}

/** By object, the folders at which those that are no sync tell an engine to start. */
function startsIn(read: ReadEntry): Map<string, string> {
  const units = unitsOf([read]);
  const syncs = syncKeysOf(units);
  return new Map(
    objectsOf({ units }).flatMap(({ manifest }) => {
      const [path] = ENGINES.flatMap((engine) => engine.startOf?.(manifest) ?? []);
      const key = refKey(refOf(manifest));
      return path === undefined || syncs.has(key) ? [] : [[key, sourcePath(path)] as const];
    }),
  );
}

/** An entry may tell its engine to start at another folder from now on. The cluster then gets what that folder has. */
export async function followRedirects(earlier: Map<ReadEntry, ReadEntry[]>, opened: OpenRepository): Promise<void> {
  for (const [now, [was]] of [...earlier]) {
    if (!was) continue;
    const [key] = [...startsIn(was)].find(([, path]) => path === was.entry.path) ?? [];
    const path = key === undefined ? undefined : startsIn(now).get(key);
    if (path === undefined || path === now.entry.path || opened.repository.kindOf(path) !== 'folder') continue;
    const next = [...earlier.keys()].find(({ entry }) => entry.path === path) ?? (await readEntry(opened, { path }));
    earlier.delete(now);
    if (earlier.get(next)?.length) earlier.set({ ...next }, [was]);
    else earlier.set(next, [was]);
  }
}

export function pairsOf(was: readonly ReadEntry[], now: ReadEntry, { repository }: OpenRepository): ClusterPair[] {
  // Git keeps no folder without files.
  const hasFolder = (path: string): boolean =>
    repository.kindOf(path) === 'folder' &&
    repository
      .list(path)
      .map((name) => posix.join(path, name))
      .some((inner) => repository.kindOf(inner) === 'file' || hasFolder(inner));
  const [fates, all] = [new Fates(unitsOf(was), unitsOf([now])), unitsOf([...was, now])];
  const earlier = was.flatMap(({ clusters }) => clusters);
  return uniqueBy([...now.clusters, ...earlier], ({ destination }) => destination).map(({ name, destination }) => {
    const unitsIn = (clusters: readonly RepositoryCluster[]): RepositoryUnit[] =>
      clusters.flatMap((one) => (one.destination === destination ? one.units : []));
    const cluster = now.clusters.find((one) => one.destination === destination);
    return {
      name,
      destination,
      cluster,
      before: unitsIn(earlier),
      after: unitsIn(now.clusters),
      fates,
      all,
      hasFolder,
    };
  });
}
