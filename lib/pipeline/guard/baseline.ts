// What the guard compares the code with: the clusters' folders as they were.

import { posix } from 'node:path';
import { RECORD_FILE } from '../../model/formats/file-names';
import { parseRecord } from '../../model/formats/file-record';
import { LEFT_BEHIND_FILE, parseLeftBehind, type LeftBehind } from '../../model/formats/left-behind';
import { parsePlanRecord, PLAN_FILE, type PlanRecord } from '../../model/formats/plan-record';
import { sourceIn } from '../../model/formats/plan-v1';
import { objectsInFiles } from '../../model/kubernetes/objects';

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

  /** Undefined if the plan file is missing. */
  get record(): PlanRecord | undefined {
    if (this.parsed || !this.plan) return this.parsed;
    const record = parsePlanRecord(this.plan, posix.join(this.directory, PLAN_FILE));
    const content = record.version === 1 ? this.read('manifests.yaml') : undefined;
    return (this.parsed = {
      ...record,
      ...(content && sourceIn(objectsInFiles([{ path: 'manifests.yaml', content }]), record)),
    });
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

/** A tree before and after some commits. */
export type Step = readonly [before: Snapshot, after: Snapshot];

export interface Baseline {
  readonly folders: Snapshot;
  /** Those of `folders` that the commit has outside the tree. */
  readonly outside?: ReadonlySet<Folder>;
  /** What was reverted since. */
  readonly reverted?: readonly Step[];
  /** In a merge, what the other parent did. The guard has judged that already. */
  readonly settled?: Step;
  /** Set if this is only the last commit that is known to be pushed: the name of its remote branch. */
  readonly pushedTo?: string;
}
