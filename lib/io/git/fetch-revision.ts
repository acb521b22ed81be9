import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { RemotePlan } from '../../model/cluster/engine-view';
import { newestIn } from '../../model/git/remote-source';
import { Git } from './git';

/** Fetches one revision of a repository. In `read` it is FETCH_HEAD. */
export function atRevision<Result>(
  url: string,
  { type, value }: RemotePlan['revision'],
  read: (git: Git, folder: string) => Result,
): Result {
  const folder = mkdtempSync(join(tmpdir(), 'keelson-fetch-'));
  try {
    const git = Git.temporary(folder);
    const listed = type === 'semver' ? git.run(['ls-remote', '--tags', '--refs', '--', url]).split('\n') : [];
    const tags = listed.map((line) => line.replace(/.*refs\/tags\//, ''));
    const ref = {
      branch: `refs/heads/${value}`,
      tag: `refs/tags/${value}`,
      semver: `refs/tags/${(tags.length > 0 && newestIn(value, tags)) || value}`,
      commit: value,
      digest: value,
    }[type];
    git.run(['fetch', '--quiet', '--depth=1', '--', url, ref]);
    return read(git, folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
