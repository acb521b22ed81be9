import { PrivateKey } from '@cdktf/provider-tls/lib/private-key';
import { TlsProvider } from '@cdktf/provider-tls/lib/provider';
import { Annotations, DataResource, TerraformOutput, type TerraformResource } from 'cdktf';
import type { BootstrapSpec } from '../model/bootstrap';
import { repoKey, repoLabel, type CredentialsPlan, type KeyAlgorithm, type RepoPlan } from '../model/repo';
import { addressed, addressOf, type Context } from './context';
import { hostOf } from './hosts';
import { filePath } from './secret-expressions';
import { interpolate, literal } from './text';

/** By `repoKey`. */
export type GeneratedKeys = ReadonlyMap<string, TerraformResource>;

const ALGORITHMS: Record<KeyAlgorithm, { algorithm: string; ecdsaCurve?: string; rsaBits?: number }> = {
  ed25519: { algorithm: 'ED25519' },
  'ecdsa-p256': { algorithm: 'ECDSA', ecdsaCurve: 'P256' },
  'ecdsa-p384': { algorithm: 'ECDSA', ecdsaCurve: 'P384' },
  'ecdsa-p521': { algorithm: 'ECDSA', ecdsaCurve: 'P521' },
  'rsa-4096': { algorithm: 'RSA', rsaBits: 4096 },
};

export function generateKey(
  { scope, cluster }: Context,
  role: readonly string[],
  algorithm: KeyAlgorithm,
  revision: number,
): PrivateKey {
  const provider =
    (scope.node.tryFindChild('tls') as TlsProvider | undefined) ??
    new TlsProvider(scope, 'tls', { alias: `keelson_${cluster}` });
  const trigger = addressed(
    [cluster, ...role, 'revision'],
    (id) => new DataResource(scope, id, { triggersReplace: { revision } }),
  );
  const lifecycle = { replaceTriggeredBy: [addressOf(trigger)] };
  return addressed(
    [cluster, ...role],
    (id) => new PrivateKey(scope, id, { ...ALGORITHMS[algorithm], provider, lifecycle }),
  );
}

function suppliedPublicKey({ publicKey, privateKey }: Extract<CredentialsPlan, { type: 'privateKey' }>): string {
  return publicKey === undefined
    ? interpolate(`trimspace(file(${filePath(`${privateKey.location}.pub`)}))`)
    : literal(publicKey);
}

/** Generates the keys that the user did not supply, and registers each with its host or else prints its public half. */
export function addDeployKeys(
  context: Context,
  spec: BootstrapSpec,
): { keys: GeneratedKeys; registrations: TerraformResource[] } {
  const { scope, cluster } = context;
  const keys = new Map<string, TerraformResource>();
  const registrations: TerraformResource[] = [];

  const publicKeyOf = (
    repo: RepoPlan,
    credentials: Exclude<CredentialsPlan, { type: 'basic' }>,
    role: string[],
  ): string => {
    if (credentials.type === 'privateKey') return suppliedPublicKey(credentials);
    const key = generateKey(context, role, credentials.algorithm, credentials.revision);
    keys.set(repoKey(repo), key);
    const publicKey = interpolate(`trimspace(${addressOf(key)}.public_key_openssh)`);
    const description = literal(
      repo.hosted ? `The deploy key of ${repo.url}` : `Give this key read access to ${repo.url}`,
    );
    addressed(
      [cluster, ...role],
      (id) => new TerraformOutput(scope, `${id}_output`, { value: publicKey, description }),
    );
    return publicKey;
  };

  for (const repo of spec.repos) {
    const { credentials, hosted } = repo;
    if (!credentials || credentials.type === 'basic') continue;
    const role = repo === spec.repo ? ['deploy_key'] : ['deploy_key', repoLabel(repo)];
    const publicKey = publicKeyOf(repo, credentials, role);
    if (!hosted) continue;
    const key = { title: `keelson ${cluster}`, publicKey, write: credentials.write };
    registrations.push(
      addressed([cluster, ...role], (id) => hostOf(hosted).addDeployKey(scope, `${id}_${hosted.type}`, hosted, key)),
    );
  }
  if (keys.size > 0) {
    Annotations.of(scope).addWarning(
      'The generated deploy key is kept in the Terraform state. GitCredentials.privateKey keeps a key of your own out of it.',
    );
  }
  return { keys, registrations };
}
