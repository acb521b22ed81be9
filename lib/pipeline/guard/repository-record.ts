import type { AppliedUnit } from '../../model/cluster/driver';
import type { PlannedObject } from '../../model/cluster/spec';
import type { Release, RepositoryUnit } from '../../model/cluster/stages';
import { PLAN_VERSION, type PlanRecord, type UnitRecord } from '../../model/formats/plan-record';
import type { Manifest } from '../../model/kubernetes/manifest';
import { refKey, refOf } from '../../model/kubernetes/ref';
import { releaseRecord } from '../emit/release-record';
import { holdsData } from './holds-data';
import { releaseKeyOf } from './inventory';
import { factsByKey, factsOf } from './object-facts';

// A cluster of an existing repository, in the form that the guard compares.

export interface RepositoryRecord {
  readonly plan: PlanRecord;
  /** What the record's keys stand for. */
  readonly subjects: ReadonlyMap<string, PlannedObject | Release>;
}

/** A chart in the repository and the dependencies that it lacks have one name. */
export const recordedName = ({ name, isDependency, options, chart }: Release): string =>
  isDependency ? `${name}/${options?.alias ?? chart.name}` : name;

function unitRecordOf(
  unit: RepositoryUnit,
  isFollowed: (manifest: Manifest) => boolean,
  { recreationOf }: Pick<AppliedUnit, 'recreationOf'>,
): UnitRecord {
  // What a sync holds is judged by itself.
  const objects = unit.objects
    .filter(({ manifest, marks }) => !isFollowed(manifest) && !marks?.isFrozen)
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
      ...releaseRecord(release, unit, applied, { cluster }),
      name: recordedName(release),
    })),
  };
}

/** `all` are the units of the whole entry. */
export function repositoryRecord(
  name: string,
  units: readonly RepositoryUnit[],
  all: readonly RepositoryUnit[],
): RepositoryRecord {
  const idOf = ({ kind, metadata }: Manifest): string => `${kind} ${metadata.namespace ?? ''} ${metadata.name}`;
  const followed = new Set(all.flatMap(({ sync }) => (sync ? idOf(sync) : [])));
  const records = units.map((unit) =>
    unitRecordOf(unit, (manifest) => followed.has(idOf(manifest)), {
      recreationOf: (manifest) => unit.marksOf?.(manifest)?.recreation,
    }),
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
