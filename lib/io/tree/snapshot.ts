// The clusters' folders as they are on disk or in a commit.

import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { RECORD_FILE } from '../../model/formats/file-names';
import { LEFT_BEHIND_FILE, parseLeftBehind, type LeftBehind } from '../../model/formats/left-behind';
import { parsePlanRecord, PLAN_FILE, type PlanRecord } from '../../model/formats/plan-record';
import { upgradeRecord } from '../../pipeline/guard/upgrade-record';
import type { GitTree } from '../git/git-tree';
import { clusterFolders, parseRecord } from './record';

type Read = (path: string) => Uint8Array | undefined;

export class Folder {
  readonly plan?: Uint8Array;
  private parsed?: PlanRecord;

  /** `read` takes a path inside the folder. */
  constructor(
    readonly directory: string,
    private readonly read: Read,
  ) {
    this.plan = read(PLAN_FILE);
  }

  /** In today's format. Undefined if the plan file is missing. */
  get record(): PlanRecord | undefined {
    const filesOf = (): { path: string; content: Uint8Array }[] =>
      [...this.files()].map(([path, content]) => ({ path, content }));
    return (this.parsed ??=
      this.plan && upgradeRecord(parsePlanRecord(this.plan, posix.join(this.directory, PLAN_FILE)), filesOf));
  }

  get leftBehind(): LeftBehind[] {
    const bytes = this.read(LEFT_BEHIND_FILE);
    return bytes ? parseLeftBehind(bytes, posix.join(this.directory, LEFT_BEHIND_FILE)) : [];
  }

  /** Those that Keelson wrote. None if this is somebody's copy of another folder. */
  files(): Map<string, Uint8Array> {
    const bytes = this.read(RECORD_FILE);
    const record = bytes && parseRecord(bytes, posix.join(this.directory, RECORD_FILE));
    const paths = record?.directory === this.directory ? record.files : [];
    return new Map(paths.flatMap((path) => [this.read(path) ?? []].flat().map((content) => [path, content] as const)));
  }
}

/** By the folder's path in the tree. */
export type Snapshot = ReadonlyMap<string, Folder>;

const OWN_FILES = [PLAN_FILE, RECORD_FILE, LEFT_BEHIND_FILE];
/** A cluster's folder is known by this file even if its records are gone. */
const rootOf = (directory: string): string => `${directory}/manifests.yaml`;

export function folderOnDisk(outdir: string, directory: string): Folder {
  const pathOf = (path: string): string => join(outdir, directory, path);
  return new Folder(directory, (path) => (existsSync(pathOf(path)) ? readFileSync(pathOf(path)) : undefined));
}

export function snapshotOnDisk(outdir: string, expected: readonly string[] = []): Snapshot {
  const directories = [...clusterFolders(outdir), ...expected.filter((one) => existsSync(join(outdir, rootOf(one))))];
  return new Map([...new Set(directories)].map((directory) => [directory, folderOnDisk(outdir, directory)]));
}

export function snapshotAt(tree: GitTree, commit: string, expected: readonly string[] = []): Snapshot {
  const ids = tree.list(commit);
  const own = tree.read([...ids].filter(([path]) => OWN_FILES.includes(posix.basename(path))));
  const directories = new Set([
    ...[...own.keys()].map((path) => posix.dirname(path)),
    ...expected.filter((directory) => ids.has(rootOf(directory))),
  ]);
  directories.delete('.');
  let all: Map<string, Buffer> | undefined;
  const isInCluster = (path: string): boolean =>
    path !== '.' && (directories.has(path) || isInCluster(posix.dirname(path)));
  const read = (path: string): Buffer | undefined =>
    OWN_FILES.includes(posix.basename(path))
      ? own.get(path)
      : (all ??= tree.read([...ids].filter(([other]) => isInCluster(other)))).get(path);
  return new Map(
    [...directories].map((directory) => [directory, new Folder(directory, (path) => read(`${directory}/${path}`))]),
  );
}
