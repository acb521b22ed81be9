import { reviewEngineCascade, reviewRootName } from '../../constructs/core/engine-rules';
import type { PlacedCluster, PlacedUnit, ResolvedUnit } from '../../model/cluster/stages';
import { error, type Finding, lowered, warning } from '../../model/findings/finding';
import { LIBERTIES } from '../../model/kubernetes/kustomization-fields';
import { at, isKind, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { refusedLiberties, WITHOUT_LIBERTY } from '../../pipeline/rules/copied-folders';
import { ownOptionsOf, SYNC_OPTIONS } from './annotations';
import { isTooLargeForClientSideApply, ROOT_APPLICATION } from './applying';
import type { ArgoUnitOptions } from './options';

export const HEALTH_CHECK = 'resource.customizations.health.argoproj.io_Application';

/** The user's values come last, so they can take the health check away. */
function reviewHealthCheck({ releases }: PlacedUnit): Finding[] {
  const settings = releases.map(({ values }) => at(values, 'configs', 'cm'));
  const [release] = releases;
  if (!release || settings.some((cm) => at(cm, HEALTH_CHECK) && at(cm, 'create') !== false)) return [];
  const message =
    'These values leave Argo CD without a health check for Applications. Each wave starts without waiting.';
  const fix = `Keep ${HEALTH_CHECK} in "configs.cm". If argocd-cm gets it elsewhere, suppress this.`;
  return [warning('waves-do-not-wait', release, message, fix)];
}

/** A replacement would drop the name of the volume, which the cluster has filled in. */
export function replacedClaims({ name, objects }: ResolvedUnit): Finding[] {
  return objects
    .filter(({ manifest }) => isKind(manifest, '', 'PersistentVolumeClaim') && !at(manifest, 'spec', 'volumeName'))
    .filter(({ manifest }) => !ownOptionsOf(manifest).includes('Force=true'))
    .map((claim) => {
      const message = `"${name}" has the sync option Replace=true. Once ${describeObject(claim.manifest)} is bound, the API server refuses to replace it, and every sync fails.`;
      const fix = `Take Replace=true off the unit, and put it into the annotation ${SYNC_OPTIONS} of the objects that need it.`;
      return error('immutable-field', claim, message, fix);
    });
}

function reviewCopies(unit: PlacedUnit, { units, engineUnit }: PlacedCluster): Finding[] {
  const [release] = (unit.copiedFiles.length > 0 && units.find(({ name }) => name === engineUnit)?.releases) || [];
  const options = textAt(release?.values, 'configs', 'cm', 'kustomize.buildOptions') ?? '';
  return refusedLiberties(unit, 'Argo CD', (liberty) => {
    const [option, isSet] = LIBERTIES[liberty];
    const fix = `${WITHOUT_LIBERTY[liberty]} Or add "${option}" to configs.cm["kustomize.buildOptions"] in the values of Argo CD.`;
    return isSet.test(options) ? undefined : fix;
  }).map((finding) => (release ? finding : lowered(finding, 'the Argo CD that runs may have the option')));
}

/** What Argo CD cannot do with a unit, or must not. */
export function reviewUnit(
  unit: PlacedUnit,
  cluster: PlacedCluster,
  options: ArgoUnitOptions,
  projects: ReadonlySet<string>,
): Finding[] {
  const findings = reviewRootName(unit, ROOT_APPLICATION, 'the root Application');
  const { project = 'default', syncOptions = [] } = options;
  findings.push(...reviewCopies(unit, cluster));
  if (unit.name === cluster.engineUnit) findings.push(...reviewHealthCheck(unit));
  findings.push(...reviewEngineCascade(unit, cluster, 'Argo CD'));
  if (syncOptions.includes('ServerSideApply=false') && isTooLargeForClientSideApply(unit)) {
    const message = `"${unit.name}" has objects too large for client-side apply.`;
    findings.push(error('needs-server-side-apply', unit, message, 'Leave ServerSideApply on.'));
  }
  if (syncOptions.includes('Replace=true')) findings.push(...replacedClaims(unit));
  if (project !== 'default' && !projects.has(project)) {
    const message = `"${unit.name}" is in the project "${project}", which "${cluster.name}" does not have.`;
    const fix = `Create it with addProject('${project}'), or declare the AppProject as existing.`;
    findings.push(error('missing-reference', unit, message, fix));
  }
  for (const release of unit.releases.filter(({ valuesFrom }) => valuesFrom.length > 0)) {
    const message = 'Argo CD renders charts outside the cluster, so it cannot read "valuesFrom".';
    const fix =
      'Put what is secret into a SopsSecret, and name that Secret in the chart\'s option for an existing Secret. Put the rest into "values".';
    findings.push(error('unsupported', release, message, fix));
  }
  return findings;
}
