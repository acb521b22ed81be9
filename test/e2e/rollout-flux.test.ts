// A whole rollout with Flux's real controllers. Nothing can stand in for them here, because their statuses are the subject.
import { CHART_PINS } from '../../lib/model/charts/chart-pins';
import { publishCharts, sampleChart, upstreamChart } from '../lab/charts';
import { Flux, REAL_FLUX } from '../lab/flux';
import { createSshKey, startGitea, type Gitea } from '../lab/gitea';
import { startKube, type Kube } from '../lab/kube';
import { Kubelet } from '../lab/kubelet';
import { step, useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { useLocalProviders } from '../lab/terraform';

const NAMES = ['oak', 'ash'];

function wholeRollout() {
  const lab = useLab();
  let gitea: Gitea, project: Project;
  let sites: { kube: Kube; kubelet: Kubelet }[];

  const declare = (version: string, replicas: number) =>
    project.write('clusters/shop.ts', `export const [version, replicas] = ['${version}', ${replicas}];\n`);
  /** For each cluster, the version of the unit's own Deployment and the replicas of its chart's. */
  const live = () =>
    Promise.all(
      sites.map(async ({ kube }) => {
        const [cache, web] = await kube.list('/apis/apps/v1/namespaces/shop/deployments');
        return `${web.spec.template.spec.containers[0].image.split(':')[1]} x${cache.spec.replicas}`;
      }),
    );

  async function expectRun(status: number, phrase: string | RegExp, ...args: string[]) {
    const result = await project.keelson(...args);
    expect(result).toMatchObject({ status, output: expect.stringMatching(phrase) });
    return result.stdout;
  }

  beforeAll(async () => {
    const kubes = await Promise.all(NAMES.map((name) => startKube(lab, name)));
    gitea = await startGitea(lab);
    useLocalProviders(lab);
    lab.env.SSL_CERT_FILE = gitea.tls.certFile;
    const charts = [upstreamChart(lab, CHART_PINS.flux), sampleChart(lab, { name: 'cache', version: '1.0.0' })];
    await publishCharts(lab, gitea, charts);
    const key = await createSshKey(lab, 'deploy');
    await gitea.createRepo('fleet');
    await gitea.addDeployKey('fleet', 'all', key.publicKey);
    sites = kubes.map((kube) => {
      const kubelet = new Kubelet(lab, kube);
      const flux = new Flux(lab, kube, kubelet);
      let seen: string | undefined;
      // The Git host's webhook.
      kubelet.each(async () => {
        const tip = gitea.tipOf('fleet');
        if (tip !== seen) await flux.refresh().finally(() => (seen = tip));
      });
      return { kube, kubelet };
    });
    project = new Project(lab, 'project', {
      'clusters/index.ts': `import * as k from 'keelson';
import * as kplus from 'cdk8s-plus-28';
import { replicas, version } from './shop';
export const fleet = new k.Fleet({ chartMirror: { repository: '${gitea.helmRepository}' } });
const credentials = k.GitCredentials.privateKey(k.SecretValue.fromFile('${key.file}'));
const repo = k.GitRepo.url('${gitea.sshUrl('fleet')}', { knownHosts: ${JSON.stringify(gitea.knownHosts)}, credentials });
const engines = new Map(${JSON.stringify(NAMES)}.map((name) => {
  const cluster = new k.Cluster(fleet, name, { repo, kubeContext: name, labels: { stage: name === 'oak' ? 'canary' : 'main' } });
  return [cluster, new k.FluxBootstrap(cluster, 'flux')];
}));
new k.Rollout(fleet, 'shop', {
  package: (cluster) => {
    const shop = new k.Unit(cluster, 'shop', { namespace: 'shop' });
    engines.get(cluster).configure(shop, { timeout: '30s' });
    new kplus.Deployment(shop, 'web', { containers: [{ image: 'registry.example/web:' + version }] });
    const chart = { repository: 'https://charts.example.test', name: 'cache', version: '1.0.0' };
    new k.HelmRelease(shop, 'cache', { chart, values: { replicas }, provides: [] });
  },
  strategy: k.RolloutStrategy.progressive({ waves: ['canary', 'main'].map((stage) => ({ name: stage, selector: { matchLabels: { stage } } })) }),
});
`,
    });
    Object.assign(project.env, gitea.asOwner, gitea.readingFromDisk, {
      KUBECONFIG: kubes.map(({ kubeconfig }) => kubeconfig).join(':'),
    });
  });

  step('bootstrap takes each cluster to healthy', async () => {
    declare('v1', 1);
    for (const name of NAMES) await expectRun(0, 'Every unit is healthy', 'bootstrap', name);
    expect(await live()).toEqual(['v1 x1', 'v1 x1']);
  });

  step('a good change goes wave by wave', async () => {
    declare('v2', 2);
    const lines = (await expectRun(0, '"outcome":"done"', 'rollout', '--format', 'json')).trim().split('\n');
    const milestones = lines
      .map((line) => JSON.parse(line))
      .filter(({ state }) => ['published', 'healthy'].includes(state))
      .map(({ cluster, state }) => `${cluster} ${state}`);
    expect([...new Set(milestones)]).toEqual(NAMES.flatMap((name) => [`${name} published`, `${name} healthy`]));
    expect(await live()).toEqual(['v2 x2', 'v2 x2']);
  });

  step('an upgrade that Helm cannot apply halts at the canary, and rollback restores it', async () => {
    declare('v3', -1);
    await expectRun(
      1,
      'Halted at oak, unit shop: health check failed',
      'rollout',
      '--grace',
      '3s',
      '--timeout',
      '150s',
    );
    expect(await live()).toEqual(['v3 x2', 'v2 x2']);
    await expectRun(1, 'Blocked by shop', 'status', 'oak');
    await expectRun(0, 'Restored oak', 'rollout', '--rollback', '--timeout', '150s');
    expect(await live()).toEqual(['v2 x2', 'v2 x2']);
  });

  step('a workload that never gets ready halts the second wave, and rollback restores both waves', async () => {
    sites[1].kubelet.held.add('web');
    declare('v4', 2);
    await expectRun(
      1,
      'Halted at ash, unit shop: health check failed',
      'rollout',
      '--grace',
      '3s',
      '--timeout',
      '150s',
    );
    expect(await live()).toEqual(['v4 x2', 'v4 x2']);
    // The bad version stays unready, as it would on a real cluster.
    sites[1].kubelet.each(async () => (await live())[1] === 'v2 x2' && sites[1].kubelet.held.clear());
    await expectRun(0, /Restored (oak, ash|ash, oak)/, 'rollout', '--rollback', '--timeout', '150s');
    expect(await live()).toEqual(['v2 x2', 'v2 x2']);
  });
}

if (REAL_FLUX) describe('two clusters on Flux', wholeRollout);
else test.todo("a whole rollout needs Flux's controllers on PATH");
