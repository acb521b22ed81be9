import { GitTree } from '../io/git/git-tree';
import { absentSubmodule } from '../io/source/submodules';
import { aboutFile, type Finding, warning } from '../model/findings/finding';
import { isWithin } from '../model/text/paths';
import type { LoadedRepository } from './load';
import { unitsOfEntry } from './read-entry';

// A change that moves a submodule, whose new files Git has not put into the checkout.

export function movedSubmodules(base: string, { opened, entries }: LoadedRepository): Finding[] {
  const { clone, repository } = opened;
  const tree = repository.submodules().length > 0 ? GitTree.around(clone) : undefined;
  if (!tree) return [];
  const isUsed = (path: string): boolean =>
    entries.some(
      (read) =>
        [...read.files].some((file) => isWithin(path, file)) ||
        unitsOfEntry(read).some(({ unread }) => unread.some(({ what }) => what === absentSubmodule(path).what)),
    );
  const before = tree.submodulesIn(base);
  return [...tree.submodulesIn('HEAD')].flatMap(([path, commit]) => {
    const was = before.get(path);
    if (was === undefined || was === commit || tree.submoduleAt(path)?.commitOf('HEAD') === commit || !isUsed(path))
      return [];
    const message = `The Git submodule ${path} moves to a commit that is not checked out. Keelson cannot tell what the engine will delete.`;
    const fix = 'Run "git submodule update --init", and check again.';
    return warning('unjudged-change', aboutFile(repository.display(path)), message, fix);
  });
}
