// What the guard remembers about pools, peers, Services and Gateways. The names of the facts are part of the plan file.

import type { Facts } from '../../model/formats/plan-record';
import { formatRange, parseAddress, validRanges } from '../../model/kubernetes/addresses';
import {
  addressRequestOf,
  familiesOfProxy,
  familiesOfService,
  requestOf,
  type AddressRequest,
} from '../../model/kubernetes/load-balancer';
import { at, groupKindOf, listAt, textAt, textsAt, type Manifest } from '../../model/kubernetes/manifest';
import { CERT_MANAGER_API, ENVOY_GATEWAY_API, GATEWAY_API, METALLB_API } from '../../model/kubernetes/ref';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { shortHash } from '../../model/text/names';

/** Lists are joined by spaces. */
export interface AddressFacts {
  /** The addresses of a pool. */
  readonly ranges?: string;
  readonly autoAssign?: 'false';
  /** The addresses that a load balancer is asked for, or `any`. Absent: MetalLB gives it none. */
  readonly asks?: string;
  readonly pool?: string;
  readonly sharingKey?: string;
  readonly ports?: string;
  /** The primary IP family, `4` or `6`. Absent: the cluster chooses. */
  readonly family?: string;
  /** Absent: a live Service keeps what it has. */
  readonly stack?: 'single' | 'dual';
  /** Of an EnvoyProxy: the name that it gives its Service. */
  readonly serviceName?: string;
  /** Of an EnvoyProxy: all Gateways of its class share one Service. */
  readonly merges?: 'true';
  readonly gatewayClass?: string;
  /** The EnvoyProxy of a Gateway or a class, as `namespace/name`. A Gateway's has no namespace. */
  readonly proxy?: string;
  /** Of a BGPPeer: the router, and a digest of what else tells two sessions with it apart. */
  readonly session?: string;
  /** Of a Certificate: the Secret in which it generates a CA. */
  readonly authority?: string;
}

export const ANY_ADDRESS = 'any';

const listOfRanges = (entries: readonly string[]): string | undefined =>
  entries.some(isPlaceholder) ? undefined : validRanges(entries).map(formatRange).join(' ');

function requestFacts(request: AddressRequest | undefined): AddressFacts {
  if (!request) return {};
  const { addresses, pool, sharingKey } = request;
  return { asks: addresses.length > 0 ? listOfRanges(addresses) : ANY_ADDRESS, pool, sharingKey };
}

const portsOf = (listeners: readonly unknown[]): string =>
  listeners.map((one) => `${at(one, 'protocol') === 'UDP' ? 'UDP' : 'TCP'}/${String(at(one, 'port'))}`).join(' ');

function serviceFacts(service: Manifest): AddressFacts {
  const { spec } = service;
  const clusterIp = textAt(spec, 'clusterIP') ?? textsAt(spec, 'clusterIPs')[0];
  if (clusterIp === 'None' || at(spec, 'type') === 'ExternalName') return {};
  const [request, policy] = [addressRequestOf(service), textAt(spec, 'ipFamilyPolicy')];
  const { family, families = [] } = familiesOfService(spec);
  // A load balancer's address must be of the Service's family, so it tells the family too.
  const [address, ...more] = clusterIp ? [clusterIp] : (request?.addresses ?? []);
  const isDual = families.length > 1 || more.length > 0;
  return {
    ...requestFacts(request),
    ports: request?.sharingKey && portsOf(listAt(spec, 'ports')),
    family: (family ?? (address && !more.length ? parseAddress(address)?.family : undefined))?.toString(),
    stack: isDual ? 'dual' : policy === 'SingleStack' ? 'single' : undefined,
  };
}

function proxyFacts(proxy: Manifest): AddressFacts {
  const { spec } = proxy;
  const service = at(spec, 'provider', 'kubernetes', 'envoyService');
  const isPatchedSingle = at(service, 'patch', 'value', 'spec', 'ipFamilyPolicy') === 'SingleStack';
  return {
    ...requestFacts(addressRequestOf(proxy)),
    family: familiesOfProxy(spec).family?.toString(),
    stack: isPatchedSingle ? 'single' : at(spec, 'ipFamily') === 'DualStack' ? 'dual' : undefined,
    serviceName: textAt(service, 'name'),
    merges: at(spec, 'mergeGateways') === true ? 'true' : undefined,
  };
}

function proxyIn(reference: unknown): string | undefined {
  if (at(reference, 'kind') !== 'EnvoyProxy') return undefined;
  return `${textAt(reference, 'namespace') ?? ''}/${textAt(reference, 'name') ?? ''}`;
}

const READERS: Partial<Record<string, (manifest: Manifest) => AddressFacts>> = {
  '/Service': serviceFacts,
  [`${ENVOY_GATEWAY_API}/EnvoyProxy`]: proxyFacts,
  [`${GATEWAY_API}/GatewayClass`]: ({ spec }) => ({ proxy: proxyIn(at(spec, 'parametersRef')) }),
  [`${GATEWAY_API}/Gateway`]: ({ spec }) => ({
    ...requestFacts(requestOf({}, at(spec, 'infrastructure', 'annotations'))),
    ports: portsOf(listAt(spec, 'listeners')),
    gatewayClass: textAt(spec, 'gatewayClassName'),
    proxy: proxyIn(at(spec, 'infrastructure', 'parametersRef')),
  }),
  [`${METALLB_API}/IPAddressPool`]: ({ spec }) => ({
    ranges: listOfRanges(textsAt(spec, 'addresses')),
    autoAssign: at(spec, 'autoAssign') === false ? 'false' : undefined,
  }),
  [`${METALLB_API}/BGPPeer`]: ({ spec }) => {
    const [router, rest] = [textAt(spec, 'peerAddress'), [at(spec, 'vrf'), listAt(spec, 'nodeSelectors')]];
    return { session: router && `${router} ${shortHash(JSON.stringify(rest))}` };
  },
  [`${CERT_MANAGER_API}/Certificate`]: ({ spec }) => ({
    authority: at(spec, 'isCA') === true ? textAt(spec, 'secretName') : undefined,
  }),
};

export function addressFactsOf(manifest: Manifest): Facts {
  const facts = READERS[groupKindOf(manifest)]?.(manifest) ?? {};
  return Object.fromEntries<string>(Object.entries(facts).filter(([, value]) => value !== undefined));
}
