import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { basename, dirname } from 'node:path';

for (const file of readdirSync('.', { recursive: true, encoding: 'utf8' }))
  if (basename(file) === 'kustomization.yaml') spawnSync('kustomize', ['build', dirname(file)], { stdio: 'ignore' });
