import type { DeclaredOrder, RepositoryUnit } from '../../model/cluster/stages';
import { groupBy } from '../../model/collections';
import { type Finding, linked, warning, withCause } from '../../model/findings/finding';
import { describeRef, type Ref, refKey } from '../../model/kubernetes/ref';
import { MADE_UP } from '../../model/text/made-up';
import type { Need } from '../order/needs';
import type { Provider } from '../order/providers';

// The findings about units that do not wait for what they need, and so fail until a retry.

export interface Race {
  readonly need: Need;
  readonly unit: RepositoryUnit;
  readonly provider: Provider;
}

export const isNamespace = ({ kind, group }: Ref): boolean => kind === 'Namespace' && group === '';

/** Every provider is one of the repository's units. */
export const orderOf = ({ unit }: Provider): DeclaredOrder => (unit as RepositoryUnit).order;

/** An object that comes too early does so for all its needs, and on each cluster, whatever the units are called there. */
export const onAllClusters = (finding: Finding, { by }: Need): Finding =>
  linked(finding, 'early', finding.file, finding.line, finding.line === undefined ? by : '');

/** A namespace that comes late stops some units and only delays others. */
export const aboutNamespace = (finding: Finding, { ref }: Need): Finding =>
  isNamespace(ref) ? linked(finding, 'late namespace', ref.name) : finding;

function unordered(group: readonly [Race, ...Race[]]): Finding {
  const [{ need, unit: first, provider }] = group;
  const isSibling = provider.unit === first;
  const [earlier, later] = [(isSibling && provider.release?.name) || provider.unit.name, first.name];
  const others = new Set(group.map(({ unit }) => unit)).size - 1;
  const more = others > 0 ? ` The same goes for ${others} more ${others === 1 ? 'unit' : 'units'}.` : '';
  const awaited =
    provider.release && !isSibling && first.parent === earlier ? `the release "${provider.release.name}" of ` : '';
  const until = first.order.isManual ? `if somebody syncs "${later}" first` : 'until a retry';
  const message = `${need.by} needs ${describeRef(need.ref)}, but does not wait for ${awaited}"${earlier}". On a new cluster it fails ${until}.${more}`;
  const setWait = `spec.wait: true on "${earlier}"`;
  const waits = orderOf(provider).waitsForHealth || orderOf(provider).checksHealth;
  const ofUnits =
    first.parent === earlier
      ? `"${later}" cannot wait for "${earlier}", which creates it. Move ${provider.release ? `the release "${provider.release.name}"` : describeRef(need.ref)} to a unit of its own, and add that to spec.dependsOn of "${later}".`
      : first.order.dependsOn.includes(earlier)
        ? `Set ${setWait}. Without that, its dependents do not wait for its releases.`
        : `Add "${earlier}" to spec.dependsOn of "${later}"${waits ? '' : `, and set ${setWait}`}.`;
  const byDependency = isSibling ? `Add "${earlier}" to spec.dependsOn of that HelmRelease.` : ofUnits;
  const byWave = `Give "${earlier}" an earlier sync wave than "${later}".`;
  const fix = first.order.advice ?? (first.order.wave === undefined ? byDependency : byWave);
  const found = linked(
    onAllClusters(warning('unordered', need.subject, message, fix), need),
    'not waiting for',
    provider.release?.chart.name ?? earlier,
  );
  // One change to a generator orders all its units, and one later wave puts a unit after all that it needs.
  const finding =
    first.order.advice === undefined && first.order.wave === undefined
      ? found
      : linked(found, 'unordered in', first.origin.file, first.origin.line);
  // Where every sync is started by hand, the cause is that no order is written down.
  const byHand = first.order.isManual ? linked(finding, 'synced by hand', first.parent) : finding;
  // One unit with a policy for every namespace is one mistake, and so is one that is late on every cluster.
  return withCause(aboutNamespace(byHand, need), isNamespace(need.ref) ? later.replace(MADE_UP, '') : refKey(need.ref));
}

/** One for each unit that others do not wait for. */
export const raceFindings = (races: readonly Race[]): Finding[] =>
  [...groupBy(races, ({ provider }) => provider.unit.name).values()].map(unordered);
