import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { APP_CONFIG } from '../model/formats/file-names';
import { checkProject, checkRepository, requireEntry } from '../workflows/check';
import { UsageError } from '../workflows/usage-error';
import { printReport, type ReportFormat } from './report';

/** With a path, it never runs an app: the repository may be a stranger's. */
export async function check(
  path: string | undefined,
  { format, root }: { readonly format: ReportFormat; readonly root?: string },
): Promise<void> {
  if (path === undefined) {
    if (!existsSync(APP_CONFIG))
      throw new UsageError(
        `There is no ${APP_CONFIG} here. To check a repository, pass a cluster's folder or the file of a root Application.`,
      );
    printReport(await checkProject(), format);
    return;
  }
  requireEntry(path, root);
  const report = await checkRepository(path, root);
  const isGuessed =
    root === undefined &&
    !existsSync(join(report.root, '.git')) &&
    report.root !== resolve(statSync(path).isDirectory() ? path : dirname(path));
  if (isGuessed && format === 'text')
    console.error(`Taking ${report.root} for the top of the repository; --root overrides that.`);
  printReport(report, format);
}
