import { JsonPatch } from 'cdk8s';
import { Construct } from 'constructs';
import fc from 'fast-check';
import {
  BootstrapSecret,
  Cluster,
  EnvoyGateway,
  GitRepo,
  HelmRelease,
  MetalLbPool,
  NfsProvisioner,
  Ref,
  SecretValue,
  Unit,
} from 'keelson';
import { chart, errorsOf, expectRefusal, object, REPO, sketchCluster, synth } from '../support/fleet';
import { SEED } from '../support/strings';

const crd = (scope: Construct, kind: string, scopeName = 'Namespaced') =>
  object(scope, 'apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${kind.toLowerCase()}s.example.test`, {
    spec: {
      group: 'example.test',
      scope: scopeName,
      names: { kind, plural: `${kind.toLowerCase()}s` },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
    },
  });

const pod = (scope: Construct, name: string, spec: object) => object(scope, 'v1', 'Pod', name, { spec });
const usesSecret = (name: string) => ({ containers: [{ envFrom: [{ secretRef: { name } }] }] });

/** Each way in which the unit `user` can come to wait for the unit `provider`. */
const LINKS: ((provider: Unit, user: Unit, id: string) => unknown)[] = [
  (provider, user) => user.node.addDependency(provider),
  (provider, user, id) => [crd(provider, `K${id}`), object(user, 'example.test/v1', `K${id}`, id)],
  (provider, user, id) => [
    object(provider, 'v1', 'Namespace', id),
    object(user, 'v1', 'ConfigMap', id, { metadata: { namespace: id } }),
  ],
  (provider, user, id) => [object(provider, 'v1', 'Secret', id), pod(user, id, usesSecret(id))],
  (provider, user, id) => [
    object(provider, 'storage.k8s.io/v1', 'StorageClass', id),
    object(user, 'v1', 'PersistentVolumeClaim', id, { spec: { storageClassName: id } }),
  ],
  (provider, user, id) => [
    new HelmRelease(provider, id, { chart: chart(id), provides: [Ref.apiGroup(`${id}.example.test`)] }),
    object(user, `${id}.example.test/v1`, 'Widget', id),
  ],
];

const graphs = fc.integer({ min: 2, max: 12 }).chain((size) =>
  fc.record({
    declared: fc.shuffledSubarray([...Array(size).keys()], { minLength: size }),
    links: fc.array(fc.tuple(fc.nat(size - 1), fc.nat(size - 1), fc.nat(LINKS.length - 1)), {
      minLength: 1,
      maxLength: 25,
    }),
  }),
);

function declare(declared: number[], links: number[][]) {
  const { fleet, cluster } = sketchCluster();
  const units = new Map(declared.map((index) => [index, new Unit(cluster, `u${index}`, { namespace: 'app' })]));
  links.forEach(([provider, user, how], index) => LINKS[how](units.get(provider)!, units.get(user)!, `x${index}`));
  return fleet;
}

const acyclic = (links: number[][]) =>
  links.filter(([a, b]) => a !== b).map(([a, b, how]) => [Math.min(a, b), Math.max(a, b), how]);

describe('any set of units', () => {
  test('without a cycle has each need after its provider, whatever the order of declaration', () => {
    fc.assert(
      fc.property(graphs, ({ declared, links }) => {
        const result = synth(declare(declared, acyclic(links)));
        const wave = (name: string) =>
          Number(result.find('Application', name).metadata.annotations['argocd.argoproj.io/sync-wave']);
        for (const [provider, user] of acyclic(links)) expect(wave(`u${user}`)).toBeGreaterThan(wave(`u${provider}`));
        for (const index of declared) expect(wave(`u${index}`)).toBeGreaterThan(wave('namespaces'));
        expect(synth(declare(declared.toReversed(), acyclic(links))).files).toEqual(result.files);
      }),
      { seed: SEED, numRuns: 60 },
    );
  });

  test('with a cycle is refused, and the printed path follows real links', () => {
    fc.assert(
      fc.property(graphs, ({ declared, links }) => {
        const forward = acyclic(links);
        fc.pre(forward.length > 0);
        const all = [...forward, [forward[0][1], forward[0][0], 3]];
        const [error] = errorsOf(declare(declared, all));
        const path = error.message.split('\n')[0].match(/u\d+/g)!;
        expect([error.code, path.at(-1)]).toEqual(['cycle', path[0]]);
        for (const [index, provider] of path.slice(1).entries()) {
          expect(all.map(([a, b]) => `u${b} u${a}`)).toContain(`${path[index]} ${provider}`);
        }
      }),
      { seed: SEED, numRuns: 60 },
    );
  });
});

test('a cycle gives the reason for each edge', () => {
  const { fleet, cluster } = sketchCluster();
  const [a, b] = ['a', 'b'].map((name) => new Unit(cluster, name, { namespace: 'app' }));
  LINKS[3](a, b, 'token');
  a.node.addDependency(b);
  expectRefusal(
    fleet,
    'cycle',
    'a -> b -> a',
    '"a" waits for "b": declared with addDependency',
    '"b" waits for "a": Pod app/token needs Secret app/token',
  );
});

test('a unit that nothing waits for goes last, where it can hold up nothing', () => {
  const { fleet, cluster } = sketchCluster();
  new Unit(cluster, 'leaf');
  new EnvoyGateway(cluster, 'edge', { pool: new MetalLbPool(cluster, 'lan', { addresses: ['10.0.0.1'] }) });
  const { unit } = synth(fleet);
  expect(['namespaces', 'metallb', 'lan', 'edge', 'leaf'].map((name) => unit(name).wave)).toEqual([0, 1, 2, 3, 3]);
});

describe('a need with no provider', () => {
  const NEEDS: [string, (unit: Unit) => unknown, string, Ref][] = [
    [
      'missing-kind',
      (unit) => object(unit, 'example.test/v1', 'Widget', 'w'),
      "Ref.kind('example.test', 'Widget')",
      Ref.apiGroup('example.test'),
    ],
    [
      'missing-namespace',
      (unit) => object(unit, 'v1', 'ConfigMap', 'c', { metadata: { namespace: 'other' } }),
      "Ref.namespace('other')",
      Ref.namespace('other'),
    ],
    [
      'missing-reference',
      (unit) => pod(unit, 'p', usesSecret('db')),
      "Ref.secret('app', 'db')",
      Ref.secret('app', 'db'),
    ],
    [
      'missing-reference',
      (unit) => pod(unit, 'p', { volumes: [{ configMap: { name: 'c' } }] }),
      "Ref.configMap('app', 'c')",
      Ref.configMap('app', 'c'),
    ],
    [
      'missing-reference',
      (unit) =>
        object(unit, 'apps/v1', 'StatefulSet', 's', {
          spec: { volumeClaimTemplates: [{ spec: { storageClassName: 'fast' } }] },
        }),
      "Ref.storageClass('fast')",
      Ref.storageClass('fast'),
    ],
    [
      'missing-reference',
      (unit) =>
        object(unit, 'v1', 'Service', 's', {
          metadata: { annotations: { 'metallb.io/address-pool': 'lan' } },
          spec: { type: 'LoadBalancer' },
        }),
      "Ref.addressPool('lan')",
      Ref.addressPool('lan'),
    ],
  ];

  test.each(NEEDS)('is %s, until it is declared as existing (%#)', (code, add, hint, existing) => {
    const { fleet, cluster } = sketchCluster();
    add(new Unit(cluster, 'app', { namespace: 'app' }));
    expectRefusal(fleet, code, 'nothing on "oak" provides it', hint);
    cluster.addExisting(existing);
    expect(synth(fleet).findings).toEqual([]);
  });

  test('is no mistake when it is optional, built in or created by Terraform', () => {
    const { fleet, cluster } = sketchCluster();
    const unit = new Unit(cluster, 'app', { namespace: 'kube-system' });
    new BootstrapSecret(unit, 'db', { data: { password: SecretValue.fromVariable('db') } });
    pod(unit, 'p', {
      ...usesSecret('db'),
      serviceAccountName: 'default',
      priorityClassName: 'system-node-critical',
      volumes: [{ secret: { secretName: 'maybe', optional: true } }],
    });
    object(unit, 'v1', 'PersistentVolumeClaim', 'c', { spec: {} });
    expect(synth(fleet).dependenciesOf('app')).toEqual([]);
  });

  test('is a warning when an unread chart might provide it, and then waits for that chart', () => {
    const { fleet, cluster } = sketchCluster();
    object(new Unit(cluster, 'app', { namespace: 'app' }), 'example.test/v1', 'Widget', 'w');
    new HelmRelease(new Unit(cluster, 'operator', { namespace: 'operator' }), 'operator', { chart: chart('operator') });
    const result = synth(fleet);
    expect(result.findings).toMatchObject([{ severity: 'warning', code: 'missing-kind' }]);
    expect(result.dependenciesOf('app')).toContain('operator');
    expect(result.unchecked).toMatchObject([
      { what: 'the fields of example.test/v1 Widget' },
      { what: 'chart operator 1.0.0' },
    ]);
  });

  test('stays an error when the unread chart is in another namespace than the Secret', () => {
    const { fleet, cluster } = sketchCluster();
    pod(new Unit(cluster, 'app', { namespace: 'app' }), 'p', usesSecret('db'));
    new HelmRelease(new Unit(cluster, 'other', { namespace: 'other' }), 'web', { chart: chart() });
    expectRefusal(fleet, 'missing-reference', 'Secret app/db');
  });
});

test('an unread chart, and a claim without a class, wait for the storage that they may use', () => {
  const { fleet, cluster } = sketchCluster();
  new HelmRelease(new Unit(cluster, 'db', { namespace: 'db' }), 'db', { chart: chart() });
  object(new Unit(cluster, 'files', { namespace: 'files' }), 'v1', 'PersistentVolumeClaim', 'c', { spec: {} });
  new NfsProvisioner(cluster, 'nas', { server: 'nas', path: '/k8s', storageClasses: { nfs: { default: true } } });
  const { dependenciesOf } = synth(fleet);
  expect(dependenciesOf('db')).toContain('nas');
  expect(dependenciesOf('files')).toContain('nas');
});

test('a precaution never makes a cycle', () => {
  const { fleet, cluster } = sketchCluster();
  const driver = new Unit(cluster, 'driver', { namespace: 'driver' });
  new HelmRelease(driver, 'driver', { chart: chart() });
  object(new Unit(cluster, 'classes'), 'storage.k8s.io/v1', 'StorageClass', 'fast').node.addDependency(driver);
  expect(synth(fleet).dependenciesOf('driver')).not.toContain('classes');
});

describe('a unit with a chart and objects of its kinds', () => {
  test.each([[[Ref.kind('cert-manager.io', 'Certificate')]], [undefined]])('is split (provides: %j)', (provides) => {
    const { fleet, cluster } = sketchCluster();
    const unit = new Unit(cluster, 'certs', { namespace: 'certs' });
    new HelmRelease(unit, 'certs', { chart: chart(), provides });
    object(unit, 'v1', 'ConfigMap', 'early');
    pod(unit, 'late', usesSecret('tls'));
    object(unit, 'cert-manager.io/v1', 'Certificate', 'late', { spec: { secretName: 'tls' } });
    new Unit(cluster, 'after').node.addDependency(unit);
    const result = synth(fleet);
    const names = (name: string) => result.unit(name).objects.map((manifest) => manifest.metadata.name);
    expect([names('certs'), names('certs-config')]).toEqual([['early'], ['late', 'late']]);
    expect(result.dependenciesOf('certs-config')).toContain('certs');
    expect(result.dependenciesOf('after')).toEqual(['certs', 'certs-config']);
  });

  test('is also split by a dependency on its own release', () => {
    const { fleet, cluster } = sketchCluster();
    const unit = new Unit(cluster, 'db', { namespace: 'db' });
    pod(unit, 'migrate', {}).node.addDependency(new HelmRelease(unit, 'db', { chart: chart() }));
    expect(synth(fleet).unit('db-config').objects).toHaveLength(1);
    new Unit(cluster, 'db-config');
    expectRefusal(fleet, 'duplicate-unit', 'the second half of "db"');
  });
});

test('two releases of one unit cannot wait for each other', () => {
  const { fleet, cluster } = sketchCluster();
  const unit = new Unit(cluster, 'both', { namespace: 'both' });
  new HelmRelease(unit, 'crds', { chart: chart('crds'), provides: [Ref.apiGroup('example.test')] });
  new HelmRelease(unit, 'user', { chart: chart(), needs: [Ref.kind('example.test', 'Widget')] });
  expectRefusal(fleet, 'release-order', 'a unit of its own');
});

test('a dependency works from and to a construct that groups units, but not across clusters', () => {
  const { fleet, cluster } = sketchCluster();
  const [platform, apps] = ['platform', 'apps'].map((id) => new Construct(cluster, id));
  ['dns', 'logs'].forEach((name) => new Unit(platform, name));
  const shop = new Unit(apps, 'shop');
  apps.node.addDependency(platform);
  expect(synth(fleet).dependenciesOf('shop')).toEqual(['dns', 'logs']);
  shop.node.addDependency(new Unit(new Cluster(sketchCluster().fleet, 'elm', { repo: REPO }), 'far'));
  expectRefusal(fleet, 'foreign-dependency', 'elm/far');
});

describe('namespaces', () => {
  test('that units share have one owner, with the labels of all', () => {
    const { fleet, cluster } = sketchCluster();
    new Unit(cluster, 'a', { namespace: 'shop', namespaceLabels: { team: 'shop' } });
    new Unit(cluster, 'b', { namespace: 'shop', namespaceLabels: { tier: 'web' } });
    expect(synth(fleet).objects.filter(({ metadata }) => metadata.name === 'shop')).toMatchObject([
      { metadata: { labels: { team: 'shop', tier: 'web' } } },
    ]);
    new Unit(cluster, 'c', { namespace: 'shop', namespaceLabels: { team: 'ops' } });
    expectRefusal(fleet, 'namespace-labels', 'team=shop', 'team=ops');
  });

  test("that the user declares stay the user's", () => {
    const { fleet, cluster } = sketchCluster({ existing: [Ref.namespace('given')] });
    object(new Unit(cluster, 'owner'), 'v1', 'Namespace', 'shop');
    new Unit(cluster, 'a', { namespace: 'shop' });
    new Unit(cluster, 'b', { namespace: 'given' });
    const result = synth(fleet);
    expect(result.dependenciesOf('a')).toEqual(['owner']);
    expect(result.unit('namespaces').objects.map((manifest) => manifest.metadata.name)).toEqual(['argocd']);
  });

  test('are taken off cluster-scoped kinds, and required on the others', () => {
    const { fleet, cluster } = sketchCluster();
    const unit = new Unit(cluster, 'app', { namespace: 'app' });
    crd(unit, 'Zone', 'Cluster');
    object(unit, 'example.test/v1', 'Zone', 'z');
    object(unit, 'rbac.authorization.k8s.io/v1', 'ClusterRole', 'r');
    expect(
      synth(fleet)
        .unit('app')
        .objects.map((manifest) => manifest.metadata.namespace),
    ).toEqual([undefined, undefined, undefined]);
    object(new Unit(cluster, 'bare'), 'v1', 'ConfigMap', 'c');
    expectRefusal(fleet, 'no-namespace', 'ConfigMap "c"');
  });
});

describe('two owners', () => {
  const CASES: [string, (a: Unit, b: Unit) => unknown, string][] = [
    [
      'an object',
      (a, b) => [a, b].map((unit) => object(unit, 'v1', 'ConfigMap', 'c')),
      'oak/a/ConfigMap-c and oak/b/ConfigMap-c',
    ],
    [
      'a release',
      (a, b) => [a, b].map((unit) => new HelmRelease(unit, 'web', { chart: chart() })),
      'Helm release app/web',
    ],
    [
      'a Secret of Terraform',
      (a, b) => [new BootstrapSecret(a, 's', { data: {} }), object(b, 'v1', 'Secret', 's')],
      'Terraform (oak/a/s)',
    ],
    [
      'an existing object',
      (a) => [a.cluster.addExisting(Ref.configMap('app', 'c')), object(a, 'v1', 'ConfigMap', 'c')],
      'outside Git',
    ],
    [
      "an engine's object",
      (a) =>
        object(a, 'argoproj.io/v1alpha1', 'Application', 'b', {
          metadata: { namespace: 'argocd' },
          spec: {
            project: 'default',
            source: { repoURL: 'https://git.example.test/a', path: 'b' },
            destination: { name: 'in-cluster' },
          },
        }),
      'Application argocd/b',
    ],
    [
      'the Gateway API CRDs',
      (a) => [
        new EnvoyGateway(a.cluster, 'edge'),
        new HelmRelease(a, 'crds', {
          chart: chart(),
          provides: ['Gateway', 'HTTPRoute'].map((kind) => Ref.kind('gateway.networking.k8s.io', kind)),
        }),
      ],
      'the kind Gateway',
    ],
  ];

  test.each(CASES)('of %s are refused', (_, add, phrase) => {
    const { fleet, cluster } = sketchCluster();
    add(new Unit(cluster, 'a', { namespace: 'app' }), new Unit(cluster, 'b', { namespace: 'app' }));
    expectRefusal(fleet, 'two-owners', phrase);
  });
});

test('a remote unit provides what it declares, and is listed as unchecked', () => {
  const { fleet, cluster } = sketchCluster();
  new Unit(cluster, 'crds', {
    source: { repo: GitRepo.url('https://git.example.test/crds'), tag: 'v1' },
    provides: [Ref.apiGroup('example.test')],
  });
  object(new Unit(cluster, 'app', { namespace: 'app' }), 'example.test/v1', 'Widget', 'w');
  const result = synth(fleet);
  expect(result.dependenciesOf('app')).toContain('crds');
  expect([result.findings, result.unchecked]).toMatchObject([
    [],
    [{ what: 'the fields of example.test/v1 Widget' }, { what: '. of https://git.example.test/crds at v1' }],
  ]);
});

describe('a claim', () => {
  const mounts = (claimName: string) => ({ volumes: [{ persistentVolumeClaim: { claimName } }] });
  function apart(spec: object) {
    const context = sketchCluster();
    const [web, data, base] = ['web', 'data', 'base'].map(
      (name) => new Unit(context.cluster, name, { namespace: 'app' }),
    );
    pod(web, 'web', mounts('files'));
    object(data, 'v1', 'PersistentVolumeClaim', 'files', { spec });
    return { ...context, web, base };
  }

  test('comes before the pod that mounts it, and after the volume that it names', () => {
    const { fleet, web, base } = apart({ volumeName: 'disk' });
    object(base, 'v1', 'PersistentVolume', 'disk');
    pod(web, 'backup', mounts('data-db-0'));
    const { dependenciesOf } = synth(fleet);
    expect([dependenciesOf('web'), dependenciesOf('data')]).toEqual([
      ['data', 'namespaces'],
      ['base', 'namespaces'],
    ]);
    pod(web, 'typo', mounts('flies'));
    expectRefusal(fleet, 'missing-reference', 'PersistentVolumeClaim app/flies');
  });

  test('that binds on first use must be in the unit of its pod', () => {
    const { fleet, base } = apart({ storageClassName: 'local' });
    object(base, 'storage.k8s.io/v1', 'StorageClass', 'local', { volumeBindingMode: 'WaitForFirstConsumer' });
    expectRefusal(fleet, 'claim-deadlock', 'Move the PVC into "web"');
  });

  test("beside a volume of its class does not wait for other units' volumes", () => {
    const { fleet, cluster } = sketchCluster();
    for (const name of ['a', 'b']) {
      const unit = new Unit(cluster, name, { namespace: name });
      for (const kind of ['PersistentVolume', 'PersistentVolumeClaim'])
        object(unit, 'v1', kind, name, { spec: { storageClassName: 'manual' } });
    }
    expect(synth(fleet).dependenciesOf('a')).toEqual(['namespaces']);
  });
});

test('a dependency on a construct around a release of the same unit splits it, and patches reach either half', () => {
  const { fleet, cluster, argo } = sketchCluster();
  const unit = new Unit(cluster, 'db', { namespace: 'db' });
  const wrapper = new Construct(unit, 'wrapper');
  new HelmRelease(wrapper, 'db', { chart: chart() });
  pod(unit, 'migrate', {}).node.addDependency(wrapper);
  argo.configure(unit, {
    patches: [{ kind: 'Application', name: 'db', operations: [JsonPatch.add('/spec/source/helm/skipCrds', true)] }],
  });
  const result = synth(fleet);
  expect(result.unit('db-config').objects).toHaveLength(1);
  expect(result.find('Application', 'db').spec.source.helm.skipCrds).toBe(true);
});

test('the engine cannot depend on what it delivers', () => {
  const { fleet, cluster, argo } = sketchCluster();
  argo.node.addDependency(new Unit(cluster, 'late'));
  expectRefusal(fleet, 'bootstrap-need', 'depends on "late"');
});
