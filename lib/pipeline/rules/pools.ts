import { hasVariable, objectsOf } from '../../model/cluster/queries';
import type { ClusterBase, PlannedObject } from '../../model/cluster/spec';
import { groupBy } from '../../model/collections';
import { error, type Finding, isProblem, type Unchecked, warning, withCause } from '../../model/findings/finding';
import {
  type AddressRange,
  countAddresses,
  formatAddress,
  formatRange,
  intersect,
  parseAddress,
  parseRange,
  validRanges,
} from '../../model/kubernetes/addresses';
import { at, groupOf, isKind, listAt, type Manifest, textsAt } from '../../model/kubernetes/manifest';
import { METALLB_API } from '../../model/kubernetes/ref';
import { isMadeUp } from '../../model/text/made-up';

export interface Pool {
  readonly name: string;
  readonly object: PlannedObject;
  readonly ranges: readonly AddressRange[];
  readonly autoAssign: boolean;
  readonly avoidBuggyIps: boolean;
}

export const isPool = ({ manifest }: PlannedObject): boolean => isKind(manifest, METALLB_API, 'IPAddressPool');

export function poolsOf(cluster: ClusterBase): Pool[] {
  return objectsOf(cluster)
    .filter(isPool)
    .map((object) => ({
      name: object.manifest.metadata.name,
      object,
      ranges: validRanges(textsAt(object.manifest, 'spec', 'addresses')),
      autoAssign: at(object.manifest, 'spec', 'autoAssign') !== false,
      avoidBuggyIps: at(object.manifest, 'spec', 'avoidBuggyIPs') === true,
    }));
}

interface Holding {
  readonly range: AddressRange;
  readonly pool: Pool;
  readonly cluster: string;
}

const holdingsOf = (cluster: string, pools: readonly Pool[]): Holding[] =>
  pools.flatMap((pool) => pool.ranges.map((range) => ({ range, pool, cluster })));

/** One sweep in address order, so that a fleet on one network does not compare every pair. */
function overlaps(holdings: readonly Holding[]): [lower: Holding, upper: Holding, shared: AddressRange][] {
  const found: [Holding, Holding, AddressRange][] = [];
  let furthest: Holding | undefined;
  for (const next of holdings.toSorted(
    (a, b) => a.range.family - b.range.family || Number(a.range.first - b.range.first),
  )) {
    const shared = furthest && intersect(furthest.range, next.range);
    if (furthest && shared) found.push([furthest, next, shared]);
    if (!furthest || !shared || next.range.last > furthest.range.last) furthest = next;
  }
  return found;
}

/** The pool that someone has just added is likely further down in its file. */
function inDeclaredOrder(lower: Holding, upper: Holding): [first: Holding, second: Holding] {
  const [a, b] = [lower.pool.object.origin, upper.pool.object.origin];
  return a.file === b.file && (a.line ?? 0) > (b.line ?? 0) ? [upper, lower] : [lower, upper];
}

function wayOut(first: Holding, second: Holding, { family, ...shared }: AddressRange): string {
  const [a, b] = [first.pool.name, second.pool.name];
  const [hasBelow, hasAbove] = [second.range.first < shared.first, shared.last < second.range.last];
  if (hasBelow === hasAbove) return `Take these addresses out of "${a}" or "${b}".`;
  return hasAbove
    ? `Start "${b}" at ${formatAddress(family, shared.last + 1n)}, or shrink "${a}".`
    : `End "${b}" at ${formatAddress(family, shared.first - 1n)}, or shrink "${a}".`;
}

function overlapFinding([lower, upper, shared]: [Holding, Holding, AddressRange]): Finding {
  const [first, second] = inDeclaredOrder(lower, upper);
  const [a, b, range] = [first.pool.name, second.pool.name, formatRange(shared)];
  if (first.pool === second.pool) {
    const message = `Pool "${a}" lists ${range} twice. MetalLB would reject it.`;
    return error('pool-overlap', second.pool.object, message, 'Merge the entries.');
  }
  const message = `Pools "${a}" and "${b}" both hold ${range}. MetalLB would reject the second.`;
  return error('pool-overlap', second.pool.object, message, wayOut(first, second, shared));
}

function invalidEntries({ name, object }: Pool, cluster: ClusterBase): Finding[] {
  return textsAt(object.manifest, 'spec', 'addresses').flatMap((entry) => {
    const bare = { cause: 'MetalLB takes no bare address.', fix: `Write ${entry}/${entry.includes(':') ? 128 : 32}.` };
    const parsed = parseRange(entry);
    const problem = isProblem(parsed) ? parsed : !/[/-]/.test(entry) && bare;
    return problem && !hasVariable(cluster, entry) && !(cluster.isOpenWorld && isMadeUp(entry))
      ? error('pool-address', object, `Pool "${name}" lists "${entry}". ${problem.cause}`, problem.fix)
      : [];
  });
}

/** People write 192.168.1.240/24 to mean "from .240 on", and MetalLB takes it for the whole network. */
function hostBits({ name, object }: Pool, { isOpenWorld }: ClusterBase): Finding[] {
  return textsAt(object.manifest, 'spec', 'addresses').flatMap((entry) => {
    const [[range], written] = [validRanges([entry]), parseAddress(entry.split('/')[0]?.trim() ?? '')];
    if (!range || !written || written.first === range.first) return [];
    const startsNetwork = range.family === 4 && range.first % 256n === 0n;
    const message = `Pool "${name}" lists ${entry}, which MetalLB takes for ${formatRange(range)}.${startsNetwork ? " That includes the router's usual address." : ''}`;
    const fix = `Write the range that you mean, such as ${formatRange({ ...range, first: written.first })}.`;
    return (startsNetwork && !isOpenWorld ? error : warning)('pool-address', object, message, fix);
  });
}

function emptiness({ name, object, ranges, avoidBuggyIps }: Pool): Finding[] {
  if (ranges.length === 0 || ranges.some((range) => countAddresses(range, avoidBuggyIps) > 0n)) return [];
  const message = `Pool "${name}" has only addresses that end in .0 or .255, and "avoidBuggyIPs" leaves those out.`;
  return [error('pool-address', object, message, 'Add other addresses, or turn "avoidBuggyIPs" off.')];
}

function takenAddresses({ network }: ClusterBase, { range, pool }: Holding): Finding[] {
  const taken = [
    ...validRanges(network.nodes).map((other) => ({ other, by: 'a node' })),
    ...validRanges(network.reserved).map((other) => ({ other, by: 'a reserved range' })),
  ];
  return taken.flatMap(({ other, by }) => {
    const shared = intersect(range, other);
    if (!shared) return [];
    const message = `Pool "${pool.name}" holds ${formatRange(shared)}, which belongs to ${by}. Two machines would answer for it.`;
    return error('pool-overlap', pool.object, message, 'Move the pool to free addresses.');
  });
}

/** Those that may announce a pool. */
export function advertisementsOf(pool: string, cluster: ClusterBase): Manifest[] {
  const mayAnnounce = ({ spec }: Manifest): boolean => {
    const named = textsAt(spec, 'ipAddressPools');
    return named.length === 0 || named.includes(pool) || listAt(spec, 'ipAddressPoolSelectors').length > 0;
  };
  return objectsOf(cluster)
    .map(({ manifest }) => manifest)
    .filter(
      (manifest) =>
        manifest.kind.endsWith('Advertisement') && groupOf(manifest) === METALLB_API && mayAnnounce(manifest),
    );
}

/** Cilium announces a Service's address, whoever has assigned it. */
const letsCiliumAnnounce = ({ manifest }: PlannedObject): boolean =>
  manifest.kind === 'CiliumL2AnnouncementPolicy'
    ? at(manifest, 'spec', 'loadBalancerIPs') === true
    : /^CiliumBGP(Advertisement|PeeringPolicy)$/.test(manifest.kind);

function unannounced(cluster: ClusterBase, pools: readonly Pool[], unchecked: Unchecked[]): Finding[] {
  return pools
    .filter(({ name }) => advertisementsOf(name, cluster).length === 0)
    .flatMap(({ name, object }) => {
      if (objectsOf(cluster).some(letsCiliumAnnounce)) {
        unchecked.push({ what: `whether pool "${name}" is announced`, why: "that is up to Cilium's policies" });
        return [];
      }
      const message = `No advertisement covers pool "${name}", so nobody can reach its addresses.`;
      const fix = 'Add an L2Advertisement or a BGPAdvertisement, or use MetalLbPool.';
      // One advertisement can cover every pool.
      return withCause(warning('pool-unannounced', object, message, fix), 'no advertisement');
    });
}

export function checkPools(cluster: ClusterBase, unchecked: Unchecked[]): Finding[] {
  const pools = poolsOf(cluster);
  const holdings = holdingsOf(cluster.name, pools);
  return [
    ...pools.flatMap((pool) => [...invalidEntries(pool, cluster), ...hostBits(pool, cluster), ...emptiness(pool)]),
    ...overlaps(holdings).map(overlapFinding),
    ...holdings.flatMap((holding) => takenAddresses(cluster, holding)),
    ...unannounced(cluster, pools, unchecked),
  ];
}

/** Clusters that say they share a network may not share addresses. */
export function checkSharedNetworks(clusters: readonly ClusterBase[]): Finding[] {
  const networks = groupBy(clusters, ({ network }) => network.name ?? '');
  networks.delete('');
  return [...networks].flatMap(([network, members]) =>
    overlaps(members.flatMap((cluster) => holdingsOf(cluster.name, poolsOf(cluster))))
      .filter(([lower, upper]) => lower.cluster !== upper.cluster)
      .map(([lower, upper, shared]) => {
        const message = `Pool "${lower.pool.name}" of "${lower.cluster}" and pool "${upper.pool.name}" of "${upper.cluster}" both hold ${formatRange(shared)} on the network "${network}".`;
        return error('pool-overlap', upper.pool.object, message, 'Give each cluster addresses of its own.');
      }),
  );
}
