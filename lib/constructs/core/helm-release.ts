import { type ApiObject, resolve } from 'cdk8s';
import type { Construct } from 'constructs';
import type { ControlledFields, ObjectTemplate } from '../../model/cluster/engine-view';
import { factsFrom } from '../../model/cluster/spec';
import { mergeValues, type Values } from '../../model/kubernetes/manifest';
import type { Ref } from '../../model/kubernetes/ref';
import { type ChartFolder, chartSource, type HelmChart, planChart } from './chart-source';
import { asKustomizePatch, type ObjectPatch, objectPatches } from './patches';
import { checkProps, shape } from './props';
import {
  anyText,
  dnsLabel,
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
import { objectTemplate } from './templates';
import { type Contribution, UnitPart } from './unit-part';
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
  /** @default the unit's */
  readonly namespace?: string;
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
  /**
   * For a unit that has a template itself. On Flux it is the HelmRelease, and on Argo CD its `spec` is the source in
   * the Application.
   * @default Keelson's own settings
   */
  readonly template?: ObjectTemplate;
  /**
   * With `template`, the OCIRepository that Keelson writes for the chart. Flux only.
   * @default none: the template names a source that is there
   */
  readonly sourceTemplate?: ObjectTemplate;
}

/** The props of a `HelmRelease` whose chart is a folder. */
export interface FolderReleaseProps extends Omit<HelmReleaseProps, 'chart'> {
  readonly chart: ChartFolder;
}

const PROPS = shape<HelmReleaseProps>({
  chart: chartSource,
  patches: optional(objectPatches),
  releaseName: unitName,
  namespace: optional(dnsLabel),
  template: optional(objectTemplate),
  sourceTemplate: optional(objectTemplate),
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

/** A Helm chart that the engine installs, by default in the unit's namespace. */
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
    this.namespace = props.namespace ?? this.requireNamespace();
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
      template,
      sourceTemplate,
    } = this.props;
    const release = {
      name: this.releaseName,
      namespace: this.namespace,
      ...planChart(this.props.chart, this, this.unit.cluster._chartMirror, this.origin, template !== undefined),
      ...(template && { templates: { release: template, source: sourceTemplate } }),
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
