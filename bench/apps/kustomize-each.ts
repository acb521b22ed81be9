import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

const [, , folder = ''] = process.argv;
for (const name of readdirSync(folder)) execFileSync('kustomize', ['build', join(folder, name)]);
