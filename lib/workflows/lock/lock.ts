import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { readLock } from '../../io/lock-file';
import { replaceFile } from '../../io/replace-file';
import { leaksInLock } from '../../io/sops/leaks';
import { releasesOf } from '../../model/cluster/queries';
import type { LockInputs } from '../../model/cluster/result';
import { groupBy } from '../../model/collections';
import { rowOf } from '../../model/findings/codes';
import { aboutFile, collecting, error, KeelsonError, type Finding } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import { emptyLock, formatLock, globKey, LOCK_FILE, type Lock } from '../../model/formats/lock';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { withoutOldSecrets } from '../../pipeline/resolve/hidden-values';
import { checkValues } from '../../pipeline/resolve/values-check';
import { loadRepository } from '../../repository/load';
import { requireEntry } from '../check';
import { runApp, type AppTree } from '../project/app';
import { lockFolder } from './folder';
import { resolveGlob } from './globs';
import { mergedLock, unionOf } from './merge';
import { formatTypes, TYPES_FILE, TYPES_MARKER } from './types-file';
import { lockReleases } from './update';
/** The marker is the user's standing request, so that no one has to remember the flag. */
function writeTypes(file: string, lock: Lock, isAsked: boolean, listener: Listener): Finding[] {
  const stats = statSync(file, { throwIfNoEntry: false });
  // A checkout may have changed the line ends.
  const old = stats?.isFile() ? readFileSync(file, 'utf8').replaceAll('\r\n', '\n') : '';
  const isOurs = old.trimStart().startsWith(TYPES_MARKER);
  if (!isOurs && !isAsked) return [];
  if (!isOurs && stats) {
    const message = `Keelson did not write ${file}, and leaves it as it is.`;
    return [error('foreign-file', aboutFile(file), message, 'Rename it, and run "keelson lock --types" again.')];
  }
  const text = formatTypes(lock);
  if (text !== old) replaceFile(file, text);
  listener.say(`${file}: ${Object.keys(lock.charts).length} charts${text === old ? ', unchanged' : ''}`);
  return [];
}

/** Resolves a conflict and takes secrets out. It needs nothing but the file, so it is done even if the rest fails. */
function repair(file: string, listener: Listener): void {
  if (!existsSync(file)) return;
  const merged = mergedLock(file);
  const old = merged ?? readLock(file) ?? emptyLock();
  // Once they are out of the file, nothing else would say so.
  for (const leak of leaksInLock(
    file,
    Buffer.from(formatLock(old)),
    'Commit the lock, which no longer contains the secret.',
  ))
    listener.found({ ...leak, severity: 'warning' });
  const text = formatLock(withoutOldSecrets(old));
  if (merged !== undefined || text !== formatLock(old)) replaceFile(file, text);
  if (merged) listener.say(`${file}: merged both sides of the conflict`);
}

/** Only the app knows where its locks are, and it stops at the first that has a conflict. */
function runAppPastConflicts(listener: Listener, repaired: readonly string[] = []): AppTree[] {
  const findings: Finding[] = [];
  const trees = collecting(findings, () => runApp('lock'));
  if (trees) return trees;
  const file = findings.find(({ code }) => code === 'lock-conflict')?.file;
  if (file === undefined || repaired.includes(file)) throw new KeelsonError(findings);
  repair(file, listener);
  return runAppPastConflicts(listener, [...repaired, file]);
}

async function writeLock(
  file: string,
  inputs: readonly LockInputs[],
  { keepsOthers, types }: { readonly keepsOthers: boolean; readonly types: boolean },
  listener: Listener,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const releases = inputs.flatMap((input) => input.releases);
  const old = readLock(file) ?? emptyLock();
  const fresh = await lockReleases(releases, old, findings);
  for (const folder of inputs.flatMap(({ folders }) => folders)) await lockFolder(folder, fresh, findings);
  for (const remote of inputs.flatMap(({ globs }) => globs)) {
    const isFixed = !['branch', 'semver'].includes(remote.revision.type);
    fresh.globs[globKey(remote)] = (isFixed && old.globs[globKey(remote)]) || (await resolveGlob(remote));
  }
  const lock = keepsOthers ? unionOf(old, fresh) : fresh;
  const text = formatLock(lock);
  const isSame = existsSync(file) && readFileSync(file, 'utf8') === text;
  if (!isSame) replaceFile(file, text);
  const line = `${file}: ${Object.keys(lock.releases).length} releases, ${Object.keys(lock.folders).length} folders${isSame ? ', unchanged' : ''}`;
  listener.say(line);
  findings.push(...writeTypes(join(dirname(file), TYPES_FILE), lock, types, listener));
  return [...findings, ...releases.flatMap((release) => checkValues(release, lock, true))];
}

async function repositoryInputs(path: string, root: string | undefined): Promise<LockInputs> {
  requireEntry(path, root);
  const loaded = await loadRepository(path, root, 'lock');
  const releases = loaded.clusters
    .flatMap(releasesOf)
    .filter(({ chart }) => /^(https?|oci):/.test(chart.repository) && !isPlaceholder(JSON.stringify(chart)));
  return { lockFile: relative('.', join(loaded.root, LOCK_FILE)), releases, folders: [], globs: [] };
}

export interface LockOptions {
  readonly root?: string;
  readonly types?: boolean;
}

/** Other findings of the app do not stop it: the lock may be what they lack. */
export async function updateLocks(path: string | undefined, options: LockOptions, listener: Listener): Promise<void> {
  const { root, types = false } = options;
  const trees = path === undefined ? runAppPastConflicts(listener) : [];
  const inputs: LockInputs[] =
    path === undefined ? trees.flatMap(({ lockInputs }) => lockInputs) : [await repositoryInputs(path, root)];
  const byFile = groupBy(inputs, ({ lockFile }) => lockFile);
  for (const file of byFile.keys()) repair(file, listener);
  const unreadable = trees
    .flatMap(({ findings }) => findings)
    .filter(({ code, severity }) => severity === 'error' && rowOf(code)?.stopsLock);
  if (unreadable.length > 0) throw new KeelsonError(unreadable);
  for (const [file, members] of byFile) {
    // A repository may have more clusters than the one named.
    const findings = await writeLock(file, members, { keepsOthers: path !== undefined, types }, listener);
    for (const finding of findings) listener.found(finding);
  }
}
