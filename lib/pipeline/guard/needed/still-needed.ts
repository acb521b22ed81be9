import type { EngineDriver } from '../../../model/cluster/driver';
import type { RepositoryCluster, RepositoryUnit } from '../../../model/cluster/stages';
import { uniqueBy } from '../../../model/collections';
import { type Finding, linked, lowered } from '../../../model/findings/finding';
import { groupOf } from '../../../model/kubernetes/manifest';
import { type Ref, refKey, refOf } from '../../../model/kubernetes/ref';
import { Providers } from '../../order/providers';
import { aboutDependency } from '../../rules/declared-order';
import { projectOf } from '../../rules/gaps';
import { aboutLack } from '../../rules/unmet-needs';
import type { ClusterPair } from '../guard-repository';
import { type Loss, lossesOf, whyBehind } from './losses';
import { Replacements } from './replacements';
import { BINDING_FOR, fateOf, Supplies, type Supply } from './supplies';
import { doubtAboutUse, type Use, usesIn, usesOfSyncs } from './uses';
import { stillNeededError } from './wording';

// What a change takes away from something that stays. One commit alone leaves open who supplies it; the earlier one tells.

const aboutRemoval = (finding: Finding, { kind, namespace, name }: Partial<Ref> = {}): Finding =>
  linked(finding, 'removal of', kind, namespace, name);

class StillNeeded {
  /** With those of other entries, which may be on this cluster too. */
  private readonly around: readonly RepositoryUnit[];
  private readonly was: Supplies;
  private readonly now: Supplies;
  private readonly losses: ReadonlyMap<string, Loss>;

  constructor(
    private readonly pair: ClusterPair,
    private readonly cluster: RepositoryCluster,
    private readonly drivers: readonly EngineDriver[],
  ) {
    this.was = new Supplies(pair.before);
    this.around = [...cluster.units, ...(cluster.neighbours ?? [])];
    this.now = new Supplies(this.around);
    this.losses = lossesOf(this.was, this.now, pair);
  }

  /** A reference without a namespace means the operator's own. One to a cluster-scoped kind may have a namespace. */
  private lossFor({ ref, object }: Use): Loss | undefined {
    const namesakes = (supplies: Supplies): Supply[] =>
      supplies.named(ref).filter((one) => ref.group === '' || one.ref.group === ref.group);
    const before = namesakes(this.was);
    const project = object && projectOf(groupOf(object.manifest));
    const isOperators = (one: Supply): boolean => Boolean(project && one.ref.namespace?.includes(project));
    const isMeant = (one: Supply): boolean =>
      ref.kind === BINDING_FOR ||
      (ref.namespace === undefined
        ? isOperators(one) || !before.some(isOperators)
        : (one.ref.namespace ?? ref.namespace) === ref.namespace);
    const [loss] = before.filter(isMeant).flatMap((one) => this.losses.get(refKey(one.ref)) ?? []);
    if (loss?.how !== 'moved' && namesakes(this.now).some(isMeant)) return undefined;
    const edited = ref.kind === BINDING_FOR ? before.find((one) => this.now.of(one.ref).length > 0) : undefined;
    return loss ?? (edited && { supply: edited, how: 'unbound', doubt: whyBehind(edited.unit) });
  }

  /** What the cluster keeps of the earlier commit: the objects of a unit that does not sync, and those that nothing prunes. */
  private usesLeftBehind(): Use[] {
    const { pair, now } = this;
    return usesIn(pair.before, this.drivers).flatMap((use) => {
      const loss = this.lossFor(use);
      if (!loss || loss.doubt !== undefined || !use.object) return [];
      const successor = pair.after.find(({ name }) => name === use.unit.name);
      const behind = successor && whyBehind(successor);
      if (behind !== undefined) return { ...use, doubt: `${behind}; only the version that runs now needs it` };
      const isLeft =
        now.of(refOf(use.object.manifest)).length === 0 && /^(stays|unpruned)$/.test(fateOf(use, pair).type);
      return isLeft ? { ...use, doubt: `${use.by} leaves Git too, but stays on the cluster` } : [];
    });
  }

  private uses(): Use[] {
    const { around, cluster, drivers, pair } = this;
    // The engine's own cluster has the syncs for all others.
    const syncs = cluster.destination ? [] : [...around, ...pair.fates.successors];
    return uniqueBy(
      [...usesIn(around, drivers), ...usesOfSyncs(syncs, drivers), ...this.usesLeftBehind()],
      ({ by, ref }) => `${by} ${refKey(ref)}`,
    );
  }

  /** A new object of that kind, with the same name or in the same file. */
  private successorOf({ ref, object }: Supply): Supply | undefined {
    return this.now.all.find(
      (one) =>
        one.ref.kind === ref.kind &&
        (one.ref.name === ref.name ||
          (one.ref.namespace === ref.namespace && one.object?.origin.file === object?.origin.file)) &&
        this.was.of(one.ref).length === 0,
    );
  }

  findings(): Finding[] {
    const { cluster, pair, losses, was } = this;
    if (losses.size === 0 && !was.all.some(({ object }) => object?.engineObject?.actsAs)) return [];
    const [providers, replacements] = [new Providers(cluster), new Replacements(cluster, pair.before)];
    return this.uses().flatMap((use) => {
      const loss = this.lossFor(use);
      if (!loss || providers.isOutsideGit(loss.supply.ref)) return [];
      const { supply } = loss;
      const own = aboutDependency(stillNeededError(use, loss, this.successorOf(supply)), use.ref.name);
      const found = aboutLack(aboutLack(own, supply.ref), use.ref);
      const finding = supply.object ? aboutRemoval(found, refOf(supply.object.manifest)) : found;
      const doubt = loss.doubt ?? doubtAboutUse(use, cluster) ?? replacements.whyReplaced(supply, use);
      return doubt === undefined ? finding : lowered(finding, doubt);
    });
  }
}

/** Adds to the guard's other findings. A loss of data and the needs that it leaves unmet have one cause. */
export function withStillNeeded(
  findings: readonly Finding[],
  pair: ClusterPair,
  drivers: readonly EngineDriver[],
): Finding[] {
  const own = pair.cluster?.isOpenWorld ? new StillNeeded(pair, pair.cluster, drivers).findings() : [];
  const isRemoval = ({ code }: Finding): boolean => own.length > 0 && code === 'unsafe-removal';
  return [...findings.map((one) => (isRemoval(one) ? aboutRemoval(one, one.object) : one)), ...own];
}
