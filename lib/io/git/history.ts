/** What Keelson writes at the end of a commit message. The branch is the only record of a rollout. */
export const TRAILER = 'Keelson';

/** Names the commit of the project from which the folders were published. */
export const SOURCE_TRAILER = 'Keelson-Source';

export interface Commit {
  readonly id: string;
  /** In seconds since 1970. */
  readonly time: number;
  /** The clusters whose folders it changes. */
  readonly clusters: ReadonlySet<string>;
  /** The values of its trailers. */
  readonly marks: readonly string[];
  readonly source?: string;
}

export const Mark = {
  /** The commit takes clusters to new content. */
  step: 'step',
  done: 'done',
  rollback: 'rollback',
  healthy: (wave: string): string => `healthy ${wave}`,
  unhealthy: (wave: string): string => `unhealthy ${wave}`,
  approved: (wave: string, content: string): string => `approved ${wave} ${content}`,
};

const isBoundary = ({ marks }: Commit): boolean => marks.includes(Mark.done) || marks.includes(Mark.rollback);

/** The commits of a branch, oldest first. */
export class History {
  private readonly commits: Commit[] = [];
  private readonly positions = new Map<string, number>();
  private readonly lastChanges = new Map<string, number>();
  private readonly lastMarks = new Map<string, number>();

  add(commit: Commit): void {
    const position = this.commits.push(commit) - 1;
    this.positions.set(commit.id, position);
    for (const cluster of commit.clusters) this.lastChanges.set(cluster, position);
    for (const mark of commit.marks) this.lastMarks.set(mark, position);
  }

  get tip(): string | undefined {
    return this.commits.at(-1)?.id;
  }

  /** Whether a commit has the cluster's present folder. An older one does not count, even with the same content. */
  isCurrent(cluster: string, id: string): boolean {
    const position =
      this.positions.get(id) ??
      (id.length >= 7 ? this.commits.findLastIndex((commit) => commit.id.startsWith(id)) : -1);
    return position >= (this.lastChanges.get(cluster) ?? Infinity);
  }

  /** When a mark was set, if none of the clusters has changed since, and `undoneBy` was not set after it. */
  timeOf(mark: string, clusters: readonly string[], undoneBy = ''): number | undefined {
    const position = this.lastMarks.get(mark) ?? -1;
    const isValid =
      position > (this.lastMarks.get(undoneBy) ?? -1) &&
      clusters.every((cluster) => position > (this.lastChanges.get(cluster) ?? -1));
    return isValid ? this.commits[position]?.time : undefined;
  }

  /** The commits that changed a cluster's folder, newest first. */
  changesOf(cluster: string): Commit[] {
    return this.commits.filter(({ clusters }) => clusters.has(cluster)).reverse();
  }

  /** The steps since a rollout last ended or was rolled back. They may belong to several attempts. */
  openSteps(): Commit[] {
    return this.commits
      .slice(this.commits.findLastIndex(isBoundary) + 1)
      .filter(({ marks }) => marks.includes(Mark.step));
  }

  /** The first commit after `step` that changed the cluster's folder and is no step itself. */
  otherChangeAfter(step: Commit, cluster: string): Commit | undefined {
    return this.commits
      .slice(this.positions.get(step.id))
      .find(({ clusters, marks }) => clusters.has(cluster) && !marks.includes(Mark.step));
  }

  /** The clusters that were rolled back, if nothing has happened since. */
  justRolledBack(): string[] {
    const last = this.commits.findLast(({ marks, clusters }) => marks.length > 0 || clusters.size > 0);
    return last?.marks.includes(Mark.rollback) ? [...last.clusters] : [];
  }
}
