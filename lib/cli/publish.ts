import { join, posix } from 'node:path';
import { publish as pushCommit } from '../live/publish';
import { groupBy, repeats } from '../model/collections';
import { formatFinding, hasErrors, KeelsonError } from '../model/finding';
import { parsePlanRecord } from '../model/plan-record';
import { repoKey } from '../model/repo';
import { decodeFiles, type ExportedCluster } from '../synth/export';
import { baselineOnDisk, guardTree } from '../synth/guarded';
import { writeTree } from '../synth/tree';
import { guarded, loadClusters, loadTrees } from './app';
import { UsageError } from './usage-error';

/** Other clusters' folders stay unless they are declared as removed: the repository may be shared with another project. */
function writeClusters(
  checkout: string,
  clusters: readonly ExportedCluster[],
  removedClusters: readonly string[],
  warnings: Set<string>,
): string[] {
  return [...groupBy(clusters, ({ treePath }) => treePath)].flatMap(([treePath, members]) => {
    const outdir = join(checkout, treePath);
    const baseline = baselineOnDisk(outdir);
    const isForeign = (name: string): boolean =>
      !removedClusters.includes(name) && !members.some((member) => member.name === name);
    const findings = guardTree(baseline, members.map(guarded), {
      removedClusters,
      isUntouched: (_directory, name) => isForeign(name),
    });
    if (hasErrors(findings)) throw new KeelsonError(findings);
    for (const finding of findings) warnings.add(formatFinding(finding));
    const folders = new Map(members.map(({ directory, files }) => [directory, decodeFiles(files)]));
    const isUntouched = (directory: string): boolean => {
      const plan = baseline.get(directory);
      return !folders.has(directory) && (!plan || isForeign(parsePlanRecord(plan, directory).name));
    };
    const { written, deleted } = writeTree(outdir, folders, isUntouched);
    return [...deleted, ...written].map((path) => posix.join(treePath, path));
  });
}

/** One address, such as a forwarded port, leads to one cluster's own server at a time. */
function refuseSharedAddress(clusters: readonly ExportedCluster[]): void {
  const own = clusters.filter(({ inCluster }) => inCluster);
  for (const [first, again] of repeats(own, ({ pushUrl }) => new URL(pushUrl).host)) {
    throw new UsageError(
      `"${first.name}" and "${again.name}" have a Git server each, but one "pushHost". Publish one cluster at a time.`,
    );
  }
}

export async function publish(names: readonly string[], options: { readonly message?: string }): Promise<void> {
  const trees = loadTrees();
  const chosen = loadClusters(names, trees);
  const removed = names.length === 0 ? trees.flatMap(({ removedClusters }) => removedClusters) : [];
  refuseSharedAddress(chosen);
  const destinations = groupBy(chosen, ({ pushUrl, branch }) => `${repoKey({ url: pushUrl })} ${branch}`);
  for (const clusters of destinations.values()) {
    const [{ pushUrl: url, branch }] = clusters;
    const message =
      options.message ??
      `Update ${clusters.length > 5 ? `${clusters.length} clusters` : clusters.map(({ name }) => name).join(', ')}`;
    const warnings = new Set<string>();
    const commit = await pushCommit({
      url,
      branch,
      message,
      update: (checkout) => writeClusters(checkout, clusters, removed, warnings),
    });
    for (const text of warnings) console.error(text);
    console.log(`${url} ${branch}: ${commit === undefined ? 'up to date' : `pushed ${commit}`}`);
  }
}
