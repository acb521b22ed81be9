import { isRecord } from '../kubernetes/manifest';
import { hintOf } from '../secrets/names';

/** Something that decides the objects of a unit, and that Keelson could not read or follow. */
export interface Assumption {
  /** Such as "its source". */
  readonly what: string;
  /** What Git says about it, such as a branch or a ciphertext. It is only compared, and never shown. */
  readonly version: string;
}

export const SOURCE = 'its source';

export const aboutSource = (version: string): Assumption => ({ what: SOURCE, version });

export const aboutValues = (release: string, versions: readonly unknown[]): Assumption => ({
  what: `values of the Helm release "${release}"`,
  version: JSON.stringify(versions),
});

/** For a set whose inputs only the cluster knows. */
export const aboutTemplates = (templates: unknown): Assumption => ({
  what: 'the objects that are made from templates',
  version: JSON.stringify(templates),
});

/** A new password deletes nothing. */
export const isPassword = (name: string): boolean => ['secret', 'either'].includes(hintOf(name).says);

/** The other fields of an encrypted file. When sops edits a file, it keeps the ciphertext of each value that stays. */
export function withoutPasswords(value: unknown, path = ''): unknown[] {
  if (!isRecord(value)) return isPassword(path) ? [] : [path, value];
  return Object.entries(value).flatMap(([key, child]) =>
    path === '' && key === 'sops' ? [] : withoutPasswords(child, `${path}.${key}`),
  );
}
