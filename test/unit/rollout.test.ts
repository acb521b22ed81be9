import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  Cluster,
  Fleet,
  FluxBootstrap,
  GitRepo,
  HelmRelease,
  Rollout,
  RolloutStrategy,
  Unit,
  type RolloutProps,
} from 'keelson';
import { withFormerStages } from '../../lib/model/cluster/schedule';
import { emptyLock, formatLock } from '../../lib/model/formats/lock';
import { readTree, scratch } from '../support/files';
import { chart, CLAIM, errorsOf, expectRefusal, object, parseDocuments, REPO } from '../support/fleet';

const PACKAGES = GitRepo.url('https://git.example.test/packages');
const stage = (name: string) => ({ name, selector: { matchLabels: { stage: name } } });
const waves = (...names: string[]) => RolloutStrategy.progressive({ waves: names.map(stage) });
const shop = (cluster: Cluster) => new Unit(cluster, 'shop');

let folder: string;
beforeEach(() => {
  folder = scratch();
  jest.spyOn(console, 'warn').mockImplementation(() => {});
});

/** The rollouts come first, because they must also reach the clusters declared after them. */
function synth(...rollouts: RolloutProps[]) {
  const fleet = new Fleet({ outdir: join(folder, 'gitops'), lockFile: join(folder, 'keelson.lock') });
  rollouts.forEach((props, index) => new Rollout(fleet, `r${index}`, props));
  for (const [name, label] of Object.entries({ oak: 'canary', elm: 'main', ash: 'main' })) {
    new FluxBootstrap(new Cluster(fleet, name, { repo: REPO, labels: { stage: label, name } }), 'flux');
  }
  fleet.synth();
  const { clusters } = fleet.synth();
  return Object.fromEntries(
    clusters.map(({ name, waves: units }) => [
      name,
      units.flat().filter((unit) => !['flux', 'namespaces'].includes(unit)),
    ]),
  );
}

test('a package goes to the clusters that the selector picks, and leaves those that cease to match', () => {
  const except = (name: string) => ({
    package: shop,
    selector: {
      matchLabels: { stage: 'main' },
      matchExpressions: [{ key: 'name', operator: 'NotIn' as const, values: [name] }],
    },
  });
  expect(synth(except('ash'))).toEqual({ oak: [], elm: ['shop'], ash: [] });
  expect(synth(except('elm'))).toEqual({ oak: [], elm: [], ash: ['shop'] });
  expect(readTree(folder)['gitops/elm/manifests.yaml']).not.toContain('shop');
});

test('removing a rollout is under the change guard', () => {
  synth({
    selector: stage('canary').selector,
    package: (cluster) =>
      object(new Unit(cluster, 'db', { namespace: 'default' }), 'v1', 'PersistentVolumeClaim', 'data', { spec: CLAIM }),
  });
  expectRefusal(() => synth(), 'unsafe-removal', '"db" is gone');
});

test('a glob takes its folders from the lock, and a matcher pairs them with clusters', () => {
  const props: RolloutProps = {
    package: { repo: PACKAGES, tag: 'v1', path: 'apps/*' },
    match: (cluster, { path }) => path === 'apps/base' || path === `apps/${cluster.name}`,
  };
  expectRefusal(() => synth(props), 'unresolved-package', 'keelson lock');
  writeFileSync(
    join(folder, 'keelson.lock'),
    formatLock({ ...emptyLock(), globs: { 'https://git.example.test/packages v1 apps/*': ['apps/base', 'apps/oak'] } }),
  );
  expect(synth(props)).toEqual({ oak: ['r0-base', 'r0-oak'], elm: ['r0-base'], ash: ['r0-base'] });
});

test('an OCI package becomes an OCIRepository', () => {
  synth({ package: { image: 'oci://registry.example/shop', tag: 'v1', path: 'prod' } });
  const objects = parseDocuments(readTree(folder)['gitops/oak/manifests.yaml']).filter(
    ({ metadata }) => metadata.name === 'r0',
  );
  expect(objects).toMatchObject([
    { kind: 'OCIRepository', spec: { url: 'oci://registry.example/shop', ref: { tag: 'v1' } } },
    { kind: 'Kustomization', spec: { sourceRef: { kind: 'OCIRepository', name: 'r0' }, path: './prod' } },
  ]);
});

test.each([
  ['a cluster in no wave', [{ package: shop, strategy: waves('main') }], '"oak" is in no wave'],
  [
    'a cluster in two',
    [
      {
        package: shop,
        strategy: RolloutStrategy.progressive({ waves: [stage('canary'), { name: 'rest', selector: {} }] }),
      },
    ],
    'the waves "canary" and "rest"',
  ],
  ['an empty wave', [{ package: shop, strategy: waves('canary', 'typo', 'main') }], '"typo" has no cluster'],
  [
    'two rollouts in opposite orders',
    [
      { package: shop, strategy: waves('canary', 'main') },
      { package: () => {}, strategy: waves('main', 'canary') },
    ],
    'disagree',
  ],
])('%s is refused', (_, rollouts, phrase) => {
  expectRefusal(() => synth(...rollouts), 'wave-membership', phrase);
});

test('what would change on every cluster at once is refused in stages, and only there', () => {
  const selector = stage('canary').selector;
  const moving = [
    { repo: PACKAGES, branch: 'main' },
    (cluster: Cluster) =>
      new HelmRelease(new Unit(cluster, 'web', { namespace: 'default' }), 'web', {
        chart: { ...chart(), version: '^1' },
      }),
  ];
  for (const source of moving)
    expectRefusal(
      () => synth({ package: source, selector, strategy: RolloutStrategy.rolling({ maxConcurrent: 1 }) }),
      'wave-bypass',
      'without a rollout',
    );
  expect(synth({ package: moving[0], selector }).oak).toEqual(['r0']);
});

test("stages are refused where the clusters follow the project's own branch", () => {
  const git = (...args: string[]) => execFileSync('git', args, { cwd: folder });
  git('init', '--quiet', '--initial-branch=main');
  git('remote', 'add', 'origin', 'git@git.example.test:ops/fleet');
  const props = { package: shop, strategy: waves('canary', 'main') };
  expect(errorsOf(() => synth(props)).map(({ code }) => code)).toEqual(['wave-bypass']);
  git('switch', '--quiet', '--create', 'source');
  expect(synth(props).oak).toEqual(['shop']);
});

test('a cluster leaves a rollout in the wave that it had, or else in the last', () => {
  const at = (wave: string, index: number) => [{ rollout: 'r', wave, index, maxConcurrent: 1 }];
  const members = [
    { name: 'a', stages: at('first', 0) },
    { name: 'b', stages: at('last', 1) },
    ...['c', 'd', 'e'].map((name) => ({ name, stages: [] })),
  ];
  const former = new Map([
    ['c', at('first', 5)],
    ['d', at('gone', 0)],
  ]);
  expect(withFormerStages(members, former).map(({ name, stages }) => `${name} ${stages[0].wave}`)).toEqual([
    'a first',
    'b last',
    'c first',
    'd last',
  ]);
});
