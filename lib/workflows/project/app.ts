import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { sync as spawnSync } from 'cross-spawn';
import { parse } from 'shell-quote';
import { uniqueBy } from '../../model/collections';
import { hasErrors, KeelsonError, refuse } from '../../model/findings/finding';
import { APP_CONFIG } from '../../model/formats/file-names';
import { textAt } from '../../model/kubernetes/manifest';
import { decodeText, readYaml } from '../../model/text/yaml-reader';
import { named } from '../named';
import {
  CLUSTERS_VARIABLE,
  EXPORT_VARIABLE,
  type ExportedCluster,
  type ExportedRefusal,
  type ExportedTree,
} from '../synth/export';
import { UsageError } from '../usage-error';

const origin = { path: '', file: APP_CONFIG };

function appCommand(): [string, ...string[]] {
  if (!existsSync(APP_CONFIG))
    throw new UsageError(`There is no ${APP_CONFIG} here. Run keelson in the project's folder.`);
  const [document] = readYaml(decodeText(readFileSync(APP_CONFIG), origin), (line) => ({ ...origin, line }));
  const app =
    textAt(document?.value, 'app') ??
    refuse('app-failed', { origin }, 'It has no "app".', 'Set it to the command that calls fleet.synth().');
  const words = parse(app, process.env);
  const [program, ...args] = words.filter((word) => typeof word === 'string');
  if (program === undefined || program.includes('=') || args.length + 1 < words.length) {
    return refuse(
      'app-failed',
      { origin },
      '"app" must be one program with its arguments, because Keelson starts it without a shell.',
      'Move anything more into a script, such as "npm run -s app".',
    );
  }
  return [program, ...args];
}

/** As under `npm run`: the project's own programs come first. */
export function projectEnvironment(): NodeJS.ProcessEnv {
  return { ...process.env, PATH: [resolve('node_modules/.bin'), process.env.PATH].join(delimiter) };
}

/** Runs the project's cdk8s app, and gives what it would write for the named clusters, or all. It writes nothing. */
export function runApp(names: readonly string[] = []): ExportedTree[] {
  const [program, ...args] = appCommand();
  const folder = mkdtempSync(join(tmpdir(), 'keelson-'));
  try {
    const file = join(folder, 'clusters.json');
    // Whatever the app prints goes to stderr, so that our own output can be piped.
    const { status, error } = spawnSync(program, args, {
      env: {
        ...projectEnvironment(),
        [EXPORT_VARIABLE]: file,
        [CLUSTERS_VARIABLE]: names.length > 0 ? JSON.stringify(names) : undefined,
      },
      stdio: ['ignore', 2, 2],
    });
    if (status !== 0)
      refuse(
        'app-failed',
        { origin },
        `The app failed${error ? `: ${error.message}` : ''}.`,
        'Its own message, if any, is above.',
      );
    if (!existsSync(file))
      refuse('app-failed', { origin }, 'The app synthesized no fleet.', 'Have it call fleet.synth().');
    const lines = readFileSync(file, 'utf8').trimEnd().split('\n');
    const trees = lines.map((line) => {
      const message = JSON.parse(line) as ExportedTree | ExportedRefusal;
      if ('refused' in message) throw new KeelsonError(message.refused);
      return message;
    });
    const known = uniqueBy(
      trees.flatMap(({ clusters, others }) => [...clusters, ...others]),
      ({ name }) => name,
    );
    if (!trees.some(({ findings }) => hasErrors(findings))) for (const name of names) named('cluster', known, name);
    return trees;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The same, but throws if the app has errors. */
export function loadTrees(names: readonly string[] = []): ExportedTree[] {
  const trees = runApp(names);
  const findings = trees.flatMap((tree) => tree.findings);
  if (hasErrors(findings)) throw new KeelsonError(findings);
  return trees;
}

/** The named clusters, or all. */
export function loadClusters(
  names: readonly string[],
  trees: readonly ExportedTree[] = loadTrees(names),
): ExportedCluster[] {
  const clusters = trees.flatMap((tree) => tree.clusters);
  return names.length === 0 ? clusters : [...new Set(names)].map((name) => named('cluster', clusters, name));
}

export function loadCluster(name: string): ExportedCluster {
  return named('cluster', loadClusters([name]), name);
}
