// The homelab example on Config Sync. Its CRDs are real; its controllers never run.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { CHART_PINS } from '../../lib/model/charts/chart-pins';
import { toYamlDocuments } from '../../lib/model/text/yaml-text';
import { blockerOf, healthOf } from '../../lib/workflows/status/health';
import { upstreamDocuments, upstreamFile } from '../../scripts/upstream';
import { startKube, type Kube } from '../lab/kube';
import { Kubelet } from '../lab/kubelet';
import { onPath, step, useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { useLocalProviders } from '../lab/terraform';
import { expectConfigSyncRules } from '../support/config-sync-rules';
import { HOST_KEY, parseDocuments } from '../support/fleet';
import { homelabOnConfigSync } from '../support/homelab';

const HOMELAB = 'clusters/homelab.ts';
const SYSTEM = 'config-management-system';
const ROOT_SYNC = `/apis/configsync.gke.io/v1beta1/namespaces/${SYSTEM}/rootsyncs/root-sync`;
const TEXT = '${SYNC_NAME} %{x} {{ .Release.Name }} <no value> 0755 e\u0301\n---\n';
const NOMOS = onPath('nomos');

const deployment = (name: string, namespace = SYSTEM) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, namespace },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: [{ name: 'main', image: 'main' }] } },
  },
});

const installManifest = (release: string) =>
  [
    '# A licence header.\n',
    readFileSync(upstreamFile('config-sync', 'crds.yaml'), 'utf8'),
    toYamlDocuments([
      ...[SYSTEM, 'resource-group-system'].map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })),
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'cm', namespace: SYSTEM }, data: { release, TEXT } },
      deployment('reconciler-manager'),
      deployment('resource-group-controller-manager', 'resource-group-system'),
    ]),
  ].join('\n---\n');

const lab = useLab();
let kube: Kube, project: Project, url: string;
let manifestProps = "{ file: 'config-sync-manifest.yaml' }";

const installed = async () => (await kube.get(`/api/v1/namespaces/${SYSTEM}/configmaps/cm`))?.data;

async function useManifest(props: string) {
  project.edit(HOMELAB, manifestProps, props);
  manifestProps = props;
  await project.synthStacks();
}

beforeAll(async () => {
  kube = await startKube(lab, 'homelab');
  new Kubelet(lab, kube);
  useLocalProviders(lab);
  const server = createServer((request, response) =>
    request.url === '/manifest.yaml' ? response.end(installManifest('second')) : response.writeHead(404).end(),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  lab.onStop(() => server.close().closeAllConnections());
  url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/manifest.yaml`;

  project = new Project(lab, 'project', homelabOnConfigSync(`{ manifest: ${manifestProps} }`));
  project.write('config-sync-manifest.yaml', installManifest('first'));
  project.edit(
    HOMELAB,
    "GitRepo.github('example/fleet', { create: true })",
    "GitRepo.url('https://git.example.test/fleet.git', { credentials: GitCredentials.basic('ci', SecretValue.fromVariable('token')) })",
  );
  project.edit(HOMELAB, 'SecretValue,', 'SecretValue, GitCredentials, Manifests,');
  project.write(
    'classes/class.yaml',
    '{ apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: { name: copied }, spec: { controllerName: example.test/other } }',
  );
  project.edit(HOMELAB, 'replicas: 2', 'replicas: 2, limits: { cpu: null }');
  project.write(
    HOMELAB,
    `${project.read(HOMELAB)}engine.configure(shop, { scope: 'namespace', reconcileTimeout: '10m' });
const other = GitRepo.url('ssh://git@git.example.test/other.git', { knownHosts: 'git.example.test ${HOST_KEY}' });
new Unit(homelab, 'other', { source: { repo: other, tag: 'v1' } });
new Manifests(new Unit(homelab, 'classes', { namespace: 'shop' }), 'copies', { folder: 'classes' });
new Unit(homelab, 'artifact', { source: { image: 'oci://registry.example/app', tag: 'v1' } });
`,
  );
  Object.assign(project.env, { KUBECONFIG: kube.kubeconfig, TF_VAR_token: 'the-git-token' });
});

step('cdktf deploy installs a local manifest as it was written, the logins and the RootSync', async () => {
  await project.cdktf('deploy', 'homelab', '--auto-approve');
  expect(await installed()).toEqual({ release: 'first', TEXT });
  expect((await kube.get(ROOT_SYNC)).spec).toMatchObject({
    sourceFormat: 'unstructured',
    git: { dir: 'gitops/homelab', branch: 'main', auth: 'token', secretRef: { name: 'keelson-git' } },
  });
  for (const namespace of [SYSTEM, 'shop'])
    expect(await kube.secret(namespace, 'keelson-git')).toEqual({ username: 'ci', token: 'the-git-token' });
  const stored = project.read('stacks/homelab.tfstate') + project.read('cdktf.out/stacks/homelab/cdk.tf.json');
  for (const form of ['the-git-token', btoa('the-git-token')]) expect(stored).not.toContain(form);
  const record = await kube.secret(SYSTEM, 'sh.helm.release.v1.keelson-engine.v1');
  expect(record!.release.length).toBeLessThan(2 ** 20 / 4);
  await project.expectNoChanges('homelab');
});

step("what kustomize builds for each sync passes the real CRDs and Config Sync's rules", async () => {
  await project.run(process.execPath, '--import', 'tsx', 'clusters/manifests.ts');
  const root = await kube.get(ROOT_SYNC);
  const built = new Map<any, any[]>();
  for (const syncs = [root]; syncs.length > 0;) {
    const sync = syncs.pop();
    const folder = lab.folder('built', sync.metadata.name);
    const text = await lab.run('kustomize', ['build', join(project.dir, sync.spec.git.dir)]);
    lab.write(join(folder, 'objects.yaml'), text);
    built.set(sync, parseDocuments(text));
    syncs.push(...built.get(sync)!.filter(({ spec }) => spec?.git?.repo === root.spec.git.repo));
    if (!NOMOS) continue;
    const scope = sync.kind === 'RepoSync' ? [`--namespace=${sync.metadata.namespace}`] : [];
    await lab.run(NOMOS, ['vet', '--source-format=unstructured', '--no-api-server-check', '--path', folder, ...scope]);
  }
  expect(
    [...built.keys()]
      .map(({ metadata }) => metadata.name)
      .sort()
      .join(' '),
  ).toBe('classes edge envoy-gateway lan metallb namespaces nas root-sync shop');
  for (const [sync, objects] of built) expectConfigSyncRules(sync, objects);

  const objects = [...built.values()].flat();
  // Config Sync refuses a namespace on a cluster-scoped object, and kustomize does not know this kind's scope.
  expect(objects.find(({ metadata }) => metadata.name === 'copied').metadata).toEqual({ name: 'copied' });
  const crds = [CHART_PINS.metalLb, CHART_PINS.envoyGateway].flatMap(({ name }) =>
    upstreamDocuments(name, 'crds.yaml'),
  );
  await kube.apply([...crds, ...objects.filter(({ kind }) => kind === 'Namespace')]);
  await kube.crdsEstablished();
  expect((await kube.apply(objects, '--dry-run=server')).trim().split('\n')).toHaveLength(objects.length);
  await kube.apply(objects.filter(({ kind }) => /^(Root|Repo)Sync$/.test(kind)));
});

step('the gate opens only when every sync, those of releases too, reports the new commit as ready', async () => {
  const [OLD, NEW] = ['a'.repeat(40), 'b'.repeat(40)];
  const objectsIn = (folder: string) => parseDocuments(project.read(`gitops/homelab/${folder}/manifests.yaml`));
  const units = ['metallb', 'shop'].map((name) => ({ name, objects: objectsIn(name) }));
  const client: any = { list: async (path: string) => (await kube.get(path))?.items };
  const blocker = async () =>
    blockerOf(
      await healthOf(
        client,
        { engine: 'Config Sync', folder: 'gitops/homelab', branch: 'main', objects: objectsIn('.'), units },
        (commit) => NEW.startsWith(commit),
      ),
    )?.unit;
  const { items: syncs } = JSON.parse(await kube.kubectl(['get', 'rootsyncs,reposyncs', '-A', '-o', 'json']));
  const report = async ({ kind, metadata: { name, namespace, generation } }: any, commit: string) => {
    const stages = { source: { commit }, rendering: { commit }, sync: { commit } };
    const path = `/apis/configsync.gke.io/v1beta1/namespaces/${namespace}/${kind.toLowerCase()}s/${name}/status`;
    await kube.call('PATCH', path, { status: { observedGeneration: generation, ...stages } });
  };
  await kube.apply(
    syncs.map(({ metadata: { name, namespace } }: any) => ({
      apiVersion: 'kpt.dev/v1alpha1',
      kind: 'ResourceGroup',
      metadata: { name, namespace },
    })),
  );
  const isChart = ({ spec, metadata }: any) => spec.helm && metadata.namespace === 'shop';
  for (const sync of syncs) {
    const { name, namespace } = sync.metadata;
    const group = `/apis/kpt.dev/v1alpha1/namespaces/${namespace}/resourcegroups/${name}/status`;
    await kube.call('PATCH', group, { status: { observedGeneration: 1 } });
    if (!isChart(sync)) await report(sync, name === 'lan' || name === 'other' ? OLD : NEW);
  }
  expect(await blocker()).toBe('lan');
  await report(
    syncs.find(({ metadata }: any) => metadata.name === 'lan'),
    NEW,
  );
  expect(await blocker()).toMatch(/^shop\/cache-/);
  await report(syncs.find(isChart), '1.0.0');
  expect(await blocker()).toBeUndefined();
});

step('a manifest from a URL upgrades the engine, unless it is missing or has another digest', async () => {
  const sha256 = createHash('sha256').update(installManifest('second')).digest('hex');
  await useManifest(`{ url: '${url}.gone', sha256: '${sha256}' }`);
  await project.expectTerraform('homelab', 'init');
  await expect(project.apply('homelab')).rejects.toThrow(/status\s+404/);
  await useManifest(`{ url: '${url}', sha256: '${'0'.repeat(64)}' }`);
  await expect(project.apply('homelab')).rejects.toThrow(sha256);
  expect((await installed()).release).toBe('first');

  project.edit(HOMELAB, '{ manifest:', "{ period: '1m', manifest:");
  await useManifest(`{ url: '${url}', sha256: '${sha256}' }`);
  await project.apply('homelab');
  expect(await installed()).toEqual({ release: 'second', TEXT });
  expect((await kube.get(ROOT_SYNC)).spec.git.period).toBe('1m');
  await project.expectNoChanges('homelab');
});

step("on another fleet's cluster, a deploy does not get past its plan", async () => {
  const record = '/api/v1/namespaces/kube-system/configmaps/keelson-cluster';
  const { data } = await kube.get(record);
  const state = project.read('stacks/homelab.tfstate');
  await kube.call('PATCH', record, { data: { identity: 'homelab of git.example.test/other' } });
  await expect(project.apply('homelab')).rejects.toThrow(/example.test\/other"/);
  expect(project.read('stacks/homelab.tfstate')).toBe(state);
  await kube.call('PATCH', record, { data });
});

step('destroy stops every reconciler and removes the logins; deploying again loses nothing', async () => {
  const binding = '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/configsync.gke.io:root-reconciler';
  // What the manager would have made.
  await kube.apply([
    deployment('root-reconciler-lan'),
    deployment('ns-reconciler-shop-shop-4'),
    {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'ns-reconciler-shop-shop-4-keelson-git', namespace: SYSTEM },
    },
    deployment('web', 'shop'),
  ]);
  await kube.kubectl(['create', 'clusterrolebinding', binding.split('/').pop()!, '--clusterrole=cluster-admin']);
  const lasting = async () =>
    (await kube.identities(SYSTEM, 'reposyncs')).filter((line) => !line.includes('resource-group-controller'));
  const before = await lasting();
  expect(before.join()).toMatch(/Namespace config-management-system.*rootsyncs\.configsync.*Deployment web/);

  await project.expectTerraform('homelab', 'destroy', '-auto-approve');
  expect(await kube.kubectl(['get', 'deployments,secrets', '--all-namespaces', '-o', 'name'])).toBe(
    'deployment.apps/web\n',
  );
  expect([await kube.get(ROOT_SYNC), await kube.get(binding)]).toEqual([undefined, undefined]);
  expect(await lasting()).toEqual(before);

  await project.apply('homelab');
  expect(await kube.get(ROOT_SYNC)).toBeDefined();
  expect(await lasting()).toEqual(before);
});
