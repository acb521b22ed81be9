import type { Construct } from 'constructs';
import { Engine } from '../../constructs/core/engine';
import { CallSite } from '../../constructs/core/origin';
import { checkProps, refuseProps, secretRule, shape } from '../../constructs/core/props';
import { matching, oneOf, optional, text } from '../../constructs/core/rules';
import type { Unit } from '../../constructs/core/unit';
import { UnitSettings } from '../../constructs/core/unit-settings';
import { OTHER_PINS } from '../../model/charts/chart-pins';
import type { InstallManifest } from '../../model/cluster/bootstrap';
import type { EngineDriver } from '../../model/cluster/driver';
import type { OrderedCluster, RenderedCluster } from '../../model/cluster/engine-view';
import type { ReleaseSpec, SyncPolicy, UnitSpec } from '../../model/cluster/spec';
import type { PlacedCluster } from '../../model/cluster/stages';
import { Ref } from '../../model/kubernetes/ref';
import { CHART_HANDLING, withoutHooks } from './charts';
import { configSync } from './driver';
import { METRICS } from './metrics';
import { OWN_NAMESPACES, SYNC_GROUP, SYSTEM_NAMESPACE } from './names';
import { TIMING_RULES, UNIT_OPTIONS, type ConfigSyncTiming, type ConfigSyncUnitOptions } from './options';
import { renderConfigSync } from './render';

/** A copy of `config-sync-manifest.yaml`. Give at most one of `url` and `file`. */
export interface ConfigSyncManifest {
  /**
   * Terraform fetches it whenever it plans.
   * @default the manifest that was published with `version`, unless `file` is set
   */
  readonly url?: string;
  /**
   * A relative path starts at the project's folder.
   * @default none
   */
  readonly file?: string;
  /**
   * The deploy fails if the manifest has another digest.
   * @default not checked
   */
  readonly sha256?: string;
}

/** The props of `ConfigSync`. */
export interface ConfigSyncProps extends ConfigSyncTiming {
  /**
   * The release to install, without the "v".
   * @default the pinned release
   */
  readonly version?: string;
  /** @default the manifest that was published with `version` */
  readonly manifest?: ConfigSyncManifest;
  /**
   * For units that `configure` gives none. With 'root' they share the root sync.
   * @default 'cluster': a RootSync each
   */
  readonly scope?: 'cluster' | 'root';
}

const { github, version: PINNED_VERSION } = OTHER_PINS.configSync;
const RELEASES = `https://github.com/${github}/releases/download`;

const PROPS = shape<ConfigSyncProps>({
  ...TIMING_RULES,
  scope: optional(oneOf(['cluster', 'root'])),
  version: optional(matching(/^\d+\.\d+\.\d+(-[\w.]+)?$/, 'It is not one version.', 'Write it like "1.22.0".')),
  manifest: optional(
    shape<ConfigSyncManifest>({
      url: optional(
        secretRule(
          (value) => typeof value === 'string' && /^https?:\/\/[^/@\s]+\/\S*$/.test(value),
          'It must be an HTTP or HTTPS address with no login in it.',
          'For a manifest behind a login, download it and set "file".',
        ),
      ),
      file: optional(text),
      sha256: optional(matching(/^[0-9a-f]{64}$/, 'It is not a SHA-256 digest.', 'Give what "sha256sum" prints.')),
    }),
  ),
});

function planManifest({ version, manifest = {} }: ConfigSyncProps, origin: CallSite): InstallManifest {
  const { url, file, sha256 } = manifest;
  if ([version, url, file].filter((given) => given !== undefined).length > 1)
    refuseProps(origin, '"version", "manifest.url" and "manifest.file" each say what to install.', 'Keep one of them.');
  if (url?.startsWith('http:') && sha256 === undefined)
    refuseProps(origin, 'Over plain HTTP, anyone on the way could change the manifest.', 'Set "manifest.sha256".');
  if (file !== undefined) return { from: 'file', location: file, sha256 };
  return {
    from: 'url',
    location: url ?? `${RELEASES}/v${version ?? PINNED_VERSION}/config-sync-manifest.yaml`,
    sha256,
  };
}

/** Config Sync as the cluster's engine: a RootSync that holds one sync for each unit, which holds one for each release. */
export class ConfigSync extends Engine {
  /** @internal */
  override readonly _driver: EngineDriver = configSync;
  declare readonly namespace: string;
  override readonly metrics = METRICS;
  /** @internal */
  override _tenancy = { usesRole: true, maxNamespaces: 1 };
  private readonly settings = new UnitSettings<ConfigSyncUnitOptions>(this, UNIT_OPTIONS);
  private readonly manifest: InstallManifest;
  private readonly timing: ConfigSyncTiming;
  private readonly defaults: ConfigSyncUnitOptions;

  constructor(scope: Construct, id: string, props: ConfigSyncProps = {}) {
    const origin = CallSite.of(scope, id);
    checkProps(origin, PROPS, props);
    const manifest = planManifest(props, origin);
    // Its sync goes with its last object, so it could not prune that one.
    super(scope, id, { namespace: SYSTEM_NAMESPACE, prune: false });
    if (this.cluster._imageRegistry && (props.manifest?.url ?? props.manifest?.file) === undefined) {
      const cause = 'Config Sync has no setting for "imageRegistry": its manifest names the images.';
      refuseProps(origin, cause, 'Put your registry into a copy of the manifest, and set "manifest".');
    }
    this.manifest = manifest;
    this.defaults = { scope: props.scope };
    this.timing = { period: props.period, reconcileTimeout: props.reconcileTimeout };
    this.cluster.addExisting(
      ...OWN_NAMESPACES.map(Ref.namespace),
      Ref.kind(SYNC_GROUP, 'RootSync'),
      Ref.kind(SYNC_GROUP, 'RepoSync'),
    );
  }

  /** Sets how Config Sync treats one unit. A later call replaces the options that it sets. */
  configure(unit: Unit, options: ConfigSyncUnitOptions): void {
    this.settings.add(unit, options);
  }

  /** @internal */
  override _policyOf(): Partial<SyncPolicy> {
    return { prunesAdopted: true, charts: CHART_HANDLING };
  }

  /** @internal */
  override _adapt(release: ReleaseSpec): ReleaseSpec {
    return withoutHooks(release);
  }

  private optionsOf(unit: Pick<UnitSpec, 'name' | 'splitFrom' | 'tenant'>): ConfigSyncUnitOptions {
    const { tenant } = unit;
    return {
      ...this.defaults,
      ...this.settings.of(unit),
      ...(tenant && { scope: 'namespace', clusterRole: tenant.role }),
    };
  }

  /** @internal */
  override _loginNamespace(unit: Pick<UnitSpec, 'name' | 'namespace' | 'tenant'>): string | undefined {
    return this.optionsOf(unit).scope === 'namespace' ? unit.namespace : undefined;
  }

  render(cluster: OrderedCluster): RenderedCluster {
    const { manifest, timing, _origin: origin } = this;
    return renderConfigSync(cluster as PlacedCluster, {
      manifest,
      timing,
      origin,
      optionsOf: (unit) => this.optionsOf(unit),
    });
  }
}
