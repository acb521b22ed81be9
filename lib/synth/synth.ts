import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { bypassFinding, isOwnBranch } from '../guard/bypass';
import { uniqueBy } from '../model/collections';
import { hasErrors, KeelsonError, refuse, type Finding, type Origin } from '../model/finding';
import { isStaged, PLAN_FILE } from '../model/plan-record';
import { toYamlDocuments } from '../model/yaml-text';
import { buildFleet, reviewFleet, type BuiltCluster, type BuiltFleet, type CompiledCluster } from './build';
import { exportTree, handOver } from './export';
import { clusterFiles, writtenObjects, type Files } from './files';
import { guardTree, lastWritten, type GuardedCluster } from './guarded';
import { synthReport, type SynthReport } from './report';
import { writeTree } from './tree';

function refuseOverlap(outdir: string, cliOutput: string): void {
  const [tree, output] = [resolve(outdir) + sep, resolve(cliOutput) + sep];
  if (!tree.startsWith(output)) return;
  refuse(
    'output-overlap',
    { origin: { path: '', file: 'cdk8s.yaml' } },
    `The cdk8s CLI empties "${cliOutput}" before every run, so it cannot hold the tree "${outdir}".`,
    'Set "output: cdk8s.out" in cdk8s.yaml, and restore the tree from Git.',
  );
}

/** The cdk8s CLI lists, prints and validates what it finds in its own output folder, which must exist. */
function writeForCli({ clusters }: BuiltFleet, cliOutput: string): void {
  mkdirSync(cliOutput, { recursive: true });
  for (const { cluster, output } of clusters) {
    const objects = [...output.rootObjects, ...cluster.units.flatMap((unit) => writtenObjects(unit, cluster, output))];
    writeFileSync(join(cliOutput, `${cluster.name}.k8s.yaml`), `---\n${toYamlDocuments(objects)}`);
  }
}

export interface Destination {
  readonly outdir: string;
  /** The folders of clusters that still exist, but are not part of this synth. */
  readonly untouched: readonly string[];
  readonly removedClusters: readonly string[];
  readonly cliOutput?: string;
  /** Hand the clusters to the keelson command in this file, and write no tree. */
  readonly exportFile?: string;
}

function guarded({ cluster }: BuiltCluster, folders: ReadonlyMap<string, Files>): GuardedCluster {
  const { name, directory, units } = cluster;
  const originOf = (unit: string): Origin => (units.find((other) => other.name === unit) ?? cluster).origin;
  return { name, directory, originOf, plan: folders.get(directory)?.get(PLAN_FILE) ?? '' };
}

export function synthesize(
  compiled: readonly CompiledCluster[],
  ofFleet: readonly Finding[],
  { cliOutput, exportFile, ...place }: Destination,
): SynthReport {
  const { outdir, untouched, removedClusters } = place;
  if (cliOutput !== undefined) refuseOverlap(outdir, cliOutput);
  const staged = uniqueBy(
    compiled.map(({ plan }) => plan).filter(({ stages }) => isStaged(stages)),
    ({ repo }) => `${repo.pushUrl} ${repo.branch}`,
  );
  const bypassed = staged.filter(({ repo }) => isOwnBranch(outdir, repo.pushUrl, repo.branch));
  const given = [...ofFleet, ...bypassed.map(({ name, repo }) => bypassFinding(name, repo.branch))];
  if (exportFile !== undefined) {
    const reviewed = reviewFleet(compiled, given);
    handOver(exportFile, exportTree(compiled, reviewed, place));
    // The command reports them.
    return synthReport({ ...reviewed, findings: [], unchecked: [] }, { written: [], deleted: [] });
  }
  const built = buildFleet(compiled, given);
  const folders = new Map(
    built.clusters.map(({ cluster, output }) => [cluster.directory, clusterFiles(cluster, output)]),
  );
  const isUntouched = (directory: string): boolean => untouched.includes(directory);
  const changes = guardTree(
    lastWritten(outdir),
    built.clusters.map((cluster) => guarded(cluster, folders)),
    { removedClusters, isUntouched },
  );
  const findings = [...built.findings, ...changes];
  if (hasErrors(changes)) throw new KeelsonError(findings);
  if (cliOutput !== undefined) writeForCli(built, cliOutput);
  return synthReport({ ...built, findings }, writeTree(outdir, folders, isUntouched));
}
