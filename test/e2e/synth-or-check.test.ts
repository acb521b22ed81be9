// What check or the real programs refuse in a written tree, synth has refused before.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { ArgoAppOfApps, ConfigSync, FluxBootstrap, Manifests, Unit } from 'keelson';
import { fleetSource } from '../../lib/constructs/core/fleet-source';
import { writeTree } from '../../lib/io/tree/tree-writer';
import type { Finding } from '../../lib/model/findings/finding';
import { emptyLock, formatLock } from '../../lib/model/formats/lock';
import { readManifestYaml } from '../../lib/model/text/yaml-kustomize';
import { lockFolder } from '../../lib/workflows/lock/folder';
import { buildAll, buildSource } from '../../lib/workflows/synth/build';
import { useLab } from '../lab/lab';
import { Project } from '../lab/project';
import { check, writeRepository } from '../lab/repository';
import { bareCluster, object, parseDocuments } from '../support/fleet';
import { SEED } from '../support/strings';

const lab = useLab();
beforeAll(() => void (process.env.PATH = lab.env.PATH));

const map = (name: string, data = 'a: b') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name} }\ndata: { ${data} }\n`;
const K = 'kustomization.yaml';
const LOGO = { [K]: 'configMapGenerator: [{ name: logo, files: [logo.png] }]', 'logo.png': 'png' };
const FOLDERS: Record<string, string>[] = [
  { 'a.yaml': map('a') },
  { 'a.yaml': map('a', '53: b') },
  { 'a.yaml': map('a', 'a: "${A}"') },
  { 'a.yaml': map('a', 'a: "${a.b}"') },
  { 'cloudbuild.yaml': map('a') },
  {
    'a.yaml': map('a'),
    'b.json': '{ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": "b", "namespace": "c" } }',
  },
  { [K]: 'resources: [a.yaml]', 'a.yaml': map('a', 'a: "${B}"') },
  { [K]: 'resources: [a.yaml]', 'a.yaml': map('a', 'a: 1') },
  { [K]: 'resources: [a.yaml, b.yaml]', 'a.yaml': map('a') },
  { [K]: 'resources: [a.yaml, b.yaml]', 'a.yaml': map('a'), 'b.yaml': map('a') },
  { [K]: 'resources: [a.yaml]\nnamePrefix: x-', 'a.yaml': map('settings') },
  { [K]: 'resources: [a.yaml]', 'a.yaml': map('settings') },
  { [K]: 'resources: [in]', [`in/${K}`]: 'resources: [../a.yaml]', 'a.yaml': map('a') },
  { [K]: 'generators: [g.yaml]', 'g.yaml': 'apiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: { name: g }' },
  { [K]: 'helmCharts: [{ name: web, repo: "https://charts.example.test", version: 1.0.0 }]' },
  LOGO,
];
const TEXTS = [
  'plain',
  '${A}',
  'v${A}',
  '${A} ${A}',
  'a: ${A}',
  '${B:=1}',
  '$${A}',
  '${A',
  '"${A}"',
  '#${A}',
  'a\n${A}',
  '${Q:="}${A}${Q:="}',
];
const VALUES = ['word', '80', 'true', 'no', '', 'a: b', 'a #b', '[a]', "it's", '"', '1.10', '*a', 'null'];
const errorsIn = (findings: readonly Finding[]) =>
  findings.filter(({ severity }) => severity === 'error').map(({ code, message }) => `${code}: ${message}`);

test('a tree that synth writes has no error for check, once its folders are locked', async () => {
  const cases = fc.record({
    Engine: fc.constantFrom<any>(FluxBootstrap, FluxBootstrap, ArgoAppOfApps, ConfigSync),
    folder: fc.option(fc.constantFrom(...FOLDERS), { freq: 3 }),
    text: fc.constantFrom(...TEXTS),
    field: fc.constantFrom('data', 'label', 'port'),
    value: fc.option(fc.constantFrom(...VALUES)),
  });
  const verdicts = { written: 0, refused: 0 };
  for (const one of fc.sample(cases, { seed: SEED, numRuns: 300 })) {
    const [root, lock, ofLock] = [writeRepository(lab, {}), emptyLock(), [] as Finding[]];
    const { cluster } = bareCluster({}, { lockFile: join(root, 'keelson.lock') });
    const [engine, shop] = [new one.Engine(cluster, 'engine'), new Unit(cluster, 'shop', { namespace: 'shop' })];
    const { text, field, value, folder } = one;
    if (field === 'port') object(shop, 'v1', 'Service', 'web', { spec: { ports: [{ port: 80, targetPort: text }] } });
    else
      object(
        shop,
        'v1',
        'ConfigMap',
        'settings',
        field === 'data' ? { data: { a: text } } : { metadata: { labels: { a: text } } },
      );
    if (value !== null && engine instanceof FluxBootstrap) engine.configure(shop, { substitute: { A: value } });
    if (folder) new Manifests(shop, 'site', { folder: writeRepository(lab, folder) });
    const folders: any[] = [];
    buildSource(fleetSource(cluster), ({ lockInputs }) => folders.push(...lockInputs.folders));
    for (const copied of folders) await lockFolder(copied, lock, ofLock);
    lab.write(join(root, 'keelson.lock'), formatLock(lock));
    const { findings, outputs } = buildAll(fleetSource(cluster));
    if (errorsIn([...ofLock, ...findings]).length > 0) {
      verdicts.refused++;
      continue;
    }
    verdicts.written++;
    writeTree(join(root, 'gitops'), new Map([['oak', outputs[0].files]]), () => false);
    lab.write(join(root, '.git/config'), '');
    expect([one, errorsIn((await check(lab, root, 'gitops/oak')).findings)]).toEqual([one, []]);
    rmSync(root, { recursive: true });
  }
  expect(Math.min(verdicts.written, verdicts.refused)).toBeGreaterThan(50);
});

test('keelson synth also builds a folder that is not locked, and keeps it out of the lock', async () => {
  const project = new Project(lab, 'project', {
    'clusters/index.ts': `import * as k from 'keelson';
export const fleet = new k.Fleet();
const cluster = new k.Cluster(fleet, 'oak', { repo: k.GitRepo.url('https://git.example.test/ops/fleet.git') });
new k.FluxBootstrap(cluster, 'flux');
new k.Manifests(new k.Unit(cluster, 'shop', { namespace: 'shop' }), 'site', { folder: 'site' });`,
    [`site/${K}`]: 'resources: [a.yaml]',
  });
  const synthWith = async (text: string) => {
    project.write('site/a.yaml', text);
    const { status, stdout } = await project.keelson('synth');
    return [
      status,
      stdout.match(/(?<=^error )\S+/gm),
      ['gitops', 'keelson.lock'].filter((name) => existsSync(join(project.dir, name))),
    ];
  };
  expect(await synthWith(map('a', 'a: 1'))).toEqual([1, ['invalid-field'], []]);
  expect(await synthWith(`${map('a')}---\n${map('a')}`)).toEqual([1, ['build-failed'], []]);
  expect(await synthWith(map('a'))).toEqual([0, null, ['gitops']]);
});

test.each([
  ...[
    '1_000',
    '0b11',
    '0o17',
    '0755',
    '08',
    '-0x1F',
    '+1',
    '.5',
    '1.',
    '1e3',
    '1_0.5',
    '1e400',
    '12:30',
    '~',
    'True',
    'yes',
    'on',
    '=',
    '<<',
  ],
  ...[
    '!!binary aGk=',
    '!!str 1',
    '!custom x',
    '!!int "1"',
    '[a,\n  b\n  ]',
    '[\n"a"\n]',
    '{"a":1}',
    '"a\nb"',
    '[a: b]',
    '[a, b,]',
    '|\n    x\n   # c',
  ],
])('Manifests reads %j as kustomize does', async (value) => {
  const text = `apiVersion: example.test/v1\nkind: Jar\nmetadata: { name: a }\nspec:\n  v: ${value}\n`;
  const built = await lab.run('kustomize', [
    'build',
    writeRepository(lab, { [K]: 'resources: [a.yaml]', 'a.yaml': text }),
  ]);
  const [expected] = parseDocuments(built.replace('1e400', '"1e400"'));
  expect(readManifestYaml(text, () => ({ path: '' }))[0].value).toEqual(expected);
});
