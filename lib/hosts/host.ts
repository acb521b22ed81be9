import type { Problem } from '../model/findings/finding';
import type { HostedRepo, KeyAlgorithm } from '../model/git/repo';

export interface Server {
  /** With the port of its web pages, if that is not 443. */
  readonly host: string;
  readonly sshPort: number;
}

/** All that Keelson knows about one kind of Git host. Any Terraform resources are in terraform/hosts/, under the same name. */
export interface GitHost {
  /** The name of its factory on GitRepo, and of any Terraform provider. */
  readonly type: string;
  readonly title: string;
  /** The public service. */
  readonly domain: string;
  /** Its other names, which clone URLs have. */
  readonly aliases?: RegExp;
  /** The SSH keys that the public service has published, as known_hosts lines. */
  readonly knownHosts: readonly string[];
  /** The path of a repository, and what to say about any other text. */
  readonly repositoryPath: Problem & { readonly pattern: RegExp };
  /** Set if the clone URLs are more than the server and the path. */
  urlsOf?(path: string, server: Server): { readonly ssh: string; readonly https: string };
  /** The other way round, from a URL without ".git". */
  pathIn?(url: URL): string;
  /** Set if it takes no ed25519 key. */
  readonly keyAlgorithm?: KeyAlgorithm;
  /** Set if a token works only with this user name. */
  readonly tokenUser?: string;
  /** Where a person registers a key for reading. It continues "Add this key". */
  keyPlace(repo: HostedRepo): string;
  /** Set if Keelson can create a repository and register a key. */
  readonly automation?: {
    /** With `api`, "keelson bootstrap" calls Gitea's API itself. */
    readonly by: 'terraform' | 'api';
    /** The environment variable with the token. */
    readonly token: string;
    /** Variables that together take the place of the token. */
    readonly appLogin?: readonly string[];
    /** A command that succeeds if the provider can log in without any of those. */
    readonly loginCheck?: readonly [program: string, ...args: string[]];
    /** Refusals of the host, each with what to do. */
    readonly advice?: readonly (readonly [refusal: RegExp, fix: string])[];
  };
  /** What runs on a pull request. `content` takes the path from the top of the repository to the project, which may be empty. */
  readonly pipeline: { readonly file: string; content(folder: string): string };
  /** Whether a path in its web address goes on past the repository, to one of its pages. */
  isPage(path: string): boolean;
}

export const pageOf = ({ baseUrl, owner, name }: HostedRepo): string => `${baseUrl}${owner}/${name}`;
