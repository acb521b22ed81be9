import { hasErrors } from '../model/findings/finding';
import { formatDiff } from '../pipeline/diff/format';
import { diffCommitted, diffPublished } from '../workflows/diff';
import { UsageError } from '../workflows/usage-error';

export interface DiffOptions {
  readonly format: 'text' | 'markdown';
  readonly publish?: boolean;
  readonly cluster?: readonly string[];
}

export async function diff(
  revision: string | undefined,
  { format, publish, cluster = [] }: DiffOptions,
): Promise<void> {
  if (publish && revision !== undefined) throw new UsageError('Give a revision or --publish, not both.');
  const diffs = await (publish ? diffPublished(cluster) : diffCommitted(revision, cluster));
  console.log(formatDiff(diffs, format));
  if (diffs.some(({ dangers }) => hasErrors(dangers))) process.exitCode = 1;
}
