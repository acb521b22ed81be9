import { objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster } from '../../model/cluster/stages';
import { gather, repeats } from '../../model/collections';
import { error, type Finding } from '../../model/findings/finding';
import { parseAddress } from '../../model/kubernetes/addresses';
import { isHoldTime } from '../../model/kubernetes/load-balancer';
import { at, groupOf, listAt, type Manifest, textAt } from '../../model/kubernetes/manifest';
import { describeObject, METALLB_API } from '../../model/kubernetes/ref';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { DURATION, toSeconds } from '../../model/text/duration';

// What MetalLB's webhook refuses in peers and advertisements, although their schemas allow it.

const LISTS = ['ipAddressPools', 'ipAddressPoolSelectors', 'nodeSelectors', 'serviceSelectors', 'communities', 'peers'];

type Refusal = readonly [isRefused: unknown, cause: string, fix: string];

function ofPeer({ spec }: Manifest): Refusal[] {
  const [hold, keepalive] = ['holdTime', 'keepaliveTime']
    .map((field) => textAt(spec, field))
    .map((text) => (DURATION.test(text ?? '') ? text : undefined));
  const address = textAt(spec, 'peerAddress');
  return [
    [hold && !isHoldTime(hold), '"holdTime" is under 3 seconds', 'Use at least "3s", or "0s" for none.'],
    [
      hold && keepalive && toSeconds(keepalive) > toSeconds(hold),
      '"keepaliveTime" is longer than "holdTime"',
      'Use a third of "holdTime".',
    ],
    [
      address && !isPlaceholder(address) && !parseAddress(address),
      '"peerAddress" is not an IP address',
      'Give the address of the router, not its name.',
    ],
    [
      at(spec, 'password') && at(spec, 'passwordSecret', 'name'),
      'it has "password" and "passwordSecret"',
      'Keep "passwordSecret".',
    ],
    [
      at(spec, 'ebgpMultiHop') === true && at(spec, 'myASN') === at(spec, 'peerASN'),
      '"ebgpMultiHop" is set, but both ends are in one AS',
      'Leave it out.',
    ],
  ];
}

function refusals(object: PlannedObject): Finding[] {
  const { manifest } = object;
  const repeated = LISTS.map((field): Refusal => [
    repeats(listAt(manifest, 'spec', field), (entry) => JSON.stringify(entry)).length > 0,
    `"${field}" lists an entry twice`,
    'List each once.',
  ]);
  const isPeer = manifest.kind === 'BGPPeer';
  return [...repeated, ...(isPeer ? ofPeer(manifest) : [])]
    .filter(([isRefused]) => isRefused)
    .map(([, cause, fix]) =>
      error(
        isPeer ? 'bgp-peer' : 'invalid-field',
        object,
        `MetalLB refuses ${describeObject(manifest)}: ${cause}.`,
        fix,
      ),
    );
}

export function checkAnnouncements(cluster: AnyCluster): Finding[] {
  return gather(objectsOf(cluster), (object) => (groupOf(object.manifest) === METALLB_API ? refusals(object) : []));
}
