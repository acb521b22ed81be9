// discover, doctor, status and globs, against a real API server and a real Git host.
import { readFileSync } from 'node:fs';
import { GiteaRepository } from '../../lib/io/git/gitea-api';
import { upstreamDocuments } from '../../scripts/upstream';
import { createSshKey, OWNER, PASSWORD, startGitea, type Gitea } from '../lab/gitea';
import { startKube, type Kube } from '../lab/kube';
import { Kubelet } from '../lab/kubelet';
import { eventually, step, useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { configMap, namespace, object } from '../lab/repository';
import { ENC, encrypted, RECIPIENT } from '../support/ciphertext';
import { leaks } from '../support/files';
import { parseDocuments } from '../support/fleet';

const INVENTORY = 'clusters/inventory.json';
const lab = useLab();
let kube: Kube, gitea: Gitea, kubeconfig: any;
let projects = 0;

beforeAll(async () => {
  [kube, gitea] = await Promise.all([startKube(lab, 'oak'), startGitea(lab)]);
  new Kubelet(lab, kube);
  lab.env.SSL_CERT_FILE = lab.env.NODE_EXTRA_CA_CERTS = gitea.tls.certFile;
  await gitea.createRepo('fleet');
  kubeconfig = JSON.parse(readFileSync(kube.kubeconfig, 'utf8'));
});

/** Its login comes from an exec plug-in, by a path relative to the kubeconfig. */
function projectWith(code: string, token = kube.token, contexts: string[] = []) {
  const project = new Project(lab, `project-${++projects}`, {
    'clusters/index.ts': `import * as k from 'keelson';
export const fleet = new k.Fleet();
const repo = k.GitRepo.url('https://git.example.test/fleet', { pushUrl: '${gitea.sshUrl('fleet')}' });
const oak = () => new k.FluxBootstrap(new k.Cluster(fleet, 'oak', { repo, kubeContext: 'oak' }), 'flux');
${code}`,
  });
  const credential = JSON.stringify({
    apiVersion: 'client.authentication.k8s.io/v1',
    kind: 'ExecCredential',
    status: { token },
  });
  lab.write(`kube-${projects}/login`, `#!/bin/sh\ntest -n "$KUBERNETES_EXEC_INFO" && echo '${credential}'\n`, 0o755);
  const users = [
    { name: 'oak', user: { exec: { apiVersion: 'client.authentication.k8s.io/v1', command: './login' } } },
  ];
  const more = contexts.map((name) => ({ name, context: { cluster: 'oak', user: 'oak' } }));
  const own = lab.write(
    `kube-${projects}/config`,
    `\ufeff${JSON.stringify({ ...kubeconfig, users, contexts: [...kubeconfig.contexts, ...more] })}`,
  );
  Object.assign(project.env, gitea.asOwner, { KUBECONFIG: [own, 'absent', kube.kubeconfig].join(':') });
  return project;
}

test('discover writes an inventory from each source, without a credential, and synth reads it', async () => {
  const project = projectWith(
    "for (const { name, ...props } of k.readInventory()) new k.FluxBootstrap(new k.Cluster(fleet, name, { ...props, repo }), 'flux');",
    kube.token,
    ['kind-dev', 'gke_shop_europe-west1_dev'],
  );
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const spec = {
    group: 'container.cnrm.cloud.google.com',
    scope: 'Namespaced',
    names: { kind: 'ContainerCluster', plural: 'containerclusters' },
    versions: [{ name: 'v1beta1', served: true, storage: true, schema }],
  };
  await kube.apply([
    namespace('fleet'),
    object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `containerclusters.${spec.group}`, undefined, {
      spec,
    }),
  ]);
  await kube.crdsEstablished();
  const described = configMap('edge', 'fleet', {
    'kubeconfig.yaml': JSON.stringify({ ...kubeconfig, 'current-context': 'edge-admin' }),
  });
  await kube.apply([
    { ...described, metadata: { ...described.metadata, labels: { stage: 'canary' } } },
    configMap('kube-root-ca.crt', 'fleet'),
    object(`${spec.group}/v1beta1`, 'ContainerCluster', 'big', 'fleet', {
      spec: { location: 'us-east1', masterAuth: { password: { value: kube.token } } },
    }),
  ]);
  const discover = async (...args: string[]) =>
    expect(await project.keelson('cluster', 'discover', ...args)).toMatchObject({ status: 0 });
  await discover();
  project.edit(INVENTORY, '"provider": "kind"', '"provider": "kind", "team": "mine"');
  await discover('--from', 'configmaps', '--context', 'oak', '--namespace', 'fleet');
  await discover('--from', 'config-connector', '--context', 'oak');
  await discover('--prune');
  expect(
    JSON.parse(project.read(INVENTORY)).clusters.map(({ name, kubeContext, labels }: any) => [
      name,
      kubeContext,
      labels,
    ]),
  ).toEqual([
    ['big', 'gke_fleet_us-east1_big', { provider: 'gke', project: 'fleet', location: 'us-east1' }],
    ['dev', 'kind-dev', { provider: 'kind', team: 'mine' }],
    [
      'dev-gke-shop-europe-west1-dev',
      'gke_shop_europe-west1_dev',
      { provider: 'gke', project: 'shop', location: 'europe-west1' },
    ],
    ['edge', 'edge-admin', { stage: 'canary' }],
    ['oak', 'oak', {}],
  ]);
  expect(leaks({ inventory: project.read(INVENTORY) }, kube.token)).toEqual([]);
  const inventory = project.read(INVENTORY);
  await kube.apply([configMap('twin', 'fleet', { context: 'edge-admin' })]);
  expect(
    await project.keelson('cluster', 'discover', '--from', 'configmaps', '--context', 'oak', '--namespace', 'fleet'),
  ).toMatchObject({ status: 1, stderr: expect.stringContaining('"edge" and "twin"') });
  const users = [{ name: 'oak', user: { tokenFile: lab.write('token', `${kube.token}\n`) } }];
  project.env.KUBECONFIG = lab.write('with-token-file', JSON.stringify({ ...kubeconfig, users }));
  await discover('--from', 'config-connector', '--context', 'oak');
  project.env.KUBECONFIG = undefined;
  expect([(await project.keelson('cluster', 'discover', '--prune')).status, project.read(INVENTORY)]).toEqual([
    1,
    inventory,
  ]);
  expect((await project.keelson('synth')).status).toBe(0);
  expect(project.read('gitops/edge/README.md')).toContain('# edge');
});

test('doctor names each failure with its fix', async () => {
  expect(await projectWith('oak();').keelson('doctor')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('oak: runs Kubernetes 1.34.3'),
  });

  await kube.apply([object('v1', 'ServiceAccount', 'nobody', 'default')]);
  const code = `const unit = new k.Unit(oak().cluster, 'web', { namespace: 'web' });
new k.BootstrapSecret(unit, 'db', { data: { a: k.SecretValue.fromVariable('db') } });
new k.HelmRelease(unit, 'web', { chart: { repository: 'https://charts.example.test', name: 'web', version: '1.0.0' } });
new k.FluxBootstrap(new k.Cluster(fleet, 'elm', { repo, kubeContext: 'absent' }), 'flux');`;
  const project = projectWith(code, (await kube.kubectl(['create', 'token', 'nobody'])).trim());
  const charts = { 'web 1.0.0 charts.example.test': { resolved: '1.0.0', kubeVersion: '>= 1.40.0-0', keys: {} } };
  project.write('keelson.lock', JSON.stringify({ version: 1, releases: {}, charts, crds: {}, folders: {}, globs: {} }));
  project.env.TERRAFORM_BINARY_NAME = 'absent';
  const { status, stdout } = await project.keelson('doctor');
  expect([status, [...stdout.matchAll(/^failed +(.*)\n +\S/gm)].map(([, line]) => line)]).toEqual([
    1,
    [
      'absent: is not on PATH, or does not start',
      'TF_VAR_db: is not set',
      'oak: web 1.0.0 needs Kubernetes >= 1.40.0-0',
      'oak: does not let you do everything',
      'elm: The kubeconfig has no context "absent".',
    ],
  ]);
  expect((await project.keelson('cluster', 'discover', '--context', 'absent')).output).toContain('error unreachable');
});

test('status gives the DNS record and the classes, and its probe leaves nothing and takes no volume', async () => {
  const project = projectWith('oak();');
  await kube.apply(
    (upstreamDocuments('gateway-helm', 'crds.yaml') as any[]).filter(({ spec }) =>
      ['Gateway', 'HTTPRoute'].includes(spec.names?.kind),
    ),
  );
  await kube.crdsEstablished();
  const storageClass = (name: string, more = {}) =>
    object('storage.k8s.io/v1', 'StorageClass', name, undefined, { provisioner: 'example.test/lab', ...more });
  const listeners = [{ name: 'http', port: 80, protocol: 'HTTP', hostname: '*.lab.example' }];
  await kube.apply([
    object('gateway.networking.k8s.io/v1', 'Gateway', 'edge', 'default', {
      spec: { gatewayClassName: 'edge', listeners },
    }),
    storageClass('fast'),
    storageClass('local', { volumeBindingMode: 'WaitForFirstConsumer' }),
    storageClass('static'),
    object('v1', 'PersistentVolume', 'precious', undefined, {
      spec: {
        storageClassName: 'static',
        capacity: { storage: '1Ti' },
        accessModes: ['ReadWriteOnce'],
        hostPath: { path: '/nowhere' },
      },
    }),
  ]);
  await kube.call('PATCH', '/apis/gateway.networking.k8s.io/v1/namespaces/default/gateways/edge/status', {
    status: { addresses: [{ value: '192.168.1.30' }] },
  });
  await project.keelson('publish');
  const { status, stdout } = await project.keelson('status', 'oak', '--probe');
  expect([status, stdout]).toEqual([
    1,
    expect.stringContaining('Blocked by flux-system: the engine is not running there'),
  ]);
  expect(stdout).toContain('DNS record to create: *.lab.example A 192.168.1.30');
  expect(stdout).toMatch(/fast .* bound: .*\nlocal .* failed: it binds on a node.*\nstatic .* skipped: /);
  await eventually('the clean-up', async () => (await kube.list('/api/v1/persistentvolumeclaims')).length === 0, 20);
  const volumes = await kube.list('/api/v1/persistentvolumes');
  expect(
    volumes.map(({ spec }) => [spec.storageClassName, spec.persistentVolumeReclaimPolicy, spec.claimRef !== undefined]),
  ).toEqual([
    ['static', 'Retain', false],
    ['fast', 'Delete', true],
  ]);
});

test('lock resolves a glob in a Git repository and in an OCI artifact', async () => {
  const packages = new Project(lab, 'packages', { 'apps/a/x.yaml': '', 'apps/b/deep/x.yaml': '', 'apps/notes.md': '' });
  Object.assign(packages.env, gitea.asOwner);
  await gitea.createRepo('packages');
  const commit = await packages.push(gitea.sshUrl('packages'));
  const image = `oci://${gitea.host}/${OWNER}/bundle`;
  await packages.run(
    'flux',
    'push',
    'artifact',
    `${image}:1.2.0`,
    '--path=apps',
    '--source=lab',
    '--revision=1',
    `--creds=${OWNER}:${PASSWORD}`,
  );
  const project = projectWith(`const cluster = new k.Cluster(fleet, 'oak', { repo });
new (class extends k.Engine { render = () => ({ rootObjects: [], keepAnnotations: {}, bootstrapObjects: [], secrets: [], findings: [] }) })(cluster, 'engine', {});
const source = k.GitRepo.url('https://git.example.test/packages', { pushUrl: '${gitea.sshUrl('packages')}' });
new k.Rollout(fleet, 'git', { package: { repo: source, commit: '${commit}', path: 'apps/*' } });
new k.Rollout(fleet, 'oci', { package: { image: '${image}', semver: '^1', path: '*' } });`);
  expect(await project.keelson('lock')).toMatchObject({ status: 0, stderr: '' });
  expect((await project.keelson('graph', 'oak')).stdout.match(/(?<=\[")[-\w]+/g)).toEqual([
    'engine',
    'git-a',
    'git-b',
    'oci-a',
    'oci-b',
  ]);
});

test("doctor tells that Envoy Gateway's chart would replace the standard Gateway API", async () => {
  const group = 'gateway.networking.k8s.io';
  const annotations = { [`${group}/channel`]: 'standard', 'api-approved.kubernetes.io': 'unapproved' };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
  const spec = { group, scope: 'Cluster', names: { kind: 'GatewayClass', plural: 'gatewayclasses' }, versions };
  await kube.apply([
    object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `gatewayclasses.${group}`, undefined, {
      metadata: { annotations },
      spec,
    }),
  ]);
  const existing = `cluster.addExisting(k.Ref.apiGroup('${group}'), k.Ref.apiGroup('gateway.envoyproxy.io'));`;
  const withCrds = (crds: boolean) =>
    projectWith(
      `const { cluster } = oak(); ${crds ? '' : existing} new k.EnvoyGatewayController(cluster, 'envoy', { crds: ${crds} });`,
    ).keelson('doctor');
  expect(await withCrds(true)).toMatchObject({ status: 1, stdout: expect.stringContaining('standard CRDs') });
  expect(await withCrds(false)).toMatchObject({ status: 0 });
});

test('Gitea gets a key once, again for other rights, and loses no other key', async () => {
  await gitea.createRepo('keys');
  const { sha1 } = await gitea.call('POST', `/api/v1/users/${OWNER}/tokens`, {
    name: 'keys',
    scopes: ['write:repository'],
  });
  const replaced = jest.replaceProperty(process, 'env', { ...process.env, TOKEN: sha1 });
  const place = { baseUrl: `https://${gitea.host}/`, owner: OWNER, name: 'keys', caCertificate: gitea.tls.cert };
  const repository = new GiteaRepository(place as any, 'TOKEN');
  const [first, second] = [await createSshKey(lab, 'first'), await createSshKey(lab, 'second')];
  const answers = [
    await repository.register('keelson oak', first.publicKey, false),
    await repository.register('keelson oak', first.publicKey, false),
    await repository.register('keelson oak', first.publicKey, true),
    await repository.register('keelson oak', second.publicKey, false),
  ];
  replaced.restore();
  const keys = await gitea.call('GET', `/api/v1/repos/${OWNER}/keys/keys`);
  expect(keys.map(({ key, read_only }: any) => [key.split(' ')[1], read_only])).toEqual([
    [first.publicKey.split(' ')[1], false],
    [second.publicKey.split(' ')[1], true],
  ]);
  expect(answers).toEqual([[], undefined, [], [keys[0].title]]);
});

// The test writes what Flux's controllers were seen to write.
describe("with a tenant whose key is not registered, and a failed upgrade's objects", () => {
  const REFUSED = 'ssh: handshake failed: ssh: unable to authenticate';
  let project: Project, publicKey: string;

  async function setStatus(type: string, namespace: string, name: string, ready: object, rest = {}) {
    const condition = { type: 'Ready', status: 'True', reason: 'Fine', message: '', observedGeneration: 1, ...ready };
    const conditions = [{ ...condition, lastTransitionTime: new Date().toISOString() }];
    const [plural, group] = type.split(' ');
    await kube.call('PATCH', `/apis/${group}/namespaces/${namespace}/${plural}/${name}/status`, {
      status: { observedGeneration: 1, conditions, ...rest },
    });
  }

  beforeAll(async () => {
    await Promise.all(['team', 'platform'].map(gitea.createRepo));
    const key = await createSshKey(lab, 'team');
    publicKey = key.publicKey.split(' ', 2).join(' ');
    project = projectWith(`const cluster = new k.Cluster(fleet, 'oak', {
  repo: k.GitRepo.url('https://git.example.test/platform', { pushUrl: '${gitea.sshUrl('platform')}' }),
  kubeContext: 'oak',
  labels: { environment: 'dev' },
  ageKey: { recipient: '${RECIPIENT}', privateKey: k.SecretValue.fromFile('absent.agekey') },
});
new k.FluxBootstrap(cluster, 'flux');
const team = k.GitRepo.gitea('${gitea.sshUrl('team')}', { knownHosts: ${JSON.stringify(gitea.knownHosts)} });
new k.Tenant(cluster, 'team', { repo: team, path: 'deploy', keys: 'team.enc.yaml' });`);
    const entries = `stringData:\n  identity: ${ENC}\n  known_hosts: ${ENC}`;
    project.write('team.enc.yaml', encrypted(`apiVersion: v1\nkind: Secret\nmetadata: { name: team }\n${entries}`));
    project.write('versions.yaml', 'dev:\n  shop: 2\nprod:\n  shop: 1\n');
    expect(await project.keelson('synth')).toMatchObject({ status: 0 });
    const commit = await project.push(gitea.sshUrl('platform'));

    const kinds = ['Kustomization', 'GitRepository', 'HelmRelease'];
    await kube.apply([
      ...(upstreamDocuments('flux2', 'crds.yaml') as any[]).filter(({ spec }) => kinds.includes(spec.names.kind)),
      ...['flux-system', 'shop'].map((name) => namespace(name)),
    ]);
    await kube.crdsEstablished();
    const syncs = parseDocuments(project.read('gitops/oak/manifests.yaml')).filter(({ kind }) => kinds.includes(kind));
    const [chartRef, involvedObject] = [
      { kind: 'OCIRepository', name: 'shop' },
      { kind: 'GitRepository', name: 'team', namespace: 'flux-system' },
    ];
    await kube.apply([
      ...syncs,
      object('v1', 'Secret', 'team', 'flux-system', { stringData: { identity: readFileSync(key.file, 'utf8') } }),
      object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'shop', 'shop', { spec: { interval: '1h', chartRef } }),
      ...[
        ['AuthenticationFailed', 'secret not found'],
        ['GitOperationFailed', REFUSED],
      ].map(([reason, message], index) =>
        object('v1', 'Event', `team.${index}`, 'flux-system', { type: 'Warning', reason, message, involvedObject }),
      ),
    ]);
    for (const { metadata } of syncs.filter(({ kind }) => kind === 'Kustomization'))
      await setStatus(
        'kustomizations kustomize.toolkit.fluxcd.io/v1',
        'flux-system',
        metadata.name,
        {},
        {
          lastAppliedRevision: `main@sha1:${commit}`,
        },
      );
    const root = ['kustomization', 'flux-system', '--namespace=flux-system'];
    await kube.kubectl(['annotate', ...root, 'meta.helm.sh/release-name=keelson-root']);
    const refused = { status: 'False', reason: 'GitOperationFailed', message: REFUSED };
    await setStatus('gitrepositories source.toolkit.fluxcd.io/v1', 'flux-system', 'team', refused);
    const inventory = {
      entries: ['shop_deployed__ConfigMap', 'shop_reader_rbac.authorization.k8s.io_ClusterRole'].map((id) => ({
        id,
        v: 'v1',
      })),
    };
    await setStatus('helmreleases helm.toolkit.fluxcd.io/v2', 'shop', 'shop', {}, { inventory });

    const marks = (more = {}) => ({
      labels: { 'helm.toolkit.fluxcd.io/name': 'shop', 'helm.toolkit.fluxcd.io/namespace': 'shop' },
      annotations: { 'meta.helm.sh/release-name': 'shop', ...more },
    });
    const map = (name: string, more = {}) => object('v1', 'ConfigMap', name, 'shop', { metadata: marks(more) });
    await kube.apply([map('copied-by-an-operator')]);
    await kube.apply(
      [
        ...[map('deployed'), map('stray'), map('kept', { 'helm.sh/resource-policy': 'keep' })],
        object('rbac.authorization.k8s.io/v1', 'ClusterRole', 'reader', undefined, { metadata: marks() }),
        object('v1', 'Namespace', 'extra', undefined, { metadata: marks() }),
      ],
      '--field-manager=helm-controller',
    );
  });

  step('--explain says the cause once, with the key to register, and doctor tries that key too', async () => {
    const { stdout } = await project.keelson('status', '--explain', 'team');
    expect(stdout.split(REFUSED)).toHaveLength(2);
    expect(stdout).not.toContain('secret not found');
    for (const output of [stdout, (await project.keelson('doctor', '--no-terraform')).stdout])
      expect(output).toContain(`/${OWNER}/team/settings/keys:\n        ${publicKey}`);
  });

  step('the tenant does not hold up a promotion', async () => {
    const promoted = await project.keelson('promote', 'shop', '--from', 'dev', '--to', 'prod', '--healthy');
    expect(promoted).toMatchObject({ status: 0, output: expect.stringContaining('shop 1 -> 2') });
  });

  step('status notes code that is not pushed, and names what Helm has lost track of', async () => {
    project.edit('clusters/index.ts', "path: 'deploy'", "path: 'other'");
    const status = await project.keelson('status');
    expect(status.output).toMatch(/Blocked by team[^]*Your code differs from the branch/);
    expect([...status.stdout.matchAll(/warning stray-object.*\n.*\n +(.*)/g)].map(([, fix]) => fix).sort()).toEqual([
      'Deleting it may delete data. If you need none of that, run: kubectl --context oak delete namespace extra',
      'To delete it, run: kubectl --context oak --namespace shop delete configmap stray',
    ]);
  });
});
