import { at, listAt, type Manifest, textAt } from '../kubernetes/manifest';
import { conditionOf } from './health';

// What a live object says is wrong with it.

/** The most telling first. A release that Flux retries keeps its real error only in `Released`. */
const SHOULD_BE_FALSE = ['Stalled', 'Failed', 'ReplicaFailure', 'FetchFailed'];
const SHOULD_BE_TRUE = [
  'Released',
  'PodScheduled',
  'Accepted',
  'ResolvedRefs',
  'Programmed',
  'Progressing',
  'Ready',
  'Available',
];
const STARTING = ['ContainerCreating', 'PodInitializing'];

const wordsOf = (holder: unknown): string =>
  [textAt(holder, 'reason'), textAt(holder, 'message')].filter(Boolean).join(': ');

function inConditions(live: unknown): string | undefined {
  const holders = [live, ...listAt(live, 'status', 'parents').map((status) => ({ status }))];
  const having = (types: readonly string[], ...statuses: string[]): unknown[] =>
    types
      .flatMap((type) => holders.map((holder) => conditionOf(holder, type)))
      .filter((one) => statuses.includes(textAt(one, 'status') ?? ''));
  if (having(['Ready'], 'True').length > 0) return undefined;
  // To some controllers, "Progressing" is false once all is done.
  const isStuck = (one: unknown): boolean =>
    at(one, 'type') !== 'Progressing' || at(one, 'reason') === 'ProgressDeadlineExceeded';
  const [first] = [
    ...having(SHOULD_BE_FALSE, 'True'),
    ...having(SHOULD_BE_TRUE, 'False').filter(isStuck),
    ...having(['Ready', 'Programmed'], 'Unknown'),
  ];
  return first === undefined
    ? undefined
    : wordsOf(first) || `${textAt(first, 'type') ?? ''} is ${textAt(first, 'status') ?? ''}`;
}

/** The first container that cannot start, or that has ended with an error. */
export function failingContainer(pod: unknown): { name: string; words: string; hasRun: boolean } | undefined {
  return ['initContainerStatuses', 'containerStatuses']
    .flatMap((field) => listAt(pod, 'status', field))
    .flatMap((container) => {
      const [waiting, ended] = [
        at(container, 'state', 'waiting'),
        at(container, 'state', 'terminated') ?? at(container, 'lastState', 'terminated'),
      ];
      const exit =
        at(container, 'ready') !== true && at(ended, 'exitCode')
          ? `it ended with ${String(at(ended, 'exitCode'))} (${wordsOf(ended)})`
          : '';
      const words = [STARTING.includes(textAt(waiting, 'reason') ?? '') ? '' : wordsOf(waiting), exit]
        .filter(Boolean)
        .join('; ');
      return words ? { name: textAt(container, 'name') ?? '', words, hasRun: exit !== '' } : [];
    })[0];
}

function inCounts({ kind, spec, status }: Manifest): string | undefined {
  const [wanted = 0, ready = 0] = (
    kind === 'DaemonSet'
      ? [at(status, 'desiredNumberScheduled'), at(status, 'numberReady')]
      : [at(status, 'replicas') ?? at(spec, 'replicas'), at(status, 'readyReplicas')]
  ) as (number | undefined)[];
  const all = Math.max(wanted, Number(at(spec, 'replicas') ?? 0));
  return ready < all ? `${ready} of ${all} pods are ready` : undefined;
}

/** Undefined if nothing is. */
export function troubleOf(live: Manifest): string | undefined {
  const [{ kind, spec, status }, container] = [live, failingContainer(live)];
  const phase = textAt(status, 'phase');
  if (kind === 'Pod' && phase === 'Succeeded') return undefined;
  if (container) return `container "${container.name}": ${container.words}`;
  if (kind === 'PersistentVolumeClaim' && phase !== 'Bound') return `it is ${phase ?? 'Pending'}`;
  if (
    kind === 'Service' &&
    at(spec, 'type') === 'LoadBalancer' &&
    listAt(status, 'loadBalancer', 'ingress').length === 0
  )
    return 'it has no address';
  if (kind === 'Job' && !conditionOf(live, 'Complete')) return inConditions(live) ?? 'it has not finished';
  return inConditions(live) ?? (/^(Deployment|\w+Set)$/.test(kind) ? inCounts(live) : undefined);
}
