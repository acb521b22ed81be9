// The settings files of a new project.

import { randomUUID } from 'node:crypto';
import { toYaml } from '../model/yaml-text';
import { packagedFile } from '../programs/installation';
import { PINNED_PROGRAMS, PINNED_TERRAFORM, PROGRAMS_FILE } from '../programs/pinned-list';
import { PIPELINES } from './pipelines';
import type { ProjectFolder } from './project-folder';
import type { Host } from './repository';

const CDK8S = `language: typescript
app: node --import tsx manifests.ts
# The cdk8s CLI empties this folder on every run, so it must not be the committed tree.
output: cdk8s.out
`;

const TSCONFIG = {
  compilerOptions: {
    target: 'ES2022',
    module: 'Preserve',
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    types: ['node'],
  },
  exclude: ['node_modules', 'gitops', 'cdktf.out', 'stacks'],
};

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

export function writeSettings(folder: ProjectFolder, terraform: boolean, host: Host = 'github'): void {
  folder.addLines('.gitignore', ['/node_modules/', '/cdk8s.out/', '/cdktf.out/', '/.programs/']);
  // A checkout that changed the line ends would make the tree look stale.
  folder.addLines('.gitattributes', ['/gitops/** -text']);
  folder.create('cdk8s.yaml', CDK8S);
  if (terraform && !folder.has('cdktf.json')) {
    const app = 'node --import tsx stacks.ts';
    folder.create(
      'cdktf.json',
      json({ language: 'typescript', app, projectId: randomUUID(), sendCrashReports: 'false' }),
    );
  }
  folder.create('tsconfig.json', json(TSCONFIG));
  const dependencies = [...PINNED_PROGRAMS, ...(terraform ? [PINNED_TERRAFORM] : [])];
  folder.create(
    PROGRAMS_FILE,
    `# "npx keelson programs" installs these into .programs/.\n${toYaml({ channels: ['conda-forge'], dependencies })}`,
  );
  folder.create('renovate.json', packagedFile('renovate.json'));
  folder.create(PIPELINES[host].file, PIPELINES[host].content);
}
