import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Lock, LockedSource } from '../../model/formats/lock';
import { type ExternalSource, sourceKey, sourceLocation } from '../../model/git/remote-source';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { Repository, type Tree } from './tree';

// Finds the files of other sources: in a folder that the user names, or in the cache that "keelson lock" fills.

export function cacheFolderOf(root: string, { digest }: LockedSource): string {
  return join(root, '.keelson/sources', digest.replace('sha256:', ''));
}

/** A lock may have an artifact's pin without its filter and its layer. */
export const pinOf = (source: ExternalSource, locked: Lock['sources']): LockedSource | undefined =>
  locked[sourceKey(source)] ?? locked[sourceKey({ ...source, tagFilter: undefined, layer: undefined })];

export class Remotes {
  /** Those that no folder stands for, by `sourceKey`, with the paths that are read in each. */
  readonly wanted = new Map<string, { source: ExternalSource; paths: Set<string>; isAtHand: boolean }>();
  private readonly folders: ReadonlyMap<string, string>;

  /** `folders` are by address. The cache is in `cacheRoot`, which differs from the repository for an earlier commit. */
  constructor(
    private readonly repository: Repository,
    folders: ReadonlyMap<string, string>,
    private readonly locked: Lock['sources'],
    private readonly cacheRoot: string,
  ) {
    this.folders = new Map([...folders].map(([url, folder]) => [sourceLocation(url), folder]));
  }

  /** The folder that the user has named for an address, whatever the revision. */
  given(url: string): Tree | undefined {
    const folder = this.folders.get(sourceLocation(url));
    return folder === undefined ? undefined : this.repository.mount(folder);
  }

  private cached(source: ExternalSource): Tree | undefined {
    const entry = pinOf(source, this.locked);
    const folder = entry && cacheFolderOf(this.cacheRoot, entry);
    // A repository could have a link in the place of the cache.
    return folder && existsSync(folder) && realpathSync(folder) === folder
      ? this.repository.mount(folder, true)
      : undefined;
  }

  /** Whether the cache has the source at that very revision. */
  isFetched(source: ExternalSource): boolean {
    return !this.given(source.url) && this.cached(source) !== undefined;
  }

  treeOf(source: ExternalSource, path: string): Tree | undefined {
    const [given, key] = [this.given(source.url), sourceKey(source)];
    if (given || isPlaceholder(key)) return given;
    const tree = this.cached(source);
    const entry = this.wanted.get(key) ?? { source, paths: new Set<string>(), isAtHand: tree !== undefined };
    this.wanted.set(key, entry);
    entry.paths.add(path);
    return tree;
  }
}
