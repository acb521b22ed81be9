// What the guard compares the code with, where the tree is in Git.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ArgoAppOfApps, BootstrapSecret, GitRepo, Ref, SecretValue, type Cluster } from 'keelson';
import { ENGINES } from '../../lib/engines';
import { baselineAt } from '../../lib/io/tree/baselines';
import { guardTree } from '../../lib/pipeline/guard/guard-tree';
import { readTree } from '../support/files';
import { app, configMap, deployment, pvc, release, statefulSet, Workbench } from '../support/guard';

let bench: Workbench;
beforeEach(() => (bench = new Workbench()));

/** Each unit is given by its name, and holds the PVCs after the colon. */
const apps =
  (...units: string[]) =>
  (cluster: Cluster) =>
    units.map((unit) => {
      const [name, ...claims] = unit.split(/[:,]/);
      return app(cluster, name, [configMap('c'), ...claims.map((claim) => pvc(claim))]);
    });
const removing = (units: string[]) => (cluster: Cluster) => [
  apps(...units)(cluster),
  cluster.allowRemoval(Ref.claim('shop', 'data')),
];

test('a typo that no commit holds is simply corrected', () => {
  bench.commit(apps('blog'));
  bench.synth(apps('blog', 'shpo:data'));
  expect(bench.synth(apps('blog', 'shop:data'))).toEqual([]);
  expect(Object.keys(readTree(bench.outdir)).join()).not.toContain('shpo');
});

test('the first of two steps must be committed, not only synthesized', () => {
  bench.commit(apps('shop:data'));
  bench.synth(removing(['shop:data']));
  expect(bench.synth(removing(['shop']))).toEqual(['!removal-phase']);
  bench.commit(removing(['shop:data']));
  expect(bench.synth(removing(['shop']))).toEqual(['declared-change']);
});

test('and if it is not pushed, the second gets a warning', () => {
  bench.commit(apps('shop:data'));
  bench.git('remote', 'add', 'origin', 'git@git.example.test:ops/fleet.git');
  const push = () => bench.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  push();
  bench.commit(removing(['shop:data']));
  expect(bench.synth(removing(['shop']))).toEqual(['declared-change', 'unpushed-phase']);
  push();
  expect(bench.synth(removing(['shop']))).toEqual(['declared-change']);
});

test('a tree that Git ignores is compared with the last synth', () => {
  writeFileSync(join(bench.dir, '.gitignore'), 'gitops\n');
  expect(bench.commit(apps('shop:data'))).toEqual([]);
  expect(bench.synth(apps('shop'))).toEqual(['!unsafe-removal']);
});

test('a plan file that is missing from the disk is read from Git, and one missing from both is reported', () => {
  const plan = join(bench.outdir, 'oak/.keelson-plan.json');
  bench.commit(apps('shop:data'));
  rmSync(plan);
  expect(bench.synth(apps('shop'))).toEqual(['!unsafe-removal']);
  bench.git('commit', '--all', '--message', 'Lose the plan');
  expect(bench.synth(apps('shop'))).toEqual(['unguarded']);
});

test('a file of the tree that Git ignores is reported until the advice is followed', () => {
  bench.git('init');
  writeFileSync(join(bench.dir, '.gitignore'), 'logs\n');
  expect(bench.commit(apps('logs'))).toEqual(['tree-ignored']);
  expect(bench.said).toContain('"logs" in .gitignore:1');
  writeFileSync(join(bench.dir, '.gitignore'), `logs\n${/"(!.*?)"/.exec(bench.said)?.[1]}\n`);
  expect(bench.commit(apps('logs'))).toEqual([]);
  expect(bench.git('ls-files', 'gitops/oak/logs')).toContain('manifests.yaml');
});

describe('a merge', () => {
  function merge(base: string[], ours: (cluster: Cluster) => unknown, ...theirs: ((cluster: Cluster) => unknown)[]) {
    bench.commit(apps(...base));
    bench.git('checkout', '-b', 'other');
    for (const step of theirs) bench.commit(step);
    bench.git('checkout', 'main');
    bench.commit(ours);
    expect(() => bench.git('merge', 'other')).toThrow();
  }

  test.each([
    ['under way', () => {}],
    ['committed with its conflicts', () => bench.git('commit', '--all', '--no-edit')],
  ])('that is %s is repaired by one synth, which guards what either side added', (_, then) => {
    merge(['blog'], apps('blog', 'shop:data'), apps('blog', 'wiki:pages'));
    then();
    expect(bench.synth(apps('blog', 'shop:data'))).toContain('!unsafe-removal');
    expect(bench.synth(apps('blog', 'wiki:pages'))).toContain('!unsafe-removal');
    expect(bench.synth(apps('blog', 'shop:data', 'wiki:pages'))).toEqual([]);
    const clean = new Workbench();
    clean.synth(apps('blog', 'shop:data', 'wiki:pages'));
    expect(readTree(bench.outdir)).toEqual(readTree(clean.outdir));
  });

  test('cannot bring both steps of a removal to the branch that the cluster follows', () => {
    merge(['shop:data'], apps('shop:data,more'), removing(['shop:data']), removing(['shop:else']));
    expect(bench.synth(removing(['shop:more,else']))).toContain('!removal-phase');
  });

  test('can bring them from that branch, where they were applied one by one', () => {
    bench.commit(apps('shop:data'));
    bench.git('branch', 'feature');
    for (const step of [removing(['shop:data']), removing(['shop']), apps('shop:else')]) bench.commit(step);
    bench.git('checkout', 'feature');
    bench.commit(apps('shop:data,more'));
    expect(() => bench.git('merge', 'main')).toThrow();
    expect(bench.synth(apps('shop:more,else'))).toEqual([]);
  });
});

describe('git revert', () => {
  const shop =
    (...more: object[]) =>
    (cluster: Cluster) =>
      app(cluster, 'shop', [pvc('data'), ...more]);
  const against = (revision: string, declare: (cluster: Cluster) => unknown) => {
    bench.synth(declare);
    const files = new Map(Object.entries(readTree(join(bench.outdir, 'oak'))));
    const clusters = [{ name: 'oak', directory: 'oak', files, repo: { url: '', pushUrl: '', branch: 'main' } }];
    const scope = { removedClusters: [], isUntouched: () => false, drivers: ENGINES };
    const { findings } = guardTree([baselineAt(bench.outdir, revision, clusters)], clusters, scope);
    return findings.map(({ severity, code }) => `${severity} ${code}`);
  };

  test('may take back what the reverted commit added', () => {
    bench.commit(shop());
    bench.commit((cluster) => release(shop(statefulSet('db'), pvc('more'))(cluster)));
    const bad = bench.git('rev-parse', 'HEAD');
    bench.git('revert', '--no-edit', 'HEAD');
    expect(against(bad, shop())).toEqual(['warning declared-change', 'warning declared-change', 'warning left-behind']);
  });

  test('also before it is committed, but no more than that', () => {
    bench.commit(shop(statefulSet('old')));
    bench.commit(shop(statefulSet('old'), statefulSet('db')));
    expect(bench.synth(shop(statefulSet('old')))).toEqual(['!unsafe-removal']);
    bench.git('revert', '--no-commit', 'HEAD');
    expect(bench.synth(shop())).toEqual(['declared-change', '!unsafe-removal']);
    expect(bench.synth(shop(statefulSet('old')))).toEqual(['declared-change']);
  });

  test('cannot shrink a PVC that the reverted commit grew', () => {
    bench.commit(shop(pvc('more')));
    bench.commit(shop(pvc('more', { resources: { requests: { storage: '2Gi' } } })));
    bench.git('revert', '--no-commit', 'HEAD');
    expect(bench.synth(shop(pvc('more')))).toEqual(['!immutable-field']);
  });
});

describe('where the engine reads the tree', () => {
  const url = 'https://git.example.test/ops/fleet.git';
  const repo = (props = {}, address = url) => ({ repo: GitRepo.url(address, props) });

  describe.each(['synth', 'commit'] as const)('after a %s', (step) => {
    test.each<[string, () => object]>([
      ['path', () => ({ cluster: repo({ path: 'deploy' }) })],
      ['branch', () => ({ cluster: repo({ branch: 'live' }) })],
      ['engine', () => ({ cluster: repo(), Engine: ArgoAppOfApps })],
      ['path and outdir', () => ({ cluster: repo({ path: 'deploy' }), fleet: { outdir: join(bench.dir, 'deploy') } })],
    ])('its %s changes only for a cluster that is declared as removed', (_, settings: () => any) => {
      bench[step](apps('shop:data'), { cluster: repo() });
      expect(bench.synth(apps('shop:data'), settings())).toEqual(['!dropped-cluster']);
      const fleet = { ...settings().fleet, removedClusters: ['oak'] };
      expect(bench.synth(apps('shop:data'), { ...settings(), fleet })).toEqual(['declared-change']);
    });
  });

  test('a committed tree cannot be written elsewhere, and what it held is still guarded', () => {
    bench.commit(apps('shop:data'), { cluster: repo() });
    mkdirSync(join(bench.dir, 'a'));
    expect(bench.synth(apps('shop'), { cluster: repo(), fleet: { outdir: join(bench.dir, 'a/b') } })).toEqual([
      '!dropped-cluster',
      '!unsafe-removal',
    ]);
  });

  test('another repository gets a warning, but another spelling of the same one does not', () => {
    bench.commit(apps('shop'), { cluster: repo() });
    expect(bench.synth(apps('shop'), { cluster: repo({}, url.slice(0, -4)) })).toEqual([]);
    expect(bench.synth(apps('shop'), { cluster: repo({}, url.replace('fleet', 'new')) })).toEqual(['moved-cluster']);
  });
});

test('a change that only Terraform can make is named, until it is committed', () => {
  const login = (revision: number) => (cluster: Cluster) =>
    new BootstrapSecret(app(cluster, 'shop', [deployment('web')]), 'login', {
      data: { password: SecretValue.fromVariable('password', { revision }) },
    });
  bench.commit((cluster) => app(cluster, 'shop', [deployment('web')]));
  expect([bench.synth(login(1)), bench.commit(login(1))]).toEqual([['needs-deploy'], ['needs-deploy']]);
  expect(bench.said).toContain('needs cdktf deploy on: oak. Terraform creates Secret shop/login');
  expect(bench.synth(login(1))).toEqual([]);
  expect([bench.synth(login(2)), bench.said]).toEqual([['needs-deploy'], expect.stringContaining('updates Secret')]);
});
