import exactVersion from 'semver/functions/valid';
import { error, type Finding } from '../model/finding';
import { isOci, type ClusterPlan, type ReleasePlan, type UnitPlan } from '../model/plan';
import { describeRef } from '../model/ref';
import { declaredNeeds, releaseNeeds } from '../order/needs';
import { Providers, type Provider } from '../order/providers';

/** Terraform installs these releases while there is no engine yet to deliver anything from Git. */
export function checkBeforeEngine(cluster: ClusterPlan): Finding[] {
  const providers = new Providers(cluster);
  const isInstalledInTime = ({ ref, release, object }: Provider, needer: ReleasePlan): boolean =>
    release ? release.beforeEngine || release === needer : ref.kind === 'Namespace' && object !== undefined;

  const check = (unit: UnitPlan, release: ReleasePlan): Finding[] => {
    const findings = [...releaseNeeds(release), ...declaredNeeds(unit)]
      .filter(({ ref, optional }) => !optional && providers.of(ref).some((by) => !isInstalledInTime(by, release)))
      .map(({ ref }) =>
        error(
          'bootstrap-need',
          release,
          `Terraform installs "${release.name}" before anything is delivered from Git, but it needs ${describeRef(ref)}, which comes from Git.`,
          'Supply it with a BootstrapSecret or a release marked "beforeEngine", or declare it as existing.',
        ),
      );
    for (const { unit: awaited } of unit.after) {
      const other = cluster.units.find(({ name }) => name === awaited);
      if (other === unit || other?.releases.some(({ beforeEngine }) => beforeEngine)) continue;
      const message = `Terraform installs "${release.name}" before anything is delivered from Git, but it depends on "${awaited}".`;
      findings.push(
        error(
          'bootstrap-need',
          release,
          message,
          'Mark the release of that unit "beforeEngine", or drop the dependency.',
        ),
      );
    }
    if (!exactVersion(release.chart.version)) {
      const message = `Terraform installs "${release.name}", and cannot take the range "${release.chart.version}".`;
      findings.push(error('bootstrap-need', release, message, 'Name one version.'));
    }
    if (release.valuesFrom.length > 0) {
      const message = `Terraform installs "${release.name}", and cannot read "valuesFrom".`;
      findings.push(
        error('bootstrap-need', release, message, 'Use "values", with a BootstrapSecret for what is secret.'),
      );
    }
    if (release.chart.credentials && !isOci(release.chart)) {
      const message = `Terraform installs "${release.name}", and would keep the password of ${release.chart.repository} in its state.`;
      findings.push(
        error(
          'bootstrap-need',
          release,
          message,
          'Serve the chart from an OCI registry, whose password stays out of the state.',
        ),
      );
    }
    return findings;
  };
  return cluster.units.flatMap((unit) =>
    unit.releases
      .filter((release) => release.beforeEngine || unit.name === cluster.engineUnit)
      .flatMap((release) => check(unit, release)),
  );
}
