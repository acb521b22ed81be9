// The charts of a cluster, as the lock needs to know them.

import type { ChartHandling } from '../../model/charts/handling';
import { chartInputOf, installedAs, objectsOf, releasesOf } from '../../model/cluster/queries';
import type { ClusterCharts, LockableRelease } from '../../model/cluster/result';
import type { ClusterBase, PlannedObject, ReleaseSpec, UnitSpec } from '../../model/cluster/spec';
import { extended, gather } from '../../model/collections';
import type { Suppression } from '../../model/findings/finding';
import type { Lock } from '../../model/formats/lock';
import { isKind } from '../../model/kubernetes/manifest';
import { GATEWAY_API } from '../../model/kubernetes/ref';
import { definedKind } from '../order/provides';
import { guessedGroups } from '../resolve/guesses';
import { apisOfRefs, isCustomApi, servedVersions, targetsOf } from './apis';

export const handlingOf = (release: ReleaseSpec, unit: UnitSpec): ChartHandling =>
  release.handling ?? unit.policy.charts;

function apisOfObject({ manifest }: PlannedObject, isOpenWorld: boolean): string[] {
  const kind = definedKind(manifest);
  if (kind) return servedVersions(manifest).map((version) => `${kind.group}/${version}/${kind.kind ?? ''}`);
  // A repository that uses a kind has got it from somewhere.
  if (!isOpenWorld || !isCustomApi(manifest.apiVersion)) return [];
  const kinds = isKind(manifest, GATEWAY_API, 'Gateway') ? ['Gateway', 'HTTPRoute'] : [manifest.kind];
  return kinds.map((one) => `${manifest.apiVersion}/${one}`);
}

function lockable(release: ReleaseSpec, unit: UnitSpec, suppress: readonly Suppression[]): LockableRelease {
  const likely = [...release.provides.map(({ ref }) => ref), ...guessedGroups(release)];
  return extended(chartInputOf(installedAs(release)), {
    origin: release.origin,
    seesApis: handlingOf(release, unit).apis,
    likelyApis: apisOfRefs(likely),
    suppress: [...suppress, ...unit.suppress],
  });
}

export function chartsOf({
  name,
  kubernetesVersion,
  units,
  existing,
  isOpenWorld,
  suppress,
}: ClusterBase): ClusterCharts {
  const apis = [
    ...apisOfRefs([...existing, ...gather(units, ({ provides = [] }) => provides)]),
    ...gather(objectsOf({ units }), (object) => apisOfObject(object, isOpenWorld)),
  ];
  return {
    cluster: name,
    kubernetesVersion,
    apis: [...new Set(apis)],
    releases: gather(units, (unit) => unit.releases.map((release) => lockable(release, unit, suppress))),
    packages: releasesOf({ units }).flatMap(({ local }) => (local ? { files: local.files } : [])),
  };
}

/** Tells each release what its chart will learn from this cluster. */
export function withTargets<Cluster extends ClusterBase>(cluster: Cluster, lock: Lock | undefined): Cluster {
  if (!lock) return cluster;
  const targets = targetsOf(chartsOf(cluster), lock).values();
  const aimed = (release: ReleaseSpec): ReleaseSpec => extended(release, { target: targets.next().value });
  const units = cluster.units.map((unit) =>
    unit.releases.length > 0 ? { ...unit, releases: unit.releases.map(aimed) } : unit,
  );
  return { ...cluster, units };
}
