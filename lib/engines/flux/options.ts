import { type ObjectPatch, objectPatches } from '../../constructs/core/patches';
import { rule, type Rule, shape } from '../../constructs/core/props';
import {
  anyText,
  dnsName,
  duration,
  flag,
  listOf,
  mapOf,
  matching,
  oneOf,
  optional,
  text,
} from '../../constructs/core/rules';
import { EXISTING_SYNC_RULES, type ExistingSyncOptions } from '../../constructs/core/templates';
import type { Values } from '../../model/kubernetes/manifest';
import { VARIABLE_NAME } from '../../model/kubernetes/substitution';

export interface FluxTiming {
  /**
   * How often a unit's objects are applied again, which corrects their drift. A new commit is applied as soon as it is fetched.
   * @default '10m'
   */
  readonly interval?: string;
  /**
   * The pause after a failure.
   * @default '30s'
   */
  readonly retryInterval?: string;
  /**
   * How long a unit or a release may take to become healthy.
   * @default '5m'
   */
  readonly timeout?: string;
}

/** As `spec.driftDetection.mode` of a HelmRelease. `true` is 'enabled', and `false` is 'disabled'. */
export type FluxDriftDetection = boolean | 'enabled' | 'warn' | 'disabled';

/** An object whose health Flux waits for. */
export interface FluxHealthCheck {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  /** @default the unit's namespace */
  readonly namespace?: string;
}

/** CEL over an object of one kind. */
export interface FluxHealthExpression {
  readonly apiVersion: string;
  readonly kind: string;
  /** True when the object is healthy. */
  readonly current: string;
  /**
   * True while it is on its way.
   * @default none
   */
  readonly inProgress?: string;
  /**
   * True when it has failed.
   * @default none
   */
  readonly failed?: string;
}

/** An object whose keys Flux substitutes for `${NAME}`. */
export interface FluxVariableSource {
  readonly kind: 'Secret' | 'ConfigMap';
  /** In Flux's namespace. */
  readonly name: string;
  /**
   * It may be missing.
   * @default false
   */
  readonly optional?: boolean;
}

/** How Flux treats one unit. */
export interface FluxUnitOptions extends FluxTiming, ExistingSyncOptions {
  /**
   * Whether Flux undoes changes that someone makes to the objects of the unit's charts. 'warn' only reports them.
   * @default that of FluxBootstrap
   */
  readonly driftDetection?: FluxDriftDetection;
  /**
   * More objects to wait for, such as a Deployment that an operator creates.
   * @default the unit's own objects
   */
  readonly healthChecks?: readonly FluxHealthCheck[];
  /** @default expressions for Gateways and the kinds of cert-manager */
  readonly healthCheckExprs?: readonly FluxHealthExpression[];
  /**
   * Has Flux replace `${NAME}` in the unit's objects.
   * @default no substitution: text stays text
   */
  readonly substitute?: Readonly<Record<string, string>>;
  /** @default none */
  readonly substituteFrom?: readonly FluxVariableSource[];
  /**
   * With `multiTenant`: whether the unit may act outside its namespaces.
   * @default true for built-in constructs and units with cluster-scoped objects
   */
  readonly clusterAdmin?: boolean;
  /**
   * Delete the unit's objects when the unit is removed.
   * @default false: they stay, and Flux goes on reconciling its releases
   */
  readonly cascadeDelete?: boolean;
  /**
   * Changes to the unit's Kustomization, and to the HelmReleases and sources of its charts.
   * @default none
   */
  readonly patches?: readonly ObjectPatch[];
}

/** What the parts of the engine need to know about the whole. */
export interface FluxSettings extends FluxTiming {
  readonly namespace: string;
  readonly sourceInterval: string;
  readonly watchAllNamespaces: boolean;
  readonly multiTenant: boolean;
  /** It has the helm-controller. */
  readonly hasHelm: boolean;
  /** Absent if it is not known. */
  readonly version?: string;
  readonly driftDetection?: FluxDriftDetection;
  /** Set if Flux was installed already: the unit that is the root, and the source from which it reads. */
  readonly root?: { readonly unit: string; readonly source: Values };
}

export function timingOf(unit: FluxTiming, flux: FluxTiming): Required<FluxTiming> {
  return {
    interval: unit.interval ?? flux.interval ?? '10m',
    retryInterval: unit.retryInterval ?? flux.retryInterval ?? '30s',
    timeout: unit.timeout ?? flux.timeout ?? '5m',
  };
}

export const TIMING_RULES: Record<keyof FluxTiming, Rule> = {
  interval: optional(duration),
  retryInterval: optional(duration),
  timeout: optional(duration),
};

export const DRIFT_DETECTION = optional(
  rule(
    (value) => typeof value === 'boolean' || ['enabled', 'warn', 'disabled'].includes(value as string),
    'It is no mode of drift detection.',
    'Use "enabled", "warn" or "disabled".',
  ),
);

export const UNIT_OPTIONS = shape<FluxUnitOptions>({
  driftDetection: DRIFT_DETECTION,
  ...TIMING_RULES,
  ...EXISTING_SYNC_RULES,
  healthChecks: optional(
    listOf(shape<FluxHealthCheck>({ apiVersion: text, kind: text, name: text, namespace: optional(text) })),
  ),
  healthCheckExprs: optional(
    listOf(
      shape<FluxHealthExpression>({
        apiVersion: text,
        kind: text,
        current: text,
        inProgress: optional(text),
        failed: optional(text),
      }),
    ),
  ),
  substitute: optional(
    mapOf(matching(VARIABLE_NAME, 'Flux does not accept that name.', 'Use letters, digits and "_".'), anyText),
  ),
  substituteFrom: optional(
    listOf(
      shape<FluxVariableSource>({ kind: oneOf(['Secret', 'ConfigMap']), name: dnsName, optional: optional(flag) }),
    ),
  ),
  clusterAdmin: optional(flag),
  cascadeDelete: optional(flag),
  patches: optional(objectPatches),
});
