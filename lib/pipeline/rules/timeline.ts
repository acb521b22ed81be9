import type { Release, RepositoryCluster, RepositoryUnit, ResolvedUnit } from '../../model/cluster/stages';
import { groupBy, repeats } from '../../model/collections';
import { folderOfOrigin } from '../../model/findings/finding';
import { Graph } from '../order/graph';

// The moments in the life of a unit. Namespaces and CRDs exist once it has started.
export const started = ({ name }: Pick<ResolvedUnit, 'name'>): string => `started ${name}`;
export const applied = ({ name }: Pick<ResolvedUnit, 'name'>): string => `applied ${name}`;
export const ready = ({ name }: Pick<ResolvedUnit, 'name'>): string => `ready ${name}`;

/** An engine either applies a chart's objects as the unit's own, or installs the release afterwards. */
export function installed(release: Release, unit: ResolvedUnit): string {
  return release.installation ? `installed ${release.installation.key}` : started(unit);
}

export function subjectOf(moment: string): string {
  return moment.slice(moment.indexOf(' ') + 1);
}

/** The units of each parent, by ascending wave. */
export function wavesOf({ units }: Pick<RepositoryCluster, 'units'>): RepositoryUnit[][][] {
  const families = groupBy(
    units.filter(({ order, parent }) => order.wave !== undefined && parent !== undefined),
    ({ parent }) => parent ?? '',
  );
  return [...families.values()].map((children) => [
    ...groupBy(
      children.toSorted((a, b) => (a.order.wave ?? 0) - (b.order.wave ?? 0)),
      ({ order }) => String(order.wave),
    ).values(),
  ]);
}

/** A root that depends on a unit beside it is applied by hand together with that unit, and only takes it over. */
function startsWithRoot({ name, origin, parent }: RepositoryUnit, roots: readonly RepositoryUnit[]): boolean {
  return roots.some(
    (root) =>
      root.name === parent &&
      root.order.dependsOn.includes(name) &&
      folderOfOrigin(root.origin) === folderOfOrigin(origin),
  );
}

/** Which moment waits for which, by what an existing repository declares. In the `intended` order, all waves wait. */
export function timelineOf(
  cluster: Pick<RepositoryCluster, 'units' | 'wavesWait'>,
  order: 'actual' | 'intended',
): Graph {
  const [{ units }, wavesWait] = [cluster, cluster.wavesWait || order === 'intended'];
  const moments = units.flatMap((unit) => [
    started(unit),
    applied(unit),
    ready(unit),
    ...unit.releases.map((release) => installed(release, unit)),
  ]);
  const [known, graph] = [new Set(moments), new Graph([...new Set(moments)])];
  const add = (moment: string, earlier: string, reason: string): unknown =>
    known.has(earlier) && graph.add(moment, earlier, reason);
  const shared = new Set(repeats(moments, (moment) => moment).flat());
  const roots = units.filter(({ parent }) => parent === undefined);
  const ofTwoOwners: [string, string][] = [];
  const waitsForHealth = new Set(
    units
      .filter((unit) => unit.order.waitsForHealth && (!unit.order.isGenerator || order === 'intended'))
      .map(({ name }) => name),
  );
  for (const unit of units) {
    const [{ parent }, { dependsOn, wave, sourceFrom }] = [unit, unit.order];
    add(applied(unit), started(unit), '');
    add(ready(unit), applied(unit), '');
    for (const name of dependsOn) add(started(unit), ready({ name }), 'dependsOn');
    for (const name of unit.order.awaits ?? []) add(ready(unit), ready({ name }), 'healthChecks');
    const isEarly = unit.order.isBootstrapped === true || startsWithRoot(unit, roots);
    if (sourceFrom !== undefined && !(isEarly && sourceFrom === parent))
      add(started(unit), applied({ name: sourceFrom }), 'that makes its source');
    if (parent !== undefined && !isEarly) add(started(unit), applied({ name: parent }), 'that creates it');
    if (parent !== undefined && waitsForHealth.has(parent) && (wave === undefined || wavesWait))
      add(ready({ name: parent }), ready(unit), 'it waits for all its objects');
    for (const release of unit.releases.filter(({ installation }) => installation)) {
      const moment = installed(release, unit);
      if (shared.has(moment)) ofTwoOwners.push([moment, applied(unit)]);
      else add(moment, applied(unit), 'that creates it');
      if (waitsForHealth.has(unit.name)) add(ready(unit), moment, 'it waits for all its objects');
      for (const key of release.installation?.dependsOn ?? []) {
        // The graph takes no edge from a moment to itself.
        if (key === release.installation?.key) add(applied(unit), moment, `${key} depends on itself`);
        else add(moment, `installed ${key}`, 'dependsOn');
      }
    }
  }
  for (const waves of wavesWait ? wavesOf(cluster) : []) {
    for (const [index, wave] of waves.entries()) {
      for (const unit of wave)
        for (const earlier of waves[index - 1] ?? []) add(started(unit), ready(earlier), 'an earlier wave');
    }
  }
  // Either owner may create such a release, so the later one closes no cycle.
  for (const [moment, unit] of ofTwoOwners) graph.addWherePossible(moment, [{ unit, reason: 'that creates it' }]);
  return graph;
}
