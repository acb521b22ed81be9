// Imported into the app's process by "keelson synth --watch". It loads the libraries, and then waits for a save.
// None of the project's own files is loaded before that, so the run is as fresh as any other.

import { readdirSync, readSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { warmUp } from './warm-up';

const load = createRequire(resolve('package.json'));
try {
  for (const name of [...readdirSync('node_modules').filter((one) => /^cdk8s-plus-\d+$/.test(one)), 'keelson'])
    load(name);
  warmUp();
} catch {
  // The app will meet the same fault, and report it.
}
if (readSync(0, Buffer.alloc(1)) === 0) process.exit(0);
