import * as v from 'valibot';
import { aboutFile, refuse } from '../findings/finding';
import { refFromKey, refKey, type Ref } from '../kubernetes/ref';
import { decodeText, parseJson } from '../text/yaml-reader';

/** A Ref as one line of a stored file. */
export function refToText(ref: Ref): string {
  const scope = ref.clusterScoped === undefined ? '' : ` ${ref.clusterScoped ? 'cluster' : 'namespaced'}`;
  return refKey(ref) + scope;
}

export function refFromText(text: string): Ref {
  const [, key, scope] = /^(.*\/\/) (cluster|namespaced)$/.exec(text) ?? [];
  return key === undefined ? refFromKey(text) : { ...refFromKey(key), clusterScoped: scope === 'cluster' };
}

const Versioned = v.looseObject({ version: v.number() });

/** Reads a JSON file that Keelson wrote, in a format up to `newest`. */
export function parseStored<Schema extends v.GenericSchema>(
  schema: Schema,
  bytes: Uint8Array,
  file: string,
  remedy: string,
  newest = 1,
): v.InferOutput<Schema> {
  const subject = aboutFile(file);
  const stored = parseJson(decodeText(bytes, subject.origin));
  if (v.is(Versioned, stored) && stored.version > newest) {
    const message = `A newer Keelson wrote this file (format ${stored.version}).`;
    refuse('invalid-record', subject, message, 'Upgrade Keelson.');
  }
  const { success, output, issues } = v.safeParse(schema, stored);
  if (success) return output;
  const field = v.getDotPath(issues[0]);
  const cause =
    stored === undefined
      ? 'it is not valid JSON'
      : `${field === null ? 'its content' : `"${field}"`} is missing or wrong`;
  return refuse('invalid-record', subject, `The file is damaged, perhaps by a merge: ${cause}.`, remedy);
}

export const listed = (refs: readonly Ref[] | undefined): string[] | undefined =>
  refs && [...new Set(refs.map(refToText))].sort();

/** A stored file leaves an empty list out. */
export const unlessEmpty = <Item>(items: Item[] | undefined): Item[] | undefined => (items?.length ? items : undefined);
