import { readdirSync, realpathSync } from 'node:fs';
import { assumedEngine } from '../engines/index';
import type { EngineKit } from '../engines/kit';
import { GitTree } from '../io/git/git-tree';
import { readLock } from '../io/lock-file';
import { PrivateFiles } from '../io/sops/private-files';
import { Remotes } from '../io/source/remotes';
import { Texts } from '../io/source/texts';
import { Repository } from '../io/source/tree';
import { collecting, type Finding } from '../model/findings/finding';
import { emptyLock, type Lock, LOCK_FILE, unionOf } from '../model/formats/lock';
import { Mentions } from './mentions';
import { findRoot } from './root';
import { type ReadOptions, readSettings, type RepositorySettings } from './settings';

export type Purpose = 'check' | 'lock';

/** What all entries of one repository share. */
export interface OpenRepository {
  readonly repository: Repository;
  /** The user's own folder, with the Git settings and the cache. `repository` may be an earlier commit of it. */
  readonly clone: string;
  readonly texts: Texts;
  readonly mentions: Mentions;
  /** The engine that is taken to read a folder which no sync names. */
  readonly engine: EngineKit;
  readonly settings: RepositorySettings;
  readonly lock: Lock;
  readonly remotes: Remotes;
  /** The branches that the change is meant for. The checkout stands for them. */
  readonly targets: readonly string[];
  /** About the settings and the lock. */
  readonly findings: readonly Finding[];
}

export interface Opening {
  readonly purpose?: Purpose;
  /** A folder with the files of an earlier commit. */
  readonly checkout?: string;
  /** Is added to the lock file. */
  readonly lock?: Lock;
  /** Where both pin one thing, the lock file wins. */
  readonly keepsPins?: boolean;
  /** Two commits can be compared only if one engine reads both. */
  readonly engine?: EngineKit;
  readonly targets?: readonly string[];
}

/** The repository without its private files. A check also reads the plaintexts that Git would commit, to report them. */
function asCommitted(root: string, entryPath: string, purpose: Purpose): Repository {
  const files = new PrivateFiles();
  // A check also works without git, and on a folder that is ignored as a whole, such as a tree that is only published.
  if (collecting([], () => files.of(entryPath)?.isIgnored ?? false) !== false) return new Repository(root);
  return new Repository(root, (folder) => {
    const found = collecting([], () => files.among(folder, readdirSync(folder))) ?? [];
    return new Map([...found].filter(([, { isIgnored }]) => isIgnored || purpose === 'lock'));
  });
}

/** Without what a lock of version 1 has, which says too little for the guard. */
const withDigests = (lock: Lock): Lock => ({
  ...lock,
  charts: Object.fromEntries(Object.entries(lock.charts).filter(([, { content }]) => content !== undefined)),
  releases: Object.fromEntries(Object.entries(lock.releases).filter(([, { objects }]) => objects)),
});

export function openRepository(
  path: string,
  options: ReadOptions,
  { purpose = 'check', checkout, lock: more, keepsPins, engine, targets }: Opening = {},
): OpenRepository {
  const [clone, findings] = [realpathSync(options.root ?? findRoot(path)), [] as Finding[]];
  const repository =
    checkout === undefined ? asCommitted(clone, path, purpose) : new Repository(checkout, undefined, clone);
  const own =
    repository.kindOf(LOCK_FILE) === 'file'
      ? collecting(findings, () => readLock(repository.absolute(LOCK_FILE)))
      : undefined;
  const [stored, added] = [own ?? emptyLock(), more ?? emptyLock()];
  const lock = keepsPins ? unionOf(added, withDigests(stored)) : unionOf(stored, added);
  const [texts, settings] = [new Texts(repository), readSettings(repository, clone, options, findings)];
  const remotes = new Remotes(repository, settings.sources, lock.sources, clone);
  return {
    repository,
    clone,
    texts,
    mentions: new Mentions(texts),
    engine: engine ?? assumedEngine(texts),
    settings,
    lock,
    remotes,
    targets: targets ?? (settings.base === undefined ? [] : (GitTree.around(clone)?.branchesAt(settings.base) ?? [])),
    findings,
  };
}
