import type { ClusterContent, ReleasePlan, UnitPlan } from '../../model/cluster/plan';
import { groupBy } from '../../model/collections';
import { Graph } from '../order/graph';

// The moments in the life of a unit. Namespaces and CRDs exist once it has started.
export const started = ({ name }: Pick<UnitPlan, 'name'>): string => `started ${name}`;
export const applied = ({ name }: Pick<UnitPlan, 'name'>): string => `applied ${name}`;
export const ready = ({ name }: Pick<UnitPlan, 'name'>): string => `ready ${name}`;

/** Argo CD applies a chart's objects as the unit's own. Flux installs the release afterwards. */
export function installed(release: ReleasePlan, unit: UnitPlan): string {
  return release.declared ? `installed HelmRelease ${release.declared.key}` : started(unit);
}

export function subjectOf(moment: string): string {
  return moment.slice(moment.indexOf(' ') + 1);
}

/** The Applications of each parent, by ascending wave. */
export function wavesOf({ units }: ClusterContent): UnitPlan[][][] {
  const families = groupBy(
    units.filter(({ sync }) => sync?.engine === 'argo' && sync.parent !== undefined),
    ({ sync }) => sync?.parent ?? '',
  );
  return [...families.values()].map((children) => [
    ...groupBy(
      children.toSorted((a, b) => (a.sync?.wave ?? 0) - (b.sync?.wave ?? 0)),
      ({ sync }) => String(sync?.wave),
    ).values(),
  ]);
}

/** Which moment waits for which, by what an existing repository declares. */
export function timelineOf(cluster: ClusterContent, wavesWait: boolean): Graph {
  const { units } = cluster;
  const moments = units.flatMap((unit) => [
    started(unit),
    applied(unit),
    ready(unit),
    ...unit.releases.map((release) => installed(release, unit)),
  ]);
  const [known, graph] = [new Set(moments), new Graph([...new Set(moments)])];
  const add = (moment: string, earlier: string, reason: string): unknown =>
    known.has(earlier) && graph.add(moment, earlier, reason);
  const waitsForHealth = new Set(units.filter(({ sync }) => sync?.waitsForHealth).map(({ name }) => name));
  for (const unit of units) {
    const { parent, dependsOn = [], engine } = unit.sync ?? {};
    add(applied(unit), started(unit), '');
    add(ready(unit), applied(unit), '');
    for (const name of dependsOn) add(started(unit), ready({ name }), 'dependsOn');
    if (parent !== undefined) add(started(unit), applied({ name: parent }), 'that creates it');
    if (parent !== undefined && waitsForHealth.has(parent) && (engine === 'flux' || wavesWait))
      add(ready({ name: parent }), ready(unit), 'it waits for all that it holds');
    for (const release of unit.releases.filter(({ declared }) => declared)) {
      const moment = installed(release, unit);
      add(moment, applied(unit), 'that creates it');
      if (waitsForHealth.has(unit.name)) add(ready(unit), moment, 'it waits for all that it holds');
      for (const key of release.declared?.dependsOn ?? []) {
        // The graph takes no edge from a moment to itself.
        if (key === release.declared?.key) add(applied(unit), moment, `${key} depends on itself`);
        else add(moment, `installed HelmRelease ${key}`, 'dependsOn');
      }
    }
  }
  for (const waves of wavesWait ? wavesOf(cluster) : []) {
    for (const [index, wave] of waves.entries()) {
      for (const unit of wave)
        for (const earlier of waves[index - 1] ?? []) add(started(unit), ready(earlier), 'an earlier wave');
    }
  }
  return graph;
}
