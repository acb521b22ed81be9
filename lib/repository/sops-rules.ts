import { posix } from 'node:path';
import { compareRecipients, parseRecipient } from '../io/sops/recipients';
import { collecting, type Finding, isProblem, warning, withCause } from '../model/findings/finding';
import { listAt, textAt, textsAt } from '../model/kubernetes/manifest';
import { readCiphertext, type Recipient } from '../model/secrets/ciphertext';
import { foldersAbove } from '../model/text/paths';
import type { OpenRepository } from './open';
import type { ReadEntry } from './read-entry';

// Encrypted files against the rules in .sops.yaml, which sops reads only when it encrypts.

const RULES = '.sops.yaml';

function recipientsOf(rule: unknown): Recipient[] {
  const texts = [rule, ...listAt(rule, 'key_groups')].flatMap((group) =>
    (['age', 'pgp'] as const).map((type) => ({ type, keys: [textAt(group, type) ?? [], textsAt(group, type)].flat() })),
  );
  return texts.flatMap(({ type, keys }) =>
    keys
      .flatMap((text) => text.split(/[,\n]/))
      .map((key) => parseRecipient(key, type))
      .filter((one): one is Recipient => !isProblem(one)),
  );
}

/** Undefined for a pattern that only Go can read. */
function matches(rule: unknown, path: string): boolean | undefined {
  const [, flags, pattern = ''] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(textAt(rule, 'path_regex') ?? '') ?? [];
  try {
    return new RegExp(pattern, flags).test(path);
  } catch {
    return undefined;
  }
}

function lacking(file: string, { texts, repository }: OpenRepository): Finding[] {
  const folder = ['.', ...foldersAbove(file)].findLast((one) => texts.all.has(posix.join(one, RULES)));
  if (folder === undefined) return [];
  const rules = listAt(texts.documentsIn(posix.join(folder, RULES))[0], 'creation_rules');
  const path = posix.relative(folder, file);
  const first = rules.find((rule) => matches(rule, path) !== false);
  const wanted = matches(first, path) ? recipientsOf(first) : [];
  const origin = { path: '', file: repository.display(file) };
  const present = collecting([], () => readCiphertext(repository.bytes(file), origin))?.recipients;
  const missing = present ? compareRecipients(wanted, present).missing.map(({ key }) => key) : [];
  // Without any key in common, the file may have been encrypted under another name, and so by another rule.
  if (missing.length === 0 || (missing.length === wanted.length && rules.length > 1)) return [];
  const message = `${origin.file} is not encrypted to ${missing.join(', ')}, which its rule in ${repository.display(posix.join(folder, RULES))} lists. The holder of that key cannot open it.`;
  return [
    withCause(warning('wrong-recipients', { origin }, message, 'Run "sops updatekeys" on the file.'), missing.join()),
  ];
}

export function lackingRecipients(read: readonly ReadEntry[], opened: OpenRepository): Finding[] {
  const files = new Set(read.flatMap(({ files, clusters }) => (clusters[0]?.isOpenWorld ? [...files] : [])));
  return [...files]
    .filter((file) => opened.texts.all.get(file)?.includes('ENC[') ?? file.endsWith('.env'))
    .flatMap((file) => lacking(file, opened));
}
