// A folder that Keelson wrote says what its code knew, so that checking it gives what synth gave.

import type { ClusterContent, ReleasePlan, UnitPlan } from '../model/cluster/plan';
import type { PlanRecord, UnitRecord } from '../model/formats/plan-record';
import { refFromText } from '../model/formats/stored';
import { refFromKey } from '../model/kubernetes/ref';

function recordedRelease(release: ReleasePlan, { releases }: UnitRecord): ReleasePlan {
  const record = releases.find(({ name, namespace }) => name === release.name && namespace === release.namespace);
  if (!record) return release;
  const { provides, likelyProvides = [], needs = [], factsFromVersion } = record;
  return {
    ...release,
    provides: provides?.map(refFromText),
    likelyProvides: likelyProvides.map(refFromText),
    needs: needs.map(refFromText),
    factsFromVersion,
  };
}

function recordedUnit(unit: UnitPlan, record: UnitRecord | undefined): UnitPlan {
  // Whatever the engine would let pass, synth does not.
  const sync = unit.sync && { ...unit.sync, strictFields: true };
  if (!record) return { ...unit, sync };
  const { namespace, provides, needs = [], suppress } = record;
  const releases = unit.releases.map((release) => recordedRelease(release, record));
  return {
    ...unit,
    sync,
    namespace,
    provides: provides?.map(refFromText),
    needs: needs.map(refFromText),
    suppress,
    releases,
  };
}

export function withRecordedFacts(cluster: ClusterContent, record: PlanRecord): ClusterContent {
  const [root, ...others] = cluster.units.map((unit) =>
    recordedUnit(
      unit,
      record.units.find(({ name }) => name === unit.name),
    ),
  );
  const secrets = record.secrets
    .map(refFromKey)
    .map(({ name = '', namespace = '' }) => ({ name, namespace, data: {}, origin: cluster.origin }));
  return {
    ...cluster,
    name: record.name,
    units: root ? [{ ...root, secrets }, ...others] : [],
    existing: record.existing.map(refFromText),
    network: record.network,
    ageKey: record.recipient === undefined ? undefined : { recipient: record.recipient, secret: { name: '', key: '' } },
    suppress: [...(cluster.suppress ?? []), ...(record.suppress ?? [])],
    isOpenWorld: false,
  };
}
