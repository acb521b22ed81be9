import { lstatSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { foldersAbove, isWithinOnDisk } from '../../model/text/paths';

/** What Git leaves in the place of a submodule. */
export const EMPTY_FOLDER = 'empty folder';

/** By path, the content of a file, the target of a link, or an empty folder. */
export type FilesAndLinks = ReadonlyMap<string, Uint8Array | { readonly link: string } | typeof EMPTY_FOLDER>;

/** For files from a stranger. It writes nothing outside `folder`, and nothing through a link. */
export function writeFilesInto(folder: string, files: FilesAndLinks): void {
  mkdirSync(folder, { recursive: true });
  const isLink = (path: string): boolean =>
    lstatSync(join(folder, path), { throwIfNoEntry: false })?.isSymbolicLink() === true;
  for (const [path, content] of files) {
    const target = join(folder, path);
    if (
      !isWithinOnDisk(folder, target) ||
      path.split(/[/\\]/).some((name) => /^\.(git|\.)$/i.test(name)) ||
      [...foldersAbove(path), path].some(isLink)
    )
      continue;
    mkdirSync(dirname(target), { recursive: true });
    if (content === EMPTY_FOLDER) mkdirSync(target, { recursive: true });
    else if ('link' in content) symlinkSync(content.link, target);
    else writeFileSync(target, content);
  }
}
