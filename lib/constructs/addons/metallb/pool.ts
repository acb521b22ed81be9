import type { Construct } from 'constructs';
import { BgpAdvertisement } from '../../../../imports/metallb.io/bgpadvertisement';
import { IpAddressPool } from '../../../../imports/metallb.io/ipaddresspool';
import { L2Advertisement } from '../../../../imports/metallb.io/l2advertisement';
import { formatRange, parseRange, validRanges, type AddressRange } from '../../../model/kubernetes/addresses';
import { ADDRESSES_ANNOTATION, POOL_ANNOTATION } from '../../../model/kubernetes/load-balancer';
import type { AddressPool } from '../../core/handles';
import { CallSite } from '../../core/origin';
import { checkProps, parsedBy, rule, shape } from '../../core/props';
import { dnsName, flag, labels, listOf, nonEmptyListOf, optional, text, wholeNumber } from '../../core/rules';
import { Unit, UNIT_OPTION_RULES, unitOptions, type UnitOptions } from '../../core/unit';
import { bgpPeer, type MetalLbBgpPeer } from './bgp-peer';
import { metalLbNamespace, requireIpv6Bgp } from './metallb';

/** How a pool is announced with ARP and NDP. */
export interface MetalLbL2Options {
  /** @default every interface */
  readonly interfaces?: readonly string[];
  /**
   * Only nodes with these labels announce.
   * @default every node
   */
  readonly nodeSelector?: Readonly<Record<string, string>>;
}

/** How a pool is announced to routers. */
export interface MetalLbBgpOptions {
  readonly peers: readonly MetalLbBgpPeer[];
  /**
   * Such as `65535:65282`.
   * @default none
   */
  readonly communities?: readonly string[];
  /**
   * BGP's LOCAL_PREF, for peers in the cluster's own AS.
   * @default none
   */
  readonly localPref?: number;
  /**
   * Only nodes with these labels announce.
   * @default every node
   */
  readonly nodeSelector?: Readonly<Record<string, string>>;
}

/** The props of `MetalLbPool`. */
export interface MetalLbPoolProps extends UnitOptions {
  /** Single addresses, CIDRs and `first-last` ranges, IPv4 or IPv6. */
  readonly addresses: readonly string[];
  /**
   * The name of the IPAddressPool and its advertisements. When you change the id, set this to the old one.
   * @default the id
   */
  readonly poolName?: string;
  /**
   * Whether Services that name no pool get addresses from this one.
   * @default true
   */
  readonly autoAssign?: boolean;
  /**
   * Leave out IPv4 addresses that end in .0 or .255.
   * @default false
   */
  readonly avoidBuggyIPs?: boolean;
  /**
   * Announce with ARP and NDP.
   * @default on, unless `bgp` is set
   */
  readonly l2?: MetalLbL2Options;
  /** @default none */
  readonly bgp?: MetalLbBgpOptions;
}

const community = rule(
  (value) =>
    typeof value === 'string' && /^\d+:\d+$/.test(value) && value.split(':').every((half) => Number(half) < 2 ** 16),
  'It is not a BGP community.',
  'Write two numbers below 65536, like "65535:65282".',
);

const PROPS = shape<MetalLbPoolProps>({
  ...UNIT_OPTION_RULES,
  addresses: nonEmptyListOf(parsedBy(parseRange)),
  poolName: optional(dnsName),
  autoAssign: optional(flag),
  avoidBuggyIPs: optional(flag),
  l2: optional(shape<MetalLbL2Options>({ interfaces: optional(listOf(text)), nodeSelector: optional(labels) })),
  bgp: optional(
    shape<MetalLbBgpOptions>({
      peers: nonEmptyListOf(bgpPeer),
      communities: optional(listOf(community)),
      localPref: optional(wholeNumber(0, 2 ** 31 - 1)),
      nodeSelector: optional(labels),
    }),
  ),
});

/** MetalLB takes CIDRs and ranges, but no bare address. */
function forMetalLb(entry: string): string {
  const compact = entry.replace(/\s/g, '');
  return /[/-]/.test(compact) ? compact : `${compact}/${compact.includes(':') ? 128 : 32}`;
}

/** Addresses for LoadBalancer Services, and their announcement. It brings the MetalLB controller along. */
export class MetalLbPool extends Unit implements AddressPool {
  private readonly poolName: string;
  private readonly ranges: readonly AddressRange[];

  constructor(scope: Construct, id: string, props: MetalLbPoolProps) {
    checkProps(CallSite.of(scope, id), PROPS, props);
    super(scope, id, unitOptions(props));
    const { addresses, poolName = id, autoAssign, avoidBuggyIPs, bgp, l2 = bgp ? undefined : {} } = props;
    const metadata = { name: poolName, namespace: metalLbNamespace(this.cluster) };
    const announce = ({ nodeSelector }: MetalLbL2Options | MetalLbBgpOptions): object => ({
      ipAddressPools: [poolName],
      nodeSelectors: nodeSelector && [{ matchLabels: nodeSelector }],
    });
    this.poolName = poolName;
    this.ranges = validRanges(addresses);

    new IpAddressPool(this, 'Pool', {
      metadata,
      spec: { addresses: addresses.map(forMetalLb), autoAssign, avoidBuggyIPs },
    });
    if (l2)
      new L2Advertisement(this, 'L2', { metadata, spec: { ...announce(l2), interfaces: l2.interfaces?.slice() } });
    if (!bgp) return;
    if (this.ranges.some(({ family }) => family === 6)) requireIpv6Bgp(this);
    const peers = bgp.peers.map((peer) => peer._peerName);
    const spec = { ...announce(bgp), peers, communities: bgp.communities?.slice(), localPref: bgp.localPref };
    new BgpAdvertisement(this, 'Bgp', { metadata, spec });
  }

  /** The annotations that make a Service take `address`, or else any address, from this pool. */
  serviceAnnotations(address?: string): Record<string, string> {
    const [range, ...others] = this.ranges;
    const onlyAddress = range && range.first === range.last && others.length === 0 ? formatRange(range) : undefined;
    const fixed = address ?? onlyAddress;
    return { [POOL_ANNOTATION]: this.poolName, ...(fixed !== undefined && { [ADDRESSES_ANNOTATION]: fixed }) };
  }
}
