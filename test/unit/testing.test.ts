import { AssertionError } from 'node:assert';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { JsonPatch } from 'cdk8s';
import * as kplus from 'cdk8s-plus-34';
import {
  ArgoAppOfApps,
  Cluster,
  ConfigSync,
  Fleet,
  FluxBootstrap,
  HelmRelease,
  MetalLbPool,
  Ref,
  Unit,
  type ObjectPatch,
} from 'keelson';
import { synthesize } from 'keelson/testing';
import { shortHash } from '../../lib/model/text/names';
import { readTree, scratch } from '../support/files';
import { argoCluster, bareCluster, chart, expectRefusal, object, REPO } from '../support/fleet';

function example(outdir?: string) {
  const { fleet, cluster } = argoCluster({}, { outdir });
  new MetalLbPool(cluster, 'lan', { addresses: ['10.0.0.0/28'] });
  const shop = new Unit(cluster, 'shop', { namespace: 'shop' });
  new HelmRelease(shop, 'cache', { chart: chart(), values: { limit: null }, provides: [] });
  const web = new kplus.Deployment(shop, 'web', { replicas: 2, containers: [{ image: 'web:1', portNumber: 80 }] });
  web.exposeViaService();
  return { fleet, cluster };
}

function expectFailure(action: () => unknown, phrase: string) {
  expect(action).toThrow(AssertionError);
  expect(action).toThrow(phrase);
}

test('it writes nothing, and gives the files that a synth would write', () => {
  const outdir = join(scratch(), 'gitops');
  const { fleet } = example(outdir);
  const { files } = synthesize(fleet).cluster();
  expect(existsSync(outdir)).toBe(false);
  fleet.synth();
  expect(files).toEqual(readTree(join(outdir, 'oak'), 'utf8', ['.keelson.json']));
});

test('objects are found, those of the newest cdk8s-plus with their stable names', () => {
  const oak = synthesize(example().fleet).cluster('oak');
  const { spec } = oak.find({ kind: 'Deployment', name: 'web', namespace: 'shop' });
  expect([spec.replicas, Object.values(spec.selector.matchLabels)]).toEqual([2, ['deployment-web']]);
  expect(oak.find({ kind: 'Service' }).spec.selector).toEqual(spec.selector.matchLabels);
  expect(oak.findAll({ unit: 'shop' }).map(({ kind }) => kind)).toEqual(['Service', 'Deployment']);
  expect(oak.valuesOf('cache')).toEqual({ limit: null });
  expectFailure(() => oak.find({ kind: 'Deployment', name: 'wbe' }), 'found 0. There are: Deployment shop/web.');
  expectFailure(() => oak.find({ kind: 'Application' }), 'Expected one object');
  expectFailure(() => oak.findAll({ unit: 'shpo' }), 'unit "shpo"');
  expectFailure(() => oak.valuesOf('cache', 'other'), 'shop/cache');
});

test('a unit that is split still has all its objects, and its second half only its own', () => {
  const { fleet, cluster } = argoCluster();
  const shop = new Unit(cluster, 'shop', { namespace: 'shop' });
  new HelmRelease(shop, 'widgets', { chart: chart(), provides: [Ref.kind('example.test', 'Widget')] });
  object(shop, 'example.test/v1', 'Widget', 'w');
  object(shop, 'v1', 'ConfigMap', 'c');
  const oak = synthesize(fleet).cluster();
  const kindsIn = (unit: string) => oak.findAll({ unit }).map(({ kind }) => kind);
  expect([kindsIn('shop'), kindsIn('shop-config')]).toEqual([['ConfigMap', 'Widget'], ['Widget']]);
  expectFailure(() => kindsIn('argocd-config'), 'unit "argocd-config"');
  oak.assertOrder('shop', 'shop-config');
});

describe('values are those that are written, after patches', () => {
  const ENGINES = {
    flux: (cluster: Cluster) => new FluxBootstrap(cluster, 'engine'),
    argo: (cluster: Cluster) => new ArgoAppOfApps(cluster, 'engine'),
    configSync: (cluster: Cluster) => new ConfigSync(cluster, 'engine'),
  };
  const set = (kind: string, path: string, value: unknown) => ({ kind, operations: [JsonPatch.add(path, value)] });
  // A null makes Flux and Config Sync put the values into a ConfigMap.
  const AS_TEXT = { a: 1, gone: null, texts: ['on', '0755', '', '1e3'] };

  function valuesAfter(engine: keyof typeof ENGINES, values: Record<string, unknown>, ...patches: ObjectPatch[]) {
    const { fleet, cluster } = bareCluster();
    const shop = new Unit(cluster, 'shop', { namespace: 'shop' });
    new HelmRelease(shop, 'before', { chart: chart(), provides: [] });
    new HelmRelease(shop, 'cache', { chart: chart(), values, provides: [] });
    ENGINES[engine](cluster).configure(shop, { patches });
    return synthesize(fleet).cluster().valuesOf('cache');
  }

  test.each(['flux', 'argo', 'configSync'] as const)('%s gives back what no patch touches', (engine) => {
    for (const values of [{}, { a: { b: 1 } }, AS_TEXT]) expect(valuesAfter(engine, values)).toEqual(values);
  });

  test.each<[keyof typeof ENGINES, Record<string, unknown>, ObjectPatch, object]>([
    ['flux', { a: 1 }, { ...set('HelmRelease', '/spec/values/a', 2), name: 'cache' }, { a: 2 }],
    ['flux', AS_TEXT, set('HelmRelease', '/spec/values', { a: 2 }), { ...AS_TEXT, a: 2 }],
    ['flux', AS_TEXT, set('HelmRelease', '/spec/valuesFrom', []), {}],
    ['flux', AS_TEXT, set('ConfigMap', '/data/values.yaml', 'a: 2'), { a: 2 }],
    ['argo', { a: 1 }, set('Application', '/spec/sources/1/helm/values', 'a: 2'), { a: 2 }],
    ['argo', { a: 1 }, set('Application', '/spec/sources/1/helm/valuesObject', { b: 2 }), { b: 2 }],
    ['argo', { a: 1 }, set('Application', '/spec/sources/0', { repoURL: REPO.url, ref: 'git' }), { a: 1 }],
    ['configSync', AS_TEXT, set('ConfigMap', '/data/values.yaml', 'a: 2'), { a: 2 }],
    [
      'configSync',
      { a: 1 },
      { ...set('RootSync', '/spec/helm/values/a', 2), name: `cache-${shortHash('shop/cache')}` },
      { a: 2 },
    ],
  ])('%s, patch %#', (engine, values, patch, expected) => {
    expect(valuesAfter(engine, values, patch)).toEqual(expected);
  });
});

test.each<[string, (oak: any, result: any) => unknown]>([
  ['Did you mean "kind"?', (oak) => oak.findAll({ knd: 'Secret' })],
  ['No object has such a kind', (oak) => oak.findAll({ kind: 'secret' })],
  ['too many arguments', (_oak, result) => result.assertNoFindings('pool-overlap')],
  ['It takes kind, name, namespace, unit.', (oak) => oak.findAll('Secret')],
  ['"query"', (oak) => oak.findAll(/Secret/)],
  ['"query"', (oak) => oak.findAll([])],
  ['"query"', (oak) => oak.findAll(null)],
  ['"query.kind"', (oak) => oak.findAll({ kind: ['Secret'] })],
  ['"query.name"', (oak) => oak.findAll({ name: /web/ })],
  ['"query"', (oak) => oak.find()],
  ['"query.nmae"', (oak) => oak.find({ kind: 'Service', nmae: 'other' })],
  ['"release"', (oak) => oak.valuesOf({ name: 'cache' })],
  ['"namespace"', (oak) => oak.valuesOf('cache', null)],
  ['two or more', (oak) => oak.assertOrder(['nope', 'x'])],
  ['two or more', (oak) => oak.assertOrder('lan')],
  ['two or more', (oak) => oak.assertOrder()],
  ['"units.1"', (oak) => oak.assertOrder('metallb', ['lan'])],
  ['"name"', (_, result) => result.cluster(null)],
  ['"pattern"', (_, result) => result.assertFinding()],
  ['"pattern"', (_, result) => result.assertFinding(/cycle/)],
  ['"pattern.code"', (_, result) => result.assertFinding({ message: 'a' })],
  ['Did you mean "message"?', (_, result) => result.assertFinding({ code: 'cycle', mesage: 'a' })],
  ['"pattern.severity"', (_, result) => result.assertFinding({ code: 'cycle', severity: 'warn' })],
  ['"pattern.message"', (_, result) => result.assertFinding({ code: 'cycle', message: 1 })],
  ['too many', (_, result) => result.assertFinding('cycle', 'a part of the message')],
  ['too many', (oak) => oak.findAll({ kind: 'Service' }, { name: 'web' })],
  ['"scope"', () => synthesize(undefined as any)],
])('wrong argument %# from untyped code is refused: %s', (phrase, action) => {
  const result = synthesize(example().fleet);
  expect(expectRefusal(() => action(result.cluster(), result), 'invalid-prop', phrase).file).toContain('testing.test');
});

test('an order holds only where one unit waits for the other', () => {
  const oak = synthesize(example().fleet).cluster();
  oak.assertOrder('namespaces', 'metallb', 'lan');
  expectFailure(() => oak.assertOrder('lan', 'metallb'), '"metallb" does not wait for "lan"');
  // It is in an earlier wave, but Flux would not wait for it.
  expectFailure(() => oak.assertOrder('namespaces', 'metallb', 'shop'), '"shop" does not wait for "metallb"');
  expectFailure(() => oak.assertOrder('metalb', 'lan'), 'unit "metalb"');
});

test('findings are returned, and asserted', () => {
  const { fleet, cluster } = example();
  synthesize(fleet).assertNoFindings();
  new MetalLbPool(cluster, 'dmz', { addresses: ['10.0.0.8/29'] });
  const result = synthesize(fleet);
  expect(result.assertFinding({ code: 'pool-overlap', severity: 'error', message: /10\.0\.0\.8/ }).file).toContain(
    'testing.test',
  );
  expectFailure(
    () => result.assertFinding({ code: 'pool-overlap', message: 'other' }),
    'but found:\nerror pool-overlap',
  );
  expectFailure(() => result.assertFinding('cycle'), 'cycle');
  for (const action of [result.assertNoErrors, result.assertNoFindings, result.cluster])
    expectFailure(action, 'pool-overlap');
});

test('a fleet without clusters does not pass, and one of two must be named', () => {
  expectFailure(() => synthesize(new Fleet()), 'no Cluster');
  const { fleet } = example();
  new FluxBootstrap(new Cluster(fleet, 'elm', { repo: REPO }), 'flux');
  expectFailure(() => synthesize(fleet).cluster(), 'There are: oak, elm.');
});
