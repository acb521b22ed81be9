import { Chart } from 'cdk8s';
import type { Construct } from 'constructs';
import { refuse } from '../../model/findings/finding';
import type { FleetSource } from '../../pipeline/build-fleet';
import { FLEET_CONTEXT, type Cluster } from './cluster';
import { fleetPartsOf } from './fleet-part';
import { isCluster } from './lookup';

export function clustersIn(scope: Construct): Cluster[] {
  return isCluster(scope) ? [scope] : scope.node.children.flatMap(clustersIn);
}

/** A Fleet writes only clusters, so a Chart beside them would vanish without a word. */
function refuseStrayCharts(scope: Construct): void {
  if (Chart.isChart(scope)) {
    const message = 'This Chart is in no Cluster, so nothing would install it.';
    refuse('misplaced', { origin: { path: scope.node.path } }, message, 'Make it a Unit of a Cluster.');
  }
  if (!isCluster(scope)) scope.node.children.forEach(refuseStrayCharts);
}

/** The clusters inside `scope`, or those of them that have one of `names`. */
export function fleetSource(scope: Construct, names?: readonly string[]): FleetSource {
  if (scope.node.tryGetContext(FLEET_CONTEXT) !== undefined) refuseStrayCharts(scope);
  const clusters = clustersIn(scope);
  const chosen = new Set(clusters.filter(({ name }) => names?.includes(name) ?? true));
  const all = clustersIn(scope.node.root);
  return {
    clusters: clusters.map((cluster) => ({
      compile: (isWanted) => cluster._compile(isWanted),
      isChosen: chosen.has(cluster),
    })),
    others: all.filter((cluster) => !chosen.has(cluster)).map(({ name, directory }) => ({ name, directory })),
    findings: fleetPartsOf(scope).flatMap((part) => part.review(all)),
  };
}
