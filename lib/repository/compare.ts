import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ENGINES } from '../engines/index';
import { GitTree } from '../io/git/git-tree';
import { writeFilesInto } from '../io/tree/write-files';
import { objectsOf } from '../model/cluster/queries';
import { aboutFile, type Finding, refuse, type Unchecked, warning } from '../model/findings/finding';
import { hiderOf, reworded } from '../model/secrets/hide';
import { changedSources } from '../pipeline/guard/changed-sources';
import { deselected } from '../pipeline/guard/deselected';
import { changedObjects } from '../pipeline/guard/edits/changed-objects';
import { editsOf } from '../pipeline/guard/edits/edits';
import { renamedObjects } from '../pipeline/guard/edits/renamed-objects';
import { type ClusterPair, guardRepository } from '../pipeline/guard/guard-repository';
import { idleEdits } from '../pipeline/guard/idle-edits';
import { withStillNeeded } from '../pipeline/guard/needed/still-needed';
import { strandedRoots } from '../pipeline/guard/stranded-roots';
import { withWiderSelector } from '../pipeline/guard/wider-selector';
import { halfAppliedLosses, type Loss, withLosses } from './half-applied';
import { type LoadedRepository, loadRepository } from './load';
import { movedSubmodules } from './moved-submodules';
import { followRedirects, pairsOf, predecessors, unitsOf } from './pairing';
import type { ReadEntry } from './read-entry';
import type { ReadOptions } from './settings';
import { unreachedEdits } from './unreached-edits';
import { type EntryFindings, withTheirEntries } from './which-entry';

// Reads a repository a second time, as an earlier commit has it, and judges the change.

const NO_SHARED_COMMIT =
  'the clone has no commit that both share, so Keelson compares with the latest; fetch the whole history';

export interface Comparison {
  readonly pairs: readonly ClusterPair[];
  readonly findings: readonly Finding[];
  readonly unchecked: readonly Unchecked[];
}

/** Gives the commit that it wrote, and whether HEAD has that in its history. */
export function exportCommit(root: string, revision: string, folder: string): { commit: string; isShared: boolean } {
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
  const start = tree.mergeBase(commit, 'HEAD');
  writeFilesInto(folder, tree.export(start ?? commit));
  return { commit: start ?? commit, isShared: start !== undefined };
}

function guardPair(pair: ClusterPair, losses: readonly Loss[]): Finding[] {
  const own = losses.filter(({ destination }) => destination === pair.destination);
  const edits = editsOf(pair);
  return [
    ...withStillNeeded(withLosses(withWiderSelector(guardRepository(pair), pair), own), pair, ENGINES),
    ...changedSources(pair),
    ...deselected(pair),
    ...changedObjects(edits),
    ...renamedObjects(edits),
    ...idleEdits(pair),
    ...strandedRoots(pair),
  ];
}

async function compareOnce(
  revision: string,
  now: LoadedRepository,
  path: string,
  options: ReadOptions,
  { checkout, moved, keepsPins }: { checkout: string; moved: readonly Finding[]; keepsPins: boolean },
): Promise<Comparison & { readonly hasOtherPins: boolean }> {
  const { clone, lock, engine, targets } = now.opened;
  // An entry that the commit lacks may have had another name.
  const wasThere = existsSync(join(checkout, relative(clone, realpathSync(path))));
  const before = await loadRepository(
    wasThere ? path : clone,
    { ...options, root: clone, values: wasThere ? options.values : undefined },
    { checkout, lock, keepsPins, engine, targets },
  );
  const old = before.entries.filter(({ entry }) => entry.doubt === undefined);
  // A new root may cast doubt on an entry that a cluster still follows.
  const fresh = now.entries.filter(
    ({ entry }) => entry.doubt === undefined || old.some((was) => was.entry.path === entry.path),
  );
  const stillThere = (was: ReadEntry): boolean => now.opened.repository.kindOf(was.entry.path) !== undefined;
  const candidates = wasThere
    ? old
    : old.filter((was) => !stillThere(was) || fresh.some(({ files }) => files.has(was.entry.path)));
  const earlier = predecessors(candidates, fresh);
  await followRedirects(earlier, now.opened);
  const [pairs, guarded] = [[] as ClusterPair[], [] as EntryFindings[]];
  for (const [read, all] of earlier) {
    const losses: Loss[] = [];
    for (const was of all)
      losses.push(...(await halfAppliedLosses({ read: was, opened: before.opened }, { read, opened: now.opened })));
    const own = pairsOf(all, read, now.opened);
    pairs.push(...own);
    guarded.push({
      entry: now.opened.repository.display(read.entry.path),
      units: new Set(unitsOf([...all, read]).map(({ name }) => name)),
      findings: own.flatMap((pair) => guardPair(pair, losses)),
    });
  }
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
    ...withTheirEntries(
      guarded.flatMap((one) => one.findings),
      guarded,
    ),
    ...moved,
    ...(now.isSearch ? unreachedEdits(now, before) : []),
  ];
  const hide = hiderOf(pairs.flatMap(({ all }) => objectsOf({ units: all })));
  const hasOtherPins = (['sources', 'charts'] as const).some((part) =>
    Object.entries(lock[part]).some(([key, pin]) => !isDeepStrictEqual(before.opened.lock[part][key], pin)),
  );
  return { pairs, unchecked, hasOtherPins, findings: findings.map((finding) => reworded(finding, hide)) };
}

/** If a branch or a range has moved since the earlier commit was locked, the cluster may have either version. */
export async function compareWith(
  revision: string,
  now: LoadedRepository,
  path: string,
  options: ReadOptions,
): Promise<Comparison> {
  const checkout = realpathSync(mkdtempSync(join(tmpdir(), 'keelson-base-')));
  try {
    const { commit, isShared } = exportCommit(now.opened.clone, revision, checkout);
    const assumed = isShared ? [] : [{ what: `where this branch left ${revision}`, why: NO_SHARED_COMMIT }];
    const base = { checkout, moved: movedSubmodules(commit, now) };
    const { hasOtherPins, ...first } = await compareOnce(revision, now, path, options, { ...base, keepsPins: true });
    const own = { ...first, unchecked: [...assumed, ...first.unchecked] };
    if (!hasOtherPins) return own;
    const { findings } = await compareOnce(revision, now, path, options, { ...base, keepsPins: false });
    const added = findings.filter((one) => !own.findings.some((other) => isDeepStrictEqual(one, other)));
    return { ...own, findings: [...own.findings, ...added] };
  } finally {
    rmSync(checkout, { recursive: true, force: true });
  }
}
