import type { EngineDriver } from '../../model/cluster/driver';
import { objectsOf } from '../../model/cluster/queries';
import type { AnyCluster } from '../../model/cluster/stages';
import { gather } from '../../model/collections';
import { error, type Finding } from '../../model/findings/finding';
import { describeObject } from '../../model/kubernetes/ref';

/** What an engine refuses among its own objects, although their schemas allow it. */
export function checkEngineObjects(cluster: AnyCluster, drivers: readonly EngineDriver[]): Finding[] {
  const ofEach = gather(objectsOf(cluster), (object) =>
    (object.engineObject?.problems ?? []).map(({ cause, fix }) =>
      error('invalid-field', object, `${describeObject(object.manifest)}: ${cause}`, fix),
    ),
  );
  return [...ofEach, ...drivers.flatMap((driver) => driver.review?.(cluster) ?? [])];
}
