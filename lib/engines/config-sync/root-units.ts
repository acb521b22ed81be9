// Units whose objects the root sync applies itself, where depends-on can order them one by one.

import { hasOwnFolder } from '../../model/cluster/queries';
import type { PlacedCluster, PlacedUnit } from '../../model/cluster/stages';
import { error, type Finding } from '../../model/findings/finding';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { groupOf, isKind, textAt } from '../../model/kubernetes/manifest';
import { CRD_API, Ref, refKey } from '../../model/kubernetes/ref';
import { unreadFolders } from './review';

const FIX = "Configure the unit with scope: 'cluster'.";

/** Config Sync leaves out an object of an unknown kind, and a depends-on to a missing object stops the whole sync. */
export function reviewRootUnits(units: readonly PlacedUnit[], { existing }: PlacedCluster): Finding[] {
  const defined = units
    .flatMap(({ objects }) => objects)
    .filter(({ manifest }) => isKind(manifest, CRD_API, 'CustomResourceDefinition'))
    .map(({ manifest: { spec } }) => Ref.kind(textAt(spec, 'group') ?? '', textAt(spec, 'names', 'kind') ?? ''));
  const known = new Set([...existing, ...defined].map(refKey));
  return units.flatMap((unit) => {
    const cause = `"${unit.name}" cannot be in the root sync`;
    if (unit.remote || unreadFolders(unit).length > 0)
      return error('unsupported', unit, `${cause}, because Keelson cannot read its objects.`, FIX);
    const stranger = unit.objects.find(({ manifest }) => {
      const group = groupOf(manifest);
      return !isBuiltinGroup(group) && !known.has(refKey(Ref.kind(group, manifest.kind)));
    });
    if (!stranger) return [];
    const message = `${cause}, because another sync installs the kind ${stranger.manifest.kind}.`;
    return error('unsupported', stranger, message, FIX);
  });
}

export function foldersOf(units: readonly PlacedUnit[]): string[] {
  return units
    .filter((unit) => hasOwnFolder(unit) || unit.releases.length > 0)
    .map(({ name }) => name)
    .sort();
}
