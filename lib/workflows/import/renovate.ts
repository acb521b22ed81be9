import type { RenovateSettings } from '../init/automation';

// Renovate found these versions in the old repository, so it must find them in the code and in the files that stay.

const DIGEST = '(?:@(?<currentDigest>sha256:[a-f0-9]+))?';
const IN_CODE = { customType: 'regex', managerFilePatterns: ['/^(apps|clusters)/.*\\.ts$/'] };

const CUSTOM_MANAGERS = [
  {
    description: 'Container images, in one text or as a repository and a tag',
    ...IN_CODE,
    matchStrings: [
      `[iI]mage(?:Name)?:\\s*'(?<depName>(?:[\\w.-]+:\\d+/)?[\\w./-]+):(?<currentValue>[\\w.-]+)${DIGEST}'`,
      `(?:\\bregistry: '(?<registry>[^']+)',\\s*)?\\brepository: '(?<depName>[\\w./-]+)',\\s*(?://.*\\s*)*tag: '(?<currentValue>[\\w.-]+)${DIGEST}'`,
    ],
    packageNameTemplate: '{{#if registry}}{{{registry}}}/{{/if}}{{{depName}}}',
    datasourceTemplate: 'docker',
  },
  {
    description: 'Values below a "renovate:" comment',
    ...IN_CODE,
    matchStrings: [
      `// renovate: datasource=(?<datasource>\\S+) depName=(?<depName>\\S+)(?: registryUrl=(?<registryUrl>\\S+))?.*\\s*[^'\\n]+: '(?<currentValue>[\\w.+-]+)${DIGEST}'`,
    ],
  },
];

/** `files` are those that stay as they are. */
export function renovateForImport(files: readonly string[]): RenovateSettings {
  const folders = new Set(files.flatMap((file) => /^([\w-]+)\/.*\.ya?ml$/.exec(file)?.[1] ?? []));
  const inFiles = { managerFilePatterns: [`/^(${[...folders].sort().join('|')})/.*\\.ya?ml$/`] };
  return {
    ...(folders.size > 0 && { argocd: inFiles, flux: inFiles, kubernetes: inFiles }),
    customManagers: CUSTOM_MANAGERS,
  };
}
