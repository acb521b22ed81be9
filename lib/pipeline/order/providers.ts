import type { PlannedObject } from '../../model/cluster/spec';
import type { AnyCluster, Release, ResolvedUnit } from '../../model/cluster/stages';
import { gather, groupBy } from '../../model/collections';
import { BUILTIN_NAMESPACES } from '../../model/kubernetes/builtin-kinds';
import { Ref, refKey } from '../../model/kubernetes/ref';
import { operatorProducts } from './operator-products';
import { objectProvides } from './provides';

export interface Provider {
  readonly ref: Ref;
  readonly unit: ResolvedUnit;
  readonly object?: PlannedObject;
  readonly release?: Release;
}

/** The lock leaves that Namespace out, because Helm cannot create the one that holds its record. An engine may keep that elsewhere, or keep none. */
const rendersOwnNamespace = ({ render, namespace, installation }: Release): boolean =>
  installation?.storageNamespace !== namespace &&
  render?.objects.some(({ manifest }) => manifest.kind === 'Namespace' && manifest.metadata.name === namespace) ===
    true;

function releaseProvides(release: Release, isOpenWorld: boolean): Ref[] {
  const { provides, installation, namespace } = release;
  const createsNamespace = installation?.createsNamespace === true || (isOpenWorld && rendersOwnNamespace(release));
  return [...provides.map(({ ref }) => ref), ...(createsNamespace ? [Ref.namespace(namespace)] : [])];
}

function unitProviders(unit: ResolvedUnit, isOpenWorld: boolean): Provider[] {
  return [
    ...gather(unit.objects, (object) => objectProvides(object.manifest).map((ref) => ({ ref, unit, object }))),
    ...gather(unit.releases, (release) => releaseProvides(release, isOpenWorld).map((ref) => ({ ref, unit, release }))),
    ...[...(unit.provides ?? []), ...unit.policy.createsNamespaces.map(Ref.namespace)].map((ref) => ({
      ref,
      unit,
    })),
  ];
}

/** An operator takes an object that is there already, and creates only the others. */
function withProducts(own: Provider[], units: readonly ResolvedUnit[]): Provider[] {
  const products = gather(units, (unit) =>
    gather(unit.objects, (object) => operatorProducts(object.manifest).map((ref) => ({ ref, unit, object }))),
  );
  const known = new Set(products.length > 0 ? own.map(({ ref }) => refKey(ref)) : []);
  return products.length > 0 ? [...own, ...products.filter(({ ref }) => !known.has(refKey(ref)))] : own;
}

/** A kind is also met by its whole API group. */
export function refsThatMeet(ref: Ref): Ref[] {
  return ref.kind !== undefined && ref.name === undefined ? [ref, Ref.apiGroup(ref.group)] : [ref];
}

/** Who provides what on one cluster. */
export class Providers {
  readonly all: readonly Provider[];
  private readonly byKind: ReadonlyMap<string, Provider[]>;
  /** Filled kind by kind, since most kinds are never asked for. */
  private readonly byKey = new Map<string, ReadonlyMap<string, Provider[]>>();
  private readonly outsideGit: ReadonlySet<string>;

  constructor({ units, existing, preinstalled, isOpenWorld }: AnyCluster) {
    this.all = withProducts(
      gather(units, (unit) => unitProviders(unit, isOpenWorld)),
      units,
    );
    this.byKind = groupBy(this.all, ({ ref }) => ref.kind ?? '');
    const secrets = gather(units, (unit) => unit.secrets).map(({ namespace, name }) => Ref.secret(namespace, name));
    this.outsideGit = new Set(
      [
        ...BUILTIN_NAMESPACES.map(Ref.namespace),
        Ref.service('default', 'kubernetes'),
        ...existing,
        ...preinstalled,
        ...secrets,
      ].map(refKey),
    );
  }

  private exactly(ref: Ref): Provider[] {
    const { kind = '' } = ref;
    let index = this.byKey.get(kind);
    if (!index) this.byKey.set(kind, (index = groupBy(this.byKind.get(kind) ?? [], (other) => refKey(other.ref))));
    return (index.size > 0 && index.get(refKey(ref))) || [];
  }

  /** It is there before the engine starts: built in, declared as existing, or created by Terraform. */
  isOutsideGit(ref: Ref): boolean {
    return refsThatMeet(ref).some((other) => this.outsideGit.has(refKey(other)));
  }

  of(ref: Ref): readonly Provider[] {
    if (ref.kind === undefined) return this.all.filter((other) => other.ref.group === ref.group && !other.ref.name);
    for (const other of refsThatMeet(ref)) {
      const found = this.exactly(other);
      if (found.length > 0) return found;
    }
    return [];
  }

  /** Also those that provide a kind's whole API group, where another provides the kind itself. */
  allOf(ref: Ref): readonly Provider[] {
    return ref.kind === undefined ? this.of(ref) : refsThatMeet(ref).flatMap((other) => this.exactly(other));
  }

  has(ref: Ref): boolean {
    return this.of(ref).length > 0 || this.isOutsideGit(ref);
  }
}
