import { PrivateKey } from '@cdktf/provider-tls/lib/private-key';
import { TlsProvider } from '@cdktf/provider-tls/lib/provider';
import { Annotations, DataResource, TerraformOutput, type TerraformResource } from 'cdktf';
import { howToRegister } from '../hosts/index';
import type { BootstrapSpec } from '../model/cluster/bootstrap';
import { repoKey, repoLabel, type CredentialsPlan, type KeyAlgorithm } from '../model/git/repo';
import { addressed, addressOf, type Context } from './context';
import { hostOf } from './hosts';
import { filePath } from './secret-expressions';
import { interpolate, literal, quoted } from './text';

/** Terraform expressions for the halves of an SSH key. The private half of the user's own key is not among them. */
export interface KeyPair {
  readonly publicKey: string;
  readonly privateKey?: string;
}

/** By `repoKey`, or HOST_KEY. */
export type Keys = ReadonlyMap<string, KeyPair>;

/** Of the Git server in the cluster. */
export const HOST_KEY = 'host';

const ALGORITHMS: Record<KeyAlgorithm, { algorithm: string; ecdsaCurve?: string; rsaBits?: number }> = {
  ed25519: { algorithm: 'ED25519' },
  'ecdsa-p256': { algorithm: 'ECDSA', ecdsaCurve: 'P256' },
  'ecdsa-p384': { algorithm: 'ECDSA', ecdsaCurve: 'P384' },
  'ecdsa-p521': { algorithm: 'ECDSA', ecdsaCurve: 'P521' },
  'rsa-4096': { algorithm: 'RSA', rsaBits: 4096 },
};

/** Its public half is also an output of the stack. */
function generateKey(
  { scope, cluster }: Context,
  role: readonly string[],
  { algorithm, revision }: { algorithm: KeyAlgorithm; revision: number },
  description: string,
): KeyPair {
  // Older states name this provider. A key uses the default one, which is still there to delete it once it has left the code.
  if (!scope.node.tryFindChild('tls')) new TlsProvider(scope, 'tls', { alias: `keelson_${cluster}` });
  const parts = [cluster, ...role, 'revision'];
  const trigger = addressed(parts, (id) => new DataResource(scope, id, { triggersReplace: { revision } }));
  const lifecycle = { replaceTriggeredBy: [addressOf(trigger)] };
  const key = addressOf(
    addressed([cluster, ...role], (id) => new PrivateKey(scope, id, { ...ALGORITHMS[algorithm], lifecycle })),
  );
  const publicKey = `trimspace(${key}.public_key_openssh)`;
  const output = { value: interpolate(publicKey), description: literal(description) };
  addressed([cluster, ...role], (id) => new TerraformOutput(scope, `${id}_output`, output));
  return { publicKey, privateKey: `${key}.private_key_openssh` };
}

function suppliedKey({ publicKey, privateKey }: Extract<CredentialsPlan, { type: 'privateKey' }>): KeyPair {
  return {
    publicKey:
      publicKey === undefined ? `trimspace(file(${filePath(`${privateKey.location}.pub`)}))` : quoted(publicKey),
  };
}

/** The host would refuse it only after the old key has gone. */
function requirePublicKey(registration: TerraformResource, { publicKey }: KeyPair, url: string): void {
  const form = quoted('^(ssh|ecdsa|sk)-\\S+\\s+AAAA');
  registration.addOverride('lifecycle.precondition', [
    {
      // Terraform rejects a condition that refers to nothing, as one about a file would.
      condition: interpolate(`path.root != null && can(regex(${form}, ${publicKey}))`),
      error_message: literal(
        `The ".pub" file of the key for ${url} contains no public key. "ssh-keygen -y -f KEY" prints it.`,
      ),
    },
  ]);
}

/** Generates the keys that the user did not supply, and registers each deploy key with its host where it can. */
export function addDeployKeys(
  context: Context,
  spec: BootstrapSpec,
): { keys: Keys; registrations: TerraformResource[] } {
  const { scope, cluster } = context;
  const keys = new Map<string, KeyPair>();
  const registrations: TerraformResource[] = [];
  if (spec.repo.inCluster) {
    const description = "The Git server's host key, for your known_hosts";
    keys.set(HOST_KEY, generateKey(context, ['host_key'], { algorithm: 'ed25519', revision: 1 }, description));
  }
  for (const repo of spec.repos) {
    const { credentials, hosted, inCluster, url } = repo;
    if (!credentials || credentials.type === 'basic') continue;
    const role = repoKey(repo) === repoKey(spec.repo) ? ['deploy_key'] : ['deploy_key', repoLabel(repo)];
    const description = (hosted ?? inCluster) ? `The deploy key of ${url}` : howToRegister(repo).replace(/:$/, '');
    const pair =
      credentials.type === 'privateKey'
        ? suppliedKey(credentials)
        : generateKey(context, role, credentials, description);
    keys.set(repoKey(repo), pair);
    if (!hosted) continue;
    const isSupplied = credentials.type === 'privateKey';
    const key = { title: `keelson ${cluster}`, publicKey: pair.publicKey, write: credentials.write, isSupplied };
    const registration = addressed([cluster, ...role], (id) =>
      hostOf(hosted).addDeployKey(scope, `${id}_${hosted.type}`, hosted, key),
    );
    if (isSupplied) requirePublicKey(registration, pair, url);
    registrations.push(registration);
  }
  if ([...keys.values()].some(({ privateKey }) => privateKey)) {
    Annotations.of(scope).addWarning(
      'Generated keys are kept in the Terraform state. GitCredentials.privateKey keeps a deploy key of your own out of it.',
    );
  }
  return { keys, registrations };
}
