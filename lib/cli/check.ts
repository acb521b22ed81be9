import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { objectsOf } from '../model/cluster/plan';
import { uniqueBy } from '../model/collections';
import { collecting, hasErrors, type Finding, type Unchecked } from '../model/findings/finding';
import { APP_CONFIG } from '../model/formats/file-names';
import { isWithinOnDisk } from '../model/text/paths';
import { checkLoaded } from '../pipeline/rules/loaded';
import { suppresses, unsuppressed } from '../pipeline/rules/suppress';
import { loadEvaluator } from '../pipeline/schemas/cel/check';
import { loadRepository } from '../repository/load';
import { runApp } from '../workflows/project/app';
import { UsageError } from '../workflows/usage-error';
import { guardExported } from './guard';
import { printReport, type Report, type ReportFormat } from './report';

export function requireEntry(path: string, root: string | undefined): void {
  if (!existsSync(path)) throw new UsageError(`There is no ${path}.`);
  if (root !== undefined && !(existsSync(root) && isWithinOnDisk(realpathSync(root), realpathSync(path))))
    throw new UsageError(`${path} is not inside ${root}.`);
}

export async function checkRepository(path: string, root?: string): Promise<Report & { root: string }> {
  // A core is idle while kustomize builds the entry.
  setImmediate(loadEvaluator);
  const loaded = await loadRepository(path, root);
  const unchecked: Unchecked[] = [];
  const all = [...loaded.findings, ...loaded.clusters.flatMap((cluster) => checkLoaded(cluster, unchecked))];
  const findings = unsuppressed(all, loaded.clusters).filter(
    (finding) => !loaded.suppress.some((one) => suppresses(one, finding)),
  );
  return {
    root: loaded.root,
    // Several units may build one folder.
    findings: uniqueBy(findings, ({ code, file, line, message }) => JSON.stringify([code, file, line, message])),
    unchecked: uniqueBy(unchecked, ({ what }) => what),
    objects: loaded.clusters.flatMap(objectsOf).length,
  };
}

function checkProject(): Report {
  const findings: Finding[] = [];
  const trees = collecting(findings, runApp) ?? [];
  for (const tree of trees) {
    findings.push(...tree.findings);
    if (!hasErrors(tree.findings)) findings.push(...(collecting(findings, () => guardExported(tree))?.findings ?? []));
  }
  return {
    findings,
    unchecked: trees.flatMap(({ unchecked }) => unchecked),
    objects: trees.reduce((sum, { objects }) => sum + objects, 0),
  };
}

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
    printReport(checkProject(), format);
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
