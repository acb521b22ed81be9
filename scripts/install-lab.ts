// Installs the lab's programs, unless the same list is there already.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installFromCondaForge } from '../lib/io/programs/pinned';
import { LAB_PACKAGES, LAB_PREFIX } from './lab-programs';

const stamp = join(LAB_PREFIX, 'keelson-packages.txt');
const wanted = LAB_PACKAGES.join('\n');

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== wanted) {
  console.log(`Installing the lab's programs into ${LAB_PREFIX} (about 2 GB)`);
  installFromCondaForge(LAB_PREFIX, LAB_PACKAGES);
  writeFileSync(stamp, wanted);
}
