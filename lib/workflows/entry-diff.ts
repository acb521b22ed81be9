import { isDeepStrictEqual } from 'node:util';
import { ChartStore } from '../io/charts/cache';
import { LOCK_IT } from '../model/charts/not-locked';
import { objectsOf } from '../model/cluster/queries';
import type { Release, RepositoryUnit } from '../model/cluster/stages';
import type { Finding, Unchecked } from '../model/findings/finding';
import { folded } from '../model/findings/fold';
import { hiderOf } from '../model/secrets/hide';
import { keyOf } from '../pipeline/charts/entries';
import { type Change, changesOfUnits, fieldLines } from '../pipeline/diff/changes';
import { chartChanges } from '../pipeline/diff/chart-changes';
import type { ClusterDiff } from '../pipeline/diff/format';
import type { ClusterPair } from '../pipeline/guard/guard-repository';
import { recordedName } from '../pipeline/guard/repository-record';
import { suppresses } from '../pipeline/rules/suppress';
import { objectsOfRelease } from '../repository/charts';
import { compareWith } from '../repository/compare';
import { loadRepository } from '../repository/load';
import type { ReadOptions } from '../repository/settings';
import { requireEntry } from './check';
import { storeOf } from './entry-objects';
import { named } from './named';

// What a change does to the clusters of an existing repository.

function insideCharts(
  { before, after }: ClusterPair,
  store: ChartStore,
): Required<Pick<ClusterDiff, 'changes' | 'images' | 'unchecked'>> {
  const byKey = (units: readonly RepositoryUnit[]): Map<string, { release: Release; unit: string }> =>
    new Map(
      units.flatMap((unit) =>
        unit.releases.map(
          (release) => [`${release.namespace} ${recordedName(release)}`, { release, unit: unit.name }] as const,
        ),
      ),
    );
  const [old, now] = [byKey(before), byKey(after)];
  const result = { images: [] as string[], changes: [] as Change[], unchecked: [] as Unchecked[] };
  for (const [key, { release, unit }] of new Map([...old, ...now])) {
    const [was, is] = [old.get(key)?.release, now.get(key)?.release];
    if (was && is && keyOf(was) === keyOf(is) && isDeepStrictEqual(was.render, is.render)) continue;
    const [earlier, later] = [was, is].map((one) => (one ? objectsOfRelease(one, store) : []));
    if (earlier && later) {
      const { changes, images } = chartChanges(earlier, later, `${unit}, release ${release.name}`);
      result.changes.push(...changes);
      result.images.push(...images.map((image) => `${release.name}: ${image}`));
      continue;
    }
    result.unchecked.push({
      what: `the objects of the Helm release "${release.name}"`,
      why: later ? 'the earlier chart is not in the cache' : LOCK_IT,
    });
    // The values of such a release may be in files that are no objects.
    const lines =
      was && is && !is.installation
        ? fieldLines(
            ...([was, is].map(({ chart, values }) => ({ version: chart.version, values })) as [object, object]),
          )
        : [];
    if (lines.length > 0)
      result.changes.push({ action: 'change', what: `Helm release "${release.name}"`, unit, lines });
  }
  return result;
}

export async function diffEntry(
  revision: string | undefined,
  path: string,
  names: readonly string[],
  options: ReadOptions,
): Promise<ClusterDiff[]> {
  requireEntry(path, options);
  const loaded = await loadRepository(path, { ...options, base: revision ?? options.base });
  const { suppress, base = 'HEAD' } = loaded.opened.settings;
  const { pairs, findings, unchecked } = await compareWith(base, loaded, path, options);
  const [store, hide] = [storeOf(loaded), hiderOf(pairs.flatMap(({ all }) => objectsOf({ units: all })))];
  const chosen = names.length > 0 ? names.map((name) => named('cluster', pairs, name)) : pairs;
  const diffs = chosen.map((pair): ClusterDiff => {
    const { changes, ...inCharts } = insideCharts(pair, store);
    const all = [...changesOfUnits(pair.before, pair.after), ...changes];

    return {
      ...inCharts,
      unchecked: [...inCharts.unchecked, ...pair.after.flatMap(({ unread }) => unread)],
      cluster: pair.name,
      changes: all.map((change) => ({ ...change, lines: change.lines.map(hide) })),
      dangers: [],
    };
  });
  const kept = (all: readonly Finding[]): Finding[] =>
    folded(all.filter((finding) => !suppress.some((one) => suppresses(one, finding))));
  // What does not build is left out of the changes, so it must not pass for "no change".
  const dangers = kept([...findings, ...loaded.findings.filter(({ severity }) => severity === 'error')]);
  return [...diffs, { cluster: '', changes: [], dangers, unchecked }];
}
