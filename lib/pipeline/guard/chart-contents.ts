import { GENERATED, isGeneratedName } from '../../model/charts/render';
import type { PlanRecord, ReleaseRecord, UnitRecord } from '../../model/formats/plan-record';
import { isDataKind, isHarmlessKind } from '../../model/kubernetes/data-kinds';
import { describeRef, Ref, refAsCode, refFromKey, refKey } from '../../model/kubernetes/ref';
import { memoized } from '../../model/memo';
import { UNKNOWN_HOOKS } from '../emit/release-record';
import { Change, type Place, PUSH_AND_WAIT } from './change';
import { reviewFields } from './field-changes';
import { isGuardedKind, type Item, releaseKeyOf, unitItem } from './inventory';

// The objects inside a release that stays, changes or goes.

const recordsOf = memoized(
  ({ units }: PlanRecord) =>
    new Map(
      units.flatMap((unit) => unit.releases.map((release) => [releaseKeyOf(release), { release, unit }] as const)),
    ),
);

/** The lock knows the release as it is in this version. */
const isKnown = ({ contents, isStale }: ReleaseRecord): boolean => contents !== undefined && !isStale;

function itemsInChart(release: ReleaseRecord, unit: UnitRecord, contents = release.contents): Map<string, Item> {
  const note = `It is inside the Helm release "${release.name}".`;
  return new Map(
    Object.entries(contents ?? {}).map(([key, { fixed = {}, watched = {} }]) => {
      const ref = refFromKey(key);
      const holdsData = watched.holdsData !== undefined || isDataKind(ref) || watched.whenDeleted === 'Delete';
      const isGuarded = holdsData || isGuardedKind(ref);
      return [key, { key, ref, unit, note, isKept: watched.kept !== undefined, holdsData, isGuarded, fixed, watched }];
    }),
  );
}

/** The Services, Gateways and pools of the charts that both versions know, or that are new. */
export function chartItemsOf(change: Change, side: 'before' | 'after'): Item[] {
  const [before, after] = [recordsOf(change.before), recordsOf(change.after)];
  return [...after]
    .filter(([key, { release }]) => isKnown(release) && (!before.has(key) || before.get(key)?.release.contents))
    .flatMap(([key, now]) => {
      const own = side === 'after' ? now : before.get(key);
      return own ? [...itemsInChart(own.release, own.unit).values()].filter(({ ref }) => ref.name !== undefined) : [];
    });
}

/** The guard compares with a commit, so locking helps only if that commit is locked too. */
function lockFirst({ context }: Change): string {
  const commands = context.adviceOf ? '"keelson lock"' : '"keelson lock" and "keelson synth"';
  return `Check this change yourself. Or undo it, run ${commands}, and commit. Then make the change again, and run ${commands} again.`;
}

function reviewUnjudged(change: Change, place: Place, was: ReleaseRecord, now: ReleaseRecord): void {
  const [[whole, shape], [nextWhole, nextShape]] = [was.input?.split(' ') ?? [], now.input?.split(' ') ?? []];
  const [held] = was.holds ?? [];
  if (change.declares('replace', refKey(place.ref))) return;
  // A new image takes no object out of a chart.
  const mayLose = !now.holds || (now.isStale === true && shape !== nextShape);
  if (held !== undefined && mayLose) {
    const message = `The chart of "${was.name}" contained ${describeRef(refFromKey(held))}, and the lock does not say whether it still does.`;
    const fix = `Run "keelson lock". To do without, declare cluster.allowReplacement(${refAsCode(place.ref)}).`;
    return change.refuse('stale-lock', place, message, fix);
  }
  if (whole === undefined || whole === nextWhole || (was.contents && isKnown(now))) return;
  const [cause, fix] = was.contents
    ? ['The lock file does not have the new ones', 'Run "keelson lock", and then this command again.']
    : ['The release was not locked before this change', lockFirst(change)];
  const message = `The chart or the values of the Helm release "${was.name}" change. ${cause}, so Keelson cannot tell whether that deletes or replaces any of its objects.`;
  change.warn('unjudged-change', place, message, fix);
}

/** An older lock took some names for generated. The same chart with the same values has lost nothing then. */
function hasRealNameNow(held: string, was: ReleaseRecord, now: ReleaseRecord | undefined): boolean {
  const start = held.slice(0, -GENERATED.length);
  return (
    isGeneratedName(held) &&
    was.input === now?.input &&
    now?.holds?.some((key) => `${key}-`.startsWith(start) && !was.holds?.includes(key)) === true
  );
}

/** Helm deletes a CRD that goes from the templates to the `crds` folder, because that folder is no part of a release. */
export const movesToCrdsFolder = (held: string, was: ReleaseRecord, now: ReleaseRecord | undefined): boolean =>
  was.contents?.[held] !== undefined &&
  was.contents[held].watched?.kept === undefined &&
  now?.contents?.[held]?.watched?.unowned !== undefined &&
  (was.input !== now.input || was.rendered?.content !== now.rendered?.content);

function reviewLosses(
  change: Change,
  place: Place,
  was: ReleaseRecord,
  now: ReleaseRecord | undefined,
  unit: UnitRecord,
): void {
  const { ref: release } = place;
  const isUninstalled = !now && change.declares('remove', refKey(release)) && !change.declaresUnit('remove', unit);
  const lost = (was.holds ?? [])
    .filter((held) =>
      isUninstalled
        ? refFromKey(held).kind !== 'StatefulSet'
        : now?.holds?.includes(held) === false || movesToCrdsFolder(held, was, now),
    )
    .filter((held) => was.contents?.[held]?.watched?.kept === undefined)
    .filter((held) => !hasRealNameNow(held, was, now));
  const undeclared = lost.filter((key) => !change.declares('remove', key) && !change.isTakenBack(key)).map(refFromKey);
  const all = (undeclared.length > 0 ? undeclared : lost.map(refFromKey)).map(describeRef).join(', ');
  const first = { ...place, ref: undeclared[0] ?? release };
  const message = `The release "${was.name}" no longer contains ${all}, which the engine may delete.`;
  if (undeclared.length > 0) {
    const fix = `Undo the change, or declare cluster.allowRemoval(${undeclared.map(refAsCode).join(', ')}).`;
    change.refuse('unsafe-removal', first, message, fix);
  } else if (lost.length > 0) change.allow(first, message);
}

function reviewObjects(
  change: Change,
  was: ReleaseRecord,
  unit: UnitRecord,
  now: ReleaseRecord,
  successor: UnitRecord,
): void {
  const field = was.contents && isKnown(now) ? 'contents' : 'pinnedContents';
  const items = itemsInChart(now, successor, now[field] ?? {});
  for (const item of itemsInChart(was, unit, was[field] ?? {}).values()) {
    const { key, ref, isKept, isGuarded } = item;
    const next = items.get(key);
    // Such a Job gets another name each time.
    if (ref.kind === 'Job' && (isGeneratedName(key) || change.context.getsNewName?.(key))) continue;
    if (next) reviewFields(change, item, next);
    else if (
      !isKept &&
      !isGuarded &&
      !isHarmlessKind(ref) &&
      !was.holds?.includes(key) &&
      !change.declares('remove', key)
    )
      change.warn(
        'unknown-removal',
        item,
        `${describeRef(ref)} will be deleted. Keelson does not know whether its operator then deletes data.`,
        'Make sure that this is meant.',
      );
  }
}

/** The engine runs them when its object for the unit goes, even if another unit takes the release over. */
function reviewDeleteHooks(change: Change, was: ReleaseRecord, now: ReleaseRecord | undefined, unit: UnitRecord): void {
  const recorded = was.contents ? was.deleteHooks : (now ?? was).deleteHooks;
  if (!recorded || change.units.has(unit.name)) return;
  const item = unitItem(unit);
  const isMeant =
    change.declaresUnit('remove', unit) || change.declares('replace', item.key) || change.isTakenBack(item.key);
  const step = `${now ? 'Renaming' : 'Removing'} "${unit.name}" runs`;
  if (recorded.includes(UNKNOWN_HOOKS)) {
    const message = `${step} the delete hooks of the Helm release "${was.name}", if it has any. Its chart is not locked, so the guard could not judge that.`;
    return isMeant
      ? undefined
      : change.warn('unjudged-change', item, message, now ? 'Run "keelson lock".' : lockFirst(change));
  }
  const message = `${step} ${recorded.map(refFromKey).map(describeRef).join(', ')}, with which the Helm release "${was.name}" uninstalls itself.`;
  if (isMeant) return change.allow(item, message);
  const fix =
    `Keep the unit under its name. Or first turn the hook off in the values. ${PUSH_AND_WAIT}\n` +
    `If the hook may run, declare cluster.allowReplacement(${refAsCode(item.ref)}).`;
  change.refuse('delete-hook', item, message, fix);
}

/** Without `judgesLosses`, the caller says what becomes of the objects that leave a chart. */
export function reviewChartContents(change: Change, unit: UnitRecord, judgesLosses = true): void {
  for (const was of unit.releases) {
    const next = recordsOf(change.after).get(releaseKeyOf(was));
    const place = { ref: Ref.release(was.namespace, was.name), unit: next?.unit ?? unit };
    if (next) reviewUnjudged(change, place, was, next.release);
    if (judgesLosses) reviewLosses(change, place, was, next?.release, unit);
    if (next) reviewObjects(change, was, unit, next.release, next.unit);
    reviewDeleteHooks(change, was, next?.release, unit);
  }
}
