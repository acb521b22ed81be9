import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import {
  closeSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify, stripVTControlCharacters } from 'node:util';
import { LAB_PREFIX } from '../../scripts/lab-programs';

const COMMAND_LIMIT_MS = 300_000;

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string;
}

export interface Daemon {
  log(): string;
  stop(signal?: string): Promise<void>;
}

/** Polls until `probe` gives something truthy. A probe that throws counts as "not yet", and explains a timeout. */
export async function eventually<T>(what: string, probe: () => Promise<T> | T, seconds = 120): Promise<NonNullable<T>> {
  let last: unknown = 'no error';
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(250)) {
    try {
      const result = await probe();
      if (result) return result;
    } catch (error) {
      last = error;
    }
  }
  throw new Error(`Gave up waiting for ${what}: ${last}`);
}

const handedOut = new Set<number>();

/** Below the range that outgoing connections use, so that none takes it before the program binds it. */
export async function freePort(): Promise<number> {
  const port = 10_000 + (Number(process.env.JEST_WORKER_ID ?? 0) % 4) * 5000 + randomInt(5000);
  const server = createServer().listen(port, '127.0.0.1');
  const isFree = await once(server, 'listening').then(
    () => !handedOut.has(port),
    () => false,
  );
  server.close();
  handedOut.add(port);
  return isFree ? port : freePort();
}

/** A scratch folder, an environment that knows nothing of the user's own, and the programs running in it. */
export class Lab {
  readonly dir = mkdtempSync(join(tmpdir(), 'keelson-lab-'));
  readonly env: Record<string, string | undefined> = {
    PATH: [join(LAB_PREFIX, 'bin'), dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter),
    HOME: this.folder('home'),
    TMPDIR: this.folder('tmp'),
    LANG: 'C.UTF-8',
    USER: process.env.USER ?? 'lab',
    GIT_AUTHOR_NAME: 'Lab',
    GIT_AUTHOR_EMAIL: 'lab@example.test',
    GIT_COMMITTER_NAME: 'Lab',
    GIT_COMMITTER_EMAIL: 'lab@example.test',
    GIT_TERMINAL_PROMPT: '0',
    // Nearly every program here is written in Go, and the lab is shorter of cores than of memory.
    GOGC: '400',
    GOMAXPROCS: '1',
    NODE_OPTIONS: `--max-semi-space-size=64 --require ${JSON.stringify(require.resolve('./code-cache.js'))}`,
  };
  private reaper?: ChildProcess;
  private readonly cleanups: (() => unknown)[] = [];

  folder(...parts: string[]) {
    const path = join(this.dir, ...parts);
    mkdirSync(path, { recursive: true });
    return path;
  }

  write(path: string, content: string | Uint8Array, mode?: number) {
    const file = isAbsolute(path) ? path : join(this.dir, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode });
    return file;
  }

  /** For a file that a running program reads, which must not see it half written. */
  writeIfChanged(file: string, content: string) {
    if (existsSync(file) && readFileSync(file, 'utf8') === content) return;
    renameSync(this.write(`${file}.new`, content), file);
  }

  /** A PATH on which there are these programs and no others. */
  pathWithOnly(...programs: string[]) {
    const folder = mkdtempSync(join(this.folder('paths'), 'bin-'));
    for (const program of programs) symlinkSync(join(LAB_PREFIX, 'bin', program), join(folder, program));
    return folder;
  }

  onStop(cleanup: () => unknown) {
    this.cleanups.push(cleanup);
  }

  private spawn(
    program: string,
    args: string[],
    { cwd = this.dir, env }: RunOptions,
    output: 'pipe' | number,
  ): ChildProcess {
    const path = isAbsolute(program) ? program : join(LAB_PREFIX, 'bin', program);
    if (!existsSync(path)) throw new Error(`${path} is missing. "npm run test:e2e" installs the lab's programs.`);
    const reaper = (this.reaper ??= spawn(process.execPath, [join(__dirname, 'reaper.mjs')], {
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    }));
    const child = spawn(path, args, {
      cwd,
      env: { ...this.env, ...env },
      stdio: ['pipe', output, output],
      detached: true,
    });
    const tell = (pid: number) => reaper.stdin!.writable && reaper.stdin!.write(`${pid}\n`);
    tell(child.pid!);
    child.on('exit', () => tell(-child.pid!));
    return child;
  }

  async attempt(program: string, args: string[], options: RunOptions = {}) {
    const child = this.spawn(program, args, options, 'pipe');
    let [stdout, stderr] = ['', ''];
    child.stdout!.setEncoding('utf8').on('data', (text) => (stdout += text));
    child.stderr!.setEncoding('utf8').on('data', (text) => (stderr += text));
    child.stdin!.on('error', () => {}).end(options.input);
    const limit = setTimeout(() => process.kill(-child.pid!, 'SIGKILL'), COMMAND_LIMIT_MS);
    const [status] = await once(child, 'close');
    clearTimeout(limit);
    return { status: status as number, stdout, stderr, output: stripVTControlCharacters(stdout + stderr) };
  }

  async run(program: string, args: string[], options: RunOptions = {}) {
    const { status, stdout, output } = await this.attempt(program, args, options);
    if (status !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${status}:\n${output.slice(-6000)}`);
    return stdout;
  }

  start(name: string, program: string, args: string[], options: RunOptions = {}): Daemon {
    const logFile = join(this.folder('logs'), `${name}.log`);
    const log = openSync(logFile, 'a');
    const child = this.spawn(program, args, options, log);
    closeSync(log);
    const ended = once(child, 'exit');
    const stop = async (signal = 'SIGKILL') => {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, signal);
      await ended;
    };
    this.onStop(stop);
    return { log: () => readFileSync(logFile, 'utf8'), stop };
  }

  async stop() {
    for (let cleanup; (cleanup = this.cleanups.pop());) await cleanup();
    this.reaper?.stdin!.end();
    if (this.reaper) await once(this.reaper, 'exit');
    if (process.env.KEELSON_LAB_KEEP) console.log(`The lab's files are in ${this.dir}`);
    // A git in a process group of its own may still be writing, so it can take more than one try.
    else await eventually('the clean-up', () => promisify(execFile)('rm', ['-rf', this.dir]), 30);
  }
}

/** A lab that stops after the tests of the enclosing file or describe block. */
export function useLab(): Lab {
  const lab = new Lab();
  afterAll(() => ((failedStep = undefined), lab.stop()));
  return lab;
}

let failedStep: string | undefined;

/** A test that builds on those before it. Once one fails, the rest fail at once instead of waiting in vain. */
export function step(name: string, body: () => Promise<void>) {
  test(name, async () => {
    if (failedStep) throw new Error(`Not reached, because "${failedStep}" failed.`);
    failedStep = name;
    await body();
    failedStep = undefined;
  });
}

/** Where a program that no package registry has is, if someone has put it on PATH. */
export const onPath = (name: string) =>
  process.env
    .PATH!.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
