import { canMove, releasesOf } from '../../model/cluster/queries';
import type { ResolvedCluster } from '../../model/cluster/stages';
import { error, type Finding, type Subject } from '../../model/findings/finding';
import { isStaged } from '../../model/formats/plan-record';

/** What follows a moving target changes on every cluster at once, whatever the waves say. */
export function checkStages(cluster: ResolvedCluster): Finding[] {
  if (!isStaged(cluster.stages)) return [];
  const bypass = (subject: Subject, what: string, fix: string): Finding => {
    const message = `"${cluster.name}" is rolled out in stages, but ${what}, which can change without a rollout.`;
    return error('wave-bypass', subject, message, fix);
  };
  return [
    ...cluster.units.flatMap((unit) =>
      unit.remote && ['branch', 'semver'].includes(unit.remote.revision.type)
        ? bypass(unit, `"${unit.name}" follows ${unit.remote.revision.value}`, 'Name a tag, a commit or a digest.')
        : [],
    ),
    ...releasesOf(cluster).flatMap((release) =>
      !canMove(release.chart)
        ? []
        : bypass(release, `"${release.name}" takes the chart ${release.chart.version}`, 'Name one version.'),
    ),
  ];
}
