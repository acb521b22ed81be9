// The objects of a kustomize folder that is not locked have no known names, so they are protected by their kind.

import { withEngineObject, type EngineDriver } from '../../model/cluster/driver';
import type { PlacedCluster, ResolvedUnit } from '../../model/cluster/stages';
import { compareText, uniqueBy } from '../../model/collections';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { BUILTIN_DATA_KINDS } from '../../model/kubernetes/data-kinds';
import { objectsInFiles } from '../../model/kubernetes/objects';
import { kindOf, Ref, refKey } from '../../model/kubernetes/ref';
import { holdsData } from '../guard/holds-data';
import { declaredName } from '../guard/inventory';
import { filesOfFolder } from '../resolve/resolve';

/** kustomize reads each field of a target as a regular expression. */
export const asPattern = (text: string): string => text.replaceAll('.', '\\.');

/** kustomize targets for all that may hold data in the unit's unread folders. */
export function protectedTargets(
  unit: ResolvedUnit,
  { intents, unprotected }: PlacedCluster,
  drivers: readonly EngineDriver[],
): object[] {
  if (unit.kustomizeFolders.length === 0) return [];
  const isLeaving = unprotected.has(refKey(Ref.unit(declaredName(unit))));
  // Nobody can tell what else lives in a namespace that Keelson has not seen.
  if (isLeaving && !intents.abandon.some(({ kind }) => kind !== 'Unit')) return [{ kind: 'Namespace' }];
  const found = objectsInFiles(unit.kustomizeFolders.flatMap((folder) => filesOfFolder(unit, folder)))
    .filter((manifest) => holdsData(withEngineObject({ manifest }, drivers)))
    .map(kindOf)
    .filter(({ group }) => !isBuiltinGroup(group));
  const named = intents.protect.filter(({ group }) => group !== Ref.unit('').group);
  return [
    { kind: BUILTIN_DATA_KINDS.join('|') },
    ...uniqueBy([...found, ...named], refKey)
      .sort((a, b) => compareText(refKey(a), refKey(b)))
      .map(({ group, kind, name }) => ({ group: asPattern(group) || undefined, kind, name: name && asPattern(name) })),
  ];
}
