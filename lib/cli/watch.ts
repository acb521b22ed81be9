import { joinReviews } from '../model/cluster/result';
import { onceForAllClusters } from '../model/findings/across-clusters';
import { type Finding, formatFinding } from '../model/findings/finding';
import type { Listener } from '../model/findings/listener';
import { formatDiff } from '../pipeline/diff/format';
import { watchedRuns } from '../workflows/synth/watch';
import { printable, printReport, totals } from './report';

/** Without the line, which moves with each edit above it. */
const keyOf = ({ severity, code, path, message }: Finding): string => JSON.stringify([severity, code, path, message]);

export async function watchProject(
  names: readonly string[],
  isStrict: boolean | undefined,
  listener: Listener,
): Promise<void> {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  let known: Set<string> | undefined;
  for await (const { trees, failures } of watchedRuns(names, isStrict, listener, stop.signal)) {
    const review = joinReviews([{ findings: failures, unchecked: [], objects: 0 }, ...trees]);
    if (known) {
      const diffs = trees.flatMap((tree) => (tree.changes ? (tree.diffs ?? []) : []));
      const isWritten = trees.length > 0 && trees.every(({ changes }) => changes);
      // An error is still in the way, so it is shown again.
      const fresh = review.findings.filter((one) => one.severity === 'error' || !known?.has(keyOf(one)));
      const outcome = isWritten ? formatDiff(diffs, 'text') : 'The tree stays as it was.';
      console.log(printable([...onceForAllClusters(fresh).map(formatFinding), outcome, totals(review)].join('\n\n')));
    } else printReport(review);
    if (trees.length > 0 || !known) known = new Set(review.findings.map(keyOf));
    console.log('Waiting for a change. Press Ctrl-C to stop.\n');
  }
  process.exitCode = 0;
}
