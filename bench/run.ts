// Usage: npm run bench -- [--runs N] [word in a comparison's name…]
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { parseArgs } from 'node:util';
import { table } from '../lib/cli/table';
import { LAB_PREFIX } from '../scripts/lab-programs';
import { writeRepository } from './repository';

/** Node's arguments, given an empty folder. It may prepare that folder, which is not timed. */
type Work = (folder: string) => string[];

interface Sample {
  readonly seconds: number;
  readonly megabytes: number;
}

const COMPILED = join(process.cwd(), '.bench');
const CLI = join(COMPILED, 'lib/cli/main.js');
const compiled = (app: string): string => join(COMPILED, `bench/apps/${app}.js`);

function execute(args: readonly string[]): Sample {
  const start = performance.now();
  const { status, output, stderr } = spawnSync(
    process.execPath,
    ['--require', join(COMPILED, 'bench/report-memory.js'), ...args],
    {
      stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
      encoding: 'utf8',
      env: { ...process.env, PATH: [process.env.PATH, join(LAB_PREFIX, 'bin')].join(delimiter) },
    },
  );
  const seconds = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(`node ${args.join(' ')} failed:\n${stderr}`);
  return { seconds, megabytes: parseInt(output[3] ?? '') / 1024 };
}

/** Nothing is deleted until the end, because ext4 is slow to create files where it has just deleted many. */
const SCRATCH = mkdtempSync(join(tmpdir(), 'keelson-bench-'));
process.on('exit', () => rmSync(SCRATCH, { recursive: true }));

function measure(work: Work): Sample {
  // A first synth looks for a moved tree in the folders beside its own, so each run gets a parent to itself.
  const args = work(mkdtempSync(join(mkdtempSync(join(SCRATCH, 'run-')), 'work-')));
  // So that no run pays for the writes of the one before.
  spawnSync('sync');
  return execute(args);
}

const fleet =
  (app: string, clusters: number, units = 20): Work =>
  (folder) => [compiled(`${app}-fleet`), folder, `${clusters}`, `${units}`];
const again =
  (work: Work): Work =>
  (folder) => (execute(work(folder)), work(folder));
const fromSource =
  (app: string, ...preloads: string[]): Work =>
  (folder) => [
    ...preloads.flatMap((name) => ['--require', name]),
    ...['--import', 'tsx', `bench/apps/${app}.ts`, folder],
  ];
const inRepository =
  (work: Work): Work =>
  (folder) => (writeRepository(folder, 80), work(folder));
const withCharts =
  (clusters: number, isLocked: boolean): Work =>
  (folder) => {
    const args = [compiled('chart-fleet'), join(folder, 'gitops'), `${clusters}`, '20'];
    if (isLocked) execute([...args, 'lock']);
    return args;
  };
const PROVIDER_INDEXES = ['github', 'helm', 'kubernetes', 'tls'].map((name) => `@cdktf/provider-${name}`);

const COMPARISONS: [name: string, work: Work, baseline: Work, mostRatio: number][] = [
  ['fleet: 1,000 clusters / plain cdk8s', fleet('keelson', 1000), fleet('cdk8s', 1000), 1 / 3],
  ['growth: 1,000 / 100 clusters', fleet('keelson', 1000), fleet('keelson', 100), 11],
  ['units: 2,000 / 200 in one cluster', fleet('keelson', 1, 2000), fleet('keelson', 1, 200), 11],
  ['again: second / first synth of 100 clusters', again(fleet('keelson', 100)), fleet('keelson', 100), 1],
  ['locked: 100 clusters with charts / not locked', withCharts(100, true), withCharts(100, false), 1.2],
  ['locked: 1 cluster with charts / not locked', withCharts(1, true), withCharts(1, false), 1.2],
  ['homelab: its app / one ConfigMap', fromSource('homelab'), fromSource('cdk8s-config-map'), 1.5],
  [
    'stack: ours / with index imports',
    fromSource('homelab-stack'),
    fromSource('homelab-stack', ...PROVIDER_INDEXES),
    1 / 2,
  ],
  [
    'check: 80 Kustomizations / kustomize on each',
    inRepository((folder) => [CLI, 'check', join(folder, 'cluster')]),
    inRepository((folder) => [compiled('kustomize-each'), join(folder, 'apps')]),
    1,
  ],
  ['help: keelson --help / node -e 0', () => [CLI, '--help'], () => ['-e', '0'], 2],
];

function summarize(samples: readonly Sample[]): Sample {
  const times = samples.map(({ seconds }) => seconds).sort((a, b) => a - b);
  return {
    seconds: times[times.length >> 1] ?? NaN,
    megabytes: Math.max(...samples.map(({ megabytes }) => megabytes)),
  };
}

const { values, positionals } = parseArgs({
  options: { runs: { type: 'string', default: '3' } },
  allowPositionals: true,
});
const chosen = COMPARISONS.filter(
  ([name]) => positionals.length === 0 || positionals.some((word) => name.includes(word)),
);
const rows = chosen.map(([name, work, baseline, mostRatio]) => {
  console.error(name);
  // In turns, so that a busy machine slows both sides.
  const pairs = Array.from({ length: Number(values.runs) }, () => [measure(work), measure(baseline)] as const);
  const sides = [summarize(pairs.map(([ours]) => ours)), summarize(pairs.map(([, theirs]) => theirs))] as const;
  const ratio = sides[0].seconds / sides[1].seconds;
  return [
    name,
    ...sides.map(({ seconds, megabytes }) => `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB`),
    ratio.toFixed(2),
    `${mostRatio.toFixed(2)} ${ratio <= mostRatio ? 'met' : 'MISSED'}`,
  ];
});
console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model ?? 'CPU'}; medians of ${values.runs}, peak memory`,
);
console.log(table([['', 'FIRST', 'SECOND', 'RATIO', 'AT MOST'], ...rows]).join('\n'));
