// The values of the Secrets that a deploy creates, for a deploy without Terraform.

import type { Kube } from '../../io/kubernetes/kube';
import { newSshKey, publicKeyOf } from '../../io/programs/ssh-keys';
import { readSecret } from '../../io/secret-values';
import type { BootstrapSpec } from '../../model/cluster/bootstrap';
import { aboutFile, refuse } from '../../model/findings/finding';
import { type KeyAlgorithm, repoKey, type RepoPlan } from '../../model/git/repo';
import { remember } from '../../model/memo';
import type { BootstrapSecretPlan, SecretEntry, SecretReference } from '../../model/secrets/secret';
import { isGeneratedFor, liveEntry } from '../doctor/logins';

function referenced(entry: Extract<SecretEntry, SecretReference>): Buffer {
  const { from, location, form, mustMatch, dockerLogin } = entry;
  const source = from === 'file' ? location : `TF_VAR_${location}`;
  const bytes =
    readSecret(entry, form) ??
    refuse('deploy-failed', aboutFile(), `${source} is missing.`, 'Provide it, and run this again.');
  // The patterns are Go's, which writes its flag for "." inside them.
  if (mustMatch && !new RegExp(mustMatch.pattern.replace('(?s)', ''), 's').test(bytes.toString('latin1')))
    refuse('deploy-failed', aboutFile(), mustMatch.message, `Correct ${source}.`);
  if (!dockerLogin) return bytes;
  return Buffer.from(
    JSON.stringify({
      auths: { [dockerLogin.registry]: { password: bytes.toString(), username: dockerLogin.username } },
    }),
  );
}

/** A generated key lives in the cluster alone, and a later run finds it there. */
export class SecretData {
  private readonly keys = new Map<string, Promise<string>>();

  constructor(
    private readonly kube: Kube,
    private readonly spec: BootstrapSpec,
  ) {}

  private generated(id: string, algorithm: KeyAlgorithm, isWanted: (entry: SecretEntry) => boolean): Promise<string> {
    const find = async (): Promise<string> =>
      (await liveEntry(this.kube, this.spec, isWanted)) ?? newSshKey(algorithm, '').privateKey;
    return this.keys.get(id) ?? remember(this.keys, id, find());
  }

  hostKey(): Promise<string> {
    return this.generated('host', 'ed25519', ({ from }) => from === 'hostKey');
  }

  private async deployKey(repo: RepoPlan): Promise<string> {
    const { credentials } = repo;
    if (credentials?.type === 'privateKey') return referenced({ ...credentials.privateKey, form: 'pem' }).toString();
    return this.generated(
      repoKey(repo),
      credentials?.type === 'generatedKey' ? credentials.algorithm : 'ed25519',
      isGeneratedFor(repo),
    );
  }

  private async valueOf(entry: SecretEntry): Promise<string | Buffer> {
    if (entry.from === 'text') return entry.text;
    if ('location' in entry) return referenced(entry);
    const privateKey = await ('repo' in entry ? this.deployKey(entry.repo) : this.hostKey());
    if (entry.from === 'generatedKey' || entry.from === 'hostKey') return privateKey;
    const publicKey = publicKeyOf(privateKey) ?? '';
    return entry.from === 'knownHosts' ? `${entry.text}${entry.host} ${publicKey}\n` : publicKey;
  }

  /** In base64, by key. */
  async of({ data }: BootstrapSecretPlan): Promise<Record<string, string>> {
    const entries: [string, string][] = [];
    for (const [key, entry] of Object.entries(data))
      entries.push([key, Buffer.from(await this.valueOf(entry)).toString('base64')]);
    return Object.fromEntries(entries);
  }
}
