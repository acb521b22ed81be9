import { lstatSync, readFileSync, type Stats } from 'node:fs';
import { join, posix } from 'node:path';

/** What is on disk, never looking through a link, so that nothing outside the tree is touched. */
export class Disk {
  private readonly seen = new Map<string, Stats | undefined>();

  constructor(readonly root: string) {}

  stat(path: string): Stats | undefined {
    if (!this.seen.has(path)) {
      const parent = posix.dirname(path);
      const reachable = parent === '.' || this.stat(parent)?.isDirectory();
      this.seen.set(path, reachable ? lstatSync(join(this.root, path), { throwIfNoEntry: false }) : undefined);
    }
    return this.seen.get(path);
  }

  read(path: string): Buffer | undefined {
    return this.stat(path)?.isFile() ? readFileSync(join(this.root, path)) : undefined;
  }

  /** The file or link that stands where `path` needs a folder. */
  blockerOf(path: string): string | undefined {
    const parent = posix.dirname(path);
    if (parent === '.') return undefined;
    return this.stat(parent)?.isDirectory() === false ? parent : this.blockerOf(parent);
  }
}
