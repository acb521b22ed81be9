import { KeelsonError } from '../model/findings/finding';
import { oneLine } from '../model/text/markup';
import { loadCluster } from '../workflows/project/app';
import { statusOf, type Status, type StatusOptions } from '../workflows/status/status';
import { withBranchOf } from '../workflows/status/watch';
import { printer } from './report';
import { table } from './table';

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

export function printStatus(found: Status, format: 'text' | 'json'): void {
  console.log(format === 'json' ? JSON.stringify(found, null, 2) : statusText(found));
  if (found.blocker || found.storageClasses.some(({ probe }) => probe?.state === 'failed')) process.exitCode = 1;
}

export async function status(
  name: string,
  options: StatusOptions & { readonly format: 'text' | 'json' },
): Promise<void> {
  const cluster = loadCluster(name);
  try {
    printStatus(await withBranchOf([cluster], (branch) => statusOf(cluster, branch, options, printer)), options.format);
  } catch (thrown) {
    // Waiting means waiting for the newest commit, which only the branch can tell.
    if (options.wait || !(thrown instanceof KeelsonError) || thrown.findings[0]?.code !== 'git-failed') throw thrown;
    console.error(`${cluster.pushUrl} cannot be read, so the revisions below may be old ones.`);
    printStatus(await statusOf(cluster, undefined, options, printer), options.format);
  }
}
