import { Chart, type ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import { readLock } from '../../io/lock-file';
import { withPolicy } from '../../model/cluster/queries';
import { emptyUnit, USUAL_POLICY, type UnitSpec } from '../../model/cluster/spec';
import { extended } from '../../model/collections';
import { KeelsonError, refuse, type Finding, type Suppression } from '../../model/findings/finding';
import type { Manifest } from '../../model/kubernetes/manifest';
import type { Ref } from '../../model/kubernetes/ref';
import { buildCluster } from '../../pipeline/build-cluster';
import type { Cluster } from './cluster';
import { enclosingCluster } from './lookup';
import { CallSite } from './origin';
import { objectPatches, type ObjectPatch } from './patches';
import { checkProps, refuseProps, rule, shape, type Rule } from './props';
import { planRemote, remoteSource, type RemoteSource } from './remote-source';
import { annotations, dnsLabel, flag, labels, optional, refs, unitName } from './rules';
import { stableObjectName } from './stable-names';
import { suppressions } from './suppressions';

/** What every unit takes, the built-in ones too. */
export interface UnitOptions {
  /**
   * Needs that Keelson cannot read from the unit's objects.
   * @default none
   */
  readonly needs?: readonly Ref[];
  /**
   * Changes to the objects that Keelson writes for this unit.
   * @default none
   */
  readonly patches?: readonly ObjectPatch[];
  /**
   * Whether the engine deletes an object that has left the unit. An object that holds data, such as a PVC, stays.
   * @default true
   */
  readonly prune?: boolean;
  /**
   * Findings that do not apply to this unit.
   * @default none
   */
  readonly suppress?: readonly Suppression[];
  /**
   * The name that the unit had before, or those of the units that it replaces.
   * @default none
   */
  readonly movedFrom?: string | readonly string[];
  /**
   * The engine stops applying the unit, and leaves its objects as they are. Not on Config Sync.
   * @default false
   */
  readonly suspend?: boolean;
}

/** The props of `Unit`. */
export interface UnitProps extends UnitOptions {
  /**
   * The namespace of the unit's objects and releases. Keelson creates it unless something else provides it.
   * @default none; namespaced objects must then name their own
   */
  readonly namespace?: string;
  /** @default none */
  readonly namespaceLabels?: Readonly<Record<string, string>>;
  /** @default none */
  readonly namespaceAnnotations?: Readonly<Record<string, string>>;
  /**
   * Labels for every cdk8s object in the unit.
   * @default none
   */
  readonly labels?: Readonly<Record<string, string>>;
  /**
   * Take the unit's content from another repository. Such a unit holds nothing else.
   * @default none
   */
  readonly source?: RemoteSource;
  /**
   * All that the unit's unread content (a `source`, a kustomize folder, a chart) provides to others.
   * @default unknown: it may provide anything
   */
  readonly provides?: readonly Ref[];
}

/** A finding that a unit reports about itself. */
export type UnitFinding = Pick<Finding, 'severity' | 'code' | 'message' | 'fix'>;

export const UNIT_OPTION_RULES: Record<keyof UnitOptions, Rule> = {
  needs: optional(refs),
  patches: optional(objectPatches),
  prune: optional(flag),
  suspend: optional(flag),
  suppress: optional(suppressions),
  movedFrom: optional(
    rule(
      (value) => [value].flat().every((name) => typeof name === 'string'),
      'It is not the name of a unit.',
      'Give the old name, or a list of them.',
    ),
  ),
};

const PROPS = shape<UnitProps & { id: string }>({
  ...UNIT_OPTION_RULES,
  id: unitName,
  namespace: optional(dnsLabel),
  namespaceLabels: optional(labels),
  namespaceAnnotations: optional(annotations),
  labels: optional(labels),
  source: optional(remoteSource),
  provides: optional(refs),
});

export function unitOptions({ needs, patches, prune, suppress, movedFrom, suspend }: UnitOptions): UnitOptions {
  return { needs, patches, prune, suppress, movedFrom, suspend };
}

/** What is installed as one step: a cdk8s Chart, a folder in Git, and an Application or a Kustomization. Its id is its name. */
export class Unit extends Chart {
  /** Chart's own test would take every Chart for a Unit, and every Unit for each subclass. */
  static override [Symbol.hasInstance]<Instance extends Chart>(
    this: { prototype: Instance },
    value: unknown,
  ): value is Instance {
    return Object.prototype.isPrototypeOf.call(this.prototype, value as object);
  }

  /** The unit that a construct is in. */
  static override of(construct: Construct): Unit {
    return enclosingUnit(construct, new CallSite(construct.node.path));
  }

  readonly name: string;
  readonly cluster: Cluster;
  // Subclasses cannot see hidden members, so an underscore keeps them from reusing such a name.
  /** @internal */
  readonly _origin: CallSite;
  /** @internal */
  readonly _patches: readonly ObjectPatch[];
  /**
   * Set for a built-in unit that holds no data, and whose objects should go when it does.
   * @internal
   */
  _cascades?: boolean;
  private readonly declared: UnitSpec;
  private readonly addedNeeds: Ref[] = [];

  constructor(scope: Construct, id: string, props: UnitProps = {}) {
    const origin = CallSite.of(scope, id);
    checkProps(origin, PROPS, extended(props, { id }));
    const cluster = enclosingCluster(scope, origin);
    const { namespace, namespaceLabels = {}, source, provides, needs = [], prune = true, suppress = [] } = props;
    const stray =
      namespace === undefined && (['namespaceLabels', 'namespaceAnnotations'] as const).find((name) => props[name]);
    if (stray) refuseProps(origin, `"${stray}" is set, but the unit has no namespace.`, 'Set "namespace".');
    const remote = source && planRemote(source, origin);
    super(scope, id, { namespace, labels: props.labels });
    this.name = id;
    this.cluster = cluster;
    this._origin = origin;
    this._patches = props.patches ?? [];
    const { namespaceAnnotations, suspend: isSuspended } = props;
    const given = { namespace, namespaceLabels, namespaceAnnotations, remote, provides, needs, suppress, isSuspended };
    const policy = { ...USUAL_POLICY, prunes: prune };
    this.declared = extended(emptyUnit(id, origin), { ...given, policy, movedFrom: [props.movedFrom ?? []].flat() });
  }

  /** Adds needs that Keelson cannot read from the unit's objects. */
  addNeeds(...needs: Ref[]): void {
    checkProps(new CallSite(this.node.path), refs, needs);
    this.addedNeeds.push(...needs);
  }

  /**
   * The objects in the unit's folder, as they go to Git. Throws if the cluster has an error.
   * @internal
   */
  override toJson(): Manifest[] {
    const { spec, engine } = this.cluster._compile();
    const known = { lock: readLock(spec.lockFile), drivers: engine ? [engine.driver] : [] };
    const { output, findings } = buildCluster(spec, engine, known);
    if (!output) throw new KeelsonError(findings);
    return output.units
      .filter(({ name, splitFrom = name }) => splitFrom === this.name)
      .flatMap(({ objects }) => objects);
  }

  /** An object without `metadata.name` is named after its id, wherever it sits in the tree. */
  override generateObjectName(apiObject: ApiObject): string {
    return stableObjectName(apiObject);
  }

  /** Override this for needs that are known only once the cluster is complete. It is called at synth. */
  protected lateNeeds(): readonly Ref[] {
    return [];
  }

  /** Override this to report mistakes that show only once the cluster is complete. It is called at synth. */
  protected review(): readonly UnitFinding[] {
    return [];
  }

  /** @internal */
  _describe(): { plan: UnitSpec; findings: Finding[] } {
    const { _origin: origin } = this;
    const needs = [...this.declared.needs, ...this.addedNeeds, ...this.lateNeeds()];
    return {
      plan: extended(this._cascades ? withPolicy(this.declared, { cascades: true }) : this.declared, { needs }),
      findings: this.review().map((found) => ({ ...found, path: origin.path, file: origin.file, line: origin.line })),
    };
  }
}

export function enclosingUnit(scope: Construct, origin: CallSite): Unit {
  const unit = scope.node.scopes.findLast((construct) => construct instanceof Unit);
  const fix = 'Pass a Unit, or a construct inside one, as its scope.';
  return unit ?? refuse('misplaced', { origin }, 'This construct is not inside a Unit.', fix);
}
