import type { TerraformProvider } from 'cdktf';
import { DataGitlabGroup } from '@cdktf/provider-gitlab/lib/data-gitlab-group';
import { DeployKey } from '@cdktf/provider-gitlab/lib/deploy-key';
import { Project } from '@cdktf/provider-gitlab/lib/project';
import { GitlabProvider } from '@cdktf/provider-gitlab/lib/provider';
import type { Construct } from 'constructs';
import type { HostedRepo } from '../../model/git/repo';
import { toDnsLabel } from '../../model/text/names';
import { addressed } from '../context';
import { interpolate, literal } from '../text';
import { CREATED_REPOSITORY, sharedProvider, type HostResources } from './host';

/** The provider reads GITLAB_TOKEN itself, so no token is written anywhere. */
function providerFor(scope: Construct, { baseUrl }: HostedRepo): TerraformProvider {
  const alias = `keelson_gitlab_${toDnsLabel(new URL(baseUrl).hostname)}`;
  return sharedProvider(
    scope,
    alias,
    (stack) => new GitlabProvider(stack, alias, { alias, baseUrl: `${baseUrl}api/v4/` }),
  );
}

export const resources: HostResources = {
  addDeployKey: (scope, id, repo, { title, publicKey, write }) =>
    new DeployKey(scope, id, {
      provider: providerFor(scope, repo),
      project: `${repo.owner}/${repo.name}`,
      title,
      key: interpolate(publicKey),
      canPush: write,
    }),

  addRepository(stack, repo) {
    const provider = providerFor(stack, repo);
    const { owner, name, description, personal } = repo;
    const group = personal
      ? undefined
      : addressed(['group'], (id) => new DataGitlabGroup(stack, id, { provider, fullPath: owner }));
    const config = {
      provider,
      name,
      path: name,
      namespaceId: group?.groupId,
      description: description && literal(description),
      visibilityLevel: 'private',
      archiveOnDestroy: true,
      lifecycle: CREATED_REPOSITORY,
    };
    addressed(['repository'], (id) => new Project(stack, id, config));
  },
};
