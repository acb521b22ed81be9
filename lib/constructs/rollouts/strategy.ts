import * as v from 'valibot';
import { repeats } from '../../model/collections';
import { at, listAt } from '../../model/kubernetes/manifest';
import { CallSite } from '../core/origin';
import { checkProps, refuseProps, rule, shape, type Rule } from '../core/props';
import {
  anyText,
  dnsLabel,
  duration,
  flag,
  labels,
  listOf,
  nonEmptyListOf,
  oneOf,
  optional,
  text,
  wholeNumber,
} from '../core/rules';

/** A condition on one label, as in a Kubernetes label selector. */
export interface SelectorRequirement {
  readonly key: string;
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  /**
   * For 'In' and 'NotIn'.
   * @default none
   */
  readonly values?: readonly string[];
}

/** A Kubernetes label selector over the `labels` of clusters. An empty one picks all. */
export interface ClusterSelector {
  /** @default none */
  readonly matchLabels?: Readonly<Record<string, string>>;
  /** @default none */
  readonly matchExpressions?: readonly SelectorRequirement[];
}

/** The clusters that get a change in one stage of a rollout. */
export interface RolloutWave {
  readonly name: string;
  readonly selector: ClusterSelector;
  /**
   * How many of its clusters may be on their way at once.
   * @default 1
   */
  readonly maxConcurrent?: number;
  /**
   * How long the whole wave must stay healthy, such as '30m'.
   * @default no time
   */
  readonly soak?: string;
  /**
   * Stop after this wave until someone runs `keelson rollout --approve <name>`.
   * @default false
   */
  readonly pause?: boolean;
}

const valuesFit = rule(
  (requirement) =>
    ['In', 'NotIn'].includes(String(at(requirement, 'operator'))) === listAt(requirement, 'values').length > 0,
  'Its values do not fit its operator.',
  '"In" and "NotIn" take values; the others take none.',
);

export const clusterSelector: Rule = shape<ClusterSelector>({
  matchLabels: optional(labels),
  matchExpressions: optional(
    listOf(
      v.intersect([
        shape<SelectorRequirement>({
          key: text,
          operator: oneOf(['In', 'NotIn', 'Exists', 'DoesNotExist']),
          values: optional(listOf(anyText)),
        }),
        valuesFit,
      ]),
    ),
  ),
});

const maxConcurrent = wholeNumber(1, 100_000);
const WAVES = shape<{ waves: unknown }>({
  waves: nonEmptyListOf(
    shape<RolloutWave>({
      name: dnsLabel,
      selector: clusterSelector,
      maxConcurrent: optional(maxConcurrent),
      soak: optional(duration),
      pause: optional(flag),
    }),
  ),
});

/** The order in which `keelson rollout` takes changes to the clusters of a Rollout. */
export class RolloutStrategy {
  /** One commit for all. */
  static allAtOnce(): RolloutStrategy {
    return new RolloutStrategy([{ name: 'all', selector: {} }], false);
  }

  /** A sliding window: as soon as one cluster is healthy, the next starts. */
  static rolling(options: { readonly maxConcurrent: number }): RolloutStrategy {
    checkProps(new CallSite('RolloutStrategy.rolling'), shape<typeof options>({ maxConcurrent }), options);
    return new RolloutStrategy([{ name: 'all', selector: {}, ...options }], true);
  }

  /** One wave after another. Each cluster must be in exactly one. */
  static progressive(options: { readonly waves: readonly RolloutWave[] }): RolloutStrategy {
    const origin = new CallSite('RolloutStrategy.progressive');
    checkProps(origin, WAVES, options);
    const { waves } = options;
    for (const [{ name }] of repeats(waves, (wave) => wave.name))
      refuseProps(origin, `Two waves are named "${name}".`, 'Rename one.');
    if (waves.at(-1)?.pause)
      refuseProps(origin, 'The last wave has a pause, but nothing follows it.', 'Pause the wave before it.');
    return new RolloutStrategy(
      waves.map((wave) => ({ ...wave, maxConcurrent: wave.maxConcurrent ?? 1 })),
      true,
    );
  }

  // The published type has no other member, so any value would pass for one.
  declare private readonly brand: never;

  private constructor(
    /** @internal */
    readonly waves: readonly RolloutWave[],
    /** @internal */
    readonly isStaged: boolean,
  ) {}
}
