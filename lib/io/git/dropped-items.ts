import { posix } from 'node:path';
import { collecting } from '../../model/findings/finding';
import { remember } from '../../model/memo';
import { isWithin } from '../../model/text/paths';
import { Git } from './git';

// What a clone's history says about a list in a YAML file.

const MAX_COMMITS = 500;
/** A mistake is usually noticed within a few commits. */
export const COMMITS_UNTIL_LEFT_OVER = 50;
const LOG = ['log', '--first-parent', '--patch', '--unified=0', '--format=%x00%h', `--max-count=${MAX_COMMITS}`];
/** The clone's settings may name programs to run. */
const PLAIN = ['--no-color', '--no-ext-diff', '--no-textconv', '--no-show-signature'];
const CHANGED_ITEM = /^([-+])[\s#]*- +["']?([^\s"']+)/gm;

export class DroppedItems {
  private readonly git: Git;
  private readonly byFile = new Map<string, ReadonlyMap<string, string | undefined>>();

  constructor(clone: string) {
    this.git = Git.offline(clone);
  }

  /** Undefined where there is no git, no repository or no history. */
  private outputOf(args: readonly string[]): string | undefined {
    return collecting([], () => this.git.run(['--literal-pathspecs', ...args]));
  }

  /** For each path that the file ever listed: the last commit that touched its item, unless that commit added it. */
  private read(file: string): Map<string, string | undefined> {
    const dropped = new Map<string, string | undefined>();
    for (const patch of this.outputOf([...LOG, ...PLAIN, '--', file])
      ?.split('\0')
      .toReversed() ?? []) {
      const items = [...patch.matchAll(CHANGED_ITEM)];
      for (const [sign, commit] of [['-', patch.split('\n', 1)[0]], ['+']])
        for (const [, own, item = ''] of items)
          if (own === sign) dropped.set(posix.join(posix.dirname(file), item, '.'), commit);
    }
    return dropped;
  }

  /** Whether `path` has lain unchanged for many commits, beside a `file` that did not name it then either. */
  isLeftOver(path: string, file: string): boolean {
    const [old, now] = [`HEAD~${COMMITS_UNTIL_LEFT_OVER}`, 'HEAD'].map((commit) => {
      const isNamed = this.outputOf(['cat-file', 'blob', `${commit}:./${file}`])?.includes(posix.basename(path));
      return isNamed === false ? this.outputOf(['ls-tree', commit, '--', path]) : undefined;
    });
    return Boolean(old) && old === now;
  }

  /** The commit that took `path`, or something in that folder, off a list in `file` and left it in the repository. */
  commitThatDropped(path: string, file: string): string | undefined {
    const dropped = this.byFile.get(file) ?? remember(this.byFile, file, this.read(file));
    return [...dropped].find(
      ([item, commit]) =>
        commit !== undefined &&
        isWithin(path, item) &&
        this.outputOf(['ls-tree', '--name-only', commit, '--', item]) === item,
    )?.[1];
  }
}
