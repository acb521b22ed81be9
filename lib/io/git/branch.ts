import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { Git, gitFailed } from './git';
import { History, SOURCE_TRAILER, TRAILER } from './history';

export interface Destination {
  readonly url: string;
  readonly branch: string;
}

/** A checkout of Keelson's own of the branch that clusters follow. */
export class Branch {
  readonly folder = mkdtempSync(join(tmpdir(), 'keelson-branch-'));
  readonly git = Git.temporary(this.folder);
  history = new History();
  private tip?: string;
  private readonly ref: string;

  /** `clusters`, by their folders in the repository, are those whose history is wanted. With none, none is fetched. */
  constructor(
    private readonly destination: Destination,
    private readonly clusters: ReadonlyMap<string, string> = new Map(),
  ) {
    this.ref = `refs/heads/${destination.branch}`;
    const { git, folder } = this;
    // A link in the repository must not lead a write out of the checkout.
    git.run(['config', 'core.symlinks', 'false']);
    // Whatever the repository's attributes say, files go in and out byte for byte.
    mkdirSync(join(folder, '.git/info'), { recursive: true });
    writeFileSync(join(folder, '.git/info/attributes'), '* -text -filter -ident -working-tree-encoding\n');
    // The author is often set in the project's own repository only.
    for (const key of ['user.name', 'user.email']) {
      const { ok, output } = Git.apart(process.cwd()).attempt(['config', key]);
      if (ok) git.run(['config', key, output]);
    }
  }

  dispose(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  private remoteTip(): string | undefined {
    const lines = this.git.run(['ls-remote', '--', this.destination.url, this.ref]).split('\n');
    return lines.find((line) => line.endsWith(`\t${this.ref}`))?.split('\t')[0];
  }

  private clusterOf(path: string): string | undefined {
    const folder = posix.dirname(path);
    return folder === '.' ? undefined : (this.clusters.get(folder) ?? this.clusterOf(folder));
  }

  private readHistory(): void {
    const known = this.history.tip;
    const isExtended =
      known !== undefined &&
      this.git.attempt(['rev-list', '--first-parent', '--parents', `${known}..HEAD`]).output.includes(` ${known}`);
    if (!isExtended) this.history = new History();
    const trailers = [TRAILER, SOURCE_TRAILER].map((key) => `%(trailers:key=${key},valueonly,unfold)%x02`);
    const format = `--format=%x01%H %ct%x02${trailers.join('')}`;
    const commits = ['--first-parent', '-m', '--root', '--reverse', isExtended ? `${known}..HEAD` : 'HEAD'];
    const log = this.git.run(['log', '--no-renames', '--no-show-signature', '--name-only', '-z', format, ...commits]);
    for (const entry of log.split('\x01').slice(1)) {
      const [head = '', marks = '', sources = '', paths = ''] = entry.split('\x02');
      const [id = '', time] = head.split(' ');
      const clusters = new Set(paths.split('\0').flatMap((path) => this.clusterOf(path.replace(/^\n/, '')) ?? []));
      const source = /^[0-9a-f]{40,64}$/m.exec(sources)?.[0];
      this.history.add({ id, time: Number(time), clusters, source, marks: marks.split('\n').filter(Boolean) });
    }
  }

  /** Brings the checkout to the branch's tip. Gives whether somebody else had moved that. */
  update(): boolean {
    const tip = this.remoteTip();
    if (tip === this.tip) return false;
    if (tip === undefined) return gitFailed('ls-remote', `The branch ${this.destination.branch} is gone.`);
    const depth = this.clusters.size > 0 ? [] : ['--depth=1'];
    this.git.run(['fetch', '--quiet', ...depth, '--', this.destination.url, this.ref]);
    this.git.run(['checkout', '--quiet', '--force', '--detach', 'FETCH_HEAD']);
    this.git.run(['clean', '--quiet', '-dfx']);
    this.tip = this.git.run(['rev-parse', 'HEAD']);
    if (this.clusters.size > 0) this.readHistory();
    return true;
  }

  /** A file as a commit has it. */
  read(revision: string, path: string): Buffer | undefined {
    return this.git.attempt(['cat-file', '-e', `${revision}:${path}`]).ok
      ? this.git.bytes(['cat-file', 'blob', `${revision}:${path}`])
      : undefined;
  }

  /** Commits these paths of the checkout and pushes, never by force. Undefined if somebody else pushed first. */
  push(paths: readonly string[], message: string, marks: readonly string[] = [], source?: string): string | undefined {
    const { git } = this;
    const trailers = [
      ...marks.map((mark) => `${TRAILER}: ${mark}`),
      ...(source ? [`${SOURCE_TRAILER}: ${source}`] : []),
    ];
    git.run(
      ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'],
      paths.map((path) => `${path}\0`).join(''),
    );
    git.run(['commit', '--quiet', '--allow-empty', '--file=-'], [message, '', ...trailers].join('\n'));
    const pushed = git.attempt(['push', '--quiet', '--', this.destination.url, `HEAD:${this.ref}`]);
    if (!pushed.ok) return this.remoteTip() === this.tip ? gitFailed('push', pushed.message) : undefined;
    this.tip = git.run(['rev-parse', 'HEAD']);
    if (this.clusters.size > 0) this.readHistory();
    return this.tip;
  }
}

export async function withBranch<Result>(
  destination: Destination,
  clusters: ReadonlyMap<string, string> | undefined,
  use: (branch: Branch) => Promise<Result>,
): Promise<Result> {
  const branch = new Branch(destination, clusters);
  try {
    branch.update();
    return await use(branch);
  } finally {
    branch.dispose();
  }
}
