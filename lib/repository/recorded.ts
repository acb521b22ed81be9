// A folder that Keelson wrote says what its code knew, so that checking it gives what synth gave.

import { withPolicy } from '../model/cluster/queries';
import { factsFrom, isCertain, type ClusterBase, type Fact } from '../model/cluster/spec';
import type { Release, RepositoryCluster, RepositoryUnit } from '../model/cluster/stages';
import type { PlanRecord } from '../model/formats/plan-record';
import { refFromText } from '../model/formats/stored';
import { refFromKey } from '../model/kubernetes/ref';

function recordedRelease(release: Release, { units }: PlanRecord): Release {
  const record = units
    .flatMap(({ releases }) => releases)
    .find(({ name, namespace }) => name === release.name && namespace === release.namespace);
  if (!record) return release;
  const facts = (basis: Fact['basis'], texts: readonly string[] = []): Fact[] =>
    factsFrom(basis, texts.map(refFromText));
  return {
    ...release,
    provides: [...facts('declared', record.provides), ...facts('guess', record.likelyProvides)],
    listsAll: record.provides !== undefined,
    needs: [...facts('declared', record.needs), ...release.needs.filter((fact) => !isCertain(fact))],
    pinnedVersion: record.factsFromVersion,
  };
}

function recordedUnit(unit: RepositoryUnit, plan: PlanRecord): RepositoryUnit {
  const { namespace, provides, needs = [], suppress = [] } = plan.units.find(({ name }) => name === unit.name) ?? {};
  return {
    // Whatever the engine would let pass, synth does not.
    ...withPolicy(unit, { rejectsUnknownFields: true }),
    namespace,
    provides: provides?.map(refFromText),
    needs: needs.map(refFromText),
    suppress,
    releases: unit.releases.map((release) => recordedRelease(release, plan)),
  };
}

/** So that each chart sees the APIs that it saw at synth, and has the same entry in the lock. */
export function withRecordedApis<Cluster extends ClusterBase>(
  cluster: Cluster,
  { name, existing, units }: PlanRecord,
): Cluster {
  const declared = units.flatMap(({ provides = [], releases }) => [
    ...provides,
    ...releases.flatMap((one) => (one.holds ? [] : [...(one.provides ?? []), ...(one.likelyProvides ?? [])])),
  ]);
  return { ...cluster, name, isOpenWorld: false, existing: [...existing, ...declared].map(refFromText) };
}

export function withRecordedFacts(cluster: RepositoryCluster, record: PlanRecord): RepositoryCluster {
  const [root, ...others] = cluster.units.map((unit) => recordedUnit(unit, record));
  const secrets = record.secrets
    .map(refFromKey)
    .map(({ name = '', namespace = '' }) => ({ name, namespace, data: {}, origin: cluster.origin }));
  // Some engines apply a unit as a part of the root.
  const inRoot = record.units.filter(({ name }) => !cluster.units.some((unit) => unit.name === name));
  return {
    ...cluster,
    name: record.name,
    units: root ? [{ ...root, secrets }, ...others] : [],
    existing: record.existing.map(refFromText),
    preinstalled: inRoot.flatMap(({ provides = [] }) => provides.map(refFromText)),
    network: record.network,
    ageKey: record.recipient === undefined ? undefined : { recipient: record.recipient, secret: { name: '', key: '' } },
    suppress: [cluster, record, ...inRoot].flatMap(({ suppress = [] }) => suppress),
    isOpenWorld: false,
  };
}
