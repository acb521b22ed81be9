// Today's Keelson and the first release, each as npm would install it.

import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { SCRATCH } from './measure';

const RELEASE = '640c562';

export type Side = 'today' | 'release';

function builtRelease(): string {
  const folder = join(SCRATCH, 'release-source');
  mkdirSync(folder);
  execFileSync('tar', ['-x', '-C', folder], {
    input: execFileSync('git', ['archive', RELEASE], { maxBuffer: 2 ** 28 }),
  });
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: folder });
  return folder;
}

/** A node_modules folder. */
export function packagesOf(side: Side): string {
  const folder = join(SCRATCH, side, 'node_modules');
  if (existsSync(folder)) return folder;
  const source = side === 'release' ? builtRelease() : '.';
  for (const name of ['dist', 'package.json'])
    cpSync(join(source, name), join(folder, 'keelson', name), { recursive: true });
  for (const name of readdirSync('node_modules')) symlinkSync(resolve('node_modules', name), join(folder, name));
  return folder;
}

export const commandOf = (side: Side): string => join(packagesOf(side), 'keelson/dist/lib/cli/main.js');
