import validRange from 'semver/ranges/valid';
import type { Origin } from '../model/finding';
import type { RemotePlan } from '../model/plan';
import { gitRepo, type GitRepo } from './git-repo';
import { refuseProps, rule, shape } from './props';
import { cleanRepoPath, gitRefName, matching, optional, repoPath } from './rules';

/** A path in another Git repository. Give at most one of `branch`, `tag`, `semver` and `commit`. */
export interface RemoteSource {
  readonly repo: GitRepo;
  /** @default the root of the repository */
  readonly path?: string;
  /** @default the repository's `branch` */
  readonly branch?: string;
  /** @default none */
  readonly tag?: string;
  /**
   * The highest tag in a range, such as `^6.2`.
   * @default none
   */
  readonly semver?: string;
  /**
   * A full commit hash.
   * @default none
   */
  readonly commit?: string;
}

export const versionRange = rule(
  (value) => typeof value === 'string' && value.trim() !== '' && validRange(value.replaceAll(',', ' ')) !== null,
  'It is not a version or a range of versions.',
  'Write it in quotes, like "1.2.3" or "^1.2".',
);

export const remoteSource = shape<RemoteSource>({
  repo: gitRepo,
  path: optional(repoPath),
  branch: optional(gitRefName),
  tag: optional(gitRefName),
  semver: optional(versionRange),
  commit: optional(
    matching(/^([0-9a-f]{40}|[0-9a-f]{64})$/, 'It is not a full commit hash.', 'Get it with "git rev-parse".'),
  ),
});

export function planRemote(source: RemoteSource, origin: Origin): RemotePlan {
  const revisions = (['branch', 'tag', 'semver', 'commit'] as const).flatMap((type) => {
    const value = source[type];
    return value === undefined ? [] : { type, value };
  });
  if (revisions.length > 1) {
    refuseProps(origin, `"source" has ${revisions.map(({ type }) => `"${type}"`).join(' and ')}.`, 'Keep one of them.');
  }
  return {
    repo: source.repo.plan(origin),
    path: cleanRepoPath(source.path ?? '.'),
    revision: revisions[0] ?? { type: 'branch', value: source.repo.branch },
  };
}
