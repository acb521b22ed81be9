export { Fleet, type FleetProps, type TreeOptions } from './core/fleet';
export { Cluster, type ClusterNetwork, type ClusterProps } from './core/cluster';
export type { MoveOptions } from './core/changes';
export { Unit, type UnitFinding, type UnitOptions, type UnitProps } from './core/unit';
export { HelmRelease, type HelmChart, type HelmReleaseProps, type ValuesReference } from './core/helm-release';
export type { Manifest, Values } from './model/manifest';
export type { ControlledFields } from './model/plan';
export { Manifests, type ManifestsProps } from './core/manifests';
export { BootstrapSecret, type BootstrapSecretProps } from './core/bootstrap-secret';
export { SopsSecret, type SopsSecretProps } from './secrets/sops-secret';
export { SopsSecretsOperator, type SopsSecretsOperatorProps } from './secrets/operator';
export type { AgeKey } from './core/age-key';
export { Rollout, type Package, type PackageSource, type RolloutProps } from './rollout/rollout';
export { RolloutStrategy, type ClusterSelector, type RolloutWave, type SelectorRequirement } from './rollout/strategy';
export { readInventory, type DiscoveredCluster } from './model/inventory';
export { GitRepo } from './core/git-repo';
export type {
  GitHubRepoOptions,
  GitLabRepoOptions,
  GitRepoOptions,
  HostedRepoOptions,
  InClusterRepoOptions,
} from './core/git-repo-options';
export { GitCredentials, type GeneratedKeyOptions, type PrivateKeyOptions } from './core/git-credentials';
export type { KeyAlgorithm } from './model/repo';
export { SecretValue, type SecretValueOptions } from './core/secret-value';
export type { ChartCredentials, ChartMirror, ImageRegistry } from './core/mirrors';
export type { ChartOptions } from './core/pinned-release';
export type { ObjectPatch } from './core/patches';
export type { RemoteSource } from './core/remote-source';
export { Ref } from './model/ref';
export { KeelsonError, type Finding, type Suppression, type Unchecked } from './model/finding';
export type { SynthReport } from './synth/report';

export { ArgoAppOfApps, type ArgoAppOfAppsProps } from './engines/argo/argo-app-of-apps';
export type { ArgoIgnoredDifference, ArgoProjectOptions, ArgoUnitOptions } from './engines/argo/options';
export { FluxBootstrap, type FluxBootstrapProps } from './engines/flux/flux-bootstrap';
export type { FluxComponent, FluxVersion } from './engines/flux/components';
export type {
  FluxHealthCheck,
  FluxHealthExpression,
  FluxUnitOptions,
  FluxVariableSource,
} from './engines/flux/options';
export { ConfigSync, type ConfigSyncManifest, type ConfigSyncProps } from './engines/config-sync/config-sync';
export type { ConfigSyncUnitOptions } from './engines/config-sync/options';

export { EnvoyGateway } from './addons/envoy-gateway/envoy-gateway';
export type { EnvoyGatewayProps, ExposeOptions, GatewayTls } from './addons/envoy-gateway/options';
export { EnvoyGatewayController, type EnvoyGatewayControllerProps } from './addons/envoy-gateway/controller';
export { CertManager, type CertManagerProps } from './addons/cert-manager/cert-manager';
export {
  AcmeIssuer,
  CaIssuer,
  SelfSignedIssuer,
  type AcmeIssuerProps,
  type CaIssuerProps,
  type SelfSignedIssuerProps,
} from './addons/cert-manager/issuers';
export { Monitoring, type MonitoringProps } from './addons/monitoring/monitoring';
export { SoftServe, type SoftServeProps } from './addons/soft-serve/soft-serve';
export { MetalLb, type MetalLbProps } from './addons/metallb/metallb';
export { MetalLbBgpPeer, type MetalLbBgpPeerProps } from './addons/metallb/bgp-peer';
export {
  MetalLbPool,
  type MetalLbBgpOptions,
  type MetalLbL2Options,
  type MetalLbPoolProps,
} from './addons/metallb/pool';
export { NfsProvisioner, type NfsProvisionerProps } from './addons/nfs/nfs-provisioner';
export type { NfsStorageClass } from './addons/nfs/storage-class';

// For writing add-ons and engines.
export { Engine } from './core/engine';
export { privateImages, type PrivateImages } from './core/images';
export type { AddressPool, Backend, CertificateRequest, EngineMetrics, Issuer } from './core/handles';
export type {
  ChartPlan,
  LoginSecret,
  OrderedCluster,
  OrderedUnit,
  ReleasePlan,
  RemotePlan,
  RenderedCluster,
} from './model/plan';
export type { RepoPlan } from './model/repo';
