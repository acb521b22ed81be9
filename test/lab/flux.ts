import { toYaml } from '../../lib/model/text/yaml-text';
import { parseDocuments } from '../support/fleet';
import type { Kube } from './kube';
import type { Kubelet } from './kubelet';
import { eventually, freePort, onPath, type Daemon, type Lab } from './lab';
import type { Project } from './project';

const CONTROLLERS = ['source-controller', 'kustomize-controller', 'helm-controller'];
const KUSTOMIZATIONS = '/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations';

/** No package registry has Flux's controllers, so they run only where someone has put them on PATH. */
export const REAL_FLUX = CONTROLLERS.every(onPath);

/** What the real `flux build` makes of a Kustomization, from the project's files. */
export async function fluxBuild(lab: Lab, cwd: string, kustomization: any) {
  const file = lab.write('kustomization.yaml', toYaml(kustomization));
  const args = [
    'build',
    'kustomization',
    kustomization.metadata.name,
    '--dry-run',
    '--kustomization-file',
    file,
    '--path',
    kustomization.spec.path,
  ];
  return parseDocuments(await lab.run('flux', args, { cwd })).filter(Boolean);
}

/** Runs each real controller for as long as its Deployment exists. Without them, the Flux CLI and Helm stand in. */
export class Flux {
  private readonly running = new Map<string, Daemon>();

  constructor(
    private readonly lab: Lab,
    private readonly kube: Kube,
    kubelet: Kubelet,
  ) {
    if (REAL_FLUX) kubelet.each(() => this.followCluster());
  }

  private async followCluster() {
    for (const name of CONTROLLERS) {
      const deployment = await this.kube.get(`/apis/apps/v1/namespaces/flux-system/deployments/${name}`);
      if (deployment && !this.running.has(name)) this.running.set(name, await this.start(name, deployment));
      if (deployment) continue;
      await this.running.get(name)?.stop();
      this.running.delete(name);
    }
  }

  private async start(name: string, deployment: any) {
    const { lab, kube } = this;
    // A controller that starts before its kinds are served exits, and no kubelet would start it again.
    await kube.crdsEstablished();
    const tenancy = deployment.spec.template.spec.containers[0].args.filter((arg: string) =>
      /service-account|namespace/.test(arg),
    );
    const [metrics, health, storage] = [await freePort(), await freePort(), await freePort()].map(
      (port) => `127.0.0.1:${port}`,
    );
    const own =
      name === 'source-controller'
        ? [
            `--storage-path=${lab.folder(kube.name, 'artifacts')}`,
            `--storage-addr=${storage}`,
            `--storage-adv-addr=${storage}`,
          ]
        : ['--requeue-dependency=1s'];
    const env = { KUBECONFIG: kube.kubeconfig, RUNTIME_NAMESPACE: 'flux-system' };
    return lab.start(
      `${kube.name}-${name}`,
      onPath(name)!,
      [`--metrics-addr=${metrics}`, `--health-addr=${health}`, ...own, ...tenancy],
      { env },
    );
  }

  private async install(release: any, objects: any[]) {
    const { releaseName, targetNamespace, chart, chartRef, values = {}, valuesFrom = [] } = release.spec;
    const source = objects.find(({ kind }) => kind === (chartRef ?? chart.spec.sourceRef).kind);
    const texts = valuesFrom.map(
      ({ name }: any) => objects.find(({ metadata }) => metadata.name === name).data['values.yaml'],
    );
    const from = [chart.spec.chart, '--repo', source.spec.url, '--version', chart.spec.version];
    const env = { KUBECONFIG: this.kube.kubeconfig };
    await this.lab.run('helm', ['upgrade', '--install', releaseName, ...from, '-n', targetNamespace, '-f', '-'], {
      env,
      input: texts[0] ?? toYaml(values),
    });
    await this.kube.crdsEstablished();
  }

  /** Takes the last unit whose dependencies are done, so that a missing dependsOn is as likely as can be to show. */
  private async applyInOrder(project: Project) {
    const children = await fluxBuild(this.lab, project.dir, await this.kube.get(`${KUSTOMIZATIONS}/flux-system`));
    await this.kube.apply(children);
    const waiting = children.filter(
      ({ kind, metadata }) => kind === 'Kustomization' && metadata.name !== 'flux-system',
    );
    while (waiting.length > 0) {
      const isFree = ({ spec }: any) =>
        !waiting.some(({ metadata }) => spec.dependsOn?.some(({ name }: any) => name === metadata.name));
      const objects = await fluxBuild(this.lab, project.dir, waiting.splice(waiting.findLastIndex(isFree), 1)[0]);
      await this.kube.apply(
        objects.filter(({ kind }) => kind === 'Namespace').concat(objects.filter(({ kind }) => kind !== 'Namespace')),
      );
      for (const release of objects.filter(({ kind }) => kind === 'HelmRelease')) await this.install(release, objects);
    }
  }

  kustomization(name: string) {
    return this.kube.get(`${KUSTOMIZATIONS}/${name}`);
  }

  async refresh() {
    const now = `reconcile.fluxcd.io/requestedAt=${Date.now()}`;
    await this.kube.kubectl([
      'annotate',
      '--overwrite',
      'gitrepositories,helmrepositories',
      '--all',
      '--all-namespaces',
      now,
    ]);
  }

  /** Brings the cluster to `commit`. */
  async reconcile(project: Project, commit: string) {
    if (!REAL_FLUX) return this.applyInOrder(project);
    await this.refresh();
    await eventually(
      'every Kustomization',
      async () => {
        const states = (await this.kube.list(KUSTOMIZATIONS)).map(({ metadata, status }) => {
          const ready = status.conditions?.find(({ type }: any) => type === 'Ready');
          const isDone =
            ready?.status === 'True' &&
            status.observedGeneration === metadata.generation &&
            status.lastAppliedRevision.endsWith(commit);
          return isDone ? 'done' : `${metadata.name}: ${ready?.message}`;
        });
        expect(states.filter((state) => state !== 'done')).toEqual([]);
        return states.length > 1;
      },
      150,
    );
  }
}
