import { execFile, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { refuse } from '../../model/findings/finding';
import { PINNED_PROGRAMS, PROGRAMS_FILE } from './pinned-list';

/** The outside programs that Keelson starts, each with its package on conda-forge and its home page. */
export const PROGRAMS = {
  'age-keygen': { package: 'age', home: 'https://age-encryption.org' },
  git: { package: 'git', home: 'https://git-scm.com' },
  helm: { package: 'kubernetes-helm', home: 'https://helm.sh' },
  kubectl: { package: 'kubernetes-client', home: 'https://kubernetes.io/docs/tasks/tools' },
  kustomize: { package: 'kustomize', home: 'https://kustomize.io' },
  'ssh-keygen': { package: 'openssh', home: 'https://www.openssh.com' },
  sops: { package: 'go-sops', home: 'https://getsops.io' },
};

export type Program = keyof typeof PROGRAMS;

export interface RunOptions {
  readonly cwd?: string;
  /** Changes to this process's environment; undefined removes a variable. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly input?: string | Uint8Array;
  readonly limitSeconds?: number;
}

export interface Outcome {
  readonly status: number | null;
  readonly stdout: Buffer;
  readonly stderr: string;
}

export function installHint(program: Program): string {
  const { package: name, home } = PROGRAMS[program];
  if (existsSync(PROGRAMS_FILE) && PINNED_PROGRAMS.some((pin) => pin.startsWith(`${name}=`)))
    return `Run "npx keelson programs", or install it from ${home}.`;
  return `Install it from ${home}, or with "micromamba install --channel conda-forge ${name}".`;
}

export function refuseMissing(program: Program, cause = `The program "${program}" is not on PATH.`): never {
  return refuse('missing-program', { origin: { path: '' } }, cause, installHint(program));
}

export function isInstalled(program: Program): boolean {
  return !spawnSync(program, ['--help'], { stdio: 'ignore' }).error;
}

/** Starts a program without a shell, and waits for it. */
export function run(program: Program, args: readonly string[], options: RunOptions = {}): Outcome {
  const { cwd, env, input, limitSeconds } = options;
  const settings = { cwd, env: { ...process.env, ...env }, input, timeout: limitSeconds && limitSeconds * 1000 };
  const { status, stdout, stderr, error, pid } = spawnSync(program, args, { ...settings, maxBuffer: 2 ** 30 });
  if (error && !pid) refuseMissing(program);
  const isLate = error?.message.includes('ETIMEDOUT');
  return { status, stdout, stderr: isLate ? `It gave no answer in ${limitSeconds ?? 0} s.` : stderr.toString().trim() };
}

const TIME_LIMIT_SECONDS = 120;

/** The same without blocking, and with a time limit. Undefined if the program is not installed. */
export function start(
  program: Program,
  args: readonly string[],
  { cwd, env, input, limitSeconds = TIME_LIMIT_SECONDS }: RunOptions = {},
): Promise<Outcome | undefined> {
  const options = {
    cwd,
    env: { ...process.env, ...env },
    encoding: 'buffer',
    maxBuffer: 2 ** 28,
    timeout: limitSeconds * 1000,
    killSignal: 'SIGKILL',
  } as const;
  return new Promise((resolve) => {
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      const message = child.killed
        ? `${program} took more than ${limitSeconds} s, or printed more than 256 MiB.`
        : stderr.toString().trim();
      resolve(error?.code === 'ENOENT' ? undefined : { status: child.exitCode, stdout, stderr: message });
    });
    child.stdin?.on('error', () => undefined).end(input);
  });
}

/** An `env` that removes these variables. */
export function without(variables: readonly string[]): Record<string, undefined> {
  return Object.fromEntries(variables.map((name) => [name, undefined]));
}
