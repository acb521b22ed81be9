import type { AppliedUnit } from '../../model/cluster/driver';
import type { PlannedObject } from '../../model/cluster/spec';
import type { Release, RepositoryUnit } from '../../model/cluster/stages';
import { PLAN_VERSION, type PlanRecord, type ReleaseRecord, type UnitRecord } from '../../model/formats/plan-record';
import { describeObject, refKey, refOf } from '../../model/kubernetes/ref';
import { releaseRecord } from '../emit/release-record';
import { UNKNOWN } from './fixed-fields';
import { holdsData } from './holds-data';
import { releaseKeyOf } from './inventory';
import { factsByKey, factsOf } from './object-facts';
import { isLeftAlone, syncKeysOf } from './repository-units';

// A cluster of an existing repository, in the form that the guard compares.

export interface RepositoryRecord {
  readonly plan: PlanRecord;
  /** What the record's keys stand for. */
  readonly subjects: ReadonlyMap<string, PlannedObject | Release>;
}

/** A chart in the repository and the dependencies that it lacks have one name. So have the copies that overlays make of a chart. */
export function recordedName({ name, isDependency, options, chart, overlay }: Release): string {
  const own = overlay === undefined ? name : `${name} in ${overlay}`;
  return isDependency ? `${own}/${options?.alias ?? chart.name}` : own;
}

/** The engine compares the name in Chart.yaml, not the folder that the chart is in. */
function withNameOfChart(object: PlannedObject, { releases }: RepositoryUnit): PlannedObject {
  const { engineObject, manifest } = object;
  const { identity } = engineObject ?? {};
  const release = identity && releases.find(({ installation }) => installation?.key === describeObject(manifest));
  const chart = release?.local ? release.chart.name : identity?.chart?.includes('/') ? UNKNOWN : undefined;
  return chart === undefined
    ? object
    : { ...object, engineObject: { ...engineObject, identity: { ...identity, chart } } };
}

/** What a sync holds is judged by itself, also where a chart renders that sync. */
function withoutFollowed(record: ReleaseRecord, syncs: ReadonlySet<string>): ReleaseRecord {
  const { holds, contents } = record;
  return {
    ...record,
    holds: holds?.filter((key) => !syncs.has(key)),
    contents: contents && Object.fromEntries(Object.entries(contents).filter(([key]) => !syncs.has(key))),
  };
}

function unitRecordOf(
  unit: RepositoryUnit,
  { followed, oldSyncs }: Record<'followed' | 'oldSyncs', ReadonlySet<string>>,
  { recreationOf }: Pick<AppliedUnit, 'recreationOf'>,
): UnitRecord {
  const objects = unit.objects
    .filter(({ manifest, marks }) => !followed.has(refKey(refOf(manifest))) && !isLeftAlone(marks))
    .map((object) => withNameOfChart(object, unit))
    .map((object) => ({ object, key: refKey(refOf(object.manifest)), isData: holdsData(object) }));
  const record = { prune: unit.policy.prunes, cascades: unit.policy.cascades };
  const applied = { record, releases: unit.releases, recreationOf };
  const cluster = { engineUnit: '', intents: { protect: [] } };
  return {
    name: unit.name,
    wave: 0,
    ...record,
    objects: objects.map(({ key }) => key),
    data: objects.flatMap(({ key, isData }) => (isData ? key : [])),
    ...factsByKey(objects.map(({ object, key, isData }) => [key, factsOf(object, isData, object.marks?.recreation)])),
    releases: unit.releases.map((release) => ({
      ...withoutFollowed(releaseRecord(release, unit, applied, { cluster }), oldSyncs),
      name: recordedName(release),
    })),
  };
}

/** `all` are the units of the whole entry. `oldSyncs` are the keys of the syncs that the earlier commit led to. */
export function repositoryRecord(
  name: string,
  units: readonly RepositoryUnit[],
  all: readonly RepositoryUnit[],
  oldSyncs: ReadonlySet<string>,
): RepositoryRecord {
  const followed = syncKeysOf(all);
  const records = units.map((unit) =>
    unitRecordOf(
      unit,
      { followed, oldSyncs },
      {
        recreationOf: (manifest) => unit.marksOf?.(manifest)?.recreation,
      },
    ),
  );
  const subjects = units.flatMap((unit) => [
    ...unit.objects.map((object) => [refKey(refOf(object.manifest)), object] as const),
    ...unit.releases.map((release) => [releaseKeyOf({ ...release, name: recordedName(release) }), release] as const),
  ]);
  const plan = {
    version: PLAN_VERSION,
    name,
    directory: '',
    existing: [],
    secrets: [],
    network: { nodes: [], reserved: [] },
    units: records,
  } satisfies PlanRecord;
  return { plan, subjects: new Map<string, PlannedObject | Release>(subjects) };
}
