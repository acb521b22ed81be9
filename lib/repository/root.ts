import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, posix } from 'node:path';
import { sourcePath } from '../io/source/sources';
import { filesBelow, Repository, resolvePath } from '../io/source/tree';
import { collecting } from '../model/findings/finding';
import { isWithinOnDisk, portablePath } from '../model/text/paths';

const MAX_CLUES = 200;

function ancestorsOf(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
}

/** How many of the paths that the entry mentions exist, if `root` is the top of the repository. */
function evidenceFor(root: string, entry: string): number {
  const repository = new Repository(root);
  const start = portablePath(root, entry);
  const pending = new Set([start]);
  const found = new Set<string>();
  for (const path of pending) {
    const files = repository.kindOf(path) === 'folder' ? filesBelow(repository, path) : [path];
    for (const file of files.filter((name) => /\.ya?ml$/.test(name)).slice(0, MAX_CLUES)) {
      const text = collecting([], () => repository.text(file)) ?? '';
      for (const [, mentioned = ''] of text.matchAll(
        /(?:\bpath"?: *["']?|from: *["']?@[-\w]+\/|- ["']?\$\w+\/)([^\s"',}]*)/g,
      )) {
        const folder = sourcePath(mentioned.replace(/[^/]*([*{$].*|\.ya?ml)$/, '').replace(/^(\.\.\/)+/, ''));
        if (folder !== '.' && repository.kindOf(folder) === 'folder') found.add(folder);
      }
      for (const [, above = ''] of text.matchAll(/^\s*- ["']?(\.\.\/[^\s"']*)/gm)) {
        const target = resolvePath(posix.dirname(file), above);
        if (['file', 'folder'].includes(repository.kindOf(target) ?? '') && pending.size < MAX_CLUES) {
          found.add(target);
          pending.add(target);
        }
      }
    }
  }
  return found.size;
}

/** The top of the repository around an entry. Without a .git folder, it is the nearest folder in which the most paths exist. */
export function findRoot(entryPath: string): string {
  const entry = realpathSync(entryPath);
  const above = ancestorsOf(statSync(entry).isDirectory() ? entry : dirname(entry));
  const top = above.find((folder) => existsSync(join(folder, '.git')));
  const isShared = (folder: string): boolean => [homedir(), tmpdir()].some((shared) => isWithinOnDisk(folder, shared));
  const candidates = above.filter(
    (folder, index) => index === 0 || folder === top || (isWithinOnDisk(top ?? folder, folder) && !isShared(folder)),
  );
  if (top && evidenceFor(top, entry) > 0) return top;
  const all = candidates.map((folder) => evidenceFor(folder, entry));
  // A folder above the working folder counts only if nothing points to one inside it.
  const inside = all.filter((_, index) => isWithinOnDisk(process.cwd(), candidates[index] ?? ''));
  const scores = inside.some((score) => score > 0) && process.cwd() !== above[0] ? inside : all;
  const best = Math.max(...scores);
  return (best === 0 ? top : undefined) ?? candidates[scores.indexOf(best)] ?? entry;
}
