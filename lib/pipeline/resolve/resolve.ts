import type { ChartCache } from '../../model/charts/render';
import { type EngineDriver, withEngineObject } from '../../model/cluster/driver';
import type { CopiedFile, PlannedObject, UnitSpec } from '../../model/cluster/spec';
import type { ResolvedUnit } from '../../model/cluster/stages';
import { isClusterWide } from '../../model/cluster/tenant';
import type { Finding } from '../../model/findings/finding';
import { folderKey, type Lock, tenantKey } from '../../model/formats/lock';
import { withValuesRestored } from './hidden-values';
import { resolveRelease } from './release';

export function filesOfFolder({ copiedFiles }: Pick<UnitSpec, 'copiedFiles'>, folder: string): CopiedFile[] {
  // A kustomization may reach any file that the same construct copied.
  const top = `${folder.split('/')[0] ?? ''}/`;
  return copiedFiles.filter(({ path }) => path.startsWith(top));
}

function withFolderObjects(unit: UnitSpec, lock: Lock): UnitSpec {
  const built = unit.kustomizeFolders.flatMap((folder) => {
    const files = filesOfFolder(unit, folder);
    const manifests = lock.folders[folderKey(folder, files)]?.map((locked) => withValuesRestored(locked, files));
    return manifests ? { folder, manifests } : [];
  });
  const objects = built.flatMap(({ folder, manifests }) =>
    manifests.map((manifest) => ({
      manifest: { ...manifest, metadata: { namespace: unit.namespace, ...manifest.metadata } },
      origin: unit.origin,
      copiedFile: folder,
      namesNamespace: manifest.metadata.namespace !== undefined,
    })),
  );
  return {
    ...unit,
    objects: [...unit.objects, ...objects],
    kustomizeFolders: unit.kustomizeFolders.filter((name) => !built.some(({ folder }) => folder === name)),
  };
}

function tenantObjects(
  { tenant, remote, origin, namespace }: UnitSpec,
  { lock, drivers }: Known,
): PlannedObject[] | undefined {
  if (!tenant || !remote) return undefined;
  const [note, doubt] = [
    `It is in ${remote.path} of ${remote.url}, as last locked.`,
    'the team changes that repository by itself',
  ];
  return lock?.folders[tenantKey(remote)]?.map((locked) => {
    const manifest = isClusterWide(locked) ? locked : { ...locked, metadata: { namespace, ...locked.metadata } };
    return withEngineObject(
      { manifest, origin, note, doubt, namesNamespace: locked.metadata.namespace !== undefined },
      drivers,
    );
  });
}

/** What the pipeline knows besides the cluster itself. */
export interface Known {
  readonly lock?: Lock;
  readonly cache?: ChartCache;
  /** Of every engine, because a cluster may hold the objects of another engine than its own. */
  readonly drivers: readonly EngineDriver[];
}

/** Adds what the lock knows about a unit's charts and folders, guesses about the rest, and reads the engines' objects. */
export function resolveUnit(unit: UnitSpec, cluster: string, known: Known, findings: Finding[]): ResolvedUnit {
  const { lock, drivers } = known;
  const opened = lock && unit.kustomizeFolders.length > 0 ? withFolderObjects(unit, lock) : unit;
  return {
    ...opened,
    ...(unit.tenant && { remoteObjects: tenantObjects(unit, known) }),
    objects: opened.objects.map((object) => withEngineObject(object, drivers)),
    releases: unit.releases.map((release) => resolveRelease(release, unit, cluster, known, findings)),
  };
}
