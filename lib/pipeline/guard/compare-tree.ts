// Pairs each folder of one baseline with its cluster, and has the guard judge the step.

import type { ClusterPlace } from '../../model/cluster/result';
import { aboutFile, error, warning, type Finding, type Origin } from '../../model/findings/finding';
import { PLAN_FILE, type PlanRecord } from '../../model/formats/plan-record';
import { isWithin } from '../../model/text/paths';
import type { Baseline, Folder, Step } from './baseline';
import { deploySteps } from './deploys';
import { guardCluster, type Verdict } from './guard';
import type { GuardScope } from './guard-tree';
import { additionsOf } from './inventory';
import { changesEngine, droppedCluster, placeFinding, reviewPlace } from './place';
import { upgradedRecord } from './upgrade-record';

function takenFolder({ name, directory }: ClusterPlace, holder: ClusterPlace): Finding {
  const message = `"${name}" would write to ${directory}, but ${holder.directory} still belongs to "${holder.name}".`;
  const fix = 'Synthesize the whole fleet, or choose another folder.';
  return error('shared-path', aboutFile(holder.directory), message, fix);
}

function unguarded({ name, directory }: ClusterPlace): Finding {
  const message = `The earlier folder ${directory} has no ${PLAN_FILE}, so this change was not checked for lost data.`;
  const fix = 'Read "keelson diff" with care, or restore that file first. Commit it with the rest of the tree.';
  return warning('unguarded', { origin: { path: name } }, message, fix);
}

/** The side of a comparison that is to come. */
export interface Target extends ClusterPlace {
  readonly plan: Uint8Array;
  readonly originOf?: (unit: string) => Origin;
  record(): PlanRecord;
}

export interface FolderVerdict extends Partial<Verdict> {
  readonly directory: string;
  readonly deploy?: readonly [cluster: string, steps: readonly string[]];
}

function takenBackIn(directory: string, reverted: readonly Step[] = []): Set<string> {
  return new Set(
    reverted.flatMap((step) => {
      const [before, after] = step.map((snapshot) => snapshot.get(directory)?.record);
      return before && after ? additionsOf(before, after) : [];
    }),
  );
}

function compareFolder(folder: Folder, target: Target, baseline: Baseline, scope: GuardScope): FolderVerdict {
  const [{ directory, name, originOf }, { leftBehind }] = [target, folder];
  const isOutside = baseline.outside?.has(folder) ?? false;
  if (!isOutside && leftBehind.length === 0 && folder.plan && Buffer.compare(folder.plan, target.plan) === 0)
    return { directory };
  const [before, after] = [upgradedRecord(folder, scope.drivers), target.record()];
  if (!before) return { directory, findings: [unguarded(target)], leftBehind };
  if (before.name !== name && scope.others?.some((other) => other.name === before.name))
    return { directory, findings: [takenFolder(target, before)] };
  const place = reviewPlace(before, after, scope.removedClusters);
  if (isOutside && before.follows?.path === after.follows?.path) {
    const cause = `"${name}" follows ${before.follows?.path ?? ''}, but "outdir" now leads elsewhere. Its engine would get no more changes.`;
    place.push(placeFinding(name, cause, scope.removedClusters));
  }
  // The old engine is stopped first, and the new one deletes nothing that it did not apply.
  if (changesEngine(before, after)) return { directory, findings: place };
  const takenBack = takenBackIn(folder.directory, baseline.reverted);
  const verdict = guardCluster(before, after, { originOf, leftBehind, takenBack });
  return {
    ...verdict,
    directory,
    findings: [...place, ...verdict.findings],
    deploy: [name, deploySteps(before, after)],
  };
}

/** For an old folder to which no cluster writes. */
function reviewSpareFolder(
  folder: Folder,
  targets: readonly Target[],
  baseline: Baseline,
  scope: GuardScope,
): FolderVerdict {
  const { directory } = folder;
  const overlapping = targets.filter((one) => isWithin(directory, one.directory) || isWithin(one.directory, directory));
  if (scope.isUntouched(directory) && overlapping.length === 0) return { directory };
  const { record } = folder;
  if (!record) return { directory, findings: folder.files().size > 0 ? [unguarded({ name: '', directory })] : [] };
  // A plan that names another folder is in somebody's copy.
  if (record.directory !== directory) return { directory };
  if (scope.isUntouched(directory)) return { directory, findings: overlapping.map((one) => takenFolder(one, record)) };
  const moved = targets.find(({ name }) => name === record.name);
  const verdict = moved && compareFolder(folder, moved, baseline, scope);
  const dropped = droppedCluster(record.name, directory, scope.removedClusters, moved !== undefined);
  return { directory, ...verdict, findings: [dropped, ...(verdict?.findings ?? [])] };
}

export function compareTree(baseline: Baseline, targets: readonly Target[], scope: GuardScope): FolderVerdict[] {
  const byDirectory = new Map(targets.map((target) => [target.directory, target]));
  return [...baseline.folders.values()].map((folder) => {
    const target = byDirectory.get(folder.directory);
    return target
      ? compareFolder(folder, target, baseline, scope)
      : reviewSpareFolder(folder, targets, baseline, scope);
  });
}
