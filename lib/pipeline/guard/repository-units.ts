import type { PlannedObject } from '../../model/cluster/spec';
import type { ObjectMarks, Release, RepositoryUnit } from '../../model/cluster/stages';
import { groupBy } from '../../model/collections';
import { ABSENT_SUBMODULE, NOT_FETCHED } from '../../model/git/remote-source';
import { refKey, refOf } from '../../model/kubernetes/ref';

// What the comparisons of two commits ask about their units.

export const keyOf = ({ manifest }: PlannedObject): string => refKey(refOf(manifest));

/** Helm applies the objects of a release that the engine installs. Otherwise the unit does. */
export const applierOf = (release: Release | undefined, unit: string): string => release?.installation?.key ?? unit;

export const syncKeysOf = (units: readonly RepositoryUnit[]): Set<string> =>
  new Set(units.flatMap(({ sync }) => (sync ? refKey(refOf(sync)) : [])));

export const applies = ({ objects, releases }: RepositoryUnit, key: string): boolean =>
  objects.some(({ manifest }) => refKey(refOf(manifest)) === key) ||
  releases.some(({ content }) => content.inventory?.some((ref) => refKey(ref) === key));

/** The engine neither updates nor deletes such an object. */
export const isLeftAlone = (marks: ObjectMarks | undefined): boolean => Boolean(marks?.isFrozen && marks.survivesPrune);

export const unfetchedIn = ({ unread }: RepositoryUnit): string[] =>
  unread.flatMap(({ what, why }) => (why === NOT_FETCHED || why === ABSENT_SUBMODULE ? what : []));

/** Each unit that both commits have, as it was and as it is. */
export function stayingUnits(
  before: readonly RepositoryUnit[],
  after: readonly RepositoryUnit[],
): { was: RepositoryUnit; now: RepositoryUnit }[] {
  const old = groupBy(before, ({ name }) => name);
  return after.flatMap((now) => old.get(now.name)?.map((was) => ({ was, now })) ?? []);
}
