import type { Problem } from '../model/findings/finding';

/** All that Keelson knows about one kind of Git host. Its Terraform resources are in terraform/hosts/, under the same name. */
export interface GitHost {
  /** The name of its factory on GitRepo, and of its Terraform provider. */
  readonly type: string;
  readonly title: string;
  /** The public service. */
  readonly domain: string;
  /** The SSH keys that the public service has published, as known_hosts lines. */
  readonly knownHosts: readonly string[];
  /** The path of a repository, and what to say about any other text. */
  readonly repositoryPath: Problem & { readonly pattern: RegExp };
  /** The environment variables with which its Terraform provider logs in. The first is the usual one. */
  readonly tokens: readonly [string, ...string[]];
  /** A command that succeeds if the provider can log in without those. */
  readonly loginCheck?: readonly [program: string, ...args: string[]];
  /** What runs on a pull request. `content` takes the path from the top of the repository to the project, which may be empty. */
  readonly pipeline: { readonly file: string; content(folder: string): string };
  /** Whether a path in its web address goes on past the repository, to one of its pages. */
  isPage(path: string): boolean;
}

/** For a pipeline. If the install has failed, plain npx would fetch and run whatever has this name on npm. */
export const KEELSON = 'npx --no -- keelson';
