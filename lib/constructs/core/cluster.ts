import { posix } from 'node:path';
import { Construct } from 'constructs';
import type { AgeKeyPlan } from '../../model/cluster/engine-view';
import { withPolicy } from '../../model/cluster/queries';
import type { ClusterSpec, UnitSpec } from '../../model/cluster/spec';
import { refuse, type Suppression } from '../../model/findings/finding';
import { LOCK_FILE } from '../../model/formats/lock';
import type { RepoPlan } from '../../model/git/repo';
import { parseRange } from '../../model/kubernetes/addresses';
import type { Ref } from '../../model/kubernetes/ref';
import { kubernetesVersionOf, parseKubernetesVersion } from '../../model/kubernetes/version';
import type { CompiledCluster } from '../../pipeline/build-fleet';
import { ageKey, type AgeKey, ageKeySecret, planAgeKey } from './age-key';
import { DeclaredChanges, type MoveOptions } from './changes';
import { compileUnits } from './compile';
import type { Engine } from './engine';
import { fleetPartsOf } from './fleet-part';
import { gitCredentials, type GitCredentials } from './git-credentials';
import { gitRepo, type GitRepo } from './git-repo';
import { reviewLogins, withLoginNeeds } from './logins-in-git';
import { CLUSTER_MARK, enclosingCluster, isCluster } from './lookup';
import { type ChartMirror, type ImageRegistry, MIRROR_RULES, type MirrorOptions } from './mirrors';
import { CallSite } from './origin';
import { checkProps, parsedBy, refuseProps, shape } from './props';
import { withOwnLogin } from './remote-source';
import { flag, labels, listOf, matching, optional, refs, text, unitName } from './rules';
import { suppressions } from './suppressions';

/** The addresses around a cluster, which no pool may hold. Each entry is an address, a CIDR or a range. */
export interface ClusterNetwork {
  /**
   * Clusters that give the same name share a network, so their pools may not overlap.
   * @default a network of its own
   */
  readonly name?: string;
  /**
   * The addresses of the nodes.
   * @default none
   */
  readonly nodes?: readonly string[];
  /**
   * Such as the DHCP range and the router.
   * @default none
   */
  readonly reserved?: readonly string[];
}

/** The props of `Cluster`. */
export interface ClusterProps extends MirrorOptions {
  /** The repository that the cluster follows. */
  readonly repo: GitRepo;
  /**
   * This cluster's own login to `repo`.
   * @default the repository's
   */
  readonly repoCredentials?: GitCredentials;
  /**
   * The cluster's folder inside the tree.
   * @default the cluster's name
   */
  readonly directory?: string;
  /**
   * The kubeconfig context that Terraform deploys to. The current context is never used.
   * @default none; the stack then needs a `connection`
   */
  readonly kubeContext?: string;
  /**
   * Such as `1.31` or `1.31.4`. Charts are rendered for it, and objects may use only its kinds and fields.
   * @default 1.34, and fields of later versions are let through
   */
  readonly kubernetesVersion?: string;
  /**
   * What the selectors of a Rollout match. `environment` also tells `keelson promote` where the cluster belongs. They reach no Kubernetes object.
   * @default none
   */
  readonly labels?: Readonly<Record<string, string>>;
  /**
   * What is installed outside Git, and meets the needs of units.
   * @default nothing but Kubernetes itself
   */
  readonly existing?: readonly Ref[];
  /** @default no addresses are known to be taken */
  readonly network?: ClusterNetwork;
  /**
   * The cluster has no worker nodes.
   * @default false
   */
  readonly controlPlaneOnly?: boolean;
  /**
   * The cluster's own key for SOPS files. `keelson secrets add-cluster` makes one.
   * @default none; a SopsSecret is then an error
   */
  readonly ageKey?: AgeKey;
  /**
   * Findings that do not apply anywhere on this cluster.
   * @default none
   */
  readonly suppress?: readonly Suppression[];
}

const addresses = optional(listOf(parsedBy(parseRange)));

const PROPS = shape<ClusterProps & { id: string }>({
  ...MIRROR_RULES,
  id: unitName,
  repo: gitRepo,
  repoCredentials: optional(gitCredentials),
  directory: optional(
    matching(/^\w[-\w.]*(\/\w[-\w.]*)*$/, 'It is not a folder inside the tree.', 'Write it like "oak" or "eu/oak".'),
  ),
  kubeContext: optional(text),
  kubernetesVersion: optional(parsedBy(parseKubernetesVersion)),
  labels: optional(labels),
  existing: optional(refs),
  network: optional(shape<ClusterNetwork>({ name: optional(text), nodes: addresses, reserved: addresses })),
  controlPlaneOnly: optional(flag),
  ageKey: optional(ageKey),
  suppress: optional(suppressions),
});

/** The context key under which a Fleet hands its settings down. */
export const FLEET_CONTEXT = 'keelson:fleet';

/** One Kubernetes cluster: an engine and the units that it installs. Its id is its name. */
export class Cluster extends Construct {
  /** The cluster that a construct is in. */
  static of(construct: Construct): Cluster {
    return enclosingCluster(construct, new CallSite(construct.node.path));
  }

  readonly name: string;
  readonly repo: GitRepo;
  /** The cluster's folder inside the tree. */
  readonly directory: string;
  readonly kubeContext?: string;
  readonly labels: Readonly<Record<string, string>>;
  /** The cluster has no worker nodes. */
  readonly controlPlaneOnly: boolean;
  /** @internal */
  readonly _chartMirror?: ChartMirror;
  /** @internal */
  readonly _imageRegistry?: ImageRegistry;
  /** @internal */
  _engine?: Engine;
  /** @internal */
  readonly _lockFile: string;
  private readonly changes = new DeclaredChanges();
  private readonly existing: Ref[];
  private readonly completions: (() => unknown)[] = [];
  private readonly settings: Omit<
    ClusterSpec,
    'units' | 'engineUnit' | 'existing' | 'stages' | 'globs' | 'intents' | 'moves' | 'findings'
  >;

  constructor(scope: Construct, id: string, props: ClusterProps) {
    const origin = CallSite.of(scope, id);
    checkProps(origin, PROPS, { ...props, id });
    if (scope.node.scopes.some(isCluster)) {
      refuse('misplaced', { origin }, 'A Cluster cannot be inside another.', 'Pass the Fleet as its scope.');
    }
    super(scope, id);
    Object.defineProperty(this, CLUSTER_MARK, { value: true });
    const inherited = this.node.tryGetContext(FLEET_CONTEXT) as (MirrorOptions & { lockFile?: string }) | undefined;
    this._lockFile = inherited?.lockFile ?? LOCK_FILE;
    const { directory = id, network: { name, nodes = [], reserved = [] } = {} } = props;
    this.name = id;
    this.repo = props.repo;
    this.directory = directory;
    this.kubeContext = props.kubeContext;
    this.labels = { ...props.labels };
    this.controlPlaneOnly = props.controlPlaneOnly ?? false;
    this._chartMirror = props.chartMirror ?? inherited?.chartMirror;
    this._imageRegistry = props.imageRegistry ?? inherited?.imageRegistry;
    this.existing = [...(props.existing ?? [])];
    this.settings = {
      source: 'code',
      name: id,
      lockFile: this._lockFile,
      isOpenWorld: false,
      preinstalled: [],
      repo: props.repo.plan(origin, props.repoCredentials),
      directory,
      repoPath: posix.join(props.repo.path, directory),
      network: { name, nodes, reserved },
      kubernetesVersion: kubernetesVersionOf(props.kubernetesVersion),
      ageKey: props.ageKey && planAgeKey(props.ageKey, origin),
      suppress: props.suppress ?? [],
      origin,
    };
    if (this.settings.repo.loginSecret) {
      const cause = "The login to the cluster's own repository cannot come from that repository.";
      refuseProps(origin, cause, 'Use GitCredentials.privateKey, .generatedKey, .basic or .token.');
    }
  }

  /** @internal */
  get _repoPlan(): RepoPlan {
    return this.settings.repo;
  }

  /** @internal */
  get _ageKeyPlan(): AgeKeyPlan | undefined {
    return this.settings.ageKey;
  }

  /**
   * For a construct that depends on what may be declared after it. `completion` runs before each synth.
   * @internal
   */
  _onComplete(completion: () => unknown): void {
    this.completions.push(completion);
  }

  /** Declares more things as installed outside Git. */
  addExisting(...existing: Ref[]): void {
    checkProps(new CallSite(this.node.path), refs, existing);
    this.existing.push(...existing);
  }

  /**
   * Guards these like a PVC: they get the engine's do-not-delete annotation, and removing them must be declared.
   * Each is a construct, or the Ref of an object, a unit, a kind or an API group.
   */
  protect(...what: (Construct | Ref)[]): void {
    this.changes.protect(what, new CallSite(this.node.path));
  }

  /**
   * Lets the engine delete these once they leave the code. While they are still there, they lose their protection.
   * A unit stands for all that it holds, and for its namespace if nothing else uses that.
   */
  allowRemoval(...what: Ref[]): void {
    this.changes.add('remove', what, new CallSite(this.node.path));
  }

  /** Lets these leave the code and stay in the cluster, with nothing that manages them. A unit stands for all that it holds. */
  abandon(...what: Ref[]): void {
    this.changes.add('abandon', what, new CallSite(this.node.path));
  }

  /** Lets these change in a way that loses data, takes a new object, or installs a release anew. */
  allowReplacement(...what: Ref[]): void {
    this.changes.add('replace', what, new CallSite(this.node.path));
  }

  /** Keeps the live objects of what the code has moved from one unit to another. It takes two commits. */
  move(what: readonly (Construct | Ref)[], options: MoveOptions): void {
    this.changes.addMove(what, options, new CallSite(this.node.path));
  }

  /** @internal */
  _compile(isWanted?: (kind: string) => boolean): CompiledCluster {
    const contributions = fleetPartsOf(this).map((part) => part._contributeTo(this));
    for (const completion of this.completions) completion();
    const { _engine: engine, settings, changes } = this;
    const { units, findings } = compileUnits(this, settings.origin, isWanted);
    const spec: ClusterSpec = {
      ...settings,
      kubeContext: this.kubeContext,
      environment: this.labels.environment,
      engineUnit: engine && !engine._isExisting ? engine.name : '',
      stages: contributions.flatMap(({ stages }) => stages),
      globs: contributions.flatMap(({ globs }) => globs),
      existing: this.existing,
      intents: changes.planIntents(units, findings),
      moves: changes.planMoves(units, findings),
      units,
      findings: [...findings, ...contributions.flatMap((contribution) => contribution.findings)],
    };
    if (!engine) return { spec };

    const keys = settings.ageKey ? ageKeySecret(settings.ageKey, engine.namespace ?? 'default', settings.origin) : [];
    const complete = (given: UnitSpec): UnitSpec => {
      const unit = withLoginNeeds(withOwnLogin(given, settings.repo));
      const releases = unit.releases.map((release) => engine._adapt?.(release) ?? release);
      const shaped = engine._isExisting ? { ...unit, ...engine._shapeOf?.(unit) } : unit;
      const treated = withPolicy(releases.length > 0 ? { ...shaped, releases } : shaped, {
        ...(engine.decryptsSops && { decryption: 'on' }),
        ...engine._policyOf?.(unit),
      });
      if (unit.name !== engine.name) return treated;
      const own = { ...treated, secrets: [...unit.secrets, ...keys] };
      return engine._complete?.(own, spec) ?? own;
    };
    return {
      spec: { ...spec, units: units.map(complete), findings: [...spec.findings, ...reviewLogins(units, engine)] },
      engine: { driver: engine._driver, render: (cluster) => engine._output(cluster) },
    };
  }
}
