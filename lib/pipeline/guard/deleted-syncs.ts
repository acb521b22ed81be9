import { objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { RepositoryUnit } from '../../model/cluster/stages';
import { reachable } from '../../model/collections';
import { error, type Finding, lowered, warning } from '../../model/findings/finding';
import { describeObject, describeRef, refKey, refOf } from '../../model/kubernetes/ref';
import type { ClusterPair } from './guard-repository';
import { type Item, itemsOf } from './inventory';
import { meant, TWO_STEPS } from './repository-advice';
import type { RepositoryRecord } from './repository-record';
import { applies } from './repository-units';

// A unit that is meant to stay, but whose sync the engine deletes on the way.

/** The worst that the cascade of a unit would delete. */
function lostWith(
  unit: RepositoryUnit,
  { before }: ClusterPair,
  { plan, subjects }: RepositoryRecord,
): Item | undefined {
  const childrenOf = ({ name }: RepositoryUnit): RepositoryUnit[] =>
    before.filter((one) => one.parent === name && one.policy.cascades);
  const below = new Set([...reachable([unit], childrenOf)].map(({ name }) => name));
  const items = [...itemsOf(plan).values()].filter(
    (item) =>
      below.has(item.unit.name) && !(subjects.get(item.key) as PlannedObject | undefined)?.marks?.survivesCascade,
  );
  const data = items.filter(({ holdsData }) => holdsData);
  return data.find(({ ref }) => ref.namespace) ?? data[0] ?? items.find(({ isGuarded }) => isGuarded);
}

export const hasMakerOfRoot = (units: readonly RepositoryUnit[]): boolean =>
  objectsOf({ units }).some(({ marks }) => marks?.makesRoot);

/** A root that applies its own object prunes that too, once the object has left its folder. */
function selfPruning(unit: RepositoryUnit, pair: ClusterPair, old: RepositoryRecord): Finding[] {
  const [{ sync, policy, objects, advice, paths }, { before, after, fates, hasFolder }] = [unit, pair];
  if (!(fates.parentOf(unit)?.isByHand ?? true) || !sync || !policy.prunes || !policy.cascades) return [];
  const key = refKey(refOf(sync));
  const own = objects.find(({ manifest }) => refKey(refOf(manifest)) === key);
  if (!own || own.marks?.survivesPrune || after.some((one) => !one.isByHand && applies(one, key))) return [];
  // An engine prunes nothing of a unit that it cannot build.
  const builds =
    after.length > 0 && paths?.folders.every(hasFolder) && !after.some(({ parent, isDamaged }) => !parent && isDamaged);
  const lost = builds && !hasMakerOfRoot(before) ? lostWith(unit, pair, old) : undefined;
  if (!lost) return [];
  const message = `${describeObject(sync)} is no longer in the folder that it applies. It would delete itself, and that cascades to ${describeRef(lost.ref)}.`;
  const fix = `Undo the change, or first ${advice?.keepObject ?? 'turn pruning off'}. ${TWO_STEPS}\n${meant('unsafe-removal', refOf(sync))}`;
  const finding = error('unsafe-removal', { origin: own.origin, manifest: sync }, message, fix);
  return [hasMakerOfRoot(after) ? lowered(finding, 'an operator may have taken it over already') : finding];
}

/** The old parent may delete the sync of a unit that another one applies now, and that cascades. */
function newParent(unit: RepositoryUnit, pair: ClusterPair, old: RepositoryRecord): Finding[] {
  const [{ fates }, { name, sync, policy, advice }] = [pair, unit];
  const [successor, parent] = [fates.nearestSuccessor(unit), fates.parentOf(unit)];
  if (!successor || !fates.hasNewApplier(unit) || !parent || parent.isByHand || !sync) return [];
  const lost = policy.cascades && fates.ofSync(sync, parent).type === 'deleted' ? lostWith(unit, pair, old) : undefined;
  if (!lost) return [];
  const move =
    successor.parent === unit.parent
      ? 'moves into or out of a Helm release. If its old owner'
      : `moves from "${parent.name}" to "${successor.parent ?? ''}". If "${parent.name}"`;
  const message = `"${name}" ${move} deletes it first, that cascades to ${describeRef(lost.ref)}.`;
  const fix = `First ${advice?.keepUnit ?? 'turn its cascade off'}. ${TWO_STEPS}\n${meant('unsafe-move', refOf(sync))}`;
  return [
    (lost.holdsData ? error : warning)('unsafe-move', { origin: successor.origin, manifest: sync }, message, fix),
  ];
}

export const deletedSyncs = (pair: ClusterPair, old: RepositoryRecord): Finding[] =>
  pair.before.flatMap((unit) => [...selfPruning(unit, pair, old), ...newParent(unit, pair, old)]);
