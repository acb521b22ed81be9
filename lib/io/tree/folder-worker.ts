import { parentPort } from 'node:worker_threads';
import { runJob, type FolderJob } from './folder-job';

parentPort?.on('message', (jobs: readonly FolderJob[]) => {
  jobs.forEach(runJob);
});
