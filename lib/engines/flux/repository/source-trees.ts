import type { GitUse, Sources } from '../../../io/source/sources';
import type { Tree } from '../../../io/source/tree';
import { at, listAt, textAt, type Manifest } from '../../../model/kubernetes/manifest';
import { refKey, type Ref } from '../../../model/kubernetes/ref';
import { ROOT } from '../kustomizations';
import { sourceRefOf } from '../sources';
import { assembleArtifact } from './artifact';

function revisionOf(source: Manifest): string {
  return (
    ['commit', 'name', 'semver', 'tag', 'branch'].map((field) => textAt(source, 'spec', 'ref', field)).find(Boolean) ??
    ''
  ).replace('refs/heads/', '');
}

export const gitUseOf = (source: Manifest, path: string): GitUse => ({
  url: textAt(source, 'spec', 'url') ?? '',
  revision: revisionOf(source),
  path,
});

/** Tells which of Flux's sources are the repository at hand, or are made from it. */
export class SourceTrees {
  private readonly own = new Set<string>();

  constructor(private readonly sources: Sources) {}

  /** For the source from which the entry itself is read. */
  markAsOwn(ref: Ref): void {
    this.own.add(refKey(ref));
  }

  private generated({ kind, namespace, name }: Ref): { generator: Manifest; artifact: unknown } | undefined {
    return (kind === 'ExternalArtifact' ? this.sources.ofKind('ArtifactGenerator') : [])
      .filter(({ metadata }) => metadata.namespace === namespace)
      .flatMap((generator) => listAt(generator, 'spec', 'artifacts').map((artifact) => ({ generator, artifact })))
      .findLast(({ artifact }) => at(artifact, 'name') === name);
  }

  knows(ref: Ref): boolean {
    return (this.sources.find(ref) ?? this.generated(ref)) !== undefined || this.own.has(refKey(ref));
  }

  private artifactTree(ref: Ref): Tree | undefined {
    const { generator, artifact } = this.generated(ref) ?? {};
    const isOwn = (alias: string): boolean => {
      const source = listAt(generator, 'spec', 'sources').find((entry) => at(entry, 'alias') === alias);
      return (
        at(source, 'kind') !== 'ExternalArtifact' && this.treeOf(sourceRefOf(source, ref.namespace), '.') !== undefined
      );
    };
    return generator && assembleArtifact(this.sources.repository, refKey(ref), artifact, isOwn);
  }

  /** Undefined for a source that is not this repository. */
  treeOf(ref: Ref, path: string): Tree | undefined {
    if (ref.kind === 'ExternalArtifact') return this.artifactTree(ref);
    const [{ repository }, source] = [this.sources, this.sources.find(ref)];
    const exists = path !== '.' && repository.kindOf(path) === 'folder';
    // What bootstrapping creates need not be in Git.
    if (!source && (ref.name === ROOT || (exists && ref.kind === 'GitRepository'))) this.markAsOwn(ref);
    if (source?.kind === 'GitRepository') {
      const isOwn = this.sources.isOwnUrl(textAt(source, 'spec', 'url') ?? '', revisionOf(source), path);
      if (listAt(source, 'spec', 'include').length > 0 && !exists) return undefined;
      if (isOwn) return repository;
    }
    return this.own.has(refKey(ref)) ? repository : undefined;
  }
}
