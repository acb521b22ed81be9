import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { ENGINES } from '../engines/index';
import { joinReviews, type Review } from '../model/cluster/result';
import { collectingLater, type Finding, type Unchecked } from '../model/findings/finding';
import { folded } from '../model/findings/fold';
import { APP_CONFIG } from '../model/formats/file-names';
import { kubernetesVersionOf } from '../model/kubernetes/version';
import { isWithinOnDisk } from '../model/text/paths';
import { runRules } from '../pipeline/rules/run';
import { suppresses, unsuppressed } from '../pipeline/rules/suppress';
import { loadEvaluator } from '../pipeline/schemas/cel/check';
import { compareWith } from '../repository/compare';
import type { Coverage } from '../repository/coverage';
import { loadRepository } from '../repository/load';
import { type ReadEntry, unitsOfEntry, worthTelling } from '../repository/read-entry';
import { findRoot } from '../repository/root';
import type { ReadOptions } from '../repository/settings';
import { withTheirEntries } from '../repository/which-entry';
import { runWithCharts } from './project/fresh-charts';
import { UsageError } from './usage-error';

/** The path of an existing repository to read. Undefined if the project in this folder is meant. */
export function entryOrProject(
  path: string | undefined,
  { values, source, schemas, kubernetesVersion, base }: ReadOptions,
): string | undefined {
  if (path !== undefined || !existsSync(APP_CONFIG)) return path ?? '.';
  const [flag] =
    Object.entries({ values, source, schemas, 'kubernetes-version': kubernetesVersion, base }).find(
      ([, value]) => value !== undefined,
    ) ?? [];
  if (flag !== undefined)
    throw new UsageError(
      `In a project, --${flag} needs the path of an entry.${flag === 'base' ? ' For the project itself, run "keelson synth --check --base".' : ''}`,
    );
  return undefined;
}

export function requireEntry(
  path: string,
  { root, values = [], source = [], schemas = [], kubernetesVersion }: ReadOptions,
): void {
  const missing = [path, ...values, ...source.map(([, folder]) => folder), ...schemas].find((one) => !existsSync(one));
  if (missing !== undefined) throw new UsageError(`There is no ${missing}.`);
  const top = root ?? (values.length > 0 ? findRoot(path) : undefined);
  const outside = [path, ...values].find(
    (one) => top !== undefined && !(existsSync(top) && isWithinOnDisk(realpathSync(top), realpathSync(one))),
  );
  if (outside !== undefined)
    throw new UsageError(
      `${outside} is not inside ${top ?? ''}.${root === undefined ? ' Name the top of the repository with --root.' : ''}`,
    );
  if (values.length > 0 && !existsSync(join(path, 'Chart.yaml')))
    throw new UsageError(`--values is for a chart, and ${path} has no Chart.yaml.`);
  if (kubernetesVersion !== undefined && !kubernetesVersionOf(kubernetesVersion))
    throw new UsageError('Write the Kubernetes version like 1.31.');
}

export interface RepositoryReview extends Review {
  readonly root: string;
  readonly entries: readonly string[];
  /** The entries were searched for. */
  readonly isSearch: boolean;
  readonly read: Coverage;
}

function uncheckedIn({ entry, guessed }: ReadEntry, review: Review): readonly Unchecked[] {
  if (entry.isLeftOver) return [{ what: entry.path, why: 'it seems to be left over; name it to check it' }];
  return entry.doubt === undefined
    ? [...guessed.unchecked, ...review.unchecked]
    : [{ what: `the references and the order in ${entry.path}`, why: 'no other entry leads there' }];
}

function reviewEntry(read: ReadEntry): Review {
  const review = joinReviews(read.clusters.map((cluster) => runRules(cluster, [], ENGINES)));
  return { ...review, findings: worthTelling(review.findings, read), unchecked: uncheckedIn(read, review) };
}

export async function checkRepository(path: string, options: ReadOptions = {}): Promise<RepositoryReview> {
  // A core is idle while kustomize builds the entry.
  const preload = setImmediate(loadEvaluator);
  const loaded = await loadRepository(path, options);
  clearImmediate(preload);
  const {
    opened: { repository, settings },
    entries,
    clusters,
    coverage,
    isSearch,
  } = loaded;
  const { findings = [], unchecked = [] } =
    settings.base === undefined ? {} : await compareWith(settings.base, loaded, path, options);
  const reviews = entries.map(reviewEntry);
  const review = joinReviews([
    { findings: [...unsuppressed(loaded.findings, clusters), ...findings], unchecked, objects: 0 },
    ...reviews,
    { findings: [], unchecked: loaded.unchecked, objects: 0 },
  ]);
  const byEntry = entries.map((read, index) => ({
    entry: repository.display(read.entry.path),
    units: new Set(unitsOfEntry(read).map(({ name }) => name)),
    findings: [...read.findings, ...(reviews[index]?.findings ?? [])],
  }));
  const wanted = review.findings.filter((finding) => !settings.suppress.some((one) => suppresses(one, finding)));
  return {
    ...review,
    findings: folded(withTheirEntries(wanted, byEntry)),
    root: repository.root,
    entries: byEntry.map(({ entry }) => entry),
    isSearch,
    read: coverage,
  };
}

export async function checkProject(): Promise<Review> {
  const findings: Finding[] = [];
  const trees = (await collectingLater(findings, runWithCharts('guard'))) ?? [];
  return joinReviews([{ findings, unchecked: [], objects: 0 }, ...trees]);
}
