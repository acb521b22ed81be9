import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { replaceFile } from '../io/replace-file';
import type { ClusterOutput } from '../model/cluster/result';
import { error, type Finding, KeelsonError } from '../model/findings/finding';
import { parseVersions, withVersion } from '../model/formats/versions';
import { decodeText } from '../model/text/yaml-reader';
import { named } from './named';
import { loadClusters } from './project/app';
import { loadTreesWithCharts } from './project/fresh-charts';
import { byDestination, isPublished, Watcher, withBranchOf } from './status/watch';
import { UsageError } from './usage-error';

export interface PromoteOptions {
  readonly from: string;
  readonly to: string;
  readonly file: string;
  /** The clusters of `from` must run this code, and be healthy. */
  readonly healthy?: boolean;
}

export interface Promotion {
  readonly name: string;
  readonly before?: string;
  readonly after: string;
}

const BYTE_ORDER_MARK = '\ufeff';

function unproven({ name }: ClusterOutput, cause: string, fix: string): Finding {
  return error('unproven-version', { origin: { path: name } }, `Nothing was promoted, because ${cause}`, fix);
}

/** Health says nothing about a version that has not been pushed yet. */
async function requireHealthy(environment: string): Promise<void> {
  const clusters = loadClusters([], await loadTreesWithCharts([])).filter((one) => one.environment === environment);
  if (clusters.length === 0)
    throw new UsageError(
      `No cluster has "labels: { environment: '${environment}' }", so --healthy has nothing to ask.`,
    );
  const [watcher, findings] = [new Watcher(), [] as Finding[]];
  for (const group of byDestination(clusters))
    await withBranchOf(group, async (branch) => {
      const judged = group.map(async (cluster): Promise<Finding[]> => {
        const { name } = cluster;
        if (!isPublished(cluster, branch))
          return [
            unproven(
              cluster,
              `the branch of "${name}" does not have what this code gives.`,
              'Pull, or run "keelson synth" and push. Then try again.',
            ),
          ];
        const blocker = await watcher.platformBlocker(cluster, branch);
        return blocker
          ? [
              unproven(
                cluster,
                `"${name}" is not healthy. ${blocker.unit}: ${blocker.message}`,
                `See "keelson status ${name}".`,
              ),
            ]
          : [];
      });
      findings.push(...(await Promise.all(judged)).flat());
    });
  if (findings.length > 0) throw new KeelsonError(findings);
}

/** Copies versions from one environment to another. It writes all of them or none. */
export async function promoteVersions(
  names: readonly string[],
  { from, to, file, healthy }: PromoteOptions,
): Promise<Promotion[]> {
  if (!existsSync(file))
    throw new UsageError(`There is no ${file} here. Run this in the project's folder, or pass --file.`);
  if (from === to) throw new UsageError('--from and --to are the same environment.');
  const bytes = readFileSync(file);
  const text = decodeText(bytes, { path: '', file });
  const environments = [...parseVersions(text, file)].map(([name, versions]) => ({ name, versions }));
  const [source, target] = [named('environment', environments, from), named('environment', environments, to)];
  const offered = [...source.versions].map(([name, after]) => ({ name, after, before: target.versions.get(name) }));
  const promotions = [...new Set(names)].map((name) => named(`version in "${from}" of`, offered, name));
  const changed = promotions
    .filter(({ before, after }) => before !== after)
    .reduce((sum, { name, after }) => withVersion(sum, file, to, name, after), text);
  if (changed === text) return promotions;
  if (healthy) await requireHealthy(from);
  if (!readFileSync(file).equals(bytes)) throw new UsageError(`${file} has changed meanwhile. Run this again.`);
  replaceFile(realpathSync(file), (bytes.toString().startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '') + changed);
  return promotions;
}
