import type { Manifest } from '../model/manifest';
import type { BuiltFleet } from './build';
import { clusterFiles, writtenObjects } from './files';

/** Names the file to which an app hands its clusters when the keelson command runs it. The tree is then not written. */
export const EXPORT_VARIABLE = 'KEELSON_EXPORT';

/** Passes between two processes of one installation, and is never stored. */
export interface ExportedCluster {
  readonly name: string;
  readonly pushUrl: string;
  readonly branch: string;
  /** The repository is on a server of this cluster's own. */
  readonly inCluster: boolean;
  /** The tree's folder in the repository. */
  readonly treePath: string;
  readonly directory: string;
  readonly files: readonly (readonly [path: string, base64: string])[];
  readonly rootObjects: readonly Manifest[];
  /** In install order. */
  readonly units: readonly { readonly name: string; readonly objects: readonly Manifest[] }[];
}

export function exportClusters({ clusters }: BuiltFleet): ExportedCluster[] {
  return clusters.map(({ cluster, output }) => ({
    name: cluster.name,
    pushUrl: cluster.repo.pushUrl,
    branch: cluster.repo.branch,
    inCluster: cluster.repo.inCluster !== undefined,
    treePath: cluster.repoPath.slice(0, -cluster.directory.length),
    directory: cluster.directory,
    files: [...clusterFiles(cluster, output)].map(([path, content]) => [path, Buffer.from(content).toString('base64')]),
    rootObjects: output.rootObjects,
    units: cluster.units.map((unit) => ({
      name: unit.name,
      objects: [
        ...writtenObjects(unit, output),
        ...unit.objects.flatMap(({ manifest, copiedFile }) => (copiedFile ? manifest : [])),
      ],
    })),
  }));
}
