import { objectsOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster, ResolvedUnit } from '../../model/cluster/stages';
import { error, warning, type Finding } from '../../model/findings/finding';
import { hasEmptyParameters } from '../../model/kubernetes/empty-parameters';
import { at, isKind, listAt, textAt } from '../../model/kubernetes/manifest';
import { describeObject, STORAGE_API } from '../../model/kubernetes/ref';
import { claimNameOf, podSpecOf } from '../order/pod-needs';
import { isDefaultStorageClass } from '../order/provides';

function twoDefaults(classes: readonly PlannedObject[]): Finding[] {
  const [first, ...others] = classes.filter(({ manifest }) => isDefaultStorageClass(manifest));
  return others.map((other) => {
    const names = `"${first?.manifest.metadata.name ?? ''}" and "${other.manifest.metadata.name}"`;
    const message = `StorageClasses ${names} are both the default. New PVCs would get whichever class was created last.`;
    return error('two-default-classes', other, message, 'Make only one of them the default.');
  });
}

/** Such a PVC stays pending until a pod uses it, while that pod's unit waits for the PVC's unit. */
function claimsAwayFromPods(cluster: AnyCluster, classes: readonly PlannedObject[]): Finding[] {
  const late = classes
    .map(({ manifest }) => manifest)
    .filter((manifest) => manifest.volumeBindingMode === 'WaitForFirstConsumer');
  const bindsLate = ({ manifest }: PlannedObject): boolean => {
    const name = textAt(manifest, 'spec', 'storageClassName');
    const isDynamic = isKind(manifest, '', 'PersistentVolumeClaim') && !at(manifest, 'spec', 'volumeName');
    return (
      isDynamic &&
      late.some((other) => (name === undefined ? isDefaultStorageClass(other) : other.metadata.name === name))
    );
  };
  const mounts = (unit: ResolvedUnit, { manifest: { metadata } }: PlannedObject): boolean =>
    unit.objects.some(
      ({ manifest }) =>
        manifest.metadata.namespace === metadata.namespace &&
        listAt(podSpecOf(manifest), 'volumes').some((volume) => claimNameOf(volume) === metadata.name),
    );
  if (late.length === 0) return [];
  return cluster.units.flatMap((unit) =>
    unit.objects.filter(bindsLate).flatMap((claim) => {
      const user = mounts(unit, claim) ? undefined : cluster.units.find((other) => mounts(other, claim));
      if (!user) return [];
      const message = `${describeObject(claim.manifest)} binds only once a pod uses it, but "${user.name}" waits for it to bind.`;
      return error('claim-deadlock', claim, message, `Move the PVC into "${user.name}".`);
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
  return [...twoDefaults(classes), ...classes.flatMap(emptyParameters), ...claimsAwayFromPods(cluster, classes)];
}
