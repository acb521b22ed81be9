import * as v from 'valibot';
import { type Manifest, omit, withAnnotations } from '../kubernetes/manifest';
import { describeObject, type Ref, refKey } from '../kubernetes/ref';
import { shortHash } from '../text/names';
import { parseStored } from './stored';

/** On each live object that an adoption changes. It is all that undoing the adoption needs. */
const ADOPTION_ANNOTATION = 'keelson/before-adoption';

const Stored = v.object({
  version: v.literal(1),
  cluster: v.string(),
  isUnit: v.boolean(),
  /** The key of the sync that applies the object. */
  parent: v.optional(v.string()),
  /** Absent if the adoption created the object. */
  spec: v.optional(v.record(v.string(), v.unknown())),
  /** A hash of each object that the sync had applied. */
  tracked: v.array(v.string()),
});

export type AdoptionRecord = v.InferOutput<typeof Stored>;

export const trackedHash = (ref: Ref): string => shortHash(refKey(ref));

export function adoptionRecordOf(live: Manifest): AdoptionRecord | undefined {
  const text = live.metadata.annotations?.[ADOPTION_ANNOTATION];
  const [place, remedy] = [`${ADOPTION_ANNOTATION} of ${describeObject(live)}`, 'Remove the annotation.'];
  return text === undefined ? undefined : parseStored(Stored, Buffer.from(text), place, remedy);
}

export const withAdoptionRecord = (live: Manifest, record: Omit<AdoptionRecord, 'version'>): Manifest =>
  withAnnotations(live, { [ADOPTION_ANNOTATION]: JSON.stringify({ version: 1, ...record }) });

export const withoutAdoptionRecord = (live: Manifest): Manifest =>
  omit(live, ['metadata', 'annotations', ADOPTION_ANNOTATION]);
