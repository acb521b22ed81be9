import { isEncryptedValue, secretEntries } from '../secrets/ciphertext';
import { isRecord, type Manifest } from './manifest';
import { refKey, refOf, type Ref } from './ref';

/** Finds an object that another refers to. */
export type Lookup = (ref: Ref) => Manifest | undefined;

export function lookupIn(manifests: readonly Manifest[]): Lookup {
  return (ref) => manifests.find((one) => one.metadata.name === ref.name && refKey(refOf(one)) === refKey(ref));
}

/** The entries of a ConfigMap or a Secret. That of an encrypted value is undefined. */
export function entriesOf(manifest: Manifest): Map<string, string | undefined> {
  const entries =
    manifest.kind === 'Secret'
      ? secretEntries(manifest)
      : Object.entries(isRecord(manifest.data) ? manifest.data : {}).map(([key, value]) => ['', key, value] as const);
  return new Map(
    entries.map(([field, key, value]) => {
      const text =
        field === 'data' && !isEncryptedValue(value) ? Buffer.from(String(value), 'base64').toString() : String(value);
      return [key, text.includes('ENC[') ? undefined : text];
    }),
  );
}
