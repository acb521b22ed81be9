import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { ENGINES } from '../engines/index';
import { GitTree } from '../io/git/git-tree';
import { sourcePath } from '../io/source/sources';
import { writeFilesInto } from '../io/tree/write-files';
import { objectsOf } from '../model/cluster/queries';
import type { RepositoryCluster, RepositoryUnit } from '../model/cluster/stages';
import { uniqueBy } from '../model/collections';
import { aboutFile, type Finding, lowered, refuse, type Unchecked, warning } from '../model/findings/finding';
import { refKey, refOf } from '../model/kubernetes/ref';
import { hiderOf, reworded } from '../model/secrets/hide';
import { changedSources } from '../pipeline/guard/changed-sources';
import { type ClusterPair, guardRepository } from '../pipeline/guard/guard-repository';
import { idleEdits } from '../pipeline/guard/idle-edits';
import { Fates } from '../pipeline/guard/repository-fates';
import { filesWithObjects } from './coverage';
import { type LoadedRepository, loadRepository } from './load';
import type { OpenRepository } from './open';
import { INSTALLERS } from './outside-git';
import { readEntry, type ReadEntry } from './read-entry';
import { ENTRY } from './reconcile';
import type { ReadOptions } from './settings';

// Reads a repository a second time, as an earlier commit has it, and pairs the clusters of the two.

export interface Comparison {
  readonly pairs: readonly ClusterPair[];
  readonly findings: readonly Finding[];
  readonly unchecked: readonly Unchecked[];
}

const unitsOf = (entries: readonly ReadEntry[]): RepositoryUnit[] =>
  entries.flatMap(({ clusters }) => clusters.flatMap(({ units }) => units));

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
function predecessors(old: readonly ReadEntry[], fresh: readonly ReadEntry[]): Map<ReadEntry, ReadEntry[]> {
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
  const syncs = new Set(units.flatMap(({ sync }) => (sync ? refKey(refOf(sync)) : [])));
  return new Map(
    objectsOf({ units }).flatMap(({ manifest }) => {
      const [path] = ENGINES.flatMap((engine) => engine.startOf?.(manifest) ?? []);
      const key = refKey(refOf(manifest));
      return path === undefined || syncs.has(key) ? [] : [[key, sourcePath(path)] as const];
    }),
  );
}

/** An entry may tell its engine to start at another folder from now on. The cluster then gets what that folder has. */
async function followRedirects(earlier: Map<ReadEntry, ReadEntry[]>, opened: OpenRepository): Promise<void> {
  for (const [now, [was]] of [...earlier]) {
    const [key = ''] = (was && [...startsIn(was)].find(([, path]) => path === was.entry.path)) ?? [];
    const path = startsIn(now).get(key) ?? now.entry.path;
    if (!was || path === now.entry.path || opened.repository.kindOf(path) !== 'folder') continue;
    const next = [...earlier.keys()].find(({ entry }) => entry.path === path) ?? (await readEntry(opened, { path }));
    earlier.delete(now);
    if (earlier.get(next)?.length) earlier.set({ ...next }, [was]);
    else earlier.set(next, [was]);
  }
}

function pairsOf(was: readonly ReadEntry[], now: ReadEntry): ClusterPair[] {
  const [fates, all] = [new Fates(unitsOf(was), unitsOf([now])), unitsOf([...was, now])];
  const earlier = was.flatMap(({ clusters }) => clusters);
  return uniqueBy([...now.clusters, ...earlier], ({ destination }) => destination).map(({ name, destination }) => {
    const unitsIn = (clusters: readonly RepositoryCluster[]): RepositoryUnit[] =>
      clusters.flatMap((one) => (one.destination === destination ? one.units : []));
    return { name, before: unitsIn(earlier), after: unitsIn(now.clusters), fates, all };
  });
}

/** A made-up cluster is named after the selector that picks it, so it seems to go when that changes. */
function guarded(pair: ClusterPair): Finding[] {
  const { before, after, fates } = pair;
  const isReplaced = after.length === 0 && before.some((unit) => fates.hasWiderTwin(unit));
  const why = 'the cluster is made up, and the new selector picks at least the same real ones';
  return guardRepository(pair).map((finding) => (isReplaced ? lowered(finding, why) : finding));
}

/** Only a search finds all entries, and so knows that none leads to a file. */
function editsOutsideClusters({ opened, entries, coverage }: LoadedRepository, earlier: OpenRepository): Finding[] {
  const { texts, repository } = opened;
  const hasGaps = coverage.unitsRead < coverage.units || unitsOf(entries).some(({ isDamaged }) => isDamaged);
  const isUsed = (file: string): boolean =>
    entries.some(({ entry, files }) => entry.doubt === undefined && files.has(file));
  return filesWithObjects(texts, '.')
    .filter(
      (file) =>
        !hasGaps &&
        texts.all.get(file)?.replaceAll('\r\n', '\n') !== earlier.texts.all.get(file)?.replaceAll('\r\n', '\n') &&
        !INSTALLERS.test(file) &&
        !isUsed(file),
    )
    .map((file) =>
      warning(
        'no-effect',
        aboutFile(repository.display(file)),
        `${repository.display(file)} changes, but no cluster applies it.`,
        'List it in a kustomization or a sync. If it is applied by hand, do that.',
      ),
    );
}

export function exportCommit(root: string, revision: string, folder: string): void {
  const tree = GitTree.around(root);
  const commit = tree?.commitOf(revision);
  if (!tree || commit === undefined) {
    const message = tree
      ? `Git does not know the revision "${revision}".`
      : `${root} is in no Git repository, so there is no commit to compare with.`;
    refuse(
      'git-failed',
      aboutFile(),
      message,
      tree ? 'Check its name. In CI, fetch the whole history.' : 'Run this in a clone.',
    );
  }
  // What the other branch has gained since is no part of this change.
  writeFilesInto(folder, tree.export(tree.mergeBase(commit, 'HEAD') ?? commit));
}

export async function compareWith(
  revision: string,
  now: LoadedRepository,
  path: string,
  options: ReadOptions,
): Promise<Comparison> {
  const { clone, lock } = now.opened;
  const checkout = realpathSync(mkdtempSync(join(tmpdir(), 'keelson-base-')));
  try {
    exportCommit(clone, revision, checkout);
    // An entry that the commit lacks may have had another name.
    const wasThere = existsSync(join(checkout, relative(clone, realpathSync(path))));
    const before = await loadRepository(
      wasThere ? path : clone,
      { ...options, root: clone, values: wasThere ? options.values : undefined },
      { checkout, lock },
    );
    const [old, fresh] = [before, now].map(({ entries }) =>
      entries.filter(({ entry }) => entry.doubt === undefined),
    ) as [ReadEntry[], ReadEntry[]];
    const stillThere = (was: ReadEntry): boolean => now.opened.repository.kindOf(was.entry.path) !== undefined;
    const candidates = wasThere
      ? old
      : old.filter((was) => !stillThere(was) || fresh.some(({ files }) => files.has(was.entry.path)));
    const earlier = predecessors(candidates, fresh);
    await followRedirects(earlier, now.opened);
    const pairs = [...earlier].flatMap(([entry, was]) => pairsOf(was, entry));
    const gone = wasThere ? old.filter((was) => ![...earlier.values()].flat().includes(was)) : [];
    const unchecked = fresh
      .filter((entry) => earlier.get(entry)?.length === 0)
      .map(({ entry }) => ({ what: `the change to ${entry.path}`, why: `it is no entry in ${revision}` }));
    const findings = [
      ...gone.map(({ entry }) =>
        warning(
          'unjudged-change',
          aboutFile(now.opened.repository.display(entry.path)),
          `The entry ${entry.path} is gone. Keelson cannot tell what becomes of its objects.`,
          'If a cluster still follows it, stop that before you merge this.',
        ),
      ),
      ...pairs.flatMap((pair) => [...guarded(pair), ...changedSources(pair), ...idleEdits(pair)]),
      ...(now.isSearch ? editsOutsideClusters(now, before.opened) : []),
    ];
    const hide = hiderOf(pairs.flatMap(({ all }) => objectsOf({ units: all })));
    return { pairs, unchecked, findings: findings.map((finding) => reworded(finding, hide)) };
  } finally {
    rmSync(checkout, { recursive: true, force: true });
  }
}
