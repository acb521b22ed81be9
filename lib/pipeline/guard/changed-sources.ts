import type { RepositoryUnit } from '../../model/cluster/stages';
import { type Finding, warning, withCause } from '../../model/findings/finding';
import type { ClusterPair } from './guard-repository';
import { stayingUnits, unfetchedIn } from './repository-units';

// A unit that stays, and takes its files from somewhere else than before.

const onlyIn = (some: readonly string[] = [], others: readonly string[] = []): string[] =>
  some.filter((one) => !others.includes(one));

function inUnit(was: RepositoryUnit, now: RepositoryUnit): Finding[] {
  if ((!was.policy.prunes && !now.policy.prunes) || now.isDamaged) return [];
  const [[gone], [old], [fresh]] = [
    onlyIn(unfetchedIn(was), unfetchedIn(now)),
    onlyIn(was.assumed, now.assumed),
    onlyIn(now.assumed, was.assumed),
  ];
  if (gone === undefined && (old === undefined || fresh === undefined)) return [];
  const cause = gone === undefined ? 'its source' : `${gone}, which was not read in the earlier commit`;
  const message = `"${now.name}" gets other files, because of a change to ${cause}. Keelson cannot tell what the engine will delete.`;
  const fix = 'Compare the two yourself. For another repository, run "keelson lock" in both commits, and check again.';
  return [withCause(warning('unjudged-change', now, message, fix), gone ?? `${old ?? ''} ${fresh ?? ''}`)];
}

export const changedSources = ({ before, after }: ClusterPair): Finding[] =>
  stayingUnits(before, after).flatMap(({ was, now }) => inUnit(was, now));
