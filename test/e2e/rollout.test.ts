// Three clusters with the real Argo CD, from empty to healthy and through good and bad changes.
import { setTimeout as sleep } from 'node:timers/promises';
import { Argo, lightArgoChart } from '../lab/argo';
import { publishCharts } from '../lab/charts';
import { Clone, createAgeKey } from '../lab/clone';
import { startGitea, type Gitea } from '../lab/gitea';
import { GITHUB_TOKEN, startGitHub } from '../lab/github';
import { startKube, type Kube } from '../lab/kube';
import { Kubelet } from '../lab/kubelet';
import { eventually, freePort, step, useLab } from '../lab/lab';
import { KEELSON, Project } from '../lab/project';
import { useLocalProviders } from '../lab/terraform';
import { readTree } from '../support/files';

const NAMES = ['oak', 'ash', 'elm'];
const INDEX = 'clusters/index.ts';
const WEB = '/apis/apps/v1/namespaces/shop/deployments/web';

const lab = useLab();
let gitea: Gitea, project: Project, clone: Clone;
let sites: { kube: Kube; kubelet: Kubelet }[];
let version = 'v1';

const branchTip = async () => (await gitea.call('GET', '/api/v1/repos/example/fleet/branches/main'))?.commit.id;
const liveVersions = () =>
  Promise.all(
    sites.map(async ({ kube }) => (await kube.get(WEB))?.spec.template.spec.containers[0].image.split(':')[1]),
  );
const subjects = async (count: number) =>
  (await gitea.call('GET', `/api/v1/repos/example/fleet/commits?limit=${count}`))
    .map(({ commit }: any) => commit.message.split('\n')[0])
    .reverse();

function change(next: string) {
  project.edit(INDEX, `web:${version}`, `web:${next}`);
  version = next;
}

async function expectRun(status: number, phrase: string, ...args: string[]) {
  const result = await project.keelson(...args);
  expect(result).toMatchObject({ status, output: expect.stringContaining(phrase) });
  return result.stdout;
}

beforeAll(async () => {
  const kubes = await Promise.all(NAMES.map((name) => startKube(lab, name)));
  gitea = await startGitea(lab);
  const github = await startGitHub(lab, gitea.tls, { gitea });
  useLocalProviders(lab);
  lab.env.SSL_CERT_FILE = gitea.tls.certFile;
  await publishCharts(lab, gitea, [lightArgoChart(lab)]);
  sites = kubes.map((kube) => {
    const kubelet = new Kubelet(lab, kube);
    const argo = new Argo(lab, kube, kubelet);
    let seen: string;
    // The Git host's webhook.
    kubelet.each(async () => {
      const tip = gitea.tipOf('fleet');
      if (tip !== seen && argo.isRunning) await argo.refresh().then(() => (seen = tip));
    });
    return { kube, kubelet };
  });
  project = new Project(lab, 'project', {
    [INDEX]: `import * as k from 'keelson';
import * as kplus from 'cdk8s-plus-28';
export const fleet = new k.Fleet({ chartMirror: { repository: '${gitea.helmRepository}' } });
const repo = k.GitRepo.github('example/fleet', { create: true, host: '${github.host}', sshPort: ${gitea.sshPort}, knownHosts: ${JSON.stringify(gitea.knownHosts)} });
for (const name of ${JSON.stringify(NAMES)}) {
  new k.ArgoAppOfApps(new k.Cluster(fleet, name, { repo, kubeContext: name, labels: { stage: name === 'oak' ? 'canary' : 'main' } }), 'argocd');
}
new k.Rollout(fleet, 'shop', {
  package: (cluster) => new kplus.Deployment(new k.Unit(cluster, 'shop', { namespace: 'shop' }), 'web', { containers: [{ image: 'registry.example/web:v1' }] }),
  strategy: k.RolloutStrategy.progressive({ waves: [{ name: 'canary', selector: { matchLabels: { stage: 'canary' } } }, { name: 'main', selector: { matchLabels: { stage: 'main' } } }] }),
});
`,
  });
  const person = await createAgeKey(lab, 'person');
  Object.assign(project.env, gitea.asOwner, gitea.readingFromDisk, {
    KUBECONFIG: kubes.map(({ kubeconfig }) => kubeconfig).join(':'),
    SOPS_AGE_KEY_FILE: person.file,
  });
  project.write(
    'sops.yaml',
    `recipients: { me: ${person.recipient} }\npaths: [{ path_regex: "stacks/*.tfstate", recipients: [me] }]\n`,
  );
  clone = new Clone(lab, 'project', project.env);
});

step('bootstrap stops at what the doctor finds, and then takes an empty cluster to healthy', async () => {
  await expectRun(1, 'GITHUB_TOKEN: is not set', 'bootstrap', 'oak');
  project.env.GITHUB_TOKEN = GITHUB_TOKEN;
  const printed = await expectRun(0, 'Every unit is healthy.', 'bootstrap', 'oak');
  expect(printed).toMatch(/cdktf deploy repo-example-fleet\n.*cdktf deploy oak\n.*encrypted stacks\/oak.enc.tfstate/s);
  expect(await liveVersions()).toEqual(['v1', undefined, undefined]);
  expect((await gitea.call('GET', '/api/v1/repos/example/fleet/contents/gitops')).map(({ name }: any) => name)).toEqual(
    ['oak'],
  );
});

step('a second run, from the encrypted state alone, changes nothing', async () => {
  const versions = () =>
    sites[0].kube.kubectl(['get', 'secrets,deployments', '-A', '-o', 'jsonpath={.items[*].metadata.resourceVersion}']);
  const snapshot = async () => [
    await branchTip(),
    await versions(),
    // The provider's first refresh turns an absent map into an empty one.
    JSON.parse(clone.read('stacks/oak.tfstate').replace(/("annotations"|"labels"): {}/g, '$1: null')).resources.filter(
      ({ mode }: any) => mode === 'managed',
    ),
    readTree(clone.path('gitops')),
  ];
  const before = await snapshot();
  clone.remove('stacks/oak.tfstate');
  await expectRun(0, 'decrypted stacks/oak.tfstate', 'bootstrap', 'oak');
  expect(await snapshot()).toEqual(before);
});

step('bootstrap does not take a change past the waves', async () => {
  change('v2');
  await expectRun(1, 'wave "canary" of "shop" has not finished', 'bootstrap', 'ash');
  await expectRun(1, 'wave-bypass', 'publish');
  expect(await subjects(1)).toEqual(['Roll out oak']);
});

step('Ctrl-C lets the deploy finish, and its state is encrypted', async () => {
  const run = lab.start('interrupted', process.execPath, [KEELSON, 'bootstrap', 'elm'], {
    cwd: project.dir,
    env: project.env,
  });
  await eventually('the deploy', () => sites[2].kube.get('/api/v1/namespaces/argocd'));
  await run.stop('SIGINT');
  expect(run.log()).toMatch(
    /Interrupted.*encrypted stacks\/elm.enc.tfstate.*error deploy-failed.*Stopped after "cdktf deploy elm"/s,
  );
});

step('a good change goes wave by wave, and one cluster at a time', async () => {
  await expectRun(0, '2 of 2 change: ash, elm', 'rollout', '--dry-run');
  const events = (await expectRun(0, '"outcome":"done"', 'rollout', '--format', 'json'))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  // The root's health trails its children's, so a cluster can be healthy, wait once more and be healthy again.
  const isRecovery = ({ cluster, state }: any, index: number) => {
    const earlier = events.slice(0, index).filter((event) => event.cluster === cluster);
    return state === 'healthy' && earlier.at(-1)?.state === 'waiting' && earlier.some((one) => one.state === 'healthy');
  };
  const milestones = events
    .filter((event, index) => ['published', 'healthy'].includes(event.state) && !isRecovery(event, index))
    .map(({ cluster, state }) => `${cluster} ${state}`);
  expect(milestones).toEqual(NAMES.flatMap((name) => [`${name} published`, `${name} healthy`]));
  await expectRun(0, 'No rollout is unfinished', 'rollout', '--rollback');
  expect(await liveVersions()).toEqual(['v2', 'v2', 'v2']);
});

step('a change that is unhealthy on the canary never reaches the rest, and rollback restores it', async () => {
  const [{ kube, kubelet }] = sites;
  kubelet.held.add('web');
  change('bad');
  const rollout = expectRun(1, 'Halted at oak, unit shop: Degraded', 'rollout', '--grace', '3s');
  await eventually('the change', async () => (await liveVersions())[0] === 'bad');
  const conditions = [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }];
  await kube.call('PATCH', `${WEB}/status`, {
    status: { observedGeneration: (await kube.get(WEB)).metadata.generation, conditions },
  });
  await rollout;
  expect([await liveVersions(), await subjects(1)]).toEqual([['bad', 'v2', 'v2'], ['Roll out oak']]);
  await expectRun(1, 'Blocked by shop: Degraded', 'status', 'oak');

  kubelet.held.clear();
  await expectRun(0, 'Restored oak.', 'rollout', '--rollback');
  expect([await liveVersions(), await subjects(2)]).toEqual([
    ['v2', 'v2', 'v2'],
    ['Roll out oak', 'Roll back oak'],
  ]);
});

step('an unreachable cluster halts the wave before it is touched', async () => {
  change('v3');
  const reachable = project.env.KUBECONFIG;
  const away = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'ash', cluster: { server: `https://127.0.0.1:${await freePort()}` } }],
  };
  project.env.KUBECONFIG = `${lab.write('away', JSON.stringify(away))}:${reachable}`;
  await expectRun(
    1,
    'Halted at ash, unit (cluster): The cluster of the context "ash" cannot be reached',
    'rollout',
    '--grace',
    '3s',
  );
  expect([await liveVersions(), await subjects(1)]).toEqual([['v3', 'v2', 'v2'], ['Roll out oak']]);
  project.env.KUBECONFIG = reachable;
});

step('after a kill -9 in mid-wave, a second run waits for the cluster on its way, and finishes', async () => {
  sites[1].kubelet.held.add('web');
  const start = (name: string) =>
    lab.start(name, process.execPath, [KEELSON, 'rollout'], { cwd: project.dir, env: project.env });
  const first = start('first-run');
  await eventually('the change', async () => (await liveVersions())[1] === 'v3');
  await first.stop();
  const second = start('second-run');
  await eventually('the second run', () => second.log().includes('ash waiting shop'));
  await sleep(4500);
  expect(await subjects(1)).toEqual(['Roll out ash']);
  sites[1].kubelet.held.clear();
  await eventually('its end', () => second.log().includes('Done'));
  expect([await liveVersions(), await subjects(4)]).toEqual([
    ['v3', 'v3', 'v3'],
    ['Roll out oak', 'Roll out ash', 'Roll out elm', 'Record: done'],
  ]);
});
