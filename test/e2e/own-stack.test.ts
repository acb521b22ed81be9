// ClusterBootstrap inside a user's stack: HTTPS with a password and an own CA, a private OCI mirror, a release that
// goes before the engine, and the accidents that a stack meets.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Argo, lightArgoChart } from '../lab/argo';
import { pushCharts, sampleChart } from '../lab/charts';
import { OWNER, PASSWORD, startGitea, type Gitea } from '../lab/gitea';
import { startKube, type Kube } from '../lab/kube';
import { Kubelet } from '../lab/kubelet';
import { step, useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { useLocalProviders } from '../lab/terraform';
import { leaks, readTree } from '../support/files';
import { isCommittable, sampleStrings } from '../support/strings';

const TEXTS = sampleStrings(400);
const VALUES = TEXTS.filter(isCommittable);
const BYTES = Buffer.from([0xff, 0, 0xc3, ...Buffer.from('e\u0301\r\n')]);
const UNITS = ['root', 'namespaces', 'argocd', 'cni', 'remote'];

const DANGEROUS_TO_UNINSTALL = `apiVersion: v1
kind: ConfigMap
metadata: { name: wiped, annotations: { helm.sh/hook: pre-delete } }
`;

const lab = useLab();
let kube: Kube, kubelet: Kubelet, gitea: Gitea, argo: Argo, project: Project;
let commit: string;

const cni = () => kube.get('/apis/apps/v1/namespaces/cni/deployments/cni');

beforeAll(async () => {
  [kube, gitea] = await Promise.all([startKube(lab, 'oak'), startGitea(lab)]);
  kubelet = new Kubelet(lab, kube);
  // Argo CD is not told to trust Gitea: it must learn that from our values.
  argo = new Argo(lab, kube, kubelet);
  useLocalProviders(lab);
  const cniChart = sampleChart(
    lab,
    { name: 'cni', version: '1.0.0' },
    { 'templates/hook.yaml': DANGEROUS_TO_UNINSTALL },
  );
  await pushCharts(lab, gitea, [lightArgoChart(lab), cniChart]);

  await Promise.all(['fleet', 'other'].map(gitea.createRepo));
  const other = new Project(lab, 'other', {});
  Object.assign(other.env, gitea.asOwner);
  for (const tag of ['v1.2.0', 'v2.0.0']) {
    other.write(
      'deploy/version.yaml',
      `{ apiVersion: v1, kind: ConfigMap, metadata: { name: version }, data: { tag: ${tag} } }`,
    );
    await other.push(gitea.sshUrl('other'));
    await other.git('push', '--quiet', gitea.sshUrl('other'), `HEAD:refs/tags/${tag}`);
  }

  const secrets = {
    password: lab.write('secrets/password ${x}.txt', `\ufeff${PASSWORD}\r\n`),
    bytes: lab.write('secrets/bytes', BYTES),
  };
  project = new Project(lab, 'project', {
    'clusters/index.ts': `
import { ArgoAppOfApps, BootstrapSecret, Cluster, Fleet, GitCredentials, GitRepo, HelmRelease, SecretValue, Unit } from 'keelson';
const password = SecretValue.fromFile(${JSON.stringify(secrets.password)});
const access = { caCertificate: ${JSON.stringify(gitea.tls.cert)}, credentials: GitCredentials.basic('${OWNER}', password) };
export const fleet = new Fleet({ chartMirror: { repository: 'oci://${gitea.host}/${OWNER}', credentials: { username: '${OWNER}', password } } });
export const cluster = new Cluster(fleet, 'oak', { repo: GitRepo.url('${gitea.httpsUrl('fleet')}', access) });
new ArgoAppOfApps(cluster, 'argocd');
const texts = ${JSON.stringify(TEXTS)};
const unit = new Unit(cluster, 'cni', { namespace: 'cni', namespaceLabels: { 'pod-security.kubernetes.io/enforce': 'privileged' } });
new HelmRelease(unit, 'cni', { chart: { repository: 'https://cni.example', name: 'cni', version: '1.0.0' }, values: { texts: ${JSON.stringify(VALUES)} }, beforeEngine: true });
new BootstrapSecret(unit, 'texts', { data: { ...texts, bytes: SecretValue.fromFile(${JSON.stringify(secrets.bytes)}) } });
new Unit(cluster, 'remote', { namespace: 'remote', source: { repo: GitRepo.url('${gitea.httpsUrl('other')}', access), path: 'deploy', semver: '^1' } });
`,
    'clusters/stacks.ts': `
import { App, DataResource, TerraformStack } from 'cdktf';
import { SecretValue } from 'keelson';
import { ClusterBootstrap } from 'keelson/terraform';
import { cluster } from '.';
const app = new App();
const stack = new TerraformStack(app, 'own');
// Stands for the resource that creates the cluster: its address is unknown when Terraform plans.
const created = new DataResource(stack, 'cluster', { input: { host: '${kube.server}' } });
const connection = { host: created.getStringAttribute('output.host'), caCertificate: ${JSON.stringify(kube.caCertificate)}, token: SecretValue.fromVariable('token') };
new ClusterBootstrap(stack, 'gitops', { cluster, connection, timeoutSeconds: Number(process.env.PATIENCE) });
app.synth();
`,
  });
  Object.assign(project.env, gitea.asOwner, {
    TF_VAR_token: kube.token,
    SSL_CERT_FILE: gitea.tls.certFile,
    PATIENCE: '4',
  });
  await project.synth();
  commit = await project.push(gitea.sshUrl('fleet'));
});

step(
  'a release that goes before the engine holds the engine up, and a failed install is resumed, not undone',
  async () => {
    kubelet.held.add('cni');
    await project.synthStacks();
    await project.expectTerraform('own', 'init');
    await expect(project.apply('own')).rejects.toThrow('deadline exceeded');
    expect(await kube.get('/apis/apps/v1/namespaces/argocd/deployments/argocd-server')).toBeUndefined();
    const { uid } = (await cni()).metadata;

    kubelet.held.clear();
    project.env.PATIENCE = '120';
    await project.synthStacks();
    await project.apply('own');
    expect((await cni()).metadata.uid).toBe(uid);
    expect((await kube.get('/api/v1/namespaces/cni')).metadata.labels).toMatchObject({
      'pod-security.kubernetes.io/enforce': 'privileged',
    });
  },
);

step('any string, and any bytes, survive the way through Terraform', async () => {
  // The release's own record, because Argo CD may already have rewritten the objects.
  const env = { KUBECONFIG: kube.kubeconfig };
  expect(JSON.parse(await lab.run('helm', ['get', 'values', 'cni', '-n', 'cni', '-o', 'json'], { env }))).toEqual({
    texts: VALUES,
  });
  const { bytes, ...texts } = (await kube.get('/api/v1/namespaces/cni/secrets/texts')).data;
  expect(Object.values<string>(texts).map((text) => Buffer.from(text, 'base64').toString())).toEqual(TEXTS);
  expect(Buffer.from(bytes, 'base64')).toEqual(BYTES);
});

step('Argo CD reads the private repositories and the private registry, and takes the release over', async () => {
  await argo.settled(UNITS, commit);
  expect((await kube.get('/api/v1/namespaces/remote/configmaps/version')).data).toEqual({ tag: 'v1.2.0' });
  const { binaryData, metadata } = await kube.get('/api/v1/namespaces/cni/configmaps/cni-values');
  expect(metadata.annotations['argocd.argoproj.io/tracking-id']).toMatch(/^cni:/);
  expect(JSON.parse(Buffer.from(binaryData.values, 'base64').toString()).texts).toEqual(VALUES);
  await project.expectNoChanges('own');
  const written = readTree(project.dir, 'latin1', ['node_modules', '.terraform', '.git']);
  expect(Object.keys(written)).toContain('terraform.own.tfstate');
  expect([leaks(written, PASSWORD), leaks(written, kube.token)]).toEqual([[], []]);
});

step('after a lost state, deploying again adopts the releases', async () => {
  const before = [(await cni()).metadata.uid, (await kube.secret('argocd', 'argocd-secret'))!['server.secretkey']];
  rmSync(join(project.dir, 'terraform.own.tfstate'));
  await kube.kubectl(['delete', 'secrets', '--all-namespaces', '--selector', 'app.kubernetes.io/managed-by=keelson']);
  await project.apply('own');
  expect([(await cni()).metadata.uid, (await kube.secret('argocd', 'argocd-secret'))!['server.secretkey']]).toEqual(
    before,
  );
});

step('destroy leaves the handed-over release running, and fires none of its hooks', async () => {
  const { uid } = (await cni()).metadata;
  for (const command of ['destroy', 'apply', 'destroy']) {
    // A sync that is under way outlives its Application, and puts back what Helm uninstalls.
    if (command === 'destroy') await argo.settled(UNITS, commit);
    await project.expectTerraform('own', command, '-auto-approve');
    expect((await cni()).metadata).toMatchObject({ uid });
    expect(await kube.get('/api/v1/namespaces/cni/configmaps/wiped')).toBeUndefined();
  }
  expect(await kube.kubectl(['get', 'secrets', '-n', 'cni', '-o', 'name'])).toBe('');
});
