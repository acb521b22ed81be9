import { groupBy } from '../model/collections';
import { formatFinding, type Finding, type Unchecked } from '../model/finding';
import type { BuiltFleet } from './build';
import type { TreeChanges } from './tree';

/** What a synth did. */
export interface SynthReport extends TreeChanges {
  /** For each cluster, its units in install order: one list per wave. */
  readonly clusters: readonly { readonly name: string; readonly waves: readonly (readonly string[])[] }[];
  /** The warnings. */
  readonly findings: readonly Finding[];
  readonly unchecked: readonly Unchecked[];
}

export function synthReport({ clusters, findings, unchecked }: BuiltFleet, changes: TreeChanges): SynthReport {
  const orders = clusters.map(({ cluster }) => ({
    name: cluster.name,
    waves: [...groupBy(cluster.units, ({ wave }) => String(wave)).values()].map((units) =>
      units.map(({ name }) => name),
    ),
  }));
  return { clusters: orders, findings, unchecked, ...changes };
}

export function formatCaveats({ findings, unchecked }: Pick<SynthReport, 'findings' | 'unchecked'>): string {
  return [...findings.map(formatFinding), ...unchecked.map(({ what, why }) => `not checked: ${what} (${why})`)].join(
    '\n',
  );
}
