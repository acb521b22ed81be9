import {
  Application,
  type ApplicationSpec,
  type ApplicationSpecSource,
  type ApplicationSpecSyncPolicy,
} from '../../../imports/argoproj.io/application';
import { chartFolderOf, goesBeforeEngine, hasOwnFolder } from '../../model/cluster/queries';
import type { ReleaseSpec } from '../../model/cluster/spec';
import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import type { Manifest } from '../../model/kubernetes/manifest';
import { toYaml } from '../../model/text/yaml-text';
import { SYNC_OPTIONS, WAVE } from './annotations';
import { ANNOTATION_LIMIT, IN_CLUSTER, isTooLargeForClientSideApply, ROOT_APPLICATION, SERVER_SIDE } from './applying';
import { ROOT_LABEL } from './health';
import type { ArgoUnitOptions } from './options';
import { FINALIZER } from './read';
import { COMPARE_OPTIONS, needsLocalDiff, SERVER_SIDE_DIFF } from './recreation';

/**
 * Server-side apply, except for what Terraform created. Helm goes on owning each field that it wrote, so server-side
 * apply could never remove one: a deleted RBAC rule or host key would stay in force.
 */
function syncOptionsFor(unit: PlacedUnit, cluster: PlacedCluster, { syncOptions = [] }: ArgoUnitOptions): string[] {
  const fromTerraform = unit.name === cluster.engineUnit || goesBeforeEngine(unit);
  const apply = fromTerraform && !isTooLargeForClientSideApply(unit) ? [] : [SERVER_SIDE];
  return uniqueBy([...syncOptions, ...apply, 'RespectIgnoreDifferences=true'], (option) => option.replace(/=.*/, ''));
}

/** Argo CD wants an OCI repository without its scheme. */
export function chartUrl({ chart }: ReleaseSpec): string {
  return chart.repository.replace(/^oci:\/\//, '');
}

function chartSource(release: ReleaseSpec, unit: PlacedUnit, cluster: PlacedCluster): ApplicationSpecSource {
  // As text, because the API server drops the nulls of an object.
  const values = Object.keys(release.values).length > 0 ? toYaml(release.values) : undefined;
  const [{ name, version, git }, helm] = [release.chart, { releaseName: release.name, values }];
  if (release.local)
    return { ...folderSource(cluster, `${cluster.repoPath}/${unit.name}/${chartFolderOf(release)}`), helm };
  if (git) return { repoUrl: git.url, targetRevision: git.revision.value, path: git.path, helm };
  return { repoUrl: chartUrl(release), chart: name, targetRevision: version, helm };
}

function folderSource({ repo }: PlacedCluster, path: string): ApplicationSpecSource {
  return { repoUrl: repo.url, targetRevision: repo.branch, path };
}

export function sourcesOf(unit: PlacedUnit, cluster: PlacedCluster): ApplicationSpecSource[] {
  const { remote, releases, name } = unit;
  if (remote) return [{ repoUrl: remote.url, targetRevision: remote.revision.value, path: remote.path }];
  return [
    ...releases.map((release) => chartSource(release, unit, cluster)),
    ...(hasOwnFolder(unit) || cluster.units.some(({ holder }) => holder === name)
      ? [folderSource(cluster, `${cluster.repoPath}/${name}`)]
      : []),
  ];
}

function syncPolicy(prune: boolean, options: ArgoUnitOptions, allowEmpty = false): ApplicationSpecSyncPolicy {
  const { automated = true, selfHeal = true, retryLimit = 20, syncOptions } = options;
  // Argo CD drops false and empty fields when it writes a spec back, so only the others are set.
  return {
    automated: automated
      ? { prune: prune || undefined, selfHeal: selfHeal || undefined, allowEmpty: allowEmpty || undefined }
      : undefined,
    syncOptions: syncOptions?.slice(),
    // Bounded, and each attempt takes the newest commit, so that retries never hold up a fix.
    retry: { limit: retryLimit || undefined, refresh: true, backoff: { duration: '5s', factor: 2, maxDuration: '3m' } },
  };
}

export function unitApplication(
  unit: PlacedUnit,
  cluster: PlacedCluster,
  namespace: string,
  options: ArgoUnitOptions,
): Manifest {
  const sources = sourcesOf(unit, cluster);
  const ignored = [
    ...unit.releases.flatMap((release) => release.controlledFields),
    ...(options.ignoreDifferences ?? []),
  ];
  const isEmpty = unit.objects.length + unit.releases.length + unit.kustomizeFolders.length === 0 && !unit.remote;
  const syncOptions = syncOptionsFor(unit, cluster, options);
  // The API server's own dry run knows every default, so that none shows as drift.
  const diff = syncOptions.includes(SERVER_SIDE) && !needsLocalDiff(unit) && { [COMPARE_OPTIONS]: SERVER_SIDE_DIFF };
  const isLarge = JSON.stringify(sources).length > ANNOTATION_LIMIT / 2;
  return Application.manifest({
    metadata: {
      name: unit.name,
      namespace,
      annotations: { ...orderOf(unit, cluster), ...diff, ...(isLarge && { [SYNC_OPTIONS]: SERVER_SIDE }) },
      ...(unit.policy.cascades && { finalizers: [FINALIZER] }),
    },
    spec: {
      project: options.project ?? 'default',
      destination: { server: IN_CLUSTER, namespace: unit.namespace },
      ...(sources.length === 1 ? { source: sources[0] } : { sources }),
      syncPolicy: syncPolicy(
        unit.prune,
        { ...options, syncOptions, ...(unit.isSuspended && { automated: false }) },
        isEmpty,
      ),
      ignoreDifferences: ignored.length > 0 ? (ignored as ApplicationSpec['ignoreDifferences']) : undefined,
    },
  }) as Manifest;
}

/** It has no finalizer, so deleting it deletes nothing else. */
export function rootApplication(cluster: PlacedCluster, namespace: string): Manifest {
  return Application.manifest({
    metadata: { name: ROOT_APPLICATION, namespace, labels: { [ROOT_LABEL]: 'true' }, annotations: { [WAVE]: '-1' } },
    spec: {
      project: 'default',
      destination: { server: IN_CLUSTER, namespace },
      source: folderSource(cluster, cluster.repoPath),
      syncPolicy: syncPolicy(true, {}),
    },
  }) as Manifest;
}

/** Each wave waits for all of the one before, so a tenant comes last, and its health does not count for the root's. */
function orderOf({ name, wave, tenant }: PlacedUnit, { units }: PlacedCluster): Record<string, string> {
  if (!tenant || units.some(({ dependsOn }) => dependsOn.some(({ unit }) => unit === name)))
    return { [WAVE]: String(wave) };
  return {
    [WAVE]: String(Math.max(...units.map((unit) => unit.wave)) + 1),
    'argocd.argoproj.io/ignore-healthcheck': 'true',
  };
}
