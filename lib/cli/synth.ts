import { joinReviews } from '../model/cluster/result';
import type { Listener } from '../model/findings/listener';
import { runWithCharts } from '../workflows/project/fresh-charts';
import { UsageError } from '../workflows/usage-error';
import { printReport } from './report';
import type * as Watch from './watch';

export async function synth(
  names: readonly string[],
  {
    check,
    base,
    strict,
    watch,
  }: { readonly check?: boolean; readonly watch?: boolean; readonly strict?: boolean; readonly base?: string },
  listener: Listener,
): Promise<void> {
  if (base !== undefined && !check) throw new UsageError('--base goes with --check.');
  if (watch && check) throw new UsageError('Give --watch or --check, not both.');
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- A single synth need not load it.
  if (watch) return (require('./watch') as typeof Watch).watchProject(names, strict, listener);
  const trees = await runWithCharts(check ? 'compare' : 'write', names, { base, isStrict: strict }, listener);
  for (const { outdir, changes } of trees)
    if (changes) console.log(`${outdir}: ${changes.written.length} written, ${changes.deleted.length} deleted`);
  printReport(joinReviews(trees), 'text', strict);
}
