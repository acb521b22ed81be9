import type { Listener } from '../model/findings/listener';
import { rehearse as run, type RehearseOptions } from '../workflows/rehearse/rehearse';
import { printReport, type ReportFormat } from './report';

export async function rehearse(
  target: string | undefined,
  { format, ...options }: RehearseOptions & { readonly format: ReportFormat },
  listener: Listener,
): Promise<void> {
  printReport(await run(target, options, listener), format);
}
