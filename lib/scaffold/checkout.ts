// The Git repository that a new project is in, or will be.

import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { repositoryIdentity } from '../model/git-url';
import { portablePath } from '../model/paths';
import { Git } from '../programs/git';

export const DEFAULT_BRANCH = 'main';

export interface Checkout {
  /** From the top of the repository to the project, ending in "/"; empty at the top. */
  readonly prefix: string;
  /** The branch that the clusters should follow. */
  readonly branch: string;
  /** The remote that the clusters read. Undefined if the project is in another repository. */
  readonly remote?: string;
  /** Where the project itself is pushed to. */
  readonly url: string;
  /** The files that Git has in the project's folder. */
  readonly tracked: readonly string[];
}

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

function remotesOf(git: Git): { name: string; url: string }[] {
  const names = git.run(['remote']).split('\n').filter(Boolean);
  return names.map((name) => ({ name, url: git.run(['remote', 'get-url', '--', name]) }));
}

/** The remote's default branch, since the user may be on one for this change. */
function branchOf(git: Git, remote: string): string {
  const { ok, output } = git.attempt(['symbolic-ref', '--quiet', `refs/remotes/${remote}/HEAD`]);
  return ok ? output.slice(`refs/remotes/${remote}/`.length) : git.run(['branch', '--show-current']) || DEFAULT_BRANCH;
}

/** Changes nothing. `url` is the repository that the clusters read. */
export function inspectCheckout(root: string, url: string): Checkout {
  const existing = nearestExisting(root);
  const git = Git.around(existing);
  if (!git) return { prefix: '', branch: DEFAULT_BRANCH, remote: 'origin', url, tracked: [] };
  const way = portablePath(
    git.run(['rev-parse', '--show-toplevel']),
    join(realpathSync(existing), relative(existing, root)),
  );
  const place = {
    prefix: way === '.' ? '' : `${way}/`,
    tracked: existing === root ? git.paths(['ls-files', '-z']) : [],
  };
  const remotes = remotesOf(git);
  const same = remotes.find((remote) => repositoryIdentity(remote.url) === repositoryIdentity(url));
  const other = remotes.find(({ name }) => name === 'origin') ?? remotes[0];
  if (!same && other) return { ...place, branch: DEFAULT_BRANCH, url: other.url };
  const remote = same?.name ?? 'origin';
  return { ...place, branch: branchOf(git, remote), remote, url };
}

/** Adds the repository and its remote, where there is none. */
export function completeCheckout(root: string, { url }: Checkout): void {
  const git = Git.apart(root);
  if (!Git.around(root)) git.run(['init', '--quiet', `--initial-branch=${DEFAULT_BRANCH}`]);
  if (remotesOf(git).length === 0) git.run(['remote', 'add', '--', 'origin', url]);
}
