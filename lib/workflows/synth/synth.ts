import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bypassFinding, isOwnBranch } from '../../io/git/own-branch';
import { baselinesOf } from '../../io/tree/baselines';
import { ignoredFiles } from '../../io/tree/ignored-files';
import { TreeWriter } from '../../io/tree/tree-writer';
import type { ClusterPlan } from '../../model/cluster/plan';
import { uniqueBy } from '../../model/collections';
import { aboutFile, hasErrors, KeelsonError, refuse, type Finding, type Origin } from '../../model/findings/finding';
import { APP_CONFIG } from '../../model/formats/file-names';
import { isStaged, PLAN_FILE } from '../../model/formats/plan-record';
import { isWithinOnDisk } from '../../model/text/paths';
import {
  FleetReview,
  type BuiltCluster,
  type BuiltFleet,
  type CompiledCluster,
  type Review,
} from '../../pipeline/build-cluster';
import { clusterFiles, writtenDocuments, type Files } from '../../pipeline/emit/files';
import {
  guardTree,
  untouchedBy,
  withLeftBehind,
  type ClusterPlace,
  type GuardedCluster,
} from '../../pipeline/guard/guard-tree';
import { exportTree, handOver } from './export';
import { installOrder, type SynthReport } from './report';

/** The constructs, read when their turn comes. */
export interface FleetSource {
  /** Those that are not chosen are only held against the others. */
  readonly clusters: readonly { readonly isChosen: boolean; readonly compile: () => CompiledCluster }[];
  /** The clusters that still exist, but are not part of this synth. */
  readonly others: readonly ClusterPlace[];
  /** What the constructs that span clusters object to. */
  readonly findings: readonly Finding[];
}

export interface Destination {
  readonly outdir: string;
  readonly removedClusters: readonly string[];
  readonly cliOutput?: string;
  /** Hand the clusters to the keelson command in this file, and write no tree. */
  readonly exportFile?: string;
}

/** What is left of a cluster once its files are made. */
interface ClusterOutput extends GuardedCluster {
  readonly files: Files;
  readonly order: SynthReport['clusters'][number];
}

function refuseOverlap(outdir: string, cliOutput: string): void {
  if (!isWithinOnDisk(cliOutput, outdir)) return;
  refuse(
    'output-overlap',
    aboutFile(APP_CONFIG),
    `The cdk8s CLI empties "${cliOutput}" before every run, so it cannot hold the tree "${outdir}".`,
    'Set "output: cdk8s.out" in cdk8s.yaml, and restore the tree from Git.',
  );
}

/** The cdk8s CLI lists, prints and validates what it finds in its own output folder, which must exist. */
function writeForCli(clusters: readonly ClusterOutput[], cliOutput: string): void {
  mkdirSync(cliOutput, { recursive: true });
  for (const { name, files, order } of clusters)
    writeFileSync(join(cliOutput, `${name}.k8s.yaml`), writtenDocuments(files, order.waves.flat()));
}

function render({ cluster, output }: BuiltCluster): ClusterOutput {
  const { name, directory, origin, repo } = cluster;
  const files = clusterFiles(cluster, output);
  const origins = new Map(cluster.units.map((unit) => [unit.name, unit.origin]));
  const originOf = (unit: string): Origin => origins.get(unit) ?? origin;
  return { name, directory, repo, originOf, plan: files.get(PLAN_FILE) ?? '', files, order: installOrder(cluster) };
}

function bypasses(outdir: string, plans: readonly ClusterPlan[]): Finding[] {
  return uniqueBy(
    plans.filter(({ stages }) => isStaged(stages)),
    ({ repo }) => `${repo.pushUrl} ${repo.branch}`,
  )
    .filter(({ repo }) => isOwnBranch(outdir, repo.pushUrl, repo.branch))
    .map(({ name, repo }) => bypassFinding(name, repo.branch));
}

/** All are read, and in order, so that a cluster comes out the same whichever others are chosen. */
function* chosenOf({ clusters }: FleetSource, review: FleetReview): Generator<CompiledCluster> {
  for (const { isChosen, compile } of clusters) {
    if (isChosen) yield compile();
    else review.addNeighbour(compile().plan);
  }
}

/** Without `outdir`, nothing is asked of Git. */
function conclude(review: FleetReview, { findings }: FleetSource, outdir?: string): Review {
  return review.finish([...findings, ...(outdir === undefined ? [] : bypasses(outdir, review.outlines))]);
}

/** Keeps every cluster in memory, and gives the findings instead of throwing them. */
export function reviewSource(source: FleetSource, outdir?: string): BuiltFleet & { compiled: CompiledCluster[] } {
  const review = new FleetReview();
  const compiled = [...chosenOf(source, review)];
  const clusters = compiled.flatMap((cluster) => review.add(cluster) ?? []);
  return { compiled, clusters, ...conclude(review, source, outdir) };
}

function exportFleet(source: FleetSource, { outdir, removedClusters }: Destination, file: string): SynthReport {
  const built = reviewSource(source, outdir);
  handOver(file, exportTree(built.compiled, built, { outdir, others: source.others, removedClusters }));
  const clusters = built.clusters.map(({ cluster }) => installOrder(cluster));
  // The command reports the findings.
  return { clusters, findings: [], unchecked: [], written: [], deleted: [] };
}

function writeFleet(
  source: FleetSource,
  { outdir, removedClusters, cliOutput }: Destination,
  writer: TreeWriter,
): SynthReport {
  const review = new FleetReview();
  const clusters: ClusterOutput[] = [];
  for (const compiled of chosenOf(source, review)) {
    const built = review.add(compiled);
    if (!built || review.hasErrors) continue;
    const rendered = render(built);
    clusters.push(rendered);
    writer.add(rendered.directory, rendered.files);
  }
  const { findings, unchecked } = conclude(review, source, outdir);
  if (hasErrors(findings)) throw new KeelsonError(findings);
  const isUntouched = untouchedBy({ clusters, others: source.others });
  const scope = { removedClusters, isUntouched, others: source.others };
  const verdict = guardTree(baselinesOf(outdir, clusters), clusters, scope);
  const folders = new Map(
    clusters.map(({ directory, files }) => [directory, withLeftBehind(files, directory, verdict)]),
  );
  const all = [...findings, ...verdict.findings, ...ignoredFiles(outdir, folders)];
  if (hasErrors(all)) throw new KeelsonError(all);
  for (const [directory, files] of folders) if (verdict.leftBehind.has(directory)) writer.add(directory, files);
  if (cliOutput !== undefined) writeForCli(clusters, cliOutput);
  return { clusters: clusters.map(({ order }) => order), findings: all, unchecked, ...writer.commit(isUntouched) };
}

export function synthesize(source: FleetSource, destination: Destination): SynthReport {
  const { outdir, cliOutput, exportFile } = destination;
  if (cliOutput !== undefined) refuseOverlap(outdir, cliOutput);
  if (exportFile !== undefined) return exportFleet(source, destination, exportFile);
  const writer = new TreeWriter(outdir);
  try {
    return writeFleet(source, destination, writer);
  } finally {
    writer.close();
  }
}
