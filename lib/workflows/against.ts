import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import type { EngineImporter } from '../engines/importer';
import type { EngineKit } from '../engines/kit';
import type { ClusterOutput, Files } from '../model/cluster/result';
import { PLAN_FILE } from '../model/formats/plan-record';
import { quoted } from '../model/secrets/secret-data';
import { toDnsLabel } from '../model/text/names';
import { portablePath } from '../model/text/paths';
import { type LoadedRepository, loadRepository } from '../repository/load';
import { compareOwnership, type Comparisons } from '../repository/ownership';
import { withLastingParents } from '../repository/parents';
import type { ReadEntry } from '../repository/read-entry';
import type { ReadOptions } from '../repository/settings';
import { requireEntry } from './check';
import { storeOf } from './entry-objects';
import { loadClusters } from './project/app';
import { copyRepository, projectTop, readFolder } from './project/as-engine';
import { UsageError } from './usage-error';

// Compares a cluster of a project with an entry of another repository.

/** Without its record, a cluster's folder is read like any other repository's. */
export function readTree(top: string, path: string, files: Files): Promise<LoadedRepository> {
  return readFolder(top, path, new Map([...files].filter(([file]) => file !== PLAN_FILE)));
}

async function readCluster({ treePath, directory, files, url }: ClusterOutput): Promise<LoadedRepository> {
  const top = realpathSync(mkdtempSync(join(tmpdir(), 'keelson-tree-')));
  try {
    copyRepository(projectTop(), top, url);
    return await readTree(top, posix.join(treePath, directory), files);
  } finally {
    rmSync(top, { recursive: true, force: true });
  }
}

export function importerOf({ engine, entry }: ReadEntry): { engine: EngineKit; importer: EngineImporter } {
  const importer = engine?.importer?.();
  if (engine && importer) return { engine, importer };
  throw new UsageError(
    engine
      ? `${entry.path} is for ${engine.title}. Only Flux and Argo CD repositories can be imported.`
      : `${entry.path} has no Kustomization of Flux and no Application of Argo CD.`,
  );
}

/** The name that an import gives the cluster of an entry. */
export function clusterNameOf(path: string, root: string): string {
  const words = portablePath(root, realpathSync(path))
    .replace(/\.(ya?ml|json)$/, '')
    .split('/');
  const own = words.findLast(
    (word) =>
      !/^(\.|(flux|argo-?cd|argo)(-system|-apps)?|setup|sets|system|controllers|infrastructure|clusters?|(\d+-)?bootstrap.*|config|apps?|applications?|root.*|app-of-apps|kubernetes|k8s|gitops|envs?)$/i.test(
        word,
      ),
  );
  return toDnsLabel(own ?? 'main', 53);
}

export function onlyEntry({ entries }: LoadedRepository, path: string): ReadEntry {
  const [entry, another] = entries.filter((one) => one.entry.doubt === undefined);
  if (entry && !another) return withLastingParents(entry);
  throw new UsageError(
    entry
      ? `${path} has several entries. Name one of ${quoted(entries.slice(0, 12).map((one) => one.entry.path))}.`
      : `${path} has no entry.`,
  );
}

export async function diffAgainst(
  path: string,
  names: readonly string[],
  options: ReadOptions,
): Promise<Comparisons & { cluster: string }> {
  requireEntry(path, options);
  const old = await loadRepository(path, options);
  const [entry, clusters] = [onlyEntry(old, path), loadClusters(names)];
  const cluster =
    clusters.length === 1 ? clusters[0] : clusters.find(({ name }) => name === clusterNameOf(path, old.opened.clone));
  if (!cluster)
    throw new UsageError(`Say with --cluster which of ${quoted(clusters.map(({ name }) => name))} to compare.`);
  const fresh = await readCluster(cluster);
  const [before, after] = [
    { entry, store: storeOf(old) },
    { entry: onlyEntry(fresh, cluster.name), store: storeOf(fresh) },
  ];
  return { cluster: cluster.name, ...compareOwnership(before, after, importerOf(entry).importer) };
}
