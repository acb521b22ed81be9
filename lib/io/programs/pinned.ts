// A project's own copies of the outside programs.

import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { sync as spawnSync } from 'cross-spawn';
import { aboutFile, refuse } from '../../model/findings/finding';
import { PROGRAMS_FOLDER } from '../../model/formats/file-names';
import { hostProject, isWorkspaceOf } from './installation';
import { PROGRAMS_FILE } from './pinned-list';

/** Makes or updates the environment at `prefix`. `wanted` is packages, or `--file` with a list of them. */
export function installFromCondaForge(prefix: string, wanted: readonly string[], cwd?: string): void {
  const verb = existsSync(join(prefix, 'conda-meta')) ? 'install' : 'create';
  const options = ['--yes', '--quiet', '--override-channels', '--channel=conda-forge', '--prefix', prefix];
  const { status, error } = spawnSync('micromamba', [verb, ...options, ...wanted], { cwd, stdio: ['ignore', 2, 2] });
  if (error) {
    const fix = 'Install it from https://mamba.readthedocs.io, or install the programs in another way.';
    refuse('missing-program', aboutFile(), 'The program "micromamba" is not on PATH.', fix);
  }
  if (status !== 0) refuse('install-failed', aboutFile(), 'micromamba failed.', 'Its own message is above.');
}

export function installPrograms(project: string): void {
  if (!existsSync(join(project, PROGRAMS_FILE))) {
    const message = 'It is not here.';
    refuse('missing-file', aboutFile(PROGRAMS_FILE), message, 'Run this in a project that "keelson init" made.');
  }
  const prefix = resolve(project, PROGRAMS_FOLDER);
  installFromCondaForge(prefix, ['--file', PROGRAMS_FILE], project);
  writeFileSync(join(prefix, '.gitignore'), '*\n');
}

/** Puts the project's programs first on the PATH of this process. */
export function useProgramsOf(project: string): void {
  const folder = resolve(project, PROGRAMS_FOLDER, 'bin');
  if (existsSync(folder)) process.env.PATH = [folder, process.env.PATH].join(delimiter);
}

/**
 * Those of the project that installed this copy, or of its workspace. Any other working folder may be a stranger's
 * repository, which must run nothing.
 */
export function useOwnPrograms(): void {
  const project = hostProject();
  if (project === undefined) return;
  useProgramsOf(project);
  if (existsSync(PROGRAMS_FOLDER) && isWorkspaceOf(project, '.')) useProgramsOf('.');
}

export const USE_PROGRAMS = `export PATH="$PWD/${PROGRAMS_FOLDER}/bin:$PATH"`;
