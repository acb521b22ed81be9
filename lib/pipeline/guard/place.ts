// Which engine a cluster has, and where that engine reads its folder. Git alone cannot change either.

import { error, warning, type Finding } from '../../model/findings/finding';
import type { PlanRecord } from '../../model/formats/plan-record';

/** Nothing of the kind is refused once the fleet's "removedClusters" has the cluster's name. */
export function placeFinding(name: string, cause: string, removed: readonly string[]): Finding {
  const subject = { origin: { path: name } };
  if (removed.includes(name)) {
    const fix = 'Stop the old engine with "cdktf destroy" before you push this. The cluster keeps running what it has.';
    return warning('declared-change', subject, cause, fix);
  }
  const fix = `Undo the change. Or destroy the cluster's stack while the code is as it was, and add '${name}' to the fleet's "removedClusters".`;
  return error('dropped-cluster', subject, cause, fix);
}

/** For a cluster's folder that the fleet no longer writes. */
export function droppedCluster(
  name: string,
  directory: string,
  removed: readonly string[],
  isInFleet: boolean,
): Finding {
  const cause = isInFleet ? `"${name}" has a new directory` : `The cluster "${name}" has left the fleet`;
  const outcome = removed.includes(name) ? 'will be deleted' : 'would be deleted while its engine follows it';
  return placeFinding(name, `${cause}, so ${directory} ${outcome}.`, removed);
}

export function changesEngine(before: PlanRecord, after: PlanRecord): boolean {
  return before.engine !== undefined && after.engine !== undefined && before.engine !== after.engine;
}

function causeOfMove(before: PlanRecord, after: PlanRecord): string | undefined {
  const [name, was, now] = [`"${after.name}"`, before.follows, after.follows];
  if (changesEngine(before, after))
    return `${name} changes from ${before.engine ?? ''} to ${after.engine ?? ''}. The old engine would lose its own objects, and could delete what it installed.`;
  if (!was || !now) return undefined;
  if (was.branch !== now.branch)
    return `${name} follows the branch ${was.branch}, and would follow ${now.branch}. Its engine would delete whatever that branch lacks, or go on reading the old one.`;
  if (was.path !== now.path && before.directory === after.directory)
    return `${name} follows ${was.path} in its repository, and would follow ${now.path}. Its engine would lose its folder, or go on reading the old one.`;
  return undefined;
}

export function reviewPlace(before: PlanRecord, after: PlanRecord, removed: readonly string[]): Finding[] {
  const [subject, cause] = [{ origin: { path: after.name } }, causeOfMove(before, after)];
  if (cause !== undefined) return [placeFinding(after.name, cause, removed)];
  const [was, now] = [before.follows?.repository, after.follows?.repository];
  if (before.name !== after.name && !removed.includes(before.name)) {
    const message = `The folder of "${before.name}" now belongs to "${after.name}". Terraform knows the cluster by its old name only.`;
    const fix = `Destroy the stack "${before.name}" while the code is as it was, then bootstrap "${after.name}".`;
    return [warning('moved-cluster', subject, message, fix)];
  }
  if (was === undefined || now === undefined || was === now) return [];
  const message = `"${after.name}" follows ${was}, and will follow ${now}. Its engine will delete whatever that repository lacks.`;
  return [warning('moved-cluster', subject, message, 'Push the same tree to the new repository first.')];
}
