// A cluster whose Git server runs inside it, on storage and an address from add-ons that Terraform installs first.
import { delimiter, dirname } from 'node:path';
import { CHART_PINS } from '../../lib/model/charts/chart-pins';
import { publishCharts, upstreamChart } from '../lab/charts';
import { createSshKey, startGitea, type Gitea } from '../lab/gitea';
import { startKube, type Kube } from '../lab/kube';
import { Kubelet } from '../lab/kubelet';
import { eventually, freePort, onPath, step, useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { useLocalProviders } from '../lab/terraform';

const SOFT = onPath('soft');
const SERVER = '/apis/apps/v1/namespaces/soft-serve/deployments/soft-serve';

const lab = useLab();
let kube: Kube, kubelet: Kubelet, gitea: Gitea, project: Project;
let port: number, admin: Awaited<ReturnType<typeof createSshKey>>;

beforeAll(async () => {
  [kube, gitea, port, admin] = await Promise.all([
    startKube(lab, 'oak'),
    startGitea(lab),
    freePort(),
    createSshKey(lab, 'admin'),
  ]);
  kubelet = new Kubelet(lab, kube);
  useLocalProviders(lab);
  await publishCharts(
    lab,
    gitea,
    [CHART_PINS.flux, CHART_PINS.metalLb, CHART_PINS.nfs].map((chart) => upstreamChart(lab, chart)),
  );
  project = new Project(lab, 'project', {
    'clusters/index.ts': `import { Cluster, Fleet, FluxBootstrap, GitCredentials, GitRepo, MetalLbPool, NfsProvisioner, SoftServe } from 'keelson';
export const fleet = new Fleet({ chartMirror: { repository: '${gitea.helmRepository}' } });
const repo = GitRepo.inCluster('fleet', { pushHost: '127.0.0.1:${port}', credentials: GitCredentials.generatedKey({ revision: 1 }) });
const cluster = new Cluster(fleet, 'oak', { kubeContext: 'oak', repo });
new FluxBootstrap(cluster, 'flux');
new NfsProvisioner(cluster, 'nas', { server: 'nas.example', path: '/k8s' });
const pool = new MetalLbPool(cluster, 'lan', { addresses: ['192.168.1.40'] });
new SoftServe(cluster, 'git', { adminPublicKeys: ['${admin.publicKey}'], storage: { storageClassName: 'nas' }, pool });
`,
  });
  Object.assign(project.env, { KUBECONFIG: kube.kubeconfig, SSL_CERT_FILE: gitea.tls.certFile });
  await project.synthStacks();
  await project.expectTerraform('oak', 'init');
});

step(
  'Terraform installs what the server needs, then the server, and starts the engine only once it is ready',
  async () => {
    kubelet.held.add('soft-serve');
    const applied = project.apply('oak');
    await Promise.race([applied, eventually('the server', () => kube.get(SERVER))]);
    await eventually('its volume', async () => (await kube.list('/api/v1/persistentvolumes')).length);
    expect(await kube.get('/apis/metallb.io/v1beta1/namespaces/metallb-system/ipaddresspools/lan')).toBeDefined();
    expect(await kube.list('/apis/apps/v1/namespaces/flux-system/deployments')).toEqual([]);
    kubelet.held.clear();
    await applied;

    const [server, engine] = [
      (await kube.secret('soft-serve', 'soft-serve'))!,
      (await kube.secret('flux-system', 'keelson-git'))!,
    ];
    const publicHalf = async (key: string) =>
      (await lab.run('ssh-keygen', ['-y', '-f', lab.write('half', key, 0o600)])).trim();
    expect(engine.known_hosts).toBe(`soft-serve.soft-serve.svc ${await publicHalf(server.host)}\n`);
    expect(server['engine.pub']).toBe(await publicHalf(engine.identity));
    await project.expectNoChanges('oak');
  },
);

// No package registry has Soft Serve, so this runs only where someone has put `soft` on PATH.
if (SOFT) {
  step(
    "the real server takes our settings and set-up, and serves the engine's key, read-only, and no stranger's",
    async () => {
      const [container] = (await kube.get(SERVER)).spec.template.spec.containers;
      const mountKeys = async () =>
        Object.entries((await kube.secret('soft-serve', 'soft-serve'))!).map(([name, text]) =>
          lab.write(`mounted/${name}`, text),
        );
      const env = {
        ...Object.fromEntries(container.env.map(({ name, value }: any) => [name, value])),
        PATH: lab.env.PATH + delimiter + dirname(SOFT),
        HOME: lab.folder('scratch'),
        SCRATCH: lab.folder('scratch'),
        KEYS: lab.folder('mounted'),
        SOFT_SERVE_DATA_PATH: lab.folder('volume'),
        SOFT_SERVE_SSH_KEY_PATH: `${lab.folder('mounted')}/host`,
        SOFT_SERVE_SSH_LISTEN_ADDR: `127.0.0.1:${port}`,
      };
      const start = () => lab.start('soft', '/bin/sh', container.command.slice(1), { env });
      const ready = () =>
        eventually(
          'the readiness probe',
          () => lab.run('/bin/sh', container.readinessProbe.exec.command.slice(1), { env }).then(() => true),
          20,
        );
      const engineKey = async (name: string) =>
        lab.write(name, (await kube.secret('flux-system', 'keelson-git'))!.identity, 0o600);
      const hosts = lab.write('known_hosts', (await kube.secret('flux-system', 'keelson-git'))!.known_hosts);
      const as = (key: string) => ({
        GIT_SSH_COMMAND: `${gitea.sshWith(key, hosts)} -o HostKeyAlias=soft-serve.soft-serve.svc`,
      });
      const url = `ssh://git@127.0.0.1:${port}/fleet.git`;
      const reads = async (key: string) =>
        (await lab.attempt('git', ['ls-remote', url], { env: as(key) })).stdout.includes('refs/heads/main');

      await mountKeys();
      const server = start();
      await ready();
      Object.assign(project.env, as(admin.file));
      expect(await project.keelson('publish')).toMatchObject({ status: 0 });
      const first = await engineKey('first');
      await lab.run('git', ['clone', '--quiet', '--branch', 'main', url, 'clone'], { env: as(first) });
      expect(
        (await lab.attempt('git', ['-C', 'clone', 'push', 'origin', 'HEAD:refs/heads/other'], { env: as(first) }))
          .output,
      ).toMatch(/not authorized/);
      expect(await reads((await createSshKey(lab, 'stranger')).file)).toBe(false);

      project.edit('clusters/index.ts', 'revision: 1', 'revision: 2');
      await project.synthStacks();
      await project.apply('oak');
      await mountKeys();
      await ready();
      const second = await engineKey('second');
      expect([await reads(first), await reads(second)]).toEqual([false, true]);
      await server.stop();
      const colleague = await createSshKey(lab, 'colleague');
      env.ADMIN_KEYS += `\n${colleague.publicKey}`;
      start();
      await eventually('the restarted server', () => reads(second), 20);
      await ready();
      expect(await reads(second)).toBe(true);
      await lab.run('git', ['-C', 'clone', 'push', 'origin', 'HEAD:refs/heads/other'], { env: as(colleague.file) });
    },
  );
}

step('destroy leaves the server, its volume and the add-ons running', async () => {
  const before = await kube.identities('flux-system', 'ipaddresspools');
  expect(before.join()).toMatch(
    /PersistentVolumeClaim soft-serve.*StorageClass nas.*Deployment soft-serve.*IPAddressPool lan/,
  );
  await project.expectTerraform('oak', 'destroy', '-auto-approve');
  expect(await kube.identities('flux-system', 'ipaddresspools')).toEqual(before);
});
