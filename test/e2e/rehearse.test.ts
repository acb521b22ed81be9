// keelson rehearse, with the real etcd and kube-apiserver.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Clone } from '../lab/clone';
import { eventually, freePort, useLab } from '../lab/lab';
import { KEELSON, Project } from '../lab/project';
import {
  application,
  configMap,
  type Fixture,
  folder,
  kustomization,
  object,
  writeRepository,
} from '../lab/repository';
import { encryptedSecret } from '../support/ciphertext';
import { deployment, nodePort, PLANTED, type Planted } from '../support/planted';

const lab = useLab();
const [ENTRY, SYNC] = ['clusters/oak', 'clusters/oak/sync.yaml'];

async function committed(name: string, files: Fixture) {
  const clone = new Clone(lab, name);
  writeRepository(lab, files, undefined, clone.dir);
  await clone.git('init', '--quiet');
  await clone.commit();
  return clone;
}

async function rehearse(where: Clone | Project, ...args: string[]) {
  const { status, stdout, stderr } = await where.keelson('rehearse', ...args, '--format', 'json');
  if (!stdout) throw new Error(stderr);
  return { status, stderr, stdout, ...JSON.parse(stdout) };
}

const programsIn = async (text: string) =>
  (await lab.attempt('/usr/bin/pgrep', ['-f', text])).stdout.split('\n').filter(Boolean);

describe('planted mistakes', () => {
  const repositoryOf = (pick: (planted: Planted) => object[] | undefined): Fixture => ({
    [SYNC]: PLANTED.map((_, index) => kustomization(`n${index}`)),
    ...Object.fromEntries(
      PLANTED.map((planted, index) => {
        const namespace = object('v1', 'Namespace', `n${index}`, undefined, { metadata: { labels: planted.labels } });
        const placed = (pick(planted) ?? []).map((one: any) => ({
          ...one,
          metadata: { ...one.metadata, namespace: `n${index}` },
        }));
        return [`n${index}/all.yaml`, [namespace, ...placed]];
      }),
    ),
  });
  let clone: Clone, report: any;
  beforeAll(async () => {
    clone = await committed(
      'planted',
      repositoryOf(({ before }) => before),
    );
    writeRepository(
      lab,
      repositoryOf(({ bad }) => bad),
      undefined,
      clone.dir,
    );
    report = await rehearse(clone, ENTRY, '--base', 'HEAD');
  });

  test.each(PLANTED.map((planted, index) => [planted.what, planted, index] as const))(
    '%s',
    (_, { code, at: [kind, text] }, index) => {
      const found = report.findings.filter(({ path }: any) => path === `n${index}`);
      expect(found).toMatchObject([{ severity: 'error', code, file: `n${index}/all.yaml`, object: { kind } }]);
      expect(clone.read(found[0].file).split('\n')[found[0].line - 1]).toContain(text);
    },
  );

  test('fail the command, which shows its progress and no secret', () => {
    expect([report.status, report.findings.length]).toEqual([1, PLANTED.length]);
    expect(report.stderr).toMatch(/installing the base 1\/\d+[^]*upgrading 1\/\d+/);
    expect(report.stdout).not.toContain('hunter2');
  });

  test('their corrections pass', async () => {
    writeRepository(
      lab,
      repositoryOf(({ good }) => good),
      undefined,
      clone.dir,
    );
    expect(await rehearse(clone, ENTRY, '--base', 'HEAD')).toMatchObject({
      status: 0,
      findings: [],
      unchecked: [{ what: expect.stringContaining('Kustomization'), why: 'the server did not get its CRD' }],
    });
  });
});

test('what only the cluster knows or has is no error, and is listed', async () => {
  const inShop = (one: any) => ({ ...one, metadata: { ...one.metadata, namespace: 'shop' } });
  const pod = (spec: object) =>
    ({ metadata: { labels: { app: 'a' } }, spec: { containers: [{ name: 'a', image: '${IMAGE}' }], ...spec } }) as any;
  const clone = await committed('unknown', {
    [SYNC]: [
      kustomization('a', {
        decryption: { provider: 'sops' },
        postBuild: { substituteFrom: [{ kind: 'Secret', name: 'outside' }] },
      }),
    ],
    'a/all.yaml': [
      inShop(deployment(pod({ serviceAccountName: 'made-by-hand', priorityClassName: 'made-by-hand' }))),
      object('apps/v1', 'Deployment', 'counted', 'shop', {
        spec: { ...(deployment() as any).spec, replicas: '${REPLICAS}' },
      }),
      object('v1', 'Service', 'web', 'shop', { spec: { ports: [{ port: 80 }], colour: 'red' } }),
    ],
    'a/login.yaml': encryptedSecret('name: login, namespace: shop'),
  });
  const { findings, unchecked, objects } = await rehearse(clone, ENTRY);
  expect([findings, objects]).toMatchObject([[{ severity: 'warning', code: 'unknown-field' }], 4]);
  expect(unchecked.slice(1)).toEqual([
    { what: 'Deployment shop/counted', why: 'it has a value that only the cluster knows' },
  ]);
});

test('Argo CD prunes first and makes hooks anew, and a chart names its value', async () => {
  const hook = object('batch/v1', 'Job', 'migrate', undefined, {
    metadata: { annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade' } },
    spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'IMAGE' }] } } },
  });
  const chart = (image: string, port: number, name: string): Fixture => ({
    'root.yaml': [
      application('web', 0, [folder('chart')]),
      application('ports', 0, [folder('ports')], { syncPolicy: { automated: { prune: true } } }),
    ],
    'ports/all.yaml': [nodePort(name, 30005)],
    'chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'chart/values.yaml': `image: ${image}\nport: ${port}\n`,
    'chart/templates/hook.yaml': JSON.stringify(hook).replace('IMAGE', '{{ .Values.image }}'),
    'chart/templates/service.yaml': JSON.stringify(nodePort('web', 1)).replace(
      '"nodePort":1',
      '"nodePort": {{ .Values.port }} ',
    ),
  });
  const clone = await committed('argo', chart('a', 30006, 'old'));
  writeRepository(lab, chart('b', 6, 'new'), undefined, clone.dir);
  expect((await rehearse(clone, 'root.yaml', '--base', 'HEAD')).findings).toMatchObject([
    { code: 'node-port', object: { name: 'web' }, message: expect.stringContaining('templates/service.yaml') },
  ]);
});

test('a chart that cannot be rendered is an error', async () => {
  const clone = await committed('unrendered', {
    'root.yaml': [application('web', 0, [folder('chart')])],
    'chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
    'chart/templates/a.yaml': '{{ required "Set a host." .Values.host }}',
  });
  expect(await rehearse(clone, 'root.yaml')).toMatchObject({
    status: 1,
    findings: [{ severity: 'error', message: expect.stringContaining('Set a host') }],
  });
});

test('the server behaves as the version that the cluster runs', async () => {
  const cidr = object('networking.k8s.io/v1', 'ServiceCIDR', 'more', undefined, { spec: { cidrs: ['10.200.0.0/24'] } });
  const clone = await committed('version', { [SYNC]: [kustomization('a')], 'a/all.yaml': [cidr] });
  const { findings, stderr } = await rehearse(clone, ENTRY, '--kubernetes-version', '1.32');
  expect([findings, stderr]).toMatchObject([
    [{ severity: 'error', code: 'unserved-version' }],
    expect.stringContaining('Kubernetes 1.32'),
  ]);
});

test('in a project, a finding names the line of the code, and can be suppressed', async () => {
  const app = (replicas: number, more = '') => `import { ApiObject } from 'cdk8s';
import { Cluster, Fleet, FluxBootstrap, GitRepo, Unit } from 'keelson';
const fleet = new Fleet({ outdir: 'gitops' });
const cluster = new Cluster(fleet, 'oak', { repo: GitRepo.url('https://git.example.test/ops/fleet.git') });
new FluxBootstrap(cluster, 'flux');
const shop = new Unit(cluster, 'shop', { namespace: 'shop', ${more} });
new ApiObject(shop, 'quota', { apiVersion: 'v1', kind: 'ResourceQuota', spec: { hard: { pods: '2' } } });
new ApiObject(shop, 'web', ${JSON.stringify(deployment(undefined, { replicas }))});
fleet.synth();`;
  const project = new Project(lab, 'project', { 'clusters/manifests.ts': app(2) });
  await project.synthManifests();
  await project.git('init', '--quiet');
  await project.git('add', '--all');
  await project.git('commit', '--quiet', '--message', 'First');
  project.write('clusters/manifests.ts', app(3));
  const { findings, stderr } = await rehearse(project, 'oak', '--base', 'HEAD');
  expect(findings).toMatchObject([{ code: 'quota', path: 'oak/shop/web', file: 'clusters/manifests.ts', line: 6 }]);
  expect(stderr).toMatch(/installing the base \d+\/\d+ shop/);
  expect(await project.git('status', '--porcelain')).toBe(' M clusters/manifests.ts\n');
  project.write('clusters/manifests.ts', app(3, "suppress: [{ code: 'quota', reason: 'It is raised by hand.' }]"));
  expect(await rehearse(project)).toMatchObject({ status: 0, findings: [] });
});

test.each(['SIGINT', 'SIGKILL'] as const)(
  '%s leaves no process and no file, and the kubeconfig as it was',
  async (signal) => {
    const clone = await committed(signal, { [SYNC]: [kustomization('a')], 'a/all.yaml': [configMap('a', 'default')] });
    const [TMPDIR, KUBECONFIG] = [lab.folder(`tmp-${signal}`), lab.write(`kubeconfig-${signal}`, 'not: [a kubeconfig')];
    const child = spawn(process.execPath, [KEELSON, 'rehearse', ENTRY], {
      cwd: clone.dir,
      env: { ...lab.env, TMPDIR, KUBECONFIG },
    });
    await eventually('the API server', async () => (await programsIn(`kube-apiserver.*${TMPDIR}`)).length > 0);
    child.kill(signal);
    const [status] = await once(child, 'exit');
    // A Keelson that was killed cannot wait for its clean-up.
    if (signal === 'SIGKILL') await eventually('the clean-up', async () => (await programsIn(TMPDIR)).length === 0);
    expect([status, await programsIn(TMPDIR), readdirSync(TMPDIR)]).toEqual([signal === 'SIGINT' ? 130 : null, [], []]);
    expect(readFileSync(KUBECONFIG, 'utf8')).toBe('not: [a kubeconfig');
  },
);

test('the programs are fetched, checked against their checksums, and then used', async () => {
  const bin = lab.env.PATH!.split(':')[0];
  for (const name of ['etcd', 'kube-apiserver'])
    lab.write(`release/controller-tools/envtest/${name}`, `#!/bin/sh\nexec ${join(bin, name)} "$@"\n`, 0o755);
  await lab.run('/usr/bin/tar', ['-czf', 'release.tar.gz', '-C', 'release', 'controller-tools']);
  const archive = readFileSync(join(lab.dir, 'release.tar.gz'));
  const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const release = (version: string, hash: string) => [
    version,
    { [`envtest-${version}-${platform}.tar.gz`]: { hash, selfLink: `/${version}.tar.gz` } },
  ];
  const sum = createHash('sha512').update(archive).digest('hex');
  const releases = Object.fromEntries([
    release('v1.34.0', ''),
    release('v1.34.10', sum),
    release('v1.34.2', ''),
    release('v1.33.0', sum.replace(/^./, 'x')),
  ]);
  const server = createServer(({ url }, response) =>
    response.end(url === '/index.yaml' ? JSON.stringify({ releases }) : archive),
  );
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  lab.onStop(() => server.close());

  const clone = await committed('fetching', {
    [SYNC]: [kustomization('a')],
    'a/all.yaml': [configMap('a', 'default')],
  });
  const cache = lab.folder('cache');
  Object.assign(clone.env, {
    PATH: lab.pathWithOnly('kustomize'),
    XDG_CACHE_HOME: cache,
    KEELSON_ENVTEST_INDEX: `http://127.0.0.1:${port}/index.yaml`,
  });
  const failing = (text: string) => ({ status: 1, stderr: expect.stringContaining(text) });
  expect(await clone.keelson('rehearse', ENTRY)).toMatchObject(failing('Run "keelson programs"'));
  expect(await clone.keelson('programs', '--kubernetes-version', '1.33')).toMatchObject(failing('checksum'));
  expect(await clone.keelson('programs', '--kubernetes-version', '1.29')).toMatchObject(
    failing('no release of Kubernetes 1.29'),
  );
  expect(existsSync(join(cache, 'keelson/kubernetes'))).toBe(false);
  expect(await rehearse(clone, ENTRY, '--fetch')).toMatchObject({ status: 0, objects: 1 });
  expect(readdirSync(join(cache, 'keelson/kubernetes'))).toEqual(['v1.34.10']);
  expect(await clone.keelson('programs')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('v1.34.10/kube-apiserver'),
  });
});
