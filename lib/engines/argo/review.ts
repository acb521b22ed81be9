import { reviewRootName } from '../../core/root-name';
import { error, type Finding } from '../../model/finding';
import type { OrderedCluster, OrderedUnit } from '../../model/plan';
import { isTooLargeForClientSideApply, ROOT_APPLICATION } from './applications';
import type { ArgoUnitOptions } from './options';

/** What Argo CD cannot do with a unit, or must not. */
export function reviewUnit(
  unit: OrderedUnit,
  cluster: OrderedCluster,
  options: ArgoUnitOptions,
  projects: ReadonlySet<string>,
): Finding[] {
  const findings = reviewRootName(unit, ROOT_APPLICATION, 'the root Application');
  const { project = 'default', syncOptions = [] } = options;
  if (unit.cascades && unit.name === cluster.engineUnit) {
    findings.push(
      error(
        'unsafe-cascade',
        unit,
        'With cascadeDelete, Argo CD would delete itself halfway through deleting its Application.',
        'Leave it off; "cdktf destroy" removes Argo CD.',
      ),
    );
  }
  if (syncOptions.includes('ServerSideApply=false') && isTooLargeForClientSideApply(unit)) {
    findings.push(
      error(
        'needs-server-side-apply',
        unit,
        `"${unit.name}" has objects too large for client-side apply.`,
        'Leave ServerSideApply on.',
      ),
    );
  }
  if (project !== 'default' && !projects.has(project)) {
    findings.push(
      error(
        'missing-reference',
        unit,
        `"${unit.name}" is in the project "${project}", which "${cluster.name}" does not have.`,
        `Create it with addProject('${project}'), or declare the AppProject as existing.`,
      ),
    );
  }
  for (const release of unit.releases.filter(({ valuesFrom }) => valuesFrom.length > 0)) {
    findings.push(
      error(
        'unsupported',
        release,
        'Argo CD renders charts outside the cluster, so it cannot read "valuesFrom".',
        'Use "values", and the chart\'s option for an existing Secret.',
      ),
    );
  }
  return findings;
}
