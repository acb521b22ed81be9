// A project of typed constructs, run through the keelson command.

import { execFileSync, spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { commandOf, packagesOf, type Side } from './installations';
import { environmentFor, timed, type Work } from './measure';

/** Between two saves. */
const THINKING_SECONDS = 3;

/** A new tag each time, because tsx keeps what it has compiled. */
function writeApp(folder: string, clusters: number): void {
  const app = readFileSync('bench/apps/typed-fleet.ts', 'utf8');
  writeFileSync(join(folder, 'clusters.ts'), app.replace("[1, 'first']", `[${clusters}, '${Date.now()}']`));
}

function writeProject(folder: string, side: Side, clusters: number): void {
  symlinkSync(packagesOf(side), join(folder, 'node_modules'));
  writeFileSync(join(folder, 'package.json'), '{}');
  // As in a project from init, the edits are not in the file that Node starts.
  writeFileSync(join(folder, 'manifests.ts'), "import './clusters';\n");
  writeFileSync(join(folder, 'cdk8s.yaml'), 'app: node --import tsx manifests.ts\noutput: cdk8s.out\n');
  writeApp(folder, clusters);
  execFileSync('git', ['init', '--quiet'], { cwd: folder });
}

export const firstSynth =
  (side: Side, clusters: number): Work =>
  (folder) => {
    writeProject(folder, side, clusters);
    return timed(folder, [commandOf(side), 'synth']);
  };

async function commitFirstSynth(folder: string, side: Side, clusters: number): Promise<void> {
  await firstSynth(side, clusters)(folder);
  const identity = ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.test', '-c', 'gc.auto=0'];
  execFileSync('git', ['add', 'gitops'], { cwd: folder });
  execFileSync('git', [...identity, 'commit', '--quiet', '--message', 'First'], { cwd: folder });
}

export const synthAfterEdit =
  (side: Side, clusters: number): Work =>
  async (folder) => {
    await commitFirstSynth(folder, side, clusters);
    writeApp(folder, clusters);
    return timed(folder, [commandOf(side), 'synth']);
  };

/** From the save to the last line about it. */
export const saveUnderWatch: Work = async (folder) => {
  await commitFirstSynth(folder, 'today', 1);
  const child = spawn(process.execPath, [commandOf('today'), 'synth', '--watch'], {
    cwd: folder,
    env: environmentFor(folder),
  });
  let start: number | undefined;
  for await (const [line] of on(createInterface(child.stdout), 'line') as AsyncIterable<[string]>) {
    if (/^[1-9]\d* error/.test(line)) throw new Error(`synth --watch failed: ${line}`);
    if (!line.startsWith('Waiting')) continue;
    if (start !== undefined) break;
    await sleep(THINKING_SECONDS * 1000);
    start = performance.now();
    writeApp(folder, 1);
  }
  const seconds = (performance.now() - (start ?? NaN)) / 1000;
  child.kill('SIGINT');
  await once(child, 'close');
  await sleep(THINKING_SECONDS * 1000);
  return { seconds, megabytes: 0 };
};
