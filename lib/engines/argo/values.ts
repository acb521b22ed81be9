import type { PrivateImages } from '../../constructs/core/images';
import type { ReleasePlan } from '../../model/cluster/engine-view';
import { groupBy } from '../../model/collections';
import type { RepoPlan } from '../../model/git/repo';
import { listAt, type Values } from '../../model/kubernetes/manifest';
import { OPERATOR_API } from '../../model/secrets/ciphertext';
import { SYNC_OPTIONS } from './annotations';
import { SERVER_SIDE } from './applying';
import { APPLICATION_HEALTH, SOPS_SECRET_HEALTH } from './health';

export const BASE_VALUES: Values = {
  // Too large for the client-side apply that the rest of this chart gets.
  crds: { annotations: { [SYNC_OPTIONS]: SERVER_SIDE } },
  configs: {
    cm: { 'resource.customizations.health.argoproj.io_Application': APPLICATION_HEALTH },
    // Terraform owns argocd-secret, so that the password hash stays out of Git.
    secret: { createSecret: false },
  },
};

export const SOPS_VALUES: Values = {
  configs: { cm: { [`resource.customizations.health.${OPERATOR_API}_SopsSecret`]: SOPS_SECRET_HEALTH } },
};

export function imageValues(images: PrivateImages): Values {
  const image = (upstream: string): Values => ({ image: { repository: images.image(upstream) } });
  return {
    global: { ...image('quay.io/argoproj/argocd'), imagePullSecrets: images.pullSecrets },
    dex: image('ghcr.io/dexidp/dex'),
    redis: { ...image('ecr-public.aws.com/docker/library/redis'), exporter: image('ghcr.io/oliver006/redis_exporter') },
  };
}

/** The gateway speaks plain HTTP to the server, which would otherwise answer with a redirect to HTTPS, for ever. */
export function exposedValues(url: string): Values {
  const { pathname } = new URL(url);
  const subPath = pathname !== '/' && { 'server.rootpath': pathname, 'server.basehref': pathname };
  return { configs: { params: { 'server.insecure': true, ...subPath }, cm: { url } } };
}

/** The host keys and CAs of every Git and chart repository that the cluster reads, added to any that `given` has. */
export function trustValues(repos: readonly RepoPlan[], releases: readonly ReleasePlan[], givenHosts = ''): Values {
  const hosts = [...new Set(repos.flatMap(({ knownHosts }) => knownHosts))];
  const withCa = groupBy(
    [
      ...repos,
      ...releases.flatMap(({ chart: { repository, caCertificate } }) =>
        caCertificate ? { host: new URL(repository).hostname, caCertificate } : [],
      ),
    ].filter(({ caCertificate }) => caCertificate),
    ({ host }) => host,
  );
  const certificates = [...withCa].map(
    ([host, all]) => [host, [...new Set(all.map((repo) => repo.caCertificate))].join('')] as const,
  );
  return {
    configs: {
      ...(hosts.length > 0 && { ssh: { extraHosts: `${[givenHosts.trim(), ...hosts].join('\n').trim()}\n` } }),
      ...(certificates.length > 0 && { tls: { certificates: Object.fromEntries(certificates) } }),
    },
  };
}

export const KNOWN_HOSTS_SECRET = 'keelson-known-hosts';

/** Git cannot hold a host key that Terraform generates, so Argo CD reads its host keys from a Secret instead. */
export function generatedHostKeyValues(given: Values): Values {
  const name = KNOWN_HOSTS_SECRET;
  const mountPath = `/app/config/${name}`;
  const additions = {
    volumes: { name, secret: { secretName: name } },
    volumeMounts: { name, mountPath },
    env: { name: 'ARGOCD_SSH_DATA_PATH', value: mountPath },
  };
  const extended = (component: string): Values =>
    Object.fromEntries(Object.entries(additions).map(([key, item]) => [key, [...listAt(given, component, key), item]]));
  return { repoServer: extended('repoServer'), server: extended('server') };
}
