import lte from 'semver/functions/lte';
import minor from 'semver/functions/minor';
import { CHART_KINDS } from '../../../imports/chart-kinds';
import { hostOfRepo } from '../../hosts/index';
import { reposReadBy } from '../../model/cluster/queries';
import type { PlacedCluster } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { warning, type Finding } from '../../model/findings/finding';
import type { RepoPlan } from '../../model/git/repo';
import type { Ref } from '../../model/kubernetes/ref';
import { FLUX_CHARTS, FLUX_RELEASES } from './versions';

/** A controller of Flux. */
export type FluxComponent =
  | 'source-controller'
  | 'kustomize-controller'
  | 'helm-controller'
  | 'notification-controller'
  | 'image-reflector-controller'
  | 'image-automation-controller'
  | 'source-watcher';

/** A release of Flux, such as `2.8.5`. */
export type FluxVersion = `${number}.${number}.${number}`;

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

/** As for "flux bootstrap". */
export const REQUIRED_COMPONENTS: readonly FluxComponent[] = ['source-controller', 'kustomize-controller'];
export const USUAL_COMPONENTS: readonly FluxComponent[] = [
  ...REQUIRED_COMPONENTS,
  'helm-controller',
  'notification-controller',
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
  if (!Object.hasOwn(FLUX_RELEASES, version)) return undefined;
  const ofMinor = FLUX_CHARTS.filter(([, flux]) => minor(flux) === minor(version));
  const found = ofMinor.findLast(([, flux]) => lte(flux, version)) ?? ofMinor[0];
  return found && { chart: found[0], flux: found[1] };
}

export const GIT_CLIENTS: readonly string[] = ['source-controller', 'image-automation-controller'];

/** A host that has only RSA keys refuses the SHA-1 signature that these controllers would ask for. */
export function gitFlagsFor(repo: RepoPlan): string[] {
  return repo.protocol === 'ssh' && hostOfRepo(repo)?.keyAlgorithm
    ? ['--ssh-hostkey-algos=rsa-sha2-512,rsa-sha2-256,ssh-ed25519,ecdsa-sha2-nistp256']
    : [];
}

/** Flux is declared before the units, so it gets those flags only for the cluster's own repository. */
export function checkGitFlags({ units, engineUnit }: PlacedCluster): Finding[] {
  const values = units.find(({ name }) => name === engineUnit)?.releases.map((release) => release.values);
  if (!values) return [];
  return gather(units, (unit) =>
    gather(reposReadBy(unit), (repo) => {
      const [flag] = gitFlagsFor(repo);
      if (flag === undefined || JSON.stringify(values).includes('--ssh-hostkey-algos')) return [];
      const message = `The host of ${repo.url} refuses the way in which Flux connects by default.`;
      return [
        warning(
          'unsupported',
          unit,
          message,
          `Use HTTPS, or give the source-controller the argument ${flag} in the "values" of FluxBootstrap.`,
        ),
      ];
    }),
  );
}
