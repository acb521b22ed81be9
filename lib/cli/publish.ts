import { withBranch, type Branch } from '../live/branch';
import { publish as pushCommit } from '../live/publish';
import { repeats } from '../model/collections';
import { formatFinding, refuse, type Finding } from '../model/finding';
import { isStaged, parsePlanRecord, PLAN_FILE, type Stage } from '../model/plan-record';
import type { ExportedCluster } from '../synth/export';
import { loadClusters, loadTrees } from './app';
import { clustersTouched, commitMessage, writeClusters } from './checkout';
import { UsageError } from './usage-error';
import { byDestination, folderOf } from './watch';

/** One address, such as a forwarded port, leads to one cluster's own server at a time. */
function refuseSharedAddress(clusters: readonly ExportedCluster[]): void {
  const own = clusters.filter(({ inCluster }) => inCluster);
  for (const [first, again] of repeats(own, ({ pushUrl }) => new URL(pushUrl).host)) {
    throw new UsageError(
      `"${first.name}" and "${again.name}" have a Git server each, but one "pushHost". Publish one cluster at a time.`,
    );
  }
}

export function stagesAt(branch: Branch, revision: string, cluster: ExportedCluster): readonly Stage[] {
  const plan = branch.read(revision, `${folderOf(cluster)}/${PLAN_FILE}`);
  return (plan && parsePlanRecord(plan, PLAN_FILE).stages) ?? [];
}

function refuseBypass(branch: Branch, changed: readonly ExportedCluster[]): void {
  const staged = changed.find((cluster) => isStaged(cluster.stages) || isStaged(stagesAt(branch, 'HEAD', cluster)));
  if (!staged) return;
  const message = `"${staged.name}" is rolled out in stages, which publishing it would bypass.`;
  refuse(
    'wave-bypass',
    { origin: { path: staged.name } },
    message,
    'Use "keelson rollout", or name only clusters that are in no waves.',
  );
}

export async function publishTo(
  branch: Branch,
  clusters: readonly ExportedCluster[],
  removedClusters: readonly string[],
  message?: string,
): Promise<string | undefined> {
  let warnings: readonly Finding[] = [];
  const commit = await pushCommit(
    branch,
    message ??
      commitMessage(
        'Update',
        clusters.map(({ name }) => name),
      ),
    () => {
      const change = writeClusters(branch.folder, clusters, { removedClusters });
      refuseBypass(branch, clustersTouched(change.paths, clusters));
      warnings = change.warnings;
      return change.paths;
    },
  );
  for (const finding of warnings) console.error(formatFinding(finding));
  return commit;
}

export async function publish(names: readonly string[], { message }: { readonly message?: string }): Promise<void> {
  const trees = loadTrees(names);
  const chosen = loadClusters(names, trees);
  const removed = names.length === 0 ? trees.flatMap(({ removedClusters }) => removedClusters) : [];
  refuseSharedAddress(chosen);
  for (const clusters of byDestination(chosen)) {
    const [{ pushUrl: url, branch }] = clusters;
    const commit = await withBranch({ url, branch }, undefined, (checkout) =>
      publishTo(checkout, clusters, removed, message),
    );
    console.log(`${url} ${branch}: ${commit === undefined ? 'up to date' : `pushed ${commit}`}`);
  }
}
