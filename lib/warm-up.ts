import { ApiObject } from 'cdk8s';
import { AcmeIssuer, Cluster, EnvoyGateway, Fleet, FluxBootstrap, GitRepo, MetalLbPool, Unit } from './index';

/** Builds a small cluster in memory and drops it. That loads the usual schemas, and has V8 compile the pipeline. */
export function warmUp(): void {
  const fleet = new Fleet({ lockFile: '.keelson/no.lock' });
  const cluster = new Cluster(fleet, 'warm-up', { repo: GitRepo.url('https://git.example/fleet') });
  new FluxBootstrap(cluster, 'flux');
  const pool = new MetalLbPool(cluster, 'lan', { addresses: ['192.0.2.1/32'] });
  const issuer = new AcmeIssuer(cluster, 'acme', { email: 'ops@example.com' });
  const gateway = new EnvoyGateway(cluster, 'edge', { pool, domain: 'lab.example', tls: { issuer } });
  const [unit, metadata] = [new Unit(cluster, 'web', { namespace: 'web' }), { name: 'web', labels: { app: 'web' } }];
  const template = { metadata, spec: { containers: [{ name: 'web', image: 'web' }] } };
  const spec = { selector: { matchLabels: metadata.labels }, template };
  new ApiObject(unit, 'pods', { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec });
  const ports = { selector: metadata.labels, ports: [{ port: 80 }] };
  gateway.expose('web', new ApiObject(unit, 'service', { apiVersion: 'v1', kind: 'Service', metadata, spec: ports }));
  fleet.synthYaml();
}
