import { posix } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { filesBelow, Repository, type Tree } from '../../../io/source/tree';
import { collecting } from '../../../model/findings/finding';
import { isWithin } from '../../../model/text/paths';
import { DEFAULT_RULES, IGNORE_FILE } from '../source-ignore';

// The files that Flux leaves out of what it reads from Git.

const NOT_IN_SPARSE = 'the "sparseCheckout" of its source leaves it out';
const IN_SUBMODULE = { cause: 'it is in a Git submodule', fix: 'Set "recurseSubmodules: true" on the GitRepository.' };

interface Rule {
  readonly folder: string;
  readonly matcher: Ignore;
  /** Why a file is left out. Undefined for a rule that takes it back in. */
  readonly cause?: string;
}

function rulesIn(text: string, folder: string, place: string): Rule[] {
  return text
    .split(/\r?\n/)
    .filter((line) => /^\s*[^\s#]/.test(line))
    .map((line) => ({
      folder,
      matcher: ignore({ ignorecase: false }).add(line.replace(/^!/, '')),
      cause: line.startsWith('!') ? undefined : `"${line}" ${place} leaves it out`,
    }));
}

/** `given` is the source's own "ignore". Unlike in Git, the last rule that matches wins even below an ignored folder. */
export function withoutIgnored(
  tree: Tree,
  repository: Repository,
  given: string,
  sparse: readonly string[] = [],
  dropsSubmodules = false,
): Tree {
  const files = filesBelow(tree, '.', (folder) => folder !== '.keelson').filter(
    (file) => posix.basename(file) === IGNORE_FILE,
  );
  const own = [
    ...files
      .sort((a, b) => a.length - b.length)
      .flatMap((file) =>
        rulesIn(collecting([], () => repository.text(tree.origin(file))) ?? '', posix.dirname(file), `in ${file}`),
      ),
    ...rulesIn(given, '.', 'in the "ignore" of its source'),
  ];
  const rules = own.length > 0 ? own : rulesIn(DEFAULT_RULES.join('\n'), '.', "in Flux's default rules");
  // Flux compares only the start of each path, so "apps" also takes "apps-common".
  const isOutside = (path: string): boolean =>
    sparse.length > 0 && !sparse.some((start) => start === '.' || path.startsWith(start));
  const submodules = tree.submodules?.() ?? [];
  const isDropped = (path: string): boolean => dropsSubmodules && submodules.some((one) => isWithin(one.path, path));
  const causeOf = (path: string): string | undefined =>
    isOutside(path)
      ? NOT_IN_SPARSE
      : rules.findLast(
          ({ folder, matcher }) =>
            folder !== path &&
            isWithin(folder, path) &&
            matcher.ignores(posix.relative(folder, path) + (tree.kindOf(path) === 'folder' ? '/' : '')),
        )?.cause;
  const kinds = new Map<string, ReturnType<Tree['kindOf']>>();
  const isLeftOut = (path: string): boolean =>
    isDropped(path) || (causeOf(path) !== undefined && !tree.list(path).some((name) => kindOf(posix.join(path, name))));
  const kindOf: Tree['kindOf'] = (path) => {
    const kind = tree.kindOf(path);
    if (kind === undefined || kind === 'outside') return kind;
    if (!kinds.has(path)) kinds.set(path, isLeftOut(path) ? undefined : kind);
    return kinds.get(path);
  };
  return {
    id: `${tree.id} ${given}${sparse.join()}${dropsSubmodules && submodules.length > 0 ? ' without submodules' : ''}`,
    kindOf,
    list: (folder) => tree.list(folder).filter((name) => kindOf(posix.join(folder, name))),
    origin: (path) => tree.origin(path),
    submodules: () => (dropsSubmodules ? [] : submodules),
    privacyOf(path) {
      if (isDropped(path)) return IN_SUBMODULE;
      const cause = tree.kindOf(path) && !kindOf(path) ? causeOf(path) : undefined;
      return cause === undefined
        ? tree.privacyOf?.(path)
        : {
            cause,
            fix:
              cause === NOT_IN_SPARSE
                ? 'Add its folder there.'
                : `Add "!${posix.basename(path)}" to the end of ${own.length > 0 ? 'those rules' : IGNORE_FILE}.`,
          };
    },
  };
}
