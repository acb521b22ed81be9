// Imported into the app's process by "keelson synth --watch". It loads the libraries, and then waits for a save.
// None of the project's own files is loaded before that, so the run is as fresh as any other.

import { readdirSync, readSync, writeFileSync, writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { warmUp } from './warm-up';
import { currentRequest, SUCCESS_PIPE } from './workflows/project/hand-over';

const load = createRequire(resolve('package.json'));
try {
  for (const name of [...readdirSync('node_modules').filter((one) => /^cdk8s-plus-\d+$/.test(one)), 'keelson'])
    load(name);
  // tsx starts its compiler for the first file that it has not seen.
  const unseen = join(currentRequest().folder ?? '', 'unseen.ts');
  writeFileSync(unseen, '');
  load(unseen);
  warmUp();
} catch {
  // The app will meet the same fault, and report it.
}
if (readSync(0, Buffer.alloc(1)) === 0) process.exit(0);

/** The watcher need not wait while Node takes the process apart, unless a handler of the app's may still fail it. */
function tellOfSuccess(): void {
  if (!process.exitCode && process.listeners('exit').at(-1) === tellOfSuccess) writeSync(SUCCESS_PIPE, '\n');
}
process.once('beforeExit', () => process.on('exit', tellOfSuccess));
