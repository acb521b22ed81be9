// Brings the lock's charts and releases up to date, and fills the cache on the way.

import { type ChartObject, failureIn, isGeneratedName, type Render } from '../../model/charts/render';
import type { EngineDriver } from '../../model/cluster/driver';
import type { ClusterCharts, LockableRelease } from '../../model/cluster/result';
import type { ChartInput, ChartTarget } from '../../model/cluster/spec';
import { compareText, groupBy, uniqueBy } from '../../model/collections';
import { collecting, collectingLater, type Finding } from '../../model/findings/finding';
import { chartKey, emptyLock, entryKey, releaseIn, type Lock, type LockedRelease } from '../../model/formats/lock';
import { refFromText } from '../../model/formats/stored';
import { targetsOf } from '../../pipeline/charts/apis';
import { keyOf, nearestKey } from '../../pipeline/charts/entries';
import { entryOf } from '../../pipeline/charts/facts';
import { ChartStore } from './cache';
import { renderChart } from './helm';
import { pinChart, type Pinning } from './pin';

/** What one chart installs changes what the next one sees. That settles after a round or two. */
const MAX_ROUNDS = 4;

export interface UpdateOptions extends Pinning {
  readonly drivers: readonly EngineDriver[];
}

export interface Wanted {
  readonly release: LockableRelease;
  readonly target: ChartTarget;
  readonly cluster: string;
  readonly key: string;
}

export interface UpdatedLock {
  /** With only the charts and releases that these clusters use. */
  readonly lock: Lock;
  /** One for each entry that the clusters need. */
  readonly wanted: readonly Wanted[];
  /** Why a chart could not be pulled, or Helm could not run. What a chart itself refuses is in the cache. */
  readonly findings: readonly Finding[];
}

function wantedBy(clusters: readonly ClusterCharts[], lock: Lock): Wanted[] {
  return clusters.flatMap((charts) => {
    const targets = targetsOf(charts, lock);
    return charts.releases.map((release, index) => {
      const target = targets[index] ?? {};
      return { release, target, cluster: charts.cluster, key: entryKey(keyOf(release), target) };
    });
  });
}

export async function renderInto(
  store: ChartStore,
  content: string,
  { release, target, key }: Pick<Wanted, 'target' | 'key'> & { release: ChartInput },
  retriesFailure = false,
): Promise<Render | undefined> {
  const known = store.render(key, content);
  const files = known && !(retriesFailure && failureIn(known, release)) ? undefined : store.package(content);
  if (files) store.addRender(key, content, await renderChart(files, release, target));
  return store.render(key, content);
}

/** An older lock took the names for generated if a chart printed its objects in another order each time. */
const hasFalseNames = ({ provides }: LockedRelease, objects: readonly ChartObject[]): boolean =>
  provides
    .filter(isGeneratedName)
    .some((text) => !objects.some(({ manifest }) => manifest.metadata.name === refFromText(text).name));

async function lockRelease(
  wanted: Wanted,
  lock: Lock,
  { store, drivers, pulls }: UpdateOptions,
): Promise<LockedRelease | undefined> {
  const { release, target, key } = wanted;
  const content = lock.charts[chartKey(release)]?.content;
  const render = content === undefined ? undefined : await renderInto(store, content, wanted, pulls !== 'none');
  if (!render || 'failure' in render || failureIn(render, release)) return undefined;
  // An entry stays as it is, so that another Helm on a colleague's machine does not rewrite it.
  const entry = lock.releases[key];
  if (entry?.objects && !hasFalseNames(entry, render.objects)) return undefined;
  return entryOf(
    render.objects.map((object) => ({ ...object, manifest: store.whole(object) })),
    release,
    target,
    drivers,
  );
}

/** A release that could not be rendered keeps the entry that it had, which then counts as stale. */
function usedPart(lock: Lock, old: Lock, all: readonly Wanted[]): Lock {
  const result = emptyLock();
  const uses = all.flatMap(({ release, cluster, key: own }) => {
    const [chart, key] = [chartKey(release), own in lock.releases ? own : nearestKey(lock, release, cluster)];
    if (lock.charts[chart]) result.charts[chart] = lock.charts[chart];
    return key === undefined ? [] : { key, cluster };
  });
  for (const ofName of groupBy(uses, ({ key }) => releaseIn(key)).values()) {
    const groups = [...groupBy(ofName, ({ key }) => key)].sort(
      ([a, one], [b, other]) => other.length - one.length || compareText(a, b),
    );
    for (const [index, [key, users]] of groups.entries()) {
      const entry = lock.releases[key];
      if (!entry) continue;
      result.releases[key] = {
        ...entry,
        clusters: index > 0 ? [...new Set(users.map(({ cluster }) => cluster))].sort() : undefined,
      };
      const chart = lock.charts[entry.chart];
      if (chart) result.charts[entry.chart] = chart;
      for (const name of entry.crds ?? []) if (old.crds[name]) result.crds[name] = old.crds[name];
    }
  }
  return result;
}

export async function lockReleases(
  clusters: readonly ClusterCharts[],
  old: Lock,
  options: UpdateOptions,
): Promise<UpdatedLock> {
  const findings: Finding[] = [];
  for (const { files } of clusters.flatMap(({ packages }) => packages))
    collecting(findings, () => options.store.addPackage(files));
  const charts = { ...old.charts };
  await Promise.all(
    uniqueBy(
      clusters.flatMap(({ releases }) => releases),
      chartKey,
    ).map(async (release) => {
      const pin = await collectingLater(findings, pinChart(release, old.charts[chartKey(release)], options));
      if (pin) charts[chartKey(release)] = pin;
    }),
  );
  const isCurrent = ({ chart }: LockedRelease): boolean =>
    (old.charts[chart]?.content ?? charts[chart]?.content) === charts[chart]?.content;
  let lock: Lock = {
    ...old,
    charts,
    releases: Object.fromEntries(Object.entries(old.releases).filter(([, entry]) => isCurrent(entry))),
  };
  let all = wantedBy(clusters, lock);
  const tried = new Set<string>();
  for (let round = 0; round < MAX_ROUNDS && all.some(({ key }) => !tried.has(key)); round++) {
    const releases = { ...lock.releases };
    const fresh = uniqueBy(all, ({ key }) => key).filter(({ key }) => tried.size < tried.add(key).size);
    await Promise.all(
      fresh.map(async (wanted) => {
        const entry = await collectingLater(findings, lockRelease(wanted, lock, options));
        if (entry) releases[wanted.key] = entry;
      }),
    );
    lock = { ...lock, releases };
    all = wantedBy(clusters, lock);
  }
  return {
    lock: usedPart(lock, old, all),
    wanted: uniqueBy(all, ({ key }) => key),
    findings: uniqueBy(findings, ({ message }) => message),
  };
}
