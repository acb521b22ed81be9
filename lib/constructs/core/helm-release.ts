import { resolve, type ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import type { ControlledFields } from '../../model/cluster/engine-view';
import { factsFrom } from '../../model/cluster/spec';
import { mergeValues, type Values } from '../../model/kubernetes/manifest';
import type { Ref } from '../../model/kubernetes/ref';
import { chartSource, planChart, type ChartFolder, type HelmChart } from './chart-source';
import { asKustomizePatch, objectPatches, type ObjectPatch } from './patches';
import { checkProps, shape } from './props';
import {
  anyText,
  dnsName,
  flag,
  listOf,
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
import { originOfValue } from './value-line';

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
  /**
   * Changes to the objects that the chart renders. Flux only.
   * @default none
   */
  readonly patches?: readonly ObjectPatch[];
}

/** The props of a `HelmRelease` whose chart is a folder. */
export interface FolderReleaseProps extends Omit<HelmReleaseProps, 'chart'> {
  readonly chart: ChartFolder;
}

const PROPS = shape<HelmReleaseProps>({
  chart: chartSource,
  patches: optional(objectPatches),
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
    private readonly props: HelmReleaseProps | FolderReleaseProps,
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

  /** @internal */
  _contribute(): Contribution {
    const {
      valuesFrom = [],
      provides,
      needs = [],
      controlledFields = [],
      beforeEngine = false,
      patches = [],
    } = this.props;
    const release = {
      name: this.releaseName,
      namespace: this.namespace,
      ...planChart(this.props.chart, this, this.unit.cluster._chartMirror, this.origin),
      ...(patches.length > 0 && {
        options: { postRenderers: [{ patches: patches.map(asKustomizePatch) }] },
        patchTargets: patches.map(({ kind, name }) => ({ kind, name })),
      }),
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
      originOfValue: (keys: readonly (string | number)[]) => originOfValue(this.origin, keys),
      pinnedVersion: this._pinnedVersion,
      controlledFields,
      beforeEngine,
      origin: this.origin,
    };
    return { releases: [release] };
  }
}
