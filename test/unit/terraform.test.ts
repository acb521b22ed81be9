import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { App, S3Backend, TerraformStack, TerraformVariable, Testing } from 'cdktf';
import { Construct } from 'constructs';
import { ArgoAppOfApps, Cluster, GitCredentials, GitRepo, HelmRelease, SecretValue, Unit } from 'keelson';
import { ClusterBootstrap, ClusterStack, TerraformState, type Connection } from 'keelson/terraform';
import { scratch } from '../support/files';
import { argoCluster, chart, expectRefusal } from '../support/fleet';

// What these stacks do to a cluster is tested in test/e2e, by Terraform itself.

const json = (stack: TerraformStack) => JSON.parse(Testing.synth(stack, true));
const addresses = (stack: TerraformStack) =>
  Object.entries<object>(json(stack).resource).flatMap(([type, resources]) =>
    Object.keys(resources).map((name) => `${type}.${name}`),
  );

function inOwnStack(cluster: Cluster, connection?: (stack: TerraformStack) => Connection) {
  const stack = new TerraformStack(new App(), 'own');
  new ClusterBootstrap(new Construct(stack, 'wrapper'), 'gitops', { cluster, connection: connection?.(stack) });
  return stack;
}

afterEach(() => jest.restoreAllMocks());

test('addresses come from the cluster and the role alone', () => {
  const { cluster } = argoCluster();
  const own = addresses(new ClusterStack(new App(), cluster));
  expect(addresses(inOwnStack(cluster))).toEqual(own);
  // Changing one of these would replace a resource in every user's state.
  expect(own).toEqual([
    'helm_release.keelson_oak_engine',
    'helm_release.keelson_oak_identity_oak',
    'helm_release.keelson_oak_merge_argocd_argocd-secret',
    'helm_release.keelson_oak_namespace_argocd',
    'helm_release.keelson_oak_reclaim',
    'helm_release.keelson_oak_root',
    'kubernetes_labels.keelson_oak_destroy_check',
    'kubernetes_secret_v1.keelson_oak_secret_argocd_keelson-argocd-secret',
    'kubernetes_secret_v1.keelson_oak_secret_argocd_keelson-git',
    'terraform_data.keelson_oak_deploy_key_revision',
    'terraform_data.keelson_oak_last_cluster',
    'tls_private_key.keelson_oak_deploy_key',
  ]);
});

test('nothing reaches a cluster before its identity is checked', () => {
  const { helm_release, kubernetes_secret_v1 } = json(new ClusterStack(new App(), argoCluster().cluster)).resource;
  const all = { ...helm_release, ...kubernetes_secret_v1 };
  const waits = (address: string): boolean =>
    address === 'keelson_oak_identity_oak' ||
    all[address]?.depends_on.some((other: string) => waits(other.split('.')[1]));
  expect(Object.keys(all).filter((address) => !waits(address))).toEqual([]);
});

test('argocd-secret is adopted before the release that made it is upgraded', () => {
  const { keelson_oak_engine: engine } = json(new ClusterStack(new App(), argoCluster().cluster)).resource.helm_release;
  expect(engine.depends_on).toContain('helm_release.keelson_oak_merge_argocd_argocd-secret');
});

test('releases come one after another: those before the engine, the engine, the root', () => {
  const { cluster } = argoCluster();
  const [storage, cni] = ['a-storage', 'cni'].map(
    (name) =>
      new HelmRelease(new Unit(cluster, name, { namespace: 'kube-system' }), name, {
        chart: chart(),
        beforeEngine: true,
      }),
  );
  storage.node.addDependency(cni);
  const releases = json(new ClusterStack(new App(), cluster)).resource.helm_release;
  const chain = [
    'release_kube-system_cni',
    'handover_kube-system_cni',
    'release_kube-system_a-storage',
    'handover_kube-system_a-storage',
    'engine',
    'root',
  ];
  for (const [index, role] of chain.slice(1).entries()) {
    expect(releases[`keelson_oak_${role}`].depends_on).toEqual([`helm_release.keelson_oak_${chain[index]}`]);
  }
});

describe('the connection', () => {
  test('is never the current context', () => {
    expectRefusal(
      () => new ClusterStack(new App(), argoCluster({ kubeContext: undefined }).cluster),
      'invalid-prop',
      'kubeContext',
    );
    jest.replaceProperty(process, 'env', { ...process.env, KUBECONFIG: join(scratch(), 'config') });
    const { provider } = json(inOwnStack(argoCluster().cluster));
    const expected = { config_context: 'oak', config_paths: [process.env.KUBECONFIG] };
    expect([provider.kubernetes[0], provider.helm[0].kubernetes]).toMatchObject([expected, expected]);
  });

  test('takes references from the same stack, and no literal secret', () => {
    const { cluster } = argoCluster();
    const stack = inOwnStack(cluster, (own) => ({
      host: 'https://api.example',
      token: new TerraformVariable(own, 'token', {}).stringValue,
    }));
    expect(json(stack).provider.kubernetes).toEqual([
      { alias: 'keelson_oak', host: 'https://api.example', token: '${var.token}' },
    ]);
    const error = expectRefusal(
      () => inOwnStack(cluster, () => ({ host: 'https://api.example', token: 'swordfish' })),
      'invalid-prop',
      'cdk.tf.json',
    );
    expect(error.message).not.toContain('swordfish');
    expectRefusal(
      () => inOwnStack(cluster, () => ({ token: 'x' }) as any),
      'invalid-prop',
      '"connection.token" does not fit',
    );
  });
});

test('two clusters fit into one stack and share its variables', () => {
  const { fleet } = argoCluster();
  const stack = new TerraformStack(new App(), 'own');
  for (const name of ['elm', 'ash']) {
    const cluster = new Cluster(fleet, name, { repo: GitRepo.github('example/fleet'), kubeContext: name });
    new ArgoAppOfApps(cluster, 'argocd', { adminPasswordHash: SecretValue.fromVariable('hash') });
    new ClusterBootstrap(stack, name, { cluster });
  }
  const { variable, provider, resource } = json(stack);
  expect([variable, provider.github.length, provider.helm.length]).toMatchObject([
    { hash: { ephemeral: true, sensitive: true } },
    1,
    2,
  ]);
  expect(Object.values<any>(resource.github_repository_deploy_key).map(({ title }) => title)).toEqual([
    'keelson ash',
    'keelson elm',
  ]);
});

test("a key of the user's own is not generated, so no key is in the state", () => {
  const { cluster } = argoCluster({
    repo: GitRepo.github('example/fleet'),
    repoCredentials: GitCredentials.privateKey(SecretValue.fromFile('~/keys/oak')),
  });
  const { resource } = json(new ClusterStack(new App(), cluster));
  expect(resource.tls_private_key).toBeUndefined();
  expect(resource.github_repository_deploy_key.keelson_oak_deploy_key.key).toContain(
    'trimspace(file(pathexpand("~/keys/oak.pub")))',
  );
});

test('the backend is set once, with a key for each stack, and lock files live outside cdktf.out', () => {
  const [outdir, directory] = [scratch(), scratch()];
  const app = new App({ outdir });
  new TerraformState(app, 'state', {
    directory,
    backend: (stack, key) => new S3Backend(stack, { bucket: 'state', key: `fleet/${key}` }),
  });
  new ClusterStack(app, argoCluster({ repo: GitRepo.github('example/fleet', { create: true }) }).cluster);
  app.synth();
  for (const name of ['oak', 'repo-example-fleet']) {
    expect(realpathSync(join(outdir, 'stacks', name))).toBe(realpathSync(join(directory, name)));
    expect(JSON.parse(readFileSync(join(directory, name, 'cdk.tf.json'), 'utf8')).terraform.backend).toEqual({
      s3: { bucket: 'state', key: `fleet/${name}` },
    });
  }
  expectRefusal(() => new TerraformState(app, 'late', {}), 'misplaced', 'before the first stack');
});

test('a cluster that would not synthesize, or that changes afterwards, gives no stack', () => {
  const { cluster } = argoCluster();
  const stack = new ClusterStack(new App(), cluster);
  new Unit(cluster, 'root');
  expect(() => json(stack)).toThrow('Declare the stack last');
  expect(() => new ClusterStack(new App(), cluster)).toThrow('duplicate-unit');
});
