import {
  ArgoAppOfApps,
  BootstrapSecret,
  Cluster,
  ConfigSync,
  Fleet,
  FluxBootstrap,
  GitCredentials,
  HelmRelease,
  Manifests,
  Monitoring,
  SecretValue,
  Unit,
} from 'keelson';
import { Gateway, HttpRoute, HttpRouteSpecRulesMatchesPathType } from 'keelson/gateway-api';
import { IpAddressPool } from 'keelson/metallb';
import { troubleOf } from '../../lib/model/cluster/trouble';
import { onceForAllClusters } from '../../lib/model/findings/across-clusters';
import { folderWith } from '../support/files';
import { argoCluster, bareCluster, chart, errorsOf, expectRefusal, object, REPO, synth } from '../support/fleet';

function fluxCluster(props = {}, clusterProps = {}) {
  const { fleet, cluster } = bareCluster(clusterProps);
  new FluxBootstrap(cluster, 'flux', props);
  return { fleet, cluster, shop: new Unit(cluster, 'shop', { namespace: 'shop' }) };
}

describe('engine versions', () => {
  const retryOf = (props: object) => synth(fluxCluster(props).fleet).find('HelmRelease', 'flux').spec.upgrade;

  test('an older Flux gets its chart, its images, and only fields that it has', () => {
    const { unit, valuesOf } = synth(fluxCluster({ version: '2.6.0' }).fleet);
    expect([unit('flux').releases[0].chart.version, valuesOf('flux').helmController.tag]).toEqual(['2.16.0', 'v1.3.0']);
    for (const props of [{ version: '2.6.4' }, { chart: { version: '2.15.0' } }])
      expect(retryOf(props)).toEqual({ crds: 'CreateReplace', remediation: { retries: -1 } });
    expect(retryOf({ version: '2.7.0' }).strategy.name).toBe('RetryOnFailure');
    expectRefusal(() => fluxCluster({ version: '2.4.0' }), 'invalid-prop', 'without deleting');
  });

  test.each(['chart', 'operator'])('a Flux that is newer than Keelson takes its chart, with install: %s', (install) => {
    expectRefusal(() => fluxCluster({ install, version: '2.12.1' }), 'invalid-prop', 'chart.version');
    const { valuesOf } = synth(fluxCluster({ install, version: '2.12.1', chart: { version: '2.30.0' } }).fleet);
    expect(JSON.stringify(valuesOf('flux'))).not.toContain('"tag"');
  });

  test.each([
    ['2.14.3', '7.8.28', undefined],
    ['3.3.1', '9.5.11', true],
    ['4.0.0', '10.1.1', true],
  ])('Argo CD %s gets the chart %s', (version, chartVersion, refresh) => {
    const { fleet, cluster } = bareCluster();
    new ArgoAppOfApps(cluster, 'argocd', { version });
    const { unit, valuesOf, find } = synth(fleet);
    expect([unit('argocd').releases[0].chart.version, valuesOf('argocd').global.image.tag]).toEqual([
      chartVersion,
      `v${version}`,
    ]);
    for (const name of ['root', 'argocd'])
      expect(find('Application', name).spec.syncPolicy.retry.refresh).toBe(refresh);
  });

  test('without the helm-controller a deploy upgrades Flux, and a chart is refused', () => {
    const { fleet, shop } = fluxCluster({ components: ['source-controller', 'kustomize-controller'] });
    const { objects, cluster } = synth(fleet);
    expect([objects.filter(({ kind }) => kind.startsWith('Helm')), cluster.bootstrap.upgradesEngine]).toEqual([
      [],
      true,
    ]);
    new HelmRelease(shop, 'web', { chart: chart() });
    expectRefusal(fleet, 'unsupported', 'helm-controller');
  });
});

describe('image automation', () => {
  const yaml =
    'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\ndata:\n  image: web:1 # {"$imagepolicy": "flux-system:web"}\n';
  function automated() {
    const components = ['source', 'kustomize', 'helm', 'image-reflector', 'image-automation'].map(
      (name) => `${name}-controller`,
    );
    const made = fluxCluster({ components }, { repoCredentials: GitCredentials.generatedKey({ write: true }) });
    const spec = {
      interval: '1m',
      sourceRef: { kind: 'GitRepository', name: 'flux-system' },
      update: { path: './apps' },
    };
    object(
      new Unit(made.cluster, 'updates', { namespace: 'flux-system' }),
      'image.toolkit.fluxcd.io/v1',
      'ImageUpdateAutomation',
      'all',
      { spec },
    );
    return made;
  }

  test('a marker in text is reported, and one in a copy is refused', () => {
    const inText = fluxCluster();
    new Manifests(inText.shop, 'm', { yaml });
    expect(synth(inText.fleet).codes).toEqual(['image-automation']);
    const { fleet, shop } = automated();
    new Manifests(shop, 'm', { folder: folderWith({ 'a.yaml': yaml }) });
    expectRefusal(fleet, 'image-automation', 'source: { repo: cluster.repo');
  });

  test('the advice works', () => {
    const { fleet, cluster } = automated();
    new Unit(cluster, 'apps', { source: { repo: cluster.repo, path: 'apps' } });
    expect(synth(fleet).codes).toEqual([]);
  });
});

test('suspend reaches both halves of a unit, on the engines that have it', () => {
  const suspended = (cluster: Cluster) => {
    const unit = new Unit(cluster, 'held', { namespace: 'held', suspend: true });
    const release = new HelmRelease(unit, 'web', { chart: chart() });
    object(unit, 'v1', 'ConfigMap', 'late').node.addDependency(release);
  };
  const [flux, argo, configSync] = [fluxCluster(), argoCluster(), bareCluster()];
  new ConfigSync(configSync.cluster, 'sync');
  for (const { cluster } of [flux, argo, configSync]) suspended(cluster);
  for (const name of ['held', 'held-config']) {
    expect(synth(flux.fleet).find('Kustomization', name).spec.suspend).toBe(true);
    expect(synth(argo.fleet).find('Application', name).spec.syncPolicy.automated).toBeUndefined();
  }
  expect(errorsOf(configSync.fleet)[0].message).toContain('cannot suspend');
  flux.cluster.move([object(flux.shop, 'v1', 'ConfigMap', 'a')], { from: 'held', phase: 'prepare' });
  expectRefusal(flux.fleet, 'invalid-prop', 'is suspended');
});

test('a namespace gets the annotations of its units, which must agree', () => {
  const { fleet, cluster } = argoCluster();
  new Unit(cluster, 'a', { namespace: 'shop', namespaceAnnotations: { 'linkerd.io/inject': 'on' } });
  expect(synth(fleet).find('Namespace', 'shop').metadata.annotations['linkerd.io/inject']).toBe('on');
  new Unit(cluster, 'b', { namespace: 'shop', namespaceAnnotations: { 'linkerd.io/inject': 'off' } });
  expectRefusal(fleet, 'namespace-labels', 'linkerd.io/inject=off');
});

test('a prop that names a Secret takes the Secret itself', () => {
  const { fleet, cluster, argo } = argoCluster();
  const data = { 'admin-user': 'ann', 'admin-password': SecretValue.fromVariable('a') };
  const secret = new BootstrapSecret(new Unit(cluster, 'login', { namespace: 'monitoring' }), 'admin', { data });
  new Monitoring(cluster, 'monitoring', { engine: argo, grafanaAdminSecret: secret });
  expect(synth(fleet).valuesOf('monitoring').grafana.admin).toEqual({ existingSecret: 'admin' });
});

test('the typed classes of the Gateway API and MetalLB can be imported', () => {
  const matches = [{ path: { type: HttpRouteSpecRulesMatchesPathType.PATH_PREFIX, value: '/' } }];
  expect(HttpRoute.manifest({ spec: { rules: [{ matches }] } }).spec.rules[0].matches[0].path.type).toBe('PathPrefix');
  expect([Gateway.GVK.kind, IpAddressPool.GVK.kind]).toEqual(['Gateway', 'IPAddressPool']);
});

test('a finding of many clusters is printed once, and each stays among the findings', () => {
  const fleet = new Fleet();
  for (const name of ['oak', 'elm', 'ash']) {
    const cluster = new Cluster(fleet, name, { repo: REPO });
    new ArgoAppOfApps(cluster, 'argocd');
    object(
      new Unit(cluster, 'shop', { namespace: 'shop' }),
      `${name === 'ash' ? 'b' : 'a'}.example.test/v1`,
      'Jar',
      'a',
    );
  }
  const findings = errorsOf(fleet);
  expect([findings.length, onceForAllClusters(findings).length]).toEqual([3, 2]);
  expect(() => synth(fleet)).toThrow('It is the same on 2 clusters: oak, elm.');
});

test.each([
  [undefined, 'Deployment', { spec: { replicas: 2 }, status: { replicas: 2, readyReplicas: 2 } }],
  ['1 of 2 pods are ready', 'StatefulSet', { spec: { replicas: 2 }, status: { replicas: 1, readyReplicas: 1 } }],
  ['it is Pending', 'PersistentVolumeClaim', { status: { phase: 'Pending' } }],
  [undefined, 'Pod', { status: { phase: 'Succeeded', conditions: [{ type: 'Ready', status: 'False' }] } }],
  [
    'container "a": CrashLoopBackOff; it ended with 137 (OOMKilled)',
    'Pod',
    {
      status: {
        containerStatuses: [
          {
            name: 'a',
            state: { waiting: { reason: 'CrashLoopBackOff' } },
            lastState: { terminated: { exitCode: 137, reason: 'OOMKilled' } },
          },
        ],
      },
    },
  ],
  [
    'InstallFailed: no host',
    'HelmRelease',
    {
      status: {
        conditions: [
          { type: 'Ready', status: 'Unknown', message: 'Running' },
          { type: 'Released', status: 'False', reason: 'InstallFailed', message: 'no host' },
        ],
      },
    },
  ],
  [
    'BackendNotFound',
    'HTTPRoute',
    { status: { parents: [{ conditions: [{ type: 'ResolvedRefs', status: 'False', reason: 'BackendNotFound' }] }] } },
  ],
])('%j is the trouble of a %s', (words, kind, rest) => {
  expect(troubleOf({ apiVersion: 'v1', kind, metadata: { name: 'a' }, ...rest })).toBe(words);
});

test.each([{ version: '2.17.0' }, { repository: 'oci://registry.example/forks', version: '1.0.0' }])(
  'with the Flux chart %j, releases are written as for the pinned one',
  (chart) => {
    const strategyOf = (props: object) =>
      synth(fluxCluster(props).fleet).objects.find(({ kind }) => kind === 'HelmRelease').spec.install;
    expect(strategyOf({ chart })).toEqual(strategyOf({}));
  },
);

test('a Flux version that the given chart does not install is refused', () => {
  expect(() => fluxCluster({ version: '2.8.9', chart: { version: '2.18.3' } })).toThrow('installs Flux 2.8.5');
});
