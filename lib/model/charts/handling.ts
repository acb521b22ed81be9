// What an engine does with the objects of a chart.

import { type Manifest, textAt } from '../kubernetes/manifest';

/** When a hook runs. The first three are the steps of a first install, and `later` is an upgrade or a rollback. */
export type Phase = 'before' | 'during' | 'after' | 'later' | 'delete' | 'never';

/** What a release can ask for besides a chart from a repository. */
export type ChartFeature = 'folder' | 'git' | 'patches' | 'caCertificate';

/** By annotation, its value or one of the values that it lists. */
type Marks = Readonly<Record<string, string>>;

export interface ChartHandling {
  /** Helm installs the release. Otherwise the engine applies what `helm template` prints. */
  readonly isRelease: boolean;
  /** Whose APIs the templates see: the cluster's, those that Helm has built in, or both. */
  readonly apis: 'cluster' | 'helm' | 'both';
  /** By annotation, the phase of each event. The first annotation that an object has counts. */
  readonly hooks: Readonly<Record<string, Readonly<Partial<Record<string, Phase>>>>>;
  /** The annotations that order the objects of one phase. The first that an object has counts. */
  readonly weights: readonly string[];
  /** The engine does not delete such an object when the chart no longer renders it. */
  readonly keptBy: Marks;
  /** The engine creates such an object, and never updates it. */
  readonly frozenBy: Marks;
  /** Such an object fails alone while its kind is unknown. */
  readonly mayLackKind: Marks;
  /** Removing the unit runs the delete hooks, even if all other objects stay. */
  readonly alwaysRunsDeleteHooks: boolean;
  readonly features: readonly ChartFeature[];
}

export const HOOK = 'helm.sh/hook';
export const HOOK_WEIGHT = 'helm.sh/hook-weight';

const HELM_EVENTS: Readonly<Partial<Record<string, Phase>>> = {
  'pre-install': 'before',
  'post-install': 'after',
  'pre-upgrade': 'later',
  'post-upgrade': 'later',
  'pre-rollback': 'later',
  'post-rollback': 'later',
  'pre-delete': 'delete',
  'post-delete': 'delete',
};

export const HELM_HANDLING: ChartHandling = {
  isRelease: true,
  apis: 'cluster',
  hooks: { [HOOK]: HELM_EVENTS },
  weights: [HOOK_WEIGHT],
  keptBy: { 'helm.sh/resource-policy': 'keep' },
  frozenBy: {},
  mayLackKind: {},
  alwaysRunsDeleteHooks: false,
  features: [],
};

type Annotated = Pick<Manifest['metadata'], 'annotations'>;

/** Undefined for an object that is no hook to this engine. */
export function phasesOf({ annotations }: Annotated, { hooks }: ChartHandling): Phase[] | undefined {
  for (const key in hooks) {
    const events: unknown = annotations?.[key];
    if (typeof events === 'string') return events.split(',').map((event) => hooks[key]?.[event.trim()] ?? 'never');
  }
  return undefined;
}

/** Such as a test, which only `helm test` runs. */
export function isNeverApplied(metadata: Annotated, handling: ChartHandling): boolean {
  return phasesOf(metadata, handling)?.every((phase) => phase === 'never') ?? false;
}

export function weightOf({ annotations }: Annotated, { weights }: ChartHandling): number {
  return Number(weights.map((key) => annotations?.[key]).find((weight) => weight !== undefined)) || 0;
}

/** The values of an annotation that lists them with commas. */
export function listedIn({ annotations }: Annotated, key: string): string[] {
  return (textAt(annotations, key)?.split(',') ?? []).map((one) => one.trim());
}

export function isMarked(metadata: Annotated, marks: Marks): boolean {
  return Object.entries(marks).some(([key, value]) => listedIn(metadata, key).includes(value));
}

/** The engine waits until such a hook has finished. */
export const runsToCompletion = (kind = ''): boolean => kind === 'Job' || kind === 'Pod';
