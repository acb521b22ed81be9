import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

/** Writes a file or, without content, deletes it. */
export interface Step {
  readonly path: string;
  readonly content?: string | Uint8Array;
}

function removeEmptyFolders(root: string, folder: string): void {
  for (let current = folder; current !== root && existsSync(current); current = dirname(current)) {
    if (readdirSync(current).length > 0) return;
    rmdirSync(current);
  }
}

/** Does every step or none. New content is staged first, and what it replaces is set aside until the end. */
export function applySteps(outdir: string, steps: readonly Step[]): void {
  const root = resolve(outdir);
  const createdRoot = mkdirSync(root, { recursive: true });
  const staging = mkdtempSync(join(root, '.keelson-staging-'));
  const undo: (() => void)[] = [];
  const move = (from: string, to: string): void => {
    renameSync(from, to);
    undo.push(() => renameSync(to, from));
  };
  try {
    // If the process is killed, Git still does not see the leftovers.
    writeFileSync(join(staging, '.gitignore'), '*\n');
    for (const [index, { content }] of steps.entries()) {
      if (content !== undefined) writeFileSync(join(staging, `new-${index}`), content);
    }
    for (const [index, { path, content }] of steps.entries()) {
      const target = join(root, path);
      if (existsSync(target)) move(target, join(staging, `old-${index}`));
      if (content === undefined) continue;
      const created = mkdirSync(dirname(target), { recursive: true });
      if (created !== undefined) undo.push(() => rmSync(created, { recursive: true }));
      move(join(staging, `new-${index}`), target);
    }
  } catch (failure) {
    for (const revert of undo.reverse()) revert();
    rmSync(createdRoot ?? staging, { recursive: true });
    throw failure;
  }
  rmSync(staging, { recursive: true });
  for (const { path, content } of steps) if (content === undefined) removeEmptyFolders(root, dirname(join(root, path)));
}
