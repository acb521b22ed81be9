import type { RemotePlan } from '../../model/cluster/engine-view';
import { gitSecretName, imageSecretName } from '../../model/cluster/queries';
import type { PlacedCluster } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import type { Origin } from '../../model/findings/finding';
import { knownHostsEntry, privateKeyEntry, repoKey, type RepoPlan } from '../../model/git/repo';
import { textAt, type Manifest } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';
import { lineEntry, textEntry, type BootstrapSecretPlan, type SecretEntry } from '../../model/secrets/secret';
import type { FluxSettings } from './options';
import { isOlder } from './versions';

export const FLUX_SOURCE_API = 'source.toolkit.fluxcd.io';
export const FLUX_SOURCE_API_VERSION = `${FLUX_SOURCE_API}/v1`;

function secretData(repo: RepoPlan): Record<string, SecretEntry> {
  const { protocol, credentials, caCertificate } = repo;
  if (protocol === 'ssh') return { identity: privateKeyEntry(repo), known_hosts: knownHostsEntry([repo]) };
  return {
    ...(credentials?.type === 'basic' && {
      username: textEntry(credentials.username),
      password: lineEntry(credentials.password),
    }),
    ...(caCertificate !== undefined && { 'ca.crt': textEntry(caCertificate) }),
  };
}

const hasSecret = (repo: RepoPlan): boolean => Object.keys(secretData(repo)).length > 0;

export function gitSecret(
  repo: RepoPlan,
  cluster: PlacedCluster,
  namespace: string,
  origin: Origin,
): BootstrapSecretPlan[] {
  return !repo.loginSecret && hasSecret(repo)
    ? [{ name: gitSecretName(repo, cluster), namespace, data: secretData(repo), origin }]
    : [];
}

/** The logins of the root's source, and of the units that have a source of their own. */
export function sourceSecrets(cluster: PlacedCluster, namespace: string, origin: Origin): BootstrapSecretPlan[] {
  const remotes = cluster.units.flatMap(({ remote }) => remote ?? []);
  const repos = uniqueBy([cluster.repo, ...remotes.flatMap(({ repo }) => repo ?? [])], repoKey);
  const registries = remotes.flatMap(({ url, credentials }) => {
    if (!credentials) return [];
    const dockerLogin = { registry: new URL(url).host, username: credentials.username };
    const data = { '.dockerconfigjson': { ...credentials.password, form: 'line', dockerLogin } as const };
    return { name: imageSecretName(url), namespace, type: 'kubernetes.io/dockerconfigjson', data, origin };
  });
  return [...repos.flatMap((repo) => gitSecret(repo, cluster, namespace, origin)), ...registries];
}

export function sourceKindOf({ repo }: Pick<RemotePlan, 'repo'>): string {
  return repo ? 'GitRepository' : 'OCIRepository';
}

export function sourceObject(
  metadata: Manifest['metadata'],
  { url, repo, revision, credentials }: Omit<RemotePlan, 'path'>,
  cluster: PlacedCluster,
  flux: FluxSettings,
): Manifest {
  return {
    apiVersion: !repo && isOlder(flux, '2.6.0') ? `${FLUX_SOURCE_API}/v1beta2` : FLUX_SOURCE_API_VERSION,
    kind: sourceKindOf({ repo }),
    metadata,
    spec: {
      url,
      ref: { [revision.type]: revision.value },
      interval: flux.sourceInterval,
      secretRef:
        repo && (repo.loginSecret ?? hasSecret(repo))
          ? { name: gitSecretName(repo, cluster) }
          : credentials && { name: imageSecretName(url) },
    },
  };
}

export function sourceRefOf(reference: unknown, namespace: string | undefined): Ref {
  return Ref.object(
    FLUX_SOURCE_API,
    textAt(reference, 'kind') ?? '',
    textAt(reference, 'namespace') ?? namespace,
    textAt(reference, 'name') ?? '',
  );
}
