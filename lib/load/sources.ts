import { readFileSync } from 'node:fs';
import { repositoryIdentity } from '../model/git-url';
import { at, isKind, listAt, textAt, type Manifest } from '../model/manifest';
import { Ref, refKey, refOf } from '../model/ref';
import { assembleArtifact } from './artifact';
import { resolvePath, type Repository, type Tree } from './tree';

export const SOURCE_API = 'source.toolkit.fluxcd.io';
const DEFAULT_REVISIONS = ['', 'HEAD', 'main', 'master'];

/** A path as an engine reads it: from the top of its source, with or without a slash in front. */
export function sourcePath(path = ''): string {
  return resolvePath('.', path.replace(/^\/*/, './'));
}

export function sourceRefOf(reference: unknown, namespace: string | undefined): Ref {
  return Ref.object(
    SOURCE_API,
    textAt(reference, 'kind') ?? '',
    textAt(reference, 'name') ?? '',
    textAt(reference, 'namespace') ?? namespace,
  );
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
      const key = refKey(Ref.object(SOURCE_API, 'ExternalArtifact', textAt(artifact, 'name') ?? '', namespace));
      this.artifacts.set(key, () => assembleArtifact(this.repository, key, artifact, isOwn));
    }
  }

  find(ref: Ref): Manifest | undefined {
    return this.objects.get(refKey(ref));
  }

  knows(ref: Ref): boolean {
    return [this.objects, this.artifacts, this.own].some((known) => known.has(refKey(ref)));
  }

  /** Whether a Git address is this repository, at the revision that the cluster follows. The first whose path exists is. */
  isOwnUrl(url: string, revision: string, path: string): boolean {
    const isKnown = this.identities.has(repositoryIdentity(url));
    if (!this.hasLearnt && (isKnown || (path !== '.' && this.repository.kindOf(path) === 'folder'))) {
      this.hasLearnt = true;
      this.identities.add(repositoryIdentity(url));
      this.revisions.add(revision);
    }
    return this.identities.has(repositoryIdentity(url)) && this.revisions.has(revision);
  }

  /** For the source from which the entry itself is read. */
  claim(ref: Ref, path: string): void {
    this.treeOf(ref, path);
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
      const revision =
        ['commit', 'name', 'semver', 'tag', 'branch']
          .map((field) => textAt(source, 'spec', 'ref', field))
          .find(Boolean) ?? '';
      const isOwn = this.isOwnUrl(textAt(source, 'spec', 'url') ?? '', revision.replace('refs/heads/', ''), path);
      if (listAt(source, 'spec', 'include').length > 0 && !exists) return undefined;
      if (isOwn) return this.repository;
    }
    return this.own.has(key) ? this.repository : undefined;
  }
}
