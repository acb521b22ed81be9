import { posix } from 'node:path';
import { chartAround } from '../io/source/local-chart';
import { holdsObjects, Texts } from '../io/source/texts';
import { Repository } from '../io/source/tree';
import { NOT_LOCKED } from '../model/charts/not-locked';
import type { RepositoryUnit } from '../model/cluster/stages';
import { groupBy } from '../model/collections';
import { aboutFile, error, type Finding, type Subject, type Unchecked } from '../model/findings/finding';
import { NOT_FETCHED } from '../model/git/remote-source';
import { foldersAbove, isWithin } from '../model/text/paths';
import { mayBeInUseAfterAll, isInForm, isSetAside } from '../model/text/unused-paths';
import { isKustomizationFile } from './mentions';
import type { OpenRepository } from './open';
import { hasNestedSyncs, type ReadEntry, unitsOfEntry } from './read-entry';
import { SETTINGS_FILE } from './settings';

// How much of a repository was read.

export interface Coverage {
  /** The files with Kubernetes objects, and how many of them an entry leads to. */
  readonly files: number;
  readonly filesRead: number;
  /** The units that hold no other units, and how many of them could be read. */
  readonly units: number;
  readonly unitsRead: number;
}

const FILES_PER_UNIT = 5;
/** With an underscore, people mark a folder that no cluster gets by itself. */
const PUT_ASIDE = /(^|\/)_[^/]*\//;
/** Past this many, the folders that no entry leads to stay unread, and count as such. */
export const MAX_ENTRIES = 80;

export const isMost = (part: number, all: number): boolean => part * 2 > all;

/** `counts` gets each path from `scope` on. */
export function filesWithObjects(
  texts: Texts,
  scope: string,
  counts = (path: string): boolean => !isSetAside(path),
): string[] {
  return [...texts.all].flatMap(([file, text]) =>
    isWithin(scope, file) && counts(posix.relative(scope, file)) && holdsObjects(file, text) ? file : [],
  );
}

const isUnread = ({ objects, releases, unread }: RepositoryUnit): boolean =>
  unread.length > 0 && objects.length === 0 && !releases.some(({ render }) => render);

function leavesOf({ clusters }: ReadEntry): RepositoryUnit[] {
  const units = clusters.flatMap((cluster) => cluster.units);
  const parents = new Set(units.map(({ parent }) => parent));
  return units.filter(({ name, isSuspended }) => !parents.has(name) && !isSuspended);
}

function unreadUnits(unread: readonly RepositoryUnit[], all: number, subject: Subject): Finding {
  const [most] = [
    ...groupBy(
      unread.flatMap((unit) => unit.unread),
      ({ why }) => why,
    ).values(),
  ].sort((a, b) => b.length - a.length);
  const isRemote = most?.[0].why === NOT_FETCHED;
  const message = `${unread.length} of ${all} units could not be read, such as ${most?.[0].what ?? ''}: ${isRemote ? 'its files are in another source' : (most?.[0].why ?? '')}.`;
  const fix = isRemote
    ? 'Run "keelson lock" to fetch the sources, or name a folder for each with --source URL=FOLDER.'
    : most?.[0].why === NOT_LOCKED
      ? 'Run "keelson lock".'
      : `Check the folders that they apply, by listing those under "entries" in ${SETTINGS_FILE}.`;
  return error('mostly-unread', subject, message, `${fix} If the rest is checked elsewhere, suppress this.`);
}

function unreachedFiles(unreached: readonly string[], all: number, subject: Subject, repository: Repository): Finding {
  const folders = [...groupBy(unreached, (file) => posix.dirname(file).split('/').slice(0, 2).join('/'))].sort(
    ([, a], [, b]) => b.length - a.length,
  );
  const largest = folders.slice(0, 3).map(([folder, files]) => `${repository.display(folder)} (${files.length})`);
  const message = `No entry leads to ${unreached.length} of the ${all} files with Kubernetes objects. Most are in ${largest.join(', ')}.`;
  return error(
    'mostly-unread',
    subject,
    message,
    `List the entries in ${SETTINGS_FILE}. If a folder is published as an artifact, name it with --source URL=FOLDER. If those files are unused, suppress this.`,
  );
}

/** The files that were read, and the folders that hold them. */
export const usedPaths = (read: readonly ReadEntry[]): Set<string> =>
  new Set(read.flatMap(({ files }) => [...files].flatMap((file) => [file, ...foldersAbove(file)])));

/** The largest folders in `scope` of which no file was read, and the unread files beside those that were. */
export function unreachedParts(
  read: readonly ReadEntry[],
  scope: string,
  { texts, repository }: OpenRepository,
): Unchecked[] {
  const used = usedPaths(read);
  const partOf = (file: string): string =>
    foldersAbove(file).find((folder) => !used.has(folder) && isWithin(scope, folder)) ?? file;
  // An overlay may have no objects of its own.
  const overlays = [...texts.all.keys()].filter(
    (file) => isKustomizationFile(file) && isWithin(scope, file) && !isSetAside(posix.relative(scope, file)),
  );
  const files = [...filesWithObjects(texts, scope), ...overlays, ...filesWithObjects(texts, scope, mayBeInUseAfterAll)];
  const parts = new Set(files.flatMap((file) => (used.has(file) ? [] : partOf(file))));
  const why = `no entry leads there${read.length < MAX_ENTRIES ? '' : `, and the search stops at ${MAX_ENTRIES} entries`}`;
  return [...parts].map((part) => ({ what: repository.display(part), why }));
}

/** `scope` is set if the entries are meant to be all those in that folder. */
export function coverageOf(
  read: readonly ReadEntry[],
  scope: string | undefined,
  { texts, repository, mentions }: OpenRepository,
): { coverage: Coverage; findings: Finding[] } {
  const all = filesWithObjects(texts, scope ?? '.');
  const unreached = all.filter((file) => !read.some(({ files }) => files.has(file)));
  const inUse = read.filter(({ entry }) => entry.doubt === undefined);
  const leaves = inUse.flatMap(leavesOf);
  const unread = leaves.filter(isUnread);
  const coverage = {
    files: all.length,
    filesRead: all.length - unreached.length,
    units: leaves.length,
    unitsRead: leaves.length - unread.length,
  };
  const subject = aboutFile(repository.display(scope ?? read[0]?.entry.path ?? '.'));
  // The code behind a tree that Keelson wrote has said what its remote units provide.
  if (read.every(({ clusters }) => clusters[0]?.isOpenWorld === false)) return { coverage, findings: [] };
  // One generator may stand for nearly all of a repository.
  const hidesMost = unread.some(({ order }) => order.isGenerator) && coverage.filesRead * 10 < all.length;
  // A root may hold nearly everything itself, beside a few units from elsewhere.
  const reached = all.filter((file) => inUse.some(({ files }) => files.has(file)));
  const installers = inUse
    .flatMap(unitsOfEntry)
    .filter(
      (unit) =>
        unit.parent === undefined && !leaves.includes(unit) && unit.releases.some(({ installation }) => installation),
    );
  const size = Math.max(leaves.length + installers.length, reached.length / FILES_PER_UNIT);
  const chart = inUse.find(({ guessed }) => guessed.isRootGuessed)?.entry.path;
  const withAdvice = (finding: Finding): Finding =>
    chart === undefined
      ? finding
      : {
          ...finding,
          fix: `Git does not say which values the chart in ${repository.display(chart)} gets. Check that folder with --values FILE, or list both under "entries" in ${SETTINGS_FILE}.`,
        };
  if (isMost(unread.length, size) || hidesMost)
    return { coverage, findings: [withAdvice(unreadUnits(unread, leaves.length, subject))] };
  // A file beside a kustomization that was read is known to be unused.
  const listing = new Set(read.flatMap(({ kustomizations }) => kustomizations.map((file) => posix.dirname(file))));
  if (scope === undefined) return { coverage, findings: [] };
  // A copy of a large chart is one thing, however many templates it has.
  const things = new Map(unreached.map((file) => [file, chartAround(file, repository) ?? file]));
  const off = mentions.switchedOffBy(read.flatMap(({ kustomizations }) => kustomizations));
  const rest = unreached
    .filter((file) => !off.some((path) => isWithin(path, file)))
    .filter((file) => !listing.has(posix.dirname(file)) && !PUT_ASIDE.test(posix.relative(scope, file)))
    .filter((file) => !isInForm(posix.relative(scope, file)))
    .map((file) => things.get(file));
  // Without its values, a root chart may leave most other charts switched off.
  const chartsIn = (files: readonly string[]): number =>
    new Set(files.flatMap((file) => chartAround(file, repository) ?? [])).size;
  const isOtherRoot = (one: ReadEntry): boolean => one.entry.path !== chart && hasNestedSyncs(one);
  const isMostUnreached =
    isMost(new Set(rest).size, coverage.filesRead + new Set(things.values()).size) ||
    (chart !== undefined && !inUse.some(isOtherRoot) && isMost(chartsIn(unreached), chartsIn(all)));
  return {
    coverage,
    findings: isMostUnreached ? [withAdvice(unreachedFiles(unreached, all.length, subject, repository))] : [],
  };
}
