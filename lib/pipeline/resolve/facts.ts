import { withEngineObject, type EngineDriver } from '../../model/cluster/driver';
import type { PlannedObject, ReleaseSpec } from '../../model/cluster/spec';
import { collecting } from '../../model/findings/finding';
import { isBuiltinClusterScoped, seemsClusterScoped } from '../../model/kubernetes/builtin-kinds';
import { groupOf, type Manifest } from '../../model/kubernetes/manifest';
import { toObjects } from '../../model/kubernetes/objects';
import { Ref, refKey, refOf, sortedRefs } from '../../model/kubernetes/ref';
import { objectNeeds, type Need } from '../order/needs';
import { definedKind, objectProvides } from '../order/provides';
import { compactCrd } from '../schemas/compact-crd';

export interface ChartFacts {
  /** What the release owns. */
  readonly provides: readonly Ref[];
  /** What its hooks make, and what follows from its objects. */
  readonly alsoProvides: readonly Ref[];
  readonly needs: readonly Ref[];
  readonly optionalNeeds: readonly Ref[];
  readonly crds: readonly Manifest[];
}

function placed(objects: readonly PlannedObject[], namespace: string): PlannedObject[] {
  const scopes = new Map(
    objects.flatMap(({ manifest }) => definedKind(manifest) ?? []).map((ref) => [refKey(ref), ref.clusterScoped]),
  );
  return objects.map((object) => {
    const { manifest } = object;
    const [group, { kind }] = [groupOf(manifest), manifest];
    const isGlobal =
      isBuiltinClusterScoped(group, kind) ?? scopes.get(refKey(Ref.kind(group, kind))) ?? seemsClusterScoped(kind);
    return {
      ...object,
      manifest: {
        ...manifest,
        metadata: {
          ...manifest.metadata,
          namespace: isGlobal ? undefined : (manifest.metadata.namespace ?? namespace),
        },
      },
    };
  });
}

/** Reads what a rendered chart provides and needs. */
export function chartFactsOf(
  documents: readonly unknown[],
  { namespace, values, origin }: Pick<ReleaseSpec, 'namespace' | 'values' | 'origin'>,
  drivers: readonly EngineDriver[],
): ChartFacts {
  const all = documents.flatMap((document) => collecting([], () => toObjects(document, origin)) ?? []);
  // A release cannot create the namespace that holds its own record.
  const objects = placed(all, namespace).filter(
    ({ manifest }) => manifest.kind !== 'Namespace' || manifest.metadata.name !== namespace,
  );
  const lasting = objects.filter(({ manifest }) => manifest.metadata.annotations?.['helm.sh/hook'] === undefined);
  const provides = sortedRefs(lasting.map(({ manifest }) => definedKind(manifest) ?? refOf(manifest)));
  const everything = objects.flatMap(({ manifest }) =>
    objectProvides(manifest).filter(({ kind }) => kind !== 'CustomResourceDefinition'),
  );
  const [owned, met] = [new Set(provides.map(refKey)), new Set([...everything, Ref.namespace(namespace)].map(refKey))];
  const wanted = objects
    .flatMap((object) => objectNeeds(withEngineObject(object, drivers)))
    .filter(({ ref }) => !met.has(refKey(ref)));
  const given = JSON.stringify(values);
  // An object that the values do not name is probably made by one of the chart's own pods.
  const isRequired = ({ ref, optional }: Need): boolean =>
    !optional && (ref.name === undefined || ref.namespace === undefined || given.includes(JSON.stringify(ref.name)));
  return {
    provides,
    alsoProvides: sortedRefs(everything.filter((ref) => !owned.has(refKey(ref)))),
    needs: sortedRefs(wanted.filter(isRequired).map(({ ref }) => ref)),
    optionalNeeds: sortedRefs(wanted.filter((need) => !isRequired(need)).map(({ ref }) => ref)),
    crds: objects.filter(({ manifest }) => definedKind(manifest)).map(({ manifest }) => compactCrd(manifest)),
  };
}
