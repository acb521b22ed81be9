import { releasesOf } from '../../model/cluster/queries';
import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster } from '../../model/cluster/stages';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { at, groupOf, type Manifest } from '../../model/kubernetes/manifest';
import { refKey, refOf } from '../../model/kubernetes/ref';
import { objectsInChart } from '../charts/objects';
import type { SchemaProblem } from '../schemas/schemas';

// An apply merges an object into one that exists, so the object in Git may lack required fields.

/** Even a patch must say which item of a list it means. */
const KEYS_OF_ITEMS = ['name', 'containerPort', 'mountPath'];

export interface Partiality {
  readonly why: string;
  /** It is the usual way to change that object, and no sign of a mistake. */
  readonly isUsual?: boolean;
}

function partialityOf({ manifest, marks }: PlannedObject, cluster: AnyCluster): Partiality | undefined {
  const { name, namespace, annotations, labels } = manifest.metadata;
  const isOnlyMetadata = Object.keys(manifest).length === 3 && (annotations ?? labels) !== undefined;
  if (isOnlyMetadata || (manifest.kind === 'PersistentVolumeClaim' && manifest.spec === undefined))
    return { why: 'it may only add labels or annotations to an object that something else creates' };
  const isUsual = /^(coredns|kube-dns|kube-proxy)$/.test(name);
  if (
    namespace === 'kube-system' &&
    /^(Deployment|DaemonSet)$/.test(manifest.kind) &&
    (isUsual || !at(manifest, 'spec', 'template', 'spec'))
  )
    return { why: 'it may only add fields to an object that comes with Kubernetes', isUsual };
  const key = refKey(refOf(manifest));
  const isSame = (other: { manifest: Manifest }): boolean => refKey(refOf(other.manifest)) === key;
  const release = releasesOf(cluster).findLast((one) =>
    one.render
      ? objectsInChart(one).some(isSame)
      : one.namespace === namespace && `${name}-`.startsWith(`${one.name}-`),
  );
  if (release) return { why: `it may only add fields to an object of the Helm release "${release.name}"` };
  // A hook is shared too, but is created anew.
  return marks?.isShared === true && !Object.keys(annotations ?? {}).some((one) => one.endsWith('/hook'))
    ? { why: 'it asks to be merged, so it may only add fields to an object that something else creates' }
    : undefined;
}

/** Why the object on the cluster may have what this one lacks. */
export function mayBeMerged(
  { code, keys }: SchemaProblem,
  object: PlannedObject,
  cluster: AnyCluster,
): Partiality | undefined {
  const { manifest, source } = object;
  const lacksLabels = keys.join() === 'spec,selector' && !at(manifest, 'spec', 'template', 'metadata');
  const isLack = (code === 'missing-field' && !KEYS_OF_ITEMS.includes(String(keys.at(-1)))) || lacksLabels;
  return isLack && cluster.isOpenWorld && !source && isBuiltinGroup(groupOf(manifest))
    ? partialityOf(object, cluster)
    : undefined;
}
