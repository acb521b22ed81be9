import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, realpathSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const REMOVAL = { recursive: true, force: true, maxRetries: 10 };

/** It cleans up after a Keelson that was killed. Each line of its input is a process to kill, or with "-" one that has ended. */
const REAPER = `
const pids = new Set();
require('readline').createInterface({ input: process.stdin })
  .on('line', (line) => (Number(line) > 0 ? pids.add(Number(line)) : pids.delete(-line)))
  .on('close', () => {
    for (const pid of pids) try { process.kill(pid, 'SIGKILL'); } catch {}
    require('fs').rmSync(process.argv[1], ${JSON.stringify(REMOVAL)});
  });`;

/** A temporary folder and the programs that run in it. None of them outlives Keelson, however that ends. */
export class Scratch {
  static async during<Result>(use: (scratch: Scratch) => Promise<Result>): Promise<Result> {
    const [scratch, { TMPDIR }] = [new Scratch(), process.env];
    const onSignal = (signal: (typeof SIGNALS)[number]): void =>
      void scratch.close().then(() => process.exit(128 + constants.signals[signal]));
    for (const signal of SIGNALS) process.on(signal, onSignal);
    // The temporary files of Helm, kustomize and the app then go with the rest.
    process.env.TMPDIR = scratch.folder;
    try {
      return await use(scratch);
    } finally {
      await scratch.close();
      if (TMPDIR === undefined) delete process.env.TMPDIR;
      else process.env.TMPDIR = TMPDIR;
      for (const signal of SIGNALS) process.off(signal, onSignal);
    }
  }

  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'keelson-')));
  private readonly running = new Set<ChildProcess>();
  private readonly reaper = spawn(process.execPath, ['-e', REAPER, this.folder], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
    env: {},
  });
  private readonly reaperEnded = once(this.reaper, 'exit');
  private closing?: Promise<void>;

  newFolder(): string {
    return mkdtempSync(join(this.folder, 'part-'));
  }

  /** It gets none of the user's environment, and so no kubeconfig and no proxy. */
  start(program: string, args: readonly string[], logFile: string): ChildProcess {
    if (this.closing) throw new Error('Keelson is stopping.');
    const log = openSync(logFile, 'a');
    const child = spawn(program, args, { cwd: this.folder, env: { GOGC: '200' }, stdio: ['ignore', log, log] });
    closeSync(log);
    // A program that cannot be started has no pid, which its caller sees.
    const { pid } = child.on('error', () => undefined);
    if (pid === undefined) return child;
    this.reaper.stdin.write(`${pid}\n`);
    this.running.add(child);
    return child.on('exit', () => {
      this.running.delete(child);
      this.reaper.stdin.write(`${-pid}\n`);
    });
  }

  async stopPrograms(): Promise<void> {
    await Promise.all([...this.running].map(async (child) => child.kill('SIGKILL') && once(child, 'exit')));
  }

  private close(): Promise<void> {
    return (this.closing ??= this.stopPrograms().then(async () => {
      this.reaper.stdin.end();
      await this.reaperEnded;
      rmSync(this.folder, REMOVAL);
    }));
  }
}
