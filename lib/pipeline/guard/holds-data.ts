import type { PlannedObject } from '../../model/cluster/spec';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { isDataKind, isHarmlessKind } from '../../model/kubernetes/data-kinds';
import { at, groupOf, isKind, type Manifest } from '../../model/kubernetes/manifest';
import { kindOf, refOf, type Ref } from '../../model/kubernetes/ref';
import { storageIn, type Storage } from './storage-shape';

export type ReadObject = Pick<PlannedObject, 'manifest' | 'engineObject'>;

/** What a custom resource asks its operator to store. The values of a chart are not its own. */
export function storageOf({ manifest, engineObject }: ReadObject): Storage[] {
  const isCustom = !isBuiltinGroup(groupOf(manifest));
  return isCustom && !engineObject && !isHarmlessKind(kindOf(manifest)) ? storageIn(manifest.spec, 'spec') : [];
}

/** Each of `protect` is an API group, a kind or one object. The scope of a kind may not be settled on either side. */
export function isProtected(ref: Ref, protect: readonly Ref[]): boolean {
  const fits = (wanted: string | undefined, own: string | undefined): boolean => (wanted ?? own) === own;
  return protect.some(
    ({ group, kind, name, namespace }) =>
      group === ref.group &&
      fits(kind, ref.kind) &&
      fits(name, ref.name) &&
      (ref.namespace === undefined || fits(namespace, ref.namespace)),
  );
}

/** Whether deleting the object deletes data, going by its kind, its fields and what the code protects. */
export function holdsData(object: ReadObject, protect: readonly Ref[] = []): boolean {
  const { manifest, engineObject } = object;
  if (isDataKind(kindOf(manifest)) || (protect.length > 0 && isProtected(refOf(manifest), protect))) return true;
  return storageOf(object).length > 0 || engineObject?.sync?.cascades === true;
}

/** CloudNativePG drops a database with its object only if the object says so. */
export const leavesItsData = (manifest: Manifest): boolean =>
  isKind(manifest, 'postgresql.cnpg.io', 'Database') &&
  (at(manifest.spec, 'databaseReclaimPolicy') ?? 'retain') === 'retain';
