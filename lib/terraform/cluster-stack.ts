import type { Construct } from 'constructs';
import type { Cluster } from '../constructs/core/cluster';
import { ClusterBootstrap, type BootstrapOptions } from './cluster-bootstrap';
import { DurableStack } from './state';

/** A whole stack, named after the cluster, that starts the cluster's engine. */
export class ClusterStack extends DurableStack {
  /** The stack's content. */
  readonly bootstrap: ClusterBootstrap;

  constructor(scope: Construct, cluster: Cluster, options: BootstrapOptions = {}) {
    super(scope, cluster.name);
    this.bootstrap = new ClusterBootstrap(this, 'bootstrap', { ...options, cluster });
  }
}
