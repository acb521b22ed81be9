// Resolves a merge conflict in the lock. A key says what its entry was made from, so the answer is the union of both sides.

import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { Git } from '../../io/git/git';
import { aboutFile, collecting, refuse } from '../../model/findings/finding';
import { parseLock, unionOf, type Lock } from '../../model/formats/lock';
import { sidesOf } from '../../model/text/conflict-markers';
import { decodeText } from '../../model/text/yaml-reader';

/** The two versions as people committed them: in an open conflict, in a staged one, or in one that was committed. */
function versionsInGit(file: string): Buffer[] {
  const git = collecting([], () => Git.around(dirname(file)));
  const at = (revision: string): Buffer | undefined =>
    collecting([], () => git?.bytes(['cat-file', 'blob', `${revision}:./${basename(file)}`]));
  const isCommitted = sidesOf(at('HEAD')?.toString() ?? '') !== undefined;
  for (const revisions of [[':2', ':3'], isCommitted ? ['HEAD^1', 'HEAD^2'] : ['HEAD', 'MERGE_HEAD']]) {
    const versions = revisions.flatMap((revision) => at(revision) ?? []);
    if (versions.length === 2) return versions;
  }
  return [];
}

/** Every entry of either side, or undefined if the file has no conflict. */
export function mergedLock(file: string): Lock | undefined {
  const sides = sidesOf(decodeText(readFileSync(file), { path: '', file }));
  if (!sides) return undefined;
  const read = (versions: readonly Buffer[]): Lock[] =>
    versions.flatMap((bytes) => collecting([], () => parseLock(bytes, file)) ?? []).reverse();
  const [inText, inGit] = [read(sides.map((side) => Buffer.from(side))), read(versionsInGit(file))];
  if (inText.length < 2 && inGit.length < 2) {
    const message =
      'The file has conflict markers from a Git merge, and one of the sides is damaged or from a newer Keelson.';
    const fix = 'Upgrade Keelson if a colleague has. Otherwise delete the file, and run "keelson lock".';
    refuse('invalid-record', aboutFile(file), message, fix);
  }
  // Git may have merged one side's lines into the other side's entry, so its own versions come last.
  return [...inText, ...inGit].reduce(unionOf);
}
