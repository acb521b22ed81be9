import type { Branch } from '../io/git/branch';
import type { ClusterOutput } from '../model/cluster/result';
import { waveKey, wavesOf } from '../model/cluster/schedule';
import { formatFinding } from '../model/findings/finding';
import { formatSeconds } from '../model/text/duration';
import { oneLine } from '../model/text/markup';
import { loadClusters } from '../workflows/project/app';
import { Source } from '../workflows/publish/source';
import { guardRestorations, restorationsOf, rollBack } from '../workflows/rollout/rollback';
import { Runner, type Outcome, type RunSettings } from '../workflows/rollout/runner';
import { LiveWorld, Observer } from '../workflows/rollout/world';
import { byDestination, withBranchOf } from '../workflows/status/watch';
import { UsageError } from '../workflows/usage-error';
import { printer } from './report';
import { rolloutView } from './rollout-view';
import { table } from './table';

export interface RolloutOptions {
  readonly dryRun?: boolean;
  readonly approve?: readonly string[];
  readonly rollback?: boolean;
  readonly force?: boolean;
  readonly supersede?: string;
  /** Both in seconds. */
  readonly timeout: number;
  readonly grace: number;
  readonly format: 'text' | 'json';
}

function describe(outcome: Outcome, canRollBack: boolean): string {
  if (outcome.outcome === 'done') return 'Done: every cluster is healthy.';
  if (outcome.outcome !== 'halted')
    return `Paused after the wave "${outcome.wave}". To go on: keelson rollout --approve ${outcome.wave}`;
  const { cluster, unit, message } = outcome;
  return `${oneLine(`Halted at ${cluster}${unit === undefined ? '' : `, unit ${unit}`}: ${message}`)}\nFix it and run this again${canRollBack ? ', or run "keelson rollout --rollback"' : ''}.`;
}

function printPlan(world: LiveWorld, format: RolloutOptions['format']): void {
  const waves = wavesOf(world.members)
    .flat()
    .map(({ index, clusters, ...wave }) => ({
      ...wave,
      clusters: clusters.map((name) => ({ name, changes: !world.isPublished(name) })),
    }));
  if (format === 'json') return console.log(JSON.stringify({ event: 'plan', waves }));
  const rows = waves.map(({ rollout, wave, maxConcurrent, soakSeconds, pause, clusters }) => {
    const changing = clusters.filter(({ changes }) => changes).map(({ name }) => name);
    const rules = [
      maxConcurrent ? `${maxConcurrent} at a time` : 'all at once',
      soakSeconds && `soak ${formatSeconds(soakSeconds)}`,
      pause && 'then pause',
    ];
    return [
      `${rollout}/${wave}`,
      rules.filter(Boolean).join(', '),
      `${changing.length} of ${clusters.length} change${changing.length > 0 ? `: ${changing.join(', ')}` : ''}`,
    ];
  });
  console.log(table(rows).join('\n'));
}

async function undo(
  branch: Branch,
  clusters: readonly ClusterOutput[],
  settings: RunSettings,
  { dryRun, force = false, format }: RolloutOptions,
): Promise<Outcome | undefined> {
  const planned = dryRun ? restorationsOf(branch, clusters) : [];
  guardRestorations(branch, planned, force, printer);
  const names = dryRun ? planned.map(({ cluster }) => cluster.name) : await rollBack(branch, clusters, force, printer);
  if (format === 'json') console.log(JSON.stringify({ event: 'rollback', clusters: names }));
  else
    console.log(
      names.length > 0
        ? `${dryRun ? 'Would restore' : 'Restored'} ${names.join(', ')}.`
        : 'No rollout is unfinished. To take back a finished one, revert the code and roll that out.',
    );
  if (dryRun || names.length === 0) return undefined;
  const members = names.map((name) => ({ name, stages: [{ rollout: 'rollback', wave: 'all', index: 0 }] }));
  return new Runner(members, new Observer(branch, clusters), settings, rolloutView(members, format)).run();
}

async function advance(
  branch: Branch,
  clusters: readonly ClusterOutput[],
  settings: RunSettings,
  { dryRun, format, supersede }: RolloutOptions,
): Promise<Outcome | undefined> {
  const world = new LiveWorld(branch, clusters, new Source(supersede));
  for (const finding of world.warnings) console.error(formatFinding(finding));
  if (world.others.length > 0)
    console.error(`In no Rollout, and left for "keelson publish": ${world.others.join(', ')}.`);
  if (world.members.length === 0) return undefined;
  const { members, content } = world;
  if (!dryRun) return new Runner(members, world, { ...settings, content }, rolloutView(members, format)).run();
  printPlan(world, format);
  return undefined;
}

export async function rollout(options: RolloutOptions): Promise<void> {
  const { approve = [], timeout, grace, format } = options;
  if (options.force && !options.rollback) throw new UsageError('--force goes with --rollback.');
  const clusters = loadClusters([]);
  const pauses = clusters.flatMap(({ stages }) => stages).filter(({ pause }) => pause);
  const stray = approve.find((name) => !pauses.some((stage) => name === stage.wave || name === waveKey(stage)));
  // The waves of a Rollout that was removed are known only to the branch.
  if (stray !== undefined && pauses.length > 0) throw new UsageError(`There is no pause after a wave "${stray}".`);
  const settings = { approve, timeoutSeconds: timeout, graceSeconds: grace, content: '' };
  for (const group of byDestination(clusters.filter(({ inCluster, stages }) => !inCluster || stages.length > 0))) {
    const [outcome, isOpen] = await withBranchOf(group, async (branch) => {
      const result = await (options.rollback ? undo : advance)(branch, group, settings, options);
      return [result, restorationsOf(branch, group).length > 0] as const;
    });
    if (!outcome) continue;
    console.log(format === 'json' ? JSON.stringify({ event: 'end', ...outcome }) : describe(outcome, isOpen));
    if (outcome.outcome !== 'halted') continue;
    process.exitCode = 1;
    if (!options.rollback) return;
  }
}
