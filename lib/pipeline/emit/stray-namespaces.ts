// kustomize takes a kind that it does not know for namespaced, so it gives the unit's namespace to a ClusterIssuer too.

import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { compareText, uniqueBy } from '../../model/collections';
import { objectsInFiles } from '../../model/kubernetes/objects';
import { kindOf, refKey } from '../../model/kubernetes/ref';
import { toYaml } from '../../model/text/yaml-text';
import { scopesOf } from '../order/scope';
import { filesOfFolder } from '../resolve/resolve';
import { asPattern } from './folder-protection';

/** Removing a field that is absent fails, so it is set first. */
const DROP_NAMESPACE = JSON.stringify([
  { op: 'add', path: '/metadata/namespace', value: 'none' },
  { op: 'remove', path: '/metadata/namespace' },
]);

/** Transformers that take the namespace off each cluster-scoped kind in the unit's folder, whether copied or written. */
export function withoutStrayNamespaces(unit: PlacedUnit, cluster: PlacedCluster): string[] {
  const unread = objectsInFiles(unit.kustomizeFolders.flatMap((folder) => filesOfFolder(unit, folder)));
  const scopeOf = scopesOf(cluster);
  const kinds = [...unit.objects.map(({ manifest }) => manifest), ...unread].filter(scopeOf).map(kindOf);
  return uniqueBy(kinds, refKey)
    .sort((a, b) => compareText(refKey(a), refKey(b)))
    .map(({ group, kind }, index) =>
      toYaml({
        apiVersion: 'builtin',
        kind: 'PatchTransformer',
        metadata: { name: `cluster-scoped-${index}` },
        target: { group: asPattern(group) || undefined, kind },
        patch: DROP_NAMESPACE,
      }),
    );
}
