// The guard inside charts, and the rules for pods, with Helm and a real API server as the judges.
import { ArgoAppOfApps, HelmRelease, MetalLbPool, Ref, type Cluster, type HelmChart, type UnitProps } from 'keelson';
import { integersAmong, withParameters, type Parameter } from '../../lib/model/charts/set-values';
import { LockedBench, startChartServer, type ChartServer } from '../lab/chart-server';
import { startKube, type Kube } from '../lab/kube';
import { eventually, useLab } from '../lab/lab';
import { ECHO, hookJob, widgetCrd } from '../support/charts';
import { CLAIM } from '../support/fleet';
import { app, deployment, pods, pvc, resource, statefulSet, Workbench } from '../support/guard';

const lab = useLab();
let server: ChartServer, kube: Kube, echo: HelmChart;

beforeAll(async () => {
  [server, kube] = await Promise.all([startChartServer(lab), startKube(lab, 'oak')]);
  echo = await server.publish('echo', ECHO);
  await kube.apply([widgetCrd('stored.example.test')]);
});

const rendering =
  (objects: object[], name = 'shop', props: UnitProps = {}) =>
  (cluster: Cluster) =>
    new HelmRelease(app(cluster, name, [], { namespace: 'shop', ...props }), 'shop', {
      chart: echo,
      values: { objects },
    });

const claims = (spec: object) =>
  statefulSet('db', { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { ...CLAIM, ...spec } }] });
const service = (spec = {}) => resource('v1', 'Service', 'web', { ports: [{ port: 80 }], ...spec });
const job = (command: string, annotations?: object) => {
  const { metadata, ...rest } = hookJob('setup', 'post-upgrade', {
    containers: [{ name: 'main', image: 'a', command: [command] }],
  });
  return { ...rest, metadata: { name: metadata.name, annotations } };
};
const volume = (server: string) =>
  resource('v1', 'PersistentVolume', 'nas', {
    capacity: { storage: '1Gi' },
    accessModes: ['ReadWriteMany'],
    nfs: { server, path: '/a' },
  });
const frozen = (word: string) => ({ ...resource('v1', 'Secret', 'a'), immutable: true, stringData: { word } });
const kept = { annotations: { 'helm.sh/resource-policy': 'keep' } };
const hook = { 'helm.sh/hook': 'post-upgrade' };

const UPGRADES: [string, object[], object[], string[]][] = [
  ['a selector', [deployment('web')], [resource('apps/v1', 'Deployment', 'web', pods('other'))], ['!immutable-field']],
  ['a pod', [deployment('web')], [deployment('web', { hostname: 'web' })], []],
  [
    'the size in a claim template',
    [claims({})],
    [claims({ resources: { requests: { storage: '2Gi' } } })],
    ['!immutable-field'],
  ],
  ['another spelling of that size', [claims({})], [claims({ resources: { requests: { storage: '1024Mi' } } })], []],
  ["a PVC's access mode", [pvc('data')], [pvc('data', { accessModes: ['ReadWriteMany'] })], ['!immutable-field']],
  ["a volume's server", [volume('a.example')], [volume('b.example')], ['!immutable-field']],
  ['a Service that becomes headless', [service()], [service({ clusterIP: 'None' })], ['!immutable-field']],
  ['a Service that stops being headless', [service({ clusterIP: 'None' })], [service()], ['immutable-field']],
  ['an immutable Secret', [frozen('a')], [frozen('b')], ['!immutable-field']],
  ['a Job', [job('a')], [job('b')], ['!immutable-field']],
  ['a Job that is a hook', [job('a', hook)], [job('b', hook)], []],
  ["a CRD's stored version", [widgetCrd('a.test', ['v1'])], [widgetCrd('a.test', ['v2'])], ['!immutable-field']],
  ['a new version of a CRD', [widgetCrd('b.test', ['v1'])], [widgetCrd('b.test', ['v2', 'v1'])], []],
  ['a PVC that leaves', [pvc('data')], [], ['!unsafe-removal']],
  ['a PVC that leaves and is kept', [pvc('data', {}, kept)], [], []],
];

test.each(UPGRADES.map((upgrade, index) => [...upgrade, `u${index}`] as const))(
  'the guard agrees with helm upgrade on %s',
  async (_, before, after, codes, namespace) => {
    const bench = new LockedBench(lab);
    await bench.committed(rendering(before));
    expect(await bench.locked(rendering(after))).toEqual(codes);

    const helm = (objects: object[]) =>
      lab.attempt(
        'helm',
        [
          'upgrade',
          '--install',
          '--no-hooks',
          '--create-namespace',
          '--values=-',
          `--namespace=${namespace}`,
          `--kubeconfig=${kube.kubeconfig}`,
          'shop',
          server.packageOf('echo'),
        ],
        { input: JSON.stringify({ objects }) },
      );
    expect(await helm(before)).toMatchObject({ status: 0 });
    const claim = () => kube.get(`/api/v1/namespaces/${namespace}/persistentvolumeclaims/data`);
    const [had, { stderr }, has] = [await claim(), await helm(after), await claim()];
    const verdict = stderr.includes('is invalid')
      ? ['!immutable-field']
      : had && (!has || has.metadata.deletionTimestamp)
        ? ['!unsafe-removal']
        : [];
    expect(verdict).toEqual(codes.filter((code) => code.startsWith('!')));
  },
);

test('it agrees with helm upgrade on a CRD that moves into the crds folder', async () => {
  const crd = widgetCrd('moved.example.test');
  const [old, fresh] = [
    await server.publish('moved', { ...ECHO, 'templates/crd.yaml': crd }),
    await server.publish('moved', { ...ECHO, 'crds/crd.yaml': crd }, '2.0.0'),
  ];
  const installing = (chart: HelmChart) => (cluster: Cluster) =>
    new HelmRelease(app(cluster, 'shop', [], { namespace: 'shop' }), 'shop', { chart });
  const bench = new LockedBench(lab);
  await bench.committed(installing(old));
  expect(await bench.locked(installing(fresh))).toEqual(['!unsafe-removal']);

  const live = () => kube.get(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${crd.metadata.name}`);
  const helm = ({ version }: HelmChart) =>
    lab.run('helm', [
      'upgrade',
      '--install',
      `--kubeconfig=${kube.kubeconfig}`,
      'moved',
      server.packageOf('moved', version),
    ]);
  await helm(old);
  expect(await live()).toBeDefined();
  await helm(fresh);
  await eventually('the CRD to go', async () => (await live()) === undefined);
});

test("it sees an operator's resource, and a Service's address", async () => {
  const store = (size: string) => resource('stored.example.test/v1', 'Store', 'db', { storage: { size } });
  const bench = new LockedBench(lab, { cluster: { existing: [Ref.apiGroup('stored.example.test')] } });
  await bench.committed(rendering([store('2Gi')]));
  expect(await bench.locked(rendering([store('3Gi')]))).toEqual([]);
  expect(await bench.locked(rendering([store('1Gi')]))).toEqual(['!data-loss']);
  expect(bench.said).toContain('inside the Helm release "shop"');
  expect(await bench.locked(rendering([]))).toEqual(['!unsafe-removal']);

  const pooled = (addresses: string) => (cluster: Cluster) => [
    new MetalLbPool(cluster, 'lan', { addresses: [addresses] }),
    rendering([service({ type: 'LoadBalancer' })])(cluster),
  ];
  const other = new LockedBench(lab);
  await other.committed(pooled('192.0.2.0/28'));
  expect((await other.locked(pooled('192.0.2.64/28'))).join()).toContain('address-change');
});

test('on Argo CD a rename runs the delete hooks, and each way out works', async () => {
  const bench = new LockedBench(lab, { Engine: ArgoAppOfApps });
  const hooks = [hookJob('uninstall', 'pre-delete')];
  const renamed = (objects: object[]) => rendering(objects, 'store', { movedFrom: 'shop' });
  await bench.committed(rendering(hooks));
  expect(await bench.locked(renamed(hooks))).toEqual(['!delete-hook']);
  expect(bench.said).toContain('Job shop/uninstall');
  // The old Application still has the hook.
  expect(await bench.locked(renamed([]))).toEqual(['!delete-hook']);
  expect(await bench.locked((cluster) => cluster.abandon(Ref.unit('shop')))).toEqual(['!delete-hook']);
  expect(
    await bench.locked((cluster) => [renamed(hooks)(cluster), cluster.allowReplacement(Ref.unit('shop'))]),
  ).toEqual(['declared-change']);
  await bench.committed(rendering([]));
  expect(await bench.locked(renamed([]))).toEqual([]);

  const flux = new LockedBench(lab);
  await flux.committed(rendering(hooks));
  expect(await flux.locked(renamed(hooks))).toEqual([]);
});

const SAFE = {
  allowPrivilegeEscalation: false,
  runAsNonRoot: true,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};
const container = (context: object, more = {}) => ({
  containers: [{ name: 'main', image: 'a', securityContext: { ...SAFE, ...context }, ...more }],
});
const PODS = [
  container({}),
  { ...container({}), hostNetwork: true },
  { ...container({}), volumes: [{ name: 'a', hostPath: { path: '/' } }] },
  { ...container({}), volumes: [{ name: 'a', nfs: { server: 'a', path: '/' } }] },
  { ...container({}), securityContext: { sysctls: [{ name: 'net.core.somaxconn', value: '1' }] } },
  { ...container({}), securityContext: { sysctls: [{ name: 'net.ipv4.tcp_syncookies', value: '1' }] } },
  {
    ...container({ runAsNonRoot: undefined, seccompProfile: undefined }),
    securityContext: { runAsNonRoot: true, seccompProfile: SAFE.seccompProfile },
  },
  container({}, { ports: [{ containerPort: 80, hostPort: 80 }] }),
  container({ privileged: true, allowPrivilegeEscalation: true }),
  container({ capabilities: { drop: ['ALL'], add: ['NET_BIND_SERVICE'] } }),
  container({ capabilities: { drop: ['ALL'], add: ['CHOWN'] } }),
  container({ capabilities: { drop: ['ALL'], add: ['NET_ADMIN'] } }),
  container({ runAsUser: 0 }),
  container({ runAsNonRoot: undefined }),
  container({ seccompProfile: { type: 'Unconfined' } }),
  container({ seccompProfile: undefined }),
  container({ seLinuxOptions: { type: 'spc_t' } }),
  container({ seLinuxOptions: { level: 's0' } }),
  container({}, { resources: { limits: { memory: '2Gi' } } }),
  container({}, { resources: { limits: { memory: '1Gi' } } }),
  container({}, { resources: { requests: { memory: '1Mi' } } }),
  container({}, { resources: { requests: { memory: '600Mi' } } }),
];

test.each(['baseline', 'restricted'])(
  'a pod is refused where the API server refuses it, at the level %s',
  async (level) => {
    const labels = { 'pod-security.kubernetes.io/enforce': level };
    const limits = [
      { type: 'Container', min: { memory: '10Mi' }, max: { memory: '1Gi' }, default: { memory: '512Mi' } },
    ];
    const range = resource('v1', 'LimitRange', 'limits', { limits }, { namespace: level });
    await kube.apply([resource('v1', 'Namespace', level, undefined, { labels })]);
    await kube.apply([range]);
    await eventually('the ServiceAccount', () => kube.get(`/api/v1/namespaces/${level}/serviceaccounts/default`));
    const all = PODS.map((spec, index) => resource('v1', 'Pod', `p${index}`, spec));
    const refused: string[] = [];
    for (const pod of all)
      await kube
        .call('POST', `/api/v1/namespaces/${level}/pods?dryRun=All`, pod)
        .catch(() => refused.push(pod.metadata.name));
    const bench = new Workbench();
    const codes = bench.synth((cluster) => app(cluster, level, [range, ...all], { namespaceLabels: labels }));
    expect(new Set(codes)).toEqual(new Set(['!pod-security', '!limit-range']));
    expect(new Set(bench.findings.map(({ object }) => object?.name))).toEqual(new Set(refused));
  },
);

test.each(['privileged', 'privilegied', 'Baseline', ''])(
  'the level "%s" is judged as by the API server',
  async (level) => {
    const labels = { 'pod-security.kubernetes.io/warn': level };
    const isRefused = await kube
      .call('POST', '/api/v1/namespaces?dryRun=All', resource('v1', 'Namespace', 'levels', undefined, { labels }))
      .then(
        () => false,
        () => true,
      );
    expect(isRefused).toBe(level !== 'privileged');
    const codes = new Workbench().synth((cluster) => app(cluster, 'levels', [], { namespaceLabels: labels }));
    expect(codes).toEqual(isRefused ? ['!invalid-field'] : []);
  },
);

test("parameters mean what they mean to Helm's --set", async () => {
  await server.publish('dump', { 'templates/a.yaml': 'values: {{ toJson .Values }}' });
  const base = { list: [{ a: 1 }, { b: 2 }], map: { a: 1 } };
  const pairs =
    'list[0].c=3 list[3]=x map.b=0 a\\.b=007 c={1,true,x\\,y} d=TRUE e=1.5 f=-4 g[1][1]=h i= j=a\\\\b k=+3'.split(' ');
  for (const as of ['typed', 'string'] as const) {
    const parameters = pairs.map((pair): Parameter => ({ path: pair.split('=')[0], value: pair.split('=')[1], as }));
    const flags = pairs.map((pair) => `${as === 'typed' ? '--set' : '--set-string'}=${pair}`);
    const printed = await lab.run('helm', ['template', '--values=-', ...flags, 'a', server.packageOf('dump')], {
      input: JSON.stringify(base),
    });
    expect(withParameters(base, parameters)).toEqual(JSON.parse(printed.slice(printed.indexOf('{'))));
    expect(integersAmong(parameters)).toHaveLength(as === 'typed' ? 4 : 0);
  }
});
