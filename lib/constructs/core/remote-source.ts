import { isDeepStrictEqual } from 'node:util';
import validRange from 'semver/ranges/valid';
import { hostOfRepo } from '../../hosts/index';
import type { RemotePlan } from '../../model/cluster/engine-view';
import { reposReadBy } from '../../model/cluster/queries';
import type { UnitSpec } from '../../model/cluster/spec';
import type { Origin } from '../../model/findings/finding';
import { repoKey, type RepoPlan } from '../../model/git/repo';
import { GitCredentials } from './git-credentials';
import { gitRepo, type GitRepo } from './git-repo';
import { chartCredentials, type ChartCredentials, planLogin } from './mirrors';
import { refuseProps, rule, type Rule, shape } from './props';
import { cleanRepoPath, gitRefName, matching, optional, repoPath } from './rules';

/** A path in another Git repository or in an OCI artifact. Give one of `repo` and `image`, and at most one revision. */
export interface RemoteSource {
  /** @default none */
  readonly repo?: GitRepo;
  /**
   * `oci://…`, without a tag.
   * @default none
   */
  readonly image?: string;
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
  /**
   * Of an `image`: `sha256:…`.
   * @default none
   */
  readonly digest?: string;
  /**
   * The login to the registry of an `image`.
   * @default none
   */
  readonly credentials?: ChartCredentials;
}

export const versionRange = rule(
  (value) => typeof value === 'string' && value.trim() !== '' && validRange(value.replaceAll(',', ' ')) !== null,
  'It is not a version or a range of versions.',
  'Write it in quotes, like "1.2.3" or "^1.2".',
);

export const REMOTE_SOURCE_RULES: Record<keyof RemoteSource, Rule> = {
  repo: optional(gitRepo),
  image: optional(
    matching(
      /^oci:\/\/[^/@\s]+(\/[-a-z0-9._]+)+$/,
      'It is not the address of an OCI artifact.',
      'Write it like "oci://registry.example/team/app", with the tag in "tag".',
    ),
  ),
  digest: optional(matching(/^sha256:[0-9a-f]{64}$/, 'It is not a digest.', 'Write it like "sha256:…".')),
  credentials: optional(chartCredentials),
  path: optional(repoPath),
  branch: optional(gitRefName),
  tag: optional(gitRefName),
  semver: optional(versionRange),
  commit: optional(
    matching(/^([0-9a-f]{40}|[0-9a-f]{64})$/, 'It is not a full commit hash.', 'Get it with "git rev-parse".'),
  ),
};

export const remoteSource = shape<RemoteSource>(REMOTE_SOURCE_RULES);

export function planRemote(source: RemoteSource, origin: Origin): RemotePlan {
  const revisions = (['branch', 'tag', 'semver', 'commit', 'digest'] as const).flatMap((type) => {
    const value = source[type];
    return value === undefined ? [] : { type, value };
  });
  if (revisions.length > 1) {
    refuseProps(origin, `"source" has ${revisions.map(({ type }) => `"${type}"`).join(' and ')}.`, 'Keep one of them.');
  }
  const repo = source.repo?.plan(origin);
  const url = repo?.url ?? source.image;
  if (url === undefined || (repo && source.image))
    refuseProps(origin, '"source" takes exactly one of "repo" and "image".', 'Set one of them.');
  if (repo && source.credentials)
    refuseProps(origin, '"credentials" is for an "image".', 'Set the login on the GitRepo.');
  const revision = revisions[0] ?? (repo && { type: 'branch' as const, value: repo.branch });
  if (!revision || (repo ? ['digest'] : ['branch', 'commit']).includes(revision.type)) {
    const cause = `That is no revision of ${repo ? 'a Git repository' : 'an OCI artifact'}.`;
    refuseProps(origin, cause, `Set one of ${repo ? 'branch, tag, semver and commit' : 'tag, semver and digest'}.`);
  }
  const plan = { url, repo, path: cleanRepoPath(source.path ?? '.'), revision };
  return source.credentials ? { ...plan, credentials: planLogin(source.credentials) } : plan;
}

export function namesNoLogin(repo: RepoPlan): boolean {
  const { credentials, loginSecret } = repo;
  return (
    !loginSecret &&
    (!credentials ||
      isDeepStrictEqual(credentials, GitCredentials.generatedKey({ algorithm: hostOfRepo(repo)?.keyAlgorithm }).plan))
  );
}

/** Whatever reads the cluster's own repository, and names no login, uses that of the cluster. */
export function withOwnLogin(unit: UnitSpec, own: RepoPlan): UnitSpec {
  const lacksLogin = (repo: RepoPlan | undefined): repo is RepoPlan =>
    repo !== undefined && repoKey(repo) === repoKey(own) && namesNoLogin(repo);
  if (!own.credentials || !reposReadBy(unit).some(lacksLogin)) return unit;
  const withLogin = <Source extends { readonly repo?: RepoPlan }>(source: Source): Source =>
    lacksLogin(source.repo) ? { ...source, repo: { ...source.repo, credentials: own.credentials } } : source;
  const releases = unit.releases.map((release) => {
    const { chart } = release;
    return chart.git ? { ...release, chart: { ...chart, git: withLogin(chart.git) } } : release;
  });
  return { ...unit, remote: unit.remote && withLogin(unit.remote), releases };
}
