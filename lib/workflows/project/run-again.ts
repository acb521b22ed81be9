import { ENGINES } from '../../engines';
import { ChartStore } from '../../io/charts/cache';
import { lockReleases } from '../../io/charts/update-lock';
import { readLock } from '../../io/lock-file';
import { replaceFile } from '../../io/replace-file';
import type { LockInputs } from '../../model/cluster/result';
import { groupBy } from '../../model/collections';
import { stopsLock } from '../../model/findings/codes';
import type { Listener } from '../../model/findings/listener';
import { emptyLock, formatLock, type Lock, unionOf } from '../../model/formats/lock';
import { type AppTree, runApp, type RunSettings } from './app';
import type { AppRequest } from './hand-over';
import { errorsInUnlockedFolders } from './unlocked-folders';

// Helm runs here and not in the app, so that releases render in parallel.

async function refreshedLock(
  file: string,
  inputs: readonly LockInputs[],
  isWhole: boolean,
): Promise<{ old: Lock; fresh: Lock }> {
  const old = readLock(file) ?? emptyLock();
  // Without Helm the releases stay as they are, and the app says what it has not checked.
  const { lock } = await lockReleases(inputs, old, { store: new ChartStore(file), pulls: 'none', drivers: ENGINES });
  return { old, fresh: isWhole ? { ...lock, folders: old.folders, globs: old.globs } : unionOf(old, lock) };
}

/** For an app that has stopped and handed over its `inputs`. */
export async function renderAndRunAgain(
  first: readonly AppTree[],
  inputs: readonly LockInputs[],
  { action, names, settings }: { action: AppRequest['action']; names: readonly string[]; settings: RunSettings },
  listener?: Listener,
): Promise<AppTree[]> {
  const isWhole =
    names.length === 0 && first.every(({ lockInputs, findings }) => lockInputs.length > 0 && !findings.some(stopsLock));
  const [locks, all] = [new Map<string, string>(), new Map<string, Lock>()];
  for (const [file, members] of groupBy(inputs, ({ lockFile }) => lockFile)) {
    const { old, fresh } = await refreshedLock(file, members, isWhole);
    all.set(file, fresh);
    if (formatLock(fresh) !== formatLock(old) && action !== 'compare') locks.set(file, formatLock(fresh));
  }
  const findings = action === 'build' ? [] : await errorsInUnlockedFolders(inputs, all, names);
  if (findings.length > 0) return first.map((tree) => ({ ...tree, findings }));
  const trees = runApp(action, names, { ...settings, locks });
  for (const [file, text] of trees.every(({ changes }) => changes) ? locks : []) {
    replaceFile(file, text);
    listener?.say(`${file}: updated`);
  }
  return trees;
}
