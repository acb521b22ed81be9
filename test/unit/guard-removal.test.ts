// Whole units that leave the code, and what they leave running.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ArgoAppOfApps, FluxBootstrap, Ref, type Cluster } from 'keelson';
import { app, configMap, deployment, ENGINES, pvc, release, statefulSet, Workbench } from '../support/guard';

const SHOP = Ref.unit('shop');
const blog = (cluster: Cluster) => app(cluster, 'blog', [configMap('c')]);

describe.each([ArgoAppOfApps, FluxBootstrap])('on %p', (Engine) => {
  const shop = (cluster: Cluster) => release(app(cluster, 'shop', [pvc('data'), statefulSet('db')]));

  test.each([
    ['with', (cluster: Cluster) => cluster.allowRemoval(SHOP)],
    ['without', () => {}],
  ])('one declaration and two commits remove a unit and its namespace, the second %s the declaration', (_, second) => {
    const bench = new Workbench({ Engine });
    bench.commit((cluster) => [blog(cluster), shop(cluster)]);
    expect(bench.synth(blog)).toContain('!unsafe-removal');
    expect(bench.said).toContain("cluster.allowRemoval(Ref.unit('shop'))");
    expect(bench.synth((cluster) => [blog(cluster), cluster.allowRemoval(SHOP)])).toContain('!removal-phase');

    expect(bench.commit((cluster) => [blog(cluster), shop(cluster), cluster.allowRemoval(SHOP)])).toEqual([
      'next-phase',
    ]);
    const kept = [
      ['PersistentVolumeClaim', 'data'],
      ['Namespace', 'shop'],
      ['Namespace', 'blog'],
    ].map(([kind, name]) => bench.isKept(kind, name));
    expect(kept).toEqual([false, false, true]);

    expect(bench.commit((cluster) => [blog(cluster), second(cluster)])).toEqual(['declared-change', 'declared-change']);
    expect(bench.said).toMatch(/PersistentVolumeClaim shop\/data, StatefulSet shop\/db, .*cache/);
    expect(bench.synth(blog)).toEqual([]);
  });

  test('a namespace that another unit uses stays, with its protection', () => {
    const bench = new Workbench({ Engine });
    const other = (cluster: Cluster) => app(cluster, 'other', [pvc('more')], { namespace: 'shop' });
    bench.commit((cluster) => [other(cluster), shop(cluster), cluster.allowRemoval(SHOP)]);
    expect([bench.isKept('Namespace', 'shop'), bench.isKept('PersistentVolumeClaim', 'more')]).toEqual([true, true]);
    expect(bench.synth(other)).toEqual(['declared-change']);
  });

  test('a PVC that is abandoned survives its unit, and so does its namespace', () => {
    const bench = new Workbench({ Engine });
    const declare = (cluster: Cluster) => [cluster.allowRemoval(SHOP), cluster.abandon(Ref.claim('shop', 'data'))];
    bench.commit((cluster) => [blog(cluster), shop(cluster), declare(cluster)]);
    expect([bench.isKept('Namespace', 'shop'), bench.isKept('PersistentVolumeClaim', 'data')]).toEqual([true, true]);
    expect(bench.synth((cluster) => [blog(cluster), declare(cluster)])).toEqual(['declared-change', 'left-behind']);
    expect(bench.said).not.toContain('shop/data');
  });

  test('a declaration that was taken back allows nothing', () => {
    const bench = new Workbench({ Engine });
    bench.commit((cluster) => [shop(cluster), cluster.allowRemoval(SHOP)]);
    bench.commit(shop);
    expect(bench.synth(() => {})).toContain('!unsafe-removal');
  });

  test('one declaration and one commit abandon a unit', () => {
    const bench = new Workbench({ Engine });
    bench.commit((cluster) => [blog(cluster), shop(cluster)]);
    // On Argo CD its chart, which is not locked, may have delete hooks.
    const doubts = Engine.name === 'ArgoAppOfApps' ? ['unjudged-change'] : [];
    expect(bench.commit((cluster) => [blog(cluster), cluster.abandon(SHOP)])).toEqual(doubts);
    expect(bench.synth(blog)).toEqual([]);
  });
});

describe.each(ENGINES)('what is left running on %p', (Engine) => {
  const shop = (cluster: Cluster) => app(cluster, 'shop', [deployment('web')]);
  const list = (bench: Workbench) => existsSync(join(bench.outdir, 'oak/.keelson-left-behind.json'));

  function leftBehind(step: 'synth' | 'commit') {
    const bench = new Workbench({ Engine });
    bench[step]((cluster) => [blog(cluster), shop(cluster)]);
    for (let time = 0; time < 3; time++) {
      expect(bench[step](blog)).toEqual(['left-behind']);
      expect(bench.said).toContain('Namespace "shop", Deployment shop/web');
    }
    return bench;
  }

  test.each(['synth', 'commit'] as const)('is reported at every %s, until it is abandoned', (step) => {
    const bench = leftBehind(step);
    expect(bench.said).toContain("cluster.abandon(Ref.unit('shop'))");
    expect([bench[step]((cluster) => [blog(cluster), cluster.abandon(SHOP)]), list(bench)]).toEqual([[], false]);
    expect(bench[step](blog)).toEqual([]);
  });

  test('or until it is put back and deleted', () => {
    const bench = leftBehind('commit');
    expect(bench.synth((cluster) => [blog(cluster), cluster.allowRemoval(SHOP)])).toEqual(['left-behind']);
    expect(bench.commit((cluster) => [blog(cluster), shop(cluster), cluster.allowRemoval(SHOP)])).toEqual([
      'next-phase',
    ]);
    expect([bench.commit(blog), list(bench)]).toEqual([['declared-change', 'declared-change'], false]);
  });
});

test('what leaves a unit that does not prune is reported too', () => {
  const bench = new Workbench();
  const shop =
    (...names: string[]) =>
    (cluster: Cluster) =>
      app(cluster, 'shop', names.map(configMap), { prune: false });
  bench.commit(shop('a', 'b'));
  expect([bench.commit(shop('a')), bench.synth(shop('a'))]).toEqual([['left-behind'], ['left-behind']]);
  expect(bench.said).toContain("abandon(Ref.configMap('shop', 'b'))");
});
