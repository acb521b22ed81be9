// Plain JavaScript, because npm runs it to install Keelson from Git. "npm run typecheck" checks the types.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { bundle } from './bundle.mjs';

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');

const STAMP = 'dist/inputs.txt';
const SETTINGS = ['package.json', 'tsconfig.json', 'tsconfig.build.json', 'node_modules/.package-lock.json'];

function digestOfInputs() {
  const sources = ['lib', 'imports', 'scripts'].flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`),
  );
  const digest = createHash('sha256');
  for (const file of [...SETTINGS, ...sources].sort())
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) digest.update(`${file}\0`).update(readFileSync(file));
  return digest.digest('hex');
}

// npm asks for a build twice when it installs from Git, and again when it packs.
const inputs = digestOfInputs();
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== inputs) {
  // What an earlier build left would be packed too.
  rmSync('dist', { recursive: true, force: true });
  execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json', '--noCheck'], { stdio: 'inherit' });
  await bundle();
  writeFileSync(STAMP, inputs);
}
