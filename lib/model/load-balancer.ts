import { at, isKind, listAt, textAt, type Manifest } from './manifest';
import { ENVOY_GATEWAY_API } from './ref';

export const POOL_ANNOTATION = 'metallb.io/address-pool';
export const ADDRESSES_ANNOTATION = 'metallb.io/loadBalancerIPs';

/** What a LoadBalancer Service asks of MetalLB. */
export interface AddressRequest {
  readonly pool?: string;
  readonly addresses: readonly string[];
  /** Absent: the cluster's primary family. */
  readonly family?: 4 | 6;
  /** Services with the same key may share an address. */
  readonly sharingKey?: string;
}

function requestOf(service: unknown, annotations: unknown, family: unknown): AddressRequest | undefined {
  // A class hands the Service to some other load balancer.
  if (textAt(service, 'loadBalancerClass') !== undefined) return undefined;
  const annotation = (name: string): string | undefined =>
    textAt(annotations, `metallb.io/${name}`) ?? textAt(annotations, `metallb.universe.tf/${name}`);
  const addresses = annotation('loadBalancerIPs') ?? textAt(service, 'loadBalancerIP');
  return {
    pool: annotation('address-pool'),
    addresses: addresses ? addresses.split(',').map((address) => address.trim()) : [],
    family: family === 'IPv6' ? 6 : family === 'IPv4' ? 4 : undefined,
    sharingKey: annotation('allow-shared-ip'),
  };
}

/** The request of a Service, or of the Service that Envoy Gateway makes from an EnvoyProxy. */
export function addressRequestOf(manifest: Manifest): AddressRequest | undefined {
  if (isKind(manifest, '', 'Service') && at(manifest, 'spec', 'type') === 'LoadBalancer') {
    return requestOf(manifest.spec, manifest.metadata.annotations, listAt(manifest, 'spec', 'ipFamilies')[0]);
  }
  if (isKind(manifest, ENVOY_GATEWAY_API, 'EnvoyProxy')) {
    const service = at(manifest, 'spec', 'provider', 'kubernetes', 'envoyService');
    if ((textAt(service, 'type') ?? 'LoadBalancer') === 'LoadBalancer')
      return requestOf(service, at(service, 'annotations'), at(manifest, 'spec', 'ipFamily') ?? 'IPv4');
  }
  return undefined;
}
