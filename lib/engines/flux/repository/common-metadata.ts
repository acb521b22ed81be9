import type { Content } from '../../../io/source/content';
import { at, isRecord, type Manifest } from '../../../model/kubernetes/manifest';

/** Flux sets these last, over an object's own, and not on the pods that it makes. */
export function addCommonMetadata({ spec }: Manifest, { objects }: Content): void {
  for (const field of ['labels', 'annotations'] as const) {
    const common = at(spec, 'commonMetadata', field);
    if (!isRecord(common)) continue;
    // The schema check reports a value that is no text, once.
    const texts = Object.fromEntries(
      Object.entries(common).filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
    );
    for (const [index, object] of objects.entries()) {
      const { metadata } = object.manifest;
      const manifest = { ...object.manifest, metadata: { ...metadata, [field]: { ...metadata[field], ...texts } } };
      objects[index] = { ...object, manifest };
    }
  }
}
