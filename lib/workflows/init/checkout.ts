// The Git repository that a new project is in, or will be.

import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { Git } from '../../io/git/git';
import type { Listener } from '../../model/findings/listener';
import { repositoryLocation } from '../../model/git/git-url';
import { DEFAULT_BRANCH } from '../../model/git/repo';
import { isWithinOnDisk, portablePath } from '../../model/text/paths';

export interface Checkout {
  readonly isNew: boolean;
  /** From the top of the repository to the project, ending in "/"; empty at the top. */
  readonly prefix: string;
  /** The branch that the clusters should follow. */
  readonly branch: string;
  /** The user is on another branch, which must be merged into that. */
  readonly needsMerge: boolean;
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

/** An SSH alias such as "github-work" or "github.com-work" stands for its host. */
function isSameRepository(remote: string, url: string): boolean {
  const [alias = '', ...path] = repositoryLocation(remote).split('/');
  const [host = '', ...wanted] = repositoryLocation(url).split('/');
  return (
    path.join('/') === wanted.join('/') && (alias === host || !alias.includes('.') || alias.startsWith(`${host}-`))
  );
}

/** The user may be on a branch for this change, and only a clone knows the remote's HEAD. */
function defaultBranchOf(git: Git, remote: string): string | undefined {
  const remoteRefs = `refs/remotes/${remote}/`;
  const head = git.attempt(['symbolic-ref', '--quiet', `${remoteRefs}HEAD`]);
  if (head.ok) return head.output.slice(remoteRefs.length);
  const foundUnder = (refs: string): string | undefined =>
    [DEFAULT_BRANCH, 'master'].find((name) => git.attempt(['show-ref', '--verify', '--quiet', refs + name]).ok);
  return foundUnder(remoteRefs) ?? foundUnder('refs/heads/');
}

/** Such a folder has private keys, so nothing of it may be committed wholesale. */
export function holdsHome(folder: string): boolean {
  return (
    existsSync(folder) &&
    isWithinOnDisk(realpathSync(folder), existsSync(homedir()) ? realpathSync(homedir()) : homedir())
  );
}

/** Changes nothing. `url` is the repository that the clusters read. */
export function inspectCheckout(root: string, url: string): Checkout {
  const own = {
    isNew: true,
    prefix: '',
    branch: DEFAULT_BRANCH,
    needsMerge: false,
    remote: 'origin',
    url,
    tracked: [],
  };
  const existing = nearestExisting(root);
  const git = Git.around(existing);
  if (!git) return own;
  const top = git.run(['rev-parse', '--show-toplevel']);
  const way = portablePath(top, join(realpathSync(existing), relative(existing, root)));
  const prefix = way === '.' ? '' : `${way}/`;
  // Dotfiles, or a repository that ignores the folder, are not the project's.
  if (prefix && (holdsHome(top) || Git.apart(top).attempt(['check-ignore', '--quiet', '--', prefix]).ok)) return own;

  const inside = { ...own, isNew: false, prefix, tracked: existing === root ? git.paths(['ls-files', '-z']) : [] };
  const remotes = remotesOf(git);
  const same = remotes.find((remote) => isSameRepository(remote.url, url));
  const other = remotes.find(({ name }) => name === 'origin') ?? remotes[0];
  if (!same && other) return { ...inside, remote: undefined, url: other.url };
  const remote = same?.name ?? own.remote;
  const current = git.run(['branch', '--show-current']);
  const branch = defaultBranchOf(git, remote) ?? (current || DEFAULT_BRANCH);
  return { ...inside, branch, needsMerge: branch !== current, remote };
}

/** Adds the repository and its remote, where there is none. */
export function completeCheckout(root: string, { isNew, url }: Checkout, listener: Listener): void {
  const git = Git.apart(root);
  if (isNew) git.run(['init', '--quiet', `--initial-branch=${DEFAULT_BRANCH}`]);
  if (remotesOf(git).length > 0) return;
  git.run(['remote', 'add', '--', 'origin', url]);
  listener.say(`added the remote origin to the repository in ${git.run(['rev-parse', '--show-toplevel'])}`);
}
