// Whether the cluster's own logins open its repositories.

import { ENGINES } from '../../engines/index';
import { hostOfRepo, howToRegister } from '../../hosts';
import { type Trial, tryLogin } from '../../io/git/try-login';
import type { Kube } from '../../io/kubernetes/kube';
import { isInstalled } from '../../io/programs/run';
import { publicKeyOf } from '../../io/programs/ssh-keys';
import { readSecret } from '../../io/secret-values';
import type { BootstrapSpec } from '../../model/cluster/bootstrap';
import type { ClusterOutput } from '../../model/cluster/result';
import { repoKey, type RepoPlan } from '../../model/git/repo';
import { textAt } from '../../model/kubernetes/manifest';
import type { SecretEntry } from '../../model/secrets/secret';
import type { Diagnosis } from './diagnosis';

/** What the cluster has under the first key of a planned Secret that `isWanted` picks. */
export async function liveEntry(
  kube: Kube,
  { secrets }: BootstrapSpec,
  isWanted: (entry: SecretEntry) => boolean,
): Promise<string | undefined> {
  for (const { namespace, name, data } of secrets) {
    const [key] = Object.entries(data).find(([, entry]) => isWanted(entry)) ?? [];
    const value = key && textAt(await kube.call('GET', `/api/v1/namespaces/${namespace}/secrets/${name}`), 'data', key);
    if (value) return Buffer.from(value, 'base64').toString();
  }
  return undefined;
}

export const isGeneratedFor =
  (repo: RepoPlan) =>
  (entry: SecretEntry): boolean =>
    entry.from === 'generatedKey' && repoKey(entry.repo) === repoKey(repo);

/** For a key that reaches the cluster by a commit. */
async function keyFromGit(
  { loginSecret }: RepoPlan,
  { engineNamespace }: BootstrapSpec,
  kube: Kube | undefined,
): Promise<string | undefined> {
  if (!loginSecret || !kube) return undefined;
  const live = await kube.call(
    'GET',
    `/api/v1/namespaces/${loginSecret.namespace ?? engineNamespace}/secrets/${loginSecret.name}`,
  );
  const [value] = ENGINES.flatMap(({ loginFormat }) => Object.entries(loginFormat?.ssh ?? {})).flatMap(([key, part]) =>
    part === 'privateKey' ? (textAt(live, 'data', key) ?? []) : [],
  );
  return value && Buffer.from(value, 'base64').toString();
}

/** The key or password that the cluster has, or else the one that a deploy would give it. */
async function secretFor(
  repo: RepoPlan,
  spec: BootstrapSpec,
  kube: Kube | undefined,
): Promise<{ secret?: string; isNew?: boolean }> {
  if (repo.loginSecret) return { secret: await keyFromGit(repo, spec, kube) };
  const { credentials } = repo;
  const reference =
    credentials?.type === 'basic'
      ? credentials.password
      : credentials?.type === 'privateKey'
        ? credentials.privateKey
        : undefined;
  const isWanted = reference
    ? (entry: SecretEntry): boolean =>
        'location' in entry && entry.location === reference.location && !entry.dockerLogin
    : isGeneratedFor(repo);
  const live = kube && (await liveEntry(kube, spec, isWanted));
  if (live !== undefined) return { secret: live };
  return {
    secret: reference && readSecret(reference, repo.protocol === 'ssh' ? 'pem' : 'line')?.toString(),
    isNew: true,
  };
}

export interface LoginState {
  readonly repo: RepoPlan;
  readonly publicKey?: string;
  /** It was not found in the cluster, as before the first deploy. */
  readonly isNew?: boolean;
  /** Absent if the login is not at hand, or if this machine reaches the repository in another way than the cluster. */
  readonly trial?: Trial;
}

export async function loginsOf(
  { bootstrap }: ClusterOutput,
  kube: Kube | undefined,
  repos = bootstrap.repos,
): Promise<LoginState[]> {
  const states: LoginState[] = [];
  const hasLogin = ({ credentials, loginSecret, protocol }: RepoPlan): boolean =>
    credentials !== undefined || (loginSecret !== undefined && protocol === 'ssh');
  for (const repo of repos.filter((one) => hasLogin(one) && !one.inCluster)) {
    const overSsh = repo.protocol === 'ssh';
    const { secret, isNew } = overSsh && !isInstalled('ssh-keygen') ? {} : await secretFor(repo, bootstrap, kube);
    const publicKey = secret !== undefined && overSsh ? publicKeyOf(secret) : undefined;
    states.push({
      repo,
      publicKey,
      isNew,
      trial: secret !== undefined && repo.pushUrl === repo.url ? tryLogin(repo, secret) : undefined,
    });
  }
  return states;
}

/** Whether a deploy registers the key by itself. */
export function isRegisteredByDeploy(repo: RepoPlan, terraform: boolean): boolean {
  const { by, token = '' } = hostOfRepo(repo)?.automation ?? {};
  if (repo.loginSecret) return false;
  return by === 'api' ? Boolean(process.env[token]) : by === 'terraform' && terraform;
}

export function diagnoseLogin(
  subject: string,
  { repo, publicKey, isNew, trial }: LoginState,
  terraform: boolean,
): Diagnosis {
  const login = `its ${repo.protocol === 'ssh' ? 'key' : 'login'}`;
  const isAutomatic = repo.protocol === 'ssh' && isRegisteredByDeploy(repo, terraform);
  const register = isAutomatic
    ? '"keelson bootstrap" registers it.'
    : publicKey && `${howToRegister(repo)}\n        ${publicKey}`;
  if (trial?.outcome === 'accepted') return { state: 'ok', subject, message: `${login} can read ${repo.url}` };
  if (trial?.outcome === 'refused') {
    const isHostKey = /host key/i.test(trial.message);
    if (isAutomatic && isNew && !isHostKey) {
      const fix = 'That is as expected before the first deploy. "keelson bootstrap" registers it.';
      return { state: 'warning', subject, message: `${login} cannot read ${repo.url} yet`, fix, isExpected: true };
    }
    const fix = isHostKey
      ? 'Compare "knownHosts" with the keys of the server.'
      : (register ?? 'Check the user name, the token and its rights.');
    return {
      state: 'failed',
      subject,
      message: `${login} cannot read ${repo.url}: ${trial.message}`,
      fix,
      needsDeploy: true,
      isExpected: isAutomatic && !isHostKey,
    };
  }
  const why = trial
    ? trial.message
    : repo.pushUrl === repo.url
      ? 'it is not made yet, or is encrypted'
      : 'you reach the repository by "pushUrl"';
  const fix =
    (!isAutomatic && register) ||
    '"keelson bootstrap" tries it after the deploy, and prints a key that you must register.';
  return {
    state: 'warning',
    subject,
    message: `${login} was not tried on ${repo.url}: ${why}`,
    fix,
    isExpected: !trial,
  };
}
