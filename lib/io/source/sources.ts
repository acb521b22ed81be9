import { groupBy } from '../../model/collections';
import { repositoryIdentity } from '../../model/git/git-url';
import { type ExternalSource, kustomizeSource, sourceLocation } from '../../model/git/remote-source';
import type { Lookup } from '../../model/kubernetes/lookup';
import type { Manifest } from '../../model/kubernetes/manifest';
import { refKey, refOf } from '../../model/kubernetes/ref';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { factsOfClone } from './clone-facts';
import { copyOf } from './copies';
import { Remotes } from './remotes';
import { Texts } from './texts';
import { hasNearMiss, type Repository, resolvePath, type Tree } from './tree';

const DEFAULT_REVISIONS = ['', 'HEAD', 'main', 'master'];

/** A host that is a stand-in, or that only a local network knows. Its repository is most likely a copy of this one. */
const PRIVATE_HOST = /^([^/]*\.)?(example\.(com|org|net)|invalid|localhost|local|internal|svc)(:\d+)?(\/|$)/;

/** A path as an engine reads it: from the top of its source, with or without a slash in front. */
export function sourcePath(path = ''): string {
  return resolvePath('.', path.replace(/^\/*/, './'));
}

export interface GitUse {
  readonly url: string;
  readonly revision: string;
  readonly path: string;
}

/** Finds the files of each source. It knows every object loaded so far. */
export class Sources {
  private readonly objects = new Map<string, Manifest>();
  private readonly holders = new Map<string, string>();
  private readonly identities = new Set<string>();
  private readonly revisions = new Set(DEFAULT_REVISIONS);
  private readonly copies = new Map<string, string | undefined>();
  private readonly branchesRead = new Set<string>();
  /** The branch that is checked out, unless it may be a draft for another. */
  private readonly lastingBranch?: string;
  /** "master" in a clone whose branch is "main", and the other way round. */
  private readonly otherDefault?: string;
  private hasLearnt = false;

  readonly repository: Repository;

  /** `clone` is the folder with the Git settings. Its files stand for the branches `targets` too. */
  constructor(
    readonly texts: Texts,
    readonly remotes: Remotes,
    clone: string,
    targets: readonly string[],
  ) {
    this.repository = texts.repository;
    const { urls, branch, defaultBranch } = factsOfClone(clone);
    for (const url of urls) this.identities.add(repositoryIdentity(url));
    for (const own of [branch ?? '', ...targets]) this.revisions.add(own);
    const usual = [defaultBranch, ...targets, branch].find((one) => one === 'main' || one === 'master');
    this.otherDefault = usual && (usual === 'main' ? 'master' : 'main');
    this.lastingBranch = branch === defaultBranch ? branch : undefined;
  }

  register(manifest: Manifest, unit?: string): void {
    const key = refKey(refOf(manifest));
    this.objects.set(key, manifest);
    if (unit !== undefined && !this.holders.has(key)) this.holders.set(key, unit);
  }

  /** The name of the first unit that applies an object. */
  holderOf(manifest: Manifest): string | undefined {
    return this.holders.get(refKey(refOf(manifest)));
  }

  readonly find: Lookup = (ref) => this.objects.get(refKey(ref));

  ofKind(kind: string): Manifest[] {
    return [...this.objects.values()].filter((manifest) => manifest.kind === kind);
  }

  /** A misspelt path still tells which repository is meant. */
  private evidenceOf(path: string): number {
    if (path === '.') return this.identities.size === 0 ? 0.1 : 0;
    if (this.repository.kindOf(path) === 'folder') return 1;
    return hasNearMiss(this.repository, path) ? 0.5 : 0;
  }

  /** Whether the files use an address that Git knows the repository by. Those of a fork or a mirror do not. */
  private namesItself(): boolean {
    const lines = [...this.texts.all.values()].flatMap(
      (text) => text.match(/(?<=^[-\s]*(?:repoURL|url|repo): ["']?)[^\s"']+/gm) ?? [],
    );
    return lines.some((url) => !url.startsWith('oci:') && this.identities.has(repositoryIdentity(url)));
  }

  /** Settles which address is this repository: one that Git knows it by, or else the one with the most paths that exist. */
  learn(all: readonly GitUse[]): void {
    if (this.hasLearnt) return;
    const uses = all.filter(({ url }) => !this.remotes.given(url) && !isPlaceholder(url));
    const score = (group: readonly GitUse[]): number =>
      group.reduce(
        (sum, { url, path }) => sum + (this.identities.has(repositoryIdentity(url)) ? 1000 : 0) + this.evidenceOf(path),
        0,
      );
    const [best] = [...groupBy(uses, ({ url, revision }) => `${repositoryIdentity(url)} ${revision}`).values()].sort(
      (a, b) => score(b) - score(a),
    );
    if (!best || score(best) === 0) return;
    const isCopy = score(best) >= best.length && PRIVATE_HOST.test(best[0].url.replace(/^(\w+:\/\/)?([^/]*@)?/, ''));
    if (score(best) < 1000 && !isCopy && this.identities.size > 0 && this.namesItself()) return;
    this.hasLearnt = true;
    this.identities.add(repositoryIdentity(best[0].url));
    this.revisions.add(best[0].revision.replace('refs/heads/', ''));
  }

  /** A source that is pinned to another revision than the cluster follows does not count. */
  readonly isOwnAddress = (url: string, revision = 'HEAD'): boolean =>
    /^(\w+:\/\/|\w+@)\S+$/.test(url) &&
    !url.startsWith('oci:') &&
    this.identities.has(repositoryIdentity(url)) &&
    (/^(HEAD)?$|\{/.test(revision) || this.revisions.has(revision.replace('refs/heads/', '')));

  /** Whether a Git address is this repository, at the revision that the cluster follows. */
  private isOwnUrl({ url, revision }: Omit<GitUse, 'path'>): boolean {
    return this.identities.has(repositoryIdentity(url)) && this.revisions.has(revision.replace('refs/heads/', ''));
  }

  /** Undefined if the files of the source are not at hand. `path` is what will be read there. */
  treeOf(source: ExternalSource, path: string, isEvidence = true): Tree | undefined {
    if (source.type !== 'git') return this.remotes.treeOf(source, path);
    if (path !== '.' && isEvidence) this.learn([{ ...source, path }]);
    const isOwn = this.isOwnUrl(source);
    const own = this.remotes.given(source.url) ?? (isOwn ? this.repository : undefined);
    if (isOwn) this.branchesRead.add(source.revision.replace('refs/heads/', ''));
    return own ?? this.remotes.treeOf(source, path) ?? this.copyOf(source);
  }

  /** The address and the revision, unless just those files were fetched. A folder stands for each version of an artifact. */
  assumptionsAbout(source: ExternalSource, isAtHand: boolean): string[] {
    if (this.remotes.isFetched(source)) return [];
    const revision = source.revision.replace('refs/heads/', '');
    const isDefault =
      DEFAULT_REVISIONS.includes(revision) && !(revision === this.otherDefault && this.isOwnUrl(source));
    const counts = !isDefault && (source.type === 'git' || !isAtHand);
    return [`${sourceLocation(source.url)}${counts ? ` at ${revision}` : ''}`];
  }

  /** With a branch for each environment, the checkout stands in for branches whose files may differ. */
  whyFilesMayDiffer(): string | undefined {
    const { lastingBranch = '', branchesRead } = this;
    const other = [...branchesRead].find((branch) => ![lastingBranch, '', 'HEAD'].includes(branch));
    // Another cluster may be the one that follows it.
    const isFollowed = (): boolean =>
      [...this.texts.all].some(
        ([file, text]) => file.endsWith('gotk-sync.yaml') && text.includes(`branch: ${lastingBranch}\n`),
      );
    return other !== undefined && (branchesRead.has(lastingBranch) || isFollowed())
      ? `some units read the branch "${other}", and "${lastingBranch}" is checked out`
      : undefined;
  }

  private copyOf({ url, revision }: Omit<GitUse, 'path'>): Tree | undefined {
    if (url === '' || !DEFAULT_REVISIONS.includes(revision)) return undefined;
    if (!this.copies.has(url)) this.copies.set(url, copyOf(url, this.texts));
    const folder = this.copies.get(url);
    return folder === undefined ? undefined : this.repository.mount(this.repository.absolute(folder));
  }

  /** For an address in a kustomization, which says nothing about what this repository is called. */
  baseOf(entry: string): { tree: Tree; path: string } | undefined {
    const { source, path } = kustomizeSource(entry);
    const tree = source.type === 'git' && this.isOwnUrl(source) ? this.repository : this.remotes.treeOf(source, path);
    return tree && { tree, path: sourcePath(path) };
  }
}
