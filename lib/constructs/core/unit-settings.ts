import type { UnitSpec } from '../../model/cluster/spec';
import { CallSite } from './origin';
import { checkProps, refuseProps, type Rule } from './props';
import type { Unit } from './unit';

/** What the user has told an engine about single units. */
export class UnitSettings<Options extends object> {
  private readonly byName = new Map<string, Partial<Options>>();

  constructor(
    private readonly engine: Unit,
    private readonly schema: Rule,
  ) {}

  add(unit: Unit, options: Options): void {
    const { cluster, node } = this.engine;
    const origin = new CallSite(node.path);
    checkProps(origin, this.schema, options);
    if (unit.cluster !== cluster)
      refuseProps(origin, `That is not a unit of "${cluster.name}".`, 'Pass the unit itself, not its name.');
    this.byName.set(unit.name, { ...this.byName.get(unit.name), ...options });
  }

  /** Both halves of a split unit have the same settings. */
  of({ name, splitFrom }: Pick<UnitSpec, 'name' | 'splitFrom'>): Partial<Options> {
    return this.byName.get(splitFrom ?? name) ?? {};
  }
}
