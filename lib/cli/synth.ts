import { joinReviews } from '../model/cluster/result';
import type { Listener } from '../model/findings/listener';
import { runWithCharts } from '../workflows/project/fresh-charts';
import { UsageError } from '../workflows/usage-error';
import { printReport } from './report';

export async function synth(
  names: readonly string[],
  { check, base, strict }: { readonly check?: boolean; readonly strict?: boolean; readonly base?: string },
  listener: Listener,
): Promise<void> {
  if (base !== undefined && !check) throw new UsageError('--base goes with --check.');
  const trees = await runWithCharts(check ? 'compare' : 'write', names, { base, isStrict: strict }, listener);
  for (const { outdir, changes } of trees)
    if (changes) console.log(`${outdir}: ${changes.written.length} written, ${changes.deleted.length} deleted`);
  printReport(joinReviews(trees), 'text', strict);
}
