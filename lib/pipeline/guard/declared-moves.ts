// What `cluster.move` does to the plan.

import { secondHalfOf, withPolicy } from '../../model/cluster/queries';
import type { CopiedFile, MovePlan, PlannedObject } from '../../model/cluster/spec';
import type { Release, ResolvedCluster, ResolvedUnit } from '../../model/cluster/stages';
import { error, warning, type Finding } from '../../model/findings/finding';
import { describeRef, Ref, refKey, refOf } from '../../model/kubernetes/ref';
import { isWithin } from '../../model/text/paths';

function hold(units: readonly ResolvedUnit[], source: ResolvedUnit, { what, from }: MovePlan): ResolvedUnit[] {
  const keys = new Set(what.map(refKey));
  // The scope of a kind is not settled yet, so an object may still have its unit's namespace.
  const isNamed = ({ manifest }: PlannedObject): boolean =>
    [refOf(manifest), { ...refOf(manifest), namespace: undefined }].some((ref) => keys.has(refKey(ref)));
  const isMoving = ({ namespace, name }: Release): boolean => keys.has(refKey(Ref.release(namespace, name)));
  const parts = units.map((unit) => {
    const files = unit.objects.flatMap((object) => (isNamed(object) && object.copiedFile) || []);
    const goes = (object: PlannedObject): boolean => isNamed(object) || files.includes(object.copiedFile ?? '');
    const carries = ({ path }: CopiedFile): boolean => files.some((file) => isWithin(file, path));
    const rest = {
      ...unit,
      objects: unit.objects.filter((object) => !goes(object)),
      releases: unit.releases.filter((release) => !isMoving(release)),
      copiedFiles: unit.copiedFiles.filter((file) => !carries(file)),
    };
    return {
      rest,
      objects: unit.objects.filter(goes),
      releases: unit.releases.filter(isMoving),
      files: unit.copiedFiles.filter(carries),
    };
  });
  const held = parts
    .flatMap(({ objects }) => objects)
    .map((object) => ({ ...object, afterReleases: from !== source.name }));
  return parts.map(({ rest }) =>
    rest.name === source.name
      ? {
          ...rest,
          objects: [...rest.objects, ...held],
          releases: [...rest.releases, ...parts.flatMap(({ releases }) => releases)],
          copiedFiles: [...rest.copiedFiles, ...parts.flatMap(({ files }) => files)],
        }
      : rest,
  );
}

/** In both phases the old unit does not prune. In the first it also still holds what moves. */
export function applyMoves(cluster: ResolvedCluster, findings: Finding[]): ResolvedCluster {
  let { units } = cluster;
  for (const move of cluster.moves) {
    const { from, phase, what } = move;
    const source = units.find(({ name }) => name === from) ?? units.find(({ name }) => secondHalfOf(name) === from);
    if (!source) {
      const fix = 'If it is gone, set "movedFrom" on the new unit in place of this.';
      findings.push(error('invalid-prop', move, `There is no unit "${from}" to move from.`, fix));
      continue;
    }
    const held = hold(units, source, move);
    const sizeOf = (unit?: ResolvedUnit): number => (unit?.objects.length ?? 0) + (unit?.releases.length ?? 0);
    const idle = units.find(
      (unit, index) => unit.isSuspended && (unit === source || sizeOf(unit) !== sizeOf(held[index])),
    );
    if (idle) {
      const message = `"${idle.name}" is suspended, so the cluster would not apply the steps of this move.`;
      findings.push(error('invalid-prop', move, message, 'Take "suspend" off that unit first.'));
    }
    units = (phase === 'prepare' ? held : units).map((unit) =>
      unit.name === source.name ? withPolicy(unit, { prunes: false }) : unit,
    );
    const [message, fix] =
      phase === 'prepare'
        ? [
            `"${from}" still contains ${what.map(describeRef).join(', ')}, and has stopped pruning.`,
            "Commit and push this. Once the cluster has applied it, set the phase to 'finish'.",
          ]
        : [
            `"${from}" does not prune while this move is declared.`,
            'Commit and push this. Once the new unit is healthy, take the move out.',
          ];
    findings.push(warning('next-phase', move, message, fix));
  }
  for (const unit of units) {
    const present = unit.movedFrom.find((old) => units.some(({ name }) => name === old));
    if (present !== undefined) {
      const message = `"movedFrom" names "${present}", which still exists.`;
      findings.push(error('invalid-prop', unit, message, 'Between two units that both stay, use cluster.move.'));
    }
  }
  return units === cluster.units ? cluster : { ...cluster, units };
}
