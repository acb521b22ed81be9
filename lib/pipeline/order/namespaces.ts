import { NAMESPACES_UNIT } from '../../model/cluster/queries';
import { emptyUnit, type PlannedObject } from '../../model/cluster/spec';
import type { ResolvedCluster, ResolvedUnit } from '../../model/cluster/stages';
import { compareText, gather, groupBy } from '../../model/collections';
import { error, type Finding, warning } from '../../model/findings/finding';
import { Ref } from '../../model/kubernetes/ref';
import { Providers } from './providers';

const FIELDS = [
  ['labels', 'namespaceLabels'],
  ['annotations', 'namespaceAnnotations'],
] as const;

/** The labels or the annotations that the units ask for. */
function wantedMarks(
  name: string,
  users: readonly ResolvedUnit[],
  prop: (typeof FIELDS)[number][1],
  findings: Finding[],
): [string, string][] {
  const marks = new Map<string, { value: string; unit: ResolvedUnit }>();
  for (const unit of users) {
    for (const [key, value] of Object.entries(unit[prop] ?? {})) {
      const earlier = marks.get(key) ?? { value, unit };
      marks.set(key, earlier);
      if (earlier.value === value) continue;
      const message = `Namespace "${name}" cannot have ${key}=${earlier.value} for "${earlier.unit.name}" and ${key}=${value} for "${unit.name}".`;
      findings.push(error('namespace-labels', unit, message, 'Agree on one value, or use two namespaces.'));
    }
  }
  return [...marks].sort(([a], [b]) => compareText(a, b)).map(([key, { value }]) => [key, value]);
}

function namespacesOf({ hasTemplate, namespace, tenant }: ResolvedUnit): readonly string[] {
  return tenant?.namespaces ?? (hasTemplate || namespace === undefined ? [] : [namespace]);
}

/**
 * Gives each namespace that a unit names, and that nothing else provides, to one shared unit. No namespace then changes
 * hands when a unit that uses it is added, renamed or removed.
 */
export function addNamespaces(cluster: ResolvedCluster, findings: Finding[]): ResolvedCluster {
  const providers = new Providers(cluster);
  const uses = gather(cluster.units, (unit) => namespacesOf(unit).map((name) => ({ name, unit })));
  const objects: PlannedObject[] = [];
  for (const [name, all] of [...groupBy(uses, (use) => use.name)].sort(([a], [b]) => compareText(a, b))) {
    const [[{ unit: first }], units] = [all, all.map(({ unit }) => unit)];
    const wanted = FIELDS.map(([field, prop]) => [field, wantedMarks(name, units, prop, findings)] as const).filter(
      ([, marks]) => marks.length > 0,
    );
    const ref = Ref.namespace(name);
    if (!providers.has(ref)) {
      const metadata = {
        name,
        ...Object.fromEntries(wanted.map(([field, marks]) => [field, Object.fromEntries(marks)])),
      };
      objects.push({ manifest: { apiVersion: 'v1', kind: 'Namespace', metadata }, origin: first.origin });
      continue;
    }
    const owner = providers.of(ref)[0]?.object;
    for (const [field, marks] of wanted) {
      const lacking = marks.filter(([key, value]) => owner?.manifest.metadata[field]?.[key] !== value);
      if (lacking.length === 0) continue;
      const needs = `Namespace "${name}" needs the ${field} ${lacking.map((mark) => mark.join('=')).join(', ')}`;
      findings.push(
        owner
          ? error('namespace-labels', owner, `${needs}.`, 'Add them, or delete this object and let Keelson create it.')
          : warning('namespace-labels', first, `${needs}, but Keelson does not create it.`, 'Add them yourself.'),
      );
    }
  }
  if (objects.length === 0) return cluster;
  return { ...cluster, units: [{ ...emptyUnit(NAMESPACES_UNIT, cluster.origin), objects }, ...cluster.units] };
}
