import { existsSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { portablePath } from '../../model/text/paths';
import { Git, gitFailed } from './git';

/** The top folder of the repository that holds an absolute path. */
export function repositoryAround(path: string): string | undefined {
  if (existsSync(join(path, '.git'))) return path;
  return path === dirname(path) ? undefined : repositoryAround(dirname(path));
}

/** A repository's own settings can name a program here, and the repository may be a stranger's. */
const NO_MONITOR = ['-c', 'core.fsmonitor=false'];

interface Checkout {
  readonly git: Git;
  /** By path: the pattern that ignores it, or undefined if none does. */
  readonly answers: Map<string, string | undefined>;
}

function open(top: string): Checkout | undefined {
  const git = Git.around(top) && Git.apart(top);
  if (!git) return undefined;
  const answers = new Map<string, undefined>([['.', undefined]]);
  // No pattern applies to a tracked file, or to the folders above it.
  for (const file of git.paths([...NO_MONITOR, 'ls-files', '-z']))
    for (let path = file; !answers.has(path); path = posix.dirname(path)) answers.set(path, undefined);
  return { git, answers };
}

/** Asks Git what it ignores, and remembers the answers. Outside a repository, nothing is ignored. */
export class IgnoredFiles {
  private readonly checkouts = new Map<string, Checkout | undefined>();

  /** The ignored ones among some entries of a folder, each with its pattern's place. `folder` has no link in it. */
  among(folder: string, names: readonly string[]): Map<string, string> {
    const top = repositoryAround(folder);
    if (top !== undefined && !this.checkouts.has(top)) this.checkouts.set(top, open(top));
    const checkout = this.checkouts.get(top ?? '');
    if (top === undefined || !checkout) return new Map();
    const { git, answers } = checkout;
    const prefix = portablePath(top, folder);
    const unknown = names.map((name) => posix.join(prefix, name)).filter((path) => !answers.has(path));
    if (unknown.length > 0) {
      const { output, message } = git.attempt(
        [...NO_MONITOR, 'check-ignore', '--no-index', '--verbose', '--non-matching', '--stdin', '-z'],
        unknown.map((path) => `./${path}\0`).join(''),
      );
      const fields = output.split('\0');
      if (fields.length <= unknown.length * 4) gitFailed('check-ignore', message);
      for (const [index, path] of unknown.entries()) {
        const [source, line, pattern = ''] = fields.slice(index * 4, index * 4 + 3);
        answers.set(path, /^[^!]/.test(pattern) ? `${source ?? ''}:${line ?? ''}` : undefined);
      }
    }
    return new Map(
      names.flatMap((name) => {
        const place = answers.get(posix.join(prefix, name));
        return place === undefined ? [] : [[name, place] as const];
      }),
    );
  }
}
