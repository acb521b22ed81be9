import { isMarked } from '../../../model/charts/handling';
import { releasesOf } from '../../../model/cluster/queries';
import { isCertain, type PlannedObject } from '../../../model/cluster/spec';
import type { Release, RepositoryUnit } from '../../../model/cluster/stages';
import { groupBy } from '../../../model/collections';
import { boundBy, identitiesOf } from '../../../model/kubernetes/bindings';
import { isMiddleware, nameInTraefik } from '../../../model/kubernetes/middlewares';
import { describeObject, type Ref, refKey } from '../../../model/kubernetes/ref';
import { objectsInChart } from '../../charts/objects';
import { operatorProducts } from '../../order/operator-products';
import { objectProvides } from '../../order/provides';
import type { ClusterPair } from '../guard-repository';
import type { Aftermath } from '../repository-fates';

// What one commit gives a cluster, and what becomes of that when a later commit lacks it.

export interface Applied {
  readonly unit: RepositoryUnit;
  /** Absent for a chart that was not rendered. */
  readonly object?: PlannedObject;
  readonly release?: Release;
}

/** Its object is what `ref` names, or makes that. */
export interface Supply extends Applied {
  readonly ref: Ref;
  readonly isGuess?: boolean;
}

export const isSameRelease = (a: Release, b: Release): boolean => a.name === b.name && a.namespace === b.namespace;

export const appliedBy = (units: readonly RepositoryUnit[]): Applied[] =>
  units.flatMap((unit) => [
    ...unit.objects.map((object) => ({ unit, object })),
    ...unit.releases.flatMap((release): Applied[] =>
      release.render ? objectsInChart(release).map((object) => ({ unit, object, release })) : [{ unit, release }],
    ),
  ]);

function suppliesOf(applied: Applied): Supply[] {
  const { object, release } = applied;
  if (!object) return release?.provides.map((fact) => ({ ...applied, ref: fact.ref, isGuess: !isCertain(fact) })) ?? [];
  return [...objectProvides(object.manifest), ...operatorProducts(object.manifest)].map((ref) => ({ ...applied, ref }));
}

/** The kind of a reference that has Traefik's own name for a middleware. */
export const JOINED_MIDDLEWARE = 'middleware in Traefik';

/** The kind of a reference to any binding for the ServiceAccount with that namespace and name. */
export const BINDING_FOR = 'binding for';

export class Supplies {
  readonly all: readonly Supply[];
  private readonly byName: ReadonlyMap<string, readonly Supply[]>;
  private readonly middlewares: ReadonlyMap<string, readonly Supply[]>;
  private readonly bindings: ReadonlyMap<string, readonly { supply: Supply }[]>;

  constructor(units: readonly RepositoryUnit[]) {
    this.all = appliedBy(units).flatMap(suppliesOf);
    this.byName = groupBy(this.all, ({ ref }) => `${ref.kind ?? ''} ${ref.name ?? ''}`);
    this.bindings = groupBy(
      this.all.flatMap((supply) =>
        (supply.object ? boundBy(supply.object.manifest) : []).map((to) => ({ supply, to })),
      ),
      ({ to }) => to,
    );
    this.middlewares = groupBy(
      this.all.filter(({ ref }) => isMiddleware(ref)),
      ({ ref }) => nameInTraefik(ref),
    );
  }

  /** In any namespace. */
  named(ref: Ref): readonly Supply[] {
    const { kind = '', name = '' } = ref;
    if (kind === BINDING_FOR)
      return identitiesOf(ref)
        .flatMap((one) => this.bindings.get(one) ?? [])
        .map(({ supply }) => supply);
    if (kind === JOINED_MIDDLEWARE) return this.middlewares.get(name) ?? [];
    return this.byName.get(`${kind} ${name}`) ?? [];
  }

  of(ref: Ref): Supply[] {
    return this.named(ref).filter((one) => refKey(one.ref) === refKey(ref));
  }
}

/** Of an object that the later commit does not have. `unknown`: its release stays, and could not be rendered. */
export function fateOf(
  { unit, object, release }: Applied,
  { after, fates }: ClusterPair,
): Omit<Aftermath, 'type'> & { readonly type: Aftermath['type'] | 'unknown' } {
  if (!release) return fates.of(unit, object?.marks);
  const successor = releasesOf({ units: after }).find((one) => isSameRelease(one, release));
  if (successor && !successor.content.inventory) return { type: 'unknown' };
  const { installation, handling } = release;
  if (!installation) return fates.of(unit, object && unit.marksOf?.(object.manifest));
  if (installation.keepsObjects || (object && isMarked(object.manifest.metadata, handling.keptBy)))
    return { type: 'stays' };
  const holder = unit.objects.find(({ manifest }) => describeObject(manifest) === installation.key);
  return successor ? { type: 'deleted' } : fates.of(unit, holder?.marks);
}
