// Decides each step from the branch and the engines alone, so that a new run carries on where any other stopped.

import { Mark, type History } from '../../io/git/history';
import type { UnitHealth } from '../../model/cluster/health';
import { waveKey, wavesOf, type Member, type Wave } from '../../model/cluster/schedule';
import { formatSeconds } from '../../model/text/duration';

/** All that the runner can see and do. */
export interface World {
  /** In seconds. */
  now(): number;
  /** Until it is time to look again. */
  pause(): Promise<void>;
  /** Looks at the branch afresh. */
  refresh(): History;
  /** Whether the branch has the cluster's folder as the code has it. */
  isPublished(cluster: string): boolean;
  /** What keeps the cluster from being healthy with its folder on the branch. */
  blockerOf(cluster: string): Promise<UnitHealth | undefined>;
  /** What keeps the cluster from being watched at all. */
  obstacleOf(cluster: string): Promise<UnitHealth | undefined>;
  /** One commit, unless somebody else has pushed since `refresh`. A world that is only watched has none. */
  commit?(clusters: readonly string[], marks: readonly string[]): boolean;
}

export interface RunSettings {
  readonly timeoutSeconds: number;
  /** How long an engine may report a failure, which its own retries often mend. */
  readonly graceSeconds: number;
  /** Waves, by name or as `rollout/name`. */
  readonly approve: readonly string[];
  /** Stands for all that is rolled out, so that an approval covers no later change. */
  readonly content: string;
  /** Publish this cluster alone, and only if it is its turn. */
  readonly only?: string;
  /** Commit nothing. */
  readonly dryRun?: boolean;
}

export type RolloutEvent =
  | {
      readonly event: 'cluster';
      readonly cluster: string;
      readonly state: 'published' | 'waiting' | 'failing' | 'healthy';
      readonly unit?: string;
      readonly message?: string;
    }
  | {
      readonly event: 'wave';
      readonly rollout: string;
      readonly wave: string;
      readonly state: 'started' | 'soaking' | 'paused' | 'done';
      readonly message?: string;
    };

export type Outcome =
  | { readonly outcome: 'done' }
  | { readonly outcome: 'paused' | 'blocked'; readonly rollout: string; readonly wave: string }
  | { readonly outcome: 'halted'; readonly cluster: string; readonly unit?: string; readonly message: string };

interface Trouble {
  readonly since: number;
  failingSince?: number;
  /** More than an engine that is looking again. */
  isReal?: boolean;
}

/** How many clusters that were healthy are asked again before more start. They take turns. */
const RECHECKS_PER_STEP = 64;
const MAX_BROKEN_SOAKS = 3;

export class Runner {
  private readonly rollouts: Wave[][];
  private readonly members: ReadonlyMap<string, Member>;
  /** When each was last seen so, the longest ago first. */
  private readonly healthy = new Map<string, { readonly round: number; readonly time: number }>();
  /** The round since which nothing but a last look has held a wave. */
  private readonly dueSince = new Map<string, number>();
  private round = 0;
  private brokenSoaks = 0;
  private readonly published = new Set<string>();
  private readonly troubles = new Map<string, Trouble>();
  /** The waves that this run has passed. */
  private readonly passed = new Set<string>();
  private approvable?: ReadonlySet<string>;
  private halt?: Outcome;

  constructor(
    members: readonly Member[],
    private readonly world: World,
    private readonly settings: RunSettings,
    private readonly tell: (event: RolloutEvent) => void,
  ) {
    this.rollouts = wavesOf(members);
    this.members = new Map(members.map((member) => [member.name, member]));
  }

  private commit(clusters: readonly string[], marks: readonly string[]): boolean {
    return this.settings.dryRun === true || (this.world.commit?.(clusters, marks) ?? true);
  }

  private note(cluster: string, blocker: UnitHealth | undefined): void {
    const now = this.world.now();
    const { graceSeconds, timeoutSeconds } = this.settings;
    if (blocker?.state === 'rechecking' && now - (this.healthy.get(cluster)?.time ?? -Infinity) < timeoutSeconds)
      return;
    this.healthy.delete(cluster);
    if (!blocker) {
      this.healthy.set(cluster, { round: this.round, time: now });
      this.troubles.delete(cluster);
      return this.tell({ event: 'cluster', cluster, state: 'healthy' });
    }
    const { unit, message, state } = blocker;
    const trouble = this.troubles.get(cluster) ?? { since: now };
    trouble.failingSince = state === 'failed' ? (trouble.failingSince ?? now) : undefined;
    trouble.isReal = state !== 'rechecking';
    this.troubles.set(cluster, trouble);
    this.tell({ event: 'cluster', cluster, state: state === 'failed' ? 'failing' : 'waiting', unit, message });
    if (now - (trouble.failingSince ?? Infinity) >= graceSeconds)
      this.halt ??= { outcome: 'halted', cluster, unit, message };
    else if (now - trouble.since >= timeoutSeconds)
      this.halt ??= {
        outcome: 'halted',
        cluster,
        unit,
        message: `not healthy after ${formatSeconds(timeoutSeconds)}: ${message}`,
      };
  }

  private async probe(clusters: readonly string[], seen: Set<string>): Promise<void> {
    const due = clusters.filter((cluster) => !seen.has(cluster));
    const blockers = await Promise.all(due.map((cluster) => this.world.blockerOf(cluster)));
    for (const [index, cluster] of due.entries()) {
      seen.add(cluster);
      this.note(cluster, blockers[index]);
    }
  }

  private say({ rollout, wave }: Wave, state: 'started' | 'soaking' | 'paused' | 'done', message?: string): void {
    this.tell({ event: 'wave', rollout, wave, state, message });
  }

  /** The soak is counted from a commit that says the wave was healthy, and starts again after one that says it was not. */
  private hasSoaked(wave: Wave, history: History, isHealthy: boolean): boolean {
    const { soakSeconds = 0, clusters } = wave;
    const [healthy, unhealthy] = [Mark.healthy(waveKey(wave)), Mark.unhealthy(waveKey(wave))];
    const since = soakSeconds > 0 ? history.timeOf(healthy, clusters, unhealthy) : -Infinity;
    // Commit times are whole seconds.
    const left = since === undefined ? Infinity : since + 1 + soakSeconds - this.world.now();
    if (!isHealthy) {
      const cluster = clusters.find((one) => this.troubles.get(one)?.isReal);
      if (since === undefined || left <= 0 || cluster === undefined || !this.commit([], [unhealthy])) return false;
      if (++this.brokenSoaks >= MAX_BROKEN_SOAKS)
        this.halt ??= { outcome: 'halted', cluster, message: `its health broke the soak ${MAX_BROKEN_SOAKS} times` };
      return false;
    }
    if (since === undefined) this.commit([], [healthy]);
    if (left > 0) this.say(wave, 'soaking', `for ${formatSeconds(soakSeconds)}`);
    return left <= 0;
  }

  private isApproved(wave: Wave, history: History): boolean {
    const mark = Mark.approved(waveKey(wave), this.settings.content);
    if (history.timeOf(mark, wave.clusters) !== undefined) return true;
    const isNamed = this.settings.approve.some((name) => name === wave.wave || name === waveKey(wave));
    return isNamed && this.approvable?.has(waveKey(wave)) === true && this.commit([], [mark]);
  }

  /** The first wave of a rollout that is not over, with what holds it. */
  private async frontOf(
    waves: readonly Wave[],
    history: History,
    seen: Set<string>,
  ): Promise<{ wave: Wave; holds: 'clusters' | 'soak' | 'pause' } | undefined> {
    const isOut = (cluster: string): boolean => this.published.has(cluster);
    for (const [index, wave] of waves.entries()) {
      if (this.passed.has(waveKey(wave))) continue;
      const { clusters } = wave;
      await this.probe(
        clusters.filter((cluster) => isOut(cluster) && !this.healthy.has(cluster)),
        seen,
      );
      const isHealthy = (): boolean => clusters.every((cluster) => this.healthy.has(cluster));
      // What was healthy a while ago, in this wave or an earlier one, must still be so.
      const upToHere = waves.slice(0, index + 1).flatMap((earlier) => earlier.clusters);
      if (isHealthy()) await this.probe(upToHere, seen);
      if (!this.hasSoaked(wave, history, isHealthy())) {
        this.dueSince.delete(waveKey(wave));
        return { wave, holds: isHealthy() ? 'soak' : 'clusters' };
      }
      // An engine that is looking again may be about to fail, so each cluster must give one clear answer from now on.
      const due = this.dueSince.get(waveKey(wave)) ?? this.round;
      this.dueSince.set(waveKey(wave), due);
      if (!upToHere.every((cluster) => (this.healthy.get(cluster)?.round ?? 0) >= due)) return { wave, holds: 'soak' };
      const isAnyLeft = waves.slice(index + 1).some((later) => !later.clusters.every(isOut));
      if (wave.pause && isAnyLeft && !this.isApproved(wave, history)) return { wave, holds: 'pause' };
      this.passed.add(waveKey(wave));
      this.say(wave, 'done');
    }
    return undefined;
  }

  /** A cluster starts when every rollout that it is in has reached its wave, and has room there. */
  private async nextClusters(open: readonly Wave[]): Promise<string[]> {
    const busy = ({ clusters }: Wave): number =>
      clusters.filter((cluster) => this.published.has(cluster) && !this.healthy.has(cluster)).length;
    const room = new Map(open.map((wave) => [waveKey(wave), (wave.maxConcurrent ?? Infinity) - busy(wave)]));
    const chosen = [...new Set(open.flatMap(({ clusters }) => clusters))].filter((cluster) => {
      const keys = this.members.get(cluster)?.stages.map(waveKey) ?? [];
      if (
        this.published.has(cluster) ||
        cluster !== (this.settings.only ?? cluster) ||
        !keys.every((key) => (room.get(key) ?? 0) > 0)
      )
        return false;
      for (const key of keys) room.set(key, (room.get(key) ?? 0) - 1);
      return true;
    });
    const obstacles = await Promise.all(chosen.map((cluster) => this.world.obstacleOf(cluster)));
    for (const [index, cluster] of chosen.entries()) if (obstacles[index]) this.note(cluster, obstacles[index]);
    return chosen.filter((_, index) => !obstacles[index]);
  }

  /** While anything that is out is failing, nothing new starts. That includes what was healthy at first. */
  private async startable(open: readonly Wave[], seen: Set<string>): Promise<string[]> {
    const troubled = (): string[] => [...this.troubles.keys()].filter((cluster) => this.published.has(cluster));
    const isHeld = (): boolean =>
      this.halt !== undefined || troubled().some((cluster) => this.troubles.get(cluster)?.failingSince !== undefined);
    await this.probe(troubled(), seen);
    const next = isHeld() ? [] : await this.nextClusters(open);
    if (next.length === 0) return [];
    const [before, sample] = [this.troubles.size, [...this.healthy.keys()].slice(0, RECHECKS_PER_STEP)];
    await this.probe(sample, seen);
    // A cluster that has relapsed takes a place in its window, so the choice is made again.
    return this.troubles.size > before ? [] : next;
  }

  private readPublished(): void {
    for (const cluster of this.members.keys()) {
      if (this.world.isPublished(cluster)) this.published.add(cluster);
      else if (this.published.has(cluster))
        this.halt ??= { outcome: 'halted', cluster, message: 'somebody else has changed its folder on the branch' };
    }
    // Nobody can have reviewed what this very run publishes.
    this.approvable ??= new Set(
      this.rollouts
        .flat()
        .filter(({ clusters }) => clusters.every((cluster) => this.published.has(cluster)))
        .map(waveKey),
    );
  }

  /** Undefined: there is more to do. */
  private async step(): Promise<Outcome | undefined> {
    const { world, settings } = this;
    const history = world.refresh();
    this.round++;
    this.readPublished();
    if (settings.only !== undefined && this.published.has(settings.only)) return { outcome: 'done' };
    const seen = new Set<string>();
    const fronts = [];
    for (const waves of this.halt ? [] : this.rollouts)
      fronts.push(...[(await this.frontOf(waves, history, seen)) ?? []].flat());
    const open = fronts.filter(({ holds }) => holds === 'clusters').map(({ wave }) => wave);
    const next = await this.startable(open, seen);
    if (this.halt) return this.halt;
    for (const wave of open) this.say(wave, 'started');
    if (next.length > 0) {
      if (!this.commit(next, [Mark.step])) return undefined;
      for (const cluster of next) {
        this.published.add(cluster);
        this.troubles.delete(cluster);
        this.tell({ event: 'cluster', cluster, state: 'published' });
      }
      return settings.only === undefined ? undefined : { outcome: 'done' };
    }
    const [first] = fronts;
    if (!first)
      return history.openSteps().length === 0 || this.commit([], [Mark.done]) ? { outcome: 'done' } : undefined;
    if (settings.only !== undefined && [...this.troubles.values()].some(({ isReal }) => !isReal)) return undefined;
    const own = fronts.find(({ wave }) =>
      this.members
        .get(settings.only ?? '')
        ?.stages.some((stage) => stage.rollout === wave.rollout && stage.index > wave.index),
    );
    if (settings.only !== undefined)
      return { outcome: 'blocked', rollout: (own ?? first).wave.rollout, wave: (own ?? first).wave.wave };
    const paused = fronts.find(({ holds }) => holds === 'pause');
    if (!paused || this.troubles.size > 0 || fronts.some(({ holds }) => holds === 'soak')) return undefined;
    this.say(paused.wave, 'paused');
    return { outcome: 'paused', rollout: paused.wave.rollout, wave: paused.wave.wave };
  }

  async run(): Promise<Outcome> {
    for (;;) {
      const outcome = await this.step();
      if (outcome) return outcome;
      await this.world.pause();
    }
  }
}
