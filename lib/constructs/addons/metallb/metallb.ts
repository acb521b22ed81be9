import { Lazy } from 'cdk8s';
import type { Construct } from 'constructs';
import { CHART_KINDS } from '../../../../imports/chart-kinds';
import { CHART_PINS } from '../../../model/charts/chart-pins';
import { mergeValues, type Values } from '../../../model/kubernetes/manifest';
import { CRD_API } from '../../../model/kubernetes/ref';
import type { Cluster } from '../../core/cluster';
import { privateImages, type PrivateImages } from '../../core/images';
import { CallSite } from '../../core/origin';
import { CHART_OPTION_RULES, pinnedRelease, type ChartOptions } from '../../core/pinned-release';
import { checkProps, shape } from '../../core/props';
import { flag, oneOf, optional } from '../../core/rules';
import { SharedController } from '../../core/shared-controller';
import { Unit, unitOptions, type UnitFinding } from '../../core/unit';

/** The props of `MetalLb`. */
export interface MetalLbProps extends ChartOptions {
  /**
   * Also announce from nodes that are excluded from external load balancers, as control-plane nodes are.
   * @default the cluster's `controlPlaneOnly`
   */
  readonly ignoreExcludeLB?: boolean;
  /**
   * What speaks BGP. The native speaker needs no further pods, but cannot do IPv6.
   * @default 'frr-k8s' if BGP is used with IPv6, else 'native'
   */
  readonly bgpBackend?: 'native' | 'frr-k8s';
}

const PROPS = shape<MetalLbProps>({
  ...CHART_OPTION_RULES,
  ignoreExcludeLB: optional(flag),
  bgpBackend: optional(oneOf(['native', 'frr-k8s'])),
});

// The speaker needs host networking and raw sockets.
const PRIVILEGED = Object.fromEntries(
  ['enforce', 'audit', 'warn'].map((mode) => [`pod-security.kubernetes.io/${mode}`, 'privileged']),
);

const CONVERSION_WEBHOOK_CA = {
  group: CRD_API,
  kind: 'CustomResourceDefinition',
  name: 'bgppeers.metallb.io',
  jsonPointers: ['/spec/conversion/webhook/clientConfig/caBundle'],
};

function imageValues(images: PrivateImages): Values {
  const image = (upstream: string): Values => ({ image: { repository: images.image(upstream) } });
  return {
    imagePullSecrets: images.pullSecrets,
    controller: image('quay.io/metallb/controller'),
    speaker: image('quay.io/metallb/speaker'),
    'frr-k8s': {
      imagePullSecrets: images.pullSecrets,
      frrk8s: { ...image('quay.io/metallb/frr-k8s'), frr: image('quay.io/frrouting/frr') },
    },
  };
}

const controllers = new SharedController((cluster) => new MetalLb(cluster, 'metallb'));
const ipv6BgpUsers = new WeakMap<Cluster, Unit>();

/** Brings the controller along, and gives its namespace, the only one in which MetalLB reads its objects. */
export function metalLbNamespace(cluster: Cluster): string {
  return controllers.lazyNamespace(cluster);
}

export function _usesFrr(cluster: Cluster): boolean {
  return controllers.of(cluster)._usesFrr;
}

export function requireIpv6Bgp(user: Unit): void {
  ipv6BgpUsers.set(user.cluster, user);
}

/** The MetalLB controller. A MetalLbPool brings it along; declare it only to change its options. */
export class MetalLb extends Unit {
  constructor(
    scope: Construct,
    id: string,
    private readonly props: MetalLbProps = {},
  ) {
    checkProps(CallSite.of(scope, id), PROPS, props);
    controllers.makeRoom(scope, id);
    super(scope, id, {
      ...unitOptions(props),
      namespace: props.namespace ?? 'metallb-system',
      namespaceLabels: PRIVILEGED,
    });
    controllers.register(this);

    const images = privateImages(this);
    const values = {
      frrk8s: { enabled: Lazy.any({ produce: () => this._usesFrr }) as boolean },
      speaker: { ignoreExcludeLB: props.ignoreExcludeLB ?? this.cluster.controlPlaneOnly },
    };
    const pinned = {
      chart: CHART_PINS.metalLb,
      values: mergeValues(values, images && imageValues(images)),
      provides: CHART_KINDS.metallb,
      controlledFields: [CONVERSION_WEBHOOK_CA],
    };
    pinnedRelease(this, 'metallb', pinned, props);
  }

  /** @internal */
  get _usesFrr(): boolean {
    return this.props.bgpBackend ? this.props.bgpBackend === 'frr-k8s' : ipv6BgpUsers.has(this.cluster);
  }

  /** @internal */
  protected override review(): UnitFinding[] {
    const findings: UnitFinding[] = [];
    const ipv6User = ipv6BgpUsers.get(this.cluster);
    if (ipv6User && this.props.bgpBackend === 'native') {
      findings.push({
        severity: 'error',
        code: 'bgp-backend',
        message: `"${ipv6User.name}" uses BGP with IPv6, which MetalLB's native speaker rejects.`,
        fix: 'Set "bgpBackend" to "frr-k8s", or leave it out.',
      });
    }
    if (this.cluster.controlPlaneOnly && this.props.ignoreExcludeLB === false) {
      findings.push({
        severity: 'warning',
        code: 'pool-unannounced',
        message: 'The cluster has no workers, and speakers skip control-plane nodes, so nothing may be announced.',
        fix: 'Leave "ignoreExcludeLB" out.',
      });
    }
    return findings;
  }
}
