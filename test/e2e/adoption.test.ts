// What a deploy does with what it finds on a cluster: the stacks' own charts and values, run by the real Helm.
import { setTimeout as sleep } from 'node:timers/promises';
import { App, Testing } from 'cdktf';
import { ArgoAppOfApps, Cluster, ConfigSync, Fleet, FluxBootstrap, GitRepo, SecretValue } from 'keelson';
import { ClusterStack } from 'keelson/terraform';
import { writeOwnCharts } from '../../lib/io/charts/own-charts';
import { upstreamDocuments } from '../../scripts/upstream';
import { startKube, type Kube } from '../lab/kube';
import { step, useLab } from '../lab/lab';

const lab = useLab();
const cwd = lab.folder('stack');
let kube: Kube;

const ENGINES = {
  Flux: (cluster: Cluster) => new FluxBootstrap(cluster, 'flux'),
  'Argo CD': (cluster: Cluster) =>
    new ArgoAppOfApps(cluster, 'argocd', { adminPasswordHash: SecretValue.fromVariable('hash') }),
  'Config Sync': (cluster: Cluster) => new ConfigSync(cluster, 'config-sync'),
};

function releaseOf(name: string, engine: keyof typeof ENGINES, role: string) {
  const repo = GitRepo.url('https://git.example.test/fleet');
  const cluster = new Cluster(new Fleet(), name, { kubeContext: name, repo });
  ENGINES[engine](cluster);
  return JSON.parse(Testing.synth(new ClusterStack(new App(), cluster))).resource.helm_release[
    `keelson_${name}_${role}`
  ];
}

const helm = (args: string[], input?: string) =>
  lab.attempt('helm', ['--kubeconfig', kube.kubeconfig, ...args], { cwd, input });
const install = ({ name, chart, namespace, values }: any) =>
  helm(['upgrade', '--install', '--take-ownership', name, chart, '--namespace', namespace, '--values', '-'], values[0]);
const uninstall = ({ name, namespace }: any) => helm(['uninstall', name, '--namespace', namespace]);
const refuses = (phrase: string) => ({ status: 1, stderr: expect.stringContaining(phrase) });

beforeAll(async () => {
  kube = await startKube(lab, 'oak');
  writeOwnCharts(cwd);
});

step('a cluster keeps its name through a destroy, and is deployed under no other until you say so', async () => {
  const [oak, elm] = [releaseOf('oak', 'Flux', 'identity_oak'), releaseOf('elm', 'Argo CD', 'identity_elm')];
  expect(await install(elm)).toMatchObject({ status: 0 });
  expect(await uninstall(elm)).toMatchObject({ status: 0 });
  const refusal = await install(oak);
  expect(refusal).toMatchObject(refuses('as "elm of git.example.test/fleet", not as "oak of git.example.test/fleet"'));
  expect(await install(elm)).toMatchObject({ status: 0 });
  await kube.kubectl(/run: kubectl (.*)/.exec(refusal.stderr)![1].split(' '));
  expect(await install(oak)).toMatchObject({ status: 0 });
});

test.each([
  ['Flux', 'flux2', 'Kustomization'],
  ['Argo CD', 'argo-cd', 'Application'],
  ['Config Sync', 'config-sync', 'RootSync'],
] as const)("on %s, someone else's root is refused and Keelson's own is adopted", async (engine, upstream, kind) => {
  const [identity, root] = ['identity_oak', 'root'].map((role) => releaseOf('oak', engine, role));
  await kube.apply(upstreamDocuments(upstream, 'crds.yaml'));
  await kube.crdsEstablished();
  await kube.kubectl(['create', 'namespace', root.namespace]);
  expect(await install(root)).toMatchObject({ status: 0 });
  expect(await install(identity)).toMatchObject({ status: 0 });

  const unmarked = JSON.stringify({ metadata: { labels: null, annotations: null } });
  const names = await kube.kubectl(['get', kind, '--namespace', root.namespace, '-o', 'name']);
  for (const name of names.trim().split('\n'))
    await kube.kubectl(['patch', name, '--namespace', root.namespace, '--type', 'merge', '--patch', unmarked]);
  expect(await install(identity)).toMatchObject(refuses(`The ${kind} ${root.namespace}/`));
});

step(
  "an argocd-secret that was there keeps its keys, and the password's time moves with the password alone",
  async () => {
    const merge = releaseOf('oak', 'Argo CD', 'merge_argocd_argocd-secret');
    const secret = (name: string, stringData: object) =>
      kube.apply([{ apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace: 'argocd' }, stringData }]);
    const merged = async (source: object) => {
      await secret('keelson-argocd-secret', source);
      expect(await install(merge)).toMatchObject({ status: 0 });
      return (await kube.secret('argocd', 'argocd-secret'))!;
    };
    const found = { 'server.secretkey': 'key', 'admin.password': 'one', 'admin.passwordMtime': '2020-01-01T00:00:00Z' };
    await secret('argocd-secret', found);
    expect(await merged({ 'admin.password': 'one', webhook: 'a' })).toEqual({ ...found, webhook: 'a' });

    const changed = await merged({ 'admin.password': 'two', webhook: 'a' });
    expect(Date.parse(changed['admin.passwordMtime'])).toBeGreaterThan(Date.parse(found['admin.passwordMtime']));
    // The time counts whole seconds.
    await sleep(1000);
    expect(await merged({ 'admin.password': 'two', webhook: 'b' })).toEqual({ ...changed, webhook: 'b' });
    await uninstall(merge);
    expect(await kube.secret('argocd', 'argocd-secret')).toMatchObject({ 'server.secretkey': 'key' });
  },
);
