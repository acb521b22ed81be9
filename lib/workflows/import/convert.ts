import type { EngineImporter, ImportedRelease, Move } from '../../engines/importer';
import { ENGINES } from '../../engines/index';
import type { EngineKit } from '../../engines/kit';
import { ChartStore } from '../../io/charts/cache';
import { NOT_LOCKED } from '../../model/charts/not-locked';
import { isMask } from '../../model/charts/render';
import { withEngineObject } from '../../model/cluster/driver';
import type { PlannedObject } from '../../model/cluster/spec';
import type { Release, RepositoryUnit } from '../../model/cluster/stages';
import { reachable } from '../../model/collections';
import { aboutFile, refuse } from '../../model/findings/finding';
import { NOT_FETCHED } from '../../model/git/remote-source';
import { DEFAULT_TREE } from '../../model/git/repo';
import { isBuiltinClusterScoped } from '../../model/kubernetes/builtin-kinds';
import { at, groupOf, listAt, type Manifest, mergeValues, omit, type Values } from '../../model/kubernetes/manifest';
import { refKey, refOf } from '../../model/kubernetes/ref';
import { shortHash, toDnsLabel, UNIT_NAME } from '../../model/text/names';
import { objectsOfRelease } from '../../repository/charts';
import { type ReadEntry, unitsOfEntry } from '../../repository/read-entry';
import { type ContentContext, UnitContent, whyKustomized } from './content';
import { definedPart, type ImportedCluster, type ImportedUnit, ROOT_UNIT } from './program';

// One entry of the old repository, as a cluster of the new project.

/** How far a unit becomes code. One that does not come out the same is tried again a step further down. */
export const FORMS = ['code', 'files', 'carried'] as const;
export type Form = (typeof FORMS)[number];

export interface Conversion extends Omit<ContentContext, 'move' | 'importer'> {
  readonly entry: ReadEntry;
  readonly engine: EngineKit;
  readonly store: ChartStore;
  readonly url: Move['url'];
  /** By the names of old units. */
  readonly forms: ReadonlyMap<string, { form: Form; why: string }>;
}

interface Kept {
  readonly unit: RepositoryUnit;
  readonly objects: readonly PlannedObject[];
  readonly releases: readonly ImportedRelease[];
  readonly form: Form;
  /** Its kustomize folder goes on making its objects. */
  readonly keepsFolder?: boolean;
}

const IN_CHART = 'a chart makes it';
const keyOf = (manifest: Manifest): string => refKey(refOf(manifest));
const isOutside = (path: string): boolean => /^(\.\.|\.keelson)\//.test(path);

class Converter {
  private readonly units: readonly RepositoryUnit[];
  private readonly root: RepositoryUnit | undefined;
  /** Those that become units, the root too. */
  private readonly kept = new Map<string, Kept>();
  private readonly carried = new Map<string, string>();
  private readonly names = new Map<string, string>();

  constructor(
    private readonly job: Conversion,
    private readonly importer: EngineImporter,
  ) {
    this.units = unitsOfEntry(job.entry);
    this.root = importer.rootOf(this.units) ?? this.units.find(({ sync }) => !sync);
  }

  private childrenOf({ name }: RepositoryUnit): RepositoryUnit[] {
    return this.units.filter(({ parent }) => parent === name);
  }

  /** A chart that only makes the engine's objects is taken apart, so that those can become units. */
  private objectsOfChart(release: Release, unit: RepositoryUnit): PlannedObject[] | undefined {
    const manifests =
      release.local && !release.local.lacksDependencies && !release.installation
        ? objectsOfRelease(release, this.job.store)
        : undefined;
    const makesSyncs = manifests?.some((manifest) =>
      this.childrenOf(unit).some(({ sync }) => sync && keyOf(sync) === keyOf(manifest)),
    );
    const isWhole = !JSON.stringify(manifests ?? [])
      .split('"')
      .some(isMask);
    return makesSyncs && isWhole
      ? manifests?.map((manifest) => withEngineObject({ manifest, origin: release.origin }, ENGINES))
      : undefined;
  }

  /** Gives the reason if the unit cannot become one. */
  private keep(unit: RepositoryUnit): Kept | string {
    const { importer, job } = this;
    const [{ form = 'code', why = '' } = {}, paths] = [
      job.forms.get(unit.name),
      [...(unit.paths?.files ?? []), ...(unit.paths?.folders ?? [])],
    ];
    const reason = form === 'carried' ? why : importer.whyCarried(unit);
    if (reason !== undefined) return reason;
    if (!job.entry.clusters.some(({ destination, units }) => destination === '' && units.includes(unit)))
      return 'it is for another cluster';
    if (paths.some(isOutside) || (unit.unread.length > 0 && unit.paths?.resources.length === 0))
      return 'its files are in another source';
    if (unit.isDamaged) return 'it does not build';
    const isKustomized = whyKustomized(unit, job.texts) !== undefined;
    // The objects of a parent become code wherever they can all be read.
    const mayStay = this.childrenOf(unit).length === 0 || unit.unread.some(({ why: cause }) => cause === NOT_FETCHED);
    if ((isKustomized || form === 'files') && mayStay && unit.paths?.resources[0])
      return { unit, objects: unit.objects, releases: [], form: 'files', keepsFolder: true };
    if (unit.unread.some(({ why: cause }) => cause !== NOT_LOCKED)) return 'a part of it could not be read';
    const [objects, releases, taken] = [[...unit.objects], [] as ImportedRelease[], new Set<PlannedObject>()];
    for (const release of unit.releases.filter(({ isDependency }) => !isDependency)) {
      const inChart = this.objectsOfChart(release, unit);
      const imported =
        inChart || (form === 'files' && release.installation) ? undefined : importer.releaseOf(release, unit, taken);
      if (!inChart && !imported && !release.installation)
        return `no construct can stand for its Helm release "${release.name}"`;
      objects.push(...(inChart ?? []));
      for (const object of imported?.replaces ?? []) taken.add(object);
      if (imported) releases.push(imported);
      else if (!inChart && release.local?.folder !== undefined)
        job.files.carry(
          [
            release.local.folder,
            ...(unit.paths?.files ?? []).filter((file) => !/kind:/.test(job.texts.all.get(file) ?? '')),
          ],
          String,
        );
    }
    return { unit, objects, releases, form: form === 'files' ? 'files' : 'code' };
  }

  private choose(unit: RepositoryUnit, holder: Kept | undefined): void {
    const isHeld = !holder || holder.objects.some(({ manifest }) => unit.sync && keyOf(manifest) === keyOf(unit.sync));
    const kept = isHeld ? this.keep(unit) : IN_CHART;
    if (typeof kept !== 'string') this.kept.set(unit.name, kept);
    else if (unit === this.root)
      refuse(
        'unsupported',
        unit,
        `The root of ${this.job.entry.entry.path} cannot be imported, because ${kept}.`,
        'Import the entries below it one by one, or change that first.',
      );
    else this.carried.set(unit.name, kept);
    if (typeof kept !== 'string') for (const child of this.childrenOf(unit)) this.choose(child, kept);
  }

  private nameUnits(): void {
    const taken = new Set([ROOT_UNIT, 'index', this.importer.madeUpRoot.name]);
    for (const { unit } of this.kept.values()) {
      const { name = '', namespace = '' } = unit.sync?.metadata ?? {};
      const free =
        [name, `${namespace}-${name}`, `${shortHash(unit.name)}-${name}`]
          .map((text) => toDnsLabel(text, 53))
          .find((one) => !taken.has(one)) ?? '';
      this.names.set(unit.name, unit === this.root ? ROOT_UNIT : free);
      if (unit !== this.root) taken.add(free);
    }
  }

  /** What an unread generator finds, or Jsonnet imports, is not known, so it goes on reading the old repository. */
  private staysWithOld(unit: RepositoryUnit): boolean {
    const below = reachable([unit], (one) => this.childrenOf(one));
    return [...below].some(({ unread, paths }) =>
      unread.some(({ why }) => why.includes('Jsonnet') || (why !== NOT_FETCHED && paths?.folders.length === 0)),
    );
  }

  private convertUnit({ unit, objects, releases, form, keepsFolder }: Kept, context: ContentContext): ImportedUnit {
    const { importer, root, names } = this;
    const name = names.get(unit.name) ?? '';
    const syncs = new Map(
      [...this.kept.values()].flatMap((one) => (one.unit.sync ? [[keyOf(one.unit.sync), one.unit]] : [])),
    );
    const holderOf = (sync: Manifest): { kept: Kept; object: PlannedObject } | undefined =>
      [...this.kept.values()]
        .flatMap((kept) =>
          kept.objects.flatMap((object) => (keyOf(object.manifest) === keyOf(sync) ? { kept, object } : [])),
        )
        .find(({ kept }) => unit === root || kept.unit.name === unit.parent);
    const holder = unit.sync && holderOf(unit.sync);
    const sync = holder?.object.unsubstituted ?? holder?.object.manifest ?? unit.sync;
    const { template, prune, namespace: wanted } = sync ? importer.templateOf(sync) : this.madeUpRoot();
    const isOwnSync = ({ manifest }: PlannedObject): boolean =>
      syncs.get(keyOf(manifest))?.parent === unit.name ||
      (syncs.has(keyOf(manifest)) && syncs.get(keyOf(manifest)) === root);
    const byHand =
      unit === root ? this.units.filter((one) => one.isByHand && one !== root).flatMap((one) => one.objects) : [];
    const common = ['labels', 'annotations'].flatMap((field) =>
      Object.keys(at(template.spec, 'commonMetadata', field) ?? {}).map((key) => ['metadata', field, key]),
    );
    const plain = (manifest: Manifest): Manifest => omit(manifest, ...common);
    const own = [...objects, ...byHand].filter((object) => !isOwnSync(object));
    const homes = new Set([
      ...own
        .filter(({ manifest }) => !isBuiltinClusterScoped(groupOf(manifest), manifest.kind))
        .map(({ manifest, unsubstituted }) => (unsubstituted ?? manifest).metadata.namespace),
      ...releases.map(({ props }) => props.namespace),
    ]);
    const home = [...homes][0] ?? wanted;

    const namespace =
      unit !== root && homes.size <= 1 && !homes.has(undefined) && UNIT_NAME.test(home ?? '')
        ? home
        : keepsFolder
          ? wanted
          : undefined;
    const content = new UnitContent(unit, name, unit === root ? this.job.entry.home : namespace, context);
    const taken = new Set(releases.flatMap(({ replaces }) => replaces));
    const bare = own.map((object) =>
      taken.has(object) ? object : { ...object, unsubstituted: plain(object.unsubstituted ?? object.manifest) },
    );
    const entries = listAt(template.spec, 'dependsOn');
    const awaited =
      unit.order.dependsOn.length === entries.length
        ? unit.order.dependsOn.flatMap((other, index) =>
            names.has(other) && Object.keys(entries[index] as object).every((key) => key.startsWith('name'))
              ? [[names.get(other) ?? '', entries[index]] as const]
              : [],
          )
        : [];
    const others = entries.filter((entry) => !awaited.some(([, one]) => one === entry));
    const usual = { name: unit === root ? undefined : name, namespace: this.job.entry.home };
    const same = Object.entries(usual).flatMap(([field, value]) =>
      at(template.metadata, field) === value ? `metadata.${field}` : [],
    );
    const parent =
      unit === root
        ? holder
          ? names.get(holder.kept.unit.name)
          : importer.madeUpRoot.isInGit
            ? ROOT_UNIT
            : 'none'
        : names.get(unit.parent ?? '');
    return {
      name,
      old: unit.name,
      props: definedPart({ namespace, prune: prune ? undefined : false }),
      template: mergeValues(
        omit(template, 'spec.dependsOn', ...same) as Values,
        others.length > 0 ? { spec: { dependsOn: others } } : undefined,
      ),
      parent: parent === ROOT_UNIT ? undefined : parent,
      awaited: new Map(awaited),
      declared: new Set(),
      parts:
        (keepsFolder && content.kustomized(objects.filter(isOwnSync), bare)) ||
        content.parts(bare, releases, form === 'files'),
    };
  }

  private madeUpRoot(): ReturnType<EngineImporter['templateOf']> {
    return { template: this.importer.madeUpRoot.template(this.job.entry.home), prune: true };
  }

  run(): ImportedCluster {
    const [{ entry, engine, cluster, url, files }, { importer, root }] = [this.job, this];
    if (!root)
      refuse(
        'unsupported',
        aboutFile(entry.entry.path),
        'This entry has no root.',
        'Name the folder or the file at which the cluster starts.',
      );
    this.choose(root, undefined);
    // Nothing in the new tree would lead to it.
    const [lost] = this.childrenOf(root).filter(({ name }) => !root.sync && this.carried.get(name) === IN_CHART);
    const unfit =
      importer.whyUnfit?.(this.units) ??
      (lost && `"${lost.name}" is at its top, and only a chart or one of its own Applications applies it`);
    if (unfit !== undefined)
      refuse(
        'unsupported',
        aboutFile(entry.entry.path),
        `This entry cannot be imported, because ${unfit}.`,
        'Give the cluster a root that reads a folder in Git.',
      );
    this.nameUnits();
    const folder = `${DEFAULT_TREE}/${cluster}`;
    const relocate = (text: string, revision?: string): string =>
      url.old !== url.fresh && entry.isOwnUrl(text, revision) ? url.fresh : text;
    const units = new Map(
      [...this.kept.values()].flatMap(({ unit }) =>
        unit.sync ? [[unit.sync, `${folder}/${this.names.get(unit.name) ?? ''}`]] : [],
      ),
    );
    const carried = this.units.filter(({ name }) => this.carried.has(name));
    const staying = new Set(
      carried.filter((unit) => this.staysWithOld(unit)).flatMap(({ sync }) => (sync ? keyOf(sync) : [])),
    );
    for (const unit of carried) {
      if (unit.sync && staying.has(keyOf(unit.sync)))
        this.carried.set(
          unit.name,
          `${this.carried.get(unit.name) ?? ''}. Keelson cannot tell which files it reads, so keep the old repository for it`,
        );
      else
        for (const { paths } of reachable([unit], (one) => this.childrenOf(one)))
          files.carry(
            [...(paths?.folders ?? []), ...(paths?.files ?? [])].filter((path) => !isOutside(path) && path !== '.'),
            relocate,
          );
    }
    const moved: EngineImporter['moved'] = (manifest, move) =>
      staying.has(keyOf(manifest)) ? manifest : importer.moved(manifest, move);
    const context = {
      ...this.job,
      importer: { ...importer, moved },
      move: { relocate, isOwn: entry.isOwnUrl, url, folder, units },
    };
    const [first, ...others] = [...this.kept.values()].map((kept) => this.convertUnit(kept, context)) as [
      ImportedUnit,
      ...ImportedUnit[],
    ];
    return {
      name: cluster,
      engine,
      importer,
      home: entry.home,
      root: first,
      units: others,
      existing: [],
      suppress: [],
      carried: this.carried,
    };
  }
}

export const convertEntry = (job: Conversion, importer: EngineImporter): ImportedCluster =>
  new Converter(job, importer).run();
