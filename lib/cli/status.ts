import { Branch } from '../io/git/branch';
import type { ClusterOutput } from '../model/cluster/result';
import { formatFinding, KeelsonError } from '../model/findings/finding';
import { oneLine } from '../model/text/markup';
import { loadClusters } from '../workflows/project/app';
import type { Explanation, Link } from '../workflows/status/explain';
import {
  explanationOf,
  statusOf,
  summariesOf,
  type ClusterSummary,
  type Status,
  type StatusOptions,
} from '../workflows/status/status';
import { byDestination, withBranchOf } from '../workflows/status/watch';
import { UsageError } from '../workflows/usage-error';
import { printer } from './report';
import { table } from './table';

const short = (revision = ''): string => revision.replace(/^([0-9a-f]{7})[0-9a-f]{33,}$/, '$1');

/** A sync often only repeats what its source says. */
const repeats = (link: Pick<Link, 'message'>, cause?: Link): boolean =>
  link.message !== '' && cause?.message.endsWith(link.message) === true;

const linkText = ({ object, message }: Link, isRepeated: boolean): string =>
  oneLine(isRepeated ? object : `${object}: ${message}`);

function verdictLines({ cluster, blocker, cause, units }: Status): string[] {
  if (!blocker) return ['Every unit is healthy.'];
  const blocked = oneLine(`Blocked by ${blocker.unit}: ${blocker.message}`);
  if (cause)
    return [
      blocked,
      `Cause: ${linkText(cause, repeats(blocker, cause))}`,
      `For more, run: keelson status ${cluster} --explain ${blocker.unit}`,
    ];
  return units.some(({ state }) => state === 'failed')
    ? [blocked]
    : [blocked, `No unit has failed so far. To wait, run: keelson status ${cluster} --wait`];
}

function statusText(found: Status): string {
  const { units, warnings, gateways, storageClasses } = found;
  const unitRows = units.map(({ unit, state, revision, message }) => [
    unit,
    state,
    short(revision),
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
    verdictLines(found),
    ...warnings.map((finding) => [formatFinding(finding)]),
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

function explanationText({ cluster, unit, healthy, chain, events, advice, command }: Explanation): string {
  if (healthy) return `"${unit}" is healthy on ${cluster}.`;
  const parts = [
    chain.map((link, depth) => '  '.repeat(depth) + linkText(link, repeats(link, chain[depth + 1]))),
    events.length > 0 ? ['Events:', ...events.map((event) => `  ${oneLine(event)}`)] : [],
    advice?.split('\n').map(oneLine) ?? [],
    command === undefined ? [] : [`Next: ${oneLine(command)}`],
  ];
  return parts
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function fleetText(clusters: readonly ClusterSummary[]): string {
  const rows = clusters.map(({ cluster, environment = '', blocker, units }) => [
    cluster,
    environment,
    blocker?.state ?? 'healthy',
    `${units.filter(({ state }) => state === 'healthy').length}/${units.length}`,
    short(units[0]?.revision),
    blocker ? `${blocker.unit}: ${blocker.message.slice(0, 200)}` : '',
  ]);
  return table([['CLUSTER', 'ENVIRONMENT', 'HEALTH', 'UNITS', 'REVISION', ''], ...rows]).join('\n');
}

interface Options extends StatusOptions {
  readonly format: 'text' | 'json';
  readonly all?: boolean;
  readonly explain?: string;
}

async function onBranch<Result>(
  clusters: readonly [ClusterOutput, ...ClusterOutput[]],
  { wait }: Options,
  ask: (branch: Branch | undefined) => Promise<Result>,
): Promise<Result> {
  try {
    return await withBranchOf(clusters, ask);
  } catch (thrown) {
    // Waiting means waiting for the newest commit, which only the branch can tell.
    if (wait || !(thrown instanceof KeelsonError) || thrown.findings[0]?.code !== 'git-failed') throw thrown;
    console.error(`${clusters[0].pushUrl} cannot be read, so the revisions below may be old ones.`);
    return ask(undefined);
  }
}

function print(found: { readonly healthy: boolean }, text: string, { format }: Options): void {
  console.log(format === 'json' ? JSON.stringify(found, null, 2) : text);
  if (!found.healthy) process.exitCode = 1;
}

async function fleetStatus(all: readonly ClusterOutput[], options: Options): Promise<void> {
  const clusters: ClusterSummary[] = [];
  for (const group of byDestination(all))
    clusters.push(...(await onBranch(group, options, (branch) => summariesOf(group, branch, options, printer))));
  const found = { healthy: clusters.every(({ healthy }) => healthy), clusters };
  print(found, fleetText(clusters), options);
}

export async function status(name: string | undefined, options: Options): Promise<void> {
  const { all, explain, format } = options;
  if (all && name !== undefined) throw new UsageError('Name a cluster or pass --all, not both.');
  const clusters = loadClusters(name === undefined ? [] : [name]);
  if (all) return fleetStatus(clusters, options);
  const [cluster, another] = clusters;
  if (!cluster || another)
    throw new UsageError(
      `Name a cluster, as in "keelson status ${cluster?.name ?? 'CLUSTER'}"${explain === undefined ? ', or pass --all' : ''}.`,
    );
  if (explain === undefined) {
    printStatus(await onBranch([cluster], options, (branch) => statusOf(cluster, branch, options, printer)), format);
    return;
  }
  const found = await onBranch([cluster], options, (branch) =>
    explanationOf(cluster, branch, explain, options, printer),
  );
  print(found, explanationText(found), options);
}
