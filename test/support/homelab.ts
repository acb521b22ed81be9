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
function homelabOn(engine: string, id: string, props: string) {
  const text = HOMELAB_FILES['clusters/homelab.ts']
    .replace(/const argo = [^;]+;/, `const engine = new ${engine}(homelab, '${id}', ${props});`)
    .replace("gateway.expose('argocd', argo.server);\n", '')
    .replace('ArgoAppOfApps', engine);
  return { ...HOMELAB_FILES, 'clusters/homelab.ts': text };
}

export const homelabOnFlux = (props = '{}') => homelabOn('FluxBootstrap', 'flux', props);
export const homelabOnConfigSync = (props = '{}') => homelabOn('ConfigSync', 'config-sync', props);
