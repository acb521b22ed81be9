import type { RemotePlan } from '../../model/cluster/engine-view';
import { gitSecretName, reposOf } from '../../model/cluster/queries';
import type { PlacedCluster } from '../../model/cluster/stages';
import type { Origin } from '../../model/findings/finding';
import { knownHostsEntry, privateKeyEntry, type RepoPlan } from '../../model/git/repo';
import { textAt, type Manifest } from '../../model/kubernetes/manifest';
import { Ref } from '../../model/kubernetes/ref';
import { lineEntry, textEntry, type BootstrapSecretPlan, type SecretEntry } from '../../model/secrets/secret';
import type { FluxSettings } from './options';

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

export function gitSecrets(cluster: PlacedCluster, namespace: string, origin: Origin): BootstrapSecretPlan[] {
  return reposOf(cluster)
    .filter(hasSecret)
    .map((repo) => ({ name: gitSecretName(repo, cluster), namespace, data: secretData(repo), origin }));
}

export function sourceKindOf({ repo }: Pick<RemotePlan, 'repo'>): string {
  return repo ? 'GitRepository' : 'OCIRepository';
}

export function sourceObject(
  name: string,
  { url, repo, revision }: Omit<RemotePlan, 'path'>,
  cluster: PlacedCluster,
  flux: FluxSettings,
): Manifest {
  return {
    apiVersion: FLUX_SOURCE_API_VERSION,
    kind: sourceKindOf({ repo }),
    metadata: { name, namespace: flux.namespace },
    spec: {
      url,
      ref: { [revision.type]: revision.value },
      interval: flux.sourceInterval,
      secretRef: repo && hasSecret(repo) ? { name: gitSecretName(repo, cluster) } : undefined,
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
