import { type EngineDriver, withEngineObject } from '../../model/cluster/driver';
import { objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { error, type Finding, type Unchecked, withCause } from '../../model/findings/finding';
import { describeObject } from '../../model/kubernetes/ref';

/** What an engine refuses among its own objects, although their schemas allow it. */
export function checkEngineObjects(
  cluster: AnyCluster,
  drivers: readonly EngineDriver[],
  unchecked: Unchecked[],
): Finding[] {
  // A sync may come from a chart.
  const followed = isRepository(cluster)
    ? cluster.units.flatMap(({ sync, origin }) => (sync ? withEngineObject({ manifest: sync, origin }, drivers) : []))
    : [];
  const ofEach = gather<PlannedObject, Finding>([...objectsOf(cluster), ...followed], (object) =>
    (object.engineObject?.problems ?? []).map(({ cause, fix }) => {
      const finding = error('invalid-field', object, `${describeObject(object.manifest)}: ${cause}`, fix);
      // Syncs are copied from each other, with their mistakes.
      return isRepository(cluster) ? withCause(finding, cause) : finding;
    }),
  );
  return [...ofEach, ...drivers.flatMap((driver) => driver.review?.(cluster, unchecked) ?? [])];
}
