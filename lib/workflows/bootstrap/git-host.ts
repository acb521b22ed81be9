// What the Git host needs for a cluster, where Terraform does not see to it.

import { hostOfRepo, howToRegister } from '../../hosts';
import { GiteaRepository } from '../../io/git/gitea-api';
import type { Kube } from '../../io/kubernetes/kube';
import type { ClusterOutput } from '../../model/cluster/result';
import type { Listener } from '../../model/findings/listener';
import type { RepoPlan } from '../../model/git/repo';
import { formatDiagnosis } from '../doctor/diagnosis';
import { diagnoseLogin, isRegisteredByDeploy, loginsOf } from '../doctor/logins';

/** Undefined for another host, and without a token. */
export function apiOf(repo: RepoPlan): GiteaRepository | undefined {
  const { automation } = hostOfRepo(repo) ?? {};
  return repo.atHost && automation && process.env[automation.token]
    ? new GiteaRepository(repo.atHost, automation.token)
    : undefined;
}

export async function createRepositories({ bootstrap }: ClusterOutput, listener: Listener): Promise<void> {
  for (const repo of bootstrap.repos)
    if (repo.atHost?.create && (await apiOf(repo)?.create(repo.branch)))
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
    const [{ repo, publicKey, trial }, api] = [login, apiOf(login.repo)];
    if (
      trial?.outcome === 'accepted' ||
      (repo.hosted && publicKey !== undefined && isRegisteredByDeploy(repo, terraform))
    )
      continue;
    if (publicKey === undefined) {
      if (trial || repo.protocol === 'ssh')
        listener.say(formatDiagnosis(diagnoseLogin(cluster.name, login, terraform)));
    } else if (api) {
      await api.register(
        `keelson ${cluster.name}`,
        publicKey,
        repo.credentials?.type !== 'basic' && repo.credentials?.write === true,
      );
      listener.say(`registered the deploy key of ${cluster.name} for ${repo.url}`);
    } else {
      const lead =
        trial?.outcome === 'refused' ? `The cluster cannot read ${repo.url} yet.` : 'If you have not done so yet:';
      listener.say(`${lead} ${howToRegister(repo)}\n  ${publicKey}`);
    }
  }
}
