import './peers';

export { ClusterBootstrap, type BootstrapOptions, type ClusterBootstrapProps } from './cluster-bootstrap';
export { ClusterStack } from './cluster-stack';
export type { Connection, DirectConnection, KubeconfigConnection } from './connection';
export { TerraformState, type TerraformStateProps } from './state';
