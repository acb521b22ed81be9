// Plain JavaScript, because it runs before anything is installed.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const read = (file) => JSON.parse(readFileSync(file, 'utf8'));
const isInstalled = ([folder, { version, optional }]) =>
  !folder || optional || (existsSync(`${folder}/package.json`) && read(`${folder}/package.json`).version === version);

if (!Object.entries(read('package-lock.json').packages).every(isInstalled)) {
  console.log('Installing dependencies');
  process.exit(spawnSync(process.execPath, [process.env.npm_execpath, 'ci'], { stdio: 'inherit' }).status ?? 1);
}
