import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { type Finding, type Subject, warning } from '../../model/findings/finding';
import { formatRange, intersect, parseAddress, validRanges } from '../../model/kubernetes/addresses';
import { ADDRESSES_ANNOTATION } from '../../model/kubernetes/load-balancer';
import { isKind, isRecord, listAt, textAt, textsAt } from '../../model/kubernetes/manifest';
import { describeObject, METALLB_API } from '../../model/kubernetes/ref';
import { aboutField, aboutValue } from '../charts/objects';

// Fixed addresses that the rules for MetalLB do not see: in the values of a chart that was not read, and for Cilium.

const CILIUM_KEYS = ['lbipam.cilium.io/ips', 'io.cilium/lb-ipam-ips'];
const ADDRESS_KEYS = ['loadBalancerIP', ADDRESSES_ANNOTATION, 'metallb.universe.tf/loadBalancerIPs', ...CILIUM_KEYS];

interface Wish {
  readonly keys: readonly string[];
  readonly address: string;
}

function wishesIn(value: unknown, wanted: readonly string[], keys: readonly string[] = []): Wish[] {
  if (
    !isRecord(value) ||
    value.enabled === false ||
    value.loadBalancerClass ||
    (typeof value.type === 'string' && /^(ClusterIP|NodePort)$/.test(value.type))
  )
    return [];
  return Object.entries(value).flatMap(([key, child]) =>
    typeof child === 'string' && wanted.includes(key)
      ? child.split(',').map((address) => ({ keys: [...keys, key], address: address.trim() }))
      : wishesIn(child, wanted, [...keys, key]),
  );
}

function poolEntries({ manifest }: PlannedObject): string[] {
  if (isKind(manifest, METALLB_API, 'IPAddressPool')) return textsAt(manifest, 'spec', 'addresses');
  const blocks = isKind(manifest, 'cilium.io', 'CiliumLoadBalancerIPPool')
    ? [...listAt(manifest, 'spec', 'blocks'), ...listAt(manifest, 'spec', 'cidrs')]
    : [];
  return blocks.map(
    (block) => textAt(block, 'cidr') ?? ['start', 'stop'].flatMap((end) => textAt(block, end) ?? []).join('-'),
  );
}

export function checkUnreadAddresses(cluster: AnyCluster): Finding[] {
  const objects = objectsOf(cluster);
  const entries = gather(objects, poolEntries);
  const ranges = validRanges(entries);
  if (
    entries.length === 0 ||
    ranges.length < entries.length ||
    cluster.existing.some(({ kind }) => kind?.endsWith('Pool'))
  )
    return [];
  const judge = (subject: Subject, who: string, { address }: Wish): Finding[] => {
    const parsed = parseAddress(address);
    if (!parsed || ranges.some((range) => intersect(range, parsed))) return [];
    return [
      warning(
        'address-outside-pool',
        subject,
        `${who} asks for ${address}, which is in no pool on "${cluster.name}".`,
        `Choose from ${ranges.map(formatRange).join(', ')}, or widen a pool.`,
      ),
    ];
  };
  return [
    ...releasesOf(cluster).flatMap((release) =>
      (release.render ? [] : wishesIn(release.values, ADDRESS_KEYS)).flatMap((wish) =>
        judge(aboutValue(release, wish.keys), `Helm release "${release.name}"`, wish),
      ),
    ),
    ...objects.flatMap((object) =>
      (['Service', 'Gateway'].includes(object.manifest.kind) ? wishesIn(object.manifest, CILIUM_KEYS) : []).flatMap(
        (wish) => judge(aboutField(object, wish.keys), describeObject(object.manifest), wish),
      ),
    ),
  ];
}
