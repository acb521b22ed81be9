import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, posix, relative, sep } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { aboutFile, collecting, refuse, type Subject } from '../../model/findings/finding';
import { isWithin, isWithinOnDisk, portablePath } from '../../model/text/paths';
import { decodeText, MAX_FILE_BYTES } from '../../model/text/yaml-reader';
import type { Privacy } from '../sops/private-files';

/** What an engine sees of a source. Paths are relative to its top, and nothing outside can be reached. */
export interface Tree {
  readonly id: string;
  kindOf(path: string): 'file' | 'folder' | 'outside' | undefined;
  list(folder: string): string[];
  /** The file's path from the top of the repository that is checked. */
  origin(path: string): string;
  /** Why a file that is there counts as absent. */
  privacyOf?(path: string): Pick<Privacy, 'cause' | 'fix'> | undefined;
  /** The Git submodules that the engine would fetch. */
  submodules?(): readonly Submodule[];
}

export interface Submodule {
  readonly path: string;
  /** A plain clone lacks its files. */
  readonly isAbsent: boolean;
}

/** With "." for the top. It starts with ".." or "/" if it leads out. */
export function resolvePath(folder: string, path: string): string {
  return (posix.isAbsolute(path) ? path : posix.join(folder, path)).replace(/(.)\/+$/, '$1');
}

/** Every file below a folder. `enters` may keep the walk out of a subfolder. */
export function filesBelow(tree: Tree, folder: string, enters: (folder: string) => boolean = () => true): string[] {
  return tree.list(folder).flatMap((name) => {
    const path = posix.join(folder, name);
    const kind = tree.kindOf(path);
    if (kind === 'folder') return enters(path) ? filesBelow(tree, path, enters) : [];
    return kind === 'file' ? path : [];
  });
}

/** Whether the folder of a path that does not exist has a name which differs only by a slip. */
export const hasNearMiss = (tree: Tree, path: string): boolean =>
  tree.list(posix.dirname(path)).some((name) => distance(name, posix.basename(path)) <= Math.min(2, name.length / 2));

export class Repository implements Tree {
  readonly id = '';
  readonly root: string;
  private readonly kinds = new Map<string, ReturnType<Tree['kindOf']>>();

  private readonly privacies = new Map<string, ReadonlyMap<string, Privacy>>();
  /** The folders of other sources, by their path from this one. */
  private readonly mounts = new Map<string, Repository>();
  private knownSubmodules?: readonly Submodule[];

  /** What `privateIn` picks from a folder counts as absent, as it is for the engine. */
  constructor(
    root: string,
    private readonly privateIn?: (folder: string) => ReadonlyMap<string, Privacy>,
    /** For a copy of an earlier commit, the folder whose paths findings should show. */
    private readonly shownAs?: string,
  ) {
    this.root = realpathSync(root);
  }

  private look(path: string): ReturnType<Tree['kindOf']> {
    if (posix.isAbsolute(path) || !isWithinOnDisk(this.root, this.absolute(path)) || path.split('/').includes('.git'))
      return 'outside';
    let real: string;
    try {
      real = realpathSync.native(this.absolute(path));
    } catch {
      return undefined;
    }
    if (!isWithinOnDisk(this.root, real) || relative(this.root, real).split(sep).includes('.git')) return 'outside';
    if (this.privacyOf(path) ?? this.privacyOf(portablePath(this.root, real))) return undefined;
    const stats = statSync(real);
    // A link to a folder above it would never end.
    if (stats.isDirectory())
      return path !== '.' && isWithinOnDisk(real, realpathSync.native(this.absolute(posix.dirname(path))))
        ? undefined
        : 'folder';
    return stats.isFile() ? 'file' : undefined;
  }

  privacyOf(path: string): Privacy | undefined {
    const folder = posix.dirname(path);
    if (!this.privateIn || path === folder || path.startsWith('..')) return undefined;
    if (this.kindOf(folder) !== 'folder') return this.privacyOf(folder);
    if (!this.privacies.has(folder)) this.privacies.set(folder, this.privateIn(this.absolute(folder)));
    return this.privacies.get(folder)?.get(posix.basename(path));
  }

  kindOf(path: string): ReturnType<Tree['kindOf']> {
    if (!this.kinds.has(path)) this.kinds.set(path, this.look(path));
    return this.kinds.get(path);
  }

  list(folder: string): string[] {
    return this.kindOf(folder) === 'folder'
      ? readdirSync(this.absolute(folder))
          .filter((name) => name !== 'node_modules' && !this.privacyOf(posix.join(folder, name)))
          .sort()
      : [];
  }

  origin(path: string): string {
    return path;
  }

  /** `.gitmodules` may still name a folder that is gone, or whose files have since been committed. */
  private submodulesIn(folder: string): Submodule[] {
    const file = posix.join(folder, '.gitmodules');
    const text = this.kindOf(file) === 'file' ? collecting([], () => this.text(file)) : undefined;
    return [...(text ?? '').matchAll(/^\s*path *= *"?([^"\r\n]+)/gm)].flatMap(([, given = '']): Submodule[] => {
      const path = resolvePath(folder, given.trim());
      if (path === folder || !isWithin(folder, path) || this.kindOf(path) !== 'folder') return [];
      if (this.list(path).length === 0) return [{ path, isAbsent: true }];
      const isClone = existsSync(join(this.shownAs ?? this.root, path, '.git'));
      return [...(isClone ? [{ path, isAbsent: false }] : []), ...this.submodulesIn(path)];
    });
  }

  submodules(): readonly Submodule[] {
    return (this.knownSubmodules ??= this.submodulesIn('.'));
  }

  absolute(path: string): string {
    return join(this.root, path);
  }

  /** Another source, whose files lie in a folder inside or outside this repository. No path here leads to them. */
  mount(folder: string, isCache = false): Tree {
    const id = portablePath(this.root, realpathSync(folder));
    if (id === '.') return this;
    const inner =
      this.mounts.get(id) ?? new Repository(folder, isCache || id.startsWith('..') ? undefined : this.privateIn);
    this.mounts.set(id, inner);
    return {
      id,
      kindOf: (path) => inner.kindOf(path),
      list: (path) => inner.list(path),
      origin: (path) => posix.join(id, path),
      privacyOf: (path) => inner.privacyOf(path),
      submodules: () => inner.submodules(),
    };
  }

  private isReadable(path: string): boolean {
    const isIn = ([id, inner]: [string, Repository]): boolean =>
      path.startsWith(`${id}/`) && inner.kindOf(path.slice(id.length + 1)) === 'file';
    return [...this.mounts].some(isIn) || this.kindOf(path) === 'file';
  }

  /** For findings: from where the user stands, if that is inside the repository or above it. */
  display(path: string): string {
    const [here, root] = [process.cwd(), this.shownAs ?? this.root];
    // The way to another source starts at the copy.
    const shown = path.startsWith('../') ? portablePath(root, this.absolute(path)) : path;
    return isWithinOnDisk(here, root) || isWithinOnDisk(root, here) ? relative(here, join(root, shown)) || '.' : shown;
  }

  bytes(path: string): Buffer {
    const subject = (): Subject => aboutFile(this.display(path));
    if (!this.isReadable(path))
      refuse('unreadable-file', subject(), 'It is no file of this repository.', 'Check the path.');
    if (statSync(this.absolute(path)).size > MAX_FILE_BYTES) {
      refuse('past-limit', subject(), `The file is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB.`, 'Split it.');
    }
    return readFileSync(this.absolute(path));
  }

  text(path: string): string {
    return decodeText(this.bytes(path), aboutFile(this.display(path)).origin);
  }
}
