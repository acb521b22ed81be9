// The files beside this program are what Keelson stored for it with version 2 of the lock and the plan. None of this may change.
import { ApiObject } from 'cdk8s';
import * as k from 'keelson';

export function declare(outdir: string, { withClaim = true, withSettings = true } = {}) {
  const fleet = new k.Fleet({ outdir, lockFile: `${__dirname}/keelson.lock` });
  const repos = {
    oak: k.GitRepo.github('example/fleet', { create: true, teams: ['ops'] }),
    elm: k.GitRepo.gitlab('example/ops/fleet', { create: true }),
    ash: k.GitRepo.url('https://git.example.test/fleet', {
      credentials: k.GitCredentials.token(k.SecretValue.fromVariable('git_token')),
    }),
  };
  for (const { name, ...found } of k.readInventory(`${__dirname}/clusters/inventory.json`)) {
    const cluster = new k.Cluster(fleet, name, { ...found, repo: repos[name as keyof typeof repos] });
    if (name === 'oak') new k.FluxBootstrap(cluster, 'flux');
    if (name === 'elm') new k.ArgoAppOfApps(cluster, 'argocd', { adminPasswordHash: k.SecretValue.fromVariable('hash') });
    if (name === 'ash') new k.ConfigSync(cluster, 'config-sync');
    const shop = new k.Unit(cluster, 'shop', { namespace: 'shop' });
    new k.BootstrapSecret(shop, 'login', { data: { password: k.SecretValue.fromVariable('password') } });
    const chart = { repository: 'https://charts.example.test', name: 'widgets', version: '1.0.0' };
    new k.HelmRelease(shop, 'widgets', { chart, values: { replicas: 2 } });
    new ApiObject(shop, 'widget', { apiVersion: 'example.test/v1', kind: 'Widget', size: 1 });
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    if (withClaim) new ApiObject(shop, 'data', { apiVersion: 'v1', kind: 'PersistentVolumeClaim', spec });
    if (withSettings) new k.Manifests(shop, 'settings', { folder: `${__dirname}/settings` });
  }
  return fleet;
}
