import { posix } from 'node:path';
import { isChart } from '../io/source/local-chart';
import { kustomizationIn } from '../io/source/stage';
import { isForm } from '../io/source/texts';
import { Repository } from '../io/source/tree';
import { PLAN_FILE } from '../model/formats/plan-record';
import { foldersAbove, isWithin } from '../model/text/paths';
import { hasGaps } from '../pipeline/rules/gaps';
import { filesWithObjects, isMost, MAX_ENTRIES } from './coverage';
import { type Candidates, findCandidates, IN_CLUSTERS, NAMED_AS_ROOT, type Survey, surveyOf } from './entries';
import type { OpenRepository } from './open';
import { hasNestedSyncs, readEntry, type ReadEntry, unitsOfEntry } from './read-entry';
import type { Entry } from './settings';
import { withStraysMarked } from './strays';

// Chooses the entries for a path, and reads them.

const LEFT_OVER = 'no other entry leads here, so it may be unused';

function isCoveredBy(
  { files }: Pick<ReadEntry, 'files'>,
  { path, files: own = [path] }: Entry,
  repository: Repository,
): boolean {
  const keys = [kustomizationIn(repository, path) ?? [], posix.join(path, 'Chart.yaml'), own].flat();
  return keys.some((file) => files.has(file));
}

/** Whether the engine could not take the folder as it is. */
function holdsOtherYaml(scope: string, { texts, repository }: OpenRepository): boolean {
  const isOther = ([file, text]: [string, string]): boolean =>
    isWithin(scope, file) &&
    /\.ya?ml$/.test(file) &&
    /^\w/m.test(text) &&
    (!/\bapiVersion\b[^]*\bmetadata\b|\bmetadata\b[^]*\bapiVersion\b/.test(text) ||
      (scope === '.' && isForm(file, texts))) &&
    !foldersAbove(file).some((folder) => isWithin(scope, folder) && kustomizationIn(repository, folder));
  return [...texts.all].some(isOther);
}

async function readCandidates(
  survey: Survey,
  { whole, roots, beside, others }: Candidates,
  opened: OpenRepository,
): Promise<ReadEntry[]> {
  const { repository, texts, mentions } = opened;
  const [files, all] = [new Set<string>(), filesWithObjects(texts, survey.scope)];
  let read: ReadEntry[] = [];
  const add = async (entry: Entry): Promise<void> => {
    if (read.some((earlier) => earlier.entry.path === entry.path)) return;
    if (entry.isPartial && isCoveredBy({ files }, entry, repository)) return;
    let next = await readEntry(opened, entry);
    // What leads to an entry that is in use is in use too.
    const leadsToUsed = (one: ReadEntry): boolean =>
      one.entry.isPartial === true && one.entry.doubt === undefined && isCoveredBy(next, one.entry, repository);
    if (entry.doubt !== undefined && read.some(leadsToUsed))
      next = await readEntry(opened, { ...entry, doubt: undefined });
    for (const file of next.files) files.add(file);
    read = [
      ...read.filter((earlier) => !earlier.entry.isPartial || !isCoveredBy(next, earlier.entry, repository)),
      next,
    ];
  };
  for (const entry of [...whole, ...roots]) await add(entry);
  // A start that was not read whole may well lead there.
  if (read.flatMap(unitsOfEntry).every((unit) => unit.objects.length > 0 || !hasGaps(unit)))
    for (const entry of beside)
      await add({ ...entry, draft: 'no cluster of the other engine leads here, so it may be unused' });
  // Without the root that applies it, a subfolder would seem to lack what lies beside it.
  const isPartOf = ({ entry: { path }, files: own }: ReadEntry, outer: ReadEntry): boolean =>
    outer.entry.path !== path &&
    isWithin(outer.entry.path, path) &&
    !repository.kindOf(posix.join(path, 'flux-system')) &&
    [...own].every((file) => outer.files.has(file));
  read = read.filter((one) => !read.some((outer) => isPartOf(one, outer)));
  // By its text, a form that a script fills in may seem to lead to the real roots.
  const deadEnds = read.flatMap((one) => (one.entry.isPartial && one.files.size === 1 ? one.entry.path : []));
  if (deadEnds.length > 0) for (const entry of findCandidates(survey, opened, deadEnds).roots) await add(entry);
  // So may a root that leaves them out of its folder, and a sync whose folder has others beside its objects.
  const done = read.map(({ entry }) => entry.path);
  if (whole.length === 0) {
    const { leading, roots: rest } = findCandidates(survey, opened, done);
    const isRoot = ({ path }: Entry): boolean =>
      NAMED_AS_ROOT.test(posix.basename(path)) || mentions.foldersIn(path).includes(posix.dirname(path));
    for (const entry of read.some(hasNestedSyncs) ? leading.filter(isRoot) : rest)
      if (!isChart(repository, entry.path)) await add(entry);
  }
  // If the entries lead nowhere, the others may be the real ones.
  const doubt =
    read.some(({ clusters }) =>
      clusters.some(({ units }) => units.some(({ sync, unread }) => sync && unread.length === 0)),
    ) || whole.length > 0
      ? LEFT_OVER
      : undefined;
  if (isMost(all.filter((file) => !files.has(file)).length, all.length))
    for (const entry of others) {
      // The syncs beside a cluster's start are meant for that cluster.
      const start = whole.find(({ path }) => posix.dirname(path) === entry.path && IN_CLUSTERS.test(entry.path));
      const draft = start && `Flux starts at ${repository.display(start.path)}, which does not lead here`;
      const unread = (): string[] => all.filter((file) => posix.dirname(file) === entry.path && !files.has(file));
      if (read.length < MAX_ENTRIES)
        await add(draft === undefined ? { ...entry, doubt } : { ...entry, draft, files: unread() });
    }
  return withStraysMarked(read, all, texts);
}

/** `isSearch` says that they are meant to be all the entries in `scope`. */
export async function readEntriesAt(
  scope: string,
  values: readonly string[],
  opened: OpenRepository,
): Promise<{ read: ReadEntry[]; isSearch: boolean }> {
  const { repository, settings, texts } = opened;
  const readAll = async (entries: readonly Entry[], isSearch: boolean): ReturnType<typeof readEntriesAt> => {
    const read: ReadEntry[] = [];
    for (const entry of entries) read.push(await readEntry(opened, entry));
    return { read, isSearch };
  };
  const [listed, same] = [
    settings.entries.filter(({ path }) => isWithin(scope, path)),
    settings.entries.filter(({ path }) => path === scope),
  ];
  if (values.length > 0) return readAll([{ path: scope, values }], false);
  if (listed.length > 0) return readAll(same.length > 0 && scope !== '.' ? same : listed, false);
  const isBuilt = isChart(repository, scope) || kustomizationIn(repository, scope) !== undefined;
  const isOneEntry = repository.kindOf(scope) === 'file' || repository.kindOf(posix.join(scope, PLAN_FILE)) === 'file';
  if (isOneEntry || (isBuilt && scope !== '.')) return readAll([{ path: scope }], false);
  const survey = surveyOf(scope, opened);
  const candidates = findCandidates(survey, opened);
  const { whole, roots, others } = candidates;
  // A kustomization or a chart at the top may be only one of several things in the repository.
  if (isBuilt && [...whole, ...roots].every(({ path }) => path === scope)) return readAll([{ path: scope }], false);
  const isFolderOfObjects = (): boolean =>
    (scope !== '.' || roots.length + others.length === 0) && !holdsOtherYaml(scope, opened);
  if (whole.some(({ path }) => path === scope) || (whole.length === 0 && isFolderOfObjects()))
    return readAll([{ path: scope }], false);
  if (whole.length + roots.length + others.length > 0)
    return { read: await readCandidates(survey, candidates, opened), isSearch: true };
  // Other YAML, such as a playbook, may have objects inside it.
  const files = filesWithObjects(texts, scope).filter(
    (file) => !texts.documentsIn(file).some(Array.isArray) && !isForm(file, texts),
  );
  return readAll([{ path: scope, files: scope === '.' ? files : undefined }], false);
}
