import { basename, join, posix } from 'node:path';
import { ENGINES } from '../engines/index';
import type { EngineKit } from '../engines/kit';
import { PatchMarks } from '../io/source/patch-marks';
import { Sources } from '../io/source/sources';
import { Stage } from '../io/source/stage';
import { objectsOf, releasesOf } from '../model/cluster/queries';
import { type ClusterBase, factsFrom } from '../model/cluster/spec';
import type { Release, RepositoryCluster, RepositoryUnit } from '../model/cluster/stages';
import { groupBy } from '../model/collections';
import { aboutFile, collecting, type Finding, lowered } from '../model/findings/finding';
import { LOCK_FILE } from '../model/formats/lock';
import { parsePlanRecord, PLAN_FILE, type PlanRecord } from '../model/formats/plan-record';
import { textAt } from '../model/kubernetes/manifest';
import { kindOf, Ref } from '../model/kubernetes/ref';
import { hiderOf, reworded } from '../model/secrets/hide';
import { isNamedAsForm } from '../model/text/unused-paths';
import { withTargets } from '../pipeline/charts/cluster-charts';
import { objectsInChart, ownNamespaceOf } from '../pipeline/charts/objects';
import { settleScopes } from '../pipeline/order/scope';
import { resolveUnit } from '../pipeline/resolve/resolve';
import { holdsObjects, type Texts } from '../io/source/texts';
import { isWithin } from '../model/text/paths';
import { RepositoryCharts } from './charts';
import { guessedValuesIn, type GuessedValues } from './guessed-values';
import type { OpenRepository } from './open';
import { seeminglyPreinstalled } from './outside-git';
import type { LoadedUnit } from './reconcile';
import { withRecordedApis, withRecordedFacts } from './recorded';
import type { Entry } from './settings';
import { type Replay, Walk } from './walk';

// One entry, from its files to the clusters that the rules read.

const READS_FILES = /\.Files\./;

export interface ReadEntry {
  readonly entry: Entry;
  /** The engine's own first, then any others that it deploys to. */
  readonly clusters: readonly RepositoryCluster[];
  readonly findings: readonly Finding[];
  readonly guessed: GuessedValues;
  /** Every file that was read. */
  readonly files: ReadonlySet<string>;
  /** The kustomization files among them. None for a tree that Keelson wrote, which leaves other files alone on purpose. */
  readonly kustomizations: readonly string[];
  readonly patches: PatchMarks;
  readonly engine?: EngineKit;
  /** The engine's namespace. */
  readonly home: string;
  /** Whether a text is an address of this repository. */
  readonly isOwnUrl: (text: string, revision?: string) => boolean;
}

/** Those of all its clusters. */
export const unitsOfEntry = ({ clusters }: ReadEntry): RepositoryUnit[] => clusters.flatMap(({ units }) => units);

/** It leads through one sync to others, or holds several. */
export const hasNestedSyncs = (read: ReadEntry): boolean => unitsOfEntry(read).filter(({ sync }) => sync).length > 2;

/** Of an entry that may be unused, only what is wrong with an object itself, wherever it is applied. */
export function worthTelling(
  all: readonly Finding[],
  { entry: { doubt, draft, isLeftOver }, guessed }: Pick<ReadEntry, 'entry' | 'guessed'>,
): readonly Finding[] {
  const findings = all
    .filter((finding) => !guessed.mayExplain(finding))
    .filter(({ code }) => !isLeftOver || code === 'plaintext-secret' || code === 'literal-password')
    .map((finding) => (draft === undefined ? finding : lowered(finding, draft)));
  return doubt === undefined
    ? findings
    : findings.filter(
        ({ code, file = '' }) =>
          /^(invalid-(field|yaml)|unknown-field|unserved-version|plaintext-secret)$/.test(code) &&
          // A file that people copy and fill in is not meant to be valid.
          (code === 'plaintext-secret' || !(/(^|\/)_?templates?\//.test(file) || isNamedAsForm(file))),
      );
}

/** An engine that runs has its own kinds. If its CRDs are in Git, they say which of its parts it has. */
function engineKinds(cluster: RepositoryCluster): Ref[] {
  const inCharts = releasesOf(cluster).flatMap((release) =>
    objectsInChart(release, ({ manifest }) => ENGINES.some((engine) => engine.readObject(manifest))),
  );
  const kinds = [...objectsOf(cluster).filter(({ engineObject }) => engineObject), ...inCharts].map(({ manifest }) =>
    kindOf(manifest),
  );
  const inGit = new Set(
    objectsOf(cluster).flatMap(
      ({ manifest }) => (manifest.kind === 'CustomResourceDefinition' && textAt(manifest.spec, 'group')) || [],
    ),
  );
  const projectOf = (group: string): string => group.replace(/^[^.]*/, '');
  const projects = new Set(kinds.flatMap(({ group }) => (inGit.has(group) ? projectOf(group) : [])));
  return kinds.filter(({ group }) => inGit.has(group) || !projects.has(projectOf(group)));
}

/** Helm gets every file of a chart's folder, also the syncs that people keep there and that it never renders. */
function syncsBesideTemplates(units: readonly LoadedUnit[], texts: Texts): string[] {
  const applied = new Set(units.flatMap(({ objects }) => objects.map(({ copiedFile }) => copiedFile)));
  const charts = [...new Set(units.flatMap(({ releases }) => releases.flatMap(({ local }) => local?.folder ?? [])))];
  const readsFiles = (chart: string): boolean => texts.find(READS_FILES).some((file) => isWithin(chart, file));
  const isBeside = (file: string): boolean =>
    !applied.has(file) &&
    holdsObjects(file, texts.all.get(file) ?? '') &&
    charts.some(
      (chart) => isWithin(chart, file) && !/(^|\/)templates\//.test(posix.relative(chart, file)) && !readsFiles(chart),
    );
  return charts.length === 0 ? [] : ENGINES.flatMap(({ syncText }) => texts.find(syncText).filter(isBeside));
}

function recordAt({ repository }: OpenRepository, { path }: Entry, findings: Finding[]): PlanRecord | undefined {
  const file = posix.join(path, PLAN_FILE);
  return repository.kindOf(file) === 'file'
    ? collecting(findings, () => parsePlanRecord(repository.bytes(file), repository.display(file)))
    : undefined;
}

/** Helm cannot create the namespace that holds its record. An engine that only renders the chart can. */
function withOwnNamespace(release: Release): Release {
  const own = release.installation ? [] : factsFrom('object', ownNamespaceOf(release));
  return own.length > 0 ? { ...release, provides: [...release.provides, ...own] } : release;
}

async function clustersOf(
  units: readonly LoadedUnit[],
  base: Omit<ClusterBase, 'units'>,
  record: PlanRecord | undefined,
  walk: Walk,
  charts: RepositoryCharts,
): Promise<RepositoryCluster[]> {
  const { findings } = walk;
  const declared = [...groupBy(units, ({ destination }) => destination)].map(([destination, members]) => {
    const isMadeUp = members[0].isOnMadeUpCluster;
    const cluster = {
      ...base,
      name: isMadeUp ? 'a made-up cluster' : destination || base.name,
      destination,
      isMadeUp,
      units: members,
    };
    return record && !destination ? withRecordedApis(cluster, record) : cluster;
  });
  const known = await charts.known(declared);
  return declared.map((one) => {
    const resolved = withTargets(one, known.lock).units.map((unit) => {
      const own: Finding[] = [];
      const result = { ...unit, ...resolveUnit(unit, one.name, known, own) };
      // A chart fails whatever else the unit lacks.
      const doubt = unit.unread.length > 0 ? undefined : unit.doubt;
      findings.push(...own.map((finding) => (doubt === undefined ? finding : lowered(finding, doubt))));
      return { ...result, releases: result.releases.map(withOwnNamespace) };
    });
    const idleWaves = walk.readers.map((reader) => reader.idleWaves?.({ units: resolved })).find(Boolean);
    findings.push(...(idleWaves ?? []));
    const cluster: RepositoryCluster = {
      ...one,
      source: 'repository',
      units: resolved,
      wavesWait: !idleWaves,
      seemsPreinstalled: [],
    };
    return settleScopes(record && !one.destination ? withRecordedFacts(cluster, record) : cluster, findings);
  });
}

export async function readEntry(opened: OpenRepository, entry: Entry, replay?: Replay): Promise<ReadEntry> {
  const { repository, texts, settings, remotes, clone, lock } = opened;
  const findings: Finding[] = [];
  const record = recordAt(opened, entry, findings);
  const { suppress, kubernetesVersion = record?.kubernetesVersion } = settings;
  const charts = new RepositoryCharts(join(clone, LOCK_FILE), lock, kubernetesVersion);
  const sources = new Sources(texts, remotes, clone, opened.targets);
  const stage = new Stage(repository, (address) => sources.baseOf(address));
  try {
    const walk = new Walk(entry, stage, sources, charts, opened.engine, record !== undefined);
    const units = await walk.run(replay);
    const base = {
      source: 'repository',
      name: basename(join(clone, repository.kindOf(entry.path) === 'file' ? '.' : entry.path)),
      origin: aboutFile(repository.display(entry.path)).origin,
      suppress,
      kubernetesVersion,
      isOpenWorld: true,
      network: { nodes: [], reserved: [] },
      ...{ existing: [], preinstalled: [] },
    } as const;
    const files = new Set([...stage.used, ...walk.files]);
    for (const file of syncsBesideTemplates(units, texts)) files.delete(file);
    const clusters = (await clustersOf(units, base, record, walk, charts)).map((cluster) => ({
      ...cluster,
      // The code behind a tree that Keelson wrote says itself what is there.
      preinstalled: [
        ...cluster.preinstalled,
        ...engineKinds(cluster),
        ...(cluster.isOpenWorld ? walk.preinstalled : [Ref.namespace(walk.home)]),
      ],
      seemsPreinstalled: cluster.isOpenWorld ? seeminglyPreinstalled(texts, cluster, files) : [],
    }));
    const [hide, guessed] = [hiderOf(clusters.flatMap(objectsOf)), guessedValuesIn(clusters, texts)];
    const ofBranch = sources.whyFilesMayDiffer();
    const ofWalk = walk.findings.map((one) => (ofBranch && one.code === 'missing-file' ? lowered(one, ofBranch) : one));
    return {
      entry,
      clusters,
      guessed,
      findings: worthTelling([...findings, ...ofWalk], { entry, guessed }).map((finding) => reworded(finding, hide)),
      files,
      kustomizations: record ? [] : stage.all.flatMap(({ file }) => file ?? []),
      patches: stage.patches,
      engine: walk.engine,
      home: walk.home,
      isOwnUrl: sources.isOwnAddress,
    };
  } finally {
    stage.dispose();
  }
}
