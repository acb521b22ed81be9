import type { UnitPlan } from '../../model/cluster/plan';
import type { Unchecked } from '../../model/findings/finding';

/** Content of a unit that Keelson cannot look into. */
export interface UnreadSource extends Unchecked {
  /** The user has said what it provides, so nothing else is expected of it. */
  readonly declared: boolean;
  readonly isChart: boolean;
}

export function unreadSources(unit: UnitPlan): UnreadSource[] {
  const declared = unit.provides !== undefined;
  const sources: UnreadSource[] = (unit.unread ?? []).map((part) => ({ ...part, declared, isChart: false }));
  for (const release of unit.releases) {
    const { chart, provides, factsFromVersion } = release;
    const what = `chart ${chart.name} ${chart.version}`;
    if (factsFromVersion !== undefined) {
      sources.push({
        what,
        why: `ordered by what version ${factsFromVersion} provides`,
        declared: true,
        isChart: true,
      });
    } else if (provides === undefined) {
      sources.push({
        what,
        why: release.contents ? 'the lock does not have all of its values' : 'not in the lock file',
        declared,
        isChart: true,
      });
    }
  }
  for (const folder of unit.kustomizeFolders) {
    sources.push({
      what: `folder ${unit.name}/${folder}`,
      why: 'not in the lock file',
      declared,
      isChart: false,
    });
  }
  if (unit.remote) {
    const { url, path, revision } = unit.remote;
    const what = `${path} of ${url} at ${revision.value}`;
    sources.push({ what, why: 'synth does not fetch other repositories', declared, isChart: false });
  }
  return sources;
}

/** The unit may provide and need anything. */
export function isOpaque(unit: UnitPlan): boolean {
  return unreadSources(unit).some(({ declared }) => !declared);
}
