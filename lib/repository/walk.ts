import { isDeepStrictEqual } from 'node:util';
import { ENGINES } from '../engines/index';
import type { EngineKit, FollowedSync, RepositoryReader, Sync } from '../engines/kit';
import { Content } from '../io/source/content';
import { FileOrigin } from '../io/source/file-origin';
import { Sources } from '../io/source/sources';
import { Stage } from '../io/source/stage';
import { NOT_LOCKED } from '../model/charts/not-locked';
import { emptyUnit, type PlannedObject, type ReleaseSpec, type SyncPolicy, USUAL_POLICY } from '../model/cluster/spec';
import type { ObjectMarks, RepositoryUnit } from '../model/cluster/stages';
import { uniqueBy } from '../model/collections';
import { error, type Finding, lowered, type Origin } from '../model/findings/finding';
import type { Manifest } from '../model/kubernetes/manifest';
import { Ref, refKey, refOf } from '../model/kubernetes/ref';
import { RepositoryCharts } from './charts';
import { addEntry } from './entry-content';
import { withStandIns } from './open-values';
import { ENTRY, type LoadedUnit, withoutTakenOver, withOwnDependencies } from './reconcile';
import type { Entry } from './settings';

// Follows the engines' objects from an entry until there are no more.

const MAX_UNITS = 5000;

interface Task extends Sync {
  readonly reader: RepositoryReader;
  readonly origin: Origin;
  readonly parent?: string;
  /** The cluster that its parent applies it to, and whose own engine then follows it. */
  readonly cluster?: string;
}

interface Loaded extends FollowedSync, Pick<Task, 'reader' | 'parent'> {
  readonly name: string;
  readonly content: Content;
  readonly sync?: Manifest;
}

/** Units of another commit, to be followed through the files of this one. */
export interface Replay {
  /** The objects on the cluster, such as sources and variables. */
  readonly known: readonly Manifest[];
  /** `holders` are the objects of releases, which take the place of those in the files. */
  readonly units: readonly { readonly unit: RepositoryUnit; readonly holders: readonly PlannedObject[] }[];
}

const placed = (manifest: Manifest, namespace: string | undefined): Manifest => ({
  ...manifest,
  metadata: { ...manifest.metadata, namespace: manifest.metadata.namespace ?? namespace },
});

export class Walk {
  readonly findings: Finding[] = [];
  readonly readers: readonly [RepositoryReader, ...RepositoryReader[]];
  /** What is there before the engine starts, on the cluster where it runs. */
  readonly preinstalled: Ref[] = [];
  /** The files that were read. */
  readonly files = new Set<string>();
  /** The engine's namespace, which must exist for the engine to run. */
  home = '';
  /** The engine whose objects the entry has. */
  engine?: EngineKit;
  private readonly loaded: Loaded[] = [];
  private readonly seen = new Map<string, Task>();
  /** The syncs that two units apply in different versions. */
  private readonly disputed = new Set<Manifest>();
  private pending: Task[] = [];

  constructor(
    private readonly entry: Entry,
    private readonly stage: Stage,
    private readonly sources: Sources,
    private readonly charts: RepositoryCharts,
    private readonly assumed: EngineKit,
    isOwnTree: boolean,
  ) {
    const context = { stage, isOwnTree, sources, entry: entry.path, nameOf: this.nameOf };
    const [first, ...others] = ENGINES;
    this.readers = [first.reader(context), ...others.map((engine) => engine.reader(context))];
  }

  private readonly nameOf = (namespace: string | undefined, name: string, kind?: string): string =>
    (kind === undefined ? '' : `${kind} `) +
    ((namespace ?? this.home) === this.home ? name : `${namespace ?? ''}/${name}`);

  private enqueue(task: Task): void {
    const key = refKey(refOf(task.manifest));
    const first = this.seen.get(key);
    if (first) {
      // A unit may take over from the entry.
      const isOfUnit = first.parent !== undefined && first.parent !== ENTRY;
      if (isOfUnit && !isDeepStrictEqual(first.manifest.spec, task.manifest.spec)) this.disputed.add(first.manifest);
    } else if (this.seen.set(key, task).size <= MAX_UNITS) this.pending.push(task);
    else if (this.seen.size === MAX_UNITS + 1)
      this.findings.push(error('past-limit', task, `There are more than ${MAX_UNITS} units.`, 'Check a part of them.'));
  }

  private accept(unit: Loaded): void {
    this.loaded.push(unit);
    this.takeIn([...unit.content.objects, ...unit.content.inCharts], unit);
  }

  private takeIn(objects: readonly PlannedObject[], unit: Loaded): void {
    const { name: parent, destination, defaultNamespace, isOnMadeUpCluster } = unit;
    for (const { manifest: given, origin } of objects) {
      const manifest = placed(given, defaultNamespace);
      if (!destination) this.sources.register(manifest, parent);
      for (const reader of this.readers)
        for (const sync of reader.syncsOf(manifest) ?? [])
          this.enqueue({ ...sync, reader, origin, parent, cluster: isOnMadeUpCluster ? undefined : destination });
    }
  }

  /** Finds the objects in the unit's charts that may tell the engine to apply more. */
  private async openCharts(name: string, content: Content, policy: SyncPolicy): Promise<void> {
    const { objects, releases } = content;
    const syncsInValues = (release: ReleaseSpec): PlannedObject[] =>
      this.readers
        .flatMap((reader) => reader.syncsInValues?.(release) ?? [])
        .map((manifest) => ({ manifest, origin: release.origin }));
    const render = (): Promise<PlannedObject[]> =>
      this.charts.objectsIn({ ...emptyUnit(name, content.origin), policy, objects, releases });
    let rendered = await render();
    if (rendered.length === 0 && releases.some(({ hasHiddenValues, local }) => hasHiddenValues && local)) {
      releases.splice(0, Infinity, ...releases.map((release) => withStandIns(release, this.sources.texts)));
      rendered = await render();
    }
    content.inCharts.push(...rendered, ...releases.flatMap(syncsInValues));
    // A chart whose values name folders of this repository is likely to make syncs for them.
    const namesFolder = ({ values }: ReleaseSpec): boolean =>
      [...JSON.stringify(values).matchAll(/"path":"(\w[^"]*\/[^"]+)"/g)].some(
        ([, path = '']) => content.repository.kindOf(path) === 'folder',
      );
    for (const { chart } of content.inCharts.length > 0
      ? []
      : releases.filter((release) => !release.local && namesFolder(release)))
      content.skip(`the syncs that the chart ${chart.name} may make`, NOT_LOCKED);
  }

  /** The same for the releases that an engine installs. Any unit may hold their source or their values, so they come last. */
  private async openInstalledCharts(unit: Loaded): Promise<void> {
    const { name, content, policy, defaultNamespace } = unit;
    // Their findings are reported with the unit.
    const scratch = new Content(content.repository, content.origin, content.remotes);
    scratch.objects.push(...content.objects, ...content.inCharts);
    const releases = this.readers
      .flatMap((reader) => reader.releasesIn?.(scratch, defaultNamespace) ?? [])
      .filter((release) => !release.hasHiddenValues && this.charts.mayRenderSyncs(release));
    const rendered = await this.charts.objectsIn({ ...emptyUnit(name, content.origin), policy, releases });
    content.inCharts.push(...rendered);
    this.takeIn(rendered, unit);
  }

  private async follow({ reader, manifest, origin, parent, isGenerator, cluster }: Task): Promise<Loaded> {
    const name = this.nameOf(
      manifest.metadata.namespace,
      manifest.metadata.name,
      isGenerator ? manifest.kind : undefined,
    );
    const content = new Content(
      this.stage.repository,
      origin instanceof FileOrigin ? origin.for(name) : { ...origin, path: name },
      this.sources.remotes,
    );
    const followed = await reader.follow(manifest, content);
    await this.openCharts(name, content, followed.policy);
    return { name, content, reader, parent, sync: manifest, ...followed, destination: followed.destination || cluster };
  }

  /** Gives the reader of the entry's engine. */
  private async start(): Promise<RepositoryReader> {
    const { repository } = this.stage;
    const content = new Content(repository, new FileOrigin(ENTRY, repository, this.entry.path), this.sources.remotes);
    const assumed = this.readers[ENGINES.indexOf(this.assumed)] ?? this.readers[0];
    await addEntry(this.entry, content, this.readers, assumed, this.sources.texts);
    await this.openCharts(ENTRY, content, USUAL_POLICY);
    const all = [...content.objects, ...content.inCharts];
    const syncsOf = (one: RepositoryReader): PlannedObject[] => all.filter(({ manifest }) => one.syncsOf(manifest));
    const reader = this.readers.find((one) => syncsOf(one).length > 0) ?? assumed;
    const { self, home } = reader.start(syncsOf(reader));
    this.home = home;
    this.engine = syncsOf(reader).length > 0 ? ENGINES[this.readers.indexOf(reader)] : undefined;
    this.preinstalled.push(Ref.namespace(home), ...(reader.preinstalled?.(home) ?? []));
    // The namespace of a chart that is the entry is only a guess.
    for (const { local, namespace } of content.releases)
      if (local?.folder === this.entry.path) this.preinstalled.push(Ref.namespace(namespace));
    for (const file of content.files) this.files.add(file);
    for (const { manifest } of self ? content.objects : []) this.sources.register(manifest);
    if (self) this.enqueue({ manifest: placed(self.manifest, home), origin: self.origin, reader });
    else this.accept({ ...reader.entry, name: ENTRY, content, reader, defaultNamespace: home });
    return reader;
  }

  private toUnit(loaded: Loaded): LoadedUnit {
    const { name, content, reader, mayLackFiles, destination = '', ...followed } = loaded;
    const releases = [...content.releases];
    for (const any of this.readers) releases.push(...(any.releasesIn?.(content, followed.defaultNamespace) ?? []));
    const { unread, isApproximate, origin, findings } = content;
    const dispute =
      followed.sync && this.disputed.has(followed.sync)
        ? 'another unit applies another version of its sync'
        : undefined;
    const ofAll = followed.isSuspended ? 'the unit is suspended' : (followed.doubt ?? dispute ?? this.entry.doubt);
    const doubt = ofAll ?? (isApproximate ? 'a part of the unit could not be read' : undefined);
    // What was left out may define the variables.
    const isDoubted = ({ code }: Finding): boolean =>
      ofAll !== undefined || mayLackFiles === true || code === 'undefined-variable';
    this.findings.push(...findings.map((finding) => (doubt && isDoubted(finding) ? lowered(finding, doubt) : finding)));
    for (const file of content.files) this.files.add(file);
    const marksOf = (manifest: Manifest): ObjectMarks | undefined => reader.marksOf?.(manifest, followed.sync);
    const objects = content.objects.map((object) => ({ ...object, marks: marksOf(object.manifest) }));
    const isDamaged = findings.some(({ severity, code }) => severity === 'error' && code !== 'undefined-variable');
    return {
      ...emptyUnit(name, origin),
      ...followed,
      objects,
      releases,
      unread,
      assumed: content.assumed,
      destination,
      doubt,
      isDamaged,
      marksOf,
      paths: { files: [...content.files], folders: content.folders, resources: content.resources },
    };
  }

  private async followPending(): Promise<void> {
    while (this.pending.length > 0) {
      this.sources.learn(this.pending.flatMap(({ reader, manifest }) => reader.gitUsesOf(manifest)));
      // Those go first whose sources and variables are known, because they may hold what the others read.
      const missing = this.pending.map(({ reader, manifest }) => reader.missingInputs?.(manifest) ?? 0);
      const least = Math.min(...missing);
      const round = this.pending.filter((_, index) => missing[index] === least);
      this.pending = this.pending.filter((_, index) => missing[index] !== least);
      for (const unit of await Promise.all(round.map((task) => this.follow(task)))) this.accept(unit);
    }
  }

  private async replay({ known, units }: Replay): Promise<void> {
    // Following a unit registers the ConfigMaps in its files.
    const restore = (): void => {
      for (const manifest of known) this.sources.register(manifest);
    };
    for (const { unit, holders } of units) {
      restore();
      const { sync: manifest, origin, parent, name, defaultNamespace } = unit;
      const [reader, index] = [
        manifest && this.readers.find((one) => one.syncsOf(manifest)),
        this.loaded.findIndex((one) => one.name === name),
      ];
      const loaded =
        reader && manifest
          ? await this.follow({ reader, manifest, origin, parent, isGenerator: unit.order.isGenerator })
          : this.loaded[index];
      if (!loaded) continue;
      const keyOf = (one: PlannedObject): string => refKey(refOf(placed(one.manifest, defaultNamespace)));
      const { objects } = loaded.content;
      objects.splice(0, Infinity, ...uniqueBy([...holders, ...objects], keyOf));
      this.loaded[index < 0 ? this.loaded.length : index] = loaded;
    }
    restore();
  }

  async run(replay?: Replay): Promise<LoadedUnit[]> {
    const { isByHand = false } = (await this.start()).entry;
    await this.followPending();
    // The list grows on the way.
    for (const unit of this.loaded) {
      await this.openInstalledCharts(unit);
      await this.followPending();
    }
    if (replay) await this.replay(replay);
    const { units, takenOver } = withoutTakenOver(
      this.loaded.map((unit) => this.toUnit(unit)),
      isByHand,
      {
        ofEntry: this.loaded.flatMap(({ name, content }) => (name === ENTRY ? content.inCharts : [])),
        ofUnits: this.loaded.flatMap(({ name, content }) => (name === ENTRY ? [] : content.inCharts)),
      },
    );
    this.preinstalled.push(...takenOver);
    return withOwnDependencies(
      units,
      this.readers.flatMap(({ impliedUnits = [] }) => impliedUnits),
    );
  }
}
