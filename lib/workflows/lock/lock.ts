import { existsSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ENGINES } from '../../engines';
import { ChartStore } from '../../io/charts/cache';
import type { Pulls } from '../../io/charts/pin';
import { Puller } from '../../io/charts/pull';
import { lockReleases, type UpdatedLock } from '../../io/charts/update-lock';
import { readLock } from '../../io/lock-file';
import { replaceFile } from '../../io/replace-file';
import { leaksInLock } from '../../io/sops/leaks';
import type { LockableRelease, LockInputs } from '../../model/cluster/result';
import { plainRelease } from '../../model/cluster/spec';
import { groupBy, uniqueBy } from '../../model/collections';
import { stopsLock } from '../../model/findings/codes';
import { collecting, type Finding, formatFinding, KeelsonError } from '../../model/findings/finding';
import type { Listener } from '../../model/findings/listener';
import {
  chartKey,
  emptyLock,
  formatLock,
  globKey,
  type Lock,
  LOCK_FILE,
  tenantKey,
  unionOf,
} from '../../model/formats/lock';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { chartsOf } from '../../pipeline/charts/cluster-charts';
import { checkValues } from '../../pipeline/charts/values-check';
import { withoutOldSecrets } from '../../pipeline/resolve/hidden-values';
import { failureFinding } from '../../pipeline/resolve/release';
import { suppresses } from '../../pipeline/rules/suppress';
import type { ReadOptions } from '../../repository/settings';
import { entryOrProject, requireEntry } from '../check';
import { type AppTree, runApp } from '../project/app';
import { lockFolder, lockTenant } from './folder';
import { resolveGlob } from './globs';
import { mergedLock } from './merge';
import { loadWithSources } from './sources';
import { writeTypes } from './write-types';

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

/** What Helm and the charts' own keys say about the values. All other rules are for synth. */
function valueFindings({ lock, wanted }: UpdatedLock, store: ChartStore): Finding[] {
  return wanted.flatMap(({ release, key }) => {
    const chart = lock.charts[chartKey(release)];
    const [spec, content = ''] = [plainRelease(release, release.origin), chart?.content];
    const render = store.render(key, content);
    const failed = render && ('failure' in render ? render : render.despite);
    const failures =
      failed && !failed.lacksDependencies ? [failureFinding(spec, failed, release.seesApis === 'cluster')] : [];
    return [...failures, ...checkValues(spec, store.info(content) ?? chart, true)].filter(
      (finding) => !release.suppress.some((one) => suppresses(one, finding)),
    );
  });
}

async function pullAndRender(
  inputs: readonly LockInputs[],
  old: Lock,
  store: ChartStore,
  pulls: Pulls,
  listener: Listener,
): Promise<UpdatedLock> {
  const puller = new Puller((line) => listener.note(line));
  try {
    return await lockReleases(inputs, old, { store, pulls, puller, drivers: ENGINES });
  } finally {
    puller.close();
  }
}

async function fillCache(file: string, inputs: readonly LockInputs[], listener: Listener): Promise<readonly Finding[]> {
  const old = readLock(file);
  if (!old) {
    listener.say(`There is no ${file}, so the charts are not checked. Run "keelson lock", and commit it.`);
    return [];
  }
  const { findings } = await pullAndRender(inputs, old, new ChartStore(file), 'pinned', listener);
  if (findings.length === 0) listener.say(`${file}: its charts are in the cache`);
  return findings;
}

async function writeLock(
  file: string,
  inputs: readonly LockInputs[],
  { keepsOthers, types = false, refresh }: LockOptions & { readonly keepsOthers: boolean },
  listener: Listener,
): Promise<Finding[]> {
  const [old, store] = [readLock(file) ?? emptyLock(), new ChartStore(file)];
  const updated = await pullAndRender(inputs, old, store, refresh ? 'all' : 'new', listener);
  const [fresh, findings] = [updated.lock, [...updated.findings]];
  for (const folder of inputs.flatMap(({ folders }) => folders)) await lockFolder(folder, fresh, findings);
  for (const remote of inputs.flatMap(({ globs }) => globs)) {
    const isFixed = !['branch', 'semver'].includes(remote.revision.type);
    fresh.globs[globKey(remote)] = (isFixed && old.globs[globKey(remote)]) || (await resolveGlob(remote));
  }
  for (const tenant of uniqueBy(
    inputs.flatMap(({ tenants = [] }) => tenants),
    ({ remote }) => tenantKey(remote),
  ))
    await lockTenant(tenant, old, fresh, findings);
  for (const { sources } of inputs) Object.assign(fresh.sources, sources);
  const lock = keepsOthers ? unionOf(old, fresh) : fresh;
  const text = formatLock(lock);
  const isSame = existsSync(file) && readFileSync(file, 'utf8') === text;
  if (!isSame) replaceFile(file, text);
  for (const chart of Object.keys(old.charts))
    if (!lock.charts[chart]) listener.note(`dropped ${chart}, which no release uses`);
  const line = `${file}: ${Object.keys(lock.releases).length} releases, ${Object.keys(lock.folders).length} folders${isSame ? ', unchanged' : ''}`;
  listener.say(line);
  return [...findings, ...writeTypes(file, lock, store, types, listener), ...valueFindings(updated, store)];
}

async function repositoryInputs(path: string, options: LockOptions, listener: Listener): Promise<LockInputs[]> {
  requireEntry(path, options);
  const loaded = await loadWithSources(path, options, listener);
  const { clone, lock, remotes } = loaded.opened;
  const sources = Object.fromEntries(Object.entries(lock.sources).filter(([key]) => remotes.wanted.has(key)));
  const canPull = ({ chart }: LockableRelease): boolean =>
    /^(https?|oci):/.test(chart.repository) && !isPlaceholder(JSON.stringify(chart));
  return loaded.clusters.map(chartsOf).map((charts) => ({
    ...charts,
    // A check renders the repository's own charts each time.
    apis: [
      ...charts.apis,
      ...charts.releases.filter((release) => !canPull(release)).flatMap(({ likelyApis }) => likelyApis),
    ],
    releases: charts.releases.filter(canPull),
    lockFile: relative('.', join(clone, LOCK_FILE)),
    sources,
    ...{ packages: [], folders: [], globs: [] },
  }));
}

export interface LockOptions extends ReadOptions {
  readonly types?: boolean;
  readonly frozen?: boolean;
  readonly refresh?: boolean;
}

/** Other findings of the app do not stop it: the lock may be what they lack. */
export async function updateLocks(given: string | undefined, options: LockOptions, listener: Listener): Promise<void> {
  const [{ frozen }, path] = [options, entryOrProject(given, options)];
  const trees = path === undefined ? runAppPastConflicts(listener) : [];
  const inputs: LockInputs[] =
    path === undefined
      ? trees.flatMap(({ lockInputs }) => lockInputs)
      : await repositoryInputs(path, options, listener);
  const byFile = groupBy(inputs, ({ lockFile }) => lockFile);
  for (const file of frozen ? [] : byFile.keys()) repair(file, listener);
  const unreadable = trees.flatMap(({ findings }) => findings).filter(stopsLock);
  if (unreadable.length > 0) throw new KeelsonError(unreadable);
  for (const [file, members] of byFile) {
    // A repository may have more clusters than the one named.
    const findings = await (frozen
      ? fillCache(file, members, listener)
      : writeLock(file, members, { ...options, keepsOthers: path !== undefined }, listener));
    for (const finding of uniqueBy(findings, formatFinding)) listener.found(finding);
  }
}
