import { reviewEngineCascade, reviewRootName } from '../../constructs/core/engine-rules';
import { goesBeforeEngine } from '../../model/cluster/queries';
import { certainRefs } from '../../model/cluster/spec';
import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { error, type Finding, type Subject } from '../../model/findings/finding';
import { groupOf, isKind } from '../../model/kubernetes/manifest';
import { describeObject, refKey, refOf } from '../../model/kubernetes/ref';
import { noFaults, optsOutOfSubstitution, substitute } from '../../model/kubernetes/substitution';
import { toYaml } from '../../model/text/yaml-text';
import { refusedLiberties, WITHOUT_LIBERTY } from '../../pipeline/rules/copied-folders';
import { imagesWithStamp } from './charts';
import { type FluxComponent, kindsOf } from './components';
import { ROOT } from './kustomizations';
import type { FluxSettings, FluxUnitOptions } from './options';
import { placeOf } from './releases';
import { malformedVariable, postBuildOf } from './substitution';
import { FLUX_CONTROLLERS } from './versions';

function malformedIn(content: unknown, subject: Subject, unit: PlacedUnit): Finding[] {
  const faults = noFaults();
  substitute(toYaml(content), { values: new Map(), isOpen: true }, faults);
  return malformedVariable(faults, subject, unit.name);
}

/** Without a lock only the kinds of Flux's chart are known, but they tell which controllers it runs. */
function secondControllers(unit: PlacedUnit, cluster: PlacedCluster, flux: FluxSettings): Finding[] {
  return unit.objects.flatMap((object) => {
    const { manifest } = object;
    const { name, namespace } = manifest.metadata;
    if (
      namespace !== flux.namespace ||
      !isKind(manifest, 'apps', 'Deployment') ||
      !Object.hasOwn(FLUX_CONTROLLERS, name)
    )
      return [];
    const releases = cluster.units.find((other) => other.name === cluster.engineUnit)?.releases ?? [];
    const provided = new Set(releases.flatMap(({ provides }) => certainRefs(provides).map(refKey)));
    const isInstalled = kindsOf([name as FluxComponent]).some((kind) => provided.has(refKey(kind)));
    // What a lock lists is reported with all other owners.
    if (!isInstalled || provided.has(refKey(refOf(manifest)))) return [];
    const message = `${describeObject(manifest)} has two owners: Flux's own release and "${unit.name}". They would overwrite each other.`;
    const fix = 'Remove it, and change the controller with the "values" of FluxBootstrap.';
    return error('two-owners', object, message, fix);
  });
}

/** What Flux cannot do with a unit, or must not. */
export function reviewUnit(
  unit: PlacedUnit,
  cluster: PlacedCluster,
  flux: FluxSettings,
  options: FluxUnitOptions,
): Finding[] {
  const findings = reviewRootName(unit, ROOT, 'the root Kustomization');
  findings.push(...secondControllers(unit, cluster, flux));
  findings.push(
    ...refusedLiberties(unit, 'Flux', (liberty) => (liberty === 'outside' ? undefined : WITHOUT_LIBERTY[liberty])),
  );
  findings.push(...reviewEngineCascade(unit, cluster, 'Flux'));
  const watchesOnlyItself = `Flux watches only "${flux.namespace}"`;
  if (postBuildOf(options)) {
    if (unit.name === cluster.engineUnit || goesBeforeEngine(unit)) {
      const message = `Terraform installs "${unit.name}" first, and substitutes nothing.`;
      findings.push(error('unsupported', unit, message, 'Put the values into the TypeScript.'));
    }
    findings.push(
      ...unit.objects.flatMap((object) =>
        optsOutOfSubstitution(object.manifest) ? [] : malformedIn(object.manifest, object, unit),
      ),
      ...unit.releases.flatMap((release) => malformedIn(release.values, release, unit)),
    );
    if (options.healthChecks?.length && unit.objects.some(({ manifest }) => describeObject(manifest).includes('${'))) {
      const message = 'Flux does not substitute in "healthChecks", which must name all objects of the unit.';
      findings.push(error('unsupported', unit, message, 'Keep variables out of names.'));
    }
  }
  for (const release of unit.releases) {
    findings.push(...imagesWithStamp(release));
    if (!flux.hasHelm && unit.name !== cluster.engineUnit) {
      const message = `Flux has no helm-controller here, so nothing would manage the Helm release "${release.name}".`;
      findings.push(
        error('unsupported', release, message, 'Add "helm-controller" to the "components" of FluxBootstrap.'),
      );
    }
    if (release.local && flux.multiTenant && release.namespace !== flux.namespace) {
      const message = `With "multiTenant", a release cannot read a chart from the cluster's own Git source in "${flux.namespace}".`;
      findings.push(error('unsupported', release, message, 'Give the chart a "repo" beside its "path".'));
    }
    if (placeOf(release, flux).namespace === release.namespace) continue;
    if (release.valuesFrom.length > 0) {
      const message = `${watchesOnlyItself}, so it cannot read "valuesFrom" in "${release.namespace}".`;
      findings.push(error('unsupported', release, message, 'Use "values", or turn "watchAllNamespaces" on.'));
    }
  }
  for (const object of flux.watchAllNamespaces ? [] : unit.objects) {
    const { manifest } = object;
    if (!groupOf(manifest).endsWith('.toolkit.fluxcd.io') || manifest.metadata.namespace === flux.namespace) continue;
    const message = `${watchesOnlyItself}, so it would ignore ${describeObject(manifest)}.`;
    findings.push(error('unsupported', object, message, 'Move the object there, or turn "watchAllNamespaces" on.'));
  }
  return findings;
}
