import { compareText, groupBy } from '../collections';
import type { Stage } from '../formats/plan-record';

export interface Member {
  readonly name: string;
  /** One for each rollout that it is in. */
  readonly stages: readonly Stage[];
}

export interface Wave extends Stage {
  readonly clusters: readonly string[];
}

export const waveKey = ({ rollout, wave }: Stage): string => `${rollout}/${wave}`;

/** For each rollout, its waves in order. */
export function wavesOf(members: readonly Member[]): Wave[][] {
  const places = members
    .toSorted((a, b) => compareText(a.name, b.name))
    .flatMap(({ name, stages }) => stages.map((stage) => ({ name, stage })));
  const waves = [...groupBy(places, ({ stage }) => waveKey(stage)).values()].map((all) => ({
    ...all[0].stage,
    clusters: all.map(({ name }) => name),
  }));
  return [...groupBy(waves, ({ rollout }) => rollout).values()].map((all) => all.toSorted((a, b) => a.index - b.index));
}

/** The clusters that could never start, because their rollouts order them differently. */
export function stuckClusters(members: readonly Member[]): string[] {
  const rollouts = wavesOf(members);
  let left = members;
  for (let size = Infinity; left.length < size;) {
    size = left.length;
    const names = new Set(left.map(({ name }) => name));
    const open = new Set(
      rollouts
        .flatMap((waves) => waves.find(({ clusters }) => clusters.some((name) => names.has(name))) ?? [])
        .map(waveKey),
    );
    left = left.filter(({ stages }) => !stages.every((stage) => open.has(waveKey(stage))));
  }
  return left.map(({ name }) => name);
}

/** A cluster that leaves a rollout does so in the wave that it had, or else in the last. */
export function withFormerStages(members: readonly Member[], former: ReadonlyMap<string, readonly Stage[]>): Member[] {
  const rollouts = wavesOf(members);
  const now = (stage: Stage): Stage => {
    const waves = rollouts.find(([first]) => first?.rollout === stage.rollout);
    return waves?.find(({ wave }) => wave === stage.wave) ?? waves?.at(-1) ?? stage;
  };
  const joined = members.map(({ name, stages }) => {
    const left = (former.get(name) ?? []).filter(({ rollout }) => !stages.some((stage) => stage.rollout === rollout));
    return { name, stages: [...stages, ...left.map(now)] };
  });
  // An old order may contradict a new one, which then counts alone.
  const result =
    stuckClusters(joined).length === 0
      ? joined
      : members.map((member, index) => (member.stages.length > 0 ? member : (joined[index] ?? member)));
  return result.filter(({ stages }) => stages.length > 0);
}
