import { Ref } from '../../model/kubernetes/ref';
import { BootstrapSecret } from './bootstrap-secret';
import type { Unit } from './unit';

/** The cluster's private registry, as one unit sees it. */
export interface PrivateImages {
  readonly registry: string;
  /** For a pod's `imagePullSecrets`. Empty if the registry needs no login. */
  readonly pullSecrets: { name: string }[];
  /** The image's name in the private registry. */
  image(upstream: string): string;
}

/** Undefined if the cluster has no `imageRegistry`. Otherwise it also sees to the pull secret in the unit's namespace. */
export function privateImages(unit: Unit): PrivateImages | undefined {
  if (!unit.cluster._imageRegistry) return undefined;
  const { registry, pullSecret } = unit.cluster._imageRegistry;
  if (pullSecret && unit.namespace !== undefined && !unit.node.tryFindChild('PullSecret')) {
    const { name, dockerConfig } = pullSecret;
    unit.addNeeds(Ref.secret(unit.namespace, name));
    if (dockerConfig) {
      new BootstrapSecret(unit, 'PullSecret', {
        name,
        type: 'kubernetes.io/dockerconfigjson',
        data: { '.dockerconfigjson': dockerConfig },
      });
    }
  }
  return {
    registry,
    pullSecrets: pullSecret ? [{ name: pullSecret.name }] : [],
    image: (upstream) => registry + upstream.slice(upstream.indexOf('/')),
  };
}
