// The real runner and history, on a simulated clock, branch and fleet. The world judges each commit by what is true.
import fc from 'fast-check';
import { History, Mark } from '../../lib/io/git/history';
import type { UnitHealth } from '../../lib/model/cluster/health';
import { guardRestorations } from '../../lib/workflows/rollout/rollback';
import { Runner, type Outcome, type World } from '../../lib/workflows/rollout/runner';
import { expectRefusal } from '../support/fleet';
import { SEED } from '../support/strings';

class Killed extends Error {}

interface WaveSpec {
  size: number;
  maxConcurrent: number;
  soakSeconds?: number;
  pause?: boolean;
}

function simulation(
  specs: WaveSpec[],
  seed: number,
  chances: { kill: number; fail: number; race: number; away: number },
) {
  const draws = fc.sample(fc.nat(999_999), { seed, numRuns: 9973, unbiased: true });
  let drawn = 0;
  const random = () => draws[drawn++ % draws.length] / 1e6;
  const clusters = specs.flatMap(({ size, ...rules }, index) =>
    [...Array(size).keys()].map((number) => ({
      name: `w${index}-${number}`,
      stages: [{ rollout: 'r', wave: `w${index}`, index, ...rules }],
      index,
      commit: undefined as string | undefined,
      /** When its engine has fetched the commit, and when it is healthy with it. */
      fetchedAt: Infinity,
      healthyAt: Infinity,
      isBroken: false,
    })),
  );
  const byName = new Map(clusters.map((cluster) => [cluster.name, cluster]));
  const waves = specs.map((_, index) => clusters.filter((cluster) => cluster.index === index));
  const history = new History();
  const state = { time: 0, commits: 0, approved: new Set<number>(), widest: specs.map(() => 0), kills: 0, halts: 0 };
  const add = (names: readonly string[], marks: readonly string[]) =>
    history.add({ id: `commit-${state.commits++}.`, time: Math.floor(state.time), clusters: new Set(names), marks });
  add([...byName.keys()], []);
  const mayDie = () => {
    if (random() < chances.kill) throw new Killed();
  };
  const blocked = (kind: UnitHealth['state']): UnitHealth => ({ unit: 'shop', state: kind, message: kind });

  const world: World = {
    now: () => state.time,
    pause: async () => ((state.time += 5), mayDie()),
    refresh: () => history,
    isPublished: (name) => byName.get(name)!.commit !== undefined,
    obstacleOf: async () => (random() < chances.away ? blocked('failed') : undefined),
    async blockerOf(name) {
      const { commit, fetchedAt, healthyAt, isBroken } = byName.get(name)!;
      // Until it has fetched, an engine reports itself healthy, at the old commit.
      if (!history.isCurrent(name, state.time < fetchedAt ? 'commit-0.' : commit!)) return blocked('waiting');
      if (isBroken) return blocked('failed');
      return state.time < healthyAt ? blocked('waiting') : undefined;
    },
    commit(names, marks) {
      mayDie();
      if (random() < chances.race) return (add([], []), false);
      add(names, marks);
      for (const cluster of names.map((name) => byName.get(name)!)) {
        expect(cluster.commit).toBeUndefined();
        cluster.commit = history.tip;
        cluster.fetchedAt = state.time + random() * 20;
        cluster.isBroken = random() < chances.fail;
        cluster.healthyAt = cluster.isBroken ? Infinity : cluster.fetchedAt + random() * 40;
      }
      for (const index of new Set(names.map((name) => byName.get(name)!.index))) {
        const underWay = waves[index].filter(({ commit, healthyAt }) => commit && healthyAt > state.time).length;
        state.widest[index] = Math.max(state.widest[index], underWay);
        for (const [earlier, { soakSeconds = 0, pause }] of specs.slice(0, index).entries()) {
          expect(Math.max(...waves[earlier].map(({ healthyAt }) => healthyAt)) + soakSeconds).toBeLessThanOrEqual(
            state.time,
          );
          expect(state.approved.has(earlier)).toBe(pause === true);
        }
      }
      mayDie();
      return true;
    },
  };

  const run = (approve: string[] = [], only?: string) =>
    new Runner(
      clusters,
      world,
      { approve, only, content: 'new', timeoutSeconds: 600, graceSeconds: 10 },
      () => {},
    ).run();

  /** Runs again after each kill, mends each failure, and approves each pause. */
  async function runToTheEnd() {
    let approve: string[] = [];
    for (let outcome: Outcome | undefined; outcome?.outcome !== 'done'; state.time += random() * 30) {
      outcome = await run(approve).catch((thrown) =>
        thrown instanceof Killed ? (state.kills++, undefined) : Promise.reject(thrown),
      );
      if (outcome?.outcome === 'paused') {
        approve = [outcome.wave];
        state.approved.add(Number(outcome.wave.slice(1)));
      }
      if (outcome?.outcome !== 'halted') continue;
      state.halts++;
      Object.assign(
        byName.get(outcome.cluster)!,
        byName.get(outcome.cluster)!.isBroken && { isBroken: false, healthyAt: state.time + 10 },
      );
    }
  }

  return {
    clusters,
    history,
    state,
    run,
    world,
    runToTheEnd,
    published: () => clusters.filter(({ commit }) => commit).map(({ name }) => name),
  };
}

const CALM = { kill: 0, fail: 0, race: 0, away: 0 };

test.each([0, 1, 2])(
  '1,000 clusters with delays, failures and kills fill each window, never exceed it, and start no wave early (%i)',
  async (offset) => {
    const specs = [
      { size: 5, maxConcurrent: 1, soakSeconds: 300, pause: true },
      { size: 45, maxConcurrent: 5, soakSeconds: 120 },
      { size: 250, maxConcurrent: 20, pause: true },
      { size: 700, maxConcurrent: 50 },
    ];
    const fleet = simulation(specs, SEED + offset, { kill: 0.03, fail: 0.02, race: 0.1, away: 0.02 });
    await fleet.runToTheEnd();
    expect(fleet.state.widest).toEqual(specs.map(({ maxConcurrent }) => maxConcurrent));
    expect(fleet.clusters.filter(({ healthyAt }) => healthyAt > fleet.state.time)).toEqual([]);
    expect(Math.min(fleet.state.kills, fleet.state.halts)).toBeGreaterThan(5);
    expect([fleet.history.openSteps(), fleet.published().length]).toEqual([[], 1000]);
  },
);

const TWO_WAVES = (first: Partial<WaveSpec>) => [
  { size: 1, maxConcurrent: 1, ...first },
  { size: 2, maxConcurrent: 1 },
];

test('an approval given before the wave is out counts for nothing', async () => {
  const fleet = simulation(TWO_WAVES({ pause: true }), SEED, CALM);
  expect([await fleet.run(['w0']), await fleet.run()]).toEqual(
    Array(2).fill({ outcome: 'paused', rollout: 'r', wave: 'w0' }),
  );
  fleet.state.approved.add(0);
  expect(await fleet.run(['w0'])).toEqual({ outcome: 'done' });
});

test('a failure during the soak halts, and the soak starts again', async () => {
  const fleet = simulation(TWO_WAVES({ soakSeconds: 300 }), SEED, CALM);
  const [canary] = fleet.clusters;
  Object.defineProperty(canary, 'isBroken', {
    get: () => fleet.state.time > 200 && fleet.state.time < 250,
    set: () => {},
  });
  expect(await fleet.run()).toMatchObject({ outcome: 'halted', cluster: 'w0-0', unit: 'shop' });
  fleet.state.time = canary.healthyAt = 260;
  expect(await fleet.run()).toEqual({ outcome: 'done' });
  expect(fleet.history.timeOf(Mark.healthy('r/w0'), ['w0-0'])).toBe(260);
});

/** Lets the test answer for a cluster. */
function overruled(specs: WaveSpec[], answer: (name: string, time: number) => UnitHealth['state'] | false) {
  const fleet = simulation(specs, SEED, CALM);
  const { blockerOf } = fleet.world;
  fleet.world.blockerOf = async (name) => {
    const state = answer(name, fleet.state.time);
    return state ? { unit: 'shop', state, message: state } : blockerOf(name);
  };
  return fleet;
}

test('a cluster that fails after it was healthy stops the window', async () => {
  const fleet = overruled(
    [{ size: 6, maxConcurrent: 1 }],
    (name) => name === 'w0-0' && fleet.published().length > 1 && 'failed',
  );
  expect(await fleet.run()).toMatchObject({ outcome: 'halted', cluster: 'w0-0' });
  expect(fleet.published()).toEqual(['w0-0', 'w0-1']);
});

test('a soak does not end while the engine is looking again', async () => {
  const fleet = overruled(
    TWO_WAVES({ soakSeconds: 400 }),
    (_, time) => time > 300 && (time < 600 ? 'rechecking' : 'failed'),
  );
  expect(await fleet.run()).toMatchObject({ outcome: 'halted', cluster: 'w0-0' });
  expect(fleet.published()).toEqual(['w0-0']);
});

test('a canary that flaps halts the rollout', async () => {
  const fleet = overruled(TWO_WAVES({ soakSeconds: 300 }), (_, time) => time % 200 > 150 && 'waiting');
  expect(await fleet.run()).toMatchObject({ outcome: 'halted', message: 'its health broke the soak 3 times' });
});

test('a finished rollout leaves nothing to roll back, and a commit from outside an unfinished one is noticed', () => {
  const history = new History();
  const add = (id: string, ...marks: string[]) => history.add({ id, time: 0, clusters: new Set(['oak']), marks });
  add('first', Mark.step);
  add('end', Mark.done);
  expect(history.openSteps()).toEqual([]);
  add('second', Mark.step);
  const [step] = history.openSteps();
  expect(history.otherChangeAfter(step, 'oak')).toBeUndefined();
  add('published');
  expect(history.otherChangeAfter(step, 'oak')?.id).toBe('published');
});

test('a cluster that never gets there halts the rollout at the time-out', async () => {
  const fleet = simulation(TWO_WAVES({}), SEED, CALM);
  Object.defineProperty(fleet.clusters[0], 'fetchedAt', { get: () => Infinity, set: () => {} });
  expect(await fleet.run()).toMatchObject({ outcome: 'halted', message: 'not healthy after 10m: waiting' });
  expect(fleet.published()).toEqual(['w0-0']);
});

test('a single cluster is published only in its turn', async () => {
  const fleet = simulation(TWO_WAVES({}), SEED, CALM);
  expect(await fleet.run([], 'w1-1')).toEqual({ outcome: 'blocked', rollout: 'r', wave: 'w0' });
  await fleet.run([], 'w0-0');
  expect((await fleet.run([], 'w1-1')).outcome).toBe('blocked');
  fleet.state.time += 100;
  await fleet.run([], 'w1-1');
  expect(fleet.published()).toEqual(['w0-0', 'w1-1']);
});

test('a commit counts from the last change of the folder on, even where an older one had the same content', () => {
  const history = new History();
  for (const [id, ...clusters] of [
    ['aaaaaaaa', 'oak'],
    ['bbbbbbbb', 'oak'],
    ['cccccccc', 'oak'],
    ['dddddddd', 'elm'],
  ])
    history.add({ id, time: 0, clusters: new Set(clusters), marks: [] });
  expect(
    ['aaaaaaaa', 'bbbbbbbb', 'cccccccc', 'ddddddd', 'eeeeeeee', ''].map((id) => history.isCurrent('oak', id)),
  ).toEqual([false, false, true, true, false, false]);
});

test("a rollback that would undo somebody else's commit needs --force", () => {
  const found: any[] = [];
  const restorations: any = [{ cluster: { name: 'oak' }, revision: 'HEAD^', stranger: '1234567890' }];
  const listener = { say: jest.fn(), note: jest.fn(), found: (finding: any) => void found.push(finding) };
  const guard = (force: boolean) => () => guardRestorations({} as any, restorations, force, listener);
  expectRefusal(guard(false), 'unsafe-rollback', '1234567', '--force');
  guard(true)();
  expect(found).toMatchObject([{ severity: 'warning', code: 'unsafe-rollback' }]);
});
