import { CHART_PINS, KUBERNETES_FLOORS } from '../../model/charts/chart-pins';
import { takeoverOf, type BootstrapSpec } from '../../model/cluster/bootstrap';
import { releasesOf, type AgeKeyPlan, type ClusterPlan } from '../../model/cluster/plan';
import type { Takeover } from '../../model/cluster/takeover';
import { uniqueBy } from '../../model/collections';
import { chartKey, chartTitle, type Lock } from '../../model/formats/lock';
import { repositoryStackName, type HostedRepo } from '../../model/git/repo';
import type { SecretReference } from '../../model/secrets/secret';

/** What deploying a cluster takes besides programs. */
export interface Prerequisites {
  readonly secrets: readonly SecretReference[];
  /** The Git hosts whose API Terraform calls. */
  readonly hosts: readonly HostedRepo['type'][];
  readonly repositoryStacks: readonly string[];
  /** Terraform creates the cluster's repository, so it need not exist yet. */
  readonly createsRepository: boolean;
  /** Terraform makes a deploy key, and no API takes it to the Git host. */
  readonly hasManualKey: boolean;
  /** Each chart's range of Kubernetes versions, where that is known. */
  readonly floors: readonly { readonly chart: string; readonly range: string }[];
  /** The user's own deploy keys in files whose public half Terraform registers; by default that is the ".pub" file. */
  readonly keyPairs: readonly { readonly location: string; readonly publicKey?: string }[];
  readonly ageKey?: AgeKeyPlan;
  readonly takeover: Takeover;
}

export function prerequisitesOf(cluster: ClusterPlan, spec: BootstrapSpec, lock: Lock | undefined): Prerequisites {
  const entries = spec.secrets.flatMap(({ data }) => Object.values(data));
  const hosted = spec.repos.flatMap((repo) => repo.hosted ?? []);
  const pinnedFloor = ({ name, version }: { name: string; version: string }): string | undefined =>
    Object.values(CHART_PINS).some((pin) => pin.name === name && pin.version === version)
      ? KUBERNETES_FLOORS[name]
      : undefined;
  const floors = releasesOf(cluster).flatMap((release) =>
    [pinnedFloor(release.chart), lock?.charts[chartKey(release)]?.kubeVersion].flatMap((range) =>
      range ? { chart: chartTitle(release), range } : [],
    ),
  );
  return {
    secrets: uniqueBy(
      entries.filter((entry) => 'location' in entry),
      ({ from, location }) => `${from} ${location}`,
    ).map(({ from, location, revision }) => ({ from, location, revision })),
    hosts: [...new Set(hosted.map(({ type }) => type))],
    repositoryStacks: [...new Set(hosted.flatMap((repo) => repositoryStackName(repo) ?? []))],
    createsRepository: cluster.repo.hosted?.create === true || cluster.repo.inCluster !== undefined,
    hasManualKey: spec.repos.some(
      (repo) => !repo.hosted && !repo.inCluster && repo.credentials?.type === 'generatedKey',
    ),
    floors: uniqueBy(floors, ({ chart, range }) => `${chart} ${range}`),
    keyPairs: spec.repos.flatMap(({ hosted: host, inCluster, credentials }) =>
      (host ?? inCluster) && credentials?.type === 'privateKey' && credentials.privateKey.from === 'file'
        ? { location: credentials.privateKey.location, publicKey: credentials.publicKey }
        : [],
    ),
    ageKey: cluster.ageKey,
    takeover: takeoverOf(spec),
  };
}
