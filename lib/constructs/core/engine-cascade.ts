import type { ClusterPlan, UnitPlan } from '../../model/cluster/plan';
import { error, type Finding } from '../../model/findings/finding';

/** An engine that deletes its own unit is gone before it has finished. */
export function reviewEngineCascade(unit: UnitPlan, { engineUnit }: ClusterPlan, engine: string): Finding[] {
  if (!unit.cascades || unit.name !== engineUnit) return [];
  const message = `With cascadeDelete, ${engine} would uninstall itself halfway through.`;
  return [error('unsafe-cascade', unit, message, `Leave it off; "cdktf destroy" removes ${engine}.`)];
}
