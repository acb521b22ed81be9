import { join } from 'node:path';
import type { Files } from '../../model/cluster/result';
import { groupBy } from '../../model/collections';
import { aboutFile, warning, type Finding } from '../../model/findings/finding';
import { RECORD_FILE } from '../../model/formats/file-names';
import { GitTree } from '../git/git-tree';

/** A name that only a rule for the whole tree matches. */
const PROBE = 'any-cluster';

/** A tree that Git ignores altogether is published, not committed, and gets no warning. */
export function ignoredFiles(outdir: string, folders: ReadonlyMap<string, Files>): Finding[] {
  const tree = GitTree.around(outdir);
  if (!tree) return [];
  const paths = [...folders].flatMap(([directory, files]) =>
    [...files.keys(), RECORD_FILE].map((path) => `${directory}/${path}`),
  );
  const tracked = tree.tracked();
  const untracked = paths.filter((path) => !tracked.has(path));
  const rules = untracked.length > 0 ? tree.ignoreRulesOf([PROBE, ...untracked]) : new Map<string, string>();
  if (tracked.size === 0 && rules.has(PROBE)) return [];
  rules.delete(PROBE);
  return [...groupBy(rules, ([, rule]) => rule)].map(([rule, [[path], ...more]]) => {
    const message = `Git ignores this file${more.length > 0 ? ` and ${more.length} more` : ''}, because of ${rule}. A commit of the tree would be incomplete.`;
    const fix = `Add the line "!/${tree.path === '.' ? '' : `${tree.path}/`}**" at the end of the top .gitignore, or make that rule narrower.`;
    return warning('tree-ignored', aboutFile(join(outdir, path)), message, fix);
  });
}
