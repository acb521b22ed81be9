import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { aboutFile, messageOf, refuse } from '../../model/findings/finding';
import { openStaging } from './staging';

/** Writes a file, moves a staged folder to where nothing is or, with neither, deletes a file. */
export interface Step {
  readonly path: string;
  readonly content?: string | Uint8Array;
  readonly stagedAt?: string;
}

export function removeEmptyFolders(root: string, folder: string): void {
  for (let current = folder; current !== root && existsSync(current); current = dirname(current)) {
    if (readdirSync(current).length > 0) return;
    rmdirSync(current);
  }
}

/** Does every step or none. New content is staged first, and what it replaces is set aside in `staging`. */
export function applySteps(root: string, staging: string, steps: readonly Step[]): void {
  openStaging(staging);
  const undo: (() => void)[] = [];
  try {
    for (const [index, { content }] of steps.entries()) {
      if (content !== undefined) writeFileSync(join(staging, `new-${index}`), content);
    }
    for (const [index, { path, content, stagedAt }] of steps.entries()) {
      const target = join(root, path);
      const [fresh, original] = [stagedAt ?? join(staging, `new-${index}`), join(staging, `old-${index}`)];
      if (stagedAt === undefined && existsSync(target)) {
        // One rename replaces a file, so that no kill leaves it missing.
        if (content !== undefined) copyFileSync(target, original);
        renameSync(...(content === undefined ? ([target, original] as const) : ([fresh, target] as const)));
        undo.push(() => renameSync(original, target));
        continue;
      }
      if (content === undefined && stagedAt === undefined) continue;
      const created = mkdirSync(dirname(target), { recursive: true });
      if (created !== undefined) undo.push(() => rmSync(created, { recursive: true }));
      renameSync(fresh, target);
      undo.push(() => renameSync(target, fresh));
    }
  } catch (failure) {
    try {
      for (const revert of undo.reverse()) revert();
    } catch {
      const message = `${messageOf(failure)}. What was done until then could not be undone.`;
      const fix = `Restore the tree from Git. The files that it lost are in ${staging}.`;
      refuse('write-failed', aboutFile(root), message, fix);
    }
    throw failure;
  }
  for (const { path, content, stagedAt } of steps)
    if (content === undefined && stagedAt === undefined) removeEmptyFolders(root, dirname(join(root, path)));
}
