import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GitTree } from '../io/git/git-tree';
import { writeFilesInto } from '../io/tree/write-files';
import { objectsOf } from '../model/cluster/queries';
import type { RepositoryUnit } from '../model/cluster/stages';
import { uniqueBy } from '../model/collections';
import { aboutFile, type Finding, refuse, type Unchecked, warning } from '../model/findings/finding';
import { hiderOf, reworded } from '../model/secrets/hide';
import { type ClusterPair, guardRepository } from '../pipeline/guard/guard-repository';
import { idleEdits } from '../pipeline/guard/idle-edits';
import { Fates } from '../pipeline/guard/repository-fates';
import { filesWithObjects } from './coverage';
import { type LoadedRepository, loadRepository } from './load';
import type { OpenRepository } from './open';
import { INSTALLERS } from './outside-git';
import type { ReadEntry } from './read-entry';
import { ENTRY } from './reconcile';
import type { ReadOptions } from './settings';

// Reads a repository a second time, as an earlier commit has it, and pairs the clusters of the two.

export interface Comparison {
  readonly pairs: readonly ClusterPair[];
  readonly findings: readonly Finding[];
  readonly unchecked: readonly Unchecked[];
}

const unitsOf = (entry: ReadEntry | undefined): RepositoryUnit[] => entry?.clusters.flatMap(({ units }) => units) ?? [];

/** A root Application may move to another file. */
function partnerOf(was: ReadEntry, all: readonly ReadEntry[]): ReadEntry | undefined {
  const rootsOf = (entry: ReadEntry): string =>
    unitsOf(entry)
      .flatMap(({ name, parent, sync }) => (sync && (parent ?? ENTRY) === ENTRY ? name : []))
      .sort()
      .join();
  const same = all.filter(({ entry }) => entry.path === was.entry.path);
  return (
    same.find(({ entry }) => entry.values?.join() === was.entry.values?.join()) ??
    same[0] ??
    all.find((now) => now.entry.isPartial && rootsOf(now) !== '' && rootsOf(now) === rootsOf(was))
  );
}

function pairsOf(was: ReadEntry | undefined, now: ReadEntry | undefined): ClusterPair[] {
  const [fates, all] = [new Fates(unitsOf(was), unitsOf(now)), [...unitsOf(was), ...unitsOf(now)]];
  return uniqueBy([...(now?.clusters ?? []), ...(was?.clusters ?? [])], ({ destination }) => destination).map(
    ({ name, destination }) => {
      const unitsIn = (entry: ReadEntry | undefined): readonly RepositoryUnit[] =>
        entry?.clusters.find((one) => one.destination === destination)?.units ?? [];
      return { name, before: unitsIn(was), after: unitsIn(now), fates, all };
    },
  );
}

/** Only a search finds all entries, and so knows that none leads to a file. */
function editsOutsideClusters({ opened, entries, coverage }: LoadedRepository, earlier: OpenRepository): Finding[] {
  const { texts, repository } = opened;
  const hasGaps =
    coverage.unitsRead < coverage.units || entries.some((entry) => unitsOf(entry).some(({ isDamaged }) => isDamaged));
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

function exportCommit(root: string, revision: string, folder: string): void {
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
  writeFilesInto(folder, tree.export(commit));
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
    const before = await loadRepository(path, { ...options, root: clone }, { checkout, lock });
    const [old, fresh] = [before, now].map(({ entries }) =>
      entries.filter(({ entry }) => entry.doubt === undefined),
    ) as [ReadEntry[], ReadEntry[]];
    const partners = new Map(old.map((was) => [was, partnerOf(was, fresh)]));
    const added = fresh.filter((entry) => ![...partners.values()].includes(entry));
    const pairs = [
      ...[...partners].flatMap(([was, entry]) => (entry ? pairsOf(was, entry) : [])),
      ...added.flatMap((entry) => pairsOf(undefined, entry)),
    ];
    const unchecked = [
      ...old
        .filter((was) => !partners.get(was))
        .map(({ entry }) => ({ what: `what becomes of the objects of ${entry.path}`, why: 'that entry is gone' })),
      ...added.map(({ entry }) => ({ what: `the change to ${entry.path}`, why: `it is no entry in ${revision}` })),
    ];
    const findings = [
      ...pairs.flatMap((pair) => [...guardRepository(pair), ...idleEdits(pair)]),
      ...(now.isSearch ? editsOutsideClusters(now, before.opened) : []),
    ];
    const hide = hiderOf(pairs.flatMap(({ all }) => objectsOf({ units: all })));
    return { pairs, unchecked, findings: findings.map((finding) => reworded(finding, hide)) };
  } finally {
    rmSync(checkout, { recursive: true, force: true });
  }
}
