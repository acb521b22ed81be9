import { setTimeout as sleep } from 'node:timers/promises';
import type { Branch } from '../../io/git/branch';
import {
  gatewaysOf,
  storageClassesOf,
  type GatewayStatus,
  type StorageClassStatus,
} from '../../io/kubernetes/facilities';
import type { Kube } from '../../io/kubernetes/kube';
import { LiveObjects } from '../../io/kubernetes/live-objects';
import { probeClass, removeProbes, type ProbeResult } from '../../io/kubernetes/storage-probe';
import type { UnitHealth } from '../../model/cluster/health';
import type { ClusterOutput } from '../../model/cluster/result';
import { type Finding, KeelsonError } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { oneLine } from '../../model/text/markup';
import { POLL_MS } from '../rollout/world';
import { explainUnit, type Explanation, type Link } from './explain';
import { blockerOf } from './health';
import { reviewStrays } from './strays';
import { isPublished, Watcher } from './watch';
export interface StatusOptions {
  readonly wait?: boolean;
  readonly probe?: boolean;
  /** In seconds. */
  readonly timeout: number;
}

export interface Status {
  readonly cluster: string;
  readonly healthy: boolean;
  readonly blocker?: UnitHealth;
  /** The object behind the blocker that knows why, if there is one. */
  readonly cause?: Link;
  readonly units: readonly UnitHealth[];
  /** About objects that no unit has. They do not make the cluster unhealthy. */
  readonly warnings: readonly Finding[];
  readonly gateways: readonly GatewayStatus[];
  readonly storageClasses: readonly (StorageClassStatus & { readonly probe?: ProbeResult })[];
}

const MAX_PROBE_SECONDS = 120;
const CAUSE_MILLISECONDS = 20_000;

async function causeOf(kube: Kube, cluster: ClusterOutput, units: readonly UnitHealth[]): Promise<Link | undefined> {
  const blocker = blockerOf(units);
  return blocker && (await explainUnit(kube, cluster, units, blocker.unit)).chain.slice(1).at(-1);
}

/** A failure does not end the wait: on a new cluster the engine's own retries fix most. */
async function unitsOf(
  cluster: ClusterOutput,
  watcher: Watcher,
  branch: Branch | undefined,
  { wait, timeout }: StatusOptions,
  listener: Listener,
): Promise<UnitHealth[]> {
  let [said, waitsFor, askAt] = ['', '', 0];
  let cause: Link | undefined;
  for (const end = Date.now() + timeout * 1000; ;) {
    let units = await watcher.health(cluster, branch);
    // The engine may have seen a commit that this checkout has not.
    if (blockerOf(units) && branch?.update()) units = await watcher.health(cluster, branch);
    const blocker = blockerOf(units);
    if (!blocker || !wait || Date.now() > end) return units;
    if (blocker.unit !== waitsFor) [waitsFor, askAt] = [blocker.unit, 0];
    // The engine often says only that it is busy, while a pod knows why.
    if (Date.now() > askAt) {
      cause =
        askAt === 0
          ? undefined
          : await watcher
              .connect(cluster)
              .then((kube) => causeOf(kube, cluster, units))
              .catch(() => undefined);
      askAt = Date.now() + CAUSE_MILLISECONDS;
    }
    const line = oneLine(
      `waiting for ${blocker.unit}: ${blocker.message}${cause ? ` (${cause.object}: ${cause.message})` : ''}`,
    );
    if (line !== said) listener.note((said = line));
    await sleep(POLL_MS);
  }
}

async function probed(
  kube: Kube,
  classes: readonly StorageClassStatus[],
  seconds: number,
): Promise<Status['storageClasses']> {
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  // Every PVC must have been made before they are removed.
  const results = await Promise.allSettled(
    classes.map((storageClass) => probeClass(kube, storageClass, seconds, interruption.signal)),
  );
  await removeProbes(kube);
  process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  return results.map((result, index) => {
    if (result.status === 'rejected') throw result.reason;
    return { ...(classes[index] as StorageClassStatus), probe: result.value };
  });
}

export async function statusOf(
  cluster: ClusterOutput,
  branch: Branch | undefined,
  options: StatusOptions,
  listener: Listener,
): Promise<Status> {
  const leaveOut = (thrown: unknown): never[] => {
    if (!(thrown instanceof KeelsonError)) throw thrown;
    for (const { message } of thrown.findings) listener.note(oneLine(`Left out: ${message}`));
    return [];
  };
  const watcher = new Watcher();
  if (branch && !isPublished(cluster, branch))
    listener.note('Your code differs from the branch. This is the status of what the branch has.');
  const kube = await watcher.connect(cluster);
  const units = await unitsOf(cluster, watcher, branch, options, listener);
  const [gateways, classes] = await Promise.all([
    gatewaysOf(kube).catch(leaveOut),
    // A probe that cannot run must not pass.
    options.probe ? storageClassesOf(kube) : storageClassesOf(kube).catch(leaveOut),
  ]);
  const storageClasses: Status['storageClasses'] = options.probe
    ? await probed(kube, classes, Math.min(options.timeout, MAX_PROBE_SECONDS))
    : classes;
  const blocker = blockerOf(units);
  const cause = await causeOf(kube, cluster, units);
  const { warnings, unchecked } = await reviewStrays(new LiveObjects(kube), cluster);
  for (const { what, why } of unchecked) listener.note(oneLine(`Not checked in full: ${what} (${why})`));
  return { cluster: cluster.name, healthy: !blocker, blocker, cause, units, warnings, gateways, storageClasses };
}

export async function explanationOf(
  cluster: ClusterOutput,
  branch: Branch | undefined,
  unit: string,
  options: StatusOptions,
  listener: Listener,
): Promise<Explanation> {
  const watcher = new Watcher();
  return explainUnit(
    await watcher.connect(cluster),
    cluster,
    await unitsOf(cluster, watcher, branch, options, listener),
    unit,
    { triesLogin: true },
  );
}

export type ClusterSummary = Pick<Status, 'cluster' | 'healthy' | 'blocker' | 'units'> &
  Pick<ClusterOutput, 'environment'>;

/** Of clusters that follow one branch. One that cannot be reached is a row like any other. */
export function summariesOf(
  clusters: readonly ClusterOutput[],
  branch: Branch | undefined,
  options: StatusOptions,
  listener: Listener,
): Promise<ClusterSummary[]> {
  const watcher = new Watcher();
  return Promise.all(
    clusters.map(async (cluster) => {
      const { name, environment } = cluster;
      const units = await unitsOf(cluster, watcher, branch, options, {
        ...listener,
        note: (line) => listener.note(`${name}: ${line}`),
      });
      const blocker = blockerOf(units);
      return { cluster: name, environment, healthy: !blocker, blocker, units };
    }),
  );
}
