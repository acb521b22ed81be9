// Joins a cluster's folder on its branch to what its engine reports.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { withBranch, type Branch } from '../../io/git/branch';
import { Kube } from '../../io/kubernetes/kube';
import { readKubeconfig, type Kubeconfig } from '../../io/kubernetes/kubeconfig';
import { folderOnDisk } from '../../io/tree/snapshot';
import type { Expectation, UnitHealth } from '../../model/cluster/health';
import type { ClusterOutput } from '../../model/cluster/result';
import { groupBy } from '../../model/collections';
import { KeelsonError } from '../../model/findings/finding';
import { repoKey } from '../../model/git/repo';
import type { Manifest } from '../../model/kubernetes/manifest';
import { readGoYaml } from '../../model/text/yaml-go';
import { changesBetween } from '../../pipeline/diff/changes';
import { blockerOf, healthOf } from './health';

const MAX_PARALLEL_CLUSTERS = 32;

export const folderOf = ({ treePath, directory }: ClusterOutput): string => treePath + directory;

export function byDestination<Cluster extends ClusterOutput>(clusters: readonly Cluster[]): [Cluster, ...Cluster[]][] {
  return [...groupBy(clusters, ({ pushUrl, branch }) => `${repoKey({ url: pushUrl })} ${branch}`).values()];
}

/** The branch that these clusters follow, with their history. */
export function withBranchOf<Result>(
  clusters: readonly [ClusterOutput, ...ClusterOutput[]],
  use: (branch: Branch) => Promise<Result>,
): Promise<Result> {
  const [{ pushUrl: url, branch }] = clusters;
  return withBranch({ url, branch }, new Map(clusters.map((cluster) => [folderOf(cluster), cluster.name])), use);
}

function expectationOf(cluster: ClusterOutput, branch: Branch): Expectation | undefined {
  const pathOf = (...parts: string[]): string => join(branch.folder, folderOf(cluster), ...parts);
  const objectsIn = (folder: string): Manifest[] => {
    const file = pathOf(folder, 'manifests.yaml');
    return existsSync(file) ? (readGoYaml(readFileSync(file, 'utf8'), { path: cluster.name }) as Manifest[]) : [];
  };
  const { record } = folderOnDisk(join(branch.folder, cluster.treePath), cluster.directory);
  if (!record) return undefined;
  const objects = objectsIn('.');
  // Only the folder of a unit with a release can hold more syncs.
  const units = record.units
    .toSorted((a, b) => a.wave - b.wave)
    .map(({ name, releases }) => ({ name, objects: releases.length > 0 ? objectsIn(name) : [] }));
  return { engine: record.engine, folder: folderOf(cluster), branch: cluster.branch, objects, units };
}

export function expectationInCode(cluster: ClusterOutput): Expectation {
  const { engine, rootObjects: objects, units, branch } = cluster;
  return { engine, folder: folderOf(cluster), branch, objects, units };
}

export class Watcher {
  private kubeconfig?: Promise<Kubeconfig>;
  private readonly connections = new Map<string, Promise<Kube>>();
  private readonly limit = pLimit(MAX_PARALLEL_CLUSTERS);

  connect({ name, kubeContext }: ClusterOutput): Promise<Kube> {
    const connection =
      this.connections.get(name) ??
      (this.kubeconfig ??= readKubeconfig()).then((config) => Kube.connect(config, name, kubeContext));
    this.connections.set(name, connection);
    return connection;
  }

  /** A cluster that cannot be reached counts as failing. */
  private async ask(cluster: ClusterOutput, question: (kube: Kube) => Promise<UnitHealth[]>): Promise<UnitHealth[]> {
    try {
      return await this.limit(async () => question(await this.connect(cluster)));
    } catch (thrown) {
      const [finding] = thrown instanceof KeelsonError ? thrown.findings : [];
      if (finding?.code !== 'unreachable') throw thrown;
      return [{ unit: '(cluster)', state: 'failed', message: finding.message }];
    }
  }

  /** Against the folder on the branch, which may differ from the code. Without a branch, any revision will do. */
  health(cluster: ClusterOutput, branch: Branch | undefined): Promise<UnitHealth[]> {
    const folder = folderOf(cluster);
    const expectation = branch ? expectationOf(cluster, branch) : expectationInCode(cluster);
    const isCurrent = (commit: string): boolean => branch?.history.isCurrent(cluster.name, commit) ?? true;
    const message = `the branch has no folder ${folder}; publish it first`;
    return this.ask(cluster, async (kube) =>
      expectation ? healthOf(kube, expectation, isCurrent) : [{ unit: 'root', state: 'failed', message }],
    );
  }

  /** What holds up a rollout or a promotion. A tenant's trouble does not, because only its team can end that. */
  async platformBlocker(cluster: ClusterOutput, branch: Branch | undefined): Promise<UnitHealth | undefined> {
    const tenants = cluster.units.filter(({ isTenant }) => isTenant).map(({ name }) => name);
    return blockerOf((await this.health(cluster, branch)).filter(({ unit }) => !tenants.includes(unit)));
  }

  async obstacle(cluster: ClusterOutput): Promise<UnitHealth | undefined> {
    const [obstacle] = await this.ask(cluster, async (kube) => {
      await kube.call('GET', '/api');
      return [];
    });
    return obstacle;
  }
}

/** Whether the branch has the objects that the code gives. */
export function isPublished({ treePath, directory, files }: ClusterOutput, branch: Branch): boolean {
  const published = folderOnDisk(join(branch.folder, treePath), directory);
  return published.record !== undefined && changesBetween(published.files(), files).length === 0;
}
