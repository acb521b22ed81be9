import { DEPENDS_ON } from '../../model/kubernetes/annotations';
import { groupOf, textAt, withAnnotations, type Manifest } from '../../model/kubernetes/manifest';

/** Config Sync stops managing such an object where it would otherwise delete it. */
export const KEEP = { 'client.lifecycle.config.k8s.io/deletion': 'detach' };

/** An object as `depends-on` spells it. */
export function dependencyName(manifest: Manifest): string {
  const { name, namespace } = manifest.metadata;
  const place = namespace === undefined ? [] : ['namespaces', namespace];
  return [groupOf(manifest), ...place, manifest.kind, name].join('/');
}

export const dependenciesOf = ({ metadata }: Manifest): string[] =>
  textAt(metadata.annotations, DEPENDS_ON)
    ?.split(',')
    .map((target) => target.trim()) ?? [];

/** The targets must be in the same sync as the object. */
export function dependingOn(manifest: Manifest, targets: readonly Manifest[]): Manifest {
  return targets.length === 0 ? manifest : withAnnotations(manifest, dependsOn(targets));
}

export function dependsOn(targets: readonly Manifest[]): Record<string, string> {
  return targets.length === 0 ? {} : { [DEPENDS_ON]: [...new Set(targets.map(dependencyName))].sort().join(',') };
}
