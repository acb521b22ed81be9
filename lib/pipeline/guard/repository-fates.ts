import { isMarked } from '../../model/charts/handling';
import type { ObjectMarks, Release, RepositoryUnit } from '../../model/cluster/stages';
import type { Manifest } from '../../model/kubernetes/manifest';
import { describeObject, refKey, refOf } from '../../model/kubernetes/ref';
import { syncKeysOf } from './repository-units';

// What an engine does when something leaves a unit of an existing repository.

export interface Aftermath {
  readonly type: 'deleted' | 'unpruned' | 'stays';
  /** For a unit that goes: the outermost one that takes it along. */
  readonly removed?: RepositoryUnit;
}

const UNMARKED: Manifest = { apiVersion: '', kind: '', metadata: { name: '' } };

/** The release that the engine installs, and that renders `sync`. */
const releaseWith = (sync: Manifest, unit: RepositoryUnit | undefined): Release | undefined =>
  unit?.releases.find(
    ({ installation, content }) =>
      installation && content.inventory?.some((ref) => refKey(ref) === refKey(refOf(sync))),
  );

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
    if (successor?.isDamaged) return { type: 'stays' };
    if (successor) {
      const inForce = marks?.isKeptByUnit ? successor.marksOf?.(UNMARKED) : marks;
      if (inForce?.needsApproval?.prune) return { type: 'unpruned' };
      if (inForce?.survivesPrune) return { type: 'stays' };
      return { type: unit.policy.prunes || successor.policy.prunes ? 'deleted' : 'unpruned' };
    }
    const parent = this.old.get(unit.parent ?? '');
    const survives = marks?.survivesCascade === true && !marks.needsApproval?.cascade;
    if (!parent || !unit.sync || !unit.policy.cascades || unit.isSuspended || survives) return { type: 'stays' };
    const { type, removed = unit } = this.ofSync(unit.sync, parent);
    return { type: type === 'deleted' && marks?.needsApproval?.cascade ? 'unpruned' : type, removed };
  }

  /** Whether another unit or another release applies the sync of a unit that stays. */
  hasNewApplier(unit: RepositoryUnit): boolean {
    const applierOf = ({ sync, parent = '' }: RepositoryUnit, units: typeof this.old): string =>
      `${parent} ${(sync && releaseWith(sync, units.get(parent))?.installation?.key) ?? ''}`;
    const successor = this.now.get(unit.name);
    return successor !== undefined && applierOf(unit, this.old) !== applierOf(successor, this.now);
  }

  /** The units of the later commit. */
  get successors(): RepositoryUnit[] {
    return [...this.now.values()];
  }

  /** The keys of the syncs that were followed in the earlier commit. */
  get oldSyncs(): ReadonlySet<string> {
    return syncKeysOf([...this.old.values()]);
  }

  /** Of a sync that leaves `parent`. Helm deletes what leaves a release, whether the unit prunes or not. */
  ofSync(sync: Manifest, parent: RepositoryUnit): Aftermath {
    const [release, successor] = [releaseWith(sync, parent), this.now.get(parent.name)];
    if (!release?.installation) return this.of(parent, parent.marksOf?.(sync));
    const { key, keepsObjects } = release.installation;
    if (keepsObjects || isMarked(sync.metadata, release.handling.keptBy) || successor?.isDamaged)
      return { type: 'stays' };
    const next = successor?.releases.find((one) => one.installation?.key === key);
    // A release that could not be rendered has a finding of its own.
    if (next) return { type: next.content.inventory && releaseWith(sync, successor) !== next ? 'deleted' : 'stays' };
    return this.of(parent, parent.objects.find(({ manifest }) => describeObject(manifest) === key)?.marks);
  }
}
