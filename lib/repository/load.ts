import { realpathSync } from 'node:fs';
import { ENGINES } from '../engines/index';
import { idleImages, idlePatches } from '../io/source/patch-marks';
import type { RepositoryCluster, RepositoryUnit } from '../model/cluster/stages';
import { aboutFile, error, type Finding, type Unchecked } from '../model/findings/finding';
import type { Manifest } from '../model/kubernetes/manifest';
import type { Ref } from '../model/kubernetes/ref';
import { portablePath } from '../model/text/paths';
import { committedKeys } from './committed-keys';
import { type Coverage, coverageOf, unreachedParts } from './coverage';
import { crdFinder } from './crds';
import { definitionsOf } from './definitions';
import { readEntriesAt } from './discover';
import { misspeltAddresses } from './misspelt-addresses';
import { type Opening, openRepository, type OpenRepository } from './open';
import { type ReadEntry, unitsOfEntry } from './read-entry';
import { ENTRY } from './reconcile';
import type { ReadOptions } from './settings';
import { withoutSharedValues } from './shared-values';
import { lackingRecipients } from './sops-rules';
import { misdirectedRoots } from './starts';
import { applierOf, bootstrapWith, traceOf, unplacedTwinOf } from './traces';
import { unlistedFiles } from './unlisted';
import { unreachedSecrets } from './unreached-secrets';

export interface LoadedRepository {
  readonly opened: OpenRepository;
  readonly entries: readonly ReadEntry[];
  /** Those of all entries. */
  readonly clusters: readonly RepositoryCluster[];
  readonly findings: readonly Finding[];
  readonly unchecked: readonly Unchecked[];
  readonly coverage: Coverage;
  /** The entries were searched for. */
  readonly isSearch: boolean;
}

/** The engine's own cluster may also go by a name, which shows where it has the syncs of `cluster`. */
function engineUnitsFor(cluster: RepositoryCluster, { clusters }: ReadEntry): RepositoryUnit[] {
  const parents = new Set(cluster.units.map(({ parent }) => parent));
  return clusters
    .filter((one) => one !== cluster && (!one.destination || one.units.some(({ name }) => parents.has(name))))
    .flatMap(({ units }) => units);
}

/** Tells each cluster what lies around it. */
function withSurroundings(read: ReadEntry, all: readonly ReadEntry[], opened: OpenRepository): ReadEntry {
  const { entry, files } = read;
  const others = entry.isPartial ? all.filter((other) => other !== read) : [];
  const isOfOtherCluster = (file: string): boolean =>
    !entry.isPartial && all.some((other) => !other.entry.isPartial && other.files.has(file));
  const hasRoot = !unitsOfEntry(read).some(({ name }) => name === ENTRY);
  const isBase = entry.isPartial === true && !unitsOfEntry(read).some(({ sync }) => sync);
  const mayShare = new Set(
    all
      .filter((other) => other !== read && (!hasRoot || other.entry.isPartial))
      .flatMap((other) => unitsOfEntry(other).flatMap(({ name, sync }) => [name, sync?.metadata.name ?? name])),
  );
  const clusters = read.clusters.map((cluster) => ({
    ...cluster,
    // A made-up cluster may be any of the real ones.
    neighbours: [
      ...others.flatMap((other) => other.clusters),
      ...read.clusters.filter((other) => other !== cluster && other.isMadeUp),
    ].flatMap(({ units }) => units),
    mayShare,
    engineUnits: cluster.destination ? engineUnitsFor(cluster, read) : undefined,
    traceOf: (ref: Ref, file?: string) =>
      (isBase ? unplacedTwinOf(ref, files, opened) : undefined) ??
      (file === undefined ? undefined : applierOf(file, files, opened)) ??
      (file !== undefined && ref.kind === 'AppProject' ? bootstrapWith(file, files, opened) : undefined) ??
      traceOf(ref, files, opened, isOfOtherCluster),
    isStillServed: (manifest: Manifest) =>
      ENGINES.some((engine) => engine.stillServes?.(manifest, opened.texts, files)),
    versionsOf: (ref: Ref) => definitionsOf(ref, opened.texts),
    filesWith: (pattern: RegExp) => opened.texts.find(pattern),
    crdFor: crdFinder(opened),
  }));
  return { ...read, clusters };
}

/** Reads a repository from an entry, or from all the entries in a folder. */
export async function loadRepository(
  path: string,
  options: ReadOptions = {},
  opening: Opening = {},
): Promise<LoadedRepository> {
  const opened = openRepository(path, options, opening);
  const { repository, clone } = opened;
  const inside = (given: string): string => portablePath(clone, realpathSync(given));
  const scope = inside(path);
  const { read, isSearch } = repository.kindOf(scope)
    ? await readEntriesAt(scope, options.values?.map(inside) ?? [], opened)
    : { read: [], isSearch: false };
  const entries = read.map((one) => withSurroundings(one, read, opened));
  const clusters = entries.flatMap((one) => one.clusters);
  const { coverage, findings: unread } = coverageOf(entries, isSearch ? scope : undefined, opened);
  const inUse = entries.filter(({ entry }) => entry.doubt === undefined && !entry.isLeftOver);
  const unchecked: Unchecked[] = [];
  const findings = [
    ...opened.findings,
    ...withoutSharedValues(
      entries.flatMap((one) => one.findings),
      clusters,
    ),
    ...[idlePatches, idleImages].flatMap((idle) => idle(inUse.map(({ patches }) => patches))),
    ...unlistedFiles(inUse, opened, unchecked),
    ...misdirectedRoots(scope, opened),
    ...misspeltAddresses(inUse, opened),
    ...lackingRecipients(inUse, opened),
    ...(isSearch ? [...unreachedSecrets(entries, scope, opened), ...committedKeys(scope, opened)] : []),
    ...unread,
  ];
  // Of two reasons for one file, the first is shown.
  if (isSearch) unchecked.push(...unreachedParts(entries, scope, opened));
  const isEmpty = clusters.every(({ units }) =>
    units.every(({ objects, releases, unread }) => objects.length + releases.length + unread.length === 0),
  );
  if (findings.length === 0 && isEmpty)
    findings.push(
      error(
        'invalid-object',
        aboutFile(repository.display(scope)),
        'There is no Kubernetes object here.',
        "Pass a cluster's folder, or the file of a root Application.",
      ),
    );
  return { opened, entries, clusters, findings, unchecked, coverage, isSearch };
}
