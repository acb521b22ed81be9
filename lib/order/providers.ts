import { BUILTIN_NAMESPACES } from '../model/builtin-kinds';
import { groupBy } from '../model/collections';
import type { ClusterContent, PlannedObject, ReleasePlan, UnitPlan } from '../model/plan';
import { Ref, refKey } from '../model/ref';
import { objectProvides } from './provides';

export interface Provider {
  readonly ref: Ref;
  readonly unit: UnitPlan;
  readonly object?: PlannedObject;
  readonly release?: ReleasePlan;
}

function releaseProvides({ provides = [], likelyProvides = [], declared, namespace }: ReleasePlan): Ref[] {
  return [...provides, ...likelyProvides, ...(declared?.createsNamespace ? [Ref.namespace(namespace)] : [])];
}

function unitProviders(unit: UnitPlan): Provider[] {
  return [
    ...unit.objects.flatMap((object) => objectProvides(object.manifest).map((ref) => ({ ref, unit, object }))),
    ...unit.releases.flatMap((release) => releaseProvides(release).map((ref) => ({ ref, unit, release }))),
    ...[...(unit.provides ?? []), ...(unit.sync?.createsNamespaces ?? []).map(Ref.namespace)].map((ref) => ({
      ref,
      unit,
    })),
  ];
}

/** A kind is also met by its whole API group. */
function keysThatMeet(ref: Ref): string[] {
  const isKind = ref.kind !== undefined && ref.name === undefined;
  return isKind ? [refKey(ref), refKey(Ref.apiGroup(ref.group))] : [refKey(ref)];
}

/** Who provides what on one cluster. */
export class Providers {
  readonly all: readonly Provider[];
  private readonly byKey: ReadonlyMap<string, Provider[]>;
  private readonly outsideGit: ReadonlySet<string>;

  constructor({ units, existing, preinstalled = [] }: ClusterContent) {
    this.all = units.flatMap(unitProviders);
    this.byKey = groupBy(this.all, ({ ref }) => refKey(ref));
    const secrets = units.flatMap((unit) => unit.secrets).map(({ namespace, name }) => Ref.secret(namespace, name));
    this.outsideGit = new Set(
      [...BUILTIN_NAMESPACES.map(Ref.namespace), ...existing, ...preinstalled, ...secrets].map(refKey),
    );
  }

  /** It is there before the engine starts: built in, declared as existing, or created by Terraform. */
  isOutsideGit(ref: Ref): boolean {
    return keysThatMeet(ref).some((key) => this.outsideGit.has(key));
  }

  of(ref: Ref): readonly Provider[] {
    if (ref.kind === undefined) return this.all.filter((other) => other.ref.group === ref.group && !other.ref.name);
    for (const key of keysThatMeet(ref)) {
      const found = this.byKey.get(key);
      if (found) return found;
    }
    return [];
  }

  /** Also those that provide a kind's whole API group, where another provides the kind itself. */
  allOf(ref: Ref): readonly Provider[] {
    return ref.kind === undefined ? this.of(ref) : keysThatMeet(ref).flatMap((key) => this.byKey.get(key) ?? []);
  }

  has(ref: Ref): boolean {
    return this.of(ref).length > 0 || this.isOutsideGit(ref);
  }
}
