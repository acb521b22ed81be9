import { NAMESPACES_UNIT } from '../../model/cluster/queries';
import { emptyUnit, type PlannedObject } from '../../model/cluster/spec';
import type { ResolvedCluster, ResolvedUnit } from '../../model/cluster/stages';
import { compareText, groupBy } from '../../model/collections';
import { error, type Finding, warning } from '../../model/findings/finding';
import { Ref } from '../../model/kubernetes/ref';
import { Providers } from './providers';

function wantedLabels(name: string, users: readonly ResolvedUnit[], findings: Finding[]): Record<string, string> {
  const labels = new Map<string, { value: string; unit: ResolvedUnit }>();
  for (const unit of users) {
    for (const [key, value] of Object.entries(unit.namespaceLabels)) {
      const earlier = labels.get(key) ?? { value, unit };
      labels.set(key, earlier);
      if (earlier.value === value) continue;
      const message = `Namespace "${name}" cannot have ${key}=${earlier.value} for "${earlier.unit.name}" and ${key}=${value} for "${unit.name}".`;
      findings.push(error('namespace-labels', unit, message, 'Agree on one value, or use two namespaces.'));
    }
  }
  return Object.fromEntries([...labels].sort(([a], [b]) => compareText(a, b)).map(([key, { value }]) => [key, value]));
}

/**
 * Gives each namespace that a unit names, and that nothing else provides, to one shared unit. No namespace then changes
 * hands when a unit that uses it is added, renamed or removed.
 */
export function addNamespaces(cluster: ResolvedCluster, findings: Finding[]): ResolvedCluster {
  const providers = new Providers(cluster);
  const users = groupBy(cluster.units, (unit) => (unit.hasTemplate ? '' : (unit.namespace ?? '')));
  users.delete('');
  const objects: PlannedObject[] = [];
  for (const [name, units] of [...users].sort(([a], [b]) => compareText(a, b))) {
    const labels = wantedLabels(name, units, findings);
    const ref = Ref.namespace(name);
    if (!providers.has(ref)) {
      const metadata = Object.keys(labels).length > 0 ? { name, labels } : { name };
      objects.push({ manifest: { apiVersion: 'v1', kind: 'Namespace', metadata }, origin: units[0].origin });
      continue;
    }
    const owner = providers.of(ref)[0]?.object;
    const lacking = Object.entries(labels).filter(([key, value]) => owner?.manifest.metadata.labels?.[key] !== value);
    if (lacking.length === 0) continue;
    const wanted = `Namespace "${name}" needs the labels ${lacking.map((label) => label.join('=')).join(', ')}`;
    findings.push(
      owner
        ? error('namespace-labels', owner, `${wanted}.`, 'Add them, or delete this object and let Keelson create it.')
        : warning('namespace-labels', units[0], `${wanted}, but Keelson does not create it.`, 'Label it yourself.'),
    );
  }
  if (objects.length === 0) return cluster;
  return { ...cluster, units: [{ ...emptyUnit(NAMESPACES_UNIT, cluster.origin), objects }, ...cluster.units] };
}
