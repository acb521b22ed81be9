// Kustomize folders that are not locked, and remote sources. They may hold anything.

import type { UnitRecord } from '../../model/formats/plan-record';
import { repositoryIdentity } from '../../model/git/git-url';
import { refAsCode } from '../../model/kubernetes/ref';
import type { Change } from './change';
import { declaredName, fateOf, unitItem } from './inventory';

const isRemote = (part: string): boolean => part.includes(' of ');
/** A remote path is the same under every spelling of its repository's address. */
const identityOf = (part: string): string =>
  part.replace(/ of (.*)/, (_, url: string) => ` of ${repositoryIdentity(url)}`);

const partsOf = ({ unread = [], lockedFolders = [] }: UnitRecord): string[] => [...unread, ...lockedFolders];

/** What a part is called now. A folder with the same files under another name is the same folder. */
function successorPart(part: string, unit: UnitRecord, successor: UnitRecord): string | undefined {
  const [parts, digest] = [partsOf(successor), unit.digests?.[part]];
  return (
    parts.find((other) => identityOf(other) === identityOf(part)) ??
    parts.find((other) => !isRemote(other) && digest !== undefined && successor.digests?.[other] === digest)
  );
}

function reviewEdits(change: Change, unit: UnitRecord, successor: UnitRecord): void {
  for (const part of partsOf(unit)) {
    const next = successorPart(part, unit, successor) ?? '';
    const [was, now] = [unit.digests?.[part], successor.digests?.[next]];
    const isUnread = (unit.unread?.includes(part) ?? false) || (successor.unread?.includes(next) ?? false);
    if (!isUnread || was === undefined || now === undefined || was === now) continue;
    // Format 1 did not record the variables, whose digest comes second.
    if (change.before.version === 1 && now.startsWith(was)) continue;
    change.warn(
      'unjudged-change',
      unitItem(unit),
      `${isRemote(part) ? part : `The folder ${part}`} changes in "${unit.name}". Keelson cannot read it, so it cannot tell what the engine will delete.`,
      isRemote(part)
        ? 'Compare the two revisions yourself.'
        : 'Check the change yourself. After "keelson lock", the guard judges later changes to the folder.',
    );
  }
}

function reviewRemovedUnit(change: Change, unit: UnitRecord, unread: readonly string[]): void {
  const [item, name] = [unitItem(unit), declaredName(unit)];
  const message = `Removing "${unit.name}" deletes content that Keelson cannot read.`;
  if (!unit.cascades) {
    if (!change.after.units.some(({ movedFrom }) => movedFrom?.includes(name)))
      change.leftBehind.push(...unread.map((what) => ({ unit: name, what, isUnread: true })));
  } else if (change.isTakenBack(item.key)) change.allow(item, message, 'The commit that added it is reverted.');
  else change.refuse('unsafe-removal', item, message, `Declare cluster.allowRemoval(${refAsCode(item.ref)}).`);
}

function reviewPlacement(change: Change, unit: UnitRecord, successor: UnitRecord): void {
  const [item, own] = [unitItem(unit), 'the names and namespaces in its own files'];
  const isLifted = successor.placement === undefined;
  const message =
    `"${unit.name}" was applied with ${unit.placement ?? own}, and will be applied with ${successor.placement ?? own}. ` +
    (isLifted && unit.unread?.some(isRemote) ? 'That happens when a tenant gets a second namespace. ' : '') +
    'Each object that gets another name or namespace by that is deleted and created anew, without its data.';
  if (change.declares('replace', item.key)) return change.allow(item, message);
  const first = isLifted
    ? 'First write into its files the name and the namespace that each object has now'
    : 'Make sure that no object with data gets another name or namespace';
  const fix = `${first}. Then declare cluster.allowReplacement(${refAsCode(item.ref)}).`;
  change.refuse('unsafe-removal', item, message, fix);
}

export function reviewUnread(change: Change, unit: UnitRecord): void {
  const [item, successor, { unread = [] }] = [unitItem(unit), change.units.get(unit.name), unit];
  if (!successor) return unread.length > 0 ? reviewRemovedUnit(change, unit, unread) : undefined;
  const gone = unread.filter((part) => !successorPart(part, unit, successor) || unit.namespace !== successor.namespace);
  const lost = gone.find((part) => !change.isTakenBack(`${item.key} ${part}`));
  if (fateOf(item, successor) === 'stays')
    change.leftBehind.push(...gone.map((what) => ({ unit: declaredName(unit), what, isUnread: true })));
  else if (unit.inRoot && !successor.inRoot)
    change.replacement('unsafe-move', item, `"${unit.name}" leaves the root sync, which deletes its objects.`);
  else if (lost !== undefined) {
    const message = `"${unit.name}" loses ${lost}, or its namespace. The engine would delete content that Keelson cannot read.`;
    change.replacement('unsafe-removal', item, message);
  } else if (unit.placement !== successor.placement) {
    reviewPlacement(change, unit, successor);
  } else if (gone.length > 0)
    change.allow(item, `"${unit.name}" loses ${gone.join(', ')}.`, 'The commit that added it is reverted.');
  else reviewEdits(change, unit, successor);
}
