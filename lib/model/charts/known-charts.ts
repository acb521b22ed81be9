import { GATEWAY_API } from '../kubernetes/ref';

const FLUX = ['source', 'kustomize', 'helm', 'notification', 'image'].map((name) => `${name}.toolkit.fluxcd.io`);
const under = (domain: string, ...names: string[]): string[] => names.map((name) => `${name}.${domain}`);

/** The API groups that widely used charts bring, by the chart's name. A lock knows better. */
const GROUPS: Record<string, readonly string[]> = {
  'actions-runner-controller': ['actions.summerwind.dev'],
  'argo-cd': ['argoproj.io'],
  'argo-events': ['argoproj.io'],
  'argo-rollouts': ['argoproj.io'],
  'argo-workflows': ['argoproj.io'],
  'aws-load-balancer-controller': ['elbv2.k8s.aws', 'gateway.k8s.aws'],
  'cert-manager': ['cert-manager.io', 'acme.cert-manager.io'],
  cilium: ['cilium.io'],
  'cloudnative-pg': ['postgresql.cnpg.io'],
  contour: ['projectcontour.io'],
  crossplane: under('crossplane.io', 'pkg', 'apiextensions', 'ops', 'protection'),
  'dragonfly-operator': ['dragonflydb.io'],
  'eck-operator': under('k8s.elastic.co', 'agent', 'apm', 'beat', 'elasticsearch', 'kibana', 'logstash'),
  'emqx-operator': ['apps.emqx.io'],
  'external-dns': ['externaldns.k8s.io'],
  'external-secrets': ['external-secrets.io', 'generators.external-secrets.io'],
  flagger: ['flagger.app'],
  'flux-instance': FLUX,
  'flux-operator': ['fluxcd.controlplane.io'],
  flux2: FLUX,
  gatekeeper: under('gatekeeper.sh', 'templates', 'constraints', 'config', 'mutations'),
  'gateway-crds-helm': [GATEWAY_API, 'gateway.envoyproxy.io'],
  'gateway-helm': [GATEWAY_API, 'gateway.envoyproxy.io'],
  'gha-runner-scale-set-controller': ['actions.github.com'],
  'gpu-operator': ['nvidia.com'],
  'grafana-operator': ['grafana.integreatly.org'],
  'intel-device-plugins-operator': ['deviceplugin.intel.com'],
  karpenter: ['karpenter.sh', 'karpenter.k8s.aws'],
  keda: ['keda.sh', 'eventing.keda.sh'],
  kong: ['configuration.konghq.com'],
  'kube-prometheus-stack': ['monitoring.coreos.com'],
  kyverno: ['kyverno.io', 'policies.kyverno.io', 'wgpolicyk8s.io'],
  'linkerd-crds': ['linkerd.io', 'policy.linkerd.io'],
  longhorn: ['longhorn.io'],
  'mariadb-operator-crds': ['k8s.mariadb.com'],
  metallb: ['metallb.io', 'frrk8s.metallb.io'],
  multus: ['k8s.cni.cncf.io'],
  'node-feature-discovery': ['nfd.k8s-sigs.io'],
  'opentelemetry-operator': ['opentelemetry.io'],
  pgo: ['postgres-operator.crunchydata.com'],
  'plugin-barman-cloud': ['barmancloud.cnpg.io'],
  'postgres-operator': ['acid.zalan.do', 'zalando.org'],
  'prometheus-operator-crds': ['monitoring.coreos.com'],
  'rabbitmq-cluster-operator': ['rabbitmq.com'],
  'rook-ceph': ['ceph.rook.io', 'objectbucket.io', 'csi.ceph.io'],
  'sealed-secrets': ['bitnami.com'],
  'secrets-store-csi-driver': ['secrets-store.csi.x-k8s.io'],
  'snapshot-controller': ['snapshot.storage.k8s.io', 'groupsnapshot.storage.k8s.io'],
  'sops-secrets-operator': ['isindir.github.com'],
  'strimzi-kafka-operator': ['kafka.strimzi.io', 'core.strimzi.io'],
  'tailscale-operator': ['tailscale.com'],
  'tigera-operator': ['operator.tigera.io', 'crd.projectcalico.org', 'projectcalico.org'],
  traefik: ['traefik.io', 'traefik.containo.us', 'hub.traefik.io'],
  'traefik-crds': ['traefik.io', 'hub.traefik.io'],
  'trivy-operator': ['aquasecurity.github.io'],
  'trust-manager': ['trust.cert-manager.io'],
  'vault-secrets-operator': ['secrets.hashicorp.com'],
  velero: ['velero.io'],
  'vertical-pod-autoscaler': ['autoscaling.k8s.io'],
  'victoria-metrics-k8s-stack': ['operator.victoriametrics.com'],
  'victoria-metrics-operator': ['operator.victoriametrics.com'],
  volsync: ['volsync.backube'],
  vpa: ['autoscaling.k8s.io'],
};

/** Charts that bring no kind at all, and so cannot be where a missing one comes from. */
const WITHOUT_KINDS = [
  ...['app-template', 'authelia', 'authentik', 'cloudflared', 'coredns', 'csi-driver-smb', 'descheduler', 'gitea'],
  ...[
    'grafana',
    'ingress-nginx',
    'kubernetes-dashboard',
    'kured',
    'local-path-provisioner',
    'mariadb',
    'metrics-server',
  ],
  ...['minio', 'mysql', 'nextcloud', 'nfs-subdir-external-provisioner', 'oauth2-proxy', 'podinfo', 'postgresql'],
  ...['promtail', 'redis', 'reflector', 'reloader', 'spegel', 'valkey', 'vault'],
];

/** Undefined for a chart that is not in the table. */
export function groupsOfChart({
  name,
  repository,
  version = '',
}: {
  name: string;
  repository: string;
  version?: string;
}): readonly string[] | undefined {
  // Version 28 of Traefik's own chart came with Traefik 3, which dropped the old API group.
  if (
    name === 'traefik' &&
    repository.includes('traefik') &&
    Number(/^(?:[v^~]|>=? *)?(\d+)\b/.exec(version)?.[1]) >= 28
  )
    return GROUPS['traefik-crds'];
  // Istio's chart has a name that many others have too.
  if (name === 'base' && repository.includes('istio'))
    return under('istio.io', 'networking', 'security', 'telemetry', 'extensions');
  if (Object.hasOwn(GROUPS, name)) return GROUPS[name];
  return WITHOUT_KINDS.includes(name) ? [] : undefined;
}

/** Charts of all sorts bundle the CRDs of these. */
const OFTEN_BUNDLED = /(\.k8s\.io|\.x-k8s\.io|\.coreos\.com|\.cncf\.io)$/;

/** Some versions of these charts have the CRDs of the Gateway API too. */
export const mayBundle = (chart: string, group: string): boolean =>
  group === GATEWAY_API && /^(traefik(-crds)?|linkerd-crds)$/.test(chart);

/** The charts from which people get an API group. Empty if any chart may have it. */
export function chartsOfGroup(group: string): string[] {
  return OFTEN_BUNDLED.test(group) ? [] : Object.keys(GROUPS).filter((name) => GROUPS[name]?.includes(group));
}

/** It holds the engine's controllers and CRDs, and nothing of the user's. */
export const isEngineArtifact = (address: string): boolean => address.includes('/flux-manifests');

export const KNOWN_GROUPS: readonly string[] = [...new Set(Object.values(GROUPS).flat())];

/** Kinds of those charts that have no namespace, although their names do not say so. */
export const CLUSTER_SCOPED: Record<string, readonly string[]> = {
  'cilium.io': [
    ...['CiliumBGPAdvertisement', 'CiliumBGPClusterConfig', 'CiliumBGPPeerConfig', 'CiliumBGPPeeringPolicy'],
    ...['CiliumCIDRGroup', 'CiliumEgressGatewayPolicy', 'CiliumL2AnnouncementPolicy', 'CiliumLoadBalancerIPPool'],
  ],
  'karpenter.sh': ['NodePool'],
  'nfd.k8s-sigs.io': ['NodeFeatureRule'],
  'pkg.crossplane.io': ['Configuration', 'DeploymentRuntimeConfig', 'Function', 'Provider'],
  'tailscale.com': ['Connector', 'DNSConfig', 'ProxyClass', 'ProxyGroup', 'Recorder'],
  'templates.gatekeeper.sh': ['ConstraintTemplate'],
  'trust.cert-manager.io': ['Bundle'],
};

/** Argo's projects share one API group, so the group does not tell which chart has a kind. */
const ARGO_KINDS: Record<string, RegExp> = {
  'argo-cd': /^App(lication(Set)?|Project)$/,
  'argo-events': /^(Event(Bus|Source)|Sensor)$/,
  'argo-rollouts': /^(Rollout|Experiment|(Cluster)?Analysis\w+)$/,
  'argo-workflows': /Workflow/,
};

/** Whether a chart is known not to bring a kind of its own API group. */
export const lacksKind = (chart: string, kind: string): boolean =>
  Object.hasOwn(ARGO_KINDS, chart) && ARGO_KINDS[chart]?.test(kind) === false;
