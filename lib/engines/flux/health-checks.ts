import { distance } from 'fastest-levenshtein';
import { objectsOf, releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository, type RepositoryUnit } from '../../model/cluster/stages';
import { type Finding, warning, withCause } from '../../model/findings/finding';
import { at, listAt, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { isPlaceholder } from '../../model/kubernetes/substitution';
import { objectsInChart } from '../../pipeline/charts/objects';
import { hasOpenGaps } from '../../pipeline/rules/gaps';
import { isFluxKustomization } from './read';

/** A chart that was not read may render a HelmRelease, and a variable may stand for its name or namespace. */
const mayComeFromElsewhere = (name: string, units: readonly RepositoryUnit[]): boolean =>
  units.some(hasOpenGaps) ||
  releasesOf({ units }).some(
    ({ render, installation: { key = '' } = {} }) => !render || key.endsWith(`/${name}`) || isPlaceholder(key),
  );

/** A chart or an operator may make any workload, so only a unit's own objects and Flux's kinds are looked for. */
export function absentHealthChecks(cluster: AnyCluster): Finding[] {
  if (!isRepository(cluster) || !cluster.isOpenWorld) return [];
  const units = [...cluster.units, ...(cluster.neighbours ?? [])];
  let around: PlannedObject[] | undefined;
  return cluster.units.flatMap((unit) => {
    const { sync, origin, objects, releases } = unit;
    // With "wait", Flux ignores the health checks.
    if (!sync || !isFluxKustomization(sync) || at(sync.spec, 'wait') === true || hasOpenGaps(unit)) return [];
    return listAt(sync.spec, 'healthChecks').flatMap((check) => {
      const [kind = '', name = '', namespace] = ['kind', 'name', 'namespace'].map((field) => textAt(check, field));
      around ??= [...objectsOf({ units }), ...releasesOf({ units }).flatMap((one) => objectsInChart(one))];
      const isIt = ({ manifest }: PlannedObject): boolean =>
        manifest.kind === kind &&
        manifest.metadata.name === name &&
        (namespace === undefined || manifest.metadata.namespace === namespace);
      if (around.some(isIt)) return [];
      const siblings = objects.map(({ manifest }) => manifest).filter((one) => one.kind === kind);
      const meant = siblings.find(({ metadata }) => metadata.name === name) ?? siblings[0];
      if (isPlaceholder(JSON.stringify([check, meant?.metadata.name, meant?.metadata.namespace]))) return [];
      const mayBeMade =
        kind === 'HelmRelease'
          ? meant
            ? distance(name, meant.metadata.name) > 2 && units.some(hasOpenGaps)
            : mayComeFromElsewhere(name, units)
          : releases.length > 0 || meant?.metadata.name !== name;
      if (mayBeMade) return [];
      const message = `"${unit.name}" never becomes ready, because its "healthChecks" wait for ${kind} ${namespace ?? ''}/${name}, which this cluster does not get.`;
      const fix = meant ? `Did you mean ${describeObject(meant)}?` : 'Add it, or take the health check out.';
      return withCause(
        warning('missing-reference', { origin, manifest: sync }, message, fix),
        `health of ${unit.name}`,
      );
    });
  });
}
