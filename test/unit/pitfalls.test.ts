// Mistakes that are common when Flux, Argo CD, Helm and Terraform are wired together by hand.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { JsonPatch } from 'cdk8s';
import { App, LocalBackend, TerraformStack, Testing } from 'cdktf';
import { Construct } from 'constructs';
import {
  ArgoAppOfApps,
  Cluster,
  EnvoyGateway,
  EnvoyGatewayController,
  FluxBootstrap,
  GitCredentials,
  GitRepo,
  HelmRelease,
  Manifests,
  MetalLb,
  MetalLbPool,
  NfsProvisioner,
  Ref,
  SecretValue,
  SopsSecret,
  Unit,
  type ClusterProps,
  type FluxBootstrapProps,
} from 'keelson';
import { ClusterBootstrap, ClusterStack, TerraformState } from 'keelson/terraform';
import { parse } from 'yaml';
import { encryptedSecret, RECIPIENT } from '../support/ciphertext';
import { scratch } from '../support/files';
import {
  argoCluster,
  bareCluster,
  bootstrapOf,
  chart,
  expectRefusal,
  HOST_KEY,
  object,
  REPO,
  sketchCluster,
  synth,
} from '../support/fleet';

function fluxCluster(props: Partial<ClusterProps> = {}, fluxProps: FluxBootstrapProps = {}) {
  const context = bareCluster(props);
  return { ...context, flux: new FluxBootstrap(context.cluster, 'flux', fluxProps) };
}

const json = (stack: TerraformStack) => JSON.parse(Testing.synth(stack));
const resourcesOf = (cluster: Cluster) => json(new ClusterStack(new App(), cluster)).resource;
const addresses = (resources: Record<string, object>) =>
  Object.entries(resources).flatMap(([type, named]) => Object.keys(named).map((name) => `${type}.${name}`));
/** The objects that one of Keelson's own releases applies. */
const documentsOf = (release: any): any[] => parse(release.values[0]).documents.map((text: string) => parse(text));

describe('the bootstrap stack', () => {
  test("keeps its addresses when Flux's version, the branch and the folder change", () => {
    const moved = { repo: GitRepo.github('example/fleet', { branch: 'live' }), directory: 'eu/oak' };
    expect(addresses(resourcesOf(fluxCluster(moved, { version: '2.7.5' }).cluster))).toEqual(
      addresses(resourcesOf(fluxCluster({ repo: GitRepo.github('example/fleet') }).cluster)),
    );
  });

  test("keeps a created repository's address, and its protection, wherever the bootstrap sits", () => {
    const [plain, wrapped] = [(stack: Construct) => stack, (stack: Construct) => new Construct(stack, 'wrapper')].map(
      (wrap) => {
        const app = new App();
        const { cluster } = fluxCluster({ repo: GitRepo.github('example/fleet', { create: true }) });
        new ClusterBootstrap(wrap(new TerraformStack(app, 'own')), 'gitops', { cluster });
        return json(app.node.findChild('repo-example-fleet') as TerraformStack).resource;
      },
    );
    expect(wrapped).toEqual(plain);
    expect(Object.values(plain.github_repository)).toMatchObject([{ lifecycle: { prevent_destroy: true } }]);
  });

  describe.each([
    ['Flux', fluxCluster, 'flux-system', 'Kustomization'],
    ['Argo CD', argoCluster, 'argocd', 'Application'],
  ])('of %s', (_, create, namespace, rootKind) => {
    test('owns no namespace, commits no file, and needs no CRD at plan time', () => {
      const resources = resourcesOf(create({ repo: GitRepo.github('example/fleet', { create: true }) }).cluster);
      expect(Object.keys(resources)).toEqual([
        'github_repository_deploy_key',
        'helm_release',
        'kubernetes_labels',
        'kubernetes_secret_v1',
        'terraform_data',
        'tls_private_key',
      ]);
      expect(JSON.stringify(resources)).not.toContain('ssh_clone_url');
      const releases = resources.helm_release;
      expect(documentsOf(releases[`keelson_oak_namespace_${namespace}`])).toMatchObject([
        { kind: 'Namespace', metadata: { annotations: { 'helm.sh/resource-policy': 'keep' } } },
      ]);
      expect(documentsOf(releases.keelson_oak_root).map(({ kind }) => kind)).toContain(rootKind);
      expect(releases.keelson_oak_root.depends_on).toEqual(['helm_release.keelson_oak_engine']);
    });

    test('leaves the engine and the root to Git once they exist', () => {
      const { keelson_oak_engine, keelson_oak_root } = resourcesOf(create().cluster).helm_release;
      expect([keelson_oak_engine.lifecycle, keelson_oak_root.lifecycle]).toEqual(
        Array(2).fill({ ignore_changes: 'all' }),
      );
    });

    test('creates the namespace, then the pull secret, then the controllers', () => {
      const pullSecret = { name: 'pull', dockerConfig: SecretValue.fromFile('config.json') };
      const resources = resourcesOf(create({ imageRegistry: { registry: 'mirror.example.test', pullSecret } }).cluster);
      const secret = `keelson_oak_secret_${namespace}_pull`;
      expect(resources.kubernetes_secret_v1[secret].depends_on).toContain(
        `helm_release.keelson_oak_namespace_${namespace}`,
      );
      expect(resources.helm_release.keelson_oak_engine.depends_on).toContain(`kubernetes_secret_v1.${secret}`);
    });

    test('refuses a pull secret that nothing supplies, until it is declared as existing', () => {
      const { fleet, cluster } = create({
        imageRegistry: { registry: 'mirror.example.test', pullSecret: { name: 'pull' } },
      });
      expectRefusal(fleet, 'missing-reference', `Secret ${namespace}/pull`);
      cluster.addExisting(Ref.secret(namespace, 'pull'));
      expect(synth(fleet).findings).toEqual([]);
    });
  });

  describe('warns', () => {
    const ownKey = GitCredentials.privateKey(SecretValue.fromFile('keys/oak'));
    function warningsOf(state: ConstructorParameters<typeof TerraformState>[2], props: Partial<ClusterProps> = {}) {
      const app = new App();
      new TerraformState(app, 'state', { directory: scratch(), ...state });
      return new ClusterStack(app, fluxCluster(props).cluster).node
        .findAll()
        .flatMap(({ node }) => node.metadata)
        .filter(({ type }) => type === '@cdktf/warn')
        .map(({ data }) => data);
    }
    const backend = (stack: TerraformStack) => new LocalBackend(stack, { path: 'chosen.tfstate' });

    test('about local state, unless a backend was chosen', () => {
      expect(warningsOf({}, { repoCredentials: ownKey })).toEqual([
        expect.stringContaining('The state is the local file'),
      ]);
      expect(warningsOf({ backend }, { repoCredentials: ownKey })).toEqual([]);
    });

    test('that a generated key is in the state', () => {
      expect(warningsOf({ backend })).toEqual([expect.stringContaining('kept in the Terraform state')]);
    });
  });

  test("holds neither a password's value nor the time of the synth", () => {
    const stackAt = (now: string) => {
      jest.useFakeTimers({ now: new Date(now) });
      const { cluster } = bareCluster();
      new ArgoAppOfApps(cluster, 'argocd', { adminPasswordHash: SecretValue.fromVariable('hash') });
      return resourcesOf(cluster);
    };
    const env = jest.replaceProperty(process, 'env', { ...process.env, TF_VAR_hash: 'swordfish' });
    try {
      const resources = stackAt('2030-01-01');
      expect(stackAt('2031-02-03')).toEqual(resources);
      expect(JSON.stringify(resources)).not.toMatch(/swordfish|bcrypt\(|\btimestamp\(/);
      // The chart's own Secret would stamp the password anew on each upgrade.
      expect(parse(resources.helm_release.keelson_oak_engine.values[0]).configs.secret).toEqual({
        createSecret: false,
      });
    } finally {
      jest.useRealTimers();
      env.restore();
    }
  });

  test('loads single resources of the providers, never a whole one', () => {
    const script = "require('./lib/terraform'); console.log(Object.keys(require.cache).join('\\n'))";
    const loaded = execFileSync(process.execPath, ['--import', 'tsx', '--eval', script], {
      cwd: resolve(__dirname, '../..'),
      encoding: 'utf8',
    });
    expect(loaded).toMatch(/provider-helm.lib.release.index\.js/);
    expect(loaded).not.toMatch(/@cdktf.provider-\w+.lib.(lazy-)?index\.js/);
  });
});

describe('Git access', () => {
  test('cannot be one deploy key for two repositories', () => {
    const credentials = GitCredentials.privateKey(SecretValue.fromFile('keys/one'));
    const { fleet, cluster } = fluxCluster({ repo: GitRepo.github('example/fleet', { credentials }) });
    new Unit(cluster, 'app', { source: { repo: GitRepo.github('example/app', { credentials }) } });
    expectRefusal(fleet, 'shared-key', 'example/fleet', 'example/app');
  });

  test('trusts every type of key that a host has', () => {
    const field = (text: string) => Buffer.concat([Buffer.from([0, 0, 0, text.length]), Buffer.from(text)]);
    const ecdsa = Buffer.concat(['ecdsa-sha2-nistp256', 'nistp256', 'x'.repeat(65)].map(field)).toString('base64');
    const knownHosts = `git.example.test ${HOST_KEY}\ngit.example.test ecdsa-sha2-nistp256 ${ecdsa}\n`;
    const { cluster } = fluxCluster({ repo: GitRepo.url(REPO.url, { knownHosts }) });
    expect(bootstrapOf(cluster).secrets[0].data.known_hosts).toMatchObject({ text: knownHosts });
  });

  test('over SSH is refused without host keys', () => {
    expectRefusal(() => synth(fluxCluster({ repo: GitRepo.url(REPO.url) }).fleet), 'invalid-prop', 'ssh-keyscan');
  });
});

test.each([
  ['one folder', 'elm', 'clusters/main', 'shared-path'],
  ['one name', 'oak', 'clusters/other', 'duplicate-cluster'],
])('two clusters with %s are refused', (_, name, directory, code) => {
  const { fleet } = fluxCluster({ directory: 'clusters/main' });
  expectRefusal(() => {
    new FluxBootstrap(new Cluster(new Construct(fleet, 'group'), name, { repo: REPO, directory }), 'flux');
    synth(fleet);
  }, code);
});

describe('on Flux', () => {
  test("a controller of Flux's own release cannot also be an object in Git", () => {
    const withDeployment = (name: string, namespace = 'flux-system') => {
      const { fleet, cluster } = fluxCluster({ suppress: [{ code: 'missing-field', reason: 'A sketch.' }] });
      object(new Unit(cluster, 'mine', { namespace }), 'apps/v1', 'Deployment', name);
      return fleet;
    };
    expectRefusal(withDeployment('source-controller'), 'two-owners', 'Deployment flux-system/source-controller');
    expect(synth(withDeployment('source-controller', 'other')).findings).toEqual([]);
    expect(synth(withDeployment('image-reflector-controller')).findings).toEqual([]);
  });

  test('a pool beside its chart gets a Kustomization of its own, which waits and retries', () => {
    const { fleet, cluster } = fluxCluster();
    const unit = new Unit(cluster, 'lb', { namespace: 'lb' });
    new HelmRelease(unit, 'lb', { chart: chart('lb'), provides: [Ref.apiGroup('metallb.io')] });
    object(unit, 'metallb.io/v1beta1', 'IPAddressPool', 'lan', { spec: { addresses: ['10.9.0.0/28'] } });
    const { files, find } = synth(fleet);
    expect(files['lb/manifests.yaml']).not.toContain('IPAddressPool');
    expect(files['lb-config/manifests.yaml']).toContain('IPAddressPool');
    expect(find('Kustomization', 'lb').spec.wait).toBe(true);
    expect(find('Kustomization', 'lb-config').spec).toMatchObject({
      dependsOn: expect.arrayContaining([{ name: 'lb' }]),
      retryInterval: '30s',
    });
  });

  test('deletion cascades where it is asked for, but never through Flux itself', () => {
    const { fleet, cluster, flux } = fluxCluster();
    flux.configure(new Unit(cluster, 'shop'), { cascadeDelete: true });
    const { find } = synth(fleet);
    expect(['shop', 'flux-system'].map((name) => find('Kustomization', name).spec.deletionPolicy)).toEqual([
      'Delete',
      'Orphan',
    ]);
    flux.configure(flux, { cascadeDelete: true });
    expectRefusal(fleet, 'unsafe-cascade', 'uninstall itself');
  });

  test('the age key is created where and as Flux reads it, and the root holds no ciphertext', () => {
    const { fleet, cluster } = fluxCluster(
      { ageKey: { recipient: RECIPIENT, privateKey: SecretValue.fromFile('cluster.key') } },
      { namespace: 'gitops' },
    );
    const file = join(scratch(), 'db.enc.yaml');
    writeFileSync(file, encryptedSecret());
    new SopsSecret(new Unit(cluster, 'shop', { namespace: 'shop' }), 'db', { file });
    const { files, find } = synth(fleet);
    const { metadata, spec } = find('Kustomization', 'shop');
    const secret = bootstrapOf(cluster).secrets.find(({ name }) => name === spec.decryption.secretRef.name)!;
    expect([secret.namespace, metadata.namespace]).toEqual(['gitops', 'gitops']);
    expect(secret.data['identity.agekey']).toMatchObject({ location: 'cluster.key' });
    expect(parse(files['kustomization.yaml']).resources).toEqual(['manifests.yaml']);
    expect(files['manifests.yaml']).not.toContain('ENC[');
  });

  test('an existing age key cannot be in another namespace', () => {
    const existingSecret = { name: 'keys', key: 'age.agekey', namespace: 'default' };
    expectRefusal(
      () => fluxCluster({ ageKey: { recipient: RECIPIENT, existingSecret } }),
      'invalid-prop',
      'existingSecret.namespace',
    );
  });

  test('a pathPattern stays text, and is refused where substitution would fail on it', () => {
    const pathPattern = '${.PVC.namespace}/${.PVC.name}';
    const withNfs = (patches?: any) => {
      const context = fluxCluster();
      const props = { server: 'nas', path: '/k8s', storageClasses: { nfs: { pathPattern } }, patches };
      return { ...context, nas: new NfsProvisioner(context.cluster, 'nas', props) };
    };
    const { fleet, flux, nas } = withNfs();
    expect(synth(fleet).find('StorageClass', 'nfs').parameters.pathPattern).toBe(pathPattern);
    flux.configure(nas, { substitute: { A: 'a' } });
    expectRefusal(fleet, 'undefined-variable', 'is no variable that it can read');

    const annotations = { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' };
    const exempt = withNfs([
      { kind: 'StorageClass', operations: [JsonPatch.add('/metadata/annotations', annotations)] },
    ]);
    exempt.flux.configure(exempt.nas, { substitute: { A: 'a' } });
    expect(synth(exempt.fleet).findings).toEqual([]);
  });

  test.each([
    ['${.x}', false],
    ['$$${.x}', false],
    ['${}', false],
    ['$${.x}', true],
    ['${A} ${#A}', true],
  ])('the Helm value %s passes substitution: %s', (text, passes) => {
    const { fleet, cluster, flux } = fluxCluster();
    const unit = new Unit(cluster, 'app', { namespace: 'app' });
    new HelmRelease(unit, 'web', { chart: chart(), values: { text } });
    flux.configure(unit, { substitute: { A: 'a' } });
    if (passes) expect(synth(fleet).findings).toEqual([]);
    else expectRefusal(fleet, 'undefined-variable', 'Write "$${"');
  });
});

describe('on Argo CD', () => {
  test.each([
    [{ 'resource.customizations.health.argoproj.io_Application': null }, ['waves-do-not-wait']],
    [{ create: false }, ['waves-do-not-wait']],
    [{ 'resource.customizations.health.argoproj.io_Application': 'return { status = "Healthy" }' }, []],
  ])('the settings %j give the warnings %j', (cm, codes) => {
    const { fleet, cluster } = bareCluster();
    new ArgoAppOfApps(cluster, 'argocd', { values: { configs: { cm } } });
    expect(synth(fleet).codes).toEqual(codes);
  });

  test("Envoy Gateway's CRDs are applied server-side, from the chart of the controller's own version", () => {
    const { fleet, cluster } = argoCluster();
    new EnvoyGatewayController(cluster, 'envoy', { chart: { version: 'v9.9.9' } });
    const { metadata, spec } = synth(fleet).find('Application', 'envoy');
    expect(spec.syncPolicy.syncOptions).toContain('ServerSideApply=true');
    expect(metadata.annotations['argocd.argoproj.io/compare-options']).toBe('ServerSideDiff=true');
    expect([spec.source.targetRevision, spec.source.helm]).toEqual(['v9.9.9', { releaseName: 'envoy-gateway' }]);
  });

  test("a CRD and Argo CD's own namespace outlive their Applications", () => {
    const { fleet, cluster, argo } = argoCluster();
    const unit = new Unit(cluster, 'crds');
    new Manifests(unit, 'widget', { file: join(__dirname, '../support/schema/widget-crd.yaml') });
    argo.configure(unit, { cascadeDelete: true });
    const kept = synth(fleet).objects.filter(({ kind }) => ['Namespace', 'CustomResourceDefinition'].includes(kind));
    expect(kept.map(({ metadata }) => metadata.annotations['argocd.argoproj.io/sync-options'])).toEqual(
      Array(2).fill('Prune=false,Delete=false'),
    );
  });
});

test('Terraform gets an OCI chart as its parent path, with the scheme', () => {
  const { cluster } = argoCluster();
  new HelmRelease(new Unit(cluster, 'cni', { namespace: 'cni' }), 'cni', {
    chart: { ...chart(), repository: 'oci://registry.example/charts/' },
    beforeEngine: true,
  });
  expect(resourcesOf(cluster).helm_release.keelson_oak_release_cni_cni).toMatchObject({
    repository: 'oci://registry.example/charts',
    chart: 'web',
    version: '1.0.0',
  });
});

describe('a shared address', () => {
  const SHARED = { 'metallb.io/allow-shared-ip': 'dns' };
  const FIXED = { ...SHARED, 'metallb.io/loadBalancerIPs': '10.9.0.1' };
  const local = (selector: object) => ({ externalTrafficPolicy: 'Local', selector });
  function sharing(annotations: object, ...specs: object[]) {
    const { fleet, cluster } = sketchCluster();
    new MetalLb(cluster, 'metallb');
    const pool = new MetalLbPool(cluster, 'lan', { addresses: ['10.9.0.1'] });
    const unit = new Unit(cluster, 'app', { namespace: 'app' });
    specs.forEach((spec, index) =>
      object(unit, 'v1', 'Service', `s${index}`, {
        metadata: { annotations },
        spec: { type: 'LoadBalancer', ...spec },
      }),
    );
    return { fleet, cluster, pool };
  }

  test.each([
    ['the same pods', local({ a: 'x', b: 'y' }), local({ b: 'y', a: 'x' })],
    ['the Cluster policy', { selector: { app: 'a' } }, { externalTrafficPolicy: 'Cluster', selector: { app: 'b' } }],
  ])('works with %s', (_, first, second) => {
    for (const annotations of [FIXED, SHARED])
      expect(synth(sharing(annotations, first, second).fleet).findings).toEqual([]);
  });

  test.each([
    ['other pods', local({ app: 'b' })],
    ['the Cluster policy', { selector: { app: 'a' } }],
  ])('is refused between a Local Service and one with %s', (_, second) => {
    expectRefusal(sharing(FIXED, local({ app: 'a' }), second).fleet, 'address-taken', 'externalTrafficPolicy Local');
    expectRefusal(sharing(SHARED, local({ app: 'a' }), second).fleet, 'pool-exhausted', '2 IPv4 addresses');
  });

  test("is refused with a gateway, until its proxy's policy is Cluster", () => {
    const withGateway = (...more: JsonPatch[]) => {
      const { fleet, cluster, pool } = sharing(FIXED, {});
      const operations = [JsonPatch.add('/spec/provider/kubernetes/envoyService/annotations', FIXED), ...more];
      new EnvoyGateway(cluster, 'edge', { pool, patches: [{ kind: 'EnvoyProxy', operations }] });
      return fleet;
    };
    expectRefusal(withGateway(), 'address-taken', 'externalTrafficPolicy Local');
    const policy = JsonPatch.add('/spec/provider/kubernetes/envoyService/externalTrafficPolicy', 'Cluster');
    expect(synth(withGateway(policy)).findings).toEqual([]);
  });
});

test.each([
  ['retain', 'Retain', { onDelete: 'retain', archiveOnDelete: 'true' }],
  ['archive', 'Delete', { archiveOnDelete: 'true' }],
  ['delete', 'Delete', { onDelete: 'delete', archiveOnDelete: 'false' }],
] as const)('no setting of an NFS class contradicts onClaimDelete: %s', (onClaimDelete, reclaimPolicy, parameters) => {
  const { fleet, cluster } = argoCluster();
  new NfsProvisioner(cluster, 'nas', { server: 'nas', path: '/k8s', storageClasses: { nfs: { onClaimDelete } } });
  const found = synth(fleet).find('StorageClass', 'nfs');
  expect([found.reclaimPolicy, found.parameters]).toEqual([reclaimPolicy, parameters]);
});

test.each(['1.1', '1.2'] as const)('Helm values mean the same in YAML %s, whoever installs them', (version) => {
  const values = { texts: ['on', 'no', '0755', '0o755', '2031-01-02'], mode: 0o755 };
  const [argo, flux] = [argoCluster(), fluxCluster()];
  for (const { cluster } of [argo, flux])
    new HelmRelease(new Unit(cluster, 'cni', { namespace: 'cni' }), 'cni', {
      chart: chart(),
      values,
      beforeEngine: true,
    });
  const release = synth(flux.fleet)
    .files['cni/manifests.yaml'].split(/^---$/m)
    .find((text) => text.includes('kind: HelmRelease'))!;
  expect([
    parse(synth(argo.fleet).find('Application', 'cni').spec.source.helm.values, { version }),
    parse(release, { version }).spec.values,
    parse(resourcesOf(argo.cluster).helm_release.keelson_oak_release_cni_cni.values[0], { version }),
  ]).toEqual([values, values, values]);
});

test('a free-form custom resource keeps every field, in its own spelling', () => {
  const { fleet, cluster } = argoCluster();
  const unit = new Unit(cluster, 'app', { namespace: 'app' });
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  object(unit, 'apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'bags.example.test', {
    spec: {
      group: 'example.test',
      scope: 'Namespaced',
      names: { kind: 'Bag', plural: 'bags' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  const spec = { repoURL: 'a', snake_case: { 'Dashed-Key': [{ IPs: 1 }] } };
  object(unit, 'example.test/v1', 'Bag', 'b', { spec });
  expect(synth(fleet).find('Bag', 'b').spec).toEqual(spec);
});
