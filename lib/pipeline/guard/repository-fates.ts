import { isMarked } from '../../model/charts/handling';
import type { ObjectMarks, RepositoryUnit } from '../../model/cluster/stages';
import type { Manifest } from '../../model/kubernetes/manifest';
import { describeObject, refKey, refOf } from '../../model/kubernetes/ref';

// What an engine does when something leaves a unit of an existing repository.

export interface Aftermath {
  readonly type: 'deleted' | 'unpruned' | 'stays';
  /** For a unit that goes: the outermost one that takes it along. */
  readonly removed?: RepositoryUnit;
}

export class Fates {
  private readonly old: ReadonlyMap<string, RepositoryUnit>;
  private readonly now: ReadonlyMap<string, RepositoryUnit>;

  /** Each has the units of a whole entry. */
  constructor(before: readonly RepositoryUnit[], after: readonly RepositoryUnit[]) {
    [this.old, this.now] = [
      new Map(before.map((unit) => [unit.name, unit])),
      new Map(after.map((unit) => [unit.name, unit])),
    ];
  }

  parentOf({ parent }: RepositoryUnit): RepositoryUnit | undefined {
    return this.old.get(parent ?? '');
  }

  /** The unit that is in its place, or else in that of its nearest parent. */
  nearestSuccessor({ name, parent }: RepositoryUnit): RepositoryUnit | undefined {
    const above = this.old.get(parent ?? '');
    return this.now.get(name) ?? (above && this.nearestSuccessor(above));
  }

  /** Of an object with these marks that leaves `unit`. The old and the new settings may each be in force at that moment. */
  of(unit: RepositoryUnit, marks: ObjectMarks | undefined): Aftermath {
    const successor = this.now.get(unit.name);
    // An engine applies nothing of a unit that it cannot build.
    if (successor?.isDamaged || (successor && marks?.survivesPrune)) return { type: 'stays' };
    if (successor) return { type: unit.policy.prunes || successor.policy.prunes ? 'deleted' : 'unpruned' };
    const parent = this.old.get(unit.parent ?? '');
    if (!parent || !unit.sync || !unit.policy.cascades || unit.isSuspended || marks?.survivesCascade)
      return { type: 'stays' };
    const { type, removed = unit } = this.ofSync(unit.sync, parent);
    return { type, removed };
  }

  /** Of a sync that leaves `parent`. Helm deletes what leaves a release, whether the unit prunes or not. */
  ofSync(sync: Manifest, parent: RepositoryUnit): Aftermath {
    const key = refKey(refOf(sync));
    const { installation, handling } =
      parent.releases.find((one) => one.installation && one.content.inventory?.some((ref) => refKey(ref) === key)) ??
      {};
    if (!installation || !handling) return this.of(parent, parent.marksOf?.(sync));
    const successor = this.now.get(parent.name);
    if (installation.keepsObjects || isMarked(sync.metadata, handling.keptBy) || successor?.isDamaged)
      return { type: 'stays' };
    const next = successor?.releases.find((one) => one.installation?.key === installation.key);
    // A release that could not be rendered has a finding of its own.
    if (next) return { type: next.content.inventory ? 'deleted' : 'stays' };
    return this.of(parent, parent.objects.find(({ manifest }) => describeObject(manifest) === installation.key)?.marks);
  }
}
