import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { sync as spawnSync } from 'cross-spawn';
import { parse } from 'shell-quote';
import { refuse } from '../model/finding';
import { textAt } from '../model/manifest';
import { decodeText, readYaml } from '../model/yaml-reader';
import { EXPORT_VARIABLE, type ExportedCluster } from '../synth/export';
import { UsageError } from './usage-error';

const CONFIG = 'cdk8s.yaml';
const origin = { path: '', file: CONFIG };

function appCommand(): [string, ...string[]] {
  if (!existsSync(CONFIG)) throw new UsageError(`There is no ${CONFIG} here. Run keelson in the project's folder.`);
  const [document] = readYaml(decodeText(readFileSync(CONFIG), origin), (line) => ({ ...origin, line }));
  const words = parse(textAt(document?.value, 'app') ?? '', process.env);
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

/** Runs the project's cdk8s app, and gives the named clusters, or all. It writes nothing into the project. */
export function loadClusters(names: readonly string[]): ExportedCluster[] {
  const [program, ...args] = appCommand();
  const folder = mkdtempSync(join(tmpdir(), 'keelson-'));
  try {
    const file = join(folder, 'clusters.json');
    const PATH = [resolve('node_modules/.bin'), process.env.PATH].join(delimiter);
    // Whatever the app prints goes to stderr, so that our own output can be piped.
    const { status, error } = spawnSync(program, args, {
      env: { ...process.env, PATH, [EXPORT_VARIABLE]: file },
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
    const clusters = lines.flatMap((line) => JSON.parse(line) as ExportedCluster[]);
    return names.length === 0 ? clusters : [...new Set(names)].map((name) => named('cluster', clusters, name));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function named<Item extends { readonly name: string }>(
  what: string,
  items: readonly Item[],
  name: string,
): Item {
  const found = items.find((item) => item.name === name);
  if (!found)
    throw new UsageError(`There is no ${what} "${name}". Choose from ${items.map((item) => item.name).join(', ')}.`);
  return found;
}
