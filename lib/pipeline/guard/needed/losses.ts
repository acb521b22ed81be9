import type { RepositoryUnit } from '../../../model/cluster/stages';
import { at, isKind, type Manifest } from '../../../model/kubernetes/manifest';
import { CERT_MANAGER_API, describeObject, refKey, refOf } from '../../../model/kubernetes/ref';
import type { ClusterPair } from '../guard-repository';
import { keyOf } from '../repository-units';
import { fateOf, type Supplies, type Supply } from './supplies';

// How a change takes one object away from a cluster.

export interface Loss {
  readonly supply: Supply;
  /**
   * `edited`: what made the object stays, and no longer makes it. `moved`: to a unit that does not apply it now.
   * `unbound`: a binding stays, and has lost a subject.
   */
  readonly how: 'removed' | 'edited' | 'moved' | 'unbound';
  /** Set if it goes with a whole unit. */
  readonly removed?: RepositoryUnit;
  /** Why it may stay on the cluster for now. It continues "because". */
  readonly doubt?: string;
}

/** Why the engine does not apply the later commit to a unit by itself. */
export function whyBehind({ name, isSuspended, order }: RepositoryUnit): string | undefined {
  if (isSuspended) return `"${name}" is suspended`;
  return order.isManual ? `"${name}" is synced by hand` : undefined;
}

const leavesItsSecret = (maker: Manifest): boolean =>
  isKind(maker, CERT_MANAGER_API, 'Certificate') || at(maker.spec, 'target', 'creationPolicy') === 'Orphan';

function whyStaying({ unit, object, ref, isGuess }: Supply, { after }: ClusterPair): string | undefined {
  const successor = after.find(({ name }) => name === unit.name);
  const behind = successor && whyBehind(successor);
  if (behind !== undefined) return `${behind}, so it stays for now`;
  if (successor?.refusesEmpty && successor.objects.length + successor.releases.length === 0)
    return `the engine does not prune the last objects of "${unit.name}" by itself`;
  if (object && object.manifest.kind !== ref.kind && leavesItsSecret(object.manifest))
    return `the Secret outlives ${describeObject(object.manifest)}, but may get out of date`;
  return isGuess ? 'the chart was not read' : undefined;
}

function lossOf(supply: Supply, now: Supplies, pair: ClusterPair): Loss | undefined {
  const { ref, object, unit } = supply;
  const heirs = now.of(ref);
  const late = heirs.map((heir) => (heir.unit.name === unit.name ? undefined : whyBehind(heir.unit)));
  if (late.includes(undefined)) return undefined;
  const doubt = whyStaying(supply, pair);
  if (object && keyOf(object) !== refKey(ref) && heirs.length === 0 && now.of(refOf(object.manifest)).length > 0)
    return { supply, how: 'edited', doubt };
  const { type, removed } = fateOf(supply, pair);
  // The guard says by itself that it could not judge a release.
  if (type === 'stays' || type === 'unknown') return undefined;
  if (late[0] !== undefined)
    return type === 'deleted' && doubt === undefined
      ? { supply, how: 'moved', removed, doubt: `${late[0]}, and creates it again once it syncs` }
      : undefined;
  const unpruned = 'the engine does not prune it by itself; a new cluster will lack it';
  return { supply, how: 'removed', removed, doubt: type === 'unpruned' ? unpruned : doubt };
}

/** By the key of what is lost. Of several ways in which it came, a certain loss counts. */
export function lossesOf(was: Supplies, now: Supplies, pair: ClusterPair): Map<string, Loss> {
  const losses = new Map<string, Loss>();
  for (const supply of was.all) {
    const [{ ref }, key] = [supply, refKey(supply.ref)];
    // The loss of a CRD or a Namespace is a loss of data.
    if (ref.name === undefined || ref.kind === 'Namespace') continue;
    if (losses.has(key) && losses.get(key)?.doubt === undefined) continue;
    const loss = lossOf(supply, now, pair);
    if (loss) losses.set(key, loss);
  }
  return losses;
}
