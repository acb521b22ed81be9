import { existsSync, realpathSync } from 'node:fs';
import { joinReviews, type Review } from '../model/cluster/result';
import { uniqueBy } from '../model/collections';
import { collectingLater, type Finding } from '../model/findings/finding';
import { isWithinOnDisk } from '../model/text/paths';
import { runRules } from '../pipeline/rules/run';
import { suppresses, unsuppressed } from '../pipeline/rules/suppress';
import { loadEvaluator } from '../pipeline/schemas/cel/check';
import { loadRepository } from '../repository/load';
import { runWithCharts } from './project/fresh-charts';
import { UsageError } from './usage-error';

export function requireEntry(path: string, root: string | undefined): void {
  if (!existsSync(path)) throw new UsageError(`There is no ${path}.`);
  if (root !== undefined && !(existsSync(root) && isWithinOnDisk(realpathSync(root), realpathSync(path))))
    throw new UsageError(`${path} is not inside ${root}.`);
}

export async function checkRepository(path: string, root?: string): Promise<Review & { root: string }> {
  // A core is idle while kustomize builds the entry.
  const preload = setImmediate(loadEvaluator);
  const { clusters, findings, suppress, root: top } = await loadRepository(path, root);
  clearImmediate(preload);
  const { findings: all, ...rest } = joinReviews([
    { findings: unsuppressed(findings, clusters), unchecked: [], objects: 0 },
    ...clusters.map((cluster) => runRules(cluster, [])),
  ]);
  const kept = all.filter((finding) => !suppress.some((one) => suppresses(one, finding)));
  // Several units may build one folder.
  return {
    ...rest,
    root: top,
    findings: uniqueBy(kept, ({ code, file, line, message }) => JSON.stringify([code, file, line, message])),
  };
}

export async function checkProject(): Promise<Review> {
  const findings: Finding[] = [];
  const trees = (await collectingLater(findings, runWithCharts('guard'))) ?? [];
  return joinReviews([{ findings, unchecked: [], objects: 0 }, ...trees]);
}
