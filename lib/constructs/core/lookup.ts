import type { Construct } from 'constructs';
import { refuse, type Origin } from '../../model/findings/finding';
import type { Cluster } from './cluster';

// A mark instead of instanceof: Cluster imports the constructs that look for it, so they cannot import it back.
export const CLUSTER_MARK = Symbol.for('keelson.Cluster');

export function isCluster(construct: Construct): construct is Cluster {
  return CLUSTER_MARK in construct;
}

export function enclosingCluster(scope: Construct, origin: Origin): Cluster {
  const cluster = scope.node.scopes.findLast(isCluster);
  const fix = 'Pass a Cluster, or a construct inside one, as its scope.';
  return cluster ?? refuse('misplaced', { origin }, 'This construct is not inside a Cluster.', fix);
}
