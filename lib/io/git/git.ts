import { refuse } from '../../model/findings/finding';
import { run, without, type Outcome, type RunOptions } from '../programs/run';

// Set inside Git hooks, where they would turn every command on the user's own repository.
const LOCATION_VARIABLES = [
  'GIT_DIR',
  'GIT_WORK_TREE',
  'GIT_INDEX_FILE',
  'GIT_COMMON_DIR',
  'GIT_OBJECT_DIRECTORY',
  'GIT_PREFIX',
];

/** In seconds. They leave time to type a passphrase. */
const NETWORK_LIMITS: Partial<Record<string, number>> = { 'ls-remote': 60, fetch: 600, push: 600 };

/** The user's `git`, with the user's settings and credentials, in one folder. */
export class Git {
  /** For a checkout of Keelson's own. */
  static apart(folder: string): Git {
    return new Git(folder, without(LOCATION_VARIABLES));
  }

  /** A partial clone fetches what it lacks, unless it is told not to. */
  static offline(folder: string): Git {
    return new Git(folder, { ...without(LOCATION_VARIABLES), GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '' });
  }

  /** Makes a repository that will be deleted, so Git must start no upkeep in the background. */
  static temporary(folder: string): Git {
    const git = Git.apart(folder);
    git.run(['init', '--quiet']);
    git.run(['config', 'maintenance.auto', 'false']);
    return git;
  }

  /** The user's repository around `folder`, if there is one. In a hook it sees the index of the commit being made. */
  static around(folder: string): Git | undefined {
    // A hook's paths are relative to the top folder, and GIT_DIR alone would make `folder` the top.
    const top = new Git(folder, { ...without(LOCATION_VARIABLES), LC_ALL: 'C' }).attempt([
      'rev-parse',
      '--show-toplevel',
    ]);
    if (!top.ok && !top.message.includes('not a git repository')) gitFailed('rev-parse', top.message);
    return top.ok
      ? new Git(folder, without(LOCATION_VARIABLES.filter((name) => name !== 'GIT_INDEX_FILE')))
      : undefined;
  }

  private constructor(
    private readonly cwd: string,
    private readonly env: RunOptions['env'],
  ) {}

  private start(args: readonly string[], input?: string | Uint8Array): Outcome {
    return run('git', args, { cwd: this.cwd, env: this.env, input, limitSeconds: NETWORK_LIMITS[args[0] ?? ''] });
  }

  attempt(args: readonly string[], input?: string | Uint8Array): { ok: boolean; output: string; message: string } {
    const { status, stdout, stderr } = this.start(args, input);
    return { ok: status === 0, output: stdout.toString().trimEnd(), message: stderr };
  }

  bytes(args: readonly string[], input?: string | Uint8Array): Buffer {
    const { status, stdout, stderr } = this.start(args, input);
    return status === 0 ? stdout : gitFailed(args.find((arg) => !arg.startsWith('-')) ?? '', stderr);
  }

  run(args: readonly string[], input?: string | Uint8Array): string {
    return this.bytes(args, input).toString().trimEnd();
  }

  /** The output of a command that was given `-z`. */
  paths(args: readonly string[]): string[] {
    return this.bytes(args).toString().split('\0').slice(0, -1);
  }
}

export function gitFailed(verb: string, message: string): never {
  const fix = 'Keelson uses your own git, so check that it can do the same by hand.';
  return refuse('git-failed', { origin: { path: '' } }, `"git ${verb}" failed:\n${message}`, fix);
}
