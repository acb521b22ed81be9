// New content waits in a folder inside the tree, from where a rename can put it in place.

import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const PREFIX = '.keelson-staging-';
const ABANDONED_AFTER_MS = 60 * 60 * 1000;

export function stagingIn(root: string): string {
  return join(root, PREFIX + randomUUID());
}

export function openStaging(staging: string): void {
  // If the process is killed, Git still does not see the leftovers.
  if (mkdirSync(staging, { recursive: true }) !== undefined) writeFileSync(join(staging, '.gitignore'), '*\n');
}

/** Also removes what killed synths have left. */
export function closeStaging(staging: string): void {
  rmSync(staging, { recursive: true, force: true });
  const root = dirname(staging);
  for (const name of readdirSync(root).filter((entry) => entry.startsWith(PREFIX))) {
    const modified = statSync(join(root, name), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Date.now() - modified > ABANDONED_AFTER_MS) rmSync(join(root, name), { recursive: true, force: true });
  }
}
