import {
  EnvoyProxy,
  EnvoyProxySpecIpFamily as IpFamily,
  EnvoyProxySpecProviderType as ProviderType,
} from '../../../../imports/gateway.envoyproxy.io/envoyproxy';
import { GatewayClass } from '../../../../imports/gateway.networking.k8s.io/gatewayclass';
import { ADDRESSES_ANNOTATION } from '../../../model/kubernetes/load-balancer';
import { ENVOY_GATEWAY_API } from '../../../model/kubernetes/ref';
import { privateImages } from '../../core/images';
import type { Unit } from '../../core/unit';
import { controllerOf } from './controller';

export interface ProxyProps {
  readonly name: string;
  readonly workload: 'Deployment' | 'DaemonSet';
  readonly replicas?: number;
  readonly nodeSelector?: Readonly<Record<string, string>>;
  readonly serviceName?: string;
  readonly serviceAnnotations?: Record<string, string>;
}

/** A class and an EnvoyProxy for one Gateway. Gateways that shared an EnvoyProxy would compete for its address. */
export function addProxy(gateway: Unit, props: ProxyProps): void {
  const { name, workload, replicas, nodeSelector, serviceName, serviceAnnotations } = props;
  const { namespace } = gateway;
  // The proxy's pods run in the controller's namespace, so that is where the pull secret must be.
  const images = privateImages(controllerOf(gateway.cluster));
  const imagePullSecrets = images?.pullSecrets.length ? images.pullSecrets : undefined;
  const pods = {
    container: images && { imageRepository: images.image('docker.io/envoyproxy/envoy') },
    pod: (imagePullSecrets ?? nodeSelector) && { imagePullSecrets, nodeSelector },
  };
  new EnvoyProxy(gateway, 'Proxy', {
    metadata: { name },
    spec: {
      // By default Envoy listens on IPv4 only.
      ipFamily: serviceAnnotations?.[ADDRESSES_ANNOTATION]?.includes(':') ? IpFamily.I_PV6 : undefined,
      provider: {
        type: ProviderType.KUBERNETES,
        kubernetes: {
          ...(workload === 'DaemonSet' ? { envoyDaemonSet: pods } : { envoyDeployment: { ...pods, replicas } }),
          // Gateway.spec.addresses would only set externalIPs, which asks nothing of a load balancer.
          envoyService:
            (serviceName ?? serviceAnnotations) ? { name: serviceName, annotations: serviceAnnotations } : undefined,
        },
      },
    },
  });
  new GatewayClass(gateway, 'Class', {
    metadata: { name },
    spec: {
      controllerName: 'gateway.envoyproxy.io/gatewayclass-controller',
      parametersRef: { group: ENVOY_GATEWAY_API, kind: 'EnvoyProxy', name, namespace },
    },
  });
}
