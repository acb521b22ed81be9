// What the Git host needs for a cluster, where Terraform does not see to it.

import { hostOfRepo, howToRegister } from '../../hosts';
import { GiteaRepository } from '../../io/git/gitea-api';
import type { Kube } from '../../io/kubernetes/kube';
import type { ClusterOutput } from '../../model/cluster/result';
import type { Listener } from '../../model/findings/listener';
import type { RepoPlan } from '../../model/git/repo';
import { formatDiagnosis } from '../doctor/diagnosis';
import { diagnoseLogin, isRegisteredByDeploy, loginsOf } from '../doctor/logins';

/** The token is for the server of the cluster's own repository, and goes to no other. */
export function apiOf(repo: RepoPlan, own: RepoPlan): GiteaRepository | undefined {
  const { automation } = hostOfRepo(repo) ?? {};
  return repo.atHost && repo.atHost.baseUrl === own.atHost?.baseUrl && automation && process.env[automation.token]
    ? new GiteaRepository(repo.atHost, automation.token)
    : undefined;
}

export async function createRepositories({ bootstrap }: ClusterOutput, listener: Listener): Promise<void> {
  for (const repo of bootstrap.repos)
    if (repo.atHost?.create && (await apiOf(repo, bootstrap.repo)?.create(repo.branch)))
      listener.say(`created the repository ${repo.url}`);
}

/** Registers each key that cannot read its repository yet, or says where a person must. */
export async function registerKeys(
  cluster: ClusterOutput,
  kube: Kube,
  terraform: boolean,
  listener: Listener,
): Promise<void> {
  for (const login of await loginsOf(cluster, kube)) {
    const [{ repo, publicKey, trial }, api] = [login, apiOf(login.repo, cluster.bootstrap.repo)];
    if (!terraform && repo.credentials?.type === 'generatedKey' && repo.credentials.revision > 1)
      listener.say(
        `Without Terraform, "revision" does not replace the key for ${repo.url}. Delete each Secret that has it, and run this again.`,
      );
    if (
      trial?.outcome === 'accepted' ||
      (repo.hosted && publicKey !== undefined && isRegisteredByDeploy(repo, terraform))
    )
      continue;
    if (publicKey === undefined) {
      if (trial || repo.protocol === 'ssh')
        listener.say(formatDiagnosis(diagnoseLogin(cluster.name, login, terraform)));
    } else if (api) {
      const older = await api.register(
        `keelson ${cluster.name}`,
        publicKey,
        repo.credentials?.type !== 'basic' && repo.credentials?.write === true,
      );
      if (older) listener.say(`registered the deploy key of ${cluster.name} for ${repo.url}`);
      for (const title of older ?? [])
        listener.say(`The repository also has the key "${title}". Delete it if no cluster uses it.`);
    } else {
      const lead =
        trial?.outcome === 'refused' ? `The cluster cannot read ${repo.url} yet.` : 'If you have not done so yet:';
      listener.say(`${lead} ${howToRegister(repo)}\n  ${publicKey}`);
    }
  }
}
