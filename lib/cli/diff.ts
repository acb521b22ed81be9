import { hasErrors } from '../model/findings/finding';
import { formatDiff } from '../pipeline/diff/format';
import type { ReadOptions } from '../repository/settings';
import { entryOrProject } from '../workflows/check';
import { diffCommitted, diffPublished } from '../workflows/diff';
import { diffEntry } from '../workflows/entry-diff';
import { UsageError } from '../workflows/usage-error';

export interface DiffOptions extends ReadOptions {
  readonly entry?: string;
  readonly format: 'text' | 'markdown';
  readonly publish?: boolean;
  readonly cluster?: readonly string[];
}

export async function diff(
  revision: string | undefined,
  { format, publish, cluster = [], entry: given, ...options }: DiffOptions,
): Promise<void> {
  if (publish && revision !== undefined) throw new UsageError('Give a revision or --publish, not both.');
  const entry = entryOrProject(given, options);
  if (publish && entry !== undefined) throw new UsageError('--publish is for a project.');
  const diffs = await (entry !== undefined
    ? diffEntry(revision, entry, cluster, options)
    : publish
      ? diffPublished(cluster)
      : diffCommitted(revision, cluster));
  console.log(formatDiff(diffs, format));
  if (diffs.some(({ dangers }) => hasErrors(dangers))) process.exitCode = 1;
}
