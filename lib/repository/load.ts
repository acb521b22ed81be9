import { readdirSync, realpathSync } from 'node:fs';
import { basename, posix } from 'node:path';
import { ENGINES } from '../engines';
import { readLock } from '../io/lock-file';
import { PrivateFiles } from '../io/sops/private-files';
import { Stage } from '../io/source/stage';
import { Repository } from '../io/source/tree';
import { objectsOf, releasesOf } from '../model/cluster/queries';
import type { RepositoryCluster } from '../model/cluster/stages';
import { groupBy } from '../model/collections';
import { aboutFile, collecting, error, type Finding, type Suppression } from '../model/findings/finding';
import { emptyLock, LOCK_FILE } from '../model/formats/lock';
import { parsePlanRecord, PLAN_FILE } from '../model/formats/plan-record';
import { kindOf, Ref } from '../model/kubernetes/ref';
import { hiderOf, reworded } from '../model/secrets/hide';
import { portablePath } from '../model/text/paths';
import { withTargets } from '../pipeline/charts/cluster-charts';
import { objectsInChart } from '../pipeline/charts/objects';
import { settleScopes } from '../pipeline/order/scope';
import { resolveUnit } from '../pipeline/resolve/resolve';
import { RepositoryCharts } from './charts';
import { seeminglyPreinstalled } from './outside-git';
import { withRecordedApis, withRecordedFacts } from './recorded';
import { findRoot } from './root';
import { readSettings } from './settings';
import { unlistedFiles } from './unlisted';
import { Walk } from './walk';

type Purpose = 'check' | 'lock';

export interface LoadedRepository {
  readonly root: string;
  /** The engine's own first, then any others that it deploys to. */
  readonly clusters: readonly RepositoryCluster[];
  readonly findings: readonly Finding[];
  readonly suppress: readonly Suppression[];
}

/** An engine that runs has its own kinds and its namespace, wherever it got them. */
function withPreinstalled(cluster: RepositoryCluster, home: string, stage: Stage): RepositoryCluster {
  const objects = objectsOf(cluster);
  const engineKinds = objects.flatMap(({ manifest, engineObject }) => (engineObject ? kindOf(manifest) : []));
  const inCharts = releasesOf(cluster).flatMap((release) =>
    objectsInChart(release, ({ manifest }) => ENGINES.some((engine) => engine.readObject(manifest))),
  );
  const applied = new Set([...stage.used, ...objects.flatMap(({ copiedFile }) => copiedFile ?? [])]);
  return {
    ...cluster,
    preinstalled: [
      ...cluster.preinstalled,
      ...engineKinds,
      ...inCharts.map(({ manifest }) => kindOf(manifest)),
      Ref.namespace(home),
    ],
    seemsPreinstalled: cluster.isOpenWorld ? seeminglyPreinstalled(stage.repository, cluster, applied) : [],
  };
}

/** The repository without its private files. A check also reads the plaintexts that Git would commit, to report them. */
function asCommitted(root: string, entryPath: string, purpose: Purpose): Repository {
  const files = new PrivateFiles();
  // A check also works without git, and on a folder that is ignored as a whole, such as a tree that is only published.
  if (collecting([], () => files.of(entryPath)?.isIgnored ?? false) !== false) return new Repository(root);
  return new Repository(root, (folder) => {
    const found = collecting([], () => files.among(folder, readdirSync(folder))) ?? [];
    return new Map([...found].filter(([, { isIgnored }]) => isIgnored || purpose === 'lock'));
  });
}

/** Reads a repository from a cluster's folder, or from a file with its root objects. */
export async function loadRepository(
  entryPath: string,
  root = findRoot(entryPath),
  purpose: Purpose = 'check',
): Promise<LoadedRepository> {
  const repository = asCommitted(root, entryPath, purpose);
  const entry = portablePath(repository.root, realpathSync(entryPath));
  const stage = new Stage(repository);
  const findings: Finding[] = [];
  const ownFile = <Result>(path: string, read: () => Result): Result | undefined =>
    repository.kindOf(path) === 'file' ? collecting(findings, read) : undefined;
  const planFile = posix.join(entry, PLAN_FILE);
  const record = ownFile(planFile, () => parsePlanRecord(repository.bytes(planFile), repository.display(planFile)));
  const lock = ownFile(LOCK_FILE, () => readLock(repository.absolute(LOCK_FILE)));
  const { suppress = [], kubernetesVersion = record?.kubernetesVersion } =
    collecting(findings, () => readSettings(repository)) ?? {};
  const charts = new RepositoryCharts(repository.absolute(LOCK_FILE), lock ?? emptyLock(), kubernetesVersion);
  try {
    const walk = new Walk(stage, charts, record !== undefined);
    const units = await walk.run(entry);
    // Keelson lists what it applies, and leaves other files alone on purpose.
    findings.push(...walk.findings, ...(record ? [] : unlistedFiles(stage)));
    const { origin } = aboutFile(repository.display(entry));
    if (findings.length === 0 && units.every(({ objects, unread }) => objects.length + unread.length === 0)) {
      const fix = "Pass a cluster's folder, or the file of a root Application.";
      findings.push(error('invalid-object', { origin }, 'There is no Kubernetes object here.', fix));
    }
    const declared = [...groupBy(units, ({ destination }) => destination)].map(([destination, members]) => ({
      source: 'repository' as const,
      name: destination || basename(repository.absolute(repository.kindOf(entry) === 'file' ? '.' : entry)),
      origin,
      units: members,
      suppress,
      kubernetesVersion,
      isOpenWorld: true,
      network: { nodes: [], reserved: [] },
      ...{ existing: [], preinstalled: [], seemsPreinstalled: [] },
      record: destination ? undefined : record,
    }));
    const aimed = declared.map((cluster) => (cluster.record ? withRecordedApis(cluster, cluster.record) : cluster));
    const known = await charts.known(aimed);
    const clusters = aimed.map(({ record: own, ...rest }) => {
      const resolved = withTargets(rest, known.lock).units.map((unit) => ({
        ...unit,
        ...resolveUnit(unit, rest.name, known, findings),
      }));
      const idleWaves = walk.readers.map((reader) => reader.idleWaves?.({ units: resolved })).find(Boolean);
      findings.push(...(idleWaves ?? []));
      const cluster: RepositoryCluster = { ...rest, units: resolved, wavesWait: !idleWaves };
      return withPreinstalled(
        settleScopes(own ? withRecordedFacts(cluster, own) : cluster, findings),
        walk.home,
        stage,
      );
    });
    const hide = hiderOf(clusters.flatMap(objectsOf));
    return { root: repository.root, clusters, findings: findings.map((finding) => reworded(finding, hide)), suppress };
  } finally {
    stage.dispose();
  }
}
