// The TypeScript of a new project.

import type { EngineKit } from '../../engines/kit';
import { VERSIONS_FILE } from '../../model/formats/versions';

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
  readonly environment: string;
  readonly ageKey?: { readonly recipient: string; readonly keyFile: string };
  readonly deployKeyFile?: string;
}

export function clusterFile({ name, engine, context, environment, ageKey, deployKeyFile }: ClusterChoices): string {
  const { type, unit } = engine;
  const names = ['Cluster', type, deployKeyFile && 'GitCredentials', (ageKey ?? deployKeyFile) && 'SecretValue'];
  const secret = (file: string): string => `SecretValue.fromFile(${literal(file)})`;
  const props = [
    `kubeContext: ${literal(context)},`,
    'labels: { environment: settings.environment },',
    'repo,',
    deployKeyFile && `repoCredentials: GitCredentials.privateKey(${secret(deployKeyFile)}),`,
    ageKey &&
      `ageKey: {\n    recipient: ${literal(ageKey.recipient)},\n    privateKey: ${secret(ageKey.keyFile)},\n  },`,
  ];
  return `import { ${names.filter(Boolean).sort().join(', ')} } from 'keelson';
import { settings } from ${literal(`../${environmentModule(environment)}`)};
import { fleet, repo } from '../fleet';
import { platform } from '../platform';

export const cluster = new Cluster(fleet, ${literal(name)}, {
  ${props.filter(Boolean).join('\n  ')}
});

export const engine = new ${type}(cluster, '${unit}');

platform(cluster, settings);

// Add what only this cluster runs here, in any order: a MetalLbPool, an NfsProvisioner, a Unit of your own…
`;
}

export const PLATFORM_FILE = 'platform.ts';

export const PLATFORM = `import { type Cluster, Versions } from 'keelson';

/** What can differ between environments. Each file in environments/ starts from these. */
export const DEFAULTS = { environment: '', replicas: 1 };

export type Settings = typeof DEFAULTS;

/** What every cluster runs. */
export function platform(cluster: Cluster, settings: Settings): void {
  const versions = Versions.read('${VERSIONS_FILE}').of(settings.environment);

  // For example:
  // const shop = new Unit(cluster, 'shop', { namespace: 'shop' });
  // new HelmRelease(shop, 'shop', {
  //   chart: { repository: 'https://charts.example.com', name: 'shop', version: versions.get('shop') },
  //   values: { replicaCount: settings.replicas },
  // });
}
`;

export const environmentModule = (environment: string): string => `environments/${environment}`;

export const environmentFile = (environment: string): string => `import { DEFAULTS, type Settings } from '../platform';

export const settings: Settings = { ...DEFAULTS, environment: ${literal(environment)} };
`;

export const VERSIONS_HEADER = `# The versions that move from one environment to the next, with "keelson promote". For example:
#   dev:
#     shop: 1.4.2 # renovate: datasource=helm depName=shop registryUrl=https://charts.example.com
`;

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
