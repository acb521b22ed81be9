import { releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { Release, RepositoryUnit } from '../../model/cluster/stages';
import type { Code } from '../../model/findings/codes';
import type { Finding, Origin } from '../../model/findings/finding';
import type { UnitRecord } from '../../model/formats/plan-record';
import { isHarmlessKind } from '../../model/kubernetes/data-kinds';
import { describeObject, describeRef, Ref, refFromKey, refKey, refOf } from '../../model/kubernetes/ref';
import { objectsInChart } from '../charts/objects';
import { reviewAddresses } from './addresses';
import { Change, PUSH_AND_WAIT } from './change';
import { reviewChartContents } from './chart-contents';
import { reviewFields } from './field-changes';
import { type Item, releaseKeyOf, unitItem } from './inventory';
import { type Aftermath, Fates } from './repository-fates';
import { repositoryRecord, type RepositoryRecord } from './repository-record';

// The change guard for an existing repository. No code can declare a change there, so the advice is in the engine's terms.

/** One cluster in two commits. */
export interface ClusterPair {
  readonly name: string;
  readonly before: readonly RepositoryUnit[];
  readonly after: readonly RepositoryUnit[];
  readonly fates: Fates;
  /** The units of the whole entry, in both commits. */
  readonly all: readonly RepositoryUnit[];
}

const TWO_STEPS = `${PUSH_AND_WAIT} Then make this change.`;

function meant(code: Code, { kind, name }: Ref): string {
  return `If it is meant, suppress it in .keelsonrc for this commit: { code: ${code}, kind: ${kind ?? ''}, name: ${JSON.stringify(name ?? '')}, reason: … }.`;
}

class RepositoryGuard {
  private readonly change: Change;
  private readonly old: RepositoryRecord;
  private readonly now: RepositoryRecord;
  /** The keys of all that the cluster gets now, also inside charts. */
  private readonly present: ReadonlySet<string>;

  constructor(private readonly pair: ClusterPair) {
    const { name, before, after, all } = pair;
    [this.old, this.now] = [repositoryRecord(name, before, all), repositoryRecord(name, after, all)];
    const originOf = (unit: string, ref: Ref): Origin =>
      (
        this.now.subjects.get(refKey(ref)) ??
        after.find((one) => one.name === unit) ??
        this.old.subjects.get(refKey(ref)) ??
        before.find((one) => one.name === unit)
      )?.origin ?? { path: unit };
    this.change = new Change(this.old.plan, this.now.plan, {
      originOf,
      adviceOf: (code, ref, unit) => `${this.wayOut(code, unit)}\n${meant(code, ref)}`,
    });
    this.present = new Set([
      ...this.now.subjects.keys(),
      ...releasesOf(this.now.plan).flatMap(({ holds = [] }) => holds),
    ]);
  }

  private unitNamed(name: string): RepositoryUnit | undefined {
    return this.pair.before.find((unit) => unit.name === name);
  }

  private wayOut(code: Code, name: string): string {
    const [unit, isGone] = [this.unitNamed(name), !this.change.units.has(name)];
    if (code === 'stale-lock') return 'Run "keelson lock".';
    if (code === 'immutable-field')
      return `Undo the change, or give the object a new name. For a Job, ${unit?.advice?.replace ?? 'delete the live one'}.`;
    if (code !== 'unsafe-removal' && code !== 'unsafe-move') return 'Undo the change.';
    return `To keep it, first ${(isGone ? unit?.advice?.keepUnit : unit?.advice?.keepObject) ?? 'turn pruning off'}. ${TWO_STEPS}`;
  }

  private fateOf(item: Item, marks = (this.old.subjects.get(item.key) as PlannedObject | undefined)?.marks): Aftermath {
    const unit = this.unitNamed(item.unit.name);
    // An engine leaves what it has applied to a cluster that is no longer the unit's destination.
    const hasMovedAway =
      unit && !this.change.units.has(unit.name) && this.pair.fates.nearestSuccessor(unit)?.name === unit.name;
    return unit && !hasMovedAway ? this.pair.fates.of(unit, marks) : { type: 'stays' };
  }

  private reportLoss(item: Item, what: string, { type, removed }: Aftermath, isCertain: boolean): void {
    const [{ change }, unit] = [this, this.unitNamed(item.unit.name)];
    const cause = removed
      ? `"${removed.name}" is gone, and deleting it cascades to ${what}`
      : `${what} is no longer in "${item.unit.name}"`;
    const hasGaps =
      unit &&
      this.pair.fates
        .nearestSuccessor(unit)
        ?.unread.some((part) => !unit.unread.some(({ what: old }) => old === part.what));
    if (type === 'unpruned' && isCertain)
      change.warn(
        'unsafe-removal',
        item,
        `${cause}. It stays until somebody prunes, which then deletes it.`,
        'Make sure that this is meant.',
      );
    else if (type !== 'deleted') return;
    else if (hasGaps)
      change.warn(
        'unjudged-change',
        item,
        `${cause}, unless a part that could not be read has it.`,
        'Run "keelson lock", or pass --source.',
      );
    else if (isCertain)
      change.refuse('unsafe-removal', item, `${cause}. The engine would delete it with its data.`, '');
    else
      change.warn(
        'unknown-removal',
        item,
        `${cause}. Keelson does not know whether that deletes data.`,
        'Make sure that this is meant.',
      );
  }

  /** The release goes with the engine's object for it, if it has one. */
  private reviewRelease(item: Item, release: Release): void {
    const record = item.unit.releases.find((one) => releaseKeyOf(one) === item.key);
    const unit = this.unitNamed(item.unit.name);
    const holder =
      release.installation &&
      unit?.objects.find(({ manifest }) => describeObject(manifest) === release.installation?.key);
    const what = `the Helm release "${release.name}"`;
    if (!record?.holds) return this.reportLoss(item, what, this.fateOf(item, holder?.marks), false);
    for (const key of record.holds.filter(
      (one) => !this.present.has(one) && record.contents?.[one]?.watched?.kept === undefined,
    )) {
      const ref = refFromKey(key);
      const [object] = objectsInChart(release, ({ manifest }) => refKey(refOf(manifest)) === key);
      // The PVCs of a StatefulSet stay, unless it says otherwise.
      const isCertain = ref.kind !== 'StatefulSet' || record.contents?.[key]?.watched?.whenDeleted === 'Delete';
      this.reportLoss(
        { ...item, ref },
        `${describeRef(ref)} of ${what}`,
        this.fateOf(item, holder ? holder.marks : object && unit?.marksOf?.(object.manifest)),
        isCertain,
      );
    }
  }

  private reviewItem(item: Item): void {
    const [{ change }, subject] = [this, this.old.subjects.get(item.key)];
    const now = change.items.get(item.key);
    if (now) reviewFields(change, item, now);
    if (
      now &&
      now.unit.name !== item.unit.name &&
      item.isGuarded &&
      item.ref.kind !== 'Release' &&
      this.fateOf(item).type === 'deleted'
    ) {
      const message = `${describeRef(item.ref)} moves from "${item.unit.name}" to "${now.unit.name}". If the engine gets to "${item.unit.name}" first, it deletes the object.`;
      if (item.holdsData || item.ref.kind === 'HelmRelease') change.refuse('unsafe-move', item, message, '');
      else change.warn('unsafe-move', item, message, this.wayOut('unsafe-move', item.unit.name));
    }
    if (!subject || this.present.has(item.key)) return;
    if ('chart' in subject) this.reviewRelease(item, subject);
    else if (!subject.engineObject && (item.isGuarded || !isHarmlessKind(item.ref)))
      this.reportLoss(item, describeRef(item.ref), this.fateOf(item), item.holdsData);
  }

  /** A unit that is deleted takes the objects of its charts along, even if another unit has the same release. */
  private reviewMovedRelease(item: Item): void {
    const [now, release] = [this.change.items.get(item.key), this.old.subjects.get(item.key)];
    if (
      !now ||
      now.unit.name === item.unit.name ||
      !release ||
      !('chart' in release) ||
      release.installation ||
      this.fateOf(item).type !== 'deleted'
    )
      return;
    const holds = item.unit.releases.find((one) => releaseKeyOf(one) === item.key)?.holds;
    const message = `The Helm release "${release.name}" moves from "${item.unit.name}" to "${now.unit.name}". The engine may delete its objects on the way`;
    if (holds?.length)
      this.change.refuse('unsafe-move', item, `${message}, such as ${describeRef(refFromKey(holds[0] ?? ''))}.`, '');
    else if (!holds) this.change.warn('unsafe-move', item, `${message}.`, this.wayOut('unsafe-move', item.unit.name));
  }

  private reviewUnread(record: UnitRecord, { unread, sync }: RepositoryUnit): void {
    const item = unitItem(record);
    if (unread[0] && sync && !this.change.units.has(record.name))
      this.reportLoss(item, `${unread[0].what}, which was not read`, this.fateOf(item), false);
  }

  run(): Finding[] {
    const { change } = this;
    for (const item of change.old.values()) {
      this.reviewItem(item);
      this.reviewMovedRelease(item);
    }
    for (const record of this.old.plan.units) {
      const unit = this.unitNamed(record.name);
      if (unit) this.reviewUnread(record, unit);
      if (!unit || !this.pair.fates.nearestSuccessor(unit)?.isDamaged) reviewChartContents(change, record);
    }
    reviewAddresses(change);
    // An object may move between a chart and the files of its unit.
    const isStillThere = ({ code, object }: Finding): boolean =>
      code === 'unsafe-removal' &&
      [...this.now.subjects.keys()].some((key) =>
        key.endsWith(`/${object?.kind ?? ''}/${object?.namespace ?? ''}/${object?.name ?? ''}`),
      );
    return change.findings.filter((finding) => !isStillThere(finding));
  }
}

export const guardRepository = (pair: ClusterPair): Finding[] => new RepositoryGuard(pair).run();
