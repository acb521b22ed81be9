import { posix } from 'node:path';
import { ENGINES } from '../engines/index';
import type { EngineKit } from '../engines/kit';
import { chartAround, isChart } from '../io/source/local-chart';
import { kustomizationIn } from '../io/source/stage';
import { holdsObjects, isForm } from '../io/source/texts';
import { groupBy, reachable, uniqueBy } from '../model/collections';
import { listAt, textAt } from '../model/kubernetes/manifest';
import { foldersAbove, isWithin } from '../model/text/paths';
import { isInForm, isSetAside } from '../model/text/unused-paths';
import type { OpenRepository } from './open';
import type { Entry } from './settings';
import { declaredStarts, NO_CLUSTER, whyNotStarted } from './starts';

// Finds where the clusters of a repository start, going by the text of its files.

export interface Candidates {
  /** The engine itself, or the layout of the repository, says that a cluster starts here. */
  readonly whole: readonly Entry[];
  /** Syncs that nothing else leads to, and that somebody must have applied by hand. */
  readonly roots: readonly Entry[];
  /** Those of `roots` that seem to lead to more syncs. */
  readonly leading: readonly Entry[];
  /** Roots of a second engine to which a cluster's start seems to lead. Only reading that start shows whether it does. */
  readonly beside: readonly Entry[];
  /** Whatever else holds objects, the likeliest first. */
  readonly others: readonly Entry[];
}

export const IN_CLUSTERS = /(^|\/)clusters?\/[^/]+/;
export const NAMED_AS_ROOT = /root|bootstrap|app-?of-?apps/i;

/** The files with syncs that one entry holds. */
interface Holder {
  readonly entry: Entry;
  readonly files: readonly string[];
}

/** What somebody would apply to get the syncs of a file. */
function entriesHolding(file: string, engine: EngineKit, { repository, texts, mentions }: OpenRepository): Entry[] {
  const [chart, folder] = [chartAround(file, repository), posix.dirname(file)];
  if (chart !== undefined) return [{ path: chart, isPartial: true }];
  const text = texts.all.get(file) ?? '';
  if (!holdsObjects(file, text) || isForm(file, texts)) return [];
  const tops = mentions.topsOf(file);
  const isWhole = (path: string): boolean =>
    engine.startOf !== undefined && IN_CLUSTERS.test(path) && !NO_CLUSTER.test(path);
  // The controllers mark the cluster's folder, also where their sync is not in Git.
  const hasOnlyControllers = (path: string): boolean =>
    isWhole(path) &&
    !kustomizationIn(repository, path) &&
    repository.list(`${path}/flux-system`).join() === 'gotk-components.yaml';
  const clusterOf = (path: string): string =>
    foldersAbove(path).find(hasOnlyControllers) ?? path.replace(/(?<=clusters?\/.+)\/flux-system$/, '');
  if (tops[0] !== file)
    return tops.map((path) => (isWhole(path) ? { path: clusterOf(path) } : { path, isPartial: true }));
  // A patch, or a file that was taken off the list.
  if (mentions.isInKustomization(file)) return [];
  if (isWhole(folder)) return [{ path: clusterOf(folder) }];
  if (!engine.startOf) return [{ path: file, isPartial: true }];
  const files = repository
    .list(folder)
    .map((name) => posix.join(folder, name))
    .filter((one) => holdsObjects(one, texts.all.get(one) ?? '') && !mentions.isInKustomization(one));
  return [{ path: folder, files, isPartial: true }];
}

function holdersIn(scope: string, opened: OpenRepository): Holder[] {
  const isWanted = (file: string): boolean =>
    /(^|\/)[^./][^/]*\.(ya?ml|json)$/.test(file) && isWithin(scope, file) && !isSetAside(posix.relative(scope, file));
  const pairs = ENGINES.flatMap((engine) =>
    opened.texts
      .find(engine.syncText)
      .filter(isWanted)
      .flatMap((file) => entriesHolding(file, engine, opened).map((entry) => ({ entry, file }))),
  );
  const holders = [...groupBy(pairs, ({ entry }) => entry.path).values()].map((all) => ({
    entry: all[0].entry,
    files: all.map(({ file }) => file),
  }));
  const rankOf = ({ entry: { path } }: Holder): number => path.split('/').length - (NAMED_AS_ROOT.test(path) ? 100 : 0);
  return holders.filter(({ entry }) => isWithin(scope, entry.path)).sort((a, b) => rankOf(a) - rankOf(b));
}

/** For each holder, all those that its syncs seem to lead to. */
function reachOf(holders: readonly Holder[], { mentions }: OpenRepository): Map<Holder, Set<Holder>> {
  const next = new Map(
    holders.map((holder) => {
      // An overlay may patch the path of the sync in its base.
      const patches = mentions.included.has(holder.entry.path) ? mentions.patchesIn(holder.entry.path) : [];
      const named = [...holder.files, ...patches]
        .flatMap((file) => mentions.foldersIn(file))
        .filter((folder) => folder !== '.');
      const included = reachable(named, (path) => mentions.included.get(path) ?? []);
      const isReached = (file: string): boolean => included.has(file) || named.some((folder) => isWithin(folder, file));
      return [holder, holders.filter(({ files }) => files.some(isReached))];
    }),
  );
  return new Map(holders.map((holder) => [holder, reachable(next.get(holder) ?? [], (one) => next.get(one) ?? [])]));
}

/** What the texts say about the syncs in the folder `scope`. */
export interface Survey {
  readonly scope: string;
  readonly starts: readonly string[];
  readonly holders: readonly Holder[];
  readonly reach: ReadonlyMap<Holder, ReadonlySet<Holder>>;
}

export function surveyOf(scope: string, opened: OpenRepository): Survey {
  const starts = declaredStarts(opened).filter((path) => isWithin(scope, path));
  const holders = holdersIn(scope, opened);
  return { scope, starts, holders, reach: reachOf(holders, opened) };
}

/** `deadEnds` are entries that turned out not to lead where their text says. */
export function findCandidates(
  { scope, starts, holders, reach }: Survey,
  opened: OpenRepository,
  deadEnds: readonly string[] = [],
): Candidates {
  const { repository, texts, mentions } = opened;
  const leadsTo = (from: Holder, to: Holder): boolean =>
    !deadEnds.includes(from.entry.path) && reach.get(from)?.has(to) === true;
  const isAtStart = ({ entry }: Holder): boolean =>
    starts.some((start) => isWithin(start, entry.path) || (isWithin(entry.path, start) && !entry.isPartial));
  // A folder that installs the engine leads back to the start, and is no entry for that.
  const outer = holders.filter(
    (holder) =>
      !isAtStart(holder) &&
      !holders.some((other) => leadsTo(other, holder) && (isAtStart(other) || !leadsTo(holder, other))),
  );
  const byLayout = outer.map(({ entry }) => entry).filter(({ isPartial }) => !isPartial);
  const whole = [
    ...starts.map((path) => ({ path })),
    ...byLayout
      .filter(({ path }) => !byLayout.some((other) => other.path !== path && isWithin(other.path, path)))
      .map((entry) => ({ ...entry, draft: whyNotStarted(entry.path, starts, opened) })),
  ];

  const isOfStartedEngine = ({ files }: Holder): boolean =>
    ENGINES.some((engine) => engine.startOf && files.some((file) => engine.syncText.test(texts.all.get(file) ?? '')));
  // It has many syncs, and one of them applies its own folder.
  const isSecondRoot = (holder: Holder): boolean =>
    holder.files.length > 2 && holder.files.some((file) => mentions.foldersIn(file).includes(holder.entry.path));
  const partial = outer.filter(
    (holder) =>
      holder.entry.isPartial &&
      !isInForm(`${posix.relative(scope, holder.entry.path)}/`) &&
      !(whole.length > 0 && isOfStartedEngine(holder) && !isSecondRoot(holder)),
  );
  const generates = ({ entry, files }: Holder): boolean =>
    isChart(repository, entry.path) || files.some((file) => /^ *generators:/m.test(texts.all.get(file) ?? ''));
  const isLeading = (holder: Holder): boolean =>
    generates(holder) || [...(reach.get(holder) ?? [])].some((other) => other !== holder);
  const leading = partial.filter(isLeading);
  const beside = holders.filter(
    (holder) => starts.length > 0 && !outer.includes(holder) && !isOfStartedEngine(holder) && isLeading(holder),
  );
  const roots = [...new Set([...leading, ...partial])];
  // Where a kustomization picks the files of a folder, it has left this one out.
  const isLeftOff = ({ files }: Holder): boolean =>
    files.every((file) => mentions.includersOf(file).length === 0 && mentions.picksFrom(posix.dirname(file)));

  const overlays = [...mentions.included.keys()].filter(
    (folder) =>
      isWithin(scope, folder) &&
      !isSetAside(`${posix.relative(scope, folder)}/`) &&
      mentions.includersOf(folder).length === 0 &&
      !/^kind: *Component/m.test(texts.all.get(kustomizationIn(repository, folder) ?? '') ?? ''),
  );
  // A chart from elsewhere may make the Applications, from values that name folders here.
  const inflatesSyncs = (folder: string): boolean =>
    texts
      .documentsIn(kustomizationIn(repository, folder) ?? '')
      .flatMap((own) => listAt(own, 'helmCharts'))
      .map((chart) => posix.join(folder, textAt(chart, 'valuesFile') ?? '.'))
      .some((file) => texts.all.get(file)?.includes('repoURL:') && mentions.foldersIn(file).some((one) => one !== '.'));
  const others = [...outer, ...holders]
    .filter((holder) => !roots.includes(holder) && !isInForm(`${posix.relative(scope, holder.entry.path)}/`))
    .map(({ entry }) => entry);
  return {
    whole,
    leading: leading.map(({ entry }) => entry),
    beside: beside.map(({ entry }) => entry),
    roots: [
      ...roots.map((holder) => ({ ...holder.entry, isLeftOff: !leading.includes(holder) && isLeftOff(holder) })),
      ...overlays.filter(inflatesSyncs).map((path) => ({ path, isPartial: true })),
    ],
    others: uniqueBy(
      [...others, ...overlays.filter((path) => !/(^|\/)_|template|skeleton/i.test(path)).map((path) => ({ path }))],
      ({ path }) => path,
    ).map((entry) => ({
      ...entry,
      isPartial: true,
    })),
  };
}
