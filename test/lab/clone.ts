import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Lab } from './lab';
import { KEELSON } from './project';

export async function createAgeKey(lab: Lab, name: string) {
  const file = lab.write(`age/${name}`, await lab.run('age-keygen', []), 0o600);
  return { file, recipient: (await lab.run('age-keygen', ['-y', file])).trim() };
}

/** One person's working copy, with that person's environment. */
export class Clone {
  readonly dir: string;
  /** All that the keelson command has printed here. */
  printed = '';

  constructor(
    private readonly lab: Lab,
    name: string,
    readonly env: Record<string, string | undefined> = {},
  ) {
    this.dir = lab.folder(name);
  }

  path = (file: string) => join(this.dir, file);
  has = (file: string) => existsSync(this.path(file));
  read = (file: string) => readFileSync(this.path(file), 'utf8');
  write = (file: string, content: string | Uint8Array) => this.lab.write(this.path(file), content);
  remove = (file: string) => rmSync(this.path(file), { recursive: true });
  attempt = (program: string, ...args: string[]) => this.lab.attempt(program, args, { cwd: this.dir, env: this.env });
  run = (program: string, ...args: string[]) => this.lab.run(program, args, { cwd: this.dir, env: this.env });
  git = (...args: string[]) => this.run('git', ...args);

  async keelson(...args: string[]) {
    const result = await this.attempt(process.execPath, KEELSON, ...args);
    this.printed += result.output;
    return result;
  }

  /** Runs a verb of `keelson secrets`, and expects it to succeed. */
  async secrets(...args: string[]) {
    const { status, output } = await this.keelson('secrets', ...args);
    if (status !== 0) throw new Error(`keelson secrets ${args.join(' ')} exited with ${status}:\n${output}`);
    return output;
  }

  /** Expects a verb to fail with exactly these error codes. */
  async refused(codes: string[], ...args: string[]) {
    const { status, output } = await this.keelson('secrets', ...args);
    expect([status, [...output.matchAll(/^error (\S+)/gm)].map(([, code]) => code), output]).toEqual([
      1,
      codes,
      output,
    ]);
    return output;
  }

  async commit() {
    await this.git('add', '--all');
    await this.git('commit', '--quiet', '--message', 'Update');
  }

  async push() {
    await this.commit();
    await this.git('push', '--quiet', 'origin', 'HEAD');
  }

  pull = () => this.git('pull', '--quiet', '--ff-only');
}
