import exactVersion from 'semver/functions/valid';
import { goesBeforeEngine, isOci } from '../../model/cluster/queries';
import type { PlacedCluster, Release, ResolvedCluster, ResolvedUnit } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { error, type Finding } from '../../model/findings/finding';
import { describeRef } from '../../model/kubernetes/ref';
import { declaredNeeds, releaseNeeds } from '../order/needs';
import { Providers, type Provider } from '../order/providers';

/** A whole unit goes before the engine if the Git server in the cluster needs it. */
export function checkEarlyUnits(cluster: PlacedCluster): Finding[] {
  const findings = cluster.units
    .filter((unit) => unit.beforeEngine)
    .filter(
      ({ remote, kustomizeFolders, dependsOn }) =>
        remote !== undefined ||
        kustomizeFolders.length > 0 ||
        dependsOn.some(({ unit }) => unit === cluster.engineUnit),
    )
    .map((unit) => {
      const message = `The cluster's Git server needs "${unit.name}", which only the engine could install.`;
      return error('bootstrap-need', unit, message, 'Make it a chart or plain objects, or install it outside Git.');
    });
  if (!cluster.repo.inCluster || cluster.units.some(({ beforeEngine }) => beforeEngine)) return findings;
  return [error('bootstrap-need', cluster, `Nothing serves ${cluster.repo.url}.`, 'Add a SoftServe to the cluster.')];
}

/** Terraform installs these releases while there is no engine yet to deliver anything from Git. */
export function checkBeforeEngine(cluster: ResolvedCluster): Finding[] {
  const providers = new Providers(cluster);
  const isInstalledInTime = ({ ref, unit, release, object }: Provider, needer: Release): boolean =>
    unit.beforeEngine ||
    (release !== undefined && unit.releases.indexOf(release) < unit.releases.indexOf(needer)) ||
    (release ? release.beforeEngine || release === needer : ref.kind === 'Namespace' && object !== undefined);

  const check = (unit: ResolvedUnit, release: Release): Finding[] => {
    const findings = [...releaseNeeds(release), ...declaredNeeds(unit)]
      .filter(({ ref, optional }) => !optional && providers.of(ref).some((by) => !isInstalledInTime(by, release)))
      .map(({ ref }) => {
        const message = `Terraform installs "${release.name}" before anything is delivered from Git, but it needs ${describeRef(ref)}, which comes from Git.`;
        const fix = 'Supply it with a BootstrapSecret or a release marked "beforeEngine", or declare it as existing.';
        return error('bootstrap-need', release, message, fix);
      });
    for (const { unit: awaited } of unit.after) {
      const other = cluster.units.find(({ name }) => name === awaited);
      if (other === unit || (other && goesBeforeEngine(other))) continue;
      const message = `Terraform installs "${release.name}" before anything is delivered from Git, but it depends on "${awaited}".`;
      const fix = 'Mark the release of that unit "beforeEngine", or drop the dependency.';
      findings.push(error('bootstrap-need', release, message, fix));
    }
    if (!exactVersion(release.chart.version) && !release.chart.git) {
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
      const fix = 'Serve the chart from an OCI registry, whose password stays out of the state.';
      findings.push(error('bootstrap-need', release, message, fix));
    }
    return findings;
  };
  return gather(cluster.units, (unit) =>
    unit.releases
      .filter((release) => release.beforeEngine || unit.name === cluster.engineUnit)
      .flatMap((release) => check(unit, release)),
  );
}
