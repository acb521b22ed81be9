import { error, type Finding } from '../model/finding';
import { objectsOf, type ClusterPlan } from '../model/plan';
import { isDefaultStorageClass } from '../order/provides';

export function checkStorage(cluster: ClusterPlan): Finding[] {
  const [first, ...others] = objectsOf(cluster).filter(({ manifest }) => isDefaultStorageClass(manifest));
  return others.map((other) => {
    const names = `"${first?.manifest.metadata.name ?? ''}" and "${other.manifest.metadata.name}"`;
    const message = `StorageClasses ${names} are both the default. Claims would land on whichever was created last.`;
    return error('two-default-classes', other, message, 'Make only one of them the default.');
  });
}
