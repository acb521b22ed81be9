import type { Branch } from '../../io/git/branch';
import { publish as pushCommit } from '../../io/git/publish';
import { baselinesOf } from '../../io/tree/baselines';
import type { ClusterOutput } from '../../model/cluster/result';
import { repeats } from '../../model/collections';
import { hasErrors, KeelsonError, refuse, type Finding } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { isStaged, parsePlanRecord, PLAN_FILE, type Stage } from '../../model/formats/plan-record';
import { guarded } from '../../pipeline/guard/guard-tree';
import { reviewPlace } from '../../pipeline/guard/place';
import { loadClusters, loadTrees, type AppTree } from '../project/app';
import { byDestination, folderOf, withBranchOf } from '../status/watch';
import { UsageError } from '../usage-error';
import { clustersTouched, commitMessage, writeClusters } from './checkout';
import { Source } from './source';

export interface PublishOptions {
  readonly message?: string;
  readonly supersede?: string;
}

/** One address, such as a forwarded port, leads to one cluster's own server at a time. */
function refuseSharedAddress(clusters: readonly ClusterOutput[]): void {
  const own = clusters.filter(({ inCluster }) => inCluster);
  for (const [first, again] of repeats(own, ({ pushUrl }) => new URL(pushUrl).host)) {
    throw new UsageError(
      `"${first.name}" and "${again.name}" have a Git server each, but one "pushHost". Publish one cluster at a time.`,
    );
  }
}

export function stagesAt(branch: Branch, revision: string, cluster: ClusterOutput): readonly Stage[] {
  const plan = branch.read(revision, `${folderOf(cluster)}/${PLAN_FILE}`);
  return (plan && parsePlanRecord(plan, PLAN_FILE).stages) ?? [];
}

function refuseBypass(branch: Branch, changed: readonly ClusterOutput[]): void {
  const staged = changed.find((cluster) => isStaged(cluster.stages) || isStaged(stagesAt(branch, 'HEAD', cluster)));
  if (!staged) return;
  const message = `"${staged.name}" is rolled out in stages, which publishing it would bypass.`;
  const fix = 'Use "keelson rollout", or name only clusters that are in no waves.';
  refuse('wave-bypass', { origin: { path: staged.name } }, message, fix);
}

export async function publishTo(
  branch: Branch,
  clusters: readonly ClusterOutput[],
  removedClusters: readonly string[],
  listener: Listener,
  { message, supersede }: PublishOptions = {},
): Promise<string | undefined> {
  const source = new Source(supersede);
  let warnings: readonly Finding[] = [];
  const commit = await pushCommit(
    branch,
    message ??
      commitMessage(
        'Update',
        clusters.map(({ name }) => name),
      ),
    () => {
      const change = writeClusters(branch, clusters, { source, removedClusters });
      refuseBypass(branch, clustersTouched(change.paths, clusters));
      warnings = change.warnings;
      return change.paths;
    },
    [],
    source.revision,
  );
  for (const finding of warnings) listener.found(finding);
  return commit;
}

/** A branch that has no folder for a cluster cannot tell that the cluster follows another. The local tree can. */
export function branchChanges(
  branch: Branch,
  clusters: readonly ClusterOutput[],
  trees: readonly AppTree[],
): Finding[] {
  const absent = clusters.filter((cluster) => !branch.read('HEAD', `${folderOf(cluster)}/${PLAN_FILE}`));
  return trees.flatMap(({ outdir, clusters: own, removedClusters }) => {
    const members = absent.filter((cluster) => own.some(({ name }) => name === cluster.name)).map(guarded);
    const [local] = members.length > 0 ? baselinesOf(outdir, members) : [];
    return members.flatMap(({ directory, files }) => {
      const before = local?.folders.get(directory)?.record;
      const after = parsePlanRecord(Buffer.from(files.get(PLAN_FILE) ?? ''), PLAN_FILE);
      const isMoved = before?.follows && before.follows.branch !== after.follows?.branch;
      return isMoved ? reviewPlace(before, after, removedClusters) : [];
    });
  });
}

export async function publishClusters(
  names: readonly string[],
  options: PublishOptions,
  listener: Listener,
): Promise<void> {
  const trees = loadTrees(names);
  const chosen = loadClusters(names, trees);
  const removed = names.length === 0 ? trees.flatMap(({ removedClusters }) => removedClusters) : [];
  refuseSharedAddress(chosen);
  for (const clusters of byDestination(chosen)) {
    const [{ pushUrl: url, branch }] = clusters;
    const commit = await withBranchOf(clusters, (checkout) => {
      const moves = branchChanges(checkout, clusters, trees);
      if (hasErrors(moves)) throw new KeelsonError(moves);
      return publishTo(checkout, clusters, removed, listener, options);
    });
    listener.say(`${url} ${branch}: ${commit === undefined ? 'up to date' : `pushed ${commit}`}`);
  }
}
