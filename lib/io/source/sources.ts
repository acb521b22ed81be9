import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { groupBy } from '../../model/collections';
import { repositoryIdentity } from '../../model/git/git-url';
import type { Lookup } from '../../model/kubernetes/lookup';
import type { Manifest } from '../../model/kubernetes/manifest';
import { refKey, refOf } from '../../model/kubernetes/ref';
import { resolvePath, type Repository } from './tree';

const DEFAULT_REVISIONS = ['', 'HEAD', 'main', 'master'];

/** A path as an engine reads it: from the top of its source, with or without a slash in front. */
export function sourcePath(path = ''): string {
  return resolvePath('.', path.replace(/^\/*/, './'));
}

export interface GitUse {
  readonly url: string;
  readonly revision: string;
  readonly path: string;
}

/** Tells which sources are the repository at hand. It knows every object loaded so far. */
export class Sources {
  private readonly objects = new Map<string, Manifest>();
  private readonly identities = new Set<string>();
  private readonly revisions = new Set(DEFAULT_REVISIONS);
  private hasLearnt = false;

  constructor(readonly repository: Repository) {
    try {
      const config = readFileSync(repository.absolute('.git/config'), 'utf8');
      for (const [, url = ''] of config.matchAll(/^\s*url = (.*)$/gm)) this.identities.add(repositoryIdentity(url));
    } catch {
      // A repository needs no .git folder.
    }
  }

  register(manifest: Manifest): void {
    this.objects.set(refKey(refOf(manifest)), manifest);
  }

  readonly find: Lookup = (ref) => this.objects.get(refKey(ref));

  ofKind(kind: string): Manifest[] {
    return [...this.objects.values()].filter((manifest) => manifest.kind === kind);
  }

  /** A misspelt path still tells which repository is meant. */
  private evidenceOf(path: string): number {
    if (path === '.') return this.identities.size === 0 ? 0.1 : 0;
    if (this.repository.kindOf(path) === 'folder') return 1;
    return this.repository
      .list(posix.dirname(path))
      .some((name) => distance(name, posix.basename(path)) <= Math.min(2, name.length / 2))
      ? 0.5
      : 0;
  }

  /** Settles which address is this repository: one that Git knows it by, or else the one with the most paths that exist. */
  learn(uses: readonly GitUse[]): void {
    if (this.hasLearnt) return;
    const score = (group: readonly GitUse[]): number =>
      group.reduce(
        (sum, { url, path }) => sum + (this.identities.has(repositoryIdentity(url)) ? 1000 : 0) + this.evidenceOf(path),
        0,
      );
    const [best] = [...groupBy(uses, ({ url, revision }) => `${repositoryIdentity(url)} ${revision}`).values()].sort(
      (a, b) => score(b) - score(a),
    );
    if (!best || score(best) === 0) return;
    this.hasLearnt = true;
    this.identities.add(repositoryIdentity(best[0].url));
    this.revisions.add(best[0].revision);
  }

  /** Whether a Git address is this repository, at the revision that the cluster follows. */
  isOwnUrl(url: string, revision: string, path: string): boolean {
    if (path !== '.') this.learn([{ url, revision, path }]);
    return this.identities.has(repositoryIdentity(url)) && this.revisions.has(revision);
  }
}
