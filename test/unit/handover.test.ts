// Keelson's steps, against a model of Flux whose controllers act at random moments, while runs are killed at random.
import { handover } from '../../lib/engines/flux/import/handover';
import { runSteps } from '../../lib/workflows/adopt/run';
import { membersOf } from '../../lib/workflows/adopt/target';
import { undo } from '../../lib/workflows/adopt/undo';
import { errorsOf } from '../support/fleet';
import { adoptionRecordOf } from '../../lib/model/formats/adoption-record';
import fc from 'fast-check';

jest.mock('node:timers/promises', () => ({ setTimeout: () => Promise.resolve() }));

const [OLD, NEW] = ['https://git.example.test/old', 'https://git.example.test/new'];
const metadata = (name: string) => ({ name, namespace: 'flux-system' });
const source = (url: string) => ({
  apiVersion: 'source.toolkit.fluxcd.io/v1',
  kind: 'GitRepository',
  metadata: metadata('git'),
  spec: { url, ref: { branch: 'main' } },
});
const sync = (name: string, path: string) => ({
  apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
  kind: 'Kustomization',
  metadata: metadata(name),
  spec: { path, sourceRef: { kind: 'GitRepository', name: 'git' } },
});
const CHILDREN = { root: ['root', 'apps', 'team'], apps: [], team: ['blog'], blog: [] };
const NAMES = Object.keys(CHILDREN);
const pathIn = (url: string, name: string) =>
  url === OLD ? `./${name}` : `./gitops/oak${name === 'root' ? '' : `/${name}`}`;
const contentOf = (url: string, name: string) => [
  ...(name === 'root' ? [source(url)] : []),
  ...CHILDREN[name].map((child) => sync(child, pathIn(url, child))),
];

class Killed extends Error {}

function model(dice: () => number) {
  const objects = new Map<string, any>();
  const faults: string[] = [];
  let version = 0;
  const store = (object: any) => {
    const before = objects.get(object.metadata.name);
    const generation =
      (before?.metadata.generation ?? 0) + Number(JSON.stringify(before?.spec) !== JSON.stringify(object.spec));
    const copy = JSON.parse(JSON.stringify(object));
    objects.set(copy.metadata.name, {
      ...copy,
      metadata: { ...copy.metadata, uid: 'a', generation, resourceVersion: ++version },
    });
  };
  function reconcile(object: any) {
    const { name, generation } = object.metadata;
    const status = {
      observedGeneration: generation,
      conditions: [{ type: 'Ready', status: 'True', observedGeneration: generation }],
    };
    if (object.status?.observedGeneration !== generation)
      store({ ...object, status: { ...status, artifact: { url: object.spec.url, revision: 'a'.repeat(40) } } });
    if (object.kind === 'GitRepository') return;
    const url = objects.get(object.spec.sourceRef.name)?.status?.artifact.url;
    if (!url || object.spec.path !== pathIn(url, name))
      return void faults.push(`${name} read ${object.spec.path} of ${url}`);
    for (const child of contentOf(url, name)) {
      const live = objects.get(child.metadata.name);
      if (live.metadata.annotations?.['kustomize.toolkit.fluxcd.io/reconcile'] !== 'disabled')
        store({ ...live, spec: child.spec });
    }
  }
  const act = () => {
    while (dice() < 0.6) reconcile([...objects.values()][Math.floor(dice() * objects.size)]);
    if (dice() < 0.03) throw new Killed();
  };
  for (const one of [source(OLD), ...NAMES.map((name) => sync(name, pathIn(OLD, name)))]) store(one);
  const settle = () => [...objects.keys(), ...objects.keys()].forEach((name) => reconcile(objects.get(name)));
  settle();
  const live = {
    list: async ({ kind }: any) => (act(), [...objects.values()].filter((one) => one.kind === kind)),
    async write(object: any) {
      act();
      if (objects.get(object.metadata.name)?.metadata.resourceVersion !== object.metadata.resourceVersion)
        return undefined;
      return (store(object), object);
    },
    remove: async (object: any) => (act(), objects.delete(object.metadata.name)),
  };
  const state = () => (
    settle(),
    [...objects.values()].map(({ spec }) => spec.url ?? `${spec.sourceRef.name.slice(0, 7)} ${spec.path}`)
  );
  return {
    objects,
    faults,
    state,
    run: { cluster: 'oak', objects: live, handover, listener: { note() {} }, timeout: 5 } as any,
  };
}

const owners = NAMES.map((name) => ({
  name,
  sync: sync(name, pathIn(NEW, name)),
  unit: { objects: contentOf(NEW, name).map((manifest) => ({ manifest })) },
}));
const target: any = { owners, root: owners[0], place: { url: NEW, branch: 'main', folder: 'gitops/oak' } };
const adopt = (run: any, chosen?: Set<string>, isCurrent = () => true) =>
  runSteps(run, (live) => ({
    members: membersOf(target, live, handover, chosen),
    live,
    isWhole: !chosen,
    isUndo: false,
    isCurrent,
  }));
const whole = (url: string) => [url, ...NAMES.map((name) => `git ${pathIn(url, name)}`)];

/** Gives whether it ended by itself. */
const once = (work: () => Promise<void>) =>
  work().then(
    () => true,
    (thrown) => (thrown instanceof Killed ? false : Promise.reject(thrown)),
  );
async function untilDone(work: () => Promise<void>) {
  while (!(await once(work)));
}
function seeded(seed: number) {
  const values = fc.sample(fc.nat(9999), { seed, numRuns: 1009, unbiased: true });
  let index = 0;
  return () => values[index++ % values.length] / 10_000;
}
const SEEDS = Array.from({ length: 60 }, (_, seed) => seed);

test('no Kustomization ever reads a path of the other repository, on the way there or back', async () => {
  for (const seed of SEEDS) {
    const { run, state, faults, objects } = model(seeded(seed));
    if (seed % 2) {
      await untilDone(() => adopt(run, new Set(['team', 'blog'])));
      expect(state()).toEqual([
        OLD,
        'git ./root',
        'git ./apps',
        'keelson ./gitops/oak/team',
        'keelson ./gitops/oak/blog',
        NEW,
      ]);
    }
    await untilDone(() => adopt(run));
    expect(state()).toEqual(whole(NEW));
    await untilDone(() => undo(run));
    expect(state()).toEqual(whole(OLD));
    expect(JSON.stringify([...objects.values()])).not.toMatch(/keelson|disabled/);
    expect([seed, faults]).toEqual([seed, []]);
  }
});

test('an adoption that was killed can be undone from where it stopped', async () => {
  for (const seed of SEEDS) {
    const { run, state, faults } = model(seeded(seed));
    for (let runs = seed % 4; runs >= 0; runs--) await once(() => adopt(run));
    await untilDone(() => undo(run));
    expect([seed, faults, state()]).toEqual([seed, [], whole(OLD)]);
  }
});

test('nothing moves to a source that does not have the present tree', async () => {
  let count = 0;
  const { run, state } = model(() => [0.5, 0.99, 0.9, 0.9][count++ % 4]);
  await expect(adopt({ ...run, timeout: 0.05 }, undefined, () => false)).rejects.toMatchObject({
    findings: [{ code: 'unfinished-adoption', message: expect.stringContaining('does not have the present tree') }],
  });
  expect(state().slice(0, 5)).toEqual(whole(OLD));
});

test('a record of version 1 is read, and one of a newer Keelson is refused', () => {
  const withRecord = (text: string): any => ({
    ...source(NEW),
    metadata: { name: 'git', annotations: { 'keelson/before-adoption': text } },
  });
  const stored =
    '{"version":1,"cluster":"oak","isUnit":false,"parent":"Kustomization a/b","spec":{"url":"x"},"tracked":[]}';
  expect(adoptionRecordOf(withRecord(stored))).toEqual(JSON.parse(stored));
  expect(errorsOf(() => adoptionRecordOf(withRecord('{"version":2}')))[0].message).toContain('newer Keelson');
});

test.each([
  [{ releaseName: 'other' }, 'releaseName'],
  [{ storageNamespace: 'shop' }, 'storageNamespace'],
  [{ values: { a: 1 } }, undefined],
])('a HelmRelease that gets %j is reinstalled because of its %s', (change, field) => {
  const release = (spec: object) => ({
    apiVersion: 'helm.toolkit.fluxcd.io/v2',
    kind: 'HelmRelease',
    metadata: metadata('web'),
    spec,
  });
  expect(handover.whyReplaced!(release({}), release(change))?.split(' ')[1]).toBe(field);
});
