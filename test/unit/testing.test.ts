import { AssertionError } from 'node:assert';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as kplus from 'cdk8s-plus-34';
import { Cluster, Fleet, FluxBootstrap, HelmRelease, MetalLbPool, Unit } from 'keelson';
import { synthesize } from 'keelson/testing';
import { readTree, scratch } from '../support/files';
import { argoCluster, chart, REPO } from '../support/fleet';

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
