import { JsonPatch } from 'cdk8s';
import {
  ArgoAppOfApps,
  EnvoyGatewayController,
  GitCredentials,
  GitRepo,
  HelmRelease,
  MetalLb,
  Ref,
  SecretValue,
  Unit,
} from 'keelson';
import { parse } from 'yaml';
import {
  argoCluster,
  bareCluster,
  bootstrapOf,
  chart,
  CLAIM,
  expectRefusal,
  object,
  REPO,
  synth,
} from '../support/fleet';

const HEALTH = 'resource.customizations.health.argoproj.io_Application';

test('the root is kept in Git and follows the folder that holds it', () => {
  const { fleet, cluster } = argoCluster({
    repo: GitRepo.github('example/fleet', { branch: 'live', path: './deploy/' }),
    directory: 'eu/oak',
  });
  const root = synth(fleet).find('Application', 'root');
  expect(root.spec.source).toEqual({
    repoURL: 'ssh://git@github.com/example/fleet.git',
    targetRevision: 'live',
    path: 'deploy/eu/oak',
  });
  expect(bootstrapOf(cluster).rootObjects[0]).toEqual(root);
});

test('Terraform and Git install the same release, with the health check, and Git never prunes it', () => {
  const { fleet, cluster } = bareCluster();
  new ArgoAppOfApps(cluster, 'cd', { releaseName: 'argo', values: { dex: { enabled: false } } });
  const { source, syncPolicy } = synth(fleet).find('Application', 'cd').spec;
  const [installed] = bootstrapOf(cluster).engine;
  expect([source.helm.releaseName, source.targetRevision, parse(source.helm.values)]).toEqual([
    installed.name,
    installed.chart.version,
    installed.values,
  ]);
  expect(installed.values).toMatchObject({
    dex: { enabled: false },
    configs: { cm: { [HEALTH]: expect.stringContaining('Progressing') } },
  });
  expect(syncPolicy.automated.prune).toBeUndefined();
});

test('by default nothing cascades, retries are bounded, and what holds data is never pruned', () => {
  const { fleet, cluster } = argoCluster();
  object(new Unit(cluster, 'db', { namespace: 'db' }), 'v1', 'PersistentVolumeClaim', 'data', { spec: CLAIM });
  const result = synth(fleet);
  for (const { metadata, spec } of result.objects.filter(({ kind }) => kind === 'Application')) {
    expect([metadata.finalizers, spec.syncPolicy.retry.limit]).toEqual([undefined, 20]);
  }
  for (const kept of [result.find('Namespace', 'db'), result.find('PersistentVolumeClaim', 'data')]) {
    expect(kept.metadata.annotations['argocd.argoproj.io/sync-options']).toBe('Prune=false,Delete=false');
  }
});

test('an OCI chart has no scheme, and private repositories get a Secret', () => {
  const { fleet, cluster } = argoCluster();
  const credentials = { username: 'me', password: SecretValue.fromVariable('registry') };
  new HelmRelease(new Unit(cluster, 'app', { namespace: 'app' }), 'web', {
    chart: { ...chart(), repository: 'oci://registry.example/charts/', credentials },
  });
  const other = GitRepo.url('https://git.example.test/other', {
    credentials: GitCredentials.token(SecretValue.fromVariable('git')),
  });
  new Unit(cluster, 'far', { source: { repo: other, path: 'deploy', semver: '^1.2' } });
  const result = synth(fleet);
  expect(result.find('Application', 'app').spec.source).toMatchObject({
    repoURL: 'registry.example/charts',
    chart: 'web',
  });
  expect(result.find('Application', 'far').spec.source).toEqual({
    repoURL: other.url,
    path: 'deploy',
    targetRevision: '^1.2',
  });
  expect(
    bootstrapOf(cluster)
      .secrets.filter(({ data }) => data.url)
      .map(({ data }) => data),
  ).toMatchObject([
    { url: { text: REPO.url }, sshPrivateKey: { from: 'generatedKey' } },
    { url: { text: other.url }, password: { location: 'git' } },
    { url: { text: 'registry.example/charts' }, enableOCI: { text: 'true' }, password: { location: 'registry' } },
  ]);
});

test('the CA bundle that MetalLB rewrites is ignored, and nothing else of that CRD', () => {
  const { fleet, cluster } = argoCluster();
  new MetalLb(cluster, 'metallb');
  expect(synth(fleet).find('Application', 'metallb').spec).toMatchObject({
    ignoreDifferences: [
      { name: 'bgppeers.metallb.io', jsonPointers: ['/spec/conversion/webhook/clientConfig/caBundle'] },
    ],
    syncPolicy: { syncOptions: ['ServerSideApply=true', 'RespectIgnoreDifferences=true'] },
  });
});

test("each unit's policy and project are the user's to set", () => {
  const { fleet, cluster, argo } = argoCluster();
  const unit = new Unit(cluster, 'shop', { namespace: 'shop' });
  object(unit, 'rbac.authorization.k8s.io/v1', 'ClusterRole', 'r');
  argo.configure(unit, { project: 'shop', automated: false, cascadeDelete: true, syncOptions: ['PruneLast=true'] });
  argo.configure(unit, {
    patches: [{ kind: 'Application', operations: [JsonPatch.add('/spec/revisionHistoryLimit', 2)] }],
  });
  expectRefusal(fleet, 'missing-reference', "addProject('shop')");
  argo.addProject('shop');
  const result = synth(fleet);
  const { metadata, spec } = result.find('Application', 'shop');
  expect([
    metadata.finalizers.length,
    spec.project,
    spec.syncPolicy.automated,
    spec.syncPolicy.syncOptions[0],
    spec.revisionHistoryLimit,
  ]).toEqual([1, 'shop', undefined, 'PruneLast=true', 2]);
  expect(result.find('AppProject', 'shop').spec).toEqual({
    sourceRepos: [REPO.url],
    destinations: [{ server: 'https://kubernetes.default.svc', namespace: 'shop' }],
    clusterResourceWhitelist: [{ group: 'rbac.authorization.k8s.io', kind: 'ClusterRole' }],
  });
});

test.each<[string, (context: ReturnType<typeof argoCluster>) => unknown]>([
  ['unsafe-cascade', ({ argo }) => argo.configure(argo, { cascadeDelete: true })],
  [
    'needs-server-side-apply',
    ({ argo, cluster }) =>
      argo.configure(new EnvoyGatewayController(cluster, 'envoy'), { syncOptions: ['ServerSideApply=false'] }),
  ],
  [
    'unsupported',
    ({ cluster }) => [
      cluster.addExisting(Ref.secret('a', 's')),
      new HelmRelease(new Unit(cluster, 'a', { namespace: 'a' }), 'web', {
        chart: chart(),
        valuesFrom: [{ kind: 'Secret', name: 's' }],
      }),
    ],
  ],
  ['engine-count', ({ cluster }) => new ArgoAppOfApps(cluster, 'second', { namespace: 'second' })],
])('%s is refused', (code, add) => {
  const context = argoCluster();
  add(context);
  expect(() => synth(context.fleet)).toThrow(`error ${code}`);
});

test('a password in the Helm values is refused', () => {
  const values = { configs: { secret: { argocdServerAdminPassword: 'x' } } };
  expectRefusal(
    () => new ArgoAppOfApps(bareCluster().cluster, 'argocd', { values }),
    'invalid-prop',
    'adminPasswordHash',
  );
});

test("a patch cannot give Argo CD's own Application the finalizer", () => {
  const { fleet, argo } = argoCluster();
  const operations = [JsonPatch.add('/metadata/finalizers', ['resources-finalizer.argocd.argoproj.io'])];
  argo.configure(argo, { patches: [{ kind: 'Application', operations }] });
  expectRefusal(fleet, 'unsafe-cascade');
});

test.each([
  [{}, ['no-effect']],
  [{ configs: { cm: { 'resource.exclusions': '' } } }, []],
])('with the values %j, Endpoints that Argo CD would leave out give %j', (values, codes) => {
  const { fleet, cluster } = bareCluster();
  new ArgoAppOfApps(cluster, 'argocd', { values });
  const subsets = [{ addresses: [{ ip: '10.0.0.9' }] }];
  object(new Unit(cluster, 'nas', { namespace: 'nas' }), 'v1', 'Endpoints', 'nas', { subsets });
  expect(synth(fleet).findings.map(({ code }) => code)).toEqual(codes);
});
