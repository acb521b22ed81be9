import { releasesOf } from '../model/cluster/queries';
import type { RepositoryCluster } from '../model/cluster/stages';
import { groupBy } from '../model/collections';
import type { Finding } from '../model/findings/finding';

/** A values file that several charts get has keys for each of them, so a key that one does not know is no mistake. */
export function withoutSharedValues(
  findings: readonly Finding[],
  clusters: readonly RepositoryCluster[],
): readonly Finding[] {
  if (!findings.some(({ code }) => code === 'unknown-value')) return findings;
  const releases = clusters.flatMap((cluster) => releasesOf(cluster));
  const uses = releases.flatMap(({ chart, valuesFiles = [] }) =>
    valuesFiles.map((file) => ({ file, chart: chart.name })),
  );
  const shared = [...groupBy(uses, ({ file }) => file)].flatMap(([file, all]) =>
    all.some(({ chart }) => chart !== all[0].chart) ? file : [],
  );
  // So has one template that makes the releases of several charts.
  const byTemplate = groupBy(
    releases.filter(({ local }) => local),
    ({ origin }) => `${origin.file ?? ''}:${origin.line ?? ''}`,
  );
  const generated = [...byTemplate.values()].flatMap((all) =>
    all.some(({ chart, origin }) => chart.name !== all[0].chart.name && origin.path !== all[0].origin.path)
      ? all.map(({ origin }) => origin.path)
      : [],
  );
  return findings.filter(
    ({ code, file = '', path = '' }) =>
      code !== 'unknown-value' || !(shared.includes(file) || generated.includes(path)),
  );
}
