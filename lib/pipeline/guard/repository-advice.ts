import type { Code } from '../../model/findings/codes';
import { isDataKind } from '../../model/kubernetes/data-kinds';
import type { Ref } from '../../model/kubernetes/ref';
import { PUSH_AND_WAIT } from './change';

export const TWO_STEPS = `${PUSH_AND_WAIT} Then make this change.`;

export const AS_HELM_HOOK = 'make it a hook with the annotation helm.sh/hook: post-install,post-upgrade';

/** `forJob` is how the engine is told to replace a Job. */
export function aboutFixedField(ref: Ref, forJob = 'delete the live one'): string {
  if (isDataKind(ref))
    return 'Undo the change. Or add a second one under a new name, copy the data, and remove the old one later.';
  // Under a new name, it would start with new and empty PVCs.
  if (ref.kind === 'StatefulSet')
    return 'Undo the change. Or, once you have pushed it, delete the live StatefulSet with --cascade=orphan, which keeps its pods and PVCs. Those PVCs keep their size until you edit them.';
  return `Undo the change, or give the object a new name.${ref.kind === 'Job' ? ` Or ${forJob}.` : ''}`;
}

export function meant(code: Code, { kind, namespace, name }: Ref): string {
  const place = namespace ? ` namespace: ${JSON.stringify(namespace)},` : '';
  return `If it is meant, suppress it in .keelsonrc for this commit: { code: ${code}, kind: ${kind ?? ''},${place} name: ${JSON.stringify(name ?? '')}, reason: … }.`;
}
