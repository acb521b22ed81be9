import { realpathSync } from 'node:fs';
import { basename, posix } from 'node:path';
import { withFacts } from '../lock/apply';
import { LOCK_FILE, readLock } from '../lock/lock-file';
import { groupBy } from '../model/collections';
import { isEngineKind } from '../model/engine-kinds';
import { aboutFile, collecting, error, type Finding, type Suppression } from '../model/finding';
import { portablePath } from '../model/paths';
import { objectsOf, type ClusterContent } from '../model/plan';
import { parsePlanRecord, PLAN_FILE } from '../model/plan-record';
import { kindOf, Ref } from '../model/ref';
import { seeminglyPreinstalled } from './outside-git';
import { withRecordedFacts } from './recorded';
import { findRoot } from './root';
import { readSuppressions } from './settings';
import { Stage } from './stage';
import { Repository } from './tree';
import { unlistedFiles } from './unlisted';
import { Walk } from './walk';

export interface LoadedRepository {
  readonly root: string;
  /** The engine's own first, then any others that it deploys to. */
  readonly clusters: readonly ClusterContent[];
  readonly findings: readonly Finding[];
  readonly suppress: readonly Suppression[];
}

function withPreinstalled(cluster: ClusterContent, homes: ReadonlySet<string>, stage: Stage): ClusterContent {
  const objects = objectsOf(cluster);
  const engineKinds = objects
    .map(({ manifest }) => kindOf(manifest))
    .filter(({ group, kind }) => isEngineKind(group, kind));
  const applied = new Set([...stage.used, ...objects.flatMap(({ copiedFile }) => copiedFile ?? [])]);
  const guessed = cluster.isOpenWorld ? seeminglyPreinstalled(stage.repository, cluster, applied) : [];
  return { ...cluster, preinstalled: [...engineKinds, ...[...homes].map(Ref.namespace), ...guessed] };
}

/** Reads a Flux or Argo CD repository from a cluster's folder, or from a file with its root objects. */
export async function loadRepository(entryPath: string, root = findRoot(entryPath)): Promise<LoadedRepository> {
  const repository = new Repository(root);
  const entry = portablePath(repository.root, realpathSync(entryPath));
  const stage = new Stage(repository);
  const findings: Finding[] = [];
  const ownFile = <Result>(path: string, read: () => Result): Result | undefined =>
    repository.kindOf(path) === 'file' ? collecting(findings, read) : undefined;
  const planFile = posix.join(entry, PLAN_FILE);
  const record = ownFile(planFile, () => parsePlanRecord(repository.bytes(planFile), repository.display(planFile)));
  const lock = ownFile(LOCK_FILE, () => readLock(repository.absolute(LOCK_FILE)));
  const suppress = collecting(findings, () => readSuppressions(repository)) ?? [];
  try {
    const walk = new Walk(stage, record !== undefined);
    const units = await walk.run(entry);
    // Keelson lists what it applies, and leaves other files alone on purpose.
    findings.push(...walk.findings, ...(record ? [] : unlistedFiles(stage)));
    const { origin } = aboutFile(repository.display(entry));
    if (findings.length === 0 && units.every(({ objects, unread }) => objects.length + (unread?.length ?? 0) === 0)) {
      findings.push(
        error(
          'invalid-object',
          { origin },
          'There is no Kubernetes object here.',
          "Pass a cluster's folder, or the file of a root Application.",
        ),
      );
    }
    const clusters = [...groupBy(units, ({ destination }) => destination)].map(([destination, members]) => {
      const known = members.map((unit) => withFacts(unit, lock, findings));
      const cluster = {
        name: destination || basename(repository.absolute(repository.kindOf(entry) === 'file' ? '.' : entry)),
        units: known,
        existing: [],
        network: { nodes: [], reserved: [] },
        origin,
        suppress,
        isOpenWorld: true,
      };
      return withPreinstalled(record && !destination ? withRecordedFacts(cluster, record) : cluster, walk.homes, stage);
    });
    return { root: repository.root, clusters, findings, suppress };
  } finally {
    stage.dispose();
  }
}
