import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import { seemsClusterScoped } from '../../model/kubernetes/builtin-kinds';
import { groupKindOf, type Manifest } from '../../model/kubernetes/manifest';
import { CERT_MANAGER_API, GATEWAY_API } from '../../model/kubernetes/ref';
import { scopesOf } from '../../pipeline/order/scope';
import type { FluxHealthExpression, FluxUnitOptions } from './options';

function onceTrue(group: string, kind: string, condition: string): FluxHealthExpression {
  const current = `status.conditions.exists(c, c.type == '${condition}' && c.status == 'True' && c.observedGeneration == metadata.generation)`;
  return { apiVersion: `${group}/v1`, kind, current };
}

/** Flux takes an object with no Ready condition for healthy, which these are not until their controller says so. */
const EXPRESSIONS = [
  onceTrue(GATEWAY_API, 'Gateway', 'Programmed'),
  // None for GatewayClass: Flux would wait for it before it applies the EnvoyProxy without which it is not accepted.
  ...['Certificate', 'ClusterIssuer', 'Issuer'].map((kind) => onceTrue(CERT_MANAGER_API, kind, 'Ready')),
];

/** The fields of a Kustomization that say when it is healthy. */
export function healthFields(
  unit: PlacedUnit,
  objects: readonly Manifest[],
  cluster: PlacedCluster,
  options: FluxUnitOptions,
): object {
  const { healthChecks = [], healthCheckExprs: declared = [] } = options;
  const isUnread = unit.remote !== undefined || unit.kustomizeFolders.length > 0;
  const kinds = new Set([...objects, ...healthChecks].map(({ kind }) => kind));
  const applicable = EXPRESSIONS.filter(({ kind }) => isUnread || kinds.has(kind));
  // Flux refuses two for one kind, whatever their versions.
  const expressions = uniqueBy([...declared, ...applicable], groupKindOf);
  // Flux ignores healthChecks when it waits for everything, so the unit's own objects join the list instead.
  const own = objects.map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
    apiVersion,
    kind,
    name,
    namespace,
  }));
  const scopeOf = healthChecks.length > 0 ? scopesOf(cluster) : undefined;
  // With a namespace, Flux would never find an object that has none.
  const extra = healthChecks.map((check) => {
    const isClusterScoped = scopeOf?.(check) ?? (check.namespace === undefined && seemsClusterScoped(check.kind));
    return { namespace: unit.namespace, ...check, ...(isClusterScoped && { namespace: undefined }) };
  });
  const healthCheckExprs = expressions.length > 0 ? expressions : undefined;
  return extra.length > 0 ? { healthChecks: [...own, ...extra], healthCheckExprs } : { wait: true, healthCheckExprs };
}
