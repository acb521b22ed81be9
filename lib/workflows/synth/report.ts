import type { TreeChanges } from '../../io/tree/tree';
import { onceForAllClusters } from '../../model/findings/across-clusters';
import { formatFinding, type Finding, type Unchecked } from '../../model/findings/finding';

/** What a synth did. */
export interface SynthReport extends TreeChanges {
  /** For each cluster, its units in install order: one list per wave. */
  readonly clusters: readonly { readonly name: string; readonly waves: readonly (readonly string[])[] }[];
  /** The warnings. */
  readonly findings: readonly Finding[];
  /** What Keelson could not look into. */
  readonly unchecked: readonly Unchecked[];
}

export function formatCaveats({ findings, unchecked }: Pick<SynthReport, 'findings' | 'unchecked'>): string {
  return [
    ...onceForAllClusters(findings).map(formatFinding),
    ...unchecked.map(({ what, why }) => `not checked: ${what} (${why})`),
  ].join('\n');
}
