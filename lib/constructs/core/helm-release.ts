import { resolve, type ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import type { ChartPlan, ControlledFields } from '../../model/cluster/engine-view';
import { factsFrom } from '../../model/cluster/spec';
import { mergeValues, type Values } from '../../model/kubernetes/manifest';
import type { Ref } from '../../model/kubernetes/ref';
import { chartCredentials, chartRepository, type ChartCredentials } from './mirrors';
import { checkProps, shape, type Rule } from './props';
import { versionRange } from './remote-source';
import {
  anyText,
  dnsName,
  flag,
  listOf,
  matching,
  nonEmptyListOf,
  oneOf,
  optional,
  plainMap,
  refs,
  secretKey,
  text,
  unitName,
} from './rules';
import { UnitPart, type Contribution } from './unit-part';

/** A chart in a Helm repository or an OCI registry. */
export interface HelmChart {
  /** `https://…` or `oci://…`, without the chart's name. */
  readonly repository: string;
  readonly name: string;
  /** A version, or a range of versions. */
  readonly version: string;
  /** @default none */
  readonly credentials?: ChartCredentials;
}

/** More values, read in the cluster from an object in the release's namespace. */
export interface ValuesReference {
  readonly kind: 'Secret' | 'ConfigMap';
  readonly name: string;
  /** @default 'values.yaml' */
  readonly key?: string;
  /** @default false */
  readonly optional?: boolean;
}

/** The props of `HelmRelease`. */
export interface HelmReleaseProps {
  readonly chart: HelmChart;
  /** @default the id */
  readonly releaseName?: string;
  /**
   * A `null` removes the chart's default for that key.
   * @default none
   */
  readonly values?: Values;
  /**
   * Flux only. `values` wins over these.
   * @default none
   */
  readonly valuesFrom?: readonly ValuesReference[];
  /**
   * All that the chart provides to other units. An empty list says that it provides nothing.
   * @default unknown: it may provide anything, and is installed after the cluster's add-ons
   */
  readonly provides?: readonly Ref[];
  /**
   * What must be there before the chart is installed.
   * @default none
   */
  readonly needs?: readonly Ref[];
  /**
   * Fields of the chart's objects that a controller rewrites, which the engine must leave alone.
   * @default none
   */
  readonly controlledFields?: readonly ControlledFields[];
  /**
   * Terraform installs it before the engine, as a CNI must be. From then on Git owns it, and a destroy leaves it.
   * @default false
   */
  readonly beforeEngine?: boolean;
}

export const CHART_RULES: Record<keyof HelmChart, Rule> = {
  repository: chartRepository,
  name: matching(
    /^[a-zA-Z0-9][-\w.]*$/,
    'It is not the name of a chart.',
    'Give the name alone; the path before it belongs in "repository".',
  ),
  version: versionRange,
  credentials: optional(chartCredentials),
};

const PROPS = shape<HelmReleaseProps>({
  chart: shape<HelmChart>(CHART_RULES),
  releaseName: unitName,
  values: optional(plainMap),
  valuesFrom: optional(
    listOf(
      shape<ValuesReference>({
        kind: oneOf(['Secret', 'ConfigMap']),
        name: dnsName,
        key: optional(secretKey),
        optional: optional(flag),
      }),
    ),
  ),
  provides: optional(refs),
  needs: optional(refs),
  controlledFields: optional(
    listOf(shape<ControlledFields>({ group: anyText, kind: text, name: text, jsonPointers: nonEmptyListOf(text) })),
  ),
  beforeEngine: optional(flag),
});

/** A Helm chart that the engine installs in the unit's namespace. */
export class HelmRelease extends UnitPart {
  readonly releaseName: string;
  readonly namespace: string;
  /**
   * For the chart of a built-in construct, the version that its facts were recorded from.
   * @internal
   */
  _pinnedVersion?: string;
  private values: Values;

  constructor(
    scope: Construct,
    id: string,
    private readonly props: HelmReleaseProps,
  ) {
    super(scope, id, PROPS, { ...props, releaseName: props.releaseName ?? id });
    this.releaseName = props.releaseName ?? id;
    this.namespace = this.requireNamespace();
    this.values = props.values ?? {};
  }

  /** Merges more values over the present ones. */
  addValues(values: Values): void {
    checkProps(this.origin, plainMap, values);
    this.values = mergeValues(this.values, values);
  }

  private chart(): ChartPlan {
    const { name, version } = this.props.chart;
    const { repository, credentials } = this.unit.cluster._chartMirror ?? this.props.chart;
    return {
      repository: repository.replace(/\/+$/, ''),
      name,
      version,
      credentials: credentials && { username: credentials.username, password: credentials.password.reference },
    };
  }

  /** @internal */
  _contribute(): Contribution {
    const { valuesFrom = [], provides, needs = [], controlledFields = [], beforeEngine = false } = this.props;
    const release = {
      name: this.releaseName,
      namespace: this.namespace,
      chart: this.chart(),
      // cdk8s's resolvers, without the clean-up of ApiObject.toJson, which would drop every null.
      values: resolve(['values'], this.values, this as Construct as ApiObject) as Values,
      valuesFrom: valuesFrom.map(({ kind, name, key = 'values.yaml', optional = false }) => ({
        kind,
        name,
        key,
        optional,
      })),
      hasHiddenValues: valuesFrom.length > 0,
      provides: factsFrom('declared', provides),
      listsAll: provides !== undefined,
      needs: factsFrom('declared', needs),
      crds: [],
      pinnedVersion: this._pinnedVersion,
      controlledFields,
      beforeEngine,
      origin: this.origin,
    };
    return { releases: [release] };
  }
}
