import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { aboutFile, refuse } from '../model/finding';
import { portablePath } from '../model/paths';
import { Git } from '../programs/git';

/** The files of a tree as a commit has them, by path below the tree. Undefined if the tree is in no repository. */
export function committedFiles(
  outdir: string,
  revision: string | undefined,
  wanted: (path: string) => boolean,
): Map<string, Buffer> | undefined {
  let top = resolve(outdir);
  for (; !existsSync(join(top, '.git')); top = dirname(top)) if (top === dirname(top)) return undefined;
  const git = Git.apart(top);
  const commit = git.attempt([
    'rev-parse',
    '--quiet',
    '--verify',
    '--end-of-options',
    `${revision ?? 'HEAD'}^{commit}`,
  ]);
  if (!commit.ok && revision === undefined) return undefined;
  if (!commit.ok)
    refuse(
      'git-failed',
      aboutFile(),
      `Git has no commit "${revision ?? ''}". ${commit.message}`.trim(),
      'Fetch it first. A CI checkout often has only one commit.',
    );
  const prefix = portablePath(top, resolve(outdir));
  const entries = git
    .paths(['--literal-pathspecs', 'ls-tree', '-r', '-z', commit.output, '--', prefix])
    .map((line) => ({
      id: line.split(/[ \t]/)[2] ?? '',
      isBlob: line.includes(' blob '),
      path: line.slice(line.indexOf('\t') + 1 + (prefix === '.' ? 0 : prefix.length + 1)),
    }))
    .filter(({ path, isBlob }) => isBlob && wanted(path));
  const batch =
    entries.length > 0
      ? git.bytes(['cat-file', '--batch'], entries.map(({ id }) => `${id}\n`).join(''))
      : Buffer.alloc(0);
  let offset = 0;
  return new Map(
    entries.map(({ path }) => {
      const start = batch.indexOf('\n', offset) + 1;
      const end = start + Number(batch.toString('latin1', offset, start - 1).split(' ')[2]);
      offset = end + 1;
      return [path, batch.subarray(start, end)];
    }),
  );
}
