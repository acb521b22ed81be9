// What loses data and what does not, with Kubernetes' and the engines' own controllers as the judges.
import { setTimeout as sleep } from 'node:timers/promises';
import { CHART_PINS } from '../../lib/model/charts/chart-pins';
import { upstreamDocuments } from '../../scripts/upstream';
import { publishCharts, sampleChart } from '../lab/charts';
import { REAL_FLUX } from '../lab/flux';
import { startKube, type Kube } from '../lab/kube';
import { eventually, step, useLab } from '../lab/lab';
import { startSite, type Site } from '../lab/site';
import { app, pods, pvc, resource, statefulSet, Workbench } from '../support/guard';

const crd = (schema: object) =>
  resource('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'databases.example.test', {
    group: 'example.test',
    scope: 'Namespaced',
    names: { kind: 'Database', plural: 'databases' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', ...schema } } } },
      },
    ],
  });
const OPEN = { 'x-kubernetes-preserve-unknown-fields': true };
const databaseAt = (namespace: string, name: string) =>
  `/apis/example.test/v1/namespaces/${namespace}/databases/${name}`;
const claimAt = (namespace: string, name: string) => `/api/v1/namespaces/${namespace}/persistentvolumeclaims/${name}`;

async function liveUid(kube: Kube, path: string) {
  const { metadata } = (await kube.get(path)) ?? {};
  return metadata?.deletionTimestamp ? undefined : metadata?.uid;
}

describe('Kubernetes', () => {
  const lab = useLab();
  let kube: Kube;

  function isRefused(before: object, after: object) {
    const bench = new Workbench();
    bench.synth((cluster) => app(cluster, 'shop', [before]));
    return bench.synth((cluster) => app(cluster, 'shop', [after])).includes('!data-loss');
  }

  beforeAll(async () => {
    kube = await startKube(lab, 'oak', { controllers: ['statefulset'] });
  });

  test.each(['Delete', 'Retain'])('a scale-down with "whenScaled: %s"', async (whenScaled) => {
    const name = whenScaled.toLowerCase();
    const policy = { podManagementPolicy: 'Parallel', persistentVolumeClaimRetentionPolicy: { whenScaled } };
    const [before, after] = [2, 1].map((replicas) => statefulSet(name, { ...policy, replicas }));
    const pod = `/api/v1/namespaces/default/pods/${name}-1`;
    await kube.apply([before]);
    await eventually('the second pod', () => kube.get(pod));
    await kube.apply([after]);
    await eventually('the pod to go', async () => !(await kube.get(pod)));
    const isGone = async () => !(await liveUid(kube, claimAt('default', `data-${name}-1`)));
    if (isRefused(before, after)) await eventually('the PVC to go', isGone, 60);
    else await sleep(3000);
    expect([await isGone(), isRefused(before, after)]).toEqual(Array(2).fill(whenScaled === 'Delete'));
  });

  test('a field that leaves a CRD leaves its objects', async () => {
    const [before, after] = [{ owner: { type: 'string' } }, {}].map((properties) => crd({ properties }));
    await kube.apply([before]);
    await kube.crdsEstablished();
    await kube.apply([resource('example.test/v1', 'Database', 'db', { owner: 'shop' })]);
    await kube.apply([after]);
    await eventually('the field to go', async () => !(await kube.get(databaseAt('default', 'db'))).spec.owner);
    expect(isRefused(before, after)).toBe(true);
  });
});

// Without Flux's controllers nothing would prune, so that run could not fail.
describe.each(REAL_FLUX ? (['argo', 'flux'] as const) : (['argo'] as const))('%s', (engine) => {
  const lab = useLab();
  let site: Site;
  /** The unit "shop", as the later steps leave it alone. */
  let rest: string;

  const FORCE =
    engine === 'argo'
      ? { 'argocd.argoproj.io/sync-options': 'Force=true,Replace=true' }
      : { 'kustomize.toolkit.fluxcd.io/force': 'enabled' };
  const database = (name: string) => resource('example.test/v1', 'Database', name, { storage: { size: '1Gi' } });
  const job = (image: string) => {
    const { template } = pods('job', { restartPolicy: 'Never', containers: [{ name: 'main', image }] });
    return resource('batch/v1', 'Job', 'migrate', { template }, { annotations: FORCE });
  };
  const data = (spec = {}, metadata = {}) => pvc('data', { storageClassName: 'lab', ...spec }, metadata);
  const unit = (
    name: string,
    objects: object[],
  ) => `const ${name} = new k.Unit(cluster, '${name}', { namespace: '${name}' });
new k.Manifests(${name}, 'all', { yaml: ${JSON.stringify(objects.map((one) => JSON.stringify(one)).join('\n---\n'))} });`;
  const uidOf = (path: string) => liveUid(site.kube, path);
  const gone = (...paths: string[]) =>
    eventually('the deletion', async () => (await Promise.all(paths.map(site.kube.get))).every((found) => !found));

  const declare = (code: string) =>
    site.declare(code, "existing: [k.Ref.storageClass('lab'), k.Ref.apiGroup('example.test')]");
  async function ship(code: string, units: string[]) {
    declare(code);
    await site.settle(await site.push(), units);
  }

  beforeAll(async () => {
    site = await startSite(lab, engine);
    const storageClass = { ...resource('storage.k8s.io/v1', 'StorageClass', 'lab'), provisioner: 'example.test/lab' };
    await site.kube.apply([crd(OPEN), storageClass]);
    declare(unit('shop', [database('orders'), database('archive'), data()]) + unit('jobs', [job('one')]));
    const commit = await site.push();
    await site.deploy();
    await site.settle(commit, ['shop', 'jobs']);
  });

  step('an abandoned database stays, and a Job that is marked for it is replaced', async () => {
    const paths = [databaseAt('shop', 'archive'), '/apis/batch/v1/namespaces/jobs/jobs/migrate'];
    const [archive, oldJob] = await Promise.all(paths.map(uidOf));
    const abandon = "cluster.abandon(k.Ref.object('example.test', 'Database', 'shop', 'archive'));";
    declare(unit('shop', [database('orders'), data()]) + unit('jobs', [job('two')]) + abandon);
    await site.push();
    await site.nudge();
    await eventually('a new Job', async () => ![undefined, oldJob].includes(await uidOf(paths[1])));
    await sleep(3000);
    expect(await uidOf(paths[0])).toBe(archive);
    await site.kube.call('DELETE', paths[0]);
  });

  step('a PVC that is replaced by force is a new one', async () => {
    const [path, before] = [claimAt('shop', 'data'), await uidOf(claimAt('shop', 'data'))];
    // Argo CD replaces it at any sync, and Flux when the API server refuses the change.
    const change = engine === 'flux' ? { accessModes: ['ReadWriteMany'] } : {};
    const forced = unit('shop', [database('orders'), data(change, { annotations: FORCE })]);
    declare(forced);
    expect((await site.project.keelson('synth')).output).toContain('error data-loss');
    await ship(`${forced} cluster.allowReplacement(k.Ref.claim('shop', 'data'));`, ['shop']);
    expect([undefined, before]).not.toContain(await uidOf(path));
    rest = unit('shop', [
      database('orders'),
      data(change),
      resource('v1', 'Service', 'admin', { ports: [{ port: 80 }] }),
    ]);
  });

  step('one declaration and two commits delete a unit with its database, PVC, release and namespace', async () => {
    const blog = `${unit('blog', [database('posts'), data()])} new k.HelmRelease(blog, 'cache', { chart, provides: [] });`;
    const removal = "cluster.allowRemoval(k.Ref.unit('blog'));";
    await ship(rest + blog + removal, ['shop', 'blog']);
    expect(await uidOf(databaseAt('blog', 'posts'))).toEqual(expect.any(String));
    await ship(rest + removal, ['shop']);
    await gone(databaseAt('blog', 'posts'), claimAt('blog', 'data'), '/api/v1/namespaces/blog');
    expect(await uidOf(databaseAt('shop', 'orders'))).toEqual(expect.any(String));
  });

  step('removing an expose deletes its route', async () => {
    const crds = upstreamDocuments('gateway-helm', 'crds.yaml');
    await site.kube.apply(
      crds.filter(({ spec }: any) => /^(Gateway(Class)?|HTTPRoute|EnvoyProxy)$/.test(spec.names.kind)),
    );
    await publishCharts(lab, site.gitea, [sampleChart(lab, CHART_PINS.envoyGateway)]);
    const code = `${rest}
const edge = new k.EnvoyGateway(cluster, 'edge', { domain: 'example.test' });`;
    const [route, units] = [
      '/apis/gateway.networking.k8s.io/v1/namespaces/shop/httproutes/edge-admin',
      ['shop', 'envoy-gateway', 'edge'],
    ];
    await ship(`${code} edge.expose('admin', { name: 'admin', namespace: 'shop', port: 80 });`, [
      ...units,
      'edge-admin',
    ]);
    expect(await uidOf(route)).toEqual(expect.any(String));
    await ship(code, units);
    await gone(route);
  });
});
