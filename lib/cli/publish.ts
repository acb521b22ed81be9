import { join, posix } from 'node:path';
import { publish as pushCommit } from '../live/publish';
import { groupBy, repeats } from '../model/collections';
import { repoKey } from '../model/repo';
import type { ExportedCluster } from '../synth/export';
import { writeTree } from '../synth/tree';
import { loadClusters } from './app';
import { UsageError } from './usage-error';

/** Other clusters' folders stay: the repository may be shared with another project. */
function writeClusters(checkout: string, clusters: readonly ExportedCluster[]): string[] {
  return [...groupBy(clusters, ({ treePath }) => treePath)].flatMap(([treePath, members]) => {
    const folders = new Map(
      members.map(({ directory, files }) => [
        directory,
        new Map(files.map(([path, base64]) => [path, Buffer.from(base64, 'base64')])),
      ]),
    );
    const { written, deleted } = writeTree(join(checkout, treePath), folders, (directory) => !folders.has(directory));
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
  const chosen = loadClusters(names);
  refuseSharedAddress(chosen);
  const destinations = groupBy(chosen, ({ pushUrl, branch }) => `${repoKey({ url: pushUrl })} ${branch}`);
  for (const clusters of destinations.values()) {
    const [{ pushUrl: url, branch }] = clusters;
    const message =
      options.message ??
      `Update ${clusters.length > 5 ? `${clusters.length} clusters` : clusters.map(({ name }) => name).join(', ')}`;
    const commit = await pushCommit({ url, branch, message, update: (checkout) => writeClusters(checkout, clusters) });
    console.log(`${url} ${branch}: ${commit === undefined ? 'up to date' : `pushed ${commit}`}`);
  }
}
