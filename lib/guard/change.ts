import { error, warning, type Finding, type Origin, type Subject } from '../model/finding';
import type { PlanRecord, UnitRecord } from '../model/plan-record';
import { refAsCode, type Ref } from '../model/ref';
import { itemsOf, type Item } from './inventory';

export const SHIP = 'Ship that, and wait until the cluster has applied it.';

type Place = Pick<Item, 'ref' | 'unit'>;

/** Two versions of one cluster, and what has been found about the step from one to the other. */
export class Change {
  readonly findings: Finding[] = [];
  readonly old: ReadonlyMap<string, Item>;
  readonly items: ReadonlyMap<string, Item>;
  readonly units: ReadonlyMap<string, UnitRecord>;

  constructor(
    readonly before: PlanRecord,
    readonly after: PlanRecord,
    private readonly originOf: (unit: string) => Origin,
  ) {
    this.old = itemsOf(before);
    this.items = itemsOf(after);
    this.units = new Map(after.units.map((unit) => [unit.name, unit]));
  }

  declares(intent: 'remove' | 'abandon' | 'replace', key: string): boolean {
    return this.after[intent]?.includes(key) ?? false;
  }

  private subject({ kind = '', name = '', namespace }: Ref, unit: UnitRecord): Subject {
    return { origin: this.originOf(unit.name), manifest: { apiVersion: '', kind, metadata: { name, namespace } } };
  }

  refuse(code: string, { ref, unit }: Place, message: string, fix: string): void {
    this.findings.push(error(code, this.subject(ref, unit), message, fix));
  }

  warn(code: string, { ref, unit }: Place, message: string, fix: string): void {
    this.findings.push(warning(code, this.subject(ref, unit), message, fix));
  }

  /** A danger that the code has declared is still worth a line. */
  allow(place: Place, message: string, fix = 'Take the declaration out once the cluster has applied this.'): void {
    this.warn('declared-change', place, message, fix);
  }

  replacement(code: string, item: Item, message: string, consequence?: string): void {
    if (this.declares('replace', item.key)) this.allow(item, message, consequence);
    else
      this.refuse(code, item, message, `Undo the change, or declare cluster.allowReplacement(${refAsCode(item.ref)}).`);
  }
}
