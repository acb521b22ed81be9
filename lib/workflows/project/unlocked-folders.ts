import { joinReviews, type LockInputs } from '../../model/cluster/result';
import { collectingLater, type Finding } from '../../model/findings/finding';
import { folderKey, formatLock, type Lock } from '../../model/formats/lock';
import { copiesOf, lockFolder } from '../lock/folder';
import { runApp } from './app';

/** Until a folder is locked, the code has had no reason to declare what that folder needs from outside Git. */
const UNMET_NEED = /^missing-(kind|namespace|reference|program)$/;

/**
 * What is wrong inside the kustomize folders that the locks lack. Only the lock may decide the tree, so the app runs once
 * more just for this. `locks` are by their files.
 */
export async function errorsInUnlockedFolders(
  inputs: readonly LockInputs[],
  locks: ReadonlyMap<string, Lock>,
  names: readonly string[],
): Promise<Finding[]> {
  const [findings, texts] = [[] as Finding[], new Map<string, string>()];
  let hasMore = false;
  for (const [file, lock] of locks) {
    const fuller = { ...lock, folders: { ...lock.folders } };
    for (const copied of inputs.flatMap(({ lockFile, folders }) => (lockFile === file ? folders : []))) {
      const key = folderKey(copied.folder, copiesOf(copied.files));
      if (!Object.hasOwn(fuller.folders, key)) await collectingLater(findings, lockFolder(copied, fuller, findings));
    }
    hasMore ||= Object.keys(fuller.folders).length > Object.keys(lock.folders).length;
    texts.set(file, formatLock(fuller));
  }
  if (hasMore) findings.push(...joinReviews(runApp('lock', names, { locks: texts })).findings);
  return findings.filter(({ severity, code }) => severity === 'error' && !UNMET_NEED.test(code));
}
