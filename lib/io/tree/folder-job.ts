// The file work for one cluster's folder that needs no decision. Either thread may do it: whichever claims it first.

import { mkdirSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import type { Files } from '../../model/cluster/result';
import { Disk } from './disk';
import { openStaging } from './staging';

export const JobState = {
  waiting: 0,
  claimed: 1,
  /** The folder is new, and complete in the staging folder. */
  staged: 2,
  /** The folder holds these very files. */
  unchanged: 3,
  /** It takes a look at each file. */
  undecided: 4,
} as const;

export interface FolderJob {
  readonly root: string;
  readonly staging: string;
  readonly directory: string;
  /** Where to build the folder if it is new. */
  readonly stagedAt: string;
  readonly files: Files;
  /** One JobState, in memory that the threads share. */
  readonly state: Int32Array;
}

function stage({ staging, stagedAt, files }: FolderJob): void {
  openStaging(staging);
  const folders = new Set<string>();
  for (const [path, content] of files) {
    const file = `${stagedAt}/${path}`;
    const folder = posix.dirname(file);
    if (!folders.has(folder)) mkdirSync(folder, { recursive: true });
    folders.add(folder);
    writeFileSync(file, content);
  }
}

function perform(job: FolderJob): number {
  const { root, directory, files } = job;
  const disk = new Disk(root);
  if (disk.blockerOf(directory) !== undefined) return JobState.undecided;
  if (!disk.stat(directory)) {
    stage(job);
    return JobState.staged;
  }
  for (const [path, content] of files)
    if (!disk.read(`${directory}/${path}`)?.equals(Buffer.from(content))) return JobState.undecided;
  return JobState.unchanged;
}

function claim({ state }: FolderJob): boolean {
  return Atomics.compareExchange(state, 0, JobState.waiting, JobState.claimed) === JobState.waiting;
}

function finish({ state }: FolderJob, outcome: number): void {
  Atomics.store(state, 0, outcome);
  Atomics.notify(state, 0);
}

/** Does the job unless another thread has it. If it throws, the job is undecided. */
export function runJob(job: FolderJob): void {
  if (!claim(job)) return;
  let outcome: number = JobState.undecided;
  try {
    outcome = perform(job);
  } finally {
    finish(job, outcome);
  }
}

export function cancelJob(job: FolderJob): void {
  if (claim(job)) finish(job, JobState.undecided);
}

/** Waits for the thread that has claimed the job. */
export function outcomeOf({ state }: FolderJob): number {
  Atomics.wait(state, 0, JobState.claimed);
  return Atomics.load(state, 0);
}
