import { existsSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import { LIBRARY } from '../../library';
import type { Files } from '../../model/cluster/result';
import { KeelsonError } from '../../model/findings/finding';
import { RECORD_FILE } from '../../model/formats/file-names';
import { formatRecord } from '../../model/formats/file-record';
import { cancelJob, JobState, outcomeOf, runJob, type FolderJob } from './folder-job';
import { closeStaging, stagingIn } from './staging';
import { applySteps, removeEmptyFolders } from './transaction';
import { planTree, type TreeChanges } from './tree';

/** For fewer folders, a thread takes longer to start than to help. */
const BATCH = 16;

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

function startWorker(): Worker {
  const file = require.resolve(join(LIBRARY, 'io/tree/folder-worker'));
  // Only the source needs the app's loader for TypeScript.
  const worker = new Worker(file, file.endsWith('.js') ? { execArgv: [] } : {});
  worker.unref();
  // It only helps: `commit` does whatever it has not done, and meets the same failure if there is one.
  return worker.on('error', () => undefined);
}

/** Takes the clusters' folders one by one, and stages or compares them on another thread while the next is computed. */
export class TreeWriter {
  private readonly root: string;
  private readonly existedUpTo: string;
  private readonly staging: string;
  private readonly jobs = new Map<FolderJob, Files>();
  private readonly unposted: FolderJob[] = [];
  private worker?: Worker;
  private holdsOriginals = false;

  constructor(private readonly outdir: string) {
    this.root = resolve(outdir);
    this.existedUpTo = nearestExisting(this.root);
    this.staging = stagingIn(this.root);
  }

  /** A later call for the same folder replaces the earlier one. */
  add(directory: string, files: Files): void {
    const { root, staging, jobs } = this;
    const job = {
      root,
      staging,
      directory,
      stagedAt: join(staging, `folder-${jobs.size}`),
      files: new Map(files).set(RECORD_FILE, formatRecord(directory, files.keys())),
      state: new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)),
    };
    jobs.set(job, files);
    if (this.unposted.push(job) < BATCH) return;
    (this.worker ??= startWorker()).postMessage(this.unposted.splice(0));
  }

  /** Writes what changed, and deletes only what Keelson wrote. Other clusters lose their folders unless `isUntouched`. */
  commit(isUntouched: (directory: string) => boolean): TreeChanges {
    const jobs = [...new Map(Array.from(this.jobs.keys(), (job) => [job.directory, job])).values()];
    const current = new Set(jobs);
    // From the far end, to meet the worker in the middle.
    jobs.toReversed().forEach(runJob);
    const staged = jobs.filter((job) => outcomeOf(job) === JobState.staged);
    const [undecided, settled] = [new Map<string, Files>(), new Set<string>()];
    for (const [job, files] of this.jobs) {
      // The worker must be done with a job that was replaced before the tree changes.
      if (!current.has(job)) cancelJob(job);
      const outcome = outcomeOf(job);
      if (!current.has(job)) continue;
      if (outcome === JobState.undecided) undecided.set(job.directory, files);
      else settled.add(job.directory);
    }
    const { steps, changes } = planTree(this.outdir, undecided, isUntouched, settled);
    const moves = staged.map(({ directory, stagedAt }) => ({ path: directory, stagedAt }));
    try {
      if (steps.length + moves.length > 0) applySteps(this.root, this.staging, [...steps, ...moves]);
    } catch (thrown) {
      this.holdsOriginals = thrown instanceof KeelsonError;
      throw thrown;
    }
    if (existsSync(this.root)) closeStaging(this.staging);
    const added = staged.flatMap(({ directory, files }) => Array.from(files.keys(), (path) => `${directory}/${path}`));
    return { written: [...changes.written, ...added], deleted: changes.deleted };
  }

  /** Always call this. Unless `commit` has returned, the tree is then as it was. */
  close(): void {
    const jobs = [...this.jobs.keys()];
    jobs.forEach(cancelJob);
    jobs.forEach(outcomeOf);
    void this.worker?.terminate();
    if (this.holdsOriginals || !existsSync(this.staging)) return;
    rmSync(this.staging, { recursive: true });
    removeEmptyFolders(this.existedUpTo, this.root);
  }
}

export function writeTree(
  outdir: string,
  clusters: ReadonlyMap<string, Files>,
  isUntouched: (directory: string) => boolean,
): TreeChanges {
  const writer = new TreeWriter(outdir);
  try {
    for (const [directory, files] of clusters) writer.add(directory, files);
    return writer.commit(isUntouched);
  } finally {
    writer.close();
  }
}
