import type { ClusterSpec, UnitSpec } from '../../model/cluster/spec';
import { error, type Finding } from '../../model/findings/finding';

/** An engine that deletes its own unit is gone before it has finished. */
export function reviewEngineCascade(unit: UnitSpec, { engineUnit }: ClusterSpec, engine: string): Finding[] {
  if (!unit.policy.cascades || unit.name !== engineUnit) return [];
  const message = `With cascadeDelete, ${engine} would uninstall itself halfway through.`;
  return [error('unsafe-cascade', unit, message, `Leave it off; "cdktf destroy" removes ${engine}.`)];
}

/** An engine names its object for a unit after the unit, so no unit can have the root's name. */
export function reviewRootName(unit: UnitSpec, rootName: string, root: string): Finding[] {
  if (unit.name !== rootName) return [];
  return [error('duplicate-unit', unit, `The unit name "${rootName}" is taken by ${root}.`, 'Choose another id.')];
}
