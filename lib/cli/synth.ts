import { join } from 'node:path';
import { pendingChanges } from '../io/tree/tree';
import { writeTree } from '../io/tree/tree-writer';
import { aboutFile, error, hasErrors, type Finding } from '../model/findings/finding';
import { runApp } from '../workflows/project/app';
import type { ExportedTree } from '../workflows/synth/export';
import { UsageError } from '../workflows/usage-error';
import { guardExported } from './guard';
import { printReport } from './report';

export interface SynthOptions {
  readonly check?: boolean;
  readonly base?: string;
}

/** With `isNamed`, the folders of all other clusters stay, even of those that have left the code. */
export function synthTree(tree: ExportedTree, { check, base }: SynthOptions, isNamed = false): Finding[] {
  if (hasErrors(tree.findings)) return [...tree.findings];
  const { outdir } = tree;
  const judged = guardExported(tree, base, isNamed);
  const findings = [...tree.findings, ...judged.findings];
  if (hasErrors(findings)) return findings;
  // The files must be what a synth would write, and that compares with the last commit.
  const { folders, isUntouched } = base === undefined ? judged : guardExported(tree, undefined, isNamed);
  const { written, deleted } = (check ? pendingChanges : writeTree)(outdir, folders, isUntouched);
  if (!check) console.log(`${outdir}: ${written.length} written, ${deleted.length} deleted`);
  const stale = check ? [...written, ...deleted] : [];
  const more = stale.length > 1 ? ` So are ${stale.length - 1} more files.` : '';
  return [
    ...findings,
    ...stale
      .slice(0, 1)
      .map((path) =>
        error(
          'stale-tree',
          aboutFile(join(outdir, path)),
          `It is out of step with the code.${more}`,
          'Run "keelson synth", and commit the tree.',
        ),
      ),
  ];
}

export function synth(names: readonly string[], options: SynthOptions): void {
  if (options.base !== undefined && !options.check) throw new UsageError('--base goes with --check.');
  const trees = runApp(names);
  const findings = trees.flatMap((tree) => synthTree(tree, options, names.length > 0));
  // A stale lock hides what a chart would delete, so CI does not let it pass.
  const judged = findings.map((finding): Finding =>
    options.check && finding.code === 'stale-lock' ? { ...finding, severity: 'error' } : finding,
  );
  printReport({
    findings: judged,
    unchecked: trees.flatMap(({ unchecked }) => unchecked),
    objects: trees.reduce((sum, { objects }) => sum + objects, 0),
  });
}
