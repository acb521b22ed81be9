import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { mayBeRange, newestIn, type Revision } from '../../model/git/remote-source';
import { Git, gitFailed } from './git';

const SHORT_COMMIT = /^[\da-f]{7,39}$/;

/** Undefined for the start of a commit's id, which no server resolves. */
function refOf(git: Git, url: string, revision: Revision): string | undefined {
  const { type, value } = revision;
  if (type === 'branch') return `refs/heads/${value}`;
  if (type === 'tag') return `refs/tags/${value}`;
  const asRange = mayBeRange(revision);
  if (!asRange && !SHORT_COMMIT.test(value)) return value;
  const refs = git.run(['ls-remote', '--heads', '--tags', '--refs', '--', url]).match(/(?<=\t).*/g) ?? [];
  const tags = refs.flatMap((ref) => /^refs\/tags\/(.*)/.exec(ref)?.[1] ?? []);
  const newest = asRange ? newestIn(value, tags) : undefined;
  if (newest !== undefined) return `refs/tags/${newest}`;
  const named = refs.find((ref) => type !== 'semver' && ref.replace(/^refs\/\w+\//, '') === value);
  return named ?? (asRange ? gitFailed('ls-remote', `No tag is in the range "${value}".`) : undefined);
}

/** Fetches one revision of a repository. In `read` it is FETCH_HEAD. */
export function atRevision<Result>(
  url: string,
  revision: Revision,
  read: (git: Git, folder: string) => Result,
): Result {
  const folder = mkdtempSync(join(tmpdir(), 'keelson-fetch-'));
  try {
    const git = Git.temporary(folder);
    const ref = refOf(git, url, revision);
    if (ref === undefined) {
      git.run(['fetch', '--quiet', '--tags', '--', url, 'refs/heads/*:refs/remotes/origin/*']);
      git.run(['fetch', '--quiet', '.', git.run(['rev-parse', '--verify', `${revision.value}^{commit}`])]);
    } else git.run(['fetch', '--quiet', '--depth=1', '--', url, ref]);
    return read(git, folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
