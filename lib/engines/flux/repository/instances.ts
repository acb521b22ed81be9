import { type Texts } from '../../../io/source/texts';
import { at, isRecord, type Manifest } from '../../../model/kubernetes/manifest';
import { isSetAside } from '../../../model/text/unused-paths';
import { instanceSyncOf } from '../read';

/** What the Flux Operator is told to sync, anywhere in a repository. A set-up script may read it from a values file. */
export function instanceSyncsIn(texts: Texts): Record<string, unknown>[] {
  const settingsIn = (document: unknown): unknown =>
    at(document, 'instance', 'sync') ??
    (typeof at(document, 'apiVersion') === 'string' ? instanceSyncOf(document as Manifest) : undefined);
  return texts
    .find(/^(kind: FluxInstance| *instance:)[^]*^ *sync:/m)
    .filter((file) => /\.ya?ml$/.test(file) && !isSetAside(file))
    .flatMap((file) => texts.documentsIn(file).map(settingsIn).filter(isRecord));
}
