// "keelson bootstrap" has built and checked the whole fleet. It passes that on to the app of cdktf, which would do so again.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { BootstrapSpec } from '../../model/cluster/bootstrap';

const VARIABLE = 'KEELSON_BUILT';

export async function withBuiltSpecs(
  specs: readonly BootstrapSpec[],
  use: (environment: NodeJS.ProcessEnv) => Promise<void>,
): Promise<void> {
  const file = join(mkdtempSync(join(tmpdir(), 'keelson-')), 'built.json');
  try {
    writeFileSync(file, JSON.stringify(specs));
    await use({ [VARIABLE]: file });
  } finally {
    rmSync(join(file, '..'), { recursive: true });
  }
}

let built: ReadonlyMap<string, BootstrapSpec> | undefined;

/** By cluster. Undefined unless "keelson bootstrap" runs this app. */
export function builtSpecs(): typeof built {
  const file = process.env[VARIABLE];
  if (file === undefined) return undefined;
  return (built ??= new Map(
    (JSON.parse(readFileSync(file, 'utf8')) as BootstrapSpec[]).map((spec) => [spec.cluster, spec]),
  ));
}
