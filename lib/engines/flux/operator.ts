import type { HelmReleaseProps } from '../../constructs/core/helm-release';
import type { PrivateImages } from '../../constructs/core/images';
import { CHART_PINS } from '../../model/charts/chart-pins';
import type { Values } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';
import { toYaml } from '../../model/text/yaml-text';
import { chartOf, kindsOf, type FluxComponent } from './components';
import type { FluxBootstrapProps } from './flux-bootstrap';

const DEFAULT_VERSION = '2.8.5';
const ORGANISATION = 'ghcr.io/controlplaneio-fluxcd';

function patches({ nodeSelector, tolerations, watchAllNamespaces }: FluxBootstrapProps): object[] {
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
  ];
}

/** Each release of the operator's manifests holds the versions of Flux that came before it. */
function manifestsVersion({ version, chart }: FluxBootstrapProps): string {
  if (version && !chartOf(version) && chart?.version) return chart.version;
  return version === '2.8.8' ? '0.50.0' : CHART_PINS.fluxOperator.version;
}

/** The operator, and the FluxInstance that has it install Flux. */
export function operatorReleases(
  props: FluxBootstrapProps,
  components: readonly FluxComponent[],
  images: PrivateImages | undefined,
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
    kustomize: { patches: patches(props) },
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
