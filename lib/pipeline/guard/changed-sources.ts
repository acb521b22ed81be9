import { SOURCE } from '../../model/cluster/assumptions';
import type { RepositoryUnit } from '../../model/cluster/stages';
import { type Finding, linked, warning, withCause } from '../../model/findings/finding';
import type { ClusterPair } from './guard-repository';
import { stayingUnits, unfetchedIn } from './repository-units';

// A unit that stays, while its files, its variables or its values change where Keelson cannot read them.

const onlyIn = (some: readonly string[], others: readonly string[]): string[] =>
  some.filter((one) => !others.includes(one));

/** An old and a new version of `what`, if it has changed. */
function changeOf(what: string, was: RepositoryUnit, now: RepositoryUnit): string | undefined {
  const versionsIn = ({ assumed = [] }: RepositoryUnit): string[] =>
    assumed.flatMap((one) => (one.what === what ? one.version : []));
  const [[old], [fresh]] = [onlyIn(versionsIn(was), versionsIn(now)), onlyIn(versionsIn(now), versionsIn(was))];
  return old === undefined || fresh === undefined ? undefined : `${old} ${fresh}`;
}

function otherFiles(was: RepositoryUnit, now: RepositoryUnit): Finding[] {
  const [gone] = onlyIn(unfetchedIn(was), unfetchedIn(now));
  const change = gone ?? changeOf(SOURCE, was, now);
  if (change === undefined) return [];
  const cause = gone === undefined ? SOURCE : `${gone}, which was not read in the earlier commit`;
  const message = `"${now.name}" gets other files, because of a change to ${cause}. Keelson cannot tell what the engine will delete.`;
  const fix = 'Compare the two yourself. For another repository, run "keelson lock" in both commits, and check again.';
  return [withCause(warning('unjudged-change', now, message, fix), change)];
}

function otherInputs(was: RepositoryUnit, now: RepositoryUnit): Finding[] {
  return [...new Set(now.assumed?.map(({ what }) => what))]
    .filter((what) => what !== SOURCE && changeOf(what, was, now) !== undefined)
    .map((what) => {
      const message = `This change affects ${what} in "${now.name}", which Keelson cannot read. So it cannot tell whether the engine will delete or replace anything.`;
      // One file that is encrypted anew changes all its variables.
      return linked(warning('unjudged-change', now, message, 'Compare the old and the new text yourself.'), 'hidden');
    });
}

function inUnit(was: RepositoryUnit, now: RepositoryUnit): Finding[] {
  // Helm deletes what leaves a release, whether the unit prunes or not.
  const deletes = was.policy.prunes || now.policy.prunes || now.releases.some(({ installation }) => installation);
  if (!deletes || now.isDamaged) return [];
  const files = otherFiles(was, now);
  return files.length > 0 ? files : otherInputs(was, now);
}

export const changedSources = ({ before, after }: ClusterPair): Finding[] =>
  stayingUnits(before, after).flatMap(({ was, now }) => inUnit(was, now));
