import { DataGithubRepositoryDeployKeys } from '@cdktf/provider-github/lib/data-github-repository-deploy-keys';
import { GithubProvider } from '@cdktf/provider-github/lib/provider';
import { Repository } from '@cdktf/provider-github/lib/repository';
import { RepositoryDeployKey } from '@cdktf/provider-github/lib/repository-deploy-key';
import { TeamRepository } from '@cdktf/provider-github/lib/team-repository';
import type { TerraformProvider } from 'cdktf';
import type { Construct } from 'constructs';
import { github } from '../../hosts/github';
import type { HostedRepo } from '../../model/git/repo';
import { toDnsLabel } from '../../model/text/names';
import { isAllowed } from '../allowances';
import { addressed, addressOf } from '../context';
import { ImportBlock } from '../import-block';
import { interpolate, literal, quoted } from '../text';
import { CREATED_REPOSITORY, sharedProvider, type HostResources } from './host';

/** The provider reads GITHUB_TOKEN itself, so no token is written anywhere. */
function providerFor(scope: Construct, { baseUrl, owner }: HostedRepo): TerraformProvider {
  const { hostname } = new URL(baseUrl);
  const alias = `keelson_github_${toDnsLabel(`${hostname}-${owner}`)}`;
  const enterprise = hostname === 'github.com' ? undefined : baseUrl;
  return sharedProvider(scope, alias, (stack) => {
    const provider = new GithubProvider(stack, alias, { alias, owner, baseUrl: enterprise });
    // The provider reads the variables of a GitHub App only if it has this block.
    if (!process.env.GITHUB_TOKEN && github.automation?.appLogin?.every((name) => process.env[name]))
      provider.addOverride('app_auth', [{}]);
    return provider;
  });
}

/** After a lost state, takes over the registration that GitHub would refuse to make again. */
function importRegistration(registration: RepositoryDeployKey, repo: HostedRepo, title: string, key: string): void {
  const registered = new DataGithubRepositoryDeployKeys(registration, 'registered', {
    provider: registration.provider,
    repository: repo.name,
  });
  registered.overrideLogicalId(registration.node.id);
  registered.addOverride('count', interpolate(`${isAllowed(registration, 'lost-state')} ? 1 : 0`));
  const all = `flatten(data.${addressOf(registered)}[*].keys)`;
  const own = `[for one in ${all} : tostring(one.id) if one.title == ${quoted(title)} && one.key == ${key}]`;
  new ImportBlock(registration, `toset(${own})`, `${repo.name}:${interpolate('each.value')}`);
}

export const resources: HostResources = {
  addDeployKey(scope, id, repo, { title, publicKey, write, isSupplied }) {
    // GitHub drops the comment, and the provider would see a change in one of several words at every deploy.
    const key = `replace(${publicKey}, ${quoted('/(?s)^(\\S+)\\s+(\\S+).*/')}, "$1 $2")`;
    const registration = new RepositoryDeployKey(scope, id, {
      provider: providerFor(scope, repo),
      repository: repo.name,
      title,
      key: interpolate(isSupplied ? key : publicKey),
      readOnly: !write,
    });
    if (isSupplied) importRegistration(registration, repo, title, key);
    return registration;
  },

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
