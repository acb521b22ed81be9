import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { repositoryIdentity } from '../../model/git/git-url';
import { portablePath } from '../../model/text/paths';
import { EMPTY_FOLDER, type FilesAndLinks } from '../tree/write-files';
import { Git, gitFailed } from './git';

/** The commit that is checked out, and those that Git is merging or reverting now. */
export type Heads = Readonly<Record<'head' | 'merging' | 'reverting', string | undefined>>;

type TreeEntry = Readonly<Record<'mode' | 'type' | 'id' | 'path', string>>;

const idsOf = (wanted: 'blob' | 'commit', entries: readonly TreeEntry[]): Map<string, string> =>
  new Map(entries.filter(({ type }) => type === wanted).map(({ path, id }) => [path, id]));

/** A folder, and what the Git repository around it knows about it. */
export class GitTree {
  /** Undefined if the folder is in no repository. It need not exist. */
  static around(folder: string): GitTree | undefined {
    let top = resolve(folder);
    for (; !existsSync(join(top, '.git')); top = dirname(top)) if (top === dirname(top)) return undefined;
    return new GitTree(top, portablePath(top, resolve(folder)));
  }

  readonly git: Git;

  /** `path` leads from the top of the repository to the folder, and is "." for the top itself. */
  constructor(
    readonly top: string,
    readonly path: string,
  ) {
    this.git = Git.apart(top);
  }

  /** Each guarded synth asks for all of these, and Git takes longer to start than to answer. */
  heads(): Heads {
    const asked = ['HEAD', 'MERGE_HEAD', 'REVERT_HEAD'].map((name) => `${name}^{commit}\n`);
    const lines = this.git.attempt(['cat-file', '--batch-check'], asked.join('')).output.split('\n');
    const [head, merging, reverting] = lines.map((line) => /^[0-9a-f]+(?= commit )/.exec(line)?.[0]);
    return { head, merging, reverting };
  }

  /** The commit that a revision names, if there is one. */
  commitOf(revision: string): string | undefined {
    const found = this.git.attempt(['rev-parse', '--quiet', '--verify', '--end-of-options', `${revision}^{commit}`]);
    return found.ok ? found.output : undefined;
  }

  /** The branch that a revision names, here or on a remote. For the id of a commit, all that end there. */
  branchesAt(revision: string): string[] {
    const asked = /^[\da-f]{40}$/.test(revision)
      ? ['for-each-ref', '--format=%(refname)', `--points-at=${revision}`]
      : ['rev-parse', '--symbolic-full-name', '--verify', '--end-of-options', revision];
    return this.git.attempt(asked).output.match(/(?<=^refs\/(?:heads|remotes\/[^/]+)\/).+/gm) ?? [];
  }

  isAncestor(older: string, newer: string): boolean {
    return this.git.attempt(['merge-base', '--is-ancestor', '--end-of-options', older, newer]).ok;
  }

  mergeBase(a: string, b: string): string | undefined {
    return this.git.attempt(['merge-base', a, b]).output || undefined;
  }

  /** The commits that `git revert` has taken back since `commit`, or is taking back now. */
  revertedSince(commit: string, { head, reverting } = this.heads()): string[] {
    const messages =
      commit === head
        ? ''
        : this.git.attempt(['log', '--no-show-signature', '--format=%B', `${commit}..HEAD`, '--']).output;
    const named = messages.match(/(?<=^This reverts commit )[0-9a-f]{7,64}/gm) ?? [];
    return [
      ...[...new Set(named)].flatMap((revision) => this.commitOf(revision) ?? []),
      ...(reverting ? [reverting] : []),
    ];
  }

  /** The names of the remotes that lead to a repository. */
  remotesOf(url: string): string[] {
    const lines = this.git.attempt(['config', '--get-regexp', '^remote\\..*\\.url$']).output.split('\n');
    return lines.flatMap((line) => {
      const [, name, address = ''] = /^remote\.(.*)\.url (.*)$/.exec(line) ?? [];
      return name !== undefined && repositoryIdentity(address) === repositoryIdentity(url) ? name : [];
    });
  }

  private entriesIn(commit: string): TreeEntry[] {
    const start = this.path === '.' ? 0 : this.path.length + 1;
    return this.git.paths(['--literal-pathspecs', 'ls-tree', '-r', '-z', commit, '--', this.path]).map((line) => {
      const [mode = '', type = '', id = ''] = line.split(/[ \t]/);
      return { mode, type, id, path: line.slice(line.indexOf('\t') + 1 + start) };
    });
  }

  /** The folder's files in a commit: the id of each, by its path below the folder. */
  list(commit: string): Map<string, string> {
    return idsOf('blob', this.entriesIn(commit));
  }

  /** The content of listed files, in one call. */
  read(files: readonly (readonly [path: string, id: string])[]): Map<string, Buffer> {
    if (files.length === 0) return new Map();
    const batch = this.git.bytes(['cat-file', '--batch'], files.map(([, id]) => `${id}\n`).join(''));
    let offset = 0;
    return new Map(
      files.map(([path]) => {
        const start = batch.indexOf('\n', offset) + 1;
        const end = start + Number(batch.toString('latin1', offset, start - 1).split(' ')[2]);
        if (Number.isNaN(end))
          gitFailed('cat-file', `This clone lacks the content of ${path}. Fetch it, or clone again.`);
        offset = end + 1;
        return [path, batch.subarray(start, end)];
      }),
    );
  }

  /** The commit of each submodule, by its path below the folder. */
  submodulesIn(commit: string): Map<string, string> {
    return idsOf('commit', this.entriesIn(commit));
  }

  /** Undefined if it is not checked out. */
  submoduleAt(path: string): GitTree | undefined {
    const folder = join(this.top, this.path, path);
    return existsSync(join(folder, '.git')) ? new GitTree(folder, '.') : undefined;
  }

  private exportSubmodule(path: string, commit: string): FilesAndLinks {
    const inner = this.submoduleAt(path);
    if (!inner?.commitOf(commit)) return new Map([[path, EMPTY_FOLDER]]);
    return new Map([...inner.export(commit)].map(([below, content]) => [`${path}/${below}`, content]));
  }

  /** All the folder's files in a commit, as they are stored: no filter or attribute changes them. */
  export(commit: string): FilesAndLinks {
    const entries = this.entriesIn(commit);
    const [ids, linkIds] = [
      idsOf('blob', entries),
      new Set<string | undefined>(entries.flatMap(({ mode, id }) => (mode === '120000' ? id : []))),
    ];
    return new Map([
      ...[...this.read([...ids])].map(
        ([path, bytes]) => [path, linkIds.has(ids.get(path)) ? { link: bytes.toString() } : bytes] as const,
      ),
      ...[...idsOf('commit', entries)].flatMap(([path, id]) => [...this.exportSubmodule(path, id)]),
    ]);
  }

  /** For each of these paths below the folder that an ignore rule matches, where that rule stands. */
  ignoreRulesOf(paths: readonly string[]): Map<string, string> {
    const prefix = this.path === '.' ? '' : `${this.path}/`;
    const input = paths.map((path) => `./${prefix}${path}\0`).join('');
    const fields = this.git
      .attempt(['check-ignore', '--no-index', '--verbose', '-z', '--stdin'], input)
      .output.split('\0');
    const rules = new Map<string, string>();
    for (let at = 0; at + 3 < fields.length; at += 4) {
      const [file = '', line = '', pattern = '', path = ''] = fields.slice(at, at + 4);
      if (!pattern.startsWith('!')) rules.set(path.slice(prefix.length + 2), `"${pattern}" in ${file}:${line}`);
    }
    return rules;
  }

  /** The paths below the folder that are in the index. */
  tracked(): Set<string> {
    const start = this.path === '.' ? 0 : this.path.length + 1;
    const paths = this.git.paths(['--literal-pathspecs', 'ls-files', '-z', '--', this.path]);
    return new Set(paths.map((path) => path.slice(start)));
  }
}
