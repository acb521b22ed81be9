// From what the factory of a host is given to the repository's address and its place on that host.

import { pathOnHost } from '../../hosts';
import type { GitHost } from '../../hosts/host';
import { isProblem, type Origin } from '../../model/findings/finding';
import { type GitUrl, parseGitUrl } from '../../model/git/git-url';
import type { HostedRepo } from '../../model/git/repo';
import { GitCredentials } from './git-credentials';
import { type GitHubRepoOptions, type GitLabRepoOptions, hostedProps } from './git-repo-options';
import { checkProps, refuseProps, type Rule } from './props';

type Options = GitHubRepoOptions & GitLabRepoOptions;

/** A clone URL given in place of "owner/name" also says where the server is. */
function settingsIn(host: GitHost, url: GitUrl): Pick<Options, 'host' | 'sshPort'> {
  if (host.aliases?.test(url.host)) return {};
  return url.protocol === 'ssh' ? { host: url.host, sshPort: url.port } : { host: new URL(url.url).host };
}

function credentialsFor(host: GitHost, given: GitCredentials | undefined, origin: Origin): GitCredentials {
  const { keyAlgorithm: algorithm, tokenUser, title } = host;
  if (given?.plan?.type === 'generatedKey' && given.plan.algorithm !== (algorithm ?? given.plan.algorithm))
    refuseProps(origin, `${title} takes no ${given.plan.algorithm} key.`, `Set "algorithm" to "${algorithm ?? ''}".`);
  return (
    (tokenUser === undefined ? given : given?._forTokenUser(tokenUser)) ?? GitCredentials.generatedKey({ algorithm })
  );
}

export function locate(
  host: GitHost,
  repository: string,
  options: Options,
  ownOptions: Record<string, Rule>,
  origin: Origin,
): { url: string; place: HostedRepo; credentials: GitCredentials } {
  const parsed = typeof repository === 'string' ? parseGitUrl(repository) : undefined;
  const clone = parsed && !isProblem(parsed) ? parsed : undefined;
  const props = clone
    ? { ...settingsIn(host, clone), ...options, repository: pathOnHost(host, clone) }
    : { ...options, repository };
  checkProps(origin, hostedProps(host, ownOptions), props);
  const { host: server = host.domain, sshPort = 22, create = false, description, teams = [], personal = false } = props;
  const path = props.repository.replace(/\.git$/, '');
  const credentials = credentialsFor(host, options.credentials, origin);
  const overSsh = credentials.plan ? credentials.plan.type !== 'basic' : (clone?.protocol ?? 'ssh') === 'ssh';
  const urls = host.urlsOf?.(path, { host: server, sshPort }) ?? {
    ssh: `ssh://git@${server.replace(/:\d+$/, '')}:${sshPort}/${path}.git`,
    https: `https://${server}/${path}.git`,
  };
  // Only the clone URL tells the user and the name of an SSH server. Terraform's states hold the plain form.
  const isKept =
    clone &&
    host.automation?.by !== 'terraform' &&
    (clone.protocol === 'ssh') === overSsh &&
    options.sshPort === undefined;
  const [owner, name] = [path.slice(0, path.lastIndexOf('/')), path.slice(path.lastIndexOf('/') + 1)];
  return {
    url: isKept ? clone.url : overSsh ? urls.ssh : urls.https,
    place: {
      type: host.type,
      baseUrl: `https://${server.toLowerCase()}/`,
      owner,
      name,
      create,
      description,
      teams,
      personal,
    },
    credentials,
  };
}
