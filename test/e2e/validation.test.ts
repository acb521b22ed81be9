// What we emit, judged by the API server, the pinned charts and kustomize.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { FluxBootstrap, GitCredentials, Manifests, Unit, type Fleet } from 'keelson';
import { FLUX_CONTROLLERS } from '../../lib/engines/flux/versions';
import { CHART_PINS } from '../../lib/model/charts/chart-pins';
import type { ReleasePlan } from '../../lib/model/cluster/engine-view';
import { releasesOf } from '../../lib/model/cluster/queries';
import { uniqueBy } from '../../lib/model/collections';
import { isBuiltinClusterScoped } from '../../lib/model/kubernetes/builtin-kinds';
import { isRecord } from '../../lib/model/kubernetes/manifest';
import { selects } from '../../lib/model/kubernetes/selector';
import { toYaml } from '../../lib/model/text/yaml-text';
import { upstreamDocuments, upstreamFile } from '../../scripts/upstream';
import { REAL_CHARTS, upstreamChart } from '../lab/charts';
import { fluxBuild } from '../lab/flux';
import { startKube, type Kube } from '../lab/kube';
import { useLab } from '../lab/lab';
import { REPOSITORY } from '../lab/project';
import { addEverything, PRIVATE_REGISTRY } from '../support/everything';
import { readTree } from '../support/files';
import { argoCluster, bareCluster, CLAIM, object, parseDocuments, synth } from '../support/fleet';
import { isCommittable, sampleStrings } from '../support/strings';

const lab = useLab();
let kube: Kube;

function everythingOnArgo() {
  const { fleet, argo } = argoCluster({ controlPlaneOnly: true }, PRIVATE_REGISTRY);
  const { edge, shop } = addEverything(argo);
  edge.expose('argocd', argo.server, { path: '/argo' });
  argo.addProject('shop', { description: 'The shop' });
  argo.configure(shop, {
    project: 'shop',
    cascadeDelete: true,
    selfHeal: false,
    ignoreDifferences: [{ group: 'apps', kind: 'Deployment', jsonPointers: ['/spec/replicas'] }],
  });
  return synth(fleet);
}

function everythingOnFlux(install: 'chart' | 'operator') {
  const { fleet, cluster } = bareCluster(
    { repoCredentials: GitCredentials.generatedKey({ write: true }) },
    PRIVATE_REGISTRY,
  );
  const flux = new FluxBootstrap(cluster, 'flux', {
    components: Object.keys(FLUX_CONTROLLERS) as any,
    install,
    multiTenant: true,
    clusterDomain: 'oak.local',
    nodeSelector: { 'kubernetes.io/arch': 'arm64' },
    tolerations: [{ key: 'arm', operator: 'Exists' }],
  });
  const { shop } = addEverything(flux);
  flux.configure(shop, {
    timeout: '1h30m',
    cascadeDelete: true,
    substitute: { A: 'a' },
    substituteFrom: [{ kind: 'ConfigMap', name: 'settings', optional: true }],
    healthChecks: [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'other' }],
    healthCheckExprs: [{ apiVersion: 'v1', kind: 'Service', current: 'true' }],
  });
  return synth(fleet);
}

const FLEETS = [everythingOnArgo(), everythingOnFlux('chart'), everythingOnFlux('operator')];
// The upstream data has no values for these charts, so only the real ones can judge ours.
const WITHOUT_DATA: unknown[] = [CHART_PINS.monitoring, CHART_PINS.fluxInstance];
const PINNED: string[] = Object.values(CHART_PINS).flatMap((pin) =>
  WITHOUT_DATA.includes(pin) && !REAL_CHARTS ? [] : pin.name,
);
const ALL_RELEASES = FLEETS.flatMap(({ cluster }) =>
  releasesOf(cluster).filter(({ chart }) => PINNED.includes(chart.name)),
);
const RELEASES = uniqueBy(ALL_RELEASES, ({ name }) => name);

async function validate(objects: any[]) {
  await kube.apply(objects.filter(({ kind }) => kind === 'Namespace'));
  await kube.apply(objects, '--dry-run=server');
}

async function kustomize(fleet: Fleet, folder: string) {
  const root = lab.folder(`tree-${Math.random()}`);
  for (const [path, content] of Object.entries(synth(fleet).files)) lab.write(join(root, path), content);
  return lab.run('kustomize', ['build', join(root, folder)]);
}

beforeAll(async () => {
  kube = await startKube(lab, 'judge');
  await kube.apply([...PINNED, 'prometheus-operator'].flatMap((chart) => upstreamDocuments(chart, 'crds.yaml')));
  if (REAL_CHARTS)
    await kube.kubectl([
      'apply',
      '--server-side',
      '--force-conflicts',
      '-f',
      join(REAL_CHARTS, CHART_PINS.monitoring.name, 'charts/crds/crds'),
    ]);
  await kube.crdsEstablished();
});

describe('strict server-side validation', () => {
  test('accepts the committed examples', async () => {
    const files = Object.entries(readTree(join(REPOSITORY, 'gitops'))).filter(([path]) =>
      path.endsWith('/manifests.yaml'),
    );
    expect(files.length).toBeGreaterThan(5);
    await validate(files.flatMap(([, text]) => parseDocuments(text)));
  });

  test('accepts every construct with every option', async () => {
    for (const { objects } of FLEETS) await validate(objects);
  });

  test('does refuse an unknown field', async () => {
    const pool = FLEETS[0].find('IPAddressPool', 'lan');
    await expect(
      validate([{ ...pool, spec: { ...pool.spec, avoidBuggyIps: true } }, FLEETS[0].find('Namespace', 'shop')]),
    ).rejects.toThrow('avoidBuggyIps');
  });
});

test('the API server adds no default to a route or a Gateway, so none can show as drift', async () => {
  const emitted = FLEETS[0].objects.filter(({ kind }) => ['HTTPRoute', 'Gateway', 'GatewayClass'].includes(kind));
  const { items } = JSON.parse(await kube.apply(emitted, '--dry-run=server', '-o', 'json'));
  expect(items.map(({ spec }: any) => spec)).toEqual(emitted.map(({ spec }) => spec));
});

test("the table of built-in kinds agrees with the API server's", async () => {
  const custom = new Set(
    (await kube.list('/apis/apiextensions.k8s.io/v1/customresourcedefinitions')).map(({ spec }) => spec.group),
  );
  const groups = (await kube.get('/apis')).groups.filter(({ name }: any) => !custom.has(name));
  for (const [group, path] of [
    ['', '/api/v1'],
    ...groups.map(({ name, preferredVersion }: any) => [name, `/apis/${preferredVersion.groupVersion}`]),
  ]) {
    for (const { name, kind, namespaced } of (await kube.get(path)).resources) {
      if (!name.includes('/'))
        expect([group, kind, isBuiltinClusterScoped(group, kind)]).toEqual([group, kind, !namespaced]);
    }
  }
});

describe('Helm values', () => {
  /** Maps that take any key, and the values of subcharts. The real charts judge these below. */
  const OPEN = /^(configs\.(cm|params)|frr-k8s|grafana)\./;

  function unknownKeys(values: unknown, defaults: unknown, documentation: string, path = ''): string[] {
    if (!isRecord(values) || !isRecord(defaults) || Object.keys(defaults).length === 0) return [];
    return Object.entries(values).flatMap(([key, value]) => {
      if (key in defaults) return unknownKeys(value, defaults[key], documentation, `${path}${key}.`);
      return OPEN.test(path + key) || documentation.includes(`# ${key}:`) ? [] : [path + key];
    });
  }

  function unknownTo({ chart, values }: Pick<ReleasePlan, 'chart' | 'values'>) {
    const text = readFileSync(
      REAL_CHARTS ? join(REAL_CHARTS, chart.name, 'values.yaml') : upstreamFile(chart.name, 'values.yaml'),
      'utf8',
    );
    return unknownKeys(values, load(text), text);
  }

  async function render({ name, namespace, chart }: ReleasePlan, values: unknown) {
    const args = [
      'template',
      name,
      upstreamChart(lab, chart),
      '--namespace',
      namespace,
      '--skip-tests',
      '--kube-version',
      '1.34.3',
      '--values',
      '-',
    ];
    return lab.run('helm', args, { input: toYaml(values) });
  }

  const cases = RELEASES.map((release) => [release.name, release] as const);

  test.each(cases)('of %s all exist in the pinned chart, and pass its schema', async (_, release) => {
    expect(unknownTo(release)).toEqual([]);
    await render(release, release.values);
  });

  test('a misspelt one is noticed', () => {
    expect(unknownTo({ chart: CHART_PINS.metalLb, values: { speaker: { ignoreExcludeLb: true } } })).toEqual([
      'speaker.ignoreExcludeLb',
    ]);
  });

  // A stand-in ignores most values, so only the real charts can show what they do.
  if (REAL_CHARTS) {
    test.each(cases)(
      'make the real chart of %s pull every image from the private registry, and validate',
      async (_, release) => {
        const objects = parseDocuments(await render(release, release.values)).filter(Boolean);
        const pods = objects.flatMap(({ spec }) => spec?.template?.spec ?? []);
        expect(pods.length).toBeGreaterThan(0);
        for (const pod of pods) {
          const account = objects.find(
            ({ kind, metadata }) => kind === 'ServiceAccount' && metadata.name === pod.serviceAccountName,
          );
          expect(pod.imagePullSecrets ?? account.imagePullSecrets).toEqual([{ name: 'pull' }]);
          for (const { image } of [...pod.containers, ...(pod.initContainers ?? [])])
            expect(image).toMatch(/^mirror\.example:5000\/k8s\//);
        }
        await kube.apply(objects, '--dry-run=server', '--namespace', release.namespace).catch((error) => {
          // Some charts also write into kube-system, which kubectl refuses together with --namespace.
          if (!String(error).includes('does not match the namespace')) throw error;
          return kube.apply(objects, '--dry-run=server');
        });
      },
    );

    test('reach the real NFS provisioner as they were written', async () => {
      const settings = async (name: string) => {
        const release = RELEASES.find((candidate) => candidate.name === name)!;
        const deployment = parseDocuments(await render(release, release.values)).find(
          (found) => found?.kind === 'Deployment',
        );
        return deployment.spec.template.spec.containers[0].env.map(({ value }: any) => value);
      };
      expect(await settings('nfs-nas')).toEqual([
        FLEETS[0].find('StorageClass', 'keep').provisioner,
        'nas.example',
        '/export/k8s: #1',
      ]);
      expect(await settings('nfs-plain')).toEqual([
        FLEETS[0].find('StorageClass', 'plain').provisioner,
        'fd00::2',
        '/k8s',
      ]);
    });
  }
});

test('any string survives our YAML, kustomize and kubectl, into the API server', async () => {
  const data = Object.fromEntries(
    sampleStrings(1500)
      .filter(isCommittable)
      .map((text, index) => [`k${index}`, text]),
  );
  const { fleet, cluster } = argoCluster();
  object(new Unit(cluster, 'text', { namespace: 'default' }), 'v1', 'ConfigMap', 'text', { data });
  for (const yaml of [synth(fleet).files['text/manifests.yaml'], await kustomize(fleet, 'text')]) {
    await kube.kubectl(['apply', '--server-side', '-f', '-'], yaml);
    expect((await kube.get('/api/v1/namespaces/default/configmaps/text')).data).toEqual(data);
  }
});

test("a copied folder gets the unit's namespace where it has none, and its claims are protected", async () => {
  const claim = (name: string, more = '') =>
    `apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: { name: ${name}${more} }\nspec: ${JSON.stringify({ ...CLAIM, storageClassName: '' })}\n`;
  lab.write('old/a.yaml', `\ufeff${claim('a').replaceAll('\n', '\r\n')}`);
  lab.write(
    'old/b.yaml',
    claim('b', ', namespace: default, annotations: { argocd.argoproj.io/sync-options: Delete=confirm }'),
  );
  lab.write(
    'old/app/kustomization.yaml',
    'resources: [role.yaml]\nconfigMapGenerator: [{ name: c, options: { disableNameSuffixHash: true } }]',
  );
  lab.write('old/app/role.yaml', 'apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: { name: r }');
  const { fleet, cluster } = argoCluster();
  new Manifests(new Unit(cluster, 'app', { namespace: 'app' }), 'old', { folder: join(lab.dir, 'old') });
  const built = parseDocuments(await kustomize(fleet, 'app')).map(({ kind, metadata }) => [
    kind,
    metadata.name,
    metadata.namespace,
    metadata.annotations?.['argocd.argoproj.io/sync-options'],
  ]);
  expect(built.sort()).toEqual([
    ['ClusterRole', 'r', undefined, undefined],
    ['ConfigMap', 'c', 'app', undefined],
    ['PersistentVolumeClaim', 'a', 'app', 'Prune=false,Delete=false'],
    ['PersistentVolumeClaim', 'b', 'default', 'Delete=confirm,Prune=false'],
  ]);
});

test.each([
  ['argo-cd', 0, 3],
  ['flux2', 1, 6],
])('the PodMonitor selects the real pods of %s, by a port that they have', (chart, index, count) => {
  const { selector, podMetricsEndpoints, namespaceSelector } = FLEETS[index].find('PodMonitor', 'gitops-engine').spec;
  const pods = (upstreamDocuments(chart, 'objects.yaml') as any[]).flatMap(({ spec }) => spec?.template ?? []);
  const selected = pods.filter(({ metadata }) => selects(selector, metadata.labels));
  expect(selected).toHaveLength(count);
  for (const { spec } of selected)
    expect(spec.containers[0].ports.map(({ name }: any) => name)).toContain(podMetricsEndpoints[0].port);
  expect(namespaceSelector.matchNames).toEqual([FLEETS[index].cluster.bootstrap.engineNamespace]);
});

test('flux build accepts every Kustomization of the committed examples', async () => {
  const kustomizations = ['staging', 'production']
    .flatMap((name) => parseDocuments(readFileSync(join(REPOSITORY, 'gitops', name, 'manifests.yaml'), 'utf8')))
    .filter(({ kind }) => kind === 'Kustomization');
  expect(kustomizations.length).toBeGreaterThan(20);
  for (const kustomization of kustomizations)
    expect((await fluxBuild(lab, REPOSITORY, kustomization)).length).toBeGreaterThan(0);
});

test('with substitution on, flux build replaces variables and leaves all other text alone', async () => {
  const { fleet, cluster } = bareCluster();
  const unit = new Unit(cluster, 'app', { namespace: 'app' });
  object(unit, 'v1', 'ConfigMap', 'filled', { data: { text: 'in ${REGION}, ${ZONE:=a}, $${HOME}' } });
  object(unit, 'v1', 'ConfigMap', 'script', { data: { text: 'kill $$ $1' } });
  new FluxBootstrap(cluster, 'flux').configure(unit, { substitute: { REGION: 'north' } });
  const { files, find } = synth(fleet);
  for (const [path, content] of Object.entries(files)) lab.write(`substituted/gitops/oak/${path}`, content);
  const built = await fluxBuild(lab, join(lab.dir, 'substituted'), find('Kustomization', 'app'));
  expect(built.map(({ data }) => data.text)).toEqual(['in north, a, ${HOME}', 'kill $$ $1']);
});
