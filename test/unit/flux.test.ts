import { JsonPatch } from 'cdk8s';
import { App, Testing } from 'cdktf';
import {
  ArgoAppOfApps,
  EnvoyGateway,
  FluxBootstrap,
  GitCredentials,
  GitRepo,
  HelmRelease,
  MetalLbPool,
  NfsProvisioner,
  Ref,
  SecretValue,
  Unit,
  type ClusterProps,
  type FluxBootstrapProps,
} from 'keelson';
import { ClusterStack } from 'keelson/terraform';
import { parse } from 'yaml';
import { bareCluster, bootstrapOf, chart, expectRefusal, HOST_KEY, object, synth } from '../support/fleet';

function fluxCluster(props: FluxBootstrapProps = {}, clusterProps: Partial<ClusterProps> = {}) {
  const context = bareCluster(clusterProps);
  return {
    ...context,
    flux: new FluxBootstrap(context.cluster, 'flux', props),
    app: new Unit(context.cluster, 'app', { namespace: 'app' }),
  };
}

test('add-ons give the same objects and releases on either engine', () => {
  const [onArgo, onFlux] = [ArgoAppOfApps, FluxBootstrap].map((Engine) => {
    const { fleet, cluster } = bareCluster();
    new Engine(cluster, 'engine');
    new EnvoyGateway(cluster, 'edge', {
      pool: new MetalLbPool(cluster, 'lan', { addresses: ['192.168.1.30/32'] }),
      domain: 'lab.example',
      workload: 'DaemonSet',
    });
    new NfsProvisioner(cluster, 'nas', {
      server: 'nas.lab.example',
      path: '/export/k8s',
      storageClasses: { a: { onClaimDelete: 'delete' }, b: {} },
    });
    const result = synth(fleet);
    return {
      objects: result.objects.filter(
        ({ apiVersion, kind }) => !/argoproj|fluxcd/.test(apiVersion) && kind !== 'Namespace',
      ),
      values: ['metallb', 'envoy-gateway', 'nas'].map(result.valuesOf),
    };
  });
  expect(onArgo.objects).toHaveLength(7);
  expect(onFlux).toEqual(onArgo);
});

test('each unit waits for what it needs, and deleting one deletes nothing', () => {
  const { fleet, cluster } = fluxCluster();
  new EnvoyGateway(cluster, 'edge', { pool: new MetalLbPool(cluster, 'lan', { addresses: ['10.0.0.1'] }) });
  const result = synth(fleet);
  expect(result.find('Kustomization', 'edge').spec).toMatchObject({
    path: './gitops/oak/edge',
    dependsOn: [{ name: 'envoy-gateway' }, { name: 'lan' }, { name: 'namespaces' }],
    wait: true,
    retryInterval: '30s',
    healthCheckExprs: [{ kind: 'Gateway', current: expect.stringContaining('Programmed') }],
  });
  for (const { spec } of result.objects.filter(({ kind }) => kind === 'Kustomization')) {
    expect([spec.deletionPolicy, spec.postBuild]).toEqual(['Orphan', undefined]);
  }
  expect(result.find('Kustomization', 'flux').spec.prune).toBe(false);
  expect(result.find('Namespace', 'flux-system').metadata.annotations).toEqual({
    'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  });
});

test('a release states its identity, upgrades its CRDs and keeps a null as text', () => {
  const { fleet, cluster, app } = fluxCluster();
  cluster.addExisting(Ref.secret('app', 'more'));
  const oci = { repository: 'oci://registry.example/charts', name: 'db', version: '1.0.0+build' };
  new HelmRelease(app, 'db', {
    chart: oci,
    values: { limits: { cpu: null } },
    valuesFrom: [{ kind: 'Secret', name: 'more' }],
  });
  const { find } = synth(fleet);
  const { spec } = find('HelmRelease', 'db');
  expect(spec).toMatchObject({
    releaseName: 'db',
    targetNamespace: 'app',
    storageNamespace: 'app',
    upgrade: { crds: 'CreateReplace' },
    valuesFrom: [{ name: 'more' }, { kind: 'ConfigMap' }],
  });
  expect(parse(find('ConfigMap', spec.valuesFrom[1].name).data['values.yaml'])).toEqual({ limits: { cpu: null } });
  expect(find('OCIRepository', 'db').spec).toMatchObject({
    url: 'oci://registry.example/charts/db',
    ref: { tag: '1.0.0_build' },
  });
});

test("Flux's own release in Git is the one that Terraform installs", () => {
  const { fleet, cluster } = fluxCluster({ version: '2.7.5', namespace: 'gitops' });
  const [installed] = bootstrapOf(cluster).engine;
  expect(synth(fleet).find('HelmRelease', 'flux').spec).toMatchObject({
    releaseName: installed.name,
    storageNamespace: 'gitops',
    values: installed.values,
    chart: { spec: { version: '2.17.2' } },
  });
});

test('each repository gets the Secret that its protocol needs', () => {
  const { fleet, cluster } = fluxCluster();
  const caCertificate = '-----BEGIN CERTIFICATE-----\r\nAA==\r\n-----END CERTIFICATE-----';
  const credentials = GitCredentials.token(SecretValue.fromVariable('token'));
  new Unit(cluster, 'private', {
    namespace: 'app',
    source: { repo: GitRepo.url('https://git.example.test/a', { caCertificate, credentials }), commit: 'a'.repeat(40) },
  });
  new Unit(cluster, 'public', { source: { repo: GitRepo.url('https://git.example.test/b'), semver: '^1' } });
  const { find } = synth(fleet);
  const [own, other, ...rest] = bootstrapOf(cluster).secrets;
  expect(own.data).toMatchObject({
    identity: { from: 'generatedKey' },
    known_hosts: { text: `git.example.test ${HOST_KEY}\n` },
  });
  expect([Object.keys(other.data), rest]).toEqual([['username', 'password', 'ca.crt'], []]);
  expect(find('GitRepository', 'private').spec).toMatchObject({
    secretRef: { name: other.name },
    ref: { commit: 'a'.repeat(40) },
  });
  expect(find('GitRepository', 'public').spec).toEqual({
    url: 'https://git.example.test/b',
    ref: { semver: '^1' },
    interval: '1m',
  });
  expect(find('Kustomization', 'private').spec).toMatchObject({
    sourceRef: { name: 'private' },
    targetNamespace: 'app',
  });
});

test('with multi-tenancy a workload is confined to its namespace, and an add-on is not', () => {
  const { fleet, cluster, app } = fluxCluster({ multiTenant: true });
  new HelmRelease(app, 'web', { chart: chart() });
  new NfsProvisioner(cluster, 'nas', { server: 'nas', path: '/k8s' });
  const result = synth(fleet);
  const bindings = (name: string) =>
    result.objects.filter(({ kind, metadata }) => kind.endsWith('Binding') && metadata.name === name);
  expect(bindings('keelson-app')).toMatchObject([
    {
      kind: 'RoleBinding',
      metadata: { namespace: 'app' },
      subjects: [{ namespace: 'flux-system' }, { namespace: 'app' }],
    },
  ]);
  expect(bindings('keelson-nas')).toMatchObject([{ kind: 'ClusterRoleBinding' }]);
  expect(
    [result.find('Kustomization', 'app'), result.find('HelmRelease', 'web')].map(({ spec }) => spec.serviceAccountName),
  ).toEqual(['keelson-app', 'keelson-app']);
  // The root is applied before any namespace of ours exists.
  expect(result.files['manifests.yaml']).not.toMatch(/^ {2}namespace: app$/m);
});

test('watching one namespace moves releases there, and refuses what Flux would not see', () => {
  const { fleet, app } = fluxCluster({ watchAllNamespaces: false });
  new HelmRelease(app, 'web', { chart: chart() });
  expect(synth(fleet).find('HelmRelease', 'app.web')).toMatchObject({
    metadata: { namespace: 'flux-system' },
    spec: { releaseName: 'web', storageNamespace: 'app' },
  });
  object(app, 'notification.toolkit.fluxcd.io/v1beta3', 'Alert', 'a');
  expectRefusal(fleet, 'unsupported', 'would ignore Alert app/a');
});

test('extra health checks are added to those of the unit, and patches reach its HelmRelease', () => {
  const { fleet, flux, app } = fluxCluster();
  new HelmRelease(app, 'web', { chart: chart() });
  flux.configure(app, {
    healthChecks: [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'made' }],
    patches: [{ kind: 'HelmRelease', operations: [JsonPatch.add('/spec/driftDetection', { mode: 'enabled' })] }],
  });
  const { find } = synth(fleet);
  const { wait, healthChecks } = find('Kustomization', 'app').spec;
  expect([wait, healthChecks.map(({ kind, namespace }: any) => `${kind} ${namespace}`)]).toEqual([
    undefined,
    ['HelmRepository app', 'HelmRelease app', 'Deployment app'],
  ]);
  expect(find('HelmRelease', 'web').spec.driftDetection.mode).toBe('enabled');
});

test('a variable without a value is refused only when substitution is on', () => {
  const { fleet, flux, app } = fluxCluster();
  object(app, 'v1', 'ConfigMap', 'c', { data: { script: 'echo ${GREETING}' } });
  expect(synth(fleet).findings).toEqual([]);
  flux.configure(app, { substitute: { OTHER: 'x' } });
  expectRefusal(fleet, 'undefined-variable', 'Flux variable GREETING is not defined for "app"', '$${GREETING}');
});

test('a kind exists only if its controller does, and image automation needs a key that can push', () => {
  const automation = (context: ReturnType<typeof fluxCluster>) => (
    object(context.app, 'image.toolkit.fluxcd.io/v1', 'ImageUpdateAutomation', 'a'),
    context.fleet
  );
  const components = [
    'source-controller',
    'kustomize-controller',
    'helm-controller',
    'image-automation-controller',
  ] as const;
  expectRefusal(automation(fluxCluster()), 'missing-kind', 'ImageUpdateAutomation');
  expectRefusal(automation(fluxCluster({ components })), 'read-only-key', 'write: true');
  expect(
    synth(
      automation(fluxCluster({ components }, { repoCredentials: GitCredentials.generatedKey({ write: true }) })),
    ).dependenciesOf('app'),
  ).toContain('flux');
  expectRefusal(
    () => fluxCluster({ components: ['source-controller'] }),
    'invalid-prop',
    'lacks kustomize-controller,',
  );
});

test('a development install has controllers, and no key, Secret or sync', () => {
  const { resource } = JSON.parse(Testing.synth(new ClusterStack(new App(), fluxCluster({ sync: false }).cluster)));
  expect([Object.keys(resource), Object.keys(resource.helm_release)]).toEqual([
    ['helm_release', 'kubernetes_labels', 'terraform_data'],
    ['keelson_oak_engine', 'keelson_oak_identity_oak', 'keelson_oak_namespace_flux-system'],
  ]);
});

test('extra health checks belong to the second half of a split unit, which the first must not wait for', () => {
  const { fleet, flux, app } = fluxCluster();
  new HelmRelease(app, 'operator', { chart: chart(), provides: [Ref.apiGroup('example.test')] });
  object(app, 'example.test/v1', 'Db', 'db');
  flux.configure(app, { healthChecks: [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'db' }] });
  const { find } = synth(fleet);
  expect([
    find('Kustomization', 'app').spec.healthChecks,
    find('Kustomization', 'app-config').spec.healthChecks.length,
  ]).toEqual([undefined, 2]);
});

test("a tenant's account outlives its unit, and needs a namespace that no chart creates", () => {
  const { fleet, cluster } = fluxCluster({ multiTenant: true });
  const access = synth(fleet).objects.filter(({ metadata }) => metadata.name === 'keelson-app');
  expect(access.map(({ metadata }) => metadata.annotations['kustomize.toolkit.fluxcd.io/prune'])).toEqual(
    Array(3).fill('disabled'),
  );
  new HelmRelease(new Unit(cluster, 'base', { namespace: 'base' }), 'base', {
    chart: chart(),
    provides: [Ref.namespace('team')],
  });
  new Unit(cluster, 'team', { namespace: 'team' });
  expectRefusal(fleet, 'unsupported', 'needs the namespace "team"');
});

test('substitution is refused where Flux would not do it', () => {
  const early = fluxCluster();
  new HelmRelease(early.app, 'cni', { chart: chart(), values: { a: '${A}' }, beforeEngine: true });
  early.flux.configure(early.app, { substitute: { A: 'a' } });
  expectRefusal(early.fleet, 'unsupported', 'substitutes nothing');
  const named = fluxCluster();
  object(named.app, 'v1', 'ConfigMap', 'c-${A}');
  named.flux.configure(named.app, {
    substitute: { A: 'a' },
    healthChecks: [{ apiVersion: 'v1', kind: 'Service', name: 's' }],
  });
  expectRefusal(named.fleet, 'unsupported', 'out of names');
});

test("a patch cannot make the deletion of Flux's own Kustomization cascade", () => {
  const { fleet, cluster } = bareCluster();
  const flux = new FluxBootstrap(cluster, 'flux');
  const operations = [JsonPatch.replace('/spec/deletionPolicy', 'Delete')];
  flux.configure(flux, { patches: [{ kind: 'Kustomization', operations }] });
  expectRefusal(fleet, 'unsafe-cascade');
});
