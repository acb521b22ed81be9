import type { Values } from '../kubernetes/manifest';

/** Every chart that a built-in construct installs. */
export const CHART_PINS = {
  argoCd: { repository: 'https://argoproj.github.io/argo-helm', name: 'argo-cd', version: '10.1.1' },
  certManager: { repository: 'oci://quay.io/jetstack/charts', name: 'cert-manager', version: 'v1.21.1' },
  envoyGateway: { repository: 'oci://docker.io/envoyproxy', name: 'gateway-helm', version: 'v1.9.0' },
  flux: { repository: 'https://fluxcd-community.github.io/helm-charts', name: 'flux2', version: '2.18.3' },
  fluxInstance: { repository: 'oci://ghcr.io/controlplaneio-fluxcd/charts', name: 'flux-instance', version: '0.49.0' },
  fluxOperator: { repository: 'oci://ghcr.io/controlplaneio-fluxcd/charts', name: 'flux-operator', version: '0.49.0' },
  metalLb: { repository: 'https://metallb.github.io/metallb', name: 'metallb', version: '0.16.1' },
  monitoring: {
    repository: 'https://prometheus-community.github.io/helm-charts',
    name: 'kube-prometheus-stack',
    version: '88.5.3',
  },
  nfs: {
    repository: 'https://kubernetes-sigs.github.io/nfs-subdir-external-provisioner',
    name: 'nfs-subdir-external-provisioner',
    version: '4.0.18',
  },
  sopsOperator: {
    repository: 'https://isindir.github.io/sops-secrets-operator',
    name: 'sops-secrets-operator',
    version: '0.28.0',
  },
} as const;

/** What is installed without a chart. */
export const OTHER_PINS = {
  configSync: { github: 'GoogleContainerTools/kpt-config-sync', version: '1.22.0' },
  softServe: { image: 'ghcr.io/charmbracelet/soft-serve', version: 'v0.12.2' },
} as const;

/** The oldest Kubernetes that each pinned version runs on. Flux and Envoy Gateway say so only outside their charts. */
const MINIMUM_KUBERNETES: Readonly<Record<string, string>> = {
  'argo-cd': '>=1.25',
  'cert-manager': '>=1.22',
  'flux-instance': '>=1.33',
  flux2: '>=1.33',
  'gateway-helm': '>=1.33',
  'kube-prometheus-stack': '>=1.25',
  metallb: '>=1.19',
};

/** Undefined unless the chart is a built-in one at its pinned version. */
export function minimumKubernetesOf({ name, version }: { name: string; version: string }): string | undefined {
  const isPinned = Object.values(CHART_PINS).some((pin) => pin.name === name && pin.version === version);
  return isPinned ? MINIMUM_KUBERNETES[name] : undefined;
}

/**
 * The charts whose templates name no namespace, each with the values under which it needs none of its RoleBindings.
 * Those do name a namespace in their subjects, which is wrong once the objects have been moved.
 */
export const CHARTS_THAT_OMIT_NAMESPACE = new Map<string, Values>([
  [CHART_PINS.nfs.name, { leaderElection: { enabled: false } }],
]);

/** The Helm that Keelson is tested with. */
export const HELM_VERSION = '3.19.0';
