import { FileOrigin } from '../io/source/file-origin';
import { type Finding, linked, warning, withCause } from '../model/findings/finding';
import { describeObject } from '../model/kubernetes/ref';
import { secretEntries } from '../model/secrets/ciphertext';
import { plaintextKeys, quoted } from '../model/secrets/secret-data';
import { isSetting } from '../model/secrets/settings';
import { mayHoldSecret, suspectsInText } from '../model/secrets/text';
import { isInForm, isNamedAsForm, isSetAside } from '../model/text/unused-paths';
import { isWithin } from '../model/text/paths';
import type { OpenRepository } from './open';
import type { ReadEntry } from './read-entry';

const SECRET = /^[- ]*kind: *Secret\b/m;
const SAID_TO_BE_FAKE = /^ *#.*\b(dummy|fake|placeholder|example)\b/im;

const isRealLooking = (text: string): boolean =>
  /^(?=.*\d)[\w+/=.-]{20,}$|PRIVATE KEY-----\s+[\w+/]{40}|"auth": *"[\w+/]{20}/.test(text) &&
  (mayHoldSecret(text) || /^[\da-f]+$/.test(text));

/** A secret in Git is exposed whether a cluster gets it or not. An unused file is often a form, so its value must look real. */
export function unreachedSecrets(
  read: readonly ReadEntry[],
  scope: string,
  { texts, repository }: OpenRepository,
): Finding[] {
  const isUnreached = (file: string): boolean =>
    isWithin(scope, file) &&
    !read.some(({ files }) => files.has(file)) &&
    ![isSetAside, isInForm, isNamedAsForm].some((is) => is(file)) &&
    !SAID_TO_BE_FAKE.test(texts.all.get(file) ?? '');
  return texts
    .objects(SECRET)
    .filter(({ file }) => isUnreached(file))
    .flatMap(({ file, manifest }) => {
      const looksReal = (key: string): boolean =>
        manifest.sops !== undefined ||
        secretEntries(manifest).some(([field, own, value]) => {
          const text = field === 'data' ? Buffer.from(String(value), 'base64').toString() : String(value);
          return own === key && [text.trim(), ...suspectsInText(text)].some(isRealLooking);
        });
      const keys = plaintextKeys(manifest, true).filter((key) => !isSetting(manifest, key) && looksReal(key));
      if (keys.length === 0) return [];
      const message = `No entry leads to ${describeObject(manifest)}, but it has ${quoted(keys)} in Git unencrypted.`;
      const origin = new FileOrigin('', repository, file, { kind: 'Secret', name: manifest.metadata.name });
      const finding = warning(
        'plaintext-secret',
        { origin, manifest },
        message,
        'Encrypt or delete the file. If it was ever pushed, rotate the secret.',
      );
      return linked(withCause(finding, `${manifest.metadata.name} ${keys.join()}`), 'unencrypted', finding.file);
    });
}
