import type { PlacedUnit } from '../../model/cluster/stages';
import { ENVOY_GATEWAY_API } from '../../model/kubernetes/ref';

// Where and how Argo CD applies. These stand apart from applications.ts, so that reading a repository need not load cdk8s.

export const ROOT_APPLICATION = 'root';
export const IN_CLUSTER = 'https://kubernetes.default.svc';

export const SERVER_SIDE = 'ServerSideApply=true';
export const ANNOTATION_LIMIT = 262_144;

/** Client-side apply copies each object into an annotation. Argo CD's own CRDs opt out of that one by one. */
export function isTooLargeForClientSideApply({ objects, releases }: PlacedUnit): boolean {
  const hasLargeCrds = releases.some(({ provides }) => provides.some(({ ref }) => ref.group === ENVOY_GATEWAY_API));
  return hasLargeCrds || objects.some(({ manifest }) => JSON.stringify(manifest).length > ANNOTATION_LIMIT);
}
