import type { PlannedObject } from '../../../model/cluster/spec';
import { repeats } from '../../../model/collections';
import { error, type Finding, linked, withCause } from '../../../model/findings/finding';
import { isBuiltinClusterScoped } from '../../../model/kubernetes/builtin-kinds';
import { groupOf, isRecord, type Manifest } from '../../../model/kubernetes/manifest';
import { describeObject, refKey, refOf } from '../../../model/kubernetes/ref';
import { dependenciesOf, dependencyName } from '../annotations';
import { SYSTEM_NAMESPACE } from '../names';
import { refusalOf, strayNamespace } from '../refusals';
import { clustersOf } from './selectors';

// What makes Config Sync refuse a whole source of an existing repository.

const isGlobal = (manifest: Manifest): boolean => isBuiltinClusterScoped(groupOf(manifest), manifest.kind) === true;

function refusalBy(sync: Manifest, manifest: Manifest): string | undefined {
  const [{ metadata, status }, home] = [manifest, sync.metadata.namespace ?? ''];
  if (isRecord(status) && Object.keys(status).length > 0) return 'it has a "status"';
  if (refKey(refOf(manifest)) === refKey(refOf(sync))) return 'a sync cannot apply itself';
  if (isGlobal(manifest) && metadata.namespace) return strayNamespace('file');
  // A RepoSync that is applied by hand may get its namespace on the command line.
  const isElsewhere = home !== SYSTEM_NAMESPACE && (metadata.namespace ?? home) !== home;
  if (sync.kind === 'RepoSync' && (isGlobal(manifest) || isElsewhere))
    return 'a RepoSync applies only objects in its own namespace';
  return refusalOf(manifest);
}

function refused(object: PlannedObject, refusal: string): Finding {
  const message = `Config Sync refuses ${describeObject(object.manifest)}, and with it the whole source: ${refusal}.`;
  return withCause(error('unsupported', object, message, 'Change it, or leave it out.'), refusal);
}

/** For the objects as they are written. */
export const refusedObjects = (sync: Manifest, objects: readonly PlannedObject[]): Finding[] =>
  objects.flatMap((object) => {
    const refusal = refusalBy(sync, object.manifest);
    return refusal === undefined ? [] : refused(object, refusal);
  });

/** For the objects as they are applied. `home` is the namespace of those that name none. */
export function refusedTogether(objects: readonly PlannedObject[], home: string, isWhole: boolean): Finding[] {
  const placed = (manifest: Manifest): Manifest =>
    isGlobal(manifest) ? manifest : { ...manifest, metadata: { namespace: home, ...manifest.metadata } };
  const keyOf = ({ manifest }: PlannedObject): string => refKey(refOf(placed(manifest)));
  // The scope of a custom kind is not known here.
  const names = new Set(objects.flatMap(({ manifest }) => [manifest, placed(manifest)].map(dependencyName)));
  const lacking = (isWhole ? objects : []).flatMap((object) => {
    const target = dependenciesOf(object.manifest).find((one) => one !== '' && !names.has(one));
    return target === undefined ? [] : refused(object, `it depends on "${target}", which is not in the same source`);
  });
  const onEveryCluster = objects.filter(({ manifest }) => !clustersOf(manifest));
  const twins = repeats(onEveryCluster, keyOf).map(([, again]) =>
    linked(refused(again, 'the source has it twice'), 'owned', again.origin.file, keyOf(again)),
  );
  return [...lacking, ...twins];
}
