import type { GitHost } from '../../hosts/host';
import { parseGitUrl } from '../../model/git/git-url';
import { gitCredentials, type GitCredentials } from './git-credentials';
import { parsedBy, shape, type Rule } from './props';
import {
  anyText,
  certificate,
  dnsLabel,
  flag,
  gitRefName,
  listOf,
  matching,
  optional,
  port,
  repoPath,
  text,
} from './rules';

/** What every GitRepo takes. */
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
   * @default the published keys, for github.com, gitlab.com, codeberg.org, bitbucket.org and dev.azure.com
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

/** What the factory of every host takes. */
export interface ExistingRepoOptions extends GitRepoOptions {
  /**
   * The name of your own server, with its HTTPS port if that is not 443.
   * @default that in the clone URL, or else the public service
   */
  readonly host?: string;
  /** @default 22 */
  readonly sshPort?: number;
}

/** For a host on which Keelson can create the repository. */
export interface HostedRepoOptions extends ExistingRepoOptions {
  /**
   * Create the repository, as a private one. On GitHub and GitLab that is a Terraform stack of its own.
   * @default false
   */
  readonly create?: boolean;
  /**
   * For a created repository.
   * @default none
   */
  readonly description?: string;
}

/** The options of `GitRepo.github`. */
export interface GitHubRepoOptions extends HostedRepoOptions {
  /**
   * The slugs of the organisation's teams that may maintain the repository.
   * @default none
   */
  readonly teams?: readonly string[];
}

/** The options of `GitRepo.gitlab`. */
export interface GitLabRepoOptions extends HostedRepoOptions {
  /**
   * The project belongs to the token's user, not to a group.
   * @default false
   */
  readonly personal?: boolean;
}

/** The options of `GitRepo.inCluster`. */
export interface InClusterRepoOptions extends Omit<GitRepoOptions, 'knownHosts' | 'caCertificate' | 'pushUrl'> {
  /** @default 'soft-serve' */
  readonly namespace?: string;
  /**
   * Where you reach the server, as `host` or `host:port`.
   * @default 'localhost:23231', for `kubectl port-forward service/soft-serve 23231:22`
   */
  readonly pushHost?: string;
}

const COMMON: Record<keyof GitRepoOptions, Rule> = {
  branch: optional(gitRefName),
  path: optional(repoPath),
  knownHosts: optional(anyText),
  caCertificate: optional(certificate),
  credentials: optional(gitCredentials),
  pushUrl: optional(parsedBy(parseGitUrl)),
};

const HOSTED: Record<keyof ExistingRepoOptions, Rule> = {
  ...COMMON,
  host: optional(
    matching(
      /^[a-z0-9][-a-z0-9.]*(:\d+)?$/i,
      'It is not a host name.',
      'Write it like "git.example.com", with no scheme or path.',
    ),
  ),
  sshPort: optional(port),
};

export const URL_PROPS = shape<GitRepoOptions & { url: string }>({ ...COMMON, url: parsedBy(parseGitUrl) });

/** The rules for a repository on `host`, with those for the options that only this host has. */
export function hostedProps(
  { repositoryPath: { pattern, cause, fix }, automation }: GitHost,
  own: Record<string, Rule>,
): Rule {
  const creation = automation && { create: optional(flag), description: optional(text) };
  return shape<Record<string, unknown>>({ ...HOSTED, ...creation, ...own, repository: matching(pattern, cause, fix) });
}

export const teamSlugs = optional(
  listOf(
    matching(
      /^[a-z0-9][-\w]*$/,
      'It is not the slug of a team.',
      'Use the last part of the team\'s URL, such as "platform-team".',
    ),
  ),
);

export const IN_CLUSTER_PROPS = shape<InClusterRepoOptions & { name: string }>({
  branch: COMMON.branch,
  path: COMMON.path,
  credentials: COMMON.credentials,
  name: dnsLabel,
  namespace: optional(dnsLabel),
  pushHost: HOSTED.host,
});
