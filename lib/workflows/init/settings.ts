// The settings files of a new project.

import { randomUUID } from 'node:crypto';
import { PINNED_PROGRAMS, PINNED_TERRAFORM, PROGRAMS_FILE } from '../../io/programs/pinned-list';
import { APP_CONFIG, PROGRAMS_FOLDER, STACKS_CONFIG } from '../../model/formats/file-names';
import { toYaml } from '../../model/text/yaml-text';
import type { ProjectFolder } from './project-folder';

const MANIFESTS_COMMAND = 'node --import tsx manifests.ts';
const STACKS_COMMAND = 'node --import tsx stacks.ts';

const CDK8S = `language: typescript
app: ${MANIFESTS_COMMAND}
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

export const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

export function writeSettings(folder: ProjectFolder, terraform: boolean): void {
  folder.addLines('.gitignore', ['/node_modules/', '/cdk8s.out/', '/cdktf.out/', `/${PROGRAMS_FOLDER}/`]);
  // A checkout that changed the line ends would make the tree look stale.
  folder.addLines('.gitattributes', ['/gitops/** -text']);
  folder.create(APP_CONFIG, CDK8S, 'Its app must import manifests.ts, or be that file.');
  if (terraform && !folder.read(STACKS_CONFIG)?.includes(STACKS_COMMAND)) {
    const settings = {
      language: 'typescript',
      app: STACKS_COMMAND,
      projectId: randomUUID(),
      sendCrashReports: 'false',
    };
    folder.create(STACKS_CONFIG, json(settings), 'Its app must declare the stacks as stacks.ts does, or be that file.');
  }
  folder.create('tsconfig.json', json(TSCONFIG));
  const dependencies = [...PINNED_PROGRAMS, ...(terraform ? [PINNED_TERRAFORM] : [])];
  const content = `# "npx keelson programs" installs these into ${PROGRAMS_FOLDER}/.\n${toYaml({ channels: ['conda-forge'], dependencies })}`;
  folder.create(PROGRAMS_FILE, content);
}
