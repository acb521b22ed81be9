import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { LAB_PREFIX } from '../scripts/lab-programs';

export interface Sample {
  readonly seconds: number;
  /** Of the largest process of Node. */
  readonly megabytes: number;
}

/** It gets an empty folder, and times only what it gives a sample of. */
export type Work = (folder: string) => Sample | Promise<Sample>;

export const COMPILED = join(process.cwd(), '.bench');

/** Nothing is deleted until the end, because ext4 is slow to create files where it has just deleted many. */
export const SCRATCH = mkdtempSync(join(tmpdir(), 'keelson-bench-'));
process.on('exit', () => rmSync(SCRATCH, { recursive: true }));
const MEMORY = join(SCRATCH, 'memory');

/** Each folder has a cache of its own, which starts empty. */
export function environmentFor(folder: string): NodeJS.ProcessEnv {
  return {
    ...process.env,
    PATH: [process.env.PATH, join(LAB_PREFIX, 'bin')].join(delimiter),
    NODE_OPTIONS: `--require ${JSON.stringify(join(COMPILED, 'bench/report-memory.js'))}`,
    BENCH_MEMORY: MEMORY,
    // Few users have this set, and Node would parse those certificates at each start.
    NODE_EXTRA_CA_CERTS: undefined,
    KEELSON_CACHE: join(folder, '../cache'),
  };
}

/** Runs Node with these arguments. */
export function timed(folder: string, args: readonly string[]): Sample {
  writeFileSync(MEMORY, '');
  // So that no run pays for the writes of the one before.
  spawnSync('sync');
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: folder,
    encoding: 'utf8',
    env: environmentFor(folder),
  });
  const seconds = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(`node ${args.join(' ')} failed:\n${stdout}${stderr}`);
  return { seconds, megabytes: Math.max(...readFileSync(MEMORY, 'utf8').split('\n').map(Number)) / 1024 };
}

export function summarize(samples: readonly Sample[]): Sample {
  const times = samples.map(({ seconds }) => seconds).sort((a, b) => a - b);
  return {
    seconds: times[times.length >> 1] ?? NaN,
    megabytes: Math.max(...samples.map(({ megabytes }) => megabytes)),
  };
}
