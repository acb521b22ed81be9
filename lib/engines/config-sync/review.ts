import { reviewRootName } from '../../constructs/core/engine-rules';
import { CHARTS_THAT_OMIT_NAMESPACE } from '../../model/charts/chart-pins';
import { existingNames, objectsOf } from '../../model/cluster/queries';
import { certainRefs } from '../../model/cluster/spec';
import type { PlacedCluster, PlacedUnit, Release } from '../../model/cluster/stages';
import { error, type Finding, type Subject, warning } from '../../model/findings/finding';
import { BUILTIN_NAMESPACES, seemsClusterScoped } from '../../model/kubernetes/builtin-kinds';
import { groupOf, isKind, type Manifest } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { objectsInChart } from '../../pipeline/charts/objects';
import { scopesOf } from '../../pipeline/order/scope';
import { dependenciesOf, dependencyName } from './annotations';
import { MAX_REPO_SYNC_NAMESPACE, OWN_NAMESPACES, ROOT } from './names';
import type { ConfigSyncUnitOptions } from './options';
import { refusalOf, refusalsIn, strayNamespace } from './refusals';

const unsupported = (subject: Subject, message: string, fix: string): Finding =>
  error('unsupported', subject, message, fix);

function reviewObjects(unit: PlacedUnit, generated: readonly Manifest[]): Finding[] {
  const isUnread = unreadFolders(unit).length > 0;
  const names = new Set([...unit.objects.map(({ manifest }) => manifest), ...generated].map(dependencyName));
  return unit.objects.flatMap((object) => {
    const what = describeObject(object.manifest);
    const hasStrayNamespace =
      object.copiedFile !== undefined && object.namesNamespace && object.manifest.metadata.namespace === undefined;
    const refusal = hasStrayNamespace ? strayNamespace('file') : refusalOf(object.manifest);
    if (refusal) return unsupported(object, `Config Sync refuses ${what}: ${refusal}.`, 'Change it, or leave it out.');
    const outside = dependenciesOf(object.manifest).find((target) => !names.has(target));
    if (outside === undefined || isUnread) return [];
    const message = `${what} depends on "${outside}", which is not in "${unit.name}". Config Sync would apply nothing of the unit.`;
    return unsupported(object, message, 'Put both into one unit, or take the annotation out.');
  });
}

function reviewChart(release: Release): Finding[] {
  return [...(release.render ? refusalsIn(release.render) : [])].flatMap(([refused, refusal]) =>
    objectsInChart(release, (one) => one === refused).map((object) => {
      const message = `Config Sync refuses ${describeObject(object.manifest)}, and with it the whole release: ${refusal}.`;
      return unsupported(object, message, 'Turn the object off in the values, or use a corrected copy of the chart.');
    }),
  );
}

/** Helm would put such an object into the release's namespace, and the other rules take it to be there. */
function reviewOmittedNamespaces(release: Release, { scope, forceChartNamespace }: ConfigSyncUnitOptions): Finding[] {
  const { chart, namespace } = release;
  const isSettled = scope === 'namespace' || forceChartNamespace !== undefined || namespace === 'default';
  if (isSettled || CHARTS_THAT_OMIT_NAMESPACE.has(chart.name)) return [];
  const [object] = objectsInChart(release, ({ omitsNamespace }) => omitsNamespace === true);
  if (!object) return [];
  const { kind, metadata } = object.manifest;
  const message = `The chart names no namespace for ${kind} ${metadata.name}. A RootSync puts such objects into "default", not "${namespace}".`;
  const fix =
    'Configure the unit with forceChartNamespace: true, which on a running cluster deletes them in "default", PVCs too. To leave them there, set it to false.';
  return [warning('unsupported', object, message, fix)];
}

/** An object gets its unit's namespace unless its kind is known to have none. */
function reviewUnknownScopes({ objects }: PlacedUnit, cluster: PlacedCluster): Finding[] {
  const suspects = objects.filter(
    ({ manifest }) => manifest.metadata.namespace !== undefined && seemsClusterScoped(manifest.kind),
  );
  if (suspects.length === 0) return [];
  const scopeOf = scopesOf(cluster);
  return suspects
    .filter(({ manifest }) => scopeOf(manifest) === undefined)
    .map((object) => {
      const { manifest } = object;
      const message = `${describeObject(manifest)} has a namespace. If its kind is cluster-scoped, Config Sync applies nothing of the unit.`;
      const ref = `Ref.kind('${groupOf(manifest)}', '${manifest.kind}', { clusterScoped: true })`;
      return warning('unsupported', object, message, `Declare the kind as ${ref}, or with false if it is namespaced.`);
    });
}

export function unreadFolders({ kustomizeFolders, objects }: PlacedUnit): string[] {
  return kustomizeFolders.filter((folder) => !objects.some(({ copiedFile }) => copiedFile === folder));
}

function reviewPruning(unit: PlacedUnit): Finding[] {
  if (unit.prune) return [];
  const cause = `Config Sync has no switch for pruning, so each object of "${unit.name}" must be marked to be kept`;
  if (unit.remote) return [unsupported(unit, `${cause}, but they are in ${unit.remote.url}.`, 'Leave "prune" on.')];
  if (unreadFolders(unit).length > 0)
    return [unsupported(unit, `${cause}, but a folder of it is not locked.`, 'Run "keelson lock".')];
  if (unit.policy.cascades)
    return [unsupported(unit, `${cause}. Removing the unit would then delete nothing.`, 'Turn "prune" on.')];
  return [];
}

function reviewSources(unit: PlacedUnit, { scope }: ConfigSyncUnitOptions): Finding[] {
  const findings = unit.releases
    .filter(({ valuesFrom }) => valuesFrom.length > 0)
    .map((release) => {
      const message =
        'Config Sync reads values only from immutable ConfigMaps beside the sync, so it cannot take "valuesFrom".';
      return unsupported(release, message, 'Use "values", and the chart\'s option for an existing Secret.');
    });
  if (unit.isSuspended)
    findings.push(
      unsupported(
        unit,
        'Config Sync cannot suspend a sync.',
        'Take "suspend" out. A unit with a "source" can be pinned to a "commit".',
      ),
    );
  if (unit.remote?.credentials)
    findings.push(
      unsupported(
        unit,
        'Config Sync cannot pull an OCI artifact with a password.',
        'Make the artifact public, or patch "spec.oci.auth" to use a Google service account.',
      ),
    );
  if (unit.remote?.revision.type === 'semver')
    findings.push(unsupported(unit, 'Config Sync cannot follow a range of tags.', 'Set "tag" in place of "semver".'));
  if (unit.remote && unit.namespace !== undefined && scope === undefined) {
    const message = `A RootSync puts objects of ${unit.remote.url} that name no namespace into "default", not "${unit.namespace}".`;
    const fix = "Configure the unit with scope: 'namespace'; or with scope: 'cluster' if they all name theirs.";
    findings.push(warning('unsupported', unit, message, fix));
  }
  return findings;
}

function reviewNamespaceScope(unit: PlacedUnit, cluster: PlacedCluster): Finding[] {
  const { name, namespace } = unit;
  const widen = "or configure the unit with scope: 'cluster'.";
  if (namespace === undefined || OWN_NAMESPACES.includes(namespace) || namespace.length > MAX_REPO_SYNC_NAMESPACE) {
    const message = `A RepoSync needs a namespace that is not Config Sync's own, of at most ${MAX_REPO_SYNC_NAMESPACE} characters.`;
    return [unsupported(unit, message, `Give "${name}" such a "namespace", ${widen}`)];
  }
  const limit = `The RepoSync of "${name}" can touch only the namespace "${namespace}"`;
  const declared = objectsOf(cluster).flatMap(({ manifest }) =>
    isKind(manifest, '', 'Namespace') ? manifest.metadata.name : [],
  );
  const known = [...BUILTIN_NAMESPACES, ...existingNames(cluster, 'Namespace'), ...declared];
  if (!known.includes(namespace)) {
    const message = `${limit}, which must be there before the unread content that creates it.`;
    return [unsupported(unit, message, `Let Keelson or a Namespace object create it, ${widen}`)];
  }
  const fix = `Move it to another unit, ${widen}`;
  const objects = unit.objects.filter(({ manifest }) => manifest.metadata.namespace !== namespace);
  const reachesBeyond = ({ pinnedVersion, provides, content }: Release): boolean =>
    pinnedVersion !== undefined ||
    [...certainRefs(provides), ...(content.inventory ?? [])].some((ref) => ref.namespace !== namespace);
  const releases = unit.releases.filter(reachesBeyond);
  return [
    ...objects.map((object) => unsupported(object, `${limit}, not ${describeObject(object.manifest)}.`, fix)),
    ...releases.map((release) => unsupported(release, `${limit}, but "${release.name}" reaches beyond it.`, fix)),
  ];
}

/** What Config Sync cannot do with a unit. `generated` is what the engine adds to the unit's folder. */
export function reviewUnit(
  unit: PlacedUnit,
  generated: readonly Manifest[],
  cluster: PlacedCluster,
  options: ConfigSyncUnitOptions,
): Finding[] {
  const findings = [...reviewObjects(unit, generated), ...reviewPruning(unit), ...reviewSources(unit, options)];
  for (const release of unit.releases)
    findings.push(...reviewChart(release), ...reviewOmittedNamespaces(release, options));
  findings.push(...reviewUnknownScopes(unit, cluster));
  findings.push(...reviewRootName(unit, ROOT.name, 'the RootSync that Terraform creates'));
  if (options.scope === 'namespace') findings.push(...reviewNamespaceScope(unit, cluster));
  else if (options.clusterRole !== undefined)
    findings.push(unsupported(unit, '"clusterRole" applies to RepoSyncs only.', "Add scope: 'namespace'."));
  return findings;
}
