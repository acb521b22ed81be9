import {
  ArgoAppOfApps,
  Cluster,
  EnvoyGateway,
  GitRepo,
  HelmRelease,
  MetalLbPool,
  NfsProvisioner,
  SecretValue,
  Unit,
} from 'keelson';
import { fleet } from './fleet';

export const homelab = new Cluster(fleet, 'homelab', {
  kubeContext: 'homelab',
  repo: GitRepo.github('example/fleet', { create: true }),
  labels: { stage: 'canary' },
});

const argo = new ArgoAppOfApps(homelab, 'argocd', {
  adminPasswordHash: SecretValue.fromVariable('argocd_password_hash'),
});

const pool = new MetalLbPool(homelab, 'lan', { addresses: ['192.168.1.30/32'] });
const gateway = new EnvoyGateway(homelab, 'edge', { pool, domain: 'lab.example', workload: 'DaemonSet' });
gateway.expose('argocd', argo.server);

new NfsProvisioner(homelab, 'nas', {
  server: 'nas.lab.example',
  path: '/export/k8s',
  storageClasses: { 'nfs-delete': { onClaimDelete: 'delete' }, 'nfs-retain': { onClaimDelete: 'retain' } },
});

const shop = new Unit(homelab, 'shop', { namespace: 'shop' });
new HelmRelease(shop, 'cache', {
  chart: { repository: 'oci://registry.example/charts', name: 'valkey', version: '1.2.3' },
  values: { replicas: 2 },
});
