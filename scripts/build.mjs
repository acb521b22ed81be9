// Plain JavaScript, because npm runs it to install Keelson from Git. "npm run typecheck" checks the types.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { bundle } from './bundle.mjs';

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');

// What an earlier build left would be packed too.
rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json', '--noCheck'], { stdio: 'inherit' });
await bundle();
