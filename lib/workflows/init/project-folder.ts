import { lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Listener } from '../../model/findings/listener';
import { decodeText } from '../../model/text/yaml-reader';

/** Adds to a project, and takes nothing from it. */
export class ProjectFolder {
  constructor(
    readonly root: string,
    private readonly listener: Listener,
  ) {}

  has(file: string): boolean {
    return lstatSync(join(this.root, file), { throwIfNoEntry: false }) !== undefined;
  }

  read(file: string): string | undefined {
    return this.has(file) ? decodeText(readFileSync(join(this.root, file)), { path: '', file }) : undefined;
  }

  /** A file that is there already stays as it is. `advice` says what it must then hold. */
  create(file: string, content: string, advice?: string): void {
    if (this.has(file)) {
      if (!readFileSync(join(this.root, file)).equals(Buffer.from(content))) this.keep(file, advice);
      return;
    }
    mkdirSync(dirname(join(this.root, file)), { recursive: true });
    writeFileSync(join(this.root, file), content, { flag: 'wx' });
    this.listener.say(`created ${file}`);
  }

  keep(file: string, advice?: string): void {
    this.listener.say(`kept your ${file}${advice === undefined ? '' : `. ${advice}`}`);
  }

  /** `content` must hold all that the file says now. */
  extend(file: string, content: string): void {
    const present = this.read(file);
    if (present === undefined) this.create(file, content);
    else if (present !== content) {
      writeFileSync(join(this.root, file), content);
      this.listener.say(`added to ${file}`);
    }
  }

  addLines(file: string, lines: readonly string[]): void {
    const present = this.read(file) ?? '';
    const end = present.includes('\r\n') ? '\r\n' : '\n';
    const missing = lines.filter((line) => !present.split(/\r?\n/).includes(line));
    if (missing.length > 0) this.extend(file, present.replace(/[^\n]$/, `$&${end}`) + missing.join(end) + end);
  }
}
