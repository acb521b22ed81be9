// One synth: build each cluster, run the change guard, write the tree.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bypassFinding, isOwnBranch } from '../../io/git/own-branch';
import { optimizeLater } from '../../io/optimizer';
import { ResultCache } from '../../io/result-cache';
import { folderOnDisk } from '../../io/tree/snapshot';
import { pendingChanges, type TreeChanges } from '../../io/tree/tree';
import { TreeWriter } from '../../io/tree/tree-writer';
import { wavesOfUnits, type ClusterResult, type LockInputs } from '../../model/cluster/result';
import type { ClusterSpec } from '../../model/cluster/spec';
import { uniqueBy } from '../../model/collections';
import { aboutFile, error, hasErrors, KeelsonError, refuse, type Finding } from '../../model/findings/finding';
import { APP_CONFIG } from '../../model/formats/file-names';
import { isStaged } from '../../model/formats/plan-record';
import { isWithinOnDisk } from '../../model/text/paths';
import type { FleetSource } from '../../pipeline/build-fleet';
import { changesBetween } from '../../pipeline/diff/changes';
import type { ClusterDiff } from '../../pipeline/diff/format';
import { writtenDocuments } from '../../pipeline/emit/files';
import { guarded, type GuardedCluster } from '../../pipeline/guard/guard-tree';
import { unsuppressed } from '../../pipeline/rules/suppress';
import { handOver, type AppRequest, type TreePlace } from '../project/hand-over';
import { buildSource } from './build';
import { judgeTree, type GuardedTree } from './judge';
import type { SynthReport } from './report';
import { reuseIn, withPassedObjects, type KeptCluster } from './reuse';

export interface Destination extends Omit<TreePlace, 'others'> {
  /** The output folder of the cdk8s CLI, if that runs the app. */
  readonly cliOutput?: string;
  readonly cache?: ResultCache<KeptCluster>;
  readonly passed?: ResultCache<string[]>;
}

const FEW_CLUSTERS = 5;

const hasFewClusters = ({ clusters }: FleetSource): boolean =>
  clusters.filter(({ isChosen }) => isChosen).length <= FEW_CLUSTERS;

/** What is kept of a cluster once its files are made. */
type Built = GuardedCluster & SynthReport['clusters'][number];

function refuseOverlap(outdir: string, cliOutput: string): void {
  if (!isWithinOnDisk(cliOutput, outdir)) return;
  const message = `The cdk8s CLI empties "${cliOutput}" before every run, so it cannot contain the tree "${outdir}".`;
  const fix = 'Set "output: cdk8s.out" in cdk8s.yaml, and restore the tree from Git.';
  refuse('output-overlap', aboutFile(APP_CONFIG), message, fix);
}

/** The cdk8s CLI lists, prints and validates what it finds in its own output folder, which must exist. */
function writeForCli(clusters: readonly Built[], cliOutput: string): void {
  mkdirSync(cliOutput, { recursive: true });
  for (const { name, files, waves } of clusters)
    writeFileSync(join(cliOutput, `${name}.k8s.yaml`), writtenDocuments(files, waves.flat()));
}

function bypasses(outdir: string, outlines: readonly ClusterSpec[]): Finding[] {
  const staged = uniqueBy(
    outlines.filter(({ stages }) => isStaged(stages)),
    ({ repo }) => `${repo.pushUrl} ${repo.branch}`,
  );
  const found = staged.filter(({ repo }) => isOwnBranch(outdir, repo.pushUrl, repo.branch));
  const findings = found.map(({ name, repo }) => bypassFinding(name, repo.branch));
  return unsuppressed(findings, outlines);
}

function staleness(outdir: string, { folders, isUntouched }: GuardedTree): Finding[] {
  const { written, deleted } = pendingChanges(outdir, folders, isUntouched);
  const [first, ...rest] = [...written, ...deleted];
  const message = `This file does not match the code.${rest.length > 0 ? ` Nor do ${rest.length} more files.` : ''}`;
  return first === undefined
    ? []
    : [error('stale-tree', aboutFile(join(outdir, first)), message, 'Run "keelson synth", and commit the tree.')];
}

/** A stale lock hides what a chart would delete, so CI does not let it pass. */
const strictly = (finding: Finding): Finding =>
  finding.code === 'stale-lock' ? { ...finding, severity: 'error' } : finding;

function run(source: FleetSource, destination: Destination, request: AppRequest, writer: TreeWriter): SynthReport {
  const { outdir, removedClusters, cliOutput, cache } = destination;
  let { action } = request;
  const place = { outdir, removedClusters, others: source.others };
  const clusters: Built[] = [];
  const inputs: LockInputs[] = [];
  const diffs: ClusterDiff[] = [];
  const take = ({ output, reused, lockInputs, lacksRenders }: ClusterResult): void => {
    if (lacksRenders && request.waitsForRenders) action = 'lock';
    if (action === 'lock' || request.waitsForRenders) inputs.push(lockInputs);
    if (action === 'build') handOver(request, { output });
    const folder = output ?? reused;
    if (!folder) return;
    const { name, directory, files, units } = folder;
    clusters.push({ ...guarded(folder), waves: wavesOfUnits(units) });
    if (action === 'write') writer.add(directory, files);
    if (output && request.wantsDiff)
      diffs.push({
        cluster: name,
        dangers: [],
        changes: changesBetween(folderOnDisk(outdir, directory).files(), files),
      });
  };
  const reuse = action === 'build' ? undefined : cache && reuseIn(outdir, cache);
  // For many clusters, the digests of their objects cost more than they save.
  const passed = hasFewClusters(source) ? destination.passed : undefined;
  const { outlines, ...review } = withPassedObjects(outdir, passed, () =>
    buildSource(source, take, request.locks, reuse),
  );
  if (action === 'lock') for (const lockInputs of inputs) handOver(request, { lockInputs });

  let findings = [...bypasses(outdir, outlines), ...review.findings];
  const judged =
    action === 'build' || action === 'lock' || hasErrors(findings) ? undefined : judgeTree(place, clusters, request);
  findings.push(...(judged?.findings ?? []));
  let changes: TreeChanges | undefined;
  const mayWrite = request.isStrict ? findings.length === 0 : !hasErrors(findings);
  if (judged && mayWrite && action === 'write') {
    for (const [directory, files] of judged.folders) if (judged.leftBehind.has(directory)) writer.add(directory, files);
    if (cliOutput !== undefined) writeForCli(clusters, cliOutput);
    changes = writer.commit(judged.isUntouched);
  } else if (judged && !hasErrors(findings) && action === 'compare') {
    // The files must be what a synth would write, and that compares with the last commit.
    const asWritten = request.base === undefined ? judged : judgeTree(place, clusters, { clusters: request.clusters });
    findings = [...findings.map(strictly), ...staleness(outdir, asWritten)];
  }

  handOver(request, {
    summary: { ...place, ...review, findings, changes, diffs, names: clusters.map(({ name }) => name) },
  });
  // What the app lacks may be the lock, so no error stops that.
  if (hasErrors(findings) && action !== 'lock') throw new KeelsonError(findings);
  const order = clusters.map(({ name, waves }) => ({ name, waves }));
  return { clusters: order, findings, unchecked: review.unchecked, written: [], deleted: [], ...changes };
}

export function synthFleet(source: FleetSource, destination: Destination, request: AppRequest): SynthReport {
  if (destination.cliOutput !== undefined) refuseOverlap(destination.outdir, destination.cliOutput);
  const writer = new TreeWriter(destination.outdir);
  const restore = source.clusters.length > FEW_CLUSTERS ? optimizeLater() : undefined;
  try {
    return run(source, destination, request, writer);
  } finally {
    writer.close();
    restore?.();
  }
}
