import type { Construct } from 'constructs';
import { CHART_KINDS } from '../../../imports/chart-kinds';
import { Engine } from '../../constructs/core/engine';
import type { Backend, EngineMetrics } from '../../constructs/core/handles';
import type { HelmRelease } from '../../constructs/core/helm-release';
import { privateImages } from '../../constructs/core/images';
import { CallSite } from '../../constructs/core/origin';
import { applyPatches, unusedPatches } from '../../constructs/core/patches';
import { CHART_OPTION_RULES, type ChartOptions, pinnedRelease } from '../../constructs/core/pinned-release';
import { checkProps, refuseProps, shape } from '../../constructs/core/props';
import { mapOf, oneOf, optional, releaseVersion, secretKey, unitName } from '../../constructs/core/rules';
import { secretValue, type SecretValue } from '../../constructs/core/secret-value';
import { parentName, refuseInstallProps, reviewExistingSync } from '../../constructs/core/templates';
import { type Unit, unitOptions } from '../../constructs/core/unit';
import { UnitSettings } from '../../constructs/core/unit-settings';
import { CHART_PINS } from '../../model/charts/chart-pins';
import type { EngineDriver, EngineOutput } from '../../model/cluster/driver';
import type { OrderedCluster, RenderedCluster } from '../../model/cluster/engine-view';
import { existingNames, releasesOf, reposOf, secondHalfOf, withPolicy } from '../../model/cluster/queries';
import type { ClusterSpec, SyncPolicy, UnitSpec } from '../../model/cluster/spec';
import type { PlacedCluster } from '../../model/cluster/stages';
import { groupBy } from '../../model/collections';
import type { Finding } from '../../model/findings/finding';
import { at, listAt, type Manifest, mergeValues, textAt } from '../../model/kubernetes/manifest';
import { RBAC_API, Ref } from '../../model/kubernetes/ref';
import { KEEP } from './annotations';
import { rootApplication, unitApplication } from './applications';
import { CHART_HANDLING, keptData } from './charts';
import { argo } from './driver';
import { existingApplication, templateCascades } from './existing';
import { argoMetrics } from './metrics';
import { type ArgoProjectOptions, type ArgoUnitOptions, PROJECT_PROPS, UNIT_OPTIONS } from './options';
import { appProject, projectOf, tenantProject } from './projects';
import { applicationSync } from './read';
import { reviewUnit } from './review';
import { repositorySecrets, settingsSecret } from './secrets';
import { BASE_VALUES, exposedValues, generatedHostKeyValues, imageValues, SOPS_VALUES, trustValues } from './values';
import { chartVersionFor, forChart } from './versions';

/** The props of `ArgoAppOfApps`. */
export interface ArgoAppOfAppsProps extends Omit<ChartOptions, 'prune'> {
  /**
   * With 'existing', Argo CD runs already, and Keelson leaves its installation alone. This unit is then the root.
   * @default 'chart'
   */
  readonly install?: 'chart' | 'existing';
  /**
   * With `install: 'existing'`, whether the root deletes an object that has left it.
   * @default true
   */
  readonly prune?: boolean;
  /**
   * Any release of Argo CD from 2.6 on. It sets the image, and chooses a chart with its CRDs. For a minor version that is
   * newer than the pinned chart, also set `chart.version`, or the CRDs stay as they are.
   * @default that of the chart
   */
  readonly version?: string;
  /**
   * The bcrypt hash of the admin's password.
   * @default Argo CD generates a password, and stores it in the Secret `argocd-initial-admin-secret`
   */
  readonly adminPasswordHash?: SecretValue;
  /**
   * More keys for `argocd-secret`, such as `webhook.github.secret` or an OIDC client secret.
   * @default none
   */
  readonly secrets?: Readonly<Record<string, SecretValue>>;
  /**
   * The Helm release's name. Set it to take over a release that is already there.
   * @default 'argocd'
   */
  readonly releaseName?: string;
}

const PROPS = shape<ArgoAppOfAppsProps>({
  ...CHART_OPTION_RULES,
  install: optional(oneOf(['chart', 'existing'])),
  version: optional(releaseVersion),
  adminPasswordHash: optional(secretValue),
  secrets: optional(mapOf(secretKey, secretValue)),
  releaseName: optional(unitName),
});

/** Argo CD as the cluster's engine: a root Application, and one child Application for each unit. */
export class ArgoAppOfApps extends Engine {
  /** @internal */
  override readonly _driver: EngineDriver = argo;
  declare readonly namespace: string;
  override readonly metrics: EngineMetrics;
  /** The web UI and API, for `gateway.expose`. */
  readonly server: Backend;
  private readonly release?: HelmRelease;
  private readonly chartVersion?: string;
  /** @internal */
  override _tenancy = {
    usesRole: false,
    forbidden: {
      [RBAC_API]:
        'Argo CD applies with its own rights, so the team could bind any role. Put the binding into a unit of the platform.',
    },
  };
  private readonly settings = new UnitSettings<ArgoUnitOptions>(this, UNIT_OPTIONS);
  private readonly projects = new Map<string, ArgoProjectOptions>();

  constructor(
    scope: Construct,
    id: string,
    private readonly props: ArgoAppOfAppsProps = {},
  ) {
    const origin = CallSite.of(scope, id);
    checkProps(origin, PROPS, props);
    if (at(props.values, 'configs', 'secret') !== undefined) {
      const cause = '"values.configs.secret" would be committed, and Terraform owns that Secret.';
      refuseProps(origin, cause, 'Use "adminPasswordHash" and "secrets".');
    }
    const isExisting = props.install === 'existing';
    if (isExisting) refuseInstallProps(origin, props, ['releaseName']);
    else if (props.prune !== undefined)
      refuseProps(origin, '"prune" would let Argo CD uninstall itself.', 'Take it out.');
    const { namespace = 'argocd', releaseName = 'argocd', values } = props;
    // With pruning, one wrong value could make Argo CD delete the part of itself that would undo the mistake.
    super(scope, id, { ...unitOptions(props), namespace, prune: isExisting && props.prune !== false });

    const prefix =
      textAt(values, 'fullnameOverride') ?? (releaseName.includes('argocd') ? releaseName : `${releaseName}-argocd`);
    this.server = {
      name: `${prefix}-server`,
      namespace,
      port: Number(at(values, 'server', 'service', 'servicePortHttp') ?? 80),
      hasLogin: true,
      onExposed: (url) => this.release?.addValues(mergeValues(exposedValues(url), values)),
    };
    this.metrics = argoMetrics(namespace, at(values, 'global', 'networkPolicy', 'create') !== false);
    this._isExisting = isExisting;
    if (isExisting) return;
    const images = privateImages(this);
    const { version } = props;
    this.chartVersion = props.chart?.version ?? (version && chartVersionFor(version, origin));
    const pinned = {
      chart: CHART_PINS.argoCd,
      values: mergeValues(
        BASE_VALUES,
        this.cluster._ageKeyPlan && SOPS_VALUES,
        images && imageValues(images),
        version === undefined ? undefined : { global: { image: { tag: `v${version}` } } },
      ),
      provides: [...CHART_KINDS['argo-cd'], Ref.service(namespace, this.server.name)],
    };
    this.release = pinnedRelease(this, releaseName, pinned, {
      ...props,
      chart: { ...props.chart, version: this.chartVersion ?? CHART_PINS.argoCd.version },
    });
  }

  /** Sets how Argo CD treats one unit. A later call replaces the options that it sets. */
  configure(unit: Unit, options: ArgoUnitOptions): void {
    this.settings.add(unit, options);
  }

  /** Creates an AppProject. Put units in it with `configure`. */
  addProject(name: string, options: ArgoProjectOptions = {}): void {
    const origin = new CallSite(this.node.path);
    checkProps(origin, PROJECT_PROPS, { ...options, name });
    if (name === 'default' || this.projects.has(name))
      refuseProps(origin, `The project "${name}" exists already.`, 'Choose another name.');
    this.projects.set(name, options);
  }

  /** @internal */
  override _policyOf(unit: UnitSpec): Partial<SyncPolicy> {
    const { template, ...options } = this.settings.of(unit);
    const {
      cascadeDelete = template ? templateCascades(template) : unit.policy.cascades,
      ignoreDifferences = listAt(template?.spec, 'ignoreDifferences'),
      syncOptions = [],
    } = options;
    const keepsDataOf = syncOptions.includes('RespectIgnoreDifferences=false') ? [] : keptData(ignoreDifferences);
    return { cascades: cascadeDelete, charts: CHART_HANDLING, keepsDataOf };
  }

  /** @internal */
  override _shapeOf(unit: UnitSpec): Pick<UnitSpec, 'holder' | 'hasTemplate'> {
    const [options, isRoot] = [this.settings.of(unit), unit.name === this.name];
    return {
      holder: isRoot ? undefined : parentName(options, this.name),
      hasTemplate: isRoot || options.template !== undefined,
    };
  }

  /** @internal */
  override _complete(own: UnitSpec, cluster: ClusterSpec): UnitSpec {
    const releases = own.releases.map((release) => {
      if (release.name !== this.release?.releaseName) return release;
      const trust = trustValues(
        reposOf(cluster),
        releasesOf(cluster),
        textAt(release.values, 'configs', 'ssh', 'extraHosts'),
      );
      return {
        ...release,
        values: mergeValues(release.values, trust, cluster.repo.inCluster && generatedHostKeyValues(release.values)),
      };
    });
    return { ...own, releases };
  }

  render(cluster: OrderedCluster): RenderedCluster;
  render(cluster: PlacedCluster): EngineOutput {
    const { namespace, _origin: origin } = this;
    const findings: Finding[] = [];
    const existingProjects = existingNames(cluster, 'AppProject');
    const knownProjects = new Set([...this.projects.keys(), ...existingProjects]);

    const root = forChart(rootApplication(cluster, namespace), this.chartVersion);
    const projects = [...this.projects].map(([name, options]) => {
      const members = cluster.units.filter((unit) => this.settings.of(unit).project === name);
      const project = appProject({ name, namespace }, options, members, cluster);
      findings.push(...unusedPatches([project], options.patches ?? [], origin));
      return applyPatches(project, options.patches ?? [], origin, findings);
    });
    for (const unit of cluster.units) {
      if (!unit.tenant) continue;
      projects.push(tenantProject(unit, unit.tenant, namespace));
      knownProjects.add(projectOf(unit));
    }
    const children = cluster.units.map((unit) => {
      const options = { ...this.settings.of(unit), ...(unit.tenant && { project: projectOf(unit) }) };
      const usual =
        this._isExisting && unit.name === this.name
          ? root
          : forChart(unitApplication(unit, cluster, namespace, options), this.chartVersion);
      const plain = options.template ? existingApplication(usual, options.template, unit) : usual;
      findings.push(...reviewExistingSync(unit, options, this._isExisting ? this.name : undefined));
      const application = applyPatches(plain, options.patches ?? [], unit.origin, findings);
      // A patch can add the finalizer too.
      const patched = withPolicy(unit, { cascades: applicationSync(application).cascades });
      if (!unit.hasTemplate) findings.push(...reviewUnit(patched, cluster, options, knownProjects));
      return application;
    });
    for (const unit of cluster.units.filter((candidate) => candidate.splitFrom === undefined)) {
      const halves = children.filter((_, index) =>
        [unit.name, secondHalfOf(unit.name)].includes(cluster.units[index]?.name ?? ''),
      );
      findings.push(...unusedPatches(halves, this.settings.of(unit).patches ?? [], unit.origin));
    }
    const patchedUnits = cluster.units
      .filter((unit) => this.settings.of(unit).patches ?? unit.hasTemplate)
      .map(({ name }) => name);
    if (this._isExisting) return { ...this.nested(cluster, children, projects), patchedUnits, findings };
    return {
      patchedUnits,
      rootObjects: [root, ...projects, ...children],
      keepAnnotations: KEEP,
      // Destroy must remove Argo CD's own Application first, or it would put back what Helm uninstalls.
      bootstrapObjects: [root, ...children.filter(({ metadata }) => metadata.name === this.name)],
      secrets: [
        settingsSecret({ namespace, origin }, this.props.adminPasswordHash, this.props.secrets ?? {}),
        ...repositorySecrets(cluster, { namespace, origin }),
      ],
      findings,
    };
  }

  /** Puts each Application into the folder of its parent. `applications` are in the order of the units. */
  private nested(
    cluster: PlacedCluster,
    applications: readonly Manifest[],
    projects: readonly Manifest[],
  ): Omit<EngineOutput, 'findings'> {
    const syncs = new Map(
      cluster.units.flatMap(({ name }, index) =>
        applications.slice(index, index + 1).map((one) => [name, one] as const),
      ),
    );
    const byParent = groupBy(syncs, ([name]) => parentName(this.settings.of({ name }), this.name) ?? '');
    const heldBy = (name: string): Manifest[] => byParent.get(name)?.map(([, application]) => application) ?? [];
    return {
      rootObjects: [...heldBy(this.name), ...projects],
      unitObjects: new Map(cluster.units.map(({ name }) => [name, name === this.name ? [] : heldBy(name)])),
      rootFolders: [this.name],
      syncs,
      keepAnnotations: KEEP,
      bootstrapObjects: [],
      secrets: [],
    };
  }
}
