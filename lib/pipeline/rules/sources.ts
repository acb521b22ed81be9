import { isOci, releasesOf } from '../../model/cluster/queries';
import type { ResolvedCluster } from '../../model/cluster/stages';
import { repeats } from '../../model/collections';
import { error, warning, type Finding } from '../../model/findings/finding';
import { repoKey } from '../../model/git/repo';

/** Where charts and remote units come from. */
export function checkSources(cluster: ResolvedCluster): Finding[] {
  const releases = releasesOf(cluster);
  const doubledNames = releases
    .filter(({ chart }) => isOci(chart) && new URL(chart.repository).pathname.split('/').slice(2).at(-1) === chart.name)
    .map((release) => {
      const message = `The chart would be pulled from ${release.chart.repository}/${release.chart.name}. If that is wrong, registries answer 401 or 403.`;
      const fix = `If "${release.chart.name}" should stand there once, take it off "repository".`;
      return warning('chart-reference', release, message, fix);
    });
  const reads = [
    { repo: cluster.repo, origin: cluster.origin },
    ...cluster.units.flatMap(({ remote, origin }) => (remote?.repo ? { repo: remote.repo, origin } : [])),
  ];
  const logins = [
    ...reads.map(({ repo, origin }) => ({ url: repoKey(repo), credentials: repo.credentials, origin })),
    ...releases.map(({ chart, origin }) => ({ url: chart.repository, credentials: chart.credentials, origin })),
  ];
  const disagreements = repeats(logins, ({ url }) => url)
    .filter(([first, again]) => JSON.stringify(first.credentials) !== JSON.stringify(again.credentials))
    .map(([first, again]) => {
      const message = `${again.url} has other credentials here than in ${first.origin.path}. A cluster keeps one set per repository.`;
      return error('two-credentials', again, message, 'Use the same credentials in both places.');
    });
  return [...doubledNames, ...disagreements];
}
