import type { UnitSpec } from '../../model/cluster/spec';
import { error, type Finding } from '../../model/findings/finding';

/** An engine names its object for a unit after the unit, so no unit can have the root's name. */
export function reviewRootName(unit: UnitSpec, rootName: string, root: string): Finding[] {
  if (unit.name !== rootName) return [];
  return [error('duplicate-unit', unit, `The unit name "${rootName}" is taken by ${root}.`, 'Choose another id.')];
}
