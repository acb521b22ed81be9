import type { RepositoryUnit } from '../../model/cluster/stages';
import { groupBy } from '../../model/collections';
import { error, type Finding, withCause } from '../../model/findings/finding';
import { describeObject, refOf } from '../../model/kubernetes/ref';
import type { ClusterPair } from './guard-repository';
import { holdsData } from './holds-data';
import { meant, TWO_STEPS } from './repository-advice';
import { keyOf, stayingUnits } from './repository-units';

// An object that stays in its unit, while a selector takes it from some clusters.

/** Undefined stands for all clusters. */
type Clusters = readonly string[] | undefined;

function lostBetween(was: Clusters, now: readonly Clusters[]): string | undefined {
  if (now.length === 0 || now.includes(undefined)) return undefined;
  const lost = was?.filter((name) => !now.flat().includes(name)).map((name) => `"${name}"`);
  return lost ? lost.join(', ') || undefined : 'the clusters that its selector leaves out';
}

/** What one of `syncs` holds is judged in its own unit. */
function inUnit(
  was: RepositoryUnit,
  now: RepositoryUnit,
  withSync: string | undefined,
  syncs: ReadonlySet<string>,
): Finding[] {
  const variants = groupBy(now.objects, keyOf);
  return was.objects.flatMap((object) => {
    const [{ manifest, marks }, successors] = [object, variants.get(keyOf(object))];
    const lost = lostBetween(marks?.clusters, successors?.map((one) => one.marks?.clusters) ?? []) ?? withSync;
    if (lost === undefined || !successors || marks?.survivesPrune || !holdsData(object) || syncs.has(keyOf(object)))
      return [];
    const message = `${describeObject(manifest)} is no longer for ${lost}. The engine would delete it there with its data.`;
    const fix = `To keep it, first ${was.advice?.keepObject ?? 'turn pruning off'}. ${TWO_STEPS}\n${meant('unsafe-removal', refOf(manifest))}`;
    return withCause(error('unsafe-removal', successors[0], message, fix), `${now.name} ${lost}`);
  });
}

export function deselected({ before, after, fates }: ClusterPair): Finding[] {
  const pairs = stayingUnits(before, after).filter(({ now }) => !now.isDamaged);
  const [byName, syncs] = [new Map(pairs.map((pair) => [pair.was.name, pair])), fates.oldSyncs];
  /** The clusters on which the sync of a unit is deleted, and takes the unit's objects along. */
  const cascadingOn = (name = ''): string | undefined => {
    const { was, now } = byName.get(name) ?? {};
    return was?.policy.cascades ? (lostBetween(was.clusters, [now?.clusters]) ?? cascadingOn(was.parent)) : undefined;
  };
  return pairs.flatMap(({ was, now }) => inUnit(was, now, cascadingOn(was.name), syncs));
}
