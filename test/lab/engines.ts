// Puts trees on a cluster with no guard in the way, so that a test can watch a refused change fail.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { ArgoAppOfApps, Cluster, Fleet, FluxBootstrap, GitCredentials, GitRepo, SecretValue } from 'keelson';
import { CHART_PINS } from '../../lib/model/chart-pins';
import { refKey, refOf } from '../../lib/model/ref';
import { argoCluster, synth } from '../support/fleet';
import { publishCharts, sampleChart } from './charts';
import { startKube, type Kube } from './kube';
import { Kubelet } from './kubelet';
import type { Lab } from './lab';
import { startSite } from './site';

type Tree = ReturnType<typeof synth>;

export interface LabEngine {
  kube: Kube;
  /** A cluster that has only its engine. */
  cluster(): Cluster;
  push(tree: Tree): Promise<void>;
  /** Has the engine try again, and gives a line for each unit that is not yet as the last tree says. */
  pending(): Promise<string[]>;
}

/** Applies units one by one: a dry run of the whole unit, then its objects, then pruning. */
async function startScripted(lab: Lab): Promise<LabEngine> {
  const kube = await startKube(lab, 'oak', { loadBalancing: true });
  new Kubelet(lab, kube);
  const applied = new Map<string, { objects: any[]; cascades?: boolean }>();
  let units: Tree['cluster']['units'] = [];
  const remove = async (objects: any[]) => {
    const items = objects.filter(({ kind }) => kind !== 'Namespace');
    if (items.length > 0)
      await kube.kubectl(
        ['delete', '--ignore-not-found', '--wait=false', '-f', '-'],
        JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
      );
  };
  return {
    kube,
    cluster: () => argoCluster().cluster,
    async push({ cluster }) {
      units = cluster.units.filter(({ releases }) => releases.length === 0).toSorted((a, b) => a.wave - b.wave);
    },
    async pending() {
      const failures = [];
      for (const { name, objects: planned, cascades, prune } of units) {
        const [objects, old] = [planned.map(({ manifest }) => manifest), applied.get(name)?.objects ?? []];
        try {
          if (JSON.stringify(objects) !== JSON.stringify(old)) {
            if (objects.some(({ kind }) => kind === 'IPAddressPool')) await kube.apply(objects, '--dry-run=server');
            await kube.apply(objects);
          }
          const keys = objects.map((one) => refKey(refOf(one)));
          if (prune) await remove(old.filter((one) => !keys.includes(refKey(refOf(one)))));
          applied.set(name, { objects, cascades });
        } catch (refusal) {
          failures.push(`${name}: ${refusal}`);
        }
      }
      for (const [name, { objects, cascades }] of applied) {
        if (units.some((unit) => unit.name === name)) continue;
        if (cascades) await remove(objects);
        applied.delete(name);
      }
      return failures;
    },
  };
}

async function startReal(lab: Lab, engine: 'argo' | 'flux'): Promise<LabEngine> {
  const site = await startSite(lab, engine, { loadBalancing: true });
  const { kube, gitea, project, argo } = site;
  // The test runs these controllers itself.
  await publishCharts(lab, gitea, [sampleChart(lab, CHART_PINS.metalLb), sampleChart(lab, CHART_PINS.envoyGateway)]);
  site.declare('');
  let commit = await site.push();
  await site.deploy();
  let [tree, nudged]: [Tree | undefined, number] = [undefined, 0];

  const stateOfApplication = ({ metadata, operation, status = {} }: any) => {
    const isCurrent =
      (metadata.name !== 'root' && !status.sync?.revision?.match(/^\w{40}$/)) || status.sync?.revision === commit;
    if (isCurrent && !operation && status.sync?.status === 'Synced' && status.health?.status === 'Healthy') return [];
    const messages = [status.operationState, ...(status.conditions ?? [])].map((one) => one?.message);
    return `${metadata.name}: ${status.sync?.status} ${status.health?.status} ${messages.join(' ')}`;
  };
  const stateOfKustomization = ({ metadata, status }: any) => {
    const ready = status.conditions?.find(({ type }: any) => type === 'Ready');
    const isCurrent = status.observedGeneration === metadata.generation && status.lastAppliedRevision?.endsWith(commit);
    return isCurrent && ready?.status === 'True' ? [] : `${metadata.name}: ${ready?.message}`;
  };

  return {
    kube,
    cluster() {
      const fleet = new Fleet({ chartMirror: { repository: gitea.helmRepository } });
      const credentials = GitCredentials.privateKey(SecretValue.fromFile(site.keyFile));
      const repo = GitRepo.url(gitea.sshUrl('fleet'), { knownHosts: gitea.knownHosts, credentials });
      const cluster = new Cluster(fleet, 'oak', { repo, kubeContext: 'oak' });
      if (argo) new ArgoAppOfApps(cluster, 'argocd');
      else new FluxBootstrap(cluster, 'flux', { retryInterval: '3s', timeout: '30s' });
      return cluster;
    },
    async push(next) {
      [tree, nudged] = [next, 0];
      const folder = join(project.dir, tree.cluster.repoPath);
      rmSync(folder, { recursive: true });
      for (const [path, content] of Object.entries(tree.files)) lab.write(join(folder, path), content);
      project.write('parent', commit);
      commit = await project.push(gitea.sshUrl('fleet'));
    },
    async pending() {
      if (Date.now() - nudged > 30_000) await site.nudge().then(() => (nudged = Date.now()));
      const live = await (argo?.applications() ?? kube.list('/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations'));
      return live.flatMap(argo ? stateOfApplication : stateOfKustomization);
    },
  };
}

export const startEngine = (lab: Lab, engine: 'scripted' | 'argo' | 'flux') =>
  engine === 'scripted' ? startScripted(lab) : startReal(lab, engine);
