import { filesBelow } from '../io/source/tree';
import { aboutFile, collecting, type Finding, warning } from '../model/findings/finding';
import { isWithin } from '../model/text/paths';
import { isNamedAsForm, isNeverRun } from '../model/text/unused-paths';
import type { OpenRepository } from './open';

// The private key that opens a repository's encrypted files, in that same repository.

const KEY_FILE = /(^|\/)[^/]*(age|key)[^/]*$/i;
const OTHER_FORMAT = /\.(png|jpe?g|gif|svg|webp|pdf|t?gz|zip|json|lock)$/i;
/** age-keygen writes the public key into a comment above the private one. */
const PUBLIC_HALF = /(?<=# public key: )age1[a-z\d]{58}(?=\s+AGE-SECRET-KEY-1[A-Z\d]{58})/g;

export function committedKeys(scope: string, { texts, repository }: OpenRepository): Finding[] {
  const encrypted = texts.find(/\brecipient"?[:=] ?"?age1/);
  if (encrypted.length === 0) return [];
  const folders = new Set(texts.folders);
  return filesBelow(repository, '.', (folder) => folders.has(folder))
    .filter((file) => isWithin(scope, file) && KEY_FILE.test(file) && !OTHER_FORMAT.test(file))
    .flatMap((file) => {
      const keys = (texts.all.get(file) ?? collecting([], () => repository.text(file)))?.match(PUBLIC_HALF) ?? [];
      const opened = encrypted.find(
        (one) => !isNeverRun(one) && !isNamedAsForm(one) && keys.some((key) => texts.all.get(one)?.includes(key)),
      );
      if (opened === undefined) return [];
      const message = `This file has the private age key that opens ${repository.display(opened)}. Anyone who can read the repository can read what is encrypted to that key.`;
      const fix = 'Take the file out of Git. If it was ever pushed, make a new key, and rotate the secrets.';
      return warning('plaintext-secret', aboutFile(repository.display(file)), message, fix);
    });
}
