import { isDeepStrictEqual } from 'node:util';
import type { EngineImporter } from '../engines/importer';
import { ChartStore } from '../io/charts/cache';
import { objectsOf } from '../model/cluster/queries';
import type { Release, RepositoryUnit } from '../model/cluster/stages';
import { reachable, uniqueBy } from '../model/collections';
import type { Unchecked } from '../model/findings/finding';
import { mapSourceAddresses } from '../model/git/addresses';
import { NOT_FETCHED } from '../model/git/remote-source';
import { at, type Manifest, mergeValues, omit, textAt } from '../model/kubernetes/manifest';
import { describeObject, refKey, refOf } from '../model/kubernetes/ref';
import { hiderOf } from '../model/secrets/hide';
import { type Change, fieldLines } from '../pipeline/diff/changes';
import { recordedName } from '../pipeline/guard/repository-record';
import { unfetchedIn } from '../pipeline/guard/repository-units';
import { objectsOfRelease } from './charts';
import { type ReadEntry, unitsOfEntry } from './read-entry';

// Compares what two repositories put on a cluster: each object, its owner, and what that owner may delete.

export interface Comparisons {
  readonly differences: readonly Change[];
  /** What an import changes on purpose, and the objects that it is about. */
  readonly onPurpose: ReadonlyMap<string, readonly string[]>;
  readonly unchecked: readonly Unchecked[];
  readonly objects: number;
}

interface Owned {
  readonly manifest: Manifest;
  readonly unit: RepositoryUnit;
}

const ROOT_OWNER = 'the root';
const KEPT = 'gets the annotation that stops the engine from deleting it';

export interface Compared {
  readonly entry: ReadEntry;
  readonly store: ChartStore;
}

class Side {
  readonly units: readonly RepositoryUnit[];
  readonly root?: RepositoryUnit;
  readonly objects = new Map<string, Owned[]>();
  /** By owner and name. */
  readonly releases = new Map<string, { release: Release; unit: RepositoryUnit }>();

  readonly store: ChartStore;

  constructor(
    { entry, store }: Compared,
    importer: EngineImporter,
    private readonly isOwnUrl: ReadEntry['isOwnUrl'],
  ) {
    this.store = store;
    this.units = unitsOfEntry(entry);
    this.root = importer.rootOf(this.units) ?? this.units.find(({ parent, sync }) => parent === undefined && sync);
    for (const { destination, units } of entry.clusters)
      for (const unit of units) {
        for (const { manifest } of unit.objects) this.add(destination, manifest, unit);
        for (const release of unit.releases)
          this.releases.set(
            `${destination} ${release.installation?.key ?? this.ownerOf(unit)} ${release.namespace}/${recordedName(release)}`,
            { release, unit },
          );
      }
  }

  add(destination: string, manifest: Manifest, unit: RepositoryUnit): void {
    const key = `${destination} ${refKey(refOf(manifest))}`;
    this.objects.set(key, [...(this.objects.get(key) ?? []), { manifest, unit }]);
  }

  ownerOf(unit: RepositoryUnit): string {
    return unit === this.root || !unit.sync ? ROOT_OWNER : describeObject(unit.sync);
  }

  unitOf(manifest: Manifest): RepositoryUnit | undefined {
    return this.units.find(({ sync }) => sync && refKey(refOf(sync)) === refKey(refOf(manifest)));
  }

  /** With one word for every address of the repository itself. */
  neutral<Value>(value: Value): Value {
    return mapSourceAddresses(value, (text, revision) => (this.isOwnUrl(text, revision) ? '(this repository)' : text));
  }
}

class Comparer {
  readonly differences: Change[] = [];
  readonly onPurpose = new Map<string, string[]>();

  constructor(
    private readonly old: Side,
    private readonly now: Side,
    private readonly importer: EngineImporter,
  ) {}

  private meant(purpose: string, what: string): void {
    this.onPurpose.set(purpose, [...(this.onPurpose.get(purpose) ?? []), what]);
  }

  private differ(action: Change['action'], what: string, unit: RepositoryUnit, lines: readonly string[] = []): void {
    this.differences.push({ action, what, unit: unit.name, lines });
  }

  /** A chart that the two sides do not have alike counts as the objects that it renders. */
  compareReleases(): void {
    const { old, now } = this;
    const inputOf = ({
      chart: { repository, name, version, content },
      values,
      options,
      installation,
    }: Release): object => ({
      chart: content === undefined ? { repository, name, version } : { name, files: content },
      ...(!installation && { values, options: omit(options, 'integers') ?? {} }),
    });
    for (const [key, { release, unit }] of new Map([...now.releases, ...old.releases])) {
      const [was, is, what] = [old.releases.get(key), now.releases.get(key), `Helm release "${recordedName(release)}"`];
      const lines = was && is ? fieldLines(old.neutral(inputOf(was.release)), now.neutral(inputOf(is.release))) : [];
      if (was && is && lines.length === 0) continue;
      const sides = [
        { side: old, own: was },
        { side: now, own: is },
      ].flatMap(({ side, own }) => (own ? { side, ...own } : []));
      const rendered = sides.map(({ side, release: one }) =>
        !one.installation && one.local && !one.local.lacksDependencies ? objectsOfRelease(one, side.store) : undefined,
      );
      if (!rendered.includes(undefined))
        for (const [index, { side, unit: owner }] of sides.entries())
          for (const manifest of rendered[index] ?? []) side.add(key.slice(0, key.indexOf(' ')), manifest, owner);
      else if (was && is) this.differ('change', what, unit, lines);
      else if (!release.installation) this.differ(was ? 'remove' : 'add', what, unit);
    }
  }

  private withoutKeep(was: Manifest, is: Manifest): Manifest {
    const { keepAnnotations } = this.importer;
    const added = Object.entries(keepAnnotations).filter(([key, wanted]) => {
      const [before = '', after = ''] = [was, is].map(({ metadata }) => textAt(metadata.annotations, key));
      return (
        before !== after &&
        after.split(',').every((option) => `${before},${wanted}`.split(',').includes(option)) &&
        before.split(',').every((option) => after.includes(option))
      );
    });
    if (added.length > 0) this.meant(KEPT, describeObject(is));
    const restored = Object.fromEntries(added.map(([key]) => [key, was.metadata.annotations?.[key]]));
    return added.length > 0
      ? (mergeValues(omit(is, ...added.map(([key]) => ['metadata', 'annotations', key])), {
          metadata: { annotations: restored },
        }) as Manifest)
      : is;
  }

  private compareContent({ manifest: given, unit }: Owned, other: Manifest): void {
    const [what, [before, after]] = [describeObject(given), [this.old.unitOf(given), this.now.unitOf(other)]];
    let [was, is] = [given, this.withoutKeep(given, other)].map((one) =>
      this.old.neutral(this.importer.comparable?.(one) ?? one),
    ) as [Manifest, Manifest];
    for (const { what: purpose, paths } of this.importer.purposesOf(
      given,
      before !== undefined && after !== undefined,
    )) {
      const keys = paths.map((path) => (typeof path === 'string' ? path.split('.') : path));
      if (keys.some((path) => !isDeepStrictEqual(at(was, ...path), at(is, ...path)))) this.meant(purpose, what);
      [was, is] = [omit(was, ...paths), omit(is, ...paths)];
    }
    if (!isDeepStrictEqual(given, other) && isDeepStrictEqual(this.old.neutral(given), this.now.neutral(other)))
      this.meant('names the new repository', what);
    const lines = fieldLines(tidy(was), tidy(is));
    if (lines.length > 0) this.differ('change', what, unit, lines);
  }

  compareObjects(): void {
    const { old, now } = this;
    for (const [key, [any]] of new Map([...now.objects, ...old.objects])) {
      const [before = [], after = []] = [old.objects.get(key), now.objects.get(key)];
      if (!any) continue;
      const what = describeObject(any.manifest);
      // What was applied once by hand has since been overwritten from Git.
      for (const was of before.filter(({ unit }) => !unit.isByHand || before.length === 1)) {
        const is =
          after.find(({ unit }) => now.ownerOf(unit) === old.ownerOf(was.unit)) ??
          (was.unit.isByHand ? after[0] : undefined);
        if (is) this.compareContent(was, is.manifest);
        else if (after[0])
          this.differ('change', what, was.unit, [`~ owner: ${old.ownerOf(was.unit)} -> ${now.ownerOf(after[0].unit)}`]);
        else this.differ('remove', what, was.unit);
      }
      if (before.length > 0 && after.length <= before.length) continue;
      if (now.unitOf(any.manifest) === now.root && now.root && before.length === 0)
        this.meant('is the root, which is now kept in Git', what);
      else this.differ('add', what, after.at(-1)?.unit ?? any.unit);
    }
  }

  compareOwners(): void {
    const { old, now } = this;
    for (const was of old.units.filter(({ sync }) => sync)) {
      const is = now.units.find((unit) => unit.sync && now.ownerOf(unit) === old.ownerOf(was));
      if (!is) continue;
      const stateOf = (unit: RepositoryUnit): object => ({
        prunes: unit.policy.prunes,
        cascades: unit.policy.cascades,
        'other sources': unfetchedIn(unit).sort(),
      });
      const dropped = was.order.dependsOn
        .filter((name) => !is.order.dependsOn.includes(name))
        .map((name) => `- dependsOn: ${name}`);
      const lines = [...fieldLines(stateOf(was), stateOf(is)), ...dropped];
      if (lines.length > 0) this.differ('change', old.ownerOf(was), was, lines);
    }
  }
}

/** The API server makes no difference between these. */
function tidy(manifest: Manifest): object {
  const metadata = Object.entries(manifest.metadata).filter(
    ([, value]) =>
      typeof value === 'string' ||
      Object.values((value as object | undefined) ?? {}).some((inner: unknown) => inner !== undefined),
  );
  return JSON.parse(
    JSON.stringify({
      ...manifest,
      metadata: Object.fromEntries(metadata),
      ...(isDeepStrictEqual(at(manifest, 'spec', 'values'), {}) && { spec: omit(manifest.spec, 'values') }),
    }),
  ) as object;
}

/** A sync that is unchanged, and goes on reading the old repository, gets the same from there. */
function withoutWhatStays(before: Compared, after: Compared): Compared {
  const unitsOf = ({ entry }: Compared): RepositoryUnit[] => unitsOfEntry(entry);
  const readsOld = ({ what, why }: Unchecked): boolean =>
    why === NOT_FETCHED && what.split(' ').some((word) => before.entry.isOwnUrl(word));
  const unread = unitsOf(after).filter(
    (unit) => unit.sync && unit.objects.length + unit.releases.length === 0 && unit.unread.some(readsOld),
  );
  const staying = unitsOf(before).filter((unit) => unread.some(({ sync }) => isDeepStrictEqual(sync, unit.sync)));
  const gone = reachable(staying, ({ name }) => unitsOf(before).filter(({ parent }) => parent === name));
  const clusters = before.entry.clusters.map((cluster) => ({
    ...cluster,
    units: cluster.units.filter((unit) => !gone.has(unit)),
  }));
  return { ...before, entry: { ...before.entry, clusters } };
}

export function compareOwnership(before: Compared, after: Compared, importer: EngineImporter): Comparisons {
  const isOwnUrl = (text: string, revision?: string): boolean =>
    [before, after].some(({ entry }) => entry.isOwnUrl(text, revision));
  const [old, now] = [
    new Side(withoutWhatStays(before, after), importer, isOwnUrl),
    new Side(after, importer, isOwnUrl),
  ];
  const comparer = new Comparer(old, now, importer);
  comparer.compareReleases();
  comparer.compareObjects();
  comparer.compareOwners();
  const hide = hiderOf(objectsOf({ units: [...old.units, ...now.units] }));
  return {
    differences: comparer.differences.map((one) => ({ ...one, lines: one.lines.map(hide) })),
    onPurpose: comparer.onPurpose,
    unchecked: uniqueBy(
      [...old.units, ...now.units].flatMap(({ unread }) => unread),
      ({ what }) => what,
    ),
    objects: old.objects.size,
  };
}
