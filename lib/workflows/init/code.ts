// The TypeScript of a new project.

import type { EngineKit } from '../../engines/kit';

export const FLEET_FILE = 'fleet.ts';
export const CLUSTER_INDEX = 'clusters/index.ts';

export function literal(text: string): string {
  return `'${JSON.stringify(text).slice(1, -1).replaceAll("'", "\\'")}'`;
}

export function fleetFile(repo: string, hasToken: boolean): string {
  return `import { Fleet, ${hasToken ? 'GitCredentials, GitRepo, SecretValue' : 'GitRepo'} } from 'keelson';

export const fleet = new Fleet({ outdir: 'gitops' });

export const repo = ${repo};
`;
}

export interface ClusterChoices {
  readonly name: string;
  readonly engine: EngineKit['starter'];
  readonly context: string;
  readonly ageKey?: { readonly recipient: string; readonly keyFile: string };
  readonly deployKeyFile?: string;
}

export function clusterFile({ name, engine, context, ageKey, deployKeyFile }: ClusterChoices): string {
  const { type, unit } = engine;
  const names = ['Cluster', type, deployKeyFile && 'GitCredentials', (ageKey ?? deployKeyFile) && 'SecretValue'];
  const secret = (file: string): string => `SecretValue.fromFile(${literal(file)})`;
  const props = [
    `kubeContext: ${literal(context)},`,
    'repo,',
    deployKeyFile && `repoCredentials: GitCredentials.privateKey(${secret(deployKeyFile)}),`,
    ageKey &&
      `ageKey: {\n    recipient: ${literal(ageKey.recipient)},\n    privateKey: ${secret(ageKey.keyFile)},\n  },`,
  ];
  return `import { ${names.filter(Boolean).sort().join(', ')} } from 'keelson';
import { fleet, repo } from '../fleet';

export const cluster = new Cluster(fleet, ${literal(name)}, {
  ${props.filter(Boolean).join('\n  ')}
});

export const engine = new ${type}(cluster, '${unit}');

// Add what the cluster runs here, in any order: MetalLbPool, EnvoyGateway, NfsProvisioner, a Unit of your own…
`;
}

export const MANIFESTS_APP = `// The app of "cdk8s synth" and of the keelson command.
import './clusters';
import { fleet } from './fleet';

fleet.synth();
`;

export const STACKS_APP = `// The app of "cdktf deploy".
import { App } from 'cdktf';
import { ClusterStack } from 'keelson/terraform';
import './clusters';
import { fleet } from './fleet';

const app = new App();
for (const cluster of fleet.clusters) new ClusterStack(app, cluster);
app.synth();
`;

export function testFile(cluster: string, engine: EngineKit['starter']): string {
  return `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { synthesize } from 'keelson/testing';
import '../clusters';
import { fleet } from '../fleet';

const result = synthesize(fleet);

test('the fleet has no errors', () => {
  result.assertNoErrors();
});

test(${literal(`${cluster} runs its engine`)}, () => {
  assert.ok(result.cluster(${literal(cluster)}).waves.flat().includes('${engine.unit}'));
});
`;
}

/** Enough to tell what a file that init wrote says now. */
export function withoutComments(code: string): string {
  return code.replace(/(?<=^|\s)(\/\/.*|\/\*[^]*?\*\/)/g, '');
}
