import { ENGINES } from '../engines';
import { hostAt, PUBLISHED_KEYS } from '../hosts';
import { publicKeyOf } from '../io/programs/ssh-keys';
import { addAgeKey, addDeployKey, ageKeyFileOf, recipientsOf } from '../io/sops/cluster-keys';
import { ruleFor } from '../io/sops/rules';
import { Secrets } from '../io/sops/secrets';
import { encryptPair, refuseUnlessIgnored } from '../io/sops/transfer';
import { PRIVATE, Workspace } from '../io/sops/workspace';
import { RECIPIENT_ANNOTATION } from '../model/cluster/tenant';
import type { Listener } from '../model/findings/listener';
import { type GitUrl, parseGitUrl } from '../model/git/git-url';
import { selectKnownHosts } from '../model/git/known-hosts';
import { textAt } from '../model/kubernetes/manifest';
import { encryptedName } from '../model/secrets/ciphertext';
import { UNIT_NAME } from '../model/text/names';
import { readYaml } from '../model/text/yaml-reader';
import { toYaml } from '../model/text/yaml-text';
import { valid } from './init/init';
import { hostKeysOf, needsHostKeys } from './init/repository';
import { UsageError } from './usage-error';

// A tenant's keys, as one encrypted Secret for each cluster. It has the entries of every engine, which ignore each other's.

interface Server {
  readonly address: GitUrl;
  readonly hostKeys: readonly string[];
}

const FORMATS = ENGINES.flatMap(({ loginFormat }) => loginFormat ?? []);

function serverOf(repo: string, knownHosts: string | undefined): Server {
  const address = valid(parseGitUrl(repo), '--repo');
  if (address.protocol !== 'ssh')
    throw new UsageError('--repo takes the SSH URL. For HTTPS, leave it out and give the GitRepo "credentials".');
  const hostKeys = needsHostKeys(address) ? hostKeysOf(address, knownHosts) : selectKnownHosts(PUBLISHED_KEYS, address);
  return { address, hostKeys: valid(hostKeys, '--known-hosts') };
}

function loginEntries({ address, hostKeys }: Server, privateKey: string): Record<string, string> {
  const parts = { privateKey, url: address.url, knownHosts: `${hostKeys.join('\n')}\n` };
  return Object.fromEntries(FORMATS.flatMap(({ ssh }) => Object.entries(ssh)).map(([key, part]) => [key, parts[part]]));
}

/** Run again, it keeps the keys, and adds the file for each cluster that lacks it. */
export function addTenant(
  name: string,
  { repo, knownHosts }: { readonly repo?: string; readonly knownHosts?: string },
  listener: Listener,
): void {
  if (!UNIT_NAME.test(name)) throw new UsageError(`"${name}" is not the name of a tenant.`);
  const [server, workspace, id] = [
    repo === undefined ? undefined : serverOf(repo, knownHosts),
    Workspace.around('.'),
    `tenant-${name}`,
  ];
  const { rules } = new Secrets(workspace, listener);
  const fileOf = (cluster: string): string => `secrets/${cluster}/${id}.yaml`;
  const clusters = rules.recipients
    .map((recipient) => recipient.name)
    .filter((one) => workspace.read(encryptedName(ageKeyFileOf(one))) && ruleFor(rules, fileOf(one)));
  if (clusters.length === 0) throw new UsageError('No cluster has a key yet. Run "keelson secrets add-cluster" first.');
  if (!server && workspace.read(`keys/${id}.sshkey.pub`))
    throw new UsageError(`"${name}" has a deploy key, so pass --repo again.`);

  const ageKey = addAgeKey(workspace, listener, id)();
  const [recipient = ''] = recipientsOf(ageKey, ageKeyFileOf(id));
  const sshKey =
    server && addDeployKey(workspace, listener, id, hostAt(server.address.host)?.keyAlgorithm).read().toString();
  const labels = server && Object.fromEntries(FORMATS.flatMap((format) => Object.entries(format.labels ?? {})));
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: id, labels, annotations: { [RECIPIENT_ANNOTATION]: recipient } },
    stringData: { 'tenant.agekey': ageKey.toString(), ...(server && sshKey && loginEntries(server, sshKey)) },
  };
  const secrets = new Secrets(workspace, listener);
  for (const file of clusters.map(fileOf)) {
    const pair = secrets.pair(file);
    if (pair.plainBytes ?? pair.ciphertext) {
      const [document] = readYaml((pair.plainBytes ?? pair.decrypted()).toString(), () => ({ path: '', file }));
      if (
        Object.entries(secret.stringData).some(([key, value]) => textAt(document?.value, 'stringData', key) !== value)
      )
        throw new UsageError(
          `${encryptedName(file)} was made with another --repo or host key, or with none. Delete it and ${file}, and run this again. The keys stay the same.`,
        );
      listener.say(`kept ${encryptedName(file)}`);
      continue;
    }
    refuseUnlessIgnored(pair);
    workspace.replace(file, undefined, Buffer.from(toYaml(secret)), PRIVATE);
    encryptPair(secrets.pair(file), false, listener);
  }
  const steps = [
    `Add to the props of the Tenant:\n    keys: \`${encryptedName(fileOf('${cluster.name}'))}\`,`,
    server && sshKey && `Give this key read access to ${server.address.url}:\n    ${publicKeyOf(sshKey) ?? ''}`,
    `On Flux, the team encrypts its Secrets to:\n    ${recipient}`,
  ];
  listener.say(['\nNext:', ...steps.filter(Boolean)].join('\n  '));
}
