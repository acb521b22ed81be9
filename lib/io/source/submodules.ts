import type { Unchecked } from '../../model/findings/finding';
import { ABSENT_SUBMODULE } from '../../model/git/remote-source';
import { isWithin } from '../../model/text/paths';
import type { Tree } from './tree';

// Git submodules whose files the engine has, and Keelson has not.

export const absentSubmodule = (path: string): Unchecked => ({
  what: `the Git submodule ${path}`,
  why: ABSENT_SUBMODULE,
});

const absentIn = (tree: Tree, fits: (path: string) => boolean): Unchecked[] =>
  (tree.submodules?.() ?? [])
    .filter(({ path, isAbsent }) => isAbsent && fits(path))
    .map(({ path }) => absentSubmodule(path));

export const submoduleAround = (tree: Tree, path: string): Unchecked | undefined =>
  absentIn(tree, (submodule) => isWithin(submodule, path))[0];

export const submodulesBelow = (tree: Tree, folder: string): Unchecked[] =>
  absentIn(tree, (submodule) => isWithin(folder, submodule));
