import type { PlannedObject } from '../../model/cluster/spec';
import type { RepositoryCluster, RepositoryUnit } from '../../model/cluster/stages';
import { reachable } from '../../model/collections';
import { type Finding, type Unchecked, warning, withCause } from '../../model/findings/finding';
import { isKind, type Manifest } from '../../model/kubernetes/manifest';
import { describeObject, Ref } from '../../model/kubernetes/ref';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { isMadeUp } from '../../model/text/made-up';
import { hasOpenGaps } from '../../pipeline/rules/gaps';
import { inUnreadPart } from '../../pipeline/rules/suppliers';
import { aboutLack } from '../../pipeline/rules/unmet-needs';
import { ARGO_API } from './read';

// Argo CD does not sync an Application until its project exists.

const APPLIES_PROJECTS = /\b(kubectl|oc) (apply|create)\b.*project|\bproj create\b|argocd_project|additionalProjects/i;

export const projectRef = ({ manifest }: PlannedObject, name: string): Ref =>
  Ref.object(ARGO_API, 'AppProject', manifest.metadata.namespace, name);

const isProject = ({ manifest }: PlannedObject, name: string): boolean =>
  isKind(manifest, ARGO_API, 'AppProject') && manifest.metadata.name === name;

const holdsProject = ({ objects }: RepositoryUnit, name: string): boolean =>
  objects.some((one) => isProject(one, name));

/** Where only people apply a project, the cluster has whichever version they applied last. */
export function rivalProjects(
  application: PlannedObject,
  name: string,
  cluster: RepositoryCluster,
  around: readonly RepositoryUnit[],
): readonly Manifest[] {
  const isSynced = around.some((unit) => unit.sync && holdsProject(unit, name));
  return isSynced || !cluster.isOpenWorld ? [] : (cluster.versionsOf?.(projectRef(application, name)) ?? []);
}

export function missingProject(
  application: PlannedObject,
  name: string,
  cluster: RepositoryCluster,
  around: readonly RepositoryUnit[],
  unchecked: Unchecked[],
): Finding[] {
  const ref = projectRef(application, name);
  const mayMake = (unit: RepositoryUnit): boolean =>
    (hasOpenGaps(unit) && (unit.defaultNamespace === ref.namespace || /project|argo|root|boot/.test(unit.name))) ||
    unit.releases.some(
      ({ render, values, chart }) =>
        !render && /argo|project/.test(chart.name) && JSON.stringify(values).includes(`"${name}"`),
    );
  if (name === 'default' || isPlaceholder(name) || isMadeUp(name)) return [];
  const trace = cluster.traceOf?.(ref);
  const maker = trace?.leftOutFile === undefined ? around.find(mayMake) : undefined;
  const why = trace?.why ?? inUnreadPart(maker);
  if (why !== undefined) {
    unchecked.push({ what: `whether the AppProject "${name}" exists`, why });
    return [];
  }
  const lack = trace?.hint ? `which this cluster does not get. ${trace.hint}` : 'which is not in this repository.';
  const message = `${describeObject(application.manifest)} is in the project "${name}", ${lack}`;
  const fix = 'Add the AppProject. If it is made outside Git, suppress this.';
  return [aboutLack(withCause(warning('missing-reference', application, message, fix), 'AppProject'), ref)];
}

/** The project is in Git, but only below the Application that needs it. */
export function lateProject(application: PlannedObject, name: string, cluster: RepositoryCluster): Finding[] {
  const isWithEntry = cluster.preinstalled.some((ref) => ref.kind === 'AppProject' && ref.name === name);
  if (name === 'default' || isWithEntry) return [];
  const { units, neighbours = [] } = cluster;
  const childrenOf = (parent: RepositoryUnit): RepositoryUnit[] => units.filter((unit) => unit.parent === parent.name);
  const own = units.filter(({ sync }) => sync === application.manifest);
  // Whoever applies a root by hand may apply its folder too.
  const isChild = ({ parent }: RepositoryUnit): boolean => units.some(({ name, sync }) => name === parent && sync);
  const below = reachable([...own.filter(isChild), ...own.flatMap(childrenOf)], childrenOf);
  if (below.size === 0) return [];
  const holders = [...units, ...neighbours].filter((unit) => holdsProject(unit, name));
  const [holder] = holders;
  if (!holder || !holders.every((unit) => below.has(unit))) return [];
  const file = holder.objects.find((one) => isProject(one, name))?.origin.file;
  const isAppliedFirst = cluster.traceOf?.(projectRef(application, name), file)?.basis === 'file';
  if (isAppliedFirst || cluster.filesWith?.(APPLIES_PROJECTS).length) return [];
  const message = `${describeObject(application.manifest)} is in the project "${name}", which "${holder.name}" creates only afterwards. On a new cluster each waits for the other.`;
  const fix = 'Put the Application into the project "default", or apply that AppProject together with it.';
  return [warning('reference-order', application, message, fix)];
}
