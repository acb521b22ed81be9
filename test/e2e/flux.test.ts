// The homelab example on Flux, with Terraform and with OpenTofu.
import { CHART_PINS } from '../../lib/model/charts/chart-pins';
import { publishCharts, sampleChart, upstreamChart } from '../lab/charts';
import { Flux, REAL_FLUX } from '../lab/flux';
import { startGitea, type Gitea } from '../lab/gitea';
import { startKube, type Kube } from '../lab/kube';
import { Kubelet } from '../lab/kubelet';
import { eventually, step, useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { useLocalProviders } from '../lab/terraform';
import { homelabOnFlux } from '../support/homelab';

const HOMELAB = 'clusters/homelab.ts';

describe.each([
  { binary: 'terraform', algorithm: 'ecdsa-p384', props: '{}' },
  { binary: 'tofu', algorithm: 'rsa-4096', props: '{ multiTenant: true }' },
])('$binary, with an $algorithm key and the props $props', ({ binary, algorithm, props }) => {
  const lab = useLab();
  let kube: Kube, kubelet: Kubelet, gitea: Gitea, flux: Flux, project: Project;
  let commit: string;

  async function registerKey() {
    const key = await project.expectTerraform('homelab', 'output', '-raw', 'keelson_homelab_deploy_key');
    await gitea.addDeployKey('fleet', `key ${Date.now()}`, key);
  }

  beforeAll(async () => {
    [kube, gitea] = await Promise.all([startKube(lab, 'homelab'), startGitea(lab)]);
    kubelet = new Kubelet(lab, kube);
    flux = new Flux(lab, kube, kubelet);
    useLocalProviders(lab);
    lab.env.SSL_CERT_FILE = gitea.tls.certFile;
    const pinned = [CHART_PINS.flux, CHART_PINS.metalLb, CHART_PINS.envoyGateway, CHART_PINS.nfs];
    await publishCharts(lab, gitea, [
      ...pinned.map((chart) => upstreamChart(lab, chart)),
      sampleChart(lab, { name: 'valkey', version: '1.2.3' }),
    ]);
    await gitea.createRepo('fleet');

    project = new Project(lab, 'project', homelabOnFlux(props));
    const access = `{ knownHosts: ${JSON.stringify(gitea.knownHosts)}, credentials: GitCredentials.generatedKey({ algorithm: '${algorithm}' }) }`;
    project.edit(
      HOMELAB,
      "GitRepo.github('example/fleet', { create: true })",
      `GitRepo.url('${gitea.sshUrl('fleet')}', ${access})`,
    );
    project.edit(HOMELAB, 'SecretValue', 'GitCredentials, Manifests');
    project.edit(HOMELAB, 'replicas: 2', "replicas: 2, limits: { cpu: null }, text: '${HOME} $$'");
    const claim =
      '{ apiVersion: v1, kind: PersistentVolumeClaim, metadata: { name: data }, spec: { storageClassName: nfs-retain, accessModes: [ReadWriteMany], resources: { requests: { storage: 1Gi } } } }';
    project.write(HOMELAB, `${project.read(HOMELAB)}new Manifests(shop, 'data', { yaml: '${claim}' });\n`);
    project.edit('clusters/fleet.ts', "outdir: 'gitops'", `chartMirror: { repository: '${gitea.helmRepository}' }`);
    Object.assign(project.env, gitea.asOwner, { KUBECONFIG: kube.kubeconfig, TERRAFORM_BINARY_NAME: binary });
    await project.synth();
    commit = await project.push(gitea.sshUrl('fleet'));
  });

  step('cdktf deploy installs Flux, with a key that clones under strict host checking and cannot push', async () => {
    await project.cdktf('deploy', 'homelab', '--auto-approve');
    await registerKey();
    const { spec } = await kube.get(
      '/apis/source.toolkit.fluxcd.io/v1/namespaces/flux-system/gitrepositories/flux-system',
    );
    const secret = (await kube.secret('flux-system', spec.secretRef.name))!;
    const env = {
      GIT_SSH_COMMAND: gitea.sshWith(
        lab.write('identity', secret.identity, 0o600),
        lab.write('known_hosts', secret.known_hosts),
      ),
    };
    await lab.run('git', ['clone', '--quiet', '--branch', spec.ref.branch, spec.url, 'clone'], { env });
    const push = await lab.attempt('git', ['-C', 'clone', 'push', 'origin', 'HEAD:refs/heads/other'], { env });
    expect([push.status, push.output]).toEqual([128, expect.stringMatching(/not authorized to write|permission/i)]);
    await project.expectNoChanges('homelab');
  });

  step('the units apply in dependsOn order, and Helm values arrive as they were written', async () => {
    if (REAL_FLUX) {
      kubelet.held.add('edge');
      await kube.kubectl([
        'annotate',
        'gitrepositories',
        '--all',
        '--all-namespaces',
        'reconcile.fluxcd.io/requestedAt=now',
      ]);
      await eventually('the Gateway', () =>
        kube.get('/apis/gateway.networking.k8s.io/v1/namespaces/edge/gateways/edge'),
      );
      await eventually('the health check', async () =>
        JSON.stringify((await flux.kustomization('edge')).status).includes('Running health checks'),
      );
      expect(await kube.get('/apis/apps/v1/namespaces/shop/deployments/cache')).toBeUndefined();
      kubelet.held.clear();
    }
    await flux.reconcile(project, commit);
    expect(await kube.get('/apis/metallb.io/v1beta1/namespaces/metallb-system/ipaddresspools/lan')).toBeDefined();
    const { binaryData } = await kube.get('/api/v1/namespaces/shop/configmaps/cache-values');
    expect(JSON.parse(Buffer.from(binaryData.values, 'base64').toString())).toEqual({
      replicas: 2,
      limits: { memory: '1Gi' },
      text: '${HOME} $$',
    });
  });

  step('after Flux has upgraded its own release, Terraform plans no change', async () => {
    await publishCharts(lab, gitea, [upstreamChart(lab, CHART_PINS.flux)], '2.18.4');
    project.edit(HOMELAB, `'flux', ${props}`, `'flux', { ...${props}, chart: { version: '2.18.4' } }`);
    await project.synth();
    commit = await project.push(gitea.sshUrl('fleet'));
    await flux.reconcile(project, commit);
    expect(await lab.run('helm', ['list', '-n', 'flux-system'], { env: { KUBECONFIG: kube.kubeconfig } })).toContain(
      'flux2-2.18.4',
    );
    await project.synthStacks();
    await project.expectNoChanges('homelab');
  });

  step('destroy stops Flux and removes its key; deploying again loses nothing', async () => {
    await eventually('the volume', async () => (await kube.list('/api/v1/persistentvolumes')).length);
    const before = await kube.identities('flux-system', 'gateways', 'ipaddresspools', 'helmreleases');
    expect(before.join()).toMatch(/helmreleases\.helm.*PersistentVolumeClaim data.*Deployment cache/);
    await project.expectTerraform('homelab', 'destroy', '-auto-approve');
    expect(await kube.kubectl(['get', 'deployments,secrets,gitrepositories', '-n', 'flux-system', '-o', 'name'])).toBe(
      '',
    );
    expect(await kube.identities('flux-system', 'gateways', 'ipaddresspools', 'helmreleases')).toEqual(before);

    await project.apply('homelab');
    await registerKey();
    await flux.reconcile(project, commit);
    expect(await kube.identities('flux-system', 'gateways', 'ipaddresspools', 'helmreleases')).toEqual(before);
  });
});
