// The life of clusters/homelab.ts, from an empty cluster through upgrades and rotations to destroy and back.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CHART_PINS } from '../../lib/model/charts/chart-pins';
import { Argo } from '../lab/argo';
import { publishCharts, sampleChart, upstreamChart } from '../lab/charts';
import { startGitea, type Gitea } from '../lab/gitea';
import { GITHUB_TOKEN, startGitHub } from '../lab/github';
import { startKube, type Kube } from '../lab/kube';
import { Kubelet } from '../lab/kubelet';
import { eventually, step, useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { useLocalProviders } from '../lab/terraform';
import { leaks, readTree } from '../support/files';
import { HOMELAB_FILES } from '../support/homelab';

const HOMELAB = 'clusters/homelab.ts';
const UNITS = ['root', 'namespaces', 'argocd', 'envoy-gateway', 'metallb', 'nas', 'lan', 'edge', 'edge-argocd', 'shop'];
const POOL = '/apis/metallb.io/v1beta1/namespaces/metallb-system/ipaddresspools/lan';

const lab = useLab();
let kube: Kube, kubelet: Kubelet, gitea: Gitea, argo: Argo, project: Project;
let github: Awaited<ReturnType<typeof startGitHub>>;
let commit: string;
let units = UNITS;
const printed: Record<string, string> = {};

const hashOf = async (password: string) =>
  (await lab.run('argocd', ['account', 'bcrypt', '--password', password])).trim();

async function commitChange() {
  await project.synth();
  commit = await project.push(gitea.sshUrl('fleet'));
  await argo.refresh();
  await argo.settled(units, commit);
}

async function canClone(privateKey: string) {
  const env = { GIT_SSH_COMMAND: gitea.sshWith(lab.write('keys/probe', privateKey, 0o600)) };
  return (await lab.attempt('git', ['ls-remote', gitea.sshUrl('fleet')], { env })).status === 0;
}

beforeAll(async () => {
  [kube, gitea] = await Promise.all([startKube(lab, 'homelab'), startGitea(lab)]);
  github = await startGitHub(lab, gitea.tls, { gitea });
  kubelet = new Kubelet(lab, kube);
  argo = new Argo(lab, kube, kubelet);
  useLocalProviders(lab);
  lab.env.SSL_CERT_FILE = gitea.tls.certFile;
  const pinned = [CHART_PINS.argoCd, CHART_PINS.metalLb, CHART_PINS.envoyGateway, CHART_PINS.nfs];
  await publishCharts(lab, gitea, [
    ...pinned.map((chart) => upstreamChart(lab, chart)),
    sampleChart(lab, { name: 'valkey', version: '1.2.3' }),
  ]);

  project = new Project(lab, 'project', HOMELAB_FILES);
  // The only changes to the example: where GitHub and the charts are.
  const server = `host: '${github.host}', sshPort: ${gitea.sshPort}, knownHosts: ${JSON.stringify(gitea.knownHosts)}`;
  project.edit(HOMELAB, 'create: true', `create: true, ${server}`);
  project.edit(
    'clusters/fleet.ts',
    "outdir: 'gitops'",
    `outdir: 'gitops', chartMirror: { repository: '${gitea.helmRepository}' }`,
  );
  Object.assign(project.env, gitea.asOwner, {
    KUBECONFIG: kube.kubeconfig,
    GITHUB_TOKEN,
    TF_VAR_argocd_password_hash: await hashOf('first-password'),
  });
});

step('cdktf deploy creates a private repository and starts Argo CD', async () => {
  kubelet.held.add('metallb-controller');
  await project.cdktf('deploy', 'repo-example-fleet', '--auto-approve');
  expect(github.repos.get('example/fleet')).toMatchObject({ private: true });
  await project.synth();
  commit = await project.push(gitea.sshUrl('fleet'));
  printed.deploy = await project.cdktf('deploy', 'homelab', '--auto-approve');
  expect([...github.keys.values()]).toMatchObject([{ title: 'keelson homelab', read_only: true }]);
  expect(await argo.application('root')).toBeDefined();
});

step("the pool waits for as long as MetalLB's controller is unready", async () => {
  await eventually(
    'the rest of the wave',
    async () => {
      const states = await Promise.all(
        ['argocd', 'envoy-gateway', 'nas', 'metallb'].map((name) => argo.application(name)),
      );
      expect(states.map(({ status }) => `${status.sync.status} ${status.health.status}`)).toEqual([
        ...Array(3).fill('Synced Healthy'),
        'Synced Progressing',
      ]);
      return true;
    },
    240,
  );
  // Several times the pause after which Argo CD would move on if it did not wait.
  await sleep(6000);
  expect(await argo.application('lan')).toBeUndefined();
  expect(await kube.get(POOL)).toBeUndefined();
});

step('then every Application becomes Synced and Healthy, and no sync fails on the way', async () => {
  kubelet.held.clear();
  const applications = await argo.settled(UNITS, commit);
  expect((await kube.get(POOL)).spec.addresses).toEqual(['192.168.1.30/32']);
  expect(applications.filter(({ status }) => status.operationState?.retryCount)).toEqual([]);
  expect(argo.controllerLog()).toContain('successfully synced (all tasks run)');
  // Argo CD also says "Retrying" when two of its own writes collide, which is no failed sync.
  const failure = /SyncFailed|could not find the requested resource|no matches for kind|Retrying (operation|attempt #)/;
  expect(
    argo
      .controllerLog()
      .split('\n')
      .filter((line) => failure.test(line)),
  ).toEqual([]);
});

step('the admin logs in over plain HTTP, and the hash is written nowhere', async () => {
  expect(await argo.login('first-password')).toBeDefined();
  expect(await argo.login('wrong')).toBeUndefined();
  const written = readTree(project.dir, 'latin1', ['node_modules', '.terraform', '.git']);
  expect(Object.keys(written)).toEqual(
    expect.arrayContaining(['stacks/homelab.tfstate', 'cdktf.out/stacks/homelab/cdk.tf.json']),
  );
  expect(leaks({ ...written, ...printed }, project.env.TF_VAR_argocd_password_hash!)).toEqual([]);
  expect(leaks({ ...written, ...printed }, GITHUB_TOKEN)).toEqual([]);
});

step('a second deploy plans no change, and a clean-up of cdktf.out loses nothing', async () => {
  rmSync(join(project.dir, 'cdktf.out'), { recursive: true });
  expect(existsSync(join(project.dir, 'stacks/homelab/.terraform.lock.hcl'))).toBe(true);
  await project.synthStacks();
  await project.expectNoChanges('homelab');
  await project.expectNoChanges('repo-example-fleet');
});

step('workloads join, with raw routes that leave defaults out, and nothing stays OutOfSync', async () => {
  project.edit(HOMELAB, "domain: 'lab.example'", "domain: 'lab.example', routeNamespaces: ['shop']");
  project.write(
    HOMELAB,
    `${project.read(HOMELAB)}
import { Size } from 'cdk8s';
import * as kplus from 'cdk8s-plus-28';
import { Manifests } from 'keelson';
const store = new Unit(homelab, 'store', { namespace: 'shop' });
const data = new kplus.PersistentVolumeClaim(store, 'data', { storageClassName: 'nfs-retain', storage: Size.gibibytes(1), accessModes: [kplus.PersistentVolumeAccessMode.READ_WRITE_MANY] });
const web = new kplus.Deployment(store, 'web', { containers: [{ image: 'registry.example/web', portNumber: 8080 }], volumes: [kplus.Volume.fromPersistentVolumeClaim(store, 'volume', data)] });
gateway.expose('shop', web.exposeViaService());
new Manifests(store, 'raw', { yaml: \`
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: raw }
spec:
  parentRefs: [{ name: edge, namespace: edge }]
  rules: [{ backendRefs: [{ name: web-service, port: 8080 }] }]
\` });
argo.addProject('shop');
argo.configure(store, { project: 'shop' });
`,
  );
  project.edit(
    HOMELAB,
    'replicas: 2',
    "replicas: 2, limits: { cpu: null }, text: ['${x}', '{{x}}', 'on', '0755', 'e\\u0301']",
  );
  units = [...UNITS, 'store', 'edge-shop'];
  await commitChange();
  const { binaryData } = await kube.get('/api/v1/namespaces/shop/configmaps/cache-values');
  expect(JSON.parse(Buffer.from(binaryData.values, 'base64').toString())).toEqual({
    replicas: 2,
    limits: { memory: '1Gi' },
    text: ['${x}', '{{x}}', 'on', '0755', 'e\u0301'],
  });
});

step('Argo CD upgrades its own release, even removing what Terraform set, and Terraform plans no change', async () => {
  const settings = async () => (await kube.get('/api/v1/namespaces/argocd/configmaps/argocd-cm')).data;
  expect(await settings()).toHaveProperty(['statusbadge.enabled']);
  await publishCharts(lab, gitea, [upstreamChart(lab, CHART_PINS.argoCd)], '10.1.2');
  const upgrade =
    "chart: { version: '10.1.2' }, values: { configs: { cm: { 'ui.bannercontent': 'upgraded', 'statusbadge.enabled': null } } },";
  project.edit(HOMELAB, 'adminPasswordHash:', `${upgrade} adminPasswordHash:`);
  await commitChange();
  expect((await argo.application('argocd')).status.sync.revision).toBe('10.1.2');
  expect(await settings()).toHaveProperty(['ui.bannercontent'], 'upgraded');
  expect(await settings()).not.toHaveProperty(['statusbadge.enabled']);
  await project.synthStacks();
  await project.expectNoChanges('homelab');
});

step("rotating the password and the deploy key takes effect and keeps Argo CD's own keys", async () => {
  const before = (await kube.secret('argocd', 'argocd-secret'))!;
  const oldKey = (await kube.secret('argocd', 'keelson-git'))!.sshPrivateKey;
  const oldSession = await argo.login('first-password');
  expect(await canClone(oldKey)).toBe(true);

  project.edit(HOMELAB, "'argocd_password_hash'", "'argocd_password_hash', { revision: 2 }");
  project.edit(HOMELAB, 'create: true', 'create: true, credentials: GitCredentials.generatedKey({ revision: 2 })');
  project.edit(HOMELAB, 'import { Manifests }', 'import { GitCredentials, Manifests }');
  await project.synthStacks();
  project.env.TF_VAR_argocd_password_hash = 'swordfish';
  const refused = await project.terraform('homelab', 'apply', '-auto-approve');
  expect(refused.output).toContain('is not a bcrypt hash');
  expect(refused.output).not.toContain('swordfish');
  expect(await kube.secret('argocd', 'argocd-secret')).toEqual(before);

  project.env.TF_VAR_argocd_password_hash = `${await hashOf('second-password')}\n`;
  await project.apply('homelab');
  await eventually('the new password', () => argo.login('second-password'), 20);
  expect(await argo.login('first-password')).toBeUndefined();
  expect(
    (await argo.request('/api/v1/applications', { headers: { authorization: `Bearer ${oldSession}` } })).status,
  ).toBe(401);
  expect(before['server.secretkey']).toBeTruthy();
  expect(await kube.secret('argocd', 'argocd-secret')).toMatchObject({
    'server.secretkey': before['server.secretkey'],
  });

  expect(await canClone(oldKey)).toBe(false);
  project.edit(HOMELAB, 'replicas: 2', 'replicas: 3');
  await commitChange();
  expect((await kube.get('/apis/apps/v1/namespaces/shop/deployments/cache')).spec.replicas).toBe(3);
});

step('destroy stops Argo CD and removes its credentials; deploying again adopts everything', async () => {
  const identities = () => kube.identities('argocd', 'gateways', 'ipaddresspools');
  const before = await identities();
  for (const expected of [
    'PersistentVolume pvc-',
    'PersistentVolumeClaim data',
    'Deployment web',
    'applications.argoproj.io',
    'Namespace argocd',
  ]) {
    expect(before.join('\n')).toContain(expected);
  }

  await project.cdktf('destroy', 'homelab', '--auto-approve');
  await eventually('Argo CD to stop', () => !argo.isRunning, 30);
  expect(await kube.kubectl(['get', 'deployments,statefulsets,secrets', '-n', 'argocd', '-o', 'name'])).toBe('');
  expect(github.keys.size).toBe(0);
  expect(github.repos.get('example/fleet').archived).toBeFalsy();
  expect(await identities()).toEqual(before);

  await project.apply('homelab');
  await argo.refresh();
  await argo.settled(units, commit);
  expect(await identities()).toEqual(before);
  expect(await argo.login('second-password')).toBeDefined();
});

step('the repository cannot be destroyed', async () => {
  const { output } = await project.terraform('repo-example-fleet', 'destroy', '-auto-approve');
  expect(output).toContain('prevent_destroy');
  expect(github.repos.has('example/fleet')).toBe(true);
  expect(github.unknown).toEqual([]);
});
