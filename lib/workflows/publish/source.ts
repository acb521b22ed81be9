// The project's own Git history, set against what was published from it.

import type { Branch } from '../../io/git/branch';
import { GitTree } from '../../io/git/git-tree';
import type { Commit } from '../../io/git/history';
import { isOwnBranch } from '../../io/git/own-branch';
import type { ClusterOutput } from '../../model/cluster/result';
import { error, type Finding } from '../../model/findings/finding';

export class Source {
  private readonly project = GitTree.around('.');
  /** Absent if the project has no commit. */
  readonly revision = this.project?.commitOf('HEAD');
  private readonly answers = new Map<string, boolean>();

  /** `superseded` is a published revision that the user has chosen to overwrite. */
  constructor(private readonly superseded?: string) {}

  /** Clusters that were published together have the same questions. */
  private once(question: string, answer: () => boolean): boolean {
    if (!this.answers.has(question)) this.answers.set(question, answer());
    return this.answers.get(question) ?? false;
  }

  private contains(revision: string): boolean {
    if (this.superseded !== undefined && this.superseded.length >= 7 && revision.startsWith(this.superseded))
      return true;
    return this.once(revision, () => this.project?.isAncestor(revision, 'HEAD') ?? false);
  }

  /** Where people commit the tree to the project's own branch, such a commit is its own source. */
  private publishedFrom(branch: Branch, { name, pushUrl, branch: branchName }: ClusterOutput): string | undefined {
    const isOwn = (): boolean => this.once(`${pushUrl} ${branchName}`, () => isOwnBranch('.', pushUrl, branchName));
    const last = branch.history.changesOf(name).find(({ source, marks }) => source ?? (marks.length === 0 && isOwn()));
    return last?.source ?? last?.id;
  }

  /** An error if publishing the cluster would undo work that this clone has not seen. */
  staleness(branch: Branch, cluster: ClusterOutput): Finding | undefined {
    const revision = this.publishedFrom(branch, cluster);
    if (revision === undefined || this.contains(revision)) return undefined;
    const short = revision.slice(0, 12);
    const isShallow = this.project?.git.attempt(['rev-parse', '--is-shallow-repository']).output === 'true';
    return error(
      'stale-clone',
      { origin: { path: cluster.name } },
      `"${cluster.name}" was last published from the commit ${short}, which this clone does not contain. Publishing would undo that work.`,
      `${isShallow ? 'This clone is shallow: run "git fetch --unshallow".' : 'Run "git pull", or ask for that commit to be pushed.'}\n` +
        `If it was squashed, rebased or given up, read "keelson diff --publish". Then publish or roll out with --supersede ${short}.`,
    );
  }

  /** The commits of the branch that published nothing but what has been reverted since. */
  revertedPublishes(branch: Branch, { name }: ClusterOutput): Commit[] {
    const { project } = this;
    const changes = branch.history.changesOf(name);
    const last = changes[0]?.source;
    if (!project || last === undefined || last === this.revision || !this.contains(last)) return [];
    const reverted = project.revertedSince(last);
    return changes.filter(({ source = '' }, index) => {
      const earlier = changes[index + 1]?.source;
      if (earlier === undefined || earlier === source || !reverted.includes(source)) return false;
      const { ok, output } = project.git.attempt(['rev-list', '--first-parent', `${earlier}..${source}`]);
      return ok && output.split('\n').every((commit) => reverted.includes(commit));
    });
  }
}
