import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { GitRepo } from 'keelson';
import { CallSite } from '../../../lib/constructs/core/origin';
import { planRemote } from '../../../lib/constructs/core/remote-source';
import { formatInventory, INVENTORY_FILE } from '../../../lib/io/inventory';
import { emptyLock, formatLock, globKey, LOCK_FILE } from '../../../lib/model/formats/lock';
import { formatClasses } from '../../../lib/workflows/lock/crd-classes';
import { formatTypes } from '../../../lib/workflows/lock/types-file';
import { typedChart, widgetCrd } from '../charts';
import { ENC, encrypted, encryptedSecret } from '../ciphertext';
import { readTree } from '../files';

/** The labels that the samples' rollouts select by. */
export const MEMBERS = [
  { name: 'oak', labels: { provider: 'kind', tier: 'edge', stage: 'canary', team: 'shop' } },
  { name: 'ash', labels: { provider: 'kind', tier: 'edge', stage: 'main', team: 'wiki' } },
];

/** The project's own modules that a sample may import, as TypeScript. Samples count as files in clusters/. */
export const PROJECT_MODULES: Record<string, string> = {
  './fleet': `export { fleet } from './ambient';`,
  './chart-values': formatTypes({ 'valkey 1.2.3': typedChart(readTree(join(__dirname, 'valkey'))) }),
  './chart-kinds/example.com': formatClasses([widgetCrd('example.com')], '//').get('example.com.ts') ?? '',
};

const packages = planRemote({ repo: GitRepo.github('example/packages'), path: 'apps/*', tag: 'v3' }, new CallSite(''));

const FILES: Record<string, string> = {
  'charts/web/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
  'secrets/homelab/db.enc.yaml': encryptedSecret(),
  'secrets/homelab/values.enc.yaml': encrypted(`password: ${ENC}`),
  'secrets/homelab/charts.enc.yaml': encryptedSecret('name: charts').replace('stringData:', `$&\n    username: ${ENC}`),
  [INVENTORY_FILE]: formatInventory(MEMBERS.map((member) => ({ ...member, kubeContext: `kind-${member.name}` }))),
  [LOCK_FILE]: formatLock({ ...emptyLock(), globs: { [globKey(packages)]: ['apps/shop', 'apps/wiki'] } }),
};

/** Writes the files that samples read. */
export function writeProject(folder: string): void {
  for (const [path, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}
