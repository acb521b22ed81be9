import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { sync as spawnSync } from 'cross-spawn';
import { LIBRARY } from '../../library';
import { joinReviews, type ClusterOutput, type LockInputs } from '../../model/cluster/result';
import { hasErrors, KeelsonError, refuse } from '../../model/findings/finding';
import { APP_CONFIG } from '../../model/formats/file-names';
import { named } from '../named';
import { compilerEnvironment, quickCommand } from './app-command';
import { messagesIn, REQUEST_VARIABLE, type AppRequest, type TreeSummary } from './hand-over';

const origin = { path: '', file: APP_CONFIG };

/** As under `npm run`: the project's own programs come first. */
export function projectEnvironment(): NodeJS.ProcessEnv {
  return { ...process.env, PATH: [resolve('node_modules/.bin'), process.env.PATH].join(delimiter) };
}

/** The app may fail before it has loaded Keelson. Node cannot load the file if Keelson runs from its source. */
function earlyCatch(): NodeJS.ProcessEnv {
  const file = join(LIBRARY, 'uncaught.js');
  return existsSync(file)
    ? { NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(file)}` }
    : {};
}

/** One call of `synth` in the app. Which of its lists are filled depends on the request. */
export interface AppTree extends TreeSummary {
  readonly clusters: readonly ClusterOutput[];
  readonly lockInputs: readonly LockInputs[];
}

function treesIn(folder: string, hasFailed: boolean): AppTree[] {
  const trees: AppTree[] = [];
  const [clusters, lockInputs]: [ClusterOutput[], LockInputs[]] = [[], []];
  for (const message of messagesIn(folder)) {
    if (message.output) clusters.push(message.output);
    if (message.lockInputs) lockInputs.push(message.lockInputs);
    if (message.summary)
      trees.push({ ...message.summary, clusters: clusters.splice(0), lockInputs: lockInputs.splice(0) });
    // A synth that fails has said so in its summary.
    if (hasFailed && message.refused && !hasErrors(trees.at(-1)?.findings ?? []))
      throw new KeelsonError(message.refused);
  }
  return trees;
}

export interface RunSettings extends Pick<AppRequest, 'base' | 'isStrict' | 'waitsForRenders' | 'wantsDiff'> {
  /** By the path of a lock, the text that the app is to read in its place. */
  readonly locks?: ReadonlyMap<string, string>;
}

function writeLocks(locks: RunSettings['locks'] = new Map(), folder: string): AppRequest['locks'] {
  const copies = [...locks].map(([file, text], index) => [file, join(folder, `${index}.lock`), text] as const);
  for (const [, copy, text] of copies) writeFileSync(copy, text);
  return Object.fromEntries(copies.map(([file, copy]) => [file, copy]));
}

export interface Ending {
  readonly status: number | null;
  readonly error?: Error;
}

/** One run of the app: what it is asked, and the folder in which it answers. */
export class AppCall {
  private readonly folder = mkdtempSync(join(tmpdir(), 'keelson-'));
  readonly env: NodeJS.ProcessEnv;

  constructor(
    action: AppRequest['action'],
    private readonly names: readonly string[],
    settings: RunSettings,
  ) {
    const { folder } = this;
    const clusters = names.length > 0 ? names : undefined;
    const request: AppRequest = { ...settings, action, folder, locks: writeLocks(settings.locks, folder), clusters };
    this.env = { ...projectEnvironment(), ...earlyCatch(), [REQUEST_VARIABLE]: JSON.stringify(request) };
  }

  /** For an app that has ended. */
  trees({ status, error }: Ending): AppTree[] {
    const trees = treesIn(this.folder, status !== 0);
    if (trees.some(({ findings }) => hasErrors(findings))) return trees;
    if (status !== 0) {
      const message = `The app failed${error ? `: ${error.message}` : ''}.`;
      refuse('app-failed', { origin }, message, 'Its own message, if any, is above.');
    }
    if (trees.length === 0)
      refuse('app-failed', { origin }, 'The app synthesized no fleet.', 'Have it call fleet.synth().');
    const known = new Set(trees.flatMap((tree) => [...tree.names, ...tree.others.map(({ name }) => name)]));
    const clusters = [...known].map((name) => ({ name }));
    for (const name of this.names) named('cluster', clusters, name);
    return trees;
  }

  dispose(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Runs the project's cdk8s app, for the named clusters or for all. */
export function runApp(
  action: AppRequest['action'],
  names: readonly string[] = [],
  settings: RunSettings = {},
): AppTree[] {
  const [program, ...args] = quickCommand();
  const call = new AppCall(action, names, settings);
  try {
    const env = { ...compilerEnvironment(), ...call.env };
    // Whatever the app prints goes to stderr, so that our own output can be piped.
    return call.trees(spawnSync(program, args, { env, stdio: ['ignore', 2, 2] }));
  } finally {
    call.dispose();
  }
}

export function withoutErrors(trees: AppTree[]): AppTree[] {
  const { findings } = joinReviews(trees);
  if (hasErrors(findings)) throw new KeelsonError(findings);
  return trees;
}

/** What the clusters will get. Throws if the app has errors. */
export function loadTrees(names: readonly string[] = []): AppTree[] {
  return withoutErrors(runApp('build', names));
}

export interface ProjectCluster extends ClusterOutput {
  /** It is among the fleet's `removedClusters`, so it may start anew with another engine or folder. */
  readonly startsAnew?: boolean;
}

/** The named clusters, or all. */
export function loadClusters(names: readonly string[], trees: readonly AppTree[] = loadTrees(names)): ProjectCluster[] {
  const clusters = trees.flatMap((tree) =>
    tree.clusters.map((one) => ({ ...one, startsAnew: tree.removedClusters.includes(one.name) })),
  );
  return names.length === 0 ? clusters : [...new Set(names)].map((name) => named('cluster', clusters, name));
}

export function loadCluster(name: string): ClusterOutput {
  return named('cluster', loadClusters([name]), name);
}
