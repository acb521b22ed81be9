// What `allowRemoval` and `abandon` do to things that are still in the code, so that the next commit can take them out.

import { NAMESPACES_UNIT, withPolicy } from '../../model/cluster/queries';
import { certainRefs } from '../../model/cluster/spec';
import type { PlacedCluster, PlacedUnit, ResolvedUnit } from '../../model/cluster/stages';
import { warning, type Finding } from '../../model/findings/finding';
import { isKind } from '../../model/kubernetes/manifest';
import { describeRef, Ref, refKey, refOf } from '../../model/kubernetes/ref';
import { holdsData } from './holds-data';
import { declaredName } from './inventory';

const isAmong = (keys: ReadonlySet<string>, unit: ResolvedUnit): boolean =>
  [unit.name, declaredName(unit)].some((name) => keys.has(refKey(Ref.unit(name))));

function contentOf({ objects, releases }: ResolvedUnit): Ref[] {
  return [
    ...objects.map(({ manifest }) => refOf(manifest)),
    ...releases.map(({ namespace, name }) => Ref.release(namespace, name)),
  ];
}

/** The namespaces that something names, or has an object in. */
function namespacesOf(refs: readonly Ref[]): (string | undefined)[] {
  return refs.map(({ kind, name, namespace }) => (kind === 'Namespace' ? name : namespace));
}

function usedNamespaces(unit: ResolvedUnit): (string | undefined)[] {
  const inCharts = unit.releases.flatMap(({ needs, provides }) => [
    ...certainRefs(needs),
    ...provides.map(({ ref }) => ref),
  ]);
  return [
    unit.namespace,
    ...unit.secrets.map(({ namespace }) => namespace),
    ...namespacesOf([...contentOf(unit), ...unit.needs, ...(unit.provides ?? []), ...inCharts]),
  ];
}

/** The namespaces that go with the leaving units: those that Git holds for them, and that nothing else needs. */
function leavingNamespaces({ units, intents, existing }: PlacedCluster, leaving: readonly ResolvedUnit[]): Ref[] {
  const shared = units.filter(({ name }) => name === NAMESPACES_UNIT);
  const staying = units.filter((unit) => !leaving.includes(unit) && !shared.includes(unit));
  const used = new Set([...staying.flatMap(usedNamespaces), ...namespacesOf([...intents.abandon, ...existing])]);
  const own = new Set(leaving.flatMap(usedNamespaces));
  return [...shared, ...leaving]
    .flatMap(contentOf)
    .filter(({ group, kind, name }) => group === '' && kind === 'Namespace' && own.has(name) && !used.has(name));
}

function withCascade(unit: PlacedUnit, remove: ReadonlySet<string>, abandon: ReadonlySet<string>): PlacedUnit {
  if (isAmong(abandon, unit)) return withPolicy(unit, { cascades: false });
  // The unit of the namespaces goes with the last of them.
  const isEmptied = unit.name === NAMESPACES_UNIT && contentOf(unit).every((ref) => remove.has(refKey(ref)));
  return isAmong(remove, unit) || isEmptied ? withPolicy(unit, { cascades: true }) : unit;
}

export function prepareRemovals(cluster: PlacedCluster, findings: Finding[]): PlacedCluster {
  const { intents } = cluster;
  if (intents.remove.length + intents.abandon.length === 0) return cluster;
  const [declared, abandon] = [new Set(intents.remove.map(refKey)), new Set(intents.abandon.map(refKey))];
  const leaving = cluster.units.filter((unit) => isAmong(declared, unit) && !isAmong(abandon, unit));
  const remove = [...intents.remove, ...leavingNamespaces(cluster, leaving)];
  const data = leaving
    .flatMap(({ objects }) => objects)
    .filter((object) => !isKind(object.manifest, '', 'Namespace') && holdsData(object, intents.protect))
    .map(({ manifest }) => refOf(manifest));
  const unprotected = new Set([...remove, ...data].map(refKey).filter((key) => !abandon.has(key)));
  const present = cluster.units
    .flatMap((unit) => [Ref.unit(unit.name), ...contentOf(unit)])
    .filter((ref) => unprotected.has(refKey(ref)));
  if (present.length > 0) {
    const message = `These are declared for removal, and are no longer protected: ${present.map(describeRef).join(', ')}.`;
    const fix = 'Commit and push this. Once the cluster has applied it, take them out of the code.';
    findings.push(warning('next-phase', cluster, message, fix));
  }
  return {
    ...cluster,
    intents: { ...intents, remove },
    unprotected,
    units: cluster.units.map((unit) => withCascade(unit, unprotected, abandon)),
  };
}
