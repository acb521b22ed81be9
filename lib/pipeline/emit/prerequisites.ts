import { CHART_PINS, minimumKubernetesOf } from '../../model/charts/chart-pins';
import type { BootstrapSpec, Prerequisites } from '../../model/cluster/bootstrap';
import { releasesOf } from '../../model/cluster/queries';
import type { PlacedCluster } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import { chartKey, chartTitle, type Lock } from '../../model/formats/lock';
import { repositoryStackName } from '../../model/git/repo';
import { at } from '../../model/kubernetes/manifest';

export function prerequisitesOf(cluster: PlacedCluster, spec: BootstrapSpec, lock: Lock | undefined): Prerequisites {
  const entries = spec.secrets.flatMap(({ data }) => Object.values(data));
  const hosted = spec.repos.flatMap((repo) => repo.hosted ?? []);
  const versionRanges = releasesOf(cluster).flatMap((release) =>
    [minimumKubernetesOf(release.chart), lock?.charts[chartKey(release)]?.kubeVersion].flatMap((range) =>
      range ? { chart: chartTitle(release), range } : [],
    ),
  );
  return {
    secrets: uniqueBy(
      entries.filter((entry) => 'location' in entry),
      ({ from, location }) => `${from} ${location}`,
    ).map(({ from, location, revision }) => ({ from, location, revision })),

    repositoryStacks: [...new Set(hosted.flatMap((repo) => repositoryStackName(repo) ?? []))],
    createsRepository: cluster.repo.hosted?.create === true || cluster.repo.inCluster !== undefined,

    versionRanges: uniqueBy(versionRanges, ({ chart, range }) => `${chart} ${range}`),
    keyPairs: spec.repos.flatMap(({ hosted: host, inCluster, credentials }) =>
      (host ?? inCluster) && credentials?.type === 'privateKey' && credentials.privateKey.from === 'file'
        ? { location: credentials.privateKey.location, publicKey: credentials.publicKey }
        : [],
    ),
    ageKey: cluster.ageKey,
    installsGatewayApi: releasesOf(cluster).some(
      ({ chart, values }) => chart.name === CHART_PINS.envoyGateway.name && at(values, 'crds', 'enabled') !== false,
    ),
  };
}
