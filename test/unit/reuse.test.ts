import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Lazy } from 'cdk8s';
import fc from 'fast-check';
import {
  ArgoAppOfApps,
  Cluster,
  Fleet,
  FluxBootstrap,
  GitRepo,
  HelmRelease,
  Manifests,
  MetalLbPool,
  Tenant,
  Unit,
} from 'keelson';
import { fleetSource } from '../../lib/constructs/core/fleet-source';
import { MAX_ENTRIES, ResultCache } from '../../lib/io/result-cache';
import { collecting, type Finding } from '../../lib/model/findings/finding';
import { emptyLock, formatLock } from '../../lib/model/formats/lock';
import * as emitter from '../../lib/pipeline/emit/emit';
import { buildAll } from '../../lib/workflows/synth/build';
import { inputDigest } from '../../lib/workflows/synth/input-digest';
import { synthFleet } from '../../lib/workflows/synth/synth';
import { readTree, scratch } from '../support/files';
import { chart, object, REPO } from '../support/fleet';
import { SEED } from '../support/strings';

jest.mock('../../lib/pipeline/emit/emit', () => {
  const actual = jest.requireActual('../../lib/pipeline/emit/emit');
  return { emitCluster: jest.fn(actual.emitCluster) };
});
const emitted = () => jest.mocked(emitter.emitCluster).mock.calls.length;

const TEAM = GitRepo.github('acme/team');
const START = {
  engine: 'flux',
  interval: '5m',
  value: 'Zq81-plain' as unknown,
  file: 'data: { a: b }',
  locked: undefined as object | undefined,
  variable: 'a',
  kubernetesVersion: '1.33',
  isSuppressed: false,
  keelson: '1',
};
type State = typeof START;

function declare(state: State, folder: string) {
  const [lockFile, path] = [join(folder, 'keelson.lock'), join(folder, 'copied')];
  mkdirSync(path, { recursive: true });
  writeFileSync(join(path, 'kustomization.yaml'), 'resources: [a.yaml]');
  writeFileSync(join(path, 'a.yaml'), `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: copied }\n${state.file}\n`);
  const locked = [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, ...state.locked }];
  rmSync(lockFile, { force: true });
  if (state.locked)
    writeFileSync(lockFile, formatLock({ ...emptyLock(), folders: { [`tenant ${TEAM.url} main .`]: locked } }));
  process.env.REUSE_TEST = state.variable;
  const fleet = new Fleet({ lockFile });
  const suppress = state.isSuppressed ? [{ code: 'literal-password', reason: 'A test.' }] : [];
  const oak = new Cluster(fleet, 'oak', { repo: REPO, kubernetesVersion: state.kubernetesVersion, suppress });
  if (state.engine === 'flux') new FluxBootstrap(oak, 'engine', { interval: state.interval });
  else new ArgoAppOfApps(oak, 'engine');
  const unit = new Unit(oak, 'shop', { namespace: 'shop' });
  object(unit, 'v1', 'ConfigMap', 'a', { data: { a: Lazy.any({ produce: () => process.env.REUSE_TEST }) } });
  new HelmRelease(unit, 'web', { chart: chart(), values: { setting: state.value } });
  new Manifests(unit, 'copied', { folder: path });
  new Tenant(oak, 'team', { repo: TEAM });
  new FluxBootstrap(new Cluster(fleet, 'elm', { repo: REPO }), 'engine');
  return fleet;
}

/** The same project twice: with a cache, and without. */
class Twins {
  readonly folder = scratch();
  readonly cache = join(this.folder, 'cache');

  synth(state: State, tree: 'kept' | 'plain') {
    const [outdir, refusals] = [join(this.folder, tree, 'gitops'), [] as Finding[]];
    mkdirSync(outdir, { recursive: true });
    const cache = tree === 'kept' ? new ResultCache<any>(this.cache, state.keelson) : undefined;
    const source = fleetSource(declare(state, this.folder));
    const report = collecting(refusals, () =>
      synthFleet(source, { outdir, removedClusters: [], cache }, { action: 'write' }),
    );
    return { report, refusals, files: readTree(outdir) };
  }

  harm(what: 'cache' | 'tree', position: number) {
    const folders =
      what === 'cache' ? [this.cache] : ['kept', 'plain'].map((tree) => join(this.folder, tree, 'gitops/oak/shop'));
    for (const folder of folders) {
      const names = Object.keys(readTree(folder));
      const file = join(folder, names[position % names.length]);
      const bytes = readFileSync(file);
      bytes[position % bytes.length] ^= 1;
      writeFileSync(file, bytes);
    }
  }
}

const EDITS: Partial<State>[] = [
  {},
  START,
  { engine: 'argo' },
  { interval: '7m' },
  ...[0, -0, '0', null, { a: 1, b: 2 }, { b: 2, a: 1 }, NaN, { password: 'hunter2-Zq81' }].map((value) => ({ value })),
  ...['data: { a: c }', 'data: { a: b } # a comment', 'dta: {}'].map((file) => ({ file })),
  ...[undefined, { data: {} }, { dta: {} }, { kind: 'Namespace' }].map((locked) => ({ locked })),
  { variable: 'b' },
  { kubernetesVersion: '1.29' },
  { isSuppressed: true },
  { keelson: '2' },
];

test('after any edits, the cache changes no byte and no finding', () => {
  const step = fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom(...EDITS) },
    fc.tuple(fc.constantFrom('cache' as const, 'tree' as const), fc.nat(2000)),
  );
  fc.assert(
    fc.property(fc.array(step, { minLength: 5, maxLength: 8 }), (steps) => {
      const twins = new Twins();
      let state = START;
      for (const one of [{}, ...steps]) {
        if (Array.isArray(one)) twins.harm(one[0], one[1]);
        else state = { ...state, ...one };
        const [kept, plain] = (['kept', 'plain'] as const).map((tree) => twins.synth(state, tree));
        expect(kept).toEqual(plain);
      }
    }),
    { seed: SEED, numRuns: 12 },
  );
}, 60_000);

test.each<[string, Partial<State>, number]>([
  ['nothing', {}, 0],
  ['a value', { value: 1 }, 1],
  ['a setting of the engine', { interval: '7m' }, 1],
  ['a copied file', { file: 'data: { a: b } # a comment' }, 1],
  ['the environment', { variable: 'b' }, 1],
  ['the lock', { locked: { data: {} } }, 2],
  ['Keelson', { keelson: '2' }, 2],
])('after %s has changed, only the clusters that depend on it are built', (_, edit, count) => {
  const twins = new Twins();
  expect(twins.synth(START, 'kept').refusals).toEqual([]);
  const before = emitted();
  twins.synth({ ...START, ...edit }, 'kept');
  expect(emitted() - before).toBe(count);
});

test('a cluster with a warning is not emitted again, but keeps its warning', () => {
  const [twins, state] = [new Twins(), { ...START, value: { password: 'hunter2-Zq81' } }];
  const { findings } = twins.synth(state, 'kept').report!;
  expect(findings.map(({ code }) => code)).toEqual(['literal-password']);
  const before = emitted();
  expect([twins.synth(state, 'kept').report!.findings, emitted()]).toEqual([findings, before]);
});

test('the cache holds no value of a cluster', () => {
  const twins = new Twins();
  expect(Object.values(twins.synth(START, 'kept').files).join()).toContain('Zq81-plain');
  const entries = readdirSync(twins.cache).map((name) => gunzipSync(readFileSync(join(twins.cache, name))).toString());
  expect([entries.length, entries.join().includes('Zq81')]).toEqual([2, false]);
});

test('a full cache drops old entries, and nothing else', () => {
  const folder = scratch();
  for (let index = 0; index < MAX_ENTRIES; index++) writeFileSync(join(folder, String(index).padStart(64, '0')), '');
  writeFileSync(join(folder, 'notes.txt'), '');
  const cache = new ResultCache<number>(folder, '1');
  cache.set('a', 'inputs', 7);
  expect([readdirSync(folder).length, cache.get('a', 'inputs'), cache.get('a', 'others')]).toEqual([
    MAX_ENTRIES / 2 + 2,
    7,
    undefined,
  ]);
});

test('what cannot be seen has no digest', () => {
  expect([() => 1, new Date(), Symbol('a')].map((value) => inputDigest({ value }))).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test('a named cluster is compared with those after it, whose other objects are not read', () => {
  const [fleet, read] = [new Fleet(), [] as string[]];
  for (const name of ['ash', 'oak', 'elm']) {
    const cluster = new Cluster(fleet, name, { repo: REPO, network: { name: name === 'ash' ? 'wan' : 'lan' } });
    new FluxBootstrap(cluster, 'flux');
    new MetalLbPool(cluster, 'lan', { addresses: ['192.0.2.8/29'] });
    const data = { a: Lazy.any({ produce: () => String(read.push(name)) }) };
    object(new Unit(cluster, 'shop', { namespace: 'shop' }), 'v1', 'ConfigMap', 'a', { data });
  }
  const { findings } = buildAll(fleetSource(fleet, ['oak']));
  expect([read, findings.map(({ message }) => message.includes('elm'))]).toEqual([['ash', 'oak'], [true]]);
});
