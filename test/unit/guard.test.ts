import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { JsonPatch } from 'cdk8s';
import {
  ArgoAppOfApps,
  Cluster,
  Fleet,
  FluxBootstrap,
  GitRepo,
  HelmRelease,
  Manifests,
  NfsProvisioner,
  Ref,
  Unit,
  type UnitProps,
} from 'keelson';
import { readTree, scratch } from '../support/files';
import { bareCluster, chart, CLAIM, errorsOf, expectRefusal, object, parseDocuments, REPO } from '../support/fleet';
import { pods } from '../support/guard';

let outdir: string;
beforeEach(() => {
  outdir = join(scratch(), 'gitops');
  jest.spyOn(console, 'warn').mockImplementation(() => {});
});

const unit = (cluster: Cluster, name: string, props: UnitProps = {}) =>
  new Unit(cluster, name, { namespace: 'default', ...props });
const claim = (scope: Unit, spec = {}) =>
  object(scope, 'v1', 'PersistentVolumeClaim', 'data', { spec: { ...CLAIM, ...spec } });
const web = (scope: Unit, app = 'web') => object(scope, 'apps/v1', 'Deployment', 'web', { spec: pods(app) });
const db = (scope: Unit) => object(scope, 'apps/v1', 'StatefulSet', 'db', { spec: pods('db') });
const cache = (scope: Unit, name = 'web') => new HelmRelease(scope, 'cache', { chart: chart(name), provides: [] });
const [DATA, DB, CACHE] = [
  Ref.claim('default', 'data'),
  Ref.object('apps', 'StatefulSet', 'default', 'db'),
  Ref.release('default', 'cache'),
];

describe.each([ArgoAppOfApps, FluxBootstrap])('on %p', (Engine) => {
  function synth(declare: (cluster: Cluster, engine: unknown) => unknown) {
    const { fleet, cluster } = bareCluster({}, { outdir });
    declare(cluster, new Engine(cluster, 'engine'));
    return fleet.synth().findings.map(({ code }) => code);
  }

  /** Also expects that the tree stays as it was. */
  function refused(declare: Parameters<typeof synth>[0], code: string, ...phrases: string[]) {
    const before = readTree(outdir);
    expectRefusal(() => synth(declare), code, ...phrases);
    expect(readTree(outdir)).toEqual(before);
  }

  const engineObject = (name: string) =>
    parseDocuments(readTree(outdir)['oak/manifests.yaml']).find(({ metadata }) => metadata.name === name);
  const prunes = (name: string) =>
    Boolean(engineObject(name).spec.prune ?? engineObject(name).spec.syncPolicy.automated.prune);

  test.each([
    ['claim', claim, "Ref.claim('default', 'data')"],
    ['StatefulSet', db, "Ref.object('apps', 'StatefulSet', 'default', 'db')"],
    ['release', cache, "Ref.release('default', 'cache')"],
    ['Namespace', (scope: Unit) => object(scope, 'v1', 'Namespace', 'n'), "Ref.namespace('n')"],
  ])('a %s cannot leave its unit, nor go with it', (_, add, code) => {
    synth((cluster) => add(unit(cluster, 'shop')));
    refused((cluster) => unit(cluster, 'shop'), 'unsafe-removal', `allowRemoval(${code})`);
    refused(() => {}, 'unsafe-removal', '"shop" is gone');
  });

  test('what holds no data may go, and is reported if it stays behind', () => {
    synth((cluster) => [web(unit(cluster, 'shop')), object(unit(cluster, 'blog'), 'v1', 'ConfigMap', 'c')]);
    expect(synth((cluster) => unit(cluster, 'shop'))).toEqual(['left-behind']);
  });

  test('a StatefulSet and a release are removed in one commit, and cannot be abandoned while their unit prunes', () => {
    synth((cluster) => [db, cache].map((add) => add(unit(cluster, add.name))));
    const empty = (cluster: Cluster) => [unit(cluster, 'db'), unit(cluster, 'cache')];
    refused(
      (cluster) => [empty(cluster), cluster.allowRemoval(DB), cluster.abandon(CACHE)],
      'removal-phase',
      'not abandoned',
    );
    expect(synth((cluster) => [empty(cluster), cluster.allowRemoval(DB, CACHE)])).toEqual([
      'declared-change',
      'declared-change',
    ]);
  });

  test('a claim is removed in two: it loses its protection first', () => {
    synth((cluster) => claim(unit(cluster, 'shop')));
    const without = (cluster: Cluster) => [unit(cluster, 'shop'), cluster.allowRemoval(DATA)];
    refused(without, 'removal-phase', 'do-not-delete annotation');
    expect(synth((cluster) => [claim(unit(cluster, 'shop')), cluster.allowRemoval(DATA)])).toEqual(['next-phase']);
    expect(readTree(outdir)['oak/shop/manifests.yaml']).not.toContain('annotations');
    expect(synth(without)).toEqual(['declared-change']);
  });

  test('so is a unit: it gets its cascade first', () => {
    synth((cluster) => db(unit(cluster, 'shop')));
    refused((cluster) => cluster.allowRemoval(DB), 'removal-phase', "Ref.unit('shop')");
    synth((cluster) => [db(unit(cluster, 'shop')), cluster.allowRemoval(DB, Ref.unit('shop'))]);
    expect(JSON.stringify(engineObject('shop'))).toMatch(/resources-finalizer|"deletionPolicy":"Delete"/);
    refused((cluster) => db(unit(cluster, 'store', { movedFrom: 'shop' })), 'unsafe-move', 'cascading deletion');
    expect(synth((cluster) => cluster.allowRemoval(DB, Ref.unit('shop')))).toEqual([
      'declared-change',
      'declared-change',
    ]);
  });

  test('a claim cannot be abandoned in a namespace that goes', () => {
    const space = Ref.namespace('shop');
    synth((cluster) => [claim(unit(cluster, 'shop', { namespace: 'shop' })), cluster.allowRemoval(space)]);
    refused(
      (cluster) => [cluster.abandon(Ref.claim('shop', 'data')), cluster.allowRemoval(space)],
      'removal-phase',
      'with its namespace',
    );
  });

  test('a rename must be declared, and takes one commit', () => {
    synth((cluster) => claim(unit(cluster, 'shop')));
    refused((cluster) => claim(unit(cluster, 'store')), 'unsafe-move', "movedFrom: 'shop'");
    expect(synth((cluster) => claim(unit(cluster, 'store', { movedFrom: 'shop' })))).toEqual([]);
  });

  test.each([
    ['Deployment', web],
    ['release', cache],
    ['copied file', (scope: Unit) => new Manifests(scope, 'old', { folder: join(outdir, '..', 'old') })],
  ])('a %s moves in two phases, of which none can be skipped', (_, add) => {
    mkdirSync(join(outdir, '..', 'old'));
    writeFileSync(join(outdir, '../old/a.yaml'), '{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } }');
    const moved = (phase?: 'prepare' | 'finish') => (cluster: Cluster) => {
      unit(cluster, 'shop');
      const construct = add(unit(cluster, 'store'));
      if (phase) cluster.move([construct], { from: 'shop', phase });
    };
    synth((cluster) => add(unit(cluster, 'shop')));
    const held = Object.entries(readTree(join(outdir, 'oak'))).filter(([path]) => path.startsWith('shop/'));
    refused(moved(), 'unsafe-move', "phase: 'prepare'");
    refused(moved('finish'), 'unsafe-move');
    expect(synth(moved('prepare'))).toEqual(['next-phase']);
    expect([
      prunes('shop'),
      Object.entries(readTree(join(outdir, 'oak'))).filter(([path]) => path.startsWith('shop/')),
    ]).toEqual([false, held]);
    refused(moved(), 'unsafe-move');
    expect([synth(moved('finish')), prunes('shop')]).toEqual([['next-phase'], false]);
    expect([synth(moved()), prunes('shop')]).toEqual([[], true]);
  });

  test('a claim moves in one, because no engine deletes it', () => {
    synth((cluster) => claim(unit(cluster, 'shop')));
    expect(synth((cluster) => [unit(cluster, 'shop'), claim(unit(cluster, 'store'))])).toEqual([]);
  });

  test('a move into the second half of a unit, which Keelson itself makes, has the same phases', () => {
    const split = (phase?: 'prepare' | 'finish') => (cluster: Cluster) => {
      const shop = unit(cluster, 'shop');
      const deployment = web(shop);
      deployment.node.addDependency(cache(shop));
      if (phase) cluster.move([deployment], { from: 'shop', phase });
    };
    synth((cluster) => web(unit(cluster, 'shop')));
    refused(split(), 'unsafe-move', 'to "shop-config"');
    synth(split('prepare'));
    synth(split('finish'));
    expect(readTree(outdir)['oak/shop-config/manifests.yaml']).toContain('Deployment');
  });

  test('another namespace or chart reinstalls a release', () => {
    synth((cluster) => cache(unit(cluster, 'shop')));
    refused(
      (cluster) => cache(unit(cluster, 'shop', { namespace: 'kube-public' })),
      'reinstall',
      'from default to kube-public',
    );
    refused((cluster) => cache(unit(cluster, 'shop'), 'other'), 'reinstall', 'chart changes from web to other');
    expect(synth((cluster) => [cache(unit(cluster, 'shop'), 'other'), cluster.allowReplacement(CACHE)])).toEqual([
      'declared-change',
    ]);
  });

  test('content that cannot be read cannot leave a unit that prunes', () => {
    const remote = (path: string) => (cluster: Cluster) =>
      unit(cluster, 'shop', {
        source: { repo: GitRepo.url('https://git.example.test/ops/shop.git'), path, tag: 'v1' },
      });
    synth(remote('one'));
    refused(remote('two'), 'unsafe-removal', "allowReplacement(Ref.unit('shop'))");
    expect(synth((cluster) => [remote('two')(cluster), cluster.allowReplacement(Ref.unit('shop'))])).toContain(
      'declared-change',
    );
  });

  test('a patch that renames a release reinstalls it', () => {
    const renamed = (cluster: Cluster, engine: any) => {
      const shop = unit(cluster, 'shop');
      cache(shop);
      const [kind, path] =
        Engine === FluxBootstrap
          ? ['HelmRelease', '/spec/releaseName']
          : ['Application', '/spec/source/helm/releaseName'];
      engine.configure(shop, { patches: [{ kind, operations: [JsonPatch.add(path, 'other')] }] });
    };
    synth((cluster) => cache(unit(cluster, 'shop')));
    refused(renamed, 'reinstall', 'other');
  });

  test("a claim's own sync options do not take its protection away", () => {
    const annotations = { 'argocd.argoproj.io/sync-options': 'Replace=false' };
    synth((cluster) =>
      object(unit(cluster, 'shop'), 'v1', 'PersistentVolumeClaim', 'data', { metadata: { annotations }, spec: CLAIM }),
    );
    expect(readTree(outdir)['oak/shop/manifests.yaml']).toMatch(
      /Replace=false,Prune=false,Delete=false|prune: disabled/,
    );
  });

  test('an NFS provisioner is renamed with its release left as it is', () => {
    const nfs = { server: 'nas.example', path: '/k8s', storageClasses: { nfs: {} } };
    synth((cluster) => new NfsProvisioner(cluster, 'nas', nfs));
    expect(() => synth((cluster) => new NfsProvisioner(cluster, 'store', { ...nfs, movedFrom: 'nas' }))).toThrow(
      'nfs-nas',
    );
    expect(
      synth((cluster) => new NfsProvisioner(cluster, 'store', { ...nfs, movedFrom: 'nas', releaseName: 'nfs-nas' })),
    ).toEqual([]);
  });

  test("spelling out the defaults of a StatefulSet's claims changes nothing", () => {
    const withClaims = (spec: object) => (cluster: Cluster) =>
      object(unit(cluster, 'shop'), 'apps/v1', 'StatefulSet', 'db', {
        spec: {
          ...pods('db'),
          volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { ...CLAIM, storageClassName: '', ...spec } }],
        },
      });
    synth(withClaims({}));
    expect(synth(withClaims({ volumeMode: 'Filesystem' }))).toEqual([]);
    refused(withClaims({ volumeMode: 'Block' }), 'immutable-field');
  });

  test('a claim may grow, but not shrink', () => {
    const sized =
      (storage: string, more = {}) =>
      (cluster: Cluster) =>
        claim(unit(cluster, 'shop'), { resources: { requests: { storage } }, storageClassName: '', ...more });
    synth(sized('1Gi'));
    expect(synth(sized('1500Mi', { volumeMode: 'Filesystem' }))).toEqual([]);
    refused(sized('1Gi'), 'immutable-field', 'from 1500Mi to 1Gi');
  });
});

test('a change in what Flux watches reinstalls its releases', () => {
  const synth = (watchAllNamespaces: boolean) => {
    const { fleet, cluster } = bareCluster({}, { outdir });
    new FluxBootstrap(cluster, 'flux', { watchAllNamespaces });
    cache(unit(cluster, 'shop'));
    return fleet.synth();
  };
  synth(true);
  expectRefusal(() => synth(false), 'reinstall', 'from default/cache to flux-system/default.cache');
});

function fleetOf(names: string[], props = {}, withClaim = true) {
  const fleet = new Fleet({ outdir, ...props });
  for (const name of names) {
    const cluster = new Cluster(fleet, name, { repo: REPO });
    new FluxBootstrap(cluster, 'flux');
    if (withClaim) claim(unit(cluster, 'shop'));
  }
  return fleet;
}

test('a cluster keeps its folder until it is declared as removed', () => {
  fleetOf(['oak', 'elm']).synth();
  expectRefusal(() => fleetOf(['oak']).synth(), 'dropped-cluster', "'elm'");
  fleetOf(['oak'], { removedClusters: ['elm'] }).synth();
  expect(Object.keys(readTree(outdir)).filter((path) => !path.startsWith('oak/'))).toEqual([]);
});

test('where a folder is gone, the one in Git is the baseline', () => {
  fleetOf(['oak', 'elm']).synth();
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.test', ...args], {
      cwd: join(outdir, '..'),
    });
  git('init', '--quiet');
  git('add', '--all');
  git('commit', '--quiet', '--no-gpg-sign', '--message', 'First');
  rmSync(outdir, { recursive: true });
  expect(errorsOf(() => fleetOf(['oak'], {}, false).synth()).map(({ code }) => code)).toEqual([
    'dropped-cluster',
    'unsafe-removal',
  ]);
});
