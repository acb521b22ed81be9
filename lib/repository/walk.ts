// Follows the engines' objects from an entry until there are no more.

import { ENGINES } from '../engines';
import type { FollowedSync, RepositoryReader, Sync } from '../engines/kit';
import { Content } from '../io/source/content';
import { FileOrigin } from '../io/source/file-origin';
import { addPlainFile } from '../io/source/plain-files';
import { Sources } from '../io/source/sources';
import type { Stage } from '../io/source/stage';
import type { EngineDriver } from '../model/cluster/driver';
import { emptyUnit, type PlannedObject, type ReleaseSpec, type UnitSpec } from '../model/cluster/spec';
import type { RepositoryUnit, ResolvedUnit } from '../model/cluster/stages';
import { error, lowered, type Finding, type Origin } from '../model/findings/finding';
import { refKey, refOf } from '../model/kubernetes/ref';
import { RepositoryCharts } from './charts';

const MAX_UNITS = 5000;
const ENTRY = '(entry)';

interface Task extends Sync {
  readonly reader: RepositoryReader;
  readonly origin: Origin;
  readonly parent?: string;
}

interface Loaded extends FollowedSync, Pick<Task, 'reader' | 'parent'> {
  readonly name: string;
  readonly content: Content;
}

/** A unit before the lock has been read. `destination` is empty for the cluster that the engine runs in. */
export type LoadedUnit = UnitSpec & Omit<RepositoryUnit, keyof ResolvedUnit> & { readonly destination: string };

/** Each cluster is checked apart, so a dependency on another cluster's unit is left out. The entry owns only what no unit does. */
function reconciled(units: readonly LoadedUnit[], implied: readonly string[]): LoadedUnit[] {
  const destinations = new Map(units.map(({ name, destination }) => [name, destination]));
  const keyOf = ({ copiedFile = '', manifest }: PlannedObject): string =>
    `${copiedFile} ${manifest.kind} ${manifest.metadata.name}`;
  const releaseOf = ({ origin, chart }: ReleaseSpec): string => `${origin.file ?? ''} ${chart.name}`;
  const owned = new Set(
    units.flatMap(({ name, objects, releases }) =>
      name === ENTRY ? [] : [...objects.map(keyOf), ...releases.map(releaseOf)],
    ),
  );
  return units.map((unit) => {
    const dependsOn = unit.order.dependsOn.filter((name) =>
      destinations.has(name) ? destinations.get(name) === unit.destination : !implied.includes(name),
    );
    const own = unit.name === ENTRY && {
      objects: unit.objects.filter((object) => !owned.has(keyOf(object))),
      releases: unit.releases.filter((release) => !owned.has(releaseOf(release))),
    };
    return { ...unit, ...own, order: { ...unit.order, dependsOn } };
  });
}

export class Walk {
  readonly findings: Finding[] = [];
  readonly readers: readonly [RepositoryReader, ...RepositoryReader[]];
  /** The engine's namespace, which must exist for the engine to run. */
  home = '';
  private readonly sources: Sources;
  private readonly loaded: Loaded[] = [];
  private readonly seen = new Set<string>();
  private pending: Task[] = [];

  constructor(
    private readonly stage: Stage,
    private readonly charts: RepositoryCharts,
    isOwnTree: boolean,
  ) {
    this.sources = new Sources(stage.repository);
    const context = { stage, isOwnTree, sources: this.sources, nameOf: this.nameOf };
    const [first, ...others] = ENGINES;
    this.readers = [first.reader(context), ...others.map((engine) => engine.reader(context))];
  }

  private readonly nameOf = (namespace: string | undefined, name: string): string =>
    (namespace ?? this.home) === this.home ? name : `${namespace ?? ''}/${name}`;

  private enqueue(task: Task): void {
    const key = refKey(refOf(task.manifest));
    if (this.seen.has(key)) return;
    if (this.seen.add(key).size <= MAX_UNITS) this.pending.push(task);
    else if (this.seen.size === MAX_UNITS + 1)
      this.findings.push(error('past-limit', task, `There are more than ${MAX_UNITS} units.`, 'Check a part of them.'));
  }

  private accept(unit: Loaded): void {
    const { content, name: parent, destination, defaultNamespace } = unit;
    this.loaded.push(unit);
    for (const { manifest: given, origin } of [...content.objects, ...content.inCharts]) {
      const manifest = { ...given, metadata: { namespace: defaultNamespace, ...given.metadata } };
      if (!destination) this.sources.register(manifest);
      for (const reader of this.readers)
        for (const sync of reader.syncsOf(manifest, content) ?? []) this.enqueue({ ...sync, reader, origin, parent });
    }
  }

  private async follow({ reader, manifest, origin, parent, isApproximate = false }: Task): Promise<Loaded> {
    const name = this.nameOf(manifest.metadata.namespace, manifest.metadata.name);
    const content = new Content(this.stage.repository, origin instanceof FileOrigin ? origin.for(name) : origin);
    content.isApproximate = isApproximate;
    const followed = await reader.follow(manifest, content);
    const { objects, releases } = content;
    content.inCharts.push(
      ...(await this.charts.objectsIn({
        ...emptyUnit(name, content.origin),
        policy: followed.policy,
        objects,
        releases,
      })),
    );
    return { name, content, reader, parent, ...followed };
  }

  private async start(entry: string): Promise<void> {
    const { repository } = this.stage;
    const content = new Content(repository, new FileOrigin(ENTRY, repository, entry));
    if (repository.kindOf(entry) === 'file') addPlainFile(entry, content);
    else await this.readers[0].readFolder?.(entry, content);
    const syncsOf = (engine: EngineDriver): PlannedObject[] =>
      content.objects.filter(({ manifest }) => engine.readObject(manifest)?.sync);
    const index = Math.max(
      0,
      ENGINES.findIndex((engine) => syncsOf(engine).length > 0),
    );
    const reader = this.readers[index] ?? this.readers[0];
    const { self, home } = reader.start(syncsOf(ENGINES[index] ?? ENGINES[0]), entry);
    this.home = home;
    for (const { manifest } of self ? content.objects : []) this.sources.register(manifest);
    if (self) this.enqueue({ ...self, reader });
    else this.accept({ ...reader.entry, name: ENTRY, content, reader, defaultNamespace: home });
  }

  private toUnit(loaded: Loaded): LoadedUnit {
    const { name, content, reader, isSuspended, mayLackFiles, destination = '', ...followed } = loaded;
    const releases = [...content.releases];
    for (const any of this.readers) releases.push(...(any.releasesIn?.(content, followed.defaultNamespace) ?? []));
    const { unread, isApproximate, origin, findings } = content;
    const doubt = isSuspended
      ? 'the unit is suspended'
      : isApproximate
        ? 'a part of the unit could not be read'
        : undefined;
    // What was left out may define the variables.
    const isDoubted = ({ code }: Finding): boolean =>
      isSuspended === true || mayLackFiles === true || code === 'undefined-variable';
    this.findings.push(...findings.map((finding) => (doubt && isDoubted(finding) ? lowered(finding, doubt) : finding)));
    const objects = content.objects.map((object) => ({ ...object, marks: reader.marksOf?.(object.manifest) }));
    const isDamaged = findings.some(({ severity, code }) => severity === 'error' && code !== 'undefined-variable');
    return { ...emptyUnit(name, origin), ...followed, objects, releases, unread, destination, doubt, isDamaged };
  }

  async run(entry: string): Promise<LoadedUnit[]> {
    await this.start(entry);
    while (this.pending.length > 0) {
      this.sources.learn(this.pending.flatMap(({ reader, manifest }) => reader.gitUsesOf(manifest)));
      // Those go first whose sources and variables are known, because they may hold what the others read.
      const missing = this.pending.map(({ reader, manifest }) => reader.missingInputs?.(manifest) ?? 0);
      const least = Math.min(...missing);
      const round = this.pending.filter((_, index) => missing[index] === least);
      this.pending = this.pending.filter((_, index) => missing[index] !== least);
      for (const unit of await Promise.all(round.map((task) => this.follow(task)))) this.accept(unit);
    }
    const units = this.loaded.map((unit) => this.toUnit(unit));
    const implied = this.readers.flatMap(({ impliedUnits = [] }) => impliedUnits);
    return reconciled(units, implied);
  }
}
