import { at, isKind, textAt, type Manifest } from '../../model/kubernetes/manifest';
import {
  ANY_ADDRESS_POOL,
  CRD_API,
  DEFAULT_CLASS_ANNOTATION,
  DEFAULT_STORAGE_CLASS,
  METALLB_API,
  Ref,
  refOf,
  STORAGE_API,
} from '../../model/kubernetes/ref';
import { secretsMadeFrom } from './secret-sources';

export function isDefaultStorageClass(manifest: Manifest): boolean {
  return (
    isKind(manifest, STORAGE_API, 'StorageClass') &&
    manifest.metadata.annotations?.[DEFAULT_CLASS_ANNOTATION] === 'true'
  );
}

/** The kind that a CRD defines. */
export function definedKind(manifest: Manifest): Ref | undefined {
  if (!isKind(manifest, CRD_API, 'CustomResourceDefinition')) return undefined;
  const [group, kind] = [textAt(manifest, 'spec', 'group'), textAt(manifest, 'spec', 'names', 'kind')];
  return group && kind
    ? Ref.kind(group, kind, { clusterScoped: at(manifest, 'spec', 'scope') === 'Cluster' })
    : undefined;
}

/** What follows from an object once it is healthy, besides the object itself. */
function consequences(manifest: Manifest): Ref[] {
  const { name } = manifest.metadata;
  const kind = definedKind(manifest);
  if (kind) return [kind];
  if (isDefaultStorageClass(manifest)) return [DEFAULT_STORAGE_CLASS];
  if (isKind(manifest, METALLB_API, 'IPAddressPool')) return [Ref.addressPool(name), ANY_ADDRESS_POOL];
  if (isKind(manifest, '', 'PersistentVolume')) {
    // A claim can bind to a ready-made volume of its class even when no such StorageClass exists.
    return [Ref.storageClass(textAt(manifest, 'spec', 'storageClassName') ?? '')];
  }
  return secretsMadeFrom(manifest);
}

export function objectProvides(manifest: Manifest): Ref[] {
  return [refOf(manifest), ...consequences(manifest)];
}
