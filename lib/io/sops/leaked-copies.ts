// Finds private files that a synth has copied into a tree. The tree does not say where a copied folder came from, so its
// source is taken to be the folder that has the most of its files.

import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { groupBy } from '../../model/collections';
import { aboutFile, collecting, error, warning, type Finding } from '../../model/findings/finding';
import { encryptedName } from '../../model/secrets/ciphertext';
import { isWithin, portablePath } from '../../model/text/paths';
import type { Git } from '../git/git';
import { PrivateFiles, type Privacy } from './private-files';
import type { Workspace } from './workspace';

export const ROTATE =
  'If this was ever committed, rotate the secret: Git keeps its history, so deleting the file is not enough.';

export interface Trees {
  /** The top of the repository, where `git` runs and the paths start. */
  readonly top: string;
  readonly git?: Git;
  /** Each file of a copied folder: that folder, and the path inside it. */
  readonly copies: readonly (readonly [folder: string, inner: string])[];
  readonly read: (path: string) => Buffer | undefined;
}

/** A checkout may have changed the line ends. */
function holds(file: string, content: Buffer | undefined): boolean {
  const text = (bytes: Buffer | undefined): string | undefined => bytes?.toString('latin1').replaceAll('\r\n', '\n');
  return statSync(file, { throwIfNoEntry: false })?.isFile() === true && text(readFileSync(file)) === text(content);
}

/** Whether the secret in `source` is still the one that an old commit has in `copy`. */
function isUnchangedSince(git: Git, top: string, copy: string, source: string): boolean {
  const lastWrite = ['log', '-1', '--format=%H', '--diff-filter=AM', '--no-renames'];
  const commit = git.run(['--literal-pathspecs', ...lastWrite, '--', copy]);
  const ciphertext = encryptedName(source);
  if (!existsSync(ciphertext)) return holds(source, git.bytes(['show', `${commit}:${copy}`]));
  return git.run(['--literal-pathspecs', 'diff', '--name-only', commit, '--', portablePath(top, ciphertext)]) === '';
}

export function leakedCopies(workspace: Workspace, { top, git, copies, read }: Trees): Finding[] {
  if (copies.length === 0) return [];
  const folders = groupBy(copies, ([folder]) => folder);
  const namesakes = groupBy(workspace.files(), (file) => posix.basename(file));
  const privateFiles = new PrivateFiles();
  const shown = (file: string): string => portablePath(workspace.root, file);

  const sourcesOf = (folder: string, inners: readonly string[]): string[] => {
    const votes = inners.flatMap((inner) =>
      (namesakes.get(posix.basename(inner)) ?? [])
        .filter(
          (file) => `/${file}`.endsWith(`/${inner}`) && holds(join(workspace.root, file), read(`${folder}/${inner}`)),
        )
        .map((file) => join(workspace.root, file.slice(0, -inner.length))),
    );
    const counts = [...groupBy(votes, (source) => source)];
    const most = Math.max(...counts.map(([, all]) => all.length));
    return counts.filter(([, all]) => all.length === most).map(([source]) => source);
  };
  // A fresh clone lacks the private file, but has the rules that make it one.
  const privacyOf = (source: string, inner: string): Privacy | undefined =>
    existsSync(join(source, inner))
      ? privateFiles.of(join(source, inner))
      : collecting([], () => privateFiles.among(source, [inner]).get(inner));

  const log = ['--literal-pathspecs', 'log', '--format=', '--name-only', '--no-renames', '-z', '--stdin'];
  const history = git?.attempt(log, ['HEAD', '--', ...folders.keys(), ''].join('\n')).output.split('\0') ?? [];
  const ever = [...new Set(history)];
  return [...folders].flatMap(([folder, members]) => {
    const inners = members.map(([, inner]) => inner).filter((inner) => read(`${folder}/${inner}`));
    const sources = sourcesOf(folder, inners);
    const earlier = ever.filter((path) => isWithin(folder, path)).map((path) => posix.relative(folder, path));
    return [...new Set([...inners, ...earlier])].flatMap((inner) => {
      const privacies = sources.map((source) => privacyOf(source, inner));
      const [privacy] = privacies;
      if (!privacy || privacies.includes(undefined)) return [];
      const [copy, source] = [`${folder}/${inner}`, join(sources[0] ?? '', inner)];
      const subject = aboutFile(shown(join(top, copy)));
      const what = `a copy of ${shown(source)}, which must stay out of Git because ${privacy.cause}`;
      if (inners.includes(inner)) {
        const fix = `${ROTATE}\nRun "keelson synth", which deletes the copy, and commit the tree.`;
        return error('leaked-secret', subject, `This is ${what}.`, fix);
      }
      if (!git || !isUnchangedSince(git, top, copy, source)) return [];
      const message = `An old commit has ${what}. It has not changed since.`;
      return warning('leaked-secret', subject, message, 'Rotate the secret, and save the new value in that file.');
    });
  });
}
