// Usage: npm run bench -- [--runs N] [--repository FOLDER --entry PATH] [word in a comparison's name…]
import { appendFileSync, cpSync, mkdtempSync, readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { table } from '../lib/cli/table';
import { commandOf, type Side } from './installations';
import { COMPILED, type Sample, SCRATCH, summarize, timed, type Work } from './measure';
import { writeRepository } from './repository';
import { firstSynth, saveUnderWatch, synthAfterEdit } from './typed-project';

const { values, positionals } = parseArgs({
  options: {
    runs: { type: 'string', default: '3' },
    repository: { type: 'string' },
    entry: { type: 'string', default: 'cluster' },
  },
  allowPositionals: true,
});

const compiled = (app: string): string => join(COMPILED, `bench/apps/${app}.js`);

const rawFleet =
  (app: string, clusters: number, units = 20): Work =>
  (folder) =>
    timed(folder, [compiled(`${app}-fleet`), folder, `${clusters}`, `${units}`]);

const withCharts =
  (isLocked: boolean): Work =>
  (folder) => {
    const args = [compiled('chart-fleet'), join(folder, 'gitops'), '100', '20'];
    if (isLocked) timed(folder, [...args, 'lock']);
    return timed(folder, args);
  };

const inRepository =
  (args: () => string[]): Work =>
  (folder) => {
    if (values.repository === undefined) writeRepository(folder, 80);
    else cpSync(values.repository, folder, { recursive: true });
    return timed(folder, args());
  };

const checkArguments = (side: Side): string[] => [commandOf(side), 'check', values.entry];
const check = (side: Side): Work => inRepository(() => checkArguments(side));

const checkAfterEdit: Work = async (folder) => {
  await check('today')(folder);
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  appendFileSync(
    join(folder, files.findLast((file) => /apps.*(objects|helmrelease)\.yaml$/.test(file)) ?? ''),
    '# Edited\n',
  );
  return timed(folder, checkArguments('today'));
};

const COMPARISONS: [name: string, work: Work, baseline: Work, mostRatio: number][] = [
  ['first: 100 typed clusters / the release', firstSynth('today', 100), firstSynth('release', 100), 1 / 2],
  [
    'edit: the same after one change / the release',
    synthAfterEdit('today', 100),
    synthAfterEdit('release', 100),
    1 / 3,
  ],
  [
    'single: one cluster after one change / the release',
    synthAfterEdit('today', 1),
    synthAfterEdit('release', 1),
    1 / 2,
  ],
  ["watch: a save / the release's synth", saveUnderWatch, synthAfterEdit('release', 1), 1 / 5],
  ['check: empty cache / the release', check('today'), check('release'), 1 / 3],
  [
    'again: check after one change / kustomize on each folder',
    checkAfterEdit,
    inRepository(() => [compiled('kustomize-each')]),
    1,
  ],
  ['raw: 1,000 clusters / plain cdk8s', rawFleet('keelson', 1000), rawFleet('cdk8s', 1000), 1 / 3],
  ['growth: 1,000 / 100 typed clusters', firstSynth('today', 1000), firstSynth('today', 100), 11],
  ['units: 2,000 / 200 in one cluster', rawFleet('keelson', 1, 2000), rawFleet('keelson', 1, 200), 11],
  ['locked: 100 clusters with charts / not locked', withCharts(true), withCharts(false), 1.2],
];

/** A first synth looks for a moved tree in the folders beside its own, so each run gets a parent to itself. */
const measure = async (work: Work): Promise<Sample> =>
  work(mkdtempSync(join(mkdtempSync(join(SCRATCH, 'run-')), 'work-')));

async function compare([name, work, baseline, mostRatio]: (typeof COMPARISONS)[number]): Promise<string[]> {
  console.error(name);
  const [ours, theirs]: [Sample[], Sample[]] = [[], []];
  // In turns, so that a busy machine slows both sides.
  for (let run = 0; run < Number(values.runs); run++) {
    ours.push(await measure(work));
    theirs.push(await measure(baseline));
  }
  const sides = [summarize(ours), summarize(theirs)] as const;
  const ratio = sides[0].seconds / sides[1].seconds;
  return [
    name,
    ...sides.map(
      ({ seconds, megabytes }) => `${seconds.toFixed(2)} s${megabytes ? `, ${megabytes.toFixed(0)} MB` : ''}`,
    ),
    ratio.toFixed(2),
    `${mostRatio.toFixed(2)} ${ratio <= mostRatio ? 'met' : 'MISSED'}`,
  ];
}

async function main(): Promise<void> {
  const rows = [['', 'FIRST', 'SECOND', 'RATIO', 'AT MOST']];
  for (const comparison of COMPARISONS)
    if (positionals.length === 0 || positionals.includes(comparison[0].replace(/:.*/, '')))
      rows.push(await compare(comparison));
  console.log(
    `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model ?? 'CPU'}; medians of ${values.runs}, peak memory`,
  );
  console.log(table(rows).join('\n'));
}

void main();
