import { Size } from 'cdk8s';
import * as kplus from 'cdk8s-plus-28';
import {
  AcmeIssuer,
  CaIssuer,
  ConfigSync,
  EnvoyGateway,
  GitRepo,
  HelmRelease,
  MetalLbBgpPeer,
  MetalLbPool,
  Monitoring,
  NfsProvisioner,
  Ref,
  SecretValue,
  SelfSignedIssuer,
  Unit,
  type Engine,
  type FleetProps,
} from 'keelson';
import { chart } from './fleet';

export const PRIVATE_REGISTRY: FleetProps = {
  imageRegistry: {
    registry: 'mirror.example:5000/k8s',
    pullSecret: { name: 'pull', dockerConfig: SecretValue.fromFile('config.json') },
  },
};

/** Every add-on with every option in use, for judges that check what we emit. */
export function addEverything(engine: Engine) {
  const { cluster } = engine;
  const nodeSelector = { rack: 'a' };
  cluster.addExisting(Ref.secret('metallb-system', 'bgp'), Ref.secret('edge', 'tls'));
  const router = new MetalLbBgpPeer(cluster, 'router', {
    peerAddress: 'fd00::1',
    peerAsn: 4200000001,
    myAsn: 64500,
    peerPort: 1179,
    holdTime: '30s',
    ebgpMultiHop: true,
    passwordSecretName: 'bgp',
    nodeSelector,
  });
  const lan = new MetalLbPool(cluster, 'lan', {
    addresses: ['10.0.0.1', '10.0.1.0/24', '10.0.2.1-10.0.2.9'],
    avoidBuggyIPs: true,
    l2: { interfaces: ['eth0'], nodeSelector },
  });
  const wan = new MetalLbPool(cluster, 'wan', {
    addresses: ['2001:db8::/64'],
    autoAssign: false,
    bgp: { peers: [router], communities: ['65535:65282'], localPref: 10, nodeSelector },
  });
  const edge = new EnvoyGateway(cluster, 'edge', {
    pool: lan,
    address: '10.0.2.9',
    domain: 'lab.example',
    tls: { secretName: 'tls' },
    replicas: 2,
    routeNamespaces: ['default'],
  });
  new EnvoyGateway(cluster, 'six', { pool: wan, address: '2001:db8::80', workload: 'DaemonSet' });
  new NfsProvisioner(cluster, 'nas', {
    server: 'nas.example',
    path: '/export/k8s: #1',
    mountOptions: ['nfsvers=4.1', 'hard'],
    storageClasses: {
      keep: { default: true, pathPattern: '${.PVC.namespace}/${.PVC.name}' },
      archive: { onClaimDelete: 'archive' },
      scratch: { onClaimDelete: 'delete' },
    },
  });
  cluster.addExisting(Ref.secret('cert-manager', 'dns'), Ref.secret('monitoring', 'admin'));
  const monitoring = new Monitoring(cluster, 'monitoring', {
    engine,
    retention: '4w',
    storage: { size: '20Gi', storageClassName: 'keep' },
    grafanaAdminSecretName: 'admin',
  });
  const issuers = [
    new AcmeIssuer(cluster, 'by-http', { email: 'ops@example.test' }),
    new AcmeIssuer(cluster, 'by-dns', { dns01: { cloudflare: { apiTokenSecretRef: { name: 'dns', key: 'token' } } } }),
    new CaIssuer(cluster, 'private'),
    new SelfSignedIssuer(cluster, 'self'),
  ];
  for (const issuer of issuers) {
    new EnvoyGateway(cluster, `tls-${issuer.name}`, { pool: lan, domain: 'lab.example', tls: { issuer } }).expose(
      'grafana',
      monitoring.grafana,
    );
  }
  new NfsProvisioner(cluster, 'plain', { server: 'fd00::2', path: '/k8s' });

  const shop = new Unit(cluster, 'shop', { namespace: 'shop' });
  const data = new kplus.PersistentVolumeClaim(shop, 'data', {
    storage: Size.gibibytes(1),
    accessModes: [kplus.PersistentVolumeAccessMode.READ_WRITE_MANY],
  });
  const web = new kplus.Deployment(shop, 'web', {
    containers: [{ image: 'web', portNumber: 80 }],
    volumes: [kplus.Volume.fromPersistentVolumeClaim(shop, 'volume', data)],
  });
  edge.expose('shop', web.exposeViaService(), { path: '/shop' });
  new kplus.ClusterRole(shop, 'reader').allowRead(kplus.ApiResource.PODS);
  new HelmRelease(new Unit(cluster, 'cache', { namespace: 'shop' }), 'cache', {
    chart: { ...chart(), repository: 'oci://registry.example/charts' },
    values: { limits: { cpu: null } },
  });
  new Unit(cluster, 'remote', {
    namespace: 'shop',
    source: {
      repo: GitRepo.url('https://git.example.test/other'),
      // Config Sync follows no range of tags.
      ...(engine instanceof ConfigSync ? { tag: 'v1.0.0' } : { semver: '^1' }),
    },
  });
  return { edge, shop };
}
