import { isDeepStrictEqual } from 'node:util';
import { isMarked } from '../../model/charts/handling';
import type { PlannedObject } from '../../model/cluster/spec';
import type { ObjectMarks, Release, RepositoryCluster, RepositoryUnit } from '../../model/cluster/stages';
import { groupBy } from '../../model/collections';
import type { Code } from '../../model/findings/codes';
import type { Finding, Origin } from '../../model/findings/finding';
import type { UnitRecord } from '../../model/formats/plan-record';
import { isHarmlessKind } from '../../model/kubernetes/data-kinds';
import { describeObject, describeRef, Ref, refFromKey, refKey, refOf } from '../../model/kubernetes/ref';
import { objectsInChart, ownNamespaceOf } from '../charts/objects';
import { reviewAddresses } from './addresses';
import { Change } from './change';
import { movesToCrdsFolder, reviewChartContents } from './chart-contents';
import { isJobWithNewName } from './chart-templates';
import { deletedSyncs } from './deleted-syncs';
import { reviewFields } from './field-changes';
import { leavesItsData } from './holds-data';
import { type Item, releaseKeyOf, unitItem } from './inventory';
import { onlyAtInstall } from './only-at-install';
import { aboutFixedField, AS_HELM_HOOK, meant, TWO_STEPS } from './repository-advice';
import { type Aftermath, Fates } from './repository-fates';
import { repositoryRecord, type RepositoryRecord } from './repository-record';
import { applierOf, isLeftAlone } from './repository-units';
import { reviewFieldsWithVariables } from './unread-variables';

// The change guard for an existing repository. No code can declare a change there, so the advice is in the engine's terms.

/** One cluster in two commits. */
export interface ClusterPair {
  readonly name: string;
  readonly destination: string;
  readonly before: readonly RepositoryUnit[];
  readonly after: readonly RepositoryUnit[];
  /** As the later commit has it. Absent if the entry no longer deploys there. */
  readonly cluster?: RepositoryCluster;
  readonly fates: Fates;
  /** The units of the whole entry, in both commits. */
  readonly all: readonly RepositoryUnit[];
  /** Whether the later commit has a folder. */
  readonly hasFolder: (path: string) => boolean;
}

const asObject = (one: PlannedObject | Release | undefined): PlannedObject | undefined =>
  one && 'chart' in one ? undefined : one;

/** A hook is meant to be made anew each time, and has no wave. */
function isReplacedForEdit(was: PlannedObject | undefined, now: PlannedObject | undefined): boolean {
  const isForced = was?.marks?.wave !== undefined && /^(always|if-accepted)$/.test(was.marks.recreation ?? '');
  return isForced && now !== undefined && !isDeepStrictEqual(was.manifest, now.manifest);
}

class RepositoryGuard {
  private readonly change: Change;
  private readonly old: RepositoryRecord;
  private readonly now: RepositoryRecord;
  /** For all that the cluster gets now, also inside charts: who applies it. */
  private readonly appliers = new Map<string, string>();
  /** The name of each unit with the key of each object that it has now. */
  private readonly kept = new Set<string>();
  /** The keys of the objects that Helm deletes, because they leave a release that stays. */
  private readonly leavingRelease = new Set<string>();
  /** For each object in Git before: the units that applied it. */
  private readonly owners: ReadonlyMap<string, readonly { object: PlannedObject; unit: UnitRecord }[]>;

  constructor(private readonly pair: ClusterPair) {
    const { name, before, after, all, fates } = pair;
    const { oldSyncs } = fates;
    [this.old, this.now] = [
      repositoryRecord(name, before, all, oldSyncs),
      repositoryRecord(name, after, all, oldSyncs),
    ];
    const originOf = (unit: string, ref: Ref): Origin =>
      (
        this.now.subjects.get(refKey(ref)) ??
        after.find((one) => one.name === unit) ??
        this.old.subjects.get(refKey(ref)) ??
        before.find((one) => one.name === unit)
      )?.origin ?? { path: unit };
    this.change = new Change(this.old.plan, this.now.plan, {
      originOf,
      getsNewName: (key) => isJobWithNewName(key, after),
      adviceOf: (code, ref, unit) => `${this.wayOut(code, unit, ref)}\n${meant(code, ref)}`,
    });
    const owned = this.old.plan.units.flatMap(
      (unit, index) => before[index]?.objects.map((object) => ({ object, unit })) ?? [],
    );
    this.owners = groupBy(owned, ({ object }) => refKey(refOf(object.manifest)));
    for (const unit of after) {
      for (const { manifest, marks } of unit.objects) {
        const key = refKey(refOf(manifest));
        // A unit does not take over an object that it leaves alone.
        if (!isLeftAlone(marks)) this.appliers.set(key, unit.name);
        this.kept.add(`${unit.name} ${key}`);
      }
      for (const release of unit.releases)
        for (const key of [...(release.content.inventory ?? []), ...ownNamespaceOf(release)].map(refKey))
          this.appliers.set(key, applierOf(release, unit.name));
    }
  }

  private unitNamed(name: string): RepositoryUnit | undefined {
    return this.pair.before.find((unit) => unit.name === name);
  }

  private wayOut(code: Code, name: string, ref: Ref): string {
    const [unit, isGone] = [this.unitNamed(name), !this.change.units.has(name)];
    if (code === 'stale-lock') return 'Run "keelson lock".';
    const isInRelease =
      this.leavingRelease.has(refKey(ref)) ||
      (!this.old.subjects.has(refKey(ref)) && unit?.releases.some(({ installation }) => installation) === true);
    if (code === 'immutable-field') return aboutFixedField(ref, isInRelease ? AS_HELM_HOOK : unit?.advice?.replace);
    if (code !== 'unsafe-removal' && code !== 'unsafe-move') return 'Undo the change.';
    if (isInRelease && !isGone && ref.kind !== 'Unit')
      return `To keep it, first release a new version of the chart that annotates it with helm.sh/resource-policy: keep. ${TWO_STEPS}`;
    return `To keep it, first ${(isGone ? unit?.advice?.keepUnit : unit?.advice?.keepObject) ?? 'turn pruning off'}. ${TWO_STEPS}`;
  }

  private fateOf(item: Item, marks?: ObjectMarks): Aftermath {
    const unit = this.unitNamed(item.unit.name);
    // An engine leaves what it has applied to a cluster that is no longer the unit's destination.
    const hasMovedAway =
      unit && !this.change.units.has(unit.name) && this.pair.fates.nearestSuccessor(unit)?.name === unit.name;
    return unit && !hasMovedAway ? this.pair.fates.of(unit, marks) : { type: 'stays' };
  }

  /** Until it is fetched, the dependency that had the object is a release of its own. */
  private isUnfetchedHome(release: Release, { key, ref }: Item): boolean {
    const { isDependency, content, options, chart } = release;
    if (!isDependency || content.inventory || releaseKeyOf(release) !== key) return false;
    const whole = this.old.subjects.get(key) as Release;
    const [object] = objectsInChart(whole, ({ manifest }) => refKey(refOf(manifest)) === refKey(ref));
    return object?.source?.template.startsWith(`charts/${options?.alias ?? chart.name}/`) === true;
  }

  private reportLoss(item: Item, what: string, { type, removed }: Aftermath, isCertain: boolean): void {
    if (type === 'stays' || (type === 'unpruned' && !isCertain)) return;
    const [{ change }, unit] = [this, this.unitNamed(item.unit.name)];
    const cause = removed
      ? `"${removed.name}" is gone, and deleting it cascades to ${what}`
      : `${what} is no longer in "${item.unit.name}"`;
    const successor = unit && this.pair.fates.nearestSuccessor(unit);
    const isNewAndUnread = ({ name, content }: Release): boolean =>
      !content.inventory && !unit?.releases.some((old) => old.name === name);
    // A chart brings a project's CRDs under the same names, which does not hold for its other objects.
    const hasGaps =
      successor?.unread.some((part) => !unit?.unread.some(({ what: old }) => old === part.what)) === true ||
      successor?.releases.some((release) => this.isUnfetchedHome(release, item)) === true ||
      (item.ref.kind === 'CustomResourceDefinition' && successor?.releases.some(isNewAndUnread) === true);
    if (hasGaps)
      change.warn(
        'unjudged-change',
        item,
        `${cause}, unless a part that could not be read has it.`,
        'Run "keelson lock", or pass --source.',
      );
    else if (type === 'unpruned')
      change.warn(
        'unsafe-removal',
        item,
        unit?.advice?.forgetsUnpruned && !removed
          ? `${cause}. It stays on the cluster, and the engine no longer manages it.`
          : `${cause}. It stays until somebody prunes, which then deletes it.`,
        'Make sure that this is meant.',
      );
    else if (item.watched.reclaimPolicy === 'Retain')
      change.refuse(
        'unsafe-removal',
        item,
        `${cause}. The engine would delete it. Its data stays, but no PVC can reach it.`,
        '',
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

  private reviewMove(item: Item, from: string, to: string, isCertain: boolean): void {
    const message = `${describeRef(item.ref)} moves from "${from}" to "${to}". The engine may delete it on the way.`;
    if (isCertain) this.change.refuse('unsafe-move', item, message, '');
    else this.change.warn('unsafe-move', item, message, this.wayOut('unsafe-move', item.unit.name, item.ref));
  }

  /** What becomes of the objects in a chart, whether its release stays, moves or goes. */
  private reviewRelease(item: Item, release: Release): void {
    const record = item.unit.releases.find((one) => releaseKeyOf(one) === item.key);
    const [unit, now] = [this.unitNamed(item.unit.name), this.change.items.get(item.key)];
    const successor = this.now.subjects.get(item.key) as Release | undefined;
    const [applier, next] = [
      applierOf(release, item.unit.name),
      now && successor && applierOf(successor, now.unit.name),
    ];
    const holder = release.installation && unit?.objects.find(({ manifest }) => describeObject(manifest) === applier);
    const what = `the Helm release "${release.name}"`;
    if (!record?.holds) {
      const fate = this.fateOf(item, holder?.marks);
      if (next === undefined) this.reportLoss(item, what, fate, false);
      else if (next !== applier && fate.type === 'deleted') this.reviewMove(item, applier, next, false);
      return;
    }
    // Without its objects, a change of the release is reported as one that could not be judged.
    if (next === applier && !successor?.content.inventory) return;
    if (holder && successor && next === applier)
      this.change.findings.push(...onlyAtInstall(release, successor, record));
    const held = [...record.holds, ...(successor && !successor.render ? [] : ownNamespaceOf(release).map(refKey))];
    const later = now?.unit.releases.find((one) => releaseKeyOf(one) === item.key);
    const isDisowned = (key: string): boolean => next === applier && movesToCrdsFolder(key, record, later);
    for (const key of held.filter((one) => this.appliers.get(one) !== applier || isDisowned(one))) {
      const [ref, watched] = [refFromKey(key), record.contents?.[key]?.watched];
      const [object] = objectsInChart(release, ({ manifest }) => refKey(refOf(manifest)) === key);
      const isKept =
        watched?.kept !== undefined || (object && isMarked(object.manifest.metadata, release.handling.keptBy));
      if ((isKept || release.installation?.keepsObjects) && (holder ?? !object)) continue;
      if (object && leavesItsData(object.manifest)) continue;
      if (holder && next === applier) this.leavingRelease.add(key);
      if (isDisowned(key)) {
        const message = `The chart of ${what} moves ${describeRef(ref)} into its crds folder, which is no part of a release. Helm would delete that CRD with its data.`;
        this.change.refuse('unsafe-removal', { ...item, ref }, message, '');
        continue;
      }
      const fate =
        holder && next === applier
          ? ({ type: 'deleted' } as const)
          : this.fateOf(item, holder ? holder.marks : object && unit?.marksOf?.(object.manifest));
      // The PVCs of a StatefulSet stay, unless it says otherwise.
      const [isCertain, to] = [
        ref.kind !== 'StatefulSet' || watched?.whenDeleted === 'Delete',
        this.appliers.get(key) ?? (successor?.content.inventory ? undefined : next),
      ];
      if (to === undefined)
        this.reportLoss({ ...item, ref, watched: watched ?? {} }, `${describeRef(ref)} of ${what}`, fate, isCertain);
      else if (fate.type === 'deleted') this.reviewMove({ ...item, ref }, applier, to, isCertain);
    }
  }

  private reviewItem(item: Item): void {
    const [{ change }, subject] = [this, this.old.subjects.get(item.key)];
    const [now, successor] = [change.items.get(item.key), this.now.subjects.get(item.key)];
    const before = change.findings.length;
    const [old, fresh] = [subject, successor].map(asObject);
    if (now && !fresh?.marks?.isFrozen) {
      if (old && fresh) reviewFieldsWithVariables(change, [item, now], [old, fresh]);
      else reviewFields(change, item, now);
    }
    if (item.holdsData && change.findings.length === before && isReplacedForEdit(old, fresh)) {
      const message = `${describeRef(item.ref)} changes, and is replaced by force. The engine would delete it with its data.`;
      change.refuse('data-loss', item, message, '');
    }
    if (!subject) return;
    if ('chart' in subject) return this.reviewRelease(item, subject);
    // Of several units that apply one object, each may be the one that deletes it.
    const count = change.findings.length;
    for (const { object, unit } of this.owners.get(item.key) ?? [])
      if (change.findings.slice(count).every(({ severity }) => severity !== 'error'))
        this.reviewObject({ ...item, unit }, object);
  }

  private reviewObject(item: Item, { marks, engineObject, manifest }: PlannedObject): void {
    if (this.kept.has(`${item.unit.name} ${item.key}`) || leavesItsData(manifest)) return;
    const [to, fate] = [this.appliers.get(item.key), this.fateOf(item, marks)];
    if (to !== undefined && to !== item.unit.name && item.isGuarded && fate.type === 'deleted')
      this.reviewMove(item, item.unit.name, to, item.holdsData || item.ref.kind === 'HelmRelease');
    else if (to === undefined && !engineObject && (item.isGuarded || !isHarmlessKind(item.ref)))
      this.reportLoss(item, describeRef(item.ref), fate, item.holdsData);
  }

  private reviewUnread(record: UnitRecord, { unread, sync, isDamaged }: RepositoryUnit): void {
    const item = unitItem(record);
    if (isDamaged && !this.pair.after.some((one) => one.name === record.name && one.isDamaged))
      this.change.warn(
        'unjudged-change',
        item,
        `"${record.name}" does not build in the earlier commit, so the guard could not judge what this change deletes.`,
        'Pass the last commit in which it builds as --base. The cluster still has what that commit gave it.',
      );
    if (unread[0] && sync && !this.change.units.has(record.name))
      this.reportLoss(item, `${unread[0].what}, which was not read`, this.fateOf(item), false);
  }

  run(): Finding[] {
    const { change } = this;
    for (const item of change.old.values()) this.reviewItem(item);
    change.findings.push(...deletedSyncs(this.pair, this.old));
    for (const record of this.old.plan.units) {
      const unit = this.unitNamed(record.name);
      if (unit) this.reviewUnread(record, unit);
      if (!unit || !this.pair.fates.nearestSuccessor(unit)?.isDamaged) reviewChartContents(change, record, false);
    }
    reviewAddresses(change);
    return change.findings;
  }
}

export const guardRepository = (pair: ClusterPair): Finding[] => new RepositoryGuard(pair).run();
