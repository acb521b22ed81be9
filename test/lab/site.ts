import { CHART_PINS } from '../../lib/model/charts/chart-pins';
import { Argo, lightArgoChart } from './argo';
import { publishCharts, sampleChart, upstreamChart } from './charts';
import { Flux } from './flux';
import { createSshKey, startGitea } from './gitea';
import { startKube } from './kube';
import { Kubelet } from './kubelet';
import type { Lab } from './lab';
import { Project } from './project';
import { useLocalProviders } from './terraform';

export type Site = Awaited<ReturnType<typeof startSite>>;

const ENGINES = { argo: "new k.ArgoAppOfApps(cluster, 'argocd')", flux: "new k.FluxBootstrap(cluster, 'flux')" };

/** An empty cluster "oak", a Git host, and a project for both that declares no more than the engine. */
export async function startSite(lab: Lab, engine: keyof typeof ENGINES) {
  const [kube, gitea] = await Promise.all([startKube(lab, 'oak'), startGitea(lab)]);
  const kubelet = new Kubelet(lab, kube);
  const argo = engine === 'argo' ? new Argo(lab, kube, kubelet) : undefined;
  const flux = engine === 'flux' ? new Flux(lab, kube, kubelet) : undefined;
  useLocalProviders(lab);
  lab.env.SSL_CERT_FILE = gitea.tls.certFile;
  await publishCharts(lab, gitea, [
    ...(argo
      ? [lightArgoChart(lab), upstreamChart(lab, CHART_PINS.sopsOperator)]
      : [upstreamChart(lab, CHART_PINS.flux)]),
    sampleChart(lab, { name: 'web', version: '1.0.0' }),
  ]);
  const key = await createSshKey(lab, 'deploy');
  await gitea.createRepo('fleet');
  await gitea.addDeployKey('fleet', 'oak', key.publicKey);

  const project = new Project(lab, 'project', {});
  Object.assign(project.env, gitea.asOwner, { KUBECONFIG: kube.kubeconfig });
  await project.git('init', '--quiet', '--initial-branch=main');

  /** Replaces what the cluster holds besides its engine. */
  const declare = (code: string, clusterProps = '') =>
    project.write(
      'clusters/index.ts',
      `import * as k from 'keelson';
import * as kplus from 'cdk8s-plus-28';
import { Size } from 'cdk8s';
export const fleet = new k.Fleet({ chartMirror: { repository: '${gitea.helmRepository}' } });
const credentials = k.GitCredentials.privateKey(k.SecretValue.fromFile('${key.file}'));
const repo = k.GitRepo.url('${gitea.sshUrl('fleet')}', { knownHosts: ${JSON.stringify(gitea.knownHosts)}, credentials });
const cluster = new k.Cluster(fleet, 'oak', { repo, kubeContext: 'oak', ${clusterProps} });
const engine = ${ENGINES[engine]};
const chart = { repository: 'https://charts.example.test', name: 'web', version: '1.0.0' };
${code}
`,
    );

  async function push() {
    await project.synthManifests();
    return project.push(gitea.sshUrl('fleet'));
  }

  /** Waits until the engine has applied `commit`, and has exactly these units besides its own. */
  async function settle(commit: string, units: string[]) {
    await flux?.reconcile(project, commit);
    await argo?.refresh();
    await argo?.settled(['root', 'argocd', 'namespaces', ...units], commit);
  }

  /** What a webhook from the Git host does. */
  const nudge = () => argo?.refresh() ?? flux!.refresh();

  async function deploy() {
    await project.synthStacks();
    await project.expectTerraform('oak', 'init');
    return project.apply('oak');
  }

  return { kube, kubelet, gitea, argo, flux, project, declare, push, settle, nudge, deploy };
}
