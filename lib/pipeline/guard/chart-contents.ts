import type { UnitRecord } from '../../model/formats/plan-record';
import { describeRef, Ref, refAsCode, refFromKey, refKey } from '../../model/kubernetes/ref';
import type { Change } from './change';
import { releaseKeyOf } from './inventory';

/** What a chart no longer renders is deleted like anything else, and so is all that a removed release holds. */
export function reviewChartContents(change: Change, unit: UnitRecord): void {
  const now = change.after.units.flatMap(({ releases }) => releases);
  for (const { name, namespace, holds = [] } of unit.releases) {
    const release = Ref.release(namespace, name);
    const next = now.find((other) => releaseKeyOf(other) === refKey(release));
    if (next && !next.holds && holds[0] !== undefined && !change.declares('replace', refKey(release))) {
      const message = `The chart of "${name}" contained ${describeRef(refFromKey(holds[0]))}, and the lock does not say whether it still does.`;
      const fix = `Run "keelson lock". To do without, declare cluster.allowReplacement(${refAsCode(release)}).`;
      change.refuse('stale-lock', { ref: release, unit }, message, fix);
    }
    const isUninstalled = !next && change.declares('remove', refKey(release)) && !change.declaresUnit('remove', unit);
    const lost = holds.filter((held) =>
      isUninstalled ? refFromKey(held).kind !== 'StatefulSet' : next?.holds?.includes(held) === false,
    );
    const undeclared = lost
      .filter((key) => !change.declares('remove', key) && !change.isTakenBack(key))
      .map(refFromKey);
    const all = (undeclared.length > 0 ? undeclared : lost.map(refFromKey)).map(describeRef).join(', ');
    const place = { ref: undeclared[0] ?? release, unit };
    const message = `The release "${name}" no longer contains ${all}, which the engine may delete.`;
    if (undeclared.length > 0) {
      const fix = `Undo the change, or declare cluster.allowRemoval(${undeclared.map(refAsCode).join(', ')}).`;
      change.refuse('unsafe-removal', place, message, fix);
    } else if (lost.length > 0) change.allow(place, message);
  }
}
