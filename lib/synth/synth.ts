import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { refuse } from '../model/finding';
import { toYamlDocuments } from '../model/yaml-text';
import { buildFleet, type BuiltFleet, type CompiledCluster } from './build';
import { exportClusters } from './export';
import { clusterFiles, writtenObjects } from './files';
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
    const objects = [...output.rootObjects, ...cluster.units.flatMap((unit) => writtenObjects(unit, output))];
    writeFileSync(join(cliOutput, `${cluster.name}.k8s.yaml`), `---\n${toYamlDocuments(objects)}`);
  }
}

export interface Destination {
  readonly outdir: string;
  /** The folders of clusters that still exist, but are not part of this synth. */
  readonly untouched: readonly string[];
  readonly cliOutput?: string;
  /** Hand the clusters to the keelson command in this file, and write no tree. */
  readonly exportFile?: string;
}

export function synthesize(
  compiled: readonly CompiledCluster[],
  { outdir, untouched, cliOutput, exportFile }: Destination,
): SynthReport {
  if (cliOutput !== undefined) refuseOverlap(outdir, cliOutput);
  const built = buildFleet(compiled);
  if (exportFile !== undefined) {
    appendFileSync(exportFile, `${JSON.stringify(exportClusters(built))}\n`);
    return synthReport(built, { written: [], deleted: [] });
  }
  const folders = new Map(
    built.clusters.map(({ cluster, output }) => [cluster.directory, clusterFiles(cluster, output)]),
  );
  if (cliOutput !== undefined) writeForCli(built, cliOutput);
  return synthReport(
    built,
    writeTree(outdir, folders, (directory) => untouched.includes(directory)),
  );
}
