import { HOSTS } from '../../hosts';
import { github } from '../../hosts/github';
import { gitlab } from '../../hosts/gitlab';
import type { GitHost } from '../../hosts/host';
import { isProblem, type Origin, type Problem } from '../../model/findings/finding';
import { parseGitUrl, type GitUrl } from '../../model/git/git-url';
import { selectKnownHosts } from '../../model/git/known-hosts';
import { DEFAULT_BRANCH, DEFAULT_TREE, type RepoPlan } from '../../model/git/repo';
import { GitCredentials } from './git-credentials';
import {
  hostedProps,
  IN_CLUSTER_PROPS,
  teamSlugs,
  URL_PROPS,
  type GitHubRepoOptions,
  type GitLabRepoOptions,
  type GitRepoOptions,
  type HostedRepoOptions,
  type InClusterRepoOptions,
} from './git-repo-options';
import { CallSite } from './origin';
import { checkProps, refuseProps, rule, type Rule } from './props';
import { cleanRepoPath, flag, optional, tidyCertificate } from './rules';

export const IN_CLUSTER_SERVICE = 'soft-serve';

const PUBLISHED_KEYS = HOSTS.flatMap(({ knownHosts }) => knownHosts).join('\n');

function orRefuse<Result extends object>(result: Result | Problem, origin: Origin): Result {
  return isProblem(result) ? refuseProps(origin, result.cause, result.fix) : result;
}

/** A clone URL given in place of "owner/name" also says where the server is. */
function expandCloneUrl<Options extends HostedRepoOptions>(
  repository: string,
  options: Options,
): Options & { repository: string } {
  const url = typeof repository === 'string' ? parseGitUrl(repository) : undefined;
  if (!url || isProblem(url)) return { ...options, repository };
  const server = url.protocol === 'ssh' ? { host: url.host, sshPort: url.port } : { host: new URL(url.url).host };
  return { ...server, ...options, repository: new URL(url.url).pathname.slice(1) };
}

/** A Git repository: the one that clusters follow, or one that a unit points at. */
export class GitRepo {
  /** An existing repository on any server, by any URL that its clone button gives. */
  static url(url: string, options: GitRepoOptions = {}): GitRepo {
    const origin = new CallSite('GitRepo.url');
    checkProps(origin, URL_PROPS, { ...options, url });
    return new GitRepo(origin, orRefuse(parseGitUrl(url), origin), options);
  }

  /** A repository on GitHub, as `owner/name`. Terraform registers each cluster's deploy key, with `GITHUB_TOKEN`. */
  static github(repository: string, options: GitHubRepoOptions = {}): GitRepo {
    return GitRepo.hosted(github, { teams: teamSlugs }, expandCloneUrl(repository, options));
  }

  /** A project on GitLab, as `group/subgroup/name`. Terraform registers each cluster's deploy key, with `GITLAB_TOKEN`. */
  static gitlab(repository: string, options: GitLabRepoOptions = {}): GitRepo {
    return GitRepo.hosted(gitlab, { personal: optional(flag) }, expandCloneUrl(repository, options));
  }

  /** A repository on the cluster's own SoftServe, which creates it. */
  static inCluster(name: string, options: InClusterRepoOptions = {}): GitRepo {
    const origin = new CallSite('GitRepo.inCluster');
    checkProps(origin, IN_CLUSTER_PROPS, { ...options, name });
    const { namespace = IN_CLUSTER_SERVICE, pushHost = 'localhost:23231' } = options;
    const address = orRefuse(parseGitUrl(`ssh://git@${IN_CLUSTER_SERVICE}.${namespace}.svc/${name}.git`), origin);
    return new GitRepo(
      origin,
      address,
      { ...options, pushUrl: `ssh://git@${pushHost}/${name}.git` },
      { inCluster: { namespace, name } },
    );
  }

  private static hosted(
    gitHost: GitHost,
    ownOptions: Record<string, Rule>,
    props: GitHubRepoOptions & GitLabRepoOptions & { repository: string },
  ): GitRepo {
    const { type, domain } = gitHost;
    const origin = new CallSite(`GitRepo.${type}`);
    checkProps(origin, hostedProps(gitHost, ownOptions), props);
    const { host = domain, sshPort = 22, create = false, description, teams = [], personal = false } = props;
    const path = props.repository.replace(/\.git$/, '');
    const overHttps = props.credentials?.plan.type === 'basic';
    const url = overHttps
      ? `https://${host}/${path}.git`
      : `ssh://git@${host.replace(/:\d+$/, '')}:${sshPort}/${path}.git`;
    const [owner, name] = [path.slice(0, path.lastIndexOf('/')), path.slice(path.lastIndexOf('/') + 1)];
    const hosted = {
      type,
      baseUrl: `https://${host.toLowerCase()}/`,
      owner,
      name,
      create,
      description,
      teams,
      personal,
    };
    return new GitRepo(origin, orRefuse(parseGitUrl(url), origin), props, { hosted });
  }

  /** The URL that engines fetch from. */
  readonly url: string;
  readonly branch: string;
  /** The folder of the repository that holds the tree. */
  readonly path: string;
  private readonly anonymous: RepoPlan;
  private readonly credentials?: GitCredentials;

  private constructor(
    origin: Origin,
    address: GitUrl,
    options: GitRepoOptions,
    { hosted, inCluster }: Pick<RepoPlan, 'hosted' | 'inCluster'> = {},
  ) {
    const overSsh = address.protocol === 'ssh';
    const misplaced = overSsh ? 'caCertificate' : 'knownHosts';
    if (!hosted && options[misplaced] !== undefined) {
      const cause = `"${misplaced}" has no effect on ${address.url}.`;
      refuseProps(origin, cause, 'Use "knownHosts" over SSH and "caCertificate" over HTTPS.');
    }
    this.url = address.url;
    this.branch = options.branch ?? DEFAULT_BRANCH;
    this.path = cleanRepoPath(options.path ?? DEFAULT_TREE);
    this.credentials = options.credentials ?? (overSsh ? GitCredentials.generatedKey() : undefined);
    this.anonymous = {
      ...address,
      branch: this.branch,
      pushUrl: orRefuse(parseGitUrl(options.pushUrl ?? address.url), origin).url,
      knownHosts:
        overSsh && !inCluster ? orRefuse(selectKnownHosts(options.knownHosts ?? PUBLISHED_KEYS, address), origin) : [],
      caCertificate: overSsh ? undefined : options.caCertificate && tidyCertificate(options.caCertificate),
      hosted,
      inCluster,
    };
    this.plan(origin);
  }

  /** @internal */
  plan(origin: Origin, { plan: credentials } = this.credentials ?? { plan: undefined }): RepoPlan {
    const { url, protocol, hosted, inCluster } = this.anonymous;
    if (credentials && (credentials.type === 'basic') === (protocol === 'ssh')) {
      const cause = `These credentials do not work with ${url}.`;
      refuseProps(origin, cause, 'Use a key over SSH, and a password or token over HTTPS.');
    }
    if (
      (hosted ?? inCluster) &&
      credentials?.type === 'privateKey' &&
      !credentials.publicKey &&
      credentials.privateKey.from !== 'file'
    ) {
      const cause = `Terraform needs the public key to register it for ${url}.`;
      refuseProps(origin, cause, 'Pass "publicKey" with the private key.');
    }
    return { ...this.anonymous, credentials };
  }
}

export const gitRepo: Rule = rule(
  (value) => value instanceof GitRepo,
  'It must be a GitRepo.',
  'Use GitRepo.url(…), GitRepo.github(…) or GitRepo.gitlab(…).',
);
