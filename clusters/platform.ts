import * as kplus from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import { AcmeIssuer, EnvoyGateway, FluxBootstrap, GitRepo, MetalLbPool, Monitoring, Unit } from 'keelson';

/** Each cluster gets a folder and a read-only key of its own. */
export const repo = GitRepo.github('example/fleet', { create: true });

export interface PlatformProps {
  readonly domain: string;
  readonly addresses: string;
  readonly retention: string;
  readonly shopVersion: string;
  readonly shopReplicas: number;
}

/** What staging and production have in common. */
export class Platform extends Construct {
  constructor(scope: Construct, id: string, props: PlatformProps) {
    super(scope, id);
    const engine = new FluxBootstrap(this, 'flux');
    new Monitoring(this, 'monitoring', { engine, retention: props.retention });

    const gateway = new EnvoyGateway(this, 'edge', {
      pool: new MetalLbPool(this, 'public', { addresses: [props.addresses] }),
      domain: props.domain,
      tls: { issuer: new AcmeIssuer(this, 'letsencrypt', { email: 'ops@example.com' }) },
    });

    const web = new kplus.Deployment(new Unit(this, 'shop', { namespace: 'shop' }), 'web', {
      replicas: props.shopReplicas,
      containers: [{ image: `registry.example/shop:${props.shopVersion}`, portNumber: 8080 }],
    });
    gateway.expose('shop', web.exposeViaService());
  }
}
