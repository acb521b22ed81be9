import { groupOf, withAnnotations, type Manifest } from '../../model/manifest';

export const DEPENDS_ON = 'config.kubernetes.io/depends-on';
export const DELETION_POLICY = 'configsync.gke.io/deletion-propagation-policy';
/** Config Sync stops managing such an object where it would otherwise delete it. */
export const KEEP = { 'client.lifecycle.config.k8s.io/deletion': 'detach' };

/** An object as `depends-on` spells it. */
export function dependencyName(manifest: Manifest): string {
  const { name, namespace } = manifest.metadata;
  const place = namespace === undefined ? [] : ['namespaces', namespace];
  return [groupOf(manifest), ...place, manifest.kind, name].join('/');
}

/** The targets must be in the same sync as the object. */
export function dependingOn(manifest: Manifest, targets: readonly Manifest[]): Manifest {
  if (targets.length === 0) return manifest;
  return withAnnotations(manifest, { [DEPENDS_ON]: targets.map(dependencyName).sort().join(',') });
}
