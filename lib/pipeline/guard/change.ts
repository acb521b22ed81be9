import type { Code } from '../../model/findings/codes';
import { error, type Finding, type Origin, type Subject, warning } from '../../model/findings/finding';
import type { LeftBehind } from '../../model/formats/left-behind';
import type { PlanRecord, UnitRecord } from '../../model/formats/plan-record';
import { Ref, refAsCode, refKey } from '../../model/kubernetes/ref';
import { declaredName, type Fate, fateOf, type Item, itemsOf } from './inventory';

export const PUSH_AND_WAIT = 'Commit and push that, and wait until the cluster has applied it.';

export interface Place {
  readonly ref: Ref;
  readonly unit: Pick<UnitRecord, 'name'>;
  readonly note?: string;
}

export interface ChangeContext {
  readonly originOf?: (unit: string, ref: Ref) => Origin;
  /** Set where no code can declare a change: the advice to give in place of a declaration. */
  readonly adviceOf?: (code: Code, ref: Ref, unit: string) => string;
  /** Whether the object with that key, which is in a chart, has another name after each upgrade. */
  readonly getsNewName?: (key: string) => boolean;
  /** What the cluster was running outside the code before this change. */
  readonly leftBehind?: readonly LeftBehind[];
  /** The keys of what a reverted commit had added. */
  readonly takenBack?: ReadonlySet<string>;
}

/** Two versions of one cluster, and what has been found about the step from one to the other. */
export class Change {
  readonly findings: Finding[] = [];
  /** What this step leaves running with no word of it in the code. */
  readonly leftBehind: LeftBehind[] = [];
  readonly old: ReadonlyMap<string, Item>;
  readonly items: ReadonlyMap<string, Item>;
  readonly units: ReadonlyMap<string, UnitRecord>;

  constructor(
    readonly before: PlanRecord,
    readonly after: PlanRecord,
    readonly context: ChangeContext,
  ) {
    this.old = itemsOf(before);
    this.items = itemsOf(after);
    this.units = new Map(after.units.map((unit) => [unit.name, unit]));
  }

  declares(intent: 'remove' | 'abandon' | 'replace', key: string): boolean {
    if (this.after[intent]?.includes(key)) return true;
    // The commit that deletes the code may take the declaration with it.
    return intent === 'remove' && (this.before.remove?.includes(key) ?? false) && !this.declares('abandon', key);
  }

  /** Whether the unit is gone, and a declaration for the whole of it says what becomes of its content. */
  declaresUnit(intent: 'remove' | 'abandon', unit: UnitRecord): boolean {
    const names = [unit.name, declaredName(unit)];
    return !this.units.has(unit.name) && names.some((name) => this.declares(intent, refKey(Ref.unit(name))));
  }

  isTakenBack(key: string): boolean {
    return this.context.takenBack?.has(key) ?? false;
  }

  deletesNamespace(name = ''): boolean {
    const item = this.old.get(refKey(Ref.namespace(name)));
    return item !== undefined && !this.items.has(item.key) && this.fateOf(item) === 'deleted';
  }

  /** Of an item that leaves the code. */
  fateOf(item: Item): Fate {
    const { namespace } = item.ref;
    return namespace && this.deletesNamespace(namespace) ? 'deleted' : fateOf(item, this.units.get(item.unit.name));
  }

  private subject({ ref, unit, note }: Place): Subject {
    const { kind = '', name = '', namespace } = ref;
    const origin = this.context.originOf?.(unit.name, ref) ?? { path: `${this.after.name}/${unit.name}` };
    return { origin, note, manifest: { apiVersion: '', kind, metadata: { name, namespace } } };
  }

  refuse(code: Code, place: Place, message: string, fix: string): void {
    this.findings.push(
      error(code, this.subject(place), message, this.context.adviceOf?.(code, place.ref, place.unit.name) ?? fix),
    );
  }

  warn(code: Code, place: Place, message: string, fix: string): void {
    this.findings.push(warning(code, this.subject(place), message, fix));
  }

  /** A danger that the code has declared is still worth a line. */
  allow(place: Place, message: string, fix = 'Take the declaration out once the cluster has applied this.'): void {
    this.warn('declared-change', place, message, fix);
  }

  replacement(code: Code, item: Item, message: string, consequence?: string): void {
    if (this.declares('replace', item.key)) this.allow(item, message, consequence);
    else
      this.refuse(code, item, message, `Undo the change, or declare cluster.allowReplacement(${refAsCode(item.ref)}).`);
  }
}
