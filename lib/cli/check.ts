import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { ReadOptions } from '../repository/settings';
import { checkProject, checkRepository, entryOrProject, requireEntry } from '../workflows/check';
import { printReport, type ReportFormat } from './report';

/** With a path, it never runs an app: the repository may be a stranger's. */
export async function check(
  given: string | undefined,
  { format, strict, ...options }: ReadOptions & { readonly format: ReportFormat; readonly strict?: boolean },
): Promise<void> {
  const path = entryOrProject(given, options);
  if (path === undefined) {
    printReport(await checkProject(), format, strict);
    return;
  }
  requireEntry(path, options);
  const report = await checkRepository(path, options);
  const isGuessed =
    options.root === undefined &&
    !existsSync(join(report.root, '.git')) &&
    report.root !== resolve(statSync(path).isDirectory() ? path : dirname(path));
  if (isGuessed && format === 'text')
    console.error(`Taking ${report.root} for the top of the repository; --root overrides that.`);
  printReport(report, format, strict);
}
