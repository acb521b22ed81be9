import exactVersion from 'semver/functions/valid';
import { gather, uniqueBy } from '../collections';
import { repoKey, repoLabel, type RepoPlan } from '../git/repo';
import { isPlaceholder } from '../kubernetes/substitution';
import { shortHash, toDnsLabel } from '../text/names';
import type { ChartPlan } from './engine-view';
import type {
  ChartInput,
  ClusterBase,
  ClusterSpec,
  PlannedObject,
  ReleaseSpec,
  RenderOptions,
  SyncPolicy,
  UnitSpec,
} from './spec';
import { isWithinRights } from './tenant';

/** The unit that holds the namespaces which Keelson creates. */
export const NAMESPACES_UNIT = 'namespaces';

export function objectsOf(cluster: Pick<ClusterBase, 'units'>): PlannedObject[] {
  return gather(cluster.units, (unit) => unit.objects);
}

export function releasesOf<Item>(cluster: {
  readonly units: readonly { readonly releases: readonly Item[] }[];
}): Item[] {
  return gather(cluster.units, (unit) => unit.releases);
}

/** A release as its engine will install it. */
export function installedAs(release: ReleaseSpec): ChartInput {
  return release.patched ?? release;
}

export function chartInputOf({ name, namespace, chart, values, hasHiddenValues, options }: ChartInput): ChartInput {
  return { name, namespace, chart, values, hasHiddenValues, ...(options && { options }) };
}

/** Without what is unset or empty, and undefined if nothing is left. */
export function renderOptions(given: { [Name in keyof RenderOptions]?: RenderOptions[Name] | false }):
  RenderOptions | undefined {
  const set = Object.entries(given).filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value));
  return set.length > 0 ? Object.fromEntries(set) : undefined;
}

/** Whether the same chart reference may mean other files tomorrow. */
export function canMove({ git, version, content }: ChartPlan): boolean {
  if (git) return ['branch', 'semver'].includes(git.revision.type);
  return content === undefined && !exactVersion(version) && !version.startsWith('sha256:');
}

export function isOci({ repository }: Pick<ChartPlan, 'repository'>): boolean {
  return repository.startsWith('oci://');
}

/** Every Git repository that a cluster reads, its own first. */
export function reposOf(cluster: ClusterSpec): RepoPlan[] {
  return uniqueBy([cluster.repo, ...gather(cluster.units, reposReadBy)], repoKey);
}

export function reposReadBy({ remote, releases }: UnitSpec): RepoPlan[] {
  return [remote, ...releases.map(({ chart }) => chart.git)]
    .map((one) => one?.repo)
    .filter((repo) => repo !== undefined);
}

/** Where a chart of the project is copied to, inside its unit's folder. No Manifests construct can have this name. */
export function chartFolderOf({ name }: Pick<ChartInput, 'name'>): string {
  return `_charts/${name}`;
}

/** Whether the unit needs a folder in Git for content of its own. An empty unit has one, so that it can be pruned. */
export function hasOwnFolder({ objects, kustomizeFolders, releases, remote }: UnitSpec): boolean {
  return objects.length + kustomizeFolders.length > 0 || (releases.length === 0 && !remote);
}

/** The Secret that holds the login to a chart repository. */
export function chartSecretName({ repository }: Pick<ChartPlan, 'repository'>): string {
  return `keelson-charts-${toDnsLabel(new URL(repository).hostname, 30)}-${shortHash(repository)}`;
}

/** The Secret that holds the login for an OCI artifact. */
export function imageSecretName(url: string): string {
  return `keelson-oci-${toDnsLabel(new URL(url).hostname, 30)}-${shortHash(url)}`;
}

/** The Secret that holds the login to a Git repository. */
export function gitSecretName(repo: RepoPlan, cluster: ClusterSpec): string {
  if (repo.loginSecret) return repo.loginSecret.name;
  return repoKey(repo) === repoKey(cluster.repo) ? 'keelson-git' : `keelson-git-${repoLabel(repo)}`;
}

export function secondHalfOf(unit: string): string {
  return `${unit}-config`;
}

/** Terraform installs the unit, or one of its releases, before the engine. */
export function goesBeforeEngine({ beforeEngine, releases }: UnitSpec): boolean {
  return beforeEngine || releases.some((release) => release.beforeEngine);
}

/** The names of the objects of one kind that are installed outside Git. */
export function existingNames(cluster: ClusterBase, wanted: string): string[] {
  return cluster.existing.flatMap(({ kind, name }) => (kind === wanted && name) || []);
}

/** Whether one of these names holds a variable, so that only the cluster knows what it stands for. */
export function hasVariable({ units }: ClusterBase, ...names: (string | undefined)[]): boolean {
  return names.some((name = '') => isPlaceholder(name)) && units.some(({ policy }) => policy.substitutes);
}

export function withPolicy<Unit extends UnitSpec>(unit: Unit, policy: Partial<SyncPolicy>): Unit {
  return { ...unit, policy: { ...unit.policy, ...policy } };
}

/** Those of a tenant's objects that the engine will apply. */
export function appliedForTenant({ tenant, remoteObjects = [] }: UnitSpec): PlannedObject[] {
  return tenant ? remoteObjects.filter(({ manifest }) => isWithinRights(tenant, manifest)) : [];
}
