import fs, {
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { App, Chart } from 'cdk8s';
import { ArgoAppOfApps, Cluster, Fleet, Ref, Rollout, Unit } from 'keelson';
import { fleetSource } from '../../lib/constructs/core/fleet-source';
import { snapshotOnDisk } from '../../lib/io/tree/snapshot';
import { guardTree } from '../../lib/pipeline/guard/guard-tree';
import { synthFleet } from '../../lib/workflows/synth/synth';
import { readTree, scratch } from '../support/files';
import { argoCluster, errorsOf, expectRefusal, object, REPO } from '../support/fleet';

function fleetWith(outdir: string, units: string[], text = 'one') {
  const { fleet, cluster } = argoCluster({}, { outdir });
  cluster.abandon(...['blog', 'wiki'].flatMap((name) => [Ref.namespace(name), Ref.unit(name)]));
  for (const name of units)
    object(new Unit(cluster, name, { namespace: name }), 'v1', 'ConfigMap', 'c', { data: { text } });
  return fleet;
}

let outdir: string;
const inTree = (path: string) => join(outdir, path);
beforeEach(() => (outdir = join(scratch(), 'gitops')));
afterEach(() => jest.restoreAllMocks());

test('a second synth writes nothing', () => {
  const { written } = fleetWith(outdir, ['shop']).synth();
  expect([...written].sort()).toEqual(Object.keys(readTree(outdir)).sort());
  for (const path of written) utimesSync(inTree(path), 1000, 1000);
  expect(fleetWith(outdir, ['shop']).synth()).toMatchObject({ written: [], deleted: [] });
  expect(written.map((path) => statSync(inTree(path)).mtimeMs)).toEqual(written.map(() => 1_000_000));
});

test('only files that Keelson wrote are deleted, and no stray one is applied', () => {
  fleetWith(outdir, ['shop', 'blog', 'wiki']).synth();
  const foreign = ['notes.md', 'oak/lint.yaml', 'oak/blog/mine.yaml'];
  for (const path of foreign) writeFileSync(inTree(path), 'mine');
  fleetWith(outdir, ['shop']).synth();
  const tree = readTree(outdir);
  expect(
    Object.keys(tree)
      .filter((path) => tree[path] === 'mine')
      .sort(),
  ).toEqual(foreign.sort());
  expect([existsSync(inTree('oak/wiki')), existsSync(inTree('oak/blog/manifests.yaml'))]).toEqual([false, false]);
  expect(tree['oak/kustomization.yaml']).toMatch(/resources:\n {2}- manifests.yaml\n$/);
});

test.each([
  [
    'a file',
    () => (mkdirSync(inTree('oak/blog')), writeFileSync(inTree('oak/blog/manifests.yaml'), 'mine')),
    'oak/blog/manifests.yaml',
  ],
  ['a file where a folder belongs', () => writeFileSync(inTree('oak/blog'), 'mine'), 'oak/blog was'],
  ['a link that leads out of the tree', () => symlinkSync(scratch(), inTree('oak/blog')), 'oak/blog was'],
])("someone else's %s is never overwritten", (_, plant, phrase) => {
  fleetWith(outdir, ['shop']).synth();
  plant();
  const before = readTree(outdir);
  expectRefusal(() => fleetWith(outdir, ['shop', 'blog'], 'two').synth(), 'foreign-file', phrase);
  expect(readTree(outdir)).toEqual(before);
});

test('one error lists every finding, each with the line that caused it, and nothing is written', () => {
  const fleet = fleetWith(outdir, ['shop']);
  for (const name of ['a', 'b']) object(new Unit(fleet.clusters[0], name), 'example.test/v1', 'Widget', name);
  const errors = errorsOf(() => fleet.synth());
  expect(errors).toMatchObject([
    { path: 'oak/a/Widget-a', file: join('test', 'unit', 'tree.test.ts') },
    { path: 'oak/b/Widget-b' },
  ]);
  expect(readFileSync(__filename, 'utf8').split('\n')[errors[0].line! - 1]).toContain(
    'new Unit(fleet.clusters[0], name)',
  );
  expect(existsSync(outdir)).toBe(false);
});

test.each(['renameSync', 'writeFileSync'] as const)(
  'a failure of %s at any point leaves the tree as it was',
  (operation) => {
    fleetWith(outdir, ['shop', 'blog']).synth();
    const before = readTree(outdir);
    const real = fs[operation] as (...args: unknown[]) => void;
    let failures = 0;
    for (let done = false; !done; failures++) {
      let calls = 0;
      const spy = jest.spyOn(fs, operation).mockImplementation((...args: unknown[]) => {
        if (calls++ === failures) throw new Error('disk full');
        real(...args);
      });
      try {
        fleetWith(outdir, ['shop', 'wiki'], 'two').synth();
        done = true;
      } catch (thrown) {
        expect([String(thrown), readTree(outdir), existsSync(inTree('oak/wiki'))]).toEqual([
          'Error: disk full',
          before,
          false,
        ]);
      }
      spy.mockRestore();
    }
    expect(failures).toBeGreaterThan(5);
  },
);

test('a checkout with CRLF, or without its record, is brought back', () => {
  fleetWith(outdir, ['shop']).synth();
  const clean = readTree(outdir);
  const saveAsWindows = () =>
    Object.entries(clean).forEach(([path, text]) =>
      writeFileSync(inTree(path), `\ufeff${text.replaceAll('\n', '\r\n')}`),
    );
  for (const damage of [saveAsWindows, () => (saveAsWindows(), rmSync(inTree('oak/.keelson.json')))]) {
    damage();
    fleetWith(outdir, ['shop']).synth();
    expect(readTree(outdir)).toEqual(clean);
  }
});

test.each([
  ['<<<<<<< HEAD', 'damaged'],
  ['{ "version": 1, "directory": "oak", "files": ["../../outside"] }', 'damaged'],
  ['{ "version": 2 }', 'Upgrade Keelson'],
])('the record %s is refused', (record, phrase) => {
  fleetWith(outdir, ['shop']).synth();
  writeFileSync(inTree('oak/.keelson.json'), record);
  expectRefusal(() => fleetWith(outdir, ['shop']).synth(), 'invalid-record', phrase);
});

test('the folder that the cdk8s CLI empties cannot be the tree', () => {
  jest.replaceProperty(process, 'env', { ...process.env, CDK8S_OUTDIR: outdir });
  expectRefusal(() => fleetWith(outdir, []).synth(), 'output-overlap', 'output: cdk8s.out');
});

test('clusters need folders of their own', () => {
  const { fleet } = argoCluster({ directory: 'eu' });
  new ArgoAppOfApps(new Cluster(fleet, 'elm', { repo: REPO, directory: 'eu/elm' }), 'argocd');
  expectRefusal(fleet, 'shared-path', '"oak" and "elm"', 'must not nest');
});

test("a cluster works in an App that the user already has, beside the App's own charts", () => {
  const app = new App({ outdir: scratch() });
  object(new Chart(app, 'own'), 'v1', 'ConfigMap', 'own');
  const cluster = new Cluster(app, 'oak', { repo: REPO });
  new Unit(cluster, 'shop').node.addDependency(new ArgoAppOfApps(cluster, 'argocd'));
  app.synth();
  expect(Fleet.synth(app, { outdir }).clusters).toEqual([
    { name: 'oak', waves: [['namespaces'], ['argocd'], ['shop']] },
  ]);
  expect(Object.values(readTree(app.outdir)).join()).toContain('name: own');
});

test("a copy of a cluster's folder, and a cluster outside the synthesized scope, are left alone", () => {
  const fleet = fleetWith(outdir, ['shop']);
  const elm = new Cluster(fleet, 'elm', { repo: REPO });
  new ArgoAppOfApps(elm, 'argocd');
  fleet.synth();
  fs.cpSync(inTree('oak'), inTree('backup/oak'), { recursive: true });
  const before = readTree(outdir);
  fleet.synth();
  Fleet.synth(elm, { outdir });
  expect(readTree(outdir)).toEqual(before);
});

test('if the undo fails too, what was replaced is kept and named', () => {
  fleetWith(outdir, ['shop', 'blog']).synth();
  const { 'oak/blog/manifests.yaml': original } = readTree(outdir);
  const real = fs.renameSync;
  jest
    .spyOn(fs, 'renameSync')
    .mockImplementationOnce(real)
    .mockImplementation(() => {
      throw new Error('disk gone');
    });
  expectRefusal(
    () => fleetWith(outdir, ['shop', 'blog'], 'two').synth(),
    'write-failed',
    'disk gone',
    '.keelson-staging-',
  );
  expect(Object.values(readTree(outdir))).toContain(original);
});

test('two trees of one App may use the same folder, and each is guarded', () => {
  const other = join(scratch(), 'gitops');
  const synthBoth = (withNamespace: boolean) => {
    const app = new App();
    for (const name of ['oak', 'elm']) {
      const cluster = new Cluster(app, name, { repo: REPO, directory: 'cluster' });
      new ArgoAppOfApps(cluster, 'argocd');
      const shop = new Unit(cluster, 'shop');
      if (withNamespace) object(shop, 'v1', 'Namespace', 'shop');
    }
    for (const [name, tree] of Object.entries({ oak: outdir, elm: other }))
      Fleet.synth(app.node.findChild(name), { outdir: tree });
  };
  synthBoth(true);
  expect(errorsOf(() => synthBoth(false)).map(({ message }) => message)).toContainEqual(
    expect.stringContaining('Namespace "shop"'),
  );
});

describe('with only some clusters chosen', () => {
  function synthOf(directories: Record<string, string>, names?: string[]) {
    const fleet = new Fleet();
    let count = 0;
    new Rollout(fleet, 'numbers', {
      package: (cluster) =>
        object(new Unit(cluster, 'n', { namespace: 'n' }), 'v1', 'ConfigMap', 'c', { data: { n: `${++count}` } }),
    });
    for (const [name, directory] of Object.entries(directories))
      new ArgoAppOfApps(new Cluster(fleet, name, { repo: REPO, directory }), 'argocd');
    return synthFleet(fleetSource(fleet, names), { outdir, removedClusters: [] }, { action: 'write' });
  }

  test('they come out as in a whole synth', () => {
    synthOf({ oak: 'oak', elm: 'elm' });
    expect(synthOf({ oak: 'oak', elm: 'elm' }, ['elm']).written).toEqual([]);
  });

  test('none takes a folder that another still has', () => {
    synthOf({ oak: 'prod' });
    expectRefusal(() => synthOf({ oak: 'europe', elm: 'prod' }, ['elm']), 'shared-path', 'still belongs to "oak"');
  });

  test.each(['eu', 'eu/oak/shop'])('nor %s, which nests with one that is left alone', (directory) => {
    synthOf({ oak: 'eu/oak' });
    const { findings } = guardTree(
      [{ folders: snapshotOnDisk(outdir) }],
      [{ name: 'elm', directory, files: new Map(), repo: { url: '', pushUrl: '', branch: 'main' } }],
      {
        removedClusters: [],
        isUntouched: () => true,
        drivers: [],
      },
    );
    expect(findings).toMatchObject([{ code: 'shared-path' }]);
  });
});
