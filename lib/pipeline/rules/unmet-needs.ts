// What an existing repository needs, and does not provide.

import { groupsOfChart } from '../../model/charts/known-charts';
import { hasVariable, objectsOf, releasesOf } from '../../model/cluster/queries';
import type { RepositoryCluster } from '../../model/cluster/stages';
import { uniqueBy } from '../../model/collections';
import { warning, type Finding, type Unchecked } from '../../model/findings/finding';
import { isBuiltinGroup } from '../../model/kubernetes/builtin-kinds';
import { isHarmlessKind } from '../../model/kubernetes/data-kinds';
import { groupOf, type Manifest } from '../../model/kubernetes/manifest';
import { describeObject, describeRef, kindOf, refKey, type Ref } from '../../model/kubernetes/ref';
import { aboutNeed } from '../charts/objects';
import { unitNeeds } from '../order/needs';
import { Providers } from '../order/providers';
import { codeForUnmet, namesakes, unmetNeeds } from '../order/unmet';
import { hasGaps } from './timeline';

/** The unread content that may provide it. */
function unreadSupplier({ kind = '', name, namespace }: Ref, cluster: RepositoryCluster): string | undefined {
  const charts = releasesOf(cluster).filter(({ listsAll }) => !listsAll);
  const gap = cluster.units.find(hasGaps) && 'a part of the repository that was not read';
  const chart = charts.find((release) => {
    if (name === undefined) return !groupsOfChart(release.chart);
    return namespace === undefined
      ? kind !== 'Namespace'
      : !kind.endsWith('Repository') && release.namespace === namespace;
  });
  return (chart && 'a chart that was not read') ?? (namespace === undefined || kind === 'Gateway' ? gap : undefined);
}

/** Operators name what they create after the object that asks for it. */
function likelyMaker({ name = '', namespace }: Ref, cluster: RepositoryCluster): Manifest | undefined {
  const custom = objectsOf(cluster).flatMap(({ manifest, engineObject }) =>
    engineObject || isHarmlessKind(kindOf(manifest)) || isBuiltinGroup(groupOf(manifest)) ? [] : manifest,
  );
  return custom.find(({ metadata }) => metadata.namespace === namespace && name.includes(metadata.name));
}

export function checkUnmetNeeds(cluster: RepositoryCluster, unchecked: Unchecked[]): Finding[] {
  if (!cluster.isOpenWorld) return unmetNeeds(cluster).flatMap(({ finding }) => finding ?? []);
  const providers = new Providers(cluster);
  const unmet = cluster.units
    .flatMap((unit) => (hasGaps(unit) ? [] : unitNeeds(unit)))
    .filter(({ ref, optional }) => !optional && !providers.has(ref));
  return uniqueBy(unmet, ({ ref }) => (ref.name === undefined ? ref.group : refKey(ref))).flatMap((need) => {
    const { ref, by } = need;
    const supplier = unreadSupplier(ref, cluster);
    if (supplier !== undefined || hasVariable(cluster, refKey(ref))) {
      const why = supplier === undefined ? 'its name has a variable' : `it may come from ${supplier}`;
      unchecked.push({ what: `whether ${describeRef(ref)} exists`, why });
      return [];
    }
    const maker = ref.namespace === undefined ? undefined : likelyMaker(ref, cluster);
    const guess = maker ? ` Going by its name, the operator of ${describeObject(maker)} may create it.` : '';
    const message = `${by} needs ${describeRef(ref)}, which is not in this repository.${guess}`;
    return warning(
      codeForUnmet(ref),
      aboutNeed(need),
      message + namesakes(ref, providers),
      'Add it. If it is made outside Git, suppress this.',
    );
  });
}
