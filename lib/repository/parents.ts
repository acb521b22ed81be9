import type { RepositoryUnit } from '../model/cluster/stages';
import { describeObject } from '../model/kubernetes/ref';
import { type ReadEntry, unitsOfEntry } from './read-entry';

/**
 * An entry may only start the cluster. A sync that it has made then belongs to the unit that goes on applying it, and
 * a unit that applies its own sync is the root.
 */
export function withLastingParents(entry: ReadEntry): ReadEntry {
  const all = unitsOfEntry(entry);
  const start = all.find(({ sync }) => !sync);
  const holderOf = ({ sync }: RepositoryUnit): RepositoryUnit | undefined =>
    all.find(({ objects }) =>
      objects.some(({ manifest }) => sync && describeObject(manifest) === describeObject(sync)),
    );
  const isBelow = (unit: RepositoryUnit | undefined, top: RepositoryUnit): boolean =>
    unit !== undefined &&
    (unit === top ||
      isBelow(
        all.find(({ name }) => name === unit.parent),
        top,
      ));
  const parents = new Map(
    all.flatMap((unit) => {
      const holder = start && unit.parent === start.name ? holderOf(unit) : undefined;
      return holder && !isBelow(holder, unit) ? [[unit, holder.name]] : [];
    }),
  );
  const [top, another] = all.filter((unit) => start && unit.parent === start.name && !parents.has(unit));
  const isSpent =
    top && !another && holderOf(top) === top && start?.objects.length === 0 && start.releases.length === 0;
  const clusters = entry.clusters.map((cluster) => ({
    ...cluster,
    units: cluster.units.flatMap((unit) =>
      isSpent && unit === start
        ? []
        : { ...unit, parent: isSpent && unit === top ? undefined : (parents.get(unit) ?? unit.parent) },
    ),
  }));
  return { ...entry, clusters };
}
