import gt from 'semver/functions/gt';
import gte from 'semver/functions/gte';
import valid from 'semver/functions/valid';
import minVersion from 'semver/ranges/min-version';
import validRange from 'semver/ranges/valid';
import type { HelmReleaseProps } from '../../constructs/core/helm-release';
import type { PrivateImages } from '../../constructs/core/images';
import { refuseProps } from '../../constructs/core/props';
import { CHART_PINS } from '../../model/charts/chart-pins';
import type { Origin } from '../../model/findings/finding';
import { at, textAt, type Values } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';
import { toYaml } from '../../model/text/yaml-text';
import { type FluxComponent, GIT_CLIENTS, kindsOf } from './components';
import type { FluxBootstrapProps } from './flux-bootstrap';

const DEFAULT_VERSION = '2.8.5';
const ORGANISATION = 'ghcr.io/controlplaneio-fluxcd';

function patches(
  { nodeSelector, tolerations, watchAllNamespaces }: FluxBootstrapProps,
  gitFlags: readonly string[],
): object[] {
  const add = (path: string, value: unknown): object[] =>
    value === undefined ? [] : [{ op: 'add', path: `/spec/template/spec/${path}`, value }];
  const podChanges = [
    ...add('nodeSelector', nodeSelector),
    ...add('tolerations', tolerations),
    ...add('containers/0/args/-', watchAllNamespaces === false ? '--watch-all-namespaces=false' : undefined),
  ];
  // Without this, deleting the FluxInstance would delete the CRDs, and every object of their kinds.
  const metadata = { name: 'any', annotations: { 'fluxcd.controlplane.io/prune': 'disabled' } };
  const keep = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata };
  return [
    { target: { kind: keep.kind }, patch: toYaml(keep) },
    ...(podChanges.length > 0 ? [{ target: { kind: 'Deployment' }, patch: toYaml(podChanges) }] : []),
    ...gitFlags.map((flag) => ({
      target: { kind: 'Deployment', name: `(${GIT_CLIENTS.join('|')})` },
      patch: toYaml(add('containers/0/args/-', flag)),
    })),
  ];
}

/** The first release of the operator that has each Flux which the pinned one lacks. */
const FIRST_OPERATORS: Readonly<Record<string, string>> = {
  '2.8.8': '0.50.0',
  '2.9.0': '0.53.0',
  '2.9.1': '0.54.0',
  '2.9.2': '0.55.0',
  '2.9.3': '0.56.0',
  '2.9.4': '0.58.0',
};
const NEWEST_IN_PINNED = '2.8.7';

/** The oldest Flux that the props allow, if the pinned operator lacks it. */
function newerFlux({ version, values }: FluxBootstrapProps): string | undefined {
  const wanted = validRange(textAt(values, 'instance', 'distribution', 'version') ?? version ?? DEFAULT_VERSION);
  const oldest = wanted === null ? undefined : minVersion(wanted)?.version;
  return oldest !== undefined && gt(oldest, NEWEST_IN_PINNED) ? oldest : undefined;
}

/** Each release of the operator's manifests holds the versions of Flux that came before it. */
function manifestsVersion(props: FluxBootstrapProps): string {
  const flux = newerFlux(props);
  if (flux === undefined) return CHART_PINS.fluxOperator.version;
  return (flux === '2.8.8' ? FIRST_OPERATORS[flux] : props.chart?.version) ?? CHART_PINS.fluxOperator.version;
}

export function requireInstallable(props: FluxBootstrapProps, origin: Origin): void {
  const [flux, manifests] = [newerFlux(props), manifestsVersion(props)];
  if (flux === undefined || at(props.values, 'instance', 'distribution', 'artifact') !== undefined) return;
  const [first, newest = ''] = [FIRST_OPERATORS[flux], Object.values(FIRST_OPERATORS).at(-1)];
  if (valid(manifests) !== null && (first === undefined ? gt(manifests, newest) : gte(manifests, first))) return;
  const fix = `Set "chart.version" to one release of the operator, ${first === undefined ? `newer than ${newest}` : `${first} or newer`}.`;
  refuseProps(origin, `The Flux Operator ${manifests} cannot install Flux ${flux}.`, fix);
}

/** The operator, and the FluxInstance that has it install Flux. */
export function operatorReleases(
  props: FluxBootstrapProps,
  components: readonly FluxComponent[],
  images: PrivateImages | undefined,
  gitFlags: readonly string[],
): { operator: HelmReleaseProps; instance: HelmReleaseProps } {
  const {
    version = DEFAULT_VERSION,
    nodeSelector,
    tolerations,
    clusterDomain,
    networkPolicies = true,
    multiTenant = false,
  } = props;
  const image = (upstream: string): string => images?.image(upstream) ?? upstream;
  const pod = (name: string): Values => ({
    ...(images && { image: { repository: image(`${ORGANISATION}/${name}`), pullSecrets: images.pullSecrets } }),
    ...(nodeSelector && { nodeSelector }),
    ...(tolerations && { tolerations }),
  });
  const pullSecret = images?.pullSecrets[0]?.name;
  const instance = {
    distribution: {
      version,
      registry: image('ghcr.io/fluxcd'),
      artifact: `oci://${image(`${ORGANISATION}/flux-operator-manifests`)}:v${manifestsVersion(props)}`,
      ...(pullSecret && { imagePullSecret: pullSecret, artifactPullSecret: pullSecret }),
      ...(images && { variant: 'upstream-alpine' }),
    },
    components,
    cluster: {
      networkPolicy: networkPolicies,
      multitenant: multiTenant,
      ...(clusterDomain && { domain: clusterDomain }),
    },
    kustomize: { patches: patches(props, gitFlags) },
  };
  return {
    operator: {
      chart: CHART_PINS.fluxOperator,
      values: pod('flux-operator'),
      provides: [Ref.apiGroup('fluxcd.controlplane.io')],
    },
    // The health check holds Terraform until the kinds of the root objects exist.
    instance: {
      chart: CHART_PINS.fluxInstance,
      values: { instance, healthcheck: { enabled: true, ...pod('flux-operator-cli') } },
      provides: kindsOf(components),
    },
  };
}
