import {
  Engine,
  HelmRelease,
  Ref,
  type Cluster,
  type Manifest,
  type OrderedCluster,
  type OrderedUnit,
  type RenderedCluster,
} from 'keelson';

const GROUP = 'tugboat.example';
const NAMESPACE = 'tugboat';
const LOGIN = 'tugboat-git';

function object(kind: string, name: string, spec: object): Manifest {
  return { apiVersion: `${GROUP}/v1`, kind, metadata: { name, namespace: NAMESPACE }, spec };
}

function installs({ releases }: OrderedUnit): Manifest[] {
  return releases.map(({ name, namespace, chart: { repository, name: chart, version }, values }) =>
    object('Install', `${namespace}-${name}`, { name, namespace, repository, chart, version, values }),
  );
}

/** An imaginary engine, written with the public API alone. */
export class Tugboat extends Engine {
  constructor(scope: Cluster, id: string) {
    super(scope, id, { namespace: NAMESPACE });
    new HelmRelease(this, 'tugboat', {
      chart: { repository: 'https://charts.example.test', name: 'tugboat', version: '1.0.0' },
      provides: [Ref.apiGroup(GROUP)],
    });
  }

  render({ repo, repoPath, units }: OrderedCluster): RenderedCluster {
    const source = { url: repo.url, branch: repo.branch, secretName: LOGIN };
    const root = object('Sync', 'root', { ...source, path: repoPath });
    const syncs = units.map(({ name, prune, dependsOn }) =>
      object('Sync', name, { ...source, path: `${repoPath}/${name}`, prune, after: dependsOn.map(({ unit }) => unit) }),
    );
    return {
      rootObjects: [root, ...syncs],
      bootstrapObjects: [root],
      unitObjects: new Map(units.map((unit) => [unit.name, installs(unit)])),
      keepAnnotations: { [`${GROUP}/keep`]: 'true' },
      loginSecrets: [
        { name: LOGIN, source: repo, keys: { key: 'privateKey', hosts: 'knownHosts', token: 'password' } },
        ...units
          .flatMap(({ releases }) => releases)
          .map(({ name, chart }) => ({ name: `chart-${name}`, source: chart, keys: { token: 'password' as const } })),
      ],
      findings: units
        .filter(({ remote }) => remote)
        .map(({ name }) => ({
          severity: 'error',
          code: 'tugboat-remote',
          message: `Tugboat cannot follow the source of "${name}".`,
          fix: 'Copy its files.',
        })),
    };
  }
}
