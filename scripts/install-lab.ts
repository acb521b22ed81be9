// Installs the lab's programs, unless the same list is there already.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LAB_PACKAGES, LAB_PREFIX } from './lab-programs';

const stamp = join(LAB_PREFIX, 'keelson-packages.txt');
const wanted = LAB_PACKAGES.join('\n');

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== wanted) {
  console.log(`Installing the lab's programs into ${LAB_PREFIX} (about 2 GB)`);
  const verb = existsSync(join(LAB_PREFIX, 'conda-meta')) ? 'install' : 'create';
  const options = ['--yes', '--quiet', '--prefix', LAB_PREFIX, '--override-channels', '--channel', 'conda-forge'];
  const { status, error } = spawnSync('micromamba', [verb, ...options, ...LAB_PACKAGES], { stdio: 'inherit' });
  if (error) console.error('The lab needs micromamba on PATH: https://mamba.readthedocs.io');
  if (status !== 0) process.exit(1);
  writeFileSync(stamp, wanted);
}
