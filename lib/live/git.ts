import { spawnSync } from 'node:child_process';
import { refuse } from '../model/finding';

// Set inside Git hooks, where they would turn every command on the user's own repository.
const LOCATION_VARIABLES = [
  'GIT_DIR',
  'GIT_WORK_TREE',
  'GIT_INDEX_FILE',
  'GIT_COMMON_DIR',
  'GIT_OBJECT_DIRECTORY',
  'GIT_PREFIX',
];

/** The user's `git`, with the user's settings and credentials, in one folder. */
export class Git {
  constructor(private readonly folder: string) {}

  attempt(args: readonly string[], input?: string | Uint8Array): { ok: boolean; output: string; message: string } {
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !LOCATION_VARIABLES.includes(name)));
    const { status, stdout, stderr, error } = spawnSync('git', args, {
      cwd: this.folder,
      env,
      input,
      encoding: 'utf8',
      maxBuffer: 2 ** 30,
    });
    if (error && status === null)
      refuse(
        'git-failed',
        { origin: { path: '' } },
        `Cannot run git: ${error.message}.`,
        'Install Git, and put it on PATH.',
      );
    return { ok: status === 0, output: stdout.trim(), message: stderr.trim() };
  }

  run(args: readonly string[], input?: string | Uint8Array): string {
    const { ok, output, message } = this.attempt(args, input);
    return ok ? output : gitFailed(args[0] ?? '', message);
  }
}

export function gitFailed(verb: string, message: string): never {
  return refuse(
    'git-failed',
    { origin: { path: '' } },
    `"git ${verb}" failed:\n${message}`,
    'Keelson uses your own git, so check that it can do the same by hand.',
  );
}
