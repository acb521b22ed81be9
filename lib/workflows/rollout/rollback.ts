import { ENGINES } from '../../engines';
import type { Branch } from '../../io/git/branch';
import { Mark } from '../../io/git/history';
import { publish } from '../../io/git/publish';
import type { ClusterOutput } from '../../model/cluster/result';
import { error, hasErrors, KeelsonError } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { PLAN_FILE } from '../../model/formats/plan-record';
import { Folder } from '../../pipeline/guard/baseline';
import { guardRollback } from '../../pipeline/guard/guard';
import { upgradedRecord } from '../../pipeline/guard/upgrade-record';
import { commitMessage } from '../publish/checkout';
import { folderOf } from '../status/watch';

interface Restoration {
  readonly cluster: ClusterOutput;
  /** The commit whose folder it gets back. */
  readonly revision: string;
  /** A commit from outside the rollout, which would be undone with it. */
  readonly stranger?: string;
}

/** A cluster that the rollout gave its first folder has nothing to go back to, and keeps it. */
export function restorationsOf(branch: Branch, clusters: readonly ClusterOutput[]): Restoration[] {
  const steps = branch.history.openSteps();
  return clusters.flatMap((cluster) => {
    const hasFolder = ({ id }: { id: string }): boolean =>
      branch.read(`${id}^`, `${folderOf(cluster)}/${PLAN_FILE}`) !== undefined;
    const first = steps.find((step) => step.clusters.has(cluster.name) && hasFolder(step));
    return first
      ? { cluster, revision: `${first.id}^`, stranger: branch.history.otherChangeAfter(first, cluster.name)?.id }
      : [];
  });
}

export function guardRestorations(
  branch: Branch,
  restorations: readonly Restoration[],
  force: boolean,
  listener: Listener,
): void {
  const findings = restorations.flatMap(({ cluster, revision, stranger }) => {
    if (stranger !== undefined) {
      const message = `Commit ${stranger.slice(0, 7)} changed its folder after the rollout began, and would be undone too.`;
      const fix = 'Correct it with a new rollout, or pass --force.';
      return error('unsafe-rollback', { origin: { path: cluster.name } }, message, fix);
    }
    const [now, then] = ['HEAD', revision].map((commit) => {
      const folder = new Folder(cluster.directory, (path) => branch.read(commit, `${folderOf(cluster)}/${path}`));
      return upgradedRecord(folder, ENGINES);
    });
    return now && then ? guardRollback(now, then) : [];
  });
  if (hasErrors(findings) && !force) throw new KeelsonError(findings);
  for (const finding of findings) listener.found({ ...finding, severity: 'warning' });
}

/** Restores, in one new commit, the clusters that the unfinished rollout touched. Gives their names. */
export async function rollBack(
  branch: Branch,
  clusters: readonly ClusterOutput[],
  force: boolean,
  listener: Listener,
): Promise<string[]> {
  const names = restorationsOf(branch, clusters).map(({ cluster }) => cluster.name);
  const restore = (): string[] => {
    const restorations = restorationsOf(branch, clusters);
    guardRestorations(branch, restorations, force, listener);
    for (const { cluster, revision } of restorations) {
      const options = [`--source=${revision}`, '--staged', '--worktree'];
      branch.git.run(['--literal-pathspecs', 'restore', ...options, '--', folderOf(cluster)]);
    }
    return restorations.length > 0 ? branch.git.paths(['diff', '--cached', '--name-only', '--no-renames', '-z']) : [];
  };
  await publish(branch, commitMessage('Roll back', names), restore, [Mark.rollback]);
  return branch.history.justRolledBack();
}
