import { join } from 'node:path';
import { ChartStore } from '../io/charts/cache';
import type { RepositoryUnit } from '../model/cluster/stages';
import { uniqueBy } from '../model/collections';
import type { Finding, Unchecked } from '../model/findings/finding';
import { folded } from '../model/findings/fold';
import { LOCK_FILE } from '../model/formats/lock';
import type { Manifest } from '../model/kubernetes/manifest';
import { unreadSources } from '../pipeline/order/unread';
import { suppresses } from '../pipeline/rules/suppress';
import { objectsOfRelease } from '../repository/charts';
import { type LoadedRepository, loadRepository } from '../repository/load';
import type { ReadOptions } from '../repository/settings';
import { requireEntry } from './check';

export const storeOf = ({ opened }: LoadedRepository): ChartStore =>
  new ChartStore(join(opened.clone, LOCK_FILE), true);

export interface BuiltEntry {
  readonly clusters: readonly {
    readonly name: string;
    readonly units: readonly { readonly name: string; readonly objects: readonly Manifest[] }[];
  }[];
  /** What kept a part from being built. */
  readonly errors: readonly Finding[];
  readonly leftOut: readonly Unchecked[];
}

export async function buildEntry(path: string, options: ReadOptions): Promise<BuiltEntry> {
  requireEntry(path, options);
  const loaded = await loadRepository(path, options);
  const [store, all] = [
    storeOf(loaded),
    loaded.entries.flatMap(({ entry, clusters }) => (entry.doubt === undefined ? clusters : [])),
  ];
  const objectsIn = ({ objects, releases }: RepositoryUnit): Manifest[] => [
    ...objects.map(({ manifest }) => manifest),
    ...releases.flatMap((release) => objectsOfRelease(release, store) ?? []),
  ];
  const isKept = (finding: Finding): boolean =>
    finding.severity === 'error' && !loaded.opened.settings.suppress.some((one) => suppresses(one, finding));
  return {
    clusters: all.map(({ name, units }) => ({
      name,
      units: units.map((unit) => ({ name: unit.name, objects: objectsIn(unit) })),
    })),
    errors: folded(loaded.findings.filter(isKept)),
    leftOut: uniqueBy(
      all.flatMap(({ units }) => units.flatMap(unreadSources)),
      ({ what }) => what,
    ),
  };
}
