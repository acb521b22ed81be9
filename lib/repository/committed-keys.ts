import picomatch from 'picomatch';
import { filesBelow } from '../io/source/tree';
import { aboutFile, collecting, type Finding, warning } from '../model/findings/finding';
import { isWithin } from '../model/text/paths';
import { isGuide, isNamedAsForm, isNeverRun } from '../model/text/unused-paths';
import type { OpenRepository } from './open';

// A private age key in the repository whose files it may open.

/** Besides the usual text files. */
const KEY_FILE = /key|\bage\b|(^|\/|\.)env$|\.txt$/i;
/** age-keygen writes the public key into a comment above the private one. */
const PRIVATE_KEY = /(?:# public key: (age1[a-z\d]{58})\s+)?AGE-SECRET-KEY-1([A-Z\d]{58})/g;
const RECIPIENT = /\brecipient"?[:=] ?"?age1/;

export function committedKeys(scope: string, { texts, repository }: OpenRepository): Finding[] {
  const isInUse = (file: string): boolean => !isNeverRun(file) && !isNamedAsForm(file) && !isGuide(file);
  const encrypted = texts.find(RECIPIENT).filter(isInUse);
  if (encrypted.length === 0) return [];
  const textOf = (file: string): string => texts.all.get(file) ?? collecting([], () => repository.text(file)) ?? '';
  // git-crypt and its kin keep a file in the clear only in the working folder.
  const filtered = textOf('.gitattributes').match(/^(?!\/\s)\S+(?=.* filter=\S*crypt)/gm) ?? [];
  const isFiltered = (file: string): boolean =>
    filtered.some((glob) =>
      picomatch.isMatch(file, glob.replace(/^\//, ''), { dot: true, basename: !glob.includes('/') }),
    );
  // Without its public half, a key may be an example or a placeholder.
  const hasKey = (file: string): boolean =>
    [...textOf(file).matchAll(PRIVATE_KEY)].some(([, publicKey, secret]) =>
      publicKey === undefined
        ? isInUse(file) && new Set(secret).size > 12
        : encrypted.some((one) => textOf(one).includes(publicKey)),
    );
  const folders = new Set(texts.folders);
  return filesBelow(repository, '.', (folder) => folders.has(folder))
    .filter((file) => isWithin(scope, file) && (texts.all.has(file) || KEY_FILE.test(file)))
    .filter((file) => hasKey(file) && !isFiltered(file))
    .map((file) => {
      const message =
        'This file has a private age key. Anyone who can read the repository can open what is encrypted to that key.';
      const fix = 'Take the key out of Git. If it was ever pushed, make a new key, and rotate the secrets.';
      return warning('plaintext-secret', aboutFile(repository.display(file)), message, fix);
    });
}
