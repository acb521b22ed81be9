import { reviewRootName } from '../../core/root-name';
import { error, type Finding } from '../../model/finding';
import { groupOf } from '../../model/manifest';
import { goesBeforeEngine, type OrderedCluster, type OrderedUnit } from '../../model/plan';
import { describeObject } from '../../model/ref';
import { ROOT } from './kustomizations';
import type { FluxSettings, FluxUnitOptions } from './options';
import { placeOf } from './releases';
import { postBuildOf } from './substitution';

/** What Flux cannot do with a unit, or must not. */
export function reviewUnit(
  unit: OrderedUnit,
  cluster: OrderedCluster,
  flux: FluxSettings,
  options: FluxUnitOptions,
): Finding[] {
  const findings = reviewRootName(unit, ROOT, 'the root Kustomization');
  const watchesOnlyItself = `Flux watches only "${flux.namespace}"`;
  if (unit.cascades && unit.name === cluster.engineUnit) {
    findings.push(
      error(
        'unsafe-cascade',
        unit,
        'With cascadeDelete, Flux would uninstall itself halfway through.',
        'Leave it off; "cdktf destroy" removes Flux.',
      ),
    );
  }
  if (postBuildOf(options)) {
    if (unit.name === cluster.engineUnit || goesBeforeEngine(unit)) {
      findings.push(
        error(
          'unsupported',
          unit,
          `Terraform installs "${unit.name}" first, and substitutes nothing.`,
          'Put the values into the TypeScript.',
        ),
      );
    }
    if (options.healthChecks?.length && unit.objects.some(({ manifest }) => describeObject(manifest).includes('${'))) {
      findings.push(
        error(
          'unsupported',
          unit,
          'Flux does not substitute in "healthChecks", which must name all objects of the unit.',
          'Keep variables out of names.',
        ),
      );
    }
  }
  for (const release of unit.releases) {
    if (placeOf(release, flux).namespace === release.namespace) continue;
    if (release.valuesFrom.length > 0) {
      findings.push(
        error(
          'unsupported',
          release,
          `${watchesOnlyItself}, so it cannot read "valuesFrom" in "${release.namespace}".`,
          'Use "values", or turn "watchAllNamespaces" on.',
        ),
      );
    }
  }
  for (const object of flux.watchAllNamespaces ? [] : unit.objects) {
    const { manifest } = object;
    if (!groupOf(manifest).endsWith('.toolkit.fluxcd.io') || manifest.metadata.namespace === flux.namespace) continue;
    findings.push(
      error(
        'unsupported',
        object,
        `${watchesOnlyItself}, so it would ignore ${describeObject(manifest)}.`,
        'Move the object there, or turn "watchAllNamespaces" on.',
      ),
    );
  }
  return findings;
}
