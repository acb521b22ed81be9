import { hasVariable, objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster } from '../../model/cluster/stages';
import { repeats, uniqueBy } from '../../model/collections';
import { asBlank, blankIn } from '../../model/findings/blanks';
import { error, type Finding, warning } from '../../model/findings/finding';
import {
  type AddressRange,
  countAddresses,
  formatRange,
  intersect,
  parseAddress,
  validRanges,
} from '../../model/kubernetes/addresses';
import { proxyOf } from '../../model/kubernetes/gateway-api';
import { ADDRESSES_ANNOTATION, type AddressRequest, addressRequestOf } from '../../model/kubernetes/load-balancer';
import { at, isKind, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { describeObject, GATEWAY_API, METALLB_API, refKey, refOf } from '../../model/kubernetes/ref';
import { selects } from '../../model/kubernetes/selector';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { advertisementsOf, type Pool, poolsOf } from './pools';

interface Claim extends AddressRequest {
  readonly object: PlannedObject;
  readonly label: string;
  /** The Service, or the EnvoyProxy from which one is made. */
  readonly source: Manifest;
  /** MetalLB shares an address only between Services that agree on this. Undefined: it cannot be known. */
  readonly backends?: string;
}

/** Under the Local traffic policy only nodes with a backend announce the address, so the pods matter. */
function backendsOf(source: Manifest, label: string): string | undefined {
  if (source.kind === 'EnvoyProxy') {
    const service = at(source, 'spec', 'provider', 'kubernetes', 'envoyService');
    const policy = textAt(service, 'externalTrafficPolicy') ?? 'Local';
    if (at(service, 'patch') || isPlaceholder(policy)) return undefined;
    return policy === 'Local' ? label : '';
  }
  const policy = textAt(source, 'spec', 'externalTrafficPolicy') ?? 'Cluster';
  if (policy === 'Cluster') return '';
  const selector = Object.entries(at(source, 'spec', 'selector') ?? {})
    .map((entry) => entry.join('='))
    .sort()
    .join();
  return isPlaceholder(policy + selector) ? undefined : selector;
}

function claimsOf(cluster: AnyCluster): Claim[] {
  const objects = objectsOf(cluster).filter(
    ({ manifest }) => ['Gateway', 'GatewayClass', 'EnvoyProxy'].includes(manifest.kind) || addressRequestOf(manifest),
  );
  const byKey = new Map(objects.map(({ manifest }) => [refKey(refOf(manifest)), manifest]));
  const services = objects.flatMap((object) => {
    const { manifest } = object;
    const source = isKind(manifest, GATEWAY_API, 'Gateway')
      ? proxyOf(manifest, (ref) => byKey.get(refKey(ref)))
      : manifest.kind === 'Service' && manifest;
    const request = source && addressRequestOf(source);
    if (!request) return [];
    // Merged Gateways share one Service.
    const service = at(source, 'spec', 'mergeGateways') === true ? source : manifest;
    const label = describeObject(manifest);
    return {
      claim: { ...request, object, label, source, backends: backendsOf(source, label) },
      key: refKey(refOf(service)),
    };
  });
  return uniqueBy(services, ({ key }) => key).map(({ claim }) => claim);
}

const holds = (pool: Pool, address: AddressRange): boolean =>
  pool.ranges.some((range) => intersect(range, address)) && countAddresses(address, pool.avoidBuggyIps) > 0n;

const fixedAddresses = (claim: Claim): AddressRange[] => claim.addresses.flatMap((text) => parseAddress(text) ?? []);

function outsidePools(claim: Claim, pools: readonly Pool[], cluster: string, othersExist: boolean): Finding[] {
  const named = pools.find(({ name }) => name === claim.pool);
  // A named pool that is not in Git is the order's concern.
  if (!named && (othersExist || claim.pool !== undefined)) return [];
  const candidates = named ? [named] : pools;
  return claim.addresses.flatMap((text) => {
    const address = parseAddress(text);
    if (address && candidates.some((pool) => holds(pool, address))) return [];
    const where = named ? `pool "${named.name}" does not hand out` : `is in no pool on "${cluster}"`;
    const choices = candidates.flatMap(({ ranges }) => ranges.map(formatRange)).join(', ');
    const message = `${claim.label} asks for ${text}, which ${where}.`;
    const finding = error('address-outside-pool', claim.object, message, `Choose from ${choices}, or widen a pool.`);
    const blank = address ? undefined : blankIn(text);
    return blank === undefined ? finding : asBlank(finding, blank);
  });
}

/** MetalLB takes a list of addresses only if it has one for each family of the Service. */
function wrongFamilies(claim: Claim): Finding[] {
  const { families, addresses, label, object } = claim;
  const asked = fixedAddresses(claim).map(({ family }) => family);
  if (!families || asked.length === 0 || asked.length < addresses.length) return [];
  if (asked.toSorted().join() === families.toSorted().join()) return [];
  const names = families.map((family) => `IPv${family}`).join(' and ');
  const message = `${label} is ${names}, but asks for ${addresses.join(', ')}. MetalLB would give it no address.`;
  const fix = `List one address of each family in ${ADDRESSES_ANNOTATION}, and no other.`;
  return [error('address-family', object, message, fix)];
}

/** A Service that names no family gets those of the cluster, which only its nodes and pools hint at. */
function likelyFamilies(claim: Claim, pools: readonly Pool[], { network }: AnyCluster): Finding[] {
  const { families, family, label, object, source, addresses } = claim;
  const asked = fixedAddresses(claim).map((address) => address.family);
  if (claim.asksTwice) {
    const message = `${label} has both "loadBalancerIP" and the annotation ${ADDRESSES_ANNOTATION}. MetalLB would give it no address.`;
    return [error('address-family', object, message, 'Keep only the annotation.')];
  }
  if (families || asked.length === 0 || at(source, 'spec', 'provider', 'kubernetes', 'envoyService', 'patch'))
    return [];
  const hints = new Set(
    (network.nodes.length > 0 ? validRanges(network.nodes) : pools.flatMap(({ ranges }) => ranges)).map(
      (range) => range.family,
    ),
  );
  const prefersBoth = at(source, 'spec', 'ipFamilyPolicy') === 'PreferDualStack';
  const isService = source.kind === 'Service';
  const found = (report: typeof error, why: string, fix: string): Finding[] => [
    report(
      'address-family',
      object,
      `${label} asks for ${addresses.join(', ')}, but ${why}. MetalLB would then give it no address.`,
      fix,
    ),
  ];
  if (asked.length > 1)
    return prefersBoth
      ? []
      : found(
          error,
          'has only one IP family',
          isService ? 'Set "ipFamilyPolicy" to RequireDualStack.' : 'Set "ipFamily" to DualStack.',
        );
  if (prefersBoth)
    return hints.size > 1
      ? found(
          warning,
          'gets both IP families if the cluster has both',
          'List one address of each family, or take "ipFamilyPolicy" out.',
        )
      : [];
  return asked[0] === 6 && family !== 6 && hints.has(4)
    ? found(
        warning,
        'is IPv4 unless the cluster has IPv6 first',
        isService ? 'Set "ipFamilies" to [IPv6].' : 'Set "ipFamily" to IPv6.',
      )
    : [];
}

function portsOf({ object: { manifest } }: Claim): string[] {
  return [...listAt(manifest, 'spec', 'ports'), ...listAt(manifest, 'spec', 'listeners')].map((entry) => {
    const protocol = textAt(entry, 'protocol') ?? '';
    return `${['UDP', 'SCTP'].includes(protocol) ? protocol : 'TCP'}/${String(at(entry, 'port'))}`;
  });
}

/** Under the Local traffic policy, only a node that runs one of the proxy's pods announces its address. */
function awayFromAnnouncers(claim: Claim, pools: readonly Pool[], cluster: AnyCluster): Finding[] {
  const { source, backends, label, object } = claim;
  const settings = at(source, 'spec', 'provider', 'kubernetes');
  if (source.kind !== 'EnvoyProxy' || !backends || at(settings, 'envoyDaemonSet')) return [];
  const [pod, patch] = ['pod', 'patch'].map((field) => at(settings, 'envoyDeployment', field));
  const selectors = pools
    .filter(({ name, autoAssign }) => (claim.pool === undefined ? autoAssign : name === claim.pool))
    .flatMap(({ name }) => advertisementsOf(name, cluster))
    .map(({ spec }) => listAt(spec, 'nodeSelectors'));
  const labels = (at(pod, 'nodeSelector') ?? {}) as Record<string, string>;
  const fits = (some: readonly unknown[]): boolean =>
    some.length === 0 || some.some((selector) => selects(selector, labels));
  if (selectors.length === 0 || selectors.some(fits) || patch || at(pod, 'affinity')) return [];
  const message = `Only some nodes announce the address of ${label}, and only while they run one of its pods. Those pods may land on other nodes.`;
  const fix = 'Give the gateway the "nodeSelector" of its pool, or make its workload a DaemonSet.';
  return [warning('pool-unannounced', object, message, fix)];
}

function claimedTwice(claims: readonly Claim[]): Finding[] {
  const wishes = claims.flatMap((claim) =>
    fixedAddresses(claim).map((address) => ({ claim, address: formatRange(address) })),
  );
  const ports = wishes.flatMap((wish) => [...new Set(portsOf(wish.claim))].map((port) => ({ ...wish, port })));
  const samePorts = repeats(
    ports,
    ({ address, port, claim }) => `${address} ${port} ${claim.sharingKey ?? claim.label} ${claim.backends ?? ''}`,
  ).map(([{ claim: first }, { claim, address, port }]) => {
    const message = `${claim.label} and ${first.label} share ${address}, and both use the port ${port}.`;
    return error('address-taken', claim.object, message, 'Give each another port, or an address of its own.');
  });
  const unshared = repeats(wishes, ({ address }) => address).flatMap(([{ claim: first }, { claim, address }]) => {
    const taken = `${claim.label} asks for ${address}, which is already claimed by ${first.label}.`;
    if (first.sharingKey === undefined || first.sharingKey !== claim.sharingKey)
      return error('address-taken', claim.object, taken, 'Give each an address of its own.');
    if (first.backends === undefined || claim.backends === undefined || first.backends === claim.backends) return [];
    const message = `${taken} With externalTrafficPolicy Local, MetalLB shares an address only if both have that policy and one selector.`;
    const fix = 'Set the policy of both to Cluster, or give each an address of its own.';
    return error('address-taken', claim.object, message, fix);
  });
  return [...unshared, ...samePorts];
}

/** Whether `pools` have room for the claims that name an address in them, and for `floating`, which take any. */
function capacityIn(
  family: 4 | 6,
  pools: readonly Pool[],
  claims: readonly Claim[],
  floating: readonly Claim[],
): Finding[] {
  const waiting = uniqueBy(floating, ({ sharingKey, backends = '', label }) =>
    sharingKey === undefined ? label : `${sharingKey} ${backends}`,
  );
  const last = waiting.at(-1);
  if (!last) return [];
  const wished = claims.flatMap((claim) => fixedAddresses(claim).map((address) => ({ claim, address })));
  const fixed = uniqueBy(wished, ({ address }) => formatRange(address)).filter(({ address }) =>
    pools.some((pool) => holds(pool, address)),
  );
  const size = pools
    .flatMap((pool) => pool.ranges.map((range) => countAddresses(range, pool.avoidBuggyIps)))
    .reduce((a, b) => a + b, 0n);
  const wanted = fixed.length + waiting.length;
  const names = pools.map(({ name }) => `"${name}"`).join(', ');
  if (BigInt(wanted) > size) {
    const users = [...fixed.map(({ claim }) => claim), ...waiting].map(({ label }) => label).join(', ');
    const message = pools.length
      ? `${wanted} IPv${family} addresses are wanted from ${names}, where there ${size === 1n ? 'is' : 'are'} ${size}: ${users}. One would stay pending.`
      : `${last.label} names no pool, and no pool assigns addresses by itself. It would stay pending.`;
    const fix = 'Widen a pool, or send a Service to another one. An IPv6 gateway must name its address.';
    return [error('pool-exhausted', last.object, message, fix)];
  }
  // MetalLB hands out the lowest free address, whatever a Service that comes later will ask for.
  const isAmongFirst = (address: AddressRange): boolean =>
    pools.some(
      ({ ranges: [range] }) => range && intersect(range, address) && address.first - range.first < waiting.length,
    );
  return fixed
    .filter(({ address }) => isAmongFirst(address))
    .map(({ claim, address }) => {
      const message = `${claim.label} asks for ${formatRange(address)}, but ${last.label} gets that address if it starts first.`;
      const fix = 'Choose an address at the end of the pool, or put it in a pool with autoAssign: false.';
      return warning('address-race', claim.object, message, fix);
    });
}

function capacity(pools: readonly Pool[], claims: readonly Claim[], floating: readonly Claim[]): Finding[] {
  const primary = pools.some(({ ranges }) => ranges.some(({ family }) => family === 4)) ? 4 : 6;
  return ([4, 6] as const).flatMap((family) => {
    const ofFamily = pools.map((pool) => ({ ...pool, ranges: pool.ranges.filter((range) => range.family === family) }));
    return capacityIn(
      family,
      ofFamily,
      claims,
      floating.filter((claim) => (claim.families ?? [claim.family ?? primary]).includes(family)),
    );
  });
}

/** What LoadBalancer Services and Gateways ask of the cluster's MetalLB pools. */
export function checkAddressClaims(cluster: AnyCluster): Finding[] {
  const pools = poolsOf(cluster);
  if (pools.length === 0) return [];
  const claims = claimsOf(cluster).filter(
    ({ pool, addresses, sharingKey }) => !hasVariable(cluster, pool, sharingKey, ...addresses),
  );
  if (pools.some(({ object }) => isPlaceholder(JSON.stringify(object.manifest.spec ?? null))))
    return claimedTwice(claims);
  const othersExist = cluster.existing.some(({ group, name }) => group === METALLB_API && name !== undefined);
  const floatingIn = (among: readonly Pool[]): Claim[] =>
    claims.filter(({ pool, addresses }) => addresses.length === 0 && among.some(({ name }) => name === pool));
  const anywhere = othersExist
    ? []
    : claims.filter(({ pool, addresses }) => pool === undefined && addresses.length === 0);
  const automatic = pools.filter(({ autoAssign }) => autoAssign);
  const findings = [
    ...claims.flatMap((claim) => outsidePools(claim, pools, cluster.name, othersExist)),
    ...claims.flatMap(wrongFamilies),
    ...claims.flatMap((claim) => [
      ...likelyFamilies(claim, pools, cluster),
      ...awayFromAnnouncers(claim, pools, cluster),
    ]),
    ...claimedTwice(claims),
    ...(anywhere.length > 0 ? capacity(automatic, claims, [...floatingIn(automatic), ...anywhere]) : []),
    ...pools.flatMap((pool) => capacity([pool], claims, floatingIn([pool]))),
  ];
  return uniqueBy(
    findings,
    ({ code, path, message }) => `${code} ${path ?? ''} ${code === 'address-race' ? '' : message}`,
  );
}
