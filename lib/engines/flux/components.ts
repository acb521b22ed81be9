import lte from 'semver/functions/lte';
import minor from 'semver/functions/minor';
import { CHART_KINDS } from '../../../imports/chart-kinds';
import type { Ref } from '../../model/kubernetes/ref';
import { FLUX_CHARTS } from './versions';

/** A controller of Flux. */
export type FluxComponent =
  | 'source-controller'
  | 'kustomize-controller'
  | 'helm-controller'
  | 'notification-controller'
  | 'image-reflector-controller'
  | 'image-automation-controller'
  | 'source-watcher';

/** A version of Flux whose controllers Keelson knows. */
export type FluxVersion =
  `2.7.${0 | 1 | 2 | 3 | 4 | 5}` | `2.8.${0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8}` | `2.9.${0 | 1 | 2 | 3 | 4}`;

/** The API group and kinds that each controller brings. */
const KINDS: Record<FluxComponent, RegExp> = {
  'source-controller': /^source\.toolkit\./,
  'kustomize-controller': /^kustomize\./,
  'helm-controller': /^helm\./,
  'notification-controller': /^notification\./,
  'image-reflector-controller': /\/Image(Repository|Policy)$/,
  'image-automation-controller': /\/ImageUpdateAutomation$/,
  'source-watcher': /^source\.extensions\./,
};

/** The chart leaves it out by default, so it is not among the chart's generated kinds. */
const ARTIFACT_GENERATOR = { group: 'source.extensions.fluxcd.io', kind: 'ArtifactGenerator', clusterScoped: false };

/** Flux upgrades itself through a HelmRelease, so it needs all three. */
export const REQUIRED_COMPONENTS: readonly FluxComponent[] = [
  'source-controller',
  'kustomize-controller',
  'helm-controller',
];

export function kindsOf(components: readonly FluxComponent[]): Ref[] {
  return [...CHART_KINDS.flux2, ARTIFACT_GENERATOR].filter(({ group, kind }) =>
    components.some((name) => KINDS[name].test(`${group}/${kind}`)),
  );
}

/**
 * The release of the flux2 chart for a version of Flux, and the Flux that this release installs by default. The chart
 * skips some patch versions, which have the CRDs of their neighbours.
 */
export function chartOf(version: FluxVersion): { chart: string; flux: string } | undefined {
  const ofMinor = FLUX_CHARTS.filter(([, flux]) => minor(flux) === minor(version));
  const found = ofMinor.findLast(([, flux]) => lte(flux, version)) ?? ofMinor[0];
  return found && { chart: found[0], flux: found[1] };
}
