import { azureDevOps } from '../../hosts/azure-devops';
import { bitbucket } from '../../hosts/bitbucket';
import { forgejo } from '../../hosts/forgejo';
import { gitea } from '../../hosts/gitea';
import { github } from '../../hosts/github';
import { gitlab } from '../../hosts/gitlab';
import type { GitHost } from '../../hosts/host';
import { PUBLISHED_KEYS } from '../../hosts/index';
import { isProblem, type Origin, type Problem } from '../../model/findings/finding';
import { parseGitUrl, type GitUrl } from '../../model/git/git-url';
import { selectKnownHosts } from '../../model/git/known-hosts';
import { DEFAULT_BRANCH, DEFAULT_TREE, type RepoPlan } from '../../model/git/repo';
import { GitCredentials } from './git-credentials';
import {
  IN_CLUSTER_PROPS,
  teamSlugs,
  URL_PROPS,
  type ExistingRepoOptions,
  type GitHubRepoOptions,
  type GitLabRepoOptions,
  type GitRepoOptions,
  type HostedRepoOptions,
  type InClusterRepoOptions,
} from './git-repo-options';
import { locate } from './git-repo-place';
import { CallSite } from './origin';
import { checkProps, refuseProps, rule, type Rule } from './props';
import { cleanRepoPath, flag, optional, tidyCertificate } from './rules';

export const IN_CLUSTER_SERVICE = 'soft-serve';

function orRefuse<Result extends object>(result: Result | Problem, origin: Origin): Result {
  return isProblem(result) ? refuseProps(origin, result.cause, result.fix) : result;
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
    return GitRepo.hosted(github, repository, options, { teams: teamSlugs });
  }

  /** A project on GitLab, as `group/subgroup/name`. Terraform registers each cluster's deploy key, with `GITLAB_TOKEN`. */
  static gitlab(repository: string, options: GitLabRepoOptions = {}): GitRepo {
    return GitRepo.hosted(gitlab, repository, options, { personal: optional(flag) });
  }

  /** A repository on Gitea, as `owner/name` or by its clone URL. `keelson bootstrap` registers each cluster's deploy key, with `GITEA_TOKEN`. */
  static gitea(repository: string, options: HostedRepoOptions = {}): GitRepo {
    return GitRepo.hosted(gitea, repository, options);
  }

  /** The same on Forgejo, by default on codeberg.org, with `FORGEJO_TOKEN`. */
  static forgejo(repository: string, options: HostedRepoOptions = {}): GitRepo {
    return GitRepo.hosted(forgejo, repository, options);
  }

  /** A repository on Bitbucket, as `workspace/name` or by its clone URL. `keelson bootstrap` prints the key to register. */
  static bitbucket(repository: string, options: ExistingRepoOptions = {}): GitRepo {
    return GitRepo.hosted(bitbucket, repository, options);
  }

  /** A repository on Azure DevOps, as `organisation/project/name` or by its clone URL. Generated keys are RSA keys. */
  static azureDevOps(repository: string, options: ExistingRepoOptions = {}): GitRepo {
    return GitRepo.hosted(azureDevOps, repository, options);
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
    host: GitHost,
    repository: string,
    options: GitHubRepoOptions & GitLabRepoOptions,
    ownOptions: Record<string, Rule> = {},
  ): GitRepo {
    const origin = new CallSite(`GitRepo.${host.type}`);
    const { url, place, credentials } = locate(host, repository, options, ownOptions, origin);
    const { caCertificate } = options;
    const known = host.automation?.by === 'terraform' ? { hosted: place } : { atHost: { ...place, caCertificate } };
    return new GitRepo(origin, orRefuse(parseGitUrl(url), origin), { ...options, credentials }, known);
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
    { hosted, atHost, inCluster }: Pick<RepoPlan, 'hosted' | 'atHost' | 'inCluster'> = {},
  ) {
    const overSsh = address.protocol === 'ssh';
    const misplaced = overSsh ? 'caCertificate' : 'knownHosts';
    if (!hosted && !atHost && options[misplaced] !== undefined) {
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
      ...(atHost && { atHost }),
      inCluster,
    };
    this.plan(origin);
  }

  /** @internal */
  plan(origin: Origin, given = this.credentials): RepoPlan {
    const [credentials, loginSecret] = [given?.plan, given?.loginSecret];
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
    return { ...this.anonymous, credentials, ...(loginSecret && { loginSecret }) };
  }
}

export const gitRepo: Rule = rule(
  (value) => value instanceof GitRepo,
  'It must be a GitRepo.',
  'Use GitRepo.url(…), or the factory of your host, such as GitRepo.github(…).',
);
