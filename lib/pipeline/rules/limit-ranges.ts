// A LimitRange refuses pods, not their workload, so the workload never becomes ready.

import { objectsOf } from '../../model/cluster/queries';
import type { AnyCluster } from '../../model/cluster/stages';
import { error, type Finding, withCause } from '../../model/findings/finding';
import { at, isKind, listAt, textAt } from '../../model/kubernetes/manifest';
import { describeObject } from '../../model/kubernetes/ref';
import { aboutField } from '../charts/objects';
import { podSpecOf, podSpecPathOf } from '../order/pod-needs';
import { exceeds } from '../schemas/quantity';
import type { Keys } from '../schemas/verdict';

const amountOf = (value: unknown): string | undefined =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;

/** Each sentence follows the name of the container. */
function breachesOf(container: unknown, range: unknown): [field: Keys, what: string][] {
  const names = new Set(['min', 'max', 'default'].flatMap((bound) => Object.keys(at(range, bound) ?? {})));
  return [...names].flatMap((name): [Keys, string][] => {
    const [min, max, fallback] = ['min', 'max', 'default'].map((bound) => amountOf(at(range, bound, name)));
    const [request, limit] = ['requests', 'limits'].map((side) => amountOf(at(container, 'resources', side, name)));
    const isOver = (amount: string | undefined, most: string | undefined): boolean =>
      amount !== undefined && most !== undefined && exceeds(amount, most);
    if (isOver(limit, max))
      return [[['limits', name], `has a ${name} limit of ${limit ?? ''}, and the maximum is ${max ?? ''}`]];
    if (isOver(min, request ?? limit))
      return [
        [
          [request ? 'requests' : 'limits', name],
          `asks for ${request ?? limit ?? ''} of ${name}, and the minimum is ${min ?? ''}`,
        ],
      ];
    // A container without a limit gets the default one, or else the maximum.
    if (limit === undefined && isOver(request, fallback ?? max))
      return [
        [
          ['requests', name],
          `asks for ${request ?? ''} of ${name}, and gets the default limit of ${fallback ?? max ?? ''}`,
        ],
      ];
    return [];
  });
}

export function checkLimitRanges(cluster: AnyCluster): Finding[] {
  const objects = objectsOf(cluster);
  const ranges = objects.filter(({ manifest }) => isKind(manifest, '', 'LimitRange'));
  return ranges.flatMap(({ manifest: range }) => {
    const limits = listAt(range, 'spec', 'limits').filter((entry) => at(entry, 'type') === 'Container');
    const neighbours = objects.filter(({ manifest }) => manifest.metadata.namespace === range.metadata.namespace);
    return neighbours.flatMap((object) =>
      ['initContainers', 'containers'].flatMap((list) =>
        listAt(podSpecOf(object.manifest), list).flatMap((container, index) =>
          limits
            .flatMap((entry) => breachesOf(container, entry))
            .map(([field, what]) => {
              const message = `${describeObject(range)} forbids the pods of ${describeObject(object.manifest)}: the container "${textAt(container, 'name') ?? ''}" ${what}.`;
              const keys = [...(podSpecPathOf(object.manifest) ?? []), list, index, 'resources', ...field];
              const finding = error(
                'limit-range',
                aboutField(object, keys),
                message,
                "Change the container's resources, or the LimitRange.",
              );
              // A namespace may have several LimitRanges.
              return withCause(finding, `${describeObject(object.manifest)} ${keys.join()}`);
            }),
        ),
      ),
    );
  });
}
