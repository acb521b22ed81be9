// What passes the schemas, and then fails on the real engine or controller. Each fault stands beside its correction.

import { JsonPatch } from 'cdk8s';
import {
  AcmeIssuer,
  ArgoAppOfApps,
  CaIssuer,
  ConfigSync,
  EnvoyGateway,
  FluxBootstrap,
  GitCredentials,
  HelmRelease,
  Manifests,
  MetalLb,
  MetalLbBgpPeer,
  MetalLbPool,
  Monitoring,
  Ref,
  SecretValue,
  Unit,
  type Cluster,
  type Fleet,
} from 'keelson';
import { fleetSource } from '../../lib/constructs/core/fleet-source';
import { buildAll } from '../../lib/workflows/synth/build';
import { folderWith } from '../support/files';
import { argoCluster, bareCluster, chart, CLAIM, expectRefusal, object, REPO, synth } from '../support/fleet';

const summary = (fleet: Fleet) =>
  buildAll(fleetSource(fleet)).findings.map(({ severity, code }) => `${severity} ${code}`);
const onArgo = (declare: (cluster: Cluster, argo: ArgoAppOfApps) => unknown) => {
  const { fleet, cluster, argo } = argoCluster();
  declare(cluster, argo);
  return fleet;
};
const onFlux = (declare: (cluster: Cluster, flux: FluxBootstrap) => unknown, props = {}) => {
  const { fleet, cluster } = bareCluster();
  declare(cluster, new FluxBootstrap(cluster, 'flux', props));
  return fleet;
};
const unit = (cluster: Cluster, name = 'shop', namespace = name) => new Unit(cluster, name, { namespace });
const service = (scope: Unit, name: string, spec: object, annotations = {}) =>
  object(scope, 'v1', 'Service', name, { metadata: { annotations }, spec: { ports: [{ port: 80 }], ...spec } });

describe('MetalLB', () => {
  test.each([
    [{ addresses: ['192.0.2.240/24'] }, ['error pool-address']],
    [{ addresses: ['192.0.2.241/28'] }, ['warning pool-address']],
    [{ addresses: ['2001:db8::5/64'] }, ['warning pool-address']],
    [{ addresses: ['192.0.2.240/28'] }, []],
    [{ addresses: ['192.0.2.255-192.0.3.0'], avoidBuggyIPs: true }, ['error pool-address']],
    [{ addresses: ['192.0.2.255-192.0.3.1'], avoidBuggyIPs: true }, []],
  ])('the pool %j', (props, expected) => {
    expect(summary(onArgo((cluster) => new MetalLbPool(cluster, 'lan', props)))).toEqual(expected);
  });

  const [V4, V6] = ['192.0.2.15', '2001:db8::5'];
  test.each([
    [V6, {}, ['warning address-family']],
    [V6, { ipFamilies: ['IPv6'] }, []],
    [V4, { ipFamilyPolicy: 'PreferDualStack' }, ['warning address-family']],
    [`${V4},${V6}`, { ipFamilyPolicy: 'PreferDualStack' }, []],
    [`${V4},${V6}`, {}, ['error address-family']],
    [V4, { loadBalancerIP: V4 }, ['error address-family']],
    [V4, {}, []],
  ])('a Service that asks for %s with %j', (addresses, spec, expected) => {
    const fleet = onArgo((cluster) => {
      const pool = new MetalLbPool(cluster, 'lan', { addresses: ['192.0.2.8/29', '2001:db8::/120'] });
      service(unit(cluster), 's', { type: 'LoadBalancer', ...spec }, pool.serviceAnnotations(addresses));
    });
    expect(summary(fleet)).toEqual(expected);
  });

  test.each([
    [{ port: 80 }, ['error address-taken']],
    [{ port: 80, protocol: 'UDP' }, []],
    [{ port: 81 }, []],
  ])('two Services share an address, with port 80 and %j', (port, expected) => {
    const fleet = onArgo((cluster) => {
      const pool = new MetalLbPool(cluster, 'lan', { addresses: ['192.0.2.8/29'] });
      const [shop, shared] = [unit(cluster), { ...pool.serviceAnnotations(V4), 'metallb.io/allow-shared-ip': 'k' }];
      service(shop, 'one', { type: 'LoadBalancer' }, shared);
      service(shop, 'two', { type: 'LoadBalancer', ports: [port] }, shared);
    });
    expect(summary(fleet)).toEqual(expected);
  });

  const ROUTER = { peerAddress: '192.0.2.1', peerAsn: 64501, myAsn: 64500 };
  test('what the webhook refuses, in props and in patches', () => {
    const withPeer = (props: object) => onArgo((cluster) => new MetalLbBgpPeer(cluster, 'r', { ...ROUTER, ...props }));
    const patched = (spec: object) =>
      withPeer({
        patches: [
          {
            kind: 'BGPPeer',
            operations: Object.entries(spec).map(([key, value]) => JsonPatch.add(`/spec/${key}`, value)),
          },
        ],
      });
    expectRefusal(() => withPeer({ holdTime: '2.9s' }), 'invalid-prop', 'holdTime');
    for (const holdTime of ['0s', '3s', '1m']) expect(summary(withPeer({ holdTime }))).toEqual([]);
    expectRefusal(patched({ holdTime: '1s' }), 'bgp-peer', 'under 3 seconds');
    expectRefusal(patched({ holdTime: '10s', keepaliveTime: '1m' }), 'bgp-peer', 'keepaliveTime');
    expectRefusal(patched({ peerAddress: 'router.example' }), 'bgp-peer', 'not an IP address');
    const twice = onArgo((cluster) => {
      const peer = new MetalLbBgpPeer(cluster, 'r', ROUTER);
      new MetalLbPool(cluster, 'lan', {
        addresses: ['192.0.2.8/29'],
        bgp: { peers: [peer, peer], communities: ['1:2', '1:2'] },
      });
    });
    expect(summary(twice)).toEqual(['error invalid-field', 'error invalid-field']);
  });

  test.each([
    ['frr-k8s', ['error bgp-peer']],
    ['native', []],
  ] as const)('under %s, a peer for some nodes beside the same one for all', (bgpBackend, expected) => {
    const fleet = onArgo((cluster) => {
      new MetalLb(cluster, 'metallb', { bgpBackend });
      new MetalLbBgpPeer(cluster, 'all', ROUTER);
      new MetalLbBgpPeer(cluster, 'some', { ...ROUTER, nodeSelector: { rack: 'a' } });
    });
    expect(summary(fleet)).toEqual(expected);
  });

  test.each([
    [{}, ['warning pool-unannounced']],
    [{ nodeSelector: { role: 'edge', rack: 'a' } }, []],
    [{ workload: 'DaemonSet' as const }, []],
  ])('a gateway with %j on a pool that only some nodes announce', (props, expected) => {
    const fleet = onArgo((cluster) => {
      const pool = new MetalLbPool(cluster, 'lan', {
        addresses: ['192.0.2.8/29'],
        l2: { nodeSelector: { role: 'edge' } },
      });
      new EnvoyGateway(cluster, 'edge', { pool, ...props });
    });
    expect(summary(fleet)).toEqual(expected);
  });
});

describe('gateways', () => {
  test.each([
    [{ type: 'ExternalName', externalName: 'nas.lab.example' }, ['error route-rejected']],
    [{ ports: [{ port: 80, protocol: 'UDP' }] }, ['error missing-port']],
    [
      {
        ports: [
          { name: 'a', port: 80, protocol: 'UDP' },
          { name: 'b', port: 80 },
        ],
      },
      [],
    ],
  ])('a backend with %j', (spec, expected) => {
    const fleet = onArgo((cluster) => {
      service(unit(cluster), 's', spec);
      new EnvoyGateway(cluster, 'edge', { domain: 'lab.example' }).expose('s', {
        name: 's',
        namespace: 'shop',
        port: 80,
      });
    });
    expect(summary(fleet)).toEqual(expected);
  });

  test.each([
    [undefined, undefined, ['error plain-http', 'error certificate-names']],
    ['https', undefined, ['error certificate-names']],
    ['https', ['own.lab.example'], []],
    ['http', undefined, []],
  ])('a route of your own on the listener %s, with the host names %j', (sectionName, hostnames, expected) => {
    const fleet = onArgo((cluster) => {
      const [shop, tls] = [unit(cluster), { issuer: new AcmeIssuer(cluster, 'le'), hostnames }];
      new EnvoyGateway(cluster, 'edge', { domain: 'lab.example', tls }).expose('web', service(shop, 's', {}));
      object(unit(cluster, 'route', 'shop'), 'gateway.networking.k8s.io/v1', 'HTTPRoute', 'own', {
        spec: {
          parentRefs: [{ name: 'edge', namespace: 'edge', sectionName }],
          hostnames: ['own.lab.example'],
          rules: [{ backendRefs: [{ name: 's', port: 80 }] }],
        },
      });
    });
    expect(summary(fleet)).toEqual(expected);
  });

  test("the ACME solver's pod can pull from a mirror", () => {
    const pullSecret = { name: 'pull', dockerConfig: SecretValue.fromVariable('login') };
    const { fleet, cluster, argo } = argoCluster({ imageRegistry: { registry: 'mirror.example', pullSecret } });
    new EnvoyGateway(cluster, 'edge', { domain: 'lab.example', tls: { issuer: new AcmeIssuer(cluster, 'le') } }).expose(
      'argo',
      argo.server,
    );
    const { find, cluster: output } = synth(fleet);
    expect(find('ClusterIssuer', 'le').spec.acme.solvers[0].http01.gatewayHTTPRoute.podTemplate).toEqual({
      spec: { imagePullSecrets: [{ name: 'pull' }] },
    });
    expect(output.bootstrap.secrets).toContainEqual(expect.objectContaining({ name: 'pull', namespace: 'edge' }));
  });

  test("what cert-manager's webhook refuses", () => {
    const { cluster } = argoCluster();
    for (const dns01 of [{}, { cloudflare: {}, route53: {} }])
      expectRefusal(() => new AcmeIssuer(cluster, 'a', { dns01 }), 'invalid-prop', 'exactly one');
    expectRefusal(() => new CaIssuer(cluster, 'ca', { issuerName: 'c'.repeat(65) }), 'invalid-prop', '64');
  });

  test('Grafana is told of a path, and of nothing else', () => {
    const serverAt = (path: string) =>
      synth(
        onArgo((cluster, engine) => {
          const { grafana } = new Monitoring(cluster, 'monitoring', { engine });
          new EnvoyGateway(cluster, 'edge').expose('grafana', grafana, { hostname: 'lab.example', path });
        }),
      ).valuesOf('monitoring').grafana['grafana.ini'].server;
    expect([serverAt('/'), serverAt('/grafana')]).toEqual([
      undefined,
      { root_url: 'http://lab.example/grafana/', serve_from_sub_path: true },
    ]);
    expectRefusal(
      () => onArgo((cluster, engine) => new Monitoring(cluster, 'm', { engine, retention: '12h1d' })),
      'invalid-prop',
      'largest',
    );
  });
});

describe('Flux', () => {
  test.each([
    ['${A}', '8080', ['error invalid-field']],
    ['${A}', 'on', ['error invalid-field']],
    ['${A}', 'a: b', ['error invalid-yaml']],
    ['v${A}', '8080', []],
    ['see: ${A}', 'a: b', []],
    ['${QUOTE:="}${A}${QUOTE:="}', '8080', []],
  ])('%s with the value %s', (text, A, expected) => {
    const fleet = onFlux((cluster, flux) => {
      const shop = unit(cluster);
      object(shop, 'v1', 'ConfigMap', 'c', { data: { a: text } });
      flux.configure(shop, { substitute: { A } });
    });
    expect(summary(fleet)).toEqual(expected);
  });

  test('a health check has a namespace only where its kind has one, and a kind has one expression', () => {
    const { find } = synth(
      onFlux((cluster, flux) => {
        const healthChecks = [
          { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', name: 'jars.example.test' },
          { apiVersion: 'cert-manager.io/v1', kind: 'ClusterIssuer', name: 'le', namespace: 'shop' },
          { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
        ];
        const healthCheckExprs = [{ apiVersion: 'cert-manager.io/v2', kind: 'ClusterIssuer', current: 'true' }];
        flux.configure(unit(cluster), { healthChecks, healthCheckExprs });
      }),
    );
    const { spec } = find('Kustomization', 'shop');
    expect(spec.healthChecks.map(({ namespace }: any) => namespace)).toEqual([undefined, undefined, 'shop']);
    expect(spec.healthCheckExprs.map(({ current }: any) => current)).toEqual(['true']);
  });

  test('the name of a HelmRelease fits a label', () => {
    const fleet = onFlux(
      (cluster) => new HelmRelease(unit(cluster, 'a', 'n'.repeat(40)), 'r'.repeat(40), { chart: chart() }),
      { watchAllNamespaces: false },
    );
    const release = synth(fleet).objects.find(({ spec }) => spec?.releaseName === 'r'.repeat(40));
    expect(release.metadata.name).toMatch(/^n{40}.{1,23}$/);
  });

  test('the operator gets manifests that have the wanted Flux', () => {
    const artifactOf = (version: string, chartVersion?: string) => {
      const props = {
        install: 'operator',
        chart: { version: chartVersion },
        values: { instance: { distribution: { version } } },
      };
      const [, { values }] = synth(onFlux(() => {}, props)).unit('flux').releases as any;
      return values.instance.distribution.artifact.split(':').at(-1);
    };
    expect([
      artifactOf('2.9.4', '0.58.1'),
      artifactOf('2.9.x', '0.53.0'),
      artifactOf('2.x', '0.58.1'),
      artifactOf('2.8.8'),
    ]).toEqual(['v0.58.1', 'v0.53.0', 'v0.49.0', 'v0.50.0']);
    expectRefusal(() => artifactOf('2.9.4', '0.55.0'), 'invalid-prop', '0.58.0 or newer');
    expectRefusal(() => artifactOf('2.11.0'), 'invalid-prop', 'newer than');
  });

  test('drift detection is off, unless the engine or the unit turns it on', () => {
    const modes = (props: object) => {
      const { find } = synth(
        onFlux((cluster, flux) => {
          new MetalLb(cluster, 'metallb');
          const shop = unit(cluster);
          new HelmRelease(shop, 'web', { chart: chart() });
          flux.configure(shop, { driftDetection: 'warn' });
        }, props),
      );
      return ['metallb', 'web'].map((name) => find('HelmRelease', name).spec.driftDetection);
    };
    expect(modes({})).toEqual([undefined, { mode: 'warn' }]);
    expect(modes({ driftDetection: true })).toMatchObject([
      { mode: 'enabled', ignore: [{ target: { name: 'bgppeers.metallb.io' } }] },
      { mode: 'warn' },
    ]);
  });

  test('a file that a kustomization needs is kept in the artifact, and no other', () => {
    const filesWith = (files: string) =>
      synth(
        onFlux((cluster) => {
          const folder = folderWith({
            'kustomization.yaml': `configMapGenerator: [{ name: c, files: [${files}] }]`,
            'a.txt': '',
            'logo.png': '',
          });
          new Manifests(unit(cluster), 'site', { folder });
        }),
      ).files['shop/.sourceignore'];
    expect([filesWith('a.txt'), filesWith('logo.png')]).toEqual([
      undefined,
      expect.stringMatching(/^#.*\n!\/site\/logo.png\n$/),
    ]);
  });

  test("a unit may read the cluster's own repository with the cluster's key", () => {
    const { fleet, cluster } = bareCluster({
      repoCredentials: GitCredentials.privateKey(SecretValue.fromFile('oak.key')),
    });
    new FluxBootstrap(cluster, 'flux');
    new Unit(cluster, 'legacy', { source: { repo: REPO, path: 'apps' } });
    const { find, cluster: output } = synth(fleet);
    expect(find('GitRepository', 'legacy').spec.secretRef).toEqual(find('GitRepository', 'flux-system').spec.secretRef);
    expect(output.bootstrap.secrets).toHaveLength(1);
  });

  test.each([
    ['web', ['warning claim-deadlock']],
    ['data', []],
  ])('a PVC of a class that is not known, with its pod in "%s"', (name, expected) => {
    const fleet = onFlux((cluster) => {
      cluster.addExisting(Ref.storageClass('cloud'));
      const data = unit(cluster, 'data', 'shop');
      object(data, 'v1', 'PersistentVolumeClaim', 'files', { spec: { ...CLAIM, storageClassName: 'cloud' } });
      object(name === 'data' ? data : unit(cluster, name, 'shop'), 'v1', 'Pod', 'p', {
        spec: {
          containers: [{ name: 'a', image: 'a' }],
          volumes: [{ name: 'f', persistentVolumeClaim: { claimName: 'files' } }],
        },
      });
    });
    expect(summary(fleet)).toEqual(expected);
  });
});

describe('copied folders', () => {
  const MAP = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n';
  const ROLE = 'apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: { name: a';
  const OUTSIDE = {
    'kustomization.yaml': 'resources: [prod]',
    'prod/kustomization.yaml': 'resources: [../a.yaml]',
    'a.yaml': MAP,
  };
  const judged = (files: Record<string, string>, Engine: any, props = {}) => {
    const { fleet, cluster } = bareCluster();
    new Engine(cluster, 'engine', props);
    new Manifests(unit(cluster), 'site', { folder: folderWith(files) });
    return summary(fleet).join();
  };
  const NO = 'error unsupported';

  test.each([
    ['a file outside its kustomization', OUTSIDE, [NO, '', '']],
    [
      'the same in a kustomization that nothing builds',
      { ...OUTSIDE, 'kustomization.yaml': 'resources: [a.yaml]' },
      ['', '', ''],
    ],
    ['a chart', { 'kustomization.yaml': 'helmCharts: [{ name: web }]' }, [NO, NO, '']],
    [
      'a plug-in',
      { 'kustomization.yaml': 'generators: [g.yaml]', 'g.yaml': 'apiVersion: viaduct.ai/v1\nkind: ksops' },
      [NO, NO, ''],
    ],
    ['a file that is not there', { 'kustomization.yaml': 'resources: [b.yaml]' }, Array(3).fill('error missing-file')],
    ['a misspelt field', { 'kustomization.yaml': 'resource: []' }, Array(3).fill('error unknown-field')],
    ['a ClusterRole with a namespace', { 'a.yaml': `${ROLE}, namespace: shop }` }, ['', '', NO]],
    ['a ClusterRole', { 'a.yaml': `${ROLE} }` }, ['', '', '']],
  ])('%s, on Argo CD, Flux and Config Sync', (_, files, expected) => {
    expect([ArgoAppOfApps, FluxBootstrap, ConfigSync].map((Engine) => judged(files, Engine))).toEqual(expected);
  });

  test("Argo CD's options count", () => {
    const values = { configs: { cm: { 'kustomize.buildOptions': '--load-restrictor LoadRestrictionsNone' } } };
    expect(judged(OUTSIDE, ArgoAppOfApps, { values })).toBe('');
  });
});
