import type { Branch } from '../../io/git/branch';
import type { ClusterOutput } from '../../model/cluster/result';
import { KeelsonError, refuse } from '../../model/findings/finding';
import { isStaged, PLAN_FILE } from '../../model/formats/plan-record';
import { stagesAt } from '../publish/publish';
import { Runner, type RunSettings } from '../rollout/runner';
import { LiveWorld } from '../rollout/world';
import { folderOf, withBranchOf } from '../status/watch';

export type Neighbours = readonly [ClusterOutput, ...ClusterOutput[]];

export function hasWaves(branch: Branch, cluster: ClusterOutput): boolean {
  return isStaged(cluster.stages) || isStaged(stagesAt(branch, 'HEAD', cluster));
}

export async function publishInTurn(
  branch: Branch,
  cluster: ClusterOutput,
  neighbours: Neighbours,
  limits: Pick<RunSettings, 'timeoutSeconds' | 'dryRun'>,
): Promise<void> {
  const world = new LiveWorld(branch, neighbours);
  const settings = { only: cluster.name, approve: [], content: world.content, graceSeconds: Infinity, ...limits };
  const result = await new Runner(world.members, world, settings, () => undefined).run();
  if (result.outcome === 'done') return;
  const cause =
    result.outcome === 'halted'
      ? `${result.cluster}: ${result.message}`
      : `wave "${result.wave}" of "${result.rollout}" has not finished`;
  const message = `${limits.dryRun ? '' : 'The engine is running, but '}"${cluster.name}" must wait: ${cause}.`;
  const fix = 'Bootstrap the clusters of earlier waves first, or run "keelson rollout".';
  refuse('wave-bypass', { origin: { path: cluster.name } }, message, fix);
}

/** On a cluster that already runs, what Terraform changes must not go ahead of the waves either. */
export async function requireTurn(
  cluster: ClusterOutput,
  neighbours: Neighbours,
  timeoutSeconds: number,
): Promise<void> {
  try {
    await withBranchOf(neighbours, async (branch) => {
      if (branch.read('HEAD', `${folderOf(cluster)}/${PLAN_FILE}`) && hasWaves(branch, cluster))
        await publishInTurn(branch, cluster, neighbours, { timeoutSeconds, dryRun: true });
    });
  } catch (thrown) {
    const isUnreadable = thrown instanceof KeelsonError && thrown.findings[0]?.code === 'git-failed';
    if (!isUnreadable || !cluster.prerequisites.createsRepository) throw thrown;
  }
}
