import { isProblem, type Origin, type Problem } from '../model/finding';
import { parseGitUrl, type GitUrl } from '../model/git-url';
import { selectKnownHosts } from '../model/known-hosts';
import type { HostedRepo, RepoPlan } from '../model/repo';
import { GitCredentials, gitCredentials } from './git-credentials';
import { CallSite } from './origin';
import { checkProps, parsedBy, refuseProps, rule, shape, type Rule } from './props';
import { PUBLISHED_HOST_KEYS } from './published-host-keys';
import {
  anyText,
  certificate,
  cleanRepoPath,
  flag,
  gitRefName,
  listOf,
  matching,
  optional,
  port,
  repoPath,
  text,
} from './rules';

export interface GitRepoOptions {
  /** @default 'main' */
  readonly branch?: string;
  /**
   * The folder of the repository that holds the tree.
   * @default 'gitops'
   */
  readonly path?: string;
  /**
   * The server's SSH host keys, as known_hosts lines. Required over SSH.
   * @default the published keys, for github.com and gitlab.com
   */
  readonly knownHosts?: string;
  /**
   * The PEM text of the CA that signed the server's HTTPS certificate.
   * @default the system's CAs
   */
  readonly caCertificate?: string;
  /** @default a generated key per cluster over SSH; none over HTTPS */
  readonly credentials?: GitCredentials;
  /**
   * Where `keelson publish` pushes to, if you reach the repository in another way than the cluster does.
   * @default the cluster's URL
   */
  readonly pushUrl?: string;
}

export interface HostedRepoOptions extends GitRepoOptions {
  /**
   * Create the repository, as a private one, in a Terraform stack of its own.
   * @default false
   */
  readonly create?: boolean;
  /**
   * For a created repository.
   * @default none
   */
  readonly description?: string;
  /**
   * The name of your own server, with its HTTPS port if that is not 443.
   * @default 'github.com' or 'gitlab.com'
   */
  readonly host?: string;
  /** @default 22 */
  readonly sshPort?: number;
}

export interface GitHubRepoOptions extends HostedRepoOptions {
  /**
   * The slugs of the organisation's teams that may maintain the repository.
   * @default none
   */
  readonly teams?: readonly string[];
}

export interface GitLabRepoOptions extends HostedRepoOptions {
  /**
   * The project belongs to the token's user, not to a group.
   * @default false
   */
  readonly personal?: boolean;
}

const COMMON: Record<keyof GitRepoOptions, Rule> = {
  branch: optional(gitRefName),
  path: optional(repoPath),
  knownHosts: optional(anyText),
  caCertificate: optional(certificate),
  credentials: optional(gitCredentials),
  pushUrl: optional(parsedBy(parseGitUrl)),
};

const HOSTED: Record<keyof HostedRepoOptions, Rule> = {
  ...COMMON,
  create: optional(flag),
  description: optional(text),
  host: optional(
    matching(
      /^[a-z0-9][-a-z0-9.]*(:\d+)?$/i,
      'It is not a host name.',
      'Write it like "git.example.com", with no scheme or path.',
    ),
  ),
  sshPort: optional(port),
};

const URL_PROPS = shape<GitRepoOptions & { url: string }>({ ...COMMON, url: parsedBy(parseGitUrl) });

const GITHUB_PROPS = shape<GitHubRepoOptions & { repository: string }>({
  ...HOSTED,
  repository: matching(
    /^\w[-\w]*\/[-\w.]{1,100}$/,
    'It does not name a GitHub repository.',
    'Write "owner/name", or paste its clone URL.',
  ),
  teams: optional(
    listOf(
      matching(
        /^[a-z0-9][-\w]*$/,
        'It is not the slug of a team.',
        'Use the last part of the team\'s URL, such as "platform-team".',
      ),
    ),
  ),
});

const GITLAB_PROPS = shape<GitLabRepoOptions & { repository: string }>({
  ...HOSTED,
  personal: optional(flag),
  repository: matching(
    /^\w[-\w.]*(\/\w[-\w.]*)+$/,
    'It does not name a GitLab project.',
    'Write "user/name" or "group/subgroup/name", or paste its clone URL.',
  ),
});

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
    return GitRepo.hosted('github', GITHUB_PROPS, expandCloneUrl(repository, options));
  }

  /** A project on GitLab, as `group/subgroup/name`. Terraform registers each cluster's deploy key, with `GITLAB_TOKEN`. */
  static gitlab(repository: string, options: GitLabRepoOptions = {}): GitRepo {
    return GitRepo.hosted('gitlab', GITLAB_PROPS, expandCloneUrl(repository, options));
  }

  private static hosted(
    type: HostedRepo['type'],
    schema: Rule,
    props: GitHubRepoOptions & GitLabRepoOptions & { repository: string },
  ): GitRepo {
    const origin = new CallSite(`GitRepo.${type}`);
    checkProps(origin, schema, props);
    const { host = `${type}.com`, sshPort = 22, create = false, description, teams = [], personal = false } = props;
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
    return new GitRepo(origin, orRefuse(parseGitUrl(url), origin), props, hosted);
  }

  /** The URL that engines fetch from. */
  readonly url: string;
  readonly branch: string;
  /** The folder of the repository that holds the tree. */
  readonly path: string;
  private readonly anonymous: RepoPlan;
  private readonly credentials?: GitCredentials;

  private constructor(origin: Origin, address: GitUrl, options: GitRepoOptions, hosted?: HostedRepo) {
    const overSsh = address.protocol === 'ssh';
    const misplaced = overSsh ? 'caCertificate' : 'knownHosts';
    if (!hosted && options[misplaced] !== undefined) {
      refuseProps(
        origin,
        `"${misplaced}" has no effect on ${address.url}.`,
        'Use "knownHosts" over SSH and "caCertificate" over HTTPS.',
      );
    }
    this.url = address.url;
    this.branch = options.branch ?? 'main';
    this.path = cleanRepoPath(options.path ?? 'gitops');
    this.credentials = options.credentials ?? (overSsh ? GitCredentials.generatedKey() : undefined);
    this.anonymous = {
      ...address,
      branch: this.branch,
      pushUrl: orRefuse(parseGitUrl(options.pushUrl ?? address.url), origin).url,
      knownHosts: overSsh ? orRefuse(selectKnownHosts(options.knownHosts ?? PUBLISHED_HOST_KEYS, address), origin) : [],
      caCertificate: overSsh ? undefined : options.caCertificate?.trim().replaceAll('\r\n', '\n').concat('\n'),
      hosted,
    };
    this.plan(origin);
  }

  /** @internal */
  plan(origin: Origin, { plan: credentials } = this.credentials ?? { plan: undefined }): RepoPlan {
    const { url, protocol, hosted } = this.anonymous;
    if (credentials && (credentials.type === 'basic') === (protocol === 'ssh')) {
      refuseProps(
        origin,
        `These credentials do not work with ${url}.`,
        'Use a key over SSH, and a password or token over HTTPS.',
      );
    }
    if (
      hosted &&
      credentials?.type === 'privateKey' &&
      !credentials.publicKey &&
      credentials.privateKey.from !== 'file'
    ) {
      refuseProps(
        origin,
        `Terraform needs the public key to register it for ${url}.`,
        'Pass "publicKey" with the private key.',
      );
    }
    return { ...this.anonymous, credentials };
  }
}

export const gitRepo: Rule = rule(
  (value) => value instanceof GitRepo,
  'It must be a GitRepo.',
  'Use GitRepo.url(…), GitRepo.github(…) or GitRepo.gitlab(…).',
);
