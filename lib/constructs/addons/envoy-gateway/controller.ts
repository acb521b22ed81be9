import type { Construct } from 'constructs';
import { CHART_KINDS } from '../../../../imports/chart-kinds';
import { CHART_PINS } from '../../../model/charts/chart-pins';
import { ENVOY_GATEWAY_API, GATEWAY_API, Ref } from '../../../model/kubernetes/ref';
import type { Cluster } from '../../core/cluster';
import { privateImages } from '../../core/images';
import { CallSite } from '../../core/origin';
import { CHART_OPTION_RULES, pinnedRelease, type ChartOptions } from '../../core/pinned-release';
import { checkProps, shape } from '../../core/props';
import { flag, optional } from '../../core/rules';
import { SharedController } from '../../core/shared-controller';
import { Unit, unitOptions } from '../../core/unit';

/** The props of `EnvoyGatewayController`. */
export interface EnvoyGatewayControllerProps extends ChartOptions {
  /**
   * Whether the chart brings the CRDs of the Gateway API and of Envoy Gateway. If not, something else must provide both.
   * @default true
   */
  readonly crds?: boolean;
}

const PROPS = shape<EnvoyGatewayControllerProps>({ ...CHART_OPTION_RULES, crds: optional(flag) });

/** Gateways need this besides the kinds, which may be installed apart from the controller. */
export const RUNNING_CONTROLLER = Ref.object(ENVOY_GATEWAY_API, 'controller', 'envoy-gateway');

const controllers = new SharedController((cluster) => new EnvoyGatewayController(cluster, 'envoy-gateway'));

/** Brings the controller along. */
export function controllerOf(cluster: Cluster): EnvoyGatewayController {
  return controllers.of(cluster);
}

/** The Envoy Gateway controller and its CRDs. An EnvoyGateway brings it along; declare it only to change its options. */
export class EnvoyGatewayController extends Unit {
  constructor(scope: Construct, id: string, props: EnvoyGatewayControllerProps = {}) {
    checkProps(CallSite.of(scope, id), PROPS, props);
    controllers.makeRoom(scope, id);
    super(scope, id, { ...unitOptions(props), namespace: props.namespace ?? 'envoy-gateway-system' });
    controllers.register(this);

    const { crds = true } = props;
    const images = privateImages(this);
    const pinned = {
      chart: CHART_PINS.envoyGateway,
      values: {
        ...(!crds && { crds: { enabled: false } }),
        ...(images && { global: { imageRegistry: images.registry, imagePullSecrets: images.pullSecrets } }),
      },
      provides: [RUNNING_CONTROLLER, ...(crds ? CHART_KINDS['gateway-helm'] : [])],
      needs: crds ? [] : [Ref.kind(GATEWAY_API, 'Gateway'), Ref.kind(ENVOY_GATEWAY_API, 'EnvoyProxy')],
    };
    pinnedRelease(this, 'envoy-gateway', pinned, props);
  }
}
