import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { LIBRARY } from '../../library';
import { AppCall, type AppTree, type Ending, type RunSettings } from './app';
import { appCommand, fileOfUsual, quickCommand } from './app-command';
import { SUCCESS_PIPE } from './hand-over';

const STANDBY = join(LIBRARY, 'standby.js');

/** An app that has been started ahead of its run, and has loaded its libraries by then. */
export class WaitingApp {
  /** Undefined for any other command than the usual one, which might read the project's files as it starts. */
  static start(names: readonly string[], settings: RunSettings): WaitingApp | undefined {
    const command = appCommand();
    return fileOfUsual(command) !== undefined && existsSync(STANDBY)
      ? new WaitingApp(quickCommand(command), new AppCall('write', names, settings))
      : undefined;
  }

  private readonly child: ChildProcess;
  private readonly ended: Promise<Ending>;

  private constructor(
    [program, ...args]: readonly [string, ...string[]],
    private readonly call: AppCall,
  ) {
    // It must come after tsx, and Node runs each --require before any --import.
    const preload = args[0] === '--require' ? ['--require', STANDBY] : ['--import', pathToFileURL(STANDBY).href];
    const withStandby = args.toSpliced(-1, 0, ...preload);
    this.child = spawn(program, withStandby, { env: call.env, stdio: ['pipe', 2, 2, 'pipe'] });
    this.child.stdin?.on('error', () => undefined);
    const succeeded = new Promise<Ending>((resolve) =>
      this.child.stdio[SUCCESS_PIPE]?.once('data', () => resolve({ status: 0 })),
    );
    const closed = once(this.child, 'exit').then(
      ([status]) => ({ status: status as number | null }),
      (error: unknown) => ({ status: null, error: error as Error }),
    );
    this.ended = Promise.race([succeeded, closed]);
  }

  async run(): Promise<AppTree[]> {
    this.child.stdin?.end('\n');
    try {
      return this.call.trees(await this.ended);
    } finally {
      this.call.dispose();
    }
  }

  /** Without a line, it ends by itself. */
  dismiss(): void {
    this.child.stdin?.end();
    this.call.dispose();
  }
}
