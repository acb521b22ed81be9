import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { assembleArtifact } from '../../engines/flux/repository/artifact';
import { FLUX_SOURCE_API } from '../../model/cluster/engine-kinds';
import { groupBy } from '../../model/collections';
import { repositoryIdentity } from '../../model/git/git-url';
import { at, isKind, listAt, textAt, type Manifest } from '../../model/kubernetes/manifest';
import { Ref, refKey, refOf } from '../../model/kubernetes/ref';
import { resolvePath, type Repository, type Tree } from './tree';

const DEFAULT_REVISIONS = ['', 'HEAD', 'main', 'master'];

/** A path as an engine reads it: from the top of its source, with or without a slash in front. */
export function sourcePath(path = ''): string {
  return resolvePath('.', path.replace(/^\/*/, './'));
}

export function sourceRefOf(reference: unknown, namespace: string | undefined): Ref {
  return Ref.object(
    FLUX_SOURCE_API,
    textAt(reference, 'kind') ?? '',
    textAt(reference, 'namespace') ?? namespace,
    textAt(reference, 'name') ?? '',
  );
}

interface GitUse {
  readonly url: string;
  readonly revision: string;
  readonly path: string;
}

function revisionOf(source: Manifest): string {
  return (
    ['commit', 'name', 'semver', 'tag', 'branch'].map((field) => textAt(source, 'spec', 'ref', field)).find(Boolean) ??
    ''
  ).replace('refs/heads/', '');
}

/** Tells which sources are the repository at hand. It knows every object loaded so far. */
export class Sources {
  private readonly objects = new Map<string, Manifest>();
  private readonly identities = new Set<string>();
  private readonly revisions = new Set(DEFAULT_REVISIONS);
  private readonly own = new Set<string>();
  private readonly artifacts = new Map<string, () => Tree | undefined>();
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
    if (!isKind(manifest, 'source.extensions.fluxcd.io', 'ArtifactGenerator')) return;
    const { namespace } = manifest.metadata;
    const isOwn = (alias: string): boolean => {
      const source = listAt(manifest, 'spec', 'sources').find((entry) => at(entry, 'alias') === alias);
      return (
        at(source, 'kind') !== 'ExternalArtifact' && this.treeOf(sourceRefOf(source, namespace), '.') !== undefined
      );
    };
    for (const artifact of listAt(manifest, 'spec', 'artifacts')) {
      const key = refKey(Ref.object(FLUX_SOURCE_API, 'ExternalArtifact', namespace, textAt(artifact, 'name') ?? ''));
      this.artifacts.set(key, () => assembleArtifact(this.repository, key, artifact, isOwn));
    }
  }

  find(ref: Ref): Manifest | undefined {
    return this.objects.get(refKey(ref));
  }

  knows(ref: Ref): boolean {
    return [this.objects, this.artifacts, this.own].some((known) => known.has(refKey(ref)));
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

  /** The Git sources that a Kustomization or an Application reads. */
  usesOf({ spec, metadata }: Manifest): GitUse[] {
    const source = this.find(sourceRefOf(at(spec, 'sourceRef'), metadata.namespace));
    if (source?.kind === 'GitRepository')
      return [
        {
          url: textAt(source, 'spec', 'url') ?? '',
          revision: revisionOf(source),
          path: sourcePath(textAt(spec, 'path')),
        },
      ];
    return [at(spec, 'source'), ...listAt(spec, 'sources')].flatMap((entry) => {
      const [url, revision = '', path] = ['repoURL', 'targetRevision', 'path'].map((field) => textAt(entry, field));
      return url && path !== undefined && !at(entry, 'chart') ? { url, revision, path: sourcePath(path) } : [];
    });
  }

  /** Whether a Git address is this repository, at the revision that the cluster follows. */
  isOwnUrl(url: string, revision: string, path: string): boolean {
    if (path !== '.') this.learn([{ url, revision, path }]);
    return this.identities.has(repositoryIdentity(url)) && this.revisions.has(revision);
  }

  /** For the source from which the entry itself is read. */
  claim(ref: Ref): void {
    this.own.add(refKey(ref));
  }

  /** Undefined for a source that is not this repository. */
  treeOf(ref: Ref, path: string): Tree | undefined {
    const key = refKey(ref);
    if (ref.kind === 'ExternalArtifact') return this.artifacts.get(key)?.();
    const source = this.find(ref);
    const exists = path !== '.' && this.repository.kindOf(path) === 'folder';
    // What bootstrapping creates need not be in Git.
    if (!source && (ref.name === 'flux-system' || (exists && ref.kind === 'GitRepository'))) this.own.add(key);
    if (source?.kind === 'GitRepository') {
      const isOwn = this.isOwnUrl(textAt(source, 'spec', 'url') ?? '', revisionOf(source), path);
      if (listAt(source, 'spec', 'include').length > 0 && !exists) return undefined;
      if (isOwn) return this.repository;
    }
    return this.own.has(key) ? this.repository : undefined;
  }
}
