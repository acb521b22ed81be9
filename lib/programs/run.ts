import { spawnSync } from 'node:child_process';
import { refuse } from '../model/finding';

/** The outside programs that Keelson starts, each with its package on conda-forge and its home page. */
export const PROGRAMS = {
  'age-keygen': { package: 'age', home: 'https://age-encryption.org' },
  git: { package: 'git', home: 'https://git-scm.com' },
  sops: { package: 'go-sops', home: 'https://getsops.io' },
};

export type Program = keyof typeof PROGRAMS;

export interface RunOptions {
  readonly cwd?: string;
  /** Changes to this process's environment; undefined removes a variable. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly input?: string | Uint8Array;
}

export interface Outcome {
  readonly status: number | null;
  readonly stdout: Buffer;
  readonly stderr: string;
}

export function refuseMissing(program: Program, cause = `The program "${program}" is not on PATH.`): never {
  const { package: name, home } = PROGRAMS[program];
  const fix = `Install it from ${home}, or with "micromamba install --channel conda-forge ${name}".`;
  return refuse('missing-program', { origin: { path: '' } }, cause, fix);
}

/** Starts a program without a shell, and waits for it. */
export function run(program: Program, args: readonly string[], { cwd, env, input }: RunOptions = {}): Outcome {
  const { status, stdout, stderr, error, pid } = spawnSync(program, args, {
    cwd,
    env: { ...process.env, ...env },
    input,
    maxBuffer: 2 ** 30,
  });
  if (error && !pid) refuseMissing(program);
  return { status, stdout, stderr: stderr.toString().trim() };
}

/** An `env` that removes these variables. */
export function without(variables: readonly string[]): Record<string, undefined> {
  return Object.fromEntries(variables.map((name) => [name, undefined]));
}
