import type { Construct } from 'constructs';
import { Engine } from '../../constructs/core/engine';
import type { EngineMetrics } from '../../constructs/core/handles';
import { privateImages, type PrivateImages } from '../../constructs/core/images';
import { CallSite } from '../../constructs/core/origin';
import { CHART_OPTION_RULES, type ChartOptions, pinnedRelease } from '../../constructs/core/pinned-release';
import { checkProps, refuseProps, shape } from '../../constructs/core/props';
import {
  dnsName,
  duration,
  flag,
  labels,
  listOf,
  oneOf,
  optional,
  plainMap,
  releaseVersion,
} from '../../constructs/core/rules';
import { parentName, refuseInstallProps } from '../../constructs/core/templates';
import { type Unit, unitOptions } from '../../constructs/core/unit';
import { UnitSettings } from '../../constructs/core/unit-settings';
import { CHART_PINS } from '../../model/charts/chart-pins';
import type { EngineDriver, EngineOutput } from '../../model/cluster/driver';
import type { OrderedCluster, RenderedCluster } from '../../model/cluster/engine-view';
import type { ReleaseSpec, SyncPolicy, UnitSpec } from '../../model/cluster/spec';
import type { PlacedCluster } from '../../model/cluster/stages';
import { error, type Finding } from '../../model/findings/finding';
import { textAt, type Values } from '../../model/kubernetes/manifest';
import { CHART_HANDLING, withVersionOfContent } from './charts';
import {
  chartOf,
  checkGitFlags,
  type FluxComponent,
  type FluxVersion,
  GIT_CLIENTS,
  gitFlagsFor,
  kindsOf,
  REQUIRED_COMPONENTS,
  USUAL_COMPONENTS,
} from './components';
import { flux } from './driver';
import { templatePolicy } from './existing';
import { ROOT } from './kustomizations';
import { fluxMetrics } from './metrics';
import { operatorReleases, requireInstallable } from './operator';
import {
  DRIFT_DETECTION,
  type FluxDriftDetection,
  type FluxTiming,
  type FluxUnitOptions,
  TIMING_RULES,
  UNIT_OPTIONS,
} from './options';
import { placeOf } from './releases';
import { renderFlux } from './render';
import { postBuildOf } from './substitution';
import { tenancyOf } from './tenancy';
import { controllerVersion, FLUX_CONTROLLERS, FLUX_RELEASES, fluxInChart, isOlder, OLDEST_FLUX } from './versions';

/** The props of `FluxBootstrap`. */
export interface FluxBootstrapProps extends Omit<ChartOptions, 'prune'>, FluxTiming {
  /**
   * With `install: 'existing'`, whether the root deletes an object that has left it.
   * @default true
   */
  readonly prune?: boolean;
  /**
   * With 'operator', the Flux Operator installs Flux. `chart` then applies to both of its charts, and `values` to
   * the flux-instance chart. Decide this before the first install.
   * With 'existing', Flux runs already, and Keelson leaves its installation alone. This unit is then the root.
   * @default 'chart'
   */
  readonly install?: 'chart' | 'operator' | 'existing';
  /**
   * Any release of Flux from 2.5 on. For one that is newer than the pinned chart, set `chart.version` too.
   * @default that of the pinned chart
   */
  readonly version?: FluxVersion;
  /**
   * Without the helm-controller the cluster can have no charts, and a deploy upgrades Flux.
   * @default the source, kustomize, helm and notification controllers
   */
  readonly components?: readonly FluxComponent[];
  /**
   * How often Git is fetched.
   * @default '1m'
   */
  readonly sourceInterval?: string;
  /**
   * Decide this before the first install: it moves every HelmRelease object, which reinstalls its release.
   * @default true
   */
  readonly watchAllNamespaces?: boolean;
  /** @default true */
  readonly networkPolicies?: boolean;
  /**
   * Whether Flux undoes changes that someone makes to the objects of a chart. 'warn' only reports them.
   * @default 'disabled': such a change stays until the release is upgraded
   */
  readonly driftDetection?: FluxDriftDetection;
  /**
   * Ban references across namespaces, and apply each unit under a service account of its own.
   * @default false
   */
  readonly multiTenant?: boolean;
  /** @default 'cluster.local' */
  readonly clusterDomain?: string;
  /** @default any node */
  readonly nodeSelector?: Readonly<Record<string, string>>;
  /**
   * As in a pod.
   * @default none
   */
  readonly tolerations?: readonly Values[];
  /**
   * If false, Terraform installs the controllers and nothing else: no key, no Git sync. For development.
   * @default true
   */
  readonly sync?: boolean;
}

const PROPS = shape<FluxBootstrapProps>({
  ...CHART_OPTION_RULES,
  ...TIMING_RULES,
  install: optional(oneOf(['chart', 'operator', 'existing'])),
  version: optional(releaseVersion),
  components: optional(listOf(oneOf(Object.keys(FLUX_CONTROLLERS)))),
  sourceInterval: optional(duration),
  watchAllNamespaces: optional(flag),
  networkPolicies: optional(flag),
  driftDetection: DRIFT_DETECTION,
  multiTenant: optional(flag),
  clusterDomain: optional(dnsName),
  nodeSelector: optional(labels),
  tolerations: optional(listOf(plainMap)),
  sync: optional(flag),
});

function chartValues(
  props: FluxBootstrapProps,
  components: readonly string[],
  images: PrivateImages | undefined,
  gitFlags: readonly string[],
): Values {
  const {
    nodeSelector,
    tolerations,
    clusterDomain,
    watchAllNamespaces = true,
    networkPolicies = true,
    multiTenant = false,
    version,
  } = props;
  const setsTags = version !== undefined && Object.hasOwn(FLUX_RELEASES, version) && chartOf(version)?.flux !== version;
  const pod = (name: string): Values => ({
    ...(images && { image: images.image(`ghcr.io/fluxcd/${name}`) }),
    ...(setsTags && { tag: `v${controllerVersion(version, name) ?? version}` }),
    ...(nodeSelector && { nodeSelector }),
    ...(tolerations && { tolerations }),
    ...(gitFlags.length > 0 && GIT_CLIENTS.includes(name) && { container: { additionalArgs: gitFlags } }),
  });
  const controllers = Object.entries(FLUX_CONTROLLERS)
    // The chart leaves this one out by itself, and new values would upgrade every cluster's release.
    .filter(([name]) => name !== 'source-watcher' || components.includes(name))
    .map(
      ([name, key]) => [key, components.includes(name) ? { create: true, ...pod(name) } : { create: false }] as const,
    );
  return {
    // The CRDs are templates. Without this an uninstall would delete them, and every object of their kinds.
    crds: { annotations: { 'helm.sh/resource-policy': 'keep' } },
    ...Object.fromEntries(controllers),
    // The chart's pre-install check.
    cli: pod('flux-cli'),
    watchAllNamespaces,
    policies: { create: networkPolicies },
    multitenancy: { enabled: multiTenant },
    ...(clusterDomain !== undefined && { clusterDomain }),
    ...(images && { imagePullSecrets: images.pullSecrets }),
  };
}

/** Flux as the cluster's engine: a root Kustomization, and one Kustomization for each unit. */
export class FluxBootstrap extends Engine {
  /** @internal */
  override readonly _driver: EngineDriver = flux;
  declare readonly namespace: string;
  override readonly metrics: EngineMetrics;
  /** @internal */
  override readonly decryptsSops = true;
  private readonly settings = new UnitSettings<FluxUnitOptions>(this, UNIT_OPTIONS);

  constructor(
    scope: Construct,
    id: string,
    private readonly props: FluxBootstrapProps = {},
  ) {
    const origin = CallSite.of(scope, id);
    checkProps(origin, PROPS, props);
    const isExisting = props.install === 'existing';
    if (isExisting) refuseInstallProps(origin, props, Object.keys(TIMING_RULES));
    else if (props.prune !== undefined) refuseProps(origin, '"prune" would let Flux uninstall itself.', 'Take it out.');
    const { version, components = USUAL_COMPONENTS } = props;
    const missing = REQUIRED_COMPONENTS.filter((name) => !components.includes(name));
    if (missing.length > 0 && props.sync !== false) {
      const cause = `"components" lacks ${missing.join(' and ')}, which Flux needs to follow Git.`;
      refuseProps(origin, cause, 'Add them.');
    }
    if (props.multiTenant && props.watchAllNamespaces === false) {
      const cause = 'With "watchAllNamespaces" off, every tenant would need write access to the namespace of Flux.';
      refuseProps(origin, cause, 'Leave it on with "multiTenant".');
    }
    if (isOlder(props, OLDEST_FLUX)) {
      const cause = `Flux ${version ?? ''} cannot remove a Kustomization without deleting all that it has applied.`;
      refuseProps(origin, cause, `Use Flux ${OLDEST_FLUX} or newer.`);
    }
    if (isOlder(props, '2.7.0') && components.includes('source-watcher'))
      refuseProps(origin, 'The source-watcher came with Flux 2.7.', 'Raise "version", or leave it out.');
    const known = version && chartOf(version);
    if (known && props.chart?.version && props.install !== 'operator')
      refuseProps(origin, '"version" and "chart.version" are both set.', 'Keep one of them.');
    const shipped = props.install === 'operator' ? undefined : fluxInChart(props.chart?.version);
    if (version && shipped && shipped !== version)
      refuseProps(
        origin,
        `That chart installs Flux ${shipped}, not ${version}.`,
        `Set "chart.version" to a release with Flux ${version}.`,
      );
    if (version && !known && !props.chart?.version) {
      const chart = props.install === 'operator' ? CHART_PINS.fluxOperator : CHART_PINS.flux;
      const cause = `Flux ${version} is newer than the pinned chart, ${chart.name} ${chart.version}, can install.`;
      const fix = `Also set "chart.version" to a release of ${chart.name} that supports Flux ${version}.`;
      refuseProps(origin, cause, fix);
    }
    // With pruning, renaming the release would have Flux uninstall itself.
    super(scope, id, {
      ...unitOptions(props),
      namespace: props.namespace ?? 'flux-system',
      prune: isExisting && props.prune !== false,
    });

    this.metrics = fluxMetrics(this.namespace, components, props.networkPolicies ?? true);
    this._isExisting = isExisting;
    this._tenancy = tenancyOf(props.multiTenant ?? false);
    const gitFlags = gitFlagsFor(this.cluster._repoPlan);
    if (isExisting) return;
    if (props.install === 'operator') {
      requireInstallable(props, origin);
      const { operator, instance } = operatorReleases(props, components, privateImages(this), gitFlags);
      pinnedRelease(this, 'flux-operator', operator, { chart: props.chart });
      pinnedRelease(this, 'flux-instance', instance, props);
      return;
    }
    const pinned = {
      chart: CHART_PINS.flux,
      values: chartValues(props, components, privateImages(this), gitFlags),
      provides: kindsOf(components),
    };
    pinnedRelease(this, 'flux', pinned, known ? { ...props, chart: { ...props.chart, version: known.chart } } : props);
  }

  /** Sets how Flux treats one unit. A later call replaces the options that it sets. */
  configure(unit: Unit, options: FluxUnitOptions): void {
    this.settings.add(unit, options);
  }

  /** @internal */
  override _policyOf(unit: UnitSpec): Partial<SyncPolicy> {
    const options = this.settings.of(unit);
    return {
      readsValuesFrom: true,
      charts: CHART_HANDLING,
      substitutes: postBuildOf(options) !== undefined,
      cascades: options.cascadeDelete ?? unit.policy.cascades,
      ...(options.template && templatePolicy(options.template, unit.policy.prunes)),
    };
  }

  /** @internal */
  override _shapeOf(unit: UnitSpec): Pick<UnitSpec, 'holder' | 'hasTemplate' | 'hasOwnKey'> {
    const [options, isRoot] = [this.settings.of(unit), unit.name === this.name];
    return {
      holder: isRoot ? undefined : parentName(options, this.name),
      hasTemplate: isRoot || options.template !== undefined,
      hasOwnKey: options.template?.spec?.decryption !== undefined,
    };
  }

  /** @internal */
  override _adapt(release: ReleaseSpec): ReleaseSpec {
    return withVersionOfContent(release);
  }

  /** @internal */
  override _loginNamespace(_unit: unknown, release?: ReleaseSpec): string | undefined {
    const { watchAllNamespaces = true } = this.props;
    return release && placeOf(release, { namespace: this.namespace, watchAllNamespaces }).namespace;
  }

  render(cluster: OrderedCluster): RenderedCluster;
  render(cluster: PlacedCluster): EngineOutput {
    const {
      interval,
      retryInterval,
      timeout,
      sourceInterval = '1m',
      watchAllNamespaces = true,
      multiTenant = false,
      sync = true,
    } = this.props;
    const flux = {
      namespace: this.namespace,
      interval,
      retryInterval,
      timeout,
      sourceInterval,
      watchAllNamespaces,
      multiTenant,
      driftDetection: this.props.driftDetection,
      hasHelm: this.props.components?.includes('helm-controller') ?? true,
      version: this.version(),
      root: this._isExisting ? { unit: this.name, source: this.rootSource() } : undefined,
    };
    const output = renderFlux(cluster, flux, (unit) => this.settings.of(unit), this._origin);
    if (!sync) return { ...output, bootstrapObjects: [], secrets: [] };
    return { ...output, findings: [...output.findings, ...this.checkWriteAccess(cluster), ...checkGitFlags(cluster)] };
  }

  private version(): string | undefined {
    const { version, install = 'chart', chart } = this.props;
    return version ?? (install === 'chart' ? fluxInChart(chart?.version) : undefined);
  }

  private rootSource(): Values {
    const { template } = this.settings.of({ name: this.name });
    const namespace = textAt(template?.metadata, 'namespace') ?? this.namespace;
    return { kind: 'GitRepository', name: ROOT, namespace, ...(template?.spec?.sourceRef as object | undefined) };
  }

  private checkWriteAccess({ repo: { url, credentials } }: PlacedCluster): Finding[] {
    const mayPush = credentials && (credentials.type === 'basic' || credentials.write);
    if (mayPush || !this.props.components?.includes('image-automation-controller')) return [];
    const message = `Image automation pushes commits, but the cluster can only read ${url}.`;
    const fix = 'Use GitCredentials.generatedKey({ write: true }), or leave the component out.';
    return [error('read-only-key', { origin: this._origin }, message, fix)];
  }
}
