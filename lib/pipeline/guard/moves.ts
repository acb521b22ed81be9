import { describeRef, refAsCode } from '../../model/kubernetes/ref';
import { PUSH_AND_WAIT, type Change } from './change';
import { declaredName, fateOf, type Item } from './inventory';

/** For an item that is now in another unit. */
export function reviewMove(change: Change, item: Item, { unit: target, isKept }: Item): void {
  const { unit, ref } = item;
  if (unit.inRoot && target.inRoot) return;
  const successor = change.units.get(unit.name);
  const message = `${describeRef(ref)} moves from "${unit.name}" to "${target.name}"`;
  const staysMarked = isKept || !target.prune || change.after.moving?.includes(item.key);
  if (fateOf(item, successor) !== 'stays' || (successor?.prunesAdopted && !staysMarked)) {
    if (change.declares('replace', item.key)) return change.allow(item, `${message}, and may be deleted on the way.`);
    const fix = successor
      ? `First declare cluster.move([${refAsCode(ref)}], { from: '${unit.name}', phase: 'prepare' }). ${PUSH_AND_WAIT} Then set the phase to 'finish'.`
      : `First turn off cascading deletion for "${unit.name}": keep its old name, and declare cluster.abandon(Ref.unit('${unit.name}')). ${PUSH_AND_WAIT}`;
    return change.refuse('unsafe-move', item, `${message}. If "${unit.name}" reconciles first, it is deleted.`, fix);
  }
  const [oldName, whole] = [declaredName(unit), change.units.get(declaredName(target))];
  const isAddOn = target.releases.some(({ name, isAddOn }) => isAddOn && ref.kind === 'Release' && name === ref.name);
  if (successor || !item.isGuarded || isAddOn || whole?.name === oldName || whole?.movedFrom?.includes(oldName)) return;
  change.refuse(
    'unsafe-move',
    item,
    `${message}, and "${unit.name}" is gone.`,
    `If that is meant, set movedFrom: '${oldName}' on "${whole?.name ?? ''}".`,
  );
}
