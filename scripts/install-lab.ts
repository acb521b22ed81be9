// Installs the lab's programs and pulls the upstream data, unless both are there already.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { installFromCondaForge } from '../lib/io/programs/pinned';
import { messageOf } from '../lib/model/findings/finding';
import { LAB_PACKAGES, LAB_PREFIX } from './lab-programs';
import { PULLED_UPSTREAM } from './upstream';
import { pullUpstream } from './upstream-pull';

const stamp = join(LAB_PREFIX, 'keelson-packages.txt');
const wanted = LAB_PACKAGES.join('\n');

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== wanted) {
  console.log(`Installing the lab's programs into ${LAB_PREFIX} (about 2 GB)`);
  installFromCondaForge(LAB_PREFIX, LAB_PACKAGES);
  writeFileSync(stamp, wanted);
}

if (process.env.KEELSON_UPSTREAM === undefined) {
  process.env.PATH = [join(LAB_PREFIX, 'bin'), process.env.PATH].join(delimiter);
  pullUpstream(PULLED_UPSTREAM).catch((thrown: unknown) => {
    console.error(
      `${messageOf(thrown)}\nWithout a network, set KEELSON_UPSTREAM to a ready folder; see docs/testing.md.`,
    );
    process.exitCode = 1;
  });
}
