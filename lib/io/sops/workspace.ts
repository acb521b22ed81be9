import { randomUUID } from 'node:crypto';
import {
  appendFileSync,
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, posix, resolve } from 'node:path';
import { refuse } from '../../model/findings/finding';
import { PROGRAMS_FOLDER, RECORD_FILE } from '../../model/formats/file-names';
import { decodeText, MAX_FILE_BYTES } from '../../model/text/yaml-reader';
import { Git } from '../git/git';
import { RULES_FILE } from './rules';

/** For what belongs to one clone. It ignores itself. */
export const LOCAL_FOLDER = '.keelson';
const STAGING = `${LOCAL_FOLDER}/staging`;
const NOT_SEARCHED = [
  '.git',
  LOCAL_FOLDER,
  'node_modules',
  '.terraform',
  '.terragrunt-cache',
  'cdktf.out',
  'cdk8s.out',
  PROGRAMS_FOLDER,
];
/** A generated tree holds copies, and another repository or rules file has its own secrets. */
const FOREIGN_MARKS = [RECORD_FILE, '.git', RULES_FILE];
export const PRIVATE = 0o600;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (thrown) {
    return (thrown as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** The folder of a rules file. Paths are relative to it, with forward slashes. */
export class Workspace {
  /** The nearest folder with a rules file, inside the repository; or else `start` itself. */
  static around(start: string): Workspace {
    for (let folder = resolve(start); ; folder = dirname(folder)) {
      if (existsSync(join(folder, RULES_FILE))) return new Workspace(folder);
      if (folder === dirname(folder) || existsSync(join(folder, '.git'))) return new Workspace(resolve(start));
    }
  }

  readonly git?: Git;

  constructor(readonly root: string) {
    this.git = Git.around(root);
  }

  files(folder = ''): string[] {
    const entries = readdirSync(join(this.root, folder), { withFileTypes: true });
    if (folder && entries.some(({ name }) => FOREIGN_MARKS.includes(name))) return [];
    return entries
      .filter(({ name }) => !NOT_SEARCHED.includes(name))
      .flatMap((entry) =>
        entry.isDirectory() ? this.files(posix.join(folder, entry.name)) : posix.join(folder, entry.name),
      );
  }

  /** A file of the generated tree, or of another folder that `files` does not enter. */
  isForeign(path: string): boolean {
    const folder = posix.dirname(path);
    if (folder === '.') return false;
    return FOREIGN_MARKS.some((mark) => existsSync(join(this.root, folder, mark))) || this.isForeign(folder);
  }

  read(file: string): Buffer | undefined {
    const stats = lstatSync(join(this.root, file), { throwIfNoEntry: false });
    const subject = { origin: { path: '', file } };
    if (stats && !stats.isFile())
      refuse('unreadable-file', subject, 'It is a link or a folder.', 'Put the file itself here.');
    // Encryption adds a third.
    const limit = MAX_FILE_BYTES * (file.includes('.enc') ? 8 : 4);
    if (stats && stats.size > limit)
      refuse('unreadable-file', subject, `It is larger than ${limit / 2 ** 20} MiB.`, 'Keep it elsewhere.');
    return stats && readFileSync(join(this.root, file));
  }

  readText(file: string): string | undefined {
    const bytes = this.read(file);
    return bytes && decodeText(bytes, { path: '', file });
  }

  /** Whole or not at all, however the process ends. Until then the content is where Git does not look. */
  write(file: string, content: string | Uint8Array, mode?: number): void {
    const staging = join(this.root, STAGING);
    mkdirSync(staging, { recursive: true, mode: 0o700 });
    const ignoreFile = join(this.root, LOCAL_FOLDER, '.gitignore');
    if (!lstatSync(ignoreFile, { throwIfNoEntry: false })?.size) writeFileSync(ignoreFile, '*\n');
    for (const left of readdirSync(staging))
      if (!isRunning(parseInt(left))) rmSync(join(staging, left), { force: true });
    const staged = join(staging, `${process.pid}-${randomUUID()}`);
    writeFileSync(staged, content, { mode, flush: true });
    mkdirSync(dirname(join(this.root, file)), { recursive: true });
    renameSync(staged, join(this.root, file));
  }

  /** Writes only if the file is still as it was when the decision to replace it was made. */
  replace(file: string, seen: Buffer | undefined, content: string | Uint8Array, mode?: number): void {
    const present = this.read(file);
    if (present && !seen?.equals(present)) {
      const message = 'It changed while Keelson was working on it.';
      refuse('secret-conflict', { origin: { path: '', file } }, message, 'Run the command again.');
    }
    this.write(file, content, mode);
  }

  /** .gitignore changes with the branch and with the rules, and a plaintext stays. So the clone ignores it by name too. */
  keepOutOfGit(file: string): void {
    if (!this.git) return;
    const [list = '', prefix = ''] = this.git
      .run(['rev-parse', '--git-path', 'info/exclude', '--show-prefix'])
      .split('\n');
    const [path, line] = [resolve(this.root, list), `/${prefix}${file}`.replace(/[\\*?[ ]/g, '\\$&')];
    const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
    if (text.split('\n').includes(line)) return;
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(path, `${/[^\n]$/.test(text) ? '\n' : ''}${line}\n`);
  }

  makePrivate(file: string): void {
    chmodSync(join(this.root, file), PRIVATE);
  }

  remove(file: string): void {
    rmSync(join(this.root, file), { force: true });
  }
}
