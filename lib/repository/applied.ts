import type { ChartStore } from '../io/charts/cache';
import { isMarked, phasesOf } from '../model/charts/handling';
import type { AppliedObject, ApplyStep } from '../model/cluster/applied';
import type { PlannedObject } from '../model/cluster/spec';
import type { Release, RepositoryUnit } from '../model/cluster/stages';
import type { Unchecked } from '../model/findings/finding';
import { objectsInChart } from '../pipeline/charts/objects';
import { unreadSources } from '../pipeline/order/unread';
import { installed, started, timelineOf } from '../pipeline/rules/timeline';

// What an engine sends to the API server for the units of a cluster, and in which order.

function ofUnit(object: PlannedObject, unit: RepositoryUnit): AppliedObject {
  const { manifest } = object;
  const [{ policy }, marks] = [unit, unit.marksOf?.(manifest)];
  return {
    object,
    manifest,
    unit,
    isHook: false,
    isFrozen: marks?.isFrozen === true,
    isRecreated: marks?.recreation !== undefined,
    isStrict: policy.rejectsUnknownFields && !marks?.losesUnknownFields,
    isPruned: policy.prunes && !marks?.survivesPrune,
    isPrunedFirst: marks?.isPrunedFirst === true,
    goesWithUnit: policy.cascades && !marks?.survivesCascade,
  };
}

function ofRelease(release: Release, unit: RepositoryUnit, store: ChartStore): AppliedObject[] {
  const { handling, render } = release;
  const whole = new Map(render?.objects.map((object) => [object.manifest, object]));
  return objectsInChart(release).flatMap((object) => {
    const [stored, { metadata }] = [whole.get(object.manifest), object.manifest];
    const [phases, usual] = [phasesOf(metadata, handling), ofUnit(object, unit)];
    if (phases?.every((phase) => phase === 'delete')) return [];
    const isKept = isMarked(metadata, handling.keptBy);
    const byHelm = handling.isRelease && {
      isStrict: false,
      isRecreated: false,
      isPruned: !isKept,
      isPrunedFirst: false,
      goesWithUnit: usual.goesWithUnit && !isKept,
    };
    return {
      ...usual,
      ...byHelm,
      manifest: stored ? store.whole(stored) : object.manifest,
      isHook: phases !== undefined,
      isFrozen: isMarked(metadata, handling.frozenBy),
    };
  });
}

/** A release that the engine installs apart from its unit is a step of its own. */
export function stepsOf(units: readonly RepositoryUnit[], store: ChartStore): ApplyStep[] {
  const waves = timelineOf({ units, wavesWait: true }, 'intended').waves();
  const steps = units
    .filter(({ isSuspended }) => !isSuspended)
    .flatMap((unit) => {
      const inCharts = (releases: readonly Release[]): AppliedObject[] =>
        releases.flatMap((release) => ofRelease(release, unit, store));
      const own = [
        ...unit.objects.map((object) => ofUnit(object, unit)),
        ...inCharts(unit.releases.filter(({ installation }) => !installation)),
      ];
      return [
        { name: unit.name, moment: started(unit), objects: own },
        ...unit.releases
          .filter(({ installation }) => installation)
          .map((release) => ({
            name: `${unit.name}, release ${release.name}`,
            moment: installed(release, unit),
            objects: inCharts([release]),
          })),
      ];
    });
  // What is on a cycle has no wave.
  const waveOf = ({ moment }: { moment: string }): number => waves.get(moment) ?? waves.size;
  return steps.sort((a, b) => waveOf(a) - waveOf(b)).filter(({ objects }) => objects.length > 0);
}

/** What `stepsOf` leaves out. */
export function unreadIn(units: readonly RepositoryUnit[]): Unchecked[] {
  return units.flatMap((unit) => {
    if (unit.isSuspended) return { what: `the unit "${unit.name}"`, why: 'it is suspended' };
    const unread = unreadSources(unit);
    const failed = unit.releases.filter(
      (release) => !release.render && !unread.some(({ what }) => what.includes(release.chart.name)),
    );
    return [
      ...unread,
      ...failed.map(({ name }) => ({ what: `the Helm release "${name}"`, why: 'it could not be rendered' })),
    ];
  });
}
