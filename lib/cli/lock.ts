import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { leaksInLock } from '../io/sops/leaks';
import { Content } from '../io/source/content';
import { build } from '../io/source/kustomize';
import { Stage } from '../io/source/stage';
import { Repository } from '../io/source/tree';
import { plainRelease, releasesOf } from '../model/cluster/plan';
import { groupBy } from '../model/collections';
import { rowOf } from '../model/findings/codes';
import {
  aboutFile,
  collecting,
  error,
  formatFinding,
  hasErrors,
  KeelsonError,
  warning,
  type Finding,
} from '../model/findings/finding';
import { emptyLock, folderKey, formatLock, globKey, LOCK_FILE, readLock, type Lock } from '../model/formats/lock';
import { isPlaceholder } from '../model/kubernetes/substitution';
import { withoutOldSecrets, withValuesHidden } from '../pipeline/resolve/hidden-values';
import { checkValues } from '../pipeline/resolve/values-check';
import { loadRepository } from '../repository/load';
import { resolveGlob } from '../workflows/lock/globs';
import { mergedLock, unionOf } from '../workflows/lock/merge';
import { formatTypes, TYPES_FILE, TYPES_MARKER } from '../workflows/lock/types-file';
import { lockReleases } from '../workflows/lock/update';
import { runApp } from '../workflows/project/app';
import { decodeFiles, type ExportedTree } from '../workflows/synth/export';
import { requireEntry } from './check';

type Inputs = Pick<ExportedTree, 'lockFile' | 'releases' | 'folders' | 'globs'>;

async function lockFolder(
  { folder, files }: Inputs['folders'][number],
  lock: Lock,
  findings: Finding[],
): Promise<void> {
  const copies = [...decodeFiles(files)].map(([path, content]) => ({ path, content }));
  const root = mkdtempSync(join(tmpdir(), 'keelson-folder-'));
  const stage = new Stage(new Repository(root));
  try {
    for (const { path, content } of copies) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
    }
    const content = new Content(stage.repository, { path: folder });
    for (const { document, file } of await build(stage, stage.stage(stage.repository, folder, content.origin), content))
      content.add(document, file);
    const [gap] = [
      ...content.unread.map(({ what }) => what),
      ...content.releases.map(({ chart }) => `the chart ${chart.name}`),
    ];
    findings.push(...content.findings);
    if (gap !== undefined)
      findings.push(
        warning(
          'stale-lock',
          content,
          `The folder ${folder} stays unchecked, because it uses ${gap}.`,
          'Copy that into the folder.',
        ),
      );
    else if (content.findings.length === 0)
      lock.folders[folderKey(folder, copies)] = withValuesHidden(
        content.objects.map(({ manifest }) => manifest),
        copies,
      );
  } finally {
    stage.dispose();
    rmSync(root, { recursive: true });
  }
}

function replaceFile(file: string, text: string): void {
  writeFileSync(`${file}.new`, text);
  renameSync(`${file}.new`, file);
}

/** The marker is the user's standing request, so that no one has to remember the flag. */
function writeTypes(file: string, lock: Lock, isAsked: boolean): Finding[] {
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
  console.log(`${file}: ${Object.keys(lock.charts).length} charts${text === old ? ', unchanged' : ''}`);
  return [];
}

/** Resolves a conflict and takes secrets out. It needs nothing but the file, so it is done even if the rest fails. */
function repair(file: string): void {
  if (!existsSync(file)) return;
  const merged = mergedLock(file);
  const old = merged ?? readLock(file) ?? emptyLock();
  // Once they are out of the file, nothing else would say so.
  for (const leak of leaksInLock(file, Buffer.from(formatLock(old)), 'Commit the lock, which no longer holds it.'))
    console.error(formatFinding({ ...leak, severity: 'warning' }));
  const text = formatLock(withoutOldSecrets(old));
  if (merged !== undefined || text !== formatLock(old)) replaceFile(file, text);
  if (merged) console.log(`${file}: merged both sides of the conflict`);
}

/** Only the app knows where its locks are, and it stops at the first that has a conflict. */
function runAppPastConflicts(repaired: readonly string[] = []): ExportedTree[] {
  const findings: Finding[] = [];
  const trees = collecting(findings, () => runApp());
  if (trees) return trees;
  const file = findings.find(({ code }) => code === 'lock-conflict')?.file;
  if (file === undefined || repaired.includes(file)) throw new KeelsonError(findings);
  repair(file);
  return runAppPastConflicts([...repaired, file]);
}

async function writeLock(
  file: string,
  inputs: readonly Inputs[],
  { keepsOthers, types }: { readonly keepsOthers: boolean; readonly types: boolean },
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
  console.log(
    `${file}: ${Object.keys(lock.releases).length} releases, ${Object.keys(lock.folders).length} folders${isSame ? ', unchanged' : ''}`,
  );
  findings.push(...writeTypes(join(dirname(file), TYPES_FILE), lock, types));
  return [...findings, ...releases.flatMap((release) => checkValues(plainRelease(release), lock, true))];
}

async function repositoryInputs(path: string, root: string | undefined): Promise<Inputs> {
  requireEntry(path, root);
  const loaded = await loadRepository(path, root, 'lock');
  const releases = loaded.clusters
    .flatMap(releasesOf)
    .filter(({ chart }) => /^(https?|oci):/.test(chart.repository) && !isPlaceholder(JSON.stringify(chart)));
  return { lockFile: relative('.', join(loaded.root, LOCK_FILE)), releases, folders: [], globs: [] };
}

/** Other findings of the app do not stop it: the lock may be what they lack. */
export async function lock(
  path: string | undefined,
  { root, types = false }: { readonly root?: string; readonly types?: boolean },
): Promise<void> {
  const trees = path === undefined ? runAppPastConflicts() : [];
  const inputs: Inputs[] = path === undefined ? trees : [await repositoryInputs(path, root)];
  const byFile = groupBy(inputs, ({ lockFile }) => lockFile);
  for (const file of byFile.keys()) repair(file);
  const unreadable = trees
    .flatMap(({ findings }) => findings)
    .filter(({ code, severity }) => severity === 'error' && rowOf(code)?.stopsLock);
  if (unreadable.length > 0) throw new KeelsonError(unreadable);
  for (const [file, members] of byFile) {
    // A repository may have more clusters than the one named.
    const findings = await writeLock(file, members, { keepsOthers: path !== undefined, types });
    for (const finding of findings) console.error(formatFinding(finding));
    if (hasErrors(findings)) process.exitCode = 1;
  }
}
