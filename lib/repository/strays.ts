import { posix } from 'node:path';
import type { Texts } from '../io/source/texts';
import { hasNearMiss } from '../io/source/tree';
import type { RepositoryUnit } from '../model/cluster/stages';
import { lowered } from '../model/findings/finding';
import { at, listAt } from '../model/kubernetes/manifest';
import { isNamedAsRetired } from '../model/text/unused-paths';
import { isMost } from './coverage';
import { hasNestedSyncs, type ReadEntry, unitsOfEntry, worthTelling } from './read-entry';
import { ENTRY } from './reconcile';

// Which of the entries that a search has found may never meet an engine.

const DRAFT = 'no Kustomization or Application names it, so it may be a draft, or be completed by hand';

const LAST_OF_PATH = /(?<="path":"([^"]*\/)?)[^"/]+(?=\/?")/g;

const hasSyncs = (read: ReadEntry): boolean => unitsOfEntry(read).some(({ sync }) => sync);

const folderOf = ({ entry }: ReadEntry): string => posix.dirname(entry.path);

const syncKeys = (units: readonly RepositoryUnit[]): string[] =>
  units.flatMap(({ sync }) =>
    sync
      ? JSON.stringify([sync.metadata.name, ...['server', 'name'].map((one) => at(sync.spec, 'destination', one))])
      : [],
  );

/** The single syncs for which a root has one of the same name and place, and the rest of a folder that is mostly such. */
function superseded(all: readonly ReadEntry[]): ReadEntry[] {
  const below = new Set(
    syncKeys(
      all
        .filter(hasNestedSyncs)
        .flatMap(unitsOfEntry)
        .filter(({ parent }) => parent !== ENTRY),
    ),
  );
  const singles = all.filter((one) => hasSyncs(one) && !hasNestedSyncs(one));
  const replaced = singles.filter((one) => syncKeys(unitsOfEntry(one)).some((key) => below.has(key)));
  const countIn = (some: readonly ReadEntry[], folder: string): number =>
    some.filter((one) => folderOf(one) === folder).length;
  return singles.filter(
    (one) => replaced.includes(one) || isMost(countIn(replaced, folderOf(one)), countIn(singles, folderOf(one))),
  );
}

/** A folder that it names is gone. If the path is only misspelt, or the folder was moved, somebody means to use it. */
function leadsNowhere(read: ReadEntry, { repository, folders }: Texts): boolean {
  const gone = read.findings.flatMap(({ code, cause }) => (code === 'missing-file' ? (cause ?? []) : []));
  const paths = unitsOfEntry(read).flatMap(({ sync }) => JSON.stringify(sync?.spec ?? {}).match(LAST_OF_PATH) ?? []);
  return (
    gone.length > 0 &&
    !gone.some((path) => hasNearMiss(repository, path)) &&
    !folders.some((folder) => paths.includes(posix.basename(folder))) &&
    unitsOfEntry(read).some(({ sync, paths: own }) => sync && own?.files.length === 0)
  );
}

/** Several syncs in one file with their live status, as "argocd admin export" or "kubectl get" prints them. */
function isExport({ entry }: ReadEntry, texts: Texts): boolean {
  const documents = texts.documentsIn(entry.path).flatMap((one) => [one, ...listAt(one, 'items')]);
  return documents.filter((one) => at(one, 'status', 'reconciledAt') !== undefined).length > 1;
}

/** A change to it is still guarded, because the signs may deceive. */
function asLeftOver(read: ReadEntry): ReadEntry {
  const entry = { ...read.entry, draft: DRAFT, isLeftOver: true };
  return { ...read, entry, findings: worthTelling(read.findings, { ...read, entry }) };
}

function asDraft(read: ReadEntry): ReadEntry {
  // A plain kustomization may be a base, whose objects an overlay completes.
  const clusters = hasSyncs(read)
    ? read.clusters
    : read.clusters.map((one) => ({
        ...one,
        units: one.units.map((unit) => ({ ...unit, doubt: unit.doubt ?? DRAFT })),
      }));
  const findings = read.findings.map((finding) => lowered(finding, DRAFT));
  return { ...read, entry: { ...read.entry, draft: DRAFT }, clusters, findings };
}

/** Marks the entries that may be drafts, or are left over. `files` are all those with objects. */
export function withStraysMarked(all: readonly ReadEntry[], files: readonly string[], texts: Texts): ReadEntry[] {
  if (!all.some(hasSyncs)) return [...all];
  const isRetired = (read: ReadEntry): boolean => {
    const { path } = read.entry;
    // A root may have an underscore only to be listed first.
    return texts.repository.kindOf(path) === 'file'
      ? isNamedAsRetired(path) ||
          isExport(read, texts) ||
          (posix.basename(path).startsWith('_') && !hasNestedSyncs(read))
      : isNamedAsRetired(`${path}/`);
  };
  const roots = all.filter((one) => hasNestedSyncs(one) && !isRetired(one));
  const rootsCoverMost = isMost(files.filter((file) => roots.some((one) => one.files.has(file))).length, files.length);
  const replaced = superseded(all);
  return all.map((read) => {
    if (!read.entry.isPartial) return read;
    if (!hasSyncs(read)) return asDraft(read);
    const isOld = roots.length > 0 && isRetired(read);
    const isOutside =
      read.entry.isLeftOff === true || (rootsCoverMost && !hasNestedSyncs(read)) || replaced.includes(read);
    // One sign makes it a draft, and a second one shows that it is left over.
    if (!isOld && !isOutside) return read;
    return (isOld && isOutside) || leadsNowhere(read, texts) ? asLeftOver(read) : asDraft(read);
  });
}
