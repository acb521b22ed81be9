// It uses only what the first release has too.
import { Size } from 'cdk8s';
import * as plus from 'cdk8s-plus-28';
import * as keelson from 'keelson';

// The benchmark rewrites this line.
const [CLUSTERS, TAG] = [1, 'first'];
const APPS = 10;

function addApp(cluster: keelson.Cluster, gateway: keelson.EnvoyGateway, index: number, tag: string): void {
  const name = `app-${index}`;
  const unit = new keelson.Unit(cluster, name, { namespace: name });
  const settings = new plus.ConfigMap(unit, 'settings', { data: { cluster: cluster.name } });
  const container = {
    image: `registry.example/${name}:${tag}`,
    portNumber: 8080,
    envFrom: [plus.Env.fromConfigMap(settings)],
  };
  const service = new plus.Deployment(unit, 'web', { containers: [container] }).exposeViaService();
  if (index % 2 === 0) gateway.expose(name, service);
  if (index % 5 > 0) return;
  const accessModes = [plus.PersistentVolumeAccessMode.READ_WRITE_ONCE];
  new plus.PersistentVolumeClaim(unit, 'data', { storage: Size.gibibytes(1), storageClassName: 'shared', accessModes });
  const chart = { repository: 'oci://registry.example/charts', name: 'queue', version: '1.0.0' };
  new keelson.HelmRelease(unit, 'queue', { chart, values: { replicas: 2 } });
}

const fleet = new keelson.Fleet();
const repo = keelson.GitRepo.github('acme/fleet');
for (let number = 0; number < CLUSTERS; number++) {
  const name = `site-${number}`;
  const cluster = new keelson.Cluster(fleet, name, { repo, kubeContext: name });
  new keelson.Monitoring(cluster, 'monitoring', { engine: new keelson.FluxBootstrap(cluster, 'flux') });
  const storageClasses = { shared: { default: true } };
  new keelson.NfsProvisioner(cluster, 'nas', { server: 'nas.example', path: `/${name}`, storageClasses });
  const gateway = new keelson.EnvoyGateway(cluster, 'edge', {
    pool: new keelson.MetalLbPool(cluster, 'lan', { addresses: [`10.${number >> 8}.${number % 256}.1/32`] }),
    domain: `${name}.example`,
    tls: { issuer: new keelson.AcmeIssuer(cluster, 'acme', { email: 'ops@example.com' }) },
  });
  for (let index = 0; index < APPS; index++) addApp(cluster, gateway, index, number + index === 0 ? TAG : 'stable');
}
fleet.synth();
