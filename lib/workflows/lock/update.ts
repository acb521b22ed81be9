import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import exactVersion from 'semver/functions/valid';
import { ENGINES } from '../../engines';
import { renderChart } from '../../io/programs/helm';
import { refuseMissing } from '../../io/programs/run';
import type { LockableRelease } from '../../model/cluster/result';
import { uniqueBy } from '../../model/collections';
import { KeelsonError, lowered, refuse, type Finding } from '../../model/findings/finding';
import { chartKey, chartTitle, digestOf, emptyLock, releaseKey, type Lock } from '../../model/formats/lock';
import { refToText } from '../../model/formats/stored';
import { refKey, sortedRefs } from '../../model/kubernetes/ref';
import { chartFactsOf, type ChartFacts } from '../../pipeline/resolve/facts';
import { chartEntry } from './chart-entry';
import { pullChart } from './pull';

/** Renders twice, to tell the kinds that a chart needs from those that it uses only where the cluster has them. */
async function renderFacts(folder: string, release: LockableRelease): Promise<ChartFacts> {
  const full = (await renderChart(folder, release, true)) ?? refuseMissing('helm');
  if ('failure' in full) {
    const fix = release.hasHiddenValues
      ? 'It may need the values that only the cluster has. It stays unchecked.'
      : 'Correct the values.';
    const message = `Helm cannot render ${chartTitle(release)} for "${release.name}":\n${full.failure}`;
    return refuse('invalid-values', release, message, fix);
  }
  const documents = full.documents.map(({ document }) => document);
  const facts = chartFactsOf(documents, release, ENGINES);
  const bare = await renderChart(folder, release, false);
  if (!bare || 'failure' in bare) return facts;
  const plain = bare.documents.map(({ document }) => document);
  const always = new Set(chartFactsOf(plain, release, ENGINES).needs.map(refKey));
  return {
    ...facts,
    needs: facts.needs.filter((ref) => always.has(refKey(ref))),
    optionalNeeds: sortedRefs([...facts.optionalNeeds, ...facts.needs.filter((ref) => !always.has(refKey(ref)))]),
  };
}

function record(lock: Lock, release: LockableRelease, facts: ChartFacts): void {
  const crds = facts.crds.map((crd) => [`${crd.metadata.name} ${digestOf(crd)}`, crd] as const);
  Object.assign(lock.crds, Object.fromEntries(crds));
  lock.releases[releaseKey(release)] = {
    chart: chartKey(release),
    provides: facts.provides.map(refToText),
    alsoProvides: facts.alsoProvides.map(refToText),
    needs: facts.needs.map(refToText),
    optionalNeeds: facts.optionalNeeds.map(refToText),
    crds: crds.map(([name]) => name).sort(),
  };
}

function carryOver(lock: Lock, old: Lock, key: string): boolean {
  const entry = old.releases[key];
  const chart = entry && old.charts[entry.chart];
  if (!entry || !chart) return false;
  lock.releases[key] = entry;
  lock.charts[entry.chart] ??= chart;
  Object.assign(lock.crds, Object.fromEntries(entry.crds.map((name) => [name, old.crds[name]])));
  return true;
}

/** Pulls only what `old` lacks, and ranges of versions. A release that fails keeps the facts that it had. */
export async function lockReleases(
  releases: readonly LockableRelease[],
  old: Lock,
  findings: Finding[],
): Promise<Lock> {
  const lock = emptyLock();
  const scratch = mkdtempSync(join(tmpdir(), 'keelson-lock-'));
  const pulls = new Map<string, Promise<string>>();
  const limit = pLimit(4);
  const lockOne = async (release: LockableRelease): Promise<readonly Finding[]> => {
    const [key, chart] = [releaseKey(release), chartKey(release)];
    if (exactVersion(release.chart.version) && carryOver(lock, old, key)) return [];
    try {
      const pull =
        pulls.get(chart) ??
        pullChart(release.chart, scratch, release).then((folder) => {
          lock.charts[chart] = chartEntry(folder);
          return folder;
        });
      pulls.set(chart, pull);
      record(lock, release, await renderFacts(await pull, release));
      return [];
    } catch (thrown) {
      if (!(thrown instanceof KeelsonError)) throw thrown;
      const name = `${release.namespace}/${release.name} `;
      for (const other of Object.keys(old.releases).filter((one) => one.startsWith(name))) carryOver(lock, old, other);
      return thrown.findings.map((finding) =>
        release.hasHiddenValues && finding.code === 'invalid-values'
          ? lowered(finding, 'some of its values are known only in the cluster')
          : finding,
      );
    }
  };
  try {
    const results = await Promise.all(uniqueBy(releases, releaseKey).map((release) => limit(() => lockOne(release))));
    findings.push(...uniqueBy(results.flat(), ({ message }) => message));
    return lock;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
