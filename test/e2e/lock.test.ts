// keelson lock with the real Helm, and a synth that then needs neither Helm nor the network.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { CHART_PINS } from '../../lib/model/charts/chart-pins';
import { pullUpstream } from '../../scripts/upstream-pull';
import { publishCharts, pushCharts, REAL_CHARTS, sampleChart, upstreamChart } from '../lab/charts';
import { OWNER, PASSWORD, startGitea, type Gitea } from '../lab/gitea';
import { freePort, step, useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { readTree } from '../support/files';

const INDEX = 'clusters/index.ts';
const QUIET = expect.stringMatching(/^(pulled .*\n)*$/);
const lab = useLab();
let gitea: Gitea, project: Project;

const OPERATOR = {
  'crds/widgets.yaml': `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.test }
spec:
  group: example.test
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions:
    - name: v1
      served: true
      storage: true
      schema: { openAPIV3Schema: { type: object, properties: { size: { type: integer, x-kubernetes-validations: [{ rule: self < 10 }] } } } }
`,
};
const DATABASE = {
  'values.yaml': 'replicas: 1\npersistence: { enabled: true }\nexistingSecret: ""\n',
  'values.schema.json': JSON.stringify({ properties: { replicas: { type: 'integer' } } }),
  'templates/more.yaml': `{{- if .Values.persistence.enabled }}
{ apiVersion: v1, kind: PersistentVolumeClaim, metadata: { name: data }, spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } } }
{{- end }}
---
apiVersion: v1
kind: Pod
metadata: { name: reader }
spec: { containers: [{ name: main, image: reader, envFrom: [{ secretRef: { name: "{{ .Values.existingSecret }}" } }, { secretRef: { name: made-at-run-time } }] }] }
{{- if .Capabilities.APIVersions.Has "monitoring.coreos.com/v1" }}
---
{ apiVersion: monitoring.coreos.com/v1, kind: PodMonitor, metadata: { name: db } }
{{- end }}
`,
};

/** Synthesizes with no program on PATH, and gives the findings. */
async function offline(...args: string[]) {
  project.env.PATH = `${lab.pathWithOnly()}:${process.execPath.replace(/\/node$/, '')}`;
  const { output } = await project.keelson('synth', ...args);
  project.env.PATH = lab.env.PATH;
  return { output, codes: [...output.matchAll(/^(error|warning) \S+/gm)].map(([line]) => line) };
}

beforeAll(async () => {
  gitea = await startGitea(lab);
  lab.env.SSL_CERT_FILE = gitea.tls.certFile;
  await publishCharts(lab, gitea, [
    upstreamChart(lab, CHART_PINS.flux),
    sampleChart(lab, { name: 'operator', version: '1.0.0' }, OPERATOR),
  ]);
  await pushCharts(lab, gitea, [sampleChart(lab, { name: 'database', version: '1.0.0' }, DATABASE)]);
  project = new Project(lab, 'project', {
    'old/kustomization.yaml': 'resources: [secret.yaml]\nnamePrefix: db-\n',
    'old/secret.yaml': '{ apiVersion: v1, kind: Secret, metadata: { name: login } }',
    [INDEX]: `import * as k from 'keelson';
export const fleet = new k.Fleet();
const cluster = new k.Cluster(fleet, 'oak', { repo: k.GitRepo.url('https://git.example.test/fleet') });
const credentials = { username: '${OWNER}', password: k.SecretValue.fromVariable('charts') };
const repository = '${gitea.helmRepository}';
new k.FluxBootstrap(cluster, 'flux', { chart: { repository } });
const unit = (name: string) => new k.Unit(cluster, name, { namespace: 'shop' });
new k.HelmRelease(unit('operator'), 'operator', { chart: { repository, name: 'operator', version: '^1' } });
new k.HelmRelease(unit('db'), 'db', { chart: { repository: 'oci://${gitea.host}/${OWNER}', name: 'database', version: '1.0.0', credentials }, values: { existingSecret: 'db-login' } });
new k.Manifests(unit('login'), 'old', { folder: 'old' });
new k.Manifests(unit('widget'), 'w', { yaml: '{ apiVersion: example.test/v1, kind: Widget, metadata: { name: w }, size: 1 }' });
`,
  });
  await gitea.call('PATCH', `/api/v1/admin/users/${OWNER}`, { login_name: OWNER, source_id: 0, visibility: 'public' });
});

step('before a lock the charts are guesswork, and after it they are ordered and checked', async () => {
  expect(await offline()).toMatchObject({
    codes: ['warning missing-kind'],
    output: expect.stringContaining('not in the lock file'),
  });
  project.env.TF_VAR_charts = 'wrong';
  expect(await project.keelson('lock')).toMatchObject({ status: 1, stderr: expect.stringContaining('helm-failed') });
  project.env.TF_VAR_charts = PASSWORD;
  expect(await project.keelson('lock')).toMatchObject({
    status: 0,
    stdout: 'keelson.lock: 3 releases, 1 folders\n',
    stderr: expect.stringContaining('pulled database 1.0.0'),
  });
  expect(project.read('keelson.lock')).not.toContain(PASSWORD);
  expect((await project.keelson('lock')).stdout).toContain('unchanged');

  const clean =
    /newer versions of chart operator \^1\n\n(Read \d+ of .*\n+)?0 errors, 0 warnings in \d+ objects; 1 thing not checked\.$/m;
  expect((await offline()).output).toMatch(clean);
  const page = project.read('gitops/oak/README.md');
  expect(page).toContain('u_login -->|"Helm release #34;db#34; needs Secret shop/db-login"| u_db');
  expect(page).toContain('u_operator -->|"Widget shop/w needs the kind Widget (example.test)"| u_widget');
  expect((await project.keelson('check', 'gitops/oak')).stdout).toMatch(clean);
});

step("the chart's CRD, with its CEL rules, judges our objects", async () => {
  project.edit(INDEX, 'size: 1 ', 'size: 11 ');
  expect((await offline()).codes).toEqual(['error invalid-field']);
  project.edit(INDEX, 'size: 11 ', 'size: 1 ');
});

step('other values make the lock stale, and are checked against the schema and the known keys at once', async () => {
  project.edit(INDEX, 'values: {', "values: { replicas: 'two', persistance: {},");
  expect(await offline()).toMatchObject({
    codes: ['warning unknown-value', 'warning stale-lock', 'error invalid-values'],
    output: expect.stringContaining('Did you mean "persistence"?'),
  });
  expect(await project.keelson('lock')).toMatchObject({ status: 1, stderr: expect.stringContaining('invalid-values') });
  project.edit(INDEX, "replicas: 'two', persistance: {},", 'persistence: { enabled: false },');
  expect(await offline()).toMatchObject({
    codes: expect.arrayContaining(['error stale-lock']),
    output: expect.stringContaining('the lock does not say whether it still does'),
  });
});

step('the guard sees a claim leave a chart, and a Secret that the values name is required', async () => {
  await project.keelson('lock');
  expect(await offline()).toMatchObject({
    codes: ['error unsafe-removal'],
    output: expect.stringContaining("Ref.claim('shop', 'data')"),
  });
  project.edit(INDEX, "'db-login'", "'other'");
  await project.keelson('lock');
  expect((await offline()).codes).toEqual(['error missing-reference']);
});

step('--types writes types once asked, keeps them up to date, and spares a file of the user', async () => {
  const TYPES = 'chart-values.ts';
  expect(() => project.read(TYPES)).toThrow('ENOENT');
  project.write(TYPES, '// Mine.\n');
  expect(await project.keelson('lock')).toMatchObject({ status: 0, stderr: QUIET });
  expect(await project.keelson('lock', '--types')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('error foreign-file'),
  });
  expect(project.read(TYPES)).toBe('// Mine.\n');

  rmSync(join(project.dir, TYPES));
  // The database is carried over, since it could not be pulled.
  project.env.TF_VAR_charts = 'wrong';
  expect(await project.keelson('lock', '--types')).toMatchObject({ status: 0, stderr: QUIET });
  project.env.TF_VAR_charts = PASSWORD;
  const text = project.read(TYPES);
  expect(text).toMatch(/type DatabaseValues = [^]*?persistence\?: Value<{\s+enabled\?: Value<boolean>/);
  expect((await project.keelson('lock')).stdout).toContain(`${TYPES}: 3 charts, unchanged`);
  project.edit(TYPES, 'DatabaseValues', 'Stale');
  await project.keelson('lock');
  expect(project.read(TYPES)).toBe(text);
});

step('two charts of one name and version keep their own facts, and another repository needs a new lock', async () => {
  const twin = (values: string) => sampleChart(lab, { name: 'twin', version: '1.0.0' }, { 'values.yaml': values });
  await gitea.call('PATCH', `/api/v1/admin/users/${OWNER}`, { login_name: OWNER, source_id: 0, visibility: 'public' });
  await publishCharts(lab, gitea, [twin('colour: 1')]);
  await pushCharts(lab, gitea, [twin('color: 1')]);
  await gitea.call('PATCH', `/api/v1/admin/users/${OWNER}`, { login_name: OWNER, source_id: 0, visibility: 'public' });
  project = new Project(lab, 'twins', {
    [INDEX]: `import * as k from 'keelson';
export const fleet = new k.Fleet();
const cluster = new k.Cluster(fleet, 'oak', { repo: k.GitRepo.url('https://git.example.test/fleet') });
const [https, oci] = ['${gitea.helmRepository}', 'oci://${gitea.host}/${OWNER}'];
new k.FluxBootstrap(cluster, 'flux', { chart: { repository: https } });
const add = (name: string, repository: string) =>
  new k.HelmRelease(new k.Unit(cluster, name, { namespace: name }), name, { chart: { repository, name: 'twin', version: '1.0.0' }, values: { [name]: 2 } });
add('colour', https);
add('color', oci);
`,
  });
  expect(await project.keelson('lock')).toMatchObject({ status: 0, stderr: QUIET });
  expect((await offline()).codes).toEqual([]);
  project.edit(INDEX, "add('colour', https)", "add('colour', oci)");
  expect((await offline()).codes).toEqual(['warning unknown-value', 'warning stale-lock', 'warning unjudged-change']);
});

if (REAL_CHARTS) {
  step('the real charts lock, and know every value that the add-ons set', async () => {
    const pins = Object.values(CHART_PINS).filter(({ name }) => name !== 'flux2');
    for (const chart of pins) await publishCharts(lab, gitea, [upstreamChart(lab, chart)], chart.version);
    const real = new Project(lab, 'real', {
      [INDEX]: `import * as k from 'keelson';
import { addEverything } from '${__dirname}/../support/everything';
export const fleet = new k.Fleet({ chartMirror: { repository: '${gitea.helmRepository}' } });
for (const Engine of [k.ArgoAppOfApps, k.FluxBootstrap]) {
  const cluster = new k.Cluster(fleet, Engine.name.toLowerCase(), { repo: k.GitRepo.url('https://git.example.test/fleet') });
  addEverything(new Engine(cluster, 'engine'));
}`,
    });
    await publishCharts(lab, gitea, [sampleChart(lab, { name: 'web', version: '1.0.0' })]);
    expect(await real.keelson('lock')).toMatchObject({ status: 0, stderr: QUIET });
    expect((await real.keelson('synth')).output).toContain('0 errors');
  });
}

test('the upstream data is made from pulled charts, and only once', async () => {
  const crd = OPERATOR['crds/widgets.yaml'];
  let downloads = 0;
  const server = createServer((_, response) => (downloads++, response.end(`${crd}---\nkind: Namespace\n`)));
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  Object.assign(process.env, lab.env);
  const root = join(lab.dir, 'upstream');
  const charts = [{ repository: gitea.helmRepository, name: 'operator', version: '1.0.0', namespace: 'system' }];
  for (let run = 0; run < 2; run++) await pullUpstream(root, charts, `http://127.0.0.1:${port}`);
  server.close();
  const kinds = Object.entries(readTree(root)).map(([path, text]) => [path, text.match(/(?<=^kind: )\w+/gm)?.sort()]);
  expect([downloads, Object.fromEntries(kinds)]).toEqual([
    1,
    {
      'config-sync/crds.yaml': ['CustomResourceDefinition'],
      'operator/crds.yaml': ['CustomResourceDefinition'],
      'operator/objects.yaml': ['ConfigMap', 'Deployment'],
      'operator/values.yaml': undefined,
    },
  ]);
});
