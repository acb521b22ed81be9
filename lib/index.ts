export type { AgeKey } from './constructs/core/age-key';
export { BootstrapSecret, type BootstrapSecretProps } from './constructs/core/bootstrap-secret';
export type { MoveOptions } from './constructs/core/changes';
export type { ChartFolder, HelmChart } from './constructs/core/chart-source';
export { Cluster, type ClusterNetwork, type ClusterProps } from './constructs/core/cluster';
export { GitCredentials, type GeneratedKeyOptions, type PrivateKeyOptions } from './constructs/core/git-credentials';
export { GitRepo } from './constructs/core/git-repo';
export type {
  ExistingRepoOptions,
  GitHubRepoOptions,
  GitLabRepoOptions,
  GitRepoOptions,
  HostedRepoOptions,
  InClusterRepoOptions,
} from './constructs/core/git-repo-options';
export {
  HelmRelease,
  type FolderReleaseProps,
  type HelmReleaseProps,
  type ValuesReference,
} from './constructs/core/helm-release';
export { Manifests, type ManifestsProps } from './constructs/core/manifests';
export type { ChartCredentials, ChartMirror, ImageRegistry } from './constructs/core/mirrors';
export type { ObjectPatch } from './constructs/core/patches';
export type { ChartOptions } from './constructs/core/pinned-release';
export type { RemoteSource } from './constructs/core/remote-source';
export { SecretValue, type SecretValueOptions } from './constructs/core/secret-value';
export type { ExistingSyncOptions } from './constructs/core/templates';
export { Unit, type UnitFinding, type UnitOptions, type UnitProps } from './constructs/core/unit';
export { Versions, type EnvironmentVersions } from './constructs/core/versions';
export { Rollout, type Package, type PackageSource, type RolloutProps } from './constructs/rollouts/rollout';
export {
  RolloutStrategy,
  type ClusterSelector,
  type RolloutWave,
  type SelectorRequirement,
} from './constructs/rollouts/strategy';
export { SopsSecretsOperator, type SopsSecretsOperatorProps } from './constructs/secrets/operator';
export { SopsSecret, type SopsSecretProps } from './constructs/secrets/sops-secret';
export type { TenantProps } from './constructs/tenants/options';
export { Tenant } from './constructs/tenants/tenant';
export { Fleet, type FleetProps, type TreeOptions } from './fleet';
export { readInventory, type DiscoveredCluster } from './io/inventory';
export type { ControlledFields } from './model/cluster/engine-view';
export { KeelsonError, type Finding, type Suppression, type Unchecked } from './model/findings/finding';
export type { KeyAlgorithm } from './model/git/repo';
export type { Manifest, Values } from './model/kubernetes/manifest';
export { Ref } from './model/kubernetes/ref';
export type { SynthReport } from './workflows/synth/report';

export { ArgoAppOfApps, type ArgoAppOfAppsProps } from './engines/argo/argo-app-of-apps';
export type { ArgoIgnoredDifference, ArgoProjectOptions, ArgoUnitOptions } from './engines/argo/options';
export { ConfigSync, type ConfigSyncManifest, type ConfigSyncProps } from './engines/config-sync/config-sync';
export type { ConfigSyncUnitOptions } from './engines/config-sync/options';
export type { FluxComponent, FluxVersion } from './engines/flux/components';
export { FluxBootstrap, type FluxBootstrapProps } from './engines/flux/flux-bootstrap';
export type {
  FluxDriftDetection,
  FluxHealthCheck,
  FluxHealthExpression,
  FluxUnitOptions,
  FluxVariableSource,
} from './engines/flux/options';

export { CertManager, type CertManagerProps } from './constructs/addons/cert-manager/cert-manager';
export {
  AcmeIssuer,
  CaIssuer,
  SelfSignedIssuer,
  type AcmeIssuerProps,
  type CaIssuerProps,
  type SelfSignedIssuerProps,
} from './constructs/addons/cert-manager/issuers';
export { EnvoyGatewayController, type EnvoyGatewayControllerProps } from './constructs/addons/envoy-gateway/controller';
export { EnvoyGateway } from './constructs/addons/envoy-gateway/envoy-gateway';
export type { EnvoyGatewayProps, ExposeOptions, GatewayTls } from './constructs/addons/envoy-gateway/options';
export { MetalLbBgpPeer, type MetalLbBgpPeerProps } from './constructs/addons/metallb/bgp-peer';
export { MetalLb, type MetalLbProps } from './constructs/addons/metallb/metallb';
export {
  MetalLbPool,
  type MetalLbBgpOptions,
  type MetalLbL2Options,
  type MetalLbPoolProps,
} from './constructs/addons/metallb/pool';
export { Monitoring, type MonitoringProps } from './constructs/addons/monitoring/monitoring';
export { NfsProvisioner, type NfsProvisionerProps } from './constructs/addons/nfs/nfs-provisioner';
export type { NfsStorageClass } from './constructs/addons/nfs/storage-class';
export { SoftServe, type SoftServeProps } from './constructs/addons/soft-serve/soft-serve';

// For writing add-ons and engines.
export { Engine } from './constructs/core/engine';
export type {
  AddressPool,
  Backend,
  CertificateRequest,
  EngineMetrics,
  Issuer,
  SecretHandle,
} from './constructs/core/handles';
export { privateImages, type PrivateImages } from './constructs/core/images';
export type {
  ChartPlan,
  LoginSecret,
  ObjectTemplate,
  OrderedCluster,
  OrderedUnit,
  ReleasePlan,
  RemotePlan,
  RenderedCluster,
} from './model/cluster/engine-view';
export type { RepoPlan } from './model/git/repo';
