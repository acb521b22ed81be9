import type { Texts } from '../io/source/texts';
import { collecting } from '../model/findings/finding';
import type { Manifest } from '../model/kubernetes/manifest';
import { toObjects } from '../model/kubernetes/objects';
import type { Ref } from '../model/kubernetes/ref';
import { isSetAside } from '../model/text/unused-paths';
import { objectProvides } from '../pipeline/order/provides';

/** The object in a file that is `ref`, or that makes it. */
export function definitionIn({ kind, name, namespace }: Ref, file: string, texts: Texts): Manifest | undefined {
  if (!/\.ya?ml$/.test(file)) return undefined;
  const objects = texts
    .documentsIn(file)
    .flatMap((document) => collecting([], () => toObjects(document, { path: '' })) ?? []);
  const isIt = (ref: Ref): boolean =>
    ref.kind === kind && ref.name === name && (!ref.namespace || !namespace || ref.namespace === namespace);
  // A volume stands in for its class only where it is applied.
  return objects.find(
    ({ manifest }) => (kind !== 'StorageClass' || manifest.kind === kind) && objectProvides(manifest).some(isIt),
  )?.manifest;
}

export const definitionsOf = (ref: Ref, texts: Texts): Manifest[] =>
  [...texts.all].flatMap(([file, text]) =>
    text.includes(ref.kind ?? '') && !isSetAside(file) ? (definitionIn(ref, file, texts) ?? []) : [],
  );
