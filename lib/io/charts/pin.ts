// Gets each chart into the cache, and says what the lock records about it.

import { contentOfChart, documentIn, localChartPlan } from '../../model/charts/files';
import type { ChartFiles } from '../../model/charts/render';
import type { ChartPlan } from '../../model/cluster/engine-view';
import { canMove } from '../../model/cluster/queries';
import type { LockableRelease } from '../../model/cluster/result';
import { aboutFile, refuse } from '../../model/findings/finding';
import type { LockedChart } from '../../model/formats/lock';
import { textAt } from '../../model/kubernetes/manifest';
import { apisAskedBy } from '../../pipeline/charts/apis';
import { ChartStore } from './cache';
import { withSubchartsUnpacked } from './package';
import { Puller } from './pull';

/**
 * `none`: only what the cache has. `pinned`: also pull what the lock pins. `new`: also charts that the lock lacks, and
 * the newest version in a range. `all`: take whatever the repositories serve now.
 */
export type Pulls = 'none' | 'pinned' | 'new' | 'all';

export interface Pinning {
  readonly store: ChartStore;
  readonly pulls: Pulls;
  readonly puller?: Puller;
}

/** The chart at the version or commit that it had when it was locked. */
function asPinned(chart: ChartPlan, { resolved, digest = '' }: Pick<LockedChart, 'resolved' | 'digest'>): ChartPlan {
  if (!canMove(chart)) return chart;
  return chart.git
    ? { ...chart, git: { ...chart.git, revision: { type: 'commit', value: digest } } }
    : { ...chart, version: resolved };
}

function pinOf(files: ChartFiles, digest: string | undefined, store: ChartStore): LockedChart {
  const [metadata, asks] = [documentIn(files, 'Chart.yaml'), apisAskedBy(withSubchartsUnpacked(files, aboutFile()))];
  return {
    resolved: textAt(metadata, 'version') ?? '',
    digest,
    content: store.addPackage(files),
    kubeVersion: textAt(metadata, 'kubeVersion'),
    asks: asks.length > 0 ? asks : undefined,
  };
}

/** Gives `old` if the chart is not at hand. */
export async function pinChart(
  release: LockableRelease,
  old: LockedChart | undefined,
  { store, pulls, puller }: Pinning,
): Promise<LockedChart | undefined> {
  const { chart } = release;
  const content = chart.content ?? old?.content;
  const cached = content === undefined ? undefined : store.package(content);
  const takesNewest = chart.content === undefined && (pulls === 'all' || (pulls === 'new' && (canMove(chart) || !old)));
  if (cached && !takesNewest) return pinOf(cached, old?.digest, store);
  if (!puller || !/^(https?|oci):/.test(chart.git ? 'https:' : chart.repository) || !(takesNewest || old)) return old;

  const { files, digest } = await puller.pull(old && !takesNewest ? asPinned(chart, old) : chart, release);
  if (old?.content === undefined) return pinOf(files, digest, store);
  if (old.content === contentOfChart(files)) return pinOf(files, old.digest, store);
  const isOtherVersion = chart.git ? takesNewest : localChartPlan(files).version !== old.resolved;
  if (pulls === 'all' || isOtherVersion) return pinOf(files, digest, store);
  const message = `${chart.repository} now serves other files as ${chart.name} ${old.resolved}. The lock has the digest ${old.digest ?? ''}, and the new one is ${digest}.`;
  return refuse(
    'chart-changed',
    release,
    message,
    'Find out why. If you trust the new files, run "keelson lock --refresh".',
  );
}
