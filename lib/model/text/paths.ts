import { isAbsolute, relative, sep } from 'node:path';

/** For normalized paths with "/", as in Git or a tree. A folder is within itself, and "." is the top. */
export function isWithin(folder: string, path: string): boolean {
  return folder === '.' || path === folder || path.startsWith(`${folder}/`);
}

/** The same for paths of this machine. */
export function isWithinOnDisk(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The way from one place on this machine to another, as Git would write it. "." if they are the same. */
export function portablePath(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, '/') || '.';
}

/** "a/b/c" gives "a" and "a/b". */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
