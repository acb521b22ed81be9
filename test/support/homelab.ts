import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const read = (path: string) => readFileSync(join(__dirname, '../..', path), 'utf8');

/** The homelab example as the files of a project of its own. */
export const HOMELAB_FILES = {
  'clusters/homelab.ts': read('clusters/homelab.ts'),
  'clusters/fleet.ts': read('clusters/fleet.ts'),
  'clusters/index.ts': "import './homelab';\nexport { fleet } from './fleet';\n",
};

/** The same, with only the lines that name the engine changed. */
export function homelabOnFlux(props = '{}') {
  const text = HOMELAB_FILES['clusters/homelab.ts']
    .replace(/const argo = [^;]+;/, `new FluxBootstrap(homelab, 'flux', ${props});`)
    .replace("gateway.expose('argocd', argo.server);\n", '')
    .replace('ArgoAppOfApps', 'FluxBootstrap');
  return { ...HOMELAB_FILES, 'clusters/homelab.ts': text };
}
