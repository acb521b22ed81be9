// Compares what a cluster has with what it would get, and refuses what would lose something.

import { exceeds } from '../check/schema/quantity';
import { error, warning, type Finding, type Origin, type Subject } from '../model/finding';
import type { PlanRecord, UnitRecord } from '../model/plan-record';
import { describeRef, Ref, refAsCode, refFromKey, refKey } from '../model/ref';
import { STORAGE } from './fixed-fields';
import { fateOf, isGuarded, itemsOf, type Item } from './inventory';

const SHIP = 'Ship that, and wait until the cluster has applied it.';
const unitKey = ({ name }: UnitRecord): string => refKey(Ref.unit(name));

class Change {
  readonly findings: Finding[] = [];
  private readonly old: ReadonlyMap<string, Item>;
  private readonly items: ReadonlyMap<string, Item>;
  private readonly units: ReadonlyMap<string, UnitRecord>;

  constructor(
    private readonly before: PlanRecord,
    private readonly after: PlanRecord,
    private readonly originOf: (unit: string) => Origin,
  ) {
    this.old = itemsOf(before);
    this.items = itemsOf(after);
    this.units = new Map(after.units.map((unit) => [unit.name, unit]));
  }

  private declares(intent: 'remove' | 'abandon' | 'replace', key: string): boolean {
    return this.after[intent]?.includes(key) ?? false;
  }

  private subject({ kind = '', name = '', namespace }: Ref, unit: UnitRecord): Subject {
    return { origin: this.originOf(unit.name), manifest: { apiVersion: '', kind, metadata: { name, namespace } } };
  }

  private refuse(code: string, { ref, unit }: Pick<Item, 'ref' | 'unit'>, message: string, fix: string): void {
    this.findings.push(error(code, this.subject(ref, unit), message, fix));
  }

  /** A danger that the code has declared is still worth a line. */
  private allow(
    { ref, unit }: Pick<Item, 'ref' | 'unit'>,
    message: string,
    fix = 'Take the declaration out once the cluster has applied this.',
  ): void {
    this.findings.push(warning('declared-change', this.subject(ref, unit), message, fix));
  }

  private replacement(code: string, item: Item, message: string, consequence?: string): void {
    if (this.declares('replace', item.key)) this.allow(item, message, consequence);
    else
      this.refuse(code, item, message, `Undo the change, or declare cluster.allowReplacement(${refAsCode(item.ref)}).`);
  }

  private declaredRemoval(item: Item): void {
    const { unit, ref } = item;
    const successor = this.units.get(unit.name);
    if (fateOf(item, successor) === 'deleted') return this.allow(item, `${describeRef(ref)} will be deleted.`);
    const [cause, first] = item.isKept
      ? ['the cluster still has it marked to be kept', '']
      : successor
        ? [`"${unit.name}" does not prune`, ' Turn "prune" on.']
        : [
            `the engine leaves the objects of a removed unit`,
            ` Add ${refAsCode(Ref.unit(unit.name))} to allowRemoval.`,
          ];
    const fix = `Put it back for one commit, and keep the declaration.${first} ${SHIP} Then take it out.`;
    this.refuse('removal-phase', item, `${describeRef(ref)} would not be deleted, because ${cause}.`, fix);
  }

  private removal(item: Item): void {
    const { key, ref, unit } = item;
    const [what, code, successor] = [describeRef(ref), refAsCode(ref), this.units.get(unit.name)];
    if (this.declares('remove', key)) return this.declaredRemoval(item);
    const stays = fateOf(item, successor) === 'stays';
    if (this.declares('abandon', key)) {
      const namespaceKey = refKey(Ref.namespace(ref.namespace ?? ''));
      if (this.declares('remove', namespaceKey))
        this.refuse(
          'removal-phase',
          item,
          `${what} would be deleted with its namespace.`,
          'Abandon the namespace too.',
        );
      else if (!stays)
        this.refuse(
          'removal-phase',
          item,
          `${what} would be deleted, not abandoned.`,
          `Put it back, and give "${unit.name}" prune: false and no cascade. ${SHIP} Then take it out.`,
        );
      return;
    }
    if (!isGuarded(ref)) return;
    const twin =
      ref.kind === 'Release' &&
      [...this.items.values()].find(
        (other) => other.ref.kind === ref.kind && other.ref.name === ref.name && !this.old.has(other.key),
      );
    if (twin)
      return this.replacement(
        'reinstall',
        item,
        `Moving the release "${ref.name ?? ''}" from ${ref.namespace ?? ''} to ${twin.ref.namespace ?? ''} installs it anew, without its data.`,
      );
    const cause = successor ? `${what} is no longer in "${unit.name}"` : `"${unit.name}" is gone, and held ${what}`;
    const isLocked = !successor?.unread?.some((part) => !unit.unread?.includes(part));
    const fix = `To delete it, declare cluster.allowRemoval(${code}).\nTo leave it running, declare cluster.abandon(${code}).`;
    this.refuse(
      'unsafe-removal',
      item,
      `${cause}. ${stays ? 'Nothing would manage it any more.' : 'The engine would delete it.'}`,
      isLocked ? fix : `If it is in a folder that changed, run "keelson lock".\n${fix}`,
    );
  }

  private move(item: Item, { unit: target, isKept }: Item): void {
    const { unit, ref } = item;
    const successor = this.units.get(unit.name);
    const message = `${describeRef(ref)} moves from "${unit.name}" to "${target.name}"`;
    const staysMarked = isKept || !target.prune || this.after.moving?.includes(item.key);
    if (fateOf(item, successor) !== 'stays' || (successor?.prunesAdopted && !staysMarked)) {
      if (this.declares('replace', item.key)) return this.allow(item, `${message}, and may be deleted on the way.`);
      const fix = successor
        ? `First declare cluster.move([${refAsCode(ref)}], { from: '${unit.name}', phase: 'prepare' }). ${SHIP} Then set the phase to 'finish'.`
        : `First turn the cascade of "${unit.name}" off, under its old name. ${SHIP}`;
      return this.refuse('unsafe-move', item, `${message}. If "${unit.name}" reconciles first, it is deleted.`, fix);
    }
    const [oldName, whole] = [unit.splitFrom ?? unit.name, this.units.get(target.splitFrom ?? target.name)];
    if (successor || !isGuarded(ref) || whole?.name === oldName || whole?.movedFrom?.includes(oldName)) return;
    this.refuse(
      'unsafe-move',
      item,
      `${message}, and "${unit.name}" is gone.`,
      `If that is meant, set movedFrom: '${oldName}' on "${whole?.name ?? ''}".`,
    );
  }

  private fixedFields(item: Item, now: Item): void {
    for (const [field, was] of Object.entries(item.fixed)) {
      const value = now.fixed[field] ?? was;
      const isAllowed = field === STORAGE ? !exceeds(was, value) : value === was;
      if (isAllowed) continue;
      const change = `${describeRef(item.ref)}: ${field} changes${was.startsWith('#') || value.startsWith('#') ? '' : ` from ${was} to ${value}`}`;
      if (item.ref.kind?.endsWith('Release'))
        this.replacement('reinstall', item, `${change}, which installs the release anew.`);
      else
        this.replacement(
          'immutable-field',
          item,
          `${change}, which the API server refuses on a live object.`,
          'Delete the live object yourself once this has shipped. Until then its unit fails.',
        );
    }
  }

  /** What a chart no longer renders is deleted like anything else. */
  private chartContents(unit: UnitRecord): void {
    const now = this.after.units.flatMap(({ releases }) => releases);
    for (const { name, namespace, holds = [] } of unit.releases) {
      const kept = now.find((release) => release.name === name && release.namespace === namespace)?.holds;
      for (const key of kept ? holds.filter((held) => !kept.includes(held)) : []) {
        const item = { ref: refFromKey(key), unit };
        const message = `The chart of "${name}" no longer holds ${describeRef(item.ref)}, which the engine may delete.`;
        if (this.declares('remove', key)) this.allow(item, message);
        else
          this.refuse(
            'unsafe-removal',
            item,
            message,
            `Undo the change, or declare cluster.allowRemoval(${refAsCode(item.ref)}).`,
          );
      }
    }
  }

  private unit(unit: UnitRecord): void {
    const item = { key: unitKey(unit), ref: Ref.unit(unit.name), unit, isKept: false, fixed: {} };
    const successor = this.units.get(unit.name);
    const isRenamed = this.after.units.some(({ movedFrom }) => movedFrom?.includes(unit.splitFrom ?? unit.name));
    if (successor) return;
    if (this.declares('remove', item.key)) return this.declaredRemoval(item);
    if (unit.cascades && unit.unread?.length) {
      return this.refuse(
        'unsafe-removal',
        item,
        `Removing "${unit.name}" deletes content that Keelson cannot read.`,
        `Declare cluster.allowRemoval(${refAsCode(item.ref)}).`,
      );
    }
    const left = unit.objects
      .filter((key) => !this.items.has(key) && !isGuarded(refFromKey(key)))
      .map((key) => describeRef(refFromKey(key)));
    const all = [...left, ...(isRenamed ? [] : (unit.unread ?? []))];
    if (unit.cascades || all.length === 0 || this.declares('abandon', item.key)) return;
    const fix = `To delete them, put the unit back for one commit with cluster.allowRemoval(${refAsCode(item.ref)}), or delete them by hand.`;
    this.findings.push(
      warning(
        'left-behind',
        this.subject(item.ref, unit),
        `"${unit.name}" is gone, and these stay in the cluster: ${all.join(', ')}.`,
        fix,
      ),
    );
  }

  review(): Finding[] {
    for (const item of this.old.values()) {
      const now = this.items.get(item.key);
      if (!now) this.removal(item);
      else if (now.unit.name !== item.unit.name) this.move(item, now);
      if (now) this.fixedFields(item, now);
    }
    for (const unit of this.before.units) {
      this.chartContents(unit);
      this.unit(unit);
    }
    return this.findings;
  }
}

export function guardCluster(
  before: PlanRecord,
  after: PlanRecord,
  originOf = (unit: string): Origin => ({ path: `${after.name}/${unit}` }),
): Finding[] {
  return new Change(before, after, originOf).review();
}

/** For a cluster's folder that the fleet no longer writes. */
export function droppedCluster(
  { name }: PlanRecord,
  directory: string,
  removed: readonly string[],
  isInFleet: boolean,
): Finding {
  const subject = { origin: { path: name } };
  if (removed.includes(name)) {
    return warning(
      'declared-change',
      subject,
      `The folder ${directory} of "${name}" will be deleted. The cluster keeps running what it has.`,
      'Stop its engine with "cdktf destroy".',
    );
  }
  const message = `${isInFleet ? `"${name}" has a new directory` : `The cluster "${name}" has left the fleet`}, so ${directory} would be deleted while its engine follows it.`;
  return error(
    'dropped-cluster',
    subject,
    message,
    `Put it back; or destroy its stack, and add '${name}' to the fleet's "removedClusters".`,
  );
}
