import { copyFileSync, existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, posix, relative, resolve } from 'node:path';
import { CACHE_FOLDER } from '../../io/charts/cache';
import { Git } from '../../io/git/git';
import { GitTree } from '../../io/git/git-tree';
import { filesBelow, Repository } from '../../io/source/tree';
import { writeFilesInto } from '../../io/tree/write-files';
import { type ClusterOutput, type Files, originKey } from '../../model/cluster/result';
import { collecting, type Finding } from '../../model/findings/finding';
import { LOCK_FILE } from '../../model/formats/lock';
import type { ChartFinding } from '../../pipeline/rehearsal/refusal';
import { type LoadedRepository, loadRepository } from '../../repository/load';
import { SETTINGS_FILE } from '../../repository/settings';

// Reads the folder of a project's cluster as its engine would: with kustomize, with variables, and with its charts.

/** The top of the project's Git repository. */
export const projectTop = (): string => GitTree.around('.')?.top ?? resolve('.');

/** `top` has the repository's other files, and is Keelson's to write in. */
export async function readFolder(top: string, path: string, files: Files): Promise<LoadedRepository> {
  rmSync(join(top, path), { recursive: true, force: true });
  writeFilesInto(join(top, path), new Map([...files].map(([file, content]) => [file, Buffer.from(content)])));
  return loadRepository(join(top, path), { root: top });
}

/** Fills the empty folder `top` with the files at `source`, which a cluster's syncs may find by themselves. */
export function copyRepository(source: string, top: string, url: string): void {
  const texts = new Repository(source);
  const others = filesBelow(
    texts,
    '.',
    (folder) => !/(^|\/)(\.git|\.keelson|\.terraform|cdk8s\.out|cdktf\.out)$/.test(folder),
  ).filter((file) => file !== SETTINGS_FILE);
  writeFilesInto(
    top,
    new Map(others.flatMap((file) => collecting([], () => [[file, texts.bytes(file)] as const]) ?? [])),
  );
  Git.temporary(top).run(['remote', 'add', 'origin', '--', url]);
}

/** `files` are those of the cluster's folder. `source` is the project's repository, or a copy of an earlier commit. */
export function readAsEngine(
  cluster: ClusterOutput,
  files: Files,
  source: string,
  top: string,
): Promise<LoadedRepository> {
  const { url, treePath, directory, lockFile } = cluster;
  copyRepository(source, top, url);
  const [lock, cache] = [
    join(source, relative(projectTop(), resolve(lockFile))),
    resolve(dirname(lockFile), CACHE_FOLDER),
  ];
  if (existsSync(lock)) copyFileSync(lock, join(top, LOCK_FILE));
  mkdirSync(dirname(join(top, CACHE_FOLDER)));
  if (existsSync(cache)) symlinkSync(cache, join(top, CACHE_FOLDER));
  return readFolder(top, posix.join(treePath, directory), files);
}

/** Points a finding about the tree to the code that declares its object. */
export function inCode(
  { release, ...finding }: ChartFinding,
  { origins, units, origin: ofCluster }: ClusterOutput,
): Finding {
  const { object, path } = finding;
  const known = new Map(origins);
  const {
    path: construct,
    file,
    line,
  } = (release && known.get(originKey({ ...release, kind: '' }))) ??
  (object && known.get(originKey(object))) ??
  units.find(({ name }) => name === path)?.origin ??
  ofCluster;
  return { ...finding, path: construct, file, line };
}
