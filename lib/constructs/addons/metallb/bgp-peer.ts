import { isDeepStrictEqual } from 'node:util';
import type { Construct } from 'constructs';
import { BgpPeer } from '../../../../imports/metallb.io/bgppeer';
import { parseAddress } from '../../../model/kubernetes/addresses';
import { isHoldTime } from '../../../model/kubernetes/load-balancer';
import { DURATION } from '../../../model/text/duration';
import type { SecretHandle } from '../../core/handles';
import { CallSite } from '../../core/origin';
import { checkProps, rule, shape } from '../../core/props';
import { dnsName, flag, ipAddress, labels, optional, port, wholeNumber } from '../../core/rules';
import { nameOfSecret, secretHandle } from '../../core/secret-handle';
import { Unit, UNIT_OPTION_RULES, type UnitFinding, unitOptions, type UnitOptions } from '../../core/unit';
import { _usesFrr, metalLbNamespace, requireIpv6Bgp } from './metallb';

/** The props of `MetalLbBgpPeer`. */
export interface MetalLbBgpPeerProps extends UnitOptions {
  readonly peerAddress: string;
  readonly peerAsn: number;
  /** The AS number of the cluster's end of the session. */
  readonly myAsn: number;
  /**
   * The name of the BGPPeer. When you change the id, set this to the old one.
   * @default the id
   */
  readonly peerName?: string;
  /** @default 179 */
  readonly peerPort?: number;
  /** @default '90s' */
  readonly holdTime?: string;
  /**
   * The peer is more than one hop away.
   * @default false
   */
  readonly ebgpMultiHop?: boolean;
  /**
   * A `kubernetes.io/basic-auth` Secret in MetalLB's namespace that holds the session's password.
   * @default no password
   */
  readonly passwordSecretName?: string;
  /**
   * The Secret itself, in place of `passwordSecretName`.
   * @default none
   */
  readonly passwordSecret?: SecretHandle;
  /**
   * Only nodes with these labels connect.
   * @default every node
   */
  readonly nodeSelector?: Readonly<Record<string, string>>;
}

const asNumber = wholeNumber(1, 2 ** 32 - 1);

const PROPS = shape<MetalLbBgpPeerProps>({
  ...UNIT_OPTION_RULES,
  peerAddress: ipAddress,
  peerAsn: asNumber,
  myAsn: asNumber,
  peerName: optional(dnsName),
  peerPort: optional(port),
  holdTime: optional(
    rule(
      (value) => typeof value === 'string' && DURATION.test(value) && isHoldTime(value),
      'MetalLB takes no such hold time.',
      'Write a duration of at least "3s", or "0s" for none.',
    ),
  ),
  ebgpMultiHop: optional(flag),
  passwordSecretName: optional(dnsName),
  passwordSecret: optional(secretHandle),
  nodeSelector: optional(labels),
});

/** A router that MetalLB announces pools to. */
export class MetalLbBgpPeer extends Unit {
  constructor(
    scope: Construct,
    id: string,
    private readonly props: MetalLbBgpPeerProps,
  ) {
    checkProps(CallSite.of(scope, id), PROPS, props);
    super(scope, id, unitOptions(props));
    const { peerAddress, peerAsn, myAsn, peerPort, holdTime, ebgpMultiHop, nodeSelector } = props;
    const namespace = metalLbNamespace(this.cluster);
    if (parseAddress(peerAddress)?.family === 6) requireIpv6Bgp(this);
    const name = nameOfSecret(props.passwordSecret, props.passwordSecretName);
    const passwordSecret = name === undefined ? undefined : { name, namespace };
    const nodeSelectors = nodeSelector && [{ matchLabels: nodeSelector }];
    const spec = { peerAddress, peerAsn, myAsn, peerPort, holdTime, ebgpMultiHop, passwordSecret, nodeSelectors };
    new BgpPeer(this, 'Peer', { metadata: { name: this._peerName, namespace }, spec });
  }

  /** @internal */
  get _peerName(): string {
    return this.props.peerName ?? this.name;
  }

  /** @internal */
  protected override review(): UnitFinding[] {
    const { peerAddress, myAsn, nodeSelector } = this.props;
    const peers = this.cluster.node.findAll().filter((construct) => construct instanceof MetalLbBgpPeer);
    const usesFrr = _usesFrr(this.cluster);
    // FRR runs one instance on each node, for all peers that select it.
    const sharesNodes = ({ props: { nodeSelector: other } }: MetalLbBgpPeer): boolean =>
      isDeepStrictEqual(other, nodeSelector) || (usesFrr && (!other || !nodeSelector));
    const earlier = peers.slice(0, peers.indexOf(this)).filter(sharesNodes);
    const twin = earlier.find(({ props }) => props.peerAddress === peerAddress && (usesFrr || !nodeSelector));
    const otherAs = usesFrr && earlier.find(({ props }) => props.myAsn !== myAsn);
    const findings: UnitFinding[] = [];
    const fail = (message: string, fix: string): number =>
      findings.push({ severity: 'error', code: 'bgp-peer', message, fix });
    if (twin)
      fail(`Peer "${twin.name}" also connects to ${peerAddress}.`, 'Declare the peer once, and pass it to every pool.');
    if (otherAs) {
      const message = `"myAsn" is ${myAsn} here and ${otherAs.props.myAsn} in "${otherAs.name}".`;
      fail(message, 'FRR takes one AS number per node; use the same.');
    }

    return findings;
  }
}

export const bgpPeer = rule(
  (value) => value instanceof MetalLbBgpPeer,
  'It must be a MetalLbBgpPeer.',
  'Create one in the cluster, and pass it here.',
);
