import { GithubProvider } from '@cdktf/provider-github/lib/provider';
import { Repository } from '@cdktf/provider-github/lib/repository';
import { RepositoryDeployKey } from '@cdktf/provider-github/lib/repository-deploy-key';
import { TeamRepository } from '@cdktf/provider-github/lib/team-repository';
import type { TerraformProvider } from 'cdktf';
import type { Construct } from 'constructs';
import { toDnsLabel } from '../../model/names';
import type { HostedRepo } from '../../model/repo';
import { addressed } from '../context';
import { literal } from '../text';
import { CREATED_REPOSITORY, ROTATING_KEY, sharedProvider, type GitHost } from './host';

/** The provider reads GITHUB_TOKEN itself, so no token is written anywhere. */
function providerFor(scope: Construct, { baseUrl, owner }: HostedRepo): TerraformProvider {
  const { hostname } = new URL(baseUrl);
  const alias = `keelson_github_${toDnsLabel(`${hostname}-${owner}`)}`;
  const enterprise = hostname === 'github.com' ? undefined : baseUrl;
  return sharedProvider(
    scope,
    alias,
    (stack) => new GithubProvider(stack, alias, { alias, owner, baseUrl: enterprise }),
  );
}

export const github: GitHost = {
  addDeployKey: (scope, id, repo, { title, publicKey, write }) =>
    new RepositoryDeployKey(scope, id, {
      provider: providerFor(scope, repo),
      repository: repo.name,
      title,
      key: publicKey,
      readOnly: !write,
      lifecycle: ROTATING_KEY,
    }),

  addRepository(stack, repo) {
    const provider = providerFor(stack, repo);
    const { name, description } = repo;
    const config = {
      provider,
      name,
      description: description && literal(description),
      visibility: 'private',
      archiveOnDestroy: true,
    };
    const created =
      repo.create &&
      addressed(['repository'], (id) => new Repository(stack, id, { ...config, lifecycle: CREATED_REPOSITORY }));
    for (const teamId of repo.teams) {
      const access = { provider, teamId, repository: created ? created.name : name, permission: 'maintain' };
      addressed(['team', teamId], (id) => new TeamRepository(stack, id, access));
    }
  },
};
