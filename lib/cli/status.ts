import { setTimeout as sleep } from 'node:timers/promises';
import type { Branch } from '../io/git/branch';
import { gatewaysOf, storageClassesOf, type GatewayStatus, type StorageClassStatus } from '../io/kubernetes/facilities';
import type { Kube } from '../io/kubernetes/kube';
import { probeClass, removeProbes, type ProbeResult } from '../io/kubernetes/storage-probe';
import { KeelsonError } from '../model/findings/finding';
import { loadCluster } from '../workflows/project/app';
import { POLL_MS } from '../workflows/rollout/world';
import { blockerOf, type UnitHealth } from '../workflows/status/health';
import { Watcher, withBranchOf } from '../workflows/status/watch';
import type { ExportedCluster } from '../workflows/synth/export';
import { oneLine, table } from './table';

export interface StatusOptions {
  readonly wait?: boolean;
  readonly probe?: boolean;
  /** In seconds. */
  readonly timeout: number;
  readonly format: 'text' | 'json';
}

interface Status {
  readonly cluster: string;
  readonly healthy: boolean;
  readonly blocker?: UnitHealth;
  readonly units: readonly UnitHealth[];
  readonly gateways: readonly GatewayStatus[];
  readonly storageClasses: readonly (StorageClassStatus & { readonly probe?: ProbeResult })[];
}

const MAX_PROBE_SECONDS = 120;

/** A failure does not end the wait: on a new cluster the engine's own retries mend most. */
async function unitsOf(
  cluster: ExportedCluster,
  watcher: Watcher,
  branch: Branch | undefined,
  { wait, timeout }: StatusOptions,
): Promise<UnitHealth[]> {
  let said = '';
  for (const end = Date.now() + timeout * 1000; ;) {
    let units = await watcher.health(cluster, branch);
    // The engine may have seen a commit that this checkout has not.
    if (blockerOf(units) && branch?.update()) units = await watcher.health(cluster, branch);
    const blocker = blockerOf(units);
    if (!blocker || !wait || Date.now() > end) return units;
    const line = oneLine(`waiting for ${blocker.unit}: ${blocker.message}`);
    if (line !== said) console.error((said = line));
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
  // Every claim must have been made before they are removed.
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

function statusText({ blocker, units, gateways, storageClasses }: Status): string {
  const unitRows = units.map(({ unit, state, revision = '', message }) => [
    unit,
    state,
    revision.replace(/^([0-9a-f]{7})[0-9a-f]{33,}$/, '$1'),
    state === 'healthy' ? '' : message.slice(0, 200),
  ]);
  const gatewayLines = gateways.flatMap(({ name, namespace, addresses, records }) => [
    `Gateway ${namespace}/${name}: ${addresses.join(', ') || 'no address yet'}`,
    ...records.map((record) => `  DNS record to create: ${record.name} ${record.type} ${record.value}`),
  ]);
  const classRows = storageClasses.map(({ name, isDefault, provisioner, reclaimPolicy, probe }) => [
    name + (isDefault ? ' (default)' : ''),
    provisioner,
    reclaimPolicy,
    probe ? `${probe.state}: ${probe.message}` : '',
  ]);
  const parts = [
    table([['UNIT', 'HEALTH', 'REVISION', ''], ...unitRows]),
    [blocker ? oneLine(`Blocked by ${blocker.unit}: ${blocker.message}`) : 'Every unit is healthy.'],
    gatewayLines,
    classRows.length > 0 ? table([['STORAGECLASS', 'PROVISIONER', 'RECLAIM', ''], ...classRows]) : [],
  ];
  return parts
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function leaveOut(thrown: unknown): never[] {
  if (!(thrown instanceof KeelsonError)) throw thrown;
  for (const { message } of thrown.findings) console.error(oneLine(`Left out: ${message}`));
  return [];
}

export async function showStatus(
  cluster: ExportedCluster,
  branch: Branch | undefined,
  options: StatusOptions,
): Promise<void> {
  const watcher = new Watcher();
  const kube = await watcher.connect(cluster);
  const units = await unitsOf(cluster, watcher, branch, options);
  const [gateways, classes] = await Promise.all([
    gatewaysOf(kube).catch(leaveOut),
    // A probe that cannot run must not pass.
    options.probe ? storageClassesOf(kube) : storageClassesOf(kube).catch(leaveOut),
  ]);
  const storageClasses: Status['storageClasses'] = options.probe
    ? await probed(kube, classes, Math.min(options.timeout, MAX_PROBE_SECONDS))
    : classes;
  const blocker = blockerOf(units);
  const status = { cluster: cluster.name, healthy: !blocker, blocker, units, gateways, storageClasses };
  console.log(options.format === 'json' ? JSON.stringify(status, null, 2) : statusText(status));
  if (blocker || storageClasses.some(({ probe }) => probe?.state === 'failed')) process.exitCode = 1;
}

export async function status(name: string, options: StatusOptions): Promise<void> {
  const cluster = loadCluster(name);
  try {
    await withBranchOf([cluster], (branch) => showStatus(cluster, branch, options));
  } catch (thrown) {
    // Waiting means waiting for the newest commit, which only the branch can tell.
    if (options.wait || !(thrown instanceof KeelsonError) || thrown.findings[0]?.code !== 'git-failed') throw thrown;
    console.error(`${cluster.pushUrl} cannot be read, so the revisions below may be old ones.`);
    await showStatus(cluster, undefined, options);
  }
}
