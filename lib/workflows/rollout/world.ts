import { setTimeout as sleep } from 'node:timers/promises';
import type { Branch } from '../../io/git/branch';
import type { History } from '../../io/git/history';
import { bypassFinding } from '../../io/git/own-branch';
import type { UnitHealth } from '../../model/cluster/health';
import type { ClusterOutput } from '../../model/cluster/result';
import { withFormerStages, type Member } from '../../model/cluster/schedule';
import { KeelsonError, type Finding } from '../../model/findings/finding';
import { digestOf } from '../../model/formats/lock';
import { isStaged } from '../../model/formats/plan-record';
import { encodeFiles } from '../project/hand-over';
import { clustersTouched, commitMessage, writeClusters } from '../publish/checkout';
import { stagesAt } from '../publish/publish';
import { Source } from '../publish/source';
import { Watcher } from '../status/watch';
import type { World } from './runner';

export const POLL_MS = 2000;
const MAX_FETCH_FAILURES = 5;

/** The real branch and the real clusters, only to watch: whatever the branch has counts as published. */
export class Observer implements World {
  private readonly watcher = new Watcher();
  private readonly byName: ReadonlyMap<string, ClusterOutput>;
  protected pending = new Set<string>();
  private fetchFailures = 0;

  constructor(
    protected readonly branch: Branch,
    protected readonly clusters: readonly ClusterOutput[],
  ) {
    this.byName = new Map(clusters.map((cluster) => [cluster.name, cluster]));
  }

  protected cluster(name: string): ClusterOutput {
    const cluster = this.byName.get(name);
    if (!cluster) throw new Error(`There is no cluster "${name}".`);
    return cluster;
  }

  /** Called when somebody else has moved the branch. */
  protected compare?(): unknown;

  now(): number {
    return Date.now() / 1000;
  }

  pause(): Promise<void> {
    return sleep(POLL_MS);
  }

  /** A Git host that is away for a moment does not end a long rollout. A push from an old view would fail anyway. */
  refresh(): History {
    let hasMoved = false;
    try {
      hasMoved = this.branch.update();
      this.fetchFailures = 0;
    } catch (thrown) {
      if (++this.fetchFailures === MAX_FETCH_FAILURES) throw thrown;
    }
    if (hasMoved) this.compare?.();
    return this.branch.history;
  }

  isPublished(cluster: string): boolean {
    return !this.pending.has(cluster);
  }

  blockerOf(cluster: string): Promise<UnitHealth | undefined> {
    return this.watcher.platformBlocker(this.cluster(cluster), this.branch);
  }

  obstacleOf(cluster: string): Promise<UnitHealth | undefined> {
    return this.watcher.obstacle(this.cluster(cluster));
  }
}

/** The same, with the code's folders to publish. Making one runs the change guard over all of them, before any is touched. */
export class LiveWorld extends Observer {
  readonly members: readonly Member[];
  /** Clusters with changes that are in no rollout. */
  readonly others: readonly string[];
  readonly warnings: readonly Finding[];
  readonly content: string;

  constructor(
    branch: Branch,
    clusters: readonly ClusterOutput[],
    private readonly source = new Source(),
  ) {
    super(branch, clusters);
    this.warnings = this.compare();
    const steps = branch.history.openSteps();
    const touched = new Set([...this.pending, ...steps.flatMap((step) => [...step.clusters])]);
    // Read from before the rollout began, so that a cluster that leaves keeps its wave in a second run.
    const start = steps[0] ? `${steps[0].id}^` : 'HEAD';
    const rollouts = new Set(clusters.flatMap(({ stages }) => stages.map(({ rollout }) => rollout)));
    const mayHaveLeft = clusters.filter(
      ({ name, stages }) => touched.has(name) && (stages.length < rollouts.size || !isStaged(stages)),
    );
    this.members = withFormerStages(
      clusters,
      new Map(mayHaveLeft.map((cluster) => [cluster.name, stagesAt(branch, start, cluster)])),
    );
    const names = new Set(this.members.map(({ name }) => name));
    this.others = [...this.pending].filter((name) => !names.has(name));
    this.content = digestOf(
      clusters
        .filter(({ name }) => names.has(name))
        .map(({ files }) => encodeFiles(files))
        .sort(),
    );
    const staged = this.members.find(({ stages }) => isStaged(stages));
    if (staged && branch.git.paths(['ls-files', '-z']).some((path) => /(^|\/)cdk8s\.yaml$/.test(path))) {
      throw new KeelsonError([bypassFinding(staged.name, this.cluster(staged.name).branch)]);
    }
  }

  protected override compare(): readonly Finding[] {
    const { paths, warnings } = writeClusters(this.branch, this.clusters, { source: this.source, dryRun: true });
    this.pending = new Set(clustersTouched(paths, this.clusters).map(({ name }) => name));
    return warnings;
  }

  commit(names: readonly string[], marks: readonly string[]): boolean {
    const clusters = names.map((name) => this.cluster(name));
    const { paths } = writeClusters(this.branch, clusters, { source: this.source });
    const message = names.length > 0 ? commitMessage('Roll out', names) : `Record: ${marks.join(', ')}`;
    if (this.branch.push(paths, message, marks, names.length > 0 ? this.source.revision : undefined) === undefined) {
      this.refresh();
      return false;
    }
    for (const name of names) this.pending.delete(name);
    return true;
  }
}
