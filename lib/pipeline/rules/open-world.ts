// Where it is not known what was installed outside Git, less can be said for certain.

import { groupsOfChart } from '../../model/charts/known-charts';
import { objectsOf, releasesOf, type ClusterContent } from '../../model/cluster/plan';
import { groupBy, uniqueBy } from '../../model/collections';
import { warning, type Finding } from '../../model/findings/finding';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { groupOf } from '../../model/kubernetes/manifest';
import { describeRef, refKey, type Ref } from '../../model/kubernetes/ref';
import { unitNeeds } from '../order/needs';
import { Providers } from '../order/providers';
import { codeForUnmet } from '../order/unmet';

/** These hold only if Git has the whole picture, or are no failure at all. */
export const UNCERTAIN_IN_OPEN_WORLD = new Set([
  'address-outside-pool',
  'claim-deadlock',
  'missing-grant',
  'plaintext-secret',
  'pool-exhausted',
  'two-default-classes',
]);

/** What nothing in the repository provides, and no unread part of it is likely to. */
export function checkUnmetInOpenWorld(cluster: ClusterContent): Finding[] {
  const providers = new Providers(cluster);
  const charts = releasesOf(cluster).filter(({ provides }) => !provides);
  const customObjects = groupBy(
    objectsOf(cluster).filter(
      ({ manifest }) =>
        !isBuiltinGroup(groupOf(manifest)) &&
        !/fluxcd|argoproj|gateway\.net|monitoring|cert-manager|secret/i.test(manifest.apiVersion + manifest.kind),
    ),
    ({ manifest }) => manifest.metadata.namespace ?? '',
  );
  const hasGaps = cluster.units.some(({ unread, sync }) => Boolean(unread?.length) || sync?.isDamaged);
  const mayBeSupplied = ({ kind, name, namespace }: Ref): boolean => {
    if (name === undefined) return hasGaps || charts.some(({ chart }) => !groupsOfChart(chart));
    if (namespace === undefined) return hasGaps || (kind !== 'Namespace' && charts.length > 0);
    if (hasGaps && kind === 'Gateway') return true;
    // Operators name what they make after the object that asks for it.
    const isMade = customObjects.get(namespace)?.some(({ manifest }) => name.includes(manifest.metadata.name));
    return (
      isMade === true || (!/Repository$/.test(kind ?? '') && charts.some((release) => release.namespace === namespace))
    );
  };
  const unmet = cluster.units
    .flatMap((unit) => (unit.unread?.length || unit.sync?.isDamaged ? [] : unitNeeds(unit)))
    .filter(({ ref, optional }) => !optional && !providers.has(ref));
  return uniqueBy(unmet, ({ ref }) => (ref.name === undefined ? ref.group : refKey(ref)))
    .filter(({ ref }) => !mayBeSupplied(ref))
    .map(({ ref, by, subject }) =>
      warning(
        codeForUnmet(ref),
        subject,
        `${by} needs ${describeRef(ref)}, which is not in this repository.`,
        'Add it. If it is made outside Git, suppress this.',
      ),
    );
}
