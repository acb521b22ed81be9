import { toSeconds } from '../text/duration';
import { at, isKind, type Manifest, textAt, textsAt } from './manifest';
import { ENVOY_GATEWAY_API } from './ref';

export const POOL_ANNOTATION = 'metallb.io/address-pool';
export const ADDRESSES_ANNOTATION = 'metallb.io/loadBalancerIPs';

/** What a LoadBalancer Service asks of MetalLB. */
export interface AddressRequest {
  readonly pool?: string;
  readonly addresses: readonly string[];
  /** Absent: the cluster's primary family. */
  readonly family?: 4 | 6;
  /** All families of the Service, where the manifest leaves the cluster no choice. */
  readonly families?: readonly (4 | 6)[];
  /** It names addresses both in an annotation and in `loadBalancerIP`. */
  readonly asksTwice: boolean;
  /** Services with the same key may share an address. */
  readonly sharingKey?: string;
}

type Families = Pick<AddressRequest, 'family' | 'families'>;

const FAMILIES: Partial<Record<string, readonly (4 | 6)[]>> = { IPv4: [4], IPv6: [6], DualStack: [4, 6] };

export function familiesOfService(spec: unknown): Families {
  const listed = textsAt(spec, 'ipFamilies').flatMap((name) => FAMILIES[name] ?? []);
  const policy = textAt(spec, 'ipFamilyPolicy') ?? 'SingleStack';
  if (policy === 'RequireDualStack') return { family: listed[0], families: [4, 6] };
  return { family: listed[0], families: policy === 'SingleStack' && listed.length > 0 ? listed : undefined };
}

/** Envoy listens on IPv4 by default, but only the other settings are written into its Service. */
export function familiesOfProxy(spec: unknown): Families {
  const setting = textAt(spec, 'ipFamily') ?? 'IPv4';
  const isOpen = setting === 'IPv4' || at(spec, 'provider', 'kubernetes', 'envoyService', 'patch') !== undefined;
  return { family: FAMILIES[setting]?.[0], families: isOpen ? undefined : FAMILIES[setting] };
}

export function requestOf(service: unknown, annotations: unknown, families: Families = {}): AddressRequest | undefined {
  // A class hands the Service to some other load balancer.
  if (textAt(service, 'loadBalancerClass') !== undefined) return undefined;
  const annotation = (name: string): string | undefined =>
    textAt(annotations, `metallb.io/${name}`) ?? textAt(annotations, `metallb.universe.tf/${name}`);
  const addresses = annotation('loadBalancerIPs') ?? textAt(service, 'loadBalancerIP');
  return {
    pool: annotation('address-pool'),
    addresses: addresses ? addresses.split(',').map((address) => address.trim()) : [],
    asksTwice: Boolean(annotation('loadBalancerIPs') && textAt(service, 'loadBalancerIP')),
    ...families,
    sharingKey: annotation('allow-shared-ip'),
  };
}

/** The request of a Service, or of the Service that Envoy Gateway makes from an EnvoyProxy. */
export function addressRequestOf(manifest: Manifest): AddressRequest | undefined {
  if (isKind(manifest, '', 'Service') && at(manifest, 'spec', 'type') === 'LoadBalancer') {
    return requestOf(manifest.spec, manifest.metadata.annotations, familiesOfService(manifest.spec));
  }
  if (isKind(manifest, ENVOY_GATEWAY_API, 'EnvoyProxy')) {
    const service = at(manifest, 'spec', 'provider', 'kubernetes', 'envoyService');
    if ((textAt(service, 'type') ?? 'LoadBalancer') === 'LoadBalancer')
      return requestOf(service, at(service, 'annotations'), familiesOfProxy(manifest.spec));
  }
  return undefined;
}

/** BGP takes 0, or at least 3 seconds. */
export function isHoldTime(duration: string): boolean {
  return toSeconds(duration) < 1 || toSeconds(duration) >= 3;
}
