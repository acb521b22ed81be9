// The objects inside charts go through the rules, as the real Helm renders them.
import { readFileSync } from 'node:fs';
import { JsonPatch } from 'cdk8s';
import {
  ArgoAppOfApps,
  ConfigSync,
  FluxBootstrap,
  HelmRelease,
  MetalLbPool,
  Ref,
  type Cluster,
  type HelmChart,
} from 'keelson';
import { LockedBench, startChartServer, type ChartServer } from '../lab/chart-server';
import { useLab } from '../lab/lab';
import { check, helmRelease, application, folder, kustomization, object, writeRepository } from '../lab/repository';
import { ECHO, hookJob, WEB, widgetCrd } from '../support/charts';
import { readTree } from '../support/files';
import { app, ENGINES, resource } from '../support/guard';

const lab = useLab();
let server: ChartServer, web: HelmChart, echo: HelmChart;

beforeAll(async () => {
  server = await startChartServer(lab);
  [web, echo] = [await server.publish('web', WEB), await server.publish('echo', ECHO)];
});

const install = (cluster: Cluster, chart: HelmChart, values = {}, own: object[] = []) =>
  new HelmRelease(app(cluster, 'shop', own), 'shop', { chart, values });
const rendering =
  (objects: object[], own: object[] = []) =>
  (cluster: Cluster) =>
    install(cluster, echo, { objects }, own);
const inShop = (object: any) => ({ ...object, metadata: { ...object.metadata, namespace: 'shop' } });
const lineWith = (text: string) =>
  readFileSync(__filename, 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(text)) + 1;

test.each(ENGINES)('on $name a finding names the release, the object, the value and its line', async (Engine) => {
  const bench = new LockedBench(lab, { Engine });
  expect(await bench.locked((cluster) => install(cluster, web))).toEqual([]);
  const codes = await bench.locked((cluster) =>
    install(cluster, web, {
      replicas: 2,
      podAnnotations: { scrape: true },
    }),
  );
  expect(codes).toEqual(['!invalid-field']);
  expect(bench.said).toMatch(
    /^Deployment shop\/shop: .*\nHelm release "shop" .*The cause is values\.podAnnotations\.scrape\./,
  );
  expect(bench.findings[0].line).toBe(lineWith('podAnnotations: { scrape'));
});

test("a chart's Service has ports and takes an address", async () => {
  const bench = new LockedBench(lab);
  const ingress = (name: string, number: number) =>
    resource('networking.k8s.io/v1', 'Ingress', 'shop', { defaultBackend: { service: { name, port: { number } } } });
  expect(await bench.locked((cluster) => install(cluster, web, {}, [ingress('shop-web', 8080)]))).toEqual([]);
  expect(await bench.locked((cluster) => install(cluster, web, {}, [ingress('shop-web', 80)]))).toEqual([
    '!missing-port',
  ]);
  expect(await bench.locked((cluster) => install(cluster, web, {}, [ingress('shop', 8080)]))).toEqual([
    '!missing-reference',
  ]);
  expect(bench.said).toContain('renders "shop-web"');

  const balancer = resource('v1', 'Service', 'own', { type: 'LoadBalancer', ports: [{ port: 80 }] });
  const codes = await bench.locked((cluster) => [
    new MetalLbPool(cluster, 'lan', { addresses: ['192.0.2.30/32'] }),
    install(cluster, web, { service: { type: 'LoadBalancer' } }, [balancer]),
  ]);
  expect(codes).toEqual(['!pool-exhausted']);
});

describe('the order inside a release', () => {
  const account = (annotations = {}) => resource('v1', 'ServiceAccount', 'setup', undefined, { annotations });
  const job = (hook: string) => hookJob('setup', hook, { serviceAccountName: 'setup' });
  const early = (weight: string) =>
    account({ 'helm.sh/hook': 'pre-install,pre-upgrade', 'helm.sh/hook-weight': weight });
  const pod = resource('v1', 'Pod', 'app', job('').spec.template.spec);
  const widget = resource('example.test/v1', 'Widget', 'w', { size: 1 });

  test.each([
    ['a hook before its ServiceAccount', [job('pre-install'), account()], ['!hook-order'], ['!hook-order']],
    ['a hook before a heavier hook', [job('pre-install'), early('5')], ['!hook-order'], ['!hook-order']],
    ['a hook after a lighter hook', [job('pre-install'), early('-5')], [], []],
    ['a hook after the objects', [job('post-install'), account()], [], []],
    ['an upgrade hook, which Argo CD runs at the first sync too', [job('pre-upgrade'), account()], [], ['!hook-order']],
    ['a test that would fail', [hookJob('check', 'test', { serviceAccountName: 'gone', bogus: 1 })], [], []],
    [
      'a pod before a hook that it needs',
      [pod, account({ 'helm.sh/hook': 'post-install' })],
      ['hook-order'],
      ['!hook-order'],
    ],
    ['a pod that needs an upgrade hook', [pod, account({ 'helm.sh/hook': 'pre-upgrade' })], ['!hook-order'], []],
    ['a pod after a hook that stays', [pod, early('0')], [], []],
    [
      'a pod after a hook that is deleted',
      [pod, account({ 'helm.sh/hook': 'pre-install', 'helm.sh/hook-delete-policy': 'hook-succeeded' })],
      ['!hook-order'],
      [],
    ],
    [
      'a hook beside one that is made again',
      [
        job('post-install'),
        account({ 'helm.sh/hook': 'pre-install,post-install', 'helm.sh/hook-delete-policy': 'hook-succeeded' }),
      ],
      [],
      [],
    ],
    ['one object twice', [account(), account()], ['!two-owners'], ['two-owners']],
    ['an object beside the template of its CRD', [widgetCrd(), widget], ['!hook-order'], []],
  ])('%s', async (_, objects, onFlux, onArgo) => {
    expect(await new LockedBench(lab, { Engine: FluxBootstrap }).locked(rendering(objects))).toEqual(onFlux);
    expect(await new LockedBench(lab, { Engine: ArgoAppOfApps }).locked(rendering(objects))).toEqual(onArgo);
  });

  test("on Argo CD a hook runs before its unit's own objects, and the advice works", async () => {
    const bench = new LockedBench(lab, { Engine: ArgoAppOfApps });
    expect(await bench.locked(rendering([job('pre-install')], [account()]))).toEqual(['!hook-order']);
    expect(bench.said).toContain('into a unit of its own');
    const apart = (cluster: Cluster) => [
      rendering([job('pre-install')])(cluster),
      app(cluster, 'access', [account()], { namespace: 'shop' }),
    ];
    expect(await bench.locked(apart)).toEqual([]);
    expect(await new LockedBench(lab).locked(rendering([job('pre-install')], [account()]))).toEqual([]);
  });

  test.each([
    ['pre-delete', {}, ['!unsupported']],
    ['post-install', {}, ['!unsupported']],
    ['post-install', { 'client.lifecycle.config.k8s.io/mutation': 'ignore' }, []],
    ['test', {}, ['unsupported']],
  ])('on Config Sync a %s Job with %j gives %j', async (hook, annotations, codes) => {
    const bench = new LockedBench(lab, { Engine: ConfigSync });
    expect(await bench.locked(rendering([inShop(hookJob('setup', hook, {}, annotations))]))).toEqual(codes);
  });
});

test('only Config Sync refuses a chart that gives a ClusterRole a namespace', async () => {
  const metadata = { name: 'reader', namespace: 'shop' };
  const declare = rendering([{ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata }]);
  expect(await new LockedBench(lab, { Engine: ConfigSync }).locked(declare)).toEqual(['!unsupported']);
  expect(await new LockedBench(lab).locked(declare)).toEqual([]);
});

test.each([
  [{}, ['unsupported']],
  [{ forceChartNamespace: true }, []],
  [{ forceChartNamespace: false }, []],
  [{ scope: 'namespace' }, []],
])('on Config Sync with %j, a chart that names no namespace gives %j', async (options, codes) => {
  const declare = (cluster: Cluster, engine: ConfigSync) =>
    engine.configure(
      rendering([{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } }])(cluster).unit,
      options as object,
    );
  expect(await new LockedBench(lab, { Engine: ConfigSync }).locked(declare)).toEqual(codes);
});

test('what differs between two renders is a warning on Argo CD, and neither it nor a Secret is stored', async () => {
  const chart = await server.publish('keys', {
    'values.yaml': 'word: ""',
    'templates/secret.yaml': `{ apiVersion: v1, kind: Secret, metadata: { name: keys }, immutable: true, stringData: { key: "{{ randAlphaNum 20 }}", fixed: "{{ .Values.word | upper }}" } }`,
    'templates/job.yaml': JSON.stringify(hookJob('setup-{{ now | unixEpoch }}', 'post-install')),
  });
  const declare = (cluster: Cluster) => install(cluster, chart, { word: 'swordfish' });
  const [argo, flux] = [new LockedBench(lab, { Engine: ArgoAppOfApps }), new LockedBench(lab)];
  expect([await argo.locked(declare), await flux.locked(declare)]).toEqual([['random-secret'], []]);
  expect(argo.said).toContain('random value in "key" each time');
  expect(readFileSync(argo.lockFile, 'utf8')).toContain('batch/Job/shop/setup-generated');
  expect(readFileSync(argo.lockFile, 'utf8')).toBe(readFileSync(flux.lockFile, 'utf8'));
  expect(JSON.stringify(readTree(argo.dir))).not.toContain('SWORDFISH');

  const ignoreDifferences = [{ kind: 'Secret', name: 'keys', jsonPointers: ['/data'] }];
  expect(
    await argo.locked((cluster, engine) => engine.configure(declare(cluster).node.scope, { ignoreDifferences })),
  ).toEqual([]);
});

test('a generated value can be wrong, and outside a Secret it changes at each sync too', async () => {
  const chart = await server.publish('dice', {
    'values.yaml': 'length: 9',
    'templates/a.yaml': `{ apiVersion: v1, kind: ConfigMap, metadata: { name: a, labels: { a: "{{ randAlpha (int .Values.length) }}" } } }`,
  });
  const on = (Engine: any, length: number) =>
    new LockedBench(lab, { Engine }).locked((cluster) => install(cluster, chart, { length }));
  expect([await on(FluxBootstrap, 63), await on(FluxBootstrap, 64), await on(ArgoAppOfApps, 63)]).toEqual([
    [],
    ['!invalid-field'],
    ['random-secret'],
  ]);
});

test('a password among the values is in neither the lock nor the cache, wherever the chart puts it', async () => {
  const chart = await server.publish('leaks', {
    'values.yaml': 'password: ""',
    'templates/a.yaml': `{ apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: { name: a }, provisioner: a, parameters: { login: "me/{{ .Values.password }}" } }`,
  });
  const bench = new LockedBench(lab);
  await bench.locked((cluster) => install(cluster, chart, { password: 'Zq81xxHunter2' }));
  expect(readFileSync(bench.lockFile, 'utf8')).toContain('(hidden ');
  expect(JSON.stringify(readTree(bench.dir))).not.toContain('me/Zq81xxHunter2');
});

test('a release is locked and guarded although only the cluster knows a value that its chart requires', async () => {
  const chart = await server.publish('locked-out', {
    ...WEB,
    'templates/secret.yaml': `{ apiVersion: v1, kind: Secret, metadata: { name: a }, stringData: { a: "{{ required "Set: it" .Values.password }}" } }`,
  });
  const declare = (enabled: boolean, names: string[]) => (cluster: Cluster) => [
    cluster.addExisting(Ref.secret('shop', 'outside')),
    new HelmRelease(app(cluster, 'shop'), 'shop', {
      chart,
      valuesFrom: names.map((name) => ({ kind: 'Secret', name })),
      values: { persistence: { enabled } },
    }),
  ];
  const bench = new LockedBench(lab);
  expect(await bench.locked(declare(true, []))).toEqual(['!invalid-values']);
  expect(await bench.locked(declare(true, ['outside']))).toEqual(['invalid-values']);
  expect(await bench.locked(declare(true, []))).toEqual(['!invalid-values']);
  expect(await bench.locked(declare(false, ['outside']))).toEqual(['invalid-values', '!unsafe-removal']);
});

test("Flux's operator provides the kind of its instance, because Terraform installs one after the other", async () => {
  const crd = JSON.stringify(widgetCrd('fluxcd.controlplane.io'));
  await server.publish('flux-operator', { 'templates/crd.yaml': crd }, '0.99.0');
  const instance = resource('fluxcd.controlplane.io/v1', 'Widget', 'flux', { size: 1 }, { namespace: 'flux-system' });
  await server.publish('flux-instance', { 'templates/a.yaml': instance }, '0.99.0');
  const engine = { install: 'operator', chart: { repository: server.url, version: '0.99.0' } };
  const bench = new LockedBench(lab, { engine });
  expect((await bench.locked(() => {})).filter((code) => code.startsWith('!'))).toEqual([]);
  expect(readFileSync(bench.lockFile, 'utf8')).toContain('flux-system/flux-instance');
});

test("an Argo CD project allows what a unit's chart contains", async () => {
  const bench = new LockedBench(lab, { Engine: ArgoAppOfApps });
  const objects = [widgetCrd(), resource('v1', 'ConfigMap', 'a', undefined, { namespace: 'kube-system' })];
  await bench.locked((cluster, engine) => [
    engine.addProject('team'),
    engine.configure(rendering(objects)(cluster).node.scope, { project: 'team' }),
  ]);
  expect(bench.written('AppProject', 'team').spec).toMatchObject({
    clusterResourceWhitelist: [{ kind: 'CustomResourceDefinition' }],
    destinations: [{ namespace: 'kube-system' }, { namespace: 'shop' }],
  });
});

describe('a chart sees its cluster', () => {
  let chart: HelmChart;
  beforeAll(async () => {
    chart = await server.publish('asks', {
      'Chart.yaml': { apiVersion: 'v2', name: 'asks', version: '1.0.0', kubeVersion: '>=1.24.0' },
      'values.yaml': 'insists: false',
      'templates/budget.yaml': `apiVersion: policy/{{ if .Capabilities.APIVersions.Has "policy/v1beta1" }}v1beta1{{ else }}v1{{ end }}
kind: PodDisruptionBudget
metadata: { name: shop }
spec: { maxUnavailable: 1 }`,
      'templates/widget.yaml': `{{- if .Capabilities.APIVersions.Has "example.test/v1" }}
{ apiVersion: example.test/v1, kind: Widget, metadata: { name: w }, spec: { size: many } }
{{- else if .Values.insists }}{{ fail "Install example.test/v1 first" }}{{ end }}`,
    });
  });

  test('its version, and the APIs that Kubernetes has removed', async () => {
    const on = (kubernetesVersion?: string, Engine: any = FluxBootstrap) =>
      new LockedBench(lab, {
        Engine,
        cluster: { kubernetesVersion, suppress: [{ code: 'kubernetes-version', reason: 'Flux' }] },
      }).locked((cluster) => install(cluster, chart));
    expect([await on(), await on('1.24'), await on('1.23')]).toEqual([[], [], ['!invalid-values']]);
    // "helm template" reports every version that Helm knows, and Argo CD only adds to those.
    expect(await on(undefined, ArgoAppOfApps)).toEqual(['!unserved-version']);
  });

  test('the CRDs of another chart, which also judge its objects', async () => {
    const operator = await server.publish('operator', { 'crds/widgets.yaml': widgetCrd() });
    const bench = new LockedBench(lab);
    const codes = await bench.locked((cluster) => [
      install(cluster, chart),
      new HelmRelease(app(cluster, 'operator'), 'operator', { chart: operator }),
    ]);
    expect([codes, bench.said]).toEqual([['!invalid-field'], expect.stringContaining('Widget shop/w: spec.size')]);
  });

  test('an API whose name comes from a helper', async () => {
    const computes = await server.publish('computes', {
      'templates/_api.tpl': '{{ define "api" }}example.test/v1{{ end }}',
      'templates/a.yaml': '{{ if .Capabilities.APIVersions.Has (include "api" .) }}{{ fail "Seen." }}{{ end }}',
    });
    const bench = new LockedBench(lab);
    expect(await bench.locked((cluster) => install(cluster, computes))).toEqual([]);
    await bench.locked((cluster) => [cluster.addExisting(Ref.apiGroup('example.test')), install(cluster, computes)]);
    expect(bench.said).toContain('Seen.');
  });

  test('a version that Keelson only assumes causes no error', async () => {
    const old = await server.publish('old', {
      'Chart.yaml': { apiVersion: 'v2', name: 'old', version: '1.0.0', kubeVersion: '<1.30.0' },
    });
    const bench = new LockedBench(lab);
    expect(await bench.locked((cluster) => install(cluster, old))).toEqual(['invalid-values']);
    expect(bench.said).toContain('Set "kubernetesVersion"');
  });

  test('one that insists on an API needs it', async () => {
    const bench = new LockedBench(lab);
    expect(await bench.locked((cluster) => install(cluster, chart, { insists: true }))).toEqual(['!missing-kind']);
    expect(
      await bench.locked((cluster) => [
        cluster.addExisting(Ref.apiGroup('example.test')),
        install(cluster, chart, { insists: true }),
      ]),
    ).toEqual([]);
  });
});

test('the rules see what patches and valuesFrom make of a chart', async () => {
  const bench = new LockedBench(lab);
  const patched = (name: string, operation: JsonPatch) => (cluster: Cluster) =>
    new HelmRelease(app(cluster, 'shop'), 'shop', {
      chart: web,
      patches: [{ kind: 'Deployment', name, operations: [operation] }],
    });
  expect(await bench.locked(patched('shop', JsonPatch.add('/spec/paused', true)))).toEqual([]);
  expect(bench.written('HelmRelease', 'shop').spec.postRenderers[0].kustomize.patches[0].target).toEqual({
    kind: 'Deployment',
    name: 'shop',
  });
  expect(await bench.locked(patched('shop', JsonPatch.add('/spec/paused', 'yes')))).toEqual(['!invalid-field']);
  expect(await bench.locked(patched('shop', JsonPatch.remove('/spec/none')))).toEqual(['!invalid-patch']);
  expect(await bench.locked(patched('shoq', JsonPatch.add('/spec/paused', true)))).toEqual(['!invalid-patch']);

  const settings = { ...resource('v1', 'ConfigMap', 'settings'), data: { 'values.yaml': 'replicas: many' } };
  const valuesFrom = (name: string) => (cluster: Cluster) => [
    cluster.addExisting(Ref.configMap('shop', 'outside')),
    new HelmRelease(app(cluster, 'shop', [settings]), 'shop', {
      chart: web,
      valuesFrom: [{ kind: 'ConfigMap', name }],
      values: { resources: { limits: { cpu: 'x' } } },
    }),
  ];
  expect(await bench.locked(valuesFrom('settings'))).toEqual(['!invalid-field', '!invalid-field']);
  expect(await bench.locked(valuesFrom('outside'))).toEqual(['invalid-field']);
  expect(bench.said).toContain('known only in the cluster');
});

describe('a chart inside a checked repository', () => {
  const TIDY = { ...WEB, 'templates/service.yaml': '' };
  const chartFolder = (files: Record<string, unknown>) =>
    Object.fromEntries(
      Object.entries({ 'Chart.yaml': { apiVersion: 'v2', name: 'web', version: '1.0.0' }, ...files }).map(
        ([path, content]) => [`chart/${path}`, typeof content === 'string' ? content : JSON.stringify(content)],
      ),
    );
  const codesOf = ({ findings }: any) => findings.map(({ severity, code }: any) => `${severity} ${code}`);
  const onArgo = (files: Record<string, unknown>, helm: object, more = {}) =>
    check(
      lab,
      writeRepository(lab, {
        ...chartFolder(files),
        'root.yaml': [application('web', 0, [folder('chart', { helm })])],
        ...more,
      }),
      'root.yaml',
    );
  const onFlux = (files: Record<string, unknown>, spec: object, chartSpec = {}, more: object[] = [], others = {}) => {
    const chart = {
      spec: {
        chart: './chart',
        sourceRef: { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' },
        ...chartSpec,
      },
    };
    const apps = [helmRelease('web', { chart, ...spec })[1], ...more];
    return check(
      lab,
      writeRepository(lab, {
        ...chartFolder(files),
        'cluster/sync.yaml': [kustomization('apps')],
        'apps/all.yaml': apps,
        ...others,
      }),
      'cluster',
    );
  };
  const STRICT = { ...TIDY, 'values.schema.json': { properties: { replicas: { type: 'integer', maximum: 5 } } } };

  test('has its values, its schema and its templates checked', async () => {
    expect((await onFlux(STRICT, { values: { replicas: 2 } })).findings).toEqual([]);
    expect((await onFlux(STRICT, { values: { limits: { cpu: 1 } } })).findings).toMatchObject([
      { code: 'unknown-value', fix: 'Did you mean "resources.limits"?' },
    ]);
    expect(codesOf(await onFlux(STRICT, { values: { replicas: 9 } }))).toEqual(['error invalid-values']);
    expect(
      codesOf(await onFlux(STRICT, { values: { replicas: 9 }, install: { disableSchemaValidation: true } })),
    ).toEqual([]);
    expect(codesOf(await onArgo(STRICT, { valuesObject: { replicas: 9 }, skipSchemaValidation: true }))).toEqual([]);
    expect(codesOf(await onArgo({ 'templates/a.yaml': '{{ required "Set a." .Values.a }}' }, {}))).toEqual([
      'error invalid-values',
    ]);
    const looksUp = {
      'templates/a.yaml': '{{ if not (lookup "v1" "Secret" "a" "b") }}{{ fail "No Secret." }}{{ end }}',
    };
    expect([codesOf(await onFlux(looksUp, {})), codesOf(await onArgo(looksUp, {}))]).toEqual([
      ['warning invalid-values'],
      ['error invalid-values'],
    ]);
  });

  test('is rendered as Flux would', async () => {
    const sizes = object('v1', 'ConfigMap', 'sizes', 'default', { data: { replicas: '3' } });
    const valuesFrom = [{ kind: 'ConfigMap', name: 'sizes', valuesKey: 'replicas', targetPath: 'replicas' }];
    expect(codesOf(await onFlux(STRICT, { valuesFrom, values: { replicas: 9 } }, {}, [sizes]))).toEqual([]);
    expect(
      codesOf(
        await onFlux(TIDY, {
          releaseName: undefined,
          targetNamespace: 'a'.repeat(55),
          install: { createNamespace: true },
        }),
      ),
    ).toEqual([]);
    const valuesFiles = ['chart/values.yaml', 'big.yaml'];
    expect(codesOf(await onFlux(STRICT, {}, { valuesFiles }, [], { 'big.yaml': 'replicas: 9' }))).toEqual([
      'error invalid-values',
    ]);
    const patch = 'apiVersion: apps/v1\nkind: Deployment\nmetadata: { name: web }\nspec: { replicas: 1 }';
    const values = { replicas: 'many' };
    expect(codesOf(await onFlux(TIDY, { values }))).toEqual(['error invalid-field']);
    expect(codesOf(await onFlux(TIDY, { values, postRenderers: [{ kustomize: { patches: [{ patch }] } }] }))).toEqual(
      [],
    );
  });

  test('is rendered as Argo CD would, and a finding points into the values file', async () => {
    const counts = {
      'templates/a.yaml':
        '{{ if ne .Values.list.ports 1000000 }}{{ fail "no" }}{{ end }}{{ if ne .Values.name "web" }}{{ fail "no" }}{{ end }}',
    };
    const parameters = [
      { name: 'list.ports', value: '1000000' },
      { name: 'name', value: '$ARGOCD_APP_NAME' },
    ];
    expect(codesOf(await onArgo(counts, { parameters }))).toEqual([]);
    const { summary } = await onArgo(
      TIDY,
      { valueFiles: ['../prod.yaml'] },
      { 'prod.yaml': 'image: { tag: "2" }\nreplicas: many\n' },
    );
    expect(summary).toEqual(['error invalid-field prod.yaml:2']);
  });

  test('gets no allowance for the habits of chart authors', async () => {
    const containers = [{ name: 'a', image: 'a', envFrom: [{ secretRef: { name: 'db-credz' } }] }];
    const pod = { 'templates/pod.yaml': object('v1', 'Pod', 'a', 'default', { spec: { containers } }) };
    expect(codesOf(await onFlux(pod, {}))).toEqual(['warning missing-reference']);
    expect(codesOf(await onFlux(WEB, {}))).toEqual(['warning missing-port']);
  });

  test('may hold Applications, which are followed', async () => {
    const inner = { 'inner/a.yaml': [object('v1', 'ConfigMap', 'a', 'default', { data: { a: 1 } })] };
    const { summary } = await onArgo({ 'templates/inner.yaml': application('inner', 0, [folder('inner')]) }, {}, inner);
    expect(summary).toEqual([expect.stringMatching(/^error invalid-field inner\/a.yaml/)]);
  });

  test('cannot share an object with a second release', async () => {
    const shared = {
      'templates/class.yaml': resource('networking.k8s.io/v1', 'IngressClass', 'proxy', {
        controller: 'example.test/proxy',
      }),
      'crds/a.yaml': widgetCrd(),
    };
    const chart = {
      spec: { chart: './chart', sourceRef: { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' } },
    };
    const { findings } = await onFlux(shared, {}, {}, [helmRelease('other', { chart })[1]]);
    expect(findings).toMatchObject([
      { severity: 'error', code: 'two-owners', message: expect.stringContaining('IngressClass') },
    ]);
  });
});
