// Runs the change guard over a tree, and joins the verdicts of all its baselines.

import { posix } from 'node:path';
import type { EngineDriver } from '../../model/cluster/driver';
import type { ClusterFolder, ClusterPlace, Files } from '../../model/cluster/result';
import { compareText, groupBy, uniqueBy } from '../../model/collections';
import { warning, type Finding, type Origin } from '../../model/findings/finding';
import { formatLeftBehind, LEFT_BEHIND_FILE, type LeftBehind } from '../../model/formats/left-behind';
import { parsePlanRecord, PLAN_FILE } from '../../model/formats/plan-record';
import type { RepoPlan } from '../../model/git/repo';
import type { Ref } from '../../model/kubernetes/ref';
import { GENERATED_MARKER } from '../emit/files';
import type { Baseline } from './baseline';
import { compareTree, type FolderVerdict, type Target } from './compare-tree';
import { deployFindings } from './deploys';
import { keyOfEntry } from './left-behind';
import { upgradedRecord } from './upgrade-record';

type FolderFilter = (directory: string) => boolean;

export interface GuardedCluster extends ClusterPlace {
  readonly files: Files;
  readonly repo: Pick<RepoPlan, 'url' | 'pushUrl' | 'branch'>;
  readonly originOf?: (unit: string) => Origin;
}

export function guarded(cluster: ClusterFolder): GuardedCluster {
  const { name, directory, origin, files, units, url, pushUrl, branch } = cluster;
  const origins = new Map(units.map((unit) => [unit.name, unit.origin]));
  const originOf = (unit: string): Origin => origins.get(unit) ?? origin;
  return { name, directory, originOf, files, repo: { url, pushUrl, branch } };
}

export interface GuardScope {
  readonly drivers: readonly EngineDriver[];
  readonly removedClusters: readonly string[];
  /** True for another cluster's folder, which this run must not touch. */
  readonly isUntouched: FolderFilter;
  /** The clusters that still exist, but are not written now. */
  readonly others?: readonly ClusterPlace[];
}

export interface TreeVerdict {
  readonly findings: readonly Finding[];
  /** The list of what is left behind, for each folder that needs one. */
  readonly leftBehind: ReadonlyMap<string, string>;
  /** By folder, what leaves the code and is not deleted. */
  readonly staying: ReadonlyMap<string, readonly Ref[]>;
}

/** The folders of the clusters that are not part of a synth. One of them may have the same folder in another tree. */
export function untouchedBy({
  clusters,
  others,
}: Record<'clusters' | 'others', readonly ClusterPlace[]>): FolderFilter {
  const untouched = new Set(others.map(({ directory }) => directory));
  for (const { directory } of clusters) untouched.delete(directory);
  return (directory) => untouched.has(directory);
}

/** True for every folder but those that `clusters` and `removedClusters` have or had. */
export function foldersOfOthers(
  baselines: readonly Baseline[],
  clusters: readonly ClusterPlace[],
  removedClusters: readonly string[] = [],
): FolderFilter {
  const directories = new Set(clusters.map(({ directory }) => directory));
  const names = new Set([...removedClusters, ...clusters.map(({ name }) => name)]);
  return (directory) => {
    const plan = directories.has(directory) ? undefined : baselines[0]?.folders.get(directory)?.plan;
    return !directories.has(directory) && !(plan && names.has(parsePlanRecord(plan, directory).name));
  };
}

const findingsOf = (verdicts: readonly FolderVerdict[]): Finding[] => [
  ...verdicts.flatMap(({ findings = [] }) => findings),
  ...deployFindings(new Map(verdicts.flatMap(({ deploy }) => (deploy ? [deploy] : [])))),
];
/** The path of a finding is the construct's where the code is at hand, so only its first part is the same everywhere. */
const keyOfFinding = ({ code, path = '', message }: Finding): string =>
  `${code} ${path.split('/')[0] ?? ''} ${message}`;

type Entries = (readonly [directory: string, entry: LeftBehind])[];
const entriesOf = (verdicts: readonly Pick<FolderVerdict, 'directory' | 'leftBehind'>[]): Entries =>
  verdicts.flatMap(({ directory, leftBehind = [] }) => leftBehind.map((entry) => [directory, entry] as const));
const keyOf = ([directory, entry]: Entries[number]): string => `${directory} ${keyOfEntry(entry)}`;

/** Without what the other parent of a merge has done, or has had since the two parted. */
function unsettled(verdicts: readonly FolderVerdict[], { settled }: Baseline, scope: GuardScope): [Finding[], Entries] {
  if (!settled) return [findingsOf(verdicts), entriesOf(verdicts)];
  const [base, other] = settled;
  const targets = [...other.values()].flatMap((folder): Target[] => {
    const [{ directory, plan }, record] = [folder, upgradedRecord(folder, scope.drivers)];
    return plan && record ? [{ name: record.name, directory, plan, record: () => record }] : [];
  });
  const known = compareTree({ folders: base }, targets, scope);
  const findings = new Set(findingsOf(known).map(keyOfFinding));
  const entries = new Set([...entriesOf(known), ...entriesOf([...base.values()])].map(keyOf));
  return [
    findingsOf(verdicts).filter((finding) => !findings.has(keyOfFinding(finding))),
    entriesOf(verdicts).filter((entry) => !entries.has(keyOf(entry))),
  ];
}

function unpushed({ path = '', message }: Finding, branch: string): Finding {
  return warning(
    'unpushed-phase',
    { origin: { path } },
    `The cluster follows ${branch}, which lacks your last commits. If it got them together with this change: ${message}`,
    'Push those commits first, and wait until the cluster has applied them. If you have, run "git fetch".',
  );
}

export function guardTree(
  baselines: readonly Baseline[],
  clusters: readonly GuardedCluster[],
  scope: GuardScope,
): TreeVerdict {
  const targets = clusters.map(({ name, directory, originOf, files }): Target => {
    const plan = Buffer.from(files.get(PLAN_FILE) ?? '');
    return { name, directory, originOf, plan, record: () => parsePlanRecord(plan, posix.join(directory, PLAN_FILE)) };
  });
  const findings: Finding[] = [];
  const entries: Entries = [];
  const staying: Map<string, readonly Ref[]> = new Map<string, readonly Ref[]>();
  for (const baseline of baselines) {
    const verdicts = compareTree(baseline, targets, scope);
    const [found, left] = unsettled(verdicts, baseline, scope);
    const seen = new Set(findings.map(keyOfFinding));
    const { pushedTo } = baseline;
    const fresh = found.filter((finding) => !seen.has(keyOfFinding(finding)));
    if (pushedTo !== undefined) {
      findings.push(...fresh.filter(({ severity }) => severity === 'error').map((one) => unpushed(one, pushedTo)));
      continue;
    }
    findings.push(...fresh);
    entries.push(...left);
    for (const { directory, staying: refs = [] } of verdicts) if (!staying.has(directory)) staying.set(directory, refs);
  }
  const sorted = uniqueBy(entries, keyOf).sort((a, b) => compareText(keyOf(a), keyOf(b)));
  const leftBehind = [...groupBy(sorted, ([directory]) => directory)].map(([directory, list]) => {
    const text = formatLeftBehind(
      list.map(([, entry]) => entry),
      GENERATED_MARKER.trim(),
    );
    return [directory, text] as const;
  });
  return { findings, leftBehind: new Map(leftBehind), staying };
}

/** A folder's files, with the list of what is left behind if it needs one. */
export function withLeftBehind(files: Files, directory: string, { leftBehind }: TreeVerdict): Files {
  const text = leftBehind.get(directory);
  return text === undefined ? files : new Map(files).set(LEFT_BEHIND_FILE, text);
}
