import type { PlannedObject, ReleaseSpec, UnitSpec } from '../model/cluster/spec';
import type { RepositoryUnit, ResolvedUnit } from '../model/cluster/stages';
import type { Ref } from '../model/kubernetes/ref';
import { objectProvides } from '../pipeline/order/provides';

// Settles what the units of a walk say about each other.

export const ENTRY = '(entry)';

/** A unit before the lock has been read. `destination` is empty for the cluster that the engine runs in. */
export type LoadedUnit = UnitSpec &
  Omit<RepositoryUnit, keyof ResolvedUnit> & { readonly destination: string; readonly isOnMadeUpCluster?: boolean };

/** Each cluster is checked apart, so a dependency on another cluster's unit is left out. */
export function withOwnDependencies(units: readonly LoadedUnit[], implied: readonly string[]): LoadedUnit[] {
  const destinations = new Map(units.map(({ name, destination }) => [name, destination]));
  return units.map((unit) => {
    const dependsOn = unit.order.dependsOn.filter((name) =>
      destinations.has(name) ? destinations.get(name) === unit.destination : !implied.includes(name),
    );
    return { ...unit, order: { ...unit.order, dependsOn } };
  });
}

/**
 * The entry owns only what no unit does. If it is applied once, a unit may also take over with a copy in another file,
 * and what was `takenOver` is there from the start. Of a chart, that goes for its Namespaces.
 */
export function withoutTakenOver(
  units: readonly LoadedUnit[],
  isAppliedOnce: boolean,
  inCharts: Readonly<Record<'ofEntry' | 'ofUnits', readonly PlannedObject[]>>,
): { units: LoadedUnit[]; takenOver: Ref[] } {
  const placeOf = (file = ''): string => (isAppliedOnce ? '' : file);
  const objectKey = ({ copiedFile, manifest }: PlannedObject): string =>
    `${placeOf(copiedFile)} ${manifest.kind} ${manifest.metadata.name}`;
  const releaseKey = ({ origin, chart }: ReleaseSpec): string => `${placeOf(origin.file)} ${chart.name}`;
  const owned = new Set(
    units.flatMap(({ name, objects, releases }) =>
      name === ENTRY ? [] : [...objects.map(objectKey), ...releases.map(releaseKey)],
    ),
  );
  for (const object of isAppliedOnce ? inCharts.ofUnits : []) owned.add(objectKey(object));
  const entry = units.find(({ name }) => name === ENTRY);
  const rest = entry && {
    ...entry,
    objects: entry.objects.filter((object) => !owned.has(objectKey(object))),
    releases: entry.releases.filter((release) => !owned.has(releaseKey(release))),
  };
  const first = [
    ...(entry?.objects ?? []),
    ...inCharts.ofEntry.filter(({ manifest }) => manifest.kind === 'Namespace'),
  ];
  const taken = isAppliedOnce ? first.filter((object) => owned.has(objectKey(object))) : [];
  return {
    units: units.map((unit) => (rest && unit === entry ? rest : unit)),
    takenOver: taken.flatMap(({ manifest }) => objectProvides(manifest)),
  };
}
