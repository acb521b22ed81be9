import { hasErrors } from '../model/findings/finding';
import { counted, markdownText } from '../model/text/markup';
import { formatDiff } from '../pipeline/diff/format';
import type { Comparisons } from '../repository/ownership';
import type { ReadOptions } from '../repository/settings';
import { diffAgainst } from '../workflows/against';
import { entryOrProject } from '../workflows/check';
import { diffCommitted, diffPublished } from '../workflows/diff';
import { diffEntry } from '../workflows/entry-diff';
import { diffLive } from '../workflows/live/diff-live';
import { UsageError } from '../workflows/usage-error';

export interface DiffOptions extends ReadOptions {
  readonly entry?: string;
  readonly against?: string;
  readonly live?: string;
  readonly format: 'text' | 'markdown';
  readonly publish?: boolean;
  readonly cluster?: readonly string[];
}

const MAX_NAMES = 4;

function printComparison(
  { cluster, differences, onPurpose, unchecked, objects }: Comparisons & { cluster: string },
  format: DiffOptions['format'],
): void {
  const meant = [...onPurpose].map(
    ([purpose, all]) =>
      `- ${all.slice(0, MAX_NAMES).join(', ')}${all.length > MAX_NAMES ? ` and ${all.length - MAX_NAMES} more` : ''}: ${purpose}.`,
  );
  const blocks = [
    meant.length > 0 &&
      [
        'Changed on purpose:',
        ...meant.map((line) => (format === 'text' ? line : `- ${markdownText(line.slice(2))}`)),
      ].join('\n'),
    differences.length + unchecked.length > 0 &&
      formatDiff([{ cluster, dangers: [], changes: differences, unchecked }], format),
    `${differences.length === 0 ? 'No real differences' : counted(differences.length, 'real difference')} in ${counted(objects, 'object')}.`,
  ];
  console.log(blocks.filter(Boolean).join('\n\n'));
  if (differences.length > 0) process.exitCode = 1;
}

export async function diff(
  revision: string | undefined,
  { format, publish, cluster = [], entry: given, against, live, ...options }: DiffOptions,
): Promise<void> {
  if (publish && revision !== undefined) throw new UsageError('Give a revision or --publish, not both.');
  if (live !== undefined && (revision ?? given ?? publish ?? against ?? cluster[0]) !== undefined)
    throw new UsageError(
      'Write "keelson diff --live CLUSTER". It goes with no revision, --entry, --publish, --against or --cluster.',
    );
  if (against !== undefined) {
    if (revision ?? given ?? publish) throw new UsageError('--against goes with no revision, --entry or --publish.');
    printComparison(await diffAgainst(against, cluster, options), format);
    return;
  }
  const entry = entryOrProject(given, options);
  if (publish && entry !== undefined) throw new UsageError('--publish is for a project.');
  const diffs = await (live !== undefined
    ? diffLive(live)
    : entry !== undefined
      ? diffEntry(revision, entry, cluster, options)
      : publish
        ? diffPublished(cluster)
        : diffCommitted(revision, cluster));
  console.log(formatDiff(diffs, format));
  if (diffs.some(({ dangers }) => hasErrors(dangers))) process.exitCode = 1;
}
