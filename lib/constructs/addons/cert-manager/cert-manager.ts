import { Lazy } from 'cdk8s';
import type { Construct } from 'constructs';
import { CHART_KINDS } from '../../../../imports/chart-kinds';
import { CHART_PINS } from '../../../model/charts/chart-pins';
import { GATEWAY_API, Ref } from '../../../model/kubernetes/ref';
import type { Cluster } from '../../core/cluster';
import { privateImages } from '../../core/images';
import { CallSite } from '../../core/origin';
import { CHART_OPTION_RULES, pinnedRelease, type ChartOptions } from '../../core/pinned-release';
import { checkProps, shape } from '../../core/props';
import { SharedController } from '../../core/shared-controller';
import { Unit, unitOptions } from '../../core/unit';

/** The props of `CertManager`. */
export type CertManagerProps = ChartOptions;

const PROPS = shape<CertManagerProps>(CHART_OPTION_RULES);

const controllers = new SharedController((cluster) => new CertManager(cluster, 'cert-manager'));
const gatewayUsers = new WeakSet<Cluster>();

/** Brings the controller along, and gives its namespace, in which it looks for the Secrets of cluster issuers. */
export function certManagerNamespace(cluster: Cluster): string {
  return controllers.lazyNamespace(cluster);
}

export function certManagerSecret(cluster: Cluster, name: string): Ref {
  return Ref.secret(controllers.of(cluster).namespace ?? '', name);
}

export function requireGatewaySupport(cluster: Cluster): void {
  gatewayUsers.add(cluster);
}

/** The cert-manager controller. An issuer brings it along; declare it only to change its options. */
export class CertManager extends Unit {
  constructor(scope: Construct, id: string, props: CertManagerProps = {}) {
    checkProps(CallSite.of(scope, id), PROPS, props);
    controllers.makeRoom(scope, id);
    super(scope, id, { ...unitOptions(props), namespace: props.namespace ?? 'cert-manager' });
    controllers.register(this);

    const images = privateImages(this);
    const values = {
      crds: { enabled: true },
      config: { gatewayAPI: { enabled: Lazy.any({ produce: () => gatewayUsers.has(this.cluster) }) as boolean } },
      ...(images && { imageRegistry: images.registry, global: { imagePullSecrets: images.pullSecrets } }),
    };
    const pinned = { chart: CHART_PINS.certManager, values, provides: CHART_KINDS['cert-manager'] };
    pinnedRelease(this, 'cert-manager', pinned, props);
  }

  /**
   * It looks for the Gateway API only when it starts.
   * @internal
   */
  protected override lateNeeds(): Ref[] {
    return gatewayUsers.has(this.cluster) ? [Ref.kind(GATEWAY_API, 'HTTPRoute')] : [];
  }
}
