import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { isDataKind, isHarmlessKind } from '../../model/kubernetes/data-kinds';
import { groupKindOf, groupOf, type Manifest } from '../../model/kubernetes/manifest';
import { kindOf, refOf, type Ref } from '../../model/kubernetes/ref';
import { nestedSyncOf } from './nested-syncs';
import { storageIn, type Storage } from './storage-shape';

/** What a custom resource asks its operator to store. The values of a chart are not its own. */
export function storageOf(manifest: Manifest): Storage[] {
  const hasValues = groupKindOf(manifest) === 'helm.toolkit.fluxcd.io/HelmRelease' || nestedSyncOf(manifest);
  const isCustom = !isBuiltinGroup(groupOf(manifest));
  return isCustom && !hasValues && !isHarmlessKind(kindOf(manifest)) ? storageIn(manifest.spec, 'spec') : [];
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
export function holdsData(manifest: Manifest, protect: readonly Ref[] = []): boolean {
  if (isDataKind(kindOf(manifest)) || (protect.length > 0 && isProtected(refOf(manifest), protect))) return true;
  return storageOf(manifest).length > 0 || nestedSyncOf(manifest)?.cascades === true;
}
