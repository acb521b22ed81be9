import { joinReviews } from '../model/cluster/result';
import { runApp } from '../workflows/project/app';
import { UsageError } from '../workflows/usage-error';
import { printReport } from './report';

export function synth(
  names: readonly string[],
  { check, base }: { readonly check?: boolean; readonly base?: string },
): void {
  if (base !== undefined && !check) throw new UsageError('--base goes with --check.');
  const trees = runApp(check ? 'compare' : 'write', names, base);
  for (const { outdir, changes } of trees)
    if (changes) console.log(`${outdir}: ${changes.written.length} written, ${changes.deleted.length} deleted`);
  printReport(joinReviews(trees));
}
