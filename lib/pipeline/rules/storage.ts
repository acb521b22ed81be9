import { objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import { type AnyCluster, isRepository, type ResolvedUnit } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import { error, type Finding, warning } from '../../model/findings/finding';
import { hasEmptyParameters } from '../../model/kubernetes/empty-parameters';
import { at, isKind, listAt, textAt } from '../../model/kubernetes/manifest';
import { DEFAULT_STORAGE_CLASS, describeObject, Ref, refKey, STORAGE_API } from '../../model/kubernetes/ref';
import { Graph } from '../order/graph';
import { claimNameOf, podSpecOf } from '../order/pod-needs';
import { isDefaultStorageClass, objectProvides } from '../order/provides';
import { ready, started, timelineOf } from './timeline';

function twoDefaults(classes: readonly PlannedObject[]): Finding[] {
  const [first, ...others] = uniqueBy(
    classes.filter(({ manifest }) => isDefaultStorageClass(manifest)),
    ({ manifest }) => manifest.metadata.name,
  );
  return others.map((other) => {
    const names = `"${first?.manifest.metadata.name ?? ''}" and "${other.manifest.metadata.name}"`;
    const message = `StorageClasses ${names} are both the default. New PVCs would get whichever class was created last.`;
    return error('two-default-classes', other, message, 'Make only one of them the default.');
  });
}

/** Picks the PVCs that stay pending until a pod uses them. */
export function lateBinding(cluster: AnyCluster): (object: PlannedObject) => boolean {
  const late = objectsOf(cluster)
    .map(({ manifest }) => manifest)
    .filter((manifest) => manifest.volumeBindingMode === 'WaitForFirstConsumer');
  return ({ manifest }) => {
    if (late.length === 0 || !isKind(manifest, '', 'PersistentVolumeClaim') || at(manifest, 'spec', 'volumeName'))
      return false;
    const name = textAt(manifest, 'spec', 'storageClassName');
    return late.some((other) => (name === undefined ? isDefaultStorageClass(other) : other.metadata.name === name));
  };
}

export function mounts({ manifest }: PlannedObject, { manifest: { metadata } }: PlannedObject): boolean {
  return (
    manifest.metadata.namespace === metadata.namespace &&
    listAt(podSpecOf(manifest), 'volumes').some((volume) => claimNameOf(volume) === metadata.name)
  );
}

/** Picks the PVCs whose StorageClass is not in the code. */
function ofUnknownClass(cluster: AnyCluster): (object: PlannedObject) => boolean {
  const known = objectsOf(cluster).filter(({ manifest }) =>
    ['StorageClass', 'PersistentVolume'].includes(manifest.kind),
  );
  return ({ manifest }) => {
    if (cluster.isOpenWorld || !isKind(manifest, '', 'PersistentVolumeClaim') || at(manifest, 'spec', 'volumeName'))
      return false;
    const name = textAt(manifest, 'spec', 'storageClassName');
    const wanted = refKey(name === undefined ? DEFAULT_STORAGE_CLASS : Ref.storageClass(name));
    return name !== '' && !known.some((one) => objectProvides(one.manifest).some((ref) => refKey(ref) === wanted));
  };
}

/** The unit of the pod waits for the unit of the PVC, which waits for the pod. */
function claimsAwayFromPods(cluster: AnyCluster): Finding[] {
  const bindsLate = lateBinding(cluster);
  const mayBindLate = ofUnknownClass(cluster);
  const uses = (unit: ResolvedUnit, claim: PlannedObject): boolean =>
    unit.objects.some((object) => mounts(object, claim));
  let timeline: Graph | undefined;
  // Keelson orders a pod after its PVC. An existing repository may not.
  const waitsFor = (user: ResolvedUnit, { name }: ResolvedUnit): boolean =>
    !isRepository(cluster) ||
    (cluster.units.some((unit) => unit.name === name && unit.order.waitsForHealth) &&
      (timeline ??= timelineOf(cluster, 'actual')).waitingFor(ready({ name })).has(started(user)));
  return cluster.units.flatMap((unit) =>
    unit.objects
      .filter((object) => bindsLate(object) || mayBindLate(object))
      .flatMap((claim) => {
        const user = uses(unit, claim) ? undefined : cluster.units.find((other) => uses(other, claim));
        if (!user || !waitsFor(user, unit)) return [];
        const [what, fix] = [describeObject(claim.manifest), `Move the PVC into "${user.name}".`];
        if (bindsLate(claim))
          return error(
            'claim-deadlock',
            claim,
            `${what} binds only once a pod uses it, but "${user.name}" waits for it to bind.`,
            fix,
          );
        const message = `"${user.name}" waits for ${what} to bind. If its StorageClass binds only once a pod uses the PVC, as most do, that never happens.`;
        return warning('claim-deadlock', claim, message, `${fix} If the class binds at once, suppress this.`);
      }),
  );
}

function emptyParameters(object: PlannedObject): Finding[] {
  if (!hasEmptyParameters(object.manifest) || object.source) return [];
  const message = `${describeObject(object.manifest)} has "parameters: {}". Once it exists, the API server refuses a server-side apply of that.`;
  return [warning('invalid-field', object, message, 'Take the field out.')];
}

export function checkStorage(cluster: AnyCluster): Finding[] {
  const classes = objectsOf(cluster).filter(({ manifest }) => isKind(manifest, STORAGE_API, 'StorageClass'));
  return [...twoDefaults(classes), ...classes.flatMap(emptyParameters), ...claimsAwayFromPods(cluster)];
}
