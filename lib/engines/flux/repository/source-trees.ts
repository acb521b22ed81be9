import { posix } from 'node:path';
import { type GitUse, sourcePath, type Sources } from '../../../io/source/sources';
import type { Tree } from '../../../io/source/tree';
import type { ExternalSource } from '../../../model/git/remote-source';
import { at, listAt, type Manifest, textAt, textsAt } from '../../../model/kubernetes/manifest';
import { type Ref, refKey } from '../../../model/kubernetes/ref';
import { isPlaceholder } from '../../../model/kubernetes/substitution';
import { remember } from '../../../model/memo';
import { foldersAbove, isWithin } from '../../../model/text/paths';
import { ROOT } from '../kustomizations';
import { sourceRefOf } from '../sources';
import { assembleArtifact, withIncluded } from './artifact';
import { withoutIgnored } from './ignored';

export const GIT_REPOSITORY = /\bkind: *GitRepository\b/;

const PUSHED_FOLDER = /\bflux push artifact\b[^]{0,300}?--path[ =]["']?([-\w./]+)/;

/** In the order in which Flux prefers them. */
const REF_FIELDS = ['digest', 'commit', 'name', 'semver', 'tag', 'branch'] as const;

function externalSourceOf({ kind, spec }: Manifest): ExternalSource {
  const field = REF_FIELDS.find((one) => textAt(spec, 'ref', one));
  const revision = textAt(spec, 'ref', field ?? 'branch') ?? '';
  return {
    type: kind === 'GitRepository' ? 'git' : 'oci',
    url: textAt(spec, 'url') ?? '',
    revision: revision.replace('refs/heads/', ''),
    revisionType: revision.startsWith('refs/heads/') ? 'branch' : field === 'name' ? undefined : field,
    tagFilter: field === 'semver' ? textAt(spec, 'ref', 'semverFilter') : undefined,
    layer: textAt(spec, 'layerSelector', 'mediaType'),
  };
}

export const gitUseOf = (source: Manifest, path: string): ExternalSource & GitUse => ({
  ...externalSourceOf(source),
  path,
});

/** Finds the files of each of Flux's sources. */
export class SourceTrees {
  /** For a source that is this repository, the folder that is its top. */
  private readonly own = new Map<string, string>();
  private readonly filtered = new Map<string, Tree>();

  constructor(
    private readonly sources: Sources,
    private readonly entry: string,
  ) {}

  /** For the source from which the entry itself is read. */
  markAsOwn(ref: Ref, folder = '.'): void {
    this.own.set(refKey(ref), folder);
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

  /** The unit without which the source does not exist. Bootstrapping makes the one from which the entry is read. */
  makerOf(ref: Ref): string | undefined {
    const maker = this.generated(ref)?.generator ?? (this.own.has(refKey(ref)) ? undefined : this.sources.find(ref));
    return maker && ref.name !== ROOT ? this.sources.holderOf(maker) : undefined;
  }

  /** A folder that registers another repository is often named like the path there, which then proves nothing. */
  isDeclaredIn(ref: Ref, path: string): boolean {
    const isIt = ({ kind, metadata }: Manifest): boolean => kind === ref.kind && metadata.name === ref.name;
    return (
      !this.own.has(refKey(ref)) &&
      this.sources.texts.objects(GIT_REPOSITORY).some(({ file, manifest }) => isIt(manifest) && isWithin(path, file))
    );
  }

  private artifactTree(ref: Ref): Tree | undefined {
    const { generator, artifact } = this.generated(ref) ?? {};
    const treeOf = (alias: string): Tree | undefined => {
      const source = listAt(generator, 'spec', 'sources').find((entry) => at(entry, 'alias') === alias);
      return at(source, 'kind') === 'ExternalArtifact'
        ? undefined
        : this.treeOf(sourceRefOf(source, ref.namespace), '.');
    };
    return generator && assembleArtifact(refKey(ref), artifact, treeOf);
  }

  /** The repository pushes an artifact of one of its subfolders, and the path starts there. */
  private isInPushedFolder(path: string): boolean {
    const { texts, repository } = this.sources;
    return texts
      .find(PUSHED_FOLDER)
      .flatMap((file) => PUSHED_FOLDER.exec(texts.all.get(file) ?? '')?.[1] ?? [])
      .some((folder) => path !== '.' && repository.kindOf(posix.join(folder, path)) === 'folder');
  }

  private wholeTreeOf(ref: Ref, source: Manifest | undefined, path: string): Tree | undefined {
    const { repository, remotes } = this.sources;
    const exists = path !== '.' && repository.kindOf(path) === 'folder';
    // The artifact from which the cluster starts may be made of any folder around the entry.
    if (ref.kind === 'OCIRepository' && ref.name === ROOT && path !== '.' && !this.own.has(refKey(ref))) {
      const around = ['.', ...foldersAbove(this.entry)].find(
        (folder) => repository.kindOf(posix.join(folder, path)) === 'folder',
      );
      if (around !== undefined) this.markAsOwn(ref, around);
    }
    // What bootstrapping creates need not be in Git.
    if (!source && !this.own.has(refKey(ref)) && (ref.name === ROOT || (exists && ref.kind === 'GitRepository')))
      this.markAsOwn(ref);
    const [use, top] = [source && gitUseOf(source, path), this.own.get(refKey(ref))];
    const isOtherArtifact = ref.kind === 'OCIRepository' && top === '.' && !exists && this.isInPushedFolder(path);
    if (top !== undefined && !isOtherArtifact)
      return (use && remotes.given(use.url)) ?? repository.mount(repository.absolute(top));
    if (!use || ref.kind === 'Bucket') return undefined;
    // An address that only the cluster knows is most often that of the repository which has the folder.
    if (exists && ref.kind === 'GitRepository' && isPlaceholder(use.url)) return repository;
    return this.sources.treeOf(
      isPlaceholder(use.revision) ? { ...use, revision: '', revisionType: undefined } : use,
      path,
      !this.isDeclaredIn(ref, path),
    );
  }

  /** Undefined for a source whose files are not at hand. */
  treeOf(ref: Ref, path: string, withIncludes = true): Tree | undefined {
    if (ref.kind === 'ExternalArtifact') return this.artifactTree(ref);
    const source = this.sources.find(ref);
    const [tree, rules] = [this.wholeTreeOf(ref, source, path), textAt(source, 'spec', 'ignore') ?? ''];
    if (!tree || (ref.kind !== 'GitRepository' && rules === '')) return tree;
    const sparse = textsAt(source, 'spec', 'sparseCheckout').map((folder) => sourcePath(folder));
    const dropsSubmodules = source?.kind === 'GitRepository' && at(source, 'spec', 'recurseSubmodules') !== true;
    const key = `${tree.id} ${rules} ${sparse.join()} ${dropsSubmodules}`;
    const own =
      this.filtered.get(key) ??
      remember(this.filtered, key, withoutIgnored(tree, this.sources.repository, rules, sparse, dropsSubmodules));
    const includes = withIncludes ? listAt(source, 'spec', 'include') : [];
    if (includes.length === 0) return own;
    const treeOf = (name: string): Tree | undefined => this.treeOf({ ...ref, name }, '.', false);
    const whole = withIncluded(own, includes, treeOf);
    return whole ?? (path !== '.' && own.kindOf(path) === 'folder' ? own : undefined);
  }

  /** What the source says that `treeOf` could not follow. */
  assumptionsAbout(ref: Ref, tree: Tree | undefined): string[] {
    const source = this.sources.find(ref);
    if (!source) return [];
    const { spec } = source;
    const unread = listAt(spec, 'include')
      .map((include) => ({ ...ref, name: textAt(include, 'repository', 'name') }))
      .filter((other) => !this.treeOf(other, '.', false))
      .map((other) => this.sources.find(other)?.spec)
      .map((other) => [at(other, 'url'), at(other, 'ref')]);
    const external = externalSourceOf(source);
    const selectors = [external.layer, external.tagFilter, unread];
    return [
      ...this.sources.assumptionsAbout(external, tree !== undefined),
      JSON.stringify(
        tree ? selectors : [...selectors, at(spec, 'include'), at(spec, 'ignore'), at(spec, 'sparseCheckout')],
      ),
    ];
  }
}
