import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { APP_CONFIG } from '../model/formats/file-names';
import type { ReadOptions } from '../repository/settings';
import { checkProject, checkRepository, requireEntry } from '../workflows/check';
import { UsageError } from '../workflows/usage-error';
import { printReport, type ReportFormat } from './report';

/** With a path, it never runs an app: the repository may be a stranger's. */
export async function check(
  given: string | undefined,
  { format, ...options }: ReadOptions & { readonly format: ReportFormat },
): Promise<void> {
  if (given === undefined && existsSync(APP_CONFIG)) {
    const [flag] = Object.keys(options).filter((name) => name !== 'root');
    if (flag !== undefined)
      throw new UsageError(
        `In a project, --${flag.replace('kubernetesV', 'kubernetes-v')} needs the path of an entry.`,
      );
    printReport(await checkProject(), format);
    return;
  }
  const path = given ?? '.';
  requireEntry(path, options);
  const report = await checkRepository(path, options);
  const isGuessed =
    options.root === undefined &&
    !existsSync(join(report.root, '.git')) &&
    report.root !== resolve(statSync(path).isDirectory() ? path : dirname(path));
  if (isGuessed && format === 'text')
    console.error(`Taking ${report.root} for the top of the repository; --root overrides that.`);
  printReport(report, format);
}
